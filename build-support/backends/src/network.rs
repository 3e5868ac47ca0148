//! Sorting networks, which find a median with minima and maxima alone.

/// Nineteen exchanges that leave the median of nine in place 4.
#[rustfmt::skip]
const MEDIAN_OF_NINE: [(usize, usize); 19] = [
    (1, 2), (4, 5), (7, 8), (0, 1), (3, 4), (6, 7), (1, 2), (4, 5), (7, 8), (0, 3),
    (5, 8), (4, 7), (3, 6), (1, 4), (2, 5), (4, 7), (4, 2), (6, 4), (4, 2),
];

/// The exchanges of Batcher's odd-even merge sort.
fn odd_even_merge_sort(count: usize) -> Vec<(usize, usize)> {
    let mut exchanges = vec![];
    for run in (0..).map(|level| 1 << level).take_while(|&run| run < count) {
        for gap in (0..).map(|level| run >> level).take_while(|&gap| gap > 0) {
            let lows = (gap % run..count - gap).filter(|low| (low - gap % run) % (2 * gap) < gap);
            let in_one_merge = |low: &usize| low / (2 * run) == (low + gap) / (2 * run);
            exchanges.extend(lows.filter(in_one_merge).map(|low| (low, low + gap)));
        }
    }
    exchanges
}

/// The pairs of places to put in order, so that the median of `count` values ends up at `count / 2`.
pub fn median_exchanges(count: usize) -> Vec<(usize, usize)> {
    match count {
        9 => MEDIAN_OF_NINE.into(),
        _ => odd_even_merge_sort(count),
    }
}

/// A network that sorts all sequences of zeros and ones sorts any.
#[test]
fn the_network_sorts() {
    for count in 1..=13 {
        let exchanges = odd_even_merge_sort(count);
        for bits in 0..1 << count {
            let mut values = Vec::from_iter((0..count).map(|at| bits >> at & 1));
            for &(low, high) in &exchanges {
                (values[low], values[high]) =
                    (values[low] & values[high], values[low] | values[high]);
            }
            assert!(values.is_sorted(), "{count} values");
        }
    }
}
