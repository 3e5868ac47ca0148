//! Runs one of the benchmark's workloads: `rust-workloads NAME PHOTO.pgm WIDTH HEIGHT RUNS`.
//! It prints the output's CRC-32, the two measures and the median milliseconds per frame.

#![forbid(unsafe_code)]

mod workloads;

use std::error::Error;
use std::time::Instant;

use freia::{Image, Pixel};

use workloads::*;

const USAGE: &str = "usage: rust-workloads gradient|plate|motion|toggle|deblock|watch|spots|zones \
    PHOTO.pgm WIDTH HEIGHT RUNS";

/// Writes one frame's output from three consecutive frames, and gives two measures.
type Workload<P> = fn(&mut Image<P>, &[Image<P>; 3]) -> (i64, i64);

struct Harness {
    photo: Image<u8>,
    width: u32,
    height: u32,
    runs: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [name, photo, width, height, runs] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let harness = Harness {
        photo: Image::load(photo)?,
        width: width.parse()?,
        height: height.parse()?,
        runs: runs.parse::<usize>()?.max(1),
    };
    match name.as_str() {
        "gradient" => harness.run(gradient),
        "plate" => harness.run(plate),
        "motion" => harness.run(motion),
        "toggle" => harness.run(toggle),
        "deblock" => harness.run(deblock),
        "watch" => harness.run(watch),
        "spots" => harness.run(spots),
        "zones" => harness.run(zones),
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

impl Harness {
    /// The photo, mirrored to size, panning 5 right and 2 down a frame.
    fn frame<P: Pixel + From<u8>>(&self, number: u32) -> Image<P> {
        let mirrored = |at: u32, size: u32| match at / size % 2 {
            0 => at % size,
            _ => size - 1 - at % size,
        };
        Image::from_fn(self.width, self.height, |x, y| {
            let x = mirrored(x + 5 * number, self.photo.width());
            let y = mirrored(y + 2 * number, self.photo.height());
            self.photo[(x, y)].into()
        })
    }

    fn run<P: Pixel + From<u8>>(&self, workload: Workload<P>) {
        let frames = [0, 1, 2].map(|number| self.frame(number));
        let mut out = Image::new(self.width, self.height);
        let mut measures = (0, 0);
        let mut times = Vec::from_iter((0..self.runs).map(|_| {
            let start = Instant::now();
            measures = workload(&mut out, &frames);
            start.elapsed()
        }));
        times.sort();
        let median = times[self.runs / 2].as_secs_f64() * 1e3;
        println!(
            "{:08x} {} {} {median:.4}",
            crc32(&out),
            measures.0,
            measures.1
        );
    }
}

/// Of the pixels as little-endian bytes.
fn crc32<P: Pixel>(image: &Image<P>) -> u32 {
    let bytes = |pixel: P| pixel.into().to_le_bytes().into_iter().take(size_of::<P>());
    let step = |crc: u32, _| crc >> 1 ^ (0xedb8_8320 * (crc & 1));
    let add = |crc: u32, byte: u8| (0..8).fold(crc ^ u32::from(byte), step);
    !image.pixels().flat_map(bytes).fold(!0, add)
}
