//! `cargo freia compare`.

mod confined;
mod habits;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use freia::Image;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::package::Package;
use crate::support::{Folder, Run, repository};

const EDGES_C: &str = include_str!("../c/compare/edges.c");

/// A C compiler that gives helpers the constant 3 in place of 1.
const SABOTEUR: &str = r#"
for word; do
    case $word in *.helpers.c) sed -i '/freia_aipo_xor_const(/s/, 1)/, 3)/' "$word" ;; esac
done
exec cc "$@"
"#;

/// Two frames, the program, and files that it would write over.
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("edges.c", EDGES_C).write("saboteur", SABOTEUR);
    folder.write(
        "fdescio",
        "fdin0 { file = in%d.pgm }\nfdout0 { file = out%d.png }",
    );
    folder.write("in0.pgm", "P2 4 2 255  0 0 0 9  0 0 0 0");
    folder.write("in1.pgm", "P2 4 2 255  7 0 0 0  0 0 0 0");
    for name in ["out0.png", "total", "stale", "history", "old/a.pgm"] {
        folder.write(name, "mine\n");
    }
    folder
}

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = WalkDir::new(folder.path("")).into_iter().flatten();
    let paths = entries.map(|entry| entry.into_path());
    paths.map(|it| (it.clone(), fs::read(it).ok())).collect()
}

#[track_caller]
fn compare(folder: &Folder, line: &str) -> Run {
    Run::of(folder.freia(&["compare"]).args(line.split(' ')))
}

#[test]
fn c_files_agree_and_the_users_files_stay() {
    let folder = project();
    let before = contents(&folder);
    let run = compare(&folder, "edges.c --target cpu,aipo -- files").succeeded();
    let rows = run.stdout.lines().map(str::split_whitespace);
    let rows = Vec::from_iter(rows.map(Vec::from_iter));
    assert_eq!(rows[1][..3], ["none", "as", "written"]);
    for (row, target) in rows[2..].iter().zip(["cpu", "aipo"]) {
        assert_eq!(row[..2], [target, "same"]);
        assert_eq!(row[5..], ["2", "0", "-", "-"]);
    }
    assert_eq!(contents(&folder), before);
}

#[test]
fn a_wrong_helper_is_caught_at_its_first_pixel() {
    let folder = project();
    folder.write("freia-compare/aipo-1/difference.png", "mine");
    let mut command = folder.freia(&["compare", "edges.c", "--target=aipo"]);
    command.args(["--cc", "sh saboteur", "--message-format=json"]);
    let run = Run::of(&mut command).exited_with(1);

    let row: Value = serde_json::from_str(run.stdout.lines().nth(1).unwrap()).unwrap();
    let [frame, line] = &row["mismatches"].as_array().unwrap()[..] else {
        panic!("{row}");
    };
    assert_eq!(frame["file"], "out0.png");
    assert_eq!(
        frame["pixel"],
        json!({"x": 0, "y": 0, "expected": 1, "found": 3})
    );
    assert_eq!(line["line"], 1);
    let saved = |name| folder.path("freia-compare/aipo-2").join(name);
    let load = |name| Image::<u8>::load(saved(name)).unwrap().into_raw();
    assert_eq!(load("as-written-out0.png"), [1, 1, 8, 8, 1, 1, 8, 8]);
    assert_eq!(load("aipo-out0.png"), [3, 3, 10, 10, 3, 3, 10, 10]);
    assert_eq!(load("difference.png"), [255; 8]);
    assert_eq!(fs::read(folder.path("out0.png")).unwrap(), b"mine\n");
}

#[test]
fn a_run_that_proves_nothing_is_no_success() {
    let folder = project();
    fs::remove_file(folder.path("in0.pgm")).unwrap();
    let run = compare(&folder, "edges.c").exited_with(101);
    run.said("in0.pgm: No such file").said("fails as written");
    for (line, cause) in [
        ("edges.c in1.pgm", "arguments follow `--`"),
        ("edges.c -static", "leave out `-static`"),
        ("edges.c --target none", "name a target"),
        ("edges.c --target cpu,gpu", "unknown target `gpu`"),
        ("edges.c --runs 0", "`--runs` must be"),
        ("edges.c --timeout soon", "`--timeout` must be"),
        ("edges.c --ignore (", "`--ignore (`"),
    ] {
        compare(&folder, line).exited_with(2).said(cause);
    }
}

#[test]
fn a_rust_package_is_compared_on_its_manifests_target() {
    let package = Package::without_c("compared");
    let main = "#[freia::accelerate]\nfn ink(a: &freia::Image<u8>) -> i32 { a.not().global_vol() }\n\
                fn main() { println!(\"{}\", ink(&freia::Image::new(3, 2))); }";
    package.folder.write("src/main.rs", main);
    package.manifest("[package.metadata.freia]\ntarget = 'aipo'");
    let run = Run::of(&mut package.freia(&["compare", "--profile", "dev"])).succeeded();
    assert!(run.stdout.contains("\naipo    same"), "{}", run.stdout);
    run.never_said("warning");
}

#[test]
fn the_legacy_example_agrees_on_a_simulator() {
    let line = "-Iinclude -DGRAIN_SIZE=2 src/main.c src/belt.c src/report.c lib/prepare.c \
                lib/defects.c --target terapix --runs 1 --message-format json";
    let folder = Folder::new();
    let mut command = folder.freia(&["compare"]);
    command.args(line.split(' '));
    let run = Run::of(command.current_dir(repository("examples/legacy"))).succeeded();
    let row: Value = serde_json::from_str(run.stdout.lines().nth(1).unwrap()).unwrap();
    assert_eq!(
        [&row["same"], &row["speed_up"]],
        [&json!(true), &Value::Null]
    );
    assert_eq!(row["guard_failures"], 0);
    assert!(row["device_cycles"].as_u64() > Some(0), "{row}");
}
