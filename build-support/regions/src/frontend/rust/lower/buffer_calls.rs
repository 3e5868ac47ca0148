//! Calls of the functions of `image` and `imageproc`, typed by their rows.

use syn::Expr;

use super::Lowerer;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::claims::{ForeignCall, MethodCall};
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::type_arguments;
use crate::frontend::rust::types::{RustType, TypeVarKind, U8, UNIT, ValuePath, dynamic_pixel};
use crate::frontend::rust::{ClaimSubject, OVERFLOW};
use crate::ir::Callee;
use crate::library::PlaneFunction;
use crate::library::imageproc::{
    self, Function, Gives, MASK, Meaning, Parameter, Pixels, TypeItem,
};
use freia_graph::{Depth, Int};

/// The methods of a `DynamicImage` that convert it, each with the channels and the depth of its
/// result. Those that are no rows stay as written.
const CONVERSIONS: [(&str, usize, Depth); 6] = [
    ("luma8", 1, Depth::U8),
    ("luma16", 1, Depth::U16),
    ("luma32f", 1, Depth::F32),
    ("rgb8", 3, Depth::U8),
    ("rgb16", 3, Depth::U16),
    ("rgba8", 4, Depth::U8),
];

/// A call whose row has been found.
pub(super) struct BufferCall<'e> {
    pub function: &'static Function,
    pub is_in_place: bool,
    pub arguments: Vec<&'e Expr>,
    pub expr: &'e Expr,
}

impl Lowerer<'_> {
    /// The row for a path and a number of arguments, or else the package whose release is untested.
    fn row(
        &mut self,
        found: &ValuePath,
        count: usize,
    ) -> Option<Result<(&'static Function, bool, String), String>> {
        let foreign = self.types().foreign(&found.def)?;
        let mut rows = imageproc::functions_at(&foreign.path);
        if !foreign.is_tested {
            return rows.next().map(|_| Err(foreign.package.to_owned()));
        }
        let releases = self.items.image_crates.releases;
        let (function, is_in_place) =
            rows.find(|it| (it.0.is_in)(releases) && it.0.parameters.len() == count)?;
        drop(rows);
        Some(Ok((function, is_in_place, foreign.path)))
    }

    /// A call of a function of those crates, if this is one that is understood.
    pub fn foreign_call(
        &mut self,
        call: &syn::ExprCall,
        path: &syn::Path,
        found: &ValuePath,
        expr: &Expr,
    ) -> Option<TypedExpr> {
        if let (Some(pixel), "from_fn", [width, height, closure]) = (
            found.owner.buffer_pixel(),
            &*found.name,
            &Vec::from_iter(&call.args)[..],
        ) {
            self.note_buffer_call(expr, true);
            return Some(self.image_of_closure(pixel, [width, height], closure));
        }
        if let Some(pixel) = self.pixel_constructor(call, path, found) {
            return Some(pixel);
        }
        let (function, is_in_place, meant) = match self.row(found, call.args.len())? {
            Ok(row) => row,
            Err(package) => {
                let operands = self.exprs(&call.args);
                let inside = vec![self.ir().unknown("a call", operands)];
                return Some(
                    self.ir()
                        .call(Callee::Untested(package), inside, RustType::Other),
                );
            }
        };
        let last = &path.segments[path.segments.len() - 1];
        let call = BufferCall {
            function,
            is_in_place,
            arguments: call.args.iter().collect(),
            expr,
        };
        let stated = type_arguments(&last.arguments);
        let stated = stated
            .iter()
            .map(|it| (!matches!(it, syn::Type::Infer(_))).then(|| self.types().lower_type(it)));
        let stated = Vec::from_iter(stated);
        let (mut result, types) = self.buffer_call(&call, None, &stated);
        // A type argument could decide the type of a literal, which is followed only for these.
        if stated.iter().any(Option::is_some) && function.gives != Gives::Chosen {
            let ty = result.ty.clone();
            result = self
                .ir()
                .opaque("a call with type arguments", vec![result], ty);
        }
        if found.may_be_hidden {
            let written = ForeignCall {
                path,
                meant: &meant,
                operands: call.arguments.into_iter().zip(types).collect(),
                chosen: (function.gives == Gives::Chosen).then(|| result.ty.clone()),
            };
            let check = self.prober().foreign_function_check(&written);
            self.types().claim(ClaimSubject::Function, check);
        }
        Some(result)
    }

    /// As in `Luma([level])`.
    fn pixel_constructor(
        &mut self,
        call: &syn::ExprCall,
        path: &syn::Path,
        found: &ValuePath,
    ) -> Option<TypedExpr> {
        let foreign = self.types().foreign(&found.def).filter(|it| it.is_tested)?;
        let ((_, TypeItem::Pixel(count)), [argument]) = (
            imageproc::type_at(&foreign.path)?,
            &Vec::from_iter(&call.args)[..],
        ) else {
            return None;
        };
        let last = &path.segments[path.segments.len() - 1];
        let sample = match type_arguments(&last.arguments)[..] {
            [] | [syn::Type::Infer(_)] => self.inference.variable(call, TypeVarKind::Sample),
            [stated, ..] => self.types().lower_type(stated),
        };
        let (array, channels) = (
            RustType::Array(Box::new(sample.clone()), Some(count)),
            self.expr(argument),
        );
        let channels = self.ir().coerce(channels, &array);
        if found.may_be_hidden {
            let written = ForeignCall {
                path,
                meant: &foreign.path,
                operands: vec![(argument, vec![array])],
                chosen: None,
            };
            let check = self.prober().foreign_function_check(&written);
            self.types().claim(ClaimSubject::Function, check);
        }
        Some(
            self.ir()
                .parts(vec![channels], RustType::pixel(sample, count)),
        )
    }

    pub(super) fn note_buffer_call(&mut self, expr: &Expr, has_plain_result: bool) {
        self.hints.note_image_call(expr, has_plain_result);
        self.hints.note(expr, Hint::BufferCall);
    }

    /// A method such as `to_luma8`, on what is or may be a `DynamicImage`.
    pub fn conversion(&mut self, call: &syn::ExprMethodCall, expr: &Expr) -> Option<TypedExpr> {
        let name = call.method.to_string();
        let kind = name.strip_prefix("to_").or(name.strip_prefix("into_"))?;
        let &(_, channels, depth) = CONVERSIONS.iter().find(|it| it.0 == kind)?;
        if !call.args.is_empty() || self.items.may_have_method(&name, 0) {
            return None;
        }
        self.types().any_image_crate()?;
        let receiver = self.expr(&call.receiver);
        let Some((function, _)) =
            imageproc::functions_at(&format!("image::DynamicImage::{name}")).next()
        else {
            let (guess, pixel) = (
                self.inference.variable(call, TypeVarKind::Guess),
                RustType::pixel(RustType::of_depth(depth), channels),
            );
            self.inference
                .unify(&guess, &RustType::Image(Box::new(pixel)));
            let unknown = self.ir().unknown_call(&name, vec![receiver]);
            return Some(self.ir().retyped(unknown, guess));
        };
        let written = MethodCall {
            call,
            types: vec![receiver.ty.clone()],
        };
        let row = BufferCall {
            function,
            is_in_place: false,
            arguments: vec![&call.receiver],
            expr,
        };
        let (result, _) = self.buffer_call(&row, Some(receiver), &[]);
        self.claim_buffer_method(&written);
        Some(result)
    }

    pub fn claim_buffer_method(&mut self, written: &MethodCall) {
        for check in self.prober().buffer_method_checks(written) {
            self.types().claim(ClaimSubject::Method, check);
        }
    }

    /// An argument that is a reference to an image, as the place of that image.
    pub(super) fn image_argument(
        &mut self,
        argument: &Expr,
        pixels: Pixels,
        is_written: bool,
    ) -> (TypedExpr, RustType) {
        let value = self.expr(argument);
        let ty = value.ty.clone();
        self.ir().note_passed(&value, is_written);
        (self.as_image(value, argument, pixels), ty)
    }

    fn as_image(&mut self, value: TypedExpr, node: &Expr, pixels: Pixels) -> TypedExpr {
        let pixel = match pixels {
            Pixels::Any => self.types().unknown_pixel(node),
            Pixels::Channels(count) => {
                RustType::pixel(self.inference.variable(node, TypeVarKind::Sample), count)
            }
            Pixels::Grey => RustType::pixel(U8, 1),
            Pixels::Dynamic => dynamic_pixel(),
        };
        let own = self.type_of(&value);
        let may_be_dynamic = |it: &RustType| {
            it.channels().is_none() && matches!(own.referent(), RustType::View { .. })
        };
        match own.referent().buffer_pixel() {
            Some(own) if pixels == Pixels::Dynamic && !may_be_dynamic(own) => {
                self.ir().unknown("an image of this type", vec![value])
            }
            _ => self.ir().buffer(value, &pixel),
        }
    }

    /// Also gives the types of the arguments as written. That of a closure is its parameters and its result.
    fn buffer_call(
        &mut self,
        call: &BufferCall,
        mut receiver: Option<TypedExpr>,
        stated: &[Option<RustType>],
    ) -> (TypedExpr, Vec<Vec<RustType>>) {
        let BufferCall {
            function,
            is_in_place,
            expr,
            ..
        } = *call;
        self.note_buffer_call(expr, !is_in_place);
        let expand = match function.meaning {
            Meaning::Expand(expand) => expand,
            Meaning::Map(mapping) => return self.map_call(call, mapping),
        };
        let weight = match stated {
            [_, Some(stated), _] => stated.clone(),
            _ => self.inference.variable(expr, TypeVarKind::Weight),
        };
        let (mut operands, mut types) = (Vec::new(), Vec::new());
        for (&argument, &parameter) in call.arguments.iter().zip(function.parameters) {
            let (operand, ty) = match (parameter, receiver.take()) {
                (Parameter::Image(pixels), Some(receiver)) => {
                    (self.as_image(receiver, argument, pixels), UNIT)
                }
                (Parameter::Image(pixels), None) => {
                    self.image_argument(argument, pixels, is_in_place)
                }
                _ => self.other_argument(argument, parameter, &weight),
            };
            operands.push(operand);
            types.push(vec![ty]);
        }
        let pixel = self.ir().pixel_type(&operands[0]);
        let pixel = pixel.unwrap_or(RustType::Pixel(Box::new(RustType::Other)));
        let ty = match is_in_place {
            true => UNIT,
            false => self.result_type(call, pixel, stated.get(2).cloned().flatten()),
        };
        if is_in_place {
            let image = operands.remove(0);
            operands.insert(0, self.ir().borrow(image, true));
        }
        // Opaque code may have decided the type of literal weights.
        if !self.inference.is_certain(&weight)
            && function
                .parameters
                .iter()
                .any(|it| matches!(it, Parameter::Weights | Parameter::Kernel))
        {
            operands.push(
                self.ir()
                    .unknown("weights whose type is not stated", vec![]),
            );
        }
        let callee = Callee::Planes(PlaneFunction {
            library: &imageproc::LIBRARY,
            path: function.path,
            expand,
            releases: self.items.image_crates.releases,
            is_in_place,
            overflow: OVERFLOW,
        });
        (self.ir().call(callee, operands, ty), types)
    }

    fn other_argument(
        &mut self,
        argument: &Expr,
        parameter: Parameter,
        weight: &RustType,
    ) -> (TypedExpr, RustType) {
        let value = self.expr(argument);
        let (own, weight) = (value.ty.clone(), Box::new(weight.clone()));
        let wanted = match parameter {
            Parameter::Int(int) => RustType::Int(int),
            Parameter::F32 => RustType::Real(Int::U32),
            Parameter::Enum(path) => RustType::Foreign(path),
            Parameter::Weights => RustType::Array(weight, None).reference(false),
            Parameter::Kernel => RustType::Weights(weight),
            Parameter::Mask => {
                let mut ir = self.ir();
                let mask = ir.autoderef(value);
                return match ir.inference.unify(&mask.ty, &RustType::Foreign(MASK)) {
                    true => (ir.borrow(mask, false), own),
                    false => (ir.unknown("a mask of this type", vec![mask]), own),
                };
            }
            Parameter::Image(_) | Parameter::Closure => unreachable!("these are lowered elsewhere"),
        };
        if matches!(
            parameter,
            Parameter::Int(_) | Parameter::F32 | Parameter::Enum(_)
        ) {
            self.hints.note(argument, Hint::PlainArgument);
        }
        (self.ir().coerce(value, &wanted), own)
    }

    /// `pixel` is that of the first argument.
    fn result_type(
        &mut self,
        call: &BufferCall,
        pixel: RustType,
        chosen: Option<RustType>,
    ) -> RustType {
        let resolved = self.inference.resolved(&pixel);
        // An image whose pixel is not known is taken to have bytes.
        let (sample, channels) = resolved
            .channels()
            .map_or((U8, None), |it| (it.0.clone(), Some(it.1)));
        let pixel = match (call.function.gives, channels) {
            (Gives::Same, _) => pixel,
            (Gives::Channels(count), _) => RustType::pixel(sample, count),
            (Gives::Luma(depth), _) => RustType::pixel(RustType::of_depth(depth), 1),
            (Gives::Chosen, Some(count)) => {
                let inferred = self.inference.variable(call.expr, TypeVarKind::Sample);
                RustType::pixel(chosen.unwrap_or(inferred), count)
            }
            (Gives::Chosen, None) => self.types().unknown_pixel(call.expr),
            (Gives::Byte, _) => return U8,
            (Gives::Statistic(statistic), _) => {
                let format = resolved.format().filter(|it| it.depth != Depth::F32);
                let of = |it: crate::library::Format| {
                    RustType::Statistic(statistic, it.channels, it.depth.int())
                };
                return format.map_or(RustType::Other, of);
            }
            (Gives::Nothing | Gives::Mapped, _) => unreachable!("these are typed elsewhere"),
        };
        RustType::Image(Box::new(pixel))
    }
}
