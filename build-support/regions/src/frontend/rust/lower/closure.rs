//! Closures. Each is opaque where it is written, and some are inlined where they are called.

use std::collections::HashMap;

use super::Lowerer;
use super::statements::as_statement;
use crate::frontend::rust::VariableEvent;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::ItemContext;
use crate::frontend::rust::syntax::{address_of, range_of};
use crate::frontend::rust::types::{RustType, TypeVarKind};
use crate::ir::{ExprKind, StmtKind, VarId};

/// The closures that can be inlined, by the variable that holds each.
#[derive(Default)]
pub struct KnownClosures<'a>(HashMap<VarId, KnownClosure<'a>>);

#[derive(Clone)]
struct KnownClosure<'a> {
    closure: &'a syn::ExprClosure,
    context: ItemContext<'a>,
    in_scope: Vec<VarId>,
}

impl KnownClosures<'_> {
    pub fn forget(&mut self) {
        self.0.clear();
    }
}

impl Lowerer<'_> {
    /// A closure where it is written: a body that runs an unknown number of times.
    pub fn closure(&mut self, closure: &syn::ExprClosure) -> TypedExpr {
        let first_use = self.borrows.use_count();
        let calls = self.opaque_loop("a closure", |this| {
            let first_variable = this.variables.count();
            let closure_start = this.points.add(range_of(closure).start);
            for input in &closure.inputs {
                this.declare(first_use, |this| this.bind_unknown(input, vec![]));
            }
            this.borrows.note_closure_parameters(first_variable);
            let start = this.points.start();
            let body =
                this.in_closure_body(closure, closure_start, |this| this.in_place(&closure.body));
            this.inference.escape(&body.ty);
            this.emit(start, as_statement(body.expr));
        });
        // It may change what it captures at any later time, but decides none of their types.
        let mut operands = Vec::new();
        for var in self.captured_since(first_use) {
            self.borrows.note_captured(var);
            let (expr, ty) = (self.ir().variable(var).expr, RustType::Other);
            operands.push(TypedExpr { expr, ty });
        }
        operands.push(calls);
        self.ir().unknown("a closure", operands)
    }

    /// The variables in scope that are used from `first_use` on.
    pub(super) fn captured_since(&self, first_use: usize) -> Vec<VarId> {
        let vars = self.variables.in_scope().iter().copied();
        Vec::from_iter(vars.filter(|&var| self.borrows.is_used_since(var, first_use)))
    }

    /// Notes that `var` holds a closure whose uses start at `first_use`. It can be inlined if each
    /// variable that it captures can still be read at the call, and has the same value there.
    pub fn note_closure(&mut self, var: VarId, closure: &syn::ExprClosure, first_use: usize) {
        let is_move = closure.capture.is_some();
        let is_stable = |&captured: &VarId| {
            let (local, ty) = (&self.borrows[captured], self.variables.ty(captured));
            let is_readable = match self.inference.resolved(ty) {
                // Any other value of unknown type may have been moved into the closure.
                _ if self.inference.is_guess(ty) => {
                    !is_move && self.closures.0.contains_key(&captured)
                }
                RustType::Int(_) | RustType::Real(_) | RustType::Kernel | RustType::Connexity => {
                    true
                }
                RustType::Ref(_, unique) => !unique,
                RustType::Image(_) => !is_move,
                _ => false,
            };
            is_readable && !local.mutable && local.points_of(VariableEvent::Moved).next().is_none()
        };
        let may_leave = |word| matches!(word, "return" | "?" | "async");
        if let Some(&closure) = self.items.closures.get(&address_of(closure))
            && !self.borrows[var].mutable
            && self.captured_since(first_use).iter().all(is_stable)
            && !self.env.file().words(&range_of(closure)).any(may_leave)
        {
            let known = KnownClosure {
                closure,
                context: self.env.context().clone(),
                in_scope: self.variables.in_scope().to_vec(),
            };
            self.closures.0.insert(var, known);
        }
    }

    /// A call of anything but an item. `operands` start with the callee.
    pub fn closure_call(&mut self, mut operands: Vec<TypedExpr>, expr: &syn::Expr) -> TypedExpr {
        let known = operands[0].owner().and_then(|it| self.closures.0.get(&it));
        let known = known.filter(|it| it.closure.inputs.len() + 1 == operands.len());
        let Some(known) = known.cloned() else {
            return self.ir().unknown("a call of a closure", operands);
        };
        let (callee, mut arguments) = (operands.remove(0), Vec::new());
        for (value, pattern) in operands.into_iter().zip(&known.closure.inputs) {
            let value = self.ir().value(value);
            // Another call may decide the type of a literal.
            let parameter = self.inference.variable(pattern, TypeVarKind::Guess);
            if self.type_of(&value).is_number() {
                self.inference.unify(&value.ty, &parameter);
            }
            arguments.push(value);
        }
        let takes_image = arguments
            .iter()
            .any(|it| self.type_of(it).contains(&RustType::is_image));
        let result = self.inline(&known.context, known.in_scope, |this| {
            this.inlined_body(known.closure, arguments)
        });
        if let Some(ExprKind::Block(body)) = result.as_ref().map(|it| &it.expr.kind) {
            self.statements.note_inlined_closure(body.span);
        }
        match result {
            Some(result) if self.inference.is_certain(&result.ty) => {
                if takes_image {
                    let is_plain = self.type_of(&result).is_plain();
                    self.hints.note_image_call(expr, is_plain);
                }
                result
            }
            result => {
                let operands = result.into_iter().chain([callee]).collect();
                self.ir().unknown("a call of this closure", operands)
            }
        }
    }

    pub(super) fn inlined_body(
        &mut self,
        closure: &syn::ExprClosure,
        arguments: Vec<TypedExpr>,
    ) -> TypedExpr {
        self.block_expr(|this| {
            for (pattern, value) in closure.inputs.iter().zip(arguments) {
                let (start, vars) = (this.points.start(), this.bind_pattern(pattern, value));
                this.emit(start, StmtKind::Declare(vars));
            }
            this.tail(range_of(&closure.body), |this| {
                let value = this.whole_expr(&closure.body);
                let syn::ReturnType::Type(_, ty) = &closure.output else {
                    return value;
                };
                let ty = this.types().lower_type(ty);
                this.ir().coerce(value, &ty)
            })
        })
    }
}
