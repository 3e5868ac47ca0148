//! Recognises a loop that takes geodesic steps until the volume repeats.
//!
//! After one iteration the marker is bounded by the mask, so it only moves towards it. If the loop
//! goes on from there, and the volume cannot wrap to the same value, it ends at the reconstruction.
//! A target may then put the reconstruction in the slot and let the loop run to its end: that takes
//! two more iterations at most, and the last one sees the same values as it would have.

use crate::estimate::fold;
use freia_graph::range::Ranges;
use freia_graph::{
    Arith, Core, Depth, Graph, Id, LoopId, Morph, Op, Prim, Reduce, Window, element,
};

#[derive(Clone, Copy, Debug)]
pub struct Convergence {
    /// The slot of the marker.
    pub slot: usize,
    /// Invariant, or the loop is no reconstruction. If nothing bounds the step, it is its own mask.
    pub mask: Id,
    pub morph: Morph,
    pub element: Id,
    /// The steps of the morphology in an iteration.
    pub steps: usize,
    /// Whether another scalar slot, such as a counter, shows how many iterations there were.
    pub counts: bool,
    /// The truth value that the marker has not changed, which ends the loop.
    pub is_same: Id,
}

/// How deeply the test for a change may be nested in a loop's condition.
const CONDITION_DEPTH: usize = 5;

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

/// Matches a step of the slot's own marker, which a mask may bound. Also returns the marker.
fn geodesic_step(graph: &Graph, of: LoopId, slot: usize, next: Id) -> Option<(Convergence, Id)> {
    let is_step = |id: Id, morph| graph[id].op == Op::Window(Window::steps(morph));
    let mut morphs = [Morph::Dilate, Morph::Erode].into_iter();
    let morph = morphs.find(|&morph| graph[next].op == bound(morph) || is_step(next, morph))?;
    let operands = match is_step(next, morph) {
        true => [(next, next); 2],
        false => both_orders(&graph[next].args),
    };
    operands.into_iter().find_map(|(step, mask)| {
        let &[marker, element, steps] = &graph[step].args[..] else {
            return None;
        };
        let steps = usize::try_from(graph.as_constant(steps)?).ok()?;
        let matches = is_step(step, morph)
            && matches!(graph[mask].ty.image()?.depth, Depth::U8 | Depth::I16)
            && graph[marker].op == Op::Carried { of, slot }
            && steps > 0;
        let found = Convergence {
            slot,
            mask,
            morph,
            element,
            steps,
            counts: false,
            is_same: next,
        };
        matches.then_some((found, marker))
    })
}

/// The value of a scalar, if it follows from `truth` holding.
fn given(graph: &Graph, truth: Id, id: Id, depth: usize) -> Option<i128> {
    if id == truth {
        return Some(1);
    }
    let depth = depth.checked_sub(1)?;
    fold(graph, id, &|operand| given(graph, truth, operand, depth))
}

/// If `same` says that `before` and `after` have one volume: the scalar slot, if any, that holds the
/// volume of `before`.
fn compares(
    graph: &Graph,
    next: &[Id],
    of: LoopId,
    same: Id,
    [before, after]: [Id; 2],
) -> Option<Option<Id>> {
    let same = &graph[same];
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

/// A loop that ends at a reconstruction, and does not show how many steps it took.
pub fn recognise(graph: &Core, node: Id) -> Option<Convergence> {
    let connexities = [element::CONNEX_4, element::CONNEX_6, element::CONNEX_8];
    let found = with_any_element(graph, node)?;
    let is_connexity = connexities.contains(&graph.as_constant(found.element)?);
    let next = graph.firsts_and_nexts(node).1;
    let has_one_end = graph.negated(next[0]) == Some(found.is_same);
    let is_plain = has_one_end && found.steps == 1 && !found.counts;
    (is_connexity && is_plain && found.mask != next[found.slot]).then_some(found)
}

fn with_any_element(graph: &Core, node: Id) -> Option<Convergence> {
    let Op::Loop(of) = graph[node].op else {
        return None;
    };
    let next = graph.firsts_and_nexts(node).1;
    (0..next.len()).find_map(|slot| {
        let (found, marker) = geodesic_step(graph, of, slot, next[slot])?;
        let tests = graph.needed_by([next[0]]).into_iter();
        let (is_same, volume) = tests
            .filter_map(|same| Some((same, compares(graph, next, of, same, [marker, next[slot]])?)))
            .find(|&(same, _)| given(graph, same, next[0], CONDITION_DEPTH) == Some(0))?;
        let shows = |id: Id| match graph[id].op {
            Op::Carried { of: owner, slot } => {
                owner == of && id != marker && Some(id) != volume && next[slot] != id
            }
            _ => false,
        };
        let is_image = |id: &Id| graph[*id].ty.image().is_some();
        let body = graph.needed_by(next.iter().copied());
        let of_images = graph.needed_by(body.iter().copied().filter(is_image));
        let counts = body.into_iter().any(shows);
        (!of_images.into_iter().any(shows)).then_some(Convergence {
            counts,
            is_same,
            ..found
        })
    })
}

/// A loop of library calls that converges, by any element that has its centre.
pub fn recognise_calls(graph: &Graph, node: Id) -> Option<Convergence> {
    let core = graph.expand_up_to(node);
    let (_, expanded) = core.correspondence().find(|&(call, _)| call == node)?;
    let found = with_any_element(&core, expanded)?;
    let call = |id: Id| Some(core.correspondence().find(|&(_, value)| value == id)?.0);
    let element = call(found.element).filter(|&it| Ranges::of(graph).has_centre(it))?;
    Some(Convergence {
        mask: call(found.mask)?,
        is_same: call(found.is_same)?,
        element,
        ..found
    })
}
