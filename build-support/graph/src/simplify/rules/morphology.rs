//! Identities of morphology that hold at the borders too, where neighbours are skipped at every step.

use crate::element::{CENTRE, HEX};
use crate::simplify::element::{are_mirrored, compose};
use crate::simplify::order::at_most;
use crate::simplify::rewriter::Rewriter;
use crate::simplify::view::{Steps, pixel, point, steps};
use crate::{Arith, Freia, Id, Int, Morph, Node, Op, Point};

/// No steps, no neighbours, or only the pixel itself.
pub(super) fn trivial_element(g: &mut Rewriter, node: &Node) -> Option<Id> {
    if !matches!(
        node.op,
        Op::Freia(Freia::Morph(_)) | Op::Freia(Freia::Median)
    ) {
        return None;
    }
    let neighbours = g.as_constant(node.args[1]).map(|element| element & !HEX);
    match (steps(node), neighbours) {
        (_, Some(CENTRE)) | (None, Some(0)) => Some(node.args[0]),
        (Some(steps), _) if g.as_constant(steps.count) == Some(0) => Some(steps.image),
        (Some(steps), Some(0)) if g.range(steps.count).low > 0 => {
            let value = match steps.morph {
                Morph::Erode => pixel(node).highest(),
                Morph::Dilate => pixel(node).lowest(),
            };
            Some(g.fill(value, node.ty))
        }
        _ => None,
    }
}

/// The morphology that feeds `last`, if it is the same operation and has no other use.
fn preceding_steps(g: &Rewriter, last: Steps) -> Option<Steps> {
    steps(&g[last.image]).filter(|first| first.morph == last.morph && g.used_once(last.image))
}

pub(super) fn merged_steps(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let last = steps(node)?;
    let first = preceding_steps(g, last).filter(|first| first.element == last.element)?;
    // A run-time count would hide constant steps from sharing, and invariant ones from hoisting.
    let total = g.as_constant(first.count)? + g.as_constant(last.count)?;
    (total <= Int::U32.highest()).then(|| {
        let count = g.scalars().constant(Int::U32, total);
        g.morph(Steps { count, ..first })
    })
}

/// Eroding, dilating back and eroding again is eroding once, and dually. This is why openings and
/// closings are idempotent, and why the larger of two absorbs the smaller.
pub(super) fn repeated_filter(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let last = steps(node)?;
    let back = steps(&g[last.image]).filter(|back| back.morph != last.morph)?;
    let first = steps(&g[back.image]).filter(|first| first.morph == last.morph)?;
    if first.element != last.element || !are_mirrored(g, back.element, last.element) {
        return None;
    }
    let covers = |count: Id| count == back.count || g.range(back.count).high <= g.range(count).low;
    if !covers(first.count) || !covers(last.count) {
        return None;
    }
    let count = g.scalars().arith(Arith::Sub, last.count, back.count);
    let image = back.image;
    Some(g.morph(Steps {
        image,
        count,
        ..last
    }))
}

/// A marker that is a fixed point already, or that covers its mask from the start.
pub(super) fn settled_reconstruction(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (Op::Reconstruct(morph), &[marker, mask, _]) = (node.op, &node.args[..]) else {
        return None;
    };
    if g[marker].op == node.op && g[marker].args[1..] == node.args[1..] {
        return Some(marker);
    }
    let covers = match morph {
        Morph::Dilate => at_most(g, mask, marker),
        Morph::Erode => at_most(g, marker, mask),
    };
    covers.then_some(mask)
}

/// Two elements in turn as one, such as a row and a column as a square.
pub(super) fn composed_elements(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let last = steps(node)?;
    let first = preceding_steps(g, last).filter(|first| first.count == last.count)?;
    let (a, b) = (g.as_constant(first.element)?, g.as_constant(last.element)?);
    let both = compose(a, b)?;
    // Longer runs have to be interleaved, so the two must commute.
    (g.as_constant(last.count) == Some(1) || compose(b, a) == Some(both)).then(|| {
        let element = g.int32(both);
        g.morph(Steps { element, ..first })
    })
}

/// The morphology that takes the same extremum as a pointwise operation, and its two operands.
fn extremum(node: &Node) -> Option<(Morph, Id, Id)> {
    match point(node)? {
        (Point::Inf, left, right) => Some((Morph::Erode, left, right)),
        (Point::Sup, left, right) => Some((Morph::Dilate, left, right)),
        _ => None,
    }
}

fn sole_steps(g: &Rewriter, id: Id, morph: Morph) -> Option<Steps> {
    steps(&g[id]).filter(|steps| steps.morph == morph && g.used_once(id))
}

/// The least of two single erosions of one image is one erosion by both elements.
pub(super) fn united_elements(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (morph, left, right) = extremum(node)?;
    let single = |id: Id| {
        let steps = sole_steps(g, id, morph).filter(|it| g.as_constant(it.count) == Some(1))?;
        Some((steps, g.as_constant(steps.element)?))
    };
    let unite = |(one, other): (Id, Id)| {
        let (steps, element) = single(one)?;
        if other == steps.image {
            return Some((steps, element | CENTRE));
        }
        let (beside, more) = single(other)?;
        let same_grid = (element ^ more) & HEX == 0;
        (beside.image == steps.image && same_grid).then_some((steps, element | more))
    };
    let (steps, element) = [(left, right), (right, left)].into_iter().find_map(unite)?;
    let element = g.int32(element);
    Some(g.morph(Steps { element, ..steps }))
}

/// The least of two images' erosions is the erosion of their least.
pub(super) fn factored_morphology(g: &mut Rewriter, node: &Node) -> Option<Id> {
    let (morph, left, right) = extremum(node)?;
    let (a, b) = (sole_steps(g, left, morph)?, sole_steps(g, right, morph)?);
    ((a.element, a.count) == (b.element, b.count)).then(|| {
        let image = g.make(node.op, &[a.image, b.image], node.ty);
        g.morph(Steps { image, ..a })
    })
}
