//! Reads and writes of numbers and pointers. Writes are only recorded here: the generated code makes
//! them after the helper has run.

mod aliasing;
mod cells;
mod constants;
mod live_ins;
pub mod pointers;

use std::collections::BTreeMap;

pub use cells::{CellChange, MemoryCell};
pub use live_ins::LiveIns;

use super::EvalResult;
use super::path::PathState;
use crate::ir::{Member, Ty, VarId};
use crate::library::ImageShape;
use crate::region::Reason;
use crate::region::place::{LiveIn, LocalId, Place, Projection, Root, Symbolic};
use aliasing::Aliasing;
use cells::Cells;
use freia_graph::{Arith, Id, Int, Op};

#[derive(Default)]
pub(super) struct Memory {
    pub cells: Cells,
    pub live_ins: LiveIns,
    pub aliasing: Aliasing,
    /// For each local, the predicate under which it was declared.
    declared_under: Vec<Id>,
    /// What the header of each created image says.
    new_headers: BTreeMap<usize, ImageShape>,
}

impl Memory {
    /// A new instance of a variable.
    pub fn new_local(&mut self, path: &PathState, var: VarId) -> LocalId {
        let number = self.local_count();
        self.declared_under.push(path.predicate());
        LocalId { number, var }
    }

    pub fn local_count(&self) -> usize {
        self.declared_under.len()
    }

    pub fn new_image(&mut self, number: usize, shape: ImageShape) -> Place {
        self.new_headers.insert(number, shape);
        Place::whole(Root::Created(number))
    }

    /// Whether a place existed before the segment, and has not been written since.
    pub fn is_as_on_entry(&self, place: &Place) -> bool {
        place.is_external() && self.cells.get(place).is_none()
    }

    /// The same for an object and all its parts.
    pub fn is_untouched(&self, object: &Place) -> bool {
        let mut written = self.cells.within(object.root.clone());
        object.is_external() && !written.any(|it| it.0.path.starts_with(&object.path))
    }

    pub fn read(&mut self, path: &mut PathState, place: &Place, ty: &Ty) -> EvalResult<Symbolic> {
        self.prepare_read(path, place, ty)?;
        match self.current(path, place, ty)? {
            Symbolic::Unknown if path.is_in_loop() => path.refuse(Reason::LoopCarried),
            Symbolic::Unknown => path.refuse(Reason::UntracedPointer),
            // It was written under the predicate that holds now, so the old value cannot be seen.
            Symbolic::Int(id)
                if path.graph[id].op == Op::Select
                    && path.graph[id].args[0] == path.predicate() =>
            {
                Ok(Symbolic::Int(path.graph[id].args[1]))
            }
            value => Ok(value),
        }
    }

    /// Adds the guards that make a read safe, and that rule out an earlier store under another name.
    pub fn prepare_read(&mut self, path: &mut PathState, place: &Place, ty: &Ty) -> EvalResult<()> {
        self.prepare_access(path, place, ty, false)?;
        let conditions = self.apart_from_stores(path, place)?;
        conditions.into_iter().try_for_each(|it| path.require(it))
    }

    /// Whether the helper can read the array that starts here straight from memory. It cannot once
    /// the segment may have written an element, since stores wait for the helper.
    pub fn can_lend(&mut self, path: &mut PathState, first: &Place) -> EvalResult<bool> {
        let mut array = first.clone();
        while let Some(Projection::Index(_)) = array.path.last() {
            array.path.pop();
        }
        if !self.is_untouched(&array)
            || !self.aliasing.possible_aliases(path, &array).is_empty()
            || path.check_nameable(first).is_err()
        {
            return Ok(false);
        }
        self.live_ins.check_accessible(path, first)?;
        Ok(true)
    }

    /// What a place holds, without counting that as a read by the program.
    pub fn current(
        &mut self,
        path: &mut PathState,
        place: &Place,
        ty: &Ty,
    ) -> EvalResult<Symbolic> {
        let graph = &mut path.graph;
        Ok(match (self.cells.get(place), &place.root, ty) {
            (Some(cell), ..) => cell.value.clone(),
            (_, Root::Created(image), _) => {
                let [Projection::Member(Member::Header(field))] = place.path[..] else {
                    return path.refuse(Reason::UntracedPointer);
                };
                Symbolic::Int(match field.initial {
                    Some(part) => self.new_headers[image][part as usize],
                    None => graph.constant(Int::U32, 0),
                })
            }
            // An initialiser zeroes what it leaves out. Without one, zero is as good as anything.
            (_, Root::Local(_), &Ty::Int(int)) => Symbolic::Int(graph.constant(int, 0)),
            (_, Root::Local(_), &Ty::Real(bits)) => Symbolic::Real(graph.constant(bits, 0)),
            (_, Root::Local(local), _) => match path.scope.program[local.var].init {
                Some(_) => Symbolic::Null,
                None => Symbolic::Unknown,
            },
            _ => self.live_ins.value(path, place, ty)?,
        })
    }

    pub fn write(
        &mut self,
        path: &mut PathState,
        place: &Place,
        ty: &Ty,
        value: Symbolic,
    ) -> EvalResult<()> {
        if place.is_in_descriptor() {
            return path.refuse(Reason::ChangesDescriptor);
        }
        if let Symbolic::Parts(parts) = &value {
            return parts.iter().enumerate().try_for_each(|(number, value)| {
                path.step(path.at)?;
                let part = pointers::part_of(path, place, ty, number);
                let (part, ty) = part.ok_or_else(|| path.refusal(Reason::UnsupportedType))?;
                self.write(path, &part, &ty, value.clone())
            });
        }
        let is_absent = value == Symbolic::Unknown && place.is_in_variant(path.scope.program);
        if is_absent && matches!(ty, Ty::Record(_) | Ty::Array(_, Some(_))) {
            let count = (0..)
                .map_while(|at| path.scope.program.part_type(ty, at))
                .count();
            return self.write(path, place, ty, Symbolic::Parts(vec![value; count].into()));
        }
        if (value == Symbolic::Unknown && !is_absent) || place.is_bit_field(path.scope.program) {
            return path.refuse(Reason::UnsupportedType);
        }
        self.prepare_access(path, place, ty, true)?;
        if place.is_external() {
            path.check_nameable(place)?;
            self.aliasing.note_store(path, place, ty)?;
        }
        let predicate = path.predicate();
        let is_unconditional = match place.root {
            Root::Local(local) if self.declared_under[local.number] == predicate => true,
            _ => path.is_unconditional(),
        };
        // Stores are made in the order of each place's last write. If that write may not happen, or
        // a loop repeats it, the order may be wrong, so no other store may be to the same object.
        if path.is_in_loop() || (!is_unconditional && self.cells.get(place).is_some()) {
            for apart in self.apart_from_stores(path, place)? {
                path.require_always(apart)?;
            }
        }
        let value = match value {
            value if is_unconditional => value,
            Symbolic::Image(_) | Symbolic::Unknown => return Err(path.cannot_speculate()),
            value => {
                let old = self.current(path, place, ty)?;
                path.merge(predicate, value, old)?
            }
        };
        let earlier = self.cells.get(place).map_or(predicate, |cell| cell.when);
        let when = path.graph.arith(Arith::Or, earlier, predicate);
        self.cells.set(place.clone(), value, when);
        Ok(())
    }

    /// For each store so far that may be to this place, the condition that it is not.
    fn apart_from_stores(&mut self, path: &mut PathState, place: &Place) -> EvalResult<Vec<Id>> {
        let aliases = self.aliasing.possible_aliases(path, place);
        let apart = |stored| (self.live_ins).test(path, LiveIn::Apart(stored, place.clone()));
        aliases.into_iter().map(apart).collect()
    }

    fn prepare_access(
        &mut self,
        path: &mut PathState,
        place: &Place,
        ty: &Ty,
        writes: bool,
    ) -> EvalResult<()> {
        if !ty.is_scalar() {
            return path.refuse(Reason::UnsupportedType);
        }
        self.aliasing.log(Some(place), writes);
        if !place.is_external() {
            let is_variable = |&index: &Id| path.graph.as_constant(index).is_none();
            return match place.indices().find(is_variable) {
                Some(index) if path.is_known_on_entry(index) => {
                    path.refuse(Reason::UntracedPointer)
                }
                Some(_) => Err(path.unknown_on_entry()),
                None => Ok(()),
            };
        }
        self.live_ins.check_accessible(path, place)?;
        self.aliasing.rule_out_pixels(path, place, ty, writes)
    }
}
