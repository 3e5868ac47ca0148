//! The calls that are predicted to be waiting, and the graph that they make.

use std::collections::BTreeMap;

use freia_graph::{Depth, Extent, Graph, Id, ImageType, Node, Op, Prim, Span, Store, Type};
use freia_templates::opencv::OPERANDS;

use super::planes::Planes;
use super::{Declined, Gain, PixelType};

/// One call of a trace.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub site: usize,
    pub origin: Span,
    /// C conditions on the call `c`.
    pub guards: Vec<String>,
    pub gain: Gain,
}

/// An argument of a routine.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// A C expression on the array of calls `c`.
    pub text: String,
    /// For a person to read.
    pub name: String,
}

/// What the pixels of a view are.
#[derive(Clone)]
pub(super) struct Contents {
    pub buffer: u64,
    pub planes: Planes,
    /// The step and the operand that first read it, or that last wrote it.
    pub operand: (usize, usize),
    pub is_written: bool,
    /// It is stored even if the program has no more use for it.
    pub is_kept: bool,
    pub name: String,
}

#[derive(Clone, Default)]
pub struct Recording {
    pub steps: Vec<Step>,
    pub(super) graph: Graph,
    pub(super) images: Vec<Parameter>,
    pub(super) scalars: Vec<Parameter>,
    pub(super) declarations: Vec<String>,
    /// For each image parameter, one that is no later and has the same size.
    pub(super) extents: Vec<usize>,
    /// By view.
    pub(super) contents: BTreeMap<u64, Contents>,
    /// The type that was guessed for each input, with its name.
    pub(super) inputs: Vec<(String, PixelType)>,
    /// If the last step is a measure: the C that makes its value of the results.
    pub(super) answer: Option<String>,
}

/// A sequence of calls, and all that its helper is made from.
#[derive(Clone)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub graph: Graph,
    pub images: Vec<Parameter>,
    pub scalars: Vec<Parameter>,
    pub declarations: Vec<String>,
    /// The operands that it writes, counted over all steps.
    pub stores: Vec<usize>,
    pub inputs: Vec<(String, PixelType)>,
    pub answer: Option<String>,
}

impl Recording {
    pub fn is_measured(&self) -> bool {
        self.answer.is_some()
    }

    /// The buffers that waiting calls read or write, each with whether they write it.
    pub fn buffers(&self) -> impl Iterator<Item = (u64, bool)> {
        self.contents.values().map(|it| (it.buffer, it.is_written))
    }

    /// Whether the same calls have left the same views.
    pub fn is_like(&self, other: &Recording) -> bool {
        self.steps == other.steps && self.contents.keys().eq(other.contents.keys())
    }

    pub(super) fn add_image(&mut self, text: String, name: &str) -> usize {
        let name = name.to_owned();
        self.images.push(Parameter { text, name });
        self.extents.push(self.images.len() - 1);
        self.images.len() - 1
    }

    fn extent(&self, mut image: usize) -> usize {
        while self.extents[image] != image {
            image = self.extents[image];
        }
        image
    }

    pub(super) fn unify(&mut self, one: Extent, other: Extent) {
        let [one, other] = [one, other].map(|it| self.extent(it.0));
        self.extents[one.max(other)] = one.min(other);
    }

    /// `is_live` says whether the program may still read a buffer.
    pub fn finish(mut self, is_live: impl Fn(u64) -> bool) -> Result<Trace, Declined> {
        let mut written = Vec::from_iter(std::mem::take(&mut self.contents).into_values());
        written.retain(|it| it.is_written && (it.is_kept || is_live(it.buffer)));
        written.sort_by_key(|it| it.operand);
        let mut stores = Vec::new();
        for Contents {
            planes,
            operand: (step, k),
            name,
            ..
        } in written
        {
            let value = self.stored(&planes, self.steps[step].origin)?;
            let image = self.add_image(format!("cv_image(&c[{step}].operand[{k}].made)"), &name);
            self.graph.stores.push(Store { image, value });
            stores.push(step * OPERANDS + k);
        }
        let graph = self.graph.rebuild(|graph, node| {
            let ty = match node.ty {
                Type::Image(image) => Type::Image(ImageType {
                    extent: Extent(self.extent(image.extent.0)),
                    ..image
                }),
                ty => ty,
            };
            graph.keep(Node { ty, ..node })
        });
        debug_assert_eq!(graph.verify(), Ok(()), "{graph}");
        Ok(Trace {
            steps: self.steps,
            graph,
            images: self.images,
            scalars: self.scalars,
            declarations: self.declarations,
            stores,
            inputs: self.inputs,
            answer: self.answer,
        })
    }

    fn stored(&mut self, image: &Planes, origin: Span) -> Result<Id, Declined> {
        let depth = image.ty.depth.stored();
        let depth = depth.ok_or(Declined::Unsupported("a 64F image that is used later"))?;
        let extent = self.graph.image_type(image.planes[0]).extent;
        let ty = Type::Image(ImageType { depth, extent });
        let mut planes = image.planes.clone();
        for plane in &mut planes {
            if depth == Depth::F32 && self.graph.image_type(*plane).depth != depth {
                *plane = (self.graph).add(Op::Map(Prim::Convert), &[*plane], ty, Some(origin));
            }
        }
        Ok(match planes[..] {
            [only] => only,
            _ => self.graph.add(Op::Interleave, &planes, ty, Some(origin)),
        })
    }
}
