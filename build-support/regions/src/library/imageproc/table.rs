//! A row for each function. Its parameters are listed in their order.

use super::Meaning::{Expand, Map};
use super::Parameter::{Closure, F32, Kernel, Mask, Weights};
use super::types::{LAPLACIAN, NORM, PREWITT, SCHARR, SOBEL, THRESHOLD_TYPE};
use super::{Function, Gives, Mapping, Parameter, Pixels, Releases, Statistic};
use super::{colour, contrast, filters, measures, morphology};
use crate::library::ExpandPlanes;
use freia_graph::Morph::{Dilate, Erode};
use freia_graph::{Depth, Int};

const ANY: Parameter = Parameter::Image(Pixels::Any);
const GREY: Parameter = Parameter::Image(Pixels::Grey);
const LUMA: Parameter = Parameter::Image(Pixels::Channels(1));
const RGB: Parameter = Parameter::Image(Pixels::Channels(3));
const DYNAMIC: Parameter = Parameter::Image(Pixels::Dynamic);
const U8: Parameter = Parameter::Int(Int {
    bits: 8,
    signed: false,
});
const U32: Parameter = Parameter::Int(Int::U32);
const I32: Parameter = Parameter::Int(Int::I32);
const BINARY: &[Parameter] = &[GREY, Parameter::Enum(NORM), U8];

const MUT: &[&str] = &["_mut"];
const PARALLEL: &[&str] = &["_parallel"];
const EVERY_FORM: &[&str] = &["_mut", "_parallel", "_mut_parallel"];

const fn row(
    path: &'static str,
    parameters: &'static [Parameter],
    gives: Gives,
    expand: ExpandPlanes,
) -> Function {
    Function::new(path, parameters, gives, Expand(expand))
}

/// A function that gives an image of its first argument's type.
const fn same(
    path: &'static str,
    parameters: &'static [Parameter],
    expand: ExpandPlanes,
) -> Function {
    row(path, parameters, Gives::Same, expand)
}

/// A function from a `GrayImage` to one channel of this type.
const fn luma(path: &'static str, depth: Depth, expand: ExpandPlanes) -> Function {
    row(path, &[GREY], Gives::Luma(depth), expand)
}

const fn map(path: &'static str, parameters: &'static [Parameter], mapping: Mapping) -> Function {
    Function::new(path, parameters, Gives::Mapped, Map(mapping)).also(EVERY_FORM)
}

const fn to_luma8(path: &'static str) -> Function {
    row(path, &[DYNAMIC], Gives::Luma(Depth::U8), colour::to_luma8)
}

fn old(releases: Releases) -> bool {
    releases.imageproc == 25
}

fn new(releases: Releases) -> bool {
    !old(releases)
}

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    row("image::imageops::grayscale", &[ANY], Gives::Channels(1), colour::grayscale),
    row("image::imageops::invert", &[ANY], Gives::Nothing, colour::invert),
    same("image::imageops::brighten", &[ANY, I32], colour::brighten),
    to_luma8("image::DynamicImage::to_luma8"),
    to_luma8("image::DynamicImage::into_luma8"),

    row("imageproc::map::red_channel",        &[RGB],  Gives::Channels(1), |it| colour::channel(it, 0)).only(old),
    row("imageproc::map::green_channel",      &[RGB],  Gives::Channels(1), |it| colour::channel(it, 1)).only(old),
    row("imageproc::map::blue_channel",       &[RGB],  Gives::Channels(1), |it| colour::channel(it, 2)).only(old),
    row("imageproc::map::as_red_channel",     &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 0)).only(old),
    row("imageproc::map::as_green_channel",   &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 1)).only(old),
    row("imageproc::map::as_blue_channel",    &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 2)).only(old),
    row("imageproc::map::into_red_channel",   &[RGB],  Gives::Channels(1), |it| colour::channel(it, 0)).only(new),
    row("imageproc::map::into_green_channel", &[RGB],  Gives::Channels(1), |it| colour::channel(it, 1)).only(new),
    row("imageproc::map::into_blue_channel",  &[RGB],  Gives::Channels(1), |it| colour::channel(it, 2)).only(new),
    row("imageproc::map::from_red_channel",   &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 0)).only(new),
    row("imageproc::map::from_green_channel", &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 1)).only(new),
    row("imageproc::map::from_blue_channel",  &[LUMA], Gives::Channels(3), |it| colour::as_channel(it, 2)).only(new),

    map("imageproc::map::map_subpixels",         &[ANY, Closure],      Mapping::Subpixels),
    map("imageproc::map::map_colors",            &[ANY, Closure],      Mapping::Pixels).only(old),
    map("imageproc::map::map_colors2",           &[ANY, ANY, Closure], Mapping::Pixels).only(old),
    map("imageproc::map::map_pixels",            &[ANY, Closure],      Mapping::Enumerated).only(old),
    map("imageproc::map::map_pixels",            &[ANY, Closure],      Mapping::Pixels).only(new),
    map("imageproc::map::map_pixels2",           &[ANY, ANY, Closure], Mapping::Pixels).only(new),
    map("imageproc::map::map_enumerated_pixels", &[ANY, Closure],      Mapping::Enumerated).only(new),

    same("imageproc::contrast::threshold", &[GREY, U8, Parameter::Enum(THRESHOLD_TYPE)], contrast::threshold).also(MUT),
    same("imageproc::contrast::adaptive_threshold", &[GREY, U32], contrast::adaptive_threshold).only(old),
    same("imageproc::contrast::adaptive_threshold", &[GREY, U32, I32], contrast::adaptive_threshold).only(new),
    same("imageproc::contrast::stretch_contrast", &[ANY, U8, U8, U8, U8], contrast::stretch).also(MUT),
    same("imageproc::contrast::equalize_histogram", &[GREY], contrast::equalize).also(MUT),
    row("imageproc::contrast::otsu_level", &[GREY], Gives::Byte, measures::otsu_level),

    row("imageproc::stats::histogram", &[ANY], Gives::Statistic(Statistic::Histogram), measures::histogram),
    row("imageproc::stats::min_max", &[ANY], Gives::Statistic(Statistic::MinMax), measures::min_max),

    same("imageproc::morphology::erode",  BINARY, |it| morphology::binary(it, &[Erode])).also(MUT),
    same("imageproc::morphology::dilate", BINARY, |it| morphology::binary(it, &[Dilate])).also(MUT),
    same("imageproc::morphology::open",   BINARY, |it| morphology::binary(it, &[Erode, Dilate])).also(MUT),
    same("imageproc::morphology::close",  BINARY, |it| morphology::binary(it, &[Dilate, Erode])).also(MUT),
    same("imageproc::morphology::grayscale_erode",  &[GREY, Mask], |it| morphology::grey(it, &[Erode])),
    same("imageproc::morphology::grayscale_dilate", &[GREY, Mask], |it| morphology::grey(it, &[Dilate])),
    same("imageproc::morphology::grayscale_open",   &[GREY, Mask], |it| morphology::grey(it, &[Erode, Dilate])),
    same("imageproc::morphology::grayscale_close",  &[GREY, Mask], |it| morphology::grey(it, &[Dilate, Erode])),

    same("imageproc::filter::box_filter", &[GREY, U32, U32], filters::box_filter),
    same("imageproc::filter::median_filter", &[ANY, U32, U32], filters::median),
    same("imageproc::filter::gaussian_blur_f32", &[ANY, F32], filters::gaussian_blur),
    same("imageproc::filter::horizontal_filter", &[ANY, Weights], |it| filters::separable(it, [Some(1), None])),
    same("imageproc::filter::vertical_filter", &[ANY, Weights], |it| filters::separable(it, [None, Some(1)])),
    same("imageproc::filter::separable_filter_equal", &[ANY, Weights], |it| filters::separable(it, [Some(1), Some(1)])),
    same("imageproc::filter::separable_filter", &[ANY, Weights, Weights], |it| filters::separable(it, [Some(1), Some(2)])),
    row("imageproc::filter::filter3x3", &[ANY, Weights], Gives::Chosen, filters::filter3x3).only(old),
    row("imageproc::filter::filter_clamped", &[ANY, Kernel], Gives::Chosen, filters::clamped).also(PARALLEL).only(new),
    same("imageproc::filter::sharpen_gaussian", &[GREY, F32, F32], filters::sharpen_gaussian),
    luma("imageproc::filter::sharpen3x3", Depth::U8, |it| filters::fixed(it, &[0, -1, 0, -1, 5, -1, 0, -1, 0])).also(PARALLEL),
    luma("imageproc::filter::laplacian_filter", Depth::I16, |it| filters::fixed(it, LAPLACIAN)).also(PARALLEL),

    luma("imageproc::gradients::horizontal_sobel",   Depth::I16, |it| filters::fixed(it, SOBEL[0])),
    luma("imageproc::gradients::vertical_sobel",     Depth::I16, |it| filters::fixed(it, SOBEL[1])),
    luma("imageproc::gradients::horizontal_scharr",  Depth::I16, |it| filters::fixed(it, SCHARR[0])),
    luma("imageproc::gradients::vertical_scharr",    Depth::I16, |it| filters::fixed(it, SCHARR[1])),
    luma("imageproc::gradients::horizontal_prewitt", Depth::I16, |it| filters::fixed(it, PREWITT[0])),
    luma("imageproc::gradients::vertical_prewitt",   Depth::I16, |it| filters::fixed(it, PREWITT[1])),
    luma("imageproc::gradients::sobel_gradients",    Depth::U16, |it| filters::fixed_gradients(it, SOBEL)),
    luma("imageproc::gradients::prewitt_gradients",  Depth::U16, |it| filters::fixed_gradients(it, PREWITT)),
    row("imageproc::gradients::gradients_grayscale", &[GREY, Kernel, Kernel], Gives::Luma(Depth::U16), filters::gradients).only(new),
];
