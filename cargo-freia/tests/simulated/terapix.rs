//! Terapix's cost model against its simulator, on whole programs.

use serde_json::Value;

use crate::support::{Folder, Program, Run, workload_file};

fn workload(name: &str, settings: &str) -> Program {
    let folder = Folder::new();
    let mut command = folder.freia(&["cc", "--target=terapix", "-oprogram"]);
    command.args([&format!("{name}.c"), "harness.c"].map(workload_file));
    let build = Run::of(command.env("FREIA_SETTINGS", settings));
    let build = build.succeeded().never_said("freia: warning");
    Program { folder, build }
}

fn cycles(program: &Program, [width, height]: [&str; 2]) -> u64 {
    let photo = workload_file("camera.pgm").display().to_string();
    let run = program.run(&[&photo, width, height, "1"]).succeeded();
    run.stat("device_cycles") / run.stat("helper_runs")
}

#[test]
fn the_search_is_predicted_exactly_and_never_loses_on_any_size() {
    let (searched, estimated) = (
        workload("watch", ""),
        workload("watch", "terapix.cuts=compute"),
    );
    let mut explain =
        (searched.folder).freia(&["explain", "--target=terapix", "--message-format=json"]);
    let json = Run::of(explain.arg(workload_file("watch.c")))
        .succeeded()
        .stdout;
    let region: Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    let of_16_bits = &region["versions"][0]["variants"][1]["mapping"];
    let frame = cycles(&searched, ["640", "480"]);
    assert_eq!(of_16_bits["cycles"], frame);
    assert!(frame < cycles(&estimated, ["640", "480"]));

    for width in ["1", "128", "129", "240", "333", "700"] {
        for size in ["1", "147", "217", "350"].map(|height| [width, height]) {
            assert!(
                cycles(&searched, size) <= cycles(&estimated, size),
                "{size:?}"
            );
        }
    }
}
