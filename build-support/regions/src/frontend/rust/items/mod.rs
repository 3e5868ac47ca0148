//! What a crate defines, and in which scopes.

pub mod attributes;
mod image_crates;
mod lazy;
mod logging;
mod resolve;
mod survey;
mod traits;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Attribute, Block, Generics, ImplItem, Item, Signature, Stmt, UseTree, Visibility};

use super::source::{Config, SourceFile};
use super::syntax::{address_of, lists, range_of};
use attributes::is_mark;
pub use image_crates::{ForeignPath, ImageCrates};
use lazy::LazyNames;
use survey::MacroSurvey;
use traits::Traits;

pub type ScopeId = usize;

/// What a name stands for. The numbers are into the lists of [`Items`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Def {
    Module(ScopeId),
    Function(usize),
    Constant(usize),
    Struct(usize),
    Enum(usize),
    Variant(usize, usize),
    Alias(usize),
    Trait,
    /// A path that starts with the name of another crate, or of something in the prelude.
    External(Vec<String>),
    /// A `use`, before it is followed.
    Import(Vec<String>),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Types,
    Values,
}

pub struct Binding {
    pub def: Def,
    /// `None` if it is in both.
    pub namespace: Option<Namespace>,
    /// No `cfg` may leave it out.
    pub certain: bool,
    /// The module in and below which it can be named.
    pub visible_in: ScopeId,
}

/// A module, or a block that has items.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub is_block: bool,
    pub names: HashMap<String, Vec<Binding>>,
    pub globs: Vec<Binding>,
    /// It has items that cannot be seen, such as those of a macro.
    pub incomplete: bool,
    /// It or a module that it glob-imports has such items.
    pub has_unread_names: bool,
    /// One of its names may be a trait that was not read.
    pub has_unread_traits: bool,
}

/// Where an item is written.
#[derive(Clone, Default)]
pub struct ItemContext<'a> {
    pub file: usize,
    pub scope: ScopeId,
    pub generics: Vec<&'a Generics>,
    pub self_type: Option<&'a syn::Type>,
    /// It is under `#[accelerate]`.
    pub marked: bool,
    /// An attribute macro may change what is written here.
    pub may_change: bool,
    /// An attribute macro may change it after regions are inserted, or change the items around it.
    pub may_change_late: bool,
    /// A `cfg` may leave it out.
    pub is_optional: bool,
}

pub struct FnItem<'a> {
    pub signature: &'a Signature,
    pub body: &'a Block,
}

impl FnItem<'_> {
    /// The bytes of its signature and its body.
    pub fn range(&self) -> Range<usize> {
        range_of(self.signature).start..self.body.brace_token.span.close().byte_range().end
    }
}

pub struct ImplMember<'a> {
    pub def: Def,
    /// The last name in the path of the trait that it implements.
    pub of_trait: Option<String>,
    pub context: ItemContext<'a>,
}

pub struct Items<'a> {
    pub files: &'a [SourceFile],
    pub config: &'a Config,
    pub scopes: Vec<Scope>,
    pub block_scopes: HashMap<*const Block, ScopeId>,
    pub functions: Vec<(FnItem<'a>, ItemContext<'a>)>,
    pub constants: Vec<((&'a syn::Type, &'a syn::Expr), ItemContext<'a>)>,
    pub structs: Vec<(&'a syn::ItemStruct, ItemContext<'a>)>,
    pub enums: Vec<(&'a syn::ItemEnum, ItemContext<'a>)>,
    pub aliases: Vec<(&'a syn::Type, ItemContext<'a>)>,
    /// The functions and constants of all `impl`s, by name.
    pub members: HashMap<String, Vec<ImplMember<'a>>>,
    /// The names of the statics, which are among the constants.
    pub statics: HashSet<String>,
    /// All closures, by their addresses.
    pub closures: HashMap<usize, &'a syn::ExprClosure>,
    pub traits: Traits,
    pub survey: MacroSurvey,
    pub lazy: LazyNames,
    pub image_crates: ImageCrates,
    context: ItemContext<'a>,
}

impl<'a> Items<'a> {
    pub fn collect(files: &'a [SourceFile], config: &'a Config) -> Self {
        let mut items = Items {
            files,
            config,
            scopes: vec![Scope::default()],
            block_scopes: HashMap::new(),
            functions: vec![],
            constants: vec![],
            structs: vec![],
            enums: vec![],
            aliases: vec![],
            members: HashMap::new(),
            statics: HashSet::new(),
            closures: HashMap::new(),
            traits: Traits::default(),
            survey: MacroSurvey::new(files, config),
            lazy: LazyNames::collect(files),
            image_crates: ImageCrates::new(config),
            context: ItemContext::default(),
        };
        items.visit_file(&files[0].syntax);
        items.find_unread_names();
        items
    }

    /// Whether an enum's variants are only names, which count from 0.
    pub fn is_simple_enum(&self, at: usize) -> bool {
        self.has_numbered_variants(at)
            && self.enums[at]
                .0
                .variants
                .iter()
                .all(|it| it.fields.is_empty())
    }

    /// Whether the discriminants of an enum count from 0.
    pub fn has_numbered_variants(&self, at: usize) -> bool {
        let (item, context) = &self.enums[at];
        let is_bare = |variant: &syn::Variant| {
            let is_compiled = self.config.enables(&variant.attrs) == Some(true);
            is_compiled && variant.discriminant.is_none()
        };
        let is_repr = |it: &Attribute| it.path().is_ident("repr") || lists(it, "repr");
        !item.attrs.iter().any(is_repr) && !context.may_change && item.variants.iter().all(is_bare)
    }

    fn open_scope(&mut self, is_block: bool) -> ScopeId {
        let parent = Some(self.context.scope);
        self.scopes.push(Scope {
            parent,
            is_block,
            ..Scope::default()
        });
        self.scopes.len() - 1
    }

    /// Runs `visit` unless a `cfg` is known to leave the item out, and then restores the context.
    fn under(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        if self.config.enables(attributes) == Some(false) {
            return;
        }
        let outer = self.context.clone();
        self.context.is_optional |= self.config.enables(attributes).is_none();
        for attribute in attributes {
            let may_rewrite = self.survey.may_rewrite(attribute);
            self.context.may_change |= may_rewrite;
            self.context.may_change_late |= may_rewrite && self.context.marked;
            self.context.marked |= is_mark(attribute);
            self.scopes[outer.scope].incomplete |= self.survey.may_add_items(attribute);
        }
        visit(self);
        self.context = outer;
    }

    fn binding(&self, def: Def, attributes: &[Attribute], visibility: &Visibility) -> Binding {
        let namespace = match def {
            Def::Function(_) | Def::Constant(_) => Some(Namespace::Values),
            Def::Module(_) | Def::Enum(_) | Def::Alias(_) | Def::Trait => Some(Namespace::Types),
            Def::Struct(at) if matches!(self.structs[at].0.fields, syn::Fields::Named(_)) => {
                Some(Namespace::Types)
            }
            _ => None,
        };
        Binding {
            def,
            namespace,
            certain: self.config.enables(attributes).is_some(),
            visible_in: self.visible_in(visibility, self.context.scope),
        }
    }

    fn bind(&mut self, name: String, binding: Binding) {
        let names = &mut self.scopes[self.context.scope].names;
        names.entry(name).or_default().push(binding);
    }

    fn function(&mut self, signature: &'a Signature, body: &'a Block) -> Def {
        self.context.generics.push(&signature.generics);
        if self.context.may_change {
            // The macro may put items around the body.
            self.context.scope = self.open_scope(true);
            self.scopes[self.context.scope].incomplete = true;
        }
        let number = self.functions.len();
        self.functions
            .push((FnItem { signature, body }, self.context.clone()));
        self.visit_block(body);
        Def::Function(number)
    }

    fn import(&mut self, item: &syn::ItemUse, tree: &UseTree, mut path: Vec<String>) {
        let import = |path| {
            if self.context.may_change {
                Def::Unknown
            } else {
                Def::Import(path)
            }
        };
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(item, &step.tree, path);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(item, tree, path.clone()));
            }
            UseTree::Glob(_) => {
                let glob = self.binding(import(path), &item.attrs, &item.vis);
                return self.scopes[self.context.scope].globs.push(glob);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        let name = name.or(path.last().cloned()).unwrap_or_default();
        self.bind(name, self.binding(import(path), &item.attrs, &item.vis));
    }

    fn module(&mut self, item: &'a syn::ItemMod) -> Def {
        self.context.scope = self.open_scope(false);
        self.context.may_change_late |= self.context.may_change;
        let name = item.ident.span().byte_range().start;
        match (
            &item.content,
            self.files[self.context.file].modules.get(&name),
        ) {
            (Some((_, items)), _) => items.iter().for_each(|item| self.visit_item(item)),
            (None, Some(&file)) => self.enter(file),
            (None, None) => return Def::Unknown,
        }
        match self.context.may_change {
            true => Def::Unknown,
            false => Def::Module(self.context.scope),
        }
    }

    fn implementation(&mut self, item: &'a syn::ItemImpl) {
        self.context.generics.push(&item.generics);
        self.context.self_type = Some(&item.self_ty);
        let of_trait = item
            .trait_
            .iter()
            .flat_map(|(path, _)| &path.segments)
            .last()
            .map(|segment| segment.ident.to_string());
        if let Some(name) = &of_trait {
            self.traits.implement(name, item);
        }
        // The trait is in scope inside its `impl`, even if it is named by a path.
        if let Some((path, _)) = item.trait_.as_ref().filter(|it| it.0.segments.len() > 1) {
            self.context.scope = self.open_scope(true);
            let start = path.leading_colon.iter().map(|_| String::new());
            let path = start.chain(path.segments.iter().map(|it| it.ident.to_string()));
            let import = self.binding(Def::Import(path.collect()), &[], &Visibility::Inherited);
            self.bind("_".to_owned(), import);
        }
        for member in &item.items {
            let (attributes, name) = match member {
                ImplItem::Fn(function) => (&function.attrs, &function.sig.ident),
                ImplItem::Const(constant) => (&constant.attrs, &constant.ident),
                _ => continue,
            };
            self.under(attributes, |this| {
                let mut def = match member {
                    ImplItem::Fn(function) => this.function(&function.sig, &function.block),
                    ImplItem::Const(constant) => this.constant(&constant.ty, &constant.expr),
                    _ => Def::Unknown,
                };
                // If a `cfg` leaves it out, a call may go to a trait's method of the same name.
                let own = this
                    .config
                    .enables(attributes)
                    .and(this.config.enables(&item.attrs));
                if own.is_none() || (this.context.is_optional && !this.survey.is_complete) {
                    def = Def::Unknown;
                }
                this.members
                    .entry(name.to_string())
                    .or_default()
                    .push(ImplMember {
                        def,
                        of_trait: of_trait.clone(),
                        context: this.context.clone(),
                    });
            });
        }
    }

    fn constant(&mut self, ty: &'a syn::Type, value: &'a syn::Expr) -> Def {
        self.constants.push(((ty, value), self.context.clone()));
        Def::Constant(self.constants.len() - 1)
    }

    /// The definition of a macro, or a call that may make items.
    fn item_macro(&mut self, item: &syn::ItemMacro) {
        match self.files[self.context.file].included_by(item) {
            Some(included) => self.under(&[], |this| this.enter(included)),
            None => self.scopes[self.context.scope].incomplete |= item.ident.is_none(),
        }
    }

    /// Visits another file. An `#[accelerate]` on its `mod` does not see the file's text, so it
    /// marks nothing there.
    fn enter(&mut self, file: usize) {
        (self.context.file, self.context.marked) = (file, false);
        self.visit_file(&self.files[file].syntax);
    }

    fn define(&mut self, item: &'a Item) -> Def {
        fn added<'a, T>(
            list: &mut Vec<(T, ItemContext<'a>)>,
            item: T,
            context: ItemContext<'a>,
        ) -> usize {
            list.push((item, context));
            list.len() - 1
        }
        let with = |generics| ItemContext {
            generics: vec![generics],
            ..self.context.clone()
        };
        match item {
            Item::Type(_) if self.context.may_change => Def::Unknown,
            Item::Fn(item) => self.function(&item.sig, &item.block),
            Item::Mod(item) => self.module(item),
            Item::Trait(item) => {
                self.traits.declare(item);
                let has_macros = |it: &syn::TraitItem| matches!(it, syn::TraitItem::Macro(_));
                match self.context.may_change || item.items.iter().any(has_macros) {
                    true => Def::Unknown,
                    false => Def::Trait,
                }
            }
            Item::Const(item) => self.constant(&item.ty, &item.expr),
            Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                self.statics.insert(item.ident.to_string());
                self.constant(&item.ty, &item.expr)
            }
            Item::Struct(item) => {
                let context = with(&item.generics);
                Def::Struct(added(&mut self.structs, item, context))
            }
            Item::Enum(item) => {
                let context = with(&item.generics);
                Def::Enum(added(&mut self.enums, item, context))
            }
            Item::Type(item) => {
                let context = with(&item.generics);
                Def::Alias(added(&mut self.aliases, &item.ty, context))
            }
            Item::ExternCrate(item) if item.ident != "self" => {
                Def::External(vec![item.ident.to_string()])
            }
            _ => Def::Unknown,
        }
    }
}

impl<'a> Visit<'a> for Items<'a> {
    fn visit_file(&mut self, file: &'a syn::File) {
        self.context.is_optional |= self.config.enables(&file.attrs).is_none();
        if self.config.enables(&file.attrs) != Some(false) {
            file.items.iter().for_each(|item| self.visit_item(item));
        }
    }

    fn visit_block(&mut self, block: &'a Block) {
        let outer = self.context.scope;
        let may_make_items = |stmt: &Stmt| matches!(stmt, Stmt::Macro(it) if self.survey.standard_macro(&it.mac).is_none() && self.survey.level_test(&it.mac).is_none());
        let incomplete = block.stmts.iter().any(may_make_items);
        if incomplete || block.stmts.iter().any(|it| matches!(it, Stmt::Item(_))) {
            self.context.scope = self.open_scope(true);
            self.scopes[self.context.scope].incomplete = incomplete;
            self.block_scopes.insert(block, self.context.scope);
        }
        visit::visit_block(self, block);
        self.context.scope = outer;
    }

    fn visit_expr_closure(&mut self, closure: &'a syn::ExprClosure) {
        self.closures.insert(address_of(closure), closure);
        visit::visit_expr_closure(self, closure);
    }

    fn visit_item(&mut self, item: &'a Item) {
        let (attributes, visibility, name) = match item {
            Item::Use(item) => {
                let start = Vec::from_iter(item.leading_colon.iter().map(|_| String::new()));
                return self.under(&item.attrs, |this| this.import(item, &item.tree, start));
            }
            Item::Impl(item) => {
                return self.under(&item.attrs, |this| {
                    this.context.generics.clear();
                    this.implementation(item)
                });
            }
            Item::Macro(item) => return self.item_macro(item),
            Item::Fn(it) => (&it.attrs, &it.vis, &it.sig.ident),
            Item::Const(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Static(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Struct(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Enum(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Union(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Type(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Trait(it) => (&it.attrs, &it.vis, &it.ident),
            Item::Mod(it) => (&it.attrs, &it.vis, &it.ident),
            Item::ExternCrate(it) => (
                &it.attrs,
                &it.vis,
                it.rename.as_ref().map_or(&it.ident, |it| &it.1),
            ),
            _ => return self.scopes[self.context.scope].incomplete = true,
        };
        let mut def = None;
        self.under(attributes, |this| {
            (this.context.generics, this.context.self_type) = (vec![], None);
            def = Some(this.define(item));
        });
        if let Some(def) = def {
            self.bind(name.to_string(), self.binding(def, attributes, visibility));
        }
    }
}
