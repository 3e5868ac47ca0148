//! If-conversion of a branch on a measure: both sides are computed, and each pixel is selected.
//!
//! The alternative is to end the segment, and to run only one side in the next. That is as fast or
//! faster, unless it has to allocate an image which is cheaper to compute again. So only then are the
//! sides selected.

use std::collections::{BTreeMap, BTreeSet};

use super::loops::Checkpoint;
use crate::ir::Ty;
use crate::region::eval::memory::MemoryCell;
use crate::region::eval::{EvalResult, Evaluator, Stop};
use crate::region::place::{Place, Symbolic};
use crate::region::{Reason, limits};
use freia_graph::{Footprint, Id, Op, Span};

/// What one side has done.
struct Side {
    value: Symbolic,
    cells: BTreeMap<Place, MemoryCell>,
    /// The objects that it is the first to access. The guards read them whichever side is taken.
    accessed: BTreeSet<Place>,
    clock: usize,
}

impl Evaluator<'_> {
    /// Runs both sides from `start`, and selects side 0 where `condition` holds.
    pub(super) fn select_sides(
        &mut self,
        branch: Span,
        condition: Id,
        start: &Checkpoint,
        run: impl Fn(&mut Self, usize) -> EvalResult<Symbolic>,
    ) -> EvalResult<Symbolic> {
        self.roll_back(start);
        let (clock, first_node) = (self.images.clock(), self.path.graph.ids().count());
        let one = self.run_side(start, |this| run(this, 0))?;
        self.images.set_clock(clock);
        let other = self.run_side(start, |this| run(this, 1))?;
        self.images.set_clock(one.clock.max(other.clock));
        self.images.wait_for_all_guards(&self.path, clock);
        let operations = self.count.operations() - start.count.operations();
        let inputs = [&one, &other].map(|side| {
            let values = side.cells.values().map(|it| &it.value);
            let nodes = values.chain(side.value.leaves()).filter_map(Symbolic::node);
            self.pointwise_inputs(nodes.collect(), first_node)
        });
        let spared = match inputs {
            [Some(one), Some(other)] if one == other => self.spared_images(one),
            _ => vec![],
        };
        if one.accessed != other.accessed
            || operations > limits::SELECTED_OPERATIONS
            || spared.is_empty()
        {
            return Err(self.path.unknown_on_entry());
        }
        self.spared
            .extend(spared.into_iter().map(|it| (it, branch)));
        self.memory.live_ins.accessed = one.accessed;
        for place in BTreeSet::from_iter(one.cells.keys().chain(other.cells.keys())) {
            let cells = [&one.cells, &other.cells].map(|it| it.get(place).cloned());
            self.select_cell(condition, place, cells)?;
        }
        self.select_value(condition, one.value, other.value)
    }

    /// Runs a side as if it were sure to be taken, and then undoes its writes.
    fn run_side(
        &mut self,
        start: &Checkpoint,
        run: impl FnOnce(&mut Self) -> EvalResult<Symbolic>,
    ) -> EvalResult<Side> {
        let (locals, images) = (self.memory.local_count(), self.images.count());
        let accessed = self.memory.live_ins.accessed.clone();
        let value = run(self)?;
        if *self.stack.pending() != start.stack.pending
            || self.effects.has_deferred_since(start.effects)
        {
            return Err(self.path.unknown_on_entry());
        }
        let cells = &mut self.memory.cells;
        let changed = cells
            .changes_since(start.memory_time)
            .into_iter()
            .map(|it| it.place);
        let lasting = changed.filter(|place| place.is_older_than(locals, images));
        let written = lasting
            .filter_map(|it| Some((it.clone(), cells.get(&it)?.clone())))
            .collect();
        cells.undo_to(start.memory_time);
        Ok(Side {
            value,
            cells: written,
            accessed: std::mem::replace(&mut self.memory.live_ins.accessed, accessed),
            clock: self.images.clock(),
        })
    }

    /// The images that some values are computed from: inputs, and nodes before `first_node`. `None`
    /// unless that takes a few operations on single pixels.
    fn pointwise_inputs(&self, mut pending: Vec<Id>, first_node: usize) -> Option<BTreeSet<Id>> {
        let graph = &self.path.graph;
        let (mut seen, mut inputs, mut operations) = (BTreeSet::new(), BTreeSet::new(), 0);
        while let Some(id) = pending.pop() {
            let node = &graph[id];
            if id.index() < first_node || matches!(node.op, Op::Input(_)) {
                inputs.extend(node.ty.image().map(|_| id));
            } else if seen.insert(id) {
                match node.op.describe().footprint {
                    Footprint::None if node.ty.scalar().is_some() => {}
                    Footprint::Pixel => operations += 1,
                    _ => return None,
                }
                pending.extend(&node.args);
            }
        }
        (1..=limits::SELECTED_OPERATIONS)
            .contains(&operations)
            .then_some(inputs)
    }

    /// Those of the sides' inputs that the segment has computed, if all are cheap and in new images.
    fn spared_images(&self, inputs: BTreeSet<Id>) -> Vec<Id> {
        let is_computed = |id: &Id| !matches!(self.path.graph[*id].op, Op::Input(_));
        let computed = Vec::from_iter(inputs.into_iter().filter(is_computed));
        let mut cells = self.memory.cells.iter().filter(|it| it.0.is_external());
        let has_room = cells.any(|it| it.1.value.node().is_some_and(|id| computed.contains(&id)));
        match self.pointwise_inputs(computed.clone(), 0) {
            Some(_) if !has_room => computed,
            _ => vec![],
        }
    }

    /// Refuses a branch that spares no image after all, since the segment stores it.
    pub(in crate::region::eval) fn check_spared_images(&self) -> EvalResult<()> {
        let is_stored = |id: Id| self.path.graph.stores.iter().any(|it| it.value == id);
        match self.spared.iter().find(|it| is_stored(it.0)) {
            Some(&(_, branch)) => Err(Stop::Refused(Reason::MeasureDecides.at(branch))),
            None => Ok(()),
        }
    }

    fn select_cell(
        &mut self,
        condition: Id,
        place: &Place,
        cells: [Option<MemoryCell>; 2],
    ) -> EvalResult<()> {
        // The order of the stores would depend on the side.
        if !place.is_pixels()
            && !self
                .memory
                .aliasing
                .possible_aliases(&self.path, place)
                .is_empty()
        {
            return Err(self.path.unknown_on_entry());
        }
        let sample = cells.iter().flatten().next().map(|it| it.value.clone());
        let [one, other] =
            cells.map(
                |cell| match (cell.as_ref().or(self.memory.cells.get(place)), &sample) {
                    (Some(cell), _) => Ok((cell.value.clone(), cell.when)),
                    (None, &Some(Symbolic::Int(like))) => {
                        let ty = Ty::Int(self.path.graph.int(like));
                        let old = self.memory.current(&mut self.path, place, &ty)?;
                        Ok((old, self.path.graph.truth(false)))
                    }
                    // Pixels that the program does not write must not be stored, even unchanged.
                    _ => Err(self.path.unknown_on_entry()),
                },
            );
        let (one, other) = (one?, other?);
        let value = self.select_value(condition, one.0, other.0)?;
        let when = self.path.graph.select(condition, one.1, other.1);
        self.memory.cells.set(place.clone(), value, when);
        Ok(())
    }

    fn select_value(
        &mut self,
        condition: Id,
        one: Symbolic,
        other: Symbolic,
    ) -> EvalResult<Symbolic> {
        match (one, other) {
            (Symbolic::Image(one), Symbolic::Image(other)) if one != other => {
                self.images.require_same_shape(&mut self.path, one, other)?;
                Ok(Symbolic::Image(self.select_node(condition, [one, other])))
            }
            (one, other) => self.path.merge(condition, one, other),
        }
    }
}
