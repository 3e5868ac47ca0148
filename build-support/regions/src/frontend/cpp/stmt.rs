//! Statements. Every byte between them is accounted for, since libclang drops what it cannot read.

use clang::{Entity, EntityKind};
use freia_graph::Span;
use freia_templates::opencv::SMALLEST_BORROWED;

use super::super::c::text::words;
use super::declaration::{initialiser, is_automatic};
use super::tree::{Expr, ExprKind, Stmt, StmtKind, Ty, VariableId};
use super::{CppLowerer, Lowered, span_of};
use crate::ir::NESTING_LIMIT;
use crate::region::Reason;

const HARMLESS_PRAGMAS: [&str; 3] = ["GCC diagnostic", "clang diagnostic", "message"];

fn empty(span: Span) -> Stmt {
    let kind = StmtKind::Declare(Vec::new());
    Stmt { kind, span }
}

impl<'tu> CppLowerer<'_, 'tu> {
    pub(super) fn nested<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if self.depth >= NESTING_LIMIT {
            return Err(Reason::TooDeep.at(span));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    pub(super) fn stmt(&mut self, entity: Entity<'tu>) -> Lowered<Stmt> {
        let span = self.with_semicolon(entity);
        let kind = self.nested(span, |it| it.stmt_kind(entity, span))?;
        Ok(Stmt { kind, span })
    }

    /// A statement inside another that is no block.
    fn substatement(&mut self, entity: Entity<'tu>, outer: Span) -> Lowered<Stmt> {
        let span = span_of(entity);
        let before = self.code(outer.start, span.start).trim_end().len();
        match self.has_pragma(outer.start + before, span.start) {
            true => Err(Reason::Directive.at(span)),
            false => self.stmt(entity),
        }
    }

    fn with_semicolon(&self, entity: Entity<'tu>) -> Span {
        use EntityKind::*;
        let (span, kind) = (span_of(entity), entity.get_kind());
        let end = match (kind, entity.get_children().pop()) {
            (IfStmt | ForStmt | ForRangeStmt | WhileStmt | SwitchStmt, Some(last)) => {
                self.with_semicolon(last).end
            }
            (CompoundStmt | DeclStmt | NullStmt | TryStmt | UnexposedStmt, _) => span.end,
            _ => {
                let rest = self.code(span.end, self.text.unquoted.len());
                let after = rest.trim_start().strip_prefix(';').unwrap_or(rest);
                span.end + rest.len() - after.len()
            }
        };
        Span { end, ..span }
    }

    fn has_pragma(&self, start: usize, end: usize) -> bool {
        let pragmas = &self.text.pragmas;
        let first = pragmas.partition_point(|it| it.start < start);
        let mut within = pragmas[first..].iter().take_while(|it| it.start < end);
        within.any(|it| {
            let text = self.text.parsed[it.clone()].trim_start();
            !HARMLESS_PRAGMAS.iter().any(|known| text.starts_with(known))
        })
    }

    /// Fails unless the text between two places is `expected`, apart from white space.
    fn expect(&self, start: usize, end: usize, expected: &[&str]) -> Lowered<()> {
        let found = String::from_iter(self.code(start, end).split_whitespace());
        match start <= end && expected.contains(&&*found) {
            true => Ok(()),
            false => Err(Reason::Unparsed.at(Span {
                start: start.min(end),
                end,
            })),
        }
    }

    fn stmt_kind(&mut self, entity: Entity<'tu>, span: Span) -> Lowered<StmtKind> {
        let children = entity.get_children();
        let unread = || Reason::Unparsed.at(span);
        Ok(match (entity.get_kind(), &children[..]) {
            (EntityKind::CompoundStmt, _) => StmtKind::Block(self.block(entity, false)?),
            (EntityKind::DeclStmt, _) => StmtKind::Declare(self.declarations(&children)?),
            (EntityKind::NullStmt, _) => empty(span).kind,
            (EntityKind::UnexposedStmt, [it]) if it.get_kind() == EntityKind::NullStmt => {
                empty(span).kind
            }
            (EntityKind::BreakStmt, _) => StmtKind::Break,
            (EntityKind::ContinueStmt, _) => StmtKind::Continue,
            (EntityKind::ReturnStmt, []) => {
                self.expect(span.start, span.end, &["return;"])?;
                StmtKind::Return(None)
            }
            (EntityKind::ReturnStmt, &[value]) => StmtKind::Return(Some(self.expr(value)?)),
            // This is how a macro makes itself one statement.
            (EntityKind::DoStmt, &[body, condition]) if self.runs_once(body, condition) => {
                StmtKind::Block(vec![self.substatement(body, span)?])
            }
            (EntityKind::IfStmt, _) => self.branch(&children, span)?,
            (EntityKind::WhileStmt, &[condition, body])
            | (EntityKind::DoStmt, &[body, condition]) => StmtKind::Loop {
                header: Vec::new(),
                condition: Some(self.expr(condition)?),
                step: None,
                body: Box::new(self.substatement(body, span)?),
                tests_first: entity.get_kind() == EntityKind::WhileStmt,
            },
            (EntityKind::ForStmt, [header @ .., body]) => self.counted_loop(header, *body, span)?,
            (EntityKind::ForRangeStmt, &[variable, range, body]) => {
                let opening = self.code(span.start, span_of(variable).start);
                let is_plain = variable.get_kind() == EntityKind::VarDecl && !opening.contains(';');
                StmtKind::ForEach {
                    range: self.expr(range)?,
                    variable: is_plain.then(|| self.local(variable)),
                    body: Box::new(self.substatement(body, span)?),
                }
            }
            (EntityKind::SwitchStmt, &[value, body]) => {
                self.expect(span.start, span_of(value).start, &["switch("])?;
                self.expect(span_of(value).end, span_of(body).start + 1, &["){"])?;
                StmtKind::Switch(self.expr(value)?, self.block(body, true)?)
            }
            (EntityKind::TryStmt, [body, handlers @ ..]) => {
                let handlers = handlers.iter().map(|it| it.get_children().pop());
                let blocks = [Some(*body)].into_iter().chain(handlers);
                let lower = |block: Option<_>| self.stmt(block.ok_or_else(unread)?);
                StmtKind::Try(blocks.map(lower).collect::<Lowered<_>>()?)
            }
            (EntityKind::AsmStmt, _) => StmtKind::Opaque(Expr {
                kind: ExprKind::Opaque("assembly", self.named_within(entity)),
                ty: Ty::Void,
                span,
            }),
            (EntityKind::CaseStmt | EntityKind::DefaultStmt | EntityKind::LabelStmt, _) => {
                return Err(Reason::Unstructured.at(span));
            }
            _ if entity.is_expression() => StmtKind::Expr(self.expr(entity)?),
            _ => return Err(Reason::Unfollowed("a function with this statement").at(span)),
        })
    }

    fn runs_once(&self, body: Entity, condition: Entity) -> bool {
        let [inside, test] = [body, condition]
            .map(span_of)
            .map(|it| self.code(it.start, it.end));
        body.get_kind() == EntityKind::CompoundStmt
            && ["0", "false"].contains(&test.trim())
            && !words(inside).any(|it| it == "break" || it == "continue")
    }

    /// In the block of a switch, each label becomes a statement of its own.
    fn block(&mut self, entity: Entity<'tu>, has_labels: bool) -> Lowered<Vec<Stmt>> {
        let (whole, mut all) = (span_of(entity), Vec::new());
        let mut end = whole.start + 1;
        for mut child in entity.get_children() {
            while has_labels && let Some((value, labelled)) = self.label(child)? {
                let (start, next) = (span_of(child).start, span_of(labelled).start);
                // A jump may pass such a variable, but not the one of ours that would follow it.
                let needs_end = |it: Option<VariableId>| {
                    it.map(|it| &self.unit[it]).is_none_or(|it| {
                        it.owner.is_some()
                            && (!it.ty.is_trivial() || it.ty.bytes() > SMALLEST_BORROWED)
                    })
                };
                if all.iter().flat_map(Stmt::declared).any(needs_end) {
                    let what = "a function with a large variable between two labels";
                    return Err(Reason::Unfollowed(what).at(whole));
                }
                self.expect(end, start, &[""])?;
                end = start + self.code(start, next).trim_end().len();
                let (kind, span) = (StmtKind::Case(value), Span { start, end });
                all.push(Stmt { kind, span });
                child = labelled;
            }
            let span = self.with_semicolon(child);
            self.expect(end, span.start, &["", "[[maybe_unused]]", "__extension__"])?;
            let mut stmt = match self.has_pragma(end, span.start) {
                true if child.get_kind() == EntityKind::DeclStmt => {
                    return Err(Reason::Directive.at(span));
                }
                true => Stmt {
                    kind: self.governed(child),
                    span: Span { start: end, ..span },
                },
                false => self.stmt(child)?,
            };
            // What is inserted before a statement has to come before its attribute.
            stmt.span.start -= self.code(end, stmt.span.start).trim_start().len();
            end = span.end;
            all.push(stmt);
        }
        self.expect(end, whole.end, &["}"])?;
        match self.has_pragma(end, whole.end) {
            true => Err(Reason::Directive.at(whole)),
            false => Ok(all),
        }
    }

    /// The value of a label, and the statement after it.
    fn label(&mut self, entity: Entity<'tu>) -> Lowered<Option<(Option<f64>, Entity<'tu>)>> {
        Ok(match (entity.get_kind(), &entity.get_children()[..]) {
            (EntityKind::DefaultStmt, &[labelled]) => Some((None, labelled)),
            // A range of values has a second expression.
            (EntityKind::CaseStmt, &[value, .., labelled]) => {
                let value = super::expr::constant(value);
                Some((Some(value.unwrap_or(f64::NAN)), labelled))
            }
            _ => None,
        })
    }

    fn declarations(
        &mut self,
        all: &[Entity<'tu>],
    ) -> Lowered<Vec<(Option<VariableId>, Option<Expr>)>> {
        let mut declared = Vec::new();
        for &entity in all {
            let span = span_of(entity);
            let kind = entity.get_kind();
            let ty = entity
                .get_type()
                .map(|it| it.get_canonical_type().get_kind());
            if ty == Some(clang::TypeKind::VariableArray) {
                return Err(
                    Reason::Unfollowed("a function with an array of variable length").at(span),
                );
            } else if kind == EntityKind::VarDecl {
                let id = match is_automatic(entity) {
                    true => self.local(entity),
                    false => self.variable(entity),
                };
                let value = initialiser(entity).map(|it| self.expr(it)).transpose()?;
                // Its type may be deduced from a parameter that only looks like an array.
                let own = &mut self.unit.variables[id.0].ty;
                if matches!(own, Ty::Array(..)) && value.iter().any(|it| it.ty == Ty::Pointer) {
                    *own = Ty::Pointer;
                }
                declared.push((Some(id), value));
                let is_cleanup = |it: &Entity| {
                    let Span { start, end } = span_of(*it);
                    it.is_attribute() && self.code(start, end).contains("cleanup")
                };
                if entity.get_children().iter().any(is_cleanup) {
                    declared.push((None, None));
                }
            } else if kind == EntityKind::UnexposedDecl {
                let kind = ExprKind::Opaque("this declaration", self.named_within(entity));
                let ty = Ty::Other;
                declared.push((None, Some(Expr { kind, ty, span })));
            }
        }
        Ok(declared)
    }

    fn first_parenthesis(&self, span: Span) -> Option<usize> {
        Some(span.start + self.code(span.start, span.end).find('(')?)
    }

    fn branch(&mut self, children: &[Entity<'tu>], span: Span) -> Lowered<StmtKind> {
        let unread = || Reason::Unparsed.at(span);
        let opening = self.first_parenthesis(span).ok_or_else(unread)?;
        let closing = self.closing(opening + 1).ok_or_else(unread)?;
        let count = children.partition_point(|it| span_of(*it).start < closing);
        let (condition, header) = children[..count].split_last().ok_or_else(unread)?;
        let first = children.iter().map(|it| span_of(*it).start).min();
        self.expect(span.start, first.unwrap_or(0), &["if(", "ifconstexpr("])?;
        let mut header = header.to_vec();
        header.sort_by_key(|it| span_of(*it).start);
        let lower_header = |it: Entity<'tu>| match it.is_declaration() {
            true => Ok(Stmt {
                kind: StmtKind::Declare(self.declarations(&[it])?),
                span: span_of(it),
            }),
            false => self.stmt(it),
        };
        let header = header
            .into_iter()
            .map(lower_header)
            .collect::<Lowered<_>>()?;
        let condition = self.expr(*condition)?;
        let (mut branches, mut end) = (Vec::new(), closing + 1);
        for &branch in &children[count..] {
            branches.push(self.substatement(branch, span)?);
            let Span { start, end: next } = branches[branches.len() - 1].span;
            self.expect(end, start, &["", "else"])?;
            end = next;
        }
        Ok(StmtKind::If {
            header,
            condition,
            branches,
        })
    }

    fn counted_loop(
        &mut self,
        parts: &[Entity<'tu>],
        body: Entity<'tu>,
        span: Span,
    ) -> Lowered<StmtKind> {
        let unread = || Reason::Unparsed.at(span);
        let opening = self.first_parenthesis(span).ok_or_else(unread)?;
        let first = self.find_outside_brackets(opening + 1, b";");
        let first = first.ok_or_else(unread)?;
        let second = self.find_outside_brackets(first + 1, b";");
        let second = second.ok_or_else(unread)?;
        let (mut header, mut condition, mut step) = (Vec::new(), None, None);
        for &part in parts {
            match span_of(part).start {
                start if start <= first => header.push(self.stmt(part)?),
                _ if part.is_declaration() => {
                    return Err(Reason::Unfollowed("a function with this loop").at(span));
                }
                start if start < second => condition = Some(self.expr(part)?),
                _ => step = Some(self.expr(part)?),
            }
        }
        Ok(StmtKind::Loop {
            header,
            condition,
            step,
            body: Box::new(self.substatement(body, span)?),
            tests_first: true,
        })
    }
}
