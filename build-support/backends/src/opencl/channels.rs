//! Takes the planes out of interleaved and subsampled images, and interleaves planes for a store.

use super::lower::{KernelInput, LoweredKernel};
use super::values::{ClType, LANES, ValueId};
use crate::intern;
use freia_graph::{Id, ImageType, Load};

/// An image parameter as a frame with the width of its planes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ParameterLayout {
    pub image: usize,
    pub ty: ImageType,
    /// How many samples a row has for each pixel.
    pub samples: usize,
    /// Two rows of a plane share a row of samples.
    pub has_half_height: bool,
}

impl LoweredKernel<'_> {
    /// Outside the image it gives arbitrary pixels, which a window's border replaces.
    pub fn channel(&mut self, id: Id, load: Load) -> ValueId {
        let [across, down] = load.subsampled.map(usize::from);
        let layout = ParameterLayout {
            image: load.image,
            ty: self.graph.image_type(id),
            samples: load.channels >> across,
            has_half_height: load.subsampled[1],
        };
        let frame = intern(&mut self.reads, KernelInput::Parameter(layout));
        let (ty, samples) = (ClType::from(layout.ty.depth), layout.samples);
        let vectors = Vec::from_iter((0..samples).map(|at| {
            let place = format!("f{frame} + SAMPLES({samples}, {down}) + {}", at * LANES);
            let text = format!("ALIGNED(__global, {ty}, {place})");
            self.values.code(ty, &[], text)
        }));
        self.shuffle(&vectors, |lane| {
            let sample = (lane >> across) * load.channels + load.channel;
            (sample / LANES, sample % LANES)
        })
    }

    /// The vectors that hold 16 pixels of these planes, in the order of memory.
    pub fn interleave(&mut self, planes: &[Id]) -> Vec<ValueId> {
        let planes = Vec::from_iter(planes.iter().map(|&plane| self.pixels(plane)));
        let vector = |at: usize| {
            self.shuffle(&planes, |lane| {
                let sample = at * LANES + lane;
                (sample % planes.len(), sample / planes.len())
            })
        };
        (0..planes.len()).map(vector).collect()
    }

    /// `pick` gives the vector and the lane that each lane comes from.
    fn shuffle(&mut self, vectors: &[ValueId], pick: impl Fn(usize) -> (usize, usize)) -> ValueId {
        let ty = self.values.ty(vectors[0]);
        let lanes = (0..LANES).map(pick);
        let lanes = lanes.map(|(vector, lane)| format!("{}.s{lane:x}", vectors[vector]));
        let text = format!("({ty}16)({})", Vec::from_iter(lanes).join(", "));
        self.values.code(ty, vectors, text)
    }
}
