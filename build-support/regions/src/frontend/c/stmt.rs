//! Lowers C statements.
//!
//! libclang silently drops a statement that uses a declaration it could not read, so every byte of
//! a block has to be accounted for.

use clang::{Entity, EntityKind};

use super::annotations::AnnotationEffect;
use super::text::words;
use super::{CLowerer, LowerResult, types};
use crate::ir::{Block, Jump, Loop, Stmt, StmtKind, Storage, Unread};
use freia_graph::Span;

impl<'tu> CLowerer<'_, 'tu> {
    /// A compound statement, or a lone statement as a block of its own.
    pub(super) fn block(&mut self, entity: Entity<'tu>) -> LowerResult<Block> {
        let whole = self.span(entity);
        let braced = entity.get_kind() == EntityKind::CompoundStmt;
        let (children, mut covered) = if braced {
            (entity.get_children(), whole.start + 1)
        } else {
            (vec![entity], whole.start)
        };
        let outer_scope = std::mem::replace(&mut self.scope_end, whole.end);
        let mut stmts = Vec::new();
        for child in children {
            self.marked_statement(child, &mut covered, &mut stmts)?;
        }
        self.scope_end = outer_scope;
        if braced {
            self.expect_blank(covered, whole.end - 1)?;
            // A pragma can end a block, as `#pragma omp barrier` may.
            let span = Span {
                start: covered,
                end: whole.end - 1,
            };
            stmts.extend(self.is_directed(covered, span.end, span.end).then(|| Stmt {
                kind: StmtKind::Declare(vec![]),
                span,
                directed: true,
            }));
        }
        Ok(Block {
            stmts,
            span: Span {
                start: whole.start,
                end: whole.end.max(covered),
            },
            braced,
        })
    }

    /// The body of a statement whose heading ends at `after`.
    pub(super) fn body(&mut self, entity: Entity<'tu>, after: usize) -> LowerResult<Block> {
        let span = self.span(entity);
        let directed = self.is_directed(after, span.start, span.end);
        let mut block = self.block(entity)?;
        if directed {
            let span = block.span;
            block = Block {
                stmts: vec![Stmt {
                    kind: StmtKind::Block(block),
                    span,
                    directed: true,
                }],
                span,
                braced: false,
            };
        }
        Ok(block)
    }

    /// Whether a pragma after `after` governs the statement from `start` to `end`.
    fn is_directed(&mut self, after: usize, start: usize, end: usize) -> bool {
        let span = |end| Span { start: after, end };
        let pragmas = self.annotations.pragmas(self.local(span(start)));
        // Other threads may use what the statement shares with the code around it, at any time.
        if pragmas
            .iter()
            .any(|(_, effect)| *effect > AnnotationEffect::LoopHint)
        {
            self.leave_unread(span(end));
        }
        !pragmas.is_empty()
    }

    fn expect_blank(&self, start: usize, end: usize) -> LowerResult<()> {
        if self.code(start, end).is_empty() {
            Ok(())
        } else {
            Err(Unread::Unparsed(Span { start, end }))
        }
    }

    /// Lowers a statement's labels to markers, then the statement.
    fn marked_statement(
        &mut self,
        mut entity: Entity<'tu>,
        covered: &mut usize,
        stmts: &mut Vec<Stmt>,
    ) -> LowerResult<()> {
        loop {
            let mut span = self.span(entity);
            self.expect_blank(*covered, span.start)?;
            let directed = self.is_directed(*covered, span.start, span.end);
            let unparsed = Unread::Unparsed(span);
            let mut children = entity.get_children();
            let marker = match entity.get_kind() {
                EntityKind::LabelStmt => StmtKind::Label(entity.get_name().ok_or(unparsed)?),
                EntityKind::DefaultStmt => StmtKind::Case(None),
                EntityKind::CaseStmt if children.len() > 1 => {
                    let (low, high) = (
                        self.checked_constant(children[0]),
                        self.checked_constant(children[children.len() - 2]),
                    );
                    StmtKind::Case(Some(low.zip(high).ok_or(unparsed)?))
                }
                _ => {
                    let stmt = self.statement(entity)?;
                    *covered = stmt.span.end;
                    stmts.push(Stmt { directed, ..stmt });
                    return Ok(());
                }
            };
            entity = children.pop().ok_or(unparsed)?;
            span.end = span.start + self.code(span.start, self.span(entity).start).len();
            *covered = span.end;
            stmts.push(Stmt {
                kind: marker,
                span,
                directed,
            });
        }
    }

    fn statement(&mut self, entity: Entity<'tu>) -> LowerResult<Stmt> {
        let mut span = self.span(entity);
        let kind = self.nested(span, |this| this.statement_kind(entity, span))?;
        let mut stmt = Stmt {
            kind,
            span,
            directed: false,
        };
        let ends_in_body = !matches!(entity.get_kind(), EntityKind::DoStmt);
        if let Some(last) = stmt.blocks().last().filter(|_| ends_in_body) {
            span.end = span.end.max(last.span.end);
        } else if !self.code(span.start, span.end).ends_with(';') {
            let rest = self.text.code(self.local(Span {
                start: span.end,
                end: self.file.end,
            }));
            let after = rest
                .trim_start()
                .strip_prefix(';')
                .ok_or(Unread::Unparsed(span))?;
            span.end = self.file.end - after.len();
        }
        stmt.span = span;
        Ok(stmt)
    }

    fn statement_kind(&mut self, entity: Entity<'tu>, span: Span) -> LowerResult<StmtKind> {
        if entity.is_expression() {
            return Ok(StmtKind::Expr(self.value(entity)?));
        }
        if self.dialect.is_cpp
            && let Some(kind) = self.cpp_statement(entity, span)?
        {
            return Ok(kind);
        }
        let children = entity.get_children();
        let unparsed = Unread::Unparsed(span);
        Ok(match (entity.get_kind(), &children[..]) {
            (EntityKind::CompoundStmt, _) => StmtKind::Block(self.block(entity)?),
            (EntityKind::NullStmt, []) if self.code(span.start, span.end) == ";" => {
                StmtKind::Declare(vec![])
            }
            (EntityKind::DeclStmt, declared) => self.declaration(declared, span)?,
            (EntityKind::IfStmt, &[test, then, ref otherwise @ ..]) => {
                let test = self.value(test)?;
                let then = self.body(then, test.span.end)?;
                let otherwise = otherwise
                    .first()
                    .map(|&body| self.body(body, then.span.end))
                    .transpose()?;
                StmtKind::If {
                    test,
                    then,
                    otherwise,
                }
            }
            (EntityKind::WhileStmt, &[test, body]) | (EntityKind::DoStmt, &[body, test]) => {
                let tests_first = entity.get_kind() == EntityKind::WhileStmt;
                let (test, body) = (Some(self.value(test)?), self.body(body, span.start)?);
                StmtKind::Loop(Box::new(Loop {
                    init: None,
                    test,
                    tests_first,
                    body,
                    step: None,
                }))
            }
            (EntityKind::ForStmt, &[ref heading @ .., body]) => {
                let outer_scope = std::mem::replace(&mut self.scope_end, span.end);
                let looped = self.for_loop(heading, body, span)?;
                self.scope_end = outer_scope;
                StmtKind::Loop(Box::new(looped))
            }
            (EntityKind::SwitchStmt, &[value, body]) => StmtKind::Switch {
                value: self.value(value)?,
                body: self.body(body, span.start)?,
            },
            (EntityKind::BreakStmt, _) => StmtKind::Jump(Jump::Break),
            (EntityKind::ContinueStmt, _) => StmtKind::Jump(Jump::Continue),
            (EntityKind::GotoStmt, &[label]) => {
                StmtKind::Jump(Jump::Goto(label.get_name().ok_or(unparsed)?))
            }
            (EntityKind::ReturnStmt, value) => {
                StmtKind::Return(value.first().map(|&value| self.value(value)).transpose()?)
            }
            (EntityKind::IndirectGotoStmt, _) => StmtKind::Opaque {
                what: "a computed `goto`",
                inside: self.inside(entity)?,
                jumps: true,
            },
            (EntityKind::AsmStmt, _) => {
                let jumps = words(self.code(span.start, span.end)).any(|word| word == "goto");
                self.leave_unread(span);
                StmtKind::Opaque {
                    what: "assembly code",
                    inside: self.inside(entity)?,
                    jumps,
                }
            }
            // Such as `__attribute__((fallthrough));`
            (EntityKind::UnexposedStmt, &[inner])
                if inner.get_kind() == EntityKind::NullStmt
                    && self.attributes_in(span) == AnnotationEffect::None =>
            {
                StmtKind::Declare(vec![])
            }
            // libclang makes a loop's pragma a part of it.
            (EntityKind::UnexposedStmt, &[.., inner]) if inner.is_statement() => {
                let stmt = Stmt {
                    directed: true,
                    ..self.statement(inner)?
                };
                StmtKind::Block(Block {
                    span: stmt.span,
                    stmts: vec![stmt],
                    braced: false,
                })
            }
            _ => return Err(unparsed),
        })
    }

    fn declaration(&mut self, declared: &[Entity<'tu>], span: Span) -> LowerResult<StmtKind> {
        let mut automatic = Vec::new();
        let mut plain = true;
        for &entity in declared {
            let ty = entity.get_typedef_underlying_type().or(entity.get_type());
            plain &= !ty.is_some_and(types::is_variably_modified);
            match entity.get_kind() {
                EntityKind::VarDecl => {
                    let id = self.declare(entity)?;
                    automatic.extend(
                        matches!(self.linker.program[id].storage, Storage::Automatic(_))
                            .then_some(id),
                    );
                }
                EntityKind::TypedefDecl => self.hide_name(entity),
                EntityKind::EnumDecl => entity
                    .get_children()
                    .into_iter()
                    .for_each(|constant| self.hide_name(constant)),
                _ => {}
            }
        }
        // Leaving the scope would run code or release memory, so no jump may pass it.
        if !plain
            || matches!(
                self.attributes_in(span),
                AnnotationEffect::Cleanup | AnnotationEffect::Unknown
            )
            || words(self.code(span.start, span.end)).any(|word| word == "__label__")
        {
            let mut inside = Vec::new();
            for &entity in declared {
                inside.extend(self.inside(entity)?);
            }
            for id in automatic {
                let variable = &mut self.linker.program.variables[id.0];
                (variable.used_unseen, variable.init) = (true, None);
            }
            self.leave_unread(span);
            return Ok(StmtKind::Opaque {
                what: "a variable with a run-time length or a special attribute",
                inside,
                jumps: false,
            });
        }
        Ok(StmtKind::Declare(automatic))
    }

    /// libclang omits the empty clauses of a `for`, so the semicolons tell which clause is which.
    fn for_loop(
        &mut self,
        heading: &[Entity<'tu>],
        body: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Loop> {
        let (mut init, mut test, mut step) = (None, None, None);
        let (mut covered, mut semicolons) = (span.start + "for".len(), 0);
        for &part in heading.iter().chain([&body]) {
            let at = self.span(part);
            let between = self.code(covered, at.start);
            if !between
                .chars()
                .all(|c| c.is_whitespace() || "(;)".contains(c))
            {
                return Err(Unread::Unparsed(span));
            }
            semicolons += between.matches(';').count();
            covered = at.end;
            match semicolons {
                _ if part == body => break,
                0 => {
                    let stmt = self.statement(part)?;
                    (covered, semicolons) = (stmt.span.end, 1);
                    init = Some(stmt);
                }
                1 => test = Some(self.value(part)?),
                _ => step = Some(self.value(part)?),
            }
        }
        Ok(Loop {
            init,
            test,
            tests_first: true,
            body: self.body(body, span.start)?,
            step,
        })
    }
}
