//! Calls of macros. Some of the standard ones are followed.

use std::rc::Rc;

use syn::punctuated::Punctuated;

use super::Lowerer;
use super::infer::{BOOL, Type, UNIT};
use super::items::{Def, Namespace};
use super::stmt::INSERTED_NAME;
use super::term::{Term, address_of, range_of};
use crate::ir::StmtKind;

/// Crates whose macros are all written with `macro_rules!`, but for their attributes.
const HYGIENIC_CRATES: [&str; 3] = ["anyhow", "log", "tracing"];

/// What a macro of the standard library does with its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standard {
    /// Borrows them in order. Their text does not matter, so they may be regions.
    Formats,
    Collects,
    Asserts,
    Panics,
}

impl Lowerer<'_> {
    pub fn standard_macro(&self, call: &syn::Macro) -> Option<Standard> {
        let name = self.items.survey.standard_macro(call)?;
        Some(match &*name {
            "print" | "println" | "eprint" | "eprintln" | "format" | "write" | "writeln" => {
                Standard::Formats
            }
            "vec" => Standard::Collects,
            "assert" | "assert_eq" | "assert_ne" => Standard::Asserts,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Standard::Asserts,
            "panic" | "unreachable" | "todo" | "unimplemented" => Standard::Panics,
            _ => return None,
        })
    }

    /// Whether a macro may name or hide a variable that its arguments do not name.
    pub fn may_reach_variables(&self, call: &syn::Macro) -> bool {
        let (path, items) = (&call.path, self.items);
        let (def, _) = items.resolve(path, path.segments.len(), Namespace::Types, &self.context);
        let is_known = matches!(&def, Def::External(path)
            if path.len() == 2 && HYGIENIC_CRATES.contains(&&*path[0]));
        !is_known && !items.survey.is_hygienic(call)
    }

    /// A call that is not looked into.
    pub fn unread_macro(&mut self, call: &syn::Macro) -> Term {
        let words = match self.may_reach_variables(call) {
            true => {
                let names = self.names.iter().map(|it| it.0.clone());
                names.filter(|it| !it.starts_with(INSERTED_NAME)).collect()
            }
            false => self.words_in(&range_of(call)),
        };
        let inside = self.named_in(&words);
        self.opaque("a macro", inside, Type::Other)
    }

    pub fn macro_arguments(&mut self, call: &syn::Macro) -> Option<Rc<[syn::Expr]>> {
        let parse = || {
            let list =
                call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
            Some(list.ok()?.into_iter().collect())
        };
        self.memory
            .arguments
            .entry(address_of(call))
            .or_insert_with(parse)
            .clone()
    }

    pub fn invocation(&mut self, call: &syn::Macro) -> Term {
        let (Some(kind), Some(arguments)) = (self.standard_macro(call), self.macro_arguments(call))
        else {
            return self.unread_macro(call);
        };
        match kind {
            Standard::Asserts => self.assertion(call, &arguments),
            Standard::Panics => {
                let inside = self.formatted(&arguments);
                self.giving_up("panic!", vec![inside])
            }
            Standard::Formats => self.print(call, &arguments),
            Standard::Collects => {
                let inside = self.exprs(&*arguments);
                let ty = match inside.first().map(|first| first.ty.clone()) {
                    Some(image @ Type::Image(_)) => Type::Array(Box::new(image), None),
                    _ => Type::Other,
                };
                self.opaque("`vec!`", inside, ty)
            }
        }
    }

    /// The test is part of a region, but never one itself, since a failure shows its text.
    fn assertion(&mut self, call: &syn::Macro, arguments: &[syn::Expr]) -> Term {
        let name = call
            .path
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default();
        let sign = [("_eq", "=="), ("_ne", "!=")]
            .into_iter()
            .find(|it| name.ends_with(it.0));
        let tested = 1 + usize::from(sign.is_some());
        if arguments.len() < tested {
            return self.blind("a macro", &range_of(call));
        }
        let test = match sign {
            Some((_, sign)) => {
                let (left, right) = (self.expr(&arguments[0]), self.expr(&arguments[1]));
                self.compared(sign, left, right)
            }
            None => self.without_sites(|this| this.expr(&arguments[0])),
        };
        let test = self.coerced(test, &BOOL);
        let passes = self.valued(|_, _| (UNIT, None));
        let fails = self.valued(|this, stmts| {
            stmts.push(this.synthetic(|this| {
                let message = this.formatted(&arguments[tested..]);
                StmtKind::Expr(this.giving_up("assert!", vec![message]).expr)
            }));
            (Type::Never, None)
        });
        // A debug assertion may not run, so it must not change anything.
        match name.starts_with("debug") && !arguments.iter().all(|it| self.is_pure(it)) {
            true => self.opaque("a debug assertion", vec![test, fails], UNIT),
            false => self.choose(test, passes, fails, UNIT),
        }
    }
}
