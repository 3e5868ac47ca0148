//! Lowers the methods and constructors of an image library, as its [`RustApi`] describes them.

use super::builder::{Attempt, IrBuilder, TypedExpr};
use super::items::Def;
use super::types::{BOOL, I32, OK, RustType, TypeVarKind, U32, UNIT};
use crate::ir::{Callee, ExprKind, Intrinsic};
use crate::library::{self, ApiConstructor, ApiMethod, ApiType, ImageLibrary, Role, RustApi};
use freia_graph::Arith;

/// The library whose types this front end infers: our own runtime crate.
pub(super) fn library() -> &'static ImageLibrary {
    library::named("freia").expect("it is in the list of libraries")
}

pub(super) fn api() -> &'static RustApi {
    &library().rust_api
}

/// Whether a method of this name is one of these, whatever its receiver.
pub(super) fn is_one_of(name: &str, methods: &[ApiMethod]) -> bool {
    api().method(name).is_some_and(|it| methods.contains(&it.0))
}

/// Whether a method of this name and number of arguments computes on images.
pub(super) fn is_operation(name: &str, arguments: usize) -> bool {
    (library().method(name)).is_some_and(|call| call.method_parameters().len() == arguments)
}

/// Whether many other types have a method of this name.
pub(super) fn is_common_name(name: &str) -> bool {
    api().common_names.split_whitespace().any(|it| it == name)
}

/// Whether an image has such a method of its own, which is found before any trait's.
pub(super) fn is_image_method(name: &str, arguments: usize) -> bool {
    is_operation(name, arguments) || api().other_methods.split_whitespace().any(|it| it == name)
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
        let place = match like.buffer_pixel() {
            Some(pixel) => self.buffer(image, pixel),
            None => self.operand(image),
        };
        self.inference.unify(&place.ty, like);
        self.borrow(place, false)
    }

    /// `operands` start with an image. `depth` is that of the result, if the method chooses one.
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
        let count = operands.len() - 1;
        if let Some((method, _)) = api().method(name).filter(|it| it.1 == count) {
            return Ok(match method {
                ApiMethod::Clone if is_owned => self.clone_value(operands.remove(0)),
                ApiMethod::Clone | ApiMethod::Mirror => return Err(operands),
                ApiMethod::ToImage => {
                    let image = self.operand(operands.remove(0));
                    self.load(image)
                }
                ApiMethod::AsView | ApiMethod::AsViewMut => {
                    let pointer = self.image_pointer(operands.remove(0), &owned);
                    self.retyped(pointer, view)
                }
                ApiMethod::Window | ApiMethod::WindowMut => {
                    let mut arguments = vec![self.image_pointer(operands.remove(0), &owned)];
                    arguments.extend(operands.into_iter().map(|it| self.coerce(it, &U32)));
                    self.intrinsic(Intrinsic::Window, arguments, view)
                }
                ApiMethod::ReadPixel => self.opaque("reading a pixel", operands, pixel),
                ApiMethod::Width | ApiMethod::Height | ApiMethod::Dimensions => {
                    let (image, pair) = (self.operand(operands.remove(0)), vec![U32, U32]);
                    let both =
                        self.intrinsic(Intrinsic::Dimensions, vec![image], RustType::Tuple(pair));
                    match method {
                        ApiMethod::Dimensions => both,
                        _ => self.member(both, usize::from(method == ApiMethod::Height), U32),
                    }
                }
            });
        }
        let Some(call) = library().method(name).filter(|_| is_operation(name, count)) else {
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
                if image.ty.is_buffer() {
                    return self.unknown("an image of another library", vec![image]);
                }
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

    /// A function of the type of images or of kernels.
    pub fn constructor(
        &mut self,
        owner: &RustType,
        name: &str,
        mut arguments: Vec<TypedExpr>,
    ) -> Attempt {
        use ApiConstructor::{Filled, Kernel, Load, Opaque, Zeros};
        if owner.is_buffer() || matches!(owner, RustType::Foreign(_) | RustType::Weights(_)) {
            return self.foreign_constructor(owner, name, arguments);
        }
        let mut constructors = api().constructors.iter();
        let found = constructors.find(|it| (it.0, it.1) == (name, arguments.len()));
        Ok(match (owner, found.map(|it| it.2)) {
            (RustType::Image(pixel), Some(Zeros | Filled)) => {
                let value = match arguments.len() {
                    2 => self.int(0, I32),
                    _ => self.argument(arguments.remove(2), Role::Pixel, pixel),
                };
                let mut args = vec![self.bits(pixel)];
                args.extend(arguments.into_iter().map(|side| self.coerce(side, &U32)));
                args.push(value);
                self.intrinsic(Intrinsic::Blank, args, owner.clone())
            }
            (RustType::Image(_), Some(Opaque)) => {
                self.opaque("making an image", arguments, owner.clone())
            }
            (RustType::Image(_), Some(Load)) => {
                let result = RustType::Fallible(Box::new(owner.clone()), OK);
                self.opaque("loading an image", arguments, result)
            }
            (RustType::Kernel, Some(Kernel)) => {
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

    /// A variant or a constant of an image library, if `def` or `owner::name` is one.
    pub fn runtime_constant(
        &mut self,
        owner: &RustType,
        def: &Def,
        name: &str,
    ) -> Option<TypedExpr> {
        let is_variant = matches!(def.in_runtime(self.env.items()).as_deref(),
            Some([ty, _]) if api().type_named(ty) == Some(ApiType::Connexity));
        if is_variant || *owner == RustType::Connexity {
            let tag = self.int(api().connexity(name)?, I32);
            return Some(self.parts(vec![tag], RustType::Connexity));
        }
        if let RustType::Foreign(path) = owner {
            return self.foreign_constant(&format!("{path}::{name}"));
        }
        if let Some(foreign) = self.types().foreign(def).filter(|it| it.is_tested) {
            return self.foreign_constant(&foreign.path);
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

    /// The depth of the result of a method with a depth parameter.
    pub fn cast_depth(&mut self, method: &syn::Ident, given: &[&syn::Type]) -> RustType {
        match given.first() {
            Some(syn::Type::Infer(_)) | None => self.inference.variable(method, TypeVarKind::Pixel),
            Some(ty) => self.types().lower_type(ty),
        }
    }
}

/// The integers of an aggregate that consists only of literals.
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
