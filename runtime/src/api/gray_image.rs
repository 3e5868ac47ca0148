//! Conversions to and from the `image` crate's grey images.

#![forbid(unsafe_code)]

use ::image::GrayImage;

use super::{Error, Image, View, ViewMut};

/// Takes over the pixels. It fails for an empty image.
///
/// ```
/// let gray = image::GrayImage::from_pixel(2, 1, image::Luma([5]));
/// let negative = freia::Image::try_from(gray)?.not();
/// assert_eq!(image::GrayImage::from(negative).into_raw(), [250, 250]);
/// # Ok::<(), freia::Error>(())
/// ```
impl TryFrom<GrayImage> for Image<u8> {
    type Error = Error;

    fn try_from(gray: GrayImage) -> Result<Self, Error> {
        Self::from_raw(gray.width(), gray.height(), gray.into_raw())
    }
}

/// Borrows the pixels. It fails for an empty image.
///
/// ```
/// let gray = image::GrayImage::from_pixel(2, 1, image::Luma([5]));
/// assert_eq!(freia::View::try_from(&gray)?.global_sum(), 10);
/// # Ok::<(), freia::Error>(())
/// ```
impl<'a> TryFrom<&'a GrayImage> for View<'a, u8> {
    type Error = Error;

    fn try_from(gray: &'a GrayImage) -> Result<Self, Error> {
        Self::from_raw(gray.width(), gray.height(), gray)
    }
}

/// Borrows the pixels, to write. It fails for an empty image.
///
/// ```
/// let mut gray = image::GrayImage::new(2, 1);
/// freia::ViewMut::try_from(&mut gray)?.fill(7);
/// assert_eq!(gray.into_raw(), [7, 7]);
/// # Ok::<(), freia::Error>(())
/// ```
impl<'a> TryFrom<&'a mut GrayImage> for ViewMut<'a, u8> {
    type Error = Error;

    fn try_from(gray: &'a mut GrayImage) -> Result<Self, Error> {
        Self::from_raw(gray.width(), gray.height(), gray)
    }
}

/// Takes over the pixels, unless the rows are padded.
///
/// ```
/// let padded = freia::Image::from_raw_strided(1, 2, 2, vec![1, 0, 2, 0])?;
/// assert_eq!(image::GrayImage::from(padded).into_raw(), [1, 2]);
/// # Ok::<(), freia::Error>(())
/// ```
impl From<Image<u8>> for GrayImage {
    fn from(image: Image<u8>) -> Self {
        let (width, height) = image.dimensions();
        if image.stride() != width as usize {
            return image.to_image().into();
        }
        let len = image.as_raw().len();
        let mut pixels = image.into_raw();
        pixels.truncate(len);
        Self::from_raw(width, height, pixels).expect("an image has all its pixels")
    }
}
