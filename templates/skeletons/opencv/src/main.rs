//! Outlines a test pattern with OpenCV, which must be installed. On Debian and Ubuntu:
//!
//! ```sh
//! sudo apt install libopencv-dev clang libclang-dev
//! cargo freia run --release
//! ```

use opencv::core::{self, CV_8UC3, Mat, Rect, Scalar, Size};
use opencv::imgproc::{self, COLOR_BGR2GRAY, MORPH_OPEN, MORPH_RECT, THRESH_BINARY};

/// Draws the outlines of the bright objects of `frame` in `out`, and counts their pixels.
///
/// `cargo freia explain` shows how the calls are fused.
#[freia::accelerate]
fn outline(frame: &Mat, out: &mut Mat) -> opencv::Result<i32> {
    let (mut grey, mut bright) = (Mat::default(), Mat::default());
    imgproc::cvt_color_def(frame, &mut grey, COLOR_BGR2GRAY)?;
    imgproc::threshold(&grey, &mut bright, 128.0, 255.0, THRESH_BINARY)?;

    let square = imgproc::get_structuring_element_def(MORPH_RECT, Size::new(3, 3))?;
    let (mut objects, mut insides) = (Mat::default(), Mat::default());
    imgproc::morphology_ex_def(&bright, &mut objects, MORPH_OPEN, &square)?; // removes specks
    imgproc::erode_def(&objects, &mut insides, &square)?;
    core::subtract_def(&objects, &insides, out)?;
    core::count_non_zero(out)
}

/// A bright box and a speck.
fn test_pattern() -> opencv::Result<Mat> {
    let mut frame = Mat::new_rows_cols_with_default(480, 640, CV_8UC3, Scalar::all(0.0))?;
    for shape in [Rect::new(100, 100, 200, 100), Rect::new(400, 300, 2, 2)] {
        let colour = Scalar::all(200.0);
        imgproc::rectangle(
            &mut frame,
            shape,
            colour,
            imgproc::FILLED,
            imgproc::LINE_8,
            0,
        )?;
    }
    Ok(frame)
}

fn main() -> opencv::Result<()> {
    let mut out = Mat::default();
    println!("{} pixels of outline", outline(&test_pattern()?, &mut out)?);
    Ok(())
}

#[test]
fn the_box_is_outlined_and_the_speck_is_not() -> opencv::Result<()> {
    let count = outline(&test_pattern()?, &mut Mat::default())?;
    assert_eq!(count, 200 * 100 - 198 * 98);
    Ok(())
}
