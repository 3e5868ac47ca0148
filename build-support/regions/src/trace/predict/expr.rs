//! Runs expressions. Each gives the place of its value, which is a temporary unless it names an object.

use super::Run;
use super::memory::{Part, Place, Root, Value, symbol, symbol_of};
use super::numbers::{apply, arithmetic, converted, negated};
use super::state::Cut;
use crate::frontend::cpp::tree::{Expr, ExprKind, Ty, VariableId};
use crate::library::opencv::{Number, api};
use crate::region::Reason;
use crate::trace::plan::{Change, indexed_array, key, tested_for_pixels};

pub fn item(index: Number) -> Part {
    index
        .known()
        .map_or(Part::UnknownItem(symbol_of(index)), |it| {
            Part::Item(it as i64)
        })
}

impl Run<'_> {
    pub(super) fn of_number(&mut self, number: Number) -> Place {
        self.temporary(Value::Number(number))
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Option<Place> {
        let change = self.predictor.plan.changes.get(&key(expr));
        if let Some(Change::FlushFirst) = change {
            self.close(Cut::Obstacle(Reason::Opaque("this").at(expr.span)));
        }
        let place = self.unevaluated(expr)?;
        match change {
            Some(&Change::Evaluate(context, _)) => self.evaluate(expr, &place, context)?,
            Some(&Change::Flush(call)) => {
                self.close(Cut::Obstacle(Reason::Opaque("this call").at(call)));
            }
            _ => {}
        }
        Some(place)
    }

    fn unevaluated(&mut self, expr: &Expr) -> Option<Place> {
        if let Some(image) = tested_for_pixels(self.unit, expr) {
            let place = self.expr(image)?;
            let is_null = self.is_empty(&place, &image.ty);
            let holds = is_null == matches!(expr.kind, ExprKind::Binary("==", _));
            return Some(self.of_number(Number::Known(holds.into())));
        }
        let number = match &expr.kind {
            ExprKind::Number(value) => Number::Known(*value),
            ExprKind::This => return Some(self.temporary(Value::Pointer(self.frame.this.clone()))),
            ExprKind::Variable(id) => return self.named(Root::Variable(*id).into(), *id),
            ExprKind::Member(object, field) => {
                let place = self.expr(object)?;
                return self.member(place, &object.ty, *field);
            }
            ExprKind::Index(parts) => return self.indexed(parts),
            ExprKind::Deref(pointer, _) => {
                let place = self.expr(pointer)?;
                return Some(self.pointee(&place));
            }
            ExprKind::AddressOf(object) => {
                let place = self.expr(object)?;
                self.load(&place, &object.ty);
                // Whoever gets the pointer may change a number at any time.
                if object.ty.may_be_pixels() {
                    self.doubt(&place, expr);
                }
                return Some(self.temporary(Value::Pointer(place)));
            }
            ExprKind::Unary("!", _) | ExprKind::Binary("&&" | "||", _) => {
                Number::Known(self.condition(expr)?.into())
            }
            ExprKind::Unary(operator, operand) => {
                let operand = self.number(operand)?;
                match (*operator, self.resolved(operand)) {
                    ("-", it) if matches!(expr.ty, Ty::Real(_)) => negated(it),
                    ("-", it) => arithmetic("-", &expr.ty, Number::Known(0.0), it),
                    (_, it) => converted(apply("~", &[it], |it| Some(-1.0 - it[0])), &expr.ty),
                }
            }
            ExprKind::Binary(",", pair) => {
                return self.expr(&pair[0]).and_then(|_| self.expr(&pair[1]));
            }
            ExprKind::Binary(operator, pair) => {
                let (left, right) = (self.number(&pair[0])?, self.number(&pair[1])?);
                match *operator {
                    _ if pair[0].ty == Ty::Pointer && expr.ty == Ty::Pointer => {
                        return Some(self.unknown(&expr.ty, expr.span));
                    }
                    "==" | "!=" | "<" | ">" | "<=" | ">=" => self.compare(operator, left, right)?,
                    _ => arithmetic(
                        operator,
                        &expr.ty,
                        self.resolved(left),
                        self.resolved(right),
                    ),
                }
            }
            ExprKind::Assign(operator, pair) => return self.assign(*operator, pair),
            ExprKind::Conditional(parts) => {
                let side = if self.condition(&parts[0])? { 1 } else { 2 };
                return self.expr(&parts[side]);
            }
            ExprKind::Cast(inner) if expr.ty.is_number() => {
                converted(self.number(inner)?, &expr.ty)
            }
            ExprKind::Cast(inner)
                if matches!(inner.ty, Ty::Array(..)) && expr.ty == Ty::Pointer =>
            {
                let array = self.expr(inner)?;
                return Some(self.temporary(Value::Pointer(array.part(Part::Item(0)))));
            }
            ExprKind::Cast(inner) => return self.expr(inner),
            ExprKind::Call(call) => return self.call(expr, call),
            ExprKind::List(items) if expr.ty.is_number() => match items.first() {
                Some(only) => self.number(only)?,
                None => Number::Known(0.0),
            },
            ExprKind::List(items) => {
                let values = items
                    .iter()
                    .map(|it| self.expr(it).map(|place| self.load(&place, &it.ty)));
                let values = values.collect::<Option<Vec<_>>>()?;
                return Some(self.temporary(Value::items(values)));
            }
            ExprKind::Throw(_) => return None,
            ExprKind::Opaque(_, inside) => {
                for it in inside {
                    let place = self.expr(it)?;
                    self.clobber(&place, it, true);
                }
                return Some(self.unknown(&expr.ty, expr.span));
            }
            ExprKind::Literal
            | ExprKind::StandardStream
            | ExprKind::Lambda(..)
            | ExprKind::Function(_) => {
                return Some(self.unknown(&expr.ty, expr.span));
            }
        };
        Some(self.of_number(number))
    }

    /// A variable or a field, which is at `place` unless it is a reference.
    fn named(&mut self, place: Place, id: VariableId) -> Option<Place> {
        let variable = &self.unit[id];
        if let (None, Some(initial)) = (self.state.memory.get(&place), &variable.initial) {
            // This also ends an initialiser that names its own variable.
            self.load(&place, &variable.ty);
            let waiting = std::mem::take(&mut self.state.waiting);
            let start = self.expr(initial).map(|it| self.load(&it, &variable.ty));
            self.state.waiting = waiting;
            match start {
                Some(value) if variable.is_const && !variable.is_reference => {
                    self.state.memory.set(&place, value)
                }
                Some(mut value) if variable.ty.may_be_pixels() && !variable.is_reference => {
                    value.doubt(symbol(&place));
                    self.state.memory.set(&place, value);
                }
                _ => {}
            }
            // It is not only ours, however it was made.
            let value = self
                .state
                .memory
                .entry(&place, |_| unreachable!("it was loaded"));
            value.change_images(&mut |it| it.iter_mut().for_each(|it| it.is_foreign = true));
        }
        let is_bound = matches!(self.state.memory.get(&place), Some(Value::Pointer(_)));
        Some(match variable.is_reference && is_bound {
            true => self.pointee(&place),
            false => place,
        })
    }

    fn member(&mut self, object: Place, ty: &Ty, field: VariableId) -> Option<Place> {
        let name = &*self.unit[field].name;
        if api::is_image(ty) {
            return Some(match name {
                "size" => object,
                "cols" | "rows" => {
                    let side = self.size(&object, ty)[usize::from(name == "rows")];
                    self.of_number(side)
                }
                _ => self.unknown(&self.unit[field].ty, self.frame.statement),
            });
        }
        let names: &[&str] = match ty.name() {
            "cv::Size_" => &["width", "height"],
            "cv::Point_" | "cv::Rect_" => &["x", "y", "width", "height"],
            _ if name == "val" && api::is_value_type(ty) => return Some(object),
            _ => &[],
        };
        match names.iter().position(|it| *it == name) {
            Some(at) => Some(object.part(Part::Item(at as i64))),
            None => self.named(object.part(Part::Field(field)), field),
        }
    }

    pub(super) fn pointee(&mut self, pointer: &Place) -> Place {
        match self.load(pointer, &Ty::Pointer) {
            Value::Pointer(place) => place,
            _ => Root::Outside(symbol(pointer)).into(),
        }
    }

    fn indexed(&mut self, [base, index]: &[Expr; 2]) -> Option<Place> {
        let first = match indexed_array(base) {
            Some(array) => self.expr(array)?.part(Part::Item(0)),
            None => self.expr(base).map(|it| self.pointee(&it))?,
        };
        let index = self.number(index)?;
        Some(advanced(first, index))
    }

    fn assign(&mut self, operator: Option<&str>, [target, source]: &[Expr; 2]) -> Option<Place> {
        let (from, to) = (self.expr(source)?, self.expr(target)?);
        let mut value = self.load(&from, &source.ty);
        if let Some(operator) = operator {
            self.load(&to, &target.ty);
            let [old, operand] = [&to, &from].map(|it| self.number_at(it));
            let ty = if matches!(source.ty, Ty::Real(_)) {
                &source.ty
            } else {
                &target.ty
            };
            value = match target.ty.is_number() {
                true => Value::Number(converted(
                    arithmetic(operator, ty, old, operand),
                    &target.ty,
                )),
                false => Value::unknown(&target.ty, self.fresh(target.span)),
            };
        }
        self.store(&to, value);
        Some(to)
    }

    /// An item whose index is not known may be any of them.
    pub(super) fn store(&mut self, place: &Place, value: Value) {
        if let Some((Part::UnknownItem(salt), path)) = place.path.split_last() {
            let all = Place {
                root: place.root,
                path: path.to_vec(),
            };
            self.state
                .memory
                .entry(&all, |it| Value::unknown(&Ty::Other, it))
                .doubt(*salt);
        }
        self.state.memory.set(place, value);
    }

    pub(super) fn doubt(&mut self, place: &Place, at: &Expr) {
        let salt = self.fresh(at.span);
        self.state
            .memory
            .entry(place, |it| Value::unknown(&at.ty, it))
            .doubt(salt);
    }
}

/// The item that lies `by` after another.
pub fn advanced(mut place: Place, by: Number) -> Place {
    match (place.path.last().copied(), by.known()) {
        (Some(Part::Item(at)), Some(by)) => {
            *place.path.last_mut().expect("it has one") = Part::Item(at + by as i64)
        }
        (Some(Part::Item(_)), None) => *place.path.last_mut().expect("it has one") = item(by),
        (_, Some(0.0)) => {}
        _ => place = Root::Outside(symbol((&place, symbol_of(by)))).into(),
    }
    place
}
