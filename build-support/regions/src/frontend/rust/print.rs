//! Formatting. A region may hold a print of text and numbers, which it makes once its helper has run.

use syn::Expr;

use super::Lowerer;
use super::infer::{Type, UNIT};
use super::term::{Term, range_of};
use super::types::EVERYWHERE;
use crate::ir::Callee;

/// With a number, names an argument in the text of a print that a region makes.
pub const PRINTED: &str = "__freia_printed";

/// The names in a format string, if any number fits each of its placeholders.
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
    pub fn formatted(&mut self, arguments: &[Expr]) -> Term {
        let mut inside = Vec::new();
        for argument in arguments {
            match argument {
                Expr::Lit(_) => inside.extend(self.named_in(&self.words_in(&range_of(argument)))),
                Expr::Assign(named) => inside.push(self.expr(&named.right)),
                _ => inside.push(self.expr(argument)),
            }
        }
        self.unfollowed_format(inside)
    }

    /// Formatting decides no type, so nothing escapes.
    fn unfollowed_format(&mut self, mut inside: Vec<Term>) -> Term {
        inside.iter_mut().for_each(|term| term.ty = Type::Other);
        self.opaque("formatting", inside, Type::Other)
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
            && names.iter().all(|name| self.look_up(name).is_some())
            && !arguments.iter().any(|it| matches!(it, Expr::Assign(_)));
        is_plain.then_some((text, names))
    }

    /// A call of a macro that formats.
    pub fn print(&mut self, call: &syn::Macro, arguments: &[Expr]) -> Term {
        let mut names = ["print", "println", "eprint", "eprintln"].into_iter();
        let name = names.find(|it| call.path.is_ident(it) && !self.context.may_change);
        let (Some(name), Some((mut list, captured))) = (name, self.plain_format(arguments)) else {
            return self.formatted(arguments);
        };
        let mut values = self.exprs(arguments.iter().skip(1));
        let mut labels = vec![String::new(); values.len()];
        values.extend(self.named_in(&captured));
        labels.extend(captured.iter().map(|name| format!("{name} = ")));
        let is_number = |it: &Term| matches!(self.type_of(it), Type::Int(_) | Type::Real(_));
        if !values.iter().all(is_number) {
            return self.unfollowed_format(values);
        }
        for (number, label) in labels.iter().enumerate() {
            list += &format!(", {label}{PRINTED}{number}");
        }
        let callee = Callee::Print {
            name: format!("::std::{name}!({list})"),
            declared: EVERYWHERE,
        };
        let print = self.call(callee, values, UNIT);
        self.lowered.prints.push(print.expr.span);
        print
    }
}
