//! A version's image work as graphs that know only the helper's parameters, one for each choice of
//! depths.

use std::collections::{BTreeMap, BTreeSet};

use super::depths::Depths;
use super::{Evaluator, Outcome};
use crate::region::{DepthOf, DepthVariant, Helper, Reason};
use freia_graph::{Depth, Extent, Graph, Id, ImageType, Node, Op, Type};

/// The helper's parameters, as the evaluator's images and scalars.
pub(super) struct Parameters {
    pub images: Vec<usize>,
    pub scalars: Vec<Id>,
}

impl Evaluator<'_> {
    pub(super) fn helper(&mut self, parameters: &mut Parameters) -> Outcome<Helper> {
        let typed = self
            .graph
            .needed_by(self.graph.roots())
            .into_iter()
            .filter_map(|id| self.graph[id].ty.image());
        let shaped: BTreeSet<usize> = typed
            .map(|ty| ty.extent.0)
            .chain(parameters.images.iter().copied())
            .collect();
        let size = |image: usize| {
            self.images.list[image].shape[1..]
                .iter()
                .map(|&side| self.representative(side))
                .collect::<Vec<_>>()
        };
        let extent = |&image: &usize| {
            Some((
                image,
                Extent(
                    parameters
                        .images
                        .iter()
                        .position(|&other| size(other) == size(image))?,
                ),
            ))
        };
        let extents: BTreeMap<usize, Extent> = shaped
            .iter()
            .map(extent)
            .collect::<Option<_>>()
            .ok_or_else(|| self.refusal(Reason::NoSizedImage))?;

        let mut open = BTreeMap::<Id, DepthOf>::new();
        for class in shaped.iter().map(|&image| self.depth_class(image)) {
            match self.graph.as_constant(class) {
                Some(bits) if Depth::from_bits(bits).is_none() => {
                    return self.refuse(Reason::AlwaysFails);
                }
                Some(_) => {}
                None => drop(
                    open.entry(class)
                        .or_insert_with(|| self.depth_source(class, parameters)),
                ),
            }
        }
        let choices = self.depth_choices(&open.keys().copied().collect::<Vec<_>>());
        if choices.is_empty() {
            return self.refuse(Reason::AlwaysFails);
        }
        let variant = |depths: &Depths| DepthVariant {
            depths: depths
                .iter()
                .map(|(class, &depth)| (open[class], depth))
                .collect(),
            graph: self.typed_graph(parameters, &extents, depths),
        };

        // Two images may be one only if neither is read after the other is written.
        let images: Vec<_> = parameters
            .images
            .iter()
            .map(|&image| &self.images.list[image])
            .collect();
        let clash = |one: usize, other: usize| {
            images[one].first_write.is_some_and(|write| {
                images[other].first_write.is_some() || images[other].last_read > Some(write)
            })
        };
        let external: Vec<usize> = (0..images.len())
            .filter(|&at| images[at].place.is_external())
            .collect();
        let pairs = external.iter().flat_map(|&one| {
            external
                .iter()
                .filter(move |&&other| one < other)
                .map(move |&other| (one, other))
        });
        Ok(Helper {
            written: images
                .iter()
                .map(|image| image.first_write.is_some())
                .collect(),
            apart: pairs
                .filter(|&(one, other)| clash(one, other) || clash(other, one))
                .collect(),
            variants: choices.iter().map(variant).collect(),
            operations: self.tally.operations,
            pays: self.tally.operations > 1 || self.tally.repeats,
        })
    }

    /// Where the helper reads the depth of a class. That may take one more parameter.
    fn depth_source(&self, class: Id, parameters: &mut Parameters) -> DepthOf {
        if let Some(at) = parameters
            .images
            .iter()
            .position(|&image| self.depth_class(image) == class)
        {
            return DepthOf::Image(at);
        }
        if !parameters.scalars.contains(&class) {
            parameters.scalars.push(class);
        }
        DepthOf::Argument(
            parameters
                .scalars
                .iter()
                .position(|&scalar| scalar == class)
                .expect("it was just added"),
        )
    }

    /// The helper's graph in terms of its own parameters, for one choice of depths.
    fn typed_graph(
        &self,
        parameters: &Parameters,
        extents: &BTreeMap<usize, Extent>,
        depths: &Depths,
    ) -> Graph {
        let entries: BTreeMap<Op, Id> = self
            .graph
            .ids()
            .filter(|&id| matches!(self.graph[id].op, Op::Param(_)))
            .map(|id| (self.graph[id].op, id))
            .collect();
        let value_of = |id: Id| {
            self.known_constant(id).or(depths
                .get(&self.representative(id))
                .map(|depth| depth.int().bits.into()))
        };
        self.graph.rebuild(|graph, node| {
            let ty = node.ty.image().map_or(node.ty, |ty| {
                let bits = value_of(self.images.list[ty.extent.0].shape[0]);
                Type::Image(ImageType {
                    depth: bits
                        .and_then(Depth::from_bits)
                        .expect("every class has a depth"),
                    extent: extents[&ty.extent.0],
                })
            });
            let op = match node.op {
                Op::Input(image) => Op::Input(
                    parameters
                        .images
                        .iter()
                        .position(|&other| other == image)
                        .expect("an image that is read is a parameter"),
                ),
                Op::Param(_) => match value_of(entries[&node.op]) {
                    Some(value) => Op::Const(value),
                    None => Op::Param(
                        parameters
                            .scalars
                            .iter()
                            .position(|&scalar| scalar == entries[&node.op])
                            .expect("a free scalar is a parameter"),
                    ),
                },
                op => op,
            };
            graph.keep(Node { op, ty, ..node })
        })
    }
}
