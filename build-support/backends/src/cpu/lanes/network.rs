//! The median of some lanes, by a sorting network. What does not lead to the middle is dead code.

use super::{LaneId, Lanes, Simd};
use crate::network::median_exchanges;

impl Lanes {
    /// The upper of two middle values.
    pub fn median(&mut self, mut values: Vec<LaneId>) -> LaneId {
        for (low, high) in median_exchanges(values.len()) {
            [values[low], values[high]] =
                [Simd::Min, Simd::Max].map(|op| self.apply(op, values[low], values[high]));
        }
        values[values.len() / 2]
    }
}
