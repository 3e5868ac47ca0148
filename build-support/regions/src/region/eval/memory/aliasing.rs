//! Whether two places may be one object, and the guards that rule it out where it would matter.

use std::collections::{BTreeMap, BTreeSet};

use super::LiveIns;
use crate::ir::Ty;
use crate::region::eval::EvalResult;
use crate::region::eval::path::PathState;
use crate::region::place::{LiveIn, Place, Projection, Root};
use crate::region::{Reason, Watched, limits};
use freia_graph::Graph;

/// A read or a write. One without a place is on the world outside, such as a print.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MemoryAccess {
    place: Option<Place>,
    writes: bool,
}

#[derive(Default)]
pub struct Aliasing {
    /// The written places that may also have other names.
    ambiguous_stores: BTreeSet<Place>,
    /// The places that the helper must find to be outside its images, and whether they are written.
    watched: BTreeMap<Place, bool>,
    /// The first characters of the strings that are printed, which are watched too.
    strings: BTreeSet<Place>,
    /// A pointer that might be `stdout` has been written.
    wrote_stream: bool,
    /// Some bytes that might be part of a string have been written.
    wrote_bytes: bool,
    /// Those of the current statement, in order.
    accesses: Vec<MemoryAccess>,
}

impl Aliasing {
    pub fn start_statement(&mut self) {
        self.accesses.clear();
    }

    pub fn log(&mut self, place: Option<&Place>, writes: bool) {
        let place = place.cloned();
        self.accesses.push(MemoryAccess { place, writes });
    }

    /// How many accesses the current statement has made.
    pub fn access_count(&self) -> usize {
        self.accesses.len()
    }

    /// Whether a place is among the current statement's accesses from number `first` on.
    pub fn has_accessed(&self, first: usize, place: &Place) -> bool {
        let mut later = self.accesses[first..].iter().flat_map(|it| &it.place);
        // Two elements may be one, whatever their indices look like.
        later.any(|it| {
            it == place
                || (it.root == place.root
                    && it.indices().skip(it.pointer().is_some().into()).count() > 0)
        })
    }

    /// Notes a store to an object that exists before the segment.
    pub fn note_store(&mut self, path: &PathState, place: &Place, ty: &Ty) -> EvalResult<()> {
        let has_escaped = path.scope.has_escaped(place);
        self.wrote_bytes |= has_escaped && ty.int().is_some_and(|int| int.bits == 8);
        self.wrote_stream |= has_escaped && ty.pointee().is_some_and(|it| path.scope.is_stream(it));
        if has_escaped || place.indices().next().is_some() {
            self.ambiguous_stores.insert(place.clone());
        }
        match self.ambiguous_stores.len() > limits::SCALARS {
            true => path.refuse(Reason::TooLong),
            false => Ok(()),
        }
    }

    pub fn may_have_replaced_stream(&self) -> bool {
        self.wrote_stream
    }

    /// A string's length is unknown, so any store of a byte may be inside it.
    pub fn may_have_changed_string(&self, path: &PathState, first: &Place) -> bool {
        self.wrote_bytes || !self.possible_aliases(path, first).is_empty()
    }

    /// The places written so far that may be this one under another name.
    pub fn possible_aliases(&self, path: &PathState, place: &Place) -> Vec<Place> {
        if !place.is_external() || path.scope.is_fixed(place) {
            return vec![];
        }
        let stores = self.ambiguous_stores.iter();
        (stores.filter(|it| may_overlap(path, it, place)).cloned()).collect()
    }

    /// Makes sure that an external object is not among an image's pixels. A program can lay an image
    /// over any object whose address it has, even a lone number.
    pub fn rule_out_pixels(
        &mut self,
        path: &mut PathState,
        place: &Place,
        ty: &Ty,
        writes: bool,
    ) -> EvalResult<()> {
        let is_constant = match place.root {
            Root::Variable(var) if writes => path.scope.program[var].constant,
            _ => path.scope.is_fixed(place),
        };
        if !path.scope.has_escaped(place) || place.is_in_descriptor() || is_constant {
            return Ok(());
        }
        // A guard would often fail for an array of small integers, unless that is in a struct.
        let is_in_struct = matches!(place.path[..], [.., Projection::Member(_), _]);
        if matches!(place.path.last(), Some(Projection::Index(_)))
            && !is_in_struct
            && ty.int().is_some_and(|int| matches!(int.bits, 8 | 16))
        {
            return path.refuse(Reason::PossiblePixels);
        }
        if writes || ty.pointee().is_none() {
            path.check_nameable(place)?;
            *self.watched.entry(place.clone()).or_default() |= writes;
        }
        Ok(())
    }

    pub fn watch_string(&mut self, first: &Place) {
        self.strings.insert(first.clone());
    }

    /// The watched places, with neighbouring elements joined.
    pub fn watched(&self, graph: &Graph) -> Vec<Watched> {
        let array_and_index = |place: &Place| match place.path.last() {
            Some(&Projection::Index(index)) => (place.parent(), graph.as_constant(index)),
            _ => (place.clone(), None),
        };
        let places = self.watched.iter();
        let mut places = Vec::from_iter(places.map(|it| (array_and_index(it.0), it.0, *it.1)));
        places.sort();
        let runs = places.chunk_by(|(one, ..), (next, ..)| {
            one.0 == next.0 && one.1.is_some_and(|index| next.1 == Some(index + 1))
        });
        let objects = runs.map(|run| Watched {
            first: run[0].1.clone(),
            count: Some(run.len()),
            written: run.iter().any(|place| place.2),
        });
        let strings = self.strings.iter().map(|first| Watched {
            first: first.clone(),
            count: None,
            written: false,
        });
        objects.chain(strings).collect()
    }

    /// Requires that the order of some operands cannot matter. `bounds` has the access count before
    /// each operand and after the last. Locals from `first_local` on are each one operand's own.
    pub fn require_commutative(
        &self,
        path: &mut PathState,
        live_ins: &mut LiveIns,
        bounds: &[usize],
        first_local: usize,
    ) -> EvalResult<()> {
        if bounds.windows(2).filter(|pair| pair[0] < pair[1]).count() < 2
            || !self.accesses[bounds[0]..].iter().any(|it| it.writes)
        {
            return Ok(());
        }
        let is_shared = |access: &&MemoryAccess| {
            let root = access.place.as_ref().map(|place| &place.root);
            !matches!(root, Some(Root::Local(local)) if local.number >= first_local)
        };
        let of_operand = |pair: &[usize]| {
            BTreeSet::from_iter(self.accesses[pair[0]..pair[1]].iter().filter(is_shared))
        };
        let operands = Vec::from_iter(bounds.windows(2).map(of_operand));
        for (number, operand) in operands.iter().enumerate() {
            for other in operands[..number].iter().flatten() {
                for one in operand.iter().filter(|one| one.writes || other.writes) {
                    require_independent(path, live_ins, &one.place, &other.place)?;
                }
            }
        }
        Ok(())
    }
}

fn require_independent(
    path: &mut PathState,
    live_ins: &mut LiveIns,
    one: &Option<Place>,
    other: &Option<Place>,
) -> EvalResult<()> {
    path.step(path.at)?;
    let is_external_image = |place: &Place| place.is_pixels() && place.is_external();
    match (one, other) {
        _ if one == other => path.refuse(Reason::Unsequenced),
        (Some(one), Some(other)) if is_external_image(one) && is_external_image(other) => {
            path.refuse(Reason::Unsequenced)
        }
        (Some(one), Some(other))
            if !one.is_pixels() && !other.is_pixels() && may_overlap(path, one, other) =>
        {
            let apart = live_ins.test(path, LiveIn::Apart(one.clone(), other.clone()))?;
            path.require(apart)
        }
        _ => Ok(()),
    }
}

/// Whether two places that are spelt differently may share bytes.
fn may_overlap(path: &PathState, one: &Place, other: &Place) -> bool {
    let (scope, graph) = (path.scope, &path.graph);
    let differ = |pair: (&Projection, &Projection)| match pair {
        (&Projection::Index(one), &Projection::Index(other)) => {
            one != other
                && [one, other]
                    .iter()
                    .all(|&it| graph.as_constant(it).is_some())
        }
        (one, other) => one != other,
    };
    match (&one.root, &other.root) {
        _ if one.root == other.root => {
            one != other && !one.path.iter().zip(&other.path).any(differ)
        }
        // An attribute that makes one variable an alias of another marks both as used unseen.
        (&Root::Variable(one), &Root::Variable(other)) => {
            scope.program[one].used_unseen && scope.program[other].used_unseen
        }
        _ => scope.has_escaped(one) && scope.has_escaped(other),
    }
}
