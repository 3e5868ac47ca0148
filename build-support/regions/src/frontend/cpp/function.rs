//! Functions and lambdas: their bodies, and how calls of them are bound.

use std::collections::HashMap;

use clang::{Entity, EntityKind, Linkage};
use freia_graph::Span;

use super::super::c::text::words;
use super::tree::{
    Binding, Expr, ExprKind, Function, FunctionId, Origin, Passing, Stmt, StmtKind, Ty, VariableId,
};
use super::types::{passing, qualified_name};
use super::{CppLowerer, Lowered, span_of};
use crate::region::Reason;

/// Words that give a function a flow or a frame that the tree cannot show.
const UNFOLLOWED: [(&str, &str); 6] = [
    ("goto", "a function with a `goto`"),
    ("co_await", "a coroutine"),
    ("co_yield", "a coroutine"),
    ("co_return", "a coroutine"),
    ("alloca", "a function that calls `alloca`"),
    ("__builtin_alloca", "a function that calls `alloca`"),
];

pub(super) fn is_in_template(entity: Entity) -> bool {
    use EntityKind::*;
    let mut around = std::iter::successors(Some(entity), Entity::get_semantic_parent);
    around.any(|it| {
        it.get_template().is_some()
            || [
                FunctionTemplate,
                ClassTemplate,
                ClassTemplatePartialSpecialization,
            ]
            .contains(&it.get_kind())
    })
}

impl<'tu> CppLowerer<'_, 'tu> {
    /// The function that a callee means, if the program defines it here.
    pub(super) fn own_function(&mut self, callee: Entity<'tu>) -> Option<FunctionId> {
        let definition = callee.get_definition()?;
        let class = callee.get_semantic_parent()?.get_location();
        if let Some(&lambda) = class.and_then(|at| self.lambdas.get(&super::offset(at))) {
            return (callee.get_name()? == "operator()").then_some(lambda);
        }
        let is_written = !definition.is_defaulted() && !is_in_template(definition);
        (is_written && self.origin(definition) == Origin::Own).then(|| self.function_id(definition))
    }

    pub(super) fn function_id(&mut self, definition: Entity<'tu>) -> FunctionId {
        if let Some(&known) = self.functions.get(&definition) {
            return known;
        }
        let binding = self.binding(definition);
        let span = self.with_body(definition);
        let id = self.new_function(qualified_name(definition), span, binding);
        self.unit.functions[id.0].returns_reference =
            passing(definition.get_result_type()) != Passing::Value;
        self.functions.insert(definition, id);
        self.unlowered.insert(id, definition);
        id
    }

    /// The body of a template is not parsed, and so is no part of its extent.
    pub(super) fn with_body(&self, definition: Entity) -> Span {
        let span = span_of(definition);
        let rest = self.code(span.end, self.text.unquoted.len());
        let body = (rest.trim_start().strip_prefix('{')).filter(|_| is_in_template(definition));
        let closing = body.and_then(|it| self.closing(span.end + rest.len() - it.len()));
        let end = closing.map_or(span.end, |at| at + 1);
        Span { end, ..span }
    }

    fn new_function(&mut self, name: String, span: Span, binding: Binding) -> FunctionId {
        self.unit.functions.push(Function {
            name,
            span,
            parameters: Vec::new(),
            returns_reference: false,
            is_called_elsewhere: matches!(binding, Binding::Symbol(_) | Binding::Unsure),
            has_known_callers: false,
            binding,
            is_constexpr: false,
            body: Err(Reason::Unparsed.at(span)),
        });
        FunctionId(self.unit.functions.len() - 1)
    }

    fn binding(&self, definition: Entity<'tu>) -> Binding {
        let span = span_of(definition);
        let is_plain = matches!(
            definition.get_kind(),
            EntityKind::FunctionDecl | EntityKind::Method
        );
        // An attribute may make it weak, or one of several versions, or forbid inlining.
        let has_attribute = |it: Entity| {
            let is_unknown = |it: &Entity| it.get_kind() == EntityKind::UnexposedAttr;
            it.get_children().iter().any(is_unknown)
        };
        if !is_plain
            || is_in_template(definition)
            || definition.is_virtual_method()
            || definition.is_variadic()
            || has_attribute(definition)
            || has_attribute(definition.get_canonical_entity())
        {
            return Binding::Unsure;
        }
        match definition.get_linkage() {
            Some(Linkage::Internal | Linkage::UniqueExternal) => Binding::Internal,
            _ if definition.is_inline_function() => Binding::Inline(span.start),
            _ => (definition.get_mangled_name()).map_or(Binding::Unsure, Binding::Symbol),
        }
    }

    pub(super) fn lower_function(&mut self, definition: Entity<'tu>, id: FunctionId) {
        let span = span_of(definition);
        let parameters = definition.get_arguments().unwrap_or_default();
        let body = definition
            .get_children()
            .into_iter()
            .rfind(Entity::is_statement);
        match body {
            _ if is_in_template(definition) => {
                self.unit.functions[id.0].body = Err(Reason::Template.at(span));
            }
            Some(body) => self.lower_body(id, &parameters, body),
            None => {}
        }
    }

    fn lower_body(&mut self, id: FunctionId, parameters: &[Entity<'tu>], body: Entity<'tu>) {
        let outer = std::mem::replace(&mut self.current, id);
        let first_variable = self.unit.variables.len();
        let mut heading = words(self.code(self.unit[id].span.start, span_of(body).start));
        self.unit.functions[id.0].is_constexpr =
            heading.any(|it| it == "constexpr" || it == "consteval");
        let parameters = parameters.iter().map(|&it| self.local(it)).collect();
        self.unit.functions[id.0].parameters = parameters;
        let lowered = self.checked_body(id, body);
        if let Ok(body) = &lowered {
            self.account_for_names(body, first_variable);
        }
        self.unit.functions[id.0].body = lowered;
        self.current = outer;
    }

    fn checked_body(&mut self, id: FunctionId, body: Entity<'tu>) -> Lowered<Stmt> {
        let span = self.unit[id].span;
        if let Some(&start) = self.errors.range(span.range()).next() {
            return Err(Reason::Unparsed.at(Span { start, end: start }));
        }
        let mut all_words = words(self.code(span.start, span.end));
        let unfollowed = all_words.find_map(|word| UNFOLLOWED.iter().find(|it| it.0 == word));
        match unfollowed {
            Some((_, what)) => Err(Reason::Unfollowed(what).at(span)),
            None if body.get_kind() == EntityKind::CompoundStmt => self.stmt(body),
            None => Err(Reason::Unfollowed("a function that is one `try`").at(span)),
        }
    }

    /// Counts each name in the text and in the tree. libclang does not show every expression.
    fn account_for_names(&mut self, body: &Stmt, first_variable: usize) {
        let mut unexplained = HashMap::<&str, isize>::new();
        for word in words(self.code(body.span.start, body.span.end)) {
            *unexplained.entry(word).or_default() += 1;
        }
        let mut named = Vec::<VariableId>::new();
        body.walk(&mut |stmt| named.extend(stmt.declared().into_iter().flatten()));
        body.walk_expressions(&mut |expr| match expr.kind {
            ExprKind::Variable(id) | ExprKind::Member(_, id) if expr.span.end > 0 => named.push(id),
            _ => {}
        });
        let mut methods = Vec::new();
        body.walk_expressions(&mut |expr| {
            let call = expr
                .call()
                .filter(|it| !it.callee.is_constructor && expr.span.end > 0);
            methods.extend(call.and_then(|it| it.callee.name.rsplit("::").next()));
        });
        let names = named.iter().map(|&id| &*self.unit[id].name);
        for name in names.chain(methods) {
            if let Some(count) = unexplained.get_mut(name) {
                *count -= 1;
            }
        }
        for variable in &mut self.unit.variables[first_variable..] {
            if variable.owner == Some(self.current) {
                variable.is_accounted_for =
                    unexplained.get(&*variable.name).is_none_or(|it| *it == 0);
            }
        }
    }

    pub(super) fn lambda(&mut self, entity: Entity<'tu>) -> ExprKind {
        let (span, children) = (span_of(entity), entity.get_children());
        let is_parameter = |it: &Entity| it.get_kind() == EntityKind::ParmDecl;
        let parameters = Vec::from_iter(children.iter().copied().filter(is_parameter));
        let captures_end = self.closing(span.start + 1).unwrap_or(span.start);
        let captures = self.code(span.start + 1, captures_end);
        let is_reference = |it: &str| {
            (it.starts_with('&') && !it.contains(['=', '(', '{'])) || it.is_empty() || it == "this"
        };
        let copies = !captures.split(',').map(str::trim).all(is_reference);
        let rest = self.code(captures_end + 1, span.end);
        let opening = span.end - rest.trim_start().len() + 1;
        let binding = match self.unit[self.current].binding {
            Binding::Internal | Binding::Symbol(_) => Binding::Internal,
            _ if !rest.trim_start().starts_with('(') => Binding::Unsure,
            _ => (self.closing(opening)).map_or(Binding::Unsure, |at| Binding::Inline(at + 1)),
        };
        let body = children.into_iter().rfind(Entity::is_statement);
        let id = self.inner_function(span, binding, &parameters, body);
        self.lambdas.insert(span.start, id);
        if words(self.code(opening, body.map_or(0, |it| span_of(it).start))).any(|it| it == "auto")
        {
            self.unit.functions[id.0].body = Err(Reason::Template.at(span));
        }
        ExprKind::Lambda(id, copies, self.named_within(entity))
    }

    /// A lambda, or a block that other threads may run.
    pub(super) fn inner_function(
        &mut self,
        span: Span,
        binding: Binding,
        parameters: &[Entity<'tu>],
        body: Option<Entity<'tu>>,
    ) -> FunctionId {
        let id = self.new_function(self.unit[self.current].name.clone(), span, binding);
        if let Some(body) = body {
            self.lower_body(id, parameters, body);
        }
        id
    }

    /// Each mention, in some code, of a variable that is declared before it.
    pub(super) fn named_within(&mut self, entity: Entity<'tu>) -> Vec<Expr> {
        let (mut named, start) = (Vec::new(), span_of(entity).start);
        entity.visit_children(|it, _| {
            let is_name =
                [EntityKind::DeclRefExpr, EntityKind::VariableRef].contains(&it.get_kind());
            let declaration = it.get_reference().filter(|_| is_name);
            let known = declaration.filter(|it| span_of(*it).start < start);
            if let Some(&id) = known.and_then(|it| self.variables.get(&it.get_canonical_entity())) {
                named.push(Expr {
                    kind: ExprKind::Variable(id),
                    ty: Ty::Other,
                    span: span_of(it),
                });
            }
            clang::EntityVisitResult::Recurse
        });
        named
    }

    /// A statement under a pragma. The body of a loop is a function of its own, since OpenMP may run
    /// it on any thread.
    pub(super) fn governed(&mut self, entity: Entity<'tu>) -> StmtKind {
        let (span, last) = (span_of(entity), entity.get_children().pop());
        let body = last.filter(|it| {
            entity.get_kind() == EntityKind::ForStmt && it.get_kind() == EntityKind::CompoundStmt
        });
        if body.is_some() {
            self.inner_function(span, Binding::Unsure, &[], body);
        }
        StmtKind::Opaque(Expr {
            kind: ExprKind::Opaque("a statement under a `#pragma`", self.named_within(entity)),
            ty: Ty::Void,
            span,
        })
    }
}
