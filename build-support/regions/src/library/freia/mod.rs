//! FREIA: its C API, and the methods of the `freia` crate.

mod image;
mod nodes;
mod rust_api;
mod sums;
mod table;
#[cfg(test)]
mod tests;

use super::{ImageLibrary, NamedKernel};

pub(super) static LIBRARY: ImageLibrary = ImageLibrary {
    name: "freia",
    functions: table::FUNCTIONS,
    image: image::IMAGE,
    rust_api: rust_api::RUST_API,
    kernels: KERNELS,
    inline_header: "freiaCommonData.h",
    success: OK,
};

/// `FREIA_OK`
const OK: i128 = 0;

#[rustfmt::skip]
const KERNELS: &[NamedKernel] = &[
    kernel(Some("freia_morpho_kernel_4c"), "CROSS",      [0, 1, 0, 1, 1, 1, 0, 1, 0]),
    kernel(Some("freia_morpho_kernel_6c"), "HEXAGON",    [0, 1, 1, 1, 1, 1, 0, 1, 1]),
    kernel(Some("freia_morpho_kernel_8c"), "SQUARE",     [1, 1, 1, 1, 1, 1, 1, 1, 1]),
    kernel(None,                           "HORIZONTAL", [0, 0, 0, 1, 1, 1, 0, 0, 0]),
    kernel(None,                           "VERTICAL",   [0, 1, 0, 0, 1, 0, 0, 1, 0]),
];

const fn kernel(
    c_name: Option<&'static str>,
    rust_name: &'static str,
    entries: [i128; 9],
) -> NamedKernel {
    NamedKernel {
        c_name,
        rust_name,
        entries,
    }
}
