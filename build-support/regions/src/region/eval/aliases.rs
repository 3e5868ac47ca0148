//! Whether two places may be one object, and the guards that rule it out where it would matter.

use std::collections::BTreeSet;

use super::{Evaluator, Outcome};
use crate::ir::{Storage, VarId};
use crate::region::Reason;
use crate::region::place::{LiveIn, Place, Projection, Root};
use freia_graph::{Id, Int};

/// A read or a write. One without a place is on the world outside, such as a print.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub place: Option<Place>,
    pub writes: bool,
}

impl Evaluator<'_> {
    /// Requires that no store so far is to this place under another spelling.
    pub(super) fn require_unaliased(&mut self, place: &Place) -> Outcome<()> {
        let conditions = self.apart_from_stores(place)?;
        conditions
            .into_iter()
            .try_for_each(|apart| self.require(apart))
    }

    /// For each store so far that may be to this place, the condition that it is not.
    pub(super) fn apart_from_stores(&mut self, place: &Place) -> Outcome<Vec<Id>> {
        let aliases = self.possible_aliases(place);
        let apart = |stored| self.entry_scalar(LiveIn::Apart(stored, place.clone()), Int::BOOL);
        aliases.into_iter().map(apart).collect()
    }

    /// Whether a pointer that is read at the start might lead to this place.
    pub(super) fn is_exposed(&self, place: &Place) -> bool {
        match place.root {
            _ if self.program.is_rust() => false,
            Root::Variable(var) => self.facts.uses.is_aliased(var),
            Root::Pointee { .. } => true,
            Root::Local(_) | Root::Created(_) => false,
        }
    }

    /// Whether code outside this call of the function can reach a place.
    pub(super) fn is_shared(&self, place: &Place) -> bool {
        let is_static = |var: VarId| !matches!(self.program[var].storage, Storage::Automatic(_));
        self.is_exposed(place) || matches!(place.root, Root::Variable(var) if is_static(var))
    }

    pub(super) fn possible_aliases(&self, place: &Place) -> Vec<Place> {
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
        let differ = |steps: (&Projection, &Projection)| match steps {
            (&Projection::Index(one), &Projection::Index(other)) => {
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
        // An operand's own variables, such as a callee's, are out of the others' reach.
        let shared = |access: &&Access| match &access.place {
            Some(place) => !matches!(place.root, Root::Local(local) if local >= locals),
            None => true,
        };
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

        match (&one.place, &other.place) {
            (one, other) if one == other => self.refuse(Reason::Unsequenced),
            (Some(one), Some(other)) if one.is_pixels() || other.is_pixels() => {
                let both = [one, other]
                    .iter()
                    .all(|place| place.is_pixels() && place.is_external());
                if both {
                    self.refuse(Reason::Unsequenced)
                } else {
                    Ok(())
                }
            }
            (Some(one), Some(other)) if self.may_overlap(one, other) => {
                let apart =
                    self.entry_scalar(LiveIn::Apart(one.clone(), other.clone()), Int::BOOL)?;
                self.require(apart)
            }
            _ => Ok(()),
        }
    }
}
