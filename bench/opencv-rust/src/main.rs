//! As `../opencv/harness.cpp`, with the same arguments and output. The name of the program's file, up to
//! any dot or hyphen, chooses the workload.

mod workloads;

use std::error::Error;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use std::{env, fs, io, path::Path};

use opencv::core::{self, Vec3b};
use opencv::prelude::*;

static DIGEST: AtomicU64 = AtomicU64::new(14695981039346656037);

fn absorb(bytes: &[u8]) {
    let step = |digest: u64, &byte: &u8| (digest ^ u64::from(byte)).wrapping_mul(1099511628211);
    DIGEST.store(bytes.iter().fold(DIGEST.load(Relaxed), step), Relaxed);
}

/// Stands for `imshow`.
fn show(image: &Mat) -> opencv::Result<()> {
    for number in [image.typ(), image.cols(), image.rows()] {
        absorb(&number.to_ne_bytes());
    }
    image.data_bytes().map(absorb)
}

/// Stands for a settings file: the value is `preset`, but is known only at run time.
fn setting(name: &str, preset: i32) -> i32 {
    let given = env::var(name).ok().and_then(|it| it.parse().ok());
    given.unwrap_or(preset)
}

/// The photo, mirrored to size, panning 5 right and 2 down a frame.
fn frames(file: &[u8], width: usize, height: usize) -> Option<Vec<Mat>> {
    let mut parts = file.splitn(5, u8::is_ascii_whitespace).skip(1);
    let mut number = || str::from_utf8(parts.next()?).ok()?.parse::<usize>().ok();
    let (columns, rows, _) = (number()?, number()?, number()?);
    let photo = parts.next()?.as_chunks::<3>().0.get(..columns * rows)?;
    let mirrored = |at: usize, size: usize| match at / size % 2 {
        0 => at % size,
        _ => size - 1 - at % size,
    };
    let frame = |frame: usize| {
        let pixel = |at: usize| {
            let (x, y) = (at % width + 5 * frame, at / width + 2 * frame);
            let [red, green, blue] = photo[mirrored(y, rows) * columns + mirrored(x, columns)];
            Vec3b::from([blue, green, red])
        };
        let pixels = Vec::from_iter((0..width * height).map(pixel));
        let view = Mat::new_rows_cols_with_data(height as i32, width as i32, &pixels);
        view.ok()?.try_clone().ok()
    };
    (0..3).map(frame).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args());
    let [program, photo, width, height, runs, threads, more @ ..] = &arguments[..] else {
        return Err("usage: WORKLOAD PHOTO.ppm WIDTH HEIGHT RUNS THREADS [-]".into());
    };
    let frames = frames(&fs::read(photo)?, width.parse()?, height.parse()?);
    let frames = frames.ok_or_else(|| format!("{photo} is no PPM, or is cut short"))?;
    core::set_num_threads(threads.parse()?)?;
    let file = Path::new(program)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let name = file.split(['.', '-']).next().unwrap_or_default();
    let mut workload =
        workloads::named(name, &frames[0])?.ok_or("no workload has this program's name")?;

    let (mut out, mut measure, mut frames) = (Mat::default(), 0.0, frames.iter().cycle());
    for frame in frames.by_ref().take(5) {
        measure = workload(frame, &mut out)?;
        absorb(&measure.to_ne_bytes());
        show(&out)?;
    }
    let mut median_ms = |runs: usize| -> opencv::Result<f64> {
        let mut times = Vec::new();
        for frame in frames.by_ref().take(runs) {
            let start = Instant::now();
            workload(frame, &mut out)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        Ok(times.get(runs / 2).copied().unwrap_or_default())
    };
    let digest = DIGEST.load(Relaxed);
    println!(
        "{digest:016x} {measure:.0} {:.4}",
        median_ms(runs.parse()?)?
    );
    for line in (more.iter()).flat_map(|_| io::stdin().lines()) {
        println!("{:.6}", median_ms(line?.trim().parse()?)?);
    }
    Ok(())
}
