//! What `explain` says that a frame costs, against what the simulators count.
//!
//! `ESTIMATED_PROGRAMS=N` runs N random programs on each target, and every workload at every size.

use std::{env, fs};

use serde_json::Value;

use crate::grammar::Grammar;
use crate::support::{Folder, Program, Run, workload_file};

const TARGETS: [&str; 4] = ["spoc", "terapix", "mppa", "sigmac"];

const PRELUDE: &str = "#include \"freia.h\"
struct options { int radius, smooth; };
static const int32_t row[9] = {0, 0, 0, 1, 1, 1, 0, 0, 0}, weights[9] = {1, 2, 1, 2, 4, 2, 1, 2, 1};\n";

fn sweep() -> Option<u64> {
    Some(env::var("ESTIMATED_PROGRAMS").ok()?.parse().unwrap())
}

fn explain(folder: &Folder, options: &str) -> Run {
    Run::of(folder.freia(&["explain"]).args(options.split(' ')))
}

fn frame(folder: &Folder, options: &str) -> Value {
    let run = explain(folder, &format!("--message-format=json {options}"));
    let lines = run.succeeded().stdout;
    let mut objects = lines.lines().map(|line| line.parse::<Value>().unwrap());
    objects.find(|it| it["reason"] == "frame").unwrap()
}

fn work(object: &Value) -> [u64; 2] {
    ["passes", "cycles"].map(|key| object[key].as_u64().unwrap())
}

fn counted(run: &Run) -> [u64; 2] {
    ["device_passes", "device_cycles"].map(|key| run.stat(key))
}

/// Checks one frame of a workload, which has been built and run in any case.
pub fn check_workload(name: &str, target: &str, [width, height]: [&str; 2], run: &Run) {
    let Some(number) = TARGETS.iter().position(|&it| it == target) else {
        return;
    };
    let is_due = width == "333" && name.bytes().map(usize::from).sum::<usize>() % 4 == number;
    if !is_due && sweep().is_none() {
        return;
    }
    let (folder, source) = (Folder::new(), workload_file(&format!("{name}.c")));
    let source = fs::read_to_string(source).unwrap();
    let bits = if source.contains("bpp = 16") { 16 } else { 8 };
    let header = fs::read(workload_file("workload.h")).unwrap();
    folder.write("main.c", source).write("workload.h", header);
    let options = format!("main.c --target {target} --frame {width}x{height} --depth {bits}");
    let frame = frame(&folder, &options);
    let [mut passes, mut cycles] = work(&frame);
    // How long a photograph takes to settle is not known, but the passes that it took are.
    if let [open] = &frame["uncounted_loops"].as_array().unwrap()[..] {
        let [each_passes, each_cycles] = work(open);
        let iterations = (run.stat("device_passes") - passes) / each_passes;
        passes += iterations * each_passes;
        cycles += iterations * each_cycles;
    }
    assert_eq!([passes, cycles], counted(run), "{name}: {options}");
}

fn random_program(seed: u64) -> String {
    let grammar = Grammar::parse(include_str!("estimates.grammar"));
    let function = |number: u64| {
        format!(
            "void f{number}(freia_data2d *out, freia_data2d *a, freia_data2d *b, freia_data2d *seed,
    freia_data2d *full, const struct options *o, int n)\n{{
    freia_data2d *t = freia_common_create_data(a->bpp, a->widthWa, a->heightWa);
    freia_data2d *u = freia_common_create_data(a->bpp, a->widthWa, a->heightWa);
    int32_t m, before, i;
    freia_aipo_not(t, a);
    freia_aipo_add(u, a, b);
    {}
    freia_common_destruct_data(t);
    freia_common_destruct_data(u);\n}}\n",
            grammar.generate("body", 2 * seed + number, 4).replace("; f", ";\n    f")
        )
    };
    // Each function costs a second, so only a sweep has two.
    let (second, name) = sweep().map_or((String::new(), ""), |_| (function(1), "f1, "));
    let table = format!("__typeof__(&f0) const functions[] = {{f0, {name}0}};\n");
    [PRELUDE, &function(0), &second, &table].concat()
}

#[test]
fn random_programs_take_what_is_estimated() {
    let sizes = [(131, 37), (40, 150), (3, 2), (300, 170), (1, 1), (700, 9)];
    for (number, target) in TARGETS.into_iter().enumerate() {
        for round in 0..sweep().unwrap_or(1) {
            let (seed, folder) = (4 * round + number as u64, Folder::new());
            let source = random_program(seed);
            folder.write("pipeline.c", &source);
            folder.write("main.c", include_str!("../c/estimated.c"));
            Run::of(&mut folder.freia(&["cc", "--target=none", "-c", "main.c"])).succeeded();
            let program = Program::build(folder, &["pipeline.c", "main.o"], target, &[]);
            // The refusal of an unknown name lists the variables that the program reads.
            let asked = format!("pipeline.c --target {target} --set ?=0");
            let known = explain(&program.folder, &asked).stderr;
            for case in 2 * seed as usize..2 * seed as usize + 2 {
                let ((width, height), bits) = (sizes[case % 6], [8, 16][case / 3 % 2]);
                let (n, radius, smooth) = (case * 7 % 23, case * 5 % 12, case % 2);
                let arguments = [width, height, bits, n, radius, smooth].map(|it| it.to_string());
                let run = Run::with_stats(program.command().args(arguments)).succeeded();
                let mut options = format!(
                    "pipeline.c --target {target} --frame {width}x{height} --depth {bits} --iterations {}",
                    width.max(height)
                );
                for (name, value) in [("n", n), ("o->radius", radius), ("o->smooth", smooth)] {
                    if known.contains(&format!("`{name}`")) {
                        options += &format!(" --set {name}={value}");
                    }
                }
                let frame = frame(&program.folder, &options);
                assert_eq!(work(&frame), counted(&run), "{options}\n{frame}\n{source}");
            }
        }
    }
}

const GUARDED: &str =
    "static void f(freia_data2d *out, freia_data2d *a, freia_data2d *b, freia_data2d *seed,
    freia_data2d *full, const struct options *o, int n)
{
    freia_aipo_const_div(out, a, n);
}
__typeof__(&f) const functions[] = {f, 0};\n";

#[test]
fn a_value_beyond_a_guard_is_estimated_with_the_plan_that_runs() {
    let folder = Folder::new();
    folder.write("pipeline.c", [PRELUDE, GUARDED].concat());
    folder.write("main.c", include_str!("../c/estimated.c"));
    Run::of(&mut folder.freia(&["cc", "--target=none", "-c", "main.c"])).succeeded();
    let program = Program::build(folder, &["pipeline.c", "main.o"], "spoc", &[]);
    for (n, is_usual) in [("32767", true), ("32768", false)] {
        let arguments = ["9", "4", "16", n, "0", "0"];
        let run = Run::with_stats(program.command().args(arguments)).succeeded();
        let options = format!("pipeline.c --target spoc --frame 9x4 --depth 16 --set n={n}");
        let frame = frame(&program.folder, &options);
        assert_eq!(work(&frame), counted(&run), "{frame}");
        assert_eq!(frame["host"] == Value::Array(vec![]), is_usual, "{frame}");
        assert_eq!(frame.to_string().contains("unusual"), !is_usual, "{frame}");
    }
}

const REPORTED: &str = "#include \"freia.h\"
void smooth(freia_data2d *im, int radius)
{
    freia_cipo_erode(im, im, 8, radius);
    freia_aipo_median_8c(im, im, freia_morpho_kernel_4c);
}
void frame(freia_data2d *im, freia_data2d *mask, unsigned char radius)
{
    smooth(im, radius);
    freia_cipo_geodesic_reconstruct_dilate(im, mask, 8);
}
void match(freia_data2d *out, freia_data2d *in) { freia_aipo_fast_correlation(out, in, in, 2); }\n";

#[test]
fn a_report_has_the_rate_the_open_loops_and_the_hosts_work() {
    let folder = Folder::new();
    folder.write("main.c", REPORTED);
    let given = "main.c --target spoc --frame 1000x500 --clock 0.1GHz --depth 8";
    let text = explain(&folder, &format!("{given} --html page.html"))
        .succeeded()
        .stdout;
    let page = fs::read_to_string(folder.path("page.html")).unwrap();
    for wanted in [
        "at 1000x500 on a simulated SPoC",
        "frames a second at 100 MHz",
        "region 1: not counted (region 2 does its work)",
        "1 pass and 508008 cycles for every 8 further iterations at main.c:4",
        "--set radius=N",
        "--iterations main.c:10=N",
        "median (main.c:5): SPoC has no median; once",
        "(main.c:12)",
    ] {
        assert!(text.contains(wanted), "no `{wanted}` in\n{text}");
        assert!(page.contains(wanted), "no `{wanted}` on the page");
    }

    let known = format!("{given} --set radius=17 --iterations 3 --iterations main.c:10=18");
    let once = frame(&folder, &known);
    // Three passes erode, and three take the 18 steps.
    assert_eq!(work(&once), [6, 6 * 508008]);
    assert_eq!(once["frames_per_second"], 1e8 / (6. * 508008.));
    assert_eq!(once["simulated"], true);
    assert_eq!(once["uncounted_loops"], Value::Array(vec![]));
    assert_eq!(frame(&folder, &format!("{known} --runs 2=3"))["passes"], 18);

    let too_wide = frame(&folder, "main.c --target mppa --frame 8193x2");
    assert_eq!(work(&too_wide), [0, 0]);
    assert!(too_wide["host"].to_string().contains("up to 8192 wide"));
}

#[test]
fn bad_values_are_refused() {
    let folder = Folder::new();
    folder.write("main.c", REPORTED);
    for (options, message) in [
        ("--frame 640", "`--frame` takes WIDTHxHEIGHT"),
        ("--frame 0x480", "not `0x480`"),
        ("--frame 640x99999999999999999999", "from 1 to 65536"),
        ("--clock 100", "such as 100MHz"),
        ("--clock nanMHz", "not `nanMHz`"),
        ("--depth 12", "`--depth` takes 8, 16"),
        ("--set radius", "`--set` takes NAME=VALUE"),
        ("--set radios=3", "did you mean `radius`"),
        (
            "--set radius=256",
            "a whole number from 0 to 255, not `256`",
        ),
        ("--iterations -1", "`--iterations` takes COUNT"),
        ("--iterations 9=3", "there are `main.c:10`"),
        ("--runs 7=1", "no region 7"),
        ("--runs", "`--runs` needs a value"),
    ] {
        let run = explain(&folder, &format!("main.c --target spoc {options}"));
        run.exited_with(2).said(message);
    }
    let run = explain(&folder, "main.c --clock 1GHz");
    run.exited_with(2).said("is for a simulated target");
}
