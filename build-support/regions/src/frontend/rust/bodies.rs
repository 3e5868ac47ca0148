//! The bodies of functions and closures. One whose regions need proofs is written twice, with them
//! and as it was, and the proofs choose.

use std::ops::Range;

use syn::visit::{self, Visit};

use super::Lowerer;
use super::items::{Def, Function, Namespace};
use super::term::range_of;
use freia_graph::Span;

pub struct Body {
    pub span: Span,
    /// Its bytes, without the braces if it has any.
    pub range: Range<usize>,
    pub has_braces: bool,
    pub is_copyable: bool,
}

/// Looks for what would differ between two copies, or clash.
struct Unique<'l, 'a> {
    lowerer: &'l Lowerer<'a>,
    /// Something whose type each copy would have its own of.
    has_type: bool,
    /// An item that the whole program has only one of.
    has_item: bool,
}

impl Visit<'_> for Unique<'_, '_> {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        self.has_type |= matches!(expr, syn::Expr::Closure(_) | syn::Expr::Async(_));
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item::{Const, Enum, Fn, Struct, Type, Use};
        self.has_type |= !matches!(item, Const(_) | Type(_) | Use(_));
        let is_unique = |word| matches!(word, "impl" | "no_mangle" | "export_name");
        self.has_item |= !matches!(
            item,
            Const(_) | Enum(_) | Fn(_) | Struct(_) | Type(_) | Use(_)
        ) || self.lowerer.file().words(&range_of(item)).any(is_unique);
        visit::visit_item(self, item);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let Lowerer { items, context, .. } = self.lowerer;
        let arguments = call.delimiter.span().join().byte_range();
        let mut words = self.lowerer.file().words(&arguments);
        if items.survey.standard_macro(call).is_some() {
            return self.has_type |= words.any(|it| matches!(it, "|" | "async"));
        }
        self.has_type = true;
        // It may make an `impl` for a type that it is given.
        let is_type = |word: &str| {
            let def = items.declared(word, Namespace::Types, context.scope);
            matches!(
                def,
                Some(Def::Struct(_) | Def::Enum(_) | Def::Alias(_) | Def::Trait)
            )
        };
        let is_own = (call.path.get_ident())
            .is_some_and(|it| items.survey.own_macros.contains(&it.to_string()));
        self.has_item |= (is_own && items.survey.has_implementing_macro) || words.any(is_type);
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `lower` on the body of a function that starts at this tick.
    pub fn whole_body<T>(
        &mut self,
        function: &Function,
        start: usize,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let output = &function.signature.output;
        let is_inferred = matches!(output, syn::ReturnType::Type(_, ty) if self.file().has_word(&range_of(ty), "impl"));
        let is_copyable = self.can_be_copied(is_inferred, |it| it.visit_block(function.body));
        self.record_body(start, range_of(function.body), true, is_copyable, lower)
    }

    /// Runs `lower` on the body of a closure whose parameters start at this tick.
    pub fn closure_body<T>(
        &mut self,
        closure: &syn::ExprClosure,
        start: usize,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let range = range_of(&closure.body);
        let block = match &*closure.body {
            syn::Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => Some(&it.block),
            _ => None,
        };
        let last = block.and_then(|it| it.stmts.last());
        let gives_unit = matches!(
            last,
            Some(syn::Stmt::Local(_) | syn::Stmt::Expr(_, Some(_)))
        ) && !self.file().has_word(&range, "return");
        let is_copyable = self.can_be_copied(!gives_unit, |it| it.visit_expr(&closure.body));
        self.record_body(start, range, block.is_some(), is_copyable, lower)
    }

    fn can_be_copied(&self, result_is_inferred: bool, visit: impl FnOnce(&mut Unique)) -> bool {
        let mut unique = Unique {
            lowerer: self,
            has_type: false,
            has_item: false,
        };
        visit(&mut unique);
        !(unique.has_item || (unique.has_type && result_is_inferred))
    }

    fn record_body<T>(
        &mut self,
        start: usize,
        mut range: Range<usize>,
        has_braces: bool,
        is_copyable: bool,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if has_braces {
            range = range.start + 1..range.end - 1;
        }
        // An inner attribute has to come first in its block.
        let is_copyable = is_copyable && !self.file().words(&range).take(2).eq(["#", "!"]);
        let outer = std::mem::replace(&mut self.is_copyable, is_copyable);
        let lowered = lower(self);
        self.is_copyable = outer;
        let span = Span {
            start,
            end: self.tick(range.end),
        };
        if self.quoting == 0 {
            self.lowered.bodies.push(Body {
                span,
                range,
                has_braces,
                is_copyable,
            });
        }
        lowered
    }
}
