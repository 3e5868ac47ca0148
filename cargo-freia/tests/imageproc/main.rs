//! Rust that calls `image` and `imageproc`, against those crates themselves.
//! `docs/internals/testing.md` lists the variables that choose other releases and a longer sweep.

#[path = "../generated/grammar.rs"]
mod grammar;
mod program;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use grammar::Grammar;
use program::{Program, releases, setting};
use support::package::target_folder;
use support::{Folder, Run, repository};

/// What makes the crate that has the inserted code wrap on overflow, and optimises it.
const RELEASE: &[&str] = &["-Copt-level=1", "-Cdebug-assertions=off"];

macro_rules! module {
    ($name:literal) => {
        ($name, include_str!(concat!("cases/", $name, ".rs")))
    };
}

fn pipelines() -> String {
    let text = fs::read_to_string(repository("bench/imageproc/src/pipelines.rs")).unwrap();
    let is_kept = |line: &&str| {
        !["//!", "use crate", "#[freia"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let lines = Vec::from_iter(text.lines().filter(is_kept));
    module!("pipelines").1.to_owned() + &lines.join("\n")
}

/// The code and the function of each remark about the marked cases.
fn remarks(program: &Program) -> Vec<(String, String)> {
    // A file by itself is read with the latest releases, and no dependency has to be checked for it.
    let file = (!releases()[1].starts_with("0.25")).then_some("src/main.rs");
    let mut command = program.package.freia(&["explain", "--message-format=json"]);
    command.args(file);
    let lines = Run::of(&mut command).succeeded().stdout;
    let remark = |line: &str| {
        let it: serde_json::Value = serde_json::from_str(line).unwrap();
        let cause = if it["reason"] == "region" {
            &it["cut"]
        } else {
            &it["cause"]
        };
        let found = (
            cause["code"].as_str()?.to_owned(),
            it["function"].as_str()?.to_owned(),
        );
        it["span"]["file_name"]
            .as_str()?
            .ends_with("marked.rs")
            .then_some(found)
    };
    lines.lines().filter_map(remark).collect()
}

#[test]
fn every_call_and_form_fuses_and_does_what_the_crates_do() {
    let ([image, imageproc], pipelines) = (releases(), pipelines());
    let mut whole = vec![module!("rows"), module!("pixels")];
    match imageproc.starts_with("0.25") {
        true => whole.push(module!("rows_25")),
        false => whole.extend([module!("rows_26"), ("pipelines", &*pipelines)]),
    }
    let mut modules = [&whole[..], &[module!("awkward"), module!("lookalikes")]].concat();
    if image.rsplit('.').next().unwrap().parse::<u32>().unwrap() >= 8 {
        modules.push(module!("colour_spaces"));
    }
    let program = Program::new("imageproc-cases", &modules);
    program.compare(&[]);

    let mut faults = Vec::new();
    for case in &program.cases {
        let is_whole = whole
            .iter()
            .any(|it| case.path.starts_with(&format!("{}::", it.0)));
        let (helpers, guards_hold) = program.helpers(case);
        let wanted = case.helpers.or(is_whole.then_some(1.0));
        if wanted.is_some_and(|it| it != helpers) || (is_whole && !guards_hold) {
            faults.push(format!("{} runs {helpers} helpers", case.path));
        }
    }
    let remarks = remarks(&program);
    for (code, function) in [
        ("pixel-code", "carries_a_value"),
        ("alone", "as_fast_as_written"),
    ] {
        if !remarks.contains(&(code.to_owned(), function.to_owned())) {
            faults.push(format!("{function} lacks the remark `{code}`"));
        }
    }
    for (code, function) in remarks {
        if whole
            .iter()
            .any(|it| it.1.contains(&format!("fn {function}(")))
        {
            faults.push(format!("{function} has the remark `{code}`"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    program.compare(RELEASE);
}

#[test]
fn a_target_that_lacks_the_calls_says_so() {
    let file = repository("templates/skeletons/imageproc/src/main.rs");
    let folder = Folder::new();
    let explained = Run::of(folder.freia(&["explain", "--target", "spoc"]).arg(file))
        .succeeded()
        .stdout;
    assert!(explained.contains("[other-target]"), "{explained}");
}

#[test]
fn random_programs_equal_their_unmarked_builds() {
    let number = |name, default| setting(name, default).parse::<u64>().expect(name);
    let (first, count, batch) = (
        number("SEED", "1"),
        number("COUNT", "16"),
        number("BATCH", "40"),
    );
    let grammar = Grammar::parse(include_str!("programs.grammar"));
    for start in (first..first + count).step_by(batch as usize) {
        let seeds = start..(start + batch).min(first + count);
        let function = |seed| grammar.generate("case", seed, 1 + seed as usize % 4) + "\n";
        let text = module!("random").1.to_owned() + &String::from_iter(seeds.clone().map(function));
        let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/generated-imageproc.rs");
        fs::write(kept, &text).unwrap();
        let program = Program::new("imageproc-random", &[("random", &text)]);
        program.compare(RELEASE);
        program.compare(&[]);
        let runs = program.cases.iter().map(|it| program.helpers(it));
        let whole = runs.filter(|&it| it == (1.0, true)).count();
        println!("seeds {seeds:?}: {whole} ran as one helper on every usual scene");
        assert!(4 * whole >= program.cases.len(), "too little is fused");
    }
}

#[test]
fn a_patched_crate_runs_as_written_with_a_remark() {
    let patch = "[patch.crates-io]\nimageproc.path = 'patched'";
    let (package, [_, version]) = (program::package("imageproc-patched", patch), releases());
    let manifest = format!(
        "[package]\nname = 'imageproc'\nversion = '{version}'\n[features]\nrayon = ['image/rayon']\n\
         [dependencies]\nimage = {{ version = '0.25', default-features = false }}\n"
    );
    (package.folder)
        .write("patched/Cargo.toml", manifest)
        .write("patched/src/lib.rs", include_str!("package/patch.rs"))
        .write("src/main.rs", include_str!("package/patched.rs"));
    program::fetch(&package);
    assert_eq!(package.run().succeeded().stdout, "[7, 7, 7]\n");
    let explained = Run::of(&mut package.freia(&["explain"])).succeeded().stdout;
    assert!(explained.contains("[unknown-version]"), "{explained}");
}

#[test]
fn a_new_project_runs_accelerated() {
    let (folder, name) = (Folder::new(), "new-imageproc");
    Run::of(&mut folder.freia(&["new", name, "--library", "imageproc"])).succeeded();
    let lock = fs::read(repository("examples/Cargo.lock")).unwrap();
    folder.write(&format!("{name}/Cargo.lock"), lock);
    // With the other packages' profile, it shares their dependencies.
    let path = format!("{name}/Cargo.toml");
    let manifest = fs::read_to_string(folder.path(&path)).unwrap();
    let (manifest, _) = manifest.split_once("[profile").unwrap();
    folder.write(&path, format!("{manifest}[profile.dev]\ndebug = false\n"));
    let mut command = folder.freia(&["run", "--manifest-path", &path]);
    command.env("CARGO_TARGET_DIR", target_folder());
    let run = Run::with_stats(command.env_remove("CARGO_NET_OFFLINE"));
    let run = run.succeeded().never_said("warning");
    assert_eq!(run.stdout, "596 pixels of outline\n");
    assert_eq!(
        [run.stat("helper_runs"), run.stat("guard_failures")],
        [1, 0]
    );
}
