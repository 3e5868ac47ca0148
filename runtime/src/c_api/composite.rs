//! `freiaComplexOp.h`

use super::image_functions;
use super::types::{In, Out};
use crate::area::Area;
use crate::error::{Error, Result};
use crate::kernels::Connexity;
use crate::kernels::Extreme::{Greatest, Least};
use crate::ops::atomic::reconstruct;
use crate::ops::check_alike;
use crate::ops::composite::*;

fn parse_connexity(connexity: i32) -> Result<Connexity> {
    match connexity {
        4 => Ok(Connexity::Four),
        6 => Ok(Connexity::Six),
        8 => Ok(Connexity::Eight),
        _ => Err(Error::InvalidParam),
    }
}

/// Checks all of a composite's operands before its first step writes anything.
fn grid(areas: &[Area], connexity: i32) -> Result<Connexity> {
    check_alike(areas)?;
    parse_connexity(connexity)
}

fn element(areas: &[Area], connexity: i32, size: u32) -> Result<Element> {
    Ok(Element {
        connexity: grid(areas, connexity)?,
        size,
    })
}

/// Defines functions of `(out, in, connexity, size)` from an operation and its first arguments.
macro_rules! sized_functions {
    ($($name:ident => $operation:ident($($leading:expr),*),)+) => {
        image_functions! {
            [out: Out, input: In] (connexity: i32, size: u32) {
                $($name => $operation($($leading,)* out, input, element(&[out, input], connexity, size)?),)+
            }
        }
    };
}

sized_functions! {
    freia_cipo_erode => morph(Least),
    freia_cipo_dilate => morph(Greatest),
    freia_cipo_open => filter(Least),
    freia_cipo_close => filter(Greatest),
    freia_cipo_gradient => gradient(),
    freia_cipo_inner_gradient => residue(morph, Least),
    freia_cipo_outer_gradient => residue(morph, Greatest),
    freia_cipo_open_tophat => residue(filter, Least),
    freia_cipo_close_tophat => residue(filter, Greatest),
    freia_cipo_geodesic_reconstruct_open => geodesic_filter(Least),
    freia_cipo_geodesic_reconstruct_close => geodesic_filter(Greatest),
    freia_cipo_geodesic_reconstruct_open_tophat => residue(geodesic_filter, Least),
    freia_cipo_geodesic_reconstruct_close_tophat => residue(geodesic_filter, Greatest),
}

image_functions! {
    [out: Out, marker: In, mask: In] (connexity: i32, size: u32) {
        freia_cipo_geodesic_erode =>
            geodesic(Least, out, marker, mask, element(&[out, marker, mask], connexity, size)?),
        freia_cipo_geodesic_dilate =>
            geodesic(Greatest, out, marker, mask, element(&[out, marker, mask], connexity, size)?),
    }
    [marker: Out, mask: In] (connexity: i32) {
        freia_cipo_geodesic_reconstruct_erode =>
            reconstruct(Least, marker, mask, grid(&[marker, mask], connexity)?),
        freia_cipo_geodesic_reconstruct_dilate =>
            reconstruct(Greatest, marker, mask, grid(&[marker, mask], connexity)?),
        freia_cipo_geodesic_reconstruct_dual =>
            reconstruct_dual(marker, mask, grid(&[marker, mask], connexity)?),
    }
    [out: Out, input: In] (level: i32, connexity: i32) {
        freia_cipo_regional_hminima =>
            reconstruct_from_level(Greatest, out, input, level, grid(&[out, input], connexity)?),
        freia_cipo_regional_hmaxima =>
            reconstruct_from_level(Least, out, input, level, grid(&[out, input], connexity)?),
    }
}
