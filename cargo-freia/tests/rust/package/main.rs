//! `main fused` runs code that must fuse whole, and `main foreign` code that must not be mistaken.

#![forbid(unsafe_code)]
#![deny(warnings)]

mod accepted;
mod corners;
mod effects;
mod everyday;
mod foreign;
mod names;
mod ordinary;
mod sums;
mod surrounded;
mod unread;

use freia::{Connexity, Image, Kernel};

#[derive(Debug)]
struct TooSmall;

struct Tracker {
    background: Image<u8>,
    radius: u32,
    frames: usize,
}

#[freia::accelerate]
impl Tracker {
    const FLOOR: i32 = 10;

    fn push(&mut self, frame: &Image<u8>) -> Result<Image<u8>, TooSmall> {
        if frame.width() < 3 {
            return Err(TooSmall);
        }
        let change = frame.absdiff(&self.background);
        let change = self.clean(&change)?;
        self.background = self.background.sup(frame);
        self.frames += 1;
        Ok(change.threshold(Self::FLOOR.max(change.global_max() / 2), 255, true))
    }

    fn clean(&self, image: &Image<u8>) -> Result<Image<u8>, TooSmall> {
        match self.radius {
            0 => Err(TooSmall),
            radius => Ok(image.open(Connexity::Eight, radius)),
        }
    }
}

#[freia::accelerate]
mod loops {
    use super::*;

    pub fn reconstruct(mask: &Image<u8>) -> Image<u8> {
        let mut marker = mask.subsat_const(40);
        loop {
            let next = marker.geodesic_dilate(mask, Connexity::Four, 1);
            if next == marker {
                break;
            }
            marker = next;
        }
        marker
    }

    pub fn of_unknown_types(frames: impl Iterator<Item = Option<Image<u8>>>) -> Option<Vec<i32>> {
        let (mut volumes, size) = (Vec::new(), 2);
        for frame in frames {
            let frame = frame?;
            let eroded = frame.erode(Connexity::Six, size);
            println!("{size} {}", frame.sub(&eroded).global_max());
            volumes.push(eroded.dilate_8c(Kernel::CROSS).global_vol());
        }
        Some(volumes)
    }
}

#[freia::accelerate]
fn stretch(image: &Image<u8>) -> Image<u8> {
    let (least, most) = (image.global_min(), image.global_max());
    let gain = if most > least { 255 / (most - least) } else { 1 };
    image.sub_const(least).mul_const(gain)
}

#[freia::accelerate]
fn ratio(out: &mut Image<u8>, image: &Image<u8>) {
    let gain = 255 / image.global_min(); // Divides by zero.
    out.copy_from(&image.not().mul_const(gain));
}

fn main() {
    let image = |step: u32| Image::from_fn(9, 7, |x, y| (x * step + y * y * 5) as u8);
    match std::env::args().nth(1).as_deref() {
        Some("fused") => {
            let mut tracker = Tracker { background: image(3), radius: 1, frames: 0 };
            println!("{:?} {}", tracker.push(&image(29)), tracker.frames);
            println!("{:?} {:?}", tracker.background, loops::reconstruct(&image(37)));
            println!("{:?}", loops::of_unknown_types((7..9).map(|step| Some(image(step)))));
            println!("{:?} {:?}", stretch(&Image::new(2, 2)), stretch(&image(1)));
            println!("{:?}", library::edges(&image(11)));
            ordinary::run(&image(29), &image(5));
            everyday::run([&image(29), &image(5), &image(3), &image(47)]);
            surrounded::run(&image(31), &image(7));
        }
        Some("foreign") => {
            foreign::run(&image(13));
            corners::run();
            effects::run(&image(23));
            everyday::run_as_written(&image(7));
            names::run(&image(17));
            accepted::run(&image(19));
            unread::run(&image(41));
        }
        Some("sums") => sums::that_fit(),
        Some("overflows") => sums::that_overflow(),
        Some("print") => unread::print_in_vain(&image(3)),
        _ => ratio(&mut image(1), &image(2)),
    }
}
