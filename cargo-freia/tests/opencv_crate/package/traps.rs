// Ways to see, change or free pixels while calls wait, and names that are not what they seem.

use std::cell::RefCell;
use std::ops::{Add, Deref};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use opencv::core::{self, CV_8UC1, CV_8UC3, Scalar, Size, Vec3b};
use opencv::imgproc::{self, COLOR_BGR2GRAY};
use opencv::{Result, prelude::*};

use crate::{Kept, note, share, show, show_shared};

fn smooth(frame: &Mat, out: &mut Mat) -> Result<()> {
    let mut grey = Mat::default();
    imgproc::cvt_color_def(frame, &mut grey, COLOR_BGR2GRAY)?;
    imgproc::blur_def(&grey, out, Size::new(3, 3))
}

/// It looks at the shared pixels whenever it can.
struct Spy {
    inner: Size,
}

impl Drop for Spy {
    fn drop(&mut self) {
        show_shared();
    }
}

impl Deref for Spy {
    type Target = Size;

    fn deref(&self) -> &Size {
        show_shared();
        &self.inner
    }
}

impl Add<i32> for &Spy {
    type Output = i32;

    fn add(self, other: i32) -> i32 {
        show_shared();
        other
    }
}

fn spy() -> Spy {
    Spy { inner: Size::new(3, 3) }
}

fn consume<T>(_: T) {}

pub fn destructors(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    let (moved, mut replaced, passed) = (spy(), spy(), std::convert::identity(spy()));
    {
        let _guard = spy();
        smooth(frame, out)?;
    }
    out.set_scalar(Scalar::all(1.0))?;
    if kept.is_on {
        let _inner = moved;
        smooth(frame, out)?;
    }
    out.set_scalar(Scalar::all(2.0))?;
    smooth(frame, out)?;
    consume(passed);
    note(replaced.inner);
    let other = spy();
    out.set_scalar(Scalar::all(3.0))?;
    smooth(frame, out)?;
    replaced = other;
    match spy() {
        Spy { inner: Size { width: 3, .. } } => smooth(frame, out)?,
        _ => note(replaced.inner),
    }
    Ok(0.0)
}

impl Spy {
    fn seen<'a>(&self, image: &'a Mat) -> &'a Mat {
        image
    }
}

pub fn temporaries(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    smooth(std::convert::identity(spy()).seen(frame), out)?;
    imgproc::blur_def(&out.clone(), &mut kept.image, Size::new(3, 3))?;
    imgproc::median_blur(std::convert::identity(spy()).seen(&kept.image), out, 5)?;
    imgproc::blur_def(&crate::borrowed(&mut std::convert::identity(frame).try_clone()?), &mut kept.image, Size::new(3, 3))?;
    let filler = Mat::new_size_with_default(frame.size()?, CV_8UC3, Scalar::all(9.0))?;
    core::bitwise_not_def(&filler, out)?;
    Ok(0.0)
}

pub fn operators_and_derefs(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    let unseen = std::convert::identity(spy());
    smooth(frame, out)?;
    let side = if kept.is_on { unseen.width } else { &unseen + 3 };
    imgproc::blur_def(&out.clone(), out, Size::new(side, side))?;
    imgproc::blur_def(&out.clone(), out, Size::new(unseen.height, &unseen + 5))?;
    Ok(0.0)
}

struct Failure(opencv::Error);

impl From<opencv::Error> for Failure {
    fn from(error: opencv::Error) -> Self {
        show_shared();
        Failure(error)
    }
}

fn failing(frame: &Mat, out: &mut Mat, size: i32) -> std::result::Result<(), Failure> {
    smooth(frame, out)?;
    let square = imgproc::get_structuring_element_def(size - 3, Size::new(3 - size % 2 * 3, 3))?;
    imgproc::erode_def(&out.clone(), out, &square)?;
    Ok(())
}

pub fn errors_and_panics(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    failing(frame, out, kept.size).map_err(|it| it.0).unwrap_or_else(note);
    smooth(frame, &mut kept.image)?;
    let level = kept.level + 1;
    let mut ignored = Mat::default();
    let _ = imgproc::median_blur(&kept.image, &mut ignored, kept.size);
    smooth(frame, out).unwrap();
    core::add_def(&ignored, &f64::from(level / (kept.level - 30)), &mut kept.image).expect("a sum");
    Ok(0.0)
}

pub fn logs(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    let mut grey = Mat::default();
    smooth(frame, &mut grey)?;
    log::trace!("{:?}", grey.at_2d::<u8>(0, 0));
    core::bitwise_not_def(&grey, out)?;
    log::debug!("inverted");
    Ok(0.0)
}

pub fn borrowed_memory(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let (rows, cols) = (frame.rows(), frame.cols());
    let mut bytes = frame.try_clone()?.data_bytes()?.to_vec();
    let mut result = vec![0_u8; (rows * cols) as usize];
    let view = Mat::new_rows_cols_with_bytes::<Vec3b>(rows, cols, &bytes)?;
    let mut target = Mat::new_rows_cols_with_data_mut(rows, cols, &mut result)?;
    imgproc::cvt_color_def(&view, &mut kept.image, COLOR_BGR2GRAY)?;
    imgproc::blur_def(&kept.image, &mut target, Size::new(3, 3))?;
    drop(view);
    drop(target);
    bytes[0] ^= 255;
    let first = result[0];
    imgproc::blur_def(&Mat::new_rows_cols_with_bytes::<Vec3b>(rows, cols, &bytes.clone())?, out, Size::new(3, 3))?;
    core::bitwise_not_def(&out.clone(), out)?;
    note(vec![1_u8; bytes.len()].len());
    Ok(first.into())
}

pub fn owner_of_a_view_ends(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let mut owner = frame.try_clone()?;
    let view = crate::borrowed(&mut owner);
    smooth(&view, out)?;
    owner = Mat::default();
    show(&Mat::new_size_with_default(frame.size()?, CV_8UC3, Scalar::all(9.0))?)?;
    kept.image = frame.try_clone()?;
    let view = crate::borrowed(&mut kept.image);
    smooth(&view, &mut owner)?;
    kept.image = Mat::default();
    let filler = Mat::new_size_with_default(frame.size()?, CV_8UC3, Scalar::all(9.0))?;
    show(&owner).and(show(&filler)).map(|()| 0.0)
}

pub fn aliases_of_dead_variables(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let (mut first, mut second, mut third) = (Mat::default(), Mat::default(), Mat::default());
    smooth(frame, &mut first)?;
    let alias = &first;
    core::bitwise_not_def(&first, &mut second)?;
    let header = second.set_to(&Scalar::all(3.0), &first)?;
    core::bitwise_not_def(&second, &mut third)?;
    let window = third.roi(core::Rect::new(0, 0, 1, 1))?;
    let count = core::count_non_zero(&third)?;
    alias.copy_to(out)?;
    kept.image = header;
    show(&window).map(|()| count.into())
}

pub fn read_in_the_next_iteration(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let (mut last, mut next, mut step, mut total) = (Mat::default(), Mat::default(), 0, 0);
    'frames: while step < 3 {
        step += 1;
        if step > 1 {
            show(&last)?;
        }
        let _ = imgproc::median_blur(frame, &mut next, 5 - step);
        smooth(&next, &mut last)?;
        core::bitwise_not_def(&last, out)?;
        total += core::count_non_zero(out)?;
        if kept.is_debug {
            continue 'frames;
        }
    }
    Ok(total.into())
}

pub fn behind_a_cell(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let cell = RefCell::new(Mat::new_size_with_default(frame.size()?, CV_8UC1, Scalar::all(0.0))?);
    smooth(frame, &mut cell.borrow_mut())?;
    core::bitwise_not_def(&*cell.borrow(), out)?;
    let both = core::count_non_zero(&*cell.borrow())? + i32::from(cell.try_borrow_mut().is_ok());
    Ok(both.into())
}

struct Pause(bool);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: std::pin::Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn paused(frame: Mat) -> Result<Mat> {
    let (mut image, mut inverse) = (Mat::default(), Mat::default());
    smooth(&frame, &mut image)?;
    Pause(false).await;
    core::bitwise_not_def(&image, &mut inverse)?;
    imgproc::blur_def(&inverse, &mut image, Size::new(3, 3))?;
    Ok(image)
}

pub fn moves_to_another_thread(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    let mut future = pin!(paused(frame.clone()));
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    let mut polled = poll();
    if polled.is_pending() {
        polled = std::thread::scope(|scope| scope.spawn(poll).join().unwrap());
    }
    if let Poll::Ready(image) = polled {
        *out = image?;
    }
    Ok(0.0)
}

mod impostors {
    use opencv::imgproc::*;
    use opencv::prelude::*;

    macro_rules! impostors {
        () => {
            fn median_blur(image: &Mat, out: &mut Mat, size: u8) -> Option<u8> {
                crate::show(image).ok()?;
                crate::show(out).ok().map(|()| size)
            }

            struct Size;

            impl Size {
                fn new(width: i32, height: i32) -> opencv::core::Size {
                    crate::show_shared();
                    (width, height).into()
                }
            }
        };
    }

    impostors!();

    pub(super) fn function(frame: &Mat, out: &mut Mat) -> opencv::Result<f64> {
        let mut grey = Mat::default();
        super::smooth(frame, &mut grey)?;
        Ok(median_blur(&grey, out, 3).map_or(0.0, f64::from))
    }

    pub(super) fn constructor(frame: &Mat, out: &mut Mat) -> opencv::Result<()> {
        super::smooth(frame, out)?;
        blur_def(&out.clone(), out, Size::new(3, 3))
    }
}

trait Converting {
    fn convert_to_def(self, out: &mut Mat, _: i32) -> Result<()>;
}

impl Converting for Mat {
    fn convert_to_def(self, out: &mut Mat, _: i32) -> Result<()> {
        show(&self).and(core::bitwise_not_def(&self, out))
    }
}

pub fn other_items_of_the_same_name(frame: &Mat, out: &mut Mat, _: &mut Kept) -> Result<f64> {
    share(out, frame)?;
    impostors::constructor(frame, out)?;
    let mut image = Mat::default();
    smooth(frame, &mut image)?;
    image.convert_to_def(out, CV_8UC1)?;
    impostors::function(frame, out)
}

#[repr(C, packed)]
struct Header {
    kind: u8,
    side: i32,
}

pub fn corners_of_the_language(frame: &Mat, out: &mut Mat, kept: &mut Kept) -> Result<f64> {
    let (header, mut r#gen) = (Header { kind: 1, side: 3 }, Mat::default());
    let later;
    let name = &String::from("a temporary that lives on");
    smooth(frame, &mut r#gen)?;
    if header.side == 3 && header.kind > 0 {
        later = Size::new(header.side, Default::default()) + Size::new(0, 3);
    } else {
        return Ok(-1.0);
    }
    if let Some(previous) = &kept.previous
        && previous.size()? == r#gen.size()?
        && previous.typ() == r#gen.typ()
    {
        core::max(previous, &r#gen, out)?;
    } else if let [first, ..] = name.as_bytes() {
        imgproc::blur(&r#gen, out, later, (-1, -1).into(), (*first % 2).into())?;
    }
    kept.previous.get_or_insert_with(|| r#gen.clone());
    let count = 'found: {
        match core::count_non_zero(out)? {
            count if count > 10 && core::count_non_zero(&r#gen)? > 0 => break 'found count,
            _ => 0,
        }
    };
    #[cfg(debug_assertions)]
    {
        Ok(count.into())
    }
    #[cfg(not(debug_assertions))]
    {
        Ok(f64::from(-count))
    }
}
