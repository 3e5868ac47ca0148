//! Finds what differs from the belt, which it learns as it goes.

use std::fmt;

use image::imageops::grayscale;
use image::{GrayImage, Luma, RgbImage};
use imageproc::contrast::{ThresholdType, otsu_level, threshold};
use imageproc::definitions::Image;
use imageproc::distance_transform::Norm;
use imageproc::filter::gaussian_blur_f32;
use imageproc::gradients::sobel_gradients;
use imageproc::map::{map_pixels2, map_subpixels};
use imageproc::morphology::open;
use imageproc::region_labelling::{Connectivity, connected_components};

/// How much of each frame goes into the background.
const LEARNING_RATE: f32 = 1.0 / 32.0;

/// A change of up to so many levels is noise, even if nothing else changes.
const NOISE: u8 = 12;

pub struct Inspector {
    /// Of the smallest disc that counts as an object.
    radius: u8,
    background: Option<Image<Luma<f32>>>,
}

pub struct Verdict {
    blobs: u32,
    area: usize,
    /// The sum of the gradient's magnitude over the objects.
    edges: u64,
}

#[freia::accelerate]
impl Inspector {
    pub fn new(radius: u8) -> Self {
        let background = None;
        Inspector { radius, background }
    }

    pub fn inspect(&mut self, frame: &RgbImage) -> Verdict {
        let smooth = gaussian_blur_f32(&grayscale(frame), 1.0);
        let background = self
            .background
            .get_or_insert_with(|| map_subpixels(&smooth, f32::from));
        let change = map_pixels2(&smooth, background, |now, before| {
            Luma([now[0].abs_diff(before[0].round() as u8)])
        });
        for (mean, now) in background.pixels_mut().zip(smooth.pixels()) {
            mean[0] += LEARNING_RATE * (f32::from(now[0]) - mean[0]);
        }

        let level = otsu_level(&change).max(NOISE);
        let changed = threshold(&change, level, ThresholdType::Binary);
        let objects = open(&changed, Norm::L2, self.radius);
        let strength = sobel_gradients(&smooth);
        let (mut area, mut edges) = (0usize, 0u64);
        for (object, strength) in objects.pixels().zip(strength.pixels()) {
            if object[0] > 0 {
                area += 1;
                edges += u64::from(strength[0]);
            }
        }

        let blobs = count_blobs(&objects);
        Verdict { blobs, area, edges }
    }
}

fn count_blobs(mask: &GrayImage) -> u32 {
    let labels = connected_components(mask, Connectivity::Eight, Luma([0]));
    labels.iter().copied().max().unwrap_or(0)
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Verdict { blobs, area, edges } = self;
        write!(f, "{blobs} blobs, area {area}, edges {edges}")
    }
}
