//! What Rust uses of `support/`, the C that helpers and the library need at run time.

pub(crate) mod ffi;
mod image;

pub(crate) use image::NeutralImage;
