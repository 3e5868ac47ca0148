//! A routine in an object that carries its support, and links with nothing of ours.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::cpu::Cpu;
use crate::tests::graphs::pipelines;
use crate::tests::harness::{compile, write_helpers};

#[test]
fn objects_that_carry_the_support_link_with_the_plain_compiler_and_share_it() {
    let folder = write_helpers(&Cpu::default(), &[pipelines().remove(0)]);
    let (folder, package) = (folder.path(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let support = package.join("../../runtime/support");
    fs::write(folder.join("carried.c"), include_str!("carried.c")).unwrap();
    for (object, flags) in [("main.o", "-DMAIN"), ("other.o", "-UMAIN")] {
        let command = format!("gcc -c -O1 {flags} -I{}", support.display());
        let output = compile(&command, &folder.join("carried.c"), folder);
        fs::rename(output, folder.join(object)).unwrap();
    }
    let mut link = Command::new("gcc");
    link.args(["other.o", "main.o", "-pthread", "-lm", "-o", "program"]);
    assert!(link.current_dir(folder).status().unwrap().success());

    let mut program = Command::new(folder.join("program"));
    program
        .env("FREIA_THREADS", "2")
        .env("FREIA_STATS", "stats");
    let done = program.current_dir(folder).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    let printed = String::from_utf8_lossy(&done.stdout);
    assert_eq!(printed, "0 wrong pixels on 2 threads\n");
    let stats = fs::read_to_string(folder.join("stats")).unwrap();
    assert!(
        stats.contains(r#""helper_runs": 1, "guard_failures": 1,"#),
        "{stats}"
    );
}
