//! The crates' types and constants.

use freia_graph::Depth::{self, F32, I16, I32, U8};

/// The type of a pixel of one to four channels.
pub const PIXELS: [&str; 4] = ["Luma", "LumaA", "Rgb", "Rgba"];

pub const MASK: &str = "imageproc::morphology::Mask";
pub(super) const NORM: &str = "imageproc::distance_transform::Norm";
pub(super) const THRESHOLD_TYPE: &str = "imageproc::contrast::ThresholdType";

/// The functions that make a `Mask` of a radius. A region holds such a mask as its number here and
/// that radius.
pub const MASK_SHAPES: [&str; 3] = ["square", "diamond", "disk"];

#[derive(Clone, Copy, PartialEq)]
pub enum TypeItem {
    /// `ImageBuffer`, which takes the types of its pixels and of their container.
    Buffer,
    /// An `ImageBuffer` over a `Vec`, which takes the type of its pixels.
    Owned,
    /// The same with so many channels of one type.
    Alias(usize, Depth),
    Dynamic,
    /// It has so many channels, and takes their type.
    Pixel(usize),
    /// With its variants, in their order.
    Enum(&'static [&'static str]),
    Mask,
    /// It takes the type of its weights.
    Kernel,
}

#[rustfmt::skip]
const TYPES: &[(&str, TypeItem)] = &[
    ("image::ImageBuffer",            TypeItem::Buffer),
    ("imageproc::definitions::Image", TypeItem::Owned),
    ("image::GrayImage",              TypeItem::Alias(1, U8)),
    ("image::GrayAlphaImage",         TypeItem::Alias(2, U8)),
    ("image::RgbImage",               TypeItem::Alias(3, U8)),
    ("image::RgbaImage",              TypeItem::Alias(4, U8)),
    ("image::Rgb32FImage",            TypeItem::Alias(3, F32)),
    ("image::Rgba32FImage",           TypeItem::Alias(4, F32)),
    ("image::DynamicImage",           TypeItem::Dynamic),
    ("image::Luma",                   TypeItem::Pixel(1)),
    ("image::LumaA",                  TypeItem::Pixel(2)),
    ("image::Rgb",                    TypeItem::Pixel(3)),
    ("image::Rgba",                   TypeItem::Pixel(4)),
    (NORM,                            TypeItem::Enum(&["L1", "L2", "LInf"])),
    (THRESHOLD_TYPE,                  TypeItem::Enum(&["Binary", "BinaryInverted", "Truncate", "ToZero", "ToZeroInverted"])),
    (MASK,                            TypeItem::Mask),
    ("imageproc::kernel::Kernel",     TypeItem::Kernel),
];

/// A square of weights that the crate defines.
#[derive(Clone, Copy)]
pub struct NamedWeights {
    /// As a `Kernel`, and as the array that 0.25 has instead.
    paths: [&'static str; 2],
    pub depth: Depth,
    pub weights: &'static [i128],
}

pub(super) const SOBEL: [&[i128]; 2] = [
    &[-1, 0, 1, -2, 0, 2, -1, 0, 1],
    &[-1, -2, -1, 0, 0, 0, 1, 2, 1],
];
pub(super) const SCHARR: [&[i128]; 2] = [
    &[-3, 0, 3, -10, 0, 10, -3, 0, 3],
    &[-3, -10, -3, 0, 0, 0, 3, 10, 3],
];
pub(super) const PREWITT: [&[i128]; 2] = [
    &[-1, 0, 1, -1, 0, 1, -1, 0, 1],
    &[-1, -1, -1, 0, 0, 0, 1, 1, 1],
];
pub(super) const LAPLACIAN: &[i128] = &[0, 1, 0, 1, -4, 1, 0, 1, 0];

macro_rules! weights {
    ($($kernel:literal $array:literal $depth:ident $weights:expr;)*) => {
        &[$(NamedWeights {
            paths: [
                concat!("imageproc::kernel::", $kernel),
                concat!("imageproc::gradients::", $array),
            ],
            depth: $depth,
            weights: $weights,
        }),*]
    };
}

const WEIGHTS: &[NamedWeights] = weights! {
    "SOBEL_HORIZONTAL_3X3"   "HORIZONTAL_SOBEL"   I32 SOBEL[0];
    "SOBEL_VERTICAL_3X3"     "VERTICAL_SOBEL"     I32 SOBEL[1];
    "SCHARR_HORIZONTAL_3X3"  "HORIZONTAL_SCHARR"  I32 SCHARR[0];
    "SCHARR_VERTICAL_3X3"    "VERTICAL_SCHARR"    I32 SCHARR[1];
    "PREWITT_HORIZONTAL_3X3" "HORIZONTAL_PREWITT" I32 PREWITT[0];
    "PREWITT_VERTICAL_3X3"   "VERTICAL_PREWITT"   I32 PREWITT[1];
    "ROBERTS_HORIZONTAL_2X2" ""                   I32 &[1, 0, 0, -1];
    "ROBERTS_VERTICAL_2X2"   ""                   I32 &[0, 1, -1, 0];
    "LAPLACIAN_3X3"          ""                   I16 LAPLACIAN;
};

pub(super) fn paths() -> impl Iterator<Item = &'static str> {
    TYPES.iter().map(|it| it.0)
}

pub fn type_at(path: &str) -> Option<(&'static str, TypeItem)> {
    TYPES.iter().copied().find(|it| it.0 == path)
}

/// Also tells whether it is a `Kernel`, and not an array.
pub fn weights_at(path: &str) -> Option<(NamedWeights, bool)> {
    let found = WEIGHTS.iter().find(|it| it.paths.contains(&path))?;
    Some((*found, found.paths[0] == path))
}
