//! The `freia` crate's own methods and constructors.

use super::builder::{Attempt, IrBuilder, TypedExpr};
use super::items::{CONNEXITIES, Def};
use super::types::{BOOL, I32, OK, RustType, TypeVarKind, U32, UNIT};
use crate::ir::{Callee, ExprKind, Intrinsic};
use crate::library::{self, Library, Role};
use freia_graph::Arith;

/// Methods that many other types have, and so are no sign of an image.
const COMMON_NAMES: &str = "add sub mul div and or xor not log2 cast fill copy_from clone to_owned \
    width height dimensions view view_mut as_view as_view_mut to_image open close";

/// The methods of an image that run no operation.
const OTHER_METHODS: &str = "as_c as_c_mut as_raw as_raw_mut as_view as_view_mut clone dimensions \
    draw_circle draw_disc draw_filled_rect draw_line draw_rect enumerate_pixels get_pixel height \
    into_raw pixels pixels_mut put_pixel rows rows_mut save stride to_image view view_mut width";

/// The library whose types this front end infers: our own runtime crate.
pub(super) fn library() -> &'static Library {
    library::named("freia").expect("it is in the list of libraries")
}

/// Whether a method of this name and number of arguments computes on images.
pub(super) fn is_operation(name: &str, arguments: usize) -> bool {
    (library().method(name)).is_some_and(|call| call.method_parameters().len() == arguments)
}

/// Whether many other types have a method of this name.
pub(super) fn is_common_name(name: &str) -> bool {
    COMMON_NAMES.split_whitespace().any(|it| it == name)
}

/// Whether an image has such a method of its own, which is found before any trait's.
pub(super) fn is_image_method(name: &str, arguments: usize) -> bool {
    is_operation(name, arguments) || OTHER_METHODS.split_whitespace().any(|it| it == name)
}

pub(super) fn writes_receiver(name: &str) -> bool {
    (library().method(name)).is_some_and(|call| call.writes_receiver())
}

impl IrBuilder<'_, '_> {
    pub fn pixel_type(&self, image: &TypedExpr) -> Option<RustType> {
        match self.inference.shallow(&image.ty) {
            RustType::Image(pixel) | RustType::View { pixel, .. } => Some(*pixel),
            _ => None,
        }
    }

    /// Takes a value of unknown type to be an image.
    pub fn guess_image(&mut self, value: &TypedExpr) {
        if self.inference.is_open_guess(&value.ty) {
            let pixel = Box::new(self.inference.pixel_of(&value.ty));
            self.inference
                .unify(&value.ty, &RustType::View { pixel, held: true });
        }
    }

    /// The image behind any references and views. Anything else is opaque.
    pub fn operand(&mut self, image: TypedExpr) -> TypedExpr {
        let image = self.autoderef(image);
        self.guess_image(&image);
        match self.inference.shallow(&image.ty) {
            RustType::Image(_) => image,
            RustType::View { pixel, .. } => self.pointee(image, RustType::Image(pixel)),
            _ => self.unknown("an image of unknown type", vec![image]),
        }
    }

    pub fn image_pointer(&mut self, image: TypedExpr, like: &RustType) -> TypedExpr {
        let place = self.operand(image);
        self.inference.unify(&place.ty, like);
        self.borrow(place, false)
    }

    /// `operands` start with an image. They are given back if the method is not followed.
    pub fn image_method(
        &mut self,
        name: &str,
        depth: RustType,
        mut operands: Vec<TypedExpr>,
    ) -> Attempt {
        let pixel = self.pixel_type(&operands[0]).unwrap_or(RustType::Other);
        let owned = RustType::Image(Box::new(pixel.clone()));
        let view = RustType::View {
            pixel: Box::new(pixel.clone()),
            held: true,
        };
        let is_owned = matches!(self.type_of(&operands[0]), RustType::Image(_));
        match (name, operands.len()) {
            ("clone" | "to_owned", 1) if is_owned => {
                return Ok(self.clone_value(operands.remove(0)));
            }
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
                let both = self.intrinsic(
                    Intrinsic::Dimensions,
                    image,
                    RustType::Tuple(vec![U32, U32]),
                );
                return Ok(match name {
                    "dimensions" => both,
                    _ => self.member(both, usize::from(name == "height"), U32),
                });
            }
            ("get_pixel", 3) => return Ok(self.opaque("reading a pixel", operands, pixel)),
            (_, count) if !is_operation(name, count - 1) => return Err(operands),
            _ => {}
        }
        let Some(call) = library().method(name) else {
            return Err(operands);
        };
        let writes = call.writes_receiver();
        let receiver = self.operand(operands.remove(0));
        let mut args = vec![if writes {
            self.borrow(receiver, true)
        } else {
            receiver
        }];
        for (argument, role) in operands.into_iter().zip(call.method_parameters()) {
            args.push(self.argument(argument, role, &pixel));
        }
        let mut results = Vec::from_iter(call.results().into_iter().map(RustType::Int));
        let ty = match results.len() {
            _ if writes => UNIT,
            0 if call.has_depth_parameter() => {
                args.push(self.bits(&depth));
                RustType::Image(Box::new(depth))
            }
            0 => owned,
            1 => results.remove(0),
            _ => RustType::Tuple(results),
        };
        Ok(self.call(Callee::Library(call), args, ty))
    }

    /// The largest absolute difference of two images, which is 0 only if they are equal.
    pub fn largest_difference(&mut self, left: TypedExpr, right: TypedExpr) -> TypedExpr {
        let pair = vec![self.operand(left), self.operand(right)];
        let comparison = library().method("==").expect("the table has this row");
        self.call(Callee::Library(comparison), pair, I32)
    }

    fn argument(&mut self, argument: TypedExpr, role: Role, pixel: &RustType) -> TypedExpr {
        let ty = match role {
            Role::Number(int) => RustType::Int(int),
            Role::Kernel => RustType::Kernel,
            Role::Connexity => {
                let connexity = self.coerce(argument, &RustType::Connexity);
                return self.member(connexity, 0, I32);
            }
            Role::Input => {
                // The pixel type of a guessed receiver is a variable.
                if !matches!(pixel, RustType::Var(_)) {
                    self.note_passed(&argument, false);
                }
                let image = self.operand(argument);
                self.inference
                    .unify(&image.ty, &RustType::Image(Box::new(pixel.clone())));
                return image;
            }
            Role::Pixel => {
                self.inference.unify(&argument.ty, pixel);
                return argument;
            }
            Role::Weights => return self.rows(argument, None),
            _ => return self.unknown("an argument of this kind", vec![argument]),
        };
        self.coerce(argument, &ty)
    }

    /// An array of arrays of `i32`, each `side` long if that is given.
    fn rows(&mut self, rows: TypedExpr, side: Option<usize>) -> TypedExpr {
        let rows = self.autoderef(rows);
        if let RustType::Array(row, Some(height)) = self.inference.shallow(&rows.ty)
            && let RustType::Array(weight, Some(width)) = self.inference.shallow(&row)
            && self.inference.unify(&weight, &I32)
            && side.is_none_or(|side| [width, height] == [side; 2])
        {
            return rows;
        }
        self.unknown("weights of unknown type", vec![rows])
    }

    fn bits(&mut self, pixel: &RustType) -> TypedExpr {
        let depth = self.inference.resolved(pixel).depth();
        match depth.and_then(|depth| library().image.code(depth)) {
            Some(code) => self.int(code, U32),
            None => self.opaque("a generic pixel type", vec![], U32),
        }
    }

    /// A function of `Image`, `View` or `Kernel`. The arguments are given back if it is unknown.
    pub fn constructor(
        &mut self,
        owner: &RustType,
        name: &str,
        mut arguments: Vec<TypedExpr>,
    ) -> Attempt {
        let fallible = || RustType::Fallible(Box::new(owner.clone()), OK);
        Ok(match (owner, name, arguments.len()) {
            (RustType::Image(pixel), "new", 2) | (RustType::Image(pixel), "from_pixel", 3) => {
                let value = match arguments.len() {
                    2 => self.int(0, I32),
                    _ => self.argument(arguments.remove(2), Role::Pixel, pixel),
                };
                let mut args = vec![self.bits(pixel)];
                args.extend(arguments.into_iter().map(|side| self.coerce(side, &U32)));
                args.push(value);
                self.intrinsic(Intrinsic::Blank, args, owner.clone())
            }
            (RustType::Image(_), "from_fn" | "from_rows", _) => {
                self.opaque("making an image", arguments, owner.clone())
            }
            (RustType::Image(_), "load", 1) => {
                self.opaque("loading an image", arguments, fallible())
            }
            (RustType::Kernel, "new", 1) => {
                let rows = self.rows(arguments.remove(0), Some(3));
                self.new_kernel(rows)
            }
            _ => return Err(arguments),
        })
    }

    fn kernel(&mut self, entries: Vec<TypedExpr>) -> TypedExpr {
        let entries = self.parts(entries, RustType::Array(Box::new(I32), Some(9)));
        self.parts(vec![entries], RustType::Kernel)
    }

    fn constant_kernel(&mut self, entries: impl IntoIterator<Item = i128>) -> TypedExpr {
        let entries = entries
            .into_iter()
            .map(|entry| self.int((entry != 0).into(), I32))
            .collect();
        self.kernel(entries)
    }

    /// A variant of `Connexity` or a constant of `Kernel`, if `def` or `owner::name` is one.
    pub fn runtime_constant(
        &mut self,
        owner: &RustType,
        def: &Def,
        name: &str,
    ) -> Option<TypedExpr> {
        let in_runtime = def.in_runtime(self.env.items());
        if *owner == RustType::Connexity || matches!(in_runtime.as_deref(), Some(["Connexity", _]))
        {
            let tag = self.int(CONNEXITIES.iter().find(|it| it.0 == name)?.1, I32);
            return Some(self.parts(vec![tag], RustType::Connexity));
        }
        (*owner == RustType::Kernel).then(|| self.named_kernel(name))
    }

    fn named_kernel(&mut self, name: &str) -> TypedExpr {
        match library().rust_kernel(name) {
            Some(entries) => self.constant_kernel(entries),
            None => self.opaque("this kernel", vec![], RustType::Kernel),
        }
    }

    fn new_kernel(&mut self, rows: TypedExpr) -> TypedExpr {
        if rows.ty == RustType::Other {
            return self.opaque("this kernel", vec![rows], RustType::Kernel);
        }
        if let Some(entries) = constants(&rows.expr.kind) {
            return self.constant_kernel(entries);
        }
        let rows = self.spill(rows);
        let entry = |at: i128| {
            let (rows, [y, x]) = (
                self.variable(rows),
                [at / 3, at % 3].map(|it| self.int(it, I32)),
            );
            let row = self.element(rows, y, RustType::Array(Box::new(I32), Some(3)));
            let (entry, zero) = (self.element(row, x, I32), self.int(0, I32));
            let absent = self.arith(Arith::Eq, entry, zero, BOOL);
            let present = self.not(absent);
            self.convert(present, I32)
        };
        let entries = (0..9).map(entry).collect();
        let kernel = self.kernel(entries);
        self.after_spills(&[rows], kernel)
    }

    pub fn mirrored(&mut self, kernel: TypedExpr) -> TypedExpr {
        if let Some(entries) = constants(&kernel.expr.kind) {
            return self.constant_kernel(entries.into_iter().rev());
        }
        let kernel = self.spill(kernel);
        let entry = |at| {
            let (kernel, index) = (self.variable(kernel), self.int(at, I32));
            let entries = self.member(kernel, 0, RustType::Array(Box::new(I32), Some(9)));
            self.element(entries, index, I32)
        };
        let entries = (0..9).rev().map(entry).collect();
        let mirrored = self.kernel(entries);
        self.after_spills(&[kernel], mirrored)
    }

    /// The depth that a `cast` gives.
    pub fn cast_depth(&mut self, method: &syn::Ident, given: &[&syn::Type]) -> RustType {
        match given.first() {
            Some(syn::Type::Infer(_)) | None => self.inference.variable(method, TypeVarKind::Pixel),
            Some(ty) => self.types().lower_type(ty),
        }
    }
}

/// The integers of an aggregate that is written out in them.
pub(super) fn constants(value: &ExprKind) -> Option<Vec<i128>> {
    match value {
        ExprKind::Int(value) => Some(vec![*value]),
        ExprKind::Parts(parts) => Some(
            parts
                .iter()
                .map(|it| constants(&it.kind))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        _ => None,
    }
}
