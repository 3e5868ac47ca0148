//! Outlines a test pattern, or your own picture:
//!
//! ```sh
//! cargo freia run --release -- photo.png outlines.png
//! ```

use std::env;

use freia::{Connexity, Image};

/// Draws the outlines of the bright objects of `frame` in `out`, and counts their pixels.
///
/// `cargo freia explain` shows how the calls are fused.
#[freia::accelerate]
fn outline(out: &mut Image<u8>, frame: &Image<u8>) -> u64 {
    let bright = frame.threshold(128, 255, true);
    let objects = bright.open(Connexity::Eight, 1); // removes specks
    out.copy_from(&objects.inner_gradient(Connexity::Eight, 1));
    out.count_nonzero()
}

/// A bright box and a speck.
fn test_pattern() -> Image<u8> {
    Image::from_fn(640, 480, |x, y| match (x, y) {
        (100..300, 100..200) | (400..402, 300..302) => 200,
        _ => 0,
    })
}

fn main() -> Result<(), freia::Error> {
    let mut paths = env::args_os().skip(1);
    let frame = match paths.next() {
        Some(path) => Image::load(path)?,
        None => test_pattern(),
    };
    let mut out = Image::new(frame.width(), frame.height());
    println!("{} pixels of outline", outline(&mut out, &frame));
    if let Some(path) = paths.next() {
        out.save(path)?;
    }
    Ok(())
}

#[test]
fn the_box_is_outlined_and_the_speck_is_not() {
    let mut out = Image::new(640, 480);
    assert_eq!(outline(&mut out, &test_pattern()), 200 * 100 - 198 * 98);
}
