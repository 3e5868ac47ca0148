//! What every case works on: an image of each type, and settings that are known only at run time.

use image::{DynamicImage, GrayAlphaImage, GrayImage, ImageBuffer, Luma, Pixel, Rgb, Rgb32FImage};
use image::{RgbImage, RgbaImage};
use imageproc::definitions::Image;
use imageproc::distance_transform::Norm;
use imageproc::morphology::Mask;

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub grey: GrayImage,
    pub other: GrayImage,
    /// Patches, mostly of 0 and 255.
    pub mask: GrayImage,
    pub grey_alpha: GrayAlphaImage,
    pub rgb: RgbImage,
    pub rgba: RgbaImage,
    pub deep: Image<Luma<u16>>,
    pub deep_rgb: Image<Rgb<u16>>,
    pub signed: Image<Luma<i16>>,
    pub wide: Image<Luma<i32>>,
    pub real: Image<Luma<f32>>,
    pub real_rgb: Rgb32FImage,
    pub dynamic: DynamicImage,
    pub level: u8,
    pub radius: u8,
    pub reach: u32,
    pub amount: i32,
    pub sigma: f32,
    pub gain: f32,
    pub ratio: f64,
    pub flag: bool,
    pub norm: Norm,
    pub element: Mask,
    /// Nine of each in a usual scene.
    pub taps: Vec<f32>,
    pub counts: Vec<i32>,
    pub table: [u8; 256],
    pub curve: Vec<u16>,
    pub total: u64,
}

struct Draw {
    state: u64,
    size: (u32, u32),
    is_odd: bool,
}

impl Draw {
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) % bound
    }

    /// In an odd scene, one setting in four is odd.
    fn one_of<T: Copy>(&mut self, usual: &[T], odd: &[T]) -> T {
        let choices = if self.is_odd && self.below(4) == 0 { odd } else { usual };
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Noise, a slope, patches, or one level. `sample` gets 16 bits.
    fn image<P: Pixel>(&mut self, sample: impl Fn(u16) -> P::Subpixel) -> Image<P> {
        let pattern = self.one_of(&[0, 0, 1, 2], &[3, 4]);
        self.pattern(pattern, sample)
    }

    fn pattern<P: Pixel>(&mut self, pattern: u8, sample: impl Fn(u16) -> P::Subpixel) -> Image<P> {
        let (width, height) = self.size;
        let flat = self.one_of(&[0, 65535], &[257, 32768]);
        let channels = u32::from(P::CHANNEL_COUNT);
        let samples = (0..width * height * channels).map(|at| {
            let (x, y) = (at / channels % width, at / channels / width);
            sample(match pattern {
                0 => self.below(1 << 16) as u16,
                1 => (x * 700 + y * 900 + at % channels * 9000 + self.below(3000) as u32) as u16,
                2 if self.below(150) == 0 => self.below(1 << 16) as u16,
                2 => 65535 * u16::from((x / 13 + y / 11 + at % channels).is_multiple_of(2)),
                3 => flat,
                _ => [0, 256, 32767, 32768, 65279, 65535][self.below(6) as usize],
            })
        });
        ImageBuffer::from_raw(width, height, samples.collect()).unwrap()
    }
}

fn byte(bits: u16) -> u8 {
    (bits >> 8) as u8
}

impl Scene {
    /// Every helper takes a usual scene. An odd one has what guards are there for.
    pub fn new(seed: u64, size: (u32, u32), is_odd: bool) -> Scene {
        let mut draw = Draw { state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), size, is_odd };
        let real = |bits: u16| match bits % 64 {
            0 if is_odd => [f32::NAN, f32::INFINITY, -0.0, -1e30, 3e9, 1e-40][usize::from(bits / 64 % 6)],
            _ => f32::from(bits) / 200.0 - 30.0,
        };
        draw.size = draw.one_of(&[size], &[size, (size.1, size.0), (size.0 + 1, size.1)]);
        let other = draw.image(byte);
        draw.size = (1 + draw.below(7) as u32, 1 + draw.below(6) as u32);
        let mut points: GrayImage = draw.pattern(0, |bits| (bits % 3) as u8);
        points[(0, 0)] = Luma([draw.one_of(&[1], &[0])]);
        let element = Mask::from_image(&points, draw.one_of(&[0, 2, 5], &[200]), draw.below(8) as u8);
        draw.size = size;
        let count = draw.one_of(&[9], &[0, 1, 4, 8, 129]);
        Scene {
            grey: draw.image(byte),
            other,
            mask: if is_odd { draw.image(byte) } else { draw.pattern(2, byte) },
            grey_alpha: draw.image(byte),
            rgb: draw.image(byte),
            rgba: draw.image(byte),
            deep: draw.image(|bits| bits),
            deep_rgb: draw.image(|bits| bits),
            signed: draw.image(|bits| bits as i16),
            wide: draw.image(|bits| i32::from(bits as i16) * if is_odd { 65535 } else { 3 }),
            real: draw.image(real),
            real_rgb: draw.image(real),
            dynamic: match draw.one_of(&[seed % 3], &[3, 4, 5, 6]) {
                0 => DynamicImage::ImageRgb8(draw.image(byte)),
                1 => DynamicImage::ImageRgba8(draw.image(byte)),
                2 => DynamicImage::ImageLuma8(draw.image(byte)),
                3 => DynamicImage::ImageLumaA8(draw.image(byte)),
                4 => DynamicImage::ImageLuma16(draw.image(|bits| bits)),
                5 => DynamicImage::ImageRgb16(draw.image(|bits| bits)),
                _ => DynamicImage::ImageRgb32F(draw.image(|bits| f32::from(bits) / 65535.0)),
            },
            level: draw.one_of(&[1, 40, 100, 127, 128, 199], &[0, 254, 255]),
            radius: draw.one_of(&[3, 1, 2, 5, 9], &[0, 20, 63, 64, 254, 255]),
            reach: draw.one_of(&[3, 1, 2, 7, 12], &[0, 63, 64]),
            amount: draw.one_of(&[-90, -3, 2, 7, 60], &[0, -1, 5000, 70000, i32::MIN, i32::MAX]),
            sigma: draw.one_of(&[0.5, 1.0, 1.7, 3.3], &[0.0, -1.0, f32::NAN, 0.05, 0.1, 31.5, 32.0]),
            gain: draw.one_of(&[0.1, 0.5, 1.3, -0.7], &[0.0, -0.0, f32::NAN, f32::INFINITY, 1e25, 1e9]),
            ratio: draw.one_of(&[0.05, 0.45, 2.2], &[0.0, -1.5, f64::NAN, 1e300]),
            flag: draw.below(2) == 0,
            norm: [Norm::L1, Norm::L2, Norm::LInf][(seed / 2 % 3) as usize],
            element,
            taps: (0..count).map(|_| draw.one_of(&[0.1, 0.25, 0.0, -0.13, 0.3], &[1.0, 2.0, 0.5, 1e37])).collect(),
            counts: (0..count).map(|_| draw.one_of(&[1, 0, -1, 2, -2], &[9, -300, 40000, 1 << 24])).collect(),
            table: std::array::from_fn(|_| draw.below(256) as u8),
            curve: (0..draw.one_of(&[256, 300], &[0, 255])).map(|_| draw.below(1 << 16) as u16).collect(),
            total: draw.one_of(&[0, 12345], &[u64::MAX - 9, u32::MAX.into()]),
        }
    }
}
