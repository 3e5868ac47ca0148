//! Which functions are read. A file may hold megabytes of other libraries' headers.

use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind};
use freia_graph::Span;

use super::super::c::text::words;
use super::function::is_in_template;
use super::tree::{ExprKind, FunctionId, Origin};
use super::{CppLowerer, boundary_after, span_of};

fn find_definitions<'tu>(entity: Entity<'tu>, found: &mut Vec<Entity<'tu>>) {
    use EntityKind::*;
    match entity.get_kind() {
        FunctionDecl | Method | Constructor | Destructor | ConversionFunction => {
            found.extend(entity.is_definition().then_some(entity));
        }
        FunctionTemplate | ClassTemplate | ClassTemplatePartialSpecialization => found.push(entity),
        Namespace | LinkageSpec | UnexposedDecl | ClassDecl | StructDecl | FriendDecl => {
            (entity.get_children().into_iter()).for_each(|it| find_definitions(it, found));
        }
        _ => {}
    }
}

fn last_word(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

impl<'tu> CppLowerer<'_, 'tu> {
    pub(super) fn lower_file(&mut self, file: Entity<'tu>) {
        let (mut definitions, mut own_text) = (Vec::new(), Vec::new());
        for entity in file.get_children() {
            match self.origin(entity) {
                // What comes before the library's headers cannot call it.
                Origin::Own if !self.unit.library_ends.is_empty() => {
                    own_text.push(span_of(entity));
                    find_definitions(entity, &mut definitions);
                }
                Origin::Library if entity.get_kind() == EntityKind::Namespace => {
                    self.unit.library_ends.extend(boundary_after(entity));
                }
                _ => {}
            }
        }
        // A template gets only a remark.
        for template in Vec::from_iter(definitions.extract_if(.., |it| is_in_template(*it))) {
            let Span { start, end } = self.with_body(template);
            if (self.vocabulary.has_call)(self.code(start, end)) {
                let id = self.function_id(template);
                self.read(id);
            }
        }
        let users = self.read_users(definitions.clone());
        self.read_with_callees(users.iter().flat_map(|&it| self.named_by(it)).collect());
        let images = self.private_images();
        let places = BTreeSet::from_iter(images.iter().flat_map(|it| it.1.iter().copied()));
        definitions.retain(|it| places.range(span_of(*it).range()).next().is_some());
        let namers = definitions
            .into_iter()
            .map(|it| self.function_id(it))
            .collect();
        self.read_with_callees(namers);
        self.account_for(images);
        self.find_unread_callers(&users, &own_text);
    }

    fn read_with_callees(&mut self, mut pending: Vec<FunctionId>) {
        while let Some(id) = pending.pop() {
            if self.read(id) {
                pending.extend(self.named_by(id));
            }
        }
    }

    /// Returns whether it had not been read yet.
    fn read(&mut self, id: FunctionId) -> bool {
        let definition = self.unlowered.remove(&id);
        definition
            .inspect(|&it| self.lower_function(it, id))
            .is_some()
    }

    /// The functions that one calls or names, itself or in its lambdas.
    fn named_by(&self, id: FunctionId) -> Vec<FunctionId> {
        let mut named = Vec::new();
        for body in self.bodies_within(id) {
            body.walk_expressions(&mut |expr| match &expr.kind {
                ExprKind::Call(call) => named.extend(call.function),
                ExprKind::Function(function) => named.extend(*function),
                _ => {}
            });
        }
        named
    }

    fn bodies_within(&self, id: FunctionId) -> impl Iterator<Item = &super::tree::Stmt> {
        let (all, span) = (self.unit.functions[id.0..].iter(), self.unit[id].span);
        all.filter(move |it| span.contains(it.span))
            .flat_map(|it| &it.body)
    }

    /// Reads the functions that name something of the library. Returns those that call it, or call one that does.
    fn read_users(&mut self, mut definitions: Vec<Entity<'tu>>) -> BTreeSet<FunctionId> {
        let mut names =
            BTreeSet::from_iter((self.vocabulary.names)().into_iter().map(str::to_owned));
        let (mut users, mut others) = (BTreeSet::new(), Vec::new());
        while !names.is_empty() {
            let names_one = |it: &mut Entity| {
                let Span { start, end } = span_of(*it);
                words(self.code(start, end)).any(|word| names.contains(word))
            };
            for definition in Vec::from_iter(definitions.extract_if(.., names_one)) {
                let id = self.function_id(definition);
                self.read(id);
                others.push(id);
            }
            names.clear();
            while let Some(at) = others.iter().position(|&it| self.is_user(it, &users)) {
                let id = others.swap_remove(at);
                names.insert(last_word(&self.unit[id].name).to_owned());
                users.insert(id);
            }
        }
        users
    }

    fn is_user(&self, id: FunctionId, users: &BTreeSet<FunctionId>) -> bool {
        let mut calls_one = false;
        for body in self.bodies_within(id) {
            body.walk_expressions(&mut |expr| {
                calls_one |= expr.call().is_some_and(|call| {
                    call.callee.origin == Origin::Library
                        || call.function.is_some_and(|it| users.contains(&it))
                });
            });
        }
        calls_one
    }

    /// A function whose name stands in the program's text more often than the tree explains may be
    /// called from there.
    fn find_unread_callers(&mut self, users: &BTreeSet<FunctionId>, own_text: &[Span]) {
        let doubtful = Vec::from_iter(
            users
                .iter()
                .copied()
                .filter(|&it| !self.unit[it].is_called_elsewhere),
        );
        let declarations = self.functions.iter().filter(|it| doubtful.contains(it.1));
        let starts = declarations.map(|(it, _)| span_of(it.get_canonical_entity()).start);
        let Some(first) = starts.min() else {
            return;
        };
        let name = |id: FunctionId| last_word(&self.unit[id].name).to_owned();
        let mut unexplained = BTreeMap::from_iter(doubtful.iter().map(|&it| (name(it), 0isize)));
        let mut count = |word: &str, by: isize| {
            unexplained
                .get_mut(word)
                .into_iter()
                .for_each(|it| *it += by)
        };
        for span in own_text.iter().filter(|it| it.end > first) {
            words(self.code(span.start, span.end)).for_each(|word| count(word, 1));
        }
        for (definition, &id) in self.functions.iter().filter(|it| users.contains(it.1)) {
            let declarations =
                BTreeSet::from_iter([*definition, definition.get_canonical_entity()].map(span_of));
            let is_counted = |it: &&Span| {
                own_text
                    .iter()
                    .any(|all| all.end > first && all.contains(**it))
            };
            count(
                &name(id),
                -(declarations.iter().filter(is_counted).count() as isize),
            );
        }
        for body in self.unit.functions.iter().flat_map(|it| &it.body) {
            body.walk_expressions(&mut |it| {
                it.call()
                    .and_then(|call| call.function)
                    .into_iter()
                    .filter(|id| users.contains(id))
                    .for_each(|id| count(&name(id), -1));
            });
        }
        let called = Vec::from_iter(
            doubtful
                .into_iter()
                .filter(|&it| unexplained[&name(it)] > 0 || name(it).starts_with("operator")),
        );
        called
            .into_iter()
            .for_each(|it| self.unit.functions[it.0].is_called_elsewhere = true);
    }
}
