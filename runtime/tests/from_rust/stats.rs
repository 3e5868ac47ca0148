//! A Rust program writes its statistics, as a C program does.

use std::process::Command;
use std::{env, fs};

unsafe extern "C" {
    safe fn freia_shutdown();
}

#[test]
fn stats_are_written_even_if_no_operation_ran() {
    if env::var_os("FREIA_STATS").is_some() {
        return freia_shutdown();
    }
    let stats = tempfile::NamedTempFile::new().unwrap();
    let mut this_test_again = Command::new(env::current_exe().unwrap());
    assert!(
        this_test_again
            .arg("stats::")
            .env("FREIA_STATS", stats.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(
        fs::read_to_string(&stats)
            .unwrap()
            .starts_with(r#"{"library_ops": 0, "#)
    );
}
