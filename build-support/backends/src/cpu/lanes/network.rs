//! The median of some lanes, by a sorting network. What does not lead to the middle is dead code.

use super::{LaneId, Lanes, Simd};
use crate::network::median_exchanges;

impl Lanes {
    /// Batcher's odd-even merge of two sorted lists.
    fn merged(&mut self, a: &[LaneId], b: &[LaneId]) -> Vec<LaneId> {
        match (a, b) {
            ([], only) | (only, []) => return only.into(),
            (&[a], &[b]) => return [Simd::Min, Simd::Max].map(|op| self.apply(op, a, b)).into(),
            _ => {}
        }
        let [even, odd] = [0, 1].map(|first| {
            let [a, b] = [a, b].map(|it| Vec::from_iter(it.iter().copied().skip(first).step_by(2)));
            self.merged(&a, &b)
        });
        let mut all = vec![even[0]];
        for at in 0..odd.len().max(even.len() - 1) {
            let pair = [odd.get(at), even.get(at + 1)].map(|it| Vec::from_iter(it.copied()));
            all.extend(self.merged(&pair[0], &pair[1]));
        }
        all
    }

    /// All the values of some sorted lists, in order.
    pub fn sorted(&mut self, lists: &[Vec<LaneId>]) -> Vec<LaneId> {
        if let [only] = lists {
            return only.clone();
        }
        let (a, b) = lists.split_at(lists.len() / 2);
        let (a, b) = (self.sorted(a), self.sorted(b));
        self.merged(&a, &b)
    }

    /// The median of two or more sorted lists. However the lower half is shared between the last list
    /// and the others, its greatest value is at least the median.
    pub fn median_of_sorted(&mut self, lists: &[Vec<LaneId>]) -> LaneId {
        let (last, others) = lists.split_last().expect("there are two lists");
        let others = self.sorted(others);
        let half = (others.len() + last.len()) / 2 + 1;
        let shares = (0..=last.len()).filter(|&own| own <= half && half - own <= others.len());
        let bounds = Vec::from_iter(shares.filter_map(|own| {
            let tops = [last[..own].last(), others[..half - own].last()];
            tops.into_iter()
                .flatten()
                .copied()
                .reduce(|a, b| self.apply(Simd::Max, a, b))
        }));
        let least = bounds
            .into_iter()
            .reduce(|a, b| self.apply(Simd::Min, a, b));
        least.expect("the lower half can be shared")
    }

    /// The median of three sorted lists of three.
    pub fn median_of_nine(&mut self, lists: &[Vec<LaneId>]) -> LaneId {
        let rank = |at: usize| Vec::from_iter(lists.iter().map(|list| vec![list[at]]));
        let middle = [2, 1, 0].map(|place| vec![self.sorted(&rank(2 - place))[place]]);
        self.sorted(&middle)[1]
    }

    /// The upper of two middle values.
    pub fn median(&mut self, mut values: Vec<LaneId>) -> LaneId {
        for (low, high) in median_exchanges(values.len()) {
            [values[low], values[high]] =
                [Simd::Min, Simd::Max].map(|op| self.apply(op, values[low], values[high]));
        }
        values[values.len() / 2]
    }
}
