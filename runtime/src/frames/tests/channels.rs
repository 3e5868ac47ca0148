//! `fdescio` and patterns.

use fastrand::Rng;

use super::{damage, gap};
use crate::frames::fdescio;
use crate::frames::pattern::Pattern;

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
                (1..=text.split(['\n', '\r']).count()).contains(&mistake.line),
                "{text:?}"
            );
        }
    }
}

#[test]
fn lines_of_fdescio_are_counted_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["# one", "fdin0 {", "file = a", "start 3"].join(end);
        assert_eq!(fdescio::parse(&text).unwrap_err().line, 4, "{end:?}");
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
