//! Name resolution. A path that may mean several of the items that were read is [`Def::Unknown`].
//! If unread code may hide the item, the answer says so, and rustc has to confirm it.

use syn::Visibility;

use super::logging::level_test;
use super::{Binding, Def, ItemContext, Items, Namespace, ScopeId};
use crate::frontend::rust::image::api;
use crate::library::{ApiType, imageproc};

/// The prelude's names that the front end understands, other than those of numbers.
const PRELUDE: [&str; 6] = ["Ok", "Option", "Result", "Some", "Vec", "drop"];

#[derive(Default)]
struct NameSearch {
    /// The look-ups that are waiting for the current one. Imports may go round in circles.
    pending: Vec<(ScopeId, String)>,
    /// The search has passed a scope that may define the name in unread code.
    may_be_hidden: bool,
}

/// Stands in [`NameSearch::pending`] while the path of one of a scope's globs is looked up.
fn globs_of(scope: ScopeId) -> (ScopeId, String) {
    (scope, "*".to_owned())
}

impl Def {
    /// The rest of a path into the image library's crate.
    pub fn in_runtime<'d>(&'d self, items: &Items) -> Option<Vec<&'d str>> {
        match self {
            Def::External(path) if path.first() == Some(&items.config.runtime) => {
                Some(path[1..].iter().map(String::as_str).collect())
            }
            _ => None,
        }
    }

    /// The type of the image library that it is, if any.
    pub fn api_type(&self, items: &Items) -> Option<ApiType> {
        match self.in_runtime(items)?[..] {
            [name] => api().type_named(name),
            _ => None,
        }
    }

    /// A path into the standard library or its prelude, without the crate's name.
    pub fn in_std(&self) -> Option<String> {
        match self {
            Def::External(path) if path.len() == 1 => Some(path[0].clone()),
            Def::External(path) if matches!(&*path[0], "std" | "core" | "alloc") => {
                Some(path[1..].join("::"))
            }
            _ => None,
        }
    }
}

impl Items<'_> {
    pub fn module_of(&self, mut scope: ScopeId) -> ScopeId {
        while self.scopes[scope].is_block {
            scope = self.scopes[scope].parent.unwrap_or(0);
        }
        scope
    }

    fn parent_module(&self, scope: ScopeId) -> Option<ScopeId> {
        Some(self.module_of(self.scopes[self.module_of(scope)].parent?))
    }

    pub fn visible_in(&self, visibility: &Visibility, scope: ScopeId) -> ScopeId {
        match visibility {
            Visibility::Public(_) => 0,
            Visibility::Restricted(to) if to.path.is_ident("crate") => 0,
            Visibility::Restricted(to) if to.path.is_ident("super") => {
                self.parent_module(scope).unwrap_or(0)
            }
            _ => self.module_of(scope),
        }
    }

    pub fn is_within(&self, scope: ScopeId, outer: ScopeId) -> bool {
        std::iter::successors(Some(scope), |&it| self.scopes[it].parent).any(|it| it == outer)
    }

    /// Resolves the first `length` segments of a path that does not start with `Self`. Also returns
    /// whether unread code may hide the item.
    pub fn resolve(
        &self,
        path: &syn::Path,
        length: usize,
        namespace: Namespace,
        context: &ItemContext,
    ) -> (Def, bool) {
        let names = path
            .segments
            .iter()
            .take(length)
            .map(|it| it.ident.to_string());
        let names = Vec::from_iter(
            path.leading_colon
                .iter()
                .map(|_| String::new())
                .chain(names),
        );
        let mut parameters = context
            .generics
            .iter()
            .flat_map(|generics| &generics.params);
        let is_parameter = parameters.any(|parameter| match parameter {
            syn::GenericParam::Type(it) => it.ident == names[0],
            syn::GenericParam::Const(it) => it.ident == names[0],
            syn::GenericParam::Lifetime(_) => false,
        });
        let mut search = NameSearch::default();
        let def = self.follow(&names, namespace, context.scope, &mut search);
        let def = def.filter(|_| !is_parameter).unwrap_or(Def::Unknown);
        (def, search.may_be_hidden)
    }

    /// What a lone name means, if it is declared anywhere.
    pub fn declared(&self, name: &str, namespace: Namespace, scope: ScopeId) -> Option<Def> {
        self.lexical(name, namespace, scope, &mut NameSearch::default())
    }

    fn follow(
        &self,
        path: &[String],
        namespace: Namespace,
        scope: ScopeId,
        search: &mut NameSearch,
    ) -> Option<Def> {
        let (last, before) = path.split_last()?;
        if before.is_empty() {
            return Some(match &**last {
                "" => Def::External(vec![]),
                "crate" => Def::Module(0),
                "super" => Def::Module(self.parent_module(scope)?),
                "self" if namespace == Namespace::Types => Def::Module(self.module_of(scope)),
                "Self" => Def::Unknown,
                _ => {
                    let before = search.may_be_hidden;
                    self.lexical(last, namespace, scope, search)
                        .unwrap_or_else(|| {
                            // In a `use`, rustc rejects a crate's name that a glob or a macro hides.
                            if !search.pending.is_empty() {
                                search.may_be_hidden = before;
                            }
                            Def::External(vec![last.clone()])
                        })
                }
            });
        }
        match self.follow(before, Namespace::Types, scope, search)? {
            Def::Module(module) if last == "super" => self.parent_module(module).map(Def::Module),
            Def::Module(module) => self.member(module, last, namespace, None, search),
            Def::External(start) => Some(Def::External([start, vec![last.clone()]].concat())),
            Def::Enum(at) => Some(self.variant(at, last).unwrap_or(Def::Unknown)),
            _ => Some(Def::Unknown),
        }
    }

    pub fn variant(&self, of: usize, name: &str) -> Option<Def> {
        let position = self.enums[of]
            .0
            .variants
            .iter()
            .position(|it| it.ident == name);
        position.map(|at| Def::Variant(of, at))
    }

    fn lexical(
        &self,
        name: &str,
        namespace: Namespace,
        id: ScopeId,
        search: &mut NameSearch,
    ) -> Option<Def> {
        let (scope, found) = (
            &self.scopes[id],
            self.member(id, name, namespace, None, search),
        );
        match scope.parent.filter(|_| scope.is_block && found.is_none()) {
            Some(parent) => self.lexical(name, namespace, parent, search),
            None => found,
        }
    }

    fn imported(
        &self,
        binding: &Binding,
        namespace: Namespace,
        scope: ScopeId,
        search: &mut NameSearch,
    ) -> Option<Def> {
        match &binding.def {
            Def::Import(path) => self.follow(path, namespace, scope, search),
            def => Some(def.clone()),
        }
    }

    /// Looks a name up in one scope. If `importer` reaches the scope through a glob, it gets only
    /// what is visible to it.
    fn member(
        &self,
        id: ScopeId,
        name: &str,
        namespace: Namespace,
        importer: Option<ScopeId>,
        search: &mut NameSearch,
    ) -> Option<Def> {
        let key = (id, name.to_owned());
        if search.pending.contains(&key) {
            return None;
        }
        search.pending.push(key);
        let scope = &self.scopes[id];
        let is_visible = |it: &Binding| importer.is_none_or(|by| self.is_within(by, it.visible_in));
        let bindings = scope.names.get(name).into_iter().flatten();
        let bindings = bindings.filter(|it| it.namespace.is_none_or(|own| own == namespace));
        let own: Vec<(&Binding, Def)> = bindings
            .filter_map(|it| Some((it, self.imported(it, namespace, id, search)?)))
            .collect();
        let is_number = name.starts_with(['f', 'i', 'u']) && name[1..].parse::<u8>().is_ok();
        let may_have_another = scope.is_block
            || scope.incomplete
            || !scope.globs.is_empty()
            || is_number
            || PRELUDE.contains(&name);
        let found = match &own[..] {
            [] => {
                let globs = scope.globs.iter().filter(|glob| is_visible(glob));
                let found =
                    globs.filter_map(|glob| self.through_glob(glob, id, name, namespace, search));
                let found =
                    found.reduce(|one, other| if one == other { one } else { Def::Unknown });
                // In a module, a glob under a `cfg` can be trusted: without it, the name would not
                // compile.
                let is_sure = !scope.is_block || scope.globs.iter().all(|glob| glob.certain);
                search.may_be_hidden |= scope.has_unread_names;
                found.map(|def| if is_sure { def } else { Def::Unknown })
            }
            [(only, _)] if !is_visible(only) => None,
            [(only, def)] if only.certain => Some(def.clone()),
            // It is under a `cfg`, but without it the name would not compile.
            [(_, def)] if !may_have_another && importer.is_none() => Some(def.clone()),
            _ => Some(Def::Unknown),
        };
        search.pending.pop();
        found
    }

    /// Resolves the path of a glob. That skips the scope's globs, or each would depend on all the
    /// others.
    fn source_of(&self, glob: &Binding, scope: ScopeId, search: &mut NameSearch) -> Option<Def> {
        if search.pending.contains(&globs_of(scope)) {
            return None;
        }
        search.pending.push(globs_of(scope));
        let source = self.imported(glob, Namespace::Types, scope, search);
        search.pending.pop();
        source
    }

    /// Works out which scopes may have unread names or traits, and propagates that through globs.
    pub(super) fn find_unread_names(&mut self) {
        loop {
            let found = Vec::from_iter((0..self.scopes.len()).map(|id| self.unread_in(id)));
            let mut changed = false;
            for (scope, (names, traits)) in self.scopes.iter_mut().zip(found) {
                changed |= (names, traits) != (scope.has_unread_names, scope.has_unread_traits);
                (scope.has_unread_names, scope.has_unread_traits) = (names, traits);
            }
            if !changed {
                return;
            }
        }
    }

    /// Whether a scope may have names that were not read, and whether it may have such traits.
    fn unread_in(&self, id: ScopeId) -> (bool, bool) {
        let scope = &self.scopes[id];
        let (mut names, mut traits) = (scope.incomplete, scope.incomplete);
        // The traits of the standard library and of the image crates are known. The runtime's have no methods.
        let is_known = |def: &Def| {
            matches!(def, Def::External(path) if path.len() > 1 && def.in_std().is_some())
                || def.in_runtime(self).is_some()
                || matches!(def, Def::External(path) if path.len() == 2 && level_test(self.config, &path[0], &path[1]).is_some())
                || def.in_image_crates(self).is_some_and(|it| it.is_tested)
        };
        for glob in &scope.globs {
            let mut search = NameSearch::default();
            let (more_names, more_traits) = match self.source_of(glob, id, &mut search) {
                _ if search.may_be_hidden => (true, true),
                Some(Def::Module(module)) => {
                    let source = &self.scopes[module];
                    (source.has_unread_names, source.has_unread_traits)
                }
                Some(Def::Enum(_)) => (false, false),
                Some(def) if is_known(&def) => (def.in_runtime(self).is_none(), false),
                _ => (true, true),
            };
            (names, traits) = (names | more_names, traits | more_traits);
        }
        for (name, bindings) in &scope.names {
            for binding in bindings {
                let mut search = NameSearch::default();
                search.pending.push((id, name.clone()));
                let def = self.imported(binding, Namespace::Types, id, &mut search);
                traits |= search.may_be_hidden
                    || match (&binding.def, &def) {
                        (Def::Import(_), Some(def @ Def::External(path))) => {
                            path.len() > 1 && !is_known(def)
                        }
                        (_, def) => *def == Some(Def::Unknown),
                    };
            }
        }
        (names, traits)
    }

    /// The scope, and those around it whose names it can use as they are.
    pub fn lexical_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let outer = |&it: &ScopeId| self.scopes[it].parent.filter(|_| self.scopes[it].is_block);
        std::iter::successors(Some(scope), outer)
    }

    fn through_glob(
        &self,
        glob: &Binding,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        search: &mut NameSearch,
    ) -> Option<Def> {
        match self.source_of(glob, scope, search)? {
            Def::Module(module) => self.member(module, name, namespace, Some(scope), search),
            Def::Enum(at) => self.variant(at, name),
            Def::External(path) => {
                let item = Def::External([&path[..], &[name.to_owned()]].concat());
                if let Some(foreign) = item.in_image_crates(self) {
                    let has_it = match namespace {
                        Namespace::Types => imageproc::has_type_or_module(&foreign.path),
                        Namespace::Values => imageproc::has_value(&foreign.path),
                    };
                    return has_it.then_some(item);
                }
                let has_it = match &Def::External(path.clone()).in_runtime(self)?[..] {
                    [] => api().type_named(name).is_some(),
                    [ty] => {
                        api().type_named(ty) == Some(ApiType::Connexity)
                            && api().connexity(name).is_some()
                    }
                    _ => false,
                };
                has_it.then_some(item)
            }
            _ => None,
        }
    }
}
