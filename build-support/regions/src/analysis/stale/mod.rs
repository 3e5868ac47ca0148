//! Proves that a region need not store an image that outlives its function, such as one in a static
//! variable or in a context struct.
//!
//! The program is run on abstract states, from each of its entry points. When the region ends with no
//! call failed, the image becomes *stale*. A call that writes it and succeeds makes it right again. The
//! store is dead if no call that succeeds can read it while it is stale.
//!
//! A call that refuses its operands leaves the old pixels. That does no harm in three cases, which all follow from the
//! facts in a state: the program tests the status and leaves; the call that reads would fail for the
//! same reason; or the call cannot refuse, since it has accepted the same operands before. A call that
//! runs out of memory clears its output.

mod expr;
mod library;
mod state;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use super::points_to::{Locations, ModRefSummary, Object, PointsTo, only};
use super::{Facts, StmtRange};
use crate::ir::{Block, Expr, FnId, Jump, Loop, Part, Stmt, StmtKind, VarId};
use freia_graph::Span;
use state::{Aliases, State, States, Term};

/// How many steps all the proofs for one program may take.
const STEPS: usize = 400_000;

/// The image may be read while it is stale, or the program cannot be followed.
struct Unproved;

type Proof<T> = Result<T, Unproved>;

/// The ways in which an expression can end, each with its value.
type Outcomes<T = Term> = Vec<(State, T)>;

#[derive(Default)]
pub(super) struct StoreProofs {
    points_to: OnceCell<Option<PointsTo>>,
    results: RefCell<BTreeMap<(Span, Locations), bool>>,
    steps: Cell<usize>,
}

impl Facts<'_> {
    /// `None` unless the program is all C, where no code runs that is not written out.
    pub fn points_to(&self) -> Option<&PointsTo> {
        let analyse = || {
            let is_c = !self.program.language.properties().images_are_values
                && self.program.functions.iter().all(|it| it.cpp.is_none());
            is_c.then(|| PointsTo::new(self))
        };
        self.stores.points_to.get_or_init(analyse).as_ref()
    }

    /// Whether nothing can see what these statements leave in an image, which is one of `images`.
    pub fn is_store_dead(&self, region: StmtRange, images: Locations) -> bool {
        let is_private = |it: &&PointsTo| {
            !images.is_empty() && images.iter().all(|image| it.is_private_image(image))
        };
        let Some(points_to) = self.points_to().filter(is_private) else {
            return false;
        };
        let program = self.program;
        let is_involved = |it: &ModRefSummary| {
            !it.images.is_disjoint(&images) || !points_to.load(&it.writes).is_disjoint(&images)
        };
        let prove = || {
            let mut prover = Prover {
                facts: self,
                aliases: Aliases {
                    program,
                    uses: &self.uses,
                    points_to,
                },
                region,
                has_met_region: false,
                outside: (images.iter().any(|it| points_to.is_shared(it)))
                    .then(|| States(vec![State::default()])),
                has_outside_changed: false,
                images: &images,
                involved: points_to.summaries.iter().map(is_involved).collect(),
                frames: vec![],
            };
            prover.program().is_ok() && prover.has_met_region
        };
        let mut results = self.stores.results.borrow_mut();
        *(results.entry((region.span, images.clone()))).or_insert_with(prove)
    }
}

struct Prover<'a> {
    facts: &'a Facts<'a>,
    aliases: Aliases<'a>,
    region: StmtRange,
    has_met_region: bool,
    images: &'a Locations,
    /// For each function, whether it may use them or assign a pointer to them.
    involved: Vec<bool>,
    /// The states in which unknown code may run, if that can call a function that reaches the images.
    outside: Option<States>,
    has_outside_changed: bool,
    frames: Vec<Frame>,
}

/// One call that is being followed.
struct Frame {
    function: FnId,
    /// The paths that have jumped, until they land.
    jumps: BTreeMap<Jump, States>,
    /// The paths that have landed at each label.
    landed: BTreeMap<String, States>,
    /// Those that have entered each `switch` around the current statement.
    switches: Vec<States>,
    returned: Outcomes,
}

impl Prover<'_> {
    fn program(&mut self) -> Proof<()> {
        let (program, points_to) = (self.aliases.program, self.aliases.points_to);
        // The others can neither read the images nor change what is known about them.
        let matters = |id: &FnId| {
            let mut written = points_to.summaries[id.0].writes.iter();
            self.involved[id.0]
                || self.outside.is_some() && written.any(|it| points_to.is_shared(it))
        };
        let entries = Vec::from_iter(points_to.entries.iter().copied().filter(matters));
        loop {
            for &id in &entries {
                let foreign = Term::Any(only(Object::Foreign));
                let args = vec![foreign; program[id].params.len()];
                let first = self.outside.clone();
                for state in first.map_or(vec![State::default()], |it| it.0) {
                    for (state, _) in self.enter(id, &args, state)? {
                        self.show_outside(&state);
                    }
                }
            }
            if !std::mem::take(&mut self.has_outside_changed) {
                return Ok(());
            }
        }
    }

    fn step(&self, cost: usize) -> Proof<()> {
        let steps = &self.facts.stores.steps;
        steps.set(steps.get() + cost);
        if steps.get() > STEPS {
            Err(Unproved)
        } else {
            Ok(())
        }
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("all code is in a function")
    }

    fn show_outside(&mut self, state: &State) {
        if let Some(outside) = &mut self.outside {
            self.has_outside_changed |= outside.add(self.aliases.seen_from_outside(state.clone()));
        }
    }

    /// The states after unknown code, which may call any entry point or let another thread do so.
    fn unknown_code(&mut self, mut state: State) -> States {
        self.aliases.forget_exposed_headers(&mut state);
        self.show_outside(&state);
        let mut own = state.clone();
        self.aliases.forget_shared(&mut own);
        let Some(outside) = &self.outside else {
            return States(vec![own]);
        };
        let called_back = outside.0.iter().map(|after| State {
            facts: &after.facts | &own.facts,
            ..after.clone()
        });
        called_back.chain([state]).collect()
    }

    /// Calls a function whose body is in sight. Most have nothing to do with the images, and for them
    /// a summary will do.
    fn enter(&mut self, id: FnId, args: &[Term], mut state: State) -> Proof<Outcomes> {
        let summary = &self.aliases.points_to.summaries[id.0];
        let has_status = args.contains(&Term::Failure) || args.contains(&Term::Int(0));
        let may_stop_a_failure = summary.may_exit && (has_status || self.ends_by_exiting(id));
        if self.involved[id.0] || may_stop_a_failure {
            return self.inline(id, args, state);
        }
        self.step(1 + summary.writes.len() / 8)?;
        let written = Term::Any(summary.writes.clone());
        self.aliases.assign(&mut state, &written, &Term::unknown());
        let mut after = States(vec![state.clone()]);
        if summary.calls_unknown {
            after = self.unknown_code(state);
            (after.0.iter_mut()).for_each(|it| self.aliases.assign(it, &written, &Term::unknown()));
            after.0.iter().for_each(|it| self.show_outside(it));
        }
        let returned = only(Object::Result(id));
        let value = Term::Any(self.aliases.points_to.load(&returned));
        Ok(after.0.into_iter().map(|it| (it, value.clone())).collect())
    }

    fn ends_by_exiting(&self, id: FnId) -> bool {
        let body = self.aliases.program[id].body.as_ref().ok();
        let Some(StmtKind::Expr(last)) = body.and_then(Block::last_statement) else {
            return false;
        };
        let callee = Part::Expr(last).callee();
        callee.is_some_and(|it| self.never_returns(it))
    }

    fn inline(&mut self, id: FnId, args: &[Term], mut state: State) -> Proof<Outcomes> {
        let function = &self.aliases.program[id];
        if self.facts.flow[id].jumps_anywhere
            || self.frames.len() >= crate::region::limits::CALL_DEPTH
            || self.frames.iter().any(|it| it.function == id)
        {
            return Err(Unproved);
        }
        // An argument may be known by a variable of an earlier call of this function.
        let is_own = |part: &Term| matches!(part, Term::AddressOf(var) | Term::Foreign(var) if function.params.contains(var));
        for (&param, arg) in function.params.iter().zip(args) {
            let value = match arg.parts().any(is_own) {
                true => Term::Any(self.aliases.targets(arg)),
                false => arg.clone(),
            };
            (self.aliases).assign(&mut state, &Term::AddressOf(param), &value);
        }
        self.frames.push(Frame {
            function: id,
            jumps: BTreeMap::new(),
            landed: BTreeMap::new(),
            switches: vec![],
            returned: vec![],
        });
        let body = function.body.as_ref().map_err(|_| Unproved)?;
        let mut ended = self.block(body, States(vec![state]))?;
        // What is left has jumped backwards.
        while self.frame().jumps.values().any(|it| !it.0.is_empty()) {
            ended.join(self.block(body, States::default())?);
        }
        let mut outcomes = self.frames.pop().map_or(vec![], |frame| frame.returned);
        outcomes.extend(ended.0.into_iter().map(|it| (it, Term::unknown())));
        Ok(outcomes)
    }

    fn block(&mut self, block: &Block, mut states: States) -> Proof<States> {
        let span = self.region.span;
        let has_region = block.stmts.iter().any(|it| it.span.start == span.start)
            && block.stmts.iter().any(|it| it.span.end == span.end);
        self.has_met_region |= has_region;
        self.step(1)?;
        for stmt in &block.stmts {
            if has_region && stmt.span.start == span.start {
                (states.0.iter_mut()).for_each(|it| it.unstored = Some(BTreeSet::new()));
            }
            states = self.statement(stmt, states)?;
            if has_region && stmt.span.end == span.end {
                self.leave_region(&mut states);
            }
        }
        Ok(states)
    }

    fn leave_region(&mut self, states: &mut States) {
        let frame = self.frame();
        let jumped = frame.jumps.values_mut().flat_map(|it| &mut it.0);
        let returned = frame.returned.iter_mut().map(|it| &mut it.0);
        let mut fused = Vec::new();
        for state in jumped.chain(returned).chain(&mut states.0) {
            if let Some(unstored) = state.unstored.take() {
                state.stale.extend(unstored);
                fused.push(state.clone());
            }
        }
        // A signal handler needs no call to run in.
        fused.iter().for_each(|state| self.show_outside(state));
    }

    fn take_jumps(&mut self, jump: &Jump) -> States {
        self.frame().jumps.remove(jump).unwrap_or_default()
    }

    /// Runs some code, and gives the paths that leave it by `break` or `continue` with those that end it.
    fn catching(
        &mut self,
        jump: Jump,
        run: impl FnOnce(&mut Self) -> Proof<States>,
    ) -> Proof<States> {
        let outer = self.take_jumps(&jump);
        let mut states = run(self)?;
        states.join(self.take_jumps(&jump));
        self.frame().jumps.insert(jump, outer);
        Ok(states)
    }

    fn statement(&mut self, stmt: &Stmt, mut states: States) -> Proof<States> {
        if stmt.directed {
            return Err(Unproved);
        }
        Ok(match &stmt.kind {
            StmtKind::Expr(value) => self.run(value, states)?,
            StmtKind::Declare(vars) => {
                (vars.iter()).try_fold(states, |all, &it| self.declare(it, all))?
            }
            StmtKind::Block(block) => self.block(block, states)?,
            StmtKind::If {
                test,
                then,
                otherwise,
            } => {
                let [taken, mut skipped] = self.split(test, states)?;
                let mut after = self.block(then, taken)?;
                if let Some(block) = otherwise {
                    skipped = self.block(block, skipped)?;
                }
                after.join(skipped);
                after
            }
            StmtKind::Loop(looped) => {
                self.catching(Jump::Break, |this| this.repeat(looped, states))?
            }
            StmtKind::Switch { value, body } => {
                let mut states = self.run(value, states)?;
                self.frame().switches.push(states.clone());
                let after =
                    self.catching(Jump::Break, |this| this.block(body, States::default()))?;
                self.frame().switches.pop();
                let has_default = body
                    .stmts
                    .iter()
                    .any(|it| matches!(it.kind, StmtKind::Case(None)));
                states.0.retain(|_| !has_default);
                states.join(after);
                states
            }
            StmtKind::Case(_) => {
                states.join(self.frame().switches.last().cloned().ok_or(Unproved)?);
                states
            }
            StmtKind::Label(name) => {
                let arrived = self.take_jumps(&Jump::Goto(name.clone()));
                let landed = self.frame().landed.entry(name.clone()).or_default();
                if landed.join(arrived) {
                    states.join(landed.clone());
                }
                states
            }
            StmtKind::Jump(jump) => {
                self.frame()
                    .jumps
                    .entry(jump.clone())
                    .or_default()
                    .join(states);
                States::default()
            }
            StmtKind::Return(value) => {
                for state in states.0 {
                    let outcomes = match value {
                        Some(value) => self.value(value, state)?,
                        None => vec![(state, Term::unknown())],
                    };
                    self.frame().returned.extend(outcomes);
                }
                States::default()
            }
            StmtKind::Opaque { .. } => return Err(Unproved),
        })
    }

    fn declare(&mut self, var: VarId, states: States) -> Proof<States> {
        let variable = &self.aliases.program[var];
        let values = Vec::from_iter(variable.init.iter().flatten().map(|it| &it.1));
        let mut after = States::default();
        for state in states.0 {
            for (mut state, terms) in self.operands(&values, state)? {
                let value = terms.into_iter().next().unwrap_or_else(Term::unknown);
                (self.aliases).assign(&mut state, &Term::AddressOf(var), &value);
                after.add(state);
            }
        }
        Ok(after)
    }

    fn repeat(&mut self, looped: &Loop, mut head: States) -> Proof<States> {
        if let Some(init) = &looped.init {
            head = self.statement(init, head)?;
        }
        let mut ended = States::default();
        let mut test = |this: &mut Self, states: States, is_due: bool| match &looped.test {
            Some(test) if is_due => this.split(test, states).map(|[passed, failed]| {
                ended.join(failed);
                passed
            }),
            _ => Ok(states),
        };
        loop {
            let states = test(self, head.clone(), looped.tests_first)?;
            let mut states =
                self.catching(Jump::Continue, |this| this.block(&looped.body, states))?;
            if let Some(step) = &looped.step {
                states = self.run(step, states)?;
            }
            if !head.join(test(self, states, !looped.tests_first)?) {
                return Ok(ended);
            }
        }
    }

    fn run(&mut self, expr: &Expr, states: States) -> Proof<States> {
        let mut after = States::default();
        for state in states.0 {
            after.join(
                self.value(expr, state)?
                    .into_iter()
                    .map(|it| it.0)
                    .collect(),
            );
        }
        Ok(after)
    }

    /// The states in which a test may hold, and those in which it may not.
    fn split(&mut self, test: &Expr, states: States) -> Proof<[States; 2]> {
        let mut sides = [States::default(), States::default()];
        for state in states.0 {
            for (state, value) in self.value(test, state)? {
                for (side, excluded) in sides.iter_mut().zip([false, true]) {
                    if value.truth() != Some(excluded) {
                        side.add(state.clone());
                    }
                }
            }
        }
        Ok(sides)
    }
}
