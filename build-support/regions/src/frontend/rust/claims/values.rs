//! The checks of claims about constants, types and variables. Those about calls are in `probes`.

use super::buffers::some_arguments;
use super::{ClaimCheck, Requirement, Snippet, Speller, snippet};
use crate::frontend::rust::items::{Def, Namespace, ScopeId};
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::RustType;
use crate::ir::{ExprKind, VarId};
use crate::library::{ApiType, imageproc};

/// How many standard pointers, such as `&Rc<Box<_>>`, a field may be behind.
const POINTERS: usize = 3;

impl Speller<'_, '_> {
    /// Checks that the constant at `path` has this value. Where the path cannot be spelt, the
    /// checks of its `definition` serve instead, unless unread code may hide that definition.
    pub fn constant_check(
        &self,
        path: &syn::Path,
        value: &ExprKind,
        ty: &RustType,
        may_be_hidden: bool,
        definition: Vec<ClaimCheck>,
    ) -> ClaimCheck {
        let text = self.path_as_written(path, path.segments.len(), Namespace::Values);
        // The user may have allowed the warning about a deprecated name only where they use it.
        let deprecated = &self.env.items().survey.deprecated;
        let can_be_named = path.segments.iter().all(|it| it.arguments.is_none())
            && !self
                .env
                .file()
                .words(&range_of(path))
                .any(|it| deprecated.contains(it));
        let mut checks = Vec::new();
        if can_be_named && let Some(comparison) = self.comparison(text.clone(), value, ty) {
            let mut guard = snippet![is_inert(text), " && ", comparison];
            // A value that is certain is checked where it is used, and not in every later region.
            if !may_be_hidden && definition.is_empty() {
                guard = snippet![Requirement::Used, guard];
            }
            checks.push(ClaimCheck::Guard(guard));
        }
        checks.extend((!may_be_hidden).then_some(ClaimCheck::All(definition)));
        ClaimCheck::First(checks)
    }

    /// Checks that the first `length` segments of a path mean `def`, if that can be spelt.
    pub fn type_check(&self, path: &syn::Path, length: usize, def: &Def) -> Option<ClaimCheck> {
        let (items, runtime) = (self.env.items(), &self.env.items().config.runtime);
        let pixel = "<::core::primitive::u8>";
        let (meant, arguments): (Option<Snippet>, _) = match (def, def.in_runtime(items).as_deref())
        {
            (_, Some([name])) => {
                let is_generic = !matches!(
                    def.api_type(items),
                    Some(ApiType::Kernel | ApiType::Connexity)
                );
                (
                    Some(format!("::{runtime}::{name}").into()),
                    if is_generic { pixel } else { "" },
                )
            }
            (&Def::Struct(at), _) => (self.spell_type(&RustType::Struct(at)), ""),
            (&Def::Enum(at), _) => (self.spell_type(&RustType::Enum(at)), ""),
            (&Def::Alias(at), _) => {
                let context = &items.aliases[at].1;
                let path = self.path_to(def, context.scope);
                (path.filter(|_| context.generics[0].params.is_empty()), "")
            }
            _ => match def.in_std() {
                None => {
                    let (path, item) = imageproc::type_at(&def.in_image_crates(items)?.path)?;
                    (Some(format!("${path}").into()), some_arguments(item))
                }
                Some(name) if name.ends_with("Option") => {
                    (Some("::core::option::Option".into()), pixel)
                }
                Some(name) if name.ends_with("Vec") => (Some("$glue::Vec".into()), pixel),
                name => (name.map(|it| format!("::core::primitive::{it}").into()), ""),
            },
        };
        let named = self.path_as_written(path, length, Namespace::Types);
        let pair = snippet![named, arguments, ",", meant?, arguments];
        Some(ClaimCheck::Guard(snippet![
            "$glue::is_same::<",
            pair,
            ">()"
        ]))
    }

    /// Checks that a struct or an enum does not implement `Drop`.
    pub fn no_drop_check(&self, ty: &RustType) -> ClaimCheck {
        ClaimCheck::Proof(snippet![self.tag_of_type(ty), ".__freia_has_no_drop()"])
    }

    pub(super) fn tag_of_type(&self, ty: &RustType) -> Snippet {
        let spelt = self.spell_type(ty);
        spelt.map_or(Snippet::IMPOSSIBLE, |ty| {
            snippet!["$glue::tag::<", ty, ">()"]
        })
    }
}

/// Checks that reading a constant of unknown type makes no value that needs to be dropped.
pub fn inert_check(path: &str) -> ClaimCheck {
    ClaimCheck::Guard(is_inert(path.into()))
}

/// Checks that a name in a pattern on an integer is no constant, which could not match two values.
pub fn binding_check(name: &str, scope: ScopeId) -> ClaimCheck {
    let matches =
        |value| format!("::core::matches!({value}, {name} if {{ let _ = {name}; true }})");
    ClaimCheck::Guard(snippet![
        Requirement::Names(scope),
        format!("{} && {}", matches(0), matches(1))
    ])
}

/// Checks that dereferencing `var.fields` runs none of the user's code.
pub fn plain_deref_check(var: VarId, fields: &[String], is_reference: bool) -> ClaimCheck {
    let mut tags = vec![exact_tag(var, fields)];
    tags.extend(is_reference.then(|| captured_tag(var, fields)));
    let steps = ".__freia_pointee()".repeat(POINTERS) + ".__freia_has_no_deref()";
    ClaimCheck::Proof(snippet![Snippet::First(tags), steps])
}

/// Checks that a variable which is guessed to be an image or a number is one, and not a type with
/// similar methods. A variable that the region declares cannot be named at its start, and needs no
/// check, since it is computed from those that can.
pub fn guess_check(var: VarId, is_image: bool, is_item: bool) -> ClaimCheck {
    let tag = match (is_item, is_image) {
        (true, _) => snippet!["$glue::tag_at(&", Snippet::Variable(var), ")"],
        (_, true) => Snippet::First(vec![exact_tag(var, &[]), captured_tag(var, &[])]),
        _ => snippet!["$glue::tag_at(&raw const ", Snippet::Variable(var), ")"],
    };
    let kind = if is_image { "image" } else { "scalar" };
    let proof = ClaimCheck::Proof(snippet![tag, format!(".__freia_is_{kind}()")]);
    ClaimCheck::First(vec![proof, ClaimCheck::NEEDLESS])
}

fn is_inert(path: Snippet) -> Snippet {
    snippet!["$glue::is_inert(|| $glue::tag_at(&", path, "))"]
}

fn place(var: VarId, fields: &[String]) -> Snippet {
    snippet![
        Snippet::Variable(var),
        String::from_iter(fields.iter().map(|it| format!(" .{it} ")))
    ]
}

/// The type of some fields of a variable.
pub(super) fn exact_tag(var: VarId, fields: &[String]) -> Snippet {
    snippet![
        Requirement::Uncaptured(var),
        "$glue::tag_at(&raw const ",
        place(var, fields),
        ")"
    ]
}

/// The same, or the type that it is a `&` to.
pub(super) fn captured_tag(var: VarId, fields: &[String]) -> Snippet {
    snippet![place(var, fields), ".__freia_tag()"]
}
