//! Lowers initialisers to lists of scalars.

use clang::{Entity, EntityKind};

use super::{CLowerer, LowerResult};
use crate::ir::{Init, Ty, VarId};

impl<'tu> CLowerer<'_, 'tu> {
    /// An initialiser that is not understood becomes one opaque value for the whole variable.
    pub(super) fn initialise(&mut self, variable: VarId, value: Entity<'tu>) -> LowerResult<()> {
        let ty = self.linker.program[variable].ty.clone();
        let mut scalars = Vec::new();
        let init = match self.lay_out(&ty, &mut Vec::new(), &mut vec![value], &mut scalars) {
            Some(()) => {
                let lower = |(path, ty, value)| Ok((path, self.value(value)?.converted(&ty)));
                scalars
                    .into_iter()
                    .map(lower)
                    .collect::<LowerResult<Init>>()?
            }
            None => vec![(vec![], self.opaque(value, "an initialiser of this form")?)],
        };
        self.linker.program.variables[variable.0].init = Some(init);
        Ok(())
    }

    /// Gives the object at `path` its values from the top of the stack `values`.
    fn lay_out(
        &mut self,
        ty: &Ty,
        path: &mut Vec<usize>,
        values: &mut Vec<Entity<'tu>>,
        scalars: &mut Vec<(Vec<usize>, Ty, Entity<'tu>)>,
    ) -> Option<()> {
        let next = *values.last()?;
        if next.get_kind() == EntityKind::InitListExpr {
            values.pop();
            let mut listed: Vec<_> = next.get_children().into_iter().rev().collect();
            if ty.is_scalar() {
                self.lay_out(ty, path, &mut listed, scalars)?;
            } else {
                self.lay_out_parts(ty, path, &mut listed, scalars, true)?;
            }
            listed.is_empty().then_some(())
        } else if self.dialect.is_cpp && !self.converts_as_in_c(next, ty) {
            None
        } else if ty.is_scalar() || (matches!(ty, Ty::Record(_)) && self.type_of(next) == *ty) {
            scalars.push((path.clone(), ty.clone(), values.pop()?));
            Some(())
        } else if !path.is_empty() && matches!(self.type_of(next), Ty::Int(_) | Ty::Real(_)) {
            self.lay_out_parts(ty, path, values, scalars, false)
        } else {
            None
        }
    }

    /// The items of a list come without their implicit conversions, which in C++ may run code, or
    /// move a pointer to the base of its class.
    fn converts_as_in_c(&mut self, value: Entity<'tu>, to: &Ty) -> bool {
        let is_null = matches!(value.get_kind(), EntityKind::NullPtrLiteralExpr);
        let from = self.value_type_of(value);
        match (from.pointee(), to.pointee()) {
            (Some(_), Some(Ty::Other)) => false,
            (Some(from), Some(to @ Ty::Record(_))) => from == to,
            _ => from.is_scalar() || is_null,
        }
    }

    fn lay_out_parts(
        &mut self,
        ty: &Ty,
        path: &mut Vec<usize>,
        values: &mut Vec<Entity<'tu>>,
        scalars: &mut Vec<(Vec<usize>, Ty, Entity<'tu>)>,
        braced: bool,
    ) -> Option<()> {
        self.linker.program.part_type(ty, 0)?;
        let mut number = 0;
        while let Some(&next) = values.last() {
            let span = self.span(next);
            if self.type_of(next) == Ty::Void
                || self.code(span.start, span.end).starts_with(['.', '['])
            {
                // Only designators that move forwards, so that no scalar is given twice.
                let (named, value) = self
                    .designated(ty, next)
                    .filter(|(named, _)| braced && *named >= number)?;
                number = named;
                *values.last_mut()? = value;
            }
            let Some(part) = self.linker.program.part_type(ty, number).cloned() else {
                break;
            };
            path.push(number);
            self.lay_out(&part, path, values, scalars)?;
            path.pop();
            number += 1;
        }
        Some(())
    }

    /// The part that `.field = value` or `[index] = value` names, and the value.
    fn designated(&mut self, ty: &Ty, entity: Entity<'tu>) -> Option<(usize, Entity<'tu>)> {
        let [designator, value] = entity.get_children()[..] else {
            return None;
        };
        let number = match ty {
            Ty::Record(record) => {
                let name = designator.get_name()?;
                self.linker.program[*record]
                    .fields
                    .iter()
                    .position(|field| field.name == name)?
            }
            _ => self.checked_constant(designator)?.try_into().ok()?,
        };
        Some((number, value))
    }
}
