//! Calls that go to the recorder.

use super::calls::Written;
use super::expr::{Subject, Value};
use super::guess::{Guess, INTEGER, REAL, TypeClass, UNIT};
use super::hooks::SCOPE;
use super::{CallSite, DeadLocal, Lowerer, model};
use crate::frontend::cpp::tree::{self, ExprKind, Ty};
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::bindings::{BoundCall, Returned, class};
use crate::region::Reason;
use syn::Expr;

impl Lowerer<'_> {
    pub(super) fn image_call(
        &mut self,
        mut written: Written,
        bound: BoundCall,
        is_certain: bool,
    ) -> Value {
        let range = written.range;
        let has_receiver = written.receiver.is_some();
        let mut values = Vec::from_iter(written.receiver.take());
        values.extend(Vec::from_iter(
            written.arguments.iter().map(|it| self.argument(it)),
        ));
        if let Some(what) = self.obstacle(&written, &values, bound) {
            let (name, span) = (
                self.lowered.unit[self.at.function].name.clone(),
                self.span(range),
            );
            self.lowered
                .left_alone
                .push((name, span, Reason::UnsupportedCall(what).at(span)));
            self.unknown_call(range, &written.name);
            return self.unknown_result(range, values, "unknown");
        }

        self.settle_arguments(range, &written.arguments);
        let (row, letters) = (bound.row(), Vec::from_iter(bound.operands()));
        let is_unmasked = |(at, it): (usize, &(u8, _))| {
            it.0 != b'K'
                || values
                    .get(at)
                    .is_none_or(|it| self.text(&it.range).ends_with("no_array()"))
        };
        let own = &self.at.statement;
        let overwrites = is_certain
            && own.fails_with_it
            && own.last_call.as_ref() == Some(range)
            && letters.iter().enumerate().all(is_unmasked);
        for (value, (letter, _)) in values.iter().zip(&letters) {
            match letter {
                b'O' if overwrites && row.name != "normalize" => self.overwritten(value, range.end),
                b'I' | b'O' | b'U' | b'T' | b'K' => _ = self.borrowed(value, range.end),
                _ => {}
            }
        }
        let dead = match (row.is_measure, row.may_measure()) {
            (true, _) => self.dead_at(range.end),
            (_, true) => self.dead_at(range.start),
            _ => Vec::new(),
        };
        let has_temporary = row.is_measure
            && matches!(values[0].subject, Subject::Temporary(_))
            && values[0].borrow.is_some();
        let leave = self.leave_call(2 * self.lowered.sites.len(), &dead, has_temporary);
        self.intercept(&written, bound, &values, &leave);

        let guess = match bound.binding.result {
            Returned::Nothing => UNIT,
            Returned::Integer => INTEGER,
            Returned::Real => REAL,
            Returned::Scalar => Guess::Scalar,
            Returned::Image => Guess::Mat,
        };
        let mut site = CallSite {
            span: self.span(range),
            function: self.at.function,
            call: bound,
            dead,
        };
        if let (true, ExprKind::Variable(variable)) = (has_temporary, values[0].referent().kind) {
            site.dead.push(DeadLocal {
                variable,
                bit: 0,
                may_be_shared: true,
                is_finished: true,
            });
        }
        let operands = letters.iter().enumerate().map(|(at, &(letter, default))| {
            self.model_operand(bound, at, letter, values.get(at).ok_or(default))
        });
        let mut operands = Vec::from_iter(operands);
        let object = has_receiver.then(|| operands.remove(0));
        let call = tree::Expr {
            span: site.span,
            ..model::call(bound.declaration(), None, object, operands, &guess)
        };
        self.lowered.sites.push(site);
        let result = self.evaluated(call);
        self.deferred(range);
        let class = if guess == Guess::Mat {
            TypeClass::Known
        } else {
            TypeClass::Plain
        };
        let guess = if written.name == "clone" {
            guess
        } else {
            guess.within(Guess::Result)
        };
        Value::new(result, guess, range, Some(class))
    }

    /// Why a call cannot be led to the recorder.
    fn obstacle(
        &self,
        written: &Written,
        values: &[Value],
        bound: BoundCall,
    ) -> Option<&'static str> {
        let (file, own) = (self.file(), &self.at.statement);
        let is_array = |(it, (letter, _)): (&Value, (u8, _))| {
            let guess = it.guess.referent();
            !b"IOUTK".contains(&letter)
                || matches!(
                    guess,
                    Guess::Unknown
                        | Guess::Mat
                        | Guess::Initialiser
                        | Guess::Scalar
                        | Guess::Number(_)
                )
                || matches!(guess, Guess::List(item) if matches!(**item, Guess::Mat | Guess::Unknown))
        };
        let has_usable_receiver = match &values[0].subject {
            _ if !bound.binding.is_method() => true,
            // Its place is evaluated once more, which only a proof makes harmless.
            Subject::Place { is_item, .. } => {
                !is_item && (values[0].local.is_some() || !own.is_opaque())
            }
            Subject::Temporary(_) => true,
            Subject::None => false,
        };
        if written
            .arguments
            .iter()
            .any(|it| matches!(it, Expr::Closure(_)))
        {
            Some("a closure")
        } else if ["break", "continue", "await", "#"]
            .iter()
            .any(|it| file.has_word(written.range, it))
        {
            Some("a call with a jump, an `await` or an attribute in it")
        } else if !values.iter().zip(bound.operands()).all(is_array) {
            Some("an operand that is not a `Mat`")
        } else if !has_usable_receiver {
            Some("a method of this receiver")
        } else if own
            .last_opaque
            .is_some_and(|it| self.span(written.range).contains(it))
            && own.last_call.as_ref() != Some(written.range)
        {
            // The temporaries of its arguments end with the call, and no longer with the statement.
            Some("a call whose arguments run other code, in the middle of a statement")
        } else {
            None
        }
    }

    /// The call stays as it is written, so that its arguments have the types and the coercions that they had.
    /// Each passes through the glue, and after the last one a `break` may skip the call itself.
    fn intercept(&mut self, written: &Written, bound: BoundCall, values: &[Value], leave: &str) {
        let glue = self.glue();
        let mut first = format!("let __freia_call = {glue}::Call::new(&{SCOPE});");
        let mut passed = Vec::from_iter(written.arguments.iter().map(|it| range_of(*it)));
        match (&written.path, &values[0].subject) {
            (Some(path), _) => {
                let expected = format!(
                    "&__freia_call, \"::{}::{}\",",
                    bound.binding.parts().0,
                    written.name
                );
                self.pass(path, &format!("{glue}::Call::function"), &expected, "");
            }
            (None, Subject::Temporary(range)) => passed.insert(0, range.clone()),
            (None, Subject::Place { text, .. }) => {
                first += &format!("unsafe {{ __freia_call.place(|| &raw const {text}) }};")
            }
            (None, Subject::None) => unreachable!("that is an obstacle"),
        }
        for range in &passed {
            self.pass(
                range,
                &format!("{glue}::Call::argument"),
                "&__freia_call,",
                "",
            );
        }
        match passed.last() {
            Some(last) => self.then(last, leave),
            None => first += leave,
        }
        self.pass(
            written.range,
            "::core::convert::identity",
            &format!("'__freia_call{}: {{ {first}", 2 * self.lowered.sites.len()),
            "}",
        );
    }

    fn model_operand(
        &mut self,
        bound: BoundCall,
        at: usize,
        letter: u8,
        given: Result<&Value, Option<f64>>,
    ) -> tree::Expr {
        let (default, guess) = (
            given.err().flatten().unwrap_or_default(),
            given.map_or(&Guess::Mat, |it| it.guess.referent()),
        );
        let is_object = at == 0 && bound.binding.is_method();
        let small = |guess: Guess, count| match given {
            Ok(value) => super::inert::small_value(value, &guess),
            Err(_) => model::typed(
                super::expr::list(vec![model::number(default); count]),
                &guess,
            ),
        };
        match (letter, given) {
            (b's', _) => small(Guess::Size, 2),
            (b'p', _) => small(Guess::Point, 2),
            (b'c', _) => self.evaluated(small(Guess::Scalar, 4)),
            (b'*' | b'P', _) => tree::Expr {
                ty: Ty::Pointer,
                ..given.map_or(model::number(0.0), |it| it.expr.clone())
            },
            (b'I' | b'O' | b'U' | b'T' | b'K', _) => {
                let is_bound = bound.row().name == "inRange" && at > 0 && letter == b'I'
                    || bound.row().name == "Mat::setTo" && at == 1;
                let guess = match guess {
                    Guess::Unknown if is_bound => Guess::Scalar,
                    Guess::Unknown | Guess::List(_)
                        if (bound.row().name, letter) == ("split", b'O')
                            || (bound.row().name, letter) == ("merge", b'I') =>
                    {
                        Guess::Mat.within(Guess::List)
                    }
                    Guess::Unknown => Guess::Mat,
                    it => it.clone(),
                };
                let object = match given {
                    Ok(it) if matches!(it.guess, Guess::Reference(_)) || is_object => {
                        model::typed(it.referent(), &guess)
                    }
                    Ok(it) => model::pointee(it.expr.clone(), &guess),
                    Err(_) => model::empty_image(),
                };
                match is_object {
                    true => object,
                    false => tree::Expr {
                        ty: class("cv::_InputArray", &[]),
                        ..model::library_call(
                            "cv::_InputArray::_InputArray",
                            None,
                            vec![object],
                            &guess,
                        )
                    },
                }
            }
            (_, Ok(value)) => value.number(),
            (_, Err(_)) => model::number(default),
        }
    }
}
