//! Expressions.

use std::ops::Range;

use crate::ir::{Callee, Expr, ExprKind, Member, Part, Record, Returns, StmtKind, Ty, VarId};
use crate::region::Reason;
use crate::region::eval::memory::pointers;
use crate::region::eval::{EvalResult, Evaluator, Stop, reals};
use crate::region::place::{Place, Projection, Root, Symbolic};
use freia_graph::{Arith, Id, Int, Real};

impl Evaluator<'_> {
    pub(in crate::region::eval) fn value(&mut self, expr: &Expr) -> EvalResult<Symbolic> {
        self.path.step(expr.span)?;
        let language = self.path.scope.language;
        match &expr.kind {
            ExprKind::Int(value) => {
                let int = self.int_type(&expr.ty)?;
                Ok(Symbolic::Int(self.path.graph.constant(int, *value)))
            }
            ExprKind::Real(bits) => match expr.ty {
                Ty::Real(ty) => Ok(Symbolic::Real(self.path.graph.constant(ty, *bits))),
                _ => self.path.refuse(Reason::UnsupportedType),
            },
            ExprKind::AtMost(pair) => {
                let sides = self.pair(|this| this.value(&pair[0]), |this| this.value(&pair[1]))?;
                let [Symbolic::Real(left), Symbolic::Real(right)] = sides else {
                    return self.path.refuse(Reason::UnsupportedType);
                };
                let [less, equal] = [Real::Lt, Real::Eq]
                    .map(|test| reals::operation(&mut self.path, test, Int::BOOL, &[left, right]));
                let either = self.path.graph.arith(Arith::Or, less, equal);
                self.converted(Symbolic::Int(either), &expr.ty)
            }
            ExprKind::Text(spelling) => Ok(Symbolic::Text(spelling.clone())),
            ExprKind::Function(callee) => Ok(Symbolic::Function(callee.clone())),
            ExprKind::Load(place) => {
                if self.pixel_loop.is_some()
                    && let ExprKind::Deref(pointer) = &place.kind
                    && let ExprKind::Arith(Arith::Add, pair) = &pointer.kind
                {
                    return self.element_at_a_pixel(pair, &expr.ty);
                }
                let (place, ty) = self.place(place)?;
                self.load(&place, &ty, &expr.ty)
            }
            // `&*p` is `p`, even for a null or the end of an array.
            ExprKind::AddressOf(place) => match &place.kind {
                ExprKind::Deref(pointer) if !language.indices_are_checked => self.value(pointer),
                _ => match self.place(place)? {
                    (place, _) if place.is_bit_field(self.path.scope.program) => {
                        self.path.refuse(Reason::UnsupportedType)
                    }
                    (place, ty) => Ok(Symbolic::Address(place, ty)),
                },
            },
            ExprKind::Decay(array) => match self.place(array)? {
                (place, Ty::Array(element, _)) => Ok(Symbolic::Address(
                    place.then(pointers::index(&mut self.path.graph, 0)),
                    Ty::clone(&element),
                )),
                _ => self.path.refuse(Reason::UnsupportedType),
            },
            ExprKind::Convert(inner) => {
                let value = self.value(inner)?;
                self.path.at = expr.span;
                self.converted(value, &expr.ty)
            }
            ExprKind::Not(inner) => {
                let holds = self.condition(inner)?;
                let opposite = self.path.graph.negate(holds);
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
                let (address, value) = match language.assigns_right_to_left {
                    true => self
                        .pair(value, address)
                        .map(|[value, address]| (address, value))?,
                    false => self.pair(address, value)?.into(),
                };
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
                parts.collect::<EvalResult<_>>().map(Symbolic::Parts)
            }
            ExprKind::Block(block) => match block.stmts.split_last() {
                Some((last, before)) if expr.ty != Ty::Void => {
                    let StmtKind::Expr(value) = &last.kind else {
                        return self.path.refuse(Reason::Unstructured);
                    };
                    self.without_jumps(|this| this.run_all(before))?;
                    self.value(value)
                }
                _ => self
                    .without_jumps(|this| this.block(block))
                    .map(|()| Symbolic::Unknown),
            },
            ExprKind::Opaque { .. } if expr.ty == Ty::Other && language.types_are_known => {
                self.path.refuse(Reason::UnsupportedType)
            }
            ExprKind::Opaque { what, .. } => self.refuse_opaque(expr, what),
            ExprKind::Var(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..) => self.path.refuse(Reason::UnsupportedType),
        }
    }

    /// Reads `first[index]`, where the index may depend on the pixel.
    fn element_at_a_pixel(&mut self, [first, index]: &[Expr; 2], ty: &Ty) -> EvalResult<Symbolic> {
        let (pointer, index) = (self.value(first)?, self.value(index)?);
        if let Some(entry) = self.look_up(&pointer, &index)? {
            return Ok(entry);
        }
        let pointer = self.arith(Arith::Add, &first.ty, pointer, index)?;
        let (place, held) = self.pointee(pointer, ty)?;
        self.load(&place, &held, ty)
    }

    fn pointee(&mut self, pointer: Symbolic, ty: &Ty) -> EvalResult<(Place, Ty)> {
        let (place, ty) = pointers::dereference(&self.path, pointer, ty)?;
        self.memory.live_ins.check_index(&mut self.path, &place)?;
        Ok((place, ty))
    }

    /// The object that a place expression denotes, and its type, which may differ from the
    /// expression's in being signed.
    fn place(&mut self, expr: &Expr) -> EvalResult<(Place, Ty)> {
        self.path.step(expr.span)?;
        let place = match &expr.kind {
            ExprKind::Var(var) => self.variable(*var),
            ExprKind::Temporary(var) => self.declare(*var)?,
            ExprKind::Member(object, member) => {
                self.place(object)?.0.then(Projection::Member(*member))
            }
            ExprKind::Deref(pointer) => {
                let pointer = self.value(pointer)?;
                self.path.at = expr.span;
                return self.pointee(pointer, &expr.ty);
            }
            ExprKind::Opaque { what, .. } => return self.refuse_opaque(expr, what),
            _ => return self.path.refuse(Reason::UnsupportedType),
        };
        self.path.at = expr.span;
        Ok((place, expr.ty.clone()))
    }

    fn variable(&mut self, var: VarId) -> Place {
        match self.stack.local(var) {
            Some(local) => Place::whole(Root::Local(local)),
            // A jump went past its declaration.
            None if self.path.scope.is_automatic(var) && self.stack.depth() > 0 => self.bind(var),
            None => Place::whole(Root::Variable(var)),
        }
    }

    /// Evaluates operands. If the language leaves their order open, that order must not matter.
    pub(super) fn operands(
        &mut self,
        count: usize,
        mut operand: impl FnMut(&mut Self, usize) -> EvalResult<Symbolic>,
    ) -> EvalResult<Vec<Symbolic>> {
        let (at, first_local) = (self.path.at, self.memory.local_count());
        let mut bounds = vec![self.memory.aliasing.access_count()];
        let mut values = Vec::with_capacity(count);
        for number in 0..count {
            values.push(operand(self, number)?);
            bounds.push(self.memory.aliasing.access_count());
        }
        self.path.at = at;
        if !self.path.scope.language.operands_are_ordered {
            let (aliasing, live_ins) = (&self.memory.aliasing, &mut self.memory.live_ins);
            aliasing.require_commutative(&mut self.path, live_ins, &bounds, first_local)?;
        }
        Ok(values)
    }

    fn pair(
        &mut self,
        left: impl Fn(&mut Self) -> EvalResult<Symbolic>,
        right: impl Fn(&mut Self) -> EvalResult<Symbolic>,
    ) -> EvalResult<[Symbolic; 2]> {
        let values = self.operands(
            2,
            |this, number| if number == 0 { left(this) } else { right(this) },
        )?;
        Ok(values.try_into().expect("there are two operands"))
    }

    /// A jump out of the middle of an expression would leave the rest of it half done.
    fn without_jumps(&mut self, run: impl FnOnce(&mut Self) -> EvalResult<()>) -> EvalResult<()> {
        let before = self.stack.pending().clone();
        run(self)?;
        if *self.stack.pending() == before {
            Ok(())
        } else {
            self.path.refuse(Reason::Unstructured)
        }
    }

    fn int_type(&self, ty: &Ty) -> EvalResult<Int> {
        ty.int()
            .ok_or_else(|| self.path.refusal(Reason::UnsupportedType))
    }

    pub(in crate::region::eval) fn int(&mut self, value: &Symbolic, ty: Int) -> EvalResult<Id> {
        match *value {
            Symbolic::Int(id) => Ok(self.path.graph.convert(ty, id)),
            Symbolic::Real(id) => Ok(reals::to_int(&mut self.path, id, ty)),
            _ if ty == Int::BOOL => self.memory.live_ins.is_non_null(&mut self.path, value),
            _ => self.path.refuse(Reason::UnsupportedType),
        }
    }

    pub(super) fn condition(&mut self, test: &Expr) -> EvalResult<Id> {
        let value = self.value(test)?;
        self.path.at = test.span;
        self.int(&value, Int::BOOL)
    }

    pub(super) fn converted(&mut self, value: Symbolic, ty: &Ty) -> EvalResult<Symbolic> {
        match (value, ty) {
            (_, Ty::Void) => Ok(Symbolic::Unknown),
            (value, &Ty::Int(int)) => self.int(&value, int).map(Symbolic::Int),
            (value, &Ty::Real(bits)) => {
                reals::convert(&mut self.path, &value, bits).map(Symbolic::Real)
            }
            (Symbolic::Int(id), Ty::Pointer(_)) if self.path.graph.as_constant(id) == Some(0) => {
                Ok(Symbolic::Null)
            }
            (Symbolic::Int(_), Ty::Pointer(_)) => self.path.refuse(Reason::UntracedPointer),
            (value, Ty::Pointer(_))
            | (value @ Symbolic::Image(_), Ty::ImageValue(..))
            | (value @ Symbolic::Parts(_), Ty::Array(..) | Ty::Record(_)) => Ok(value),
            _ => self.path.refuse(Reason::UnsupportedType),
        }
    }

    pub(in crate::region::eval) fn read(&mut self, place: &Place, ty: &Ty) -> EvalResult<Symbolic> {
        if !matches!(ty, Ty::Record(_) | Ty::Array(_, Some(_))) {
            return self
                .images
                .read_value(&mut self.path, &mut self.memory, place, ty);
        }
        let (mut parts, present) = (Vec::new(), self.present_fields(place, ty)?);
        while let Some((part, ty)) = pointers::part_of(&mut self.path, place, ty, parts.len()) {
            self.path.step(self.path.at)?;
            parts.push(match ty {
                _ if !parts.is_empty() && !present.contains(&parts.len()) => self.absent(&ty),
                Ty::ImageValue(..) => {
                    self.images
                        .move_value(&mut self.path, &mut self.memory, &part, &ty)?
                }
                _ => self.read(&part, &ty)?,
            });
        }
        Ok(Symbolic::Parts(parts.into()))
    }

    /// The fields of an aggregate that can be read. A number of another variant reads as 0, so only
    /// an enum that holds something else needs a version for each variant.
    fn present_fields(&mut self, place: &Place, ty: &Ty) -> EvalResult<Range<usize>> {
        let &Ty::Record(record) = ty else {
            return Ok(0..usize::MAX);
        };
        let Record {
            fields, variants, ..
        } = &self.path.scope.program[record];
        if variants.is_empty()
            || fields
                .iter()
                .all(|it| matches!(it.ty, Ty::Int(_) | Ty::Real(_)))
        {
            return Ok(0..usize::MAX);
        }
        let tag = self.read(
            &place.then(Projection::Member(Member::Field(record, 0))),
            &fields[0].ty,
        )?;
        let (tag, all) = (
            self.int(&tag, Int::I64)?,
            Vec::from_iter(0..variants.len() as i128),
        );
        Ok(variants[self.path.specialize(tag, &all)? as usize].clone())
    }

    pub(super) fn absent(&mut self, ty: &Ty) -> Symbolic {
        match *ty {
            Ty::Int(int) => Symbolic::Int(self.path.graph.constant(int, 0)),
            Ty::Real(bits) => Symbolic::Real(self.path.graph.constant(bits, 0)),
            _ => Symbolic::Unknown,
        }
    }

    /// If code is opaque because the type of an operand is unknown, that operand is the real cause.
    fn refuse_opaque<T>(&self, expr: &Expr, what: &'static str) -> EvalResult<T> {
        let cause = |part| {
            let Part::Expr(inner) = part else { return None };
            let reason = match &inner.kind {
                ExprKind::Call(
                    Callee::Unknown {
                        name,
                        returns: Returns::Once,
                    },
                    _,
                ) => Reason::UnknownCall(name.clone()),
                ExprKind::Call(Callee::Untested(package), _) => {
                    Reason::UntestedRelease(package.clone())
                }
                ExprKind::Opaque { what, .. } if !what.ends_with("type") => Reason::Opaque(what),
                _ => return None,
            };
            Some(reason.at(inner.span))
        };
        let is_guessing = what.ends_with("type") && !self.path.scope.language.types_are_known;
        let found = is_guessing.then(|| {
            self.path
                .scope
                .program
                .walk([Part::Expr(expr)])
                .find_map(cause)
        });
        Err(found
            .flatten()
            .map_or_else(|| self.path.refusal(Reason::Opaque(what)), Stop::Refused))
    }

    /// Reads an object of type `held` as a value of type `wanted`.
    fn load(&mut self, place: &Place, held: &Ty, wanted: &Ty) -> EvalResult<Symbolic> {
        let value = self.read(place, held)?;
        self.converted(value, wanted)
    }

    /// Writes through a pointer to `pointee`.
    pub(in crate::region::eval) fn store(
        &mut self,
        pointer: Symbolic,
        pointee: &Ty,
        value: Symbolic,
    ) -> EvalResult<()> {
        let (place, held) = pointers::dereference(&self.path, pointer, pointee)?;
        let value = self.converted(value, &held)?;
        self.memory.write(&mut self.path, &place, &held, value)
    }

    fn arith(
        &mut self,
        arith: Arith,
        left_type: &Ty,
        left: Symbolic,
        right: Symbolic,
    ) -> EvalResult<Symbolic> {
        match (left, right, left_type.pointee()) {
            (Symbolic::Int(left), Symbolic::Int(right), None) => {
                Ok(Symbolic::Int(self.path.graph.arith(arith, left, right)))
            }
            (Symbolic::Real(left), Symbolic::Real(right), _) => {
                reals::arith(&mut self.path, arith, left, right)
            }
            (pointer, Symbolic::Int(count), Some(pointee))
                if matches!(arith, Arith::Add | Arith::Sub) =>
            {
                pointers::offset(&mut self.path, pointer, pointee, arith, count)
            }
            (left, right, Some(_)) => self
                .memory
                .live_ins
                .compare_pointers(&mut self.path, arith, [left, right])
                .map(Symbolic::Int),
            _ => self.path.refuse(Reason::UnsupportedType),
        }
    }

    fn update(
        &mut self,
        arith: Arith,
        operands: &[Expr; 2],
        within: &Ty,
        gives_old: bool,
    ) -> EvalResult<Symbolic> {
        let [target, operand] = operands;
        let mut address = Symbolic::Unknown;
        let values = self.operands(2, |this, number| {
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
