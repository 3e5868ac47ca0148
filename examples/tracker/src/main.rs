//! Follows what moves through a sequence of frames: `tracker [INPUT OUTPUT]`, where each is a
//! pattern such as `in/%04d.png`. Without them it films a ball in a temporary folder first.

#![forbid(unsafe_code)]

mod film;
mod tracker;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use freia::{FrameWriter, Frames, Image};
use tracker::Tracker;

fn main() -> Result<(), Box<dyn Error>> {
    let (input, output) = match &Vec::from_iter(env::args_os().skip(1))[..] {
        [input, output] => (PathBuf::from(input), PathBuf::from(output)),
        [] => {
            let folder = env::temp_dir().join("freia-tracker");
            fs::create_dir_all(&folder)?;
            film::ball(&folder.join("in-%02d.pgm"))?;
            eprintln!("The frames are in {}", folder.display());
            (folder.join("in-%02d.pgm"), folder.join("out-%02d.png"))
        }
        _ => return Err("usage: tracker [INPUT OUTPUT]".into()),
    };

    let mut frames = Frames::<u8>::open(input)?;
    let mut writer = FrameWriter::create(output)?;
    let first = frames.next().ok_or("there are no frames")??;
    let mut marked = Image::new(first.width(), first.height());
    let mut tracker = Tracker::new(first);
    for (frame, number) in frames.zip(1..) {
        let frame = frame?;
        if frame.dimensions() != marked.dimensions() {
            return Err(format!("frame {number} is not of the first one's size").into());
        }
        match tracker.step(&mut marked, &frame) {
            Some(seen) => println!(
                "{number}: {} pixels, from ({}, {})",
                seen.area, seen.x, seen.y
            ),
            None => println!("{number}: nothing moves"),
        }
        writer.write(&marked)?;
    }
    Ok(())
}
