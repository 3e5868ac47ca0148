//! Turns a version's image work into graphs that know only the helper's parameters, one for each
//! guess of the depths.

use std::collections::{BTreeMap, BTreeSet};

use super::depths::{self, ClassDepths, depth_class};
use crate::region::eval::EvalResult;
use crate::region::eval::count::WorkCount;
use crate::region::eval::images::{Images, TrackedImage, image_like};
use crate::region::eval::path::PathState;
use crate::region::{DepthOf, DepthVariant, Helper, Reason};
use freia_graph::{Extent, Graph, Id, ImageType, Load, Node, Op, Type};

/// The helper's parameters, as the evaluator's images and scalars.
pub(super) struct HelperParameters {
    pub images: Vec<usize>,
    pub scalars: Vec<Id>,
}

/// May add scalar parameters, for depths that no image parameter has.
pub(super) fn build(
    path: &mut PathState,
    images: &Images,
    count: WorkCount,
    parameters: &mut HelperParameters,
) -> EvalResult<Helper> {
    let extents = extents(path, images, &parameters.images)?;
    let mut sources = BTreeMap::<Id, DepthOf>::new();
    for class in extents.keys().map(|&it| depth_class(path, images, it)) {
        match path.graph.as_constant(class) {
            Some(code) if images.library().image.depth(code).is_none() => {
                return path.refuse(Reason::AlwaysFails);
            }
            Some(_) => {}
            None => drop(sources.insert(class, depth_source(path, images, class, parameters))),
        }
    }
    let guesses = depths::guess(path, images, &Vec::from_iter(sources.keys().copied()));
    if guesses.is_empty() {
        return path.refuse(Reason::AlwaysFails);
    }
    let variant = |depths: &ClassDepths| DepthVariant {
        depths: Vec::from_iter(depths.iter().map(|(class, &depth)| (sources[class], depth))),
        graph: typed_graph(path, images, parameters, &extents, depths),
    };
    let passed = Vec::from_iter(parameters.images.iter().map(|&image| &images[image]));
    let apart = conflicting_pairs(&passed);
    let are_nested = |&(one, other): &(usize, usize)| {
        let [one, other] = [one, other].map(|it| &passed[it].place);
        one.root == other.root
            && (one.path.starts_with(&other.path) || other.path.starts_with(&one.path))
    };
    if apart.iter().any(are_nested) {
        return path.refuse(Reason::Opaque(
            "writing an image while a window in it is used",
        ));
    }
    Ok(Helper {
        written: passed.iter().map(|it| it.first_write.is_some()).collect(),
        apart,
        variants: guesses.iter().map(variant).collect(),
        operations: count.operations(),
        counts_calls: images.library().image.is_interleaved(),
        is_profitable: count.is_profitable(),
    })
}

/// For each image whose shape the helper uses, the first parameter of the same size.
fn extents(
    path: &PathState,
    images: &Images,
    parameters: &[usize],
) -> EvalResult<BTreeMap<usize, Extent>> {
    let nodes = path.graph.needed_by(path.graph.roots()).into_iter();
    let mut used = BTreeSet::from_iter(nodes.filter_map(|id| image_like(&path.graph, id)));
    used.extend(parameters);
    let size =
        |image: usize| (images[image].size().iter()).map(|&it| path.guards().representative(it));
    let extent = |image: usize| {
        let parameter = parameters.iter().position(|&it| size(it).eq(size(image)))?;
        Some((image, Extent(parameter)))
    };
    let extents = used.into_iter().map(extent).collect::<Option<_>>();
    extents.ok_or_else(|| path.refusal(Reason::NoSizedImage))
}

/// The pairs of images that may not overlap: one is written, and the other is written too or is read
/// afterwards.
fn conflicting_pairs(images: &[&TrackedImage]) -> Vec<(usize, usize)> {
    let clobbers = |one: &TrackedImage, other: &TrackedImage| {
        (one.first_write)
            .is_some_and(|it| other.first_write.is_some() || other.last_read > Some(it))
    };
    let pairs = (0..images.len()).flat_map(|one| (one + 1..images.len()).map(move |it| (one, it)));
    let conflict = |&(one, other): &(usize, usize)| {
        let (one, other) = (images[one], images[other]);
        let are_external = one.place.is_external() && other.place.is_external();
        are_external && (clobbers(one, other) || clobbers(other, one))
    };
    pairs.filter(conflict).collect()
}

/// Where the helper reads the depth of a class.
fn depth_source(
    path: &PathState,
    images: &Images,
    class: Id,
    parameters: &mut HelperParameters,
) -> DepthOf {
    let is_in_class = |&image: &usize| depth_class(path, images, image) == class;
    if let Some(at) = parameters.images.iter().position(is_in_class) {
        return DepthOf::Image(at);
    }
    let scalars = &mut parameters.scalars;
    let passed = scalars.iter().position(|&scalar| scalar == class);
    DepthOf::Argument(passed.unwrap_or_else(|| {
        scalars.push(class);
        scalars.len() - 1
    }))
}

/// The helper's graph in terms of its own parameters, for one guess of the depths.
fn typed_graph(
    path: &PathState,
    images: &Images,
    parameters: &HelperParameters,
    extents: &BTreeMap<usize, Extent>,
    depths: &ClassDepths,
) -> Graph {
    let (old, image_struct) = (&path.graph, &images.library().image);
    let live_ins = old.ids().filter(|&id| matches!(old[id].op, Op::Param(_)));
    let live_ins = BTreeMap::from_iter(live_ins.map(|id| (old[id].op, id)));
    let constant = |id: Id| {
        let guessed = || image_struct.code(*depths.get(&path.guards().representative(id))?);
        path.known_constant(id).or_else(guessed)
    };
    old.rebuild(|graph, node| {
        let ty = node.ty.image().map_or(node.ty, |ty| {
            let code = constant(images[ty.extent.0].depth());
            let depth = match image_struct.is_interleaved() {
                true => Some(ty.depth),
                false => code.and_then(|code| image_struct.depth(code)),
            };
            Type::Image(ImageType {
                depth: depth.expect("every class has a depth"),
                extent: extents[&ty.extent.0],
            })
        });
        let position = |image: usize| {
            let at = parameters.images.iter().position(|&it| it == image);
            at.expect("an image that is read is a parameter")
        };
        let op = match node.op {
            Op::Input(image) => Op::Input(position(image)),
            Op::Load(load) => Op::Load(Load {
                image: position(load.image),
                ..load
            }),
            Op::LoadTable(table) => Op::LoadTable(parameters.images.len() + table),
            Op::Param(_) => {
                let id = live_ins[&node.op];
                constant(id).map(Op::Const).unwrap_or_else(|| {
                    let at = parameters.scalars.iter().position(|&it| it == id);
                    Op::Param(at.expect("a scalar that is not constant is a parameter"))
                })
            }
            op => op,
        };
        graph.keep(Node { op, ty, ..node })
    })
}
