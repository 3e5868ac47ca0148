//! Another crate, whose items have the names of those that are fused and do something else.

use std::ops::Deref;

use image::{DynamicImage, GrayImage, Luma};

#[macro_export]
macro_rules! define_box_filter {
    () => {
        fn box_filter(image: &GrayImage, _: u32, _: u32) -> GrayImage {
            $crate::box_filter(image, 0, 0)
        }
    };
}

pub fn box_filter(image: &GrayImage, _: u32, _: u32) -> GrayImage {
    GrayImage::from_pixel(image.width(), image.height(), Luma([7]))
}

pub mod crates {
    pub mod imageproc {
        pub mod filter {
            pub use crate::box_filter;
        }
    }
}

pub mod pixels {
    #[allow(non_snake_case)]
    pub fn Luma([level]: [u8; 1]) -> image::Luma<u8> {
        image::Luma([!level])
    }
}

pub trait EverySecond {
    fn iter(&self) -> impl Iterator<Item = &u8>;
}

impl EverySecond for GrayImage {
    fn iter(&self) -> impl Iterator<Item = &u8> {
        self.as_raw().as_slice().iter().step_by(2)
    }
}

pub trait EveryThird {
    fn iter(&self) -> impl Iterator<Item = &u8>;
}

impl EveryThird for Vec<u8> {
    fn iter(&self) -> impl Iterator<Item = &u8> {
        self.as_slice().iter().step_by(3)
    }
}

/// It gives the same type of iterator as the slice does.
pub trait ButFirst {
    fn iter(&self) -> std::slice::Iter<'_, u8>;
}

impl ButFirst for GrayImage {
    fn iter(&self) -> std::slice::Iter<'_, u8> {
        self.as_raw()[1.min(self.len())..].iter()
    }
}

pub trait ButLast {
    fn iter(&self) -> std::slice::Iter<'_, u8>;
}

impl ButLast for Vec<u8> {
    fn iter(&self) -> std::slice::Iter<'_, u8> {
        self[..self.len().saturating_sub(1)].iter()
    }
}

pub trait FirstRow<'a> {
    fn pixels(self) -> impl Iterator<Item = &'a Luma<u8>>;
}

impl<'a> FirstRow<'a> for &'a mut GrayImage {
    fn pixels(self) -> impl Iterator<Item = &'a Luma<u8>> {
        GrayImage::pixels(self).take(self.width() as usize)
    }
}

pub trait Saturating {
    fn saturating_add(self, other: u8) -> u8;
}

impl Saturating for &u8 {
    fn saturating_add(self, other: u8) -> u8 {
        *self ^ other
    }
}

pub struct Frame(DynamicImage);

impl Frame {
    pub fn of(image: &DynamicImage) -> Frame {
        Frame(image.clone())
    }

    pub fn to_luma8(&self) -> GrayImage {
        self.0.fliph().to_luma8()
    }
}

impl Deref for Frame {
    type Target = DynamicImage;

    fn deref(&self) -> &DynamicImage {
        &self.0
    }
}
