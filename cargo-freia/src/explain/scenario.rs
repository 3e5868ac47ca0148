//! The options that say what a report's figures are for.

use std::ffi::OsString;

use anyhow::Result;
use freia_backends::mapping::FRAME;

use crate::options::{self, UsageError};

/// The longest side of a frame, which keeps every count within 64 bits.
const LONGEST_SIDE: usize = 65536;

pub struct Scenario {
    /// The width and height of every image.
    pub frame: (usize, usize),
}

impl Scenario {
    /// Removes the options from `words`.
    pub fn take(words: &mut Vec<OsString>) -> Result<Scenario> {
        let frame = options::take(words, "--frame")?.pop();
        Ok(Scenario {
            frame: frame.map_or(Ok(FRAME), |text| parse_frame(&text))?,
        })
    }
}

fn parse_frame(text: &str) -> Result<(usize, usize), UsageError> {
    let side = |side: &str| (side.parse().ok()).filter(|it| (1..=LONGEST_SIDE).contains(it));
    let sides = text.split_once(['x', 'X', '×']);
    let frame = sides.and_then(|(width, height)| side(width).zip(side(height)));
    frame.ok_or_else(|| {
        UsageError(format!(
            "`--frame` takes WIDTHxHEIGHT, such as 1920x1080, with sides from 1 to {LONGEST_SIDE}, not `{text}`"
        ))
    })
}
