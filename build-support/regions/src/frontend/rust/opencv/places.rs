//! Variables, constants, fields and items of lists, and assignments to them.

use super::guess::{Guess, INTEGER, REAL, TypeClass};
use super::hooks::{self, SCOPE};
use super::{Cursor, Lowerer, model};
use crate::frontend::cpp::tree::{self};
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::syntax::{field_name, range_of};
use std::ops::Range;
use syn::Expr;

use super::expr::{Subject, Value};

/// How many constants may stand between a name and its value.
const CONSTANT_DEPTH: usize = 8;

impl Lowerer<'_> {
    pub(super) fn local_value(&mut self, at: usize, range: &Range<usize>) -> Value {
        self.mention(at, range.start);
        let local = &self.at.locals[at];
        let subject = Subject::Place {
            text: hooks::spelt(&local.name),
            is_item: false,
        };
        let value = Value::new(
            model::variable(local.variable, &local.guess),
            local.guess.clone(),
            range,
            local.class,
        );
        Value {
            subject,
            local: Some(at),
            ..value
        }
    }

    pub(super) fn path(&mut self, path: &syn::Path, range: &Range<usize>) -> Value {
        if let Some(at) = path
            .get_ident()
            .and_then(|it| self.local_named(&it.to_string()))
        {
            return self.local_value(at, range);
        }
        let (mut value, can_be_asked) = self.item(path, range);
        let names = Vec::from_iter(
            path.segments
                .iter()
                .map(|it| hooks::spelt(&it.ident.to_string())),
        );
        let text = path.leading_colon.as_ref().map_or("", |_| "::").to_owned() + &names.join("::");
        let is_generic = path.segments.iter().any(|it| !it.arguments.is_none());
        value.subject = if can_be_asked && !is_generic {
            Subject::Place {
                text,
                is_item: true,
            }
        } else {
            Subject::None
        };
        value
    }

    /// A constant, a static or a variant. Also says whether its type is known without its context.
    pub(super) fn item(&mut self, path: &syn::Path, range: &Range<usize>) -> (Value, bool) {
        let (names, context) = (self.names, self.at.context.clone());
        let variant = |number| {
            Value::new(
                model::number(number),
                Guess::Enum,
                range,
                Some(TypeClass::Quiet),
            )
        };
        match (
            names.value(path, &context).0,
            names.foreign(path, Namespace::Values, &context),
        ) {
            (Def::Constant(at), _) => (self.constant(at, range), true),
            (Def::Variant(of, at), _) if names.is_bare_enum(of) => (variant(at as f64), false),
            (_, Some(it)) if it.name == "None" => (
                Value::new(
                    model::empty_image(),
                    Guess::Unknown.within(Guess::Option),
                    range,
                    Some(TypeClass::Plain),
                ),
                false,
            ),
            (_, Some(it)) => match (
                self.headers.constants.get(&it.name),
                Guess::primitive(&it.owner),
            ) {
                (_, Some(guess)) => {
                    let is_limit = it.name == "MAX" && guess == REAL;
                    (
                        Value::new(
                            if is_limit {
                                model::number(f64::MAX)
                            } else {
                                model::unknown(&guess)
                            },
                            guess,
                            range,
                            None,
                        ),
                        true,
                    )
                }
                (Some(number), _) if it.owner.starts_with(char::is_uppercase) => {
                    (variant(number), false)
                }
                (Some(number), _) => (
                    Value::new(model::number(number), INTEGER, range, None),
                    true,
                ),
                _ => (
                    Value::unknown(range),
                    !it.owner.starts_with(char::is_uppercase)
                        && it.name == it.name.to_uppercase()
                        && !self.at.is_unsafe,
                ),
            },
            _ => (Value::unknown(range), false),
        }
    }

    /// Its value is only a prediction, which the recorder's guards check.
    fn constant(&mut self, at: usize, range: &Range<usize>) -> Value {
        let ((ty, initialiser), context) = &self.names.items.constants[at];
        let guess = self.names.guess(ty, context);
        let mut expr = model::unknown(&guess);
        if self.at.constants < CONSTANT_DEPTH
            && !self.names.may_defer(context, &range_of(*initialiser))
        {
            let inner = Cursor {
                constants: self.at.constants + 1,
                ..Cursor::new(self.at.function, context.clone())
            };
            let outer = std::mem::replace(&mut self.at, inner);
            let value = self.expr(initialiser);
            if std::mem::replace(&mut self.at, outer).model.is_empty() {
                expr = value.expr;
            }
        }
        Value::new(expr, guess, range, None)
    }

    /// A field in the model, and its type if the whole is known to have it.
    pub(super) fn part_of(
        &mut self,
        whole: tree::Expr,
        guess: &Guess,
        name: &str,
    ) -> (tree::Expr, Option<Guess>) {
        let (number, position) = (name.parse::<usize>().ok(), |all: &[&str]| {
            all.iter().position(|it| *it == name)
        });
        let (index, guess) = match guess {
            Guess::Size => (position(&["width", "height"]), Some(INTEGER)),
            Guess::Point | Guess::Rect => (position(&["x", "y", "width", "height"]), Some(INTEGER)),
            Guess::Scalar if number == Some(0) => return (whole, Some(REAL.within(Guess::List))),
            Guess::Tuple(all) => (number, number.and_then(|it| all.get(it).cloned())),
            Guess::Struct(at, _) => (None, self.names.field(*at, name)),
            _ => (None, None),
        };
        let own = guess.as_ref().unwrap_or(&Guess::Unknown);
        let expr = match index {
            Some(at) => model::item(whole, model::number(at as f64), own),
            None => self.member(whole, name, own),
        };
        (expr, guess)
    }

    pub(super) fn field(&mut self, field: &syn::ExprField, range: &Range<usize>) -> Value {
        let (mut base, name) = (self.expr(&field.base), field_name(&field.member));
        let (expr, guess) = self.part_of(base.referent(), base.guess.referent(), &name);
        const WHAT: &str = "a `Deref` on the way to this field";
        let is_captured = base
            .root()
            .and_then(|it| self.local_named(it))
            .is_some_and(|it| self.at.locals[it].is_captured);
        match &base.subject {
            _ if base.class.is_some_and(|it| it <= TypeClass::Known) => {}
            _ if *base.guess.referent() == Guess::Scalar => {
                self.demand(&mut base, TypeClass::Plain, WHAT)
            }
            _ if guess.is_none() && base.guess.referent() != &Guess::Unknown => {
                self.opaque(range, WHAT)
            }
            // Naming the whole would capture more.
            Subject::Place { .. }
                if is_captured && guess.is_none() && self.names.may_deref(&base.guess) =>
            {
                self.opaque(range, WHAT)
            }
            Subject::Place { .. } if is_captured => {}
            Subject::Place { text, is_item } => {
                self.ask(
                    self.tag(text, *is_item)
                        + ".__freia_pointee().__freia_pointee().__freia_has_no_deref()",
                );
            }
            _ => self.demand(&mut base, TypeClass::Known, WHAT),
        }
        let guess = guess.unwrap_or(Guess::Unknown);
        let subject = match base.subject {
            Subject::Place { text, is_item } => Subject::Place {
                text: format!("({text}).{}", hooks::spelt(&name)),
                is_item,
            },
            _ => Subject::None,
        };
        Value {
            subject,
            ..Value::new(
                expr,
                guess,
                range,
                base.class.filter(|it| *it <= TypeClass::Known),
            )
        }
    }

    pub(super) fn index(&mut self, index: &syn::ExprIndex, range: &Range<usize>) -> Value {
        const WHAT: &str = "indexing this";
        let (mut base, at) = (self.expr(&index.expr), self.operand(&index.index, WHAT));
        let (guess, class) = match (&base.guess, base.guess.referent()) {
            (_, Guess::Scalar) => (REAL, TypeClass::Plain),
            (_, Guess::List(item)) if **item == Guess::Mat => (Guess::Mat, TypeClass::Known),
            (Guess::List(item), _) if item.is_plain() => ((**item).clone(), TypeClass::Plain),
            _ => {
                self.opaque(range, WHAT);
                return Value {
                    subject: Subject::None,
                    ..Value::unknown(range)
                };
            }
        };
        self.demand(&mut base, class, WHAT);
        let expr = model::item(base.referent(), at.number(), &guess);
        Value {
            subject: Subject::None,
            ..Value::new(expr, guess, range, base.class)
        }
    }

    pub(super) fn assignment(&mut self, assign: &syn::ExprAssign, range: &Range<usize>) -> Value {
        let (value, right) = (self.value(&assign.right), range_of(&assign.right));
        if !matches!(
            *assign.left,
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
        ) {
            return self.unread(&range_of(&assign.left), "this assignment");
        }
        let mut target = self.expr(&assign.left);
        let class = if target.guess.is_plain() {
            TypeClass::Plain
        } else {
            TypeClass::Quiet
        };
        self.demand(
            &mut target,
            class,
            "the destructor of the old value of this",
        );
        self.at.statement.relies_on_answers |= class != TypeClass::Plain;
        let local = self.assigned(&target, &value.guess, range);
        let root = target
            .root()
            .and_then(|it| self.local_named(it))
            .map(|it| &self.at.locals[it]);
        let hook = match (
            local.map(|it| &self.at.locals[it]),
            &*assign.left,
            &target.subject,
        ) {
            (Some(it), ..) if it.is_followed => {
                format!("{}.replacing()", hooks::local(it.variable))
            }
            _ if class == TypeClass::Plain || self.at.statement.is_opaque() => String::new(),
            (None, left, Subject::Place { text, .. }) if root.is_some_and(|it| it.is_reference) => {
                let star = if matches!(left, Expr::Unary(_)) {
                    "*"
                } else {
                    ""
                };
                format!(
                    "unsafe {{ {SCOPE}.replacing::<::{}::core::Mat, _>(|| &raw const {star}{text}) }}",
                    self.names.opencv
                )
            }
            _ => format!("{SCOPE}.replacing_any()"),
        };
        if !hook.is_empty() {
            self.then(&right, &hook);
        }
        self.emit(model::assign(target.expr, value.expr));
        Value::unit(range)
    }
}
