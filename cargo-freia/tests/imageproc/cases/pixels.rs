// Code that runs at each pixel, as people write it. Each case fuses whole.
// Work that is not replaced by itself has an `invert` beside it.

use image::imageops::invert;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Pixel, Rgb, RgbImage, Rgba, RgbaImage};

use crate::Scene;

pub fn luminance(it: &mut Scene) -> GrayImage {
    GrayImage::from_fn(it.rgb.width(), it.rgb.height(), |x, y| {
        let p = it.rgb.get_pixel(x, y);
        Luma([(0.299 * p[0] as f32 + 0.587 * p[1] as f32 + 0.114 * p[2] as f32).round() as u8])
    })
}

pub fn in_place(it: &mut Scene) {
    invert(&mut it.grey);
    for pixel in it.grey.pixels_mut() {
        pixel[0] = if pixel[0] > it.level { 255 } else { 0 };
    }
}

pub fn each_channel(it: &mut Scene) {
    for pixel in it.rgb.pixels_mut() {
        for channel in pixel.0.iter_mut() {
            *channel = (*channel as f32 * it.gain + 20.0).clamp(0.0, 255.0) as u8;
        }
    }
}

pub fn by_index(it: &mut Scene) {
    for pixel in it.rgba.pixels_mut() {
        if pixel[3] == 0 {
            continue;
        }
        for c in 0..3 {
            pixel[c] = (pixel[c] as u32 * pixel[3] as u32 / 255) as u8;
        }
    }
}

pub fn nested_loops(it: &mut Scene) -> RgbImage {
    let (width, height) = it.grey.dimensions();
    let mut out = ImageBuffer::new(width, height);
    for y in 0..height {
        for x in 0..width {
            let level = it.grey.get_pixel(x, y)[0];
            if level > 100 {
                out.put_pixel(x, y, Rgb([level, 255 - level, 0]));
            }
        }
    }
    out
}

pub fn enumerated(it: &mut Scene) -> RgbaImage {
    let mut out = RgbaImage::from_pixel(it.rgb.width(), it.rgb.height(), Rgba([1, 2, 3, 4]));
    for (x, y, pixel) in it.rgb.enumerate_pixels() {
        let [r, g, b] = pixel.0;
        if it.mask[(x, y)] != Luma([0]) {
            out.put_pixel(x, y, Rgba([r, g, b, r.max(g).max(b)]));
        }
    }
    out
}

pub fn running_mean(it: &mut Scene) {
    invert(&mut it.grey);
    for (mean, now) in it.real.pixels_mut().zip(it.grey.pixels()) {
        mean[0] += (f32::from(now[0]) - mean[0]) * it.gain;
    }
}

pub fn samples(it: &mut Scene) {
    invert(&mut it.grey);
    it.grey.iter_mut().zip(it.other.iter()).for_each(|(a, &b)| *a = a.saturating_sub(b));
}

pub fn count(it: &mut Scene) -> usize {
    it.grey.pixels().filter(|p| p[0] > it.level).count()
}

pub fn sum(it: &mut Scene) -> u64 {
    it.rgb.as_raw().iter().map(|&c| u64::from(c)).sum()
}

pub fn squared_error(it: &mut Scene) -> i64 {
    let mut total = 0i64;
    for (a, b) in it.grey.pixels().zip(it.other.pixels()) {
        let gap = a[0] as i64 - b[0] as i64;
        total += gap * gap;
        if gap < -9 {
            it.total += 1;
        }
    }
    total
}

pub fn signed_sum(it: &mut Scene) -> i32 {
    invert(&mut it.grey);
    it.signed.pixels().map(|p| i32::from(p[0]) >> 3).sum::<i32>()
}

pub fn table(it: &mut Scene) {
    for level in it.rgb.iter_mut() {
        *level = it.table[*level as usize];
    }
}

pub fn curve(it: &mut Scene) {
    invert(&mut it.grey);
    for (deep, grey) in it.deep.pixels_mut().zip(it.grey.pixels()) {
        *deep = Luma([it.curve[usize::from(grey[0])]]);
    }
}

pub fn doubles(it: &mut Scene) {
    for pixel in it.grey.pixels_mut() {
        pixel.0[0] = ((pixel.0[0] as f64 / 255.0).sqrt() * 255.0 * it.ratio) as u8;
    }
}

fn is_red(Rgb([r, g, b]): Rgb<u8>) -> bool {
    if r < 60 {
        return false;
    }
    r / 2 > g.max(b)
}

pub fn own_function(it: &mut Scene) -> usize {
    it.rgb.pixels().filter(|&&p| is_red(p)).count()
}

pub fn matched(it: &mut Scene) {
    invert(&mut it.grey);
    for pixel in it.grey.pixels_mut() {
        *pixel = match pixel[0] {
            0 => Luma([9]),
            1..=99 | 200 => Luma([it.level]),
            level if it.flag && level < 180 => Luma([level / 2]),
            _ => *pixel,
        };
    }
}

pub fn gamma(it: &mut Scene) {
    for pixel in it.grey.pixels_mut() {
        pixel[0] = (255.0 * (pixel[0] as f32 / 255.0).powf(it.sigma)) as u8;
    }
}

pub fn logarithm(it: &mut Scene) {
    for (real, grey) in it.real.iter_mut().zip(it.grey.as_raw()) {
        *real += f32::from(*grey).ln_1p() / it.sigma.exp();
    }
}

pub fn early_return(it: &mut Scene) -> GrayImage {
    GrayImage::from_fn(it.rgb.width(), it.rgb.height(), |x, y| {
        let Rgb([r, g, b]) = it.rgb[(x, y)];
        if r > g {
            return Luma([r - g]);
        }
        if !(20..=it.level).contains(&b) {
            return Luma([1]);
        }
        it.rgb[(x, y)].to_luma()
    })
}

pub fn methods_of_pixels(it: &mut Scene) {
    it.rgba.pixels_mut().for_each(|pixel| {
        if pixel[3] < 9 {
            return;
        }
        pixel.apply(|c| c / 2);
        *pixel = pixel.map(|c| c.max(it.level));
        pixel.0 = pixel.0.map(f32::from).map(|c| (c * 1.5) as u8);
    });
}

pub fn distance(it: &mut Scene) -> u64 {
    it.grey.iter().zip(it.other.iter()).map(|(&a, &b)| (a as i32 - b as i32).unsigned_abs() as u64).sum()
}

pub fn mean(it: &mut Scene) -> (f64, f64) {
    let mut bright = 0.0;
    for pixel in it.signed.pixels() {
        if pixel[0] > -900 {
            bright += pixel[0] as f64;
        }
    }
    (bright, it.grey.pixels().map(|p| f64::from(p[0])).sum::<f64>() / 7.0)
}

pub fn wrapped_for_conversion(it: &mut Scene) -> GrayImage {
    DynamicImage::ImageRgba8(it.rgba.clone()).into_luma8()
}
