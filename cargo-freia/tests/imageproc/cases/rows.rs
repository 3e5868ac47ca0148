// The calls that every tested release has. Each case fuses whole.
// Work that is not replaced by itself has an `invert` beside it.

use image::imageops::{brighten, grayscale, invert};
use image::{GrayImage, Luma, Rgb, RgbImage, RgbaImage};
use imageproc::contrast::{self, ThresholdType, threshold, threshold_mut};
use imageproc::definitions::Image;
use imageproc::distance_transform::Norm;
use imageproc::morphology::{self, Mask};
use imageproc::stats::{MinMax, histogram, min_max};
use imageproc::{filter, gradients};

use crate::Scene;

type Slopes = Image<Luma<i16>>;

pub fn grey_of_rgb(it: &mut Scene) -> GrayImage {
    grayscale(&it.rgb)
}

pub fn grey_of_others(it: &mut Scene) -> (GrayImage, GrayImage, GrayImage, Image<Luma<u16>>) {
    (grayscale(&it.rgba), grayscale(&it.grey_alpha), grayscale(&it.grey), grayscale(&it.deep_rgb))
}

pub fn grey_of_dynamic(it: &mut Scene) -> GrayImage {
    grayscale(&it.dynamic)
}

pub fn to_luma8(it: &mut Scene) -> GrayImage {
    it.dynamic.to_luma8()
}

pub fn invert_grey(it: &mut Scene) {
    invert(&mut it.grey);
}

pub fn invert_others(it: &mut Scene) {
    invert(&mut it.rgb);
    invert(&mut it.rgba);
    invert(&mut it.grey_alpha);
    invert(&mut it.deep);
}

pub fn brighter(it: &mut Scene) -> (RgbaImage, Image<Luma<u16>>) {
    (brighten(&it.rgba, it.amount), brighten(&it.deep, -300))
}

pub fn threshold_binary(it: &mut Scene) -> GrayImage {
    invert(&mut it.grey);
    threshold(&it.grey, it.level, ThresholdType::Binary)
}

pub fn threshold_others(it: &mut Scene) -> (GrayImage, GrayImage, GrayImage) {
    threshold_mut(&mut it.mask, 0, ThresholdType::BinaryInverted);
    let capped = threshold(&it.grey, it.level, ThresholdType::Truncate);
    let cleared = threshold(&it.grey, it.level, ThresholdType::ToZero);
    (capped, cleared, threshold(&it.grey, 254, ThresholdType::ToZeroInverted))
}

pub fn stretch(it: &mut Scene) -> GrayImage {
    contrast::stretch_contrast(&it.grey, it.level, 200, it.radius, 250)
}

pub fn stretch_in_place(it: &mut Scene) {
    contrast::stretch_contrast_mut(&mut it.grey, 30, 221, 0, 255);
}

pub fn equalize(it: &mut Scene) -> GrayImage {
    contrast::equalize_histogram(&it.grey)
}

pub fn equalize_in_place(it: &mut Scene) {
    contrast::equalize_histogram_mut(&mut it.other);
}

pub fn otsu(it: &mut Scene) -> u8 {
    invert(&mut it.grey);
    contrast::otsu_level(&it.grey)
}

pub fn histograms(it: &mut Scene) -> Vec<[u32; 256]> {
    invert(&mut it.grey);
    let counts = histogram(&it.rgb);
    counts.channels
}

pub fn extremes(it: &mut Scene) -> Vec<MinMax<u8>> {
    min_max(&it.rgb)
}

pub fn extremes_of_wider_pixels(it: &mut Scene) -> (Vec<MinMax<u16>>, Vec<MinMax<i16>>, Vec<MinMax<i32>>) {
    (min_max(&it.deep), min_max(&it.signed), min_max(&it.wide))
}

pub fn erode_square(it: &mut Scene) -> GrayImage {
    morphology::erode(&it.mask, Norm::LInf, 1)
}

pub fn dilate_diamond(it: &mut Scene) {
    morphology::dilate_mut(&mut it.mask, Norm::L1, 4);
}

pub fn close_disc(it: &mut Scene) -> GrayImage {
    morphology::close(&it.mask, Norm::L2, 3)
}

pub fn open_in_any_norm(it: &mut Scene) {
    morphology::open_mut(&mut it.mask, it.norm, it.radius);
}

pub fn binary_others(it: &mut Scene) -> (GrayImage, GrayImage) {
    morphology::erode_mut(&mut it.mask, Norm::L2, 0);
    morphology::close_mut(&mut it.mask, Norm::L1, 1);
    (morphology::dilate(&it.mask, Norm::LInf, 20), morphology::open(&it.grey, Norm::LInf, 2))
}

pub fn grey_erode_square(it: &mut Scene) -> GrayImage {
    morphology::grayscale_erode(&it.grey, &Mask::square(it.radius))
}

pub fn grey_dilate_diamond(it: &mut Scene) -> GrayImage {
    morphology::grayscale_dilate(&it.grey, &Mask::diamond(2))
}

pub fn grey_close_disc(it: &mut Scene) -> GrayImage {
    let disc = Mask::disk(it.radius);
    morphology::grayscale_close(&it.grey, &disc)
}

pub fn grey_open_any_mask(it: &mut Scene) -> GrayImage {
    morphology::grayscale_open(&it.grey, &it.element)
}

pub fn box_fixed(it: &mut Scene) -> GrayImage {
    filter::box_filter(&it.grey, 3, 1)
}

pub fn box_any(it: &mut Scene) -> GrayImage {
    filter::box_filter(&it.grey, it.reach, it.radius.into())
}

pub fn median_fixed(it: &mut Scene) -> RgbImage {
    filter::median_filter(&it.rgb, 1, 1)
}

pub fn median_any(it: &mut Scene) -> GrayImage {
    filter::median_filter(&it.grey, it.reach, 2)
}

pub fn gaussian_fixed(it: &mut Scene) -> RgbImage {
    filter::gaussian_blur_f32(&it.rgb, 1.0)
}

pub fn gaussian_any(it: &mut Scene) -> GrayImage {
    filter::gaussian_blur_f32(&it.grey, it.sigma)
}

pub fn gaussian_of_wider_pixels(it: &mut Scene) -> (Image<Luma<u16>>, Image<Luma<f32>>) {
    (filter::gaussian_blur_f32(&it.deep, it.sigma), filter::gaussian_blur_f32(&it.real, it.sigma))
}

pub fn horizontal(it: &mut Scene) -> Image<Rgb<u16>> {
    filter::horizontal_filter(&it.deep_rgb, &[-1i32, 3, 0, -1])
}

pub fn vertical(it: &mut Scene) -> GrayImage {
    filter::vertical_filter(&it.grey, &it.counts)
}

pub fn separable(it: &mut Scene) -> GrayImage {
    filter::separable_filter(&it.grey, &[0.25f32, it.gain, 0.25], &[0.2, 0.0, 0.9])
}

pub fn separable_equal(it: &mut Scene) -> GrayImage {
    filter::separable_filter_equal(&it.grey, &it.taps)
}

pub fn sharpen(it: &mut Scene) -> GrayImage {
    filter::sharpen3x3(&it.grey)
}

pub fn unsharp(it: &mut Scene) -> GrayImage {
    filter::sharpen_gaussian(&it.grey, it.sigma, it.gain)
}

pub fn laplacian(it: &mut Scene) -> Slopes {
    filter::laplacian_filter(&it.grey)
}

pub fn slopes(it: &mut Scene) -> (Slopes, Slopes, Slopes, Slopes, Slopes, Slopes) {
    (
        gradients::horizontal_sobel(&it.grey),
        gradients::vertical_sobel(&it.grey),
        gradients::horizontal_scharr(&it.grey),
        gradients::vertical_scharr(&it.grey),
        gradients::horizontal_prewitt(&it.grey),
        gradients::vertical_prewitt(&it.grey),
    )
}

pub fn sobel(it: &mut Scene) -> Image<Luma<u16>> {
    gradients::sobel_gradients(&it.grey)
}

pub fn prewitt(it: &mut Scene) -> Image<Luma<u16>> {
    gradients::prewitt_gradients(&it.mask)
}

pub fn exact_fractions(it: &mut Scene) -> (GrayImage, Image<Luma<u16>>) {
    let smooth = filter::separable_filter_equal(&it.grey, &[0.25, 0.5, 0.25]);
    (smooth, filter::horizontal_filter(&it.deep, &[-0.375f32, 1.75, -0.125]))
}
