//! Patterns. Matching runs no code, so only their variables matter.

use std::ops::Range;

use syn::Pat;

use super::expr::{Value, literal};
use super::guess::{BOOL, Guess, TypeClass};
use super::locals::Local;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::Expr;
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::syntax::{field_name, range_of};

/// The variables of a pattern, each with its value in the model.
pub type Bindings = Vec<(Local, Expr)>;

/// A part of the value that is matched.
#[derive(Clone)]
struct Part {
    expr: Expr,
    guess: Guess,
    /// It is reached through a reference, so a variable borrows it.
    is_borrowed: bool,
    is_refutable: bool,
}

fn both(one: Expr, other: Expr) -> Expr {
    model::binary("&&", one, other, &BOOL)
}

impl Lowerer<'_> {
    /// Returns the condition under which it matches.
    pub(super) fn pattern(
        &mut self,
        pattern: &Pat,
        value: &Value,
        is_refutable: bool,
    ) -> (Expr, Bindings) {
        let (mut bindings, part) = (
            Vec::new(),
            Part {
                expr: value.expr.clone(),
                guess: value.guess.clone(),
                is_borrowed: false,
                is_refutable,
            },
        );
        let condition = self.matches(pattern, part, &mut bindings);
        for (local, _) in &mut bindings {
            local.class = value
                .class
                .filter(|it| *it == TypeClass::Plain && local.guess.is_plain());
        }
        (condition, bindings)
    }

    /// Brings the variables of a pattern into scope, without a `Local` of the glue.
    pub(super) fn bind_unknown(&mut self, pattern: &Pat, guess: &Guess) {
        let value = Value::new(model::unknown(guess), guess.clone(), &(0..0), None);
        let (_, bindings) = self.pattern(pattern, &value, true);
        self.bind_unfollowed(bindings);
    }

    pub(super) fn bind_unfollowed(&mut self, bindings: Bindings) {
        for (local, value) in bindings {
            self.declare(local.variable, Some(value));
            self.at.locals.push(local);
        }
    }

    fn matches(&mut self, pattern: &Pat, mut part: Part, bindings: &mut Bindings) -> Expr {
        let (always, range) = (model::number(1.0), &range_of(pattern));
        match pattern {
            Pat::Ident(it) if !self.names_item(&it.ident) => {
                let (expr, guess) = match part.is_borrowed || it.by_ref.is_some() {
                    true => (
                        model::address(part.expr.clone(), false),
                        part.guess.clone().within(Guess::Reference),
                    ),
                    false => (part.expr.clone(), part.guess.clone()),
                };
                // With a capital, it may be another crate's constant.
                let name = it.ident.to_string();
                bindings.push(
                    match part.is_refutable && name.starts_with(char::is_uppercase) {
                        true => self.hidden(&name, range),
                        false => (
                            self.new_local(&name, &range_of(&it.ident), guess.clone()),
                            model::typed(expr, &guess),
                        ),
                    },
                );
                return it
                    .subpat
                    .as_ref()
                    .map_or(always, |it| self.matches(&it.1, part, bindings));
            }
            Pat::Type(it) => {
                let written = self.names.guess(&it.ty, &self.at.context);
                let guess = if written.is_partly_unknown() && !part.guess.is_partly_unknown() {
                    part.guess.clone()
                } else {
                    written
                };
                return self.matches(&it.pat, Part { guess, ..part }, bindings);
            }
            Pat::Paren(it) => return self.matches(&it.pat, part, bindings),
            Pat::Wild(_) | Pat::Rest(_) => return always,
            _ => {}
        }
        part.is_borrowed |= matches!(part.guess, Guess::Reference(_));
        (part.expr, part.guess) = (
            model::referent(part.expr, &part.guess),
            part.guess.referent().clone(),
        );
        let inner = |expr, guess| Part {
            expr,
            guess,
            is_borrowed: part.is_borrowed,
            is_refutable: part.is_refutable,
        };
        let equals = |value: Value| match value.guess {
            Guess::Number(_) | Guess::Enum => model::binary(
                "==",
                model::typed(part.expr.clone(), &value.guess),
                value.expr,
                &BOOL,
            ),
            Guess::Option(_) => model::not(model::is_some(part.expr.clone(), &part.guess)),
            _ => model::unknown(&BOOL),
        };
        match pattern {
            Pat::Lit(it) => equals(literal(&it.lit, range)),
            Pat::Ident(it) => equals(self.item(&it.ident.clone().into(), range).0),
            Pat::Path(it) => equals(self.item(&it.path, range).0),
            Pat::Reference(it) => self.matches(
                &it.pat,
                Part {
                    is_borrowed: false,
                    ..part
                },
                bindings,
            ),
            Pat::Or(it) => {
                let mut cases = it.cases.iter();
                let first = cases
                    .next()
                    .map_or(always, |it| self.matches(it, part.clone(), bindings));
                cases.fold(first, |any, it| {
                    model::binary(
                        "||",
                        any,
                        self.matches(it, part.clone(), &mut Vec::new()),
                        &BOOL,
                    )
                })
            }
            Pat::Tuple(it) => it.elems.iter().enumerate().fold(always, |all, (at, it)| {
                let guess = match &part.guess {
                    Guess::Tuple(all) => all.get(at).cloned().unwrap_or(Guess::Unknown),
                    _ => Guess::Unknown,
                };
                let item = model::item(part.expr.clone(), model::number(at as f64), &guess);
                both(all, self.matches(it, inner(item, guess), bindings))
            }),
            Pat::TupleStruct(it)
                if it.elems.len() == 1
                    && let Some(name @ ("Some" | "Ok" | "Err")) =
                        it.path.get_ident().map(ToString::to_string).as_deref() =>
            {
                let (condition, guess) = match name {
                    "Some" => (
                        model::is_some(part.expr.clone(), &part.guess),
                        part.guess.payload(),
                    ),
                    "Ok" => (always, part.guess.payload()),
                    _ => (model::number(0.0), Guess::Other),
                };
                both(
                    condition,
                    self.matches(&it.elems[0], inner(part.expr.clone(), guess), bindings),
                )
            }
            Pat::TupleStruct(it) => {
                let fields = it
                    .elems
                    .iter()
                    .enumerate()
                    .map(|(at, it)| (at.to_string(), it));
                self.fields_match(&it.path, fields.collect(), &part, bindings)
            }
            Pat::Struct(it) if it.fields.iter().all(|it| it.attrs.is_empty()) => {
                let fields = it
                    .fields
                    .iter()
                    .map(|it| (field_name(&it.member), &*it.pat));
                self.fields_match(&it.path, fields.collect(), &part, bindings)
            }
            Pat::Range(_) => model::unknown(&BOOL),
            _ => {
                let names = self
                    .file()
                    .words(range)
                    .filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'));
                bindings.extend(Vec::from_iter(names.map(|it| self.hidden(it, range))));
                self.mention_all(range);
                self.opaque(range, "this pattern");
                model::unknown(&BOOL)
            }
        }
    }

    fn fields_match(
        &mut self,
        path: &syn::Path,
        fields: Vec<(String, &Pat)>,
        whole: &Part,
        bindings: &mut Bindings,
    ) -> Expr {
        let start = match (&whole.guess, self.names.value(path, &self.at.context).0) {
            (_, Def::Variant(_, at)) => {
                let variant = self.member(whole.expr.clone(), "the variant", &Guess::Enum);
                model::binary("==", variant, model::number(at as f64), &BOOL)
            }
            (Guess::Unknown | Guess::Other, _) => model::unknown(&BOOL),
            _ => model::number(1.0),
        };
        fields.into_iter().fold(start, |all, (name, pattern)| {
            let (expr, guess) = self.part_of(whole.expr.clone(), &whole.guess, &name);
            let part = Part {
                expr,
                guess: guess.unwrap_or(Guess::Unknown),
                is_borrowed: whole.is_borrowed,
                is_refutable: whole.is_refutable,
            };
            both(all, self.matches(pattern, part, bindings))
        })
    }

    fn names_item(&self, name: &syn::Ident) -> bool {
        let declared =
            self.names
                .items
                .declared(&name.to_string(), Namespace::Values, self.at.context.scope);
        name == "None"
            || matches!(
                declared,
                Some(Def::Constant(_) | Def::Variant(..) | Def::Struct(_))
            )
    }

    /// A name that a pattern may bind. It hides any other, and nothing is asked about it.
    fn hidden(&mut self, name: &str, range: &Range<usize>) -> (Local, Expr) {
        self.opaque(range, "the end of what this may bind");
        let mut local = self.new_local(name, range, Guess::Other);
        local.hide();
        (local, model::unknown(&Guess::Other))
    }
}
