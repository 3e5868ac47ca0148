//! The `image` and `imageproc` crates: their image type, and what each of their functions means.
//!
//! Paths here are those that the crates' documentation shows, such as `imageproc::filter::box_filter`.

mod buffer;
mod colour;
mod contrast;
mod filters;
mod function;
mod measures;
mod morphology;
mod releases;
mod table;
mod types;

pub use colour::{GREY_DIVISOR, GREY_WEIGHTS};
pub use function::{Function, Gives, Mapping, Meaning, Parameter, Pixels};
pub use measures::Statistic;
pub use releases::Releases;
pub use types::{MASK, MASK_SHAPES, NamedWeights, PIXELS, TypeItem, type_at, weights_at};

use super::{ImageLibrary, RustApi};

pub static LIBRARY: ImageLibrary = ImageLibrary {
    name: "imageproc",
    image: buffer::IMAGE,
    // C cannot call it.
    functions: &[],
    rust_api: RustApi::NONE,
    kernels: &[],
    inline_header: "",
    success: 0,
};

/// The rows of the function at a path, one for each span of releases, and whether it is a form that
/// writes its first argument.
pub fn functions_at(path: &str) -> impl Iterator<Item = (&'static Function, bool)> {
    table::FUNCTIONS.iter().filter_map(move |function| {
        let suffix = path.strip_prefix(function.path)?;
        let is_in_place = suffix.starts_with("_mut") || function.gives == Gives::Nothing;
        (suffix.is_empty() || function.suffixes.contains(&suffix))
            .then_some((function, is_in_place))
    })
}

/// Whether a path is that of a module, a type or a variant that is known here.
pub fn has_type_or_module(path: &str) -> bool {
    let mut known = (table::FUNCTIONS.iter().map(|it| it.path)).chain(types::paths());
    let is_inside = |it: &str| it.strip_prefix(path).is_some_and(|it| it.starts_with("::"));
    type_at(path).is_some() || known.any(is_inside)
}

/// The same for a function, a constant, a variant or the constructor of a pixel.
pub fn has_value(path: &str) -> bool {
    functions_at(path).next().is_some()
        || weights_at(path).is_some()
        || variant_at(path).is_some()
        || matches!(type_at(path), Some((_, TypeItem::Pixel(_))))
}

/// The path of the enum that a variant belongs to, and the variant's number.
pub fn variant_at(path: &str) -> Option<(&'static str, usize)> {
    let (owner, name) = path.rsplit_once("::")?;
    let (owner, TypeItem::Enum(variants)) = type_at(owner)? else {
        return None;
    };
    Some((owner, variants.iter().position(|it| *it == name)?))
}
