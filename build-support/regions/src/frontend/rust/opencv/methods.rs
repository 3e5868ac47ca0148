//! Calls of methods. rustc proves the receiver's type, which then has no method of that name but the one
//! that is meant, unless [a trait has](super::names::Names::may_be_hijacked).

use std::ops::Range;

use syn::Expr;

use super::blocks::Body;
use super::calls::Written;
use super::expr::{Subject, Value};
use super::guess::{BOOL, Guess, INTEGER, REAL, TypeClass, UNIT};
use super::hooks::FLUSH;
use super::{Lowerer, inert, model};
use crate::frontend::cpp::tree::{self, StmtKind};
use crate::frontend::rust::items::Def;
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::api::is_among;
use crate::library::opencv::bindings::Binding;

/// Those of an image that read only its header.
pub const QUERIES: &str =
    "rows cols size empty typ depth channels total dims is_continuous is_submatrix elem_size";

/// Those of numbers, text and OpenCV's small types that give a value of the same type.
const ARITHMETIC: &str = "min max clamp abs pow powi powf sqrt round floor ceil trunc exp ln signum rem_euclid div_ceil \
    saturating_add saturating_sub saturating_mul wrapping_add wrapping_sub clone";

/// Those of a `Result` or an `Option` that leave the function, or the statement's value, to their receiver's success.
pub const UNWRAPPING: &str = "unwrap expect";

/// Those that only change a failure.
pub const ON_FAILURE: &str =
    "map_err inspect_err context with_context wrap_err wrap_err_with ok_or ok_or_else ok";

impl Lowerer<'_> {
    pub(super) fn method(&mut self, call: &syn::ExprMethodCall, range: &Range<usize>) -> Value {
        let (receiver, name) = (self.expr(&call.receiver), call.method.to_string());
        let (names, guess) = (self.names, receiver.guess.referent().clone());
        let mut written = Written {
            range,
            name: name.clone(),
            path: None,
            receiver: Some(receiver),
            arguments: call.args.iter().collect(),
        };
        if names.may_be_hijacked(&name, &self.at.context) {
            return self.opaque_call(written, None);
        }
        if let Guess::Struct(owner, _) = guess
            && let Some(Def::Function(item)) = names.member(owner, &name)
        {
            return self.own_call(written, *item, Some(owner));
        }
        let may_be_image =
            guess == Guess::Mat || (guess == Guess::Unknown && !name.ends_with("clone"));
        let binding = Binding::named(&name).filter(|it| it.is_method() && may_be_image);
        if let Some(bound) =
            binding.and_then(|it| it.call(&name, call.args.len() + 1, self.headers.version))
        {
            return self.image_call(written, bound, false);
        }
        let mut receiver = written.receiver.take().expect("it was just put there");
        let known = match guess {
            Guess::Option(_) | Guess::Result(_) => self.of_fallible(&mut receiver, &written),
            Guess::List(_) => self.of_list(&mut receiver, &written),
            Guess::Initialiser
                if name == "to_mat"
                    && receiver.class.is_some()
                    && matches!(receiver.subject, Subject::Temporary(_))
                    && self.is_initialiser(&call.receiver) =>
            {
                Some(Value::new(
                    receiver.expr.clone(),
                    Guess::Mat.within(Guess::Result),
                    range,
                    receiver.class,
                ))
            }
            _ if is_among(&name, ARITHMETIC)
                && guess.may_be(TypeClass::Plain)
                && (guess != Guess::Unknown || name != "clone") =>
            {
                Some(self.arithmetic(&mut receiver, &written))
            }
            Guess::Mat | Guess::Unknown => self.of_image(&mut receiver, &written),
            _ => None,
        };
        known.unwrap_or_else(|| {
            self.opaque_call(
                Written {
                    receiver: Some(receiver),
                    ..written
                },
                None,
            )
        })
    }

    /// Whether it is written as the call that makes one. Any other `MatExpr` may read images.
    fn is_initialiser(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Try(it) => self.is_initialiser(&it.expr),
            Expr::MethodCall(it) => {
                self.is_initialiser(&it.receiver)
                    && is_among(
                        &it.method.to_string(),
                        &format!("{UNWRAPPING} {ON_FAILURE}"),
                    )
            }
            _ => {
                matches!(expr, Expr::Call(it) if matches!(&*it.func, Expr::Path(it) if it.path.segments.len() > 1))
            }
        }
    }

    fn arithmetic(&mut self, receiver: &mut Value, written: &Written) -> Value {
        const WHAT: &str = "a method of this";
        self.demand(receiver, TypeClass::Plain, WHAT);
        let others = Vec::from_iter(written.arguments.iter().map(|it| self.operand(it, WHAT)));
        let guess = receiver.guess.referent().clone();
        let operands = std::iter::once(&*receiver)
            .chain(&others)
            .map(Value::number)
            .collect();
        let expr = match &*written.name {
            "clone" => receiver.referent(),
            "min" | "max" | "clamp" | "abs" | "sqrt" | "round" | "floor" | "ceil" => self
                .evaluated(model::library_call(
                    &format!("std::{}", written.name),
                    None,
                    operands,
                    &REAL,
                )),
            _ => model::unknown(&guess),
        };
        Value::plain(expr, guess, written.range)
    }

    fn of_image(&mut self, receiver: &mut Value, written: &Written) -> Option<Value> {
        let (name, range) = (&*written.name, written.range);
        if let ("modify_inplace", [Expr::Closure(closure)]) = (name, &written.arguments[..]) {
            return self.in_place(receiver, closure, range);
        }
        let is_window = matches!(name, "roi" | "roi_mut") && written.arguments.len() == 1;
        (is_window || (is_among(name, QUERIES) && written.arguments.is_empty())).then_some(())?;
        self.demand(receiver, TypeClass::Known, "a method of this");
        self.borrowed(receiver, range.end);
        if is_window {
            let bounds = self.argument(written.arguments[0]);
            let window = tree::Expr {
                span: self.span(range),
                ..inert::window(receiver, &bounds)
            };
            return Some(Value::new(
                self.evaluated(window),
                Guess::Mat.within(Guess::Result),
                range,
                Some(TypeClass::Known),
            ));
        }
        let query = |name: &str, guess| {
            let image = model::typed(receiver.referent(), &Guess::Mat);
            model::library_call(&format!("cv::Mat::{name}"), Some(image), Vec::new(), guess)
        };
        let (expr, guess) = match name {
            "rows" | "cols" => (
                model::item(
                    query("size", &Guess::Size),
                    model::number((name == "rows").into()),
                    &INTEGER,
                ),
                INTEGER,
            ),
            "size" => (query(name, &Guess::Size), Guess::Size.within(Guess::Result)),
            "typ" => (query("type", &INTEGER), INTEGER),
            "depth" | "channels" => (query(name, &INTEGER), INTEGER),
            "empty" => (query(name, &BOOL), BOOL),
            "is_continuous" | "is_submatrix" => (model::unknown(&BOOL), BOOL),
            "elem_size" => (model::unknown(&INTEGER), INTEGER.within(Guess::Result)),
            _ => (model::unknown(&INTEGER), INTEGER),
        };
        Some(Value::plain(self.evaluated(expr), guess, range))
    }

    /// `modify_inplace` calls its closure at once, on two references to the image. So that is only a body.
    fn in_place(
        &mut self,
        image: &mut Value,
        closure: &syn::ExprClosure,
        range: &Range<usize>,
    ) -> Option<Value> {
        let inside = range_of(closure);
        let is_simple = closure.capture.is_none()
            && closure.attrs.is_empty()
            && !["return", "*", "mem"]
                .iter()
                .any(|it| self.file().has_word(&inside, it));
        (is_simple && closure.inputs.len() == 2).then_some(())?;
        self.demand(image, TypeClass::Known, "a method of this");
        self.lent(image, range.end, true);
        let reference = model::address(model::typed(image.referent(), &Guess::Mat), true);
        let reference = Value::new(reference, Guess::Mat.within(Guess::Reference), range, None);
        let mut bindings = Vec::from_iter(
            closure
                .inputs
                .iter()
                .flat_map(|it| self.pattern(it, &reference, false).1),
        );
        bindings.iter_mut().for_each(|it| it.0.is_reference = true);
        let outer = Vec::from_iter(
            self.at
                .locals
                .iter_mut()
                .map(|it| std::mem::replace(&mut it.is_captured, true)),
        );
        let target = self.temporary(None);
        let value = self.body(Body::of(&closure.body), Some(target), bindings);
        self.at
            .locals
            .iter_mut()
            .zip(outer)
            .for_each(|(it, was)| it.is_captured = was);
        Some(self.valued(target, value, range))
    }

    fn of_list(&mut self, receiver: &mut Value, written: &Written) -> Option<Value> {
        let (name, range) = (&*written.name, written.range);
        let is_known = matches!(
            (name, written.arguments.len()),
            ("len" | "is_empty", 0) | ("get" | "push", 1)
        );
        (is_known && receiver.guess.referent().has_images()).then_some(())?;
        self.demand(receiver, TypeClass::Known, "a method of this");
        self.borrowed(receiver, range.end);
        let argument = written.arguments.first().map(|it| self.value(it));
        let of_vector = |name: &str, arguments, guess| {
            model::library_call(
                &format!("std::vector::{name}"),
                Some(receiver.referent()),
                arguments,
                guess,
            )
        };
        let (expr, guess) = match (name, argument) {
            // A `Vector` gives another header, and a `Vec` a reference, which the predictor takes for one.
            ("get", Some(at)) => (
                model::item(receiver.referent(), at.number(), &Guess::Mat),
                Guess::Mat.within(Guess::Result),
            ),
            (_, Some(item)) => (
                of_vector(
                    "push_back",
                    vec![model::typed(item.expr, &Guess::Mat)],
                    &UNIT,
                ),
                UNIT,
            ),
            ("len", _) => (of_vector("size", Vec::new(), &INTEGER), INTEGER),
            _ => (of_vector("empty", Vec::new(), &BOOL), BOOL),
        };
        let class = if guess.is_plain() {
            TypeClass::Plain
        } else {
            TypeClass::Known
        };
        Some(Value::new(self.evaluated(expr), guess, range, Some(class)))
    }

    /// A method of an `Option` or a `Result`.
    fn of_fallible(&mut self, receiver: &mut Value, written: &Written) -> Option<Value> {
        let (name, range) = (&*written.name, written.range);
        const BY_REFERENCE: &str =
            "is_some is_none is_ok is_err as_ref as_mut take replace insert get_or_insert_with";
        const OTHERS: &str = "unwrap_or unwrap_or_else unwrap_or_default";
        [UNWRAPPING, ON_FAILURE, BY_REFERENCE, OTHERS]
            .iter()
            .any(|it| is_among(name, it))
            .then_some(())?;
        self.demand(receiver, TypeClass::Known, "a method of this");
        if !is_among(name, BY_REFERENCE) {
            self.consume(receiver);
        }
        let (whole, inner) = (
            receiver.guess.referent().clone(),
            receiver.guess.referent().payload(),
        );
        let argument = written
            .arguments
            .first()
            .map(|it| self.fallback(it, name, &whole));
        let is_some = match whole {
            Guess::Option(_) => model::is_some(receiver.referent(), &whole),
            _ => model::number(1.0),
        };
        let new = argument.map_or(model::empty_image(), |it| it.expr);
        let address = || model::address(receiver.referent(), false);
        let (expr, guess) = match name {
            "is_some" | "is_ok" => (is_some, BOOL),
            "is_none" | "is_err" => (model::not(is_some), BOOL),
            "as_ref" | "as_mut" => (
                address(),
                inner.within(Guess::Reference).within(Guess::Option),
            ),
            "take" | "replace" => return Some(self.replaced(receiver, new, range)),
            "insert" | "get_or_insert_with" => {
                let (fill, ()) = self.noted_block(|this, note| {
                    let why = crate::region::Reason::Opaque("this closure").at(this.span(range));
                    this.lowered.notes[note].flush = (name != "insert").then_some(why);
                    this.emit(model::assign(
                        receiver.referent(),
                        model::typed(new, &inner),
                    ));
                });
                let condition = if name == "insert" {
                    model::number(1.0)
                } else {
                    model::not(is_some)
                };
                self.emit(StmtKind::If {
                    header: Vec::new(),
                    condition,
                    branches: vec![fill],
                });
                (address(), inner.within(Guess::Reference))
            }
            "ok" => (receiver.referent(), inner.within(Guess::Option)),
            _ if is_among(name, ON_FAILURE) => (receiver.referent(), inner.within(Guess::Result)),
            _ if is_among(name, OTHERS) && matches!(whole, Guess::Option(_)) => {
                (model::unknown(&inner), inner)
            }
            _ => (receiver.referent(), inner),
        };
        let class = if guess == BOOL {
            Some(TypeClass::Plain)
        } else {
            receiver.class
        };
        Some(Value::new(expr, guess, range, class))
    }

    /// An argument that is used when a value is missing. A closure runs the waiting calls itself.
    fn fallback(&mut self, argument: &Expr, method: &str, of: &Guess) -> Value {
        let range = &range_of(argument);
        match argument {
            Expr::Closure(closure) if closure.capture.is_none() && closure.attrs.is_empty() => {
                // It may own what it names, and is dropped unused.
                for at in self.mention_all(range) {
                    let local = &self.at.locals[at];
                    if !local.is_reference
                        && !local.is_captured
                        && local.class.is_none()
                        && local.guess.may_be(TypeClass::Quiet)
                    {
                        let tag = self.tag(&super::hooks::spelt(&local.name), false);
                        self.ask(format!(
                            "{}({tag})",
                            self.question_function(TypeClass::Quiet)
                        ));
                    } else if !local.guess.may_be(TypeClass::Quiet) {
                        self.opaque(range, "what this closure captures");
                    }
                }
                self.prologue(Body::of(&closure.body), FLUSH);
                Value::unknown(range)
            }
            _ if ["_else", "_with", "_err", "with_context"]
                .iter()
                .any(|it| method.ends_with(it)) =>
            {
                let function = self.expr(argument);
                // A function that is passed by name gets only an error, and whatever made that has flushed.
                if matches!(of, Guess::Option(_))
                    || function.local.is_some()
                    || !matches!(argument, Expr::Path(_))
                {
                    self.unknown_call(range, &self.text(range));
                }
                Value::unknown(range)
            }
            _ => self.value(argument),
        }
    }
}
