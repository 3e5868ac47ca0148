//! Calls that go to the recorder, calls of marked functions, and calls of code that is not in sight.

use std::ops::Range;

use syn::Expr;

use super::expr::{Subject, Value};
use super::guess::{Guess, INTEGER, REAL, TypeClass, UNIT};
use super::hooks::SCOPE;
use super::{CallSite, DeadLocal, Lowerer, model};
use crate::frontend::cpp::tree::{self, ExprKind, Origin, Parameter, Passing, Ty};
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::bindings::{Binding, BoundCall, Returned, class, declaration};
use crate::region::Reason;

/// A call as it is written, whose receiver has been lowered.
pub struct Written<'e> {
    pub range: &'e Range<usize>,
    pub name: String,
    /// The bytes of a function's path.
    pub path: Option<Range<usize>>,
    pub receiver: Option<Value>,
    pub arguments: Vec<&'e Expr>,
}

fn camel_case(name: &str) -> String {
    let capital = |word: &str| {
        String::from_iter(
            word.chars()
                .enumerate()
                .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c }),
        )
    };
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    match first {
        "canny" => capital(first),
        _ => {
            first.to_owned()
                + &String::from_iter(
                    rest.split('_')
                        .filter(|it| *it != "def" || first == "imread")
                        .map(capital),
                )
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall, range: &Range<usize>) -> Value {
        let (names, context, callee) = (self.names, self.at.context.clone(), range_of(&call.func));
        let mut written = Written {
            range,
            name: self.text(&callee),
            path: Some(callee),
            receiver: None,
            arguments: call.args.iter().collect(),
        };
        let path = match &*call.func {
            Expr::Path(it)
                if it.qself.is_none()
                    && it
                        .path
                        .get_ident()
                        .is_none_or(|it| self.local_named(&it.to_string()).is_none()) =>
            {
                &it.path
            }
            other => {
                self.expr(other);
                return self.opaque_call(written, None);
            }
        };
        match (
            names.value(path, &context),
            names.foreign(path, Namespace::Values, &context),
        ) {
            ((Def::Function(item), owner), _) => self.own_call(written, item, owner),
            ((Def::Variant(..) | Def::Struct(_), _), _) => {
                written.arguments.iter().for_each(|it| _ = self.value(it));
                let own = names.own_struct(path, path.segments.len(), &context);
                self.constructed(Value {
                    guess: own.map_or(Guess::Other, |it| names.of_struct(it)),
                    ..Value::unknown(range)
                })
            }
            (_, Some(foreign)) => {
                let binding = Binding::named(&foreign.name).filter(|it| !it.is_method());
                let binding = binding.filter(|it| [it.parts().0, ""].contains(&&*foreign.owner));
                if let Some(bound) = binding
                    .and_then(|it| it.call(&foreign.name, call.args.len(), self.headers.version))
                {
                    written.name = foreign.name;
                    return self.image_call(written, bound, foreign.is_certain);
                }
                let model_name = camel_case(&foreign.name);
                self.inert_call(&written, &foreign).unwrap_or_else(|| {
                    let value = self.opaque_call(written, Some(&model_name));
                    let makes_image = foreign.owner == "Mat"
                        && ["new", "from"]
                            .iter()
                            .any(|it| foreign.name.starts_with(it));
                    if makes_image {
                        Value::new(value.expr, Guess::Mat.within(Guess::Result), range, None)
                    } else {
                        value
                    }
                })
            }
            _ => self.opaque_call(written, None),
        }
    }

    /// An argument of a function whose parameters have fixed types, so that `into` is the library's.
    pub(super) fn argument(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::MethodCall(it)
                if it.method == "into"
                    && it.attrs.is_empty()
                    && !self.names.may_be_hijacked("into", &self.at.context) =>
            {
                let mut inner = self.expr(&it.receiver);
                let is_opencvs = inner.guess == Guess::Enum
                    && !self.names.defines("from")
                    && !self.names.defines("into");
                let class = if is_opencvs {
                    TypeClass::Quiet
                } else {
                    TypeClass::Plain
                };
                self.demand(&mut inner, class, "the conversion of this");
                Value {
                    range: range_of(expr),
                    subject: Subject::None,
                    ..inner
                }
            }
            _ => self.expr(expr),
        }
    }

    pub(super) fn opaque_call(&mut self, written: Written, model_name: Option<&str>) -> Value {
        if written
            .receiver
            .as_ref()
            .is_some_and(|it| self.names.may_deref(&it.guess))
        {
            self.unknown_call(written.range, &written.name);
        }
        let arguments = Vec::from_iter(written.arguments.iter().map(|it| self.expr(it)));
        self.unknown_call(written.range, &written.name);
        self.unknown_result(written.range, arguments, model_name.unwrap_or("unknown"))
    }

    /// The predictor knows what some of OpenCV's other functions make.
    fn unknown_result(&mut self, range: &Range<usize>, arguments: Vec<Value>, name: &str) -> Value {
        let parameter = |it: &Value| Parameter {
            name: String::new(),
            ty: Ty::Other,
            passing: if it.borrow == Some(true) {
                Passing::Reference
            } else {
                Passing::ConstReference
            },
        };
        let callee = declaration(
            &format!("cv::{name}"),
            arguments.iter().map(parameter).collect(),
        );
        let guess = if name == "imread" && arguments.len() == 2 {
            Guess::Mat.within(Guess::Result)
        } else {
            Guess::Unknown
        };
        let mut call = model::call(
            callee,
            None,
            None,
            arguments.iter().map(Value::referent).collect(),
            &guess,
        );
        call.span = self.span(range);
        match name == "imread" && arguments.len() != 2 {
            true => Value::unknown(range),
            false => Value::new(self.evaluated(call), guess, range, None),
        }
    }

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
        if ["break", "continue", "await", "#"]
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

    /// Calls go on waiting in a marked function. `owner` is the struct that it is a member of.
    pub(super) fn own_call(
        &mut self,
        mut written: Written,
        item: usize,
        owner: Option<usize>,
    ) -> Value {
        let (names, range) = (self.names, written.range);
        let (function, context) = &names.items.functions[item];
        let signature = function.signature;
        let path = owner.map_or_else(
            || names.module_path(context.scope),
            |it| names.struct_path(it),
        );
        let is_sure = !context.may_change
            && !context.is_optional
            && signature.asyncness.is_none()
            && !names.has_optional_mark;
        let has_usable_receiver = written
            .receiver
            .as_ref()
            .is_none_or(|it| matches!(it.subject, Subject::Place { .. }));
        let (Some(&id), Some(path), true) =
            (self.ids.get(&item), path, is_sure && has_usable_receiver)
        else {
            if !context.marked {
                written.arguments.iter().for_each(|it| _ = self.expr(it));
                let message = format!("`{}` is not marked, and could see pixels", signature.ident);
                self.opaque_for(
                    range,
                    Reason::Worded(
                        "unknown-call",
                        message,
                        "put `#[freia::accelerate]` on it, its `impl` or its module",
                    ),
                );
                return Value {
                    guess: self.result_of(item),
                    ..Value::unknown(range)
                };
            }
            return Value {
                guess: self.result_of(item),
                ..self.opaque_call(written, None)
            };
        };

        let guess = self.result_of(item);
        let mut words = names.items.files[context.file].words(&range_of(signature));
        let mut result = names.items.files[context.file].words(&range_of(&signature.output));
        let keeps_no_borrow = !words.any(|it| it == "'")
            && !result.any(|it| it == "&" || it.starts_with("BoxedRef"))
            && guess.may_be(TypeClass::Known)
            && !guess.is_partly_unknown();
        let mut arguments = Vec::new();
        if let Some(mut receiver) = written.receiver.take() {
            if let Subject::Place { text, is_item } = &receiver.subject
                && !self.at.statement.is_opaque()
            {
                let question = format!(
                    "{}({})",
                    self.question_function(TypeClass::Known),
                    self.tag(text, *is_item)
                );
                let proof = self.proof(
                    &[&question],
                    "require_own",
                    &format!("::core::module_path!(), {path:?}"),
                );
                self.at.statement.hooks += &proof;
            }
            if matches!(
                signature.receiver().map(|it| &it.kind),
                Some(syn::ReceiverKind::Reference(..))
            ) {
                arguments.push(model::address(receiver.referent(), false));
            } else {
                self.consume(&mut receiver);
                arguments.push(receiver.expr);
            }
        }
        for argument in &written.arguments {
            let value = self.value(argument);
            if let (Some(is_unique), true) = (value.borrow, keeps_no_borrow) {
                self.lent(&value, range.end, is_unique);
            }
            arguments.push(value.expr);
        }
        if let Some(callee) = written
            .path
            .as_ref()
            .filter(|_| !self.at.statement.is_opaque())
        {
            self.pass_to_scope(
                callee,
                "own",
                &format!("::core::module_path!(), \"{path}::{}\",", signature.ident),
            );
        }
        let callee = tree::Declaration {
            origin: Origin::Own,
            ..declaration(&written.name, Vec::new())
        };
        let call = tree::Expr {
            span: self.span(range),
            ..model::call(callee, Some(id), None, arguments, &guess)
        };
        let result = self.evaluated(call);
        self.at.statement.nests = true;
        self.at.changes.callees.insert(id);
        *self.followed.entry(id).or_default() += 1;
        self.deferred(range);

        let class = [TypeClass::Plain, TypeClass::Known]
            .into_iter()
            .find(|it| guess.may_be(*it) && !guess.is_partly_unknown());
        let mut value = Value::new(result, guess, range, None);
        if matches!(&signature.output, syn::ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)))
        {
            self.opaque(range, "a function that never returns");
        }
        self.demand(
            &mut value,
            class.unwrap_or(TypeClass::Quiet),
            "the destructor of this value",
        );
        value
    }

    fn result_of(&self, item: usize) -> Guess {
        let (function, context) = &self.names.items.functions[item];
        match &function.signature.output {
            _ if function.signature.asyncness.is_some() => Guess::Unknown,
            syn::ReturnType::Type(_, ty) => self.names.guess(ty, context),
            syn::ReturnType::Default => UNIT,
        }
    }
}
