//! Predicts the sequences of calls that will wait together, by running functions on guesses.
//!
//! It follows the plan, as the program will. A wrong guess costs only speed: the recorder compares
//! each call with the traces, and replays what matches none.

mod calls;
mod deferred;
mod expr;
mod flow;
mod folding;
mod images;
mod memory;
mod numbers;
mod state;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use freia_graph::Span;

use self::memory::{Place, Root, Value, symbol};
use self::state::{Cut, State};
use super::Source;
use super::plan::Plan;
use crate::frontend::cpp::tree::{FunctionId, Ty, Unit};
use crate::library::opencv::{Trace, api};
use crate::region::Refusal;

/// One function is given up after this many runs of expressions.
const MOST_RUNS: usize = 20_000;

/// One expression is run for at most this many combinations of guesses.
const MOST_GUESSES: usize = 96;

pub struct Predicted {
    pub trace: Trace,
    /// The function that it starts and ends in, and the statements of that which make its calls.
    pub root: FunctionId,
    pub span: Span,
    /// How unlikely the guesses are that lead to it.
    pub penalty: u32,
    /// What keeps the next image calls from joining it.
    pub cut: OnceCell<Refusal>,
}

#[derive(Default)]
pub struct Prediction {
    pub traces: Vec<Rc<Predicted>>,
    /// Why calls run in the library, on the likeliest path on which they do.
    pub remarks: BTreeMap<Span, Refusal>,
    /// The functions that were run.
    pub reached: BTreeSet<FunctionId>,
}

struct Predictor<'a> {
    unit: &'a Unit,
    plan: &'a Plan<'a>,
    source: Source<'a>,
    runs: Cell<usize>,
    reached: RefCell<BTreeSet<FunctionId>>,
}

/// One call of a function.
#[derive(Clone)]
struct Frame {
    function: FunctionId,
    this: Place,
    depth: usize,
    /// The function that runs the waiting calls when it returns, and its statement that is running.
    root: FunctionId,
    statement: Span,
}

/// Which choice was taken, and of how many.
type Guess = (usize, usize);

/// The guesses of one run of an expression. Each run repeats those of the last but for the final one.
#[derive(Default)]
struct Guesses {
    made: Vec<Guess>,
    used: usize,
    /// The ways in which callees have returned, by the call and the guesses before it.
    returns: HashMap<(usize, Vec<Guess>), Rc<Vec<State>>>,
}

impl Guesses {
    fn choose(&mut self, count: usize) -> usize {
        if self.used == self.made.len() {
            self.made.push((0, count));
        }
        self.used += 1;
        self.made[self.used - 1].0
    }

    /// Moves on to the next combination, if there is one.
    fn advance(&mut self) -> bool {
        self.made.truncate(std::mem::take(&mut self.used));
        while let Some((taken, count)) = self.made.pop() {
            if taken + 1 < count {
                self.made.push((taken + 1, count));
                return true;
            }
        }
        false
    }
}

/// One run of an expression. A step gives `None` if the path throws.
struct Run<'a> {
    predictor: &'a Predictor<'a>,
    unit: &'a Unit,
    frame: &'a Frame,
    state: State,
    guesses: &'a mut Guesses,
    temporaries: usize,
    /// Calls go on waiting in the statement's callees.
    nests: bool,
}

pub fn predict(unit: &Unit, plan: &Plan, source: Source, root: FunctionId) -> Prediction {
    let runs = Cell::new(0);
    let predictor = Predictor {
        unit,
        plan,
        source,
        runs,
        reached: RefCell::default(),
    };
    let frame = Frame {
        function: root,
        this: Root::Outside(0).into(),
        depth: 0,
        root,
        statement: unit[root].span,
    };
    let mut prediction = Prediction::default();
    for mut state in predictor.function(vec![State::default()], &frame) {
        state.close(Cut::End, root);
        prediction.traces.extend(state.traces);
        for (call, why) in state.remarks {
            prediction.remarks.entry(call).or_insert(why);
        }
    }
    prediction.reached = predictor.reached.take();
    prediction
}

impl Predictor<'_> {
    /// Runs `step` on each path, once for each combination of the guesses that it makes.
    fn fork<T>(
        &self,
        paths: Vec<State>,
        frame: &Frame,
        nests: bool,
        step: impl Fn(&mut Run) -> Option<T>,
    ) -> Vec<(State, T)> {
        let mut outcomes = Vec::new();
        for state in paths {
            let mut guesses = Guesses::default();
            for _ in 0..MOST_GUESSES.min(MOST_RUNS.saturating_sub(self.runs.get())) {
                self.runs.set(self.runs.get() + 1);
                let mut run = Run {
                    predictor: self,
                    unit: self.unit,
                    frame,
                    state: state.clone(),
                    guesses: &mut guesses,
                    temporaries: 0,
                    nests,
                };
                if let Some(outcome) = step(&mut run) {
                    let is_own = |root: &Root| matches!(root, Root::Temporary(depth, _) if *depth == frame.depth);
                    run.state.memory.0.retain(|root, _| !is_own(root));
                    outcomes.push((run.state, outcome));
                }
                if !guesses.advance() {
                    break;
                }
            }
        }
        outcomes
    }
}

impl Run<'_> {
    /// One of some guesses, each less likely than the last.
    fn guess(&mut self, count: usize) -> usize {
        let taken = self.guesses.choose(count);
        self.state.penalty += taken as u32;
        taken
    }

    /// A symbol for something that the text at `at` makes.
    fn fresh(&mut self, at: Span) -> u64 {
        let visits = self.state.visits.entry(at.end).or_default();
        *visits += 1;
        symbol((at, *visits))
    }

    fn temporary(&mut self, value: Value) -> Place {
        self.temporaries += 1;
        let root = Root::Temporary(self.frame.depth, self.temporaries);
        self.state.memory.0.insert(root, value);
        root.into()
    }

    fn unknown(&mut self, ty: &Ty, at: Span) -> Place {
        let value = Value::unknown(ty, self.fresh(at));
        self.temporary(value)
    }

    fn load(&mut self, place: &Place, ty: &Ty) -> Value {
        let value = (self.state.memory).entry(place, |symbol| Value::unknown(ty, symbol));
        // It was made up when its type was not known.
        if let Value::Object(symbol, _) = *value
            && (api::is_image(ty) || ty.is_number())
        {
            *value = Value::unknown(ty, symbol);
        }
        value.clone()
    }

    fn close(&mut self, cut: Cut) {
        self.state.close(cut, self.frame.root);
    }
}
