//! The claims about calls. Each is checked by a call like the user's, which never runs. The
//! runtime's `glue/methods.rs` says how that shows which method is found.

use syn::Expr;
use syn::punctuated::Punctuated;

use super::Lowerer;
use super::check::{Check, Code, Need, Subject, code};
use super::claims::exact_tag;
use super::image::writes_receiver;
use super::infer::{Kind, Type};
use super::items::{Def, Namespace, ScopeId};
use super::path::field_path;
use super::term::{Term, address_of, range_of};

pub(super) type Arguments = Punctuated<Expr, syn::Token![,]>;

pub(super) struct MethodCall<'e> {
    pub call: &'e syn::ExprMethodCall,
    /// Of the receiver as it is written, and of the arguments.
    pub types: Vec<Type>,
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Value,
    Shared,
    Unique,
}

impl Takes {
    pub fn reference(unique: bool) -> Takes {
        if unique { Takes::Unique } else { Takes::Shared }
    }
}

/// The text of calls of one method, with arguments whose tags are in variables.
struct Probe {
    name: String,
    count: usize,
    takes: Takes,
    /// For a `cast`: the turbofish, and the type of the result. One of them says what it casts to.
    turbofish: &'static str,
    result: String,
}

impl Probe {
    fn new(call: &syn::ExprMethodCall, takes: Takes) -> Probe {
        Probe {
            name: format!("r#{}", call.method.to_string().trim_start_matches("r#")),
            count: call.args.len(),
            takes,
            turbofish: "",
            result: "_".to_owned(),
        }
    }

    fn on(&self, receiver: &str) -> String {
        let Probe {
            name, turbofish, ..
        } = self;
        format!("{receiver}.{name}{turbofish}({})", arguments(self.count))
    }

    /// That no method is found for the pointer whose tag is in `__freia_pointer`.
    fn pointer(&self) -> String {
        let generics = if self.turbofish.is_empty() { "" } else { "<Q>" };
        let parameters = ", _: impl ::core::marker::Sized".repeat(self.count);
        format!(
            "{{ trait __FreiaLast {{ fn {}{generics}(&mut self{parameters}) -> $glue::Reached {{ $glue::Reached }} }} \
             impl<T: $glue::Indirect> __FreiaLast for T {{}} $glue::reached({}) }}",
            self.name,
            self.on("$glue::any(__freia_pointer)"),
        )
    }

    /// That the type whose tag is in `__freia_owner` is borrowed as its own method does.
    fn owner(&self) -> String {
        let discard =
            |receiver| format!("$glue::discard::<{}>({})", self.result, self.on(receiver));
        match self.takes {
            Takes::Unique => format!(
                "{{ let __freia_index = 0; {}; $glue::written(__freia_index) }}",
                discard("$glue::indexed(__freia_owner)[__freia_index]"),
            ),
            _ => format!(
                "$glue::borrowed(async move {{ ({}, $glue::pause().await) }})",
                discard("$glue::padded(__freia_owner).0"),
            ),
        }
    }
}

fn arguments(count: usize) -> String {
    String::from_iter((0..count).map(|at| format!("__freia_argument{at}.argument(),")))
}

/// Puts the tags of arguments in their variables.
fn bound(tags: impl IntoIterator<Item = Code>) -> Code {
    let bind = |(at, tag): (usize, Code)| code![format!("let __freia_argument{at} = "), tag, ";"];
    Code::Joined(tags.into_iter().enumerate().map(bind).collect())
}

impl Lowerer<'_> {
    /// The innermost scope around the code at hand that may have a trait which was not read.
    pub fn scope_of_unread_traits(&self) -> Option<ScopeId> {
        let mut scopes = self.items.lexical_scopes(self.context.scope);
        scopes.find(|&it| self.items.scopes[it].has_unread_traits)
    }

    /// For a method that no probe can tell from a trait's.
    pub fn claim_no_unread_traits(&mut self) {
        if self.scope_of_unread_traits().is_some() {
            self.claim(Subject::Method, Check::IMPOSSIBLE);
        }
    }

    fn tag_of_type(&self, ty: &Type) -> Code {
        let spelt = self.type_as_code(ty);
        spelt.map_or(Code::IMPOSSIBLE, |ty| code!["$glue::tag::<", ty, ">()"])
    }

    /// The type of an operand that is a variable or a field, or borrows one.
    fn tag_of_place(&self, operand: &Expr) -> Code {
        if let Some(&var) = self.hoisted.get(&address_of(operand)) {
            return exact_tag(var, &[]);
        }
        match (operand, field_path(operand)) {
            (Expr::Paren(it), _) => self.tag_of_place(&it.expr),
            (Expr::Reference(it), _) => {
                let sign = if it.mutability.is_some() { "&mut" } else { "&" };
                code![
                    format!("$glue::tag_of({sign} $glue::any("),
                    self.tag_of_place(&it.expr),
                    "))"
                ]
            }
            (Expr::Index(it), _) if !matches!(*it.index, Expr::Range(_)) => {
                code![
                    "$glue::tag_at(&raw const $glue::any(",
                    self.tag_of_place(&it.expr),
                    ")[0])"
                ]
            }
            (_, Some((name, fields))) => {
                (self.look_up(&name)).map_or(Code::IMPOSSIBLE, |var| exact_tag(var, &fields))
            }
            _ => Code::IMPOSSIBLE,
        }
    }

    /// The type of an operand, exactly enough that any method which takes it takes this too.
    fn tag_of(&self, operand: &Expr, ty: &Type) -> Code {
        let exact = self.tag_of_type(ty);
        match self.inference.kind(ty) {
            Some(Kind::Integer) => "$glue::tag_of(0)".into(),
            Some(Kind::Float) => "$glue::tag_of(0.0)".into(),
            // A `usize` is spelt as the type that is as wide, which is not the same to rustc.
            _ if self.has_word_sized(ty) => self.tag_of_place(operand),
            _ => Code::First(vec![exact, self.tag_of_place(operand)]),
        }
    }

    fn has_word_sized(&self, ty: &Type) -> bool {
        let size = self.size_type().bits;
        (self.inference.settled(ty))
            .contains(&|it| matches!(it, Type::Int(int) if int.bits == size))
    }

    /// That a call by a path which something may hide goes to this function.
    pub fn claim_function(
        &mut self,
        path: &syn::Path,
        item: usize,
        written: &Arguments,
        values: &[Term],
    ) {
        let (function, context) = &self.items.functions[item];
        let (generics, file) = (
            &function.signature.generics,
            &self.items.files[context.file],
        );
        let inputs = function.signature.paren_token.span.join().byte_range();
        let is_inferred = generics.const_params().next().is_none()
            && generics
                .type_params()
                .all(|it| file.has_word(&inputs, &it.ident.to_string()))
            && !file.has_word(&range_of(function.signature), "unsafe")
            && path.segments.iter().all(|it| it.arguments.is_none());
        let meant = self
            .path_to(&Def::Function(item), context.scope)
            .filter(|_| is_inferred);
        let tags = written
            .iter()
            .zip(values)
            .map(|(it, value)| self.tag_of(it, &value.ty));
        let list = arguments(written.len());
        let proof = code![
            "{ let (__freia_named, __freia_meant) = (",
            self.path_as_written(path, path.segments.len(), Namespace::Values),
            ",",
            meant.unwrap_or(Code::IMPOSSIBLE),
            ");",
            bound(tags),
            format!(
                "$glue::discard((__freia_named({list}), __freia_meant({list}))); \
                 $glue::same($glue::tag_of(__freia_named), $glue::tag_of(__freia_meant)) }}"
            ),
        ];
        self.claim(Subject::Function, Check::Proof(proof));
    }

    /// That a call finds the method of the runtime or of the standard library.
    pub fn claim_known_method(&mut self, written: &MethodCall) {
        let Some(scope) = self.scope_of_unread_traits() else {
            return;
        };
        let receiver = self.inference.settled(&written.types[0]);
        match receiver {
            // Their methods take them as they are, and so come first.
            Type::Int(_) | Type::Real(_) | Type::Kernel | Type::Fallible(..) => {}
            _ if peeled(&receiver).is_image() => self.claim_operation(written, scope),
            _ => self.claim_no_unread_traits(),
        }
    }

    fn claim_operation(&mut self, written: &MethodCall, scope: ScopeId) {
        let (MethodCall { call, types }, runtime) = (written, &self.items.config.runtime);
        let name = call.method.to_string();
        let writes = writes_receiver(&name) || name == "as_view_mut";
        let (unique, owner) = match self.inference.shallow(&types[0]) {
            Type::Ref(owner, unique) => (Some(unique), *owner),
            _ => (None, types[0].clone()),
        };
        let is_known = matches!(owner, Type::Image(_));
        if is_known && unique == Some(writes) {
            return;
        }
        let place = code![self.tag_of_place(&call.receiver), ".__freia_as_image()"];
        let mut receivers = vec![Code::First(vec![self.tag_of_type(&types[0]), place])];
        if is_known && self.type_as_code(&owner).is_none() {
            // A method that generic code finds is found for each depth.
            let sign = unique.map_or("", |it| if it { "&mut " } else { "&" });
            let at_depth =
                |it| format!("$glue::tag::<{sign}::{runtime}::Image<::core::primitive::{it}>>()");
            receivers = ["u8", "i16"].map(|it| at_depth(it).into()).into();
        }
        let is_exact = is_known && receivers.len() == 1;
        let argument = |(operand, ty): (&Expr, &Type)| {
            let settled = self.inference.settled(ty);
            let (expected, follows_depth) = match settled {
                _ if name == "fill" => ("__freia_pixel".into(), true),
                _ if peeled(&settled).is_image() => ("__freia_operand".into(), true),
                _ => (self.tag_of_type(&settled), false),
            };
            // If the receiver is no image, its stand-in may not take the user's arguments.
            match is_exact || (is_known && !follows_depth) {
                true => Code::First(vec![self.tag_of(operand, ty), expected]),
                false if self.inference.kind(ty) == Some(Kind::Integer) && !follows_depth => {
                    self.tag_of(operand, ty)
                }
                false => expected,
            }
        };
        let tags = bound(call.args.iter().zip(&types[1..]).map(argument));
        let mut probe = Probe::new(call, Takes::reference(writes));
        match (&*name, &call.turbofish) {
            ("cast", Some(_)) => probe.turbofish = "::<::core::primitive::u8>",
            ("cast", None) => probe.result = format!("::{runtime}::Image<::core::primitive::u8>"),
            _ => {}
        }
        let proofs = match is_known && unique.is_none() {
            true => probe.owner(),
            false => format!("({}, {})", probe.pointer(), probe.owner()),
        };
        for receiver in receivers {
            let proof = code![
                Need::Names(scope),
                "{ let __freia_receiver = ",
                receiver,
                "; let (__freia_pointer, __freia_owner, __freia_pixel, __freia_operand) = $glue::parts(__freia_receiver);",
                tags.clone(),
                format!("$glue::either::<{writes}, _, _>(__freia_receiver, {proofs}) }}"),
            ];
            self.claim(Subject::Method, Check::Proof(proof));
        }
    }

    /// That a call finds the method that the receiver's type has of its own.
    pub fn claim_own_method(&mut self, written: &MethodCall, takes: Takes) {
        let MethodCall { call, types } = written;
        let (has, owner) = match self.inference.settled(&types[0]) {
            Type::Ref(owner, unique) => (Takes::reference(unique), *owner),
            owner => (Takes::Value, owner),
        };
        let (is_direct, unread) = (
            !matches!(owner, Type::Ref(..)),
            self.scope_of_unread_traits(),
        );
        if (is_direct && has == takes)
            || (unread.is_none() && self.lacks_foreign_impl(peeled(&owner), None))
        {
            return;
        }
        let probe = Probe::new(call, takes);
        let receiver = self.tag_of(&call.receiver, &types[0]);
        let (start, proofs) = match (has, takes) {
            _ if !is_direct || call.turbofish.is_some() => (Code::IMPOSSIBLE, String::new()),
            (Takes::Value, _) => (code!["let __freia_owner = ", receiver, ";"], probe.owner()),
            (Takes::Unique, Takes::Shared) => (
                code![
                    "let __freia_pointer = ",
                    receiver,
                    "; let __freia_owner = __freia_pointer.__freia_pointee();"
                ],
                format!("({}, {})", probe.pointer(), probe.owner()),
            ),
            _ => (Code::IMPOSSIBLE, String::new()),
        };
        let tags = call
            .args
            .iter()
            .zip(&types[1..])
            .map(|(it, ty)| self.tag_of(it, ty));
        // The standard traits that are in scope matter too, since the type may have them.
        let scope = self.context.scope;
        let proof = code![
            Need::Names(unread.unwrap_or(scope)),
            "{",
            start,
            bound(tags),
            proofs,
            "}"
        ];
        self.claim(Subject::Method, Check::Proof(proof));
    }
}

fn peeled(ty: &Type) -> &Type {
    match ty {
        Type::Ref(inner, _) => peeled(inner),
        _ => ty,
    }
}
