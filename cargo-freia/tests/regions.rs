//! What is fused, checked by running programs against themselves as written.

mod convert;
mod support;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use support::{Folder, Program, Run, repository};

fn source(name: &str) -> PathBuf {
    repository("cargo-freia").join("tests/c/regions").join(name)
}

/// The cases and their driver, as written and accelerated.
static CASES: LazyLock<[Program; 2]> = LazyLock::new(|| {
    ["none", "cpu"].map(|target| {
        let folder = Folder::new();
        let mut driver = folder.freia(&["cc", "--target", "none", "-c"]);
        Run::of(driver.arg(source("driver.c"))).succeeded();
        // Counts creations behind the public name, since helpers do not run if that is wrapped.
        let wrap = "-Wl,--wrap=__freia_common_create_data";
        let subjects = "cases convolutions logging measures temporaries far".split(' ');
        let mut files = Vec::from_iter(subjects.map(|it| source(&format!("{it}.c"))));
        files.push("driver.o".into());
        Program::build(
            folder,
            &files,
            target,
            &["-O1", "-rdynamic", wrap, "-ldl", "-lm"],
        )
    })
});

/// Runs a case, checks that it prints the same as written, and gives the accelerated run.
#[track_caller]
fn case(name: &str, n: i32, connexity: i32) -> Run {
    let run = |program: &Program| {
        program
            .run(&[name, &n.to_string(), &connexity.to_string()])
            .succeeded()
    };
    let (written, fused) = (run(&CASES[0]), run(&CASES[1]));
    assert_eq!(fused.stdout, written.stdout, "{name}");
    fused
}

impl Run {
    #[track_caller]
    fn in_helpers(self, runs: u64) -> Self {
        let stats = ["helper_runs", "library_ops", "guard_failures"].map(|key| self.stat(key));
        assert_eq!(
            stats,
            [runs, 0, 0],
            "helper runs, library operations and guard failures"
        );
        self
    }

    #[track_caller]
    fn fell_back(self) {
        assert_eq!(
            (self.stat("helper_runs"), self.stat("guard_failures")),
            (0, 1)
        );
    }
}

#[test]
fn error_blocks_do_not_cut_a_region_and_still_run() {
    case("error_blocks", 1, 8).in_helpers(1).said("created 0");
    case("error_blocks", -1, 8)
        .said("bad arguments")
        .fell_back();
}

#[test]
fn prints_scalars_and_creations_do_not_cut_a_region() {
    case("prints_and_scalars", 3, 8)
        .in_helpers(1)
        .said("created 0");
}

#[test]
fn images_may_be_fields_elements_and_globals() {
    case("fields_and_globals", 0, 8).in_helpers(1);
}

#[test]
fn sizes_connexities_and_kernels_may_be_known_only_at_run_time() {
    for (n, connexity) in [(0, 4), (1, 6), (2, 8), (7, 4), (50, 8)] {
        case("run_time_parameters", n, connexity).in_helpers(1);
    }
    case("run_time_parameters", 1, 5).fell_back();
}

#[test]
fn kernels_may_be_arrays_of_rows() {
    for n in [0, 1] {
        case("kernels_in_rows", n, 8).in_helpers(1);
    }
}

#[test]
fn asking_for_the_area_does_not_cut_a_region() {
    case("mean_of_the_area", 0, 8).in_helpers(1);
}

#[test]
fn measures_may_be_rounded() {
    for n in [-1000, -250, -1, 0, 1, 250, 251] {
        case("rounded_measures", n, 8).in_helpers(1);
    }
}

#[test]
fn a_logger_of_the_programs_own_does_not_cut_a_region() {
    for n in [0, 1] {
        case("own_logger", n, 8).in_helpers(1);
    }
}

#[test]
fn each_way_through_options_is_fused_whole() {
    for (n, connexity) in [(0, 4), (1, 4), (1, 8)] {
        case("options", n, connexity).in_helpers(1);
    }
}

#[test]
fn swaps_and_pointers_to_scalars_are_followed() {
    for n in [0, 200] {
        case("swaps_and_scalar_pointers", n, 8)
            .in_helpers(1)
            .said("created 0");
    }
}

#[test]
fn buffers_may_rotate_in_a_loop_of_unknown_length() {
    for n in 0..5 {
        case("swaps_in_a_run_time_loop", n, 8)
            .in_helpers(1)
            .said("created 0");
    }
}

#[test]
fn a_convergence_loop_stays_in_its_region_and_counts_its_steps() {
    case("convergence_with_a_break", 0, 8).in_helpers(1);
}

#[test]
fn a_branch_on_a_measure_cuts_a_region_and_keeps_its_parts() {
    case("measure_decides", 0, 8).in_helpers(2);
    case("measure_decides", i32::MAX, 8).in_helpers(2);
}

#[test]
fn cheap_sides_of_a_branch_on_a_measure_are_both_computed() {
    for n in [0, i32::MAX] {
        case("measure_selects", n, 8)
            .in_helpers(1)
            .said("created 0");
    }
    for n in [-1, 0] {
        case("measure_picks_an_image", n, 8).in_helpers(2);
    }
}

#[test]
fn a_convolution_may_have_any_size() {
    for (width, height) in [(1, 1), (3, 3), (9, 1), (5, 13), (63, 63)] {
        case("convolution_of_any_size", width, height).in_helpers(1);
    }
    for (width, height) in [(4, 3), (3, 0), (65, 1), (-1, 1)] {
        case("convolution_of_any_size", width, height).fell_back();
    }
    for (width, height) in [(5, 5), (1, 21)] {
        case("convolution_by_a_local_array", width, height).in_helpers(1);
    }
    case("convolution_by_a_measure", 3, 8).in_helpers(1);
    case("large_convolution_alone", 0, 8).in_helpers(1);
}

#[test]
fn a_static_image_is_written_only_if_a_failure_could_show_it() {
    for connexity in [4, 5] {
        case("static_temporary", 0, connexity).said("newest is blank");
        case("static_temporary_after_a_failure", 0, connexity);
    }
}

#[test]
fn floating_point_parameters_do_not_cut_a_region() {
    case("floating_point", 7, 8).in_helpers(1).said("created 0");
}

#[test]
fn an_image_may_be_both_input_and_output() {
    case("in_place", 0, 8).in_helpers(1);
    case("reads_its_own_output", 0, 8).fell_back();
}

#[test]
fn a_lone_operation_stays_in_the_library() {
    let run = case("lone_operation", 0, 8);
    assert_eq!((run.stat("helper_runs"), run.stat("library_ops")), (0, 1));
}

#[test]
fn a_lone_division_by_a_number_is_replaced() {
    for n in [-3, 0, 7] {
        case("lone_division", n, 8).in_helpers(1);
    }
}

#[test]
fn calls_and_constants_are_followed_into_other_files() {
    case("other_files", 0, 8).in_helpers(1).said("created 0");
    case("global_kernel_edited_elsewhere", 0, 8).in_helpers(1);
}

#[test]
fn structs_of_one_name_may_differ_between_files() {
    assert!(case("structs_of_one_name", 3, 8).stat("helper_runs") > 0);
}

#[test]
fn only_images_that_can_be_read_later_are_written() {
    case("temporary_from_before", 0, 8)
        .in_helpers(1)
        .said("newest is blank");
    case("temporary_round_a_loop", 4, 8)
        .in_helpers(4)
        .said("newest is blank");
    case("temporary_in_a_loop_that_tests_a_status", 4, 8)
        .in_helpers(4)
        .said("newest is blank");
    case("accumulator_round_a_loop", 4, 8)
        .in_helpers(4)
        .said("newest is written");
}

#[test]
fn a_dump_cuts_a_region_only_when_it_runs() {
    case("dumps_under_a_flag", 1, 8)
        .in_helpers(1)
        .said("created 0");
    case("dump_in_a_convergence_loop", 0, 8).in_helpers(1);
    for (name, n, connexity) in [
        ("dumps_under_a_flag", 2, 8),
        ("dumps_under_a_flag", 0, 4),
        ("dump_in_a_convergence_loop", 1, 8),
        ("dump_in_a_convergence_loop", 0, 4),
        ("dump_in_a_last_loop_without_braces", 1, 8),
        ("dump_in_a_last_loop_without_braces", 2, 8),
    ] {
        let run = case(name, n, connexity);
        assert!(run.stat("helper_runs") > 1, "{name}");
        let others = ["library_ops", "guard_failures"].map(|key| run.stat(key));
        assert_eq!(others, [0, 0], "{name}");
    }
}

#[test]
fn skipping_a_stage_is_no_error() {
    for n in 0..3 {
        case("stages_that_are_skipped", n, 8).in_helpers(1);
    }
}

#[test]
fn bit_fields_are_read_and_structs_are_copied() {
    for n in 0..3 {
        case("bit_fields_and_whole_structs", n, 8).in_helpers(1);
    }
}

#[test]
fn known_pointers_to_functions_are_followed() {
    for n in [0, 1] {
        case("pointers_to_functions", n, 3).in_helpers(1);
    }
}

#[test]
fn roots_and_rounding_do_not_cut_a_region() {
    for n in [-3, 0, 1, 5, i32::MAX] {
        case("standard_deviation", n, 8).in_helpers(1);
    }
}

#[test]
fn a_million_iterations_stay_a_loop() {
    case("million_iterations", 0, 8).in_helpers(1);
}

#[test]
fn a_frame_loop_with_rotating_buffers_runs_in_helpers() {
    let [written, fused] =
        ["none", "cpu"].map(|target| {
            let program = Program::from_files(&[source("frames.c")], target, &["-O2"]);
            for frame in 0..8_u32 {
                let pixels =
                    (0..40 * 12).map(|at: u32| ((at % 40 + 4 * frame) / 8 * 50 + at / 40) as u8);
                program.folder.write(
                    &format!("in{frame}.pgm"),
                    [b"P5 40 12 255\n".to_vec(), pixels.collect()].concat(),
                );
            }
            let mut command = program.command();
            command
                .args(["1", "120"])
                .env("FREIA_IN0", "in%d.pgm")
                .env("FREIA_OUT0", "out%d.pgm");
            let run = Run::with_stats(&mut command).succeeded();
            (
                run,
                Vec::from_iter((0..8).map(|frame| {
                    fs::read(program.folder.path(&format!("out{frame}.pgm"))).unwrap()
                })),
            )
        });
    assert_eq!((&fused.0.stdout, &fused.1), (&written.0.stdout, &written.1));
    fused.0.in_helpers(9);
}

#[test]
fn nesting_past_the_limit_is_left_as_written() {
    let (open, close) = ("if (argc) {".repeat(220), "}".repeat(220));
    let text = format!(
        "#include \"freia.h\"
        int main(int argc, char **argv) {{
            freia_data2d *im = freia_common_create_data(8, 3, 3);
            {open} freia_aipo_not(im, im); freia_aipo_log2(im, im); {close}
            return freia_common_get(im, 0, 0);
        }}"
    );
    let run = Program::from_text(text, "cpu", &[]).run(&[]).exited_with(7);
    assert_eq!(run.stat("library_ops"), 2);
}
