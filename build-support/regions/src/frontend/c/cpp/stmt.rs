//! The statements that C++ adds to C's, or gives other forms.

use clang::{Entity, EntityKind};

use crate::frontend::c::annotations::AnnotationEffect;
use crate::frontend::c::{CLowerer, LowerResult, types};
use crate::ir::{Block, Expr, Loop, Stmt, StmtKind, Storage, Ty, Unread, VarId};
use freia_graph::{Int, Span};

impl<'tu> CLowerer<'_, 'tu> {
    /// `None` for a statement that is read as in C.
    pub(in crate::frontend::c) fn cpp_statement(
        &mut self,
        entity: Entity<'tu>,
        span: Span,
    ) -> LowerResult<Option<StmtKind>> {
        use EntityKind::*;
        let children = entity.get_children();
        Ok(Some(match (entity.get_kind(), &children[..]) {
            (DeclStmt, declared) => self.cpp_declaration(declared, span)?,
            (IfStmt | SwitchStmt | WhileStmt, &[test, body, ..])
                if self.is_only_test(span, test, body) =>
            {
                return Ok(None);
            }
            (IfStmt, &[ref heading @ .., before, last]) => {
                let has_else = self
                    .code(self.span(before).end, self.span(last).start)
                    .ends_with("else");
                let (heading, then) = match has_else {
                    true => (heading, before),
                    false => (&children[..=heading.len()], last),
                };
                let test = self.unread_heading(heading, span, then, "an `if` of this form")?;
                let then = self.body(then, span.start)?;
                let otherwise = has_else
                    .then(|| self.body(last, then.span.end))
                    .transpose()?;
                StmtKind::If {
                    test,
                    then,
                    otherwise,
                }
            }
            (ForRangeStmt | WhileStmt, &[ref heading @ .., body]) => {
                let test = self.unread_heading(heading, span, body, "a loop of this form")?;
                StmtKind::Loop(Box::new(Loop {
                    init: None,
                    test: Some(test),
                    tests_first: true,
                    body: self.body(body, span.start)?,
                    step: None,
                }))
            }
            (SwitchStmt, &[ref heading @ .., body]) => StmtKind::Switch {
                value: self.unread_heading(heading, span, body, "a `switch` of this form")?,
                body: self.body(body, span.start)?,
            },
            (TryStmt, &[body, ref handlers @ ..]) => self.try_block(span, body, handlers)?,
            _ => return Ok(None),
        }))
    }

    /// Whether a statement's parentheses hold one expression, and declare nothing.
    fn is_only_test(&self, span: Span, test: Entity, body: Entity) -> bool {
        let at = self.span(test);
        let opening = self.code(span.start, at.start).strip_suffix('(');
        test.is_expression()
            && opening.is_some_and(|it| matches!(it.trim(), "if" | "switch" | "while"))
            && self.code(at.end, self.span(body).start) == ")"
    }

    /// The part of a statement before its `body`, as an opaque test.
    fn unread_heading(
        &mut self,
        heading: &[Entity<'tu>],
        whole: Span,
        body: Entity<'tu>,
        what: &'static str,
    ) -> LowerResult<Expr> {
        let end = whole.end.max(self.span(body).end);
        let outer_scope = std::mem::replace(&mut self.scope_end, end);
        for &part in heading {
            match part.get_kind() {
                EntityKind::DeclStmt => part
                    .get_children()
                    .into_iter()
                    .try_for_each(|it| self.declare_unread(it))?,
                _ if part.is_declaration() => self.declare_unread(part)?,
                _ => {}
            }
        }
        self.scope_end = outer_scope;
        let end = self.span(body).start;
        self.unread_code(Span { end, ..whole }, Ty::Int(Int::BOOL), what)
    }

    /// Gives the names of a declaration their scopes, and takes nothing else from it.
    fn declare_unread(&mut self, entity: Entity<'tu>) -> LowerResult<()> {
        if entity.get_kind() != EntityKind::VarDecl {
            // Enumerators and structured bindings are names of the enclosing scope.
            let has_names = matches!(
                entity.get_kind(),
                EntityKind::EnumDecl | EntityKind::UnexposedDecl
            );
            let inner = entity
                .get_children()
                .into_iter()
                .filter(|it| has_names && it.is_declaration());
            inner.chain([entity]).for_each(|it| self.hide_name(it));
        } else if let Some(id) = self.declare_in_cpp(entity)? {
            self.forget_value(id);
        }
        Ok(())
    }

    fn forget_value(&mut self, id: VarId) {
        let variable = &mut self.linker.program.variables[id.0];
        (variable.init, variable.constant, variable.used_unseen) = (None, false, true);
    }

    /// A branch that cannot be predicted, between the body and the handlers. A handler may also run
    /// after any part of the body, so nothing is assumed about the variables that it names.
    fn try_block(
        &mut self,
        span: Span,
        body: Entity<'tu>,
        handlers: &[Entity<'tu>],
    ) -> LowerResult<StmtKind> {
        let test = self.unread_heading(&[], span, body, "a `try` block")?;
        let then = self.block(body)?;
        let rest = Span {
            start: then.span.end,
            ..span
        };
        self.leave_unread(rest);
        let mut stmts = Vec::new();
        for handler in handlers {
            let (span, mut parts) = (self.span(*handler), handler.get_children());
            let body = parts.pop().ok_or(Unread::Unparsed(span))?;
            let kind = StmtKind::If {
                test: self.unread_heading(&parts, span, body, "a `catch` block")?,
                then: self.block(body)?,
                otherwise: None,
            };
            stmts.push(Stmt {
                kind,
                span,
                directed: false,
            });
        }
        let otherwise = Some(Block {
            stmts,
            span: rest,
            braced: true,
        });
        Ok(StmtKind::If {
            test,
            then,
            otherwise,
        })
    }

    fn cpp_declaration(&mut self, declared: &[Entity<'tu>], span: Span) -> LowerResult<StmtKind> {
        let mut variables = Vec::new();
        let mut is_understood = self.attributes_in(span) == AnnotationEffect::None;
        for &entity in declared {
            let ty = entity.get_typedef_underlying_type().or(entity.get_type());
            is_understood &= !ty.is_some_and(types::is_variably_modified);
            if entity.get_kind() == EntityKind::VarDecl {
                let id = self.declare_in_cpp(entity)?;
                is_understood &= id.is_some();
                variables.extend(id);
            } else {
                // An anonymous union is a variable too.
                is_understood &= !matches!(
                    entity.get_kind(),
                    EntityKind::UnexposedDecl | EntityKind::UnionDecl
                );
                self.declare_unread(entity)?;
                self.leave_unread(self.span(entity));
            }
        }
        if is_understood {
            let program = &self.linker.program;
            variables.retain(|&id| matches!(program[id].storage, Storage::Automatic(_)));
            return Ok(StmtKind::Declare(variables));
        }
        variables.into_iter().for_each(|id| self.forget_value(id));
        let what = "the declaration of a reference, or of a variable that C++ code initialises,";
        Ok(StmtKind::Opaque {
            what,
            inside: vec![self.unread_code(span, Ty::Void, what)?],
            jumps: false,
        })
    }
}
