//! Calls to the image library, which write all of their output or none of it.

use std::collections::BTreeSet;

use super::state::{Fact, State, Term};
use super::{Outcomes, Proof, Prover, Unproved};
use crate::analysis::points_to::role_of;
use crate::ir::{Expr, Program};
use crate::library::{LibraryCall, Precondition, Role, Semantics};

impl Prover<'_> {
    fn is_watched(&self, image: &Term) -> bool {
        !self.aliases.targets(image).is_disjoint(self.images)
    }

    fn read(&self, image: &Term, state: &State) -> Proof<()> {
        let mut stale = state.stale.iter();
        match self.is_watched(image) && stale.any(|it| self.aliases.may_be_same_image(it, image)) {
            true => Err(Unproved),
            false => Ok(()),
        }
    }

    /// `any` is its value, where that is not followed.
    pub(super) fn library_call(
        &mut self,
        call: LibraryCall,
        args: &[Expr],
        values: &[Term],
        any: Term,
        mut state: State,
    ) -> Proof<Outcomes> {
        match (call.function.semantics, values) {
            (Semantics::Compute(_) | Semantics::Pointwise(_), _) => {
                return self.compute(call, values, state);
            }
            (Semantics::Destroy, [image]) if image.is_exact() => {
                state.stale.remove(image);
                if let Some(unstored) = &mut state.unstored {
                    unstored.remove(image);
                }
            }
            (Semantics::AccessPixels, _) => {
                let images = args
                    .iter()
                    .zip(values)
                    .filter(|it| it.0.ty.points_at_image());
                images
                    .into_iter()
                    .try_for_each(|it| self.read(it.1, &state))?;
            }
            _ => self.write_results(call, values, &mut state),
        }
        Ok(vec![(state, any)])
    }

    fn write_results(&self, call: LibraryCall, values: &[Term], state: &mut State) {
        for (at, address) in values.iter().enumerate() {
            if let Some(Role::Result(_)) = role_of(call, at) {
                let written = Term::Any(self.aliases.targets(address));
                self.aliases.assign(state, &written, &Term::unknown());
            }
        }
    }

    fn compute(&mut self, call: LibraryCall, values: &[Term], state: State) -> Proof<Outcomes> {
        let (program, roles) = (self.aliases.program, call.operands());
        if roles.len() != values.len() {
            return Err(Unproved);
        }
        let operands = || roles.iter().zip(values);
        let mut outcomes = Vec::new();

        let mut succeeded = state.clone();
        for (_, image) in operands().filter(|it| it.0.has_pixels() && self.is_watched(it.1)) {
            for fact in preconditions(program, call, values, image)
                .into_iter()
                .flatten()
            {
                if let Fact::SameShape(one, other) = &fact {
                    (succeeded.facts).insert(Fact::SameSize(one.clone(), other.clone()));
                }
                succeeded.facts.insert(fact);
            }
        }
        let contradicts =
            |it: &Fact| matches!(it, Fact::NotAll(all) if all.is_subset(&succeeded.facts));
        if !succeeded.facts.iter().any(contradicts) {
            for (_, image) in operands().filter(|it| matches!(it.0, Role::Input | Role::InOut)) {
                self.read(image, &succeeded)?;
            }
            if let Some(image) = call
                .output()
                .map(|at| &values[at])
                .filter(|it| self.is_watched(it))
            {
                succeeded
                    .stale
                    .retain(|it| it != image || !image.is_exact());
                if let Some(unstored) = &mut succeeded.unstored {
                    unstored.insert(image.clone());
                }
            }
            // For lack of memory, it clears its output and fails.
            if call.output().is_some() {
                let unstored = None;
                let cleared = State {
                    unstored,
                    ..succeeded.clone()
                };
                outcomes.push((cleared, Term::Failure));
            }
            self.write_results(call, values, &mut succeeded);
            outcomes.push((succeeded, Term::Int(call.library.success)));
        }

        // A stale image has been written before, so it is valid itself.
        let output = call.output().map(|at| &values[at]);
        let needed: Option<BTreeSet<Fact>> =
            (output.filter(|it| it.is_exact() && state.stale.contains(it))).and_then(|image| {
                preconditions(program, call, values, image)
                    .into_iter()
                    .collect()
            });
        if !needed.as_ref().is_some_and(|it| it.is_subset(&state.facts)) {
            let mut failed = state;
            failed.unstored = None;
            failed.facts.extend(needed.map(Fact::NotAll));
            outcomes.push((failed, Term::Failure));
        }
        Ok(outcomes)
    }
}

/// What it takes for a call to succeed, given that one of its images is valid. `None` is a condition
/// that no fact can state.
fn preconditions(
    program: &Program,
    call: LibraryCall,
    values: &[Term],
    image: &Term,
) -> Vec<Option<Fact>> {
    let (name, listed) = (call.function.c_name, call.function.prototype.preconditions);
    let mut facts = Vec::new();
    for (at, (role, value)) in call.operands().into_iter().zip(values).enumerate() {
        let allowed = listed.iter().find_map(|it| match *it {
            Precondition::OneOf(of, allowed) if of == at => Some(allowed),
            _ => None,
        });
        let pair = (image.clone(), value.clone());
        let fact = match (role, value) {
            _ if role.has_pixels() && value == image && image.is_exact() => continue,
            _ if role.has_pixels() && listed.contains(&Precondition::SameShape) => {
                Some(Fact::SameShape(pair.0, pair.1))
            }
            _ if role.has_pixels() => {
                (listed.contains(&Precondition::SameSize)).then_some(Fact::SameSize(pair.0, pair.1))
            }
            (_, Term::Int(number)) if allowed.is_some_and(|it| it.contains(number)) => continue,
            (Role::Number(_) | Role::Pixel, _) if allowed.is_none() => continue,
            // A weak variable may have no address.
            (Role::Kernel | Role::Weights, Term::AddressOf(var)) if !program[*var].used_unseen => {
                continue;
            }
            _ => Some(Fact::Accepted(name, at, pair.1)),
        };
        facts
            .push(fact.filter(|_| image.is_exact() && value.is_exact() && *value != Term::Failure));
    }
    facts
}
