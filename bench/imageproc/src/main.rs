//! The workloads on the imageproc crate: `imageproc-peer NAME PHOTO.pgm WIDTH HEIGHT RUNS`. It makes
//! the frames of bench/workloads/harness.c, and prints the same line.

mod morphology;
mod workloads;

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use image::GrayImage;

use morphology::Morphology;
use workloads::WORKLOADS;

fn frames(photo: &GrayImage, width: u32, height: u32) -> [GrayImage; 3] {
    let mirrored = |at: u32, size: u32| match at / size % 2 {
        0 => at % size,
        _ => size - 1 - at % size,
    };
    [0, 1, 2].map(|f| {
        GrayImage::from_fn(width, height, |x, y| {
            let x = mirrored(x + 5 * f, photo.width());
            photo[(x, mirrored(y + 2 * f, photo.height()))]
        })
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let [name, photo, width, height, runs] = &Vec::from_iter(env::args().skip(1))[..] else {
        return Err("usage: imageproc-peer NAME PHOTO.pgm WIDTH HEIGHT RUNS".into());
    };
    let found = WORKLOADS.iter().find(|(known, ..)| known == name);
    let (_, bytes_a_pixel, workload) = found.ok_or(format!("imageproc cannot express {name}"))?;
    let photo = image::open(photo)?.into_luma8();
    let frames = frames(&photo, width.parse()?, height.parse()?);

    let median = |morphology: &Morphology, runs: usize| {
        let mut times = Vec::from_iter((0..runs).map(|_| {
            let start = Instant::now();
            black_box(workload(morphology, black_box(&frames)));
            start.elapsed()
        }));
        *times.select_nth_unstable(runs / 2).1
    };
    // The first way is tried twice, since the first frame pays for the heap's growth.
    let ways = Morphology::all().take(1).chain(Morphology::all());
    let best = ways
        .min_by_key(|way| median(way, 1))
        .ok_or("no way to split masks")?;
    let milliseconds = median(&best, runs.parse()?).as_secs_f64() * 1e3;

    let (out, [first, second]) = workload(&best, &frames);
    let mut crc = crc32fast::Hasher::new();
    for &pixel in out.iter() {
        crc.update(&[pixel, 0][..*bytes_a_pixel]);
    }
    println!("{:08x} {first} {second} {milliseconds:.4}", crc.finalize());
    Ok(())
}
