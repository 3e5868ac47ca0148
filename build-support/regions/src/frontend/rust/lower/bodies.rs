//! The bodies of functions and closures. A body whose regions need proofs is emitted twice, with
//! and without them, so this finds out whether it can be copied.

use std::ops::Range;

use syn::visit::{self, Visit};

use super::Lowerer;
use crate::frontend::rust::BodySource;
use crate::frontend::rust::items::{Def, FnItem, Namespace};
use crate::frontend::rust::state::Env;
use crate::frontend::rust::syntax::{plain_block, range_of};
use crate::frontend::rust::types::RustType;
use freia_graph::Span;

/// Looks for what would differ between two copies, or clash.
struct CopyHazards<'l, 'a> {
    env: &'l Env<'a>,
    /// A closure or an item, which would be a different type in each copy.
    has_type: bool,
    /// An item such as an `impl` or a `static`, which a program may have only once.
    has_item: bool,
}

impl Visit<'_> for CopyHazards<'_, '_> {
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
        ) || self.env.file().words(&range_of(item)).any(is_unique);
        visit::visit_item(self, item);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let (items, context) = (self.env.items(), self.env.context());
        let arguments = call.delimiter.span().join().byte_range();
        let mut words = self.env.file().words(&arguments);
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

impl Lowerer<'_> {
    /// Runs `lower` on the body of a function that starts at the point `start`.
    pub fn in_function_body<T>(
        &mut self,
        function: &FnItem,
        start: usize,
        result: RustType,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let is_inferred = matches!(&function.signature.output, syn::ReturnType::Type(_, ty) if self.env.has_word(ty, "impl"));
        let range = inside_braces(function.body);
        let is_copyable = self.is_copyable(&range, is_inferred, |it| it.visit_block(function.body));
        let (span, has_braces) = (Span { start, end: start }, true);
        self.in_body(
            BodySource {
                span,
                range,
                has_braces,
                is_copyable,
            },
            result,
            lower,
        )
    }

    /// Runs `lower` on the body of a closure whose parameters start at the point `start`.
    pub fn in_closure_body<T>(
        &mut self,
        closure: &syn::ExprClosure,
        start: usize,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let block = plain_block(&closure.body);
        let range = block.map_or_else(|| range_of(&closure.body), inside_braces);
        let last = block.and_then(|it| it.stmts.last());
        let is_unit = matches!(
            last,
            Some(syn::Stmt::Local(_) | syn::Stmt::Expr(_, Some(_)))
        ) && !self.env.file().has_word(&range, "return");
        let is_copyable = self.is_copyable(&range, !is_unit, |it| it.visit_expr(&closure.body));
        let (span, has_braces) = (Span { start, end: start }, block.is_some());
        self.in_body(
            BodySource {
                span,
                range,
                has_braces,
                is_copyable,
            },
            RustType::Other,
            lower,
        )
    }

    fn is_copyable(
        &self,
        range: &Range<usize>,
        result_is_inferred: bool,
        visit: impl FnOnce(&mut CopyHazards),
    ) -> bool {
        let mut found = CopyHazards {
            env: &self.env,
            has_type: false,
            has_item: false,
        };
        visit(&mut found);
        // An inner attribute has to come first in its block.
        let has_attribute = self.env.file().words(range).take(2).eq(["#", "!"]);
        !(has_attribute || found.has_item || (found.has_type && result_is_inferred))
    }

    fn in_body<T>(
        &mut self,
        mut body: BodySource,
        result: RustType,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let lowered = self.with_env(self.env.in_body(result, body.is_copyable), lower);
        body.span.end = self.points.add(body.range.end);
        if !self.env.is_inlined() {
            self.statements.note_body(body);
        }
        lowered
    }
}

fn inside_braces(block: &syn::Block) -> Range<usize> {
    let range = range_of(block);
    range.start + 1..range.end - 1
}
