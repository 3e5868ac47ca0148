// From `image` 0.25.8 on, some functions pass on an image's colour space, and some compute with it.

use image::GrayImage;
use image::imageops::grayscale;
use image::metadata::Cicp;
use imageproc::contrast::{ThresholdType, threshold};

use crate::Scene;

// helpers: 0
pub fn passed_on(it: &mut Scene) -> (GrayImage, GrayImage) {
    it.rgb.set_color_space(Cicp::DISPLAY_P3).unwrap();
    it.grey.set_color_space(Cicp::SRGB_LINEAR).unwrap();
    (grayscale(&it.rgb), threshold(&it.grey, 9, ThresholdType::Binary))
}

// helpers: 0
pub fn other_weights(it: &mut Scene) -> GrayImage {
    it.dynamic.set_color_space(Cicp::DISPLAY_P3).unwrap();
    it.dynamic.to_luma8()
}

pub fn replaced(it: &mut Scene) {
    it.grey.set_color_space(Cicp::DISPLAY_P3).unwrap();
    it.grey = grayscale(&it.rgb);
}
