//! However a program puts out its results, a wrong helper is not reported as the same.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::{contents, project};
use crate::support::{Folder, Run};

const HABITS_C: &str = include_str!("../c/compare/habits.c");

fn with_wrong_helper(folder: &Folder, line: &str) -> Command {
    folder.write("habits.c", HABITS_C);
    let mut command = folder.freia(&["compare", "habits.c", "-O0", "--target=aipo", "--runs=1"]);
    command.args(["--cc", "sh saboteur"]).args(line.split(' '));
    command
}

#[track_caller]
fn differs(command: &mut Command, message: &str) {
    let run = Run::of(command).exited_with(1);
    assert!(run.stdout.contains(message), "{}", run.stdout);
}

#[test]
fn a_wrong_frame_is_found_however_it_is_written() {
    let folder = project();
    for (way, place) in [
        ("stream", "the standard output, frame 1"),
        ("removed-between", "out.pgm"),
        ("not-truncated", "out.pgm"),
        ("renamed-while-open", "out.pgm"),
        ("late-child", "out.pgm"),
    ] {
        let message = format!("  {place}: the pixel at x 1, y 0 is 1 as written, and 3 on aipo");
        differs(
            &mut with_wrong_helper(&folder, &format!("-- {way}")),
            &message,
        );
    }
}

#[test]
fn a_crash_or_another_removal_is_a_difference() {
    let folder = project();
    for (line, message) in [
        ("-- crash", "ends with signal: 6 (SIGABRT)"),
        ("-- removes", "in0.pgm: not removed on aipo"),
    ] {
        differs(&mut with_wrong_helper(&folder, line), message);
    }
}

#[test]
fn clocks_show_the_same_in_every_run_and_hide_no_result() {
    let run = Run::of(&mut with_wrong_helper(&project(), "-- clocks")).exited_with(1);
    let lines = run.stdout.lines().filter_map(|line| line.split_once(" | "));
    let lines = Vec::from_iter(lines.map(|(_, line)| line));
    assert_eq!(lines[0].replacen("1 at ", "3 at ", 1), lines[1]);
    assert_ne!(lines[0], lines[1]);
}

#[test]
fn a_sleep_moves_the_clocks_and_a_deadline_is_waited_for() {
    let folder = project();
    let mut command = with_wrong_helper(&folder, "-- waits");
    differs(&mut command, "| 3 after 21 ms");
}

#[test]
fn a_loop_that_runs_for_a_set_time_is_compared() {
    let folder = project();
    let mut command = with_wrong_helper(&folder, "-- for-a-time");
    differs(&mut command, "| 3 in 19 rounds");
}

#[test]
fn only_the_user_leaves_out_what_changes_as_written() {
    let folder = project();
    let run = Run::of(&mut with_wrong_helper(&folder, "-- pid")).exited_with(101);
    run.said("other results each time").said("`--ignore REGEX`");
    let line = r"--ignore process.\d+ -- pid";
    differs(&mut with_wrong_helper(&folder, line), "| 3 in process");
}

#[test]
fn a_piped_input_reaches_every_run_and_is_left_if_unread() {
    let folder = project();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"x").unwrap();
    let mut silent = with_wrong_helper(&folder, "--");
    let run = Run::of(silent.stdin(reader.try_clone().unwrap()));
    run.exited_with(101).said("prints and writes nothing");
    drop(writer);
    differs(
        with_wrong_helper(&folder, "-- input").stdin(reader),
        "| 3\n",
    );
}

#[test]
fn frames_that_go_nowhere_are_an_error() {
    let run = Run::of(&mut with_wrong_helper(&project(), "-- channel"));
    run.exited_with(101).said("set FREIA_OUT1 to a file");
}

#[test]
fn a_time_limit_or_an_interrupt_stops_a_loop_and_leaves_nothing() {
    let folder = project();
    fs::create_dir(folder.path("tmp")).unwrap();
    let mut limited = with_wrong_helper(&folder, "--timeout 5 -- loop");
    let mut endless = with_wrong_helper(&folder, "-- loop");
    let before = contents(&folder);
    let message = "is stopped by `--timeout 5` on aipo";
    differs(limited.env("TMPDIR", folder.path("tmp")), message);

    Run::of(folder.command("mkfifo").arg("alive")).succeeded();
    endless.env("TMPDIR", folder.path("tmp"));
    let mut command = endless.stderr(Stdio::null()).spawn().unwrap();
    let mut alive = File::open(folder.path("alive")).unwrap();
    // SAFETY: the call has no precondition.
    unsafe { libc::kill(command.id().cast_signed(), libc::SIGTERM) };
    assert_eq!(command.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(alive.read(&mut [0]).unwrap(), 0, "the child has gone");
    fs::remove_file(folder.path("alive")).unwrap();
    assert_eq!(contents(&folder), before);
}
