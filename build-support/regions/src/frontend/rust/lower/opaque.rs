//! Code that is not understood. Its IR still has every variable that it names.

use syn::spanned::Spanned;

use super::Lowerer;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::source::LexemeKind;
use crate::frontend::rust::syntax::range_of;
use crate::frontend::rust::types::TypeVarKind;
use crate::ir::{StmtKind, VarId};

impl Lowerer<'_> {
    /// Opaque code whose operands are lowered, and so may hold regions.
    pub fn opaque_around<'e>(
        &mut self,
        what: &'static str,
        operands: impl IntoIterator<Item = &'e syn::Expr>,
    ) -> TypedExpr {
        let operands = self.exprs(operands);
        self.ir().unknown(what, operands)
    }

    /// Opaque code of which only the tokens are read.
    pub fn opaque_text(&mut self, what: &'static str, node: &impl Spanned) -> TypedExpr {
        let variables = self.variables_in(node);
        self.ir().unknown(what, variables)
    }

    /// The variables that a node names, also inside a format string.
    pub fn variables_in(&mut self, node: &impl Spanned) -> Vec<TypedExpr> {
        let words = self.env.file().words(&range_of(node)).flat_map(|word| {
            let captures = word.ends_with(['"', '#']) && word.contains('{');
            word.split(move |c: char| captures && !c.is_alphanumeric() && c != '_')
        });
        self.variables_named(words)
    }

    pub fn variables_named(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Vec<TypedExpr> {
        let mut variable = |name: &str| {
            let var = self.variables.look_up(name)?;
            Some(self.ir().use_variable(var, vec![]))
        };
        names
            .into_iter()
            .filter_map(|it| variable(it.as_ref()))
            .collect()
    }

    /// Opaque code may declare any name in it again. Returns a new variable for each that is in scope.
    pub fn shadow_names(&mut self, what: &'static str, node: &impl Spanned) -> Vec<VarId> {
        let (file, range) = (self.env.file(), range_of(node));
        let (mut shadowed, mut vars) = (Vec::new(), Vec::new());
        for token in &file.tokens[file.token_at(range.start)..file.token_at(range.end)] {
            if let LexemeKind::Word(name) = &token.kind
                && let Some(old) = self.variables.look_up(name)
                && name != "self"
                && !shadowed.contains(&old)
            {
                let value = self.ir().unknown(what, vec![]).expr;
                let ty = self.inference.variable(token, TypeVarKind::Guess);
                let new = self.ir().new_variable(name.to_owned(), ty, Some(value));
                // Later code may mean either.
                self.variables.escape(old);
                self.variables.escape(new);
                self.borrows.note_shadowing(old, new);
                shadowed.push(old);
                vars.push(new);
            }
        }
        vars
    }

    /// Emits an item, an unknown macro, or a `let` under an unknown attribute.
    pub fn opaque_stmt(&mut self, stmt: &syn::Stmt, what: &'static str) {
        let (start, first_use) = (self.points.start(), self.borrows.use_count());
        let whole = match stmt {
            syn::Stmt::Item(_) => self.ir().unknown(what, vec![]),
            syn::Stmt::Macro(it) => self.opaque_macro(&it.mac),
            _ => self.opaque_text(what, stmt),
        };
        if matches!(stmt, syn::Stmt::Macro(it) if self.may_be_unhygienic(&it.mac)) {
            // Any name may now mean another variable, so no value is known any more.
            self.closures.forget();
            for var in self.variables.in_scope().to_vec() {
                self.variables.set_constant(var, false);
            }
        }
        let mut vars = vec![self.ir().temporary(whole)];
        if !matches!(stmt, syn::Stmt::Item(_)) {
            vars.extend(self.shadow_names(what, stmt));
        }
        if let syn::Stmt::Local(local) = stmt {
            for var in self.bind_unknown(&local.pat, vec![]) {
                if self.variables.look_up(&self.variables[var].name).is_none() {
                    if local.init.is_none() {
                        self.borrows.note_uninitialised(var);
                    }
                    vars.push(var);
                }
            }
        }
        if self.env.has_word(stmt, "let") {
            vars.iter().for_each(|&var| self.add_loans(var, first_use));
        }
        self.emit(start, StmtKind::Declare(vars));
    }
}
