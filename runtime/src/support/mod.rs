//! What Rust uses of `support/`, the C that helpers and the library need at run time.

pub(crate) mod ffi;
#[cfg(target_os = "none")]
mod heap;
mod image;

pub(crate) use image::NeutralImage;
