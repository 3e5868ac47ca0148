//! What a device's units compute: the library's operations on 16-bit pixels, without counting them
//! in the statistics.

use crate::area::Area;
use crate::error::Result;
use crate::kernels::Extreme;
use crate::kernels::convolution::{self, Weights};
use crate::kernels::pointwise::{self, Binary, Unary};
use crate::kernels::rank::{self, Neighbourhood};
use crate::ops::atomic::transfer;
use crate::pixel::Integer;
use crate::view::{KernelInput, PlaneViewMut};

type Inputs<'a> = [KernelInput<'a, i16>; 2];

pub(super) enum UnitOperation {
    Fill(i32),
    Copy,
    Unary(Unary),
    Binary(Binary),
    /// The second input where the first equals the constant, else 0.
    Select(i32),
    Morphology(Extreme, Neighbourhood),
    Convolution(Weights),
}

impl UnitOperation {
    pub(super) fn reads_neighbours(&self) -> bool {
        matches!(self, Self::Morphology(..) | Self::Convolution(_))
    }

    /// `inputs` are as many as the operation takes, and of the size of `out`.
    pub(super) fn apply(&self, out: Area, inputs: &[Area]) -> Result {
        let with_inputs = |kernel: &dyn Fn(PlaneViewMut<i16>, Inputs) -> Result| {
            out.compute([inputs[0], inputs[inputs.len() - 1]], kernel)
        };
        let pointwise = |kernel: &dyn Fn(PlaneViewMut<i16>, Inputs)| {
            with_inputs(&|out, inputs| {
                kernel(out, inputs);
                Ok(())
            })
        };
        match *self {
            Self::Fill(value) => {
                out.write(|out| pointwise::fill::<i16>(out, value.cast()));
                Ok(())
            }
            Self::Copy => transfer(out, inputs[0]),
            Self::Unary(op) => pointwise(&|out, [input, _]| pointwise::unary(op, out, input)),
            Self::Binary(op) => pointwise(&|out, inputs| pointwise::binary(op, out, inputs)),
            Self::Select(key) => pointwise(&|out, inputs| pointwise::select(out, inputs, key)),
            Self::Morphology(which, ref neighbours) => {
                with_inputs(&|out, [input, _]| rank::extreme(which, out, input, neighbours))
            }
            Self::Convolution(ref weights) => {
                with_inputs(&|out, [input, _]| convolution::convolve(out, input, weights))
            }
        }
    }
}
