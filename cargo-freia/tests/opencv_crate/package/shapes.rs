// Code that must fuse. Each case runs one helper a frame and no call in OpenCV, unless a comment gives the
// number of its helpers over the three usual frames.

use std::mem;

use opencv::Result;
use opencv::core::{self, *};
use opencv::imgproc::{self as ip, COLOR_BGR2GRAY, THRESH_BINARY};

use crate::{Kept, show};

const LEVEL: f64 = 2.0 * HALF as f64;
const HALF: u8 = 60;
const SMALL: Size = Size::new(3, 3);

fn grey(frame: &impl ToInputArray) -> Result<Mat> {
    let mut grey = Mat::default();
    ip::cvt_color_def(frame, &mut grey, COLOR_BGR2GRAY)?;
    Ok(grey)
}

fn above(image: Mat, level: f64) -> Result<Mat> {
    let mut mask = Mat::default();
    ip::threshold(&image, &mut mask, level, 255.0, THRESH_BINARY)?;
    Ok(mask)
}

fn grow(image: &Mat, grown: &mut Mat) -> Result<()> {
    ip::dilate_def(image, grown, &Mat::ones(3, 3, CV_8U)?.to_mat()?)
}

pub fn own_functions(frame: &Mat, _: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let image = grey(frame)?;
    let image = above(image, (kept.level / 2).max(10) as f64)?;
    let mut grown = Mat::default();
    grow(&image, &mut grown)?;
    Ok(count_non_zero(&grown)? as f64 / (frame.rows() * frame.size()?.width) as f64)
}

pub fn every_argument_written(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let (mut smooth, mut red, mut eroded) = (Mat::default(), Mat::default(), Mat::default());
    ip::blur(frame, &mut smooth, SMALL, Point::new(-1, -1), BORDER_REPLICATE).unwrap();
    in_range(&smooth, &Scalar::from((0, 0, kept.level)), &Scalar::all(LEVEL + 100.0), &mut red).expect("in range");
    ip::erode(
        &red,
        &mut eroded,
        &ip::get_structuring_element(ip::MorphShapes::MORPH_ELLIPSE as i32, (5, 5).into(), Point { x: -1, y: -1 })?,
        (-1, -1).into(),
        1,
        BORDER_CONSTANT,
        ip::morphology_default_border_value().map_err(|it| opencv::Error::new(it.code, "no border"))?,
    )?;
    core::bitwise_and(frame, frame, out, &eroded)?;
    Ok(mean(out, &no_array())?[2])
}

pub fn swaps_in_a_loop(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let (mut image, mut next) = (grey(frame)?, Mat::default());
    for step in 0..2 {
        ip::median_blur(&image, &mut next, 3 + 2 * step)?;
        mem::swap(&mut image, &mut next);
    }
    image.convert_to(out, CV_16S, 2.0, -5.0)?;
    Ok(0.0)
}

pub fn state_in_an_option(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let now = grey(frame)?;
    let Some(before) = &kept.previous else {
        let mut smooth = Mat::default();
        ip::blur_def(&now, &mut smooth, SMALL)?;
        kept.previous = Some(smooth);
        return Ok(0.0);
    };
    absdiff(before, &now, out)?;
    kept.previous.replace(now);
    Ok(f64::from(count_non_zero(out)?))
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Bright,
    Dark,
}

struct Stage {
    mode: Mode,
    side: i32,
    mask: Mat,
}

impl Stage {
    fn size(&self) -> Size {
        Size::new(self.side, self.side)
    }

    fn apply(&mut self, frame: &Mat) -> Result<i32> {
        let mut smooth = Mat::default();
        ip::box_filter_def(&grey(frame)?, &mut smooth, -1, self.size())?;
        let kind = match self.mode {
            Mode::Bright => THRESH_BINARY,
            Mode::Dark => ip::THRESH_BINARY_INV,
        };
        let level = if self.mode == Mode::Dark { 90.0 } else { LEVEL };
        ip::threshold(&smooth, &mut self.mask, level, 255.0, kind)?;
        count_non_zero(&self.mask)
    }
}

pub fn methods_and_modes(frame: &Mat, _: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let mode = if kept.is_on { Mode::Dark } else { Mode::Bright };
    let mut stage = Stage { mode, side: kept.size, mask: Mat::default() };
    let count = stage.apply(frame)?;
    show(&stage.mask)?;
    Ok(count.into())
}

pub fn prints_logs_and_assertions(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    assert!(!frame.empty() && frame.channels() == 3, "a frame of {} channels", frame.channels());
    let image = grey(frame)?;
    let rows = image.rows();
    assert_eq!(image.size()?, frame.size()?);
    eprint!("{}", if rows == 1000 { "tall" } else { "" });
    log::debug!("{} bright pixels in {rows} rows", count_non_zero(&image)?);
    if kept.is_debug {
        show(&image)?;
    }
    *out = above(image, LEVEL)?;
    Ok(0.0)
}

pub fn channels(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let mut planes = Vector::<Mat>::new();
    split(frame, &mut planes)?;
    let (blue, mut tint) = (planes.get(0)?, Mat::default());
    subtract_def(&planes.get(2)?, &blue, &mut tint)?;
    let mut all = Vector::<Mat>::new();
    all.push(tint);
    all.push(blue);
    all.push(planes.get(1)?);
    merge(&all, out)?;
    Ok(0.0)
}

pub fn window_and_kernel(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let lower = Mat::roi(frame, Rect::new(0, frame.rows() / 2, frame.cols(), frame.rows() / 2))?;
    let kernel = Mat::from_slice_2d(&[[0.0_f32, -1.0, 0.0], [-1.0, 5.0, -1.0], [0.0, -1.0, 0.0]])?;
    ip::filter_2d_def(&grey(&lower)?, out, -1, &kernel)?;
    let (mut least, mut at) = (0.0, Point::default());
    min_max_loc(out, Some(&mut least), None, None, Some(&mut at), &no_array())?;
    Ok(least + f64::from(at.x + 1000 * at.y))
}

pub fn borrowed_slice(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let bytes = frame.data_bytes()?.to_vec();
    let view = Mat::new_rows_cols_with_bytes::<Vec3b>(frame.rows(), frame.cols(), &bytes)?;
    let mask = above(grey(&view)?, LEVEL)?;
    grow(&mask, out)?;
    Ok(0.0)
}

pub fn single_call(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    ip::gaussian_blur_def(frame, out, Size::new(5, 5), 0.0).map(|()| 0.0)
}

pub fn matched_results(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let image = match grey(frame) {
        Ok(image) => image,
        Err(error) => return Err(error),
    };
    if let Err(error) = ip::scharr_def(&image, out, CV_16S, 1, 0) {
        crate::note(error);
    }
    let (mut mean, mut deviation) = (Scalar::default(), Scalar::default());
    mean_std_dev_def(out, &mut mean, &mut deviation)?;
    Ok(mean[0] + deviation.0[0])
}

pub fn in_a_closure(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let counts = [frame].map(|frame| -> Result<i32> {
        compare(&grey(frame)?, &(kept.level as f64), out, CMP_GT)?;
        count_non_zero(out)
    });
    counts.into_iter().map(|it| it.map(f64::from)).sum()
}

pub fn arguments_from_other_code(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let frames = [Some(frame)];
    let image = grey(frames.first().copied().flatten().unwrap())?;
    grow(&image, out)?;
    for level in ["low", "high"] {
        eprint!("{level:.0}");
    }
    Ok(0.0)
}

#[allow(unsafe_code)]
pub fn in_place(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let mut image = grey(frame)?;
    // SAFETY: OpenCV allows these calls in place.
    unsafe {
        image.modify_inplace(|from, to| ip::median_blur(from, to, 3))?;
        image.modify_inplace(|from, to| ip::threshold(from, to, kept.level.into(), 255.0, THRESH_BINARY))?;
    }
    grow(&image, out)?;
    Ok(0.0)
}

// helpers: 6
pub fn frames_in_a_loop(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let (mut image, mut smooth, mut total) = (Mat::default(), Mat::default(), 0);
    for frame in std::iter::repeat_n(frame, 2) {
        ip::cvt_color_def(frame, &mut image, COLOR_BGR2GRAY)?;
        ip::blur_def(&image, &mut smooth, SMALL)?;
        ip::threshold(&smooth, out, LEVEL, 255.0, THRESH_BINARY)?;
        total += count_non_zero(out)?;
    }
    Ok(total.into())
}

// helpers: 6
pub fn around_another_call(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let mut small = Mat::default();
    ip::resize_def(&above(grey(frame)?, LEVEL)?, &mut small, Size::new(64, 40))?;
    grow(&above(small, 10.0)?, out)?;
    Ok(0.0)
}
