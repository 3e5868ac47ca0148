//! Closures. Each is opaque where it is written, and some are followed where they are called.

use super::infer::{Kind, Type};
use super::items::Context;
use super::stmt::statement;
use super::term::{Term, address_of, range_of};
use super::{Event, Lowerer};
use crate::ir::{ExprKind, StmtKind, VarId};

/// A closure that only reads what it captures, and what it can name.
#[derive(Clone)]
pub(super) struct Callable<'a> {
    closure: &'a syn::ExprClosure,
    context: Context<'a>,
    names: Vec<(String, VarId)>,
}

impl Lowerer<'_> {
    pub fn closure(&mut self, closure: &syn::ExprClosure) -> Term {
        let (result, first_mention) = (self.result.take(), self.lowered.mentions.len());
        let calls = self.repeated("a closure", vec![], |this| {
            let first = this.lowered.locals.len();
            let start = this.tick(range_of(closure).start);
            let inputs = closure.inputs.iter();
            let mut stmts =
                Vec::from_iter(inputs.map(|it| this.unknown_names(it, vec![], first_mention)));
            // The arguments may be anything.
            for local in &mut this.lowered.locals[first..] {
                local.frozen = false;
            }
            stmts.push(this.synthetic(|this| {
                let body = this.closure_body(closure, start, |this| this.in_place(&closure.body));
                this.inference.escape(&body.ty);
                statement(body.expr)
            }));
            stmts
        });
        self.result = result;
        // What it captures may change at any later time.
        let mut inside = Vec::new();
        for var in self.captured_since(first_mention) {
            self.lowered.locals[var.0].captured = true;
            let expr = self.variable(var).expr;
            inside.push(Term {
                expr,
                ty: Type::Other,
            });
        }
        inside.push(calls);
        self.opaque("a closure", inside, Type::Other)
    }

    /// The variables in scope that the mentions from number `first` on name.
    fn captured_since(&self, first: usize) -> Vec<VarId> {
        let mentions = &self.lowered.mentions[first..];
        let vars = self.names.iter().map(|it| it.1);
        let captured = vars.filter(|&var| mentions.iter().any(|it| it.path.var == var));
        captured.collect()
    }

    /// Notes that `var` holds a closure that was lowered from mention number `first` on. A region
    /// may follow its calls if it can read what the closure has captured, and would find the same.
    pub fn note_closure(&mut self, var: VarId, closure: &syn::ExprClosure, first: usize) {
        let is_stable = |captured: &VarId| {
            let local = &self.lowered.locals[captured.0];
            let ty = &self.variable_types[captured.0];
            let is_readable = match self.inference.settled(ty) {
                // Any other value of unknown type may have been moved into the closure.
                _ if self.inference.is_guess(ty) => {
                    closure.capture.is_none() && self.closures.contains_key(captured)
                }
                Type::Int(_) | Type::Real(_) | Type::Kernel | Type::Connexity => true,
                Type::Ref(_, unique) => !unique,
                Type::Image(_) => closure.capture.is_none(),
                _ => false,
            };
            is_readable && !local.mutable && local.ticks_of(Event::Moved).next().is_none()
        };
        let range = range_of(closure);
        let may_leave = |word| matches!(word, "return" | "?" | "async");
        if let Some(&closure) = self.items.closures.get(&address_of(closure))
            && !self.lowered.locals[var.0].mutable
            && self.captured_since(first).iter().all(is_stable)
            && !self.file().words(&range).any(may_leave)
        {
            let callable = Callable {
                closure,
                context: self.context.clone(),
                names: self.names.clone(),
            };
            self.closures.insert(var, callable);
        }
    }

    /// A call of anything but an item. `operands` start with the callee.
    pub fn closure_call(&mut self, mut operands: Vec<Term>, expr: &syn::Expr) -> Term {
        let known = Self::owner(&operands[0].expr).and_then(|var| self.closures.get(&var));
        let known = known.filter(|it| it.closure.inputs.len() + 1 == operands.len());
        let Some(callable) = known.cloned() else {
            return self.opaque("a call of a closure", operands, Type::Other);
        };
        let (callee, closure) = (operands.remove(0), callable.closure);
        let arguments = operands.into_iter().zip(&closure.inputs);
        let arguments = Vec::from_iter(arguments.map(|(value, pattern)| {
            let value = self.value(value);
            // Another call may decide the type of a literal.
            let parameter = self.inference.variable(pattern, Kind::Guess);
            if let Type::Int(_) | Type::Real(_) = self.type_of(&value) {
                self.inference.unify(&value.ty, &parameter);
            }
            (pattern, value)
        }));
        let takes_image = arguments
            .iter()
            .any(|it| self.type_of(&it.1).contains(&Type::is_image));
        let result = self.elsewhere(&callable.context, None, |this| {
            this.names = callable.names;
            Some(this.inlined(closure, arguments))
        });
        let copy = result.as_ref().and_then(|it| match &it.expr.kind {
            ExprKind::Block(body) => Some(body.span),
            _ => None,
        });
        self.lowered.inlined.extend(copy);
        match result {
            Some(result) if self.inference.is_certain(&result.ty) => {
                if takes_image {
                    self.note_image_call(expr, self.type_of(&result).is_plain());
                }
                result
            }
            result => {
                let inside = result.into_iter().chain([callee]).collect();
                self.opaque("a call of this closure", inside, Type::Other)
            }
        }
    }

    fn inlined(&mut self, closure: &syn::ExprClosure, arguments: Vec<(&syn::Pat, Term)>) -> Term {
        self.valued(|this, stmts| {
            for (pattern, value) in arguments {
                stmts.push(this.synthetic(|this| {
                    let vars = this.bind_typed(pattern, value);
                    this.open_scopes(&vars);
                    StmtKind::Declare(vars)
                }));
            }
            this.tail(range_of(&closure.body), stmts, |this| {
                let value = this.whole_expr(&closure.body);
                match &closure.output {
                    syn::ReturnType::Type(_, ty) => {
                        let ty = this.written(ty);
                        this.coerced(value, &ty)
                    }
                    syn::ReturnType::Default => value,
                }
            })
        })
    }
}
