//! A weighted sum of bytes of one row, and the dot products that it takes.

use freia_graph::Border;

/// It wraps to 16 bits. Each weight is a signed byte, and the first and the last are two that are not 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowSum {
    /// Of the first tap.
    pub dx: i32,
    pub dy: i32,
    /// How far apart the taps are: 1, or the number of interleaved channels.
    pub step: i32,
    pub weights: Vec<i32>,
    /// Never `Skip`.
    pub pad: Border,
}

/// Whether a dot product of bytes by these weights might not fit 16 bits.
fn may_saturate(first: i32, second: i32) -> bool {
    first * second > 0 && (first + second).abs() > 128
}

impl RowSum {
    /// The offset and the weight of each.
    pub fn taps(&self) -> Vec<(i32, i32)> {
        let offsets = (self.dx..).step_by(self.step as usize);
        offsets
            .zip(self.weights.iter().copied())
            .filter(|it| it.1 != 0)
            .collect()
    }

    /// The taps two by two. One without a partner stands twice, the second time with no weight.
    pub fn pairs(&self) -> Vec<[(i32, i32); 2]> {
        let (mut taps, mut pairs) = (self.taps(), vec![]);
        while !taps.is_empty() {
            let first = taps.remove(0);
            let partner = taps.iter().position(|it| !may_saturate(first.1, it.1));
            pairs.push([first, partner.map_or((first.0, 0), |at| taps.remove(at))]);
        }
        pairs
    }

    /// For the even or the odd pixels: the offset of each vector to load, and the weights of its pairs of bytes.
    /// Both take the same vectors.
    pub fn pairs_by_parity(&self, odd: i32) -> Vec<(i32, [i32; 2])> {
        let taps = self.taps();
        let weight = |dx: i32| taps.iter().find(|it| it.0 + odd == dx).map_or(0, |it| it.1);
        let loads = (self.dx..=self.dx + self.step * self.weights.len() as i32).step_by(2);
        let pairs = loads.flat_map(|dx| match [weight(dx), weight(dx + 1)] {
            [0, 0] => vec![],
            [first, second] if may_saturate(first, second) => {
                vec![(dx, [first, 0]), (dx, [0, second])]
            }
            both => vec![(dx, both)],
        });
        pairs.collect()
    }

    /// How many instructions fewer it takes by parity than by zipping.
    pub fn saving_by_parity(&self) -> i32 {
        let by_parity = self.pairs_by_parity(0).len() + self.pairs_by_parity(1).len();
        6 * self.pairs().len() as i32 - 2 * by_parity as i32
    }
}
