//! What a path means. Where that is in any doubt, the answer is [`Def::Unknown`].

use syn::Visibility;

use super::items::{Binding, Context, Def, Items, Namespace, ScopeId};

/// The names that a glob of the `freia` crate, or of its `Connexity`, brings in.
const RUNTIME_NAMES: [&str; 6] = ["Connexity", "Frames", "Image", "Kernel", "View", "ViewMut"];
pub(super) const CONNEXITIES: [(&str, i128); 3] = [("Four", 4), ("Six", 6), ("Eight", 8)];

/// The look-ups that are waiting for the current one. Imports may go round in circles.
type Pending = Vec<(ScopeId, String)>;

/// Stands in [`Pending`] while the path of one of a scope's globs is looked up.
fn globs_of(scope: ScopeId) -> (ScopeId, String) {
    (scope, "*".to_owned())
}

impl Def {
    /// The rest of a path into the `freia` crate.
    pub fn in_runtime<'d>(&'d self, items: &Items) -> Option<Vec<&'d str>> {
        match self {
            Def::External(path) if path.first() == Some(&items.config.runtime) => {
                Some(path[1..].iter().map(String::as_str).collect())
            }
            _ => None,
        }
    }

    /// A path into the standard library or its prelude, without the crate's name.
    pub fn in_std(&self) -> Option<String> {
        match self {
            Def::External(path) if path.len() == 1 => Some(path[0].clone()),
            Def::External(path) if matches!(&*path[0], "std" | "core") => {
                Some(path[1..].join("::"))
            }
            _ => None,
        }
    }
}

impl Items<'_> {
    fn module_of(&self, mut scope: ScopeId) -> ScopeId {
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

    /// The first `length` segments of a path that does not start with `Self`.
    pub fn resolve(
        &self,
        path: &syn::Path,
        length: usize,
        namespace: Namespace,
        context: &Context,
    ) -> Def {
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
        match is_parameter {
            true => Def::Unknown,
            false => self
                .follow(&names, namespace, context.scope, &mut vec![])
                .unwrap_or(Def::Unknown),
        }
    }

    /// What a lone name means, if it is declared anywhere.
    pub fn declared(&self, name: &str, namespace: Namespace, scope: ScopeId) -> Option<Def> {
        self.lexical(name, namespace, scope, &mut vec![])
    }

    fn follow(
        &self,
        path: &[String],
        namespace: Namespace,
        scope: ScopeId,
        pending: &mut Pending,
    ) -> Option<Def> {
        let (last, before) = path.split_last()?;
        if before.is_empty() {
            return Some(match &**last {
                "" => Def::External(vec![]),
                "crate" => Def::Module(0),
                "super" => Def::Module(self.parent_module(scope)?),
                "self" if namespace == Namespace::Types => Def::Module(self.module_of(scope)),
                "Self" => Def::Unknown,
                _ => (self.lexical(last, namespace, scope, pending))
                    .unwrap_or_else(|| Def::External(vec![last.clone()])),
            });
        }
        match self.follow(before, Namespace::Types, scope, pending)? {
            Def::Module(module) if last == "super" => self.parent_module(module).map(Def::Module),
            Def::Module(module) => self.member(module, last, namespace, None, pending),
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
        pending: &mut Pending,
    ) -> Option<Def> {
        if namespace == Namespace::Values && self.macros.may_define(name) {
            return Some(Def::Unknown);
        }
        let (scope, found) = (
            &self.scopes[id],
            self.member(id, name, namespace, None, pending),
        );
        let Some(parent) = scope.parent.filter(|_| scope.is_block && found.is_none()) else {
            return found;
        };
        let outer = self.lexical(name, namespace, parent, pending)?;
        if pending.contains(&globs_of(id)) {
            return Some(outer);
        }
        let is_foreign = |glob: &Binding| match self.source_of(glob, id, pending) {
            Some(Def::Module(_) | Def::Enum(_)) => false,
            source => source.is_none_or(|def| def.in_runtime(self).is_none()),
        };
        let may_be_hidden = scope.incomplete || scope.globs.iter().any(is_foreign);
        Some(if may_be_hidden { Def::Unknown } else { outer })
    }

    fn imported(
        &self,
        binding: &Binding,
        namespace: Namespace,
        scope: ScopeId,
        pending: &mut Pending,
    ) -> Option<Def> {
        match &binding.def {
            Def::Import(path) => self.follow(path, namespace, scope, pending),
            def => Some(def.clone()),
        }
    }

    /// A name in one scope. `importer` has a glob of it, and gets only what it can see.
    fn member(
        &self,
        id: ScopeId,
        name: &str,
        namespace: Namespace,
        importer: Option<ScopeId>,
        pending: &mut Pending,
    ) -> Option<Def> {
        let key = (id, name.to_owned());
        if pending.contains(&key) {
            return None;
        }
        pending.push(key);
        let scope = &self.scopes[id];
        let is_visible = |it: &Binding| importer.is_none_or(|by| self.is_within(by, it.visible_in));
        let bindings = scope.names.get(name).into_iter().flatten();
        let bindings = bindings.filter(|it| it.namespace.is_none_or(|own| own == namespace));
        let own: Vec<(&Binding, Def)> = bindings
            .filter_map(|it| Some((it, self.imported(it, namespace, id, pending)?)))
            .collect();
        let found = match &own[..] {
            [] => {
                let globs = scope.globs.iter().filter(|glob| is_visible(glob));
                let found =
                    globs.filter_map(|glob| self.through_glob(glob, id, name, namespace, pending));
                let found =
                    found.reduce(|one, other| if one == other { one } else { Def::Unknown });
                // Without the one glob that has it, the name would not compile.
                let is_sure = !scope.is_block || scope.globs.iter().all(|glob| glob.certain);
                let is_ours = |def: &Def| matches!(def, Def::External(_));
                found.map(
                    |def| match is_sure && (!scope.incomplete || is_ours(&def)) {
                        true => def,
                        false => Def::Unknown,
                    },
                )
            }
            [(only, _)] if !is_visible(only) => None,
            [(only, def)] if only.certain => Some(def.clone()),
            // Without it, the name would not compile.
            [(_, def)] if !scope.is_block && scope.globs.is_empty() && importer.is_none() => {
                Some(def.clone())
            }
            _ => Some(Def::Unknown),
        };
        pending.pop();
        found
    }

    /// A glob's own path is not looked for in globs, or each would wait for all the others.
    fn source_of(&self, glob: &Binding, scope: ScopeId, pending: &mut Pending) -> Option<Def> {
        if pending.contains(&globs_of(scope)) {
            return None;
        }
        pending.push(globs_of(scope));
        let source = self.imported(glob, Namespace::Types, scope, pending);
        pending.pop();
        source
    }

    fn through_glob(
        &self,
        glob: &Binding,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        pending: &mut Pending,
    ) -> Option<Def> {
        match self.source_of(glob, scope, pending)? {
            Def::Module(module) => self.member(module, name, namespace, Some(scope), pending),
            Def::Enum(at) => self.variant(at, name),
            Def::External(path) => {
                let has_it = match &Def::External(path.clone()).in_runtime(self)?[..] {
                    [] => RUNTIME_NAMES.contains(&name),
                    ["Connexity"] => CONNEXITIES.iter().any(|it| it.0 == name),
                    _ => false,
                };
                has_it.then(|| Def::External([path, vec![name.to_owned()]].concat()))
            }
            _ => None,
        }
    }
}
