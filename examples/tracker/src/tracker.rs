//! Compares each frame with a background that slowly follows the scene.

use freia::{Connexity, Image};

/// The least change that is not noise.
const CONTRAST: i32 = 24;
/// How far a pixel of the background moves towards each frame.
const RATE: i32 = 2;

pub struct Tracker {
    background: Image<u8>,
}

/// What moved: its size in pixels, and the first of those in raster order.
pub struct Sighting {
    pub area: u64,
    pub x: u32,
    pub y: u32,
}

#[freia::accelerate]
impl Tracker {
    pub fn new(background: Image<u8>) -> Self {
        Self { background }
    }

    /// Draws `frame` in `marked`, with an outline around what has moved.
    pub fn step(&mut self, marked: &mut Image<u8>, frame: &Image<u8>) -> Option<Sighting> {
        let moved = frame
            .absdiff(&self.background)
            .threshold(CONTRAST, 255, true)
            .open(Connexity::Eight, 1);
        marked.copy_from(&moved.outer_gradient(Connexity::Eight, 2).sup(frame));
        let area = moved.count_nonzero();
        let (_, x, y) = moved.global_max_coord();

        let lowest = self.background.subsat_const(RATE);
        let highest = self.background.addsat_const(RATE);
        self.background.copy_from(&frame.sup(&lowest).inf(&highest));

        (area > 0).then_some(Sighting { area, x, y })
    }
}
