//! imageproc makes a sweep for each point of a mask, so long masks are split into sparse ones.

use image::{GrayImage, Luma};
use imageproc::morphology::{Mask, grayscale_dilate, grayscale_erode};

/// The offsets `i * step`, for `i` in `-back..=forth`.
#[derive(Clone, Copy)]
pub struct Line {
    pub step: (i32, i32),
    pub back: i32,
    pub forth: i32,
}

pub fn line(step: (i32, i32), radius: i32) -> Line {
    Line {
        step,
        back: radius,
        forth: radius,
    }
}

pub fn square(radius: i32) -> [Line; 2] {
    [line((1, 0), radius), line((0, 1), radius)]
}

/// One way to split a sum of lines into masks.
pub struct Morphology {
    /// The most points that a mask has on each side of its centre.
    teeth: i32,
    splits_3x3: bool,
}

impl Morphology {
    pub fn all() -> impl Iterator<Item = Self> {
        let ways = |teeth| [false, true].map(|splits_3x3| Self { teeth, splits_3x3 });
        [1, 2, 3, 5].into_iter().flat_map(ways)
    }

    pub fn erode(&self, image: &GrayImage, lines: &[Line]) -> GrayImage {
        self.apply(grayscale_erode, image, lines)
    }

    pub fn dilate(&self, image: &GrayImage, lines: &[Line]) -> GrayImage {
        self.apply(grayscale_dilate, image, lines)
    }

    pub fn open(&self, image: &GrayImage, lines: &[Line]) -> GrayImage {
        self.dilate(&self.erode(image, lines), lines)
    }

    fn apply(
        &self,
        call: fn(&GrayImage, &Mask) -> GrayImage,
        image: &GrayImage,
        lines: &[Line],
    ) -> GrayImage {
        let is_3x3 = lines.len() == 2 && lines.iter().all(|line| line.forth == 1);
        if is_3x3 && !self.splits_3x3 {
            return call(image, &Mask::square(1));
        }
        let masks = Vec::from_iter(lines.iter().flat_map(|&line| self.combs(line)));
        let first = call(image, &masks[0]);
        masks[1..]
            .iter()
            .fold(first, |so_far, mask| call(&so_far, mask))
    }

    /// Masks whose sum is `line`. Each point is reached by steps in one direction, so the sum holds
    /// at the borders too.
    fn combs(&self, line: Line) -> Vec<Mask> {
        let (mut masks, mut reach) = (Vec::new(), 0);
        while reach < line.back.max(line.forth) {
            let pitch = reach + 1;
            let side = |length: i32| {
                (0..=self.teeth).map(move |tooth| (tooth * pitch).min(length - reach).max(0))
            };
            let steps = side(line.forth).chain(side(line.back).map(|i| -i));
            let points = steps.map(|i| (i * line.step.0, i * line.step.1));
            masks.push(mask_of(&Vec::from_iter(points)));
            reach += self.teeth * pitch;
        }
        masks
    }
}

fn mask_of(points: &[(i32, i32)]) -> Mask {
    let reach = |(rx, ry): (i32, i32), &(x, y): &(i32, i32)| (rx.max(x.abs()), ry.max(y.abs()));
    let (rx, ry) = points.iter().fold((0, 0), reach);
    let mut picture = GrayImage::new(2 * rx as u32 + 1, 2 * ry as u32 + 1);
    for (x, y) in points {
        picture.put_pixel((rx + x) as u32, (ry + y) as u32, Luma([255]));
    }
    Mask::from_image(&picture, rx as u8, ry as u8)
}
