//! `--export`, tested by following its note. Our library stands in for the board's.

use std::collections::BTreeMap;
use std::fs;

use walkdir::WalkDir;

use crate::support::{FUSED_C, Folder, MAIN_C, Program, Run, repository};

const FILTER: &str = include_str!("../c/kalray.c");

/// Each file of the export, with its text.
fn exported(folder: &Folder) -> BTreeMap<String, String> {
    let top = folder.path("for board");
    let files = WalkDir::new(&top).into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&top).unwrap().display();
        (name.to_string(), fs::read_to_string(entry.path()).unwrap())
    };
    files.map(read).collect()
}

fn export(folder: &Folder, target: &str, arguments: &[&str]) -> Run {
    let mut command = folder.freia(&["cc", "--target", target, "--export", "for board"]);
    Run::of(command.args(arguments))
}

/// Our headers, without what only we have.
fn write_board_headers(folder: &Folder) {
    for header in fs::read_dir(repository("runtime/include")).unwrap() {
        let header = header.unwrap();
        let name = header.file_name().into_string().unwrap();
        if !["freia_helper.h", "freia_simulator.h"].contains(&name.as_str()) {
            let text = fs::read_to_string(header.path()).unwrap();
            let text = text.replace("#define MPPA_IO_POS", "#define NOT_ON_A_BOARD");
            folder.write(&format!("include/{name}"), text);
        }
    }
}

/// Runs the note's commands with a plain compiler, links their objects with `more`, and runs that.
fn follow_note(folder: &Folder, flags: &str, more: &[&str], arguments: &[&str]) -> Run {
    let note = &exported(folder)["README.md"];
    let commands = note
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap();
    let mut shell = folder.command("sh");
    shell
        .args(["-ec", commands])
        .current_dir(folder.path("for board"));
    let flags = format!("-Wall -Werror -I../include {flags}");
    shell.envs([("CC", "cc"), ("CFLAGS", &flags), ("SOURCES", "..")]);
    Run::of(&mut shell).succeeded();
    let objects = WalkDir::new(folder.path("for board"))
        .into_iter()
        .map(Result::unwrap);
    let objects = objects
        .map(|it| it.into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "o"));
    let objects = Vec::from_iter(objects);
    // The command only adds the library here.
    let mut link = folder.freia(&["cc", "--target=none", "-oboard"]);
    Run::of(link.args(&objects).args(more)).succeeded();
    objects.iter().for_each(|it| fs::remove_file(it).unwrap());
    Run::with_stats(folder.command(folder.path("board")).args(arguments)).succeeded()
}

#[test]
fn the_note_builds_the_same_program_for_each_board() {
    let arguments = ["150", "40", "201"];
    let expected = Program::from_text(FILTER, "none", &[])
        .run(&arguments)
        .stdout;
    for target in ["spoc", "terapix", "mppa", "sigmac"] {
        let folder = Folder::new();
        let source = FILTER.replace(", 8, 20)", ", 8, STEPS)");
        folder.write(
            "my src/it's.c",
            format!("\u{feff}#include \"steps.h\"\n{source}"),
        );
        folder.write("my src/steps.h", "#define STEPS (2 * HALF)\n");
        let (source, data) = (folder.path("my src/it's.c"), folder.path("data"));
        let data = format!("-DDATA=\"{}\"", data.display());
        let build = export(
            &folder,
            target,
            &[source.to_str().unwrap(), "-DHALF=10", &data],
        );
        let build = build.succeeded().never_said("warning");
        assert_eq!(build.stderr.matches("simulated").count(), 1, "{build:?}");
        let simulated = Run::with_stats(folder.command(folder.path("a.out")).args(arguments));

        let files = exported(&folder);
        assert!(files["README.md"].contains("`-DHALF=10`"));
        assert!(files["my src/it's.passes.txt"].contains("passes on"));
        assert_eq!(files.contains_key("my src/it's.0.sc"), target == "sigmac");
        for (name, text) in &files {
            for private in ["freia test", "/usr/", "freia_sim_", "freia_rt_sim_"] {
                assert!(!text.contains(private), "`{private}` in {name}");
            }
        }
        write_board_headers(&folder);
        let run = follow_note(&folder, "-DHALF=10", &[], &arguments);
        assert_eq!(run.stdout, expected, "{target}");
        assert!(run.stat("device_passes") > 0, "{target}");
        assert_eq!(run.stat("device_cycles"), simulated.stat("device_cycles"));

        if target == "sigmac" {
            let start = "#include <stdio.h>\nint start(const char *name) { return fputs(name, stderr) >= 0; }";
            folder.write("start.c", start);
            let flags = "-DHALF=10 -DFREIA_SIGMAC_START=start";
            let run = follow_note(&folder, flags, &["start.c"], &arguments);
            assert_eq!(run.said("my src/it's.0.sc").stdout, expected);
        }
    }
}

#[test]
fn only_our_own_files_are_replaced_and_none_goes_stale() {
    let folder = Folder::new();
    let other = FUSED_C.replace("measure", "other");
    folder
        .write("a.c", FUSED_C)
        .write("lib/a.c", &other)
        .write("main.c", MAIN_C);
    let names = || Vec::from_iter(exported(&folder).into_keys()).join(" ");
    let compile = |target, source| export(&folder, target, &["-c", source]);

    folder.write("for board/a.c", "mine");
    compile("sigmac", "a.c")
        .exited_with(101)
        .said("a.c is not as an export left it");
    assert_eq!(exported(&folder), [("a.c".into(), "mine".into())].into());
    fs::rename(
        folder.path("for board/a.c"),
        folder.path("for board/mine.c"),
    )
    .unwrap();

    // Separate compilations add up, and a link of their objects keeps them.
    compile("sigmac", "a.c").succeeded().said("; simulated");
    compile("sigmac", "lib/a.c").succeeded();
    export(&folder, "sigmac", &["a.o", "a.c", "main.c"])
        .succeeded()
        .said("2 sources");
    assert!(names().contains("lib/a.0.sc"));
    fs::remove_file(folder.path("lib/a.c")).unwrap();
    compile("sigmac", "main.c").succeeded();
    assert!(!folder.path("for board/lib").exists());

    compile("spoc", "a.c").succeeded();
    assert_eq!(
        names(),
        "README.md a.c a.helpers.c a.passes.txt freia-export.json mine.c"
    );
    folder.write("for board/a.helpers.c", "edited");
    compile("spoc", "a.c")
        .exited_with(101)
        .said("a.helpers.c is not as");
    folder.write("b.c", FUSED_C);
    export(&folder, "spoc", &["b.c", "main.c"])
        .succeeded()
        .said("was edited, so it stays");
    assert_eq!(
        names(),
        "README.md a.helpers.c b.c b.helpers.c b.passes.txt freia-export.json mine.c"
    );

    compile("cpu", "a.c")
        .exited_with(2)
        .said("is for spoc, terapix, mppa and sigmac");
    for (place, status, message) in [
        (".", 2, "holds the source"),
        ("main.c", 101, "cannot export to main.c"),
        ("-c", 2, "needs a folder"),
    ] {
        let mut command = folder.freia(&["cc", "--target=spoc", "-c", "main.c", "--export", place]);
        Run::of(&mut command).exited_with(status).said(message);
    }
}
