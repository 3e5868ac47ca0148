//! Whole Rust programs: generated functions, and a driver that calls each on many arguments.

use std::ops::Range;

use crate::grammar::Grammar;
use crate::support::package::Package;
use crate::support::{Run, repository};

/// Functions in one package. Its first seed also chooses how it is built.
pub const BATCH: u64 = 20;

const GRAMMAR: [&str; 3] = [
    include_str!("rust/statements.grammar"),
    include_str!("rust/values.grammar"),
    include_str!("rust/surroundings.grammar"),
];

const BUILD_SCRIPT: &str = r#"
fn main() -> Result<(), freia_build::Error> {
    println!("cargo::rustc-check-cfg=cfg(probed)\ncargo::rustc-cfg=probed");
    freia_build::Build::new().compile("vision")
}
"#;

/// A module for each seed. In one package of three, the front end can read every item.
fn cases(grammar: &Grammar, seeds: Range<u64>) -> String {
    let rule = ["readable_case", "case", "case"][(seeds.start / BATCH % 3) as usize];
    let (mut modules, mut calls) = (String::new(), String::new());
    for seed in seeds {
        let text = grammar.generate(rule, seed, 4 + seed as usize % 9);
        modules += &format!("mod case_{seed} {{\nuse crate::*;\n{text}\n}}\n");
        calls += &format!("crate::check({seed}, case_{seed}::run, |pixel| pixel as _);\n");
    }
    format!("{modules}pub fn check_all() {{\n{calls}}}\n")
}

/// All but the cases, and the words that say how it is built.
fn package(grammar: &Grammar, seed: u64) -> (Package, String) {
    let (package, choices) = (
        Package::without_c("generated"),
        grammar.generate("package", seed, 0),
    );
    let [edition, other, tables] = Vec::from_iter(choices.splitn(3, '\n'))[..] else {
        panic!("{choices}");
    };
    let manifest = package.manifest_text(&format!(
        "[dependencies.another]\npath = 'other'\n\
         [dependencies.procedural]\npath = 'procedural'\n{tables}"
    ));
    let others_manifest = format!(
        "[package]\nname = 'another'\nedition = '2024'\n[lib]\npath = '../src/other.rs'\n\
         [dependencies]\nfreia.path = {:?}\n",
        repository("runtime")
    );
    let main = format!("{}\n{other}\n", include_str!("rust/driver.rs"));
    for (path, text) in [
        (
            "Cargo.toml",
            &*manifest.replace("'2024'", &format!("'{edition}'")),
        ),
        ("build.rs", BUILD_SCRIPT),
        ("src/main.rs", &main),
        ("src/other.rs", include_str!("rust/other.rs")),
        ("other/Cargo.toml", &others_manifest),
    ] {
        package.folder.write(path, text);
    }
    package.add_procedural_macros();
    (package, choices.replace('\n', " "))
}

/// Gives the number of operations that ran in the library: as written, and on the last target.
pub fn compare(seeds: Range<u64>, targets: &[&str]) -> [u64; 2] {
    let grammar = Grammar::parse(&GRAMMAR.concat());
    let (package, choices) = package(&grammar, seeds.start);
    let cases = cases(&grammar, seeds.clone());
    package.folder.write("src/cases.rs", &cases);
    println!("seeds {seeds:?}: {choices}");
    let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/generated-cases.rs");
    std::fs::write(kept, cases).unwrap();
    let run = |target: &str| {
        let mut command = package.cargo(&["run", "--quiet"]);
        Run::with_stats(command.env("FREIA_TARGET", target)).succeeded()
    };
    let written = run("none");
    assert_eq!(written.stat("helper_runs"), 0);
    let mut counts = [written.stat("library_ops"); 2];
    for target in targets {
        let fused = run(target).never_said("not accelerated");
        let trials = written
            .stdout
            .split("seed ")
            .zip(fused.stdout.split("seed "));
        let differing = Vec::from_iter(trials.filter(|(expected, got)| expected != got));
        let shown = &differing[..differing.len().min(10)];
        assert!(
            shown.is_empty(),
            "none and {target} differ on {kept}: {shown:#?}"
        );
        assert_eq!(fused.stdout, written.stdout);
        assert!(
            fused.stat("helper_runs") > 0,
            "nothing was fused on {target}"
        );
        counts[1] = fused.stat("library_ops");
    }
    counts
}
