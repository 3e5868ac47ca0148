//! What the crate's names are guessed to mean, and which of those guesses rustc cannot check.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use syn::{Path, Signature};

use super::guess::Guess;
use crate::frontend::rust::items::{Def, ItemContext, Items, Namespace, ScopeId};
use crate::frontend::rust::source::{LexemeKind, SourceFile};
use crate::frontend::rust::syntax::range_of;
use crate::library::opencv::bindings::Binding;

pub struct Names<'a> {
    pub items: &'a Items<'a>,
    /// What the package calls the `opencv` crate.
    pub opencv: &'a str,
    counts: HashMap<&'a str, Count>,
    /// The marked functions that may lead to image calls.
    deferring: HashSet<String>,
    /// The files that may import a trait of another crate that knows OpenCV's.
    with_foreign_traits: HashSet<usize>,
    /// A `cfg_attr` may leave out a mark, so a function that seems to have one may not change.
    pub has_optional_mark: bool,
}

/// How often a word stands anywhere in the crate.
#[derive(Default)]
struct Count {
    /// After `fn`.
    defined: usize,
    /// There, before a bracket, or at the end of a path.
    called: usize,
}

/// A path into another crate, without the name of OpenCV's.
pub struct Foreign {
    /// Empty if a glob brings it in.
    pub owner: String,
    pub name: String,
    /// No code that was not read may hide it.
    pub is_certain: bool,
}

fn all_words(file: &SourceFile) -> Vec<&str> {
    file.words(&(0..file.text.len())).collect()
}

impl<'a> Names<'a> {
    pub fn new(items: &'a Items<'a>, opencv: &'a str) -> Self {
        let mut names = Names {
            items,
            opencv,
            counts: HashMap::new(),
            deferring: HashSet::new(),
            with_foreign_traits: HashSet::new(),
            has_optional_mark: false,
        };
        for (number, file) in items.files.iter().enumerate() {
            let words = all_words(file);
            for three in file.tokens.windows(3) {
                let [before, word, after] = [0, 1, 2].map(|at| &file.text[three[at].range.clone()]);
                let count = names.counts.entry(word).or_default();
                count.defined += usize::from(before == "fn");
                count.called += usize::from(before == "fn" || after == "(" || before == ":");
            }
            let mut conditional = words
                .split(|it| matches!(*it, "#" | "fn" | "impl" | "mod"))
                .filter(|it| it.contains(&"cfg_attr"));
            names.has_optional_mark |= conditional.any(|it| it.contains(&"accelerate"));
            if names.may_import_foreign_trait(&words) {
                names.with_foreign_traits.insert(number);
            }
        }
        loop {
            let marked = items.functions.iter().filter(|it| it.1.marked);
            let found = marked.filter(|(it, context)| names.may_defer(context, &range_of(it.body)));
            let found = HashSet::from_iter(found.map(|it| it.0.signature.ident.to_string()));
            if found.len() == std::mem::replace(&mut names.deferring, found.clone()).len() {
                return names;
            }
        }
    }

    /// A trait that is imported for its methods comes by a glob, or by a name that stands nowhere else.
    fn may_import_foreign_trait(&self, words: &[&str]) -> bool {
        let dependencies = &self.items.config.dependencies;
        let may_know_opencv = |name: &str| match dependencies.iter().find(|it| it.name == name) {
            Some(it) => it.uses.iter().any(|it| it.package == "opencv"),
            // It may be the package's own library.
            None => {
                !["std", "core", "alloc", "crate", "self", "super"].contains(&name)
                    && self
                        .items
                        .scopes
                        .iter()
                        .all(|it| !it.names.contains_key(name))
            }
        };
        let is_unused = |name: &str| words.iter().filter(|it| **it == name).count() == 1;
        let may_be_trait = |it: &&str| {
            ["*", "_"].contains(it) || (it.starts_with(char::is_uppercase) && is_unused(it))
        };
        let mut imports = words
            .split(|it| *it == ";")
            .filter_map(|it| it.get(it.iter().rposition(|it| *it == "use")? + 1..));
        imports.any(|path| {
            path.iter()
                .find(|it| **it != ":")
                .is_some_and(|it| may_know_opencv(it))
                && path.iter().any(may_be_trait)
        })
    }

    /// Whether the crate has a function of this name anywhere, even in a macro.
    pub fn defines(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|it| it.defined > 0)
    }

    /// Whether a value may have a `Deref` of this crate's.
    pub fn may_deref(&self, guess: &Guess) -> bool {
        let read = self.items.members.get("deref").map_or(&[][..], |it| it);
        match guess.referent() {
            Guess::Struct(at, _)
                if self
                    .counts
                    .get("deref")
                    .is_none_or(|it| it.defined == read.len()) =>
            {
                read.iter()
                    .any(|it| self.owner(&it.context).is_none_or(|it| it == *at))
            }
            Guess::Struct(..) | Guess::Unknown | Guess::Other => self.defines("deref"),
            _ => false,
        }
    }

    /// Whether a trait's method may be found in place of a type's own, or of one of OpenCV's. No type
    /// shows that. Each `fn` of this name that is no function or member of an `impl` may be such a method.
    pub fn may_be_hijacked(&self, method: &str, context: &ItemContext) -> bool {
        let read = self
            .items
            .functions
            .iter()
            .filter(|it| it.0.signature.ident == method);
        self.counts
            .get(method)
            .is_some_and(|it| it.defined > read.count())
            || self.with_foreign_traits.contains(&context.file)
    }

    /// Whether a function may be called in other places than the `calls` that were followed.
    pub fn may_have_other_callers(
        &self,
        signature: &Signature,
        context: &ItemContext,
        calls: usize,
    ) -> bool {
        let start = range_of(signature).start;
        self.items.files[context.file].text[..start]
            .trim_end()
            .ends_with("pub")
            || self
                .counts
                .get(&*signature.ident.to_string())
                .is_some_and(|it| it.called > it.defined + calls)
    }

    /// The names that stand before an opening bracket, each with whether a dot stands before it.
    pub fn called(
        &self,
        context: &ItemContext,
        range: &Range<usize>,
    ) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let file = &self.items.files[context.file];
        let tokens =
            &file.tokens[file.token_at(range.start).saturating_sub(1)..file.token_at(range.end)];
        tokens
            .windows(3)
            .filter_map(|it| match (&it[1].kind, &it[2].kind) {
                (LexemeKind::Word(name), LexemeKind::Open) => {
                    Some((&**name, &file.text[it[0].range.clone()] == "."))
                }
                _ => None,
            })
    }

    /// How many calls some text seems to have of OpenCV's functions that are fused.
    pub fn image_calls(&self, context: &ItemContext, range: &Range<usize>) -> usize {
        let is_fused = |(name, is_method): &(&str, bool)| {
            Binding::named(name).is_some_and(|it| it.is_method() == *is_method)
                && !["clone", "try_clone", "min", "max"].contains(name)
                && !matches!(
                    self.items.declared(name, Namespace::Values, context.scope),
                    Some(Def::Function(_))
                )
        };
        self.called(context, range).filter(is_fused).count()
    }

    /// Whether some text may defer a call. Where it does not, nothing needs to go into it.
    pub fn may_defer(&self, context: &ItemContext, range: &Range<usize>) -> bool {
        self.image_calls(context, range) > 0
            || self
                .called(context, range)
                .any(|it| self.deferring.contains(it.0))
    }

    pub fn foreign(
        &self,
        path: &Path,
        namespace: Namespace,
        context: &ItemContext,
    ) -> Option<Foreign> {
        let (Def::External(mut parts), may_be_hidden) =
            self.items
                .resolve(path, path.segments.len(), namespace, context)
        else {
            return None;
        };
        let (is_of_opencv, name) = (parts.first()? == self.opencv, parts.pop()?);
        let owner = parts.pop().unwrap_or_default();
        Some(Foreign {
            owner,
            name,
            is_certain: !may_be_hidden && is_of_opencv,
        })
    }

    /// The number of the struct that a type's path leads to, by its first `length` segments.
    pub fn own_struct(&self, path: &Path, length: usize, context: &ItemContext) -> Option<usize> {
        if length == 1 && path.segments[0].ident == "Self" {
            return self.owner(context);
        }
        match self
            .items
            .resolve(path, length, Namespace::Types, context)
            .0
        {
            Def::Struct(at) => Some(at),
            _ => None,
        }
    }

    /// The struct that an `impl` is for.
    fn owner(&self, context: &ItemContext) -> Option<usize> {
        let syn::Type::Path(own) = context.self_type? else {
            return None;
        };
        let outside = ItemContext {
            self_type: None,
            ..context.clone()
        };
        self.own_struct(&own.path, own.path.segments.len(), &outside)
    }

    /// The function or the constant `name` in a struct's own `impl`.
    pub fn member(&self, owner: usize, name: &str) -> Option<&'a Def> {
        let mut all = self
            .items
            .members
            .get(name)?
            .iter()
            .filter(|it| it.of_trait.is_none());
        all.find(|it| self.owner(&it.context) == Some(owner))
            .map(|it| &it.def)
    }

    /// What a path means as a value, with the struct that it is a member of.
    pub fn value(&self, path: &Path, context: &ItemContext) -> (Def, Option<usize>) {
        let length = path.segments.len();
        let owner = (length > 1)
            .then(|| self.own_struct(path, length - 1, context))
            .flatten();
        match owner.and_then(|it| self.member(it, &path.segments[length - 1].ident.to_string())) {
            Some(def) => (def.clone(), owner),
            None => (
                self.items
                    .resolve(path, length, Namespace::Values, context)
                    .0,
                None,
            ),
        }
    }

    pub fn is_bare_enum(&self, at: usize) -> bool {
        self.items.enums[at]
            .0
            .variants
            .iter()
            .all(|it| it.fields.is_empty())
    }

    /// The path of a module from the root of its crate, as in `::a::b`.
    pub fn module_path(&self, module: ScopeId) -> Option<String> {
        let scope = &self.items.scopes[module];
        let Some(parent) = scope.parent else {
            return Some(String::new());
        };
        let mut names = self.items.scopes[parent].names.iter();
        let (name, _) =
            names.find(|(_, all)| all.iter().any(|it| it.def == Def::Module(module)))?;
        Some(format!("{}::{name}", self.module_path(parent)?))
    }

    pub fn struct_path(&self, at: usize) -> Option<String> {
        let (item, context) = &self.items.structs[at];
        Some(format!(
            "{}::{}",
            self.module_path(context.scope)?,
            item.ident
        ))
    }
}
