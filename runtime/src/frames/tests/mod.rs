//! The parsers, on files as people save them and on damaged ones.

mod channels;
mod pgm;
mod png;

use std::io;

use fastrand::Rng;

use super::{FrameDecoder, FrameHeader};

fn decode(mut decoder: impl FrameDecoder) -> io::Result<(FrameHeader, Vec<u8>)> {
    Ok((decoder.header(), decoder.raster()?))
}

/// White space and comments, in any of the ways that editors leave them.
fn gap(rng: &mut Rng) -> String {
    let pieces = [
        " ",
        "\t",
        "\n",
        "\r\n",
        "\r",
        "\x0c",
        "# 12 {é}\n",
        " #\r\n",
    ];
    (0..rng.u32(1..4))
        .map(|_| rng.choice(pieces).unwrap())
        .collect()
}

fn damage(rng: &mut Rng, mut file: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.u32(1..4) {
        let at = rng.usize(..=file.len());
        let end = rng.usize(at..=file.len().min(at + 3));
        file.splice(
            at..end,
            (0..rng.u32(..3)).map(|_| rng.choice(*b"0199 \n#{}=;\"%\xff").unwrap()),
        );
    }
    file
}

#[test]
fn pixels_that_a_file_cannot_hold_are_found() {
    use super::{Loss, change};
    use crate::area::Area;
    use crate::pixel::PixelDepth;

    for (pixel, depth, expected) in [
        (255, PixelDepth::U8, None),
        (256, PixelDepth::U8, Some(Loss::Wrapped)),
        (-1, PixelDepth::U8, Some(Loss::Wrapped)),
        (i16::MAX, PixelDepth::I16, None),
        (-1, PixelDepth::I16, Some(Loss::TurnedPositive)),
    ] {
        let image = crate::area::Buffer::new((2, 2), PixelDepth::I16).unwrap();
        image.area().write(|mut image| {
            image.row(0).fill(0);
            image.row(1).copy_from_slice(&[pixel, 0]);
        });
        let found = Area::read([image.area()], |[image]| change::<i16>(image, depth));
        assert_eq!(found, expected, "{pixel}");
    }
}
