//! Turns types as they are written into [`RustType`]s.

use super::{BOOL, Inference, OK, Records, RustType, SOME, TypeVarKind, UNIT};
use crate::frontend::rust::claims::{ClaimCheck, ClaimSubject, Claims, Speller};
use crate::frontend::rust::items::{Def, ItemContext, Namespace};
use crate::frontend::rust::state::{Env, ProgramPoints};
use crate::frontend::rust::syntax::{last_segment, lists, type_arguments};
use crate::library::ApiType;
use freia_graph::Int;

/// Answers questions about types. It sees no variables, and builds no expressions.
pub struct TypeResolver<'l, 'a> {
    pub env: &'l Env<'a>,
    pub inference: &'l mut Inference,
    pub records: &'l mut Records,
    pub claims: &'l mut Claims,
    pub points: &'l mut ProgramPoints,
}

impl<'a> TypeResolver<'_, 'a> {
    /// Runs `resolve` on a definition that is written in `context`.
    pub(super) fn inline<T>(
        &mut self,
        context: &ItemContext<'a>,
        too_deep: T,
        resolve: impl FnOnce(&mut TypeResolver<'_, 'a>) -> T,
    ) -> T {
        let Some(env) = &self.env.inlining(context) else {
            return too_deep;
        };
        resolve(&mut TypeResolver {
            env,
            inference: self.inference,
            records: self.records,
            claims: self.claims,
            points: self.points,
        })
    }

    pub(super) fn speller(&self) -> Speller<'_, 'a> {
        Speller::new(self.env, self.inference)
    }

    pub fn claim(&mut self, subject: ClaimSubject, check: ClaimCheck) {
        self.claims.add(self.points.start(), subject, check);
    }

    /// Runs `resolve` for an answer that no region relies on, and discards its claims.
    pub fn without_claims<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.claims.count();
        let answer = resolve(self);
        self.claims.take_since(first);
        answer
    }

    /// The types of the parameters and of the result of function number `item`.
    pub fn signature(&mut self, item: usize) -> (Vec<RustType>, RustType) {
        let (function, context) = &self.env.items().functions[item];
        self.inline(context, (vec![], RustType::Other), |this| {
            let parameter = |input: &syn::FnArg| match input {
                syn::FnArg::Typed(typed) if typed.attrs.is_empty() => this.lower_type(&typed.ty),
                syn::FnArg::Typed(_) => RustType::Other,
                syn::FnArg::Receiver(receiver) => {
                    let own = context
                        .self_type
                        .map_or(RustType::Other, |ty| this.lower_type(ty));
                    match &receiver.kind {
                        syn::ReceiverKind::Value => own,
                        syn::ReceiverKind::Reference(.., unique) => own.reference(unique.is_some()),
                        _ => RustType::Other,
                    }
                }
            };
            let parameters = function.signature.inputs.iter().map(parameter).collect();
            let result = match &function.signature.output {
                _ if function.signature.asyncness.is_some() => RustType::Other,
                syn::ReturnType::Type(_, ty) => this.lower_result(ty),
                syn::ReturnType::Default => UNIT,
            };
            (parameters, result)
        })
    }

    pub fn primitive(&self, name: &str) -> Option<RustType> {
        let (signed, bits) = match name {
            "bool" => return Some(BOOL),
            "f32" => return Some(RustType::Real(Int::U32)),
            "f64" => return Some(RustType::Real(Int::U64)),
            _ => (name.starts_with('i'), name.strip_prefix(['i', 'u'])?),
        };
        let bits = match bits {
            "size" => self.env.items().config.pointer_bits(),
            "8" | "16" | "32" | "64" => bits.parse().ok()?,
            _ => return None,
        };
        Some(RustType::Int(Int { bits, signed }))
    }

    pub fn lower_type_in(&mut self, ty: &syn::Type, context: &ItemContext<'a>) -> RustType {
        self.inline(context, RustType::Other, |this| this.lower_type(ty))
    }

    pub fn lower_type(&mut self, ty: &syn::Type) -> RustType {
        match ty {
            syn::Type::Paren(inner) => self.lower_type(&inner.elem),
            syn::Type::Never(_) => RustType::Never,
            syn::Type::Reference(it) => {
                self.lower_type(&it.elem).reference(it.mutability.is_some())
            }
            syn::Type::Slice(slice) => {
                RustType::Array(Box::new(self.lower_type(&slice.elem)), None)
            }
            syn::Type::Array(array) => RustType::Array(
                Box::new(self.lower_type(&array.elem)),
                self.array_length(&array.len),
            ),
            syn::Type::Tuple(it) => {
                RustType::Tuple(it.elems.iter().map(|part| self.lower_type(part)).collect())
            }
            syn::Type::Path(it) if it.qself.is_none() => {
                self.type_at(&it.path, it.path.segments.len())
            }
            _ => RustType::Other,
        }
    }

    /// The type that the first `length` segments of a path name.
    pub fn type_at(&mut self, path: &syn::Path, length: usize) -> RustType {
        let last = &path.segments[length - 1];
        if length == 1 && last.ident == "Self" {
            let own = self.env.context().self_type;
            return own.map_or(RustType::Other, |ty| {
                self.lower_type_in(ty, self.env.context())
            });
        }
        let items = self.env.items();
        let (def, may_be_hidden) = self.env.resolve(path, length, Namespace::Types);
        let arguments = type_arguments(&last.arguments);
        let first = match arguments.first() {
            Some(syn::Type::Infer(_)) | None => self.inference.variable(last, TypeVarKind::Pixel),
            Some(ty) => self.lower_type(ty),
        };
        let first = Box::new(first);
        let foreign = self.foreign_type(&def, last);
        let ty = match (&def, def.api_type(items)) {
            (Def::External(_), None) if foreign.is_some() => foreign.unwrap_or(RustType::Other),
            (_, Some(ApiType::Image)) if arguments.len() < 2 => RustType::Image(first),
            (_, Some(ApiType::Image | ApiType::View)) => RustType::View {
                pixel: first,
                held: true,
            },
            (_, Some(ApiType::Kernel)) => RustType::Kernel,
            (_, Some(ApiType::Connexity)) => RustType::Connexity,
            (&Def::Struct(at), _) if !self.is_packed(at) => RustType::Struct(at),
            (&Def::Enum(at), _) => RustType::Enum(at),
            (&Def::Alias(at), _) => self.lower_type_in(items.aliases[at].0, &items.aliases[at].1),
            _ => match def.in_std().as_deref() {
                Some("Vec" | "vec::Vec") if !arguments.is_empty() => RustType::Array(first, None),
                Some("Option" | "option::Option") if !arguments.is_empty() => {
                    RustType::Optional(first)
                }
                name => name
                    .and_then(|name| self.primitive(name))
                    .unwrap_or(RustType::Other),
            },
        };
        if may_be_hidden && ty != RustType::Other {
            let Some(check) = self.speller().type_check(path, length, &def) else {
                return RustType::Other;
            };
            self.claim(ClaimSubject::Type, check);
        }
        ty
    }

    /// A field of a packed struct cannot be borrowed, so it is read as those of unknown types are.
    fn is_packed(&self, at: usize) -> bool {
        let mut attributes = self.env.items().structs[at].0.attrs.iter();
        attributes.any(|it| lists(it, "packed"))
    }

    /// The image that a `Box`, an `Rc` or an `Arc` seems to hold, behind any references.
    pub fn held_image(&mut self, ty: &syn::Type) -> Option<RustType> {
        let last = match ty {
            syn::Type::Reference(it) => return self.held_image(&it.elem),
            _ => last_segment(ty)?,
        };
        let is_pointer = ["Box", "Rc", "Arc"].iter().any(|it| last.ident == it);
        let held = *type_arguments(&last.arguments)
            .first()
            .filter(|_| is_pointer)?;
        match self.lower_type(held) {
            RustType::Image(pixel) => Some(RustType::View { pixel, held: true }),
            _ => None,
        }
    }

    /// A function's result, which may be [`RustType::Fallible`].
    pub fn lower_result(&mut self, ty: &syn::Type) -> RustType {
        match self.fallible(ty, None) {
            Some((inner, success)) => RustType::Fallible(Box::new(inner), success),
            None => self.lower_type(ty),
        }
    }

    /// What a `Result` or an `Option` holds on success, and the path of that variant. Inside an
    /// alias, `given` is the alias's first parameter and its argument.
    fn fallible(
        &mut self,
        ty: &syn::Type,
        given: Option<(&syn::Ident, RustType)>,
    ) -> Option<(RustType, &'static str)> {
        let syn::Type::Path(syn::TypePath { path, .. }) = ty else {
            return None;
        };
        let (items, last) = (self.env.items(), path.segments.last()?);
        let first = type_arguments(&last.arguments).first().map(|&first| {
            let is_it = |name: &syn::Ident| last_segment(first).is_some_and(|it| it.ident == *name);
            let given = given.filter(|it| is_it(it.0));
            given.map_or_else(|| self.lower_type(first), |it| it.1)
        });
        match self
            .env
            .resolve(path, path.segments.len(), Namespace::Types)
            .0
        {
            Def::Alias(at) => {
                let (meant, context) = &items.aliases[at];
                let parameter = context.generics[0].type_params().next();
                let given = parameter.map(|it| &it.ident).zip(first);
                self.inline(context, None, |this| this.fallible(meant, given))
            }
            Def::Struct(_) | Def::Enum(_) => None,
            _ if last.ident == "Result" => Some((first?, OK)),
            _ if last.ident == "Option" => Some((first?, SOME)),
            _ => None,
        }
    }
}
