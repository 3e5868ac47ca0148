//! Accounts for the text that has no IR. Any name in it may be used in any way.

use std::collections::HashSet;

use super::annotations::AnnotationEffect;
use super::text::names;
use super::{CLowerer, LowerResult};
use crate::ir::{Expr, ExprKind, Storage, Unread};
use freia_graph::Span;

impl CLowerer<'_, '_> {
    /// Records code that may use the names that are in scope, the locals declared so far included.
    pub(super) fn leave_unread(&mut self, span: Span) {
        self.unread.push(span);
        let Some(function) = self.function else {
            return;
        };
        let names = self.names_in(span);
        for id in self.variables.values() {
            let variable = &mut self.linker.program.variables[id.0];
            variable.used_unseen |= variable.storage == Storage::Automatic(function)
                && variable.scopes.iter().any(|scope| scope.end >= span.start)
                && names.contains(&variable.name);
        }
    }

    fn names_in(&self, span: Span) -> HashSet<String> {
        let pragmas = self.annotations.pragmas(self.local(span)).iter();
        let pragmas = pragmas.map(|(range, _)| &self.text.parsed[range.clone()]);
        let code = pragmas.chain([self.code(span.start, span.end)]);
        code.flat_map(names).collect()
    }

    /// Fails if libclang found an error in `span`, where it may have made up what it could not read.
    pub(super) fn expect_no_error(&self, span: Span) -> LowerResult<()> {
        match self.errors.range(self.local(span)).next() {
            Some(&at) => Err(Unread::Unparsed(self.global(&(at..at)))),
            None => Ok(()),
        }
    }

    /// `span` with the rest of its declaration, such as attributes or a value that libclang dropped.
    pub(super) fn to_semicolon(&self, span: Span) -> Span {
        let rest = self.text.unquoted.get(self.local(span).end..);
        Span {
            end: span.end + rest.and_then(|rest| rest.find(';')).unwrap_or(0),
            ..span
        }
    }

    pub(super) fn unknown_pragma_in(&self, span: Span) -> Option<Span> {
        let mut pragmas = self.annotations.pragmas(self.local(span)).iter();
        let unknown = pragmas.find(|(_, effect)| *effect == AnnotationEffect::Unknown);
        unknown.map(|(range, _)| self.global(range))
    }

    /// The strongest effect of the attributes in `span`.
    pub(super) fn attributes_in(&self, span: Span) -> AnnotationEffect {
        let attributes = self.annotations.attributes(self.local(span)).iter();
        attributes.fold(AnnotationEffect::None, |all, (_, effect)| all.max(*effect))
    }

    /// Forgets what is known of the names that unread code or an annotation may affect.
    pub(super) fn mark_unread_uses(&mut self) {
        let names = HashSet::<_>::from_iter(self.unread.iter().flat_map(|&it| self.names_in(it)));
        let is_rebound = |name: &str| self.annotations.on_name(name) >= AnnotationEffect::Rebinds;
        let program = &mut self.linker.program;
        for id in self.functions.values() {
            let function = &mut program.functions[id.0];
            function.called_unseen |= names.contains(&function.name);
            if is_rebound(&function.name) {
                (function.inlinable, function.replaceable) = (false, true);
                function.called_unseen = true;
            }
        }
        for id in self.variables.values() {
            let variable = &mut program.variables[id.0];
            if matches!(variable.storage, Storage::Automatic(_)) {
                continue;
            }
            variable.constant &= !is_rebound(&variable.name);
            variable.used_unseen |= is_rebound(&variable.name) || names.contains(&variable.name);
            // An unread declaration may give it an initial value other than zero.
            if variable.used_unseen && variable.storage == Storage::Private {
                let what = "an initialiser that was not read";
                let value = Expr {
                    kind: ExprKind::Opaque {
                        what,
                        inside: vec![],
                    },
                    ty: variable.ty.clone(),
                    span: Span::default(),
                };
                variable.init.get_or_insert(vec![(vec![], value)]);
            }
        }
    }
}
