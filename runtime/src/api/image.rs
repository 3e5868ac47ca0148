//! The image type: making one, its size, and windows into it.

#![forbid(unsafe_code)]

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::marker::PhantomData;
use core::ops::Range;

use super::{Error, Pixel};

/// A grey image of `u8` or `i16` pixels, at least 1×1.
///
/// `Image<P>` owns its pixels. [`View`] and [`ViewMut`] are the same type over borrowed pixels, so
/// they have every method that is listed here. `S` is what holds the pixels.
///
/// An operation borrows its operands and returns a new image, so calls chain.
/// [`copy_from`](Self::copy_from) puts the result into an image that exists.
///
/// ```
/// use freia::{Connexity, Image};
///
/// let frame = Image::<u8>::from_rows([[10, 10, 90, 90]]);
/// let edges = frame.gradient(Connexity::Eight, 1).threshold(50, 255, true);
/// assert_eq!(edges.as_raw(), [0, 255, 255, 0]);
/// ```
///
/// # Panics
///
/// Every method that takes a second image panics if the sizes differ, before it writes anything.
/// The message has both sizes and the caller's line.
///
/// ```should_panic
/// # use freia::Image;
/// Image::<u8>::new(4, 3).add(&Image::new(3, 4));
/// ```
#[derive(Clone, Copy)]
pub struct Image<P, S = Vec<P>> {
    pixels: S,
    width: u32,
    height: u32,
    stride: usize,
    pixel: PhantomData<P>,
}

/// An [`Image`] that borrows its pixels: a window of another image, or a camera's buffer.
///
/// ```
/// let padded = [1_u8, 2, 0, 0, 3, 4, 0, 0];
/// let frame = freia::View::from_raw_strided(2, 2, 4, &padded)?;
/// assert_eq!(frame.add_const(10).as_raw(), [11, 12, 13, 14]);
/// # Ok::<(), freia::Error>(())
/// ```
pub type View<'a, P> = Image<P, &'a [P]>;

/// An [`Image`] that borrows its pixels, and can write them.
///
/// ```
/// let mut padded = [0_u8; 6];
/// freia::ViewMut::from_raw_strided(2, 2, 3, &mut padded)?.fill(7);
/// assert_eq!(padded, [7, 7, 0, 7, 7, 0]);
/// # Ok::<(), freia::Error>(())
/// ```
pub type ViewMut<'a, P> = Image<P, &'a mut [P]>;

impl<P: Pixel> Image<P> {
    /// An image of zeros.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(3, 1).as_raw(), [0, 0, 0]);
    /// ```
    ///
    /// # Panics
    /// If a side is 0.
    #[must_use]
    #[track_caller]
    pub fn new(width: u32, height: u32) -> Self {
        Self::from_pixel(width, height, P::default())
    }

    /// An image of one value.
    ///
    /// ```
    /// assert_eq!(freia::Image::from_pixel(2, 1, -5_i16).as_raw(), [-5, -5]);
    /// ```
    ///
    /// # Panics
    /// If a side is 0.
    #[must_use]
    #[track_caller]
    pub fn from_pixel(width: u32, height: u32, value: P) -> Self {
        let count = (width as usize).saturating_mul(height as usize);
        match Self::from_raw(width, height, vec![value; count]) {
            Ok(image) => image,
            Err(error) => panic!("{error}"),
        }
    }

    /// An image of `pixel(x, y)`, which is called in raster order.
    ///
    /// ```
    /// let ramp = freia::Image::from_fn(2, 2, |x, y| (x + 10 * y) as u8);
    /// assert_eq!(ramp.as_raw(), [0, 1, 10, 11]);
    /// ```
    ///
    /// # Panics
    /// If a side is 0.
    #[must_use]
    #[track_caller]
    pub fn from_fn(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> P) -> Self {
        let mut image = Self::new(width, height);
        for (row, y) in image.rows_mut().zip(0..height) {
            for (place, x) in row.iter_mut().zip(0..width) {
                *place = pixel(x, y);
            }
        }
        image
    }

    /// A small image, written out. One without pixels does not compile.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.dimensions(), (3, 2));
    /// ```
    #[must_use]
    pub fn from_rows<const W: usize, const H: usize>(rows: [[P; W]; H]) -> Self {
        const { assert!(W > 0 && H > 0, "an image is at least 1x1") };
        Self::from_fn(W as u32, H as u32, |x, y| rows[y as usize][x as usize])
    }
}

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    /// Uses `pixels` as packed rows, without a copy.
    ///
    /// ```
    /// let image = freia::Image::from_raw(2, 2, vec![1_u8, 2, 3, 4])?;
    /// assert_eq!(image.get_pixel(0, 1), 3);
    /// # Ok::<(), freia::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a side is 0, or there are too few pixels.
    pub fn from_raw(width: u32, height: u32, pixels: S) -> Result<Self, Error> {
        Self::from_raw_strided(width, height, width as usize, pixels)
    }

    /// Uses `pixels` without a copy, as rows that start `stride` pixels (not bytes) apart. The last
    /// row needs no padding.
    ///
    /// ```
    /// let frame = freia::View::from_raw_strided(2, 2, 3, &[1_u8, 2, 0, 3, 4])?;
    /// assert_eq!(frame.get_pixel(0, 1), 3);
    /// # Ok::<(), freia::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a side is 0, the stride is less than the width, or there are too few pixels.
    pub fn from_raw_strided(
        width: u32,
        height: u32,
        stride: usize,
        pixels: S,
    ) -> Result<Self, Error> {
        check_layout(width, height, stride, pixels.as_ref().len())?;
        Ok(Self::laid_out(width, height, stride, pixels))
    }

    fn laid_out(width: u32, height: u32, stride: usize, pixels: S) -> Self {
        Self {
            pixels,
            width,
            height,
            stride,
            pixel: PhantomData,
        }
    }

    /// The number of pixels in a row.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(4, 3).width(), 4);
    /// ```
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(4, 3).height(), 3);
    /// ```
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The width and the height.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(4, 3).dimensions(), (4, 3));
    /// ```
    pub fn dimensions(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// How many pixels apart the rows start. In the result of an operation, that is the width.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(4, 3).view(1, 1, 2, 2).stride(), 4);
    /// ```
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The memory from the first pixel to the last, with any padding between rows.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[1, 2], [3, 4]]).as_raw(), [1, 2, 3, 4]);
    /// ```
    pub fn as_raw(&self) -> &[P] {
        &self.pixels.as_ref()[self.span(0, 0, self.width, self.height)]
    }

    /// Gives back what holds the pixels.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::new(2, 1).into_raw(), vec![0, 0]);
    /// ```
    pub fn into_raw(self) -> S {
        self.pixels
    }

    /// Borrows the whole image.
    ///
    /// ```
    /// fn brightest(image: freia::View<u8>) -> i32 {
    ///     image.global_max()
    /// }
    /// assert_eq!(brightest(freia::Image::from_rows([[1, 9]]).as_view()), 9);
    /// ```
    pub fn as_view(&self) -> View<'_, P> {
        self.view(0, 0, self.width, self.height)
    }

    /// Borrows the window whose corner is at `x`, `y`. To an operation it is a whole image: what
    /// lies around it is never read.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.view(1, 0, 2, 2).global_min(), 2);
    /// ```
    ///
    /// # Panics
    /// If the window is empty, or not inside the image.
    #[track_caller]
    pub fn view(&self, x: u32, y: u32, width: u32, height: u32) -> View<'_, P> {
        let pixels = &self.pixels.as_ref()[self.span(x, y, width, height)];
        View::laid_out(width, height, self.stride, pixels)
    }

    /// Whether the memory holds the pixels and nothing else.
    pub(super) fn is_packed(&self) -> bool {
        let count = self.width as usize * self.height as usize;
        self.stride == self.width as usize && self.pixels.as_ref().len() == count
    }

    /// Where a window is in the memory, from its first pixel to its last.
    #[track_caller]
    fn span(&self, x: u32, y: u32, width: u32, height: u32) -> Range<usize> {
        let fits = |start, len, whole| len > 0 && start < whole && len <= whole - start;
        assert!(
            fits(x, width, self.width) && fits(y, height, self.height),
            "a {width}x{height} window at ({x}, {y}) is empty or not inside the {}x{} image",
            self.width,
            self.height
        );
        let start = y as usize * self.stride + x as usize;
        start..start + (height as usize - 1) * self.stride + width as usize
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    /// [`as_raw`](Self::as_raw), to write.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(2, 1);
    /// image.as_raw_mut().copy_from_slice(&[3, 4]);
    /// assert_eq!(image.global_sum(), 7);
    /// ```
    pub fn as_raw_mut(&mut self) -> &mut [P] {
        self.as_view_mut().into_raw()
    }

    /// Borrows the whole image, to write.
    ///
    /// ```
    /// fn clear(mut image: freia::ViewMut<u8>) {
    ///     image.fill(0);
    /// }
    /// let mut image = freia::Image::from_rows([[1, 9]]);
    /// clear(image.as_view_mut());
    /// assert_eq!(image.as_raw(), [0, 0]);
    /// ```
    pub fn as_view_mut(&mut self) -> ViewMut<'_, P> {
        self.view_mut(0, 0, self.width, self.height)
    }

    /// Borrows the window whose corner is at `x`, `y`, to write.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(3, 1);
    /// image.view_mut(1, 0, 2, 1).fill(9);
    /// assert_eq!(image.as_raw(), [0, 9, 9]);
    /// ```
    ///
    /// # Panics
    /// If the window is empty, or not inside the image.
    #[track_caller]
    pub fn view_mut(&mut self, x: u32, y: u32, width: u32, height: u32) -> ViewMut<'_, P> {
        let span = self.span(x, y, width, height);
        ViewMut::laid_out(width, height, self.stride, &mut self.pixels.as_mut()[span])
    }
}

/// Once this passes, no offset within the image overflows.
fn check_layout(width: u32, height: u32, stride: usize, len: usize) -> Result<(), Error> {
    let refuse = |cause| Err(Error(format!("no image of {width}x{height}: {cause}")));
    if width == 0 || height == 0 {
        return refuse("each side must be at least 1".to_owned());
    }
    if stride < width as usize {
        return refuse(format!("the stride, {stride}, is less than the width"));
    }
    let needed = u128::from(height - 1) * stride as u128 + u128::from(width);
    if needed > len as u128 {
        return refuse(format!(
            "it needs {needed} pixels, and the buffer has {len}"
        ));
    }
    Ok(())
}
