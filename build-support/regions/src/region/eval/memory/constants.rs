//! Guards on the variables that were traced to constants. They stand in the user's own text, so
//! they compile to nothing if we are right, and keep the statements as written if we are not.

use std::collections::BTreeMap;

use super::pointers;
use crate::ir::{Program, Storage, VarId};
use crate::region::FoldedConstant;
use crate::region::eval::path::PathState;
use crate::region::place::{Place, Projection, Root, Symbolic};

#[derive(Default)]
pub(super) struct FoldedConstants {
    list: Vec<FoldedConstant>,
    /// For an array that has no name on entry, a pointer into it and the index that it points at.
    pointers: BTreeMap<Place, (Place, i128)>,
}

impl FoldedConstants {
    pub fn into_list(self) -> Vec<FoldedConstant> {
        self.list
    }

    /// Records that a place is assumed to hold `value`, if inserted code can check that.
    pub fn add(&mut self, path: &mut PathState, place: &Place, value: &Symbolic) {
        let Some(place) = self.name_on_entry(path, place) else {
            return;
        };
        let value = match value {
            Symbolic::Int(_) | Symbolic::Null => Some(value.clone()),
            Symbolic::Address(element, _) if path.check_nameable(element).is_ok() => {
                Some(value.clone())
            }
            Symbolic::Address(element, _) => {
                self.note_pointer(path, &place, element);
                None
            }
            _ => None,
        };
        if !self.list.iter().any(|it| it.place == place) {
            self.list.push(FoldedConstant {
                guards_before: path.guards().conditions().len(),
                place,
                value,
            });
        }
    }

    /// A local pointer cannot outlive its array, so the elements can be read through it.
    fn note_pointer(&mut self, path: &PathState, pointer: &Place, element: &Place) {
        if let Root::Variable(var) = pointer.root
            && let Some(&Projection::Index(index)) = element.path.last()
            && let Some(first) = path.graph.as_constant(index)
            && path.scope.is_automatic(var)
            && is_initialised(path.scope.program, var)
        {
            (self.pointers).insert(element.parent(), (pointer.clone(), first));
        }
    }

    /// How code at the start of the segment can read a place, if it has to and can.
    fn name_on_entry(&self, path: &mut PathState, place: &Place) -> Option<Place> {
        let Root::Variable(var) = place.root else {
            return None;
        };
        let may_be_garbage = path.is_speculative() && !is_initialised(path.scope.program, var);
        if !path.scope.language.constants_need_guards || may_be_garbage {
            return None;
        }
        if path.check_nameable(place).is_ok() {
            return Some(place.clone());
        }
        let (array, (pointer, first)) = (self.pointers.iter())
            .find(|(array, _)| array.root == place.root && place.path.starts_with(&array.path))?;
        let [Projection::Index(index), ref rest @ ..] = place.path[array.path.len()..] else {
            return None;
        };
        let offset = path.graph.as_constant(index)? - first;
        let mut through = pointer.then(pointers::index(&mut path.graph, offset));
        through.path.extend(rest);
        path.check_nameable(&through).is_ok().then_some(through)
    }
}

fn is_initialised(program: &Program, var: VarId) -> bool {
    match program[var].storage {
        Storage::Automatic(function) => {
            program[var].init.is_some() || program[function].params.contains(&var)
        }
        _ => true,
    }
}
