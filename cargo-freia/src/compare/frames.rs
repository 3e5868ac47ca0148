//! Finds the frame and the pixel at which two outputs differ.

use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

use freia::Image;
use regex_lite::Regex;

use super::text::common_start;

/// A PGM's header is looked for in this many bytes.
const LONGEST_HEADER: usize = 1024;

/// Two frames that differ: the one as written, and the other.
pub struct FramePair {
    /// From 0, if the output holds more than this frame.
    pub number: Option<usize>,
    pub images: [Image<i16>; 2],
}

pub struct WrongPixel {
    pub x: usize,
    pub y: usize,
    pub values: [i16; 2],
}

impl FramePair {
    /// For outputs that are a frame each, or have binary PGMs among other bytes.
    pub fn find(outputs: [&[u8]; 2]) -> Option<Self> {
        let difference = common_start(outputs);
        let (number, parts) = match pgms(outputs[0])
            .enumerate()
            .find(|it| it.1.contains(&difference))
        {
            Some((number, ours)) => {
                let theirs = pgms(outputs[1]).nth(number)?;
                let is_part = ours.len() < outputs[0].len();
                let parts = [outputs[0].get(ours)?, outputs[1].get(theirs)?];
                (is_part.then_some(number), parts)
            }
            None => (None, outputs),
        };
        let images = [decode(parts[0])?, decode(parts[1])?];
        (images[0] != images[1]).then_some(Self { number, images })
    }

    /// The pixels that differ, in reading order. There are none if the sizes differ.
    pub fn wrong_pixels(&self) -> impl Iterator<Item = WrongPixel> {
        let [a, b] = &self.images;
        let width = a.width() as usize;
        let pairs = a.pixels().zip(b.pixels()).enumerate();
        let pairs = pairs.take_while(|_| a.dimensions() == b.dimensions());
        pairs
            .filter(|(_, (a, b))| a != b)
            .map(move |(at, values)| WrongPixel {
                x: at % width,
                y: at / width,
                values: values.into(),
            })
    }

    /// White where the frames differ, over a dim copy of the first.
    pub fn picture(&self) -> Image<u8> {
        const DIM: i32 = 96;
        let [a, b] = &self.images;
        let (least, most) = (a.global_min(), a.global_max());
        Image::from_fn(a.width(), a.height(), |x, y| match a.get_pixel(x, y) {
            pixel if x >= b.width() || y >= b.height() || pixel != b.get_pixel(x, y) => u8::MAX,
            pixel => ((i32::from(pixel) - least) * DIM / (most - least).max(1)) as u8,
        })
    }
}

/// Whether an output is more than text, though its pixels may all look like letters.
pub fn has_pixels(output: &[u8]) -> bool {
    output.starts_with(b"P2") && decode(output).is_some() || pgms(output).next().is_some()
}

fn decode(bytes: &[u8]) -> Option<Image<i16>> {
    let mut file = tempfile::NamedTempFile::new().ok()?;
    file.write_all(bytes).ok()?;
    freia::__mute_frame_warnings();
    Image::load(file.path()).ok()
}

/// Where each binary PGM of a stream lies. The last may reach past the end.
fn pgms(stream: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let found = (end..stream.len())
            .find_map(|at| Some(at..at.checked_add(pgm_length(&stream[at..])?)?))?;
        end = found.end;
        Some(found)
    })
}

fn pgm_length(bytes: &[u8]) -> Option<usize> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"(?:\s|#[^\r\n]*[\r\n])+(\d+)";
        Regex::new(&format!(r"^P5{}\s", number.repeat(3))).expect("the pattern is valid")
    });
    bytes.strip_prefix(b"P5")?;
    let start = bytes.iter().take(LONGEST_HEADER);
    let start = String::from_iter(start.map(|&byte| char::from(byte.min(0x7f))));
    let (header, numbers) = HEADER.captures(&start)?.extract();
    let [width, height, maximum] = numbers.map(|it| it.parse::<usize>().ok());
    let sample = if maximum? > 255 { 2 } else { 1 };
    width?
        .checked_mul(height?)?
        .checked_mul(sample)?
        .checked_add(header.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_cut_by_its_headers_and_not_by_pixels_that_look_like_one() {
        let stream = |last: &[u8]| {
            let start = b"first\nP5 # \xe9\n11 1 255\nP5 1 1 9 abP5\n1 2\n1023\n\0\x01\0";
            [start, last, b"P5 1 1 255 z"].concat()
        };
        let found = FramePair::find([&stream(b"\x07"), &stream(b"\x09")]).unwrap();
        let pixel = found.wrong_pixels().next().unwrap();
        assert_eq!(
            (found.number, pixel.x, pixel.y, pixel.values),
            (Some(1), 0, 1, [7, 9])
        );

        let whole = stream(b"\x07");
        for length in 0..whole.len() {
            assert!(FramePair::find([&whole, &whole[..length]]).is_none());
            assert!(FramePair::find([&whole[..length], &whole]).is_none());
        }
    }
}
