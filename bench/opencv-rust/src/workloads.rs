//! Workloads of `../opencv`, as they are written for the `opencv` crate. It has no calls in place.

use opencv::Result;
use opencv::core::{self, BORDER_CONSTANT, CV_16S, Point, Scalar, Size, no_array};
use opencv::imgproc::{
    self, COLOR_BGR2GRAY, MORPH_CLOSE, MORPH_ELLIPSE, MORPH_RECT, THRESH_BINARY,
};
use opencv::prelude::*;

use crate::{setting, show};

/// One frame's work. The frame is 8-bit BGR, the image is kept from frame to frame, and the result is a measure.
pub type Workload = Box<dyn FnMut(&Mat, &mut Mat) -> Result<f64>>;

pub fn named(name: &str, first: &Mat) -> Result<Option<Workload>> {
    Ok(Some(match name {
        "focus" => Box::new(focus),
        "label" => Box::new(label),
        "intruder" => {
            let mut watcher = Watcher {
                previous: None,
                blur_size: setting("blur", 11),
                sensitivity: setting("sensitivity", 25),
            };
            Box::new(move |frame, out| watcher.update(frame, out).map(f64::from))
        }
        "marker" => {
            let finder = MarkerFinder::new()?;
            Box::new(move |frame, out| finder.find(frame, out).map(f64::from))
        }
        "flaws" => {
            let golden = first.clone();
            let recipe = Recipe {
                tolerance: setting("tolerance", 40),
                smallest_flaw: setting("smallest", 3),
            };
            Box::new(move |frame, out| mark_flaws(frame, &golden, &recipe, out).map(f64::from))
        }
        _ => return Ok(None),
    }))
}

#[freia::accelerate]
fn slope(gray: &Mat, dx: i32, dy: i32) -> Result<Mat> {
    let (mut signed, mut size) = (Mat::default(), Mat::default());
    imgproc::sobel_def(gray, &mut signed, CV_16S, dx, dy)?;
    core::convert_scale_abs_def(&signed, &mut size)?;
    Ok(size)
}

/// Autofocus: edge strength, and its sum as a score.
#[freia::accelerate]
fn focus(frame: &Mat, out: &mut Mat) -> Result<f64> {
    let mut gray = Mat::default();
    if frame.channels() == 3 {
        imgproc::cvt_color_def(frame, &mut gray, COLOR_BGR2GRAY)?;
    } else {
        gray = frame.clone();
    }
    let (mut smooth, mut edges) = (Mat::default(), Mat::default());
    imgproc::gaussian_blur_def(&gray, &mut smooth, Size::new(3, 3), 0.0)?;
    core::add_weighted_def(
        &slope(&smooth, 1, 0)?,
        0.5,
        &slope(&smooth, 0, 1)?,
        0.5,
        0.0,
        &mut edges,
    )?;
    imgproc::threshold(&edges, out, 20.0, 0.0, imgproc::THRESH_TOZERO)?;
    Ok(core::sum_elems(out)?[0])
}

/// Logistics: blocks of light print on a parcel. Otsu's threshold needs the whole histogram first.
#[freia::accelerate]
fn label(frame: &Mat, out: &mut Mat) -> Result<f64> {
    let (mut a, mut b) = (Mat::default(), Mat::default());
    imgproc::cvt_color_def(frame, &mut a, COLOR_BGR2GRAY)?;
    imgproc::blur_def(&a, &mut b, Size::new(5, 5))?;
    let wide = imgproc::get_structuring_element_def(MORPH_RECT, Size::new(24, 6))?;
    imgproc::morphology_ex_def(&b, &mut a, imgproc::MORPH_TOPHAT, &wide)?;
    let (mut print, mut thin) = (Mat::default(), Mat::default());
    let level = imgproc::threshold(
        &a,
        &mut print,
        0.0,
        255.0,
        THRESH_BINARY | imgproc::THRESH_OTSU,
    )?;
    let cross = imgproc::get_structuring_element_def(imgproc::MORPH_CROSS, Size::new(3, 3))?;
    imgproc::erode_def(&print, &mut thin, &cross)?;
    let word = imgproc::get_structuring_element_def(MORPH_RECT, Size::new(15, 4))?;
    imgproc::morphology_ex_def(&thin, out, MORPH_CLOSE, &word)?;
    Ok(level)
}

/// Surveillance: what changed since the last frame. The blurred frame is kept for the next one.
struct Watcher {
    previous: Option<Mat>,
    blur_size: i32,
    sensitivity: i32,
}

#[freia::accelerate]
impl Watcher {
    fn update(&mut self, frame: &Mat, moving: &mut Mat) -> Result<i32> {
        let (mut gray, mut smooth) = (Mat::default(), Mat::default());
        imgproc::cvt_color_def(frame, &mut gray, COLOR_BGR2GRAY)?;
        imgproc::gaussian_blur_def(
            &gray,
            &mut smooth,
            Size::new(self.blur_size, self.blur_size),
            0.0,
        )?;
        if self.previous.is_none() {
            self.previous = Some(smooth.clone());
        }
        let (mut delta, mut changed) = (Mat::default(), Mat::default());
        core::absdiff(self.previous.as_ref().unwrap(), &smooth, &mut delta)?;
        imgproc::threshold(
            &delta,
            &mut changed,
            self.sensitivity.into(),
            255.0,
            THRESH_BINARY,
        )?;
        let border = imgproc::morphology_default_border_value()?;
        imgproc::dilate(
            &changed,
            moving,
            &Mat::default(),
            Point::new(-1, -1),
            2,
            BORDER_CONSTANT,
            border,
        )?;
        self.previous = Some(smooth);
        core::count_non_zero(moving)
    }
}

/// Robotics: find a red marker. Red lies at both ends of the hue circle, and the bounds are tuned on site.
struct MarkerFinder {
    spread: f64,
    saturation: f64,
    value: f64,
    debug: bool,
    disc: Mat,
}

#[freia::accelerate]
impl MarkerFinder {
    fn new() -> Result<Self> {
        Ok(MarkerFinder {
            spread: setting("spread", 6).into(),
            saturation: setting("saturation", 170).into(),
            value: setting("value", 70).into(),
            debug: setting("debug", 0) != 0,
            disc: imgproc::get_structuring_element_def(MORPH_ELLIPSE, Size::new(5, 5))?,
        })
    }

    fn hues(&self, hsv: &Mat, from: f64, to: f64) -> Result<Mat> {
        let mut mask = Mat::default();
        let low = Scalar::new(from, self.saturation, self.value, 0.0);
        core::in_range(hsv, &low, &Scalar::new(to, 255.0, 255.0, 0.0), &mut mask)?;
        Ok(mask)
    }

    fn find(&self, frame: &Mat, mask: &mut Mat) -> Result<i32> {
        let (mut smooth, mut hsv) = (Mat::default(), Mat::default());
        imgproc::gaussian_blur_def(frame, &mut smooth, Size::new(5, 5), 0.0)?;
        imgproc::cvt_color_def(&smooth, &mut hsv, imgproc::COLOR_BGR2HSV)?;
        let low = self.hues(&hsv, 0.0, self.spread)?;
        let high = self.hues(&hsv, 180.0 - self.spread, 180.0)?;
        let (mut raw, mut opened) = (Mat::default(), Mat::default());
        core::bitwise_or(&low, &high, &mut raw, &no_array())?;
        if self.debug {
            show(&raw)?;
        }
        imgproc::morphology_ex_def(&raw, &mut opened, imgproc::MORPH_OPEN, &self.disc)?;
        imgproc::morphology_ex_def(&opened, mask, MORPH_CLOSE, &self.disc)?;
        core::count_non_zero(mask)
    }
}

struct Recipe {
    tolerance: i32,
    smallest_flaw: i32,
}

/// Inspection: mark in red what differs from a golden sample. The element's size is a setting.
#[freia::accelerate]
fn mark_flaws(part: &Mat, golden: &Mat, recipe: &Recipe, marked: &mut Mat) -> Result<i32> {
    if part.size()? != golden.size()? {
        return Err(opencv::Error::new(
            core::StsBadSize,
            "the part and the sample differ in size",
        ));
    }
    let (mut difference, mut gray, mut smooth) = (Mat::default(), Mat::default(), Mat::default());
    core::absdiff(part, golden, &mut difference)?;
    imgproc::cvt_color_def(&difference, &mut gray, COLOR_BGR2GRAY)?;
    imgproc::median_blur(&gray, &mut smooth, 5)?;
    let (mut raw, mut cores, mut flaws) = (Mat::default(), Mat::default(), Mat::default());
    imgproc::threshold(
        &smooth,
        &mut raw,
        f64::from(recipe.tolerance),
        255.0,
        THRESH_BINARY,
    )?;

    let side = 2 * recipe.smallest_flaw + 1;
    let disc = imgproc::get_structuring_element_def(MORPH_ELLIPSE, Size::new(side, side))?;
    imgproc::erode_def(&raw, &mut cores, &disc)?;
    let border = imgproc::morphology_default_border_value()?;
    imgproc::dilate(
        &cores,
        &mut flaws,
        &disc,
        Point::new(-1, -1),
        2,
        BORDER_CONSTANT,
        border,
    )?;

    part.copy_to(marked)?;
    marked.set_to(&Scalar::new(0.0, 0.0, 255.0, 0.0), &flaws)?;
    core::count_non_zero(&flaws)
}
