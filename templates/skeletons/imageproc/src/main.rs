//! Outlines a test pattern, or your own picture:
//!
//! ```sh
//! cargo freia run --release -- photo.png outlines.png
//! ```

use std::env;

use image::imageops::grayscale;
use image::{GrayImage, Luma, Rgb, RgbImage};
use imageproc::contrast::{ThresholdType, threshold};
use imageproc::distance_transform::Norm;
use imageproc::map::map_pixels2;
use imageproc::morphology::{erode, open};

/// The outlines of the bright objects of `frame`, and how many pixels they have.
///
/// `cargo freia explain` shows how the calls are fused.
#[freia::accelerate]
fn outline(frame: &RgbImage) -> (GrayImage, usize) {
    let bright = threshold(&grayscale(frame), 128, ThresholdType::Binary);
    let objects = open(&bright, Norm::LInf, 1); // removes specks
    let insides = erode(&objects, Norm::LInf, 1);
    let outlines = map_pixels2(&objects, &insides, |a, b| Luma([a[0] & !b[0]]));
    let count = outlines.pixels().filter(|pixel| pixel[0] > 0).count();
    (outlines, count)
}

/// A bright box and a speck.
fn test_pattern() -> RgbImage {
    RgbImage::from_fn(640, 480, |x, y| match (x, y) {
        (100..300, 100..200) | (400..402, 300..302) => Rgb([250, 200, 90]),
        _ => Rgb([0, 0, 0]),
    })
}

fn main() -> image::ImageResult<()> {
    let mut paths = env::args_os().skip(1);
    let frame = match paths.next() {
        Some(path) => image::open(path)?.into_rgb8(),
        None => test_pattern(),
    };
    let (outlines, count) = outline(&frame);
    println!("{count} pixels of outline");
    if let Some(path) = paths.next() {
        outlines.save(path)?;
    }
    Ok(())
}

#[test]
fn the_box_is_outlined_and_the_speck_is_not() {
    assert_eq!(outline(&test_pattern()).1, 200 * 100 - 198 * 98);
}
