//! Guesses the depths that a helper is compiled for. The helper tests them, and fails for any others.
//!
//! Most calls give their result the depth of their inputs, so the guards put images in classes of one
//! depth. A class's depth may be fixed by a type, by a test, or by the call that created an image.
//! For the other classes there are only two guesses, however many classes there are: the depth of
//! the inputs, and the depth that conversions produce from it.

use std::collections::{BTreeMap, BTreeSet};

use crate::region::eval::DepthHint;
use crate::region::eval::images::Images;
use crate::region::eval::path::PathState;
use freia_graph::{Depth, Id};

/// How many depths are tried for each of the two guesses.
const TRIED_DEPTHS: usize = 2;

/// A depth for each class that has no constant one. A class is named by its representative scalar.
pub(super) type ClassDepths = BTreeMap<Id, Depth>;

pub(super) fn depth_class(path: &PathState, images: &Images, image: usize) -> Id {
    path.guards().representative(images[image].depth())
}

/// At most six assignments of depths to these classes. None if a class can have no depth.
pub(super) fn guess(
    path: &mut PathState,
    images: &Images,
    classes: &[Id],
) -> BTreeSet<ClassDepths> {
    let possible = classes
        .iter()
        .map(|&it| (it, possible_depths(path, images, it)));
    let possible = BTreeMap::from_iter(possible);
    let unknown = Vec::from_iter(classes.iter().copied().filter(|it| possible[it].len() > 1));
    let converted = converted_classes(path, images, &unknown);
    let assignment = |converted: &BTreeSet<Id>, (of_inputs, of_converted): (usize, usize)| {
        let depth = |(class, depths): (&Id, &Vec<Depth>)| {
            let guess = if converted.contains(class) {
                of_converted
            } else {
                of_inputs
            };
            Some((*class, *depths.get(guess).or(depths.first())?))
        };
        possible.iter().map(depth).collect()
    };
    let guesses =
        (0..TRIED_DEPTHS).flat_map(|one| (0..TRIED_DEPTHS).map(move |other| (one, other)));
    let assignments = |converted| {
        guesses
            .clone()
            .filter_map(move |it| assignment(converted, it))
    };
    converted.iter().flat_map(assignments).collect()
}

/// The depths that the guards leave a class, the most usual first.
fn possible_depths(path: &mut PathState, images: &Images, class: Id) -> Vec<Depth> {
    let mut members = Vec::from_iter(images.iter().map(|image| image.depth()));
    members.retain(|&member| path.guards().representative(member) == class);
    let mut depths = images.library().image.depths.to_vec();
    depths.retain(|&(_, code)| {
        members.iter().all(|&member| {
            let has_it = path.graph.equals(member, code);
            path.implied(has_it) != Some(false)
        })
    });
    depths.into_iter().map(|(depth, _)| depth).collect()
}

/// The classes that take the second guess: if only casts convert, and if copies do too.
fn converted_classes(path: &PathState, images: &Images, unknown: &[Id]) -> [BTreeSet<Id>; 2] {
    if let [_, second] = *unknown {
        return [BTreeSet::from([second]), BTreeSet::new()];
    }
    let flow_forward = |copies_convert: bool| {
        let mut is_converted = BTreeMap::<Id, bool>::new();
        for conversion in images.conversions() {
            let [from, to] =
                [conversion.from, conversion.to].map(|it| depth_class(path, images, it));
            let converts = copies_convert || conversion.hint == DepthHint::Different;
            // A second source of the same image goes with the first.
            let implied = is_converted.get(&to).is_some_and(|&to| to != converts);
            let source = unknown.contains(&from) && *is_converted.entry(from).or_insert(implied);
            if unknown.contains(&to) {
                is_converted.entry(to).or_insert(source != converts);
            }
        }
        is_converted.retain(|_, is_converted| *is_converted);
        BTreeSet::from_iter(is_converted.into_keys())
    };
    [false, true].map(flow_forward)
}
