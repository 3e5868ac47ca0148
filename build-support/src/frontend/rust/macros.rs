//! Macros: what the crate's own may define, and the standard ones that are followed.

use std::collections::HashSet;
use std::rc::Rc;

use syn::punctuated::Punctuated;

use super::Lowerer;
use super::infer::{BOOL, Type, UNIT};
use super::items::Namespace;
use super::source::File;
use super::term::{Term, address_of, range_of};
use crate::ir::StmtKind;

/// What can be told from the words in the crate's macros, and in calls that stand among items.
#[derive(Default)]
pub(super) struct Macros {
    names: HashSet<String>,
    /// Those that declare something under a name from their arguments.
    declaring: HashSet<String>,
    /// The names after `fn`, `const` and `static`.
    defined: HashSet<String>,
    /// The names before `for`.
    implemented: HashSet<String>,
    /// `#[macro_use] extern crate` may replace a standard macro.
    pub are_imported: bool,
}

impl Macros {
    pub fn note(&mut self, item: &syn::ItemMacro, file: &File) {
        const DECLARERS: &str = "const enum fn let mod mut static struct type use";
        let words = Vec::from_iter(file.words(&item.mac.delimiter.span().join().byte_range()));
        let name = item.ident.as_ref().map(ToString::to_string);
        for pair in words.windows(2) {
            match *pair {
                [before, "$"] if DECLARERS.split(' ').any(|it| it == before) => {
                    self.declaring.extend(name.clone())
                }
                [":", "item" | "stmt"] => self.declaring.extend(name.clone()),
                ["fn" | "const" | "static", word] => self.defined.extend([word.to_owned()]),
                [word, "for"] => self.implemented.extend([word.to_owned()]),
                _ => {}
            }
        }
        self.names.extend(name);
    }

    /// Whether a macro may define a function or a constant of this name.
    pub fn may_define(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    pub fn may_implement(&self, trait_name: &str) -> bool {
        self.implemented.contains(trait_name)
    }

    /// The names that a call may declare in its block.
    pub fn may_declare(&self, call: &syn::Macro, file: &File) -> Vec<String> {
        let name = call.path.segments.last().map(|it| it.ident.to_string());
        if !name.is_some_and(|name| self.declaring.contains(&name)) {
            return vec![];
        }
        let arguments = call.delimiter.span().join().byte_range();
        file.words(&arguments).map(str::to_owned).collect()
    }
}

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
        let name = call.path.get_ident()?.to_string();
        let imported = self
            .items
            .declared(&name, Namespace::Types, self.context.scope);
        if self.items.macros.names.contains(&name) || imported.is_some() {
            return None;
        }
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
        let range = range_of(call);
        let (Some(kind), Some(arguments)) = (self.standard_macro(call), self.macro_arguments(call))
        else {
            return self.blind("a macro", &range);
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
