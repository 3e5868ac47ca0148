//! Seeded random graphs, and arguments to run them on.
//!
//! Image parameter `n` has the type [`parameter`]`(n)`: two extents, each at both depths.

mod core;
mod freia;

pub use self::core::{arguments_for, core_graph};
pub use self::freia::graph;
use super::eval::ImageValue;
use super::*;

pub const IMAGES: usize = 10;
/// Two each of constants, elements, step counts and weights.
const SCALARS: usize = 8;

/// SplitMix64: the same numbers on every machine and in every version.
pub struct Random(u64);

impl Random {
    /// `FREIA_TEST_SEED` picks other numbers than those of CI.
    pub fn new(seed: u64) -> Random {
        let chosen = std::env::var("FREIA_TEST_SEED").map_or(0, |it| it.parse::<u64>().unwrap());
        Random(chosen << 32 | seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        low + self.below((high - low + 1) as usize) as i128
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn constant(&mut self) -> i128 {
        let limit = self.pick(&[0, 0, 128, 256, 32768, 65536, 1 << 31]);
        match self.below(4) {
            0 => Int::I32.convert(limit * self.pick(&[1, 1, -1]) + self.between(-2, 1)),
            1 => self.between(-3, 12),
            _ => self.between(0, 255),
        }
    }

    pub fn element(&mut self) -> i128 {
        use element::*;
        match self.below(8) {
            0 | 1 => CONNEX_8,
            2 => self.pick(&[CONNEX_4, CONNEX_4, CONNEX_6]),
            3 | 4 => self.pick(&[
                0o070, 0o222, 0o124, 0o421, 0o060, 0o022, 0o420, 0o033, 0o770,
            ]),
            5 => self.between(0, 511) & CONNEX_6 | HEX,
            _ => self.between(0, 511),
        }
    }

    pub fn steps(&mut self) -> i128 {
        match self.below(24) {
            0 => self.pick(&[0, 0, 300, 4_294_967_294, 4_294_967_295]),
            1..=3 => self.between(4, 40),
            4..=7 => self.between(2, 6),
            8..=12 => 2,
            _ => 1,
        }
    }

    fn weight(&mut self) -> i128 {
        match self.below(20) {
            0 => self.constant(),
            _ => self.between(-2, 5),
        }
    }

    /// The bits of a float: mostly a quarter, which may be a tie, or a seventh, which is inexact.
    pub fn float(&mut self) -> i32 {
        let most = self.pick(&[8, 1100, 300_000]);
        let value = match self.below(40) {
            0 => self.pick(&[-0.0, 1e-40, 3e9, -3e9]),
            _ => self.between(-most / 4, most) as f32 / self.pick(&[4.0, 7.0]),
        };
        value.to_bits() as i32
    }

    /// Noise, patches or a mask, over the whole range of the depth or the low part of it.
    pub fn image(&mut self, depth: Depth, width: usize, height: usize) -> ImageValue {
        let (lowest, highest) = (depth.int().lowest(), depth.int().highest());
        let (low, high) = self.pick(&[(lowest, highest), (0, 255), (0, 4095), (0, 9)]);
        let high = high.min(highest);
        let (run, extremes) = (self.pick(&[1, 1, 6, 20]), self.one_in(4));
        let mut pixels: Vec<i32> = Vec::with_capacity(width * height);
        for index in 0..width * height {
            let back = self.pick(&[1, width]);
            pixels.push(match index.checked_sub(back) {
                Some(neighbour) if !self.one_in(run) => pixels[neighbour],
                _ if depth == Depth::F32 && extremes && self.one_in(20) => {
                    self.pick(&[f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY])
                        .to_bits() as i32
                }
                _ if depth == Depth::F32 => self.float(),
                _ if extremes => self.pick(&[low, high]) as i32,
                _ => self.between(low, high) as i32,
            });
        }
        ImageValue::plane(depth, width, height, pixels)
    }
}

pub fn parameter(number: usize) -> ImageType {
    ImageType {
        depth: Depth::FREIA[number % 2],
        extent: Extent(if number < 8 { 0 } else { 8 }),
    }
}

/// Images and scalars for a graph made by [`graph`]. Extent 0 gets the given size.
pub fn arguments(random: &mut Random, width: usize, height: usize) -> (Vec<ImageValue>, Vec<i64>) {
    let other = (1 + random.below(9), 1 + random.below(4));
    let other = random.pick(&[other, (width, height)]);
    let images = (0..IMAGES).map(parameter).map(|ty| {
        let (width, height) = [other, (width, height)][usize::from(ty.extent == Extent(0))];
        random.image(ty.depth, width, height)
    });
    let images = images.collect();
    let kinds = [
        Random::constant,
        Random::element,
        Random::steps,
        Random::weight,
    ];
    let scalars = (0..SCALARS).map(|number| kinds[number / 2](random) as i64);
    (images, scalars.collect())
}
