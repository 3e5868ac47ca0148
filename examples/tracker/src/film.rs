//! A sequence to try the tracker on.

use std::path::Path;

use freia::{Error, FrameWriter, Image};

/// Writes nine frames, in which the light rises and a ball crosses a tiled floor.
pub fn ball(pattern: &Path) -> Result<(), Error> {
    let mut writer = FrameWriter::create(pattern)?;
    for time in 0..9 {
        let tiles = |x: u32, y: u32| 60 + 40 * ((x / 40 + y / 40) % 2) as u8 + time;
        let mut frame = Image::from_fn(320, 240, tiles);
        let step = i32::from(time);
        frame.draw_disc((60 * step - 40, 60 + 20 * step), 12, 200);
        writer.write(&frame)?;
    }
    Ok(())
}
