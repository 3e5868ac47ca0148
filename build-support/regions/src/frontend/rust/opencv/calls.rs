//! Calls by name: of marked functions, and of code that is not in sight.

use std::ops::Range;

use syn::Expr;

use super::expr::{Subject, Value};
use super::guess::{Guess, TypeClass, UNIT};
use super::hooks::{END_TEMPORARIES, NEST};
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, Origin, Parameter, Passing, Ty};
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::bindings::{Binding, declaration};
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
                    if foreign.owner == "Vector"
                        && !self.file().has_word(range, "Mat")
                        && self.file().has_word(range, "<")
                    {
                        Value {
                            guess: Guess::Other,
                            ..value
                        }
                    } else if makes_image {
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
    pub(super) fn unknown_result(
        &mut self,
        range: &Range<usize>,
        arguments: Vec<Value>,
        name: &str,
    ) -> Value {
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
            && !names.has_optional_mark
            && !names.items.files[context.file].has_word(&range_of(&signature.output), "!");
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
        let (mut arguments, mut proof) = (Vec::new(), String::new());
        if let Some(mut receiver) = written.receiver.take() {
            if let Subject::Place { text, is_item } = &receiver.subject {
                let question = format!(
                    "{}({})",
                    self.question_function(TypeClass::Known),
                    self.tag(text, *is_item)
                );
                proof = self.proof(
                    &[&question],
                    "require_own",
                    &format!("::core::module_path!(), {path:?}"),
                );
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
        let is_settled = self.settle_arguments(range, &written.arguments);
        if let Some(last) = written.arguments.last().filter(|_| is_settled) {
            self.then(&range_of(*last), NEST);
        }
        if !self.at.statement.is_opaque() {
            self.at.statement.hooks += &proof;
            let expected = format!("::core::module_path!(), \"{path}::{}\",", signature.ident);
            written
                .path
                .iter()
                .for_each(|it| self.pass_to_scope(it, "own", &expected));
            // The statement's next such call needs it again.
            self.then(range, if is_settled { END_TEMPORARIES } else { NEST });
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
