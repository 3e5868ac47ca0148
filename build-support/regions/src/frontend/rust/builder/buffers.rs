//! Values of the `image` and `imageproc` crates: images, pixels, masks, kernels and modes.

use super::{Attempt, IrBuilder, TypedExpr};
use crate::frontend::rust::types::{BOOL, I32, RustType, SOME, TAG, U8, U32, UNIT, dynamic_pixel};
use crate::ir::Intrinsic;
use crate::library::imageproc::{MASK, MASK_SHAPES, variant_at, weights_at};
use freia_graph::Arith;

impl IrBuilder<'_, '_> {
    /// Takes a value of unknown type to be an image with this pixel, or to lead to one.
    pub fn guess_buffer(&mut self, value: &TypedExpr, pixel: &RustType) {
        if self.inference.is_open_guess(&value.ty) {
            let pixel = Box::new(pixel.clone());
            (self.inference).unify(&value.ty, &RustType::View { pixel, held: true });
        }
    }

    /// The image behind any references, which should have this pixel. Anything else is opaque.
    pub fn buffer(&mut self, image: TypedExpr, pixel: &RustType) -> TypedExpr {
        let image = self.autoderef(image);
        self.guess_buffer(&image, pixel);
        let own = self.inference.shallow(&image.ty).buffer_pixel().cloned();
        // The pixel of generic code is unknown here, and a guard checks it.
        let is_generic = own == Some(RustType::Pixel(Box::new(RustType::Other)));
        match own {
            Some(own) if is_generic || self.inference.unify(&own, pixel) => self.operand(image),
            _ => self.unknown("an image of this type", vec![image]),
        }
    }

    /// The width and the height.
    pub fn size_of(&mut self, pointer: impl Fn(&mut Self) -> TypedExpr) -> [TypedExpr; 2] {
        [0, 1].map(|axis| {
            let pointer = pointer(self);
            let (image, pair) = (self.operand(pointer), RustType::Tuple(vec![U32, U32]));
            let both = self.intrinsic(Intrinsic::Dimensions, vec![image], pair);
            self.member(both, axis, U32)
        })
    }

    /// A new image. Without `fill` it is black.
    pub fn blank(
        &mut self,
        pixel: RustType,
        size: [TypedExpr; 2],
        fill: Option<TypedExpr>,
    ) -> TypedExpr {
        let code = match self.inference.resolved(&pixel).format() {
            Some(format) => self.int(format.code(), U32),
            None => self.opaque("an image with this type of pixel", vec![], U32),
        };
        let mut arguments = vec![code];
        arguments.extend(size.map(|side| self.coerce(side, &U32)));
        arguments.push(match fill {
            Some(fill) => self.coerce(fill, &pixel),
            None => self.int(0, I32),
        });
        self.intrinsic(
            Intrinsic::Blank,
            arguments,
            RustType::Image(Box::new(pixel)),
        )
    }

    /// `x`, `y` or the number of the channel, in a loop over pixels.
    pub fn position(&mut self, axis: usize) -> TypedExpr {
        let at = self.intrinsic(Intrinsic::Position(axis), vec![], U32);
        if axis < 2 {
            at
        } else {
            self.convert(at, self.env.usize())
        }
    }

    /// The place of a pixel. Only a loop over pixels can have one, at its own position.
    pub fn pixel_at(&mut self, image: TypedExpr, position: [TypedExpr; 2]) -> TypedExpr {
        let image = self.operand(image);
        let pixel = self.pixel_type(&image).unwrap_or(RustType::Other);
        let mut arguments = vec![self.borrow(image, false)];
        arguments.extend(position.map(|it| self.coerce(it, &U32)));
        self.variables.note_pixel_access();
        if self.inference.resolved(&pixel).format().is_none() {
            return self.opaque("a pixel of this type", arguments, pixel);
        }
        let holder = self.new_variable(String::new(), pixel.clone(), None);
        let address = self.intrinsic(
            Intrinsic::PixelAt(holder),
            arguments,
            pixel.clone().reference(true),
        );
        self.pointee(address, pixel)
    }

    /// The array of a pixel's channels.
    pub fn channels_of(&mut self, pixel: TypedExpr) -> TypedExpr {
        match self.inference.shallow(&pixel.ty) {
            RustType::Pixel(inner) if self.type_of(&pixel).is_known() => {
                self.member(pixel, 0, *inner)
            }
            _ => self.unknown("a pixel of this type", vec![pixel]),
        }
    }

    pub fn channel(&mut self, pixel: TypedExpr, index: TypedExpr) -> TypedExpr {
        let channels = self.channels_of(pixel);
        match self.inference.shallow(&channels.ty) {
            RustType::Array(sample, _) => self.element(channels, index, *sample),
            _ => channels,
        }
    }

    /// Whether two pixels of integers are equal.
    pub fn same_pixels(&mut self, pair: [TypedExpr; 2], channels: usize) -> TypedExpr {
        let (vars, mut same) = (pair.map(|side| self.spill(side)), self.int(1, BOOL));
        for at in 0..channels {
            let [left, right] = vars.map(|var| {
                let (pixel, index) = (self.variable(var), self.int(at as i128, I32));
                self.channel(pixel, index)
            });
            let equal = self.arith(Arith::Eq, left, right, BOOL);
            same = self.arith(Arith::And, equal, same, BOOL);
        }
        self.after_spills(&vars, same)
    }

    /// A method of an image, other than one that computes on all of it. `operands` start with the image.
    pub fn buffer_method(&mut self, name: &str, mut operands: Vec<TypedExpr>) -> Attempt {
        let (is_unique, takes) = (name.ends_with("_mut"), operands.len() - 1);
        let pixel = match (name, takes) {
            ("width" | "height" | "dimensions" | "clone" | "to_owned", 0) => {
                return self.image_method(name, RustType::Other, operands);
            }
            ("get_pixel" | "get_pixel_mut", 2) => None,
            ("put_pixel", 3) => operands.pop(),
            _ => return Err(operands),
        };
        let [image, x, y] = <[TypedExpr; 3]>::try_from(operands)
            .ok()
            .expect("they were counted");
        let place = self.pixel_at(image, [x, y]);
        Ok(match pixel {
            None if place.is_place() => self.borrow(place, is_unique),
            None => self.unknown("a pixel of this type", vec![place]),
            Some(pixel) if place.is_place() => {
                let pixel = self.coerce(pixel, &place.ty);
                self.assign(place, pixel)
            }
            Some(pixel) => self.opaque("a pixel of this type", vec![place, pixel], UNIT),
        })
    }

    /// A function of one of those crates' types.
    pub fn foreign_constructor(
        &mut self,
        owner: &RustType,
        name: &str,
        arguments: Vec<TypedExpr>,
    ) -> Attempt {
        let pixel = owner.buffer_pixel().filter(|it| **it != dynamic_pixel());
        let shape = MASK_SHAPES.iter().take_while(|it| **it != name).count();
        let (count, mut rest) = (arguments.len(), arguments.into_iter());
        let mut next = || rest.next().expect("they were counted");
        Ok(match (owner, pixel, name, count) {
            (_, Some(pixel), "new", 2) => self.blank(pixel.clone(), [next(), next()], None),
            (_, Some(pixel), "from_pixel", 3) => {
                self.blank(pixel.clone(), [next(), next()], Some(next()))
            }
            (_, Some(_), "from_raw" | "from_vec", 3) => {
                let result = RustType::Fallible(Box::new(owner.clone()), SOME);
                self.opaque("making an image of a buffer", rest.collect(), result)
            }
            (RustType::Foreign(MASK), _, _, 1) if shape < MASK_SHAPES.len() => {
                let parts = vec![self.int(shape as i128, U8), self.coerce(next(), &U8)];
                self.parts(parts, owner.clone())
            }
            (RustType::Weights(weight), _, "new", 3) => {
                let slice = RustType::Array(weight.clone(), None).reference(false);
                let parts = vec![
                    self.coerce(next(), &slice),
                    self.coerce(next(), &U32),
                    self.coerce(next(), &U32),
                ];
                self.parts(parts, owner.clone())
            }
            _ => return Err(rest.collect()),
        })
    }

    /// The variant or the weights at a path of those crates.
    pub fn foreign_constant(&mut self, path: &str) -> Option<TypedExpr> {
        if let Some((owner, number)) = variant_at(path) {
            let tag = self.int(number as i128, TAG);
            return Some(self.parts(vec![tag], RustType::Foreign(owner)));
        }
        let (named, is_kernel) = weights_at(path)?;
        let (weight, count) = (RustType::of_depth(named.depth), named.weights.len());
        let weights = Vec::from_iter(named.weights.iter().map(|&it| self.int(it, weight.clone())));
        let array = self.parts(
            weights,
            RustType::Array(Box::new(weight.clone()), Some(count)),
        );
        if !is_kernel {
            return Some(array);
        }
        let [width, height] = [(); 2].map(|()| self.int(count.isqrt() as i128, U32));
        let parts = vec![self.borrow(array, false), width, height];
        Some(self.parts(parts, RustType::Weights(Box::new(weight))))
    }
}
