//! A weighted mean of three channels, as for grey.

/// `(Σ channel × weight + half) >> bits`, of bytes. The weights are positive, and their sum is `1 << bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Luma {
    pub weights: [i32; 3],
    pub bits: u32,
}

impl Luma {
    /// `None` unless every instruction set has a short way to it.
    pub fn new(weights: [i128; 3], offset: i128, bits: u32) -> Option<Luma> {
        let is_mean = weights.iter().all(|&it| it > 0) && weights.iter().sum::<i128>() == 1 << bits;
        // Narrow vectors make two sums of 16 bits, one for each byte of the weights.
        let low_sum_fits = weights.iter().map(|it| it & 255).sum::<i128>() <= 256;
        ((9..=15).contains(&bits) && is_mean && low_sum_fits && offset == 1 << (bits - 1))
            .then_some(())?;
        let weights = weights.map(|it| it as i32);
        Some(Luma { weights, bits }).filter(|it| it.factors().is_some())
    }

    /// Writes the sum as `m × (p × a + q × s) + n × (r × b + t × s)` of channels `a`, `b` and `s`. That is a
    /// dot product of bytes, and then one of halves. Returns the numbers of `a s b s`, then `p q r t`, then
    /// `m n`, each packed from the low end of a word.
    pub fn factors(self) -> Option<[u32; 3]> {
        let cannot_saturate =
            |own: i32, shared: i32| (-128..=(128 - own).min(127)).contains(&shared);
        let splits = |weight: i32| {
            (1..128)
                .filter(move |it| weight % it == 0)
                .map(move |it| (it, weight / it))
        };
        let words = |bytes: [i32; 4]| u32::from_le_bytes(bytes.map(|it| it as u8));
        for [a, s, b] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            for ((p, m), (r, n)) in splits(self.weights[a])
                .flat_map(|it| splits(self.weights[b]).map(move |other| (it, other)))
            {
                for q in (-128..128).filter(|&q| cannot_saturate(p, q)) {
                    let rest = self.weights[s] - m * q;
                    if rest % n == 0 && cannot_saturate(r, rest / n) {
                        let picks = words([a, s, b, s].map(|it| it as i32));
                        return Some([picks, words([p, q, r, rest / n]), (m | n << 16) as u32]);
                    }
                }
            }
        }
        None
    }
}
