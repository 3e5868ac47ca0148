//! Sums that do not fit 32 bits, and those that just do.

use std::panic::{self, AssertUnwindSafe};

use freia::{Connexity::Eight, Image, Pixel};

#[freia::accelerate]
mod marked {
    use super::*;

    pub fn wide<P: Pixel>(frame: &Image<P>) -> (i64, u64) {
        let negative = frame.not();
        (negative.global_sum(), negative.count_nonzero())
    }

    pub fn volume<P: Pixel>(frame: &mut Image<P>, out: &mut Image<P>) -> i32 {
        frame.copy_from(&frame.not());
        let volume = frame.global_vol();
        out.copy_from(&frame.addsat_const(1));
        volume
    }

    pub fn distance(frame: &Image<i16>) -> u32 {
        frame.not().global_sad(frame)
    }

    pub fn converge(marker: &Image<i16>, mask: &Image<i16>) -> i32 {
        let mut kept = marker.inf(mask);
        let mut volume = kept.global_vol();
        loop {
            kept = kept.geodesic_dilate(mask, Eight, 1);
            let grown = kept.global_vol();
            if grown == volume {
                break;
            }
            volume = grown;
        }
        volume
    }
}

fn caught<T>(run: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(run)).ok()
}

/// Sums the negative of a flat frame, and shows what that leaves in both images.
fn negative<P: Pixel>(width: u32, height: u32, pixel: P) {
    let mut frame = Image::from_pixel(width, height, pixel);
    let mut out = Image::new(width, height);
    let wide = marked::wide(&frame);
    let volume = caught(|| marked::volume(&mut frame, &mut out));
    let [frame, out]: [i32; 2] = [frame, out].map(|it| it[(width - 1, height - 1)].into());
    println!("{wide:?} {volume:?} {frame} {out}");
}

/// Grows the top half of a frame of `level` to all of it, in a few steps.
fn converge(level: i16) {
    let mask = Image::from_pixel(20_000, 6, level);
    let marker = Image::from_fn(20_000, 6, |_, y| if y < 3 { level } else { 0 });
    println!("{:?}", caught(|| marked::converge(&marker, &mask)));
}

fn distance(height: u32) {
    let frame = Image::from_pixel(512, height, i16::MAX);
    println!("{:?}", caught(|| marked::distance(&frame)));
}

pub fn that_fit() {
    negative(4000, 3000, 254_u8);
    negative(256, 256, i16::MAX);
    negative(256, 257, -101_i16);
    converge(17_895);
    distance(256);
}

pub fn that_overflow() {
    negative(4000, 3000, 0_u8);
    negative(65_537, 1, i16::MAX);
    converge(17_896);
    distance(257);
}
