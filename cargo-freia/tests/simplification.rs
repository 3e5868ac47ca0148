//! The simplifier as users meet it: fewer library calls on `aipo`, and passes that can be switched off.

mod support;

use support::{Folder, Run};

const SOURCE: &str = include_str!("c/shared_dilation.c");

fn build(folder: &Folder, target: &str, disabled: &str) -> Run {
    folder.write("main.c", SOURCE);
    let mut command = folder.freia(&["cc", "--target", target, "main.c"]);
    Run::of(command.env("FREIA_DISABLE", disabled))
}

fn run(target: &str, disabled: &str) -> Run {
    let folder = Folder::new();
    build(&folder, target, disabled).succeeded();
    Run::with_stats(&mut folder.command(folder.path("a.out"))).succeeded()
}

#[test]
fn a_shared_dilation_takes_23_operations_unless_its_passes_are_off() {
    let as_written = run("none", "");
    for (disabled, operations) in [("", 23), ("duplicates, sharing", 33)] {
        let run = run("aipo", disabled);
        assert_eq!(run.stdout, as_written.stdout);
        assert_eq!(run.stat("library_ops"), operations, "without `{disabled}`");
    }
}

#[test]
fn an_unknown_pass_is_refused() {
    build(&Folder::new(), "aipo", "loops,fusion")
        .exited_with(2)
        .said("FREIA_DISABLE: unknown pass `fusion`; the passes are algebra,");
}
