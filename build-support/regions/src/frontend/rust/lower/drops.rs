//! Tells whether an expression may make a temporary with a significant drop, such as a lock's guard.
//! Hoisting would drop that temporary earlier.

use syn::Expr;
use syn::visit::{self, Visit};

use super::Lowerer;
use crate::frontend::rust::image::is_operation;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::types::RustType;

struct GuardSearch<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// Every call counts unless its result is known to be harmless. Otherwise names decide.
    is_strict: bool,
    found: bool,
}

impl Visit<'_> for GuardSearch<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let lowerer = &mut *self.lowerer;
        let is_variable =
            |name: &syn::Ident| lowerer.variables.look_up(&name.to_string()).is_some();
        self.found |= match expr {
            _ if lowerer.variables.hoisted(expr).is_some() => return,
            _ if lowerer.hints.has(expr, Hint::PlainResult) => false,
            Expr::MethodCall(it) if is_operation(&it.method.to_string(), it.args.len()) => {
                self.is_strict && !lowerer.hints.has(expr, Hint::ImageCall)
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Macro(_)
                if self.is_strict =>
            {
                !lowerer.hints.has(expr, Hint::TrivialDrop)
            }
            Expr::Call(call) => match &*call.func {
                Expr::Path(it) if !it.path.get_ident().is_some_and(is_variable) => {
                    lowerer.types().function_may_return_guard(&it.path)
                }
                _ => true,
            },
            Expr::MethodCall(it) => lowerer
                .types()
                .name_may_return_guard(&it.method.to_string()),
            _ => false,
        };
        visit::visit_expr(self, expr);
    }
}

impl Lowerer<'_> {
    /// Returns `false` only if the expression is known to make no such temporary.
    pub fn may_make_guard(&mut self, expr: &Expr) -> bool {
        self.search_for_guard(expr, true)
    }

    /// A guess from names and signatures. Where it says no, rustc has to confirm that.
    pub fn seems_to_make_guard(&mut self, expr: &Expr) -> bool {
        self.search_for_guard(expr, false)
    }

    fn search_for_guard(&mut self, expr: &Expr, is_strict: bool) -> bool {
        let first_claim = self.claims.count();
        let mut search = GuardSearch {
            lowerer: self,
            is_strict,
            found: false,
        };
        search.visit_expr(expr);
        search.lowerer.claims.take_since(first_claim);
        search.found
    }

    pub fn note_if_trivial_drop(&mut self, expr: &Expr, ty: &RustType) {
        use RustType::{Connexity, Kernel, Ref};
        if matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_))
            && !self.inference.is_guess(ty)
        {
            let ty = self.inference.resolved(ty);
            if ty.is_plain() || matches!(ty, Kernel | Connexity | Ref(..)) {
                self.hints.note(expr, Hint::TrivialDrop);
            }
        }
    }
}
