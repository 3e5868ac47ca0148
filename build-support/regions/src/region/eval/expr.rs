//! Expressions.

use super::{Evaluator, Outcome};
use crate::ir::{Expr, ExprKind, StmtKind, Ty};
use crate::region::Reason;
use crate::region::place::{Place, Symbolic};
use freia_graph::{Arith, Id, Int, Real};

impl Evaluator<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Outcome<Symbolic> {
        self.step(expr.span)?;
        match &expr.kind {
            ExprKind::Int(value) => {
                let int = self.int_type(&expr.ty)?;
                Ok(Symbolic::Int(self.graph.constant(int, *value)))
            }
            ExprKind::Real(bits) => match expr.ty {
                Ty::Real(ty) => Ok(Symbolic::Real(self.graph.constant(ty, *bits))),
                _ => self.refuse(Reason::UnsupportedType),
            },
            ExprKind::AtMost(pair) => {
                let sides = self.pair(|this| this.value(&pair[0]), |this| this.value(&pair[1]))?;
                let [Symbolic::Real(left), Symbolic::Real(right)] = sides else {
                    return self.refuse(Reason::UnsupportedType);
                };
                let [less, equal] =
                    [Real::Lt, Real::Eq].map(|test| self.real_op(test, Int::BOOL, &[left, right]));
                let either = self.graph.arith(Arith::Or, less, equal);
                self.converted(Symbolic::Int(either), &expr.ty)
            }
            ExprKind::Text(spelling) => Ok(Symbolic::Text(spelling.clone())),
            ExprKind::Function(callee) => Ok(Symbolic::Function(callee.clone())),
            ExprKind::Load(place) => {
                let (place, ty) = self.place(place)?;
                self.load(&place, &ty, &expr.ty)
            }
            // `&*p` is `p`, even for a null or the end of an array.
            ExprKind::AddressOf(place) => match &place.kind {
                ExprKind::Deref(pointer) if !self.program.is_rust() => self.value(pointer),
                _ => match self.place(place)? {
                    (place, _) if place.is_bit_field(self.program) => {
                        self.refuse(Reason::UnsupportedType)
                    }
                    (place, ty) => Ok(Symbolic::Address(place, ty)),
                },
            },
            ExprKind::Decay(array) => match self.place(array)? {
                (place, Ty::Array(element, _)) => Ok(Symbolic::Address(
                    place.then(self.index(0)),
                    Ty::clone(&element),
                )),
                _ => self.refuse(Reason::UnsupportedType),
            },
            ExprKind::Convert(inner) => {
                let value = self.value(inner)?;
                self.at = expr.span;
                self.converted(value, &expr.ty)
            }
            ExprKind::Not(inner) => {
                let truth = self.truth(inner)?;
                let opposite = self.graph.negate(truth);
                self.converted(Symbolic::Int(opposite), &expr.ty)
            }
            ExprKind::Arith(arith, pair) => {
                let [left, right] =
                    self.pair(|this| this.value(&pair[0]), |this| this.value(&pair[1]))?;
                let result = self.arith(*arith, &pair[0].ty, left, right)?;
                self.converted(result, &expr.ty)
            }
            ExprKind::Choose(three) => self.choose(three),
            ExprKind::Then(pair) => self.value(&pair[0]).and_then(|_| self.value(&pair[1])),
            ExprKind::Assign(pair) => {
                let address = |this: &mut Self| {
                    this.place(&pair[0])
                        .map(|(place, ty)| Symbolic::Address(place, ty))
                };
                let value = |this: &mut Self| this.value(&pair[1]);
                let mut sides = match self.program.is_rust() {
                    true => self.pair(value, address)?,
                    false => self.pair(address, value)?,
                };
                sides.rotate_left(self.program.is_rust().into());
                let [address, value] = sides;
                self.store(address, &pair[0].ty, value.clone())?;
                Ok(value)
            }
            ExprKind::Update {
                arith,
                operands,
                within,
                gives_old,
            } => self.update(*arith, operands, within, *gives_old),
            ExprKind::Call(callee, args) => self.call(callee, args, expr),
            ExprKind::Parts(parts) => {
                let parts = parts.iter().map(|part| self.value(part));
                parts.collect::<Outcome<_>>().map(Symbolic::Parts)
            }
            ExprKind::Block(block) => match block.stmts.split_last() {
                Some((last, before)) if expr.ty != Ty::Void => {
                    let StmtKind::Expr(value) = &last.kind else {
                        return self.refuse(Reason::Unstructured);
                    };
                    self.without_leaving(|this| {
                        before.iter().try_for_each(|stmt| this.statement(stmt))
                    })?;
                    self.value(value)
                }
                _ => self
                    .without_leaving(|this| this.block(block))
                    .map(|()| Symbolic::Unknown),
            },
            ExprKind::Opaque { .. } if expr.ty == Ty::Other && !self.program.is_rust() => {
                self.refuse(Reason::UnsupportedType)
            }
            ExprKind::Opaque { what, .. } => self.refuse(Reason::Opaque(what)),
            ExprKind::Var(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..) => self.refuse(Reason::UnsupportedType),
        }
    }

    fn pair(
        &mut self,
        left: impl Fn(&mut Self) -> Outcome<Symbolic>,
        right: impl Fn(&mut Self) -> Outcome<Symbolic>,
    ) -> Outcome<[Symbolic; 2]> {
        let values = self.in_any_order(
            2,
            |this, number| if number == 0 { left(this) } else { right(this) },
        )?;
        Ok(values.try_into().expect("there are two operands"))
    }

    /// A jump out of the middle of an expression would leave the rest of it half done.
    fn without_leaving(&mut self, run: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let before = self.control().leaving.clone();
        run(self)?;
        if self.control().leaving == before {
            Ok(())
        } else {
            self.refuse(Reason::Unstructured)
        }
    }

    fn int_type(&self, ty: &Ty) -> Outcome<Int> {
        ty.int()
            .ok_or_else(|| self.refusal(Reason::UnsupportedType))
    }

    pub(super) fn int(&mut self, value: &Symbolic, ty: Int) -> Outcome<Id> {
        match *value {
            Symbolic::Int(id) => Ok(self.graph.convert(ty, id)),
            Symbolic::Real(id) => Ok(self.real_to_int(id, ty)),
            _ if ty == Int::BOOL => self.is_non_null(value),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    pub(super) fn truth(&mut self, test: &Expr) -> Outcome<Id> {
        let value = self.value(test)?;
        self.at = test.span;
        self.int(&value, Int::BOOL)
    }

    pub(super) fn converted(&mut self, value: Symbolic, ty: &Ty) -> Outcome<Symbolic> {
        match (value, ty) {
            (_, Ty::Void) => Ok(Symbolic::Unknown),
            (value, &Ty::Int(int)) => self.int(&value, int).map(Symbolic::Int),
            (value, &Ty::Real(bits)) => self.real(&value, bits).map(Symbolic::Real),
            (Symbolic::Int(id), Ty::Pointer(_)) if self.graph.as_constant(id) == Some(0) => {
                Ok(Symbolic::Null)
            }
            (Symbolic::Int(_), Ty::Pointer(_)) => self.refuse(Reason::UntracedPointer),
            (value, Ty::Pointer(_))
            | (value @ Symbolic::Image(_), Ty::Pixels(_))
            | (value @ Symbolic::Parts(_), Ty::Array(..) | Ty::Record(_)) => Ok(value),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    /// Reads an object of type `held` as a value of type `wanted`.
    pub(super) fn load(&mut self, place: &Place, held: &Ty, wanted: &Ty) -> Outcome<Symbolic> {
        let value = self.read(place, held)?;
        self.converted(value, wanted)
    }

    /// Writes through a pointer to `pointee`.
    pub(super) fn store(
        &mut self,
        pointer: Symbolic,
        pointee: &Ty,
        value: Symbolic,
    ) -> Outcome<()> {
        let (place, held) = self.target(pointer, pointee)?;
        let value = self.converted(value, &held)?;
        self.write(&place, &held, value)
    }

    fn arith(
        &mut self,
        arith: Arith,
        left_type: &Ty,
        left: Symbolic,
        right: Symbolic,
    ) -> Outcome<Symbolic> {
        match (left, right, left_type.pointee()) {
            (Symbolic::Int(left), Symbolic::Int(right), None) => {
                Ok(Symbolic::Int(self.graph.arith(arith, left, right)))
            }
            (Symbolic::Real(left), Symbolic::Real(right), _) => self.real_arith(arith, left, right),
            (pointer, Symbolic::Int(count), Some(pointee))
                if matches!(arith, Arith::Add | Arith::Sub) =>
            {
                self.offset(pointer, pointee, arith, count)
            }
            (left, right, Some(_)) => self.relate(arith, left, right).map(Symbolic::Int),
            _ => self.refuse(Reason::UnsupportedType),
        }
    }

    fn update(
        &mut self,
        arith: Arith,
        operands: &[Expr; 2],
        within: &Ty,
        gives_old: bool,
    ) -> Outcome<Symbolic> {
        let [target, operand] = operands;
        let mut address = Symbolic::Unknown;
        let values = self.in_any_order(2, |this, number| {
            if number == 1 {
                return this.value(operand);
            }
            let (place, held) = this.place(target)?;
            let old = this.load(&place, &held, &target.ty);
            address = Symbolic::Address(place, held);
            old
        })?;
        let left = self.converted(values[0].clone(), within)?;
        let right = match within {
            Ty::Int(_) | Ty::Real(_) => self.converted(values[1].clone(), within)?,
            _ => values[1].clone(),
        };
        let new = self.arith(arith, within, left, right)?;
        let new = self.converted(new, &target.ty)?;
        self.store(address, &target.ty, new.clone())?;
        Ok(if gives_old { values[0].clone() } else { new })
    }
}
