//! One path through a function: its memory, the calls that wait on it, and the traces that it has had.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use freia_graph::Span;

use super::memory::{Memory, Part, Place, Root};
use super::{Frame, Predicted};
use crate::frontend::cpp::tree::{FunctionId, Unit, VariableId};
use crate::library::opencv::{Declined, Gain, Recording};
use crate::region::{Reason, Refusal};
use crate::trace::plan::Dead;

/// At most this many paths are followed at once.
const MOST_PATHS: usize = 24;

/// The calls that wait, with what the recorder knows of their buffers.
#[derive(Clone, Default)]
pub struct Waiting {
    pub recording: Recording,
    /// The statements of the outermost function that they are made in.
    pub span: Span,
    pub new: BTreeSet<u64>,
    pub foreign: BTreeSet<u64>,
    pub discarded: BTreeSet<u64>,
}

/// Why the waiting calls are run.
#[derive(Clone)]
pub enum Cut {
    /// The next calls belong with them: a loop comes round, or a call has measured before it writes.
    Pause,
    /// Nothing that the program could change.
    End,
    Obstacle(Refusal),
}

#[derive(Clone, Default)]
pub struct State {
    pub memory: Memory,
    pub waiting: Rc<Waiting>,
    /// The truth of the conditions that were decided, by their symbols.
    pub facts: BTreeMap<u64, bool>,
    /// How often each place in the text has made something.
    pub visits: BTreeMap<usize, u32>,
    /// The symbols of the widths and heights that were read from images.
    pub sizes: BTreeSet<u64>,
    /// For each function, its local images that have escaped.
    pub escaped: BTreeMap<FunctionId, u64>,
    /// How far its guesses are from the likeliest.
    pub penalty: u32,
    pub traces: Vec<Rc<Predicted>>,
    /// Why calls run in the library.
    pub remarks: BTreeMap<Span, Refusal>,
    /// The calls since the last cut that was no pause, and the traces of those if they are too few.
    calls_before: usize,
    too_few: Vec<Rc<Predicted>>,
    /// The last trace and the obstacle that ended it, if no call has followed yet.
    last_cut: Option<(Rc<Predicted>, Refusal)>,
    /// The obstacle just before the waiting calls.
    cut_before: Option<Refusal>,
}

impl State {
    pub fn is_open(&self) -> bool {
        !self.waiting.recording.steps.is_empty()
    }

    pub(super) fn discard(&mut self, dead: &[Dead], unit: &Unit, frame: &Frame) {
        let escaped = self.escaped.get(&frame.function).copied().unwrap_or(0);
        let place = |variable: VariableId| match unit[variable].is_field {
            true => frame.this.part(Part::Field(variable)),
            false => Root::Variable(variable).into(),
        };
        let places = dead.iter().filter(|it| it.bit & escaped == 0);
        let places = Vec::from_iter(places.map(|it| (place(it.variable), it.may_be_shared)));
        self.discard_places(&places);
    }

    /// Each place comes with whether its buffer may be shared.
    pub fn discard_places(&mut self, places: &[(Place, bool)]) {
        let (mut headers, mut unshared) = (BTreeMap::<u64, usize>::new(), Vec::new());
        for (place, may_be_shared) in places {
            self.memory.get(place).into_iter().for_each(|value| {
                value.for_images(&mut |it| {
                    let counts = !it.is_window()
                        && (!may_be_shared || self.waiting.new.contains(&it.buffer));
                    *headers.entry(it.buffer).or_default() += usize::from(counts);
                    unshared.extend((!may_be_shared).then_some(it.buffer));
                });
            });
        }
        headers.retain(|&buffer, count| self.memory.holders(buffer) == *count);
        if self.is_open() && !headers.is_empty() {
            let waiting = Rc::make_mut(&mut self.waiting);
            // What a member or a static starts with is otherwise taken to have headers elsewhere.
            (waiting.foreign).retain(|it| !unshared.contains(it) || !headers.contains_key(it));
            waiting.discarded.extend(headers.into_keys());
        }
    }

    /// Notes that an image call follows whatever cut the last ones.
    pub fn note_call(&mut self) {
        let Some((last, why)) = self.last_cut.take() else {
            return;
        };
        _ = last.cut.set(why.clone());
        let remark = self.remarks.get_mut(&last.trace.steps[0].origin);
        if let Some(remark) = remark.filter(|it| it.reason == Reason::Alone) {
            *remark = why.clone();
        }
        self.cut_before = Some(why);
    }

    /// Runs the waiting calls, whose function is `root`.
    pub fn close(&mut self, cut: Cut, root: FunctionId) {
        let last = self.is_open().then(|| self.finish(root)).flatten();
        if self.calls_before > 1 {
            self.traces.append(&mut self.too_few);
        }
        if matches!(cut, Cut::Pause) {
            return;
        }
        for alone in std::mem::take(&mut self.too_few) {
            let call = alone.trace.steps[0].origin;
            let why = self.cut_before.clone().unwrap_or(Reason::Alone.at(call));
            self.remarks.entry(call).or_insert(why);
        }
        (self.calls_before, self.cut_before) = (0, None);
        if let (Cut::Obstacle(why), Some(last)) = (cut, last) {
            self.last_cut = Some((last, why));
        }
    }

    fn finish(&mut self, root: FunctionId) -> Option<Rc<Predicted>> {
        let waiting = Rc::unwrap_or_clone(std::mem::take(&mut self.waiting));
        let steps = &waiting.recording.steps;
        let calls = Vec::from_iter(steps.iter().map(|it| it.origin));
        // The measure in front of a call is not a call itself.
        let counted = steps.iter().filter(|it| it.site % 2 == 0);
        // One that gains is worth a helper even alone.
        self.calls_before += counted
            .map(|it| 1 + usize::from(it.gain >= Gain::Likely))
            .sum::<usize>();
        let is_live = |it: u64| {
            waiting.foreign.contains(&it)
                || !waiting.discarded.contains(&it) && self.memory.holders(it) > 0
        };
        match waiting.recording.finish(is_live) {
            Ok(trace) => self.too_few.push(Rc::new(Predicted {
                trace,
                root,
                span: waiting.span,
                penalty: self.penalty,
                cut: OnceCell::new(),
            })),
            Err(declined) => {
                let remarks = calls.into_iter().map(|it| (it, reason(declined).at(it)));
                self.remarks.extend(remarks);
                return None;
            }
        }
        self.too_few.last().cloned()
    }

    fn join(&self, other: &State) -> Option<State> {
        let [one, two] = [&self.waiting, &other.waiting];
        (one.recording.is_like(&two.recording) && one.discarded == two.discarded).then_some(())?;
        let held = Vec::from_iter(one.recording.buffers().map(|(buffer, _)| buffer));
        let (best, worst) = if other.penalty < self.penalty {
            (other, self)
        } else {
            (self, other)
        };
        let mut joined = State {
            memory: best.memory.join(&worst.memory, &held)?,
            ..best.clone()
        };
        joined
            .facts
            .retain(|symbol, truth| worst.facts.get(symbol) == Some(truth));
        for (&place, &count) in &worst.visits {
            let own = joined.visits.entry(place).or_default();
            *own = count.max(*own);
        }
        worst
            .escaped
            .iter()
            .for_each(|(&id, bits)| *joined.escaped.entry(id).or_default() |= bits);
        joined.sizes.extend(&worst.sizes);
        joined.calls_before = joined.calls_before.max(worst.calls_before);
        for (own, more) in [
            (&mut joined.traces, &worst.traces),
            (&mut joined.too_few, &worst.too_few),
        ] {
            let new = Vec::from_iter(
                more.iter()
                    .filter(|it| !own.iter().any(|known| Rc::ptr_eq(known, it)))
                    .cloned(),
            );
            own.extend(new);
        }
        for (call, why) in &worst.remarks {
            joined.remarks.entry(*call).or_insert_with(|| why.clone());
        }
        Some(joined)
    }
}

pub fn reason(declined: Declined) -> Reason {
    match declined {
        Declined::Throws => Reason::AlwaysFails,
        Declined::Overlaps => Reason::Overlaps,
        Declined::Unsupported(what) => Reason::UnsupportedCall(what),
    }
}

/// Joins the paths on which the same calls wait, and keeps the likeliest.
pub fn merged(all: impl IntoIterator<Item = State>) -> Vec<State> {
    let mut kept = Vec::<State>::new();
    for state in all {
        match kept
            .iter()
            .enumerate()
            .find_map(|(at, it)| Some((at, it.join(&state)?)))
        {
            Some((at, joined)) => kept[at] = joined,
            None => kept.push(state),
        }
    }
    kept.sort_by_key(|it| it.penalty);
    kept.truncate(MOST_PATHS);
    kept
}
