//! The `freia` crate's own methods and constructors.

use super::Lowerer;
use super::infer::{BOOL, I32, Kind, Type, U32, UNIT};
use super::term::{Term, address_of};
use crate::frontend::freia;
use crate::ir::{Callee, ExprKind, ImageCall, Intrinsic};
use freia_graph::{Arith, Measure};

/// Methods that many other types have, and so are no sign of an image.
const COMMON_NAMES: &str = "add sub mul div and or xor not log2 cast fill copy_from clone to_owned \
    width height dimensions view view_mut as_view as_view_mut to_image open close";

#[derive(Clone, Copy, PartialEq)]
enum Parameter {
    Image,
    Number,
    Size,
    Flag,
    Kernel,
    Connexity,
    Weights,
    Pixel,
}

/// The operation that a method runs, and its parameters after `self`.
fn operation(name: &str) -> Option<(ImageCall, &'static [Parameter])> {
    use Parameter::*;
    let call = match name {
        "copy_from" => ImageCall::Copy,
        "fill" => ImageCall::Fill,
        "copy" | "set_constant" => return None,
        _ => freia::operation(name)?,
    };
    let parameters: &[Parameter] = match call {
        ImageCall::Point(_) | ImageCall::Copy | ImageCall::Measure(Measure::Sad) => &[Image],
        ImageCall::PointConst(_) | ImageCall::ConstPoint(_) => &[Number],
        ImageCall::Not | ImageCall::Log2 | ImageCall::Cast => &[],
        ImageCall::Measure(_) | ImageCall::Locate { .. } => &[],
        ImageCall::Fill => &[Pixel],
        ImageCall::Threshold => &[Number, Number, Flag],
        ImageCall::Replace => &[Image, Number],
        ImageCall::Step { .. } | ImageCall::Median => &[Kernel],
        ImageCall::Convolve => &[Weights],
        ImageCall::Correlate => &[Image, Size],
        ImageCall::Sized(..) => &[Connexity, Size],
        ImageCall::Geodesic(_) => &[Image, Connexity, Size],
        ImageCall::Reconstruct(_) | ImageCall::ReconstructDual => &[Image, Connexity],
        ImageCall::Regional(_) => &[Number, Connexity],
    };
    Some((call, parameters))
}

/// Whether a method of this name and number of arguments computes on images.
pub(super) fn is_operation(name: &str, arguments: usize) -> bool {
    operation(name).is_some_and(|(_, parameters)| parameters.len() == arguments)
}

pub(super) fn writes_receiver(name: &str) -> bool {
    matches!(name, "copy_from" | "fill")
}

impl Lowerer<'_> {
    pub fn pixel_type(&self, image: &Term) -> Option<Type> {
        match self.inference.shallow(&image.ty) {
            Type::Image(pixel) | Type::View { pixel, .. } => Some(*pixel),
            _ => None,
        }
    }

    /// Takes a value of unknown type to be an image.
    fn guess_image(&mut self, value: &Term) {
        if self.inference.is_open_guess(&value.ty) {
            let pixel = Box::new(self.inference.pixel_of(&value.ty));
            self.inference
                .unify(&value.ty, &Type::View { pixel, held: true });
        }
    }

    /// The image behind any references and views. Anything else is opaque.
    pub fn operand(&mut self, image: Term) -> Term {
        let image = self.peeled(image);
        self.guess_image(&image);
        match self.inference.shallow(&image.ty) {
            Type::Image(_) => image,
            Type::View { pixel, .. } => self.pointee(image, Type::Image(pixel)),
            _ => self.opaque("an image of unknown type", vec![image], Type::Other),
        }
    }

    pub fn image_pointer(&mut self, image: Term, like: &Type) -> Term {
        let place = self.operand(image);
        self.inference.unify(&place.ty, like);
        self.borrow(place, false)
    }

    /// Takes a receiver of unknown type to be an image, if the call or a later one in its chain
    /// looks like nothing else.
    pub fn guess_receiver(&mut self, call: &syn::ExprMethodCall, operands: &[Term]) {
        let name = &*call.method.to_string();
        let is_ours = |argument: &Term| {
            let is_runtime_type =
                |it: &Type| matches!(it, Type::Image(_) | Type::View { .. } | Type::Connexity);
            self.type_of(argument).contains(&is_runtime_type)
        };
        let is_telling = !COMMON_NAMES.split_whitespace().any(|common| common == name)
            || operands[1..].iter().any(is_ours)
            || self.memory.image_chains.contains(&address_of(call));
        let count = call.args.len();
        if !is_operation(name, count) || !is_telling || self.items.may_have_method(name, count) {
            return;
        }
        self.guess_image(&operands[0]);
        if let syn::Expr::MethodCall(earlier) = &*call.receiver
            && self.memory.image_chains.insert(address_of(earlier))
        {
            self.inference.note_change();
        }
    }

    /// `operands` start with an image. They are given back if the method is not followed.
    pub fn image_method(
        &mut self,
        name: &str,
        depth: Type,
        mut operands: Vec<Term>,
    ) -> Result<Term, Vec<Term>> {
        let pixel = self.pixel_type(&operands[0]).unwrap_or(Type::Other);
        let owned = Type::Image(Box::new(pixel.clone()));
        let view = Type::View {
            pixel: Box::new(pixel.clone()),
            held: true,
        };
        let is_owned = matches!(self.type_of(&operands[0]), Type::Image(_));
        match (name, operands.len()) {
            ("clone" | "to_owned", 1) if is_owned => return Ok(self.duplicate(operands.remove(0))),
            ("to_image", 1) => {
                let image = self.operand(operands.remove(0));
                return Ok(self.load(image));
            }
            ("as_view" | "as_view_mut", 1) => {
                let pointer = self.image_pointer(operands.remove(0), &owned);
                return Ok(self.retyped(pointer, view));
            }
            ("view" | "view_mut", 5) => return Ok(self.opaque("a window", operands, view)),
            ("width" | "height" | "dimensions", 1) => {
                let image = vec![self.operand(operands.remove(0))];
                let both =
                    self.intrinsic(Intrinsic::Dimensions, image, Type::Tuple(vec![U32, U32]));
                return Ok(match name {
                    "dimensions" => both,
                    _ => self.member(both, usize::from(name == "height"), U32),
                });
            }
            ("get_pixel", 3) => return Ok(self.opaque("reading a pixel", operands, pixel)),
            (_, count) if !is_operation(name, count - 1) => return Err(operands),
            _ => {}
        }
        let Some((call, parameters)) = operation(name) else {
            return Err(operands);
        };
        let writes = writes_receiver(name);
        let receiver = self.operand(operands.remove(0));
        let mut args = vec![if writes {
            self.borrow(receiver, true)
        } else {
            receiver
        }];
        for (argument, parameter) in operands.into_iter().zip(parameters) {
            args.push(self.argument(argument, *parameter, &pixel));
        }
        let ty = match call {
            _ if writes => UNIT,
            ImageCall::Measure(Measure::Sad) => U32,
            ImageCall::Measure(_) => I32,
            ImageCall::Locate { .. } => Type::Tuple(vec![I32, U32, U32]),
            ImageCall::Cast => {
                args.push(self.bits(&depth));
                Type::Image(Box::new(depth))
            }
            _ => owned,
        };
        Ok(self.call(Callee::Image(call), args, ty))
    }

    fn argument(&mut self, argument: Term, parameter: Parameter, pixel: &Type) -> Term {
        let ty = match parameter {
            Parameter::Number => I32,
            Parameter::Size => U32,
            Parameter::Flag => BOOL,
            Parameter::Kernel => Type::Kernel,
            Parameter::Connexity => {
                let connexity = self.coerced(argument, &Type::Connexity);
                return self.member(connexity, 0, I32);
            }
            Parameter::Image => {
                // The pixel type of a guessed receiver is a variable.
                if !matches!(pixel, Type::Var(_)) {
                    self.note_passed(&argument, false);
                }
                let image = self.operand(argument);
                self.inference
                    .unify(&image.ty, &Type::Image(Box::new(pixel.clone())));
                return image;
            }
            Parameter::Pixel => {
                self.inference.unify(&argument.ty, pixel);
                return argument;
            }
            Parameter::Weights => return self.rows(argument, None),
        };
        self.coerced(argument, &ty)
    }

    /// An array of arrays of `i32`, each `side` long if that is given.
    fn rows(&mut self, rows: Term, side: Option<usize>) -> Term {
        let rows = self.peeled(rows);
        if let Type::Array(row, Some(height)) = self.inference.shallow(&rows.ty)
            && let Type::Array(weight, Some(width)) = self.inference.shallow(&row)
            && self.inference.unify(&weight, &I32)
            && side.is_none_or(|side| [width, height] == [side; 2])
        {
            return rows;
        }
        self.opaque("weights of unknown type", vec![rows], Type::Other)
    }

    fn bits(&mut self, pixel: &Type) -> Term {
        match self.inference.settled(pixel).depth() {
            Some(depth) => self.int(depth.int().bits.into(), U32),
            None => self.opaque("a generic pixel type", vec![], U32),
        }
    }

    /// A function of `Image`, `View` or `Kernel`. The arguments are given back if it is unknown.
    pub fn constructor(
        &mut self,
        owner: &Type,
        name: &str,
        mut arguments: Vec<Term>,
    ) -> Result<Term, Vec<Term>> {
        let fallible = || Type::Fallible(Box::new(owner.clone()), super::infer::OK);
        Ok(match (owner, name, arguments.len()) {
            (Type::Image(pixel), "new", 2) | (Type::Image(pixel), "from_pixel", 3) => {
                let value = match arguments.len() {
                    2 => self.int(0, I32),
                    _ => self.argument(arguments.remove(2), Parameter::Pixel, pixel),
                };
                let mut args = vec![self.bits(pixel)];
                args.extend(arguments.into_iter().map(|side| self.coerced(side, &U32)));
                args.push(value);
                self.intrinsic(Intrinsic::Blank, args, owner.clone())
            }
            (Type::Image(_), "from_fn" | "from_rows", _) => {
                self.opaque("making an image", arguments, owner.clone())
            }
            (Type::Image(_), "load", 1) => self.opaque("loading an image", arguments, fallible()),
            (Type::Kernel, "new", 1) => {
                let rows = self.rows(arguments.remove(0), Some(3));
                self.new_kernel(rows)
            }
            _ => return Err(arguments),
        })
    }

    fn kernel(&mut self, entries: Vec<Term>) -> Term {
        let entries = self.parts(entries, Type::Array(Box::new(I32), Some(9)));
        self.parts(vec![entries], Type::Kernel)
    }

    fn constant_kernel(&mut self, entries: impl IntoIterator<Item = i128>) -> Term {
        let entries = entries
            .into_iter()
            .map(|entry| self.int((entry != 0).into(), I32))
            .collect();
        self.kernel(entries)
    }

    pub fn named_kernel(&mut self, name: &str) -> Term {
        let entries = match name {
            "SQUARE" => freia::kernel("freia_morpho_kernel_8c"),
            "HEXAGON" => freia::kernel("freia_morpho_kernel_6c"),
            "CROSS" => freia::kernel("freia_morpho_kernel_4c"),
            "HORIZONTAL" => Some([0, 0, 0, 1, 1, 1, 0, 0, 0]),
            "VERTICAL" => Some([0, 1, 0, 0, 1, 0, 0, 1, 0]),
            _ => None,
        };
        match entries {
            Some(entries) => self.constant_kernel(entries),
            None => self.opaque("this kernel", vec![], Type::Kernel),
        }
    }

    fn new_kernel(&mut self, rows: Term) -> Term {
        if rows.ty == Type::Other {
            return self.opaque("this kernel", vec![rows], Type::Kernel);
        }
        if let Some(entries) = constants(&rows.expr) {
            return self.constant_kernel(entries);
        }
        self.with([rows], |this, get| {
            let entry = |at: i128| {
                let (rows, [y, x]) = (get(this, 0), [at / 3, at % 3].map(|it| this.int(it, I32)));
                let row = this.element(rows, y, Type::Array(Box::new(I32), Some(3)));
                let (entry, zero) = (this.element(row, x, I32), this.int(0, I32));
                let absent = this.arith(Arith::Eq, entry, zero, BOOL);
                let present = this.not(absent);
                this.converted(present, I32)
            };
            let entries = (0..9).map(entry).collect();
            this.kernel(entries)
        })
    }

    pub fn mirrored(&mut self, kernel: Term) -> Term {
        if let Some(entries) = constants(&kernel.expr) {
            return self.constant_kernel(entries.into_iter().rev());
        }
        self.with([kernel], |this, get| {
            let entry = |at| {
                let (kernel, index) = (get(this, 0), this.int(at, I32));
                let entries = this.member(kernel, 0, Type::Array(Box::new(I32), Some(9)));
                this.element(entries, index, I32)
            };
            let entries = (0..9).rev().map(entry).collect();
            this.kernel(entries)
        })
    }

    /// The depth that a `cast` gives.
    pub fn cast_depth(&mut self, method: &syn::Ident, given: &[&syn::Type]) -> Type {
        match given.first() {
            Some(syn::Type::Infer(_)) | None => self.inference.variable(method, Kind::Pixel),
            Some(ty) => self.written(ty),
        }
    }
}

/// The integers of an aggregate that is written out in them.
pub(super) fn constants(value: &crate::ir::Expr) -> Option<Vec<i128>> {
    match &value.kind {
        ExprKind::Int(value) => Some(vec![*value]),
        ExprKind::Parts(parts) => Some(
            parts
                .iter()
                .map(constants)
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        _ => None,
    }
}
