//! Calls: to the crate's own functions, to the runtime, and to a few of the standard library's.

use syn::Expr;

use super::Lowerer;
use crate::frontend::rust::ClaimSubject;
use crate::frontend::rust::builder::{Attempt, TypedExpr};
use crate::frontend::rust::claims::{MethodCall, Prober, SelfKind, Speller};
use crate::frontend::rust::image::{
    is_common_name, is_image_method, is_one_of, is_operation, writes_receiver,
};
use crate::frontend::rust::items::Def;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::{range_of, type_arguments, types_among};
use crate::frontend::rust::types::{NONE, OK, RustType, SOME, TypeVarKind, UNIT};
use crate::ir::{Callee, ExprKind, Intrinsic};
use crate::library::ApiMethod;

impl<'a> Lowerer<'a> {
    pub(super) fn prober(&self) -> Prober<'_, 'a> {
        Prober::new(Speller::new(&self.env, self.inference), &self.variables)
    }

    /// A call of the crate's function number `item`.
    pub(super) fn own_call(
        &mut self,
        item: usize,
        arguments: Vec<TypedExpr>,
        expr: &Expr,
    ) -> TypedExpr {
        let (parameters, result) = self.types().signature(item);
        if parameters.len() != arguments.len() {
            return self.ir().unknown("a call with these arguments", arguments);
        }
        let may_be_image = |it: &RustType| it.is_image() || matches!(it, RustType::Struct(_));
        if parameters.iter().any(|it| it.contains(&may_be_image)) {
            self.hints.note_image_call(expr, result.is_plain());
        }
        let pairs = arguments.into_iter().zip(&parameters);
        let arguments = pairs.map(|(it, ty)| self.ir().coerce(it, ty)).collect();
        let callee = Callee::Function(self.functions.request(item));
        self.ir().call(callee, arguments, result)
    }

    pub fn function_call(&mut self, call: &syn::ExprCall, expr: &Expr) -> TypedExpr {
        let is_variable = |name: &syn::Ident| self.variables.look_up(&name.to_string()).is_some();
        let path = match &*call.func {
            Expr::Path(it)
                if it.qself.is_none() && !it.path.get_ident().is_some_and(is_variable) =>
            {
                &it.path
            }
            callee => {
                let operands = self.exprs(std::iter::once(callee).chain(&call.args));
                return self.closure_call(operands, expr);
            }
        };
        let found = self.types().value_path(path);
        if let Some(result) = self.foreign_call(call, path, &found, expr) {
            return result;
        }
        let arguments = self.exprs(&call.args);
        let (owner, name) = (found.owner, &*found.name);
        let mut arguments = match self.ir().constructor(&owner, name, arguments) {
            Ok(made) => return made,
            Err(arguments) => arguments,
        };
        let count = arguments.len();
        if owner.is_number() && name == "from" && count == 1 {
            return self.ir().convert(arguments.remove(0), owner);
        }
        let is_bound = matches!(found.def.in_std().as_deref(), Some("cmp::min" | "cmp::max"))
            && !found.may_be_hidden;
        let is_integer = |it: &TypedExpr| matches!(self.type_of(it), RustType::Int(_));
        if count > 0
            && ((is_bound && is_integer(&arguments[0]))
                || (owner.is_number() && self.inference.unify(&arguments[0].ty, &owner)))
        {
            return self
                .ir()
                .number_method(name, arguments)
                .unwrap_or_else(|it| self.ir().unknown_call(name, it));
        }
        if owner.is_image() && !owner.is_buffer() && count > 0 && is_operation(name, count - 1) {
            let method = &path.segments[path.segments.len() - 1];
            return self.operation_by_path(&owner, method, arguments, expr);
        }
        if let (&Def::Variant(at, number), false) = (&found.def, found.may_be_hidden)
            && self
                .types()
                .variants(&RustType::Enum(at))
                .get(number)
                .is_some_and(|it| it.len() == count)
        {
            return self.ir().variant(&RustType::Enum(at), number, arguments);
        }
        // A remark names the crate, if it may be one of the workspace's.
        let is_local = |root: &String| {
            self.items.config.dependencies.iter().any(|it| {
                it.name == *root
                    && it.name != self.items.config.runtime
                    && it.release.as_ref().is_some_and(|it| !it.is_published)
            })
        };
        if let Def::External(path) = &found.def
            && path.len() > 1
            && is_local(&path[0])
        {
            return self.ir().unknown_call(&path.join("::"), arguments);
        }
        let may_be_own = matches!(
            owner,
            RustType::Other | RustType::Struct(_) | RustType::Enum(_)
        );
        if let Def::Function(item) = found.def
            && may_be_own
        {
            if found.may_be_hidden {
                let types = Vec::from_iter(arguments.iter().map(|it| it.ty.clone()));
                let check = self.prober().function_check(path, item, &call.args, &types);
                self.types().claim(ClaimSubject::Function, check);
            }
            return self.own_call(item, arguments, expr);
        }
        let mut ir = self.ir();
        match (found.def.in_std().as_deref(), count) {
            // A region never reaches an `Err`, so it does not matter if the name means another.
            (Some("Err"), 1) => ir.diverge("Err", arguments),
            _ if found.may_be_hidden => ir.unknown_call(name, arguments),
            (Some(variant @ ("Ok" | "Some")), 1)
                if !matches!(arguments[0].ty, RustType::Fallible(..) | RustType::Never) =>
            {
                let value = ir.value(arguments.remove(0));
                let success = if variant == "Ok" { OK } else { SOME };
                let ty = RustType::Fallible(Box::new(value.ty.clone()), success);
                ir.retyped(value, ty)
            }
            (Some("drop" | "mem::drop"), 1)
                if matches!(ir.type_of(&arguments[0]), RustType::Image(_)) =>
            {
                let value = Box::new(ir.value(arguments.remove(0)).expr);
                ir.node(ExprKind::Convert(value), UNIT)
            }
            (Some("mem::take"), 1)
                if matches!(ir.type_of(&arguments[0]).referent(), RustType::Optional(_)) =>
            {
                let ty = ir.type_of(&arguments[0]).referent().clone();
                arguments.push(ir.variant(&ty, NONE, vec![]));
                ir.swap_or_replace(false, arguments)
            }
            (Some("mem::swap"), 2) => ir.swap_or_replace(true, arguments),
            (Some("mem::replace"), 2) => ir.swap_or_replace(false, arguments),
            _ => ir.unknown_call(name, arguments),
        }
    }

    /// As in `Image::erode(&image, Eight, 1)`.
    fn operation_by_path(
        &mut self,
        owner: &RustType,
        method: &syn::PathSegment,
        mut operands: Vec<TypedExpr>,
        expr: &Expr,
    ) -> TypedExpr {
        let (name, mut ir) = (method.ident.to_string(), self.ir());
        ir.note_passed(&operands[0], writes_receiver(&name));
        let receiver = ir.operand(operands.remove(0));
        if let RustType::Image(pixel) | RustType::View { pixel, .. } = owner {
            let owned = RustType::Image(pixel.clone());
            ir.inference.unify(&receiver.ty, &owned);
        }
        operands.insert(0, receiver);
        let depth = ir.cast_depth(&method.ident, &type_arguments(&method.arguments));
        match ir.image_method(&name, depth, operands) {
            Ok(result) => {
                self.hints.note_image_call(expr, result.ty.is_plain());
                result
            }
            Err(operands) => ir.unknown_call(&name, operands),
        }
    }

    pub fn method_call(&mut self, call: &syn::ExprMethodCall, expr: &Expr) -> TypedExpr {
        if let [first, Expr::Closure(step)] = Vec::from_iter(&call.args)[..]
            && call.method == "fold"
            && step.inputs.len() == 2
            && self.variables.hoisted(&call.receiver).is_none()
        {
            let result = self.fold(&call.receiver, first, step);
            if let RustType::Image(_) = self.type_of(&result) {
                self.hints.note_image_call(expr, true);
            }
            return result;
        }
        if let Some(result) = self
            .pixel_consumer(call, expr)
            .or_else(|| self.conversion(call, expr))
            .or_else(|| self.pixel_method(call))
        {
            return result;
        }
        if self.hints.has(&*call.receiver, Hint::HasPayload) && self.is_option_method(call) {
            return self.option_method(call);
        }
        let (receivers_use, receiver) = (self.borrows.use_count(), self.expr(&call.receiver));
        let mut types = vec![receiver.ty.clone()];
        let mut operands = vec![self.ir().autoderef(receiver)];
        let (first_use, first_variable) = (self.borrows.use_count(), self.variables.count());
        operands.extend(self.exprs(&call.args));
        types.extend(operands[1..].iter().map(|it| it.ty.clone()));
        let written = MethodCall { call, types };

        self.note_if_buffer(&call.receiver, &operands[0]);
        if let RustType::Optional(_) = self.type_of(&operands[0]) {
            self.hints.note(&*call.receiver, Hint::HasPayload);
        }
        self.lend_to_receiver(&operands[0], first_use);
        let words = || self.env.file().words(&range_of(&call.receiver)).collect();
        (self.borrows).note_closure_arguments(first_variable, words, receivers_use..first_use);

        let own_text = range_of(&call.method).start..call.paren_token.span.close().byte_range().end;
        self.at(own_text, |this| {
            this.guess_receiver(call, &operands);
            let result = match this.known_method(call, operands) {
                Ok(result) => result,
                Err(operands) => return this.own_method(&written, operands, expr),
            };
            if !matches!(result.expr.kind, ExprKind::Opaque { .. }) {
                for check in this.prober().known_method_checks(&written) {
                    this.types().claim(ClaimSubject::Method, check);
                }
            }
            if let ExprKind::Call(Callee::Library(_), _) = result.expr.kind {
                this.hints.note_image_call(expr, false);
            }
            result
        })
    }

    pub fn note_if_buffer(&mut self, expr: &Expr, value: &TypedExpr) {
        if self.type_of(value).referent().is_buffer() {
            self.hints.note(expr, Hint::Buffer);
        }
        self.note_if_channels(expr, value);
    }

    /// A method may store references from its arguments, the uses from `first_use` on, in a receiver
    /// whose type holds references.
    fn lend_to_receiver(&mut self, receiver: &TypedExpr, first_use: usize) {
        let holds_references = |ty: &RustType| match ty {
            RustType::Struct(at) => self.items.structs[*at].0.generics.lifetimes().count() > 0,
            _ => matches!(ty, RustType::Ref(..) | RustType::View { .. }),
        };
        let ty = self.type_of(receiver);
        if let Some(var) = receiver.owner()
            && self.borrows[var].mutable
            && !ty.is_image()
            && ty.contains(&holds_references)
        {
            self.add_loans(var, first_use);
        }
    }

    /// Guesses that a receiver of unknown type is an image, if this call or a later one in its chain
    /// would make sense for nothing else.
    fn guess_receiver(&mut self, call: &syn::ExprMethodCall, operands: &[TypedExpr]) {
        let (name, count) = (&*call.method.to_string(), call.args.len());
        let is_runtime_type = |it: &RustType| it.is_image() || *it == RustType::Connexity;
        let is_evidence = !is_common_name(name)
            || (operands[1..].iter()).any(|it| self.type_of(it).contains(&is_runtime_type))
            || self.hints.has(call, Hint::UsedAsImage);
        if is_operation(name, count) && is_evidence && !self.items.may_have_method(name, count) {
            self.ir().guess_image(&operands[0]);
            if let Expr::MethodCall(earlier) = &*call.receiver {
                self.hints.note(earlier, Hint::UsedAsImage);
            }
        }
    }

    /// A method of the runtime or of the standard library.
    fn known_method(
        &mut self,
        call: &syn::ExprMethodCall,
        mut operands: Vec<TypedExpr>,
    ) -> Attempt {
        let (items, name, mut ir) = (self.items, &*call.method.to_string(), self.ir());
        match (ir.type_of(&operands[0]), name, call.args.len()) {
            (.., count) if items.trait_may_come_first(name, count) => Err(operands),
            (ty, ..) if ty.is_buffer() => ir.buffer_method(name, operands),
            (ty, ..) if ty.is_image() => {
                let given = call.turbofish.as_ref().map(types_among).unwrap_or_default();
                let depth = ir.cast_depth(&call.method, &given);
                ir.image_method(name, depth, operands)
            }
            (.., count) if items.traits.have_method(name, count) => Err(operands),
            (RustType::Kernel, _, 0) if is_one_of(name, &[ApiMethod::Mirror]) => {
                Ok(ir.mirrored(operands.remove(0)))
            }
            (RustType::Pixel(_), "channels", 0) => {
                let channels = ir.channels_of(operands.remove(0));
                Ok(ir.borrow(channels, false))
            }
            (ty, "into", 0) if ty.is_number() => {
                let wanted = ir.inference.variable(&call.method, TypeVarKind::Guess);
                let converted = ir.convert(operands.remove(0), ir.inference.resolved(&wanted));
                Ok(ir.retyped(converted, wanted))
            }
            (ty, ..) if ty.is_number() => ir.number_method(name, operands),
            (RustType::Fallible(..), "unwrap", 0) | (RustType::Fallible(..), "expect", 1)
                if call.args.iter().all(|it| matches!(it, Expr::Lit(_))) =>
            {
                Ok(ir.unwrap(operands.remove(0)))
            }
            (RustType::Array(..), "len", 0) => {
                let array = vec![ir.borrow(operands.remove(0), false)];
                Ok(ir.intrinsic(Intrinsic::Length, array, ir.env.usize()))
            }
            _ => Err(operands),
        }
    }

    /// A method from one of the crate's `impl`s, or else an unknown call.
    fn own_method(
        &mut self,
        written: &MethodCall,
        mut operands: Vec<TypedExpr>,
        expr: &Expr,
    ) -> TypedExpr {
        let (name, owner) = (
            &*written.call.method.to_string(),
            self.type_of(&operands[0]),
        );
        let is_hidden = owner.is_image() && is_image_method(name, operands.len() - 1);
        if owner.is_known()
            && !is_hidden
            && let Def::Function(item) = self.types().associated(&owner, name)
            && let Some(receiver) = self.items.functions[item].0.signature.receiver()
        {
            let mut takes = SelfKind::Value;
            if let syn::ReceiverKind::Reference(.., unique) = &receiver.kind {
                let borrowed = self.ir().borrow(operands.remove(0), unique.is_some());
                operands.insert(0, borrowed);
                takes = SelfKind::reference(unique.is_some());
            }
            let result = self.own_call(item, operands, expr);
            if !self.items.is_from_trait(name, &Def::Function(item))
                && let Some(check) = self.prober().own_method_check(written, takes)
                && (self.env.scope_of_unread_traits().is_some()
                    || !self.types().lacks_foreign_impl(&owner, None))
            {
                self.types().claim(ClaimSubject::Method, check);
            }
            return result;
        }
        self.ir().unknown_call(name, operands)
    }
}
