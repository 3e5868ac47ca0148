//! Calls: to the crate's own functions, and to the few of the standard library that are followed.

use super::Lowerer;
use super::image::{is_operation, writes_receiver};
use super::infer::{Kind, OK, SOME, Type, UNIT};
use super::items::{Def, Namespace};
use super::probes::{Arguments, MethodCall, Takes};
use super::term::{Term, address_of, range_of};
use super::types::{type_arguments, types_among};
use crate::ir::{Callee, ExprKind, Intrinsic, Returns};

impl Lowerer<'_> {
    /// Whether an earlier pass found this to be a call that may compute on images.
    pub fn is_image_call(&self, expr: &syn::Expr) -> bool {
        self.memory.image_calls.contains(&address_of(expr))
    }

    /// `gives_plain` is set for a call that is no operation, but can be taken out of its statement.
    pub fn note_image_call(&mut self, expr: &syn::Expr, gives_plain: bool) {
        let address = address_of(expr);
        if self.memory.image_calls.insert(address)
            | (gives_plain && self.memory.plain_calls.insert(address))
        {
            self.inference.note_change();
        }
    }

    pub fn unknown_call(&mut self, name: String, inside: Vec<Term>) -> Term {
        let inside = self.opaque("a call", inside, Type::Other);
        let callee = Callee::Unknown {
            name: Some(name),
            returns: Returns::Once,
        };
        self.call(callee, vec![inside], Type::Other)
    }

    fn own_call(&mut self, item: usize, arguments: Vec<Term>, expr: &syn::Expr) -> Term {
        let (parameters, result) = self.signature(item);
        if parameters.len() != arguments.len() {
            return self.opaque("a call with these arguments", arguments, Type::Other);
        }
        let is_image =
            |it: &Type| matches!(it, Type::Image(_) | Type::View { .. } | Type::Struct(_));
        if parameters.iter().any(|it| it.contains(&is_image)) {
            self.note_image_call(expr, result.is_plain());
        }
        let pairs = arguments.into_iter().zip(&parameters);
        let args = pairs
            .map(|(argument, ty)| self.coerced(argument, ty))
            .collect();
        let callee = Callee::Function(self.function_id(item));
        self.call(callee, args, result)
    }

    pub fn function_call(&mut self, call: &syn::ExprCall, expr: &syn::Expr) -> Term {
        let is_local = |path: &syn::Path| {
            path.get_ident()
                .is_some_and(|it| self.look_up(&it.to_string()).is_some())
        };
        let path = match &*call.func {
            syn::Expr::Path(it) if it.qself.is_none() && !is_local(&it.path) => &it.path,
            callee => {
                let inside = self.exprs(std::iter::once(callee).chain(&call.args));
                return self.closure_call(inside, expr);
            }
        };
        let length = path.segments.len();
        let name = path.segments[length - 1].ident.to_string();
        let owner = if length > 1 {
            self.type_at(path, length - 1)
        } else {
            Type::Other
        };
        let arguments = self.exprs(&call.args);
        let mut arguments = match self.constructor(&owner, &name, arguments) {
            Ok(made) => return made,
            Err(arguments) => arguments,
        };
        let def = match owner {
            Type::Other => self.called(path, &call.args, &arguments),
            Type::Int(_) | Type::Real(_) if name == "from" && arguments.len() == 1 => {
                return self.converted(arguments.remove(0), owner);
            }
            Type::Struct(_) | Type::Enum(_) => self.associated(&owner, &name),
            Type::Image(_) | Type::View { .. }
                if !arguments.is_empty() && is_operation(&name, arguments.len() - 1) =>
            {
                return self.operation_by_path(&owner, &path.segments[length - 1], arguments, expr);
            }
            _ => Def::Unknown,
        };
        match (&def, def.in_std().as_deref(), arguments.len()) {
            (&Def::Function(item), ..) => self.own_call(item, arguments, expr),
            (_, Some("Err"), 1) => self.giving_up("Err", arguments),
            (_, Some(variant @ ("Ok" | "Some")), 1)
                if !matches!(arguments[0].ty, Type::Fallible(..) | Type::Never) =>
            {
                let value = self.value(arguments.remove(0));
                let ty = Type::Fallible(
                    Box::new(value.ty.clone()),
                    if variant == "Ok" { OK } else { SOME },
                );
                self.retyped(value, ty)
            }
            (_, Some("drop" | "mem::drop"), 1)
                if matches!(self.type_of(&arguments[0]), Type::Image(_)) =>
            {
                let value = Box::new(self.value(arguments.remove(0)).expr);
                self.term(ExprKind::Convert(value), UNIT)
            }
            (_, Some(which @ ("mem::swap" | "mem::replace")), 2) => {
                self.exchange(which == "mem::swap", arguments)
            }
            _ => self.unknown_call(name, arguments),
        }
    }

    /// What a call by a path that starts with no type means.
    fn called(&mut self, path: &syn::Path, written: &Arguments, arguments: &[Term]) -> Def {
        let (items, length) = (self.items, path.segments.len());
        match items.resolve(path, length, Namespace::Values, &self.context) {
            (Def::Function(item), true) => {
                self.claim_function(path, item, written, arguments);
                Def::Function(item)
            }
            // A region never takes the way to an `Err`, whatever that is.
            (def, true) if def.in_std().as_deref() != Some("Err") => Def::Unknown,
            (def, _) => def,
        }
    }

    /// As in `Image::erode(&image, Eight, 1)`.
    fn operation_by_path(
        &mut self,
        owner: &Type,
        method: &syn::PathSegment,
        mut operands: Vec<Term>,
        expr: &syn::Expr,
    ) -> Term {
        let name = method.ident.to_string();
        self.note_passed(&operands[0], writes_receiver(&name));
        let receiver = self.operand(operands.remove(0));
        if let Type::Image(pixel) | Type::View { pixel, .. } = owner {
            self.inference
                .unify(&receiver.ty, &Type::Image(pixel.clone()));
        }
        operands.insert(0, receiver);
        let depth = self.cast_depth(&method.ident, &type_arguments(&method.arguments));
        match self.image_method(&name, depth, operands) {
            Ok(result) => {
                self.note_image_call(expr, result.ty.is_plain());
                result
            }
            Err(operands) => self.unknown_call(name, operands),
        }
    }

    pub fn method_call(&mut self, call: &syn::ExprMethodCall, expr: &syn::Expr) -> Term {
        if let ("fold", [first, syn::Expr::Closure(step)]) =
            (&*call.method.to_string(), &Vec::from_iter(&call.args)[..])
            && step.inputs.len() == 2
            && !self.hoisted.contains_key(&address_of(&*call.receiver))
        {
            let result = self.fold(&call.receiver, first, step);
            if let Type::Image(_) = self.type_of(&result) {
                self.note_image_call(expr, true);
            }
            return result;
        }
        let receiver_mention = self.lowered.mentions.len();
        let receiver = self.expr(&call.receiver);
        let mut types = vec![receiver.ty.clone()];
        let mut operands = vec![self.peeled(receiver)];
        let (first_mention, first_local) = (self.lowered.mentions.len(), self.lowered.locals.len());
        operands.extend(self.exprs(&call.args));
        types.extend(operands[1..].iter().map(|it| it.ty.clone()));
        let written = MethodCall { call, types };
        self.lend_to_receiver(&operands[0], first_mention);
        self.lend_to_closures(&call.receiver, receiver_mention..first_mention, first_local);
        let name = call.method.to_string();
        let own_text = range_of(&call.method).start..call.paren_token.span.close().byte_range().end;
        self.at(own_text, |this| {
            this.guess_receiver(call, &operands);
            let operands = match this.known_method(call, &name, operands) {
                Ok(result) => {
                    if !matches!(result.expr.kind, ExprKind::Opaque { .. }) {
                        this.claim_known_method(&written);
                    }
                    if matches!(result.expr.kind, ExprKind::Call(Callee::Image(_), _)) {
                        this.note_image_call(expr, false);
                    }
                    return result;
                }
                Err(operands) => operands,
            };
            this.own_method(&written, operands, expr)
        })
    }

    /// A method of the runtime or of the standard library. Gives the operands back for any other.
    fn known_method(
        &mut self,
        call: &syn::ExprMethodCall,
        name: &str,
        mut operands: Vec<Term>,
    ) -> Result<Term, Vec<Term>> {
        let has_rival = self.items.traits.have_method(name, call.args.len());
        match (self.type_of(&operands[0]), name, operands.len()) {
            _ if self.items.trait_may_come_first(name, call.args.len()) => Err(operands),
            (Type::Image(_) | Type::View { .. }, ..) => {
                let given = call.turbofish.as_ref().map(types_among).unwrap_or_default();
                let depth = self.cast_depth(&call.method, &given);
                self.image_method(name, depth, operands)
            }
            _ if has_rival => Err(operands),
            (Type::Kernel, "mirrored", 1) => Ok(self.mirrored(operands.remove(0))),
            (Type::Int(_) | Type::Real(_), "into", 1) => {
                let wanted = self.inference.variable(&call.method, Kind::Guess);
                let converted = self.converted(operands.remove(0), self.inference.settled(&wanted));
                Ok(self.retyped(converted, wanted))
            }
            (Type::Int(_) | Type::Real(_), ..) => self.number_method(name, operands),
            (Type::Fallible(..), "unwrap", 1) | (Type::Fallible(..), "expect", 2)
                if call.args.iter().all(|it| matches!(it, syn::Expr::Lit(_))) =>
            {
                Ok(self.succeeded(operands.remove(0)))
            }
            (Type::Array(..), "len", 1) => {
                let array = vec![self.borrow(operands.remove(0), false)];
                Ok(self.intrinsic(Intrinsic::Length, array, Type::Int(self.size_type())))
            }
            _ => Err(operands),
        }
    }

    fn own_method(
        &mut self,
        written: &MethodCall,
        mut operands: Vec<Term>,
        expr: &syn::Expr,
    ) -> Term {
        let name = &*written.call.method.to_string();
        let ty = operands[0].ty.clone();
        // An image has methods of its own that are not followed, and they come before a trait's.
        let is_hidden = self.pixel_type(&operands[0]).is_some()
            && (is_operation(name, operands.len() - 1)
                || IMAGE_METHODS.split_whitespace().any(|it| it == name));
        let item = match self.inference.settled(&ty).is_known() && !is_hidden {
            true => self.associated(&ty, name),
            false => Def::Unknown,
        };
        let Def::Function(item) = item else {
            return self.unknown_call(name.to_owned(), operands);
        };
        let Some(receiver) = self.items.functions[item].0.signature.receiver() else {
            return self.unknown_call(name.to_owned(), operands);
        };
        let mut takes = Takes::Value;
        if let syn::ReceiverKind::Reference(.., unique) = &receiver.kind {
            let borrowed = self.borrow(operands.remove(0), unique.is_some());
            operands.insert(0, borrowed);
            takes = Takes::reference(unique.is_some());
        }
        let result = self.own_call(item, operands, expr);
        if !self.is_from_trait(name, &Def::Function(item)) {
            self.claim_own_method(written, takes);
        }
        result
    }
}

/// The methods of an image that run no operation.
const IMAGE_METHODS: &str = "as_c as_c_mut as_raw as_raw_mut as_view as_view_mut clone dimensions \
    draw_circle draw_disc draw_filled_rect draw_line draw_rect enumerate_pixels get_pixel height \
    into_raw pixels pixels_mut put_pixel rows rows_mut save stride to_image view view_mut width";
