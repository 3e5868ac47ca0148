//! Windows and reconstruction, one pixel at a time.

use super::{ImageValue, Value};
use crate::{Border, Combine, Depth, Grid, Morph, Tap, Taps, Window, element};

/// The taps of a 3×3 element in row `y`.
fn element_taps(element: i128, y: i32) -> Vec<Tap> {
    let tap = |entry: i32| {
        let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
        let slanted = element & element::HEX != 0 && dy != 0;
        let is_present = element >> entry & 1 == 1 && !(slanted && dx < 0);
        let dx = dx - if slanted { y % 2 } else { 0 };
        is_present.then_some(Tap { dx, dy, weight: 1 })
    };
    (0..9).filter_map(tap).collect()
}

impl ImageValue {
    /// `operands` are those after the plane.
    pub(super) fn window(&self, window: Window, to: Depth, operands: &[Value]) -> ImageValue {
        match (window.taps, operands) {
            (Taps::Grid, [Value::Table(weights), numbers @ ..]) => {
                let shape = [0, 1, 2, 3].map(|at| numbers[at].scalar());
                assert!(
                    Grid::has_valid_shape(shape) && shape[0] * shape[1] <= weights.len() as i128
                );
                let taps = Grid::new(weights.to_vec(), shape).taps();
                self.map(to, |x, y| self.combine(window, to, &taps, x, y))
            }
            (_, [element, steps]) => self.repeat(window, element.scalar(), steps.scalar()),
            _ => self.step(window, operands[0].scalar() & element::CONNEX_8),
        }
    }

    fn get(&self, border: Border, x: i32, y: i32) -> Option<i32> {
        match (
            border.locate(x, self.width as i32),
            border.locate(y, self.height as i32),
            border,
        ) {
            (Some(x), Some(y), _) => Some(self.pixels[y as usize * self.width + x as usize]),
            (.., Border::Constant(value)) => Some(value),
            _ => None,
        }
    }

    fn combine(&self, window: Window, to: Depth, taps: &[Tap], x: i32, y: i32) -> i32 {
        let find = |tap: &Tap| Some((self.get(window.border, x + tap.dx, y + tap.dy)?, tap.weight));
        let (found, int) = (taps.iter().filter_map(find), to.int());
        let keys = found.clone().map(|(pixel, _)| to.sort_key(pixel));
        let sum = || {
            found
                .clone()
                .map(|(pixel, weight)| i128::from(pixel) * weight)
                .sum()
        };
        match window.combine {
            Combine::Extreme(Morph::Erode) => {
                to.sort_key(keys.fold(int.highest() as i32, i32::min))
            }
            Combine::Extreme(Morph::Dilate) => {
                to.sort_key(keys.fold(int.lowest() as i32, i32::max))
            }
            Combine::Median => {
                let mut sorted = Vec::from_iter(keys);
                sorted.sort_unstable();
                let middle = sorted.get(sorted.len() / 2).map(|&key| to.sort_key(key));
                middle.or(self.get(Border::Skip, x, y)).unwrap()
            }
            Combine::Sum if to == Depth::F32 => {
                let product = |(pixel, weight): (i32, i128)| {
                    f32::from_bits(pixel as u32) * f32::from_bits(weight as u32)
                };
                found
                    .map(product)
                    .fold(0.0, |sum, term| sum + term)
                    .to_bits() as i32
            }
            Combine::Sum => int.convert(sum()) as i32,
            Combine::Mean => {
                let total: i128 = found.clone().map(|(_, weight)| weight).sum();
                let mean = sum() / if total == 0 { 1 } else { total };
                mean.clamp(int.lowest(), int.highest()) as i32
            }
        }
    }

    fn step(&self, window: Window, element: i128) -> ImageValue {
        let taps = [0, 1].map(|y| element_taps(element, y));
        self.map(self.depth, |x, y| {
            self.combine(window, self.depth, &taps[y as usize % 2], x, y)
        })
    }

    /// Brent's cycle search cuts billions of steps short.
    fn repeat(&self, window: Window, element: i128, mut left: i128) -> ImageValue {
        let (mut image, mut saved) = (self.clone(), self.clone());
        let (mut since, mut patience) = (0, 1);
        while left > 0 {
            image = image.step(window, element);
            (left, since) = (left - 1, since + 1);
            if image == saved {
                left %= since;
            } else if since == patience {
                (saved, since, patience) = (image.clone(), 0, 2 * patience);
            }
        }
        image
    }

    pub(super) fn reconstruct(&self, morph: Morph, mask: &ImageValue, element: i128) -> ImageValue {
        let mut marker = self.clone();
        loop {
            let mut next = marker.step(Window::steps(morph), element);
            for (pixel, &bound) in next.pixels.iter_mut().zip(&mask.pixels) {
                *pixel = match morph {
                    Morph::Erode => bound.max(*pixel),
                    Morph::Dilate => bound.min(*pixel),
                };
            }
            if next == marker {
                return next;
            }
            marker = next;
        }
    }
}
