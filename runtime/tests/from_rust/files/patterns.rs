use std::fs;

use fastrand::Rng;
use freia::{Frames, Image};

/// The name that `pattern` gives for `number`, as the error about the missing file has it.
fn name(pattern: &str, number: u32) -> String {
    let mut frames = Frames::<u8>::open(pattern).unwrap().starting_at(number);
    let error = frames.next().unwrap().unwrap_err().to_string();
    error.split_once(": No such file").unwrap().0.to_owned()
}

#[test]
fn patterns_number_files_as_printf_would() {
    for (pattern, expected) in [
        ("a.pgm", "a.pgm"),
        ("%d", "42"),
        ("f%08d.pgm", "f00000042.pgm"),
        ("%4u", "  42"),
        ("%.3ld", "042"),
        ("5%%/%i%%d", "5%/42%d"),
    ] {
        assert_eq!(name(pattern, 42), expected);
    }
    let huge = "%99999999999999999999999d";
    for pattern in ["%s", "%n%d", "100%", "%d%d", "%+3d", "%256d", huge] {
        let error = Frames::<u8>::open(pattern).unwrap_err();
        assert!(error.to_string().contains(pattern));
    }
}

#[test]
fn a_pattern_keeps_its_text() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..1000 {
        let mut text = || String::from_iter((0..4).flat_map(|_| rng.choice(['%', 'd', '0', 'é'])));
        let (before, after) = (text(), text());
        let (width, number) = (rng.usize(1..12), rng.u32(..));
        let [left, right] = [&before, &after].map(|text| text.replace('%', "%%"));
        let found = name(&format!("{left}%0{width}d{right}"), number);
        assert_eq!(found, format!("{before}{number:0width$}{after}"));
    }
}

#[test]
fn the_name_of_one_image_is_no_pattern() {
    let folder = tempfile::tempdir().unwrap();
    let (path, image) = (folder.path().join("5%% %d%.pgm"), Image::<u8>::new(1, 1));
    image.save(&path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"P5\n1 1\n255\n\0");
    assert_eq!(Image::load(&path).unwrap(), image);
}
