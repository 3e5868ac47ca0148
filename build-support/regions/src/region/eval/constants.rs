//! Guards on the variables that were traced to constants. They stand in the user's own text, so
//! they compile to nothing if we are right, and keep the statements as written if we are not.

use std::collections::BTreeMap;

use super::Evaluator;
use crate::ir::{Storage, VarId};
use crate::region::FoldedConstant;
use crate::region::place::{Place, Projection, Root, Symbolic};

#[derive(Default)]
pub(super) struct Constants {
    pub folded: Vec<FoldedConstant>,
    /// For an array that has no name at the start, a pointer into it and the element it points at.
    pointers: BTreeMap<Place, (Place, i128)>,
}

impl Evaluator<'_> {
    /// Records that a place is taken to hold `value`, if inserted code can check that.
    pub(super) fn fold(&mut self, place: &Place, value: Symbolic) -> Symbolic {
        let Some(holder) = self.readable_name(place) else {
            return value;
        };
        let expected = match &value {
            Symbolic::Int(_) | Symbolic::Null => Some(value.clone()),
            Symbolic::Address(element, _) if self.check_nameable(element).is_ok() => {
                Some(value.clone())
            }
            Symbolic::Address(element, _) => {
                self.reach_through(&holder, element);
                None
            }
            _ => None,
        };
        if !self.constants.folded.iter().any(|it| it.place == holder) {
            self.constants.folded.push(FoldedConstant {
                guards_before: self.guards.conditions.len(),
                place: holder,
                value: expected,
            });
        }
        value
    }

    /// A local pointer cannot outlive its array, so the elements can be read through it.
    fn reach_through(&mut self, pointer: &Place, element: &Place) -> Option<()> {
        let (&Root::Variable(var), &Projection::Index(index)) =
            (&pointer.root, element.path.last()?)
        else {
            return None;
        };
        let first = self.graph.as_constant(index)?;
        if self.is_initialised(var) && matches!(self.program[var].storage, Storage::Automatic(_)) {
            let reached = (pointer.clone(), first);
            self.constants.pointers.insert(element.parent(), reached);
        }
        Some(())
    }

    fn is_initialised(&self, var: VarId) -> bool {
        let variable = &self.program[var];
        match variable.storage {
            Storage::Automatic(function) => {
                variable.init.is_some() || self.program[function].params.contains(&var)
            }
            _ => true,
        }
    }

    /// How code at the start can read a place, if it can.
    fn readable_name(&mut self, place: &Place) -> Option<Place> {
        let Root::Variable(var) = place.root else {
            return None;
        };
        if self.program.is_rust() || (self.is_speculative() && !self.is_initialised(var)) {
            return None;
        }
        if self.check_nameable(place).is_ok() {
            return Some(place.clone());
        }
        let mut pointers = self.constants.pointers.iter();
        let (array, (pointer, first)) = pointers
            .find(|(array, _)| array.root == place.root && place.path.starts_with(&array.path))?;
        let [Projection::Index(index), ref rest @ ..] = place.path[array.path.len()..] else {
            return None;
        };
        let (mut through, offset) = (pointer.clone(), self.graph.as_constant(index)? - first);
        through.path.push(self.index(offset));
        through.path.extend(rest);
        self.check_nameable(&through).is_ok().then_some(through)
    }
}
