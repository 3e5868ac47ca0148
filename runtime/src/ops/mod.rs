//! The API's operations on areas of either depth: their checks, and what composites consist of.

#![forbid(unsafe_code)]

pub(crate) mod atomic;
pub(crate) mod composite;

use crate::area::Area;
use crate::error::{Error, Result};

/// Checks that the areas have one size and depth.
pub(crate) fn check_alike(areas: &[Area]) -> Result {
    let alike = areas.is_sorted_by(|a, b| a.size() == b.size() && a.depth() == b.depth());
    if alike { Ok(()) } else { Err(Error::Size) }
}
