//! What the simulated targets share, seen through `spoc`.

pub mod estimates;
mod export;
mod terapix;

use std::fs;

use crate::support::{FUSED_C, Folder, MAIN_C, Program, Run, repository};

const CASES: &str = include_str!("../c/simulated.c");
const FAILURES: &str = include_str!("../c/failures/main.c");
const BOARD: &str = include_str!("../c/failures/board.c");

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
fn helpers_build_against_a_board_for_which_our_library_stands_in() {
    let folder = Folder::new();
    folder.write("fused.c", FUSED_C).write("main.c", MAIN_C);
    for header in fs::read_dir(repository("runtime/include")).unwrap() {
        let header = header.unwrap();
        let name = header.file_name().into_string().unwrap();
        if !["freia_helper.h", "freia_isa.h", "freia_simulator.h"].contains(&name.as_str()) {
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
fn a_pass_that_fails_falls_back_with_its_inputs_intact() {
    let written = Program::from_text(FAILURES, "none", &[]).run(&[]);
    let expected = written.succeeded().stdout;
    for (target, call) in [
        ("spoc", "freia_cg_template_process_2i_2o"),
        ("terapix", "freia_rt_terapix_process"),
        ("mppa", "mppa_compute"),
        ("sigmac", "freia_rt_sigmac_launch"),
    ] {
        let folder = Folder::new();
        folder.write("main.c", FAILURES).write("board.c", BOARD);
        let mut cc = folder.command("cc");
        Run::of(cc.args(["-c", "board.c", &format!("-DCALL={call}")])).succeeded();
        let wrap = format!("-Wl,--wrap={call}");
        let mut compile = folder.freia(&["cc", "--target", target, "-c", "main.c"]);
        Run::of(&mut compile).succeeded().never_said("warning");
        let program = Program::build(folder, &["main.o", "board.o"], "none", &[&wrap]);
        let run = |failing: u64| {
            let run = Run::with_stats(program.command().env("FAILING", failing.to_string()));
            let run = run.succeeded();
            assert_eq!(run.stdout, expected, "{target}, pass {failing}");
            run
        };
        let sound = run(0);
        assert_eq!(sound.stat("guard_failures"), 0);
        assert!(sound.stat("device_passes") >= 6, "{sound:?}");
        for failing in 1..=sound.stat("device_passes") {
            assert_eq!(run(failing).stat("guard_failures"), 1, "{target}");
        }
    }
}

#[test]
fn a_library_call_that_fails_falls_back_with_its_inputs_intact() {
    let written = Program::from_text(FAILURES, "none", &[]).run(&[]);
    let expected = written.succeeded().stdout;
    // Behind the public names, since helpers do not run if those are wrapped.
    for call in ["dilate_8c", "global_min", "sub_const", "global_vol"] {
        let folder = Folder::new();
        folder.write("main.c", FAILURES).write("board.c", BOARD);
        let (call, mut cc) = (format!("__freia_aipo_{call}"), folder.command("cc"));
        Run::of(cc.args(["-c", "board.c", &format!("-DCALL={call}")])).succeeded();
        let wrap = format!("-Wl,--wrap={call}");
        let program = Program::build(folder, &["main.c", "board.o"], "aipo", &[&wrap]);
        // The region runs three times, and makes each call once.
        for failing in 0..=3 {
            let run = Run::with_stats(program.command().env("FAILING", failing.to_string()));
            let run = run.succeeded();
            assert_eq!(run.stdout, expected, "{call}, run {failing}");
            assert_eq!(run.stat("guard_failures"), failing.min(1), "{call}");
        }
    }
}

#[test]
fn a_helper_leaves_a_machine_as_the_program_has_loaded_it() {
    let program = Program::from_text(include_str!("../c/by_hand.c"), "spoc", &[]);
    let run = program.run(&[]).succeeded();
    assert_eq!(run.stdout, "50 107\n");
    assert_eq!((run.stat("helper_runs"), run.stat("device_passes")), (1, 2));
}
