//! Places the constants and kernels of a pass in GRAM, the memory that all PEs share.

use std::cmp::Reverse;

/// Packs blocks of these widths and heights onto shelves, tallest first. Returns the corner of
/// each, or `None` if they do not all fit.
pub(super) fn pack(
    blocks: &[(usize, usize)],
    (all_columns, all_rows): (usize, usize),
) -> Option<Vec<(usize, usize)>> {
    let mut order = Vec::from_iter(0..blocks.len());
    order.sort_by_key(|&block| Reverse(blocks[block].1));
    let mut corners = vec![(0, 0); blocks.len()];
    // For each shelf, the corner of its free space and its height.
    let mut shelves = vec![];
    let mut rows = 0;
    for block in order {
        let (width, height) = blocks[block];
        let has_room =
            |&(x, _, tall): &(usize, usize, usize)| x + width <= all_columns && height <= tall;
        let shelf = shelves.iter().position(has_room).unwrap_or_else(|| {
            shelves.push((0, rows, height));
            rows += height;
            shelves.len() - 1
        });
        let (x, y, tall) = shelves[shelf];
        if width > all_columns || rows > all_rows {
            return None;
        }
        corners[block] = (x, y);
        shelves[shelf] = (x + width, y, height);
        if height < tall {
            shelves.insert(shelf + 1, (x, y + height, tall - height));
        }
    }
    Some(corners)
}

#[test]
fn blocks_lie_apart_and_inside() {
    let blocks = [(1, 1), (3, 3), (3, 1), (1, 5), (1, 1), (3, 1), (2, 2)];
    let mut taken = std::collections::BTreeSet::new();
    for ((x, y), (width, height)) in pack(&blocks, (7, 5)).unwrap().into_iter().zip(blocks) {
        assert!(x + width <= 7 && y + height <= 5);
        assert!((0..width * height).all(|at| taken.insert((x + at % width, y + at / width))));
    }
    assert_eq!(pack(&blocks, (7, 4)), None);
    assert_eq!(pack(&[(8, 1)], (7, 5)), None);
}
