//! Dot products of bytes, for each order that their halves may be in.

use super::super::lanes::{LaneId, LaneType, RowSum};
use super::body::KernelWriter;
use super::order::Widening;

const HALVES: LaneType = LaneType::I16;

impl KernelWriter<'_> {
    fn added(&mut self, terms: Vec<String>) -> String {
        let terms = Vec::from_iter(terms.into_iter().map(|it| self.define(HALVES, it)));
        let add = self.op("add_i16");
        let sum = terms
            .into_iter()
            .reduce(|sum, it| self.define(HALVES, format!("{add}({sum}, {it})")));
        sum.expect("a sum has a term")
    }

    /// Of two planes, for the even pixels and for the odd ones.
    pub(super) fn dot_by_parity(&mut self, at: LaneId, weights: [i16; 2]) -> Vec<String> {
        let planes = [0, 1].map(|arg| self.operand(self.lanes[at].args[arg]).concat());
        let half = |odd: i16| {
            let terms = planes.iter().zip(weights).filter(|it| it.1 != 0);
            let term = |(plane, weight)| {
                format!(
                    "v_dot_pairs({plane}, {}, {})",
                    weight * (1 - odd),
                    weight * odd
                )
            };
            self.added(terms.map(term).collect())
        };
        [0, 1].map(half).into()
    }

    pub(super) fn row_sum(&mut self, at: LaneId, sum: &RowSum) -> Vec<String> {
        let (line, parts) = (self.lanes[at].args[0], self.shape_parts(HALVES));
        // Only a tap beside the pixel is sure to be in a line with margins.
        let beside = sum
            .taps()
            .into_iter()
            .find(|tap| tap.0 != 0)
            .expect("it has two taps");
        let row = self.tap_row(line, (beside.0, sum.dy), sum.pad);
        let half = |half: i32| {
            let terms = if self.widening(at) == Some(Widening::Parity) {
                let term = |(dx, [first, second]): (i32, [i32; 2])| {
                    format!(
                        "v_dot_pairs({}, {first}, {second})",
                        self.load_at(row, LaneType::U8, dx)
                    )
                };
                sum.pairs_by_parity(half).into_iter().map(term).collect()
            } else {
                let half = if self.shape.is_scalar() {
                    String::new()
                } else {
                    format!(", {half}")
                };
                let term = |pair: [(i32, i32); 2]| {
                    let [left, right] = pair.map(|(dx, _)| self.load_at(row, LaneType::U8, dx));
                    match pair.map(|it| it.1) {
                        [1, 0] if self.shape.is_wide() => format!("v_local_widen_u8({left}{half})"),
                        [first, second] => format!(
                            "{}({left}, {right}, {first}, {second}{half})",
                            self.op("dot_u8")
                        ),
                    }
                };
                sum.pairs().into_iter().map(term).collect()
            };
            self.added(terms)
        };
        parts.map(half).collect()
    }
}
