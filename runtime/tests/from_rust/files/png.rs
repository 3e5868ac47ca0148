use ::png::{BitDepth, ColorType, chunk::IDAT};
use fastrand::Rng;

use super::load;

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
    let cases: [(_, _, &[u8], &[i16]); _] = [
        (Grayscale, Eight, &[7, 200], &[7, 200]),
        (Grayscale, One, &[0b0100_0000], &[0, 255]),
        (Grayscale, Sixteen, &[3, 255, 128, 1], &[1023, -32767]),
        (GrayscaleAlpha, Eight, &[7, 0, 200, 9], &[7, 200]),
        (Rgb, Eight, &[9, 9, 9, 0, 255, 0], &[9, 150]),
        (Rgba, Eight, &[255, 255, 255, 0, 255, 0, 0, 1], &[255, 76]),
        (
            Rgb,
            Sixteen,
            &[255, 255, 255, 255, 255, 255, 3, 232, 0, 0, 0, 0],
            &[-1, 299],
        ),
        (Indexed, Eight, &[1, 0], &[29, 76]),
    ];
    for (color, depth, samples, grey) in cases {
        let image = load(&two_pixel_png(color, depth, samples)).unwrap();
        assert_eq!(image.as_raw(), grey, "{color:?}");
    }
}

#[test]
fn a_png_that_is_cut_short_or_absurd_is_refused() {
    let file = two_pixel_png(ColorType::Grayscale, BitDepth::Eight, &[1, 2]);
    let end_chunk = 12;
    for len in 4..file.len() - end_chunk {
        assert_eq!(load(&file[..len]).unwrap_err(), "the file is cut short");
    }
    let mut huge = Vec::new();
    ::png::Encoder::new(&mut huge, 1 << 30, 1 << 30)
        .write_header()
        .unwrap();
    assert!(load(&huge).unwrap_err().contains("the header claims"));
    let mut hollow = Vec::new();
    let encoder = ::png::Encoder::new(&mut hollow, 1 << 14, 1 << 14);
    let written = encoder.write_header().unwrap().write_chunk(IDAT, &[0; 9]);
    written.unwrap();
    let message = load(&hollow).unwrap_err();
    assert!(message.contains("cannot hold 16384x16384"), "{message}");
}

/// A small PNG of any kind, whose chunks have right checksums but may make no sense.
fn odd_png(rng: &mut Rng) -> Vec<u8> {
    use ::png::chunk::{PLTE, gAMA, sBIT, tRNS};
    use {BitDepth::*, ColorType::*};
    let color = rng
        .choice([Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba])
        .unwrap();
    let depth = match color {
        Grayscale => rng.choice([One, Two, Four, Eight, Sixteen]),
        Indexed => rng.choice([One, Two, Four, Eight]),
        _ => rng.choice([Eight, Sixteen]),
    };
    let (width, height) = (rng.u32(1..10), rng.u32(1..4));
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth.unwrap());
    let mut writer = encoder.write_header().unwrap();
    for kind in [PLTE, tRNS, gAMA, sBIT] {
        let data = Vec::from_iter((0..rng.u32(..14)).map(|_| rng.u8(..)));
        if rng.bool() {
            writer.write_chunk(kind, &data).unwrap();
        }
    }
    // One stored block of zeros, which is more than the rows need.
    let zeros = [&b"\x78\x01\x01\xff\0\0\xff"[..], &[0; 255], b"\0\xff\0\x01"];
    writer.write_chunk(IDAT, &zeros.concat()).unwrap();
    drop(writer);
    file
}

#[test]
fn an_odd_png_is_refused_or_gives_a_whole_frame() {
    let mut rng = Rng::with_seed(6);
    let outcomes = Vec::from_iter((0..1000).map(|_| load(&odd_png(&mut rng))));
    let frames = outcomes.iter().flatten().count();
    assert!((300..1000).contains(&frames), "{frames}");
    for cause in outcomes.into_iter().filter_map(Result::err) {
        assert!(cause.starts_with("bad PNG: "), "{cause}");
    }
}
