//! What the simulated targets share, seen through `spoc`.

mod terapix;

use std::fs;

use serde_json::Value;

use crate::support::{FUSED_C, Folder, MAIN_C, Program, Run, repository, workload_file};

const CASES: &str = include_str!("../c/simulated.c");

fn build(target: &str, settings: &str) -> Program {
    let folder = Folder::new();
    folder.write("main.c", CASES);
    let mut command = folder.freia(&[
        "cc",
        "--target",
        target,
        "main.c",
        "-oprogram",
        "-save-temps",
    ]);
    let build = Run::of(command.env("FREIA_SETTINGS", settings));
    let build = build.succeeded().never_said("freia: warning");
    Program { folder, build }
}

#[test]
fn loops_fill_the_pipeline_and_keep_their_results() {
    let (written, mapped) = (build("none", ""), build("spoc", "spoc.depth=2"));
    let run = |arguments: &str| {
        let arguments = Vec::from_iter(arguments.split(' '));
        let run = mapped.run(&arguments).succeeded();
        assert_eq!(
            run.stdout,
            written.run(&arguments).succeeded().stdout,
            "{arguments:?}"
        );
        assert_eq!(run.stat("guard_failures"), 0);
        run
    };
    // Each takes 20 steps, two to a pass, and a few passes to start and to see the end.
    for (case, passes) in [(0, 12), (1, 12), (2, 10)] {
        let run = run(&format!("{case} 41 3 41"));
        assert!(run.stat("device_passes") <= passes, "{case}: {}", run.stats);
        assert_eq!(run.stat("library_ops"), 0);
    }
    // Every step adds 2^32 to the volume. The program's loop stops there, and the call does not.
    assert_ne!(run("0 1152 512 9").stdout, run("1 1152 512 9").stdout);

    let with_median = run("3 20 5 3");
    assert_eq!(with_median.stat("library_ops"), 1);
    assert_eq!(with_median.stat("device_passes"), 2);
    let helpers = fs::read_to_string(mapped.folder.path("main.helpers.c")).unwrap();
    assert!(helpers.contains("/* absdiff (main.c:39) */"), "{helpers}");
}

#[test]
fn explain_shows_the_mapping_and_what_stays_on_the_host() {
    let folder = Folder::new();
    folder.write("main.c", CASES);
    let arguments = [
        "explain",
        "--target",
        "spoc",
        "main.c",
        "--html",
        "page.html",
    ];
    let text = Run::of(&mut folder.freia(&arguments)).succeeded().stdout;
    for wanted in [
        "2 passes on SPoC, 624656 cycles predicted at 640x480",
        "stage 0: alu: absdiff",
        "remark[on-host]: this runs on the host: SPoC has no median",
    ] {
        assert!(text.contains(wanted), "no `{wanted}` in\n{text}");
    }
    let page = fs::read_to_string(folder.path("page.html")).unwrap();
    assert!(page.contains("<th>alu</th><td><span>absdiff</span></td>"));
}

#[test]
fn the_simulator_counts_what_explain_predicts() {
    let files = ["plate.c", "harness.c"].map(workload_file);
    let program = Program::from_files(&files, "spoc", &[]);
    let photo = workload_file("camera.pgm").display().to_string();
    let run = program.run(&[&photo, "640", "480", "1"]).succeeded();
    let mut explain = program
        .folder
        .freia(&["explain", "--target=spoc", "--message-format=json"]);
    let json = Run::of(explain.args(&files)).succeeded().stdout;
    let region: Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    let mapping = &region["versions"][0]["variants"][0]["mapping"];
    let frames = run.stat("helper_runs");
    assert_eq!(mapping["passes"].as_array().unwrap().len(), 7);
    assert_eq!(run.stat("device_passes"), 7 * frames);
    assert_eq!(
        Some(run.stat("device_cycles") / frames),
        mapping["cycles"].as_u64()
    );
}

#[test]
fn helpers_build_against_a_board_for_which_our_library_stands_in() {
    let folder = Folder::new();
    folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
    for header in fs::read_dir(repository("runtime/include")).unwrap() {
        let header = header.unwrap();
        let name = header.file_name().into_string().unwrap();
        if !["freia_helper.h", "freia_simulator.h"].contains(&name.as_str()) {
            folder.write(&format!("board/{name}"), fs::read(header.path()).unwrap());
        }
    }
    let external = |arguments: &[&str]| {
        Run::of(
            folder
                .freia(arguments)
                .env("FREIA_SETTINGS", "runtime=external"),
        )
    };
    external(&["cc", "--target=spoc", "-c", "fused.c"])
        .exited_with(1)
        .said("freia.h");
    for (target, passes) in [("aipo", false), ("spoc", true), ("terapix", true)] {
        let compiled = external(&["cc", "--target", target, "-Iboard", "-c", "fused.c"]);
        compiled.succeeded().said("1 region").never_said("warning");
        let needs = Run::of(folder.command("nm").args(["-u", "fused.o"])).stdout;
        // This one is how our own header defines `freia_cg_template_process`.
        let needs = needs.replace("freia_rt_terapix_process", "");
        assert!(
            !needs.contains("freia_rt_") && !needs.contains("freia_sim_"),
            "{needs}"
        );
        let link = ["cc", "--target", target, "fused.o", "main.c", "-oprogram"];
        external(&link).exited_with(1).said("undefined");
        Run::of(&mut folder.freia(&link)).succeeded();
        let run = Run::with_stats(&mut folder.command(folder.path("program"))).succeeded();
        assert_eq!(
            (run.stdout.as_str(), run.stat("device_passes") > 0),
            ("2\n", passes)
        );
    }
}

#[test]
fn a_refused_pass_falls_back_unless_it_may_have_spoilt_an_input() {
    // Helpers for a board do not set the simulator up, so it has fewer stages than they use.
    let folder = Folder::new();
    let source = FUSED_C.replace("dilate(out, in, 8, 1)", "dilate(OUT, in, 8, 12)");
    folder.write("fused.c", source).write("main.c", MAIN_C);
    let headers = format!("-I{}", repository("runtime/include").display());
    let run = |out: &str| {
        let mut compile = folder.freia(&["cc", "--target=spoc", &headers, out, "-c", "fused.c"]);
        Run::of(compile.env("FREIA_SETTINGS", "runtime=external,spoc.depth=16")).succeeded();
        Run::of(&mut folder.freia(&["cc", "fused.o", "main.c", "-oprogram"])).succeeded();
        Run::of(&mut folder.command(folder.path("program"))).said("the pipeline has 8")
    };
    assert_eq!(run("-DOUT=out").succeeded().stdout, "2\n");
    let in_place = run("-DOUT=(out = (freia_data2d *)in)");
    assert!(!in_place.said("may have been overwritten").status.success());
}
