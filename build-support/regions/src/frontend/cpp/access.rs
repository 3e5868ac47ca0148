//! Finds the members and statics that only code in sight can name, and the functions that only
//! such code can call.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clang::{Accessibility, Availability, Entity, EntityKind, Linkage};
use freia_graph::Span;

use super::super::c::text::words;
use super::declaration::initialiser;
use super::function::is_in_template;
use super::tree::{Binding, ExprKind, FunctionId, Origin, VariableId};
use super::{CppLowerer, offset, span_of};

/// The compiler calls methods of these names where the text does not.
const CALLED_UNSEEN: [&str; 3] = ["begin", "end", "get"];

/// Where each of some names stands in the file.
type Places = HashMap<String, Vec<usize>>;

fn within(places: &[usize], reach: &[Span]) -> BTreeSet<usize> {
    let is_within = |at: &usize| reach.iter().any(|it| it.range().contains(at));
    places.iter().copied().filter(is_within).collect()
}

/// Whether it has `auto [a, b]`, which reaches members without their names.
fn has_structured_binding(code: &str) -> bool {
    code.match_indices('[').any(|(at, _)| {
        let before = code[..at].trim_end_matches(['&', ' ', '\t', '\n']);
        ["auto", "const", "volatile"]
            .iter()
            .any(|it| before.ends_with(it))
    })
}

/// Adds the definitions of all that has access to a class's private members. Fails if some are not
/// in this file, or if there is a friend or a template.
fn add_members<'tu>(class: Entity<'tu>, all: &mut Vec<Entity<'tu>>) -> Option<()> {
    use EntityKind::*;
    all.push(class);
    for member in class.get_children() {
        match member.get_kind() {
            _ if member.get_availability() == Availability::Unavailable => {}
            Method | Constructor | Destructor | ConversionFunction if member.is_defaulted() => {}
            VarDecl if initialiser(member).is_some() => {}
            Method | Constructor | Destructor | ConversionFunction | VarDecl | EnumDecl => {
                all.push(member.get_definition()?)
            }
            ClassDecl | StructDecl | UnionDecl => add_members(member.get_definition()?, all)?,
            FieldDecl | AccessSpecifier | BaseSpecifier | TypedefDecl | TypeAliasDecl
            | UsingDeclaration | StaticAssert | TypeRef | NamespaceRef | FinalAttr
            | VisibilityAttr => {}
            _ => return None,
        }
    }
    Some(())
}

impl<'tu> CppLowerer<'_, 'tu> {
    /// The text that may name a declaration, or `None` if other files may too. `file` is that of one
    /// with internal linkage.
    fn reach(&self, declaration: Entity<'tu>, file: Span) -> Option<Vec<Span>> {
        use EntityKind::*;
        let parent = declaration.get_semantic_parent()?;
        let is_own = self.origin(declaration) == Origin::Own && !is_in_template(declaration);
        is_own.then_some(())?;
        match (parent.get_kind(), declaration.get_linkage()) {
            (ClassDecl | StructDecl, _) => {
                let mut all = Vec::new();
                (declaration.get_accessibility()? == Accessibility::Private).then_some(())?;
                add_members(parent, &mut all)?;
                let spans = Vec::from_iter(all.into_iter().map(span_of));
                let is_read = |it: &Span| {
                    self.errors.range(it.range()).next().is_none()
                        && !has_structured_binding(self.code(it.start, it.end))
                };
                spans.iter().all(is_read).then_some(spans)
            }
            (FunctionDecl | Method, Some(Linkage::Automatic)) => Some(vec![span_of(parent)]),
            (Namespace | TranslationUnit | NotImplemented, Some(Linkage::Internal)) => {
                Some(vec![file])
            }
            _ => None,
        }
    }

    fn places(&self, names: impl Iterator<Item = String>) -> Places {
        let mut places = Places::from_iter(names.map(|it| (it, Vec::new())));
        let code = if places.is_empty() {
            ""
        } else {
            &self.text.unquoted
        };
        for word in words(code) {
            if let Some(all) = places.get_mut(word) {
                all.push(word.as_ptr() as usize - code.as_ptr() as usize);
            }
        }
        places
    }

    /// The images that outlive a call and that other files cannot name, with where their names stand.
    pub(super) fn private_images(&self) -> Vec<(VariableId, BTreeSet<usize>)> {
        let is_lasting = |(_, id): &(&Entity, &VariableId)| {
            let it = &self.unit[**id];
            it.owner.is_none()
                && !it.is_const
                && !it.is_reference
                && (self.vocabulary.holds_images)(&it.ty)
        };
        let lasting = self.variables.iter().filter(is_lasting);
        let reaches = BTreeMap::from_iter(lasting.filter_map(|(&entity, &id)| {
            let (start, end) = (span_of(entity).start, self.text.unquoted.len());
            Some((id, self.reach(entity, Span { start, end })?))
        }));
        let places = self.places(reaches.keys().map(|&id| self.unit[id].name.clone()));
        let found = |(id, reach): (VariableId, Vec<Span>)| {
            (id, within(&places[&self.unit[id].name], &reach))
        };
        reaches.into_iter().map(found).collect()
    }

    /// Marks those of [`Self::private_images`] whose every mention is in the tree. The functions that
    /// have their names must have been read.
    pub(super) fn account_for(&mut self, images: Vec<(VariableId, BTreeSet<usize>)>) {
        let declared = self.variables.keys().filter_map(Entity::get_location);
        let mut explained = BTreeSet::from_iter(declared.map(offset));
        for body in self.unit.functions.iter().flat_map(|it| &it.body) {
            body.walk_expressions(&mut |expr| {
                if let ExprKind::Variable(id) | ExprKind::Member(_, id) = expr.kind {
                    explained.extend(expr.span.end.checked_sub(self.unit[id].name.len()));
                }
            });
        }
        for constructor in Vec::from_iter(self.functions.keys().copied()) {
            for pair in constructor.get_children().windows(2) {
                let field = (pair[0].get_reference())
                    .filter(|_| pair[0].get_kind() == EntityKind::MemberRef);
                let id = field.and_then(|it| self.variables.get(&it.get_canonical_entity()));
                if let Some(&id) = id.filter(|id| images.iter().any(|it| it.0 == **id))
                    && let Ok(value) = self.unwritten(pair[1])
                {
                    self.unit.variables[id.0].constructed.push(value);
                    explained.insert(span_of(pair[0]).start);
                }
            }
        }
        for (id, places) in &images {
            self.unit.variables[id.0].is_accounted_for = places.is_subset(&explained);
        }
        if images.iter().any(|it| self.unit[it.0].is_accounted_for) {
            self.find_known_callers();
        }
    }

    /// A function has only the callers that the tree shows, if they explain each place where its name stands.
    fn find_known_callers(&mut self) {
        let mut calls = HashMap::<FunctionId, usize>::new();
        for body in self.unit.functions.iter().flat_map(|it| &it.body) {
            body.walk_expressions(&mut |expr| {
                let callee = expr.call().and_then(|it| it.function);
                if let Some(id) = callee.filter(|_| expr.span.end > 0) {
                    *calls.entry(id).or_default() += 1;
                }
            });
        }
        let places = self.places(self.functions.keys().filter_map(Entity::get_name));
        for (&definition, &id) in &self.functions {
            let Some(name) = definition.get_name() else {
                continue;
            };
            if !calls.contains_key(&id)
                || self.unit[id].binding == Binding::Unsure
                || name.starts_with("operator")
                || CALLED_UNSEEN.contains(&&*name)
            {
                continue;
            }
            // A template in any header may call a function that is declared after it.
            let (first, end) = (definition.get_canonical_entity(), self.text.unquoted.len());
            let reach = self.reach(first, Span { start: 0, end });
            let named = calls[&id] + 1 + usize::from(first != definition);
            if reach.is_some_and(|it| within(&places[&name], &it).len() == named) {
                let function = &mut self.unit.functions[id.0];
                (function.has_known_callers, function.is_called_elsewhere) = (true, false);
            }
        }
    }
}
