//! Composite operations. Each is a sequence of atomic ones, which also says what happens when its
//! images overlap: a later step sees what an earlier one wrote. Operands are already checked.

use super::atomic::{self, binary};
use crate::area::{Area, Buffer};
use crate::error::Result;
use crate::kernels::pointwise::{Binary, Unary};
use crate::kernels::rank::PixelGrid;
use crate::kernels::{Connexity, Extreme};

/// The kernel that chooses a pixel and all its neighbours.
pub(crate) const fn kernel(connexity: Connexity) -> [i32; 9] {
    match connexity {
        Connexity::Four => [0, 1, 0, 1, 1, 1, 0, 1, 0],
        Connexity::Six => [0, 1, 1, 1, 1, 1, 0, 1, 1],
        Connexity::Eight => [1; 9],
    }
}

/// A structuring element: what `size` steps between neighbours reach.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) connexity: Connexity,
    pub(crate) size: u32,
}

/// Erodes or dilates.
pub(crate) fn morph(which: Extreme, out: Area, input: Area, element: Element) -> Result {
    let Element { connexity, size } = element;
    let (width, height) = out.size();
    if size == 0 {
        return atomic::cast(out, input);
    }
    if size as usize >= width + height {
        // Every pixel reaches every other, so there is no need to run what may be billions of steps.
        return atomic::fill(out, atomic::extremum(which, input)?.value);
    }
    let grid = if connexity == Connexity::Six {
        PixelGrid::Hexagonal
    } else {
        PixelGrid::Square
    };
    let step = |from| atomic::extreme(which, grid, out, from, &kernel(connexity));
    step(input)?;
    (1..size).try_for_each(|_| step(out))
}

/// Opens if `first` is the least, else closes.
pub(crate) fn filter(first: Extreme, out: Area, input: Area, element: Element) -> Result {
    morph(first, out, input, element)?;
    morph(first.opposite(), out, out, element)
}

/// Opens or closes by reconstruction.
pub(crate) fn geodesic_filter(first: Extreme, out: Area, input: Area, element: Element) -> Result {
    morph(first, out, input, element)?;
    atomic::reconstruct(first.opposite(), out, input, element.connexity)
}

/// How far `operation` lowers the input if `which` is the least, else how far it raises it.
pub(crate) fn residue(
    operation: fn(Extreme, Area, Area, Element) -> Result,
    which: Extreme,
    out: Area,
    input: Area,
    element: Element,
) -> Result {
    operation(which, out, input, element)?;
    match which {
        Extreme::Least => binary(Binary::Sub, out, input, out),
        Extreme::Greatest => binary(Binary::Sub, out, out, input),
    }
}

pub(crate) fn gradient(out: Area, input: Area, element: Element) -> Result {
    let dilated = Buffer::like(out)?;
    morph(Extreme::Greatest, dilated.area(), input, element)?;
    morph(Extreme::Least, out, input, element)?;
    binary(Binary::Sub, out, dilated.area(), out)
}

/// The operation by which a mask holds back an erosion or a dilation.
fn bound(which: Extreme) -> Binary {
    match which {
        Extreme::Least => Binary::Sup,
        Extreme::Greatest => Binary::Inf,
    }
}

pub(crate) fn geodesic(
    which: Extreme,
    out: Area,
    marker: Area,
    mask: Area,
    element: Element,
) -> Result {
    morph(which, out, marker, element)?;
    binary(bound(which), out, out, mask)
}

pub(crate) fn reconstruct_dual(marker: Area, mask: Area, connexity: Connexity) -> Result {
    let (below, above) = (Buffer::like(marker)?, Buffer::like(marker)?);
    let (below, above) = (below.area(), above.area());
    for (which, side) in [(Extreme::Greatest, below), (Extreme::Least, above)] {
        binary(bound(which), side, marker, mask)?;
        atomic::reconstruct(which, side, mask, connexity)?;
    }
    binary(Binary::Add, below, below, above)?;
    binary(Binary::Sub, marker, below, mask)
}

/// Moves the input by `level`, and reconstructs it from there by erosion or dilation.
pub(crate) fn reconstruct_from_level(
    which: Extreme,
    out: Area,
    input: Area,
    level: i32,
    connexity: Connexity,
) -> Result {
    let away = match which {
        Extreme::Least => Binary::AddSat,
        Extreme::Greatest => Binary::SubSat,
    };
    atomic::unary(Unary::WithConstant(away, level), out, input)?;
    atomic::reconstruct(which, out, input, connexity)
}
