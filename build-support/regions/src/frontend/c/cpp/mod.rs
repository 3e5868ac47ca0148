//! The C front end's mode for C++.
//!
//! It lowers the part of C++ that means what some C does. A reference is a pointer, and a method is
//! a function whose first parameter is `this`. Everything else is left unread, so each name in it may
//! be used in any way. That covers the code which runs without being spelt out, such as a destructor:
//! it can reach only the objects that were named where its own was made.

mod decl;
mod expr;
mod stmt;
mod types;

use std::collections::{HashMap, HashSet};

use clang::{Entity, EntityKind};

use super::CLowerer;
use super::text::words;
use crate::ir::{Callee, Function, Unread, VarId};
use crate::library::{self, LibraryCall};
use freia_graph::Span;

#[derive(Default)]
pub(super) struct CppScope<'tu> {
    /// In a method, `this` and its class.
    this: Option<(VarId, Entity<'tu>)>,
    /// The definitions of each class's methods, which can name its private members.
    methods: HashMap<Entity<'tu>, Vec<Span>>,
    /// Qualified names that several things have, as one outside an unnamed namespace and one inside may.
    ambiguous: HashSet<String>,
}

/// The declarations of a file, at any depth of namespaces and classes.
#[derive(Default)]
struct Declarations<'tu> {
    variables: Vec<Entity<'tu>>,
    functions: Vec<Entity<'tu>>,
    /// Text that needs no IR, since it uses nothing.
    prototypes: Vec<Span>,
    by_qualified_name: HashMap<String, Entity<'tu>>,
}

impl<'tu> CLowerer<'_, 'tu> {
    pub(super) fn lower_cpp_file(&mut self, root: Entity<'tu>) {
        let mut found = Declarations::default();
        self.survey(root, &mut found);
        let mut read = found.prototypes;
        // Variables come first, since a method may use a static member that is declared after it.
        for entity in found.variables.into_iter().chain(found.functions) {
            let span = self.span(entity);
            let checked = self.checks.conditions.len();
            self.checks.done.clear();
            let is_read = match entity.get_kind() {
                EntityKind::VarDecl => {
                    self.expect_no_error(self.to_semicolon(span)).is_ok()
                        && self.declare_in_cpp(entity).is_ok_and(|it| it.is_some())
                }
                _ => {
                    self.unknown_pragma = self.unknown_pragma_in(Span {
                        start: self.file.start,
                        end: span.start,
                    });
                    self.define_function(entity).is_ok()
                }
            };
            self.cpp.this = None;
            if is_read {
                read.push(span);
            } else {
                self.checks.conditions.truncate(checked);
                self.leave_unread(span);
            }
        }
        read.sort();
        let (mut start, end) = (self.file.start, self.file.end);
        for span in read.into_iter().chain([Span { start: end, end }]) {
            let end = span.start.max(start);
            self.leave_unread(Span { start, end });
            start = start.max(span.end);
        }
    }

    fn survey(&mut self, parent: Entity<'tu>, found: &mut Declarations<'tu>) {
        use EntityKind::*;
        for entity in parent.get_children() {
            let (span, name) = (self.span(entity), qualified_name(entity));
            if let Some(name) = name.clone().filter(|_| entity.is_declaration()) {
                let key = entity.get_canonical_entity();
                if *found.by_qualified_name.entry(name.clone()).or_insert(key) != key {
                    self.cpp.ambiguous.insert(name);
                }
            }
            let is_own = !entity.is_in_system_header();
            match entity.get_kind() {
                _ if self.is_linkage_block(entity) => self.survey(entity, found),
                EnumDecl => self.survey(entity, found),
                Namespace if is_own => self.survey(entity, found),
                StructDecl | ClassDecl if is_own && entity.get_template().is_none() => {
                    self.survey(entity, found);
                }
                VarDecl if name.is_some() => found.variables.push(entity),
                FunctionDecl | Method | Constructor | Destructor | ConversionFunction
                    if is_own && entity.is_definition() && !is_templated(entity) =>
                {
                    let class = entity.get_semantic_parent().filter(|it| is_class(*it));
                    if let Some(class) = class.map(|it| it.get_canonical_entity()) {
                        self.cpp.methods.entry(class).or_default().push(span);
                    }
                    found.functions.push(entity);
                }
                FunctionDecl | Method
                    if !entity.is_definition()
                        && !self.code(span.start, span.end).contains(['=', '<'])
                        && self.expect_no_error(span).is_ok() =>
                {
                    found.prototypes.push(span);
                }
                _ if is_own => self.report_unread(entity),
                _ => {}
            }
        }
    }

    /// Whether it is `extern "C" { … }`, which older versions of libclang have no name for.
    fn is_linkage_block(&self, entity: Entity) -> bool {
        let span = self.span(entity);
        let after_extern = || self.code(span.start, span.end).strip_prefix("extern");
        matches!(
            entity.get_kind(),
            EntityKind::LinkageSpec | EntityKind::UnexposedDecl
        ) && after_extern().is_some_and(|rest| rest.trim_start().starts_with('"'))
    }

    /// Lets `explain` say why the image calls in a declaration stay as they are.
    fn report_unread(&mut self, entity: Entity<'tu>) {
        let span = self.span(entity);
        if !entity.is_definition() || self.image_calls_in(span).is_empty() {
            return;
        }
        let what = match is_templated(entity) {
            true => "a template",
            false => "a declaration of this kind",
        };
        self.linker.program.functions.push(Function {
            body: Err(Unread::Unsupported(what, span)),
            names_image_call: true,
            ..Function::new(entity.get_name().unwrap_or_default(), span)
        });
    }

    /// The names of image operations in some text.
    fn image_calls_in(&self, span: Span) -> Vec<(LibraryCall, Span)> {
        let code = self.text.unquoted.get(self.local(span)).unwrap_or_default();
        let calls = words(code).filter_map(|word| {
            let start = span.start + (word.as_ptr() as usize - code.as_ptr() as usize);
            let end = start + word.len();
            Some((library::c_function(word)?, Span { start, end }))
        });
        let calls = calls.filter(|&(call, _)| Callee::Library(call).computes_on_images());
        calls.collect()
    }
}

fn is_class(entity: Entity) -> bool {
    matches!(
        entity.get_kind(),
        EntityKind::StructDecl | EntityKind::ClassDecl
    )
}

/// A declaration, and those that it belongs to.
fn enclosing(entity: Entity) -> impl Iterator<Item = Entity> {
    let chain = std::iter::successors(Some(entity), Entity::get_semantic_parent);
    chain.filter(|it| it.get_semantic_parent().is_some())
}

/// Whether it is a template, an instance of one, or a member of either.
fn is_templated(entity: Entity) -> bool {
    use EntityKind::*;
    enclosing(entity).any(|it| {
        let kinds = [
            FunctionTemplate,
            ClassTemplate,
            ClassTemplatePartialSpecialization,
        ];
        kinds.contains(&it.get_kind()) || it.get_template().is_some()
    })
}

/// A name such as `::vision::Filter::size`, which nothing can hide.
fn qualified_name(entity: Entity) -> Option<String> {
    use EntityKind::*;
    let mut name = format!("::{}", entity.get_name()?);
    for parent in enclosing(entity).skip(1) {
        match (parent.get_kind(), parent.get_name()) {
            (LinkageSpec | UnexposedDecl | EnumDecl, _) => {}
            (Namespace, _) if parent.is_anonymous() => {}
            (Namespace | StructDecl | ClassDecl, Some(outer))
                if !outer.contains('(') && parent.get_template().is_none() =>
            {
                name = format!("::{outer}{name}");
            }
            _ => return None,
        }
    }
    Some(name)
}
