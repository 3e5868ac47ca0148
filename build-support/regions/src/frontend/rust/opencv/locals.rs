//! Variables: where they are dead, and what happens at their ends.
//!
//! A variable that may have a destructor is followed by a `Local` of the glue. That knows the address
//! of its header for as long as the text shows all that happens to it.

use std::collections::HashMap;
use std::ops::Range;

use super::expr::Value;
use super::guess::{Guess, TypeClass};
use super::hooks::{self, BARRIER, MOST_DEAD, SCOPE};
use super::statement::Statement;
use super::{DeadLocal, Lowerer, model};
use crate::frontend::cpp::tree::VariableId;
use crate::frontend::rust::syntax::range_of;

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub variable: VariableId,
    pub guess: Guess,
    /// What is proved of its type.
    pub class: Option<TypeClass>,
    /// Where it is declared, in the text of the whole crate.
    start: usize,
    /// The glue has a `Local` for it.
    pub is_followed: bool,
    /// That may learn of a new value.
    pub may_be_renewed: bool,
    /// It starts without a buffer.
    pub starts_empty: bool,
    pub is_parameter: bool,
    /// Its type is written as a reference.
    pub is_reference: bool,
    pub is_captured: bool,
    /// It may have no value, or not exist, where it is declared.
    pub is_unnamed: bool,
}

/// Where each variable is named, by where it is declared.
pub type Mentions = HashMap<usize, Uses>;

#[derive(Default)]
pub struct Uses {
    /// Each with the loop in every iteration of which it is overwritten there, if there is one.
    offsets: Vec<(usize, Option<usize>)>,
    /// More happens to it than that image calls read and write it.
    may_be_shared: bool,
}

impl Local {
    /// A macro may have declared another of its name.
    pub fn forget(&mut self) {
        (self.class, self.is_followed, self.is_reference) = (None, false, false);
    }

    /// From now on its name may mean anything.
    pub fn hide(&mut self) {
        (self.guess, self.class, self.is_followed, self.is_unnamed) =
            (Guess::Other, None, false, true);
    }

    /// As a closure sees it.
    pub fn captured(&self) -> Local {
        Local {
            is_followed: false,
            is_parameter: false,
            is_reference: false,
            is_captured: true,
            ..self.clone()
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn local_named(&self, name: &str) -> Option<usize> {
        let name = name.trim_start_matches("r#");
        self.at
            .locals
            .iter()
            .rposition(|it| it.name.trim_start_matches("r#") == name)
    }

    /// A variable that is not in scope yet.
    pub(super) fn new_local(&mut self, name: &str, range: &Range<usize>, guess: Guess) -> Local {
        Local {
            name: name.to_owned(),
            variable: self.new_variable(name, false),
            guess,
            class: None,
            start: self.span(range).start,
            is_followed: false,
            may_be_renewed: true,
            starts_empty: false,
            is_parameter: false,
            is_reference: false,
            is_captured: false,
            is_unnamed: false,
        }
    }

    /// Brings a variable that has its value into scope, and returns the statement that has to follow.
    pub(super) fn enter(&mut self, mut local: Local) -> String {
        let is_used = self.mentions.contains_key(&local.start);
        let hook = match () {
            () if local.is_unnamed
                || local.is_reference
                || local.class == Some(TypeClass::Plain) =>
            {
                String::new()
            }
            // Naming it would hide rustc's warning.
            () if !is_used && !local.name.starts_with('_') => BARRIER.to_owned(),
            () => {
                local.is_followed = true;
                let (own, name) = (hooks::local(local.variable), hooks::spelt(&local.name));
                format!("let mut {own} = {SCOPE}.local(&{name});")
            }
        };
        self.at.locals.push(local);
        hook
    }

    /// Returns its variable in the model, and the statements that have to come first in the function.
    pub(super) fn parameter(&mut self, input: &syn::FnArg) -> (VariableId, String) {
        let (names, context) = (self.names, self.at.context.clone());
        let (name, guess, is_reference) = match input {
            syn::FnArg::Receiver(it) => {
                let own = context
                    .self_type
                    .map_or(Guess::Unknown, |ty| names.guess(ty, &context));
                match &it.kind {
                    syn::ReceiverKind::Reference(..) => {
                        (Some("self".to_owned()), own.within(Guess::Reference), true)
                    }
                    syn::ReceiverKind::Value => (Some("self".to_owned()), own, false),
                    _ => (Some("self".to_owned()), Guess::Unknown, false),
                }
            }
            syn::FnArg::Typed(it) => {
                let name = match &*it.pat {
                    syn::Pat::Ident(name) if name.by_ref.is_none() && it.attrs.is_empty() => {
                        Some(name.ident.to_string())
                    }
                    _ => None,
                };
                (
                    name,
                    names.guess(&it.ty, &context),
                    matches!(*it.ty, syn::Type::Reference(_)),
                )
            }
        };
        let mut local =
            self.new_local(name.as_deref().unwrap_or_default(), &range_of(input), guess);
        let variable = local.variable;
        self.lowered.unit.variables[variable.0].ty = local.guess.ty();
        if let syn::FnArg::Typed(it) = input {
            let is_primitive = Guess::primitive(&self.text(&range_of(&it.ty))).is_some();
            local.class = is_primitive.then_some(TypeClass::Plain);
            if name.is_none() {
                self.bind_unknown(&it.pat, &local.guess);
                return (
                    variable,
                    if is_reference || is_primitive {
                        String::new()
                    } else {
                        BARRIER.to_owned()
                    },
                );
            }
        }
        (local.is_parameter, local.is_reference) = (true, is_reference);
        local.class = local.class.or(is_reference.then_some(TypeClass::Quiet));
        (variable, self.enter(local))
    }

    fn uses(&mut self, local: usize) -> &mut Uses {
        self.found.entry(self.at.locals[local].start).or_default()
    }

    /// Notes that the text names a variable. Unless its user says otherwise, anything may happen to it.
    pub(super) fn mention(&mut self, local: usize, at: usize) {
        self.uses(local).offsets.push((at, None));
        self.at.statement.escaping.push(local);
    }

    /// The same for every variable that some text may name.
    pub(super) fn mention_all(&mut self, range: &Range<usize>) -> Vec<usize> {
        let may_name_any = self.may_name_any(range);
        let words = Vec::from_iter(self.file().words(range));
        let is_named = |local: &Local| {
            let name = local.name.trim_start_matches("r#");
            // A format string may name it too.
            may_name_any
                || words.iter().any(|it| {
                    it.trim_start_matches("r#") == name
                        || (it.contains('{')
                            && (it.contains(&format!("{{{name}"))
                                || it.contains(&format!("{name}$"))))
                })
        };
        let named =
            Vec::from_iter((0..self.at.locals.len()).filter(|&at| is_named(&self.at.locals[at])));
        named.iter().for_each(|&it| self.mention(it, range.end - 1));
        named
    }

    /// Says that a value's variable is only borrowed, until the call that ends at `end` returns.
    pub(super) fn borrowed(&mut self, value: &Value, end: usize) -> Option<usize> {
        let local = value.local?;
        let escaping = &mut self.at.statement.escaping;
        escaping.remove(escaping.iter().rposition(|it| *it == local)?);
        self.uses(local).offsets.push((end - 1, None));
        Some(local)
    }

    /// The same, for a call that overwrites it or else leaves the function.
    pub(super) fn overwritten(&mut self, value: &Value, end: usize) {
        let around = self
            .at
            .loops
            .last()
            .filter(|it| it.1 + 1 == self.at.depth)
            .map(|it| it.0.start);
        if let Some(local) = self.borrowed(value, end) {
            let own = self.uses(local).offsets.iter_mut();
            own.filter(|it| (value.range.start..end).contains(&it.0))
                .for_each(|it| it.1 = around);
        }
    }

    /// Says that a variable is lent to code that may replace it, or keep a pointer to its pixels.
    pub(super) fn lent(&mut self, value: &Value, end: usize, is_unique: bool) {
        if let Some(local) = self.borrowed(value, end) {
            self.may_be_shared(local);
            self.at.statement.renewed.extend(is_unique.then_some(local));
        }
    }

    pub(super) fn may_be_shared(&mut self, local: usize) {
        self.uses(local).may_be_shared = true;
    }

    /// Says that a place is assigned, by the expression at `range`. Returns its variable, if it is all of one.
    pub(super) fn assigned(
        &mut self,
        target: &Value,
        guess: &Guess,
        range: &Range<usize>,
    ) -> Option<usize> {
        let local = self.borrowed(target, range.end)?;
        self.may_be_shared(local);
        if self.at.locals[local].guess.is_partly_unknown() && !guess.is_partly_unknown() {
            self.at.locals[local].guess = guess.clone();
        }
        self.at.statement.assigned =
            Some(local).filter(|_| self.at.statement.range.start == range.start);
        Some(local)
    }

    /// Ends the variables of a condition or a guard, which the statement may have named.
    pub(super) fn leave_scope(&mut self, count: usize) {
        self.at.locals.truncate(count);
        self.at.statement.escaping.retain(|it| *it < count);
    }

    /// Says that a value, which is used whole, is moved.
    pub(super) fn moved(&mut self, value: &mut Value) {
        if let Some(local) = self.borrowed(value, value.range.end) {
            self.at.statement.moved.push(local);
            value.local = None;
            if value.guess.has_images() {
                let old = std::mem::replace(&mut value.expr, model::number(0.0));
                value.expr = self.evaluated(old.clone());
                self.emit(model::assign(old, model::number(0.0)));
            }
        }
    }

    /// Adds the statements that tell the glue what a statement does with variables. Returns the bits of
    /// those that escape.
    pub(super) fn let_go(&mut self, own: &mut Statement, hooks: &mut String) -> u64 {
        let mut escapes = 0;
        for at in 0..self.at.locals.len() {
            let (is_moved, has_escaped) = (own.moved.contains(&at), own.escaping.contains(&at));
            if has_escaped {
                self.may_be_shared(at);
                escapes |= bit(at);
            }
            let local = &self.at.locals[at];
            let method = match () {
                () if has_escaped || own.renewed.contains(&at) => "escape",
                () if is_moved => "moved",
                () => continue,
            };
            hooks.extend(
                local
                    .is_followed
                    .then(|| format!("{}.{method}();", hooks::local(local.variable))),
            );
            own.renewed
                .retain(|it| *it != at || !(is_moved || has_escaped));
        }
        own.renewed.extend(own.assigned);
        escapes
    }

    /// The statements that tell the glue of the new values of variables.
    pub(super) fn renew(&self, locals: &[usize]) -> String {
        let can_be_named = |&&at: &&usize| self.local_named(&self.at.locals[at].name) == Some(at);
        let all = locals
            .iter()
            .filter(can_be_named)
            .map(|&at| &self.at.locals[at]);
        let all = all.filter(|it| it.is_followed && it.may_be_renewed);
        all.map(|it| {
            format!(
                "{}.note(&{});",
                hooks::local(it.variable),
                hooks::spelt(&it.name)
            )
        })
        .collect()
    }

    /// The variables whose pixels are not read from an offset on. The text after it counts, whichever branch
    /// that is in, and so does all of a loop that does not start by overwriting the variable.
    pub(super) fn dead_at(&self, at: usize) -> Vec<DeadLocal> {
        let dead = |(number, local): (usize, &Local)| {
            let uses = self.mentions.get(&local.start)?;
            let may_be_images =
                local.is_followed && (local.guess.has_images() || local.guess == Guess::Unknown);
            (may_be_images && uses.offsets.iter().all(|it| it.0 < at)).then_some(())?;
            let mut is_finished = true;
            for (range, _) in self
                .at
                .loops
                .iter()
                .filter(|it| self.span(&it.0).start > local.start)
            {
                if let Some(first) = uses.offsets.iter().filter(|it| range.contains(&it.0)).min() {
                    (first.1 == Some(range.start)).then_some(())?;
                    is_finished = false;
                }
            }
            Some(DeadLocal {
                variable: local.variable,
                bit: bit(number),
                may_be_shared: uses.may_be_shared || !local.starts_empty,
                is_finished,
            })
        };
        self.at
            .locals
            .iter()
            .enumerate()
            .rev()
            .filter_map(dead)
            .take(MOST_DEAD)
            .collect()
    }
}

/// Only the predictor uses these, so they need not all differ.
fn bit(local: usize) -> u64 {
    1 << (local % 64)
}
