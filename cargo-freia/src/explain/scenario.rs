//! The options that say what a report's figures are for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use freia_backends::mapping::{FRAME, FrameSize};

use crate::options::{self, UsageError};

/// The longest side of a frame, which keeps every count within 64 bits.
const LONGEST_SIDE: usize = 65536;

const MOST_ITERATIONS: u64 = 1_000_000;

#[derive(Default)]
pub struct Scenario {
    /// The size of every image.
    pub frame: FrameSize,
    /// Whether the user gave it.
    pub is_frame_named: bool,
    pub hertz: Option<f64>,
    /// The bits of the pixels: one number for all images, or one for each group of them.
    pub depths: Option<Vec<u32>>,
    /// Variables and their values, as the user spelt them.
    pub values: Vec<(String, String)>,
    pub iterations: Vec<Iterations>,
    /// Numbers of regions, and how often each runs in a frame.
    pub runs: Vec<(usize, u64)>,
}

/// How often a loop runs whose end depends on the pixels.
pub struct Iterations {
    /// The end of a file's path, and a line. `None` stands for every loop.
    pub place: Option<(PathBuf, usize)>,
    pub count: u64,
}

impl Scenario {
    /// Removes the options from `words`.
    pub fn take(words: &mut Vec<OsString>) -> Result<Scenario> {
        let sizes = format!("WIDTHxHEIGHT, such as 1920x1080, with sides from 1 to {LONGEST_SIDE}");
        let counts = format!("COUNT or [FILE:]LINE=COUNT, with a count up to {MOST_ITERATIONS}");
        let clocks = "a frequency with its unit, such as 100MHz or 1.2GHz";
        let named = each(words, "--frame", &sizes, frame)?.pop();
        Ok(Scenario {
            frame: named.unwrap_or(FRAME),
            is_frame_named: named.is_some(),
            hertz: each(words, "--clock", clocks, hertz)?.pop(),
            depths: each(words, "--depth", "8, 16, or a list such as 8/16", depths)?.pop(),
            values: each(words, "--set", "NAME=VALUE, such as radius=3", values)?.concat(),
            iterations: each(words, "--iterations", &counts, iterations)?,
            runs: each(words, "--runs", "REGION=COUNT, such as 2=3", runs)?,
        })
    }

    /// An option that was given, and that only a simulated target has a use for.
    pub fn option_for_simulators(&self) -> Option<&'static str> {
        let options = [
            ("--clock", self.hertz.is_some()),
            ("--depth", self.depths.is_some()),
            ("--set", !self.values.is_empty()),
            ("--iterations", !self.iterations.is_empty()),
            ("--runs", !self.runs.is_empty()),
        ];
        let given = options.into_iter().find(|&(_, is_given)| is_given);
        given.map(|(option, _)| option)
    }

    /// The count of the loop on this line. A count that names the line comes before one for all loops.
    pub fn count_at(&self, place: Option<(&Path, usize)>) -> Option<u64> {
        let last_first = || self.iterations.iter().rev();
        let own = last_first().find(|it| place.is_some_and(|place| it.names(place)));
        let found = own.or_else(|| last_first().find(|it| it.place.is_none()));
        found.map(|it| it.count)
    }
}

impl Iterations {
    pub fn names(&self, (file, line): (&Path, usize)) -> bool {
        (self.place.as_ref()).is_some_and(|(end, own)| *own == line && file.ends_with(end))
    }
}

/// Removes and reads each use of `flag`.
fn each<T>(
    words: &mut Vec<OsString>,
    flag: &str,
    expected: &str,
    parse: fn(&str) -> Option<T>,
) -> Result<Vec<T>> {
    let read = |text: &String| {
        let refusal = || UsageError(format!("`{flag}` takes {expected}, not `{text}`")).into();
        parse(text.trim()).ok_or_else(refusal)
    };
    options::take(words, flag)?.iter().map(read).collect()
}

fn frame(text: &str) -> Option<FrameSize> {
    let side = |side: &str| (side.parse().ok()).filter(|it| (1..=LONGEST_SIDE).contains(it));
    let (width, height) = text.split_once(['x', 'X', '×'])?;
    side(width).zip(side(height))
}

/// A bare number is refused, since it could mean hertz or megahertz.
fn hertz(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let units = [("ghz", 1e9), ("mhz", 1e6), ("khz", 1e3), ("hz", 1.)];
    let scaled = |(unit, factor): (&str, f64)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * factor)
    };
    let hertz = units.into_iter().find_map(scaled)?;
    (1.0..=1e12).contains(&hertz).then_some(hertz)
}

fn depths(text: &str) -> Option<Vec<u32>> {
    let bits = |bits: &str| bits.parse().ok().filter(|it| [8, 16].contains(it));
    text.split('/').map(bits).collect()
}

/// A list gives the elements of an array.
fn values(text: &str) -> Option<Vec<(String, String)>> {
    let (name, list) = text.rsplit_once('=')?;
    let (name, is_array) = (name.trim(), list.contains(','));
    let value = |(at, value): (usize, &str)| {
        let full = if is_array {
            format!("{name}[{at}]")
        } else {
            name.to_owned()
        };
        (!name.is_empty() && !value.is_empty()).then(|| (full, value.to_owned()))
    };
    list.split(',')
        .map(str::trim)
        .enumerate()
        .map(value)
        .collect()
}

fn count(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&it| it <= MOST_ITERATIONS)
}

fn iterations(text: &str) -> Option<Iterations> {
    let Some((place, times)) = text.rsplit_once('=') else {
        let (place, count) = (None, count(text)?);
        return Some(Iterations { place, count });
    };
    let (file, line) = place.rsplit_once(':').unwrap_or(("", place));
    Some(Iterations {
        place: Some((file.into(), line.parse().ok()?)),
        count: count(times)?,
    })
}

fn runs(text: &str) -> Option<(usize, u64)> {
    let (region, times) = text.split_once('=')?;
    region.parse().ok().zip(count(times))
}
