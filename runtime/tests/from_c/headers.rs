//! Each header stands alone, and the library exports nothing that they leave out.

use std::fs;
use std::process::Command;

use crate::program::{LIBRARY, PACKAGE, STRICT, compiler, succeed};

fn header_names() -> Vec<String> {
    let entries = fs::read_dir(format!("{PACKAGE}/include")).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

fn check_syntax(compiler: &mut Command, source: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    succeed(compiler.args(STRICT).arg("-fsyntax-only").arg(file.path()));
}

#[test]
fn every_header_gives_the_whole_api_in_every_dialect() {
    let uses =
        "int main(void) { FREIA_ERROR(\"%d\", 1); return freia_cipo_open(NULL, NULL, 8, 1); }";
    let mut headers = header_names();
    // These name nothing of FREIA, and also serve programs that call OpenCV.
    let neutral = ["freia_helper.h", "freia_isa.h", "freia_runtime.h"];
    headers.retain(|name| !neutral.contains(&name.as_str()));
    for header in headers {
        for (language, standard) in [("c", "-std=c89"), ("c", "-std=c99"), ("c++", "-std=c++98")] {
            check_syntax(
                compiler(language).arg(standard),
                &format!("#include <{header}>\n{uses}\n"),
            );
        }
    }
}

#[test]
fn checks_are_constants_when_the_code_is_assumed_correct() {
    let checks = [
        "image_window_compat",
        "image_size_compat",
        "image_bpp_compat",
        "image_not_null",
        "value_compat",
    ];
    let all = checks
        .map(|name| format!("freia_common_check_{name}(never, evaluated)"))
        .join(" && ");
    let source = format!("#include \"freia.h\"\nint holds[{all} ? 1 : -1];\n");
    check_syntax(
        compiler("c").args(["-std=c89", "-DFREIA_ASSUME_CORRECT_CODE"]),
        &source,
    );
}

#[test]
fn every_exported_symbol_is_declared() {
    const INTERNAL: [&str; 5] = [
        "freia_lib_",
        "freia_png_",
        "freia_simulated_",
        "freia_rt_channel_",
        "freia_rt_mute_",
    ];
    let (listing, _) = succeed(
        Command::new("nm")
            .args(["-g", "--defined-only"])
            .arg(&*LIBRARY),
    );
    let exported = listing.lines().filter_map(|line| line.split(' ').nth(2));
    let uses: String = exported
        .filter(|name| name.starts_with("freia_"))
        .filter(|name| !INTERNAL.iter().any(|prefix| name.starts_with(prefix)))
        .map(|name| format!("(void)&{name};\n"))
        .collect();
    assert!(uses.contains("freia_aipo_add"));
    let includes: String = header_names()
        .iter()
        .map(String::as_str)
        .chain(["../support/internal.h", "../support/posix/system.h"])
        .map(|name| format!("#include <{name}>\n"))
        .collect();
    check_syntax(
        &mut compiler("c"),
        &format!("{includes}void use_all(void) {{\n{uses}}}\n"),
    );
}
