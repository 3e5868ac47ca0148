//! Sorts a graph's nodes by loop, and by the measures and whole images that they wait for.

use std::collections::{BTreeMap, BTreeSet};

use freia_graph::{Graph, Id, LoopId, Op, Type};

/// `roots` and all that `operands` leads to from them.
pub fn closure(roots: Vec<Id>, mut operands: impl FnMut(Id) -> Vec<Id>) -> BTreeSet<Id> {
    let (mut pending, mut found) = (roots, BTreeSet::new());
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(operands(id));
        }
    }
    found
}

/// What the passes of one phase must do, and what waits for them.
#[derive(Default)]
pub struct Phase {
    /// Tables too.
    pub scalars: Vec<Id>,
    pub measures: Vec<Id>,
    pub barriers: Vec<Id>,
}

/// A graph as blocks: the body of each loop, and what is outside them all.
pub struct Blocks<'a> {
    graph: &'a Graph,
    /// The innermost loop around each node.
    owners: Vec<Option<LoopId>>,
    /// The operations that need whole images, besides loops and reconstructions.
    barriers: BTreeSet<Id>,
}

impl<'a> Blocks<'a> {
    pub fn new(graph: &'a Graph, barriers: BTreeSet<Id>) -> Self {
        let owners = graph.enclosing_loops().into_iter();
        Blocks {
            graph,
            owners: owners.map(|around| around.last().copied()).collect(),
            barriers,
        }
    }

    pub fn owner(&self, id: Id) -> Option<LoopId> {
        self.owners[id.index()]
    }

    /// What a loop's body takes from outside it.
    pub fn invariants(&self, node: Id) -> Vec<Id> {
        let Op::Loop(own) = self.graph[node].op else {
            return vec![];
        };
        let inside = |id: Id| self.owners[id.index()] >= Some(own);
        let operands = |id: Id| {
            if inside(id) {
                self.graph[id].args.clone()
            } else {
                vec![]
            }
        };
        let used = closure(self.graph.firsts_and_nexts(node).1.to_vec(), operands);
        used.into_iter().filter(|&id| !inside(id)).collect()
    }

    fn operands(&self, id: Id) -> Vec<Id> {
        match self.graph[id].op {
            Op::Loop(_) => [self.graph.firsts_and_nexts(id).0, &self.invariants(id)].concat(),
            _ => self.graph[id].args.clone(),
        }
    }

    pub fn image_operands(&self, id: Id) -> Vec<Id> {
        let operands = self.operands(id).into_iter();
        operands
            .filter(|&arg| self.graph[arg].ty.image().is_some())
            .collect()
    }

    /// Sorts a block's nodes into phases. Also returns those that no image waits for.
    pub fn phases(&self, owner: Option<LoopId>, roots: Vec<Id>) -> (Vec<Phase>, Phase) {
        let graph = self.graph;
        let owned = |id: Id| self.owners[id.index()] == owner;
        let is_number = |id: Id| matches!(graph[id].ty, Type::Scalar(_) | Type::Table(_));
        let operands = |id: Id| if owned(id) { self.operands(id) } else { vec![] };
        let mut nodes = closure(roots, operands);
        nodes.retain(|&id| owned(id) && graph.as_constant(id).is_none());
        let images = nodes.iter().filter(|&&id| !is_number(id));
        let urgent = closure(images.copied().collect(), operands);

        let (mut phases, mut rest) = (vec![Phase::default()], Phase::default());
        let mut ready = BTreeMap::new();
        for &id in &nodes {
            let operands = self.operands(id).into_iter();
            let at = operands
                .filter_map(|arg| ready.get(&arg).copied())
                .max()
                .unwrap_or(0);
            let phase = if urgent.contains(&id) {
                &mut phases[at]
            } else {
                &mut rest
            };
            let (list, waits) = match graph[id].op {
                op if op.is_reduction() => (Some(&mut phase.measures), urgent.contains(&id)),
                Op::Loop(_) | Op::Reconstruct(_) => (Some(&mut phase.barriers), true),
                _ if self.barriers.contains(&id) => (Some(&mut phase.barriers), true),
                _ => (is_number(id).then_some(&mut phase.scalars), false),
            };
            list.into_iter().for_each(|list| list.push(id));
            ready.insert(id, at + usize::from(waits));
            if waits && phases.len() == at + 1 {
                phases.push(Phase::default());
            }
        }
        (phases, rest)
    }
}
