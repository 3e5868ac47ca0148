//! Watches a conveyor belt. It reads raw RGB frames from the standard input, and prints a line for each.
//!
//! ```sh
//! ffmpeg -i belt.mp4 -f rawvideo -pix_fmt rgb24 - | inspector 1280 720
//! ```

mod inspector;

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use image::RgbImage;

use inspector::Inspector;

const SIDES: std::ops::RangeInclusive<u32> = 2..=16384;

fn size() -> Option<(u32, u32)> {
    let side = |word: String| word.parse().ok().filter(|it| SIDES.contains(it));
    match Vec::from_iter(std::env::args().skip(1).map(side))[..] {
        [width, height] => width.zip(height),
        _ => None,
    }
}

fn watch(mut frame: RgbImage) -> io::Result<()> {
    let (mut camera, mut report) = (io::stdin().lock(), io::stdout().lock());
    let mut inspector = Inspector::new(3);
    while !camera.fill_buf()?.is_empty() {
        let cut_short = |cause| io::Error::other(format!("cannot read a whole frame: {cause}"));
        camera.read_exact(&mut frame).map_err(cut_short)?;
        writeln!(report, "{}", inspector.inspect(&frame))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let Some((width, height)) = size() else {
        eprintln!("usage: inspector WIDTH HEIGHT < FRAMES, with sides in {SIDES:?}");
        return ExitCode::from(2);
    };
    match watch(RgbImage::new(width, height)) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("inspector: {cause}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
