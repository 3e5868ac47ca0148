use std::env;
use std::process::Command;

use super::*;

/// The code for `c/api.h` among `files`, in a folder whose name is no regular expression.
fn bind(files: &[(&str, &str)], flags: &[&str]) -> Result<String, Error> {
    let folder = tempfile::TempDir::with_prefix("c++ (old) ").unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let bindings = generate(
        &[folder.path().join("c/api.h")],
        &Compiler::new("cc".into(), Vec::new()),
        &CompilerArgument::parse(flags.iter().map(Into::into)),
        &Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("runtime/include"),
    )?;
    assert!(bindings.read.iter().any(|file| file.ends_with("c/api.h")));
    Ok(bindings.code.split_whitespace().collect())
}

#[test]
fn the_packages_declarations_are_bound_on_the_runtimes_types() {
    let api = "\u{feff}#include <stdlib.h>\r\n#include \"freia.h\"\r\n#include \"../parts/./state.h\"\r\n\
               #define RADIUS (STEP + 1)\r\n\
               freia_status detect(freia_data2d *out, const freia_data2d *in, FILE *log);\r\n";
    let state = "enum mode { FAST };\nstruct state { freia_dataio io; freia_error last; };\n";
    let files = [("c/api.h", api), ("parts/state.h", state)];
    let code = bind(&files, &["-DSTEP=2", "-Werror", "-fno-tree-vrp"]).unwrap();
    for wanted in [
        "pubuse::freia::ffi::{freia_data2d,",
        "pubfndetect(out:*mutfreia_data2d,in_:*constfreia_data2d,log:*mutFILE",
        "pubconstRADIUS:u32=3;",
        "pubconstFAST:mode=0;",
        "#[derive(Debug,Copy,Clone)]pubstructstate{pubio:freia_dataio,",
        "implDefaultforstate",
    ] {
        assert!(code.contains(wanted), "no {wanted} in {code}");
    }
    for unwanted in ["structfreia_data", "typefreia_status", "malloc", "aipo"] {
        assert!(!code.contains(unwanted), "{unwanted} in {code}");
    }
}

#[test]
fn a_bad_header_is_named_with_the_cause() {
    for (files, cause) in [
        (&[][..], "No such file"),
        (&[("c/api.h", "#include \"gone.h\"\n")], "gone.h"),
        (&[("c/api.h", "void f(pixel p);\n")], "unknown type name"),
    ] {
        let error = bind(files, &[]).unwrap_err().to_string();
        assert!(
            error.contains("c/api.h") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn without_libclang_the_error_says_what_to_install() {
    const NOWHERE: &str = "/nowhere";
    if env::var_os("LIBCLANG_PATH").is_some_and(|path| path == NOWHERE) {
        let error = bind(&[("c/api.h", "int f(void);")], &[]).unwrap_err();
        return assert!(error.to_string().contains("libclang-dev"), "{error}");
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.arg("bindings::tests::without_libclang");
    let output = again.env("LIBCLANG_PATH", NOWHERE).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed; 0 failed"), "{printed}");
}
