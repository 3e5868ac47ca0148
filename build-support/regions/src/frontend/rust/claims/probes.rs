//! The checks of claims about calls. Each is a probe: a call like the user's, which never runs. The
//! runtime's `glue/methods.rs` explains how a probe shows which method rustc finds.

use syn::Expr;
use syn::punctuated::Punctuated;

use super::spell::number_type;
use super::values::exact_tag;
use super::{ClaimCheck, Requirement, Snippet, Speller, snippet};
use crate::frontend::rust::image::{is_one_of, library, writes_receiver};
use crate::frontend::rust::items::{Def, Namespace, ScopeId};
use crate::frontend::rust::state::Variables;
use crate::frontend::rust::syntax::{field_path, range_of};
use crate::frontend::rust::types::{RustType, TypeVarKind};
use crate::library::{ApiMethod, ApiType, Role};

pub struct MethodCall<'e> {
    pub call: &'e syn::ExprMethodCall,
    /// The types of the receiver, before any dereferencing, and of the arguments.
    pub types: Vec<RustType>,
}

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum SelfKind {
    Value,
    Shared,
    Unique,
}

impl SelfKind {
    pub fn reference(unique: bool) -> SelfKind {
        if unique {
            SelfKind::Unique
        } else {
            SelfKind::Shared
        }
    }
}

/// The text of calls of one method, with arguments whose tags are in variables.
pub(super) struct Probe {
    name: String,
    count: usize,
    takes: SelfKind,
    /// The turbofish and the type of the result. If the method chooses a depth, one of them gives it.
    turbofish: String,
    result: String,
}

impl Probe {
    pub fn new(call: &syn::ExprMethodCall, takes: SelfKind) -> Probe {
        Probe {
            name: format!("r#{}", call.method.to_string().trim_start_matches("r#")),
            count: call.args.len(),
            takes,
            turbofish: String::new(),
            result: "_".to_owned(),
        }
    }

    /// That for another method, which has as many arguments.
    pub fn renamed(mut self, name: &str) -> Probe {
        self.name = name.to_owned();
        self
    }

    fn on(&self, receiver: &str) -> String {
        let Probe {
            name, turbofish, ..
        } = self;
        format!("{receiver}.{name}{turbofish}({})", arguments(self.count))
    }

    /// Proves that no method is found for the pointer whose tag is in `__freia_pointer`.
    pub fn pointer(&self) -> String {
        self.finds_nothing("T: $glue::Indirect", "T", "$glue::any(__freia_pointer)")
    }

    /// The same for a shared reference.
    pub fn reference(&self, receiver: &str) -> String {
        self.finds_nothing("T", "&T", receiver)
    }

    fn finds_nothing(&self, bound: &str, pointer: &str, receiver: &str) -> String {
        let generics = if self.turbofish.is_empty() { "" } else { "<Q>" };
        let parameters = ", _: impl ::core::marker::Sized".repeat(self.count);
        format!(
            "{{ trait __FreiaLast {{ fn {}{generics}(&mut self{parameters}) -> $glue::Reached {{ $glue::Reached }} }} \
             impl<{bound}> __FreiaLast for {pointer} {{}} $glue::reached({}) }}",
            self.name,
            self.on(receiver),
        )
    }

    /// Proves that the call borrows the type whose tag is in `__freia_owner` as its inherent method
    /// would.
    pub fn owner(&self) -> String {
        let discard =
            |receiver| format!("$glue::discard::<{}>({})", self.result, self.on(receiver));
        match self.takes {
            SelfKind::Unique => format!(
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

pub(super) fn arguments(count: usize) -> String {
    String::from_iter((0..count).map(|at| format!("__freia_argument{at}.argument(),")))
}

/// Puts the tags of arguments in their variables.
pub(super) fn bound(tags: impl IntoIterator<Item = Snippet>) -> Snippet {
    let bind =
        |(at, tag): (usize, Snippet)| snippet![format!("let __freia_argument{at} = "), tag, ";"];
    Snippet::Joined(tags.into_iter().enumerate().map(bind).collect())
}

/// Writes the checks of claims about calls.
pub struct Prober<'l, 'a> {
    pub(super) speller: Speller<'l, 'a>,
    variables: &'l Variables,
}

impl<'l, 'a> Prober<'l, 'a> {
    pub fn new(speller: Speller<'l, 'a>, variables: &'l Variables) -> Self {
        Prober { speller, variables }
    }

    /// The tag of an operand that is a variable or a field, or borrows one.
    pub(super) fn tag_of_place(&self, operand: &Expr) -> Snippet {
        if let Some(var) = self.variables.hoisted(operand) {
            return exact_tag(var, &[]);
        }
        match (operand, field_path(operand)) {
            (Expr::Paren(it), _) => self.tag_of_place(&it.expr),
            (Expr::Reference(it), _) => {
                let sign = if it.mutability.is_some() { "&mut" } else { "&" };
                snippet![
                    format!("$glue::tag_of({sign} $glue::any("),
                    self.tag_of_place(&it.expr),
                    "))"
                ]
            }
            (Expr::Index(it), _) if !matches!(*it.index, Expr::Range(_)) => {
                snippet![
                    "$glue::tag_at(&raw const $glue::any(",
                    self.tag_of_place(&it.expr),
                    ")[0])"
                ]
            }
            (_, Some((name, fields))) => (self.variables.look_up(&name))
                .map_or(Snippet::IMPOSSIBLE, |var| exact_tag(var, &fields)),
            _ => Snippet::IMPOSSIBLE,
        }
    }

    /// The tag of an operand, exact enough that any method which takes the operand takes this too.
    pub(super) fn tag_of(&self, operand: &Expr, ty: &RustType) -> Snippet {
        let exact = self.speller.tag_of_type(ty);
        match self.speller.inference.kind(ty) {
            Some(TypeVarKind::Integer) => "$glue::tag_of(0)".into(),
            Some(TypeVarKind::Float) => "$glue::tag_of(0.0)".into(),
            // A `usize` is spelt as the type that is as wide, which is not the same to rustc.
            _ if self.speller.has_word_sized(ty) => self.tag_of_place(operand),
            _ => Snippet::First(vec![exact, self.tag_of_place(operand)]),
        }
    }

    /// Checks that a call, whose path unread code may hide, goes to function number `item`.
    pub fn function_check(
        &self,
        path: &syn::Path,
        item: usize,
        written: &Punctuated<Expr, syn::Token![,]>,
        types: &[RustType],
    ) -> ClaimCheck {
        let (function, context) = &self.speller.env.items().functions[item];
        let (generics, file) = (
            &function.signature.generics,
            &self.speller.env.items().files[context.file],
        );
        let inputs = function.signature.paren_token.span.join().byte_range();
        let is_inferred = generics.const_params().next().is_none()
            && generics
                .type_params()
                .all(|it| file.has_word(&inputs, &it.ident.to_string()))
            && !file.has_word(&range_of(function.signature), "unsafe")
            && path.segments.iter().all(|it| it.arguments.is_none());
        let meant = self
            .speller
            .path_to(&Def::Function(item), context.scope)
            .filter(|_| is_inferred);
        let tags = written
            .iter()
            .zip(types)
            .map(|(it, ty)| self.tag_of(it, ty));
        let list = arguments(written.len());
        let proof = snippet![
            "{ let (__freia_named, __freia_meant) = (",
            self.speller
                .path_as_written(path, path.segments.len(), Namespace::Values),
            ",",
            meant.unwrap_or(Snippet::IMPOSSIBLE),
            ");",
            bound(tags),
            format!(
                "$glue::discard((__freia_named({list}), __freia_meant({list}))); \
                 $glue::same($glue::tag_of(__freia_named), $glue::tag_of(__freia_meant)) }}"
            ),
        ];
        ClaimCheck::Proof(proof)
    }

    /// Checks that a call finds the method of the runtime or of the standard library, and not that
    /// of an imported trait.
    pub fn known_method_checks(&self, written: &MethodCall) -> Vec<ClaimCheck> {
        if self
            .speller
            .inference
            .resolved(&written.types[0])
            .referent()
            .is_buffer()
        {
            return self.buffer_method_checks(written);
        }
        let Some(scope) = self.speller.env.scope_of_unread_traits() else {
            return vec![];
        };
        match self.speller.inference.resolved(&written.types[0]) {
            // Their methods take `self` by value, and so are found before any trait's.
            RustType::Int(_) | RustType::Real(_) | RustType::Kernel | RustType::Fallible(..) => {
                vec![]
            }
            ty if ty.referent().is_image() => self.image_method_checks(written, scope),
            _ => vec![ClaimCheck::IMPOSSIBLE],
        }
    }

    fn image_method_checks(&self, written: &MethodCall, scope: ScopeId) -> Vec<ClaimCheck> {
        let MethodCall { call, types } = written;
        let name = call.method.to_string();
        let operation = library().method(&name);
        let writes = writes_receiver(&name) || is_one_of(&name, &[ApiMethod::AsViewMut]);
        let image = self.speller.api_path(ApiType::Image).unwrap_or_default();
        let pixels = Vec::from_iter(
            library()
                .image
                .depths
                .iter()
                .map(|it| number_type(it.0.int(), false)),
        );
        let (unique, owner) = match self.speller.inference.shallow(&types[0]) {
            RustType::Ref(owner, unique) => (Some(unique), *owner),
            _ => (None, types[0].clone()),
        };
        let is_known = matches!(owner, RustType::Image(_));
        if is_known && unique == Some(writes) {
            return vec![];
        }
        let place = snippet![self.tag_of_place(&call.receiver), ".__freia_as_image()"];
        let mut receivers = vec![Snippet::First(vec![
            self.speller.tag_of_type(&types[0]),
            place,
        ])];
        if is_known && self.speller.spell_type(&owner).is_none() {
            // A method that generic code finds is found for each depth.
            let sign = unique.map_or("", |it| if it { "&mut " } else { "&" });
            let at_depth = |pixel| format!("$glue::tag::<{sign}{image}<{pixel}>>()").into();
            receivers = pixels.iter().map(at_depth).collect();
        }
        let is_exact = is_known && receivers.len() == 1;
        let argument = |(operand, ty): (&Expr, &RustType)| {
            let resolved = self.speller.inference.resolved(ty);
            let (expected, follows_depth) = match resolved {
                _ if operation.is_some_and(|it| it.method_parameters() == [Role::Pixel]) => {
                    ("__freia_pixel".into(), true)
                }
                _ if resolved.referent().is_image() => ("__freia_operand".into(), true),
                _ => (self.speller.tag_of_type(&resolved), false),
            };
            // If the receiver turns out to be no image, the image that replaces it may not take the
            // user's arguments.
            match is_exact || (is_known && !follows_depth) {
                true => Snippet::First(vec![self.tag_of(operand, ty), expected]),
                false
                    if self.speller.inference.kind(ty) == Some(TypeVarKind::Integer)
                        && !follows_depth =>
                {
                    self.tag_of(operand, ty)
                }
                false => expected,
            }
        };
        let tags = bound(call.args.iter().zip(&types[1..]).map(argument));
        let mut probe = Probe::new(call, SelfKind::reference(writes));
        if operation.is_some_and(|it| it.has_depth_parameter()) {
            match call.turbofish {
                Some(_) => probe.turbofish = format!("::<{}>", pixels[0]),
                None => probe.result = format!("{image}<{}>", pixels[0]),
            }
        }
        let proofs = match is_known && unique.is_none() {
            true => probe.owner(),
            false => format!("({}, {})", probe.pointer(), probe.owner()),
        };
        let check = |receiver: Snippet| {
            ClaimCheck::Proof(snippet![
                Requirement::Names(scope),
                "{ let __freia_receiver = ",
                receiver,
                "; let (__freia_pointer, __freia_owner, __freia_pixel, __freia_operand) = $glue::parts(__freia_receiver);",
                tags.clone(),
                format!("$glue::either::<{writes}, _, _>(__freia_receiver, {proofs}) }}"),
            ])
        };
        receivers.into_iter().map(check).collect()
    }

    /// Checks that a call finds the inherent method of the receiver's type. Returns `None` if no
    /// trait's method could come first.
    pub fn own_method_check(&self, written: &MethodCall, takes: SelfKind) -> Option<ClaimCheck> {
        let operands = written.call.args.iter().zip(&written.types[1..]);
        self.inherent_method_check(written, takes, operands.map(|(it, ty)| self.tag_of(it, ty)))
    }

    /// The same for a method of `Option`, each of whose arguments is what it holds, or makes that.
    pub fn option_method_check(
        &self,
        written: &MethodCall,
        takes: SelfKind,
        are_closures: &[bool],
    ) -> Option<ClaimCheck> {
        let tag = |&is_closure: &bool| match is_closure {
            true => "$glue::maker(__freia_owner)".into(),
            false => "$glue::held_by(__freia_owner)".into(),
        };
        self.inherent_method_check(written, takes, are_closures.iter().map(tag))
    }

    fn inherent_method_check(
        &self,
        written: &MethodCall,
        takes: SelfKind,
        tags: impl Iterator<Item = Snippet>,
    ) -> Option<ClaimCheck> {
        let MethodCall { call, types } = written;
        let (has, owner) = match self.speller.inference.resolved(&types[0]) {
            RustType::Ref(owner, unique) => (SelfKind::reference(unique), *owner),
            owner => (SelfKind::Value, owner),
        };
        let is_direct = !matches!(owner, RustType::Ref(..));
        if is_direct && has == takes {
            return None;
        }
        let probe = Probe::new(call, takes);
        let receiver = self.tag_of(&call.receiver, &types[0]);
        let (start, proofs) = match (has, takes) {
            _ if !is_direct || call.turbofish.is_some() => (Snippet::IMPOSSIBLE, String::new()),
            (SelfKind::Value, _) => (
                snippet!["let __freia_owner = ", receiver, ";"],
                probe.owner(),
            ),
            (SelfKind::Unique, SelfKind::Shared) => (
                snippet![
                    "let __freia_pointer = ",
                    receiver,
                    "; let __freia_owner = __freia_pointer.__freia_pointee();"
                ],
                format!("({}, {})", probe.pointer(), probe.owner()),
            ),
            _ => (Snippet::IMPOSSIBLE, String::new()),
        };
        // The standard traits that are in scope matter too, since the type may have them.
        let env = self.speller.env;
        let scope = env.scope_of_unread_traits().unwrap_or(env.context().scope);
        let proof = snippet![
            Requirement::Names(scope),
            "{",
            start,
            bound(tags),
            proofs,
            "}"
        ];
        Some(ClaimCheck::Proof(proof))
    }
}
