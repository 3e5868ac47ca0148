// The calls of imageproc 0.26 and later. Each case fuses whole.

use image::{GrayImage, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use imageproc::definitions::Image;
use imageproc::kernel::{self, Kernel};
use imageproc::{contrast, filter, gradients, map};

use crate::Scene;

pub fn channel(it: &mut Scene) -> GrayImage {
    map::into_red_channel(&it.rgb)
}

pub fn other_channels(it: &mut Scene) -> (GrayImage, Image<Luma<f32>>) {
    (map::into_green_channel(&it.rgb), map::into_blue_channel(&it.real_rgb))
}

pub fn from_channels(it: &mut Scene) -> (RgbImage, RgbImage, Image<Rgb<u16>>) {
    (map::from_red_channel(&it.grey), map::from_green_channel(&it.grey), map::from_blue_channel(&it.deep))
}

pub fn adaptive_fixed(it: &mut Scene) -> GrayImage {
    contrast::adaptive_threshold(&it.grey, 4, -3)
}

pub fn adaptive_any(it: &mut Scene) -> GrayImage {
    contrast::adaptive_threshold(&it.grey, it.reach, it.amount)
}

pub fn stretch_colour(it: &mut Scene) -> RgbaImage {
    contrast::stretch_contrast(&it.rgba, 10, it.level.max(11), 5, 240)
}

pub fn clamped_integers(it: &mut Scene) -> GrayImage {
    filter::filter_clamped(&it.grey, Kernel::new(&[1i32, -2, 3, 0, 1, -2], 2, 3))
}

pub fn clamped_any_integers(it: &mut Scene) -> Image<Luma<i16>> {
    filter::filter_clamped(&it.grey, Kernel::new(&it.counts, 3, 3))
}

pub fn clamped_any_floats(it: &mut Scene) -> RgbImage {
    filter::filter_clamped(&it.rgb, Kernel::new(&it.taps, 3, 3))
}

pub fn clamped_named(it: &mut Scene) -> (Image<Luma<u16>>, GrayImage) {
    let slope = filter::filter_clamped::<_, _, u16>(&it.deep, kernel::SCHARR_VERTICAL_3X3);
    (slope, filter::filter_clamped_parallel(&it.grey, kernel::LAPLACIAN_3X3))
}

pub fn parallel_filters(it: &mut Scene) -> Image<Luma<i16>> {
    filter::laplacian_filter_parallel(&filter::sharpen3x3_parallel(&it.grey))
}

pub fn roberts(it: &mut Scene) -> Image<Luma<u16>> {
    gradients::gradients_grayscale(&it.grey, kernel::ROBERTS_HORIZONTAL_2X2, kernel::ROBERTS_VERTICAL_2X2)
}

pub fn map_pixels(it: &mut Scene) -> RgbaImage {
    map::map_pixels(&it.rgb, |Rgb([r, g, b])| Rgba([b, g, r, 255]))
}

pub fn map_two(it: &mut Scene) -> GrayImage {
    map::map_pixels2(&it.grey, &it.other, |a, b| Luma([a[0].abs_diff(b[0])]))
}

pub fn map_in_place(it: &mut Scene) {
    image::imageops::invert(&mut it.grey);
    map::map_pixels_mut(&mut it.grey, |p| Luma([p[0] / 3 + 9]));
}

pub fn map_subpixels(it: &mut Scene) -> Image<Rgb<i16>> {
    image::imageops::invert(&mut it.grey);
    map::map_subpixels(&it.rgb, |c| -2 * c as i16)
}

pub fn other_maps(it: &mut Scene) -> GrayImage {
    map::map_subpixels_mut(&mut it.rgb, |c| c.saturating_add(40));
    map::map_subpixels_mut_parallel(&mut it.grey, |c| !c);
    map::map_pixels_mut_parallel(&mut it.grey, |p| Luma([p[0] >> 1]));
    map::map_enumerated_pixels_mut(&mut it.grey, |x, y, p| Luma([p[0] | it.rgb[(x, y)][1]]));
    let wide = map::map_subpixels_parallel(&it.grey, u16::from);
    let narrow = map::map_pixels_parallel(&wide, |p| Luma([(p[0] * 200 / 255) as u8]));
    map::map_enumerated_pixels(&narrow, |x, y, p| Luma([p[0].min(it.mask.get_pixel(x, y).0[0])]))
}
