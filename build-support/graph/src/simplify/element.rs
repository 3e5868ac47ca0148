//! What can be proved about structuring elements.

use crate::element::{CENTRE, HEX};
use crate::{Graph, Id, Op};

/// Whether `test` holds for a constant, or for each of the few that are chosen among at run time.
fn always(graph: &Graph, element: Id, test: fn(i128) -> bool) -> bool {
    const MOST_NODES: usize = 16;
    let mut pending = vec![element];
    for _ in 0..MOST_NODES {
        let Some(id) = pending.pop() else { return true };
        match graph[id].op {
            Op::Const(element) if test(element) => {}
            Op::Select => pending.extend(&graph[id].args[1..]),
            _ => break,
        }
    }
    false
}

pub(super) fn has_centre(graph: &Graph, element: Id) -> bool {
    always(graph, element, |element| element & CENTRE != 0)
}

/// Whether p is a neighbour of q under one element exactly when q is one of p under the other.
/// An erosion and a dilation with such elements are adjoint, at the borders too.
pub(super) fn are_mirrored(graph: &Graph, a: Id, b: Id) -> bool {
    match (graph.as_constant(a), graph.as_constant(b)) {
        (Some(a), Some(b)) => mirror(a) == b,
        _ => a == b && always(graph, a, |element| mirror(element) == element),
    }
}

fn mirror(element: i128) -> i128 {
    // On the hexagonal grid, entries 1, 2, 7 and 8 lie north-west, north-east, south-west and
    // south-east.
    let opposite = match element & HEX {
        0 => [8, 7, 6, 5, 4, 3, 2, 1, 0],
        _ => [0, 8, 7, 5, 4, 3, 6, 2, 1],
    };
    entries(element).fold(element & HEX, |mirrored, at| mirrored | 1 << opposite[at])
}

fn entries(element: i128) -> impl Iterator<Item = usize> {
    (0..9).filter(move |entry| element >> entry & 1 == 1)
}

/// The one element that reaches the same pixels as a step of `first` and then one of `second`.
///
/// Their sum is not enough: near a border, the only way to a pixel may lead outside the image.
pub(super) fn compose(first: i128, second: i128) -> Option<i128> {
    /// The offsets, as first and last, that stay inside the image on one axis: away from the
    /// borders, at each border, and in an image one pixel across.
    const SPANS: [(i8, i8); 4] = [(-1, 1), (0, 1), (-1, 0), (0, 0)];
    let offset = |entry: usize| (entry as i8 % 3 - 1, entry as i8 / 3 - 1);
    if (first | second) & HEX != 0 {
        return None;
    }
    let mut paths = Vec::new();
    for via in entries(second) {
        for (dx, dy) in entries(first).map(offset) {
            let end = (offset(via).0 + dx, offset(via).1 + dy);
            paths.push((via, (0..9).find(|&entry| offset(entry) == end)?));
        }
    }
    let sum = paths.iter().fold(0, |sum, (_, end)| sum | 1 << end);
    let is_exact = |(left, right): (i8, i8), (top, bottom): (i8, i8)| {
        let inside = |entry: usize| {
            let (x, y) = offset(entry);
            (left..=right).contains(&x) && (top..=bottom).contains(&y)
        };
        let is_reached = |entry| paths.iter().any(|&(via, end)| end == entry && inside(via));
        entries(sum).filter(|&entry| inside(entry)).all(is_reached)
    };
    let mut borders = SPANS.iter().flat_map(|&x| SPANS.map(|y| (x, y)));
    borders.all(|(x, y)| is_exact(x, y)).then_some(sum)
}
