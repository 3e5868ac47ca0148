//! `examples/mixed`. A build of its own would compile bindgen and the compiler once more, so its
//! build script is compiled into this program, and Cargo gets a script that runs it here.

use std::os::unix::fs::symlink;
use std::{env, fs};

use crate::support::package::Package;
use crate::support::repository;

mod build_script {
    include!("../../../examples/mixed/build.rs");

    pub fn run() {
        // The test harness has left its line unfinished.
        println!();
        main().unwrap();
    }
}

#[test]
fn rust_lends_a_window_to_accelerated_c() {
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "mixed") {
        return build_script::run();
    }
    let package = Package::without_c("mixed");
    fs::remove_dir_all(package.folder.path("src")).unwrap();
    for name in ["c", "src"] {
        symlink(
            repository("examples/mixed").join(name),
            package.folder.path(name),
        )
        .unwrap();
    }
    let this = env::current_exe().unwrap();
    let command =
        format!(r#"std::process::Command::new({this:?}).args(["mixed_example", "--nocapture"])"#);
    let script = format!("fn main() {{ assert!({command}.status().unwrap().success()) }}");
    package.folder.write("build.rs", script);

    let run = package.run().succeeded().never_said("warning");
    // A disc of 29 pixels of 30 where the light is 145, and a line of 60.
    assert_eq!(run.stdout, "89 flawed pixels, up to 115 deep\n");
    assert_eq!(run.stat("guard_failures"), 0);
    assert_eq!(run.stat("library_ops"), 0);
}
