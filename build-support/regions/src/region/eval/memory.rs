//! Reads and writes of scalars. Writes are only recorded: they take place after the helper has run.

use std::collections::{BTreeMap, BTreeSet};

use super::aliases::Access;
use super::{Evaluator, Outcome};
use crate::ir::{Storage, Ty, VarId};
use crate::region::place::{Place, Projection, Root, Symbolic};
use crate::region::{Reason, limits};
use freia_graph::{Arith, Id, Op};

#[derive(Clone)]
pub(super) struct Cell {
    pub value: Symbolic,
    /// The predicate under which it has been written.
    pub when: Id,
    /// When it was last written.
    pub order: usize,
}

/// A place that holds something else than it did.
pub(super) struct Change {
    pub place: Place,
    /// `None` if the segment had not written it.
    pub old: Option<Symbolic>,
    pub new: Symbolic,
}

pub(super) struct Local {
    pub var: VarId,
    /// The predicate under which it was declared.
    born: Id,
}

#[derive(Default)]
pub(super) struct Memory {
    pub cells: BTreeMap<Place, Cell>,
    /// Each write, with what it replaced, so that it can be undone.
    pub journal: Vec<(Place, Option<Cell>)>,
    pub locals: Vec<Local>,
    /// The written places that other places might turn out to be.
    pub ambiguous_stores: BTreeSet<Place>,
    /// The places that might turn out to be in an image, and whether they are written.
    pub watched: BTreeMap<Place, bool>,
    /// The first characters of the strings that are printed.
    pub texts: BTreeSet<Place>,
    /// A pointer that might be `stdout` has been written.
    pub wrote_stream: bool,
    /// Some bytes that might be text have been written.
    pub wrote_bytes: bool,
    /// Those of the current statement, in order.
    pub accesses: Vec<Access>,
}

impl Memory {
    pub fn forget_accesses(&mut self) {
        self.accesses.clear();
    }

    pub fn log(&mut self, place: Option<&Place>, writes: bool) {
        self.accesses.push(Access {
            place: place.cloned(),
            writes,
        });
    }

    pub fn set(&mut self, place: Place, value: Symbolic, when: Id) {
        let replaced = self.cells.insert(
            place.clone(),
            Cell {
                value,
                when,
                order: self.journal.len(),
            },
        );
        self.journal.push((place, replaced));
    }

    /// What differs from when the journal had this length.
    pub fn changes_since(&self, length: usize) -> Vec<Change> {
        let mut earliest = BTreeMap::new();
        for (place, replaced) in &self.journal[length..] {
            earliest.entry(place).or_insert(replaced);
        }
        let change = |(place, replaced): (&Place, &Option<Cell>)| Change {
            place: place.clone(),
            old: replaced.as_ref().map(|cell| cell.value.clone()),
            new: self.cells[place].value.clone(),
        };
        earliest
            .into_iter()
            .map(change)
            .filter(|change| change.old.as_ref() != Some(&change.new))
            .collect()
    }

    /// The predicate under which a place had been written when the journal had this length.
    pub fn written_before(&self, length: usize, place: &Place) -> Option<Id> {
        let replaced = self.journal[length..]
            .iter()
            .find(|write| write.0 == *place);
        let cell = replaced.map_or(self.cells.get(place), |write| write.1.as_ref());
        cell.map(|cell| cell.when)
    }

    pub fn undo_to(&mut self, length: usize) {
        for (place, replaced) in self.journal.drain(length..).rev() {
            match replaced {
                Some(cell) => self.cells.insert(place, cell),
                None => self.cells.remove(&place),
            };
        }
    }
}

impl Evaluator<'_> {
    /// Starts a new life of a variable.
    pub(super) fn bind(&mut self, var: VarId) -> Place {
        let local = self.memory.locals.len();
        self.memory.locals.push(Local {
            var,
            born: self.active,
        });
        self.frame().locals.insert(var, local);
        Place::whole(Root::Local(local))
    }

    pub(super) fn variable(&mut self, var: VarId) -> Place {
        let automatic = matches!(self.program[var].storage, Storage::Automatic(_));
        match self.frame().locals.get(&var).copied() {
            Some(local) => Place::whole(Root::Local(local)),
            // A jump went past its declaration.
            None if automatic && self.frames.len() > 1 => self.bind(var),
            None => Place::whole(Root::Variable(var)),
        }
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Ty) -> Outcome<Symbolic> {
        if !ty.is_scalar() {
            return self.read_parts(place, ty);
        }
        self.prepare_access(place, ty, false)?;
        self.require_unaliased(place)?;
        match self.current(place, ty)? {
            Symbolic::Unknown if self.rolled.is_empty() => self.refuse(Reason::UntracedPointer),
            Symbolic::Unknown => self.refuse(Reason::LoopCarried),
            // What was written under this very predicate is there for sure.
            Symbolic::Int(id)
                if self.graph[id].op == Op::Select && self.graph[id].args[0] == self.active =>
            {
                Ok(Symbolic::Int(self.graph[id].args[1]))
            }
            value => Ok(value),
        }
    }

    pub(super) fn current(&mut self, place: &Place, ty: &Ty) -> Outcome<Symbolic> {
        match (self.memory.cells.get(place), &place.root, ty) {
            (Some(cell), ..) => Ok(cell.value.clone()),
            (_, &Root::Created(image), _) => self.created_header(image, place),
            // For a variable without an initialiser, zero is as good as anything.
            (_, Root::Local(_), &Ty::Int(int)) => Ok(Symbolic::Int(self.graph.constant(int, 0))),
            (_, Root::Local(_), &Ty::Real(bits)) => {
                Ok(Symbolic::Real(self.graph.constant(bits, 0)))
            }
            (_, &Root::Local(local), _)
                if self.program[self.memory.locals[local].var].init.is_some() =>
            {
                Ok(Symbolic::Null)
            }
            (_, Root::Local(_), _) => Ok(Symbolic::Unknown),
            (.., &Ty::Pixels(depth)) => self.entry_image(place, depth),
            _ => self.entry_value(place, ty),
        }
    }

    pub(super) fn write(&mut self, place: &Place, ty: &Ty, value: Symbolic) -> Outcome<()> {
        if place.is_in_descriptor() {
            return self.refuse(Reason::ChangesDescriptor);
        }
        if let Symbolic::Parts(parts) = &value {
            return self.write_parts(place, ty, parts);
        }
        if value == Symbolic::Unknown || place.is_bit_field(self.program) {
            return self.refuse(Reason::UnsupportedType);
        }
        self.prepare_access(place, ty, true)?;
        if place.is_external() {
            self.check_nameable(place)?;
            self.memory.wrote_bytes |=
                ty.int().is_some_and(|int| int.bits == 8) && self.is_exposed(place);
            self.memory.wrote_stream |=
                ty.pointee().is_some_and(|it| self.is_stream(it)) && self.is_exposed(place);
            if self.is_exposed(place) || place.indices().next().is_some() {
                self.memory.ambiguous_stores.insert(place.clone());
            }
        }
        if self.memory.ambiguous_stores.len() > limits::SCALARS {
            return self.refuse(Reason::TooLong);
        }
        let certain = match place.root {
            Root::Local(local) if self.memory.locals[local].born == self.active => true,
            _ => self.is_certain(),
        };
        // Only a place's last write is ordered among the stores. If that may not happen, or a loop
        // repeats it, the order tells nothing, so no other store may be to the same object.
        if !self.rolled.is_empty() || (!certain && self.memory.cells.contains_key(place)) {
            for apart in self.apart_from_stores(place)? {
                self.require_always(apart)?;
            }
        }
        let value = if certain {
            value
        } else if matches!(value, Symbolic::Image(_)) {
            return Err(self.doubt());
        } else {
            let old = self.current(place, ty)?;
            self.merge(self.active, value, old)?
        };
        let earlier = self
            .memory
            .cells
            .get(place)
            .map_or(self.active, |cell| cell.when);
        let when = self.graph.arith(Arith::Or, earlier, self.active);
        self.memory.set(place.clone(), value, when);
        Ok(())
    }

    pub(super) fn prepare_access(&mut self, place: &Place, ty: &Ty, writes: bool) -> Outcome<()> {
        if !ty.is_scalar() {
            return self.refuse(Reason::UnsupportedType);
        }
        self.memory.log(Some(place), writes);
        if !place.is_external() {
            let unknown = place
                .indices()
                .find(|&index| self.graph.as_constant(index).is_none());
            return match unknown {
                Some(index) if self.is_early(index) => self.refuse(Reason::UntracedPointer),
                Some(_) => self.refuse(self.too_late()),
                None => Ok(()),
            };
        }
        self.check_accessible(place)?;

        let constant = match place.root {
            Root::Variable(var) if writes => self.program[var].constant,
            Root::Variable(var) => self.facts.is_fixed(var),
            _ => false,
        };
        // An image can be described over any object whose address is known, even a lone number.
        if self.is_exposed(place) && !place.is_in_descriptor() && !constant {
            // An array in a struct seldom holds pixels, so a guard is unlikely to fail for it.
            let in_struct = matches!(place.path[..], [.., Projection::Member(_), _]);
            if matches!(place.path.last(), Some(Projection::Index(_)))
                && !in_struct
                && ty.int().is_some_and(|int| matches!(int.bits, 8 | 16))
            {
                return self.refuse(Reason::PossiblePixels);
            }
            if writes || ty.pointee().is_none() {
                self.watch(place, writes)?;
            }
        }
        Ok(())
    }

    fn watch(&mut self, place: &Place, writes: bool) -> Outcome<()> {
        self.check_nameable(place)?;
        *self.memory.watched.entry(place.clone()).or_default() |= writes;
        Ok(())
    }

    fn read_parts(&mut self, place: &Place, ty: &Ty) -> Outcome<Symbolic> {
        if !matches!(ty, Ty::Record(_) | Ty::Array(_, Some(_))) {
            return self.refuse(Reason::UnsupportedType);
        }
        let mut parts = Vec::new();
        while let Some((part, ty)) = self.part_of(place, ty, parts.len()) {
            self.step(self.at)?;
            parts.push(match ty {
                Ty::Pixels(_) => self.take(&part, &ty)?,
                _ => self.read(&part, &ty)?,
            });
        }
        Ok(Symbolic::Parts(parts.into()))
    }

    fn write_parts(&mut self, place: &Place, ty: &Ty, parts: &[Symbolic]) -> Outcome<()> {
        for (number, value) in parts.iter().enumerate() {
            self.step(self.at)?;
            let part = self.part_of(place, ty, number);
            let (part, ty) = part.ok_or_else(|| self.refusal(Reason::UnsupportedType))?;
            self.write(&part, &ty, value.clone())?;
        }
        Ok(())
    }
}
