//! Rust's types, as far as they can be told without rustc.

mod buffers;
mod constants;
mod drops;
mod impls;
mod infer;
mod records;
mod resolver;
#[cfg(test)]
mod tests;
mod variants;

pub use buffers::dynamic_pixel;
pub use constants::{ValuePath, arithmetic, fold};
pub use infer::{Inference, TypeVarKind};
pub use records::{EVERYWHERE, Records};
pub use resolver::TypeResolver;
pub use variants::{NONE, PRESENT};

use crate::library::imageproc::Statistic;
use freia_graph::{Depth, Int};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RustType {
    /// A variable of [`Inference`].
    Var(usize),
    Int(Int),
    /// A floating-point number, with the unsigned integer type of the same size.
    Real(Int),
    /// An image that owns its pixels in a `Vec`, with their type.
    Image(Box<RustType>),
    /// Any other image, or a reference to one. `held` is false if it is known to be a reference.
    View {
        pixel: Box<RustType>,
        held: bool,
    },
    Kernel,
    Connexity,
    /// A pixel of the `image` crate, with the array of its channels.
    Pixel(Box<RustType>),
    /// The enum or the `Mask` of `imageproc` that has this path.
    Foreign(&'static str),
    /// Its `Kernel`, with the type of the weights.
    Weights(Box<RustType>),
    /// One of its statistics, of so many channels of this type.
    Statistic(Statistic, usize, Int),
    /// A reference, with whether it is `&mut`.
    Ref(Box<RustType>, bool),
    /// An array, or without a length a slice or a `Vec`.
    Array(Box<RustType>, Option<usize>),
    Tuple(Vec<RustType>),
    Struct(usize),
    Enum(usize),
    /// An `Option` that is kept somewhere, and so may be either variant.
    Optional(Box<RustType>),
    /// A `Result` or an `Option` that a call returns, with the path of `Ok` or `Some`. A region
    /// assumes that variant.
    Fallible(Box<RustType>, &'static str),
    Never,
    /// Any type that is not understood.
    Other,
}

pub const UNIT: RustType = RustType::Tuple(vec![]);
pub const BOOL: RustType = RustType::Int(Int::BOOL);
pub const U8: RustType = RustType::Int(Int {
    bits: 8,
    signed: false,
});
pub const I32: RustType = RustType::Int(Int::I32);
pub const U32: RustType = RustType::Int(Int::U32);
pub const I64: RustType = RustType::Int(Int {
    bits: 64,
    signed: true,
});
/// The type of the one field that stands for an enum in the IR.
pub const TAG: RustType = I64;
pub const OK: &str = "::core::result::Result::Ok";
pub const SOME: &str = "::core::option::Option::Some";

impl RustType {
    pub fn depth(&self) -> Option<Depth> {
        let depths = super::image::library().image.depths.iter();
        depths
            .map(|&(depth, _)| depth)
            .find(|depth| *self == RustType::Int(depth.int()))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, RustType::Int(_) | RustType::Real(_))
    }

    pub fn is_image(&self) -> bool {
        matches!(self, RustType::Image(_) | RustType::View { .. })
    }

    pub fn reference(self, unique: bool) -> RustType {
        match self {
            RustType::View { pixel, .. } => RustType::View { pixel, held: false },
            RustType::Other => RustType::Other,
            _ => RustType::Ref(Box::new(self), unique),
        }
    }

    /// Whether it is a number, an owned image or a tuple of those. Such a value borrows nothing,
    /// and a region can hand it on to later code.
    pub fn is_plain(&self) -> bool {
        match self {
            RustType::Int(_) | RustType::Real(_) | RustType::Image(_) | RustType::Statistic(..) => {
                true
            }
            RustType::Tuple(parts) => !parts.is_empty() && parts.iter().all(RustType::is_plain),
            _ => false,
        }
    }

    /// The type behind any references.
    pub fn referent(&self) -> &RustType {
        match self {
            RustType::Ref(inner, _) => inner.referent(),
            _ => self,
        }
    }

    fn inner(&self) -> &[RustType] {
        match self {
            RustType::Ref(inner, _)
            | RustType::Array(inner, _)
            | RustType::Fallible(inner, _)
            | RustType::Pixel(inner)
            | RustType::Optional(inner)
            | RustType::Weights(inner) => std::slice::from_ref(inner),
            RustType::Tuple(parts) => parts,
            _ => &[],
        }
    }

    /// Whether it or a part of it, other than a pixel type or a field, passes `test`.
    pub fn contains(&self, test: &impl Fn(&RustType) -> bool) -> bool {
        test(self) || self.inner().iter().any(|part| part.contains(test))
    }

    pub fn is_known(&self) -> bool {
        !self.contains(&|part| matches!(part, RustType::Var(_) | RustType::Other | RustType::Never))
    }
}
