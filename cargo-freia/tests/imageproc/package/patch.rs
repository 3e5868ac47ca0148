//! Takes the place of `imageproc`, with other results.

extern crate image;

pub mod filter {
    use image::{GrayImage, Luma};

    pub fn box_filter(image: &GrayImage, _: u32, _: u32) -> GrayImage {
        GrayImage::from_pixel(image.width(), image.height(), Luma([7]))
    }
}
