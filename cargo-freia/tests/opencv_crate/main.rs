//! Rust that calls the `opencv` crate. One program has each case twice, marked and as written, and compares
//! the two. `docs/internals/testing.md` lists the variables that choose a longer sweep.

#[path = "../generated/grammar.rs"]
mod grammar;
#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::process::Command;

use grammar::Grammar;
use support::Run;
use support::package::{Package, target_folder};

const SHAPES: &str = include_str!("package/shapes.rs");
const TRAPS: &str = include_str!("package/traps.rs");

fn setting(name: &str, default: &str) -> String {
    env::var(format!("GENERATED_{name}")).unwrap_or_else(|_| default.to_owned())
}

/// Each case of a file, with the number of helpers that it should run on the three usual frames.
fn cases(text: &str) -> Vec<(&str, u64)> {
    let lines = Vec::from_iter(text.lines());
    let case = |at: usize| {
        let name = lines[at].strip_prefix("pub fn ")?.split('(').next()?;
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

    fn usual(&self, case: &str) -> [u64; 3] {
        let run = Run::with_stats(self.command().args(["usual", case])).succeeded();
        ["helper_runs", "library_ops", "guard_failures"].map(|it| run.stat(it))
    }
}

#[test]
fn everyday_code_fuses_and_no_trap_shows_a_difference() {
    let program = Program::new("crate-cases", &[("shapes", SHAPES), ("traps", TRAPS)]);
    program.compare_in_debug_and_release();
    let counts = cases(SHAPES)
        .into_iter()
        .map(|(name, helpers)| (name, program.usual(name), [helpers, 0, 0]));
    let wrong = Vec::from_iter(counts.filter(|(_, got, wanted)| got != wanted));
    assert!(wrong.is_empty(), "{wrong:?}");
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
    for start in (first..first + count).step_by(batch as usize) {
        let seeds = start..(start + batch).min(first + count);
        let functions = seeds
            .clone()
            .map(|seed| grammar.generate("case", seed, 3 + seed as usize % 10) + "\n");
        let text = include_str!("package/prelude.rs").to_owned() + &String::from_iter(functions);
        std::fs::write(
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
        assert!(helpers > library, "too little is fused");
    }
}
