//! Reads and writes of scalars. Writes are only recorded: they take place after the helper has run.

use std::collections::{BTreeMap, BTreeSet};

use super::{Evaluator, Outcome};
use crate::graph::{Arith, Id, Int, Op};
use crate::ir::{Member, Storage, Ty, VarId};
use crate::region::place::{Entry, Place, Root, Step, Value};
use crate::region::{Reason, limits};

#[derive(Clone)]
pub(super) struct Cell {
    pub value: Value,
    /// The predicate under which it has been written.
    pub when: Id,
    /// When it was last written.
    pub order: usize,
}

/// A place that holds something else than it did.
pub(super) struct Change {
    pub place: Place,
    /// `None` if the segment had not written it.
    pub old: Option<Value>,
    pub new: Value,
}

pub(super) struct Local {
    pub var: VarId,
    /// The predicate under which it was declared.
    born: Id,
}

/// A read or a write. One without a place is on the world outside, such as a print.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    place: Option<Place>,
    writes: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    pub cells: BTreeMap<Place, Cell>,
    /// Each write, with what it replaced, so that it can be undone.
    pub journal: Vec<(Place, Option<Cell>)>,
    pub locals: Vec<Local>,
    /// The written places that other places might turn out to be.
    ambiguous_stores: BTreeSet<Place>,
    /// The places that might turn out to be in an image, and whether they are written.
    pub watched: BTreeMap<Place, bool>,
    /// Some bytes that might be text have been written.
    pub wrote_bytes: bool,
    accesses: Vec<Access>,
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

    pub fn set(&mut self, place: Place, value: Value, when: Id) {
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

    /// Requires that no store so far is to this place under another spelling.
    pub(super) fn require_unaliased(&mut self, place: &Place) -> Outcome<()> {
        for stored in self.possible_aliases(place) {
            let apart = self.entry_scalar(Entry::Apart(stored, place.clone()), Int::BOOL)?;
            self.require(apart)?;
        }
        Ok(())
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Ty) -> Outcome<Value> {
        if !ty.is_scalar() {
            return self.read_parts(place, ty);
        }
        self.prepare_access(place, ty, false)?;
        self.require_unaliased(place)?;
        match self.current(place, ty)? {
            Value::Unknown if self.rolled.is_empty() => self.refuse(Reason::UntracedPointer),
            Value::Unknown => self.refuse(Reason::LoopCarried),
            // What was written under this very predicate is there for sure.
            Value::Int(id)
                if self.graph[id].op == Op::Select && self.graph[id].args[0] == self.active =>
            {
                Ok(Value::Int(self.graph[id].args[1]))
            }
            value => Ok(value),
        }
    }

    pub(super) fn current(&mut self, place: &Place, ty: &Ty) -> Outcome<Value> {
        match (self.memory.cells.get(place), &place.root, ty) {
            (Some(cell), ..) => Ok(cell.value.clone()),
            (_, &Root::Created(image), _) => self.created_header(image, place),
            // For a variable without an initialiser, zero is as good as anything.
            (_, Root::Local(_), &Ty::Int(int)) => Ok(Value::Int(self.graph.constant(int, 0))),
            (_, Root::Local(_), &Ty::Real(bits)) => Ok(Value::Real(self.graph.constant(bits, 0))),
            (_, &Root::Local(local), _)
                if self.program[self.memory.locals[local].var].init.is_some() =>
            {
                Ok(Value::Null)
            }
            (_, Root::Local(_), _) => Ok(Value::Unknown),
            (.., &Ty::Pixels(depth)) => self.entry_image(place, depth),
            _ => self.entry_value(place, ty),
        }
    }

    pub(super) fn write(&mut self, place: &Place, ty: &Ty, value: Value) -> Outcome<()> {
        if matches!(place.path.last(), Some(Step::Member(Member::Header(_)))) {
            return self.refuse(Reason::ChangesDescriptor);
        }
        if let Value::Parts(parts) = &value {
            return self.write_parts(place, ty, parts);
        }
        if value == Value::Unknown || place.is_bit_field(self.program) {
            return self.refuse(Reason::UnsupportedType);
        }
        self.prepare_access(place, ty, true)?;
        if place.is_external() {
            self.check_nameable(place)?;
            self.memory.wrote_bytes |=
                ty.int().is_some_and(|int| int.bits == 8) && self.is_exposed(place);
            if self.is_exposed(place) || place.indices().next().is_some() {
                self.memory.ambiguous_stores.insert(place.clone());
            }
        }
        if self.memory.ambiguous_stores.len() > limits::SCALARS {
            return self.refuse(Reason::TooLong);
        }
        let certain = self.is_certain()
            || matches!(place.root, Root::Local(local) if self.memory.locals[local].born == self.active);
        // Only a place's last write is ordered among the stores. If that may not happen, or a loop
        // repeats it, the order tells nothing, so no other store may be to the same object.
        if !self.rolled.is_empty() || (!certain && self.memory.cells.contains_key(place)) {
            for stored in self.possible_aliases(place) {
                let apart = self.entry_scalar(Entry::Apart(stored, place.clone()), Int::BOOL)?;
                self.require_always(apart)?;
            }
        }
        let value = if certain {
            value
        } else if matches!(value, Value::Image(_)) {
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

    fn prepare_access(&mut self, place: &Place, ty: &Ty, writes: bool) -> Outcome<()> {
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
        let in_header = matches!(place.path.last(), Some(Step::Member(Member::Header(_))));
        let constant = matches!(place.root, Root::Variable(var) if self.program[var].constant || (!writes && self.facts.is_fixed(var)));
        if self.is_exposed(place) && place.indices().next().is_some() && !in_header && !constant {
            // An array in a struct seldom holds pixels, so a guard is unlikely to fail for it.
            let in_struct = matches!(place.path[..], [.., Step::Member(_), _]);
            if matches!(place.path.last(), Some(Step::Index(_)))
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

    pub(super) fn watch(&mut self, place: &Place, writes: bool) -> Outcome<()> {
        self.check_nameable(place)?;
        *self.memory.watched.entry(place.clone()).or_default() |= writes;
        Ok(())
    }

    /// Whether a pointer that is read at the start might lead to this place.
    fn is_exposed(&self, place: &Place) -> bool {
        match place.root {
            _ if self.program.is_rust() => false,
            Root::Variable(var) => self.facts.uses.is_aliased(var),
            Root::Entry { .. } => true,
            Root::Local(_) | Root::Created(_) => false,
        }
    }

    /// Whether code outside this call of the function can reach a place.
    pub(super) fn is_shared(&self, place: &Place) -> bool {
        self.is_exposed(place)
            || matches!(place.root, Root::Variable(var) if !matches!(self.program[var].storage, Storage::Automatic(_)))
    }

    fn possible_aliases(&self, place: &Place) -> Vec<Place> {
        let fixed = matches!(place.root, Root::Variable(var) if self.facts.is_fixed(var));
        if !place.is_external() || fixed {
            return vec![];
        }
        self.memory
            .ambiguous_stores
            .iter()
            .filter(|stored| self.may_overlap(stored, place))
            .cloned()
            .collect()
    }

    /// Whether two places that are spelt differently may share bytes.
    fn may_overlap(&self, one: &Place, other: &Place) -> bool {
        let differ = |steps: (&Step, &Step)| match steps {
            (&Step::Index(one), &Step::Index(other)) => {
                one != other
                    && self
                        .graph
                        .as_constant(one)
                        .and(self.graph.as_constant(other))
                        .is_some()
            }
            (one, other) => one != other,
        };
        match (&one.root, &other.root) {
            _ if one.root == other.root => {
                one != other && !one.path.iter().zip(&other.path).any(differ)
            }
            // Two names for one object are both used unseen.
            (&Root::Variable(one), &Root::Variable(other)) => {
                self.program[one].used_unseen && self.program[other].used_unseen
            }
            _ => self.is_exposed(one) && self.is_exposed(other),
        }
    }

    /// Evaluates operands whose order C leaves open, provided that the order cannot matter.
    pub(super) fn in_any_order<T>(
        &mut self,
        count: usize,
        mut operand: impl FnMut(&mut Self, usize) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let (at, locals) = (self.at, self.memory.locals.len());
        let mut bounds = vec![self.memory.accesses.len()];
        let mut values = Vec::with_capacity(count);
        for number in 0..count {
            values.push(operand(self, number)?);
            bounds.push(self.memory.accesses.len());
        }
        self.at = at;
        if self.program.is_rust()
            || bounds.windows(2).filter(|pair| pair[0] < pair[1]).count() < 2
            || !self.memory.accesses[bounds[0]..]
                .iter()
                .any(|access| access.writes)
        {
            return Ok(values);
        }
        let shared = |access: &&Access| !matches!(access.place, Some(Place { root: Root::Local(local), .. }) if local >= locals);
        let accesses = |pair: &[usize]| {
            self.memory.accesses[pair[0]..pair[1]]
                .iter()
                .filter(shared)
                .cloned()
                .collect()
        };
        let groups: Vec<BTreeSet<Access>> = bounds.windows(2).map(accesses).collect();
        for (number, group) in groups.iter().enumerate() {
            for other in groups[..number].iter().flatten() {
                group
                    .iter()
                    .filter(|one| one.writes || other.writes)
                    .try_for_each(|one| self.require_independent(one, other))?;
            }
        }
        Ok(values)
    }

    fn require_independent(&mut self, one: &Access, other: &Access) -> Outcome<()> {
        self.step(self.at)?;
        let is_pixels = |place: &Place| place.path.last() == Some(&Step::Pixels);
        match (&one.place, &other.place) {
            (one, other) if one == other => self.refuse(Reason::Unsequenced),
            (Some(one), Some(other)) if is_pixels(one) || is_pixels(other) => {
                let both = [one, other]
                    .iter()
                    .all(|place| is_pixels(place) && place.is_external());
                if both {
                    self.refuse(Reason::Unsequenced)
                } else {
                    Ok(())
                }
            }
            (Some(one), Some(other)) if self.may_overlap(one, other) => {
                let apart =
                    self.entry_scalar(Entry::Apart(one.clone(), other.clone()), Int::BOOL)?;
                self.require(apart)
            }
            _ => Ok(()),
        }
    }
}
