//! What makes numbers of a whole image.

use crate::region::place::Symbolic;
use crate::region::{EvalResult, Made, PlaneCall};
use freia_graph::{Arith, Depth, Graph, Id, Int, Op, Real, Reduce, Type};

/// A result that the library gives on the heap. A region computes its numbers, channel by channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Statistic {
    Histogram,
    MinMax,
}

impl Statistic {
    /// How many numbers it has for each channel, and their type if that is not the channel's.
    pub fn numbers(self) -> (usize, Option<Int>) {
        match self {
            Statistic::Histogram => (256, Some(Int::U32)),
            Statistic::MinMax => (2, None),
        }
    }

    /// Rust that makes it of the slice `$0`, whose numbers are of this type.
    pub fn constructor(self, number: Int) -> String {
        match self {
            Statistic::Histogram => {
                "$imageproc::stats::ChannelHistogram { channels: $glue::histograms($0) }".to_owned()
            }
            Statistic::MinMax => format!(
                "$glue::pairs($0, |min, max| $imageproc::stats::MinMax {{ \
                 min: min as ::core::primitive::{number}, max: max as _ }})"
            ),
        }
    }
}

fn statistic(numbers: Vec<Id>) -> EvalResult<Made> {
    let numbers = Symbolic::Parts(numbers.into_iter().map(Symbolic::Int).collect());
    Ok(Made::Value(Symbolic::Parts([numbers].into())))
}

fn count_of(graph: &mut Graph, counts: Id, level: Id, ty: Int) -> Id {
    let level = graph.convert(Depth::U8.int(), level);
    let count = graph.add(Op::Entry, &[counts, level], Type::Scalar(Int::I32), None);
    graph.convert(ty, count)
}

pub(super) fn histogram(call: &mut PlaneCall) -> EvalResult<Made> {
    call.note_no_faster_alone();
    let mut numbers = Vec::new();
    for plane in call.image(0)? {
        let (counts, graph) = (call.histogram(plane)?, call.graph());
        numbers.extend((0..256).map(|level| {
            let level = graph.constant(Int::I32, level);
            count_of(graph, counts, level, Int::U32)
        }));
    }
    statistic(numbers)
}

pub(super) fn min_max(call: &mut PlaneCall) -> EvalResult<Made> {
    let mut numbers = Vec::new();
    for plane in call.image(0)? {
        for reduce in [Reduce::Min, Reduce::Max] {
            let (extreme, ty) = (
                call.reduce(reduce, plane, Int::I32),
                call.depth(plane).int(),
            );
            numbers.push(call.graph().convert(ty, extreme));
        }
    }
    statistic(numbers)
}

/// The first level with the greatest variance between the two classes. With an empty class that
/// variance is a NaN, and so is never the greatest.
pub(super) fn otsu_level(call: &mut PlaneCall) -> EvalResult<Made> {
    const WIDE: Int = Int::U64;
    call.note_no_faster_alone();
    let plane = call.image(0)?[0];
    let (counts, area) = (call.histogram(plane)?, call.area());
    let zero = call.graph().constant(WIDE, 0);
    // The library multiplies each level by its count in a `u32`.
    let [total, all_bits] = call.repeat(256, [zero; 2], |graph, level, [sum, bits]| {
        let count = count_of(graph, counts, level, WIDE);
        let product = graph.arith(Arith::Mul, level, count);
        [(Arith::Add, sum), (Arith::Or, bits)].map(|(arith, it)| graph.arith(arith, it, product))
    });
    let limit = call.graph().constant(WIDE, 1 << 32);
    let fits = call.graph().arith(Arith::Lt, all_bits, limit);
    call.require(fits)?;

    let [.., level] = call.repeat(256, [zero; 4], |graph, level, [dark, sum, most, best]| {
        let count = count_of(graph, counts, level, WIDE);
        let product = graph.arith(Arith::Mul, level, count);
        let [dark, sum] =
            [(dark, count), (sum, product)].map(|it| graph.arith(Arith::Add, it.0, it.1));
        let [bright, rest] =
            [(area, dark), (total, sum)].map(|it| graph.arith(Arith::Sub, it.0, it.1));
        let [dark_weight, dark_sum, bright_weight, bright_sum] =
            [dark, sum, bright, rest].map(|it| graph.real(Real::FromInt, WIDE, &[it]));
        let mut real = |operation, left, right| graph.real(operation, WIDE, &[left, right]);
        let dark_mean = real(Real::Div, dark_sum, dark_weight);
        let bright_mean = real(Real::Div, bright_sum, bright_weight);
        let gap = real(Real::Sub, dark_mean, bright_mean);
        let (square, weight) = (
            real(Real::Mul, gap, gap),
            real(Real::Mul, dark_weight, bright_weight),
        );
        let variance = real(Real::Mul, weight, square);
        let is_better = graph.real(Real::Lt, Int::BOOL, &[most, variance]);
        let [most, best] =
            [(variance, most), (level, best)].map(|it| graph.select(is_better, it.0, it.1));
        [dark, sum, most, best]
    });
    let level = call.graph().convert(Depth::U8.int(), level);
    Ok(Made::Value(Symbolic::Int(level)))
}
