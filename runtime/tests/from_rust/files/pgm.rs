use fastrand::Rng;
use freia::Image;

use super::{gap, load};

/// A PGM file, and what it holds.
fn random_pgm(rng: &mut Rng) -> (Vec<u8>, Image<i16>) {
    let (width, height, binary) = (rng.u32(1..6), rng.u32(1..6), rng.bool());
    let maximum = rng.choice([40, 255, 256, 1023, 65535]).unwrap();
    let sample_bytes = if maximum < 256 { 1 } else { 2 };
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
        .flat_map(|sample| sample.to_be_bytes().into_iter().skip(2 - sample_bytes))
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
    let pixels = Vec::from_iter(samples.into_iter().map(u16::cast_signed));
    (file, Image::from_raw(width, height, pixels).unwrap())
}

#[test]
fn pgm_keeps_its_samples_however_it_is_laid_out() {
    freia::__mute_frame_warnings();
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let (file, image) = random_pgm(&mut rng);
        assert_eq!(load(&file), Ok(image), "{}", file.escape_ascii());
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
        let message = load(file.as_bytes()).unwrap_err();
        assert!(message.contains(cause), "{file}: {message}");
    }
}
