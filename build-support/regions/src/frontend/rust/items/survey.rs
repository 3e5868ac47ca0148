//! Finds the code in a crate that cannot be read: macros, derives, attribute macros and missing
//! modules. Any of them may define items, and an `impl` holds for the whole crate, wherever it
//! stands.

use std::collections::{BTreeSet, HashMap, HashSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, Token, UseTree};

use super::logging::level_test;
use crate::frontend::rust::source::{Config, SourceFile};
use crate::frontend::rust::syntax::{mentions, range_of};

/// The attributes of the language, which leave an item's meaning alone.
const INERT: &str = "allow automatically_derived cfg cold default deny deprecated doc expect \
    export_name feature forbid ignore inline link link_name link_section macro_export macro_use \
    must_use no_main no_mangle no_std non_exhaustive path recursion_limit repr should_panic \
    target_feature test track_caller unsafe used warn windows_subsystem";

const TOOLS: &str = "clippy diagnostic rustfmt";

const DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

/// The standard macros that make no items, and name no variables but those in their arguments.
const MACROS: &str = "assert assert_eq assert_ne cfg column concat dbg debug_assert debug_assert_eq \
    debug_assert_ne env eprint eprintln file format format_args include_bytes include_str line \
    matches module_path option_env panic print println stringify todo unimplemented unreachable \
    vec write writeln";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}

/// The standard library's macros are recognised by their names alone. rustc rejects a glob or a
/// macro's output that would hide one, so only what is recorded here can do that.
#[derive(Default)]
pub struct MacroSurvey {
    config: Config,
    /// For each name that a `use` gives to a macro of `log` or `tracing`, its test. `None` if the
    /// crate also gives the name to something else.
    logging: HashMap<String, Option<&'static str>>,
    /// The names that a `use` gives to something from outside the standard library and `freia`.
    imported: HashSet<String>,
    /// The names after `macro_rules!`.
    pub own_macros: HashSet<String>,
    /// One of those macros may expand to an `impl`.
    pub has_implementing_macro: bool,
    /// `#[macro_use] extern crate` may replace any macro.
    imports_all_macros: bool,
    has_unread_module: bool,
    /// The words that follow each `#[deprecated]`, which include the item's name.
    pub deprecated: HashSet<String>,
    /// Every `impl` of the crate has been read.
    pub is_complete: bool,
    /// The `cfg` options that it tests and that are taken to be unset, as a `cfg` spells them.
    pub unset_options: BTreeSet<String>,
}

impl MacroSurvey {
    pub fn new(files: &[SourceFile], config: &Config) -> Self {
        let mut survey = MacroSurvey {
            config: config.clone(),
            is_complete: true,
            ..MacroSurvey::default()
        };
        for file in files {
            ImportScan(&mut survey, file).visit_file(&file.syntax);
            survey.unset_options.extend(config.unset_among(file));
        }
        for file in files {
            ImplScan(&mut survey, file).visit_file(&file.syntax);
        }
        survey.is_complete &= !survey.has_unread_module;
        survey
    }

    fn is_standard(&self, path: &syn::Path, list: &str) -> bool {
        let names = Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        match &names[..] {
            [name] => {
                lists(list, name) && !self.imported.contains(name) && !self.imports_all_macros
            }
            _ => false,
        }
    }

    /// The name of the macro, if it is one of [`MACROS`].
    pub fn standard_macro(&self, call: &syn::Macro) -> Option<String> {
        let name = call.path.get_ident()?.to_string();
        let may_be_own = self.own_macros.contains(&name) || self.has_unread_module;
        (self.is_standard(&call.path, MACROS) && !may_be_own).then_some(name)
    }

    /// For a macro of `log` or `tracing`, the Rust that tells whether its level is on.
    pub fn level_test(&self, call: &syn::Macro) -> Option<&'static str> {
        let names = Vec::from_iter(call.path.segments.iter().map(|it| it.ident.to_string()));
        let is_hidden =
            |name: &String| self.logging.get(name) == Some(&None) || self.has_unread_module;
        match &names[..] {
            [name] if !self.own_macros.contains(name) && !self.imports_all_macros => {
                *self.logging.get(name)?
            }
            [root, name] if !is_hidden(root) => level_test(&self.config, root, name),
            _ => None,
        }
    }

    /// Whether a macro is known to be written with `macro_rules!`. It then cannot name or hide a
    /// variable that its arguments do not name, as a procedural macro or `include!` can.
    pub fn is_hygienic(&self, call: &syn::Macro) -> bool {
        call.path.get_ident().is_some_and(|name| {
            let name = name.to_string();
            self.is_standard(&call.path, MACROS)
                || (self.own_macros.contains(&name) && !self.imported.contains(&name))
        })
    }

    /// Whether it may be a macro that rewrites its item.
    pub fn may_rewrite(&self, attribute: &Attribute) -> bool {
        !self.is_inert(&attribute.meta, true)
    }

    /// Whether it may be a macro that makes other items.
    pub fn may_add_items(&self, attribute: &Attribute) -> bool {
        !self.is_inert(&attribute.meta, false)
    }

    fn is_inert(&self, meta: &Meta, with_any_derive: bool) -> bool {
        let path = meta.path();
        let (first, length) = (path.segments[0].ident.to_string(), path.segments.len());
        match (&*first, length) {
            ("cfg_attr", 1) => parts(meta).is_some_and(|parts| {
                (parts.iter().skip(1)).all(|it| self.is_inert(it, with_any_derive))
            }),
            ("derive", 1) => {
                let is_standard = |it: &Meta| self.is_standard(it.path(), DERIVES);
                with_any_derive || parts(meta).is_some_and(|parts| parts.iter().all(is_standard))
            }
            ("accelerate" | "test", 1) => !self.imported.contains(&first),
            (_, 1) => lists(INERT, &first),
            _ => {
                lists(TOOLS, &first)
                    || (first == self.config.runtime && path.segments[1].ident == "accelerate")
            }
        }
    }

    /// Whether an item is sure to get this trait from the standard derive.
    pub fn derives(&self, attributes: &[Attribute], name: &str) -> bool {
        let derives = attributes.iter().filter(|it| it.path().is_ident("derive"));
        let mut derived = derives.filter_map(|it| parts(&it.meta)).flatten();
        // Only an attribute macro before a derive can remove it.
        let mut before = attributes
            .iter()
            .take_while(|it| !it.path().is_ident("derive"));
        let count = attributes
            .iter()
            .filter(|it| it.path().is_ident("derive"))
            .count();
        let may_be_removed = match count {
            1 => before.any(|it| self.may_rewrite(it)),
            _ => attributes.iter().any(|it| self.may_rewrite(it)),
        };
        !may_be_removed && derived.any(|it| self.is_standard(it.path(), name))
    }
}

fn parts(meta: &Meta) -> Option<Vec<Meta>> {
    let list = meta.require_list().ok()?;
    let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    Some(parts.ok()?.into_iter().collect())
}

/// Finds what may replace a standard macro.
struct ImportScan<'a>(&'a mut MacroSurvey, &'a SourceFile);

impl ImportScan<'_> {
    /// Notes what a name means somewhere in the crate.
    fn define(&mut self, name: &syn::Ident, test: Option<&'static str>) {
        let known = self.0.logging.entry(name.to_string()).or_insert(test);
        known.take_if(|it| Some(*it) != test);
    }

    /// `path` leads to the tree.
    fn import_names(&mut self, tree: &UseTree, path: &[String]) {
        let (item, name) = match tree {
            UseTree::Path(step) => {
                return self.import_names(&step.tree, &[path, &[step.ident.to_string()]].concat());
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.import_names(it, path));
            }
            UseTree::Glob(_) => return,
            UseTree::Name(_) if path.is_empty() => return,
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        let test =
            (path.len() == 1).then(|| level_test(&self.0.config, &path[0], &item.to_string()));
        self.define(name, test.flatten());
    }

    fn import(&mut self, tree: &UseTree, is_trusted: bool) {
        match tree {
            UseTree::Path(step) => self.import(&step.tree, is_trusted),
            UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|it| self.import(it, is_trusted)),
            UseTree::Name(name) if !is_trusted => self.0.imported.extend([name.ident.to_string()]),
            UseTree::Rename(rename) => self.0.imported.extend([rename.rename.to_string()]),
            _ => {}
        }
    }
}

impl Visit<'_> for ImportScan<'_> {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        let range = range_of(attribute);
        if self.1.has_word(&range, "deprecated") && !attribute.path().is_ident("allow") {
            let rest = self.1.words(&(range.end..self.1.text.len()));
            let head = rest.take_while(|it| !matches!(*it, ":" | ";" | ","));
            self.0.deprecated.extend(head.map(str::to_owned));
        }
    }

    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(it) => {
                let trusted = ["std", "core", "alloc", &self.0.config.runtime];
                let is_trusted = matches!(&it.tree, UseTree::Path(step)
                    if trusted.iter().any(|it| step.ident == it));
                self.import(&it.tree, is_trusted);
                self.import_names(&it.tree, &[]);
            }
            Item::ExternCrate(it) => {
                it.rename.iter().for_each(|it| self.define(&it.1, None));
                self.0.imports_all_macros |= self.1.has_word(&range_of(it), "macro_use");
            }
            Item::Macro(it) if it.ident.is_some() => {
                self.0
                    .own_macros
                    .extend(it.ident.iter().map(ToString::to_string));
                self.0.has_implementing_macro |= mentions(it.mac.tokens.clone(), "impl");
            }
            Item::Mod(it) => {
                let name = range_of(&it.ident).start;
                self.0.has_unread_module |=
                    it.content.is_none() && !self.1.modules.contains_key(&name);
                // A module hides a crate of its name, but no macro.
                if it.ident == "log" || it.ident == "tracing" {
                    self.define(&it.ident, None);
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }
}

/// Finds what may hold an `impl` that [`Items`](super::Items) does not collect.
struct ImplScan<'a>(&'a mut MacroSurvey, &'a SourceFile);

impl Visit<'_> for ImplScan<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Macro(it) if it.ident.is_some() => return,
            Item::Macro(it) if self.1.included_by(it).is_some() => return,
            Item::Fn(_) | Item::Impl(_) | Item::Mod(_) => {}
            Item::Verbatim(_) => self.0.is_complete = false,
            _ => self.0.is_complete &= !self.1.has_word(&range_of(item), "impl"),
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.0.is_complete &= !self.1.has_word(&range_of(item), "impl");
        visit::visit_impl_item_const(self, item);
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        self.0.is_complete &= !self.0.may_add_items(attribute);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let words = Vec::from_iter(self.1.words(&call.delimiter.span().join().byte_range()));
        let calls_other = |pair: &[&str]| {
            pair[1] == "!" && pair[0].ends_with(char::is_alphanumeric) && !lists(MACROS, pair[0])
        };
        self.0.is_complete &= (self.0.standard_macro(call).is_some()
            || self.0.level_test(call).is_some())
            && !words.contains(&"impl")
            && !words.windows(2).any(calls_other);
    }
}
