// Functions for `explain` to remark on.

#![allow(dead_code)]

use opencv::core::{self, Size, Vector};
use opencv::{Result, imgproc, prelude::*};

fn forgotten(frame: &Mat, out: &mut Mat) -> Result<()> {
    let mut smooth = Mat::default();
    imgproc::blur_def(frame, &mut smooth, Size::new(3, 3))?;
    imgproc::median_blur(&smooth, out, 3)
}

#[freia::accelerate]
pub fn cut(frame: &Mat, out: &mut Mat) -> Result<f64> {
    let (mut first, mut second) = (Mat::default(), Mat::default());
    imgproc::median_blur(frame, &mut first, 3)?;
    imgproc::canny_def(&first, &mut second, 10.0, 50.0)?;
    imgproc::median_blur(&second, &mut first, 3)?;
    forgotten(&first, &mut second)?;
    imgproc::median_blur(&second, out, 3)?;
    let _lock = std::io::stdout().lock();
    core::lut(&second, &Vector::<u8>::from_iter(0..=255), out)?;
    Ok(0.0)
}

#[freia::accelerate]
pub fn mixed(frame: &Mat, out: &mut Mat, image: &freia::Image<u8>) -> Result<i32> {
    imgproc::median_blur(frame, out, 3)?;
    Ok(image.not().log2().global_vol())
}
