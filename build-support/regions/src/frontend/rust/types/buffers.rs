//! The types of the `image` and `imageproc` crates.

use super::{RustType, TypeResolver, TypeVarKind};
use crate::frontend::rust::items::{Def, ForeignPath, ImageCrates};
use crate::frontend::rust::syntax::{last_segment, type_arguments};
use crate::library::Format;
use crate::library::imageproc::{TypeItem, type_at};
use freia_graph::{Depth, Int};

/// What stands for the pixels of a `DynamicImage`. It agrees with any other, and decides nothing.
pub fn dynamic_pixel() -> RustType {
    RustType::Pixel(Box::new(RustType::Never))
}

impl RustType {
    pub fn of_depth(depth: Depth) -> RustType {
        match depth {
            Depth::F32 => RustType::Real(Int::U32),
            _ => RustType::Int(depth.int()),
        }
    }

    pub fn pixel(sample: RustType, channels: usize) -> RustType {
        RustType::Pixel(Box::new(RustType::Array(Box::new(sample), Some(channels))))
    }

    /// The pixel of an `ImageBuffer` or a `DynamicImage`.
    pub fn buffer_pixel(&self) -> Option<&RustType> {
        match self {
            RustType::Image(pixel) | RustType::View { pixel, .. } => {
                matches!(**pixel, RustType::Pixel(_)).then_some(&**pixel)
            }
            _ => None,
        }
    }

    pub fn is_buffer(&self) -> bool {
        self.buffer_pixel().is_some()
    }

    /// The type of a pixel's channels, and their number.
    pub fn channels(&self) -> Option<(&RustType, usize)> {
        let RustType::Pixel(inner) = self else {
            return None;
        };
        match &**inner {
            RustType::Array(sample, Some(count)) => Some((sample, *count)),
            _ => None,
        }
    }

    /// The format of a pixel, if planes can hold it.
    pub fn format(&self) -> Option<Format> {
        let (sample, channels) = self.channels()?;
        let depth = *Depth::ALL[1..]
            .iter()
            .find(|&&it| RustType::of_depth(it) == *sample)?;
        Some(Format { channels, depth })
    }
}

impl TypeResolver<'_, '_> {
    /// The item of `image` or `imageproc` that a name means. Notes how that crate can be named here.
    pub fn foreign(&mut self, def: &Def) -> Option<ForeignPath> {
        let found = def.in_image_crates(self.env.items())?;
        self.claims
            .note_image_crate(self.points.next(), &found.image_crate);
        Some(found)
    }

    /// Notes some way to name the `image` crate, if the package has a tested release of it.
    pub fn any_image_crate(&mut self) -> Option<()> {
        let path = ImageCrates::any_path(self.env.items())?;
        self.claims.note_image_crate(self.points.next(), &path);
        Some(())
    }

    /// A pixel about which nothing is known yet, under the key `node`.
    pub fn unknown_pixel<N>(&mut self, node: &N) -> RustType {
        RustType::Pixel(Box::new(
            self.inference.variable(node, TypeVarKind::Channels),
        ))
    }

    /// The type that a path ending in `last` names, if `def` is one of those crates' types.
    pub(super) fn foreign_type(&mut self, def: &Def, last: &syn::PathSegment) -> Option<RustType> {
        let (path, item) = type_at(&self.foreign(def).filter(|it| it.is_tested)?.path)?;
        let arguments = type_arguments(&last.arguments);
        let given = arguments
            .first()
            .filter(|it| !matches!(it, syn::Type::Infer(_)));
        let given = given.map(|it| self.lower_type(it));
        let pixel = match (item, given.clone()) {
            (TypeItem::Alias(channels, depth), _) => {
                RustType::pixel(RustType::of_depth(depth), channels)
            }
            (TypeItem::Dynamic, _) => dynamic_pixel(),
            (_, Some(pixel @ RustType::Pixel(_))) => pixel,
            (_, Some(_)) => RustType::Pixel(Box::new(RustType::Other)),
            (_, None) => self.unknown_pixel(last),
        };
        let number = given.unwrap_or_else(|| self.inference.variable(last, TypeVarKind::Sample));
        let is_over_vec = arguments.get(1).is_some_and(|container| {
            last_segment(container).is_some()
                && matches!(self.lower_type(container), RustType::Array(_, None))
        });
        let pixel = Box::new(pixel);
        Some(match item {
            TypeItem::Owned | TypeItem::Alias(..) => RustType::Image(pixel),
            TypeItem::Buffer if is_over_vec => RustType::Image(pixel),
            TypeItem::Buffer | TypeItem::Dynamic => RustType::View { pixel, held: true },
            TypeItem::Pixel(channels) => RustType::pixel(number, channels),
            TypeItem::Enum(_) | TypeItem::Mask => RustType::Foreign(path),
            TypeItem::Kernel => RustType::Weights(Box::new(number)),
        })
    }
}
