//! Calls of macros. Only some of the standard library's are understood.

use super::Lowerer;
use super::statements::{DIVERGES, NO_VALUE};
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::types::{BOOL, RustType, UNIT};
use crate::ir::Intrinsic;

/// Crates whose macros are all written with `macro_rules!`, but for their attributes.
const HYGIENIC_CRATES: [&str; 3] = ["anyhow", "log", "tracing"];

#[derive(Clone, Copy, PartialEq)]
pub enum StandardMacro {
    /// It borrows its arguments in order and never shows their text, so they may be regions.
    Formats,
    Vec,
    Asserts,
    Panics,
}

impl Lowerer<'_> {
    pub fn standard_macro(&self, call: &syn::Macro) -> Option<StandardMacro> {
        let name = self.items.survey.standard_macro(call)?;
        Some(match name.trim_start_matches("debug_") {
            "print" | "println" | "eprint" | "eprintln" | "format" | "write" | "writeln" => {
                StandardMacro::Formats
            }
            "vec" => StandardMacro::Vec,
            "assert" | "assert_eq" | "assert_ne" => StandardMacro::Asserts,
            "panic" | "unreachable" | "todo" | "unimplemented" => StandardMacro::Panics,
            _ => return None,
        })
    }

    /// Whether a macro may use or shadow a variable that its arguments do not name.
    pub fn may_be_unhygienic(&self, call: &syn::Macro) -> bool {
        let path = &call.path;
        let (def, _) = self
            .env
            .resolve(path, path.segments.len(), Namespace::Types);
        let is_known = matches!(&def, Def::External(path)
            if path.len() == 2 && HYGIENIC_CRATES.contains(&&*path[0]));
        !is_known && !self.items.survey.is_hygienic(call)
    }

    pub fn opaque_macro(&mut self, call: &syn::Macro) -> TypedExpr {
        let variables = match self.may_be_unhygienic(call) {
            true => self.variables_named(self.variables.written_names()),
            false => self.variables_in(call),
        };
        self.ir().unknown("a macro", variables)
    }

    /// A macro of `log` or `tracing`, which is opaque only while its level is on.
    fn log(&mut self, call: &syn::Macro, test: &'static str) -> TypedExpr {
        let is_on = self.ir().intrinsic(Intrinsic::Ask(test), vec![], BOOL);
        let logs = self.block_expr(|this| {
            this.emit_expr(|this| this.opaque_text("logging", call));
            NO_VALUE
        });
        let nothing = self.unit();
        self.ir().choose([is_on, logs, nothing], UNIT)
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> TypedExpr {
        if let Some(test) = self.items.survey.level_test(call) {
            return self.log(call, test);
        }
        let (Some(kind), Some(arguments)) =
            (self.standard_macro(call), self.hints.macro_arguments(call))
        else {
            return self.opaque_macro(call);
        };
        match kind {
            StandardMacro::Asserts => self.assertion(call, &arguments),
            StandardMacro::Panics => self.panic("panic!", &arguments),
            StandardMacro::Formats => self.print(call, &arguments),
            StandardMacro::Vec => {
                let elements = self.exprs(&*arguments);
                let ty = match elements.first().map(|first| first.ty.clone()) {
                    Some(image @ RustType::Image(_)) => RustType::Array(Box::new(image), None),
                    _ => RustType::Other,
                };
                self.ir().opaque("`vec!`", elements, ty)
            }
        }
    }

    fn panic(&mut self, name: &str, arguments: &[syn::Expr]) -> TypedExpr {
        let message = self.format(arguments);
        self.ir().diverge(name, vec![message])
    }

    fn assertion(&mut self, call: &syn::Macro, arguments: &[syn::Expr]) -> TypedExpr {
        let name = call.path.segments[0].ident.to_string();
        let sign = [("_eq", "=="), ("_ne", "!=")]
            .into_iter()
            .find(|it| name.ends_with(it.0));
        let (test, message) = match (sign, arguments) {
            (Some((_, sign)), [left, right, message @ ..]) => {
                let (left, right) = (self.expr(left), self.expr(right));
                (self.ir().compare(sign, left, right), message)
            }
            // A failure shows the text of the test, so nothing may be inserted into that.
            (None, [test, message @ ..]) => (self.without_sites(|this| this.expr(test)), message),
            _ => return self.opaque_text("a macro", call),
        };
        let (test, passes) = (self.ir().coerce(test, &BOOL), self.unit());
        let fails = self.block_expr(|this| {
            this.emit_expr(|this| this.panic("assert!", message));
            DIVERGES
        });
        // A debug assertion may not run, so it must not change anything.
        match name.starts_with("debug") && !arguments.iter().all(|it| self.is_pure(it)) {
            true => self
                .ir()
                .opaque("a debug assertion", vec![test, fails], UNIT),
            false => self.ir().choose([test, passes, fails], UNIT),
        }
    }
}
