//! Runs statements, on all paths at once.

use super::memory::{Part, Place, Root, Value, symbol};
use super::state::{Cut, State, merged};
use super::{Frame, Predictor, Run};
use crate::frontend::cpp::tree::{Expr, Stmt, StmtKind, Ty, VariableId};
use crate::library::opencv::{Number, api};
use crate::trace::plan::{StatementPlan, key};

/// A loop of more iterations is taken one iteration at a time.
const MOST_UNROLLED: usize = 16;

/// The paths that leave a statement, by where they go.
#[derive(Default)]
struct Flow {
    next: Vec<State>,
    breaks: Vec<State>,
    continues: Vec<State>,
    returns: Vec<State>,
}

impl Flow {
    /// Takes in the jumps of a statement inside, and returns the paths that come out at its end.
    fn absorb(&mut self, inner: Flow) -> Vec<State> {
        self.breaks.extend(inner.breaks);
        self.continues.extend(inner.continues);
        self.returns.extend(inner.returns);
        inner.next
    }

    fn each(&mut self, mut change: impl FnMut(&mut State)) {
        for paths in [
            &mut self.next,
            &mut self.breaks,
            &mut self.continues,
            &mut self.returns,
        ] {
            paths.iter_mut().for_each(&mut change);
            *paths = merged(std::mem::take(paths));
        }
    }
}

fn states<T>(outcomes: Vec<(State, T)>) -> Vec<State> {
    merged(outcomes.into_iter().map(|(state, _)| state))
}

fn split(outcomes: Vec<(State, bool)>) -> [Vec<State>; 2] {
    let (yes, no): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|it| it.1);
    [states(yes), states(no)]
}

impl<'a> Predictor<'a> {
    /// The paths on which a function returns. Its parameters have their values.
    pub(super) fn function(&self, paths: Vec<State>, frame: &Frame) -> Vec<State> {
        let function = &self.unit[frame.function];
        self.reached.borrow_mut().insert(frame.function);
        let Ok(body) = &function.body else {
            return paths;
        };
        let mut flow = self.stmt(paths, body, frame);
        flow.each(|state| {
            // What the first function's references refer to is kept in their places, and outlives it.
            let own = function.parameters.iter();
            own.filter(|&&it| frame.depth > 0 || !self.unit[it].is_reference)
                .for_each(|&it| _ = state.memory.0.remove(&Root::Variable(it)));
            state.escaped.remove(&frame.function);
        });
        merged([flow.next, flow.returns, flow.continues].concat())
    }

    fn own(&self, stmt: &Stmt, frame: &Frame) -> Option<&'a StatementPlan<'a>> {
        self.plan
            .functions
            .get(&frame.function)?
            .statements
            .get(&key(stmt))
    }

    fn stmt(&self, mut paths: Vec<State>, stmt: &Stmt, frame: &Frame) -> Flow {
        let own = self.own(stmt, frame);
        let mut frame = frame.clone();
        if frame.function == frame.root {
            frame.statement = stmt.span;
        }
        if let Some(own) =
            own.filter(|it| it.flush.is_some() || !it.dead.is_empty() || it.escapes != 0)
        {
            for state in &mut paths {
                state.discard(&own.dead, self.unit, &frame);
                if let Some(why) = &own.flush {
                    state.close(Cut::Obstacle(why.clone()), frame.root);
                }
                *state.escaped.entry(frame.function).or_default() |= own.escapes;
            }
            paths = merged(paths);
        }
        let nests = own.is_some_and(StatementPlan::nests);
        let mut flow = match paths.is_empty() {
            true => Flow::default(),
            false => self.bare(paths, stmt, &frame, nests),
        };
        if let Some(own) = own.filter(|it| !it.dead_after.is_empty()) {
            let ends = match stmt.kind {
                StmtKind::Return(_) => &mut flow.returns,
                _ => &mut flow.next,
            };
            (ends.iter_mut()).for_each(|it| it.discard(&own.dead_after, self.unit, &frame));
        }
        if let Some(why) = own.and_then(|it| it.enclosure.as_ref()) {
            flow.each(|state| state.close(Cut::Obstacle(why.clone()), frame.root));
        }
        if !matches!(stmt.kind, StmtKind::Declare(_)) {
            self.end_scope(&mut flow, std::slice::from_ref(stmt), &frame);
        }
        flow
    }

    /// Ends the variables that some statements declare.
    fn end_scope(&self, flow: &mut Flow, all: &[Stmt], frame: &Frame) {
        for stmt in all.iter().rev().filter(|it| !it.declared().is_empty()) {
            let barrier = self.own(stmt, frame).and_then(|it| it.barrier.as_ref());
            flow.each(|state| {
                let declared = Vec::from_iter(stmt.declared().into_iter().flatten());
                let was_reached = declared
                    .iter()
                    .all(|&it| state.memory.0.contains_key(&Root::Variable(it)));
                if let Some(why) = barrier.filter(|_| was_reached) {
                    state.close(Cut::Obstacle(why.clone()), frame.root);
                }
                let locals = declared
                    .into_iter()
                    .filter(|&it| self.unit[it].owner.is_some());
                locals.for_each(|it| _ = state.memory.0.remove(&Root::Variable(it)));
            });
        }
    }

    fn sequence(
        &self,
        mut paths: Vec<State>,
        all: &[Stmt],
        frame: &Frame,
        flow: &mut Flow,
    ) -> Vec<State> {
        for stmt in all {
            paths = flow.absorb(self.stmt(paths, stmt, frame));
        }
        paths
    }

    fn bare(&self, paths: Vec<State>, stmt: &Stmt, frame: &Frame, nests: bool) -> Flow {
        let mut flow = Flow::default();
        match &stmt.kind {
            StmtKind::Block(all) => {
                flow.next = self.sequence(paths, all, frame, &mut flow);
                let dead = self.own(stmt, frame).map_or(&[][..], |it| &it.dead_at_end);
                flow.next
                    .iter_mut()
                    .for_each(|it| it.discard(dead, self.unit, frame));
                self.end_scope(&mut flow, all, frame);
            }
            StmtKind::Expr(expr) if is_exit(expr) => flow.returns = paths,
            StmtKind::Expr(expr) | StmtKind::Opaque(expr) => {
                flow.next = states(self.fork(paths, frame, nests, |run| run.expr(expr)));
            }
            StmtKind::Declare(all) => {
                let declare = |run: &mut Run| {
                    all.iter()
                        .try_for_each(|(it, value)| run.declare(*it, value.as_ref()))
                };
                flow.next = states(self.fork(paths, frame, nests, declare));
            }
            StmtKind::If {
                header,
                condition,
                branches,
            } => {
                let paths = self.header(paths, header, frame, nests);
                let sides = split(self.fork(paths, frame, nests, |run| run.condition(condition)));
                for (side, paths) in sides.into_iter().enumerate() {
                    let after = self.sequence(
                        paths,
                        branches.get(side..=side).unwrap_or_default(),
                        frame,
                        &mut flow,
                    );
                    flow.next.extend(after);
                }
                flow.next = merged(flow.next);
            }
            StmtKind::Loop {
                header,
                condition,
                step,
                body,
                tests_first,
            } => {
                let paths = self.header(paths, header, frame, nests);
                let test = |run: &mut Run, iteration: Option<usize>| {
                    if let Some(step) = step.as_ref().filter(|_| iteration != Some(0)) {
                        run.expr(step)?;
                    }
                    let condition = condition
                        .as_ref()
                        .filter(|_| *tests_first || iteration != Some(0));
                    condition.map_or(Some(true), |it| run.condition(it))
                };
                return self.repeat(paths, body, frame, &test);
            }
            StmtKind::ForEach {
                variable,
                range,
                body,
            } => {
                let test = |run: &mut Run, iteration| run.step_through(range, *variable, iteration);
                return self.repeat(paths, body, frame, &test);
            }
            StmtKind::Switch(value, all) => {
                let labels = Vec::from_iter(all.iter().filter_map(|it| match it.kind {
                    StmtKind::Case(value) => value,
                    _ => None,
                }));
                let taken = self.fork(paths, frame, nests, |run| run.case(value, &labels));
                let entering = |label: Option<f64>| {
                    taken
                        .iter()
                        .filter(move |it| it.1 == label)
                        .map(|it| it.0.clone())
                };
                let mut paths = Vec::new();
                for stmt in all {
                    paths = match stmt.kind {
                        StmtKind::Case(label) => merged(paths.into_iter().chain(entering(label))),
                        _ => flow.absorb(self.stmt(paths, stmt, frame)),
                    };
                }
                let has_default = all.iter().any(|it| matches!(it.kind, StmtKind::Case(None)));
                paths.extend(entering(None).filter(|_| !has_default));
                flow.next = merged(paths.into_iter().chain(std::mem::take(&mut flow.breaks)));
                self.end_scope(&mut flow, all, frame);
            }
            StmtKind::Try(blocks) => {
                // A handler that has image calls is followed for those alone.
                for handler in blocks[1..].iter().filter(|it| self.has_sites(it, frame)) {
                    let mut thrown = paths.clone();
                    for state in &mut thrown {
                        (state.waiting, state.penalty) = (Default::default(), state.penalty + 2);
                    }
                    let after = flow.absorb(self.stmt(merged(thrown), handler, frame));
                    flow.next.extend(after);
                }
                let after = flow.absorb(self.stmt(paths, &blocks[0], frame));
                flow.next = merged(after.into_iter().chain(flow.next));
            }
            StmtKind::Return(value) => {
                let give = |run: &mut Run| value.as_ref().map_or(Some(()), |it| run.give_back(it));
                flow.returns = states(self.fork(paths, frame, nests, give));
            }
            StmtKind::Case(_) => flow.next = paths,
            StmtKind::Break => flow.breaks = paths,
            StmtKind::Continue => flow.continues = paths,
        }
        flow
    }

    fn header(&self, paths: Vec<State>, header: &[Stmt], frame: &Frame, nests: bool) -> Vec<State> {
        header
            .iter()
            .fold(paths, |paths, it| self.bare(paths, it, frame, nests).next)
    }

    /// Whether a statement has image calls, or calls a function that may.
    fn has_sites(&self, stmt: &Stmt, frame: &Frame) -> bool {
        let mut found = false;
        stmt.walk_expressions(&mut |it| {
            let callee = it.call().and_then(|it| it.function);
            found |= self.plan.sites.contains_key(&key(it))
                || callee.is_some_and(|it| self.has_image_work(it));
        });
        found && self.plan.functions.contains_key(&frame.function)
    }

    /// `test` steps a loop and says whether it goes on, given the number of the iteration if that is known.
    fn repeat(
        &self,
        paths: Vec<State>,
        body: &Stmt,
        frame: &Frame,
        test: &dyn Fn(&mut Run, Option<usize>) -> Option<bool>,
    ) -> Flow {
        let iterate = |paths: Vec<State>, iteration: Option<usize>, flow: &mut Flow| {
            let count = paths.len();
            let tested = self.fork(paths, frame, false, |run| test(run, iteration));
            let is_decided = tested.len() <= count;
            let [inside, outside] = split(tested);
            let inner = self.stmt(inside, body, frame);
            flow.next.extend(outside.into_iter().chain(inner.breaks));
            flow.returns.extend(inner.returns);
            (
                merged(inner.next.into_iter().chain(inner.continues)),
                is_decided,
            )
        };
        let has_sites = self.has_sites(body, frame);
        let (mut flow, mut next) = (Flow::default(), paths.clone());
        for iteration in 0..=if has_sites { MOST_UNROLLED } else { 4 } {
            let is_decided;
            (next, is_decided) = iterate(next, Some(iteration), &mut flow);
            if next.is_empty() {
                flow.each(|_| {});
                return flow;
            }
            // Such a loop waits for a frame, or for a key, so its iterations never join.
            if !is_decided || has_sites && next.iter().all(|it| !it.is_open()) && iteration >= 4 {
                break;
            }
        }
        let pause = |mut paths: Vec<State>| {
            paths
                .iter_mut()
                .filter(|_| has_sites)
                .for_each(|it| it.close(Cut::Pause, frame.root));
            merged(paths)
        };
        let mut flow = Flow::default();
        let first = pause(iterate(paths, Some(0), &mut flow).0);
        let second = pause(iterate(first.clone(), None, &mut flow).0);
        // Joining two iterations leaves unknown whatever changes between them.
        let any = pause(iterate(merged(first.into_iter().chain(second)), None, &mut flow).0);
        if flow.next.is_empty() {
            flow.returns.extend(any);
        } else {
            let [_, outside] = split(self.fork(any.clone(), frame, false, |run| test(run, None)));
            // The traces of the last iteration are kept even if it can only be left by a jump.
            flow.next
                .extend(if outside.is_empty() { any } else { outside });
        }
        flow.each(|_| {});
        flow
    }
}

fn is_exit(expr: &Expr) -> bool {
    let call = api::without_casts(expr).call();
    call.is_some_and(|it| ["exit", "std::exit", "_exit"].contains(&&*it.callee.name))
}

impl Run<'_> {
    fn declare(&mut self, variable: Option<VariableId>, value: Option<&Expr>) -> Option<()> {
        let Some(variable) = variable else {
            return value.map_or(Some(()), |it| self.expr(it).map(drop));
        };
        // A static gets its value when it is first looked at.
        if self.unit[variable].owner.is_none() {
            return Some(());
        }
        let place = match value {
            Some(value) => self.expr(value)?,
            None => self.unknown(&self.unit[variable].ty, self.frame.statement),
        };
        self.bind(variable, &place);
        Some(())
    }

    /// Gives a variable or a parameter the object at `place`.
    pub(super) fn bind(&mut self, variable: VariableId, place: &Place) {
        let it = &self.unit[variable];
        let is_own_temporary = matches!(place.root, Root::Temporary(..)) && place.path.is_empty();
        let is_parameter = it
            .owner
            .is_some_and(|owner| self.unit[owner].parameters.contains(&variable));
        let value = match it.is_reference && (is_parameter || !is_own_temporary) {
            true => Value::Pointer(place.clone()),
            false => self.load(place, &it.ty),
        };
        if is_own_temporary && !matches!(value, Value::Pointer(_)) {
            self.state.memory.0.remove(&place.root);
        }
        self.state.memory.0.insert(Root::Variable(variable), value);
    }

    fn give_back(&mut self, value: &Expr) -> Option<()> {
        let place = self.expr(value)?;
        let value = match self.unit[self.frame.function].returns_reference {
            true => Value::Pointer(place),
            false => self.load(&place, &value.ty),
        };
        self.state
            .memory
            .0
            .insert(Root::Returned(self.frame.depth), value);
        Some(())
    }

    fn step_through(
        &mut self,
        range: &Expr,
        variable: Option<VariableId>,
        iteration: Option<usize>,
    ) -> Option<bool> {
        let all = self.expr(range)?;
        let length = match &range.ty {
            Ty::Array(_, length) => Number::Known(*length as f64),
            _ => self.number_at(&all.part(Part::Length)),
        };
        let (goes_on, item) = match (length.known(), iteration) {
            (Some(length), Some(at)) => ((at as f64) < length, Part::Item(at as i64)),
            _ => (
                self.guesses.choose(2) == 0,
                Part::UnknownItem(symbol(self.fresh(range.span))),
            ),
        };
        if let Some(variable) = variable.filter(|_| goes_on) {
            let item = all.part(item);
            let copy = matches!(item.root, Root::Temporary(..))
                .then(|| self.load(&item, &self.unit[variable].ty));
            let place = copy.map_or(item, |it| self.temporary(it));
            self.bind(variable, &place);
        }
        Some(goes_on)
    }

    /// The label that a switch goes to.
    fn case(&mut self, value: &Expr, labels: &[f64]) -> Option<Option<f64>> {
        let value = self.number(value)?;
        let mut labels = labels.to_vec();
        labels.sort_by_key(|&it| value.guess() != Some(it));
        for label in labels {
            let is_equal = self.compare("==", value, Number::Known(label))?;
            if self.truth(is_equal)? {
                return Some(Some(label));
            }
        }
        Some(None)
    }
}
