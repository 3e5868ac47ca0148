//! Spells items, types and constants for the code that checks a claim.

use super::Lowerer;
use super::check::{Code, Need, code};
use super::infer::{I32, Type};
use super::items::{Def, Namespace, ScopeId};
use super::resolve::CONNEXITIES;
use super::term::range_of;
use crate::ir::{Expr, ExprKind};
use freia_graph::Int;

/// `usize` and `isize` are not told from the types that are as wide.
fn number_type(int: Int, is_real: bool) -> String {
    match int {
        _ if is_real => format!("::core::primitive::f{}", int.bits),
        Int::BOOL => "::core::primitive::bool".to_owned(),
        _ => format!("::core::primitive::{int}"),
    }
}

impl Lowerer<'_> {
    /// A path to one of the crate's items that nothing can hide.
    pub fn path_to(&self, def: &Def, scope: ScopeId) -> Option<Code> {
        let scopes = &self.items.scopes;
        let (name, binding) = scopes[scope].names.iter().find_map(|(name, bindings)| {
            Some((name, bindings.iter().find(|it| it.def == *def)?))
        })?;
        let start = match scopes[scope].parent {
            _ if !binding.certain || scopes[scope].is_block => return None,
            _ if self.items.survey.deprecated.contains(name) => return None,
            Some(parent) => self.path_to(&Def::Module(scope), parent)?,
            None => "crate".into(),
        };
        Some(code![
            Need::Inside(binding.visible_in),
            start,
            format!("::{name}")
        ])
    }

    /// The first `length` segments of a path, without arguments, so that they mean what they do here.
    pub fn path_as_written(&self, path: &syn::Path, length: usize, namespace: Namespace) -> Code {
        let (items, scope) = (self.items, self.context.scope);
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
                code![Need::Names(module), format!("self::{text}")]
            }
            "Self" if self.quoting > 0 => Code::IMPOSSIBLE,
            "Self" => code![Need::Function(self.function), text],
            _ => code![Need::Names(innermost), text],
        }
    }

    /// A type that is known exactly.
    pub fn type_as_code(&self, ty: &Type) -> Option<Code> {
        let (items, runtime) = (self.items, &self.items.config.runtime);
        let list = |types: &[Type]| {
            let parts = types
                .iter()
                .map(|it| Some(code![self.type_as_code(it)?, ","]));
            parts.collect::<Option<_>>().map(Code::Joined)
        };
        Some(match self.inference.settled(ty) {
            _ if self.inference.is_guess(ty) => return None,
            Type::Int(int) => number_type(int, false).into(),
            Type::Real(bits) => number_type(bits, true).into(),
            // A literal that nothing else has given a type, as in `fill(3)`, is settled as an `i32`.
            Type::Image(pixel) if *pixel == I32 => return None,
            Type::Image(pixel) => code![
                format!("::{runtime}::Image<"),
                self.type_as_code(&pixel)?,
                ">"
            ],
            Type::Kernel => format!("::{runtime}::Kernel").into(),
            Type::Connexity => format!("::{runtime}::Connexity").into(),
            Type::Ref(_, unique) => {
                // Settling would forget that what it refers to is a guess.
                let Type::Ref(inner, _) = self.inference.shallow(ty) else {
                    return None;
                };
                code![
                    if unique { "&mut " } else { "&" },
                    self.type_as_code(&inner)?
                ]
            }
            Type::Array(element, Some(length)) => {
                code!["[", self.type_as_code(&element)?, format!("; {length}]")]
            }
            Type::Tuple(parts) => code!["(", list(&parts)?, ")"],
            Type::Struct(at) => {
                let (item, context) = &items.structs[at];
                let is_generic = item.generics.params.len() > item.generics.lifetimes().count();
                self.path_to(&Def::Struct(at), context.scope)
                    .filter(|_| !is_generic)?
            }
            Type::Enum(at) if items.enums[at].0.generics.params.is_empty() => {
                self.path_to(&Def::Enum(at), items.enums[at].1.scope)?
            }
            _ => return None,
        })
    }

    /// A `bool` that says whether the constant at `path` has this value, if that is written out.
    pub fn comparison(&self, path: Code, value: &Expr, ty: &Type) -> Option<Code> {
        let size = self.size_type().bits;
        let equals = |ty: &Type, words: bool| {
            Some(code![
                "$glue::equals(&",
                path.clone(),
                ",",
                self.literal_as_code(value, ty, words)?,
                ")"
            ])
        };
        Some(match (ty, &value.kind) {
            (Type::Enum(_), ExprKind::Parts(tag)) => {
                let ExprKind::Int(tag) = tag[0].kind else {
                    return None;
                };
                code![
                    "$glue::is_of_type::<",
                    self.type_as_code(ty)?,
                    ", _>(&",
                    path.clone(),
                    ") && $glue::variant(&",
                    path.clone(),
                    format!(") == ::core::option::Option::Some({tag})"),
                ]
            }
            _ if ty.contains(&|it| matches!(it, Type::Int(int) if int.bits == size)) => {
                code!["(", equals(ty, false)?, " || ", equals(ty, true)?, ")"]
            }
            _ => equals(ty, false)?,
        })
    }

    /// With `words`, the integers that are as wide as a pointer are `usize` or `isize`.
    fn literal_as_code(&self, value: &Expr, ty: &Type, words: bool) -> Option<String> {
        let runtime = &self.items.config.runtime;
        let list = |parts: &[Expr], types: &mut dyn Iterator<Item = &Type>| {
            let parts = parts.iter().zip(types);
            let parts = parts.map(|(part, ty)| Some(self.literal_as_code(part, ty, words)? + ","));
            parts.collect::<Option<String>>()
        };
        Some(match (&value.kind, ty) {
            (ExprKind::Int(value), &Type::Int(Int::BOOL)) => (*value != 0).to_string(),
            (ExprKind::Int(value), Type::Int(int))
                if words && int.bits == self.size_type().bits =>
            {
                format!("{value}{}size", if int.signed { 'i' } else { 'u' })
            }
            (ExprKind::Int(value), Type::Int(int)) => format!("{value}{int}"),
            (ExprKind::Real(bits), &Type::Real(ty)) => {
                format!("{}::from_bits({bits})", number_type(ty, true))
            }
            (ExprKind::Parts(parts), Type::Array(element, _)) if !parts.is_empty() => {
                format!("[{}]", list(parts, &mut std::iter::repeat(&**element))?)
            }
            // Longer tuples cannot be compared.
            (ExprKind::Parts(parts), Type::Tuple(types)) if parts.len() <= 12 => {
                format!("({})", list(parts, &mut types.iter())?)
            }
            (ExprKind::Parts(_), Type::Connexity) => {
                let number = super::image::constants(value)?;
                let (name, _) = CONNEXITIES.iter().find(|it| number == [it.1])?;
                format!("::{runtime}::Connexity::{name}")
            }
            (ExprKind::Parts(_), Type::Kernel) => {
                let entries = super::image::constants(value)?;
                format!(
                    "::{runtime}::Kernel::new({:?})",
                    Vec::from_iter(entries.chunks(3))
                )
            }
            _ => return None,
        })
    }

    /// Whether inserted code that names an item would be warned about where the user's is allowed.
    pub fn may_be_deprecated(&self, path: &syn::Path) -> bool {
        let range = range_of(path);
        self.file()
            .words(&range)
            .any(|it| self.items.survey.deprecated.contains(it))
    }
}
