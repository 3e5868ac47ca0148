//! The API's operations on areas of either depth: their checks, and what composites consist of.

#![forbid(unsafe_code)]

pub(crate) mod atomic;
pub(crate) mod composite;

use crate::area::Area;
use crate::error::{Error, Result};
use crate::kernels::draw::{self, DrawnShape};
use crate::pixel::{Integer, with_pixel};

/// Checks that the areas have one size and depth.
pub(crate) fn check_alike(areas: &[Area]) -> Result {
    let alike = areas.is_sorted_by(|a, b| a.size() == b.size() && a.depth() == b.depth());
    if alike { Ok(()) } else { Err(Error::Size) }
}

pub(crate) fn paint(image: Area, shape: DrawnShape, color: i32) -> Result {
    with_pixel!(image.depth(), T => image.write(|image| draw::draw::<T>(shape, image, color.cast())));
    Ok(())
}
