// Cases that fuse in part or only for some inputs. Their results and panics must still be the same.

use std::cell::Cell;

use image::imageops::{grayscale, invert};
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use imageproc::contrast::{ThresholdType, otsu_level, threshold};
use imageproc::distance_transform::Norm;
use imageproc::{filter, morphology};

use crate::Scene;

fn grey_of(frame: &ImageBuffer<Rgb<u8>, &[u8]>) -> GrayImage {
    grayscale(frame)
}

fn inverted(frame: &mut ImageBuffer<Luma<u8>, &mut [u8]>) {
    invert(frame);
}

// helpers: 2
pub fn borrowed(it: &mut Scene) -> GrayImage {
    let (width, height) = it.rgb.dimensions();
    let mut window = ImageBuffer::from_raw(width, height, &mut *it.grey).unwrap();
    inverted(&mut window);
    let frame = ImageBuffer::from_raw(width, height, &*it.rgb).unwrap();
    grey_of(&frame)
}

// helpers: 0
pub fn too_long(it: &mut Scene) -> (GrayImage, usize) {
    let long = GrayImage::from_raw(it.grey.width(), it.grey.height() / 2, it.grey.to_vec()).unwrap();
    (threshold(&long, 99, ThresholdType::Binary), long.iter().filter(|&&it| it > 9).count())
}

fn in_mode(grey: &GrayImage, mode: ThresholdType) -> GrayImage {
    threshold(&filter::box_filter(grey, 1, 1), 90, mode)
}

// helpers: 5
pub fn any_mode(it: &mut Scene) -> Vec<GrayImage> {
    use ThresholdType::{Binary, BinaryInverted, ToZero, ToZeroInverted, Truncate};
    let modes = vec![Binary, BinaryInverted, Truncate, ToZero, ToZeroInverted];
    modes.into_iter().map(|mode| in_mode(&it.grey, mode)).collect()
}

pub fn overflows_half_way(it: &mut Scene) {
    invert(&mut it.mask);
    for pixel in it.grey.pixels_mut() {
        pixel[0] += it.level;
    }
    invert(&mut it.rgb);
}

pub fn divides_by_a_pixel(it: &mut Scene) -> GrayImage {
    GrayImage::from_fn(it.grey.width(), it.grey.height(), |x, y| {
        Luma([it.grey[(x, y)][0] / it.other[(x, y)][0]])
    })
}

pub fn narrow_sum(it: &mut Scene) -> u16 {
    invert(&mut it.grey);
    it.grey.iter().map(|&it| u16::from(it)).sum()
}

pub fn radius_from_a_measure(it: &mut Scene) {
    let level = otsu_level(&it.grey);
    morphology::dilate_mut(&mut it.mask, Norm::L2, level / 2);
}

pub fn smaller_than_its_source(it: &mut Scene) -> GrayImage {
    GrayImage::from_fn(it.grey.width() / 2, it.grey.height(), |x, y| *it.grey.get_pixel(x, y))
}

fn blended(one: &GrayImage, other: &GrayImage, ratio: f64) -> u64 {
    let blend = |a: u8, b: u8| (a as f64 * ratio + (b as f64).sqrt()) as u8;
    one.iter().zip(other.iter()).map(|(&a, &b)| u64::from(blend(a, b))).sum()
}

// Half of the usual scenes give images that are large enough for the table.
// helpers: 0.5
pub fn table_of_two_bytes(it: &mut Scene) -> u64 {
    let side = if it.grey.width() >= 64 { 512 } else { 8 };
    let noise = |step: u32| Vec::from_iter((0..side * side).map(|at| it.table[(at / step % 251) as usize]));
    let [one, other] = [1, 300].map(|step| GrayImage::from_raw(side, side, noise(step)).unwrap());
    blended(&one, &other, it.ratio)
}

// helpers: 0
pub fn as_fast_as_written(it: &mut Scene) {
    it.grey.iter_mut().for_each(|level| *level = 255 - *level);
}

// helpers: 0
pub fn counts_its_calls(it: &mut Scene) -> GrayImage {
    let calls = Cell::new(0u8);
    GrayImage::from_fn(it.grey.width(), it.grey.height(), |x, y| {
        calls.set(calls.get().wrapping_add(1));
        Luma([it.grey[(x, y)][0] ^ calls.get()])
    })
}

// helpers: 0
pub fn carries_a_value(it: &mut Scene) {
    let gain = it.gain;
    let mut last = 0;
    for pixel in it.grey.pixels_mut() {
        (pixel[0], last) = (last, (pixel[0] as f32 * gain) as u8);
    }
}

// helpers: 0
pub fn reads_its_sum(it: &mut Scene) {
    let gain = it.gain;
    let mut seen = 0u32;
    for pixel in it.grey.pixels_mut() {
        seen += u32::from(pixel[0]);
        pixel[0] = (seen as f32 * gain) as u8;
    }
}

#[allow(unused_assignments, unused_variables)]
// helpers: 0
pub fn sums_into_a_copy(it: &mut Scene) -> u64 {
    let mut total = 0u64;
    it.grey.iter().for_each(move |&level| total += u64::from(level));
    total
}

// helpers: 0
pub fn sums_into_its_bound(it: &mut Scene) -> u32 {
    let mut width = it.grey.width();
    for y in 0..it.grey.height() {
        for x in 0..width {
            width += u32::from(it.grey[(x, y)][0] > 250);
        }
    }
    width
}

// helpers: 0
pub fn stops_early(it: &mut Scene) {
    let gain = it.gain;
    for pixel in it.grey.pixels_mut() {
        if pixel[0] > 250 {
            break;
        }
        pixel[0] = (pixel[0] as f32 * gain) as u8;
    }
}

// helpers: 0
pub fn reads_a_neighbour(it: &mut Scene) {
    for y in 0..it.grey.height() {
        for x in 0..it.grey.width() {
            let left = *it.grey.get_pixel(x.saturating_sub(1), y);
            it.grey.put_pixel(x, y, Luma([left[0] / 2 + 9]));
        }
    }
}

// helpers: 0
pub fn sums_floats(it: &mut Scene) -> f32 {
    it.real.pixels().map(|p| p[0]).sum()
}

// helpers: 0
pub fn transposed(it: &mut Scene) -> RgbImage {
    RgbImage::from_fn(it.rgb.height(), it.rgb.width(), |x, y| *it.rgb.get_pixel(y, x))
}
