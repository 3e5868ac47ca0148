// The calls that only imageproc 0.25 has in this form. Each case fuses whole.

use image::{GrayImage, Luma, Rgb, RgbImage};
use imageproc::definitions::Image;
use imageproc::{contrast, filter, gradients, map};

use crate::Scene;

pub fn channels(it: &mut Scene) -> (GrayImage, GrayImage, Image<Luma<u16>>) {
    (map::red_channel(&it.rgb), map::green_channel(&it.rgb), map::blue_channel(&it.deep_rgb))
}

pub fn as_channels(it: &mut Scene) -> (RgbImage, RgbImage, Image<Rgb<u16>>) {
    (map::as_red_channel(&it.grey), map::as_green_channel(&it.grey), map::as_blue_channel(&it.deep))
}

pub fn adaptive(it: &mut Scene) -> GrayImage {
    contrast::adaptive_threshold(&it.grey, it.reach)
}

pub fn three_by_three(it: &mut Scene) -> (RgbImage, Image<Luma<i16>>) {
    (filter::filter3x3(&it.rgb, &it.taps), filter::filter3x3(&it.grey, &gradients::VERTICAL_SCHARR))
}

pub fn unlike_lengths(it: &mut Scene) -> GrayImage {
    filter::separable_filter(&it.grey, &[0.5f32, 0.5], &it.taps)
}

pub fn maps(it: &mut Scene) -> GrayImage {
    map::map_colors_mut(&mut it.rgb, |p| Rgb([p[2], p[0], p[1] / 2]));
    let green = map::map_colors(&it.rgb, |p| Luma([p[1]]));
    let darker = map::map_colors2(&green, &it.other, |a, b| Luma([a[0].min(b[0])]));
    map::map_pixels(&darker, |x, y, p| Luma([p[0] ^ it.mask.get_pixel(x, y)[0]]))
}
