//! Every program gives the results in `expected.tsv`, on whichever target this was built for.

use std::fs;
use std::process::Command;

const FOLDER: &str = "../../bench/workloads";
const STATS: &str = concat!(
    env!("CARGO_TARGET_TMPDIR"),
    "/",
    env!("CARGO_PKG_NAME"),
    ".json"
);

#[test]
fn results_are_right_and_come_from_the_chosen_target() {
    let as_written = option_env!("FREIA_TARGET") == Some("none");
    let table = fs::read_to_string(format!("{FOLDER}/expected.tsv")).unwrap();
    assert_eq!(table.lines().skip(1).count(), 8 * 3);
    for line in table.lines().skip(1) {
        let row = Vec::from_iter(line.split('\t'));
        let output = Command::new(env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))))
            .args([row[0], &format!("{FOLDER}/camera.pgm"), row[1], row[2], "1"])
            .env("FREIA_STATS", STATS)
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(
            Vec::from_iter(printed.split(' ').take(3)),
            row[3..],
            "{line}"
        );

        let stats: serde_json::Value = serde_json::from_slice(&fs::read(STATS).unwrap()).unwrap();
        let unused = if as_written {
            "helper_runs"
        } else {
            "library_ops"
        };
        assert_eq!(stats[unused], 0, "{unused}: {line}");
        assert_eq!(stats["guard_failures"], 0, "{line}");
    }
}
