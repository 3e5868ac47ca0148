//! Spells items, types and constants for the code that checks a claim.

use super::buffers::{VEC, buffer_type};
use super::{Requirement, Snippet, snippet};
use crate::frontend::rust::image::{api, constants};
use crate::frontend::rust::items::{Def, Namespace, ScopeId};
use crate::frontend::rust::state::Env;
use crate::frontend::rust::types::{I32, Inference, RustType};
use crate::ir::{Expr, ExprKind};
use crate::library::ApiType;
use crate::library::imageproc::PIXELS;
use freia_graph::Int;

/// `usize` and `isize` come out as the fixed-size types of their width.
pub(super) fn number_type(int: Int, is_real: bool) -> String {
    match int {
        _ if is_real => format!("::core::primitive::f{}", int.bits),
        Int::BOOL => "::core::primitive::bool".to_owned(),
        _ => format!("::core::primitive::{int}"),
    }
}

/// Writes Rust that means, at the start of a region, what some code means where it is written.
pub struct Speller<'l, 'a> {
    pub(super) env: &'l Env<'a>,
    pub(super) inference: &'l Inference,
}

impl<'l, 'a> Speller<'l, 'a> {
    pub fn new(env: &'l Env<'a>, inference: &'l Inference) -> Self {
        Speller { env, inference }
    }

    /// Whether a type has an integer that is as wide as a pointer, and so may be a `usize`.
    pub(super) fn has_word_sized(&self, ty: &RustType) -> bool {
        let size = self.env.items().config.pointer_bits();
        let ty = self.inference.resolved(ty);
        ty.contains(&|it| matches!(it, RustType::Int(int) if int.bits == size))
    }

    pub(super) fn api_path(&self, ty: ApiType) -> Option<String> {
        let runtime = &self.env.items().config.runtime;
        Some(format!("::{runtime}::{}", api().name_of(ty)?))
    }

    /// A path to one of the crate's items that nothing can hide.
    pub fn path_to(&self, def: &Def, scope: ScopeId) -> Option<Snippet> {
        let scopes = &self.env.items().scopes;
        let (name, binding) = scopes[scope].names.iter().find_map(|(name, bindings)| {
            Some((name, bindings.iter().find(|it| it.def == *def)?))
        })?;
        let start = match scopes[scope].parent {
            _ if !binding.certain || scopes[scope].is_block => return None,
            _ if self.env.items().survey.deprecated.contains(name) => return None,
            Some(parent) => self.path_to(&Def::Module(scope), parent)?,
            None => "crate".into(),
        };
        Some(snippet![
            Requirement::Inside(binding.visible_in),
            start,
            format!("::{name}")
        ])
    }

    /// The first `length` segments of a path without their arguments, spelt to mean the same at the
    /// start of a region.
    pub fn path_as_written(
        &self,
        path: &syn::Path,
        length: usize,
        namespace: Namespace,
    ) -> Snippet {
        let (items, scope) = (self.env.items(), self.env.context().scope);
        let segments = path.segments.iter().take(length);
        let names = Vec::from_iter(segments.map(|it| it.ident.to_string()));
        let text = path.leading_colon.as_ref().map_or("", |_| "::").to_owned() + &names.join("::");
        let namespace = if length > 1 {
            Namespace::Types
        } else {
            namespace
        };
        let module = items.module_of(scope);
        let in_module = items.declared(&names[0], namespace, module);
        let may_have_it = |&id: &ScopeId| {
            let it = &items.scopes[id];
            id == module
                || it.has_unread_names
                || !it.globs.is_empty()
                || it.names.contains_key(&names[0])
        };
        let innermost = items
            .lexical_scopes(scope)
            .find(may_have_it)
            .unwrap_or(module);
        match &*names[0] {
            _ if path.leading_colon.is_some() => text.into(),
            // A caller, or a block that the region starts in, may have a name that hides it.
            _ if innermost == module && in_module.is_some() => {
                snippet![Requirement::Names(module), format!("self::{text}")]
            }
            "Self" if self.env.is_inlined() => Snippet::IMPOSSIBLE,
            "Self" => snippet![Requirement::Function(self.env.function()), text],
            _ => snippet![Requirement::Names(innermost), text],
        }
    }

    /// Spells a type, if it is known exactly.
    pub fn spell_type(&self, ty: &RustType) -> Option<Snippet> {
        let items = self.env.items();
        let list = |types: &[RustType]| {
            let parts = types
                .iter()
                .map(|it| Some(snippet![self.spell_type(it)?, ","]));
            parts.collect::<Option<_>>().map(Snippet::Joined)
        };
        Some(match self.inference.resolved(ty) {
            _ if self.inference.is_guess(ty) => return None,
            RustType::Int(int) => number_type(int, false).into(),
            RustType::Real(bits) => number_type(bits, true).into(),
            RustType::Image(pixel) if matches!(*pixel, RustType::Pixel(_)) => {
                buffer_type(pixel.format()?, VEC).into()
            }
            pixel @ RustType::Pixel(_) => {
                let (sample, channels) = pixel.channels()?;
                snippet![
                    format!("$image::{}<", PIXELS[channels - 1]),
                    self.spell_type(sample)?,
                    ">"
                ]
            }
            RustType::Foreign(path) => format!("${path}").into(),
            RustType::Weights(weight) => snippet![
                "$imageproc::kernel::Kernel<'static, ",
                self.spell_type(&weight)?,
                ">"
            ],
            // A literal that nothing else has given a type, as in `fill(3)`, defaults to `i32`.
            RustType::Image(pixel) if *pixel == I32 => return None,
            RustType::Image(pixel) => snippet![
                self.api_path(ApiType::Image)? + "<",
                self.spell_type(&pixel)?,
                ">"
            ],
            RustType::Kernel => self.api_path(ApiType::Kernel)?.into(),
            RustType::Connexity => self.api_path(ApiType::Connexity)?.into(),
            RustType::Ref(_, unique) => {
                // The resolved type no longer shows whether the referent is a guess.
                let RustType::Ref(inner, _) = self.inference.shallow(ty) else {
                    return None;
                };
                snippet![if unique { "&mut " } else { "&" }, self.spell_type(&inner)?]
            }
            RustType::Array(element, Some(length)) => {
                snippet!["[", self.spell_type(&element)?, format!("; {length}]")]
            }
            RustType::Optional(inner) => {
                snippet!["::core::option::Option<", self.spell_type(&inner)?, ">"]
            }
            RustType::Tuple(parts) => snippet!["(", list(&parts)?, ")"],
            RustType::Struct(at) => {
                let (item, context) = &items.structs[at];
                let is_generic = item.generics.params.len() > item.generics.lifetimes().count();
                self.path_to(&Def::Struct(at), context.scope)
                    .filter(|_| !is_generic)?
            }
            RustType::Enum(at) if items.enums[at].0.generics.params.is_empty() => {
                self.path_to(&Def::Enum(at), items.enums[at].1.scope)?
            }
            _ => return None,
        })
    }

    /// A `bool` that says whether the constant at `path` has this value, if the value is a literal.
    pub fn comparison(&self, path: Snippet, value: &ExprKind, ty: &RustType) -> Option<Snippet> {
        let equals = |ty: &RustType, as_usize: bool| {
            Some(snippet![
                "$glue::equals(&",
                path.clone(),
                ",",
                self.spell_literal(value, ty, as_usize)?,
                ")"
            ])
        };
        Some(match (ty, value) {
            (RustType::Enum(_) | RustType::Foreign(_), ExprKind::Parts(tag)) if tag.len() == 1 => {
                let ExprKind::Int(tag) = tag[0].kind else {
                    return None;
                };
                snippet![
                    "$glue::is_of_type::<",
                    self.spell_type(ty)?,
                    ", _>(&",
                    path.clone(),
                    ") && $glue::variant(&",
                    path.clone(),
                    format!(") == ::core::option::Option::Some({tag})"),
                ]
            }
            _ if self.has_word_sized(ty) => {
                snippet!["(", equals(ty, false)?, " || ", equals(ty, true)?, ")"]
            }
            _ => equals(ty, false)?,
        })
    }

    /// With `as_usize`, the integers that are as wide as a pointer are `usize` or `isize`.
    fn spell_literal(&self, value: &ExprKind, ty: &RustType, as_usize: bool) -> Option<String> {
        let list = |parts: &[Expr], types: &mut dyn Iterator<Item = &RustType>| {
            let parts = parts.iter().zip(types);
            let parts =
                parts.map(|(part, ty)| Some(self.spell_literal(&part.kind, ty, as_usize)? + ","));
            parts.collect::<Option<String>>()
        };
        Some(match (value, ty) {
            (ExprKind::Int(value), &RustType::Int(Int::BOOL)) => (*value != 0).to_string(),
            (ExprKind::Int(value), RustType::Int(int))
                if as_usize && int.bits == self.env.items().config.pointer_bits() =>
            {
                format!("{value}{}size", if int.signed { 'i' } else { 'u' })
            }
            (ExprKind::Int(value), RustType::Int(int)) => format!("{value}{int}"),
            (ExprKind::Real(bits), &RustType::Real(ty)) => {
                format!("{}::from_bits({bits})", number_type(ty, true))
            }
            (ExprKind::Parts(parts), RustType::Array(element, _)) if !parts.is_empty() => {
                format!("[{}]", list(parts, &mut std::iter::repeat(&**element))?)
            }
            // Longer tuples cannot be compared.
            (ExprKind::Parts(parts), RustType::Tuple(types)) if parts.len() <= 12 => {
                format!("({})", list(parts, &mut types.iter())?)
            }
            (ExprKind::Parts(_), RustType::Connexity) => {
                let number = constants(value)?;
                let (name, _) = api().connexities.iter().find(|it| number == [it.1])?;
                format!("{}::{name}", self.api_path(ApiType::Connexity)?)
            }
            (ExprKind::Parts(_), RustType::Kernel) => {
                let entries = constants(value)?;
                format!(
                    "{}::new({:?})",
                    self.api_path(ApiType::Kernel)?,
                    Vec::from_iter(entries.chunks(3))
                )
            }
            _ => return None,
        })
    }
}
