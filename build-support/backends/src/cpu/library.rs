//! The kernels that the driver's own stages call, in the order and with the rows it expects.

use super::fuse::Kernel;
use super::kernel::{self, Code, Rows};
use super::lanes::{Kind, Lane, Lanes, Prim, Ref, Source, Stage};
use super::uniform::Uniform;
use freia_graph::element;

/// Nineteen exchanges that leave the median of nine in place 4.
#[rustfmt::skip]
const MEDIAN_NETWORK: [(usize, usize); 19] = [
    (1, 2), (4, 5), (7, 8), (0, 1), (3, 4), (6, 7), (1, 2), (4, 5), (7, 8), (0, 3),
    (5, 8), (4, 7), (3, 6), (1, 4), (2, 5), (4, 7), (4, 2), (6, 4), (4, 2),
];

/// A kernel that reads a row of each kind and writes what `build` makes of them.
pub(super) fn over_rows(
    kinds: &[Kind],
    count: Rows,
    build: impl FnOnce(&mut Lanes, &[Ref]) -> Vec<Ref>,
) -> Code {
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
    kernel::compile(&lanes, &kernel, count).code
}

fn extremes(prim: Prim, kind: Kind, arities: &[usize]) -> Vec<Code> {
    let column = over_rows(&[kind; 3], Rows::One, |lanes, rows| {
        let start = lanes.apply(prim, rows[0], rows[1]);
        vec![rows[0], start, lanes.apply(prim, start, rows[2])]
    });
    let of_taps = arities.iter().map(|&arity| {
        over_rows(&vec![kind; arity], Rows::Block, |lanes, rows| {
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
    over_rows(&[kind; 9], Rows::One, |lanes, rows| {
        let mut rows = rows.to_vec();
        for (low, high) in MEDIAN_NETWORK {
            [rows[low], rows[high]] =
                [Prim::Min, Prim::Max].map(|prim| lanes.apply(prim, rows[low], rows[high]));
        }
        vec![rows[4]]
    })
}

fn convolution(kind: Kind) -> Vec<Code> {
    let accumulate = over_rows(&[kind, kind, kind, Kind::I32], Rows::One, |lanes, rows| {
        let add = |sum, tap: usize| {
            let wide = lanes.resize(rows[tap], Kind::I32);
            let weight = Uniform::new(format!("weight[{tap}]"), Kind::I32.range());
            let product = lanes.with(Prim::Mul, wide, weight);
            lanes.apply(Prim::Add, sum, product)
        };
        vec![(0..3).fold(rows[3], add)]
    });
    let divide = over_rows(&[Kind::I32; 2], Rows::One, |lanes, rows| {
        let quotient = lanes.apply(Prim::DivLarge, rows[0], rows[1]);
        vec![lanes.resize(quotient, kind)]
    });
    vec![accumulate, divide]
}

pub(super) fn kernels(stage: Stage, kind: Kind, scalars: &[Uniform]) -> Vec<Code> {
    match stage {
        Stage::Morph(morph) => {
            // Elements of up to four entries, and the square, never take more than four taps.
            let small = |element: i128| element.count_ones() <= 4 || element == element::CONNEX_8;
            let arities = if scalars[0].constant().is_some_and(small) {
                2
            } else {
                4
            };
            extremes(kind.extreme(morph), kind, &[2, 4, 7, 9][..arities])
        }
        Stage::Median => vec![median(kind)],
        Stage::Convolve => convolution(kind),
        Stage::Locate(fold, _) => vec![over_rows(&[kind; 2], Rows::One, |lanes, rows| {
            let prim = fold.masking(kind).0;
            let counted = lanes.apply(prim, rows[0], rows[1]);
            vec![lanes.add(Lane::Total(fold, 0), &[counted], kind)]
        })],
    }
}
