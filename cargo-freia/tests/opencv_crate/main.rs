//! Rust that calls the `opencv` crate. One program has each case twice, marked and as written, and compares
//! the two. `docs/internals/testing.md` lists the variables that choose a longer sweep.

#[path = "../generated/grammar.rs"]
mod grammar;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::{env, fs};

use grammar::Grammar;
use support::package::{Package, target_folder};
use support::{Folder, Run, repository};

const SHAPES: &str = include_str!("package/shapes.rs");
const WORKLOADS: &str = include_str!("../../../bench/opencv-rust/src/workloads.rs");
const TRAPS: &str = include_str!("package/traps.rs");

fn setting(name: &str, default: &str) -> String {
    env::var(format!("GENERATED_{name}")).unwrap_or_else(|_| default.to_owned())
}

/// Each case of a file, with the number of helpers that it should run on the three usual frames.
fn cases(text: &str) -> Vec<(&str, u64)> {
    let lines = Vec::from_iter(text.lines());
    let case = |at: usize| {
        let (name, _) = lines[at]
            .strip_prefix("pub fn ")?
            .split_once("(frame: &Mat")?;
        let helpers = lines[at - 1].strip_prefix("// helpers: ");
        Some((name, helpers.map_or(3, |it| it.parse().unwrap())))
    };
    (1..lines.len()).filter_map(case).collect()
}

struct Program {
    package: Package,
    name: &'static str,
}

impl Program {
    /// `modules` are marked whole.
    fn new(name: &'static str, modules: &[(&str, &str)]) -> Program {
        let package = Package::without_c(name);
        let version = setting("CRATE", "0.101.1");
        package.manifest(&format!(
            "[dependencies.log]\nversion = '0.4'\n\
             [dependencies.opencv]\nversion = '={version}'\ndefault-features = false\nfeatures = ['imgproc']"
        ));
        package
            .folder
            .write("src/main.rs", include_str!("package/main.rs"));
        for (file, mark) in [("marked", "#[freia::accelerate]"), ("plain", "")] {
            let (mut text, mut list) = (String::new(), String::new());
            for (module, items) in modules {
                text += &format!("{mark}\nmod {module} {{\n{items}\n}}\n");
                list.extend(
                    cases(items)
                        .iter()
                        .map(|(it, _)| format!("({it:?}, {module}::{it}),")),
                );
            }
            text += &format!("pub const CASES: &[crate::Case] = &[{list}];\n");
            package.folder.write(&format!("src/{file}.rs"), text);
        }
        Run::of(package.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).succeeded();
        Program { package, name }
    }

    fn command(&self) -> Command {
        self.package
            .folder
            .command(target_folder().join("debug").join(self.name))
    }

    /// Builds it with these flags of rustc's, and compares all cases. Only this crate has inserted code,
    /// so the others need not be built again.
    fn compare(&self, flags: &[&str]) -> Run {
        let mut command = self.package.cargo(&["rustc", "--bin", self.name, "--"]);
        Run::of(command.args(flags))
            .succeeded()
            .never_said("warning");
        let run = Run::with_stats(&mut self.command()).succeeded();
        assert!(!run.stdout.contains("differs"), "{}", run.stdout);
        assert!(run.stdout.ends_with(" cases\n") && run.stat("helper_runs") > 0);
        run
    }

    fn compare_in_debug_and_release(&self) -> Run {
        self.compare(&["-Copt-level=3", "-Cdebug-assertions=off"]);
        self.compare(&[])
    }

    #[track_caller]
    fn assert_fused(&self, text: &str) {
        let all = cases(text).into_iter();
        let counts = all.map(|(name, helpers)| (name, self.usual(name), [helpers, 0, 0]));
        let wrong = Vec::from_iter(counts.filter(|(_, got, wanted)| got != wanted));
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    /// How many helpers, calls in OpenCV and failed guards a case has on the usual frames.
    fn usual(&self, case: &str) -> [u64; 3] {
        let run = Run::with_stats(self.command().args(["usual", case])).succeeded();
        ["helper_runs", "library_ops", "guard_failures"].map(|it| run.stat(it))
    }
}

#[test]
fn everyday_code_fuses_and_no_trap_shows_a_difference() {
    let program = Program::new("crate-cases", &[("shapes", SHAPES), ("traps", TRAPS)]);
    program.compare_in_debug_and_release();
    program.assert_fused(SHAPES);
}

#[test]
fn workloads_are_exact_and_fuse_whole() {
    let mut text = WORKLOADS.replace("#[freia::accelerate]", "");
    for name in ["focus", "label", "intruder", "marker", "flaws"] {
        text += &format!(
            "// helpers: {}\n\
             pub fn {name}_once(frame: &Mat, out: &mut Mat, _: &mut crate::Kept) -> Result<f64> {{\n\
             named({name:?}, frame)?.unwrap()(frame, out) }}\n",
            if name == "label" { 6 } else { 3 }
        );
    }
    let program = Program::new("crate-workloads", &[("workloads", &text)]);
    program.compare(&[]);
    program.assert_fused(&text);
}

#[test]
fn random_programs_equal_their_unmarked_builds() {
    let number = |name, default| setting(name, default).parse::<u64>().expect(name);
    let (first, count, batch) = (
        number("SEED", "1"),
        number("COUNT", "24"),
        number("BATCH", "24"),
    );
    let grammar = Grammar::parse(include_str!("programs.grammar"));
    let (mut all_helpers, mut all_calls) = (0, 0);
    for start in (first..first + count).step_by(batch as usize) {
        let seeds = start..(start + batch).min(first + count);
        let functions = seeds
            .clone()
            .map(|seed| grammar.generate("case", seed, 3 + seed as usize % 10) + "\n");
        let text = include_str!("package/prelude.rs").to_owned() + &String::from_iter(functions);
        fs::write(
            concat!(env!("CARGO_TARGET_TMPDIR"), "/generated-opencv.rs"),
            &text,
        )
        .unwrap();
        let program = Program::new("crate-random", &[("random", &text)]);
        program.compare_in_debug_and_release();
        let counts = cases(&text).into_iter().map(|it| program.usual(it.0));
        let [helpers, library, _] =
            counts.fold([0; 3], |all, it| [0, 1, 2].map(|at| all[at] + it[at]));
        println!("seeds {seeds:?}: {helpers} helpers ran, and {library} calls in OpenCV");
        (all_helpers, all_calls) = (all_helpers + helpers, all_calls + library);
    }
    assert!(all_helpers > all_calls, "too little is fused");
}

#[test]
fn a_new_project_fuses_and_remarks_name_what_cuts_a_region() {
    let folder = Folder::new();
    let freia = |arguments: &[&str]| {
        let mut command = folder.freia(arguments);
        command
            .current_dir(folder.path("outline"))
            .env("CARGO_TARGET_DIR", target_folder());
        command.env_remove("CARGO_NET_OFFLINE");
        command
    };
    Run::of(&mut folder.freia(&["new", "outline", "--library", "opencv"])).succeeded();
    // It shares the other packages' dependencies, and their profile.
    folder.write(
        "outline/Cargo.lock",
        fs::read(repository("Cargo.lock")).unwrap(),
    );
    let read = |name| fs::read_to_string(folder.path(name)).unwrap();
    let manifest = read("outline/Cargo.toml");
    let (manifest, _) = manifest.split_once("[profile").unwrap();
    folder.write(
        "outline/Cargo.toml",
        format!("{manifest}[profile.dev]\ndebug = false\n"),
    );
    let main = read("outline/src/main.rs");
    folder.write(
        "outline/src/main.rs",
        format!("#![forbid(unsafe_code)]\n{main}pub mod remarks;\n"),
    );
    let page = include_str!("../../../docs/opencv-rust.md");
    let mut blocks = page.split("```");
    let snippet = blocks.find_map(|it| it.strip_prefix("rust,ignore"));
    let remarks = include_str!("package/remarks.rs").to_owned() + snippet.unwrap();
    folder.write("outline/src/remarks.rs", remarks);

    let run = Run::with_stats(&mut freia(&["run"]))
        .succeeded()
        .never_said("warning");
    assert_eq!(run.stdout, "596 pixels of outline\n");
    assert_eq!([run.stat("helper_runs"), run.stat("library_ops")], [1, 0]);
    let explained = Run::of(&mut freia(&["explain"])).succeeded().stdout;
    for text in [
        "6 operations in `outline`",
        "4 operations in `bright`",
        "[other-library]: all calls left alone in `mixed`",
        "`imgproc::canny_def` is not fused, and could see pixels",
        "`forgotten` is not marked",
        "[unmarked]: all calls left alone in `forgotten`",
        "only the library handles an operand that is not a `Mat`",
    ] {
        assert!(explained.contains(text), "{text} is not in\n{explained}");
    }
    let explained = Run::of(&mut freia(&["explain", "--target=aipo"])).succeeded();
    assert!(explained.stdout.contains("[unsupported-target]"));
}

#[test]
fn a_patched_crate_runs_as_written() {
    let package = Package::without_c("crate-patched");
    package.manifest("[dependencies.opencv]\npath = 'fork'");
    let main = "#[freia::accelerate]\nfn main() {\nlet mut out = 0;\n\
                opencv::imgproc::median_blur(&4, &mut out, 3);\nprintln!(\"{out}\");\n}";
    let fork =
        "pub mod imgproc { pub fn median_blur(a: &i32, b: &mut i32, c: i32) { *b = a + c } }";
    package
        .folder
        .write("src/main.rs", main)
        .write("fork/src/lib.rs", fork);
    package.folder.write(
        "fork/Cargo.toml",
        "[package]\nname = 'opencv'\nversion = '0.101.1'\nedition = '2024'",
    );
    assert_eq!(package.run().succeeded().stdout, "7\n");
    let explained = Run::of(&mut package.freia(&["explain"])).succeeded().stdout;
    assert!(
        explained.contains("the `opencv` crate is patched"),
        "{explained}"
    );
}
