//! Functions and their parameters.

use std::collections::HashMap;

use super::Lowerer;
use crate::frontend::rust::FunctionSource;
use crate::frontend::rust::state::{Env, Hint};
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::{RustType, TypeVarKind, UNIT};
use crate::ir::{FnId, Function, StmtKind, Ty, VarId};

/// The functions to lower: the marked ones, and then each that is found to be called.
#[derive(Default)]
pub struct FunctionQueue {
    /// The number among the crate's items of each function.
    items: Vec<usize>,
    ids: HashMap<usize, FnId>,
    done: Vec<(Function, FunctionSource)>,
}

impl FunctionQueue {
    pub fn request(&mut self, item: usize) -> FnId {
        *self.ids.entry(item).or_insert_with(|| {
            self.items.push(item);
            FnId(self.items.len() - 1)
        })
    }

    /// The first function that is not lowered yet.
    pub fn next(&self) -> Option<(usize, FnId)> {
        let id = FnId(self.done.len());
        Some((*self.items.get(id.0)?, id))
    }

    pub fn finish(self) -> (Vec<Function>, Vec<FunctionSource>) {
        self.done.into_iter().unzip()
    }
}

impl Lowerer<'_> {
    pub fn function(&mut self, item: usize, id: FnId) {
        let items = self.items;
        let (function, context) = &items.functions[item];
        let (signature, file) = (function.signature, &items.files[context.file]);
        let body_range = function.body.brace_token.span.join().byte_range();
        let names_lazy_type = items.lazy.has_any(file.words(&function.range()))
            || (signature.inputs.iter()).any(|it| items.lazy.has_parameter(it, context));
        self.env = Env::of_function(items, item, id);
        self.points.enter_function(context.file, body_range.clone());
        self.borrows.enter_function(names_lazy_type);

        let (start, first_variable) = (self.points.start(), self.variables.count());
        let (types, result) = self.types().signature(item);
        let mut inlinable = types.iter().chain([&result]).all(RustType::is_known);
        let success = match result {
            RustType::Fallible(_, success) => Some(success),
            _ => None,
        };
        let (mut params, returned) = (Vec::new(), self.types().ir_type(&result));
        let mut has_no_value = false;
        let mut body = self.in_function_body(function, start, result, |this| {
            this.scope(|this| {
                params = this.parameters(signature, types);
                let (ty, var) = this.stmts(function.body);
                inlinable &= this.fits_result(&ty);
                has_no_value = ty == UNIT;
                if let Some(var) = var {
                    let (start, value) = (this.points.start(), this.load_variable(var));
                    this.emit(start, StmtKind::Return(Some(value.expr)));
                }
            })
        });
        let span = self.points.span_from(start);
        body.span = span;
        let has_proxies = self.variables.end_function();

        // For these mistakes rustc has hints that inserted code would hide.
        let drops_result = matches!(function.body.stmts.last(), Some(syn::Stmt::Expr(last, Some(_))) if self.hints.has(last, Hint::ImageCall));
        let is_wrong = self.variables.take_typo()
            || (drops_result && has_no_value && !matches!(returned, Ty::Void | Ty::Other));
        let has_macros = file.has_word(&body_range, "macro_rules");
        let is_around = |&scope: &usize| items.is_within(context.scope, scope);
        let source = FunctionSource {
            name: self.at(range_of(&signature.ident), |this| this.points.span()),
            marked: context.marked,
            uneditable: is_wrong
                || has_macros
                || context.may_change_late
                || signature.constness.is_some(),
            file: context.file,
            body: body_range,
            scopes: (0..items.scopes.len()).filter(is_around).collect(),
            success,
            result: returned,
            variables: first_variable..self.variables.count(),
        };
        let function = Function {
            params,
            body: Ok(body),
            called_unseen: true,
            inlinable: inlinable && !has_proxies && !context.may_change,
            ..Function::new(signature.ident.to_string(), span)
        };
        self.functions.done.push((function, source));
    }

    /// Whether a value of this type is the function's result without a conversion.
    pub fn fits_result(&mut self, ty: &RustType) -> bool {
        !self.inference.is_open_guess(ty) && self.inference.unify(ty, self.env.result())
    }

    /// Returns the variables that the arguments go to, and emits the code for their patterns.
    fn parameters(&mut self, signature: &syn::Signature, types: Vec<RustType>) -> Vec<VarId> {
        let (mut params, mut patterns) = (Vec::new(), Vec::new());
        for (input, mut ty) in signature.inputs.iter().zip(types) {
            let binding = match input {
                syn::FnArg::Receiver(it) => Ok((
                    syn::Ident::new("self", it.self_token.span),
                    it.mutability.is_some(),
                )),
                syn::FnArg::Typed(typed) => match &*typed.pat {
                    syn::Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                        Ok((it.ident.clone(), it.mutability.is_some()))
                    }
                    pattern => Err(pattern),
                },
            };
            let is_struct = matches!(ty, RustType::Struct(_));
            if !ty.is_known() && binding.is_ok() {
                ty = self.inference.variable(input, TypeVarKind::Guess);
            }
            if let syn::FnArg::Typed(typed) = input
                && let Some(image) = self.types().held_image(&typed.ty)
            {
                self.inference.unify(&ty, &image);
            }
            let name = binding.as_ref().map(|it| it.0.to_string());
            let var = self.ir().new_variable(name.unwrap_or_default(), ty, None);
            match binding {
                Ok((name, mutable)) => self.borrows.note_name(var, &name, mutable),
                Err(pattern) => patterns.push((pattern, var)),
            }
            let words = Vec::from_iter(self.env.file().words(&range_of(input)));
            let is_lazy = self.items.lazy.has_parameter(input, self.env.context());
            self.borrows
                .note_parameter(var, input, &words, is_struct, is_lazy);
            params.push(var);
        }
        self.variables.open_scopes(&params, self.points.start());
        for (pattern, var) in patterns {
            let (start, whole) = (self.points.start(), self.ir().variable(var));
            let vars = self.bind_pattern(pattern, whole);
            self.emit(start, StmtKind::Declare(vars));
        }
        params
    }
}
