//! Runs each case as written and as marked, on many frames, and compares all that can be seen of them.
//! With `usual NAME`, it runs one marked case on the frames that it is meant for.

#![deny(warnings, unsafe_code)]

mod marked;
mod plain;

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};

use opencv::core::{self, CV_8UC1, CV_8UC3, Rect, Scalar};
use opencv::prelude::*;

pub type Case = (&'static str, fn(&Mat, &mut Mat, &mut Kept) -> opencv::Result<f64>);

/// What a case keeps from frame to frame, and its settings.
#[derive(Default)]
pub struct Kept {
    pub image: Mat,
    pub previous: Option<Mat>,
    pub level: i32,
    pub size: i32,
    pub is_debug: bool,
    pub is_on: bool,
}

thread_local! {
    static SEEN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// A header that shares its pixels with an image of a case.
    static SHARED: RefCell<Mat> = RefCell::default();
}

pub fn note(text: impl std::fmt::Debug) {
    SEEN.with_borrow_mut(|it| it.push(format!("{text:?}")));
}

pub fn show(image: &impl MatTraitConst) -> opencv::Result<()> {
    let (copy, mut hasher) = (image.try_clone()?, DefaultHasher::new());
    copy.data_bytes().unwrap_or_default().hash(&mut hasher);
    note((image.typ(), image.cols(), image.rows(), hasher.finish()));
    Ok(())
}

/// Makes `image` a flat one of the size of `like`, whose pixels [`show_shared`] sees.
pub fn share(image: &mut Mat, like: &Mat) -> opencv::Result<()> {
    *image = Mat::new_size_with_default(like.size()?, CV_8UC1, Scalar::all(0.0))?;
    SHARED.set(image.set_to_def(&Scalar::all(7.0))?);
    Ok(())
}

pub fn show_shared() {
    SHARED.with_borrow(|it| show(it).unwrap());
}

pub fn setting(_: &str, preset: i32) -> i32 {
    std::hint::black_box(preset)
}

/// A logger that looks at pixels.
struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        note(record.args().to_string());
        show_shared();
    }

    fn flush(&self) {}
}

/// Patches with some noise.
fn frame(number: usize, width: i32, height: i32, ty: i32) -> Mat {
    let mut image = Mat::new_rows_cols_with_default(height, width, ty, Scalar::all(0.0)).unwrap();
    let (channels, width) = (image.channels() as usize, width as usize);
    for (at, byte) in image.data_bytes_mut().unwrap_or_default().iter_mut().enumerate() {
        let (x, y) = (at / channels % width + 3 * number, at / channels / width);
        let scatter = |it: usize| (it as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23).wrapping_mul(0x2545_f491_4f6c_dd1d) >> 56;
        *byte = (scatter(x / 9 * 131 + y / 7 * 4099 + at % channels) * 7 / 8 + scatter(at) / 8) as u8;
    }
    image
}

/// An image over the pixels of another, as over a camera's buffer.
#[allow(unsafe_code)]
fn borrowed(owner: &mut Mat) -> Mat {
    // SAFETY: the owner outlives it.
    unsafe { Mat::new_size_with_data_unsafe_def(owner.size().unwrap(), owner.typ(), owner.data_mut().cast()) }.unwrap()
}

fn run((_, case): &Case, is_usual: bool) -> Vec<String> {
    let mut owners = [frame(2, 128, 48, CV_8UC3), frame(3, 140, 60, CV_8UC3)];
    let mut frames = vec![frame(0, 128, 48, CV_8UC3), frame(1, 128, 48, CV_8UC3), borrowed(&mut owners[0])];
    if !is_usual {
        let mut window = Mat::roi_mut(&mut owners[1], Rect::new(5, 4, 128, 48)).unwrap();
        frames.push(window.set_to(&Scalar::all(0.0), &Mat::zeros(48, 128, CV_8UC1).unwrap()).unwrap());
        frames.extend([frame(4, 128, 48, CV_8UC1), Mat::default(), frame(5, 67, 33, CV_8UC3), frame(6, 67, 33, CV_8UC3)]);
        frames.extend([frame(7, 1, 1, CV_8UC3), frame(8, 64, 20, core::CV_16UC3)]);
    }
    for round in 0..if is_usual { 1 } else { 3 } {
        let (level, size) = [(100, 5), (30, 3), (i32::MAX, 4)][round];
        let mut kept = Kept { level, size, is_debug: round == 1, is_on: round != 1, ..Kept::default() };
        log::set_max_level(if round == 1 { log::LevelFilter::Trace } else { log::LevelFilter::Warn });
        let mut out = Mat::default();
        for frame in &frames {
            note(panic::catch_unwind(AssertUnwindSafe(|| case(frame, &mut out, &mut kept))).ok());
            [frame, &out, &kept.image].into_iter().chain(&kept.previous).for_each(|it| show(it).unwrap());
            show_shared();
        }
    }
    SHARED.take();
    SEEN.take()
}

fn main() {
    log::set_logger(&Logger).unwrap();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let [_, name] = &arguments[..] {
        return drop(run(marked::CASES.iter().find(|it| it.0 == name).unwrap(), true));
    }
    panic::set_hook(Box::new(|it| note((it.payload_as_str(), it.location().map(|it| (it.line(), it.column()))))));
    for (plain, marked) in plain::CASES.iter().zip(marked::CASES) {
        let (wanted, got) = (run(plain, false), run(marked, false));
        if let Some(at) = (0..wanted.len().max(got.len())).find(|&at| wanted.get(at) != got.get(at)) {
            println!("{} differs at {at}: {:?} as written, but {:?}", plain.0, wanted.get(at), got.get(at));
        }
    }
    println!("{} cases", marked::CASES.len());
}
