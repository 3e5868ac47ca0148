//! The tracker finds the ball where it was filmed, on whichever target this was built for.

use std::fs;
use std::process::Command;

use freia::Frames;

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

#[test]
fn the_ball_is_followed_while_it_is_in_view() {
    let stats = format!("{FOLDER}/tracker.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracker"));
    command.env("TMPDIR", FOLDER).env("FREIA_STATS", &stats);
    let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();

    // The opening takes the four tips off a disc of 441 pixels.
    let expected = (1..9).map(|time| match time {
        1..6 => format!(
            "{time}: 437 pixels, from ({}, {})",
            60 * time - 44,
            49 + 20 * time
        ),
        6 => "6: 207 pixels, from (316, 169)".to_owned(),
        _ => format!("{time}: nothing moves"),
    });
    assert_eq!(Vec::from_iter(printed.lines()), Vec::from_iter(expected));

    let marked = Frames::<u8>::open(format!("{FOLDER}/freia-tracker/out-%02d.png")).unwrap();
    let outlined = marked.map(|frame| frame.unwrap().pixels().any(|pixel| pixel == 255));
    assert!(outlined.eq((1..9).map(|time| time <= 6)));

    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    let as_written = option_env!("FREIA_TARGET") == Some("none");
    assert_eq!(stats["library_ops"] == 0, !as_written, "{stats}");
}
