//! Safe calls into `support/`, the C that helpers need at run time. The library uses it too, so that
//! a program has one choice of instructions and one reconstruction.

pub(crate) mod ffi;
mod image;

pub(crate) use image::NeutralImage;

use crate::kernels::{Connexity, Extreme};
use crate::pixel::Pixel;
use crate::view::{PlaneView, PlaneViewMut};

/// Geodesic reconstruction. The marker's rows share no pixels with each other.
pub(crate) fn reconstruct<T: Pixel>(
    which: Extreme,
    marker: PlaneViewMut<T>,
    mask: PlaneView<T>,
    connexity: Connexity,
) {
    let neighbours = match connexity {
        Connexity::Four => 4,
        Connexity::Six => 6,
        Connexity::Eight => 8,
    };
    let (marker, mask) = (marker.into_neutral(), mask.into_neutral());
    assert_eq!((marker.width, marker.height), (mask.width, mask.height));
    // SAFETY: the views have one size and pixel type, and nothing else uses the marker's pixels.
    unsafe { ffi::freia_rt_reconstruct_2(&marker, &mask, neighbours, which == Extreme::Greatest) }
}
