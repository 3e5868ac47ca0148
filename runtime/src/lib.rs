//! The FREIA image library, for Rust and for C, and the runtime of cargo-freia.
//!
//! Every FREIA operation is a method of [`Image`], named as in C without its prefix.
//!
//! ```
//! use freia::{Connexity, Image};
//!
//! /// Outlines what has moved, and returns the greatest change.
//! fn outline(out: &mut Image<u8>, before: &Image<u8>, after: &Image<u8>) -> i32 {
//!     let change = after.absdiff(before);
//!     let peak = change.global_max();
//!     let moved = change.threshold(peak / 2, 255, true).open(Connexity::Eight, 1);
//!     out.copy_from(&moved.inner_gradient(Connexity::Four, 1));
//!     peak
//! }
//!
//! let (before, mut after) = (Image::new(64, 48), Image::new(64, 48));
//! after.view_mut(10, 10, 5, 5).fill(80);
//! let mut out = Image::new(64, 48);
//! assert_eq!(outline(&mut out, &before, &after), 80);
//! assert_eq!(out.count_nonzero(), 16);
//! ```
//!
//! | For | See |
//! |---|---|
//! | A window or a camera's buffer, without a copy | [`View`], [`ViewMut`] |
//! | Files and pipes | [`Image::load`], [`Image::save`], [`Frames`], [`FrameWriter`] |
//! | `image::GrayImage` | `From` and `TryFrom`, with the feature `image` |
//! | Calling C | [`ffi`] |
//! | Threads, scratch memory and a warm-up | [`runtime`] |
//!
//! For a target without an operating system the crate is `no_std`, with `alloc` and without files.
//!
//! The C API is in `include/`. A program that uses only that writes `use freia as _;`, so that the
//! library is linked.

#![cfg_attr(target_os = "none", no_std)]
// Some of what the modules share serves only files and the simulators.
#![cfg_attr(target_os = "none", allow(dead_code))]

extern crate alloc;

// `api` checks sizes and makes outputs, and `ops` calls the C library in `library/`.
mod api;
mod area;
mod c_api;
#[cfg(not(target_os = "none"))]
mod environment;
mod error;
#[cfg(not(target_os = "none"))]
mod frames;
mod ops;
mod pixel;
#[cfg(not(target_os = "none"))]
mod process;
#[cfg(not(target_os = "none"))]
mod simulator;
mod stats;
mod support;

pub use api::{Error, Image, Kernel, Pixel, View, ViewMut, ffi, runtime};
#[cfg(not(target_os = "none"))]
pub use api::{FrameWriter, Frames};
pub use ops::Connexity;

#[doc(hidden)]
pub use api::glue as __glue;
#[doc(hidden)]
#[cfg(not(target_os = "none"))]
pub use frames::mute_warnings as __mute_frame_warnings;
/// Fuses the image operations of a function, or of every function in an `impl` or an inline module.
///
/// The work is done by `freia_build::Build` in the package's build script. Without that, the
/// attribute changes nothing. Results are the same either way, and `cargo freia explain` shows
/// what is fused.
///
/// ```
/// use freia::{Connexity, Image};
///
/// #[freia::accelerate]
/// fn edges(out: &mut Image<u8>, frame: &Image<u8>) {
///     out.copy_from(&frame.gradient(Connexity::Eight, 1).threshold(50, 255, true));
/// }
///
/// let mut out = Image::new(4, 1);
/// edges(&mut out, &Image::from_rows([[10, 10, 90, 90]]));
/// assert_eq!(out.as_raw(), [0, 255, 255, 0]);
/// ```
pub use freia_macros::accelerate;

#[cfg(doctest)]
#[doc = include_str!("../tests/rust-api.md")]
struct Manual;
