//! Cuts each pass into passes that one kernel can run.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::{LoweredKernel, lower};
use super::stages::TileStages;
use super::window::can_fuse;
use crate::split::{Pass, PlaneLocation, SplitGraph, Step};
use freia_graph::range::Ranges;
use freia_graph::{Core, Graph, Id, ImageType, Op};

/// The local memory that OpenCL's full profile promises.
const LOCAL_BYTES: usize = 32 << 10;
/// That memory must hold this many times the corner of a halo. At least a third of the largest
/// plane is then the tile itself.
const CORNERS: usize = 6;
/// Frames and scalars that fit the 256 bytes of arguments that every device takes.
const MOST_ARGUMENTS: usize = 28;
const MOST_REDUCTIONS: usize = 6;
/// Keeps a driver's compile time, and its spilling of registers, in bounds.
const MOST_VALUES: usize = 240;

struct Cutter<'a> {
    graph: &'a Core,
    ranges: &'a Ranges,
    frames: &'a mut Vec<ImageType>,
    fuses: bool,
}

pub(super) fn cut(graph: &Core, ranges: &Ranges, program: &mut SplitGraph, fuses: bool) {
    let frames = &mut program.frames;
    Cutter {
        graph,
        ranges,
        frames,
        fuses,
    }
    .steps(&mut program.steps);
}

fn fits_memory(kernel: &LoweredKernel) -> bool {
    let stages = TileStages::of(kernel);
    let [columns, rows] = stages.halo.size();
    (columns + 16) * (rows + 2) * stages.pixel_bytes() * CORNERS <= LOCAL_BYTES
}

fn fits(kernel: &LoweredKernel) -> bool {
    fits_memory(kernel)
        && kernel.reads.len() + kernel.writes.len() + kernel.scalars.len() <= MOST_ARGUMENTS
        && kernel.reductions.len() <= MOST_REDUCTIONS
        && kernel.values.len() - kernel.exchanges <= MOST_VALUES
}

/// Whether a node runs on whole frames, by kernels that take its element or weights as arguments.
pub(super) fn stands_alone(graph: &Graph, ranges: &Ranges, id: Id) -> bool {
    let Op::Window(window) = graph[id].op else {
        return false;
    };
    !(can_fuse(graph, ranges, id, window) && fits_memory(&lower(graph, ranges, &[id], &[id])))
}

impl Cutter<'_> {
    fn steps(&mut self, steps: &mut Vec<Step>) {
        for mut step in std::mem::take(steps) {
            match &mut step {
                Step::Pass(pass) => {
                    steps.extend(self.pass(pass).into_iter().map(Step::Pass));
                    continue;
                }
                Step::Loop(repeat) => {
                    repeat.convergence = repeat.convergence.filter(|_| self.fuses);
                    self.steps(&mut repeat.body);
                }
                _ => {}
            }
            steps.push(step);
        }
    }

    fn is_needed_outside(&self, id: Id, group: &[Id], pass: &Pass) -> bool {
        let outside = |user: Id| pass.nodes.binary_search(&user).is_ok() && !group.contains(&user);
        // A fused kernel takes a channel from its image.
        let is_channel = matches!(self.graph[id].op, Op::Load(_));
        let needs_frame = |user| !is_channel || stands_alone(self.graph, self.ranges, user);
        (self.graph.users(id)).any(|user| outside(user) && needs_frame(user))
    }

    /// Each kernel takes whole calls in order, for as long as they fit.
    fn groups(&self, pass: &Pass) -> Vec<Vec<Id>> {
        let (graph, ranges) = (self.graph, self.ranges);
        let (mut groups, mut open) = (vec![], Vec::<Id>::new());
        for call in pass.nodes.chunk_by(|&id, _| graph.is_intermediate(id)) {
            let id = call[call.len() - 1];
            if stands_alone(graph, ranges, id) {
                open.extend(&call[..call.len() - 1]);
                if open.contains(&graph[id].args[0]) {
                    groups.push(std::mem::take(&mut open));
                }
                groups.push(vec![id]);
                continue;
            }
            let grown = [&open, call].concat();
            let written = pass
                .writes
                .iter()
                .map(|&(id, _)| id)
                .filter(|id| grown.contains(id));
            let kept = grown
                .iter()
                .copied()
                .filter(|&id| self.is_needed_outside(id, &grown, pass));
            let writes = Vec::from_iter(written.chain(kept));
            let joins =
                open.is_empty() || self.fuses && fits(&lower(graph, ranges, &grown, &writes));
            if !joins {
                groups.push(std::mem::take(&mut open));
            }
            open.extend(call);
        }
        groups.extend((!open.is_empty()).then_some(open));
        groups
    }

    fn pass(&mut self, pass: &Pass) -> Vec<Pass> {
        let graph = self.graph;
        let mut places = BTreeMap::from_iter(pass.reads.iter().copied());
        let (mut unwritten, mut passes) = (pass.writes.clone(), vec![]);
        let part = |reads, nodes, writes| Pass {
            extent: pass.extent,
            reads,
            nodes,
            writes,
        };
        for nodes in self.groups(pass) {
            let operands = nodes.iter().flat_map(|&id| graph[id].args.iter().copied());
            let operands = BTreeSet::from_iter(operands).into_iter();
            let reads = Vec::from_iter(operands.filter_map(|id| Some((id, *places.get(&id)?))));
            let mut writes = Vec::from_iter(unwritten.extract_if(.., |(id, _)| nodes.contains(id)));
            let in_frame = |writes: &[(Id, PlaneLocation)], id| {
                let mut own = writes.iter().filter(|write| write.0 == id);
                own.find_map(|&(_, place)| {
                    matches!(place, PlaneLocation::Frame(_)).then_some(place)
                })
            };
            // Such a kernel writes one place. Copies serve any others.
            let needs_copies = stands_alone(graph, self.ranges, nodes[0])
                && writes.len()
                    + usize::from(
                        self.is_needed_outside(nodes[0], &nodes, pass)
                            && in_frame(&writes, nodes[0]).is_none(),
                    )
                    > 1;
            if needs_copies {
                unwritten.append(&mut writes);
            }
            for &id in &nodes {
                if needs_copies || self.is_needed_outside(id, &nodes, pass) {
                    let place = in_frame(&writes, id).unwrap_or_else(|| {
                        self.frames.extend(graph[id].ty.image());
                        writes.push((id, PlaneLocation::Frame(self.frames.len() - 1)));
                        PlaneLocation::Frame(self.frames.len() - 1)
                    });
                    places.insert(id, place);
                }
            }
            if !writes.is_empty() || nodes.iter().any(|&id| graph[id].op.is_reduction()) {
                passes.push(part(reads, nodes, writes));
            }
        }
        for copies in unwritten.chunks(MOST_ARGUMENTS / 2) {
            let reads = copies.iter().map(|&(id, _)| (id, places[&id]));
            passes.push(part(reads.collect(), vec![], copies.to_vec()));
        }
        passes
    }
}
