//! The path that evaluation follows: the guards that it has assumed, the forks that it has taken, and
//! the predicate under which the current code runs. All of these are scalars of its graph.

use super::guards::Guards;
use super::scope::EntryScope;
use super::{EvalResult, Fork, ForkChoices, Stop};
use crate::ir::Member;
use crate::region::place::{GlueCall, Place, Projection, Root, Symbolic};
use crate::region::{Reason, limits};
use freia_graph::{Arith, Graph, Id, Int, LoopId, Op, Span};

pub(super) struct PathState<'a> {
    pub scope: EntryScope<'a>,
    pub graph: Graph,
    /// The code being evaluated, which a refusal points at.
    pub at: Span,
    /// That code runs at each pixel.
    pub is_at_a_pixel: bool,
    guards: Guards,
    choices: ForkChoices,
    predicate: Id,
    /// The fork that first made the predicate unknown, unless that depends on a measure.
    predicate_fork: Option<Fork>,
    /// The loops of the graph around the current code, the outermost first.
    loops: Vec<EnclosingLoop>,
    loop_count: usize,
    /// For each node so far, whether it can be computed when the segment starts.
    known_on_entry: Vec<bool>,
    steps: usize,
}

/// What is known about a condition.
#[derive(Clone, Copy)]
pub(super) enum Decision {
    Known(bool),
    /// With the fork that would decide it, if it can be tested when the segment starts.
    Unknown(Option<Fork>),
}

/// A loop of the graph, while its body is evaluated.
#[derive(Clone, Copy)]
pub(super) struct EnclosingLoop {
    /// The carried condition, which holds in every iteration.
    pub is_running: Id,
    /// Whether it has a first iteration.
    pub is_entered: Id,
    /// What is known about `is_entered`.
    pub entry: Decision,
}

#[derive(Clone, Copy)]
pub(super) struct PathSnapshot {
    pub predicate: Id,
    predicate_fork: Option<Fork>,
    loops: usize,
}

impl EnclosingLoop {
    pub fn may_be_skipped(&self) -> bool {
        matches!(self.entry, Decision::Unknown(_))
    }
}

impl<'a> PathState<'a> {
    pub fn new(scope: EntryScope<'a>, choices: ForkChoices) -> Self {
        let mut graph = Graph::default();
        graph.keeps_endless_loops = scope.language.keeps_endless_loops;
        PathState {
            scope,
            predicate: graph.truth(true),
            graph,
            at: Span {
                start: scope.start,
                end: scope.start,
            },
            is_at_a_pixel: false,
            guards: Guards::default(),
            choices,
            predicate_fork: None,
            loops: vec![],
            loop_count: 0,
            known_on_entry: vec![],
            steps: 0,
        }
    }

    /// Moves on to some code, unless the segment has taken too many steps.
    pub fn step(&mut self, at: Span) -> EvalResult<()> {
        self.at = at;
        self.steps += 1;
        match self.steps > limits::STEPS {
            true => self.refuse(Reason::TooLong),
            false => Ok(()),
        }
    }

    pub fn refusal(&self, reason: Reason) -> Stop {
        Stop::Refused(reason.at(self.at))
    }

    pub fn refuse<T>(&self, reason: Reason) -> EvalResult<T> {
        Err(self.refusal(reason))
    }

    /// Guards are not part of it: they stay true however the statements are evaluated again.
    pub fn snapshot(&self) -> PathSnapshot {
        PathSnapshot {
            predicate: self.predicate,
            predicate_fork: self.predicate_fork,
            loops: self.loops.len(),
        }
    }

    pub fn restore(&mut self, to: PathSnapshot) {
        (self.predicate, self.predicate_fork) = (to.predicate, to.predicate_fork);
        self.loops.truncate(to.loops);
    }
}

/// What can be computed, named and assumed when the segment starts.
impl PathState<'_> {
    pub fn is_known_on_entry(&mut self, id: Id) -> bool {
        for next in (self.known_on_entry.len()..=id.index()).map(Id::new) {
            let node = &self.graph[next];
            let is_arithmetic = matches!(
                node.op,
                Op::Const(_) | Op::Param(_) | Op::Convert | Op::Arith(_) | Op::Real(_) | Op::Select
            );
            let has_operands = node.args.iter().all(|arg| self.known_on_entry[arg.index()]);
            self.known_on_entry.push(is_arithmetic && has_operands);
        }
        self.known_on_entry[id.index()]
    }

    /// The refusal of code that needs a value on entry which only the helper computes.
    pub fn unknown_on_entry(&self) -> Stop {
        self.refusal(match self.is_in_loop() {
            true => Reason::LoopCarried,
            false => Reason::MeasureDecides,
        })
    }

    /// Checks that code inserted before the segment can spell a place.
    pub fn check_nameable(&mut self, place: &Place) -> EvalResult<()> {
        let (scope, program) = (self.scope, self.scope.program);
        match place.root {
            Root::Variable(var) if scope.named(&program[var].name) != Some(var) => {
                return self.refuse(Reason::OutOfScope(program[var].name.clone()));
            }
            Root::Local(_) | Root::Created(_) => return self.refuse(Reason::UntracedPointer),
            _ => {}
        }
        for projection in &place.path {
            match *projection {
                Projection::Index(index) if !self.is_known_on_entry(index) => {
                    return Err(self.unknown_on_entry());
                }
                Projection::Window(bounds)
                    if !bounds.iter().all(|&it| self.is_known_on_entry(it)) =>
                {
                    return Err(self.unknown_on_entry());
                }
                Projection::Member(Member::Field(record, number))
                    if !scope.is_within(&program[record].scopes) =>
                {
                    let name = program[record].fields[number].name.clone();
                    return self.refuse(Reason::OutOfScope(name));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks that inserted code can spell the operands of a question.
    pub fn check_askable(&mut self, question: &GlueCall) -> EvalResult<()> {
        if !question
            .scalars
            .iter()
            .all(|&it| self.is_known_on_entry(it))
        {
            return Err(self.unknown_on_entry());
        }
        question
            .place
            .iter()
            .try_for_each(|it| self.check_nameable(it))
    }

    pub fn guards(&self) -> &Guards {
        &self.guards
    }

    pub fn known_constant(&self, id: Id) -> Option<i128> {
        self.guards.constant(&self.graph, id)
    }

    pub fn implied(&self, condition: Id) -> Option<bool> {
        self.guards.implied(&self.graph, condition)
    }

    /// Makes a condition a guard, for the runs that reach the current code.
    pub fn require(&mut self, condition: Id) -> EvalResult<()> {
        if self.implied(condition) == Some(true) {
            return Ok(());
        }
        let skipped = self.graph.negate(self.predicate);
        let condition = self.graph.arith(Arith::Or, skipped, condition);
        self.require_always(condition)
    }

    pub fn require_always(&mut self, condition: Id) -> EvalResult<()> {
        match self.implied(condition) {
            Some(true) => {}
            Some(false) => return self.refuse(Reason::AlwaysFails),
            None if !self.is_known_on_entry(condition) => return Err(self.unknown_on_entry()),
            None => self.guards.add(&self.graph, condition),
        }
        Ok(())
    }

    /// Requires that two lists of scalars are equal, pair by pair.
    pub fn require_equal(&mut self, left: &[Id], right: &[Id]) -> EvalResult<()> {
        left.iter().zip(right).try_for_each(|(&left, &right)| {
            let equal = self.graph.arith(Arith::Eq, left, right);
            self.require(equal)
        })
    }
}

/// Predicates and forks.
impl PathState<'_> {
    /// The condition under which the current code runs.
    pub fn predicate(&self) -> Id {
        self.predicate
    }

    pub fn set_predicate(&mut self, predicate: Id) {
        self.predicate = predicate;
    }

    /// Notes the fork to take if the code that follows cannot run under its predicate.
    pub fn set_predicate_fork(&mut self, fork: Option<Fork>) {
        self.predicate_fork = fork;
    }

    /// A condition, and that the current code runs.
    pub fn and_reached(&mut self, condition: Id) -> Id {
        self.graph.arith(Arith::And, self.predicate, condition)
    }

    pub fn is_unconditional(&self) -> bool {
        self.graph.as_constant(self.predicate) == Some(1)
    }

    pub fn is_reached(&self) -> bool {
        self.graph.as_constant(self.predicate) != Some(0)
    }

    /// Whether the statements as written may not get here.
    pub fn is_speculative(&self) -> bool {
        !self.is_unconditional() || self.loops.iter().any(EnclosingLoop::may_be_skipped)
    }

    /// The fork that decides whether the current code runs, if there is one.
    pub fn controlling_fork(&self) -> Option<Fork> {
        self.predicate_fork.filter(|_| !self.is_unconditional())
    }

    /// Stops at code that may run only where the program runs it. Forks on the outermost condition
    /// around it, if that is possible.
    pub fn cannot_speculate(&self) -> Stop {
        let of_loop = self.loops.iter().find_map(|looped| match looped.entry {
            Decision::Unknown(fork) => fork,
            Decision::Known(_) => None,
        });
        let outermost = of_loop.or(self.controlling_fork());
        outermost.map_or_else(|| self.unknown_on_entry(), Stop::Fork)
    }

    pub fn require_unconditional(&self) -> EvalResult<()> {
        match self.is_unconditional() {
            true => Ok(()),
            false => Err(self.cannot_speculate()),
        }
    }

    pub fn has_forked(&self) -> bool {
        self.choices.has_used_any()
    }

    /// Forks on no condition of the program's, and tells which side this path is.
    pub fn fork(&mut self) -> EvalResult<bool> {
        self.choices.next_outcome().map_err(Stop::Fork)
    }

    /// Decides a condition by the guards, or by a fork that this path has already taken.
    pub fn decide(&mut self, condition: Id) -> EvalResult<Decision> {
        if let Some(known) = self.implied(condition) {
            return Ok(Decision::Known(known));
        }
        if !self.is_known_on_entry(condition) {
            return Ok(Decision::Unknown(None));
        }
        match self.choices.next_outcome() {
            Ok(outcome) => {
                let assumed = self.graph.equals(condition, outcome.into());
                self.require_always(assumed)?;
                Ok(Decision::Known(outcome))
            }
            Err(fork) => Ok(Decision::Unknown(Some(fork))),
        }
    }

    /// Decides a condition, at the cost of a version for each outcome.
    pub fn fork_on(&mut self, condition: Id) -> EvalResult<bool> {
        match self.decide(condition)? {
            Decision::Known(known) => Ok(known),
            Decision::Unknown(Some(fork)) if self.is_unconditional() => Err(Stop::Fork(fork)),
            Decision::Unknown(Some(_)) => Err(self.cannot_speculate()),
            Decision::Unknown(None) => Err(self.unknown_on_entry()),
        }
    }

    /// A number that must be known at build time. If it is not, the segment gets a version for each
    /// of the `usual` values.
    pub fn specialize(&mut self, number: Id, usual: &[i128]) -> EvalResult<i128> {
        if let Some(known) = self.known_constant(number) {
            return Ok(known);
        }
        let (&last, others) = usual.split_last().expect("some value is usual");
        for &value in others {
            let matches = self.graph.equals(number, value);
            if self.fork_on(matches)? {
                return Ok(value);
            }
        }
        let matches = self.graph.equals(number, last);
        self.require(matches).map(|()| last)
    }

    /// The value after a branch, given those of its sides. Only numbers can differ without a fork.
    pub fn merge(
        &mut self,
        test: Id,
        if_true: Symbolic,
        if_false: Symbolic,
    ) -> EvalResult<Symbolic> {
        match (if_true, if_false) {
            (same, other) if same == other => Ok(same),
            (Symbolic::Int(if_true), Symbolic::Int(if_false)) => {
                Ok(Symbolic::Int(self.select(test, if_true, if_false)))
            }
            (Symbolic::Real(if_true), Symbolic::Real(if_false)) => {
                Ok(Symbolic::Real(self.graph.select(test, if_true, if_false)))
            }
            (Symbolic::Parts(if_true), Symbolic::Parts(if_false)) => {
                let pairs = if_true.iter().cloned().zip(if_false.iter().cloned());
                let parts = pairs.map(|(one, other)| self.merge(test, one, other));
                parts.collect::<EvalResult<_>>().map(Symbolic::Parts)
            }
            _ => Err(self.cannot_speculate()),
        }
    }

    /// Keeps `&&` and `||` as logic, so that guards can be taken apart.
    fn select(&mut self, test: Id, if_true: Id, if_false: Id) -> Id {
        let graph = &mut self.graph;
        let ty = graph.int(if_true);
        let is_bool =
            |id: Id| graph[id].op == Op::Convert && graph.int(graph[id].args[0]) == Int::BOOL;
        let (arith, other) = match (graph.as_constant(if_true), graph.as_constant(if_false)) {
            (_, Some(0)) if is_bool(if_true) => (Arith::And, if_true),
            (Some(1), _) if is_bool(if_false) => (Arith::Or, if_false),
            _ => return graph.select(test, if_true, if_false),
        };
        let other = graph.convert(Int::BOOL, other);
        let combined = graph.arith(arith, test, other);
        graph.convert(ty, combined)
    }
}

/// The loops of the graph.
impl PathState<'_> {
    pub fn new_loop_id(&mut self) -> LoopId {
        self.loop_count += 1;
        LoopId(self.loop_count - 1)
    }

    pub fn enter_loop(&mut self, looped: EnclosingLoop) {
        self.loops.push(looped);
    }

    pub fn leave_loop(&mut self) {
        self.loops.pop();
    }

    /// The outermost first.
    pub fn loops(&self) -> &[EnclosingLoop] {
        &self.loops
    }

    pub fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether the statements as written run the current code at all.
    pub fn runs_at_least_once(&mut self) -> Id {
        let entered = self.loops.iter().map(|looped| looped.is_entered);
        entered.fold(self.predicate, |all, one| {
            self.graph.arith(Arith::And, all, one)
        })
    }

    /// A number, or 0 if a loop around the current code has no iteration.
    pub fn zero_unless_entered(&mut self, mut number: Id) -> Id {
        let zero = self.graph.constant(self.graph.int(number), 0);
        for looped in self.loops.iter().filter(|it| it.may_be_skipped()) {
            number = self.graph.select(looped.is_entered, number, zero);
        }
        number
    }
}
