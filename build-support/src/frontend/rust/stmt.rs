//! Statements and blocks.

use std::ops::Range;

use super::infer::{Type, UNIT};
use super::term::{Term, range_of};
use super::{Lowerer, Site, SiteKind};
use crate::ir::{Block, Expr, ExprKind, Stmt, StmtKind, Ty, VarId};

/// An expression as a statement, in which jumps can be followed.
pub(super) fn statement(expr: Expr) -> StmtKind {
    let block = |side: Expr| match side.kind {
        ExprKind::Block(block) => block,
        _ => {
            let span = side.span;
            let stmts = vec![Stmt {
                kind: statement(side),
                span,
                directed: false,
            }];
            Block {
                stmts,
                span,
                braced: true,
            }
        }
    };
    match expr.kind {
        ExprKind::Block(block) if expr.ty == Ty::Void => StmtKind::Block(block),
        ExprKind::Choose(three)
            if expr.ty == Ty::Void && matches!(three[1].kind, ExprKind::Block(_)) =>
        {
            let [test, then, otherwise] = *three;
            StmtKind::If {
                test,
                then: block(then),
                otherwise: Some(block(otherwise)),
            }
        }
        _ => StmtKind::Expr(expr),
    }
}

impl Lowerer<'_> {
    /// A statement that a region may start or end with, if `lower` says what it stands for.
    pub fn site(
        &mut self,
        range: Range<usize>,
        lower: impl FnOnce(&mut Self) -> (StmtKind, Option<SiteKind>),
    ) -> Stmt {
        let mut site = None;
        let stmt = self.at(range.clone(), |this| {
            this.synthetic(|this| {
                let kind;
                (kind, site) = lower(this);
                kind
            })
        });
        if let Some(kind) = site.filter(|_| self.quoting == 0) {
            self.lowered.sites.insert(
                stmt.span.start,
                Site {
                    span: stmt.span,
                    range,
                    kind,
                },
            );
        }
        stmt
    }

    /// Adds the statement that computes a block's value. Gives the value's type, and its variable.
    pub fn tail(
        &mut self,
        range: Range<usize>,
        stmts: &mut Vec<Stmt>,
        lower: impl FnOnce(&mut Self) -> Term,
    ) -> (Type, Option<VarId>) {
        let mut result = (UNIT, None);
        stmts.push(self.site(range, |this| {
            let term = lower(this);
            let term = this.value(term);
            result.0 = term.ty.clone();
            let (success, ty) = match this.type_of(&term) {
                Type::Fallible(inner, success) => (Some(success), *inner),
                ty => (None, ty),
            };
            if term.expr.ty == Ty::Void {
                return (
                    statement(term.expr),
                    Some(SiteKind::Value { var: None, success }),
                );
            }
            let var = this.new_variable(this.next_name(), term.ty, Some(term.expr));
            this.lowered.program.variables[var.0].read_only = !ty.is_plain();
            this.open_scopes(&[var]);
            result.1 = Some(var);
            (
                StmtKind::Declare(vec![var]),
                Some(SiteKind::Value {
                    var: result.1,
                    success,
                }),
            )
        }));
        result
    }

    /// A name for the next variable, which no user writes.
    pub fn next_name(&self) -> String {
        format!("__freia_value{}", self.lowered.locals.len())
    }

    /// A block whose value is that of the variable that `lower` gives, if it gives one.
    pub fn valued(
        &mut self,
        lower: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> (Type, Option<VarId>),
    ) -> Term {
        let mut ty = UNIT;
        let block = self.scoped(|this| {
            let (mut stmts, var);
            stmts = Vec::new();
            (ty, var) = lower(this, &mut stmts);
            stmts.extend(var.map(|var| this.synthetic(|this| StmtKind::Expr(this.loaded(var)))));
            stmts
        });
        self.term(ExprKind::Block(block), ty)
    }

    fn loaded(&mut self, var: VarId) -> Expr {
        let place = self.variable(var);
        self.load(place).expr
    }

    /// An expression that can be a region where it stands.
    pub fn in_place(&mut self, expr: &syn::Expr) -> Term {
        match expr {
            syn::Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => self.expr(expr),
            _ => self.valued(|this, stmts| {
                this.tail(range_of(expr), stmts, |this| this.whole_expr(expr))
            }),
        }
    }

    pub fn block(&mut self, block: &syn::Block) -> Term {
        self.valued(|this, stmts| this.statements(block, stmts))
    }

    pub fn function_body(&mut self, block: &syn::Block, mut stmts: Vec<Stmt>) -> Block {
        self.scoped(|this| {
            let (ty, var) = this.statements(block, &mut stmts);
            let result = this.result.clone().unwrap_or(Type::Other);
            this.is_local |= !this.returns(&ty, &result);
            stmts.extend(
                var.map(|var| this.synthetic(|this| StmtKind::Return(Some(this.loaded(var))))),
            );
            stmts
        })
    }

    /// Whether a value of type `ty` can stand for a function's result as it is.
    pub fn returns(&mut self, ty: &Type, result: &Type) -> bool {
        !self.inference.is_open_guess(ty) && self.inference.unify(ty, result)
    }

    pub fn statements(
        &mut self,
        block: &syn::Block,
        stmts: &mut Vec<Stmt>,
    ) -> (Type, Option<VarId>) {
        let outer = self.context.scope;
        self.context.scope = *self
            .items
            .block_scopes
            .get(&std::ptr::from_ref(block))
            .unwrap_or(&outer);
        let mut result = (UNIT, None);
        for (at, stmt) in block.stmts.iter().enumerate() {
            let (range, is_last) = (range_of(stmt), at + 1 == block.stmts.len());
            match stmt {
                syn::Stmt::Item(_) if stmts.is_empty() => {}
                // It would be out of reach if a region took it into its own braces.
                syn::Stmt::Item(_) => stmts.push(self.unread(range, "an item", &[])),
                syn::Stmt::Local(local) if local.attrs.is_empty() => {
                    self.local(local, range, stmts)
                }
                syn::Stmt::Local(_) => {
                    let names = self.words_in(&range);
                    stmts.push(self.unread(range, "a statement with an attribute", &names));
                }
                syn::Stmt::Expr(expr, None) if is_last => {
                    self.hoist(expr, range.start, stmts);
                    result = self.tail(range, stmts, |this| this.whole_expr(expr));
                }
                syn::Stmt::Expr(expr, _) => {
                    self.hoist(expr, range.start, stmts);
                    stmts.push(self.site(range, |this| {
                        let term = this.whole_expr(expr);
                        if term.ty == Type::Never {
                            result.0 = Type::Never;
                        }
                        (statement(this.value(term).expr), Some(SiteKind::Statement))
                    }));
                }
                syn::Stmt::Macro(it)
                    if it.attrs.is_empty() && self.standard_macro(&it.mac).is_some() =>
                {
                    self.hoist_from_macro(&it.mac, range.start, stmts);
                    let lower = |this: &mut Self| this.invocation(&it.mac);
                    if is_last && it.semi_token.is_none() {
                        result = self.tail(range, stmts, lower);
                        continue;
                    }
                    stmts.push(self.site(range, |this| {
                        let term = lower(this);
                        if term.ty == Type::Never {
                            result.0 = Type::Never;
                        }
                        (statement(term.expr), Some(SiteKind::Statement))
                    }));
                }
                syn::Stmt::Macro(it) => {
                    let names = self.words_in(&range);
                    stmts.push(self.unread(range, "a macro", &names));
                    if is_last && it.semi_token.is_none() {
                        result.0 = Type::Other;
                    }
                }
            }
        }
        self.context.scope = outer;
        result
    }

    fn local(&mut self, local: &syn::Local, range: Range<usize>, stmts: &mut Vec<Stmt>) {
        let (pattern, written) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.written(&typed.ty))),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            return stmts.push(self.site(range, |this| {
                let unset = this.opaque(
                    "a variable without a first value",
                    vec![],
                    written.unwrap_or(Type::Other),
                );
                let vars = this.bind_pattern(pattern, unset);
                for var in &vars {
                    this.lowered.program.variables[var.0].constant = false;
                    this.lowered.locals[var.0].unset = true;
                }
                this.open_scopes(&vars);
                (StmtKind::Declare(vars), None)
            }));
        };
        self.hoist(&init.expr, range.start, stmts);
        stmts.push(self.site(range, |this| {
            let first_mention = this.lowered.mentions.len();
            let mut value = this.whole_expr(&init.expr);
            if let Some((_, otherwise)) = &init.diverge {
                let otherwise = this.expr(otherwise);
                value = this.opaque("`let … else`", vec![value, otherwise], Type::Other);
            }
            if let Some(ty) = written {
                value = this.coerced(value, &ty);
            }
            let vars = this.bind_pattern(pattern, value);
            vars.iter().for_each(|&var| this.lend(var, first_mention));
            this.open_scopes(&vars);
            (StmtKind::Declare(vars), Some(SiteKind::Statement))
        }));
    }

    /// The variables that arguments go to, and a statement that takes apart those with patterns.
    pub fn parameters(
        &mut self,
        signature: &syn::Signature,
        types: Vec<Type>,
    ) -> (Vec<VarId>, Vec<Stmt>) {
        let (mut params, mut unpacked) = (Vec::new(), Vec::new());
        for (input, ty) in signature.inputs.iter().zip(types) {
            let (name, mutable, pattern) = match input {
                syn::FnArg::Receiver(it) => (
                    Some(syn::Ident::new("self", it.self_token.span)),
                    it.mutability.is_some(),
                    None,
                ),
                syn::FnArg::Typed(typed) => match &*typed.pat {
                    syn::Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                        (Some(it.ident.clone()), it.mutability.is_some(), None)
                    }
                    pattern => (None, false, Some(pattern)),
                },
            };
            let ty = match ty.is_known() || name.is_none() {
                true => ty,
                false => self.inference.variable(input, super::infer::Kind::Guess),
            };
            let var = self.new_variable(
                name.as_ref().map(ToString::to_string).unwrap_or_default(),
                ty,
                None,
            );
            let local = &mut self.lowered.locals[var.0];
            (local.name, local.mutable) = (name.map(|name| range_of(&name).start), mutable);
            params.push(var);
            unpacked.extend(pattern.map(|pattern| (pattern, var)));
        }
        self.open_scopes(&params);
        let unpack = |(pattern, var)| {
            self.synthetic(|this| {
                let whole = this.variable(var);
                let vars = this.bind_pattern(pattern, whole);
                this.open_scopes(&vars);
                StmtKind::Declare(vars)
            })
        };
        let stmts = unpacked.into_iter().map(unpack).collect();
        (params, stmts)
    }
}
