//! Walks a function, knowing at each statement whether calls may be waiting.

use std::collections::HashMap;

use super::callees::Callees;
use super::effects::{Change, Effects, Survey, placed};
use super::liveness::{Liveness, Set, Transfer};
use super::reservation::reservation;
use super::uses::Images;
use super::work_images::WorkImages;
use super::{
    Dead, FunctionPlan, Key, Site, StatementPlan, VariableEnd, effects_of, key, variable_end,
};
use crate::frontend::cpp::tree::{
    Expr, ExprKind, FunctionId, Stmt, StmtKind, Ty, Unit, VariableId,
};
use crate::library::opencv::api::{self, Meaning, without_casts};
use crate::region::{Reason, Refusal};

struct Planner<'a, 'b> {
    unit: &'a Unit,
    callees: &'a Callees<'a>,
    function: FunctionId,
    work: &'b WorkImages<'a>,
    /// The local images, and those of them that may share their buffers anywhere in the function.
    images: Images<'a>,
    shared: Set,
    /// Where their pixels may still be read, and where they may still be used at all.
    live: Liveness,
    used: Liveness,
    sites: &'b mut HashMap<Key, Site>,
    plan: FunctionPlan<'a>,
    /// The local variables in scope, the innermost last.
    visible: Vec<VariableId>,
    /// How many barriers are in scope.
    barriers: usize,
    deferring: HashMap<Key, bool>,
}

/// `is_called` says that calls may be waiting when the function starts.
pub(super) fn plan<'a>(
    unit: &'a Unit,
    callees: &'a Callees<'a>,
    work: &WorkImages<'a>,
    id: FunctionId,
    body: &'a Stmt,
    is_called: bool,
    sites: &mut HashMap<Key, Site>,
) -> FunctionPlan<'a> {
    let parameters = &unit[id].parameters;
    let images = Images::local(unit, callees, id, body);
    let mut shared = images.set_of(parameters);
    body.walk(&mut |stmt| shared |= images.mentions(stmt).shared);
    let any_use = |stmt: &Stmt| Transfer {
        read: images.mentions(stmt).read,
        killed: images.declared(stmt),
    };
    let mut planner = Planner {
        unit,
        callees,
        function: id,
        work,
        live: Liveness::new(body, 0, &|it| images.transfer(it)),
        used: Liveness::new(body, 0, &any_use),
        images,
        shared,
        sites,
        plan: FunctionPlan::default(),
        visible: parameters.clone(),
        barriers: 0,
        deferring: HashMap::new(),
    };
    let frees = |&it: &VariableId| {
        variable_end(unit, Some(it)) == VariableEnd::Frees && !unit[it].name.is_empty()
    };
    planner.plan.freeing = parameters.iter().copied().filter(frees).collect();
    planner.stmt(body, is_called, false);
    planner.plan
}

impl<'a> Planner<'a, '_> {
    fn effects(&self, stmt: &'a Stmt, may_nest: bool) -> Effects<'a> {
        effects_of(&self.survey(may_nest), stmt)
    }

    fn survey(&self, may_nest: bool) -> Survey<'a> {
        Survey {
            may_nest,
            ..Survey::new(self.unit, self.callees)
        }
    }

    /// Whether a statement, or any in it, may leave calls waiting.
    fn defers(&mut self, stmt: &'a Stmt) -> bool {
        if let Some(&known) = self.deferring.get(&key(stmt)) {
            return known;
        }
        let own = self.effects(stmt, true);
        let defers = own.defers || stmt.children().iter().any(|it| self.defers(it));
        self.deferring.insert(key(stmt), defers);
        defers
    }

    fn dead_before(&self, stmt: &Stmt) -> Vec<Dead> {
        self.dead(!self.live.at(stmt).before, self.used.at(stmt).before)
    }

    /// Those of a set of local images that can be named here. Those of `used` may still be written.
    fn dead(&self, set: Set, used: Set) -> Vec<Dead> {
        let is_hidden = |at: usize| {
            let name = &self.unit[self.visible[at]].name;
            self.visible[at + 1..]
                .iter()
                .any(|&it| self.unit[it].name == *name)
        };
        let named = (0..self.visible.len()).filter(|&at| !is_hidden(at));
        let dead = named.map(|at| (self.visible[at], self.images.bit(self.visible[at]) & set));
        let dead = dead
            .filter(|(_, bit)| *bit != 0)
            .map(|(variable, bit)| Dead {
                variable,
                bit,
                may_be_shared: self.shared & bit != 0,
                is_finished: used & bit == 0,
            });
        dead.collect()
    }

    /// Plans a statement before which calls may be waiting, if `is_open`. Returns whether they may be
    /// after it. `is_followed` says that a later statement of its block may defer a call.
    fn stmt(&mut self, stmt: &'a Stmt, is_open: bool, is_followed: bool) -> bool {
        let mut own = StatementPlan::default();
        let scope = self.visible.len();
        let is_open = match &stmt.kind {
            StmtKind::Block(all) => self.block(stmt, all, is_open, &mut own),
            StmtKind::Try(blocks) => self.try_block(stmt, blocks, is_open),
            _ if stmt.is_loop() && !self.defers(stmt) => self.plain_loop(stmt, is_open, &mut own),
            _ => self.with_expressions(stmt, is_open, is_followed, &mut own),
        };
        if is_open {
            own.dead_after = self.work.dead_after(self.function, stmt);
        }
        if !matches!(stmt.kind, StmtKind::Declare(_)) {
            self.visible.truncate(scope);
        }
        self.plan.statements.insert(key(stmt), own);
        is_open
    }

    fn block(
        &mut self,
        block: &'a Stmt,
        all: &'a [Stmt],
        mut is_open: bool,
        own: &mut StatementPlan,
    ) -> bool {
        let (on_entry, barriers) = (is_open, self.barriers);
        let last_deferring = all.iter().rposition(|it| self.defers(it));
        for (at, stmt) in all.iter().enumerate() {
            is_open |= on_entry && matches!(stmt.kind, StmtKind::Case(_));
            is_open = self.stmt(stmt, is_open, last_deferring > Some(at));
        }
        if is_open && self.barriers > barriers {
            own.dead_at_end = self.dead(!self.live.at(block).within, self.used.at(block).within);
        }
        self.barriers = barriers;
        is_open
    }

    fn try_block(&mut self, stmt: &'a Stmt, blocks: &'a [Stmt], is_open: bool) -> bool {
        let may_throw_open = is_open || self.defers(&blocks[0]);
        let mut after = self.stmt(&blocks[0], is_open, false);
        for handler in &blocks[1..] {
            after |= self.stmt(handler, may_throw_open, false);
            // The exception's destructor runs when the handler ends.
            if self.defers(handler) {
                self.enclose(
                    handler,
                    Reason::Opaque("the end of a `catch`").at(stmt.span),
                );
            }
        }
        after
    }

    fn enclose(&mut self, stmt: &Stmt, why: Refusal) {
        self.plan.statements.entry(key(stmt)).or_default().enclosure = Some(why);
    }

    /// A loop without image calls may be hot, so nothing goes inside it.
    fn plain_loop(&mut self, stmt: &'a Stmt, is_open: bool, own: &mut StatementPlan<'a>) -> bool {
        let mut obstacle = None;
        stmt.walk(&mut |inner| {
            let effects = self.effects(inner, true);
            own.escapes |= self.images.mentions(inner).escaped;
            let is_trusted = |(_, it): &(&Expr, Change)| matches!(it, Change::Trust(_));
            let (trusted, changed): (Vec<_>, Vec<_>) =
                effects.changes.into_iter().partition(is_trusted);
            own.changes.extend(trusted);
            let ends = inner
                .declared()
                .into_iter()
                .any(|it| variable_end(self.unit, it) != VariableEnd::Nothing);
            let pixels = Reason::Opaque("a loop that may touch pixels").at(stmt.span);
            obstacle = obstacle
                .take()
                .or(effects.opaque)
                .or((ends || !changed.is_empty()).then_some(pixels));
        });
        if let Some(why) = obstacle.filter(|_| is_open) {
            self.flush(stmt, why, own);
        }
        let is_open = is_open && own.flush.is_none();
        own.changes.retain(|_| is_open);
        is_open
    }

    fn flush(&self, stmt: &Stmt, why: Refusal, own: &mut StatementPlan) {
        own.flush = Some(placed(why, stmt.span));
        own.dead = self.dead_before(stmt);
    }

    fn with_expressions(
        &mut self,
        stmt: &'a Stmt,
        mut is_open: bool,
        is_followed: bool,
        own: &mut StatementPlan<'a>,
    ) -> bool {
        let is_compound = !stmt.children().is_empty();
        let has_deferring_children = stmt.children().iter().any(|it| self.defers(it));
        own.escapes = self.images.mentions(stmt).escaped;
        // The header of a loop runs again after its body.
        let may_be_open = is_open || stmt.is_loop();
        let mut effects = self.effects(stmt, !stmt.is_loop());
        let mut ends_closed = false;
        if effects.opaque.is_some() {
            let handed_over = self.handed_over(stmt);
            ends_closed = handed_over.is_some();
            effects = (handed_over.or_else(|| self.with_flushing_branches(stmt)))
                .unwrap_or_else(|| self.effects(stmt, false));
        }
        // What its header reserves would stay so for all the statements inside.
        if is_compound && reservation(self.unit, stmt, &effects).is_some() {
            effects = self.effects(stmt, false);
            if reservation(self.unit, stmt, &effects).is_some() {
                effects.then_opaque(Reason::Unsequenced.at(stmt.span));
            }
        }
        let ends = self.variable_ends(stmt, &effects);
        let has_end = |wanted: VariableEnd| ends.iter().any(|it| it.1 == wanted);
        let mut may_defer = effects.opaque.is_none() || effects.may_defer() && !stmt.is_loop();
        let is_stepped = matches!(stmt.kind, StmtKind::ForEach { .. });
        if is_compound
            && (has_end(VariableEnd::Opaque) || has_end(VariableEnd::Frees) && !is_stepped)
        {
            effects.then_opaque(Reason::Opaque("a variable that is declared here").at(stmt.span));
            may_defer = false;
        }
        // Such a header has code that runs after the statements inside.
        let enclosure = effects
            .opaque
            .clone()
            .filter(|_| is_compound && (stmt.is_loop() || !may_defer && !ends.is_empty()));

        if let Some(why) = effects.opaque.clone() {
            let why = placed(why, stmt.span);
            if is_open {
                self.flush(stmt, why.clone(), own);
            }
            if !may_defer {
                self.refuse(stmt, &why);
            }
            effects.defers &= may_defer;
            effects.changes.retain(|_| effects.defers);
            is_open = false;
        } else if !may_be_open && !effects.defers {
            effects.changes.clear();
        }
        let nests = effects
            .changes
            .iter()
            .any(|(_, it)| matches!(it, Change::Nest(_)));
        let is_return = matches!(stmt.kind, StmtKind::Return(_));
        if is_open && (nests || ends_closed || is_return && self.barriers > 0) {
            own.dead = self.dead_before(stmt);
        }
        self.visible.extend(stmt.declared().into_iter().flatten());
        self.number_sites(stmt, &effects);
        is_open = !ends_closed && (is_open || effects.defers || nests);
        own.reserves = reservation(self.unit, stmt, &effects);
        own.changes = effects.changes;

        if !is_compound && (is_followed || is_open) {
            if has_end(VariableEnd::Opaque) {
                own.barrier = Some(Reason::Opaque("the destructor of this").at(stmt.span));
                self.barriers += 1;
            }
            let freeing = ends.iter().filter(|it| it.1 == VariableEnd::Frees);
            own.freeing = freeing.filter_map(|it| it.0).collect();
        }
        if !is_compound {
            return is_open;
        }
        let after = self.children(stmt, is_open, enclosure.is_some());
        if is_stepped {
            let freeing = ends.iter().filter(|it| it.1 == VariableEnd::Frees);
            let body = self.plan.statements.entry(key(&stmt.children()[0]));
            body.or_default().freeing_outside = freeing.filter_map(|it| it.0).collect();
        }
        if let Some(why) = enclosure.filter(|_| has_deferring_children) {
            stmt.children()
                .iter()
                .for_each(|it| self.enclose(it, placed(why.clone(), stmt.span)));
            return false;
        }
        after
    }

    /// For a statement that makes no image call, and that could see pixels only in some branches of its
    /// expression. No call waits once it has taken one, so its temporaries may end in any way.
    fn with_flushing_branches(&self, stmt: &'a Stmt) -> Option<Effects<'a>> {
        let survey = Survey {
            flushes_in_branches: true,
            ..self.survey(false)
        };
        let effects = effects_of(&survey, stmt);
        let is_simple = !stmt.is_loop() && stmt.declared().is_empty();
        (is_simple && !effects.defers && effects.opaque.is_none()).then_some(effects)
    }

    /// For a statement that is one unknown call with image calls in its operands, as in
    /// `findContours(mask.clone(), …)`. Those join the waiting calls, and then all are run.
    fn handed_over(&self, stmt: &'a Stmt) -> Option<Effects<'a>> {
        let ([expr], StmtKind::Expr(_) | StmtKind::Return(_)) =
            (&stmt.expressions()[..], &stmt.kind)
        else {
            return None;
        };
        let (expr, mut effects) = (without_casts(expr), Effects::default());
        let call = expr
            .call()
            .filter(|it| matches!(api::meaning(it, &expr.ty), Meaning::Unknown))?;
        for operand in call.operands() {
            let mut own = self.survey(true).of(operand);
            if own.defers {
                // An expression would be evaluated, or a pointer followed, only afterwards.
                let is_plain = !api::is_expression(&operand.ty)
                    && !matches!(operand.kind, ExprKind::List(_) | ExprKind::Deref(..));
                is_plain.then_some(())?;
                own.changes.insert(0, (operand, Change::Flush(expr.span)));
            }
            effects.add(own);
        }
        (effects.defers && effects.opaque.is_none()).then_some(effects)
    }

    fn children(&mut self, stmt: &'a Stmt, is_open: bool, is_enclosed: bool) -> bool {
        match &stmt.kind {
            StmtKind::If { branches, .. } => {
                let skipped = is_open && branches.len() < 2;
                branches.iter().fold(skipped, |after, it| {
                    let scope = self.visible.len();
                    let is_open = self.stmt(it, is_open, false);
                    self.visible.truncate(scope);
                    after | is_open
                })
            }
            StmtKind::Switch(_, all) => {
                self.block(stmt, all, is_open, &mut StatementPlan::default());
                is_open || self.defers(stmt)
            }
            _ => {
                self.stmt(&stmt.children()[0], !is_enclosed, false);
                true
            }
        }
    }

    /// Each variable that a statement declares whose end matters.
    fn variable_ends(
        &self,
        stmt: &Stmt,
        effects: &Effects,
    ) -> Vec<(Option<VariableId>, VariableEnd)> {
        let mut owns_memory = false;
        for expr in stmt.expressions() {
            expr.walk(&mut |it| owns_memory |= it.is_temporary() && api::owns_memory(&it.ty));
        }
        let end = |variable: Option<VariableId>| match variable
            .map(|it| (&self.unit[it], self.images.bit(it)))
        {
            // A reference may keep a temporary alive.
            Some((it, _)) if it.is_reference && effects.ends_opaquely => VariableEnd::Opaque,
            Some((it, _)) if it.is_reference && owns_memory && api::owns_memory(&it.ty) => {
                VariableEnd::Frees
            }
            // So may one that is a member, or a list in braces.
            Some((it, _)) if (effects.ends_opaquely || owns_memory) && may_refer(&it.ty) => {
                VariableEnd::Opaque
            }
            // No pointer into its buffer was ever made.
            Some((_, bit)) if bit & !self.shared != 0 => VariableEnd::Nothing,
            _ => variable_end(self.unit, variable),
        };
        let ends = stmt.declared().into_iter().map(|it| (it, end(it)));
        ends.filter(|it| it.1 != VariableEnd::Nothing).collect()
    }

    fn refuse(&mut self, stmt: &Stmt, why: &Refusal) {
        for expr in stmt.expressions() {
            expr.walk(&mut |it| {
                if it
                    .call()
                    .is_some_and(|call| matches!(api::meaning(call, &it.ty), Meaning::Listed(_)))
                {
                    self.plan.refused.push((it.span, why.clone()));
                }
            });
        }
    }

    fn number_sites(&mut self, stmt: &Stmt, effects: &Effects) {
        let (after, mentions) = (self.live.at(stmt).within, self.images.mentions(stmt));
        for &(expr, change) in &effects.changes {
            let (mut dead, mut has_temporary) = (Vec::new(), false);
            match change {
                Change::Defer(row) if row.may_measure() && !is_plain_threshold(expr) => {
                    let last_read = self.images.mentions_in(expr).read & !mentions.repeated;
                    let still_read = mentions.read & !if row.is_measure { last_read } else { 0 };
                    let set = !after & !still_read & !self.images.declared(stmt);
                    dead = self.dead(set, self.used.at(stmt).within);
                    if row.is_measure {
                        dead.extend(self.work.dead_once_measured(self.function, stmt, expr));
                    }
                    has_temporary = row.is_measure && measures_temporary(expr);
                }
                Change::Defer(_) | Change::Evaluate(..) => {}
                _ => continue,
            }
            let number = 2 * self.sites.len();
            let site = Site {
                number,
                dead,
                has_temporary,
            };
            self.sites.insert(key(expr), site);
        }
    }
}

fn may_refer(ty: &Ty) -> bool {
    *ty != Ty::Pointer && ty.is_trivial() && !ty.may_be_pixels()
}

fn is_plain_threshold(expr: &Expr) -> bool {
    let call = expr.call().filter(|it| it.callee.name == "cv::threshold");
    call.is_some_and(|it| {
        matches!(
            without_casts(&it.arguments[4]).kind,
            ExprKind::Number(0.0..8.0)
        )
    })
}

fn measures_temporary(expr: &Expr) -> bool {
    let proxy = expr
        .call()
        .and_then(|it| without_casts(&it.arguments[0]).call());
    let image = proxy
        .filter(|it| it.callee.is_constructor)
        .and_then(|it| it.arguments.first());
    image.is_some_and(Expr::is_temporary)
}
