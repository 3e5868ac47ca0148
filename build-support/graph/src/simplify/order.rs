//! Proves that one image is at most another at every pixel.

use super::element::{are_mirrored, has_centre};
use super::rewriter::Rewriter;
use super::view::{point, steps};
use crate::{Id, Morph, Op, Point};

/// A proof looks at this many bounds on either side, which keeps its cost constant.
const MOST_BOUNDS: usize = 8;

/// Whether every pixel of `low` is at most that of `high`. Either may be a scalar.
pub(super) fn at_most(g: &Rewriter, low: Id, high: Id) -> bool {
    if g.range(low).high <= g.range(high).low {
        return true;
    }
    let above = bounds(g, low, Morph::Erode);
    let below = bounds(g, high, Morph::Dilate);
    above.iter().any(|id| below.contains(id))
}

/// `id`, and the images that it derives from through operations that only lower pixels (as erosion
/// does) or only raise them. Each of those bounds it.
fn bounds(g: &Rewriter, id: Id, direction: Morph) -> Vec<Id> {
    let mut found = vec![id];
    for at in 0..MOST_BOUNDS {
        let Some(&id) = found.get(at) else { break };
        let sources = sources(g, id, direction).into_iter();
        found.extend(sources.filter(|&source| g[source].ty.image().is_some()));
    }
    found
}

fn sources(g: &Rewriter, id: Id, direction: Morph) -> Vec<Id> {
    let node = &g[id];
    if let Some(last) = steps(node) {
        if last.morph == direction {
            return Vec::from_iter(has_centre(g, last.element).then_some(last.image));
        }
        // An opening goes down and a closing up.
        let filter = steps(&g[last.image]).filter(|first| {
            (first.morph, first.count) == (direction, last.count)
                && are_mirrored(g, first.element, last.element)
        });
        return Vec::from_iter(filter.map(|first| first.image));
    }
    if node.op == Op::Reconstruct(direction.dual()) {
        return vec![node.args[1]];
    }
    let Some((op, left, right)) = point(node) else {
        return Vec::new();
    };
    let is_natural = |id: Id| g.range(id).low >= 0;
    match (direction, op) {
        (Morph::Erode, Point::Inf) | (Morph::Dilate, Point::Sup) => vec![left, right],
        (Morph::Erode, Point::SubSat) | (Morph::Dilate, Point::AddSat) if is_natural(right) => {
            vec![left]
        }
        (Morph::Erode, Point::And) if is_natural(left) && is_natural(right) => vec![left, right],
        _ => Vec::new(),
    }
}
