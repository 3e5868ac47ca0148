//! The kernels that the driver's own stages call, in the order and with the rows it expects.

use super::fuse::Kernel;
use super::kernel::{self, Code};
use super::lanes::{Kind, Lane, Lanes, Prim, Ref, Routine, Source, Window};
use super::uniform::Uniform;
use crate::graph::{Morph, element};

/// Nineteen exchanges that leave the median of nine in place 4.
#[rustfmt::skip]
const MEDIAN_NETWORK: [(usize, usize); 19] = [
    (1, 2), (4, 5), (7, 8), (0, 1), (3, 4), (6, 7), (1, 2), (4, 5), (7, 8), (0, 3),
    (5, 8), (4, 7), (3, 6), (1, 4), (2, 5), (4, 7), (4, 2), (6, 4), (4, 2),
];

/// A kernel that reads a row of each kind and writes what `build` makes of them.
fn over_rows(kinds: &[Kind], build: impl FnOnce(&mut Lanes, &[Ref]) -> Vec<Ref>) -> Code {
    let mut lanes = Lanes::default();
    let source = |(view, &kind)| lanes.add(Lane::Source(Source::View(view)), &[], kind);
    let rows: Vec<Ref> = kinds.iter().enumerate().map(source).collect();
    let mut kernel = Kernel::default();
    for (view, value) in build(&mut lanes, &rows).into_iter().enumerate() {
        let is_sink = lanes[value].is_sink();
        let write = |lanes: &mut Lanes| lanes.add(Lane::Write(view), &[value], lanes[value].kind);
        kernel
            .products
            .insert(if is_sink { value } else { write(&mut lanes) });
    }
    let live = lanes.live();
    kernel.nodes = (rows.len()..lanes.len()).filter(|&at| live[at]).collect();
    kernel::compile(&lanes, &kernel).code
}

fn extremes(prim: Prim, kind: Kind, arities: &[usize]) -> Vec<Code> {
    let column = over_rows(&[kind; 3], |lanes, rows| {
        let start = lanes.apply(prim, rows[0], rows[1]);
        vec![rows[0], start, lanes.apply(prim, start, rows[2])]
    });
    let of_taps = arities.iter().map(|&arity| {
        over_rows(&vec![kind; arity], |lanes, rows| {
            Vec::from_iter(
                rows.iter()
                    .copied()
                    .reduce(|best, row| lanes.apply(prim, best, row)),
            )
        })
    });
    [column].into_iter().chain(of_taps).collect()
}

fn median(kind: Kind) -> Code {
    over_rows(&[kind; 9], |lanes, rows| {
        let mut rows = rows.to_vec();
        for (low, high) in MEDIAN_NETWORK {
            [rows[low], rows[high]] =
                [Prim::Min, Prim::Max].map(|prim| lanes.apply(prim, rows[low], rows[high]));
        }
        vec![rows[4]]
    })
}

fn convolution(kind: Kind) -> Vec<Code> {
    let accumulate = over_rows(&[kind, kind, kind, Kind::I32], |lanes, rows| {
        let add = |sum, tap: usize| {
            let wide = lanes.resize(rows[tap], Kind::I32);
            let weight = Uniform::new(format!("weight[{tap}]"), Kind::I32.range());
            let product = lanes.with(Prim::Mul, wide, weight);
            lanes.apply(Prim::Add, sum, product)
        };
        vec![(0..3).fold(rows[3], add)]
    });
    let divide = over_rows(&[Kind::I32; 2], |lanes, rows| {
        let quotient = lanes.apply(Prim::DivLarge, rows[0], rows[1]);
        vec![lanes.resize(quotient, kind)]
    });
    vec![accumulate, divide]
}

fn extreme(morph: Morph) -> Prim {
    if morph == Morph::Erode {
        Prim::Min
    } else {
        Prim::Max
    }
}

/// A batch of rows for each prim. All have the middle rows in common; each is that, some rows
/// above it and some below.
fn columns(prims: &[Prim], kind: Kind, window: Window) -> Code {
    let (length, batch) = (
        (window.up + window.down + 1) as usize,
        Window::BATCH as usize,
    );
    over_rows(&vec![kind; length + batch - 1], |lanes, rows| {
        let mut running = |order: &mut dyn Iterator<Item = usize>| {
            let mut steps: Vec<Vec<Ref>> = vec![];
            for row in order.map(|at| rows[at]) {
                let so_far = |at: usize| steps.last().map_or(row, |last| last[at]);
                steps.push(
                    (0..prims.len())
                        .map(|at| lanes.apply(prims[at], so_far(at), row))
                        .collect(),
                );
            }
            steps
        };
        let (upper, lower) = (
            running(&mut (0..length).rev()),
            running(&mut (length..rows.len())),
        );
        let places = (0..prims.len()).flat_map(|at| (0..batch).map(move |row| (at, row)));
        let both = |(at, row): (usize, usize)| match upper[length - 1 - row][at] {
            upper if row == 0 => upper,
            upper => lanes.apply(prims[at], upper, lower[row - 1][at]),
        };
        places.map(both).collect()
    })
}

/// For stages that run together.
pub(super) fn kernels(routines: &[Routine], kind: Kind, scalars: &[Uniform]) -> Vec<Code> {
    match routines[0] {
        Routine::Column(_, window) => {
            let prims = routines.iter().filter_map(|routine| match routine {
                Routine::Column(morph, _) => Some(extreme(*morph)),
                _ => None,
            });
            vec![columns(&prims.collect::<Vec<_>>(), kind, window)]
        }
        Routine::Morph(morph) => {
            // Elements of up to four entries, and the square, never take more than four taps.
            let small = |element: i128| element.count_ones() <= 4 || element == element::CONNEX_8;
            let arities = if scalars[0].constant().is_some_and(small) {
                2
            } else {
                4
            };
            extremes(extreme(morph), kind, &[2, 4, 7, 9][..arities])
        }
        Routine::Median => vec![median(kind)],
        Routine::Convolve => convolution(kind),
        Routine::Locate(fold, _) => vec![over_rows(&[kind; 2], |lanes, rows| {
            let prim = fold.masking(kind).0;
            let counted = lanes.apply(prim, rows[0], rows[1]);
            vec![lanes.add(Lane::Total(fold, 0), &[counted], kind)]
        })],
    }
}
