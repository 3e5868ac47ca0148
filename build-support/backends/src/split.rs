//! Cuts a graph into passes over whole images, where a measure, a reconstruction or a loop needs
//! one to have ended.

use std::collections::{BTreeMap, BTreeSet};

use super::converge::{self, Convergence};
use super::phases::{Blocks, closure};
use freia_graph::{Combine, Core, Extent, Id, ImageType, LoopId, Op, Prim, Taps};

/// Where a whole image is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlaneLocation {
    Parameter(usize),
    Frame(usize),
}

/// Image operations of one extent that need nothing but rows of each other.
#[derive(Debug)]
pub struct Pass {
    pub extent: Extent,
    pub reads: Vec<(Id, PlaneLocation)>,
    /// Operands first. Reductions are included, and so are loads of one channel among several.
    pub nodes: Vec<Id>,
    pub writes: Vec<(Id, PlaneLocation)>,
}

impl Pass {
    pub fn stores(&self) -> bool {
        let is_store =
            |(_, place): &(Id, PlaneLocation)| matches!(place, PlaneLocation::Parameter(_));
        self.writes.iter().any(is_store)
    }
}

/// An image slot of a loop: the body reads `current` and writes `next`, then the two swap.
#[derive(Clone, Copy, Debug)]
pub struct Swap {
    pub current: usize,
    pub next: usize,
}

#[derive(Debug)]
pub struct PassLoop {
    pub node: Id,
    pub swaps: Vec<Swap>,
    pub body: Vec<Step>,
    /// With the frame of the marker and the place of the mask.
    pub convergence: Option<(Convergence, usize, PlaneLocation)>,
}

#[derive(Debug)]
pub enum Step {
    /// Any scalar or table, but a constant or a reduction.
    Scalar(Id),
    Pass(Pass),
    /// The frame holds the marker before, and the node after.
    Reconstruct {
        node: Id,
        frame: usize,
        mask: PlaneLocation,
    },
    Loop(PassLoop),
}

/// The passes that store come last, with only scalars after them.
#[derive(Debug)]
pub struct SplitGraph {
    pub steps: Vec<Step>,
    pub frames: Vec<ImageType>,
}

/// Reading a frame, and keeping one for a later pass, in pointwise operations.
const READ_COST: usize = 6;
const KEEP_COST: usize = 28;

pub fn split(graph: &Core) -> SplitGraph {
    let inputs = graph.ids().filter_map(|id| match graph[id].op {
        Op::Load(load) if load.is_whole() => Some((id, PlaneLocation::Parameter(load.image))),
        _ => None,
    });
    let mut splitter = Splitter {
        graph,
        blocks: Blocks::new(graph, BTreeSet::new()),
        places: inputs.collect(),
        frames: vec![],
    };
    let stores = graph.stores.iter();
    let writes = stores.map(|store| (store.value, PlaneLocation::Parameter(store.image)));
    SplitGraph {
        steps: splitter.block(None, writes.collect(), &graph.results),
        frames: splitter.frames,
    }
}

struct Splitter<'a> {
    graph: &'a Core,
    blocks: Blocks<'a>,
    places: BTreeMap<Id, PlaneLocation>,
    frames: Vec<ImageType>,
}

impl Splitter<'_> {
    fn is_image(&self, id: Id) -> bool {
        self.graph[id].ty.image().is_some()
    }

    fn new_frame(&mut self, like: Id) -> usize {
        self.frames.extend(self.graph[like].ty.image());
        self.frames.len() - 1
    }

    /// The nodes computed on the way to `roots`, and those read from a place.
    fn cone(&self, roots: Vec<Id>) -> BTreeSet<Id> {
        closure(roots, |id| match self.places.contains_key(&id) {
            true => vec![],
            false => self.blocks.image_operands(id),
        })
    }

    fn block(
        &mut self,
        owner: Option<LoopId>,
        last: Vec<(Id, PlaneLocation)>,
        scalars: &[Id],
    ) -> Vec<Step> {
        let written = || last.iter().map(|&(id, _)| id);
        let (phases, mut rest) = self
            .blocks
            .phases(owner, written().chain(scalars.to_vec()).collect());
        let mut steps = vec![];
        for (at, phase) in phases.iter().enumerate() {
            steps.extend(phase.scalars.iter().copied().map(Step::Scalar));
            if at + 1 == phases.len() {
                let measures = std::mem::take(&mut rest.measures);
                steps.extend(self.passes(last.clone(), measures, vec![]));
                break;
            }
            let (mut writes, mut whole) = (vec![], vec![]);
            let barriers: Vec<Vec<usize>> = (phase.barriers.iter())
                .map(|&barrier| self.prepare(barrier, &mut writes, &mut whole))
                .collect();
            let later = phases[at + 1..].iter();
            let later = later.flat_map(|phase| phase.measures.iter().chain(&phase.barriers));
            let later = later.flat_map(|&id| self.blocks.image_operands(id));
            let later = later.chain(written()).collect();
            let passes =
                self.passes_with(writes, &whole, &phase.measures, later, &mut rest.measures);
            steps.extend(passes);
            for (&barrier, frames) in phase.barriers.iter().zip(barriers) {
                steps.push(self.barrier(barrier, &frames));
            }
        }
        steps.extend(rest.scalars.into_iter().map(Step::Scalar));
        steps
    }

    /// Asks for what a barrier needs: a frame of its own for each image that it changes, which it
    /// returns, and a place for each that it only reads.
    fn prepare(
        &mut self,
        barrier: Id,
        writes: &mut Vec<(Id, PlaneLocation)>,
        whole: &mut Vec<Id>,
    ) -> Vec<usize> {
        let graph = self.graph;
        let args = &graph[barrier].args;
        let (changed, read) = match graph[barrier].op {
            Op::Loop(_) => (
                graph.firsts_and_nexts(barrier).0,
                self.blocks.invariants(barrier),
            ),
            _ => (&args[..1], vec![args[1]]),
        };
        whole.extend(read.into_iter().filter(|&id| self.is_image(id)));
        let changed = changed.iter().filter(|&&id| graph[id].ty.image().is_some());
        let frame = |&id| {
            let frame = self.new_frame(id);
            writes.push((id, PlaneLocation::Frame(frame)));
            frame
        };
        changed.map(frame).collect()
    }

    fn barrier(&mut self, node: Id, frames: &[usize]) -> Step {
        let graph = self.graph;
        let args = &graph[node].args;
        let Op::Loop(own) = graph[node].op else {
            let (frame, mask) = (frames[0], self.places[&args[1]]);
            self.places.insert(node, PlaneLocation::Frame(frame));
            return Step::Reconstruct { node, frame, mask };
        };
        let next = graph.firsts_and_nexts(node).1;
        let slots = (0..next.len()).filter(|&slot| self.is_image(next[slot]));
        let current: BTreeMap<usize, usize> = slots.zip(frames.iter().copied()).collect();
        let outside = self.places.clone();
        for id in graph.ids() {
            if let Op::Carried { of, slot } = graph[id].op
                && let Some(&frame) = current.get(&slot).filter(|_| of == own)
            {
                self.places.insert(id, PlaneLocation::Frame(frame));
            }
        }
        let (mut swaps, mut writes) = (vec![], vec![]);
        for (&slot, &current) in &current {
            if graph[next[slot]].op != (Op::Carried { of: own, slot }) {
                let frame = self.new_frame(next[slot]);
                writes.push((next[slot], PlaneLocation::Frame(frame)));
                swaps.push(Swap {
                    current,
                    next: frame,
                });
            }
        }
        let scalars: Vec<Id> = next
            .iter()
            .copied()
            .filter(|&id| !self.is_image(id))
            .collect();
        let body = self.block(Some(own), writes, &scalars);
        self.places = outside;
        for exit in graph.users(node) {
            if let Op::Exit(slot) = graph[exit].op
                && let Some(&frame) = current.get(&slot)
            {
                self.places.insert(exit, PlaneLocation::Frame(frame));
            }
        }
        let convergence = converge::recognise(graph, node)
            .and_then(|found| Some((found, current[&found.slot], *self.places.get(&found.mask)?)));
        Step::Loop(PassLoop {
            node,
            swaps,
            body,
            convergence,
        })
    }

    /// What it costs to compute a node again from the images that have a place.
    fn cost(&self, id: Id) -> usize {
        let cost = |id: Id| match self.graph[id].op {
            _ if self.places.contains_key(&id) => READ_COST,
            _ if self.graph.is_intermediate(id) => 0,
            Op::Load(_) => READ_COST,
            Op::Map(Prim::Div | Prim::Log2 | Prim::Sqrt) | Op::Lookup => 4,
            Op::Window(it)
                if it.taps == Taps::Element
                    && it.combine != Combine::Median
                    && self.graph.as_constant(self.graph[id].args[2]) == Some(1) =>
            {
                8
            }
            Op::Window(_) => 24,
            _ => 1,
        };
        self.cone(vec![id]).into_iter().map(cost).sum()
    }

    /// Whether a plane is in `cone`, or is a step of a call whose operands are.
    fn is_at_hand(&self, id: Id, cone: &BTreeSet<Id>) -> bool {
        let is_ready =
            |&arg: &Id| self.graph.as_constant(arg).is_some() || self.is_at_hand(arg, cone);
        cone.contains(&id)
            || self.graph.is_intermediate(id) && self.graph[id].args.iter().all(is_ready)
    }

    /// The passes of a phase that is not the last. Each of `whole` gets a place. So does what
    /// `later` needs of this phase, if that is cheaper than computing it again. Any of `optional`
    /// whose operands are at hand is measured too.
    fn passes_with(
        &mut self,
        mut writes: Vec<(Id, PlaneLocation)>,
        whole: &[Id],
        measures: &[Id],
        mut later: Vec<Id>,
        optional: &mut Vec<Id>,
    ) -> Vec<Step> {
        let mut measures = measures.to_vec();
        let unplaced = whole.iter().filter(|id| !self.places.contains_key(id));
        let unplaced: BTreeSet<Id> = unplaced.copied().collect();
        let roots = writes.iter().map(|&(id, _)| id).chain(unplaced.clone());
        let cone = self.cone(roots.chain(measures.clone()).collect());
        let at_hand = |id: &mut Id| self.is_at_hand(self.graph[*id].args[0], &cone);
        measures.extend(optional.extract_if(.., at_hand));

        later.extend(optional.iter().copied());
        let stops = |id: Id| cone.contains(&id) || self.places.contains_key(&id);
        let needed = closure(later, |id| {
            if stops(id) {
                vec![]
            } else {
                self.blocks.image_operands(id)
            }
        });
        let mut kept = vec![];
        for id in cone {
            let is_costly = || needed.contains(&id) && self.cost(id) > KEEP_COST;
            if !self.places.contains_key(&id) && (unplaced.contains(&id) || is_costly()) {
                let frame = PlaneLocation::Frame(self.new_frame(id));
                self.places.insert(id, frame);
                writes.push((id, frame));
                kept.push(id);
            }
        }
        self.passes(writes, measures, kept)
    }

    /// One pass for each extent. They compute `kept` too, which already have their places.
    fn passes(
        &self,
        writes: Vec<(Id, PlaneLocation)>,
        measures: Vec<Id>,
        kept: Vec<Id>,
    ) -> Vec<Step> {
        let graph = self.graph;
        let is_read = |id: &Id| self.places.contains_key(id) && !kept.contains(id);
        let extent = |id: Id| {
            let image = graph[id]
                .ty
                .image()
                .or_else(|| graph[graph[id].args[0]].ty.image());
            image.map(|image| image.extent)
        };
        let roots = writes.iter().map(|&(id, _)| id).chain(measures).collect();
        let all = closure(roots, |id| {
            if is_read(&id) {
                vec![]
            } else {
                self.blocks.image_operands(id)
            }
        });
        let extents: BTreeSet<Extent> = all.iter().filter_map(|&id| extent(id)).collect();
        let pass = |own: Extent| {
            let here = |id: &Id| extent(*id) == Some(own);
            let (reads, nodes): (Vec<Id>, _) = all.iter().copied().filter(here).partition(is_read);
            Pass {
                extent: own,
                reads: reads.into_iter().map(|id| (id, self.places[&id])).collect(),
                nodes,
                writes: writes.iter().copied().filter(|(id, _)| here(id)).collect(),
            }
        };
        let mut passes: Vec<Pass> = extents.into_iter().map(pass).collect();
        passes.sort_by_key(Pass::stores);
        passes.into_iter().map(Step::Pass).collect()
    }
}
