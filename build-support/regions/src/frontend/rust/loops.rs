//! `while` and `loop`, and the jumps out of any loop.

use super::Lowerer;
use super::branch::has_let;
use super::infer::{Type, UNIT};
use super::term::{Term, range_of};
use crate::ir::{Jump, Loop, Stmt, StmtKind, VarId};

/// A loop or a block, while its body is lowered.
pub(super) struct Breakable {
    /// That of a loop.
    label: Option<syn::Ident>,
    /// Gets the value of each `break` that has one.
    result: Option<VarId>,
    /// Some `break` gives a value that is not followed.
    is_opaque: bool,
}

impl Lowerer<'_> {
    fn tracked<T>(
        &mut self,
        label: &Option<syn::Label>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (T, Breakable) {
        self.loops.push(Breakable {
            label: label.as_ref().map(|it| it.name.ident.clone()),
            result: None,
            is_opaque: false,
        });
        let lowered = lower(self);
        (lowered, self.loops.pop().expect("it was just pushed"))
    }

    /// Runs `lower` on a loop with this label, or on a block.
    pub fn breakable(
        &mut self,
        label: &Option<syn::Label>,
        lower: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        self.tracked(label, lower).0
    }

    fn looped(&mut self, test: Option<&syn::Expr>, body: &syn::Block) -> Stmt {
        self.synthetic(|this| {
            StmtKind::Loop(Box::new(Loop {
                init: None,
                test: test.map(|test| this.condition(test).expr),
                tests_first: true,
                body: this.scoped(|this| this.loop_body(body, vec![])),
                step: None,
            }))
        })
    }

    pub fn loop_body(&mut self, body: &syn::Block, mut stmts: Vec<Stmt>) -> Vec<Stmt> {
        self.statements(body, &mut stmts);
        stmts
    }

    pub fn endless(&mut self, it: &syn::ExprLoop) -> Term {
        // A macro may hold a `break`.
        let body = range_of(&it.body);
        let may_end = self
            .file()
            .words(&body)
            .any(|it| matches!(it, "break" | "!"));
        self.valued(|this, stmts| {
            let mut declaration = this.synthetic(|_| StmtKind::Declare(vec![]));
            let (looped, found) = this.tracked(&it.label, |this| this.looped(None, &it.body));
            if let Some(var) = found.result {
                declaration.kind = StmtKind::Declare(vec![var]);
                stmts.push(declaration);
            }
            stmts.push(looped);
            match found.result {
                _ if found.is_opaque => {
                    found
                        .result
                        .iter()
                        .for_each(|var| this.inference.escape(&this.variable_types[var.0]));
                    (Type::Other, None)
                }
                Some(var) => (this.variable_types[var.0].clone(), Some(var)),
                None => (if may_end { UNIT } else { Type::Never }, None),
            }
        })
    }

    pub fn repeat_while(&mut self, it: &syn::ExprWhile) -> Term {
        if has_let(&it.cond) {
            return self.repeated("`while let`", vec![], |this| {
                let mut stmts = Vec::new();
                this.let_chain(&it.cond, &mut stmts);
                this.loop_body(&it.body, stmts)
            });
        }
        self.valued(|this, stmts| {
            stmts.push(this.looped(Some(&it.cond), &it.body));
            (UNIT, None)
        })
    }

    /// The position in `loops` of the loop that a jump is for.
    fn jump_target(&self, label: &Option<syn::Lifetime>) -> Option<usize> {
        let is_it = |it: &Breakable| {
            label
                .as_ref()
                .is_none_or(|label| it.label.as_ref() == Some(&label.ident))
        };
        self.loops.iter().rposition(is_it)
    }

    fn jump(&mut self, jump: Jump, before: impl FnOnce(&mut Self, &mut Vec<Stmt>)) -> Term {
        self.valued(|this, stmts| {
            before(this, stmts);
            stmts.push(this.synthetic(|_| StmtKind::Jump(jump)));
            (Type::Never, None)
        })
    }

    pub fn continuing(&mut self, it: &syn::ExprContinue) -> Term {
        match self.jump_target(&it.label) {
            Some(target) if target + 1 == self.loops.len() => self.jump(Jump::Continue, |_, _| ()),
            _ => self.opaque("a jump to an outer label", vec![], Type::Other),
        }
    }

    pub fn breaking(&mut self, it: &syn::ExprBreak) -> Term {
        let target = self.jump_target(&it.label);
        let Some(target) = target.filter(|target| target + 1 == self.loops.len()) else {
            if let Some(target) = target {
                self.loops[target].is_opaque |= it.expr.is_some();
            }
            let inside = self.exprs(it.expr.as_deref());
            return self.opaque("a jump to an outer label", inside, Type::Other);
        };
        self.jump(Jump::Break, |this, stmts| {
            if let Some(value) = &it.expr {
                stmts.push(
                    this.synthetic(|this| StmtKind::Expr(this.loop_result(target, value).expr)),
                );
            }
        })
    }

    /// Puts the value of a `break` into its loop's variable. That has no name, so a region which
    /// holds the `break` holds the whole loop.
    fn loop_result(&mut self, target: usize, value: &syn::Expr) -> Term {
        let value = self.expr(value);
        if value.ty != UNIT && self.type_of(&value).is_known() {
            let known = self.loops[target].result;
            let var =
                known.unwrap_or_else(|| self.new_variable(String::new(), value.ty.clone(), None));
            self.loops[target].result = Some(var);
            let place = self.variable(var);
            if self.inference.unify(&place.ty, &value.ty) {
                return self.assign(place, value);
            }
        }
        self.loops[target].is_opaque = true;
        self.opaque("a `break` of this type", vec![value], UNIT)
    }
}
