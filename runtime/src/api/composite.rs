//! The composite operations, as methods.

#![forbid(unsafe_code)]

use super::operate::operations;
use super::{Image, Pixel};
use crate::ops::Connexity;
use crate::ops::Extreme::{Greatest, Least};
use crate::ops::atomic::transfer;
use crate::ops::composite::*;

operations! {
    /// `size` erosions by the connexity's neighbours.
    fn erode(connexity: Connexity, size: u32) =
        |out, a| MORPH.apply(Least, out, a, Element { connexity, size });
    [0, 9, 9, 9, 0] (Connexity::Eight, 1) => [0, 0, 9, 0, 0]

    /// `size` dilations by the connexity's neighbours.
    fn dilate(connexity: Connexity, size: u32) =
        |out, a| MORPH.apply(Greatest, out, a, Element { connexity, size });
    [0, 0, 9, 0, 0] (Connexity::Eight, 1) => [0, 9, 9, 9, 0]

    /// Erodes, then dilates, which removes small bright parts.
    fn open(connexity: Connexity, size: u32) =
        |out, a| FILTER.apply(Least, out, a, Element { connexity, size });
    [0, 9, 0, 5, 5] (Connexity::Eight, 1) => [0, 0, 0, 5, 5]

    /// Dilates, then erodes, which fills small dark parts.
    fn close(connexity: Connexity, size: u32) =
        |out, a| FILTER.apply(Greatest, out, a, Element { connexity, size });
    [9, 0, 9, 5, 5] (Connexity::Eight, 1) => [9, 9, 9, 5, 5]

    /// The dilation minus the erosion.
    fn gradient(connexity: Connexity, size: u32) =
        |out, a| gradient(out, a, Element { connexity, size });
    [0, 0, 9, 9] (Connexity::Eight, 1) => [0, 9, 9, 0]

    /// The image minus its erosion.
    fn inner_gradient(connexity: Connexity, size: u32) =
        |out, a| MORPH.residue(Least, out, a, Element { connexity, size });
    [0, 0, 9, 9] (Connexity::Eight, 1) => [0, 0, 9, 0]

    /// The dilation minus the image.
    fn outer_gradient(connexity: Connexity, size: u32) =
        |out, a| MORPH.residue(Greatest, out, a, Element { connexity, size });
    [0, 0, 9, 9] (Connexity::Eight, 1) => [0, 9, 0, 0]

    /// The image minus its opening: its small bright parts.
    fn open_tophat(connexity: Connexity, size: u32) =
        |out, a| FILTER.residue(Least, out, a, Element { connexity, size });
    [0, 9, 0, 5, 5] (Connexity::Eight, 1) => [0, 9, 0, 0, 0]

    /// The closing minus the image: its small dark parts.
    fn close_tophat(connexity: Connexity, size: u32) =
        |out, a| FILTER.residue(Greatest, out, a, Element { connexity, size });
    [9, 0, 9, 5, 5] (Connexity::Eight, 1) => [0, 9, 0, 0, 0]

    /// Erodes, then reconstructs under the image. What is not removed keeps its shape.
    fn geodesic_reconstruct_open(connexity: Connexity, size: u32) =
        |out, a| GEODESIC_FILTER.apply(Least, out, a, Element { connexity, size });
    [0, 9, 0, 5, 5] (Connexity::Eight, 1) => [0, 0, 0, 5, 5]

    /// Dilates, then reconstructs over the image. What is not filled keeps its shape.
    fn geodesic_reconstruct_close(connexity: Connexity, size: u32) =
        |out, a| GEODESIC_FILTER.apply(Greatest, out, a, Element { connexity, size });
    [9, 0, 9, 5, 5] (Connexity::Eight, 1) => [9, 9, 9, 5, 5]

    /// The image minus its [opening by reconstruction](Self::geodesic_reconstruct_open).
    fn geodesic_reconstruct_open_tophat(connexity: Connexity, size: u32) =
        |out, a| GEODESIC_FILTER.residue(Least, out, a, Element { connexity, size });
    [0, 9, 0, 5, 5] (Connexity::Eight, 1) => [0, 9, 0, 0, 0]

    /// The [closing by reconstruction](Self::geodesic_reconstruct_close) minus the image.
    fn geodesic_reconstruct_close_tophat(connexity: Connexity, size: u32) =
        |out, a| GEODESIC_FILTER.residue(Greatest, out, a, Element { connexity, size });
    [9, 0, 9, 5, 5] (Connexity::Eight, 1) => [0, 9, 0, 0, 0]

    /// [`erode`](Self::erode), then [`sup`](Self::sup) with the mask, once.
    fn geodesic_erode[mask](connexity: Connexity, size: u32) =
        |out, a, mask| geodesic(Least, out, a, mask, Element { connexity, size });
    [0, 9, 9], [0, 4, 4] (Connexity::Eight, 1) => [0, 4, 9]

    /// [`dilate`](Self::dilate), then [`inf`](Self::inf) with the mask, once.
    fn geodesic_dilate[mask](connexity: Connexity, size: u32) =
        |out, a, mask| geodesic(Greatest, out, a, mask, Element { connexity, size });
    [9, 0, 0], [9, 4, 4] (Connexity::Eight, 1) => [9, 4, 0]

    /// Repeats [`geodesic_erode`](Self::geodesic_erode) of size 1 until nothing changes.
    fn geodesic_reconstruct_erode[mask](connexity: Connexity) =
        |out, a, mask| transfer(out, a).and_then(|()| reconstruct(Least, out, mask, connexity));
    [0, 9, 9, 9, 9], [0, 4, 4, 9, 2] (Connexity::Eight) => [0, 4, 4, 9, 9]

    /// Repeats [`geodesic_dilate`](Self::geodesic_dilate) of size 1 until nothing changes, which
    /// keeps the parts of the mask that this image marks.
    fn geodesic_reconstruct_dilate[mask](connexity: Connexity) =
        |out, a, mask| transfer(out, a).and_then(|()| reconstruct(Greatest, out, mask, connexity));
    [9, 0, 0, 0, 0], [9, 4, 4, 0, 7] (Connexity::Eight) => [9, 4, 4, 0, 0]

    /// Reconstructs by dilation where this image is under the mask, and by erosion where it is over.
    fn geodesic_reconstruct_dual[mask](connexity: Connexity) =
        |out, a, mask| transfer(out, a).and_then(|()| reconstruct_dual(out, mask, connexity));
    [5, 5, 5, 5], [5, 9, 1, 5] (Connexity::Eight) => [5, 5, 5, 5]

    /// Lowers the image by `level` and reconstructs that under it, which cuts `level` off each peak.
    fn regional_hminima(level: i32, connexity: Connexity) =
        |out, a| reconstruct_from_level(Greatest, out, a, level, connexity);
    [1, 9, 1, 3, 1] (3, Connexity::Eight) => [1, 6, 1, 1, 1]

    /// Raises the image by `level` and reconstructs that over it, which fills each pit by `level`.
    fn regional_hmaxima(level: i32, connexity: Connexity) =
        |out, a| reconstruct_from_level(Least, out, a, level, connexity);
    [9, 1, 9, 7, 9] (3, Connexity::Eight) => [9, 4, 9, 9, 9]
}
