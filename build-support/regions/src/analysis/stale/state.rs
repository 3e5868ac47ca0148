//! What is known at one point of a program about the images whose store may be skipped.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::analysis::points_to::{Location, Locations, Object, PointsTo, field_of, only};
use crate::analysis::uses::Uses;
use crate::ir::{Program, RecordId, Storage, Ty, VarId};

/// A value, in terms of what memory holds now. Equal terms have equal values, if they are exact.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Int(i128),
    /// The status of a call that failed, which is negative.
    Failure,
    AddressOf(VarId),
    /// The address of a field.
    Field(Rc<Term>, RecordId, usize),
    /// An address, moved by so many elements of a type.
    Offset(Rc<Term>, Ty, i128),
    /// What a location holds that is not exposed.
    Load(Rc<Term>),
    /// The pointer in a variable, where it is known to lead to an exposed object.
    Foreign(VarId),
    /// Any number, or any pointer to one of these.
    Any(Locations),
    /// One of these images, after the location that owned it has been given another.
    Replaced(Locations),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    Holds(VarId, Term),
    /// The second is a valid image of the size of the first.
    SameSize(Term, Term),
    /// It has that depth too.
    SameShape(Term, Term),
    /// A library function accepts this as its argument of that number.
    Accepted(&'static str, usize, Term),
    /// A call has failed, so one of its preconditions is false.
    NotAll(BTreeSet<Fact>),
    /// The operand at this position still has the value that it had.
    Unchanged(usize, Term),
}

#[derive(Clone, Default)]
pub struct State {
    /// The images that may not hold what they would as written.
    pub stale: BTreeSet<Term>,
    /// While the region may be running in its helper, the images that it has written.
    pub unstored: Option<BTreeSet<Term>>,
    pub facts: BTreeSet<Fact>,
}

/// Paths are kept apart only if their stale images differ, as in property simulation. That is enough
/// to tie the status of a call to whether it has written.
#[derive(Clone, Default)]
pub struct States(pub Vec<State>);

impl States {
    /// Tells whether that adds anything.
    pub fn add(&mut self, state: State) -> bool {
        let is_like = |it: &&mut State| it.stale == state.stale && it.unstored == state.unstored;
        let Some(like) = self.0.iter_mut().find(is_like) else {
            self.0.push(state);
            return true;
        };
        let before = like.facts.len();
        like.facts.retain(|fact| state.facts.contains(fact));
        like.facts.len() < before
    }

    pub fn join(&mut self, others: States) -> bool {
        (others.0.into_iter()).fold(false, |changed, state| self.add(state) | changed)
    }
}

impl FromIterator<State> for States {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> States {
        let mut all = States::default();
        all.join(States(Vec::from_iter(states)));
        all
    }
}

impl Term {
    pub fn unknown() -> Term {
        Term::Any(Locations::new())
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Term::Int(value) => Some(*value != 0),
            Term::Failure => Some(true),
            _ => None,
        }
    }

    /// It and the terms inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        std::iter::successors(Some(self), |term| match term {
            Term::Field(inner, ..) | Term::Offset(inner, ..) | Term::Load(inner) => Some(inner),
            _ => None,
        })
    }

    pub fn is_exact(&self) -> bool {
        !(self.parts()).any(|it| matches!(it, Term::Any(_) | Term::Replaced(_)))
    }

    /// Whether two addresses are those of different elements of one array.
    fn is_apart_from(&self, other: &Term) -> bool {
        match (self, other) {
            _ if !self.is_exact() => false,
            (Term::Offset(one, ty, at), Term::Offset(same, like, other)) if one == same => {
                ty == like && at != other
            }
            (Term::Offset(base, ..), first) | (first, Term::Offset(base, ..)) => **base == *first,
            _ => false,
        }
    }
}

impl Fact {
    fn mentions(&self, test: &impl Fn(&Term) -> bool) -> bool {
        match self {
            Fact::Holds(var, term) => test(&Term::Foreign(*var)) || test(term),
            Fact::SameSize(one, other) | Fact::SameShape(one, other) => test(one) || test(other),
            Fact::Accepted(_, _, term) | Fact::Unchanged(_, term) => test(term),
            Fact::NotAll(facts) => facts.iter().any(|it| it.mentions(test)),
        }
    }
}

/// Relates terms to the locations that they may stand for.
#[derive(Clone, Copy)]
pub struct Aliases<'a> {
    pub program: &'a Program,
    pub uses: &'a Uses<'a>,
    pub points_to: &'a PointsTo,
}

impl Aliases<'_> {
    pub fn targets(self, term: &Term) -> Locations {
        match term {
            Term::Int(_) | Term::Failure => Locations::new(),
            Term::AddressOf(var) => only(Object::Variable(*var)),
            Term::Field(of, record, at) => field_of(self.program, self.targets(of), *record, *at),
            Term::Offset(base, ..) => self.targets(base),
            Term::Load(address) => self.points_to.load(&self.targets(address)),
            Term::Foreign(_) => only(Object::Foreign),
            Term::Any(targets) | Term::Replaced(targets) => targets.clone(),
        }
    }

    pub fn load(self, address: &Term, state: &State) -> Term {
        let known = state.facts.iter().find_map(|fact| match fact {
            Fact::Holds(var, value) if *address == Term::AddressOf(*var) => Some(value.clone()),
            _ => None,
        });
        known.unwrap_or_else(|| {
            let from = self.targets(address);
            match address.is_exact() && !from.iter().any(|it| self.points_to.is_exposed(it)) {
                true => Term::Load(address.clone().into()),
                false => Term::Any(self.points_to.load(&from)),
            }
        })
    }

    /// The address that a pointer is read from, if what is there owns its image.
    fn owner(self, image: &Term) -> Option<&Term> {
        let Term::Load(address) = image else {
            return None;
        };
        let owns = |it: &Location| self.points_to.owns_its_image(it);
        self.targets(address).iter().all(owns).then_some(address)
    }

    pub fn may_be_same_image(self, stale: &Term, read: &Term) -> bool {
        let differ = match (stale, self.owner(stale), self.owner(read)) {
            (Term::Replaced(_), _, Some(_)) => true,
            (_, Some(one), Some(other)) => one.is_apart_from(other),
            _ => false,
        };
        !differ && !self.targets(stale).is_disjoint(&self.targets(read))
    }

    /// Whether a term reads a location that passes a test, given with its address.
    fn reads(self, term: &Term, test: impl Fn(&Location, &Term) -> bool) -> bool {
        let any = |address: &Term| self.targets(address).iter().any(|it| test(it, address));
        term.parts().any(|part| match part {
            Term::Load(address) => any(address),
            Term::Foreign(var) => any(&Term::AddressOf(*var)),
            _ => false,
        })
    }

    /// Forgets what depends on terms that pass a test. A stale image stays so, without its name.
    fn forget(self, state: &mut State, test: impl Fn(&Term) -> bool, replaced: Option<&Term>) {
        state.facts.retain(|fact| !fact.mentions(&test));
        for images in state.unstored.iter_mut().chain([&mut state.stale]) {
            let rename = |image: Term| match test(&image) {
                false => image,
                true if replaced.is_some() && self.owner(&image) == replaced => {
                    Term::Replaced(self.targets(&image))
                }
                true => Term::Any(self.targets(&image)),
            };
            *images = std::mem::take(images).into_iter().map(rename).collect();
        }
    }

    pub fn assign(self, state: &mut State, address: &Term, value: &Term) {
        let written = self.targets(address);
        let is_changed = |term: &Term| match *address {
            // The usual case, which is much quicker to decide.
            Term::AddressOf(var)
                if self.program[var].ty.is_scalar() && !self.uses.is_aliased(var) =>
            {
                (term.parts()).any(|it| it == address || *it == Term::Foreign(var))
            }
            _ => self.reads(term, |location, from| {
                written.iter().any(|it| it.overlaps(location)) && !from.is_apart_from(address)
            }),
        };
        self.forget(state, is_changed, Some(address));
        if written.iter().any(|it| self.points_to.is_exposed(it)) {
            return self.forget_exposed_headers(state);
        }
        let Term::AddressOf(var) = *address else {
            return;
        };
        let variable = &self.program[var];
        if !matches!(variable.storage, Storage::Automatic(_)) || !variable.ty.is_scalar() {
            return;
        }
        if value.is_exact() && !is_changed(value) {
            state.facts.insert(Fact::Holds(var, value.clone()));
        } else if self.targets(value) == only(Object::Foreign) {
            state.facts.insert(Fact::Holds(var, Term::Foreign(var)));
        }
    }

    pub fn forget_exposed_headers(self, state: &mut State) {
        fn holds_on(aliases: Aliases, fact: &Fact) -> bool {
            match fact {
                Fact::SameSize(one, other) | Fact::SameShape(one, other) => [one, other]
                    .into_iter()
                    .flat_map(|it| aliases.targets(it))
                    .all(|it| aliases.points_to.is_private_image(&it)),
                Fact::NotAll(facts) => facts.iter().all(|it| holds_on(aliases, it)),
                _ => true,
            }
        }
        state.facts.retain(|fact| holds_on(self, fact));
    }

    /// Forgets what a function that unknown code calls could change.
    pub fn forget_shared(self, state: &mut State) {
        let is_shared = |term: &Term| self.reads(term, |it, _| self.points_to.is_shared(it));
        self.forget(state, is_shared, None);
    }

    /// A state as such a function finds it.
    pub fn seen_from_outside(self, mut state: State) -> State {
        let is_local = |part: &Term| match *part {
            Term::AddressOf(var) | Term::Foreign(var) => {
                matches!(self.program[var].storage, Storage::Automatic(_))
            }
            _ => false,
        };
        state.unstored = None;
        state.facts.retain(|it| !matches!(it, Fact::Unchanged(..)));
        self.forget(&mut state, |term| term.parts().any(is_local), None);
        self.forget_exposed_headers(&mut state);
        state
    }
}
