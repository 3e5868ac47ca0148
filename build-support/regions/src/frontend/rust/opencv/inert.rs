//! Functions of other crates that touch no pixels of an image that exists.

use super::calls::Written;
use super::expr::{Subject, Value, list};
use super::guess::{Guess, INTEGER, REAL, TypeClass};
use super::hooks::{self, SCOPE};
use super::names::Foreign;
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{Expr, ExprKind, StmtKind};
use crate::library::opencv::bindings::class;

/// A value as a size, a point or a `Scalar`, which it may have been converted to.
pub fn small_value(value: &Value, guess: &Guess) -> Expr {
    let mut numbers = match value.guess.referent() {
        Guess::Number(_) => vec![value.number()],
        Guess::Tuple(all) => Vec::from_iter(
            (0..all.len()).map(|at| model::item(value.referent(), model::number(at as f64), &REAL)),
        ),
        _ => return model::typed(value.referent(), guess),
    };
    numbers.resize(4, model::number(0.0));
    Expr {
        span: value.expr.span,
        ..model::typed(list(numbers), guess)
    }
}

/// A new image of a size, a type and a `Scalar`.
fn filled(arguments: &[Value], value: Option<f64>) -> Expr {
    let (shape, value) = match (value, arguments) {
        (None, [shape @ .., value]) => (shape, small_value(value, &Guess::Scalar)),
        (value, _) => (arguments, model::number(value.unwrap_or_default())),
    };
    let is_size = |at| at == 0 && shape.len() == 2;
    let all = shape.iter().enumerate().map(|(at, it)| {
        if is_size(at) {
            small_value(it, &Guess::Size)
        } else {
            it.number()
        }
    });
    model::library_call(
        "cv::Mat::Mat",
        None,
        all.chain([value]).collect(),
        &Guess::Mat,
    )
}

/// The kernel that `Mat::from_slice_2d` makes of an array of arrays.
fn listed_kernel(rows: &Value) -> Option<Expr> {
    let items = |it: &Expr| match &it.kind {
        ExprKind::List(all) => Some(all.clone()),
        _ => None,
    };
    let rows = Option::<Vec<_>>::from_iter(items(&rows.referent())?.iter().map(items))?;
    let is_single = rows
        .concat()
        .iter()
        .any(|it| it.ty == crate::frontend::cpp::tree::Ty::Real(4));
    let shape = [
        rows.len(),
        rows.first()?.len(),
        if is_single { 5 } else { 6 },
    ]
    .map(|it| model::number(it as f64));
    let image = model::library_call("cv::Mat::Mat", None, shape.into(), &Guess::Mat);
    let all = Expr {
        ty: class("cv::MatCommaInitializer_", &[]),
        ..list([image].into_iter().chain(rows.concat()))
    };
    Some(model::library_call(
        "cv::Mat::Mat",
        None,
        vec![all],
        &Guess::Mat,
    ))
}

pub fn window(image: &Value, bounds: &Value) -> Expr {
    let operands = vec![
        model::typed(image.referent(), &Guess::Mat),
        small_value(bounds, &Guess::Rect),
    ];
    model::library_call("cv::Mat::Mat", None, operands, &Guess::Mat)
}

impl Lowerer<'_> {
    /// `None`, before anything is lowered, unless it is one.
    pub(super) fn inert_call(&mut self, written: &Written, callee: &Foreign) -> Option<Value> {
        let (name, count, range) = (&*callee.name, written.arguments.len(), written.range);
        let of_type = Guess::of_opencv(&callee.owner).or(Guess::primitive(&callee.owner));
        // The type or the module that rustc will name.
        let owner = match (&of_type, &*callee.owner, name, count) {
            (_, _, "Some" | "Ok" | "Err", 1) if !self.names.defines(name) => {
                return Some(self.wrapped(written, name));
            }
            (_, "mem", "swap" | "replace", 2)
            | (_, "mem", "take", 1)
            | (_, "mem" | "", "drop", 1) => return Some(self.of_memory(written, name)),
            (Some(Guess::Mat), _, "default", 0)
            | (Some(Guess::Mat), _, "from_slice_2d", 1)
            | (Some(Guess::Mat), _, "roi" | "roi_mut" | "zeros_size" | "ones_size", 2)
            | (Some(Guess::Mat), _, "new_size", 2)
            | (
                Some(Guess::Mat),
                _,
                "new_rows_cols" | "zeros" | "ones" | "new_size_with_default",
                3,
            )
            | (Some(Guess::Mat), _, "new_rows_cols_with_default", 4) => "Mat",
            (Some(Guess::List(_)), _, "new" | "default", 0)
            | (_, "Vector", "new" | "default", 0) => "Vector",
            (_, "Vec", "new", 0) => "Vec",
            (Some(Guess::Size), _, "new" | "default" | "from", _) => "Size_",
            (Some(Guess::Point), _, "new" | "default" | "from", _) => "Point_",
            (Some(Guess::Rect), _, "new" | "default", _) => "Rect_",
            (Some(Guess::Scalar), _, "new" | "default" | "from" | "from_array", _)
            | (Some(Guess::Scalar), _, "all", 1) => "VecN",
            (Some(Guess::Number(_)), owner, "from", 1) => owner,
            (_, "cmp", "min" | "max", 2) => "cmp",
            (_, "core" | "", "no_array", 0) => "core",
            (_, "imgproc" | "", "morphology_default_border_value", 0)
            | (_, "imgproc" | "", "get_structuring_element", 3)
            | (_, "imgproc" | "", "get_structuring_element_def", 2) => "imgproc",
            _ => return None,
        };
        let mut all = Vec::from_iter(written.arguments.iter().map(|it| self.argument(it)));
        let result = |guess: Guess| guess.within(Guess::Result);
        let (expr, guess) = match (owner, name, of_type) {
            (_, "default", Some(Guess::Mat)) | (_, "no_array", _) => {
                (model::empty_image(), Guess::Mat)
            }
            ("Mat", "from_slice_2d", _) => match listed_kernel(&all[0]) {
                Some(kernel) => (kernel, result(Guess::Mat)),
                None => {
                    self.unknown_call(range, &written.name);
                    (model::unknown(&Guess::Mat), result(Guess::Mat))
                }
            },
            ("Mat", "roi" | "roi_mut", _) => {
                self.demand(&mut all[0], TypeClass::Known, "a window of this");
                self.borrowed(&all[0], range.end);
                (window(&all[0], &all[1]), result(Guess::Mat))
            }
            ("Mat", "new_size" | "new_rows_cols", _) => {
                (filled(&all, Some(0.0)), result(Guess::Mat))
            }
            ("Mat", _, _) if name.starts_with("new") => (filled(&all, None), result(Guess::Mat)),
            ("Mat", _, _) => (
                filled(&all, Some(name.starts_with("ones").into())),
                result(Guess::Initialiser),
            ),
            ("Vector" | "Vec", _, guess) => {
                let names_images = self.file().has_word(range, "Mat");
                (
                    list([]),
                    guess.unwrap_or(
                        if names_images {
                            Guess::Mat
                        } else {
                            Guess::Unknown
                        }
                        .within(Guess::List),
                    ),
                )
            }
            ("cmp", ..) => {
                all.iter_mut()
                    .for_each(|it| self.demand(it, TypeClass::Plain, "comparing this"));
                let operands = all.iter().map(Value::number).collect();
                (
                    model::library_call(&format!("std::{name}"), None, operands, &REAL),
                    all[0].guess.clone(),
                )
            }
            (_, "morphology_default_border_value", _) => (
                list(vec![model::number(f64::MAX); 4]),
                result(Guess::Scalar),
            ),
            ("imgproc", ..) => {
                let anchor = all.get(2).map_or(
                    model::typed(list(vec![model::number(-1.0); 2]), &Guess::Point),
                    |it| small_value(it, &Guess::Point),
                );
                let operands = vec![
                    model::typed(all[0].number(), &INTEGER),
                    small_value(&all[1], &Guess::Size),
                    anchor,
                ];
                (
                    model::library_call("cv::getStructuringElement", None, operands, &Guess::Mat),
                    result(Guess::Mat),
                )
            }
            (_, _, Some(guess @ Guess::Number(_))) => (
                model::expr(ExprKind::Cast(Box::new(all[0].number())), &guess),
                guess,
            ),
            (_, "from" | "from_array", Some(guess)) if count == 1 => {
                (small_value(&all[0], &guess), guess)
            }
            (_, "all", _) => (list(vec![all[0].number(); 4]), Guess::Scalar),
            (_, _, guess) => {
                let numbers = all
                    .iter()
                    .map(Value::number)
                    .chain(std::iter::repeat(model::number(0.0)));
                (list(numbers.take(4)), guess.unwrap_or(Guess::Unknown))
            }
        };
        self.prove_inert(written, owner, name);
        let mut expr = Expr {
            span: self.span(range),
            ..expr
        };
        if expr.call().is_some() {
            expr = self.evaluated(expr);
        }
        // An empty list ends without any code, whatever its items are.
        let class = match () {
            () if guess.is_plain() && !matches!(guess, Guess::List(_)) => TypeClass::Plain,
            () if matches!(guess, Guess::List(_)) => TypeClass::Quiet,
            () => TypeClass::Known,
        };
        Some(Value::new(expr, guess, range, Some(class)))
    }

    fn prove_inert(&mut self, written: &Written, owner: &str, name: &str) {
        if let Some(path) = written
            .path
            .as_ref()
            .filter(|_| !self.at.statement.is_opaque() || owner == "Mat")
        {
            self.pass_to_scope(path, "inert", &format!("{owner:?}, {name:?},"));
        }
    }

    /// `Some`, `Ok` or `Err` of a value.
    fn wrapped(&mut self, written: &Written, name: &str) -> Value {
        let inner = self.value(written.arguments[0]);
        if name == "Err" {
            // Whatever the error is, it may then be dropped.
            self.opaque(written.range, "an error");
            self.emit(StmtKind::Expr(model::expr(
                ExprKind::Throw(Vec::new()),
                &Guess::Unknown,
            )));
            return Value {
                subject: Subject::None,
                class: Some(TypeClass::Plain),
                ..Value::unknown(written.range)
            };
        }
        let guess = inner.guess.within(if name == "Ok" {
            Guess::Result
        } else {
            Guess::Option
        });
        Value {
            subject: Subject::None,
            ..Value::new(inner.expr, guess, written.range, inner.class)
        }
    }

    /// `swap`, `replace`, `take` or `drop`.
    fn of_memory(&mut self, written: &Written, name: &str) -> Value {
        const WHAT: &str = "moving this";
        let range = written.range;
        let mut first = self.expr(written.arguments[0]);
        self.demand(&mut first, TypeClass::Known, WHAT);
        if name == "drop" {
            let local = first
                .local
                .map(|it| &self.at.locals[it])
                .filter(|it| it.is_followed && first.borrow.is_none());
            let hook = local.map(|it| format!("{}.dropped();", hooks::local(it.variable)));
            let is_place = matches!(first.subject, Subject::Place { .. });
            self.at
                .statement
                .hooks
                .extend(hook.or(is_place.then(|| format!("{SCOPE}.replacing_any();"))));
            self.consume(&mut first);
            self.prove_inert(written, "mem", name);
            return Value::unit(range);
        }
        let second = written.arguments.get(1).map(|it| self.value(it));
        self.prove_inert(written, "mem", name);
        for it in std::iter::once(&first)
            .chain(&second)
            .filter(|it| it.borrow == Some(true))
        {
            self.lent(it, range.end, true);
        }
        match (name, second) {
            ("swap", Some(other)) => {
                let old = self.evaluated(first.referent());
                self.emit(model::assign(first.referent(), other.referent()));
                self.emit(model::assign(other.referent(), old));
                Value::unit(range)
            }
            (_, new) => self.replaced(
                &first,
                new.map_or(model::empty_image(), |it| it.expr),
                range,
            ),
        }
    }

    /// Puts a new value where `target` leads, and gives the old one.
    pub(super) fn replaced(
        &mut self,
        target: &Value,
        new: Expr,
        range: &std::ops::Range<usize>,
    ) -> Value {
        let old = self.evaluated(target.referent());
        self.emit(model::assign(target.referent(), new));
        if !self.at.statement.is_opaque() {
            self.pass_to_scope(
                range,
                &format!("taken::<::{}::core::Mat, _>", self.names.opencv),
                "",
            );
        }
        Value::new(old, target.guess.referent().clone(), range, target.class)
    }
}
