//! Reading and writing an image's pixels one by one.

#![forbid(unsafe_code)]

use alloc::vec::Vec;
use core::fmt;
use core::ops::{Index, IndexMut};

use super::{Image, Pixel};

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    /// The pixel in column `x` of row `y`. `image[(x, y)]` is the same.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[1, 2], [3, 4]]).get_pixel(1, 0), 2);
    /// ```
    ///
    /// # Panics
    /// If the place is outside the image.
    #[track_caller]
    pub fn get_pixel(&self, x: u32, y: u32) -> P {
        self[(x, y)]
    }

    /// The rows from the top, without their padding.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[1, 2], [3, 4]]);
    /// assert!(image.rows().eq([[1, 2], [3, 4]]));
    /// ```
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[P]> + ExactSizeIterator {
        let width = self.width() as usize;
        let padded = self.as_raw().chunks(self.stride());
        padded.map(move |row| &row[..width])
    }

    /// The pixels in raster order.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[1, 0], [0, 4]]);
    /// assert_eq!(image.pixels().filter(|&pixel| pixel > 0).count(), 2);
    /// ```
    pub fn pixels(&self) -> impl DoubleEndedIterator<Item = P> {
        self.rows().flatten().copied()
    }

    /// The pixels in raster order, as `(x, y, value)`.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[0, 0], [7, 0]]);
    /// assert_eq!(image.enumerate_pixels().find(|pixel| pixel.2 > 0), Some((0, 1, 7)));
    /// ```
    pub fn enumerate_pixels(&self) -> impl Iterator<Item = (u32, u32, P)> {
        let rows = self.rows().zip(0..);
        rows.flat_map(|(row, y)| row.iter().zip(0..).map(move |(&value, x)| (x, y, value)))
    }

    /// A copy that owns its pixels, in packed rows.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[1, 2], [3, 4]]);
    /// assert_eq!(image.view(1, 0, 1, 2).to_image().as_raw(), [2, 4]);
    /// ```
    #[must_use]
    pub fn to_image(&self) -> Image<P> {
        let mut copy = Image::new(self.width(), self.height());
        for (to, from) in copy.rows_mut().zip(self.rows()) {
            to.copy_from_slice(from);
        }
        copy
    }

    #[track_caller]
    fn offset(&self, (x, y): (u32, u32)) -> usize {
        let (width, height) = self.dimensions();
        assert!(
            x < width && y < height,
            "pixel ({x}, {y}) is outside the {width}x{height} image"
        );
        y as usize * self.stride() + x as usize
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    /// Sets the pixel in column `x` of row `y`. `image[(x, y)] = value` is the same.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(2, 1);
    /// image.put_pixel(1, 0, 9);
    /// assert_eq!(image.as_raw(), [0, 9]);
    /// ```
    ///
    /// # Panics
    /// If the place is outside the image.
    #[track_caller]
    pub fn put_pixel(&mut self, x: u32, y: u32, value: P) {
        self[(x, y)] = value;
    }

    /// [`rows`](Self::rows), to write.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::from_rows([[1, 2], [3, 4]]);
    /// image.rows_mut().for_each(|row| row.reverse());
    /// assert_eq!(image.as_raw(), [2, 1, 4, 3]);
    /// ```
    pub fn rows_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut [P]> + ExactSizeIterator {
        let (width, stride) = (self.width() as usize, self.stride());
        let padded = self.as_raw_mut().chunks_mut(stride);
        padded.map(move |row| &mut row[..width])
    }

    /// [`pixels`](Self::pixels), to write.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::from_rows([[1, 4], [9, 16]]);
    /// image.pixels_mut().for_each(|pixel| *pixel = pixel.isqrt());
    /// assert_eq!(image.as_raw(), [1, 2, 3, 4]);
    /// ```
    pub fn pixels_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut P> {
        self.rows_mut().flatten()
    }
}

impl<P: Pixel, S: AsRef<[P]>> Index<(u32, u32)> for Image<P, S> {
    type Output = P;

    fn index(&self, place: (u32, u32)) -> &P {
        &self.as_raw()[self.offset(place)]
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> IndexMut<(u32, u32)> for Image<P, S> {
    fn index_mut(&mut self, place: (u32, u32)) -> &mut P {
        let offset = self.offset(place);
        &mut self.as_raw_mut()[offset]
    }
}

/// Images are equal if their sizes and pixels are, whatever their strides and padding.
impl<P: Pixel, S: AsRef<[P]>, T: AsRef<[P]>> PartialEq<Image<P, T>> for Image<P, S> {
    fn eq(&self, other: &Image<P, T>) -> bool {
        self.rows().eq(other.rows())
    }
}

impl<P: Pixel, S: AsRef<[P]>> Eq for Image<P, S> {}

/// The size, and the pixels of a small image.
impl<P: Pixel, S: AsRef<[P]>> fmt::Debug for Image<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST_LISTED: u32 = 32;

        let (width, height) = self.dimensions();
        write!(f, "Image {width}x{height}")?;
        if width.max(height) <= LONGEST_LISTED {
            write!(f, " {:?}", Vec::from_iter(self.rows()))?;
        }
        Ok(())
    }
}
