//! Recognises a loop that takes geodesic steps until the volume repeats.
//!
//! After one iteration the marker is bounded by the mask, so it only moves towards it. If the loop
//! goes on from there, and the volume cannot wrap to the same value, it ends at the reconstruction.
//! A target may then put the reconstruction in the slot and let the loop run to its end: that takes
//! two more iterations at most, and the last one sees the same values as it would have.

use freia_graph::{
    Arith, Core, Depth, Graph, Id, LoopId, Morph, Op, Prim, Reduce, Window, element,
};

#[derive(Clone, Copy, Debug)]
pub struct Convergence {
    /// The slot of the marker.
    pub slot: usize,
    /// Invariant, or the loop is no reconstruction.
    pub mask: Id,
    pub morph: Morph,
    pub element: Id,
}

/// What keeps a step of a reconstruction from passing its mask.
pub fn bound(morph: Morph) -> Op {
    Op::Map(match morph {
        Morph::Dilate => Prim::Min,
        Morph::Erode => Prim::Max,
    })
}

/// Looks through conversions that keep 32 bits.
fn unconverted(graph: &Graph, mut id: Id) -> Id {
    while graph[id].op == Op::Convert && graph.int(id).bits >= 32 {
        id = graph[id].args[0];
    }
    id
}

fn both_orders(args: &[Id]) -> [(Id, Id); 2] {
    [(args[0], args[1]), (args[1], args[0])]
}

/// Matches a step of the slot's own marker, bounded by a mask. Also returns the marker.
fn geodesic_step(graph: &Graph, of: LoopId, slot: usize, next: Id) -> Option<(Convergence, Id)> {
    let mut morphs = [Morph::Dilate, Morph::Erode].into_iter();
    let morph = morphs.find(|&morph| graph[next].op == bound(morph))?;
    both_orders(&graph[next].args)
        .into_iter()
        .find_map(|(step, mask)| {
            let &[marker, element, steps] = &graph[step].args[..] else {
                return None;
            };
            let connexities = [element::CONNEX_4, element::CONNEX_6, element::CONNEX_8];
            let matches = graph[step].op == Op::Window(Window::steps(morph))
                && graph[mask]
                    .ty
                    .image()
                    .is_some_and(|it| matches!(it.depth, Depth::U8 | Depth::I16))
                && graph[marker].op == Op::Carried { of, slot }
                && connexities.contains(&graph.as_constant(element)?)
                && graph.as_constant(steps)? == 1;
            matches.then_some((
                Convergence {
                    slot,
                    mask,
                    morph,
                    element,
                },
                marker,
            ))
        })
}

/// If the loop goes on exactly when `before` and `after` differ in volume: the scalar slot, if any,
/// that holds the volume of `before`.
fn compares(graph: &Graph, next: &[Id], of: LoopId, before: Id, after: Id) -> Option<Option<Id>> {
    let same = &graph[graph.negated(next[0])?];
    if same.op != Op::Arith(Arith::Eq) {
        return None;
    }
    let reduced = |id: Id, wanted: Reduce| {
        let node = &graph[unconverted(graph, id)];
        (node.op == Op::Reduce(wanted)).then(|| node.args[0])
    };
    let is_volume = |id: Id, image: Id| reduced(id, Reduce::Sum) == Some(image);
    let is_distance = |id| {
        let plane = reduced(id, Reduce::Sum).or(reduced(id, Reduce::Max));
        plane.map(|plane| &graph[plane]).is_some_and(|plane| {
            plane.op == Op::Map(Prim::AbsDiff)
                && (plane.args == [before, after] || plane.args == [after, before])
        })
    };
    both_orders(&same.args).into_iter().find_map(|(new, old)| {
        let old = unconverted(graph, old);
        match graph[old].op {
            Op::Const(0) => is_distance(new).then_some(None),
            _ if !is_volume(new, after) => None,
            Op::Carried { of: owner, slot } if owner == of => {
                is_volume(next[slot], after).then_some(Some(old))
            }
            _ => is_volume(old, before).then_some(None),
        }
    })
}

pub fn recognise(graph: &Core, node: Id) -> Option<Convergence> {
    let Op::Loop(of) = graph[node].op else {
        return None;
    };
    let next = graph.firsts_and_nexts(node).1;
    (0..next.len()).find_map(|slot| {
        let (found, marker) = geodesic_step(graph, of, slot, next[slot])?;
        let volume = compares(graph, next, of, marker, next[slot])?;
        // Any other slot that the body reads, such as a counter, would show the skipped iterations.
        let shows = |id: Id| match graph[id].op {
            Op::Carried { of: owner, slot } => {
                owner == of && id != marker && Some(id) != volume && next[slot] != id
            }
            _ => false,
        };
        let body = graph.needed_by(next.iter().copied());
        (!body.into_iter().any(shows)).then_some(found)
    })
}

/// The same for a loop of library calls.
pub fn recognise_calls(graph: &Graph, node: Id) -> Option<Convergence> {
    let core = graph.expand_up_to(node);
    let (_, expanded) = core.correspondence().find(|&(call, _)| call == node)?;
    let found = recognise(&core, expanded)?;
    let call = |id: Id| Some(core.correspondence().find(|&(_, value)| value == id)?.0);
    Some(Convergence {
        mask: call(found.mask)?,
        element: call(found.element)?,
        ..found
    })
}
