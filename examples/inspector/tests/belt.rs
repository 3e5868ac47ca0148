//! The inspector counts the boxes on a belt, on whichever target this was built for.

use std::fs::{self, File};
use std::process::{Command, Output};

use image::{Rgb, RgbImage};

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

/// So many boxes, and a speck if there are any.
fn frame(boxes: u32) -> Vec<u8> {
    let pixel = |x: u32, y: u32| match (x % 40, y) {
        (10..30, 20..44) | (35, 5) if x / 40 < boxes => Rgb([240, 200, 120]),
        _ => Rgb([30, 40, 50]),
    };
    RgbImage::from_fn(160, 64, pixel).into_raw()
}

/// Also gives the counters.
fn inspect(name: &str, film: &[u8]) -> (Output, String) {
    let [frames, stats] = ["rgb", "json"].map(|it| format!("{FOLDER}/inspector-{name}.{it}"));
    fs::write(&frames, film).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inspector"));
    command.args(["160", "64"]).env("FREIA_STATS", &stats);
    let output = command.stdin(File::open(frames).unwrap()).output().unwrap();
    (output, fs::read_to_string(stats).unwrap_or_default())
}

#[test]
fn boxes_are_counted_and_specks_are_not() {
    let (output, stats) = inspect("boxes", &[0, 1, 3, 0].map(frame).concat());
    let printed = String::from_utf8(output.stdout).unwrap();
    // The disc takes five pixels off each corner of a box.
    let expected = [
        "0 blobs, area 0, edges 0",
        "1 blobs, area 460, edges 45012",
        "3 blobs, area 1380, edges 135036",
        "0 blobs, area 0, edges 0",
    ];
    assert_eq!(Vec::from_iter(printed.lines()), expected);

    if option_env!("FREIA_TARGET") != Some("none") {
        let stats: serde_json::Value = serde_json::from_str(&stats).unwrap();
        assert_eq!(stats["helper_runs"], 4, "{stats}");
    }
}

#[test]
fn a_frame_that_is_cut_short_is_an_error() {
    let (output, _) = inspect("short", &frame(0)[1..]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("whole frame"));
}
