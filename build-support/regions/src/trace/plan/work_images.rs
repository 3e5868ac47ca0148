//! Proves that members and statics are only work images: each way into the code that can name one
//! writes it before reading it. What is left in it is then dead, like the pixels of a local image.
//!
//! Code that is not in sight may take such a way, or end the object. So a work image is never live
//! while any runs.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::callees::{CalleeKind, Callees};
use super::effects::{Change, Survey};
use super::liveness::{Liveness, Set, Transfer};
use super::uses::{Images, is_fresh};
use super::{Dead, VariableEnd, effects_of, variable_end};
use crate::frontend::cpp::tree::{
    Call, Expr, ExprKind, FunctionId, Stmt, StmtKind, Unit, VariableId,
};
use crate::library::opencv::api::{is_image, never_returns, without_casts};

/// What a call of a function does, with those that it makes.
#[derive(Clone, Copy, Default)]
struct Summary {
    transfer: Transfer,
    named: Set,
    runs_unseen_code: bool,
}

pub struct WorkImages<'a> {
    unit: &'a Unit,
    callees: &'a Callees<'a>,
    images: Images<'a>,
    /// Each object has its own of these.
    fields: Set,
    /// Another header, or a pointer, may lead to their pixels.
    shared: Set,
    /// Those for which the proof fails.
    refuted: Set,
    summaries: RefCell<HashMap<FunctionId, Summary>>,
    liveness: BTreeMap<FunctionId, Liveness>,
}

impl<'a> WorkImages<'a> {
    pub fn new(unit: &'a Unit, callees: &'a Callees<'a>) -> Self {
        let mut all = Vec::from_iter((0..unit.variables.len()).map(VariableId));
        all.retain(|&it| unit[it].owner.is_none() && unit[it].is_accounted_for);
        let images = Images::new(unit, callees, all);
        let starts_shared = |it: VariableId| {
            let mut starts = unit[it].initial.iter().chain(&unit[it].constructed);
            !starts.all(is_fresh)
        };
        let mut work = WorkImages {
            unit,
            callees,
            fields: images.such_that(|it| unit[it].is_field),
            shared: images.such_that(starts_shared),
            images,
            refuted: 0,
            summaries: RefCell::default(),
            liveness: BTreeMap::new(),
        };
        if !work.images.variables.is_empty() {
            work.find_liveness();
            work.bodies().for_each(|(id, body)| work.check(id, body));
        }
        work
    }

    fn bodies(&self) -> impl Iterator<Item = (FunctionId, &'a Stmt)> + use<'a> {
        let unit = self.unit;
        (unit.function_ids()).filter_map(|id| Some((id, unit[id].body.as_ref().ok()?)))
    }

    /// The calls in a statement's own expressions that are sure to reach a body that was read.
    fn calls<'s>(&self, stmt: &'s Stmt) -> Vec<(&'s Call, FunctionId)> {
        let mut all = Vec::new();
        for expr in stmt.expressions() {
            expr.walk(&mut |it| all.extend(it.call().and_then(|it| Some((it, it.function?)))));
        }
        all.retain(|it| self.callees.kind(it.1) != CalleeKind::Opaque);
        all
    }

    /// Those of a callee's images that may be another object's.
    fn foreign(&self, call: &Call, callee: FunctionId) -> Set {
        match call.object.as_ref().is_some_and(Expr::is_this) {
            true => 0,
            false => self.summary(callee).named & self.fields,
        }
    }

    fn transfer(&self, stmt: &Stmt) -> Transfer {
        let mut own = self.images.transfer(stmt);
        for (call, callee) in self.calls(stmt) {
            let inner = self.summary(callee).transfer;
            own.read |= inner.read;
            if let StmtKind::Expr(expr) = &stmt.kind
                && without_casts(expr)
                    .call()
                    .is_some_and(|it| std::ptr::eq(it, call))
            {
                own.killed |= inner.killed & !self.foreign(call, callee);
            }
        }
        own
    }

    /// Only for a function that is not opaque, and so does not call itself.
    fn summary(&self, id: FunctionId) -> Summary {
        if let Some(&known) = self.summaries.borrow().get(&id) {
            return known;
        }
        let body = self.callees.body(id).expect("it is not opaque");
        let on_entry = |on_return| {
            let liveness = Liveness::new(body, on_return, &|it| self.transfer(it));
            liveness.at(body).before
        };
        let mut summary = Summary {
            transfer: Transfer {
                read: on_entry(0),
                killed: !on_entry(Set::MAX),
            },
            named: 0,
            runs_unseen_code: self.has_unseen_code(body)
                || self.ends_opaquely(&self.unit[id].parameters),
        };
        body.walk(&mut |stmt| {
            summary.named |= self.images.mentions(stmt).read | self.images.transfer(stmt).killed;
            (self.calls(stmt).iter()).for_each(|it| summary.named |= self.summary(it.1).named);
        });
        self.summaries.borrow_mut().insert(id, summary);
        summary
    }

    /// What is live after a call, or named beside it, is live when the callee returns.
    fn find_liveness(&mut self) {
        let mut on_return = HashMap::<FunctionId, Set>::new();
        let mut pending = BTreeMap::from_iter(self.bodies());
        while let Some((id, body)) = pending.pop_first() {
            let live = on_return.get(&id).copied().unwrap_or(0);
            let liveness = Liveness::new(body, live, &|it| self.transfer(it));
            body.walk(&mut |stmt| {
                let (calls, named) = (self.calls(stmt), self.images.mentions(stmt).read);
                for (at, &(_, callee)) in calls.iter().enumerate() {
                    let others = calls.iter().enumerate().filter(|it| it.0 != at);
                    let read =
                        others.fold(named, |all, (_, it)| all | self.summary(it.1).transfer.read);
                    let known = on_return.entry(callee).or_default();
                    let more = (liveness.at(stmt).within | read) & !*known;
                    *known |= more;
                    pending.extend(
                        self.callees
                            .body(callee)
                            .filter(|_| more != 0)
                            .map(|it| (callee, it)),
                    );
                }
            });
            self.liveness.insert(id, liveness);
        }
    }

    fn ends_opaquely(&self, variables: &[VariableId]) -> bool {
        (variables.iter()).any(|&it| variable_end(self.unit, Some(it)) == VariableEnd::Opaque)
    }

    /// Whether a statement's own expressions run code that is not in sight, and whether such code runs
    /// later for them, as a destructor does.
    fn unseen_code(&self, stmt: &'a Stmt) -> [bool; 2] {
        let survey = Survey {
            sees_only_own_code: true,
            ..Survey::new(self.unit, self.callees)
        };
        let effects = effects_of(&survey, stmt);
        let prints = effects
            .changes
            .iter()
            .any(|it| matches!(it.1, Change::Print));
        let mut ends = stmt
            .declared()
            .into_iter()
            .map(|it| variable_end(self.unit, it));
        let is_late = effects.ends_opaquely || ends.any(|it| it == VariableEnd::Opaque);
        // The end of a `catch` destroys the exception.
        let is_late = is_late || matches!(stmt.kind, StmtKind::Try(_));
        [effects.opaque.is_some() || prints, is_late]
    }

    fn has_unseen_code(&self, stmt: &'a Stmt) -> bool {
        let mut found = false;
        stmt.walk(&mut |it| {
            found |= self.unseen_code(it).contains(&true)
                || (self.calls(it).iter()).any(|it| self.summary(it.1).runs_unseen_code);
        });
        found
    }

    fn check(&mut self, id: FunctionId, body: &'a Stmt) {
        let (liveness, function) = (&self.liveness[&id], &self.unit[id]);
        let (mut shared, mut refuted) = (0, liveness.in_handlers);
        if !function.has_known_callers || self.callees.kind(id) == CalleeKind::Opaque {
            refuted |= Liveness::new(body, 0, &|it| self.transfer(it))
                .at(body)
                .before;
        }
        if self.ends_opaquely(&function.parameters) {
            refuted |= liveness.at(body).after;
        }
        body.walk(&mut |stmt| {
            let (live, mentions) = (liveness.at(stmt), self.images.mentions(stmt));
            shared |= mentions.shared;
            refuted |= mentions.escaped;
            // The code on the way to a `throw` is not looked at.
            for expr in stmt.expressions() {
                expr.walk(&mut |it| {
                    if never_returns(it) {
                        refuted |= self.images.mentions_in(it).read;
                    }
                });
            }
            for (call, callee) in self.calls(stmt) {
                // The callee would have two ways to one image, or take another object's for this one's.
                refuted |= self.summary(callee).named & mentions.read
                    | self.foreign(call, callee) & (live.before | live.within);
            }
            let [is_unseen, is_late] = self.unseen_code(stmt);
            let is_simple = matches!(stmt.kind, StmtKind::Expr(_)) && self.calls(stmt).is_empty();
            // The operands of a call are evaluated before it overwrites an image.
            if is_late || is_unseen && !is_simple {
                refuted |= live.within;
            }
            if is_late || is_unseen {
                refuted |= live.before;
            }
            // A variable ends wherever its scope is left.
            let has_late_end = |it: &'a Stmt| !it.declared().is_empty() && self.unseen_code(it)[1];
            if is_late && !stmt.declared().is_empty() && !stmt.children().is_empty()
                || stmt
                    .children()
                    .iter()
                    .any(|it| has_late_end(it) && it.children().is_empty())
            {
                refuted |= live.after;
                stmt.walk(&mut |it| match it.kind {
                    StmtKind::Break | StmtKind::Continue => refuted |= liveness.at(it).before,
                    StmtKind::Return(_) => refuted |= liveness.at(it).after,
                    _ => {}
                });
            }
        });
        self.shared |= shared;
        self.refuted |= refuted;
    }

    /// The callees whose bodies the proofs rely on.
    pub fn relied_on(&self) -> Vec<FunctionId> {
        let all = self.summaries.borrow();
        let namers = all.iter().filter(|it| it.1.named & !self.refuted != 0);
        namers.map(|it| *it.0).collect()
    }

    /// Those of a set that a function names in a way that works anywhere in it.
    fn dead(&self, id: FunctionId, set: Set) -> Vec<Dead> {
        let (unit, set) = (self.unit, set & !self.refuted);
        let Some(body) = self.callees.body(id).filter(|_| set != 0) else {
            return Vec::new();
        };
        let mut named = 0;
        body.walk_expressions(&mut |it| match it.kind {
            ExprKind::Member(_, field) => named |= self.images.bit(field),
            ExprKind::Variable(own) if it.span.range().len() == unit[own].name.len() => {
                named |= self.images.bit(own)
            }
            _ => {}
        });
        let is_hidden = |own: VariableId| {
            let mut others = unit.variables.iter().enumerate().filter(|it| it.0 != own.0);
            let is_near = |owner: Option<FunctionId>| {
                owner.is_none_or(|it| unit[it].span.contains(unit[id].span))
            };
            !unit[own].is_field
                && others.any(|(_, it)| it.name == unit[own].name && is_near(it.owner))
        };
        let mut all = self.images.variables.clone();
        all.retain(|&it| self.images.bit(it) & set & named != 0 && !is_hidden(it));
        Vec::from_iter(all.into_iter().map(|variable| Dead {
            variable,
            bit: 0,
            may_be_shared: self.images.bit(variable) & self.shared != 0,
            is_finished: false,
        }))
    }

    /// Those that die in a statement of the function `id`. Their object still exists after it.
    pub fn dead_after(&self, id: FunctionId, stmt: &'a Stmt) -> Vec<Dead> {
        let Some(live) = self.liveness.get(&id).map(|it| it.at(stmt)) else {
            return Vec::new();
        };
        let used = match stmt.kind {
            StmtKind::Block(_) | StmtKind::Break | StmtKind::Continue => 0,
            // A list is looked at first, and its images may move before the function returns.
            StmtKind::Return(_) => {
                live.before & self.images.such_that(|it| is_image(&self.unit[it].ty))
            }
            StmtKind::Expr(_) => live.before | self.images.mentions(stmt).read,
            _ => live.before,
        };
        let mut dead = self.dead(id, used & !live.after);
        dead.retain(|_| !self.has_unseen_code(stmt));
        dead
    }

    /// Those that die in a measure, which is `expr`.
    pub fn dead_once_measured(&self, id: FunctionId, stmt: &Stmt, expr: &Expr) -> Vec<Dead> {
        let Some(liveness) = self
            .liveness
            .get(&id)
            .filter(|_| self.calls(stmt).is_empty())
        else {
            return Vec::new();
        };
        let last_read = self.images.mentions_in(expr).read & !self.images.mentions(stmt).repeated;
        self.dead(id, last_read & !liveness.at(stmt).within)
    }
}
