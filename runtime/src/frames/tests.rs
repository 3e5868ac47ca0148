//! The parsers, on files as people save them and on damaged ones.

use std::io::{self, Cursor};

use ::png::{BitDepth, ColorType, chunk::IDAT};
use fastrand::Rng;

use super::pattern::Pattern;
use super::{Decoder, Header, fdescio, pgm, png};
use crate::pixel::Depth;

fn decode(mut decoder: impl Decoder) -> io::Result<(Header, Vec<u8>)> {
    Ok((decoder.header(), decoder.raster()?))
}

fn read_pgm(file: &[u8]) -> io::Result<(Header, Vec<u8>)> {
    decode(pgm::Reader::new(file)?)
}

fn read_png(file: &[u8]) -> io::Result<(Header, Vec<u8>)> {
    decode(png::Reader::new(Cursor::new(file))?)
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

/// A PGM file, and what it holds.
fn random_pgm(rng: &mut Rng) -> (Vec<u8>, (Header, Vec<u8>)) {
    let (width, height, binary) = (rng.u32(1..6), rng.u32(1..6), rng.bool());
    let maximum = rng.choice([40, 255, 256, 1023, 65535]).unwrap();
    let depth = if maximum < 256 { Depth::U8 } else { Depth::I16 };
    let samples: Vec<u16> = (0..width * height)
        .map(|_| {
            if rng.bool() {
                rng.choice(*b"\n\r #").unwrap().into()
            } else {
                rng.u16(..=maximum)
            }
        })
        .collect();
    let raster: Vec<u8> = samples
        .iter()
        .flat_map(|sample| sample.to_be_bytes().into_iter().skip(2 - depth.bytes()))
        .collect();
    let mut text = String::from(if binary { "P5" } else { "P2" });
    let ascii_samples = samples
        .iter()
        .filter(|_| !binary)
        .map(|&sample| sample.into());
    for number in [width, height, maximum.into()]
        .into_iter()
        .chain(ascii_samples)
    {
        text += &format!("{}{number}", gap(rng));
    }
    let mut file = text.into_bytes();
    if binary {
        file.extend(
            rng.choice(["\n", " ", "\r", "\r\n", "# made by a camera\n"])
                .unwrap()
                .bytes(),
        );
        file.extend(&raster);
    }
    (
        file,
        (
            Header {
                width,
                height,
                depth,
            },
            raster,
        ),
    )
}

#[test]
fn pgm_keeps_its_samples_however_it_is_laid_out() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let (file, contents) = random_pgm(&mut rng);
        assert_eq!(
            read_pgm(&file).unwrap(),
            contents,
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn a_damaged_pgm_is_refused_or_gives_a_whole_frame() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let (file, _) = random_pgm(&mut rng);
        if let Ok((header, raster)) = read_pgm(&damage(&mut rng, file)) {
            assert_eq!(raster.len(), header.raster_bytes());
        }
    }
}

#[test]
fn a_bad_pgm_is_refused_with_its_cause() {
    for (file, cause) in [
        ("", "empty"),
        ("GIF89a", "not a PGM or PNG"),
        ("P6 1 1 255 abc", "PPM"),
        ("P5 2", "ends before the height"),
        ("P5 -2 2 255 abcd", "the width is not a whole number"),
        ("P5 0 2 255 ", "claims 0x2"),
        (
            "P5 4000000000 4000000000 255 ",
            "claims 4000000000x4000000000",
        ),
        ("P5 99999999999 1 255 ", "absurdly large"),
        ("P5 1 1 65536 ab", "the maximum is 65536"),
        ("P5 2 2 255 abc", "cut short after 3 of its 2x2"),
        ("P5 2 2 255  \nabcd", "unclear where the pixels start"),
        ("P2 2 1 9 1", "cut short after 1 of its 2x1"),
        ("P2 2 1 9 1 10", "above the maximum"),
        ("P2 2 1 9 1 2 3", "more samples"),
    ] {
        let message = read_pgm(file.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{file}: {message}");
    }
}

/// A 2×1 PNG whose palette, if it has one, is red and blue.
fn two_pixel_png(color: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[255, 0, 0, 0, 0, 255][..]);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(samples)
        .unwrap();
    file
}

#[test]
fn every_kind_of_png_is_read_as_grey() {
    use {BitDepth::*, ColorType::*};
    let cases: [(_, _, &[u8], &[u8]); _] = [
        (Grayscale, Eight, &[7, 200], &[7, 200]),
        (Grayscale, One, &[0b0100_0000], &[0, 255]),
        (Grayscale, Sixteen, &[3, 255, 128, 1], &[3, 255, 128, 1]),
        (GrayscaleAlpha, Eight, &[7, 0, 200, 9], &[7, 200]),
        (Rgb, Eight, &[9, 9, 9, 0, 255, 0], &[9, 150]),
        (Rgba, Eight, &[255, 255, 255, 0, 255, 0, 0, 1], &[255, 76]),
        (
            Rgb,
            Sixteen,
            &[255, 255, 255, 255, 255, 255, 3, 232, 0, 0, 0, 0],
            &[255, 255, 1, 43],
        ),
        (Indexed, Eight, &[1, 0], &[29, 76]),
    ];
    for (color, depth, samples, grey) in cases {
        assert_eq!(
            read_png(&two_pixel_png(color, depth, samples)).unwrap().1,
            grey,
            "{color:?}"
        );
    }
}

#[test]
fn a_png_that_is_cut_short_or_absurd_is_refused() {
    let file = two_pixel_png(ColorType::Grayscale, BitDepth::Eight, &[1, 2]);
    let end_chunk = 12;
    for len in 0..file.len() - end_chunk {
        assert_eq!(
            read_png(&file[..len]).unwrap_err().to_string(),
            "the file is cut short"
        );
    }
    let mut huge = Vec::new();
    ::png::Encoder::new(&mut huge, 1 << 30, 1 << 30)
        .write_header()
        .unwrap();
    assert!(
        read_png(&huge)
            .unwrap_err()
            .to_string()
            .contains("the header claims")
    );
    let mut hollow = Vec::new();
    let encoder = ::png::Encoder::new(&mut hollow, 1 << 14, 1 << 14);
    let written = encoder.write_header().unwrap().write_chunk(IDAT, &[0; 9]);
    written.unwrap();
    let message = read_png(&hollow).unwrap_err().to_string();
    assert!(message.contains("cannot hold 16384x16384"), "{message}");
}

fn random_fdescio(rng: &mut Rng) -> String {
    let dir = rng.choice(["my frames", "\"my frames\""]).unwrap();
    let tokens = [
        "fdin0",
        "{",
        "dir",
        &format!("=\t{dir} ;"),
        "start",
        "=3;",
        "}",
        "fdout1",
        "{",
        "}",
    ];
    let start = rng.choice(["", "\u{feff}"]).unwrap().to_owned();
    tokens.iter().fold(start, |text, token| {
        if rng.bool() {
            text + token
        } else {
            text + &gap(rng) + token
        }
    })
}

#[test]
fn fdescio_means_the_same_however_it_is_laid_out() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..2000 {
        let text = random_fdescio(&mut rng);
        let blocks = fdescio::parse(&text).unwrap();
        assert_eq!(
            blocks.iter().map(|block| block.name).collect::<Vec<_>>(),
            ["fdin0", "fdout1"]
        );
        let settings: Vec<_> = blocks[0]
            .settings
            .iter()
            .map(|it| (it.key, it.value))
            .collect();
        assert_eq!(settings, [("dir", "my frames"), ("start", "3")], "{text:?}");
    }
}

#[test]
fn a_mistake_in_fdescio_names_one_of_its_lines() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..20_000 {
        let file = random_fdescio(&mut rng).into_bytes();
        let text = String::from_utf8_lossy(&damage(&mut rng, file)).into_owned();
        if let Err(mistake) = fdescio::parse(&text) {
            assert!(
                (1..=text.split('\n').count()).contains(&mistake.line),
                "{text:?}"
            );
        }
    }
}

#[test]
fn patterns_number_files_as_printf_would() {
    for (pattern, name) in [
        ("a.pgm", "a.pgm"),
        ("%d", "42"),
        ("f%08d.pgm", "f00000042.pgm"),
        ("%4u", "  42"),
        ("%.3ld", "042"),
        ("5%%/%i%%d", "5%/42%d"),
    ] {
        assert_eq!(Pattern::parse(pattern).unwrap().name(42), name);
    }
    for pattern in [
        "%s",
        "%n%d",
        "100%",
        "%d%d",
        "%+3d",
        "%999999999d",
        "%99999999999999999999999d",
    ] {
        assert!(Pattern::parse(pattern).unwrap_err().contains(pattern));
    }
}

#[test]
fn a_pattern_keeps_its_text_and_a_damaged_one_is_named() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..5000 {
        let mut text = || String::from_iter((0..4).flat_map(|_| rng.choice(['%', 'd', '0', 'é'])));
        let (before, after) = (text(), text());
        let (width, number) = (rng.usize(1..12), rng.u64(..1 << 33));
        let [left, right] = [&before, &after].map(|text| text.replace('%', "%%"));
        let pattern = format!("{left}%0{width}d{right}");
        let name = Pattern::parse(&pattern).unwrap().name(number);
        assert_eq!(name, format!("{before}{number:0width$}{after}"));

        let damaged = String::from_utf8_lossy(&damage(&mut rng, pattern.into())).into_owned();
        match Pattern::parse(&damaged) {
            Ok(it) => assert_eq!(it.name(1) != it.name(2), it.is_numbered()),
            Err(message) => assert!(message.contains(&damaged)),
        }
    }
}
