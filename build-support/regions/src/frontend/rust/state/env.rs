//! The surroundings of the code that is being lowered.

use crate::frontend::rust::items::{Def, ItemContext, Items, Namespace, ScopeId};
use crate::frontend::rust::source::SourceFile;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::RustType;
use crate::ir::{FnId, NESTING_LIMIT};
use freia_graph::Int;

/// Inlining a definition takes about as much stack as this many nested expressions.
const INLINING_DEPTH: usize = 8;

#[derive(Clone)]
pub struct Env<'a> {
    items: &'a Items<'a>,
    context: ItemContext<'a>,
    function: FnId,
    is_unsafe: bool,
    result: RustType,
    is_copyable: bool,
    is_inlined: bool,
    is_at_a_pixel: bool,
    is_matching: bool,
    depth: usize,
}

impl<'a> Env<'a> {
    /// At the crate's root.
    pub fn new(items: &'a Items<'a>) -> Self {
        Env {
            items,
            context: ItemContext::default(),
            function: FnId(0),
            is_unsafe: false,
            result: RustType::Other,
            is_copyable: false,
            is_inlined: false,
            is_at_a_pixel: false,
            is_matching: false,
            depth: 0,
        }
    }

    /// At the start of function number `item`.
    pub fn of_function(items: &'a Items<'a>, item: usize, function: FnId) -> Self {
        let (syntax, context) = &items.functions[item];
        Env {
            context: context.clone(),
            function,
            is_unsafe: items.files[context.file].has_word(&syntax.range(), "unsafe"),
            ..Env::new(items)
        }
    }

    /// Inside the body of a function or a closure, where `return` takes a `result`.
    pub fn in_body(&self, result: RustType, is_copyable: bool) -> Self {
        Env {
            result,
            is_copyable,
            ..self.clone()
        }
    }

    /// Inside a constant, a type or a closure that is defined in `context` and used here.
    /// Returns `None` if that would nest too deeply, as a cycle of definitions does.
    pub fn inlining(&self, context: &ItemContext<'a>) -> Option<Self> {
        (!self.is_too_deep()).then(|| Env {
            context: context.clone(),
            is_inlined: true,
            depth: self.depth + INLINING_DEPTH,
            result: self.result.clone(),
            ..*self
        })
    }

    /// Inside a loop over pixels.
    pub fn at_a_pixel(&self) -> Self {
        Env {
            is_at_a_pixel: true,
            ..self.clone()
        }
    }

    pub fn is_at_a_pixel(&self) -> bool {
        self.is_at_a_pixel
    }

    /// Inside a pattern that may not match, and has been tested.
    pub fn matching(&self) -> Self {
        Env {
            is_matching: true,
            ..self.clone()
        }
    }

    pub fn is_matching(&self) -> bool {
        self.is_matching
    }

    pub fn descend(&mut self) {
        self.depth += 1;
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Returns the scope that it replaces.
    pub fn set_scope(&mut self, scope: ScopeId) -> ScopeId {
        std::mem::replace(&mut self.context.scope, scope)
    }

    pub fn items(&self) -> &'a Items<'a> {
        self.items
    }

    pub fn context(&self) -> &ItemContext<'a> {
        &self.context
    }

    pub fn file(&self) -> &'a SourceFile {
        &self.items.files[self.context.file]
    }

    pub fn function(&self) -> FnId {
        self.function
    }

    /// Whether the function is `unsafe`, or has an `unsafe` block.
    pub fn is_unsafe(&self) -> bool {
        self.is_unsafe
    }

    /// The type that `return` takes. It is unknown in a closure.
    pub fn result(&self) -> &RustType {
        &self.result
    }

    /// Whether the innermost body can be written twice, which a proof needs.
    pub fn is_copyable(&self) -> bool {
        self.is_copyable
    }

    /// Whether the code is a definition from elsewhere, whose text cannot take insertions.
    pub fn is_inlined(&self) -> bool {
        self.is_inlined
    }

    pub fn is_too_deep(&self) -> bool {
        self.depth > NESTING_LIMIT
    }

    pub fn usize(&self) -> RustType {
        let bits = self.items.config.pointer_bits();
        RustType::Int(Int {
            bits,
            signed: false,
        })
    }

    /// Whether the text of a node has this token.
    pub fn has_word(&self, node: &impl syn::spanned::Spanned, word: &str) -> bool {
        self.file().has_word(&range_of(node), word)
    }

    /// What the first `length` segments of a path mean here, and whether unread code may hide that.
    pub fn resolve(&self, path: &syn::Path, length: usize, namespace: Namespace) -> (Def, bool) {
        self.items.resolve(path, length, namespace, &self.context)
    }

    /// The blocks and the module whose names can be used here, innermost first.
    pub fn scopes(&self) -> impl Iterator<Item = ScopeId> {
        self.items.lexical_scopes(self.context.scope)
    }

    /// The innermost of those that may import a trait which was not read.
    pub fn scope_of_unread_traits(&self) -> Option<ScopeId> {
        self.scopes()
            .find(|&it| self.items.scopes[it].has_unread_traits)
    }
}
