//! Composite operations. Each counts its steps in `library_ops`.

use super::ffi::*;
use super::{Connexity, Extreme};
use crate::area::Area;
use crate::error::Result;

/// A structuring element: what `size` steps between neighbours reach.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) connexity: Connexity,
    pub(crate) size: u32,
}

/// An operation that starts with an erosion or a dilation.
#[derive(Clone, Copy)]
pub(crate) struct Morphology(SizedOperation);

/// That step alone.
pub(crate) const MORPH: Morphology = Morphology(freia_lib_morph);
/// An opening or a closing.
pub(crate) const FILTER: Morphology = Morphology(freia_lib_filter);
/// An opening or a closing by reconstruction.
pub(crate) const GEODESIC_FILTER: Morphology = Morphology(freia_lib_geodesic_filter);

impl Morphology {
    pub(crate) fn apply(self, first: Extreme, out: Area, input: Area, element: Element) -> Result {
        self.call(first, false, out, input, element)
    }

    /// How far the operation lowers the input if `first` is the least, else how far it raises it.
    pub(crate) fn residue(
        self,
        first: Extreme,
        out: Area,
        input: Area,
        element: Element,
    ) -> Result {
        self.call(first, true, out, input, element)
    }

    fn call(
        self,
        first: Extreme,
        is_residue: bool,
        out: Area,
        input: Area,
        element: Element,
    ) -> Result {
        let connexity = element.connexity.neighbours();
        // SAFETY: `Extreme` is numbered as in the header.
        unsafe {
            self.0(
                first as i32,
                is_residue,
                &out,
                &input,
                connexity,
                element.size,
            )
        }
        .result()
    }
}

pub(crate) fn gradient(out: Area, input: Area, element: Element) -> Result {
    freia_lib_gradient(&out, &input, element.connexity.neighbours(), element.size).result()
}

pub(crate) fn geodesic(
    which: Extreme,
    out: Area,
    marker: Area,
    mask: Area,
    element: Element,
) -> Result {
    let (connexity, size) = (element.connexity.neighbours(), element.size);
    // SAFETY: `Extreme` is numbered as in the header.
    unsafe { freia_lib_geodesic(which as i32, &out, &marker, &mask, connexity, size) }.result()
}

pub(crate) fn reconstruct(
    which: Extreme,
    marker: Area,
    mask: Area,
    connexity: Connexity,
) -> Result {
    // SAFETY: `Extreme` is numbered as in the header.
    unsafe { freia_lib_reconstruct(which as i32, &marker, &mask, connexity.neighbours()) }.result()
}

pub(crate) fn reconstruct_dual(marker: Area, mask: Area, connexity: Connexity) -> Result {
    freia_lib_reconstruct_dual(&marker, &mask, connexity.neighbours()).result()
}

/// Moves the input by `level`, and reconstructs it from there by erosion or dilation.
pub(crate) fn reconstruct_from_level(
    which: Extreme,
    out: Area,
    input: Area,
    level: i32,
    connexity: Connexity,
) -> Result {
    let connexity = connexity.neighbours();
    // SAFETY: `Extreme` is numbered as in the header.
    unsafe { freia_lib_reconstruct_from_level(which as i32, &out, &input, level, connexity) }
        .result()
}
