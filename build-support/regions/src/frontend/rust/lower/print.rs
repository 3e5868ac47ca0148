//! Formatting. A region may hold a print of text and numbers, which it makes once its helper has run.

use syn::Expr;

use super::Lowerer;
use crate::frontend::rust::PRINTED;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::types::{EVERYWHERE, RustType, UNIT};
use crate::ir::Callee;

/// The names that a format string captures. Returns `None` unless every placeholder accepts any
/// type of number.
fn placeholders(format: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for rest in format.replace("{{", "").split('{').skip(1) {
        let inside = rest.split_once('}')?.0;
        let (name, style) = inside.split_once(':').unwrap_or((inside, ""));
        if style.contains(|it: char| it.is_alphabetic() || "$*".contains(it)) {
            return None;
        }
        let name = name.trim().to_owned();
        if name.starts_with(|it: char| !it.is_ascii_digit()) && !names.contains(&name) {
            names.push(name);
        }
    }
    Some(names)
}

impl Lowerer<'_> {
    /// Opaque code that formats these arguments.
    pub fn format(&mut self, arguments: &[Expr]) -> TypedExpr {
        let mut values = Vec::new();
        for argument in arguments {
            match argument {
                Expr::Lit(_) => values.extend(self.variables_in(argument)),
                Expr::Assign(named) => values.push(self.expr(&named.right)),
                _ => values.push(self.expr(argument)),
            }
        }
        self.format_values(values)
    }

    fn format_values(&mut self, mut values: Vec<TypedExpr>) -> TypedExpr {
        // Formatting decides no type, so it must not make one uncertain, as other opaque code does.
        values.iter_mut().for_each(|it| it.ty = RustType::Other);
        self.ir().unknown("formatting", values)
    }

    /// The format string of a print as it is written, and the variables that it captures.
    fn plain_format(&self, arguments: &[Expr]) -> Option<(String, Vec<String>)> {
        let Some(Expr::Lit(first)) = arguments.first() else {
            return arguments.is_empty().then(|| ("\"\"".to_owned(), vec![]));
        };
        let syn::Lit::Str(format) = &first.lit else {
            return None;
        };
        let (text, names) = (format.token().to_string(), placeholders(&format.value())?);
        let is_plain = !text.contains(char::is_control)
            && names
                .iter()
                .all(|name| self.variables.look_up(name).is_some())
            && !arguments.iter().any(|it| matches!(it, Expr::Assign(_)));
        is_plain.then_some((text, names))
    }

    /// A call of a macro that formats.
    pub fn print(&mut self, call: &syn::Macro, arguments: &[Expr]) -> TypedExpr {
        let mut names = ["print", "println", "eprint", "eprintln"].into_iter();
        let name = names.find(|it| call.path.is_ident(it) && !self.env.context().may_change);
        let (Some(name), Some((mut list, captured))) = (name, self.plain_format(arguments)) else {
            return self.format(arguments);
        };
        let mut values = self.exprs(arguments.iter().skip(1));
        let mut labels = vec![String::new(); values.len()];
        values.extend(self.variables_named(&captured));
        labels.extend(captured.iter().map(|name| format!("{name} = ")));
        if !values.iter().all(|it| self.type_of(it).is_number()) {
            return self.format_values(values);
        }
        for (number, label) in labels.iter().enumerate() {
            list += &format!(", {label}{PRINTED}{number}");
        }
        let callee = Callee::Print {
            name: format!("::std::{name}!({list})"),
            declared: EVERYWHERE,
        };
        let print = self.ir().call(callee, values, UNIT);
        self.statements.note_print(print.expr.span);
        print
    }
}
