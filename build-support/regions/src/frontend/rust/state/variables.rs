//! The IR's variables, their Rust types, and which of them each name means.

use std::collections::HashMap;
use std::ops::Index;

use crate::frontend::rust::FieldPath;
use crate::frontend::rust::syntax::address_of;
use crate::frontend::rust::types::RustType;
use crate::ir::{VarId, Variable};
use freia_graph::Span;
use freia_graph::suggest::nearest;

/// The start of the names that the front end makes up.
const GENERATED_NAME: &str = "__freia_value";

#[derive(Default)]
pub struct Variables {
    variables: Vec<Variable>,
    types: Vec<RustType>,
    /// Innermost last.
    in_scope: Vec<VarId>,
    /// The variable that holds each hoisted expression, by the expression's address.
    hoisted: HashMap<usize, VarId>,
    /// The current function's proxies. A proxy stands for text whose type is unknown, such as
    /// `options.level` or `other::LIMIT`, and has that text as its name.
    proxies: Vec<(VarId, Option<FieldPath>)>,
    pixel_accesses: usize,
    /// The current function seems to misspell a variable.
    has_typo: bool,
}

impl Index<VarId> for Variables {
    type Output = Variable;

    fn index(&self, var: VarId) -> &Variable {
        &self.variables[var.0]
    }
}

impl Variables {
    pub fn count(&self) -> usize {
        self.variables.len()
    }

    pub fn add(&mut self, variable: Variable, ty: RustType) -> VarId {
        self.variables.push(variable);
        self.types.push(ty);
        VarId(self.count() - 1)
    }

    pub fn ty(&self, var: VarId) -> &RustType {
        &self.types[var.0]
    }

    /// A name for the next variable, which no user writes.
    pub fn fresh_name(&self) -> String {
        format!("{GENERATED_NAME}{}", self.count())
    }

    /// Whether the variable is known to keep its first value.
    pub fn set_constant(&mut self, var: VarId, constant: bool) {
        self.variables[var.0].constant = constant;
    }

    /// Whether a region must not assign the variable, or hand it on to later code.
    pub fn set_read_only(&mut self, var: VarId, read_only: bool) {
        self.variables[var.0].read_only = read_only;
    }

    /// Notes that code which is not lowered may use the variable.
    pub fn escape(&mut self, var: VarId) {
        self.variables[var.0].used_unseen = true;
    }

    /// Brings those of `vars` that have names into scope, from the point `start` on.
    pub fn open_scopes(&mut self, vars: &[VarId], start: usize) {
        for &var in vars {
            if !self[var].name.is_empty() {
                self.variables[var.0].scopes = vec![Span { start, end: start }];
                self.in_scope.push(var);
            }
        }
    }

    /// Ends the scopes of all but the first `kept` variables, at the point `end`.
    pub fn close_scopes(&mut self, kept: usize, end: usize) {
        for var in self.in_scope.drain(kept..) {
            self.variables[var.0].scopes[0].end = end;
        }
    }

    pub fn in_scope(&self) -> &[VarId] {
        &self.in_scope
    }

    /// Replaces the variables in scope while a definition is inlined. Returns the old ones.
    pub fn replace_scope(&mut self, vars: Vec<VarId>) -> Vec<VarId> {
        std::mem::replace(&mut self.in_scope, vars)
    }

    /// The names in scope that the user wrote.
    pub fn written_names(&self) -> Vec<String> {
        let names = self.in_scope.iter().map(|&var| self[var].name.clone());
        names.filter(|it| !it.starts_with(GENERATED_NAME)).collect()
    }

    pub fn look_up(&self, name: &str) -> Option<VarId> {
        let name = name.trim_start_matches("r#");
        let has_name = |&var: &VarId| self[var].name.trim_start_matches("r#") == name;
        self.in_scope.iter().copied().rfind(has_name)
    }

    /// Notes a name that nothing declares. It may be a mistake for one in scope.
    pub fn note_undeclared(&mut self, name: &str) {
        let names = self.written_names();
        self.has_typo |= nearest(name, names.iter().map(String::as_str)).is_some();
    }

    pub fn take_typo(&mut self) -> bool {
        std::mem::take(&mut self.has_typo)
    }

    pub fn note_pixel_access(&mut self) {
        self.pixel_accesses += 1;
    }

    /// How many single pixels the code so far has used.
    pub fn pixel_accesses(&self) -> usize {
        self.pixel_accesses
    }

    pub fn note_hoisted(&mut self, expr: &syn::Expr, var: VarId) {
        self.hoisted.insert(address_of(expr), var);
    }

    pub fn hoisted(&self, expr: &syn::Expr) -> Option<VarId> {
        self.hoisted.get(&address_of(expr)).copied()
    }

    pub fn proxy(&self, text: &str, part_of: &Option<FieldPath>) -> Option<VarId> {
        let mut proxies = self.proxies.iter();
        let found = proxies.find(|it| self[it.0].name == text && it.1 == *part_of);
        found.map(|it| it.0)
    }

    /// Makes `var` the proxy of a field, or of an item if `part_of` is `None`.
    pub fn make_proxy(&mut self, var: VarId, part_of: Option<FieldPath>) {
        let owners_scope = part_of.as_ref().and_then(|it| self[it.var].scopes.first());
        // A later proxy of the same name starts later, and so hides this one.
        let (start, end) = (owners_scope.map_or(0, |scope| scope.start), usize::MAX);
        let variable = &mut self.variables[var.0];
        variable.scopes = vec![Span { start, end }];
        (variable.used_unseen, variable.read_only) = (true, true);
        self.proxies.push((var, part_of));
    }

    /// Returns whether the function had proxies. Their text would mean nothing in a caller.
    pub fn end_function(&mut self) -> bool {
        !std::mem::take(&mut self.proxies).is_empty()
    }

    pub fn finish(self) -> Vec<Variable> {
        self.variables
    }
}
