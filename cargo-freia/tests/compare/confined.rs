//! Whatever a program does, the user's files stay as they are, on every kind of system.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use walkdir::WalkDir;

use super::SABOTEUR;
use crate::support::systems::System;
use crate::support::{Folder, Run};

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("work/reckless.c", include_str!("../c/compare/reckless.c"));
    folder.write("work/saboteur", SABOTEUR);
    for name in "work/near work/input work/old/a work/only-removed-when-wrong beside/relative \
                 beside/absolute beside/target beside/old/a beside/result"
        .split(' ')
    {
        folder.write(name, "mine\n");
    }
    symlink(folder.path("beside/target"), folder.path("work/linked")).unwrap();
    folder
}

/// The time of the last change covers modes, owners and the other times.
fn state(folder: &Folder) -> Vec<(PathBuf, i64, i64)> {
    let entries = WalkDir::new(folder.path("")).sort_by_file_name();
    let state = |path: PathBuf| {
        let metadata = fs::symlink_metadata(&path).unwrap();
        (path, metadata.ctime(), metadata.ctime_nsec())
    };
    let paths = entries.into_iter().map(|it| it.unwrap().into_path());
    paths.map(state).collect()
}

#[track_caller]
fn compare(folder: &Folder, system: System, way: &str) -> Run {
    let (before, differences) = (state(folder), Folder::new());
    let mut command = folder.freia(&["compare", "reckless.c", "-O0", "-w", "--target=aipo"]);
    command.args(["-MD", "-MF", "near", "-Wl,-Map=map"]);
    command.args(["--runs=1", "--cc", "sh saboteur", "--out-dir"]);
    command.args([differences.path(""), "--".into(), folder.path("beside")]);
    command.current_dir(folder.path("work")).env("WAY", way);
    command.stdin(File::open(folder.path("work/input")).unwrap());
    let run = Run::of(system.under(&mut command));
    assert_eq!(state(folder), before, "{system:?}");
    run
}

#[test]
fn no_call_reaches_the_users_files_and_what_is_written_is_compared() {
    let folder = project();
    for system in System::CONFINING {
        for (way, place) in [
            ("spawned", "  result, line 1:\n    as written | 1\n"),
            ("elsewhere", "/beside/result, line 2:\n    as written | 1\n"),
        ] {
            let run = compare(&folder, system, way).exited_with(1);
            let run = run.said("what goes to /dev/full is not compared");
            for message in [place, "only-removed-when-wrong: removed only on aipo"] {
                assert!(run.stdout.contains(message), "{system:?}: {run:?}");
            }
        }
    }
}

#[test]
fn what_a_system_cannot_confine_or_follow_is_an_error() {
    let folder = project();
    compare(&folder, System::WithoutMounts, "folder")
        .exited_with(101)
        .said("runs in a copy of the working directory")
        .said("beside/results in a way that the sandbox cannot follow");
    compare(&folder, System::WithoutAnything, "spawned")
        .exited_with(101)
        .said("cannot keep a program from changing your files")
        .never_said("Running");
}
