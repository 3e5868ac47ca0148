//! Builds the archive of the C API's public names, and tells the build scripts of dependent packages
//! where the C headers are, and their version.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=root={}", root.display());
    println!("cargo::metadata=include={}", root.join("include").display());
    println!("cargo::metadata=version={}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rerun-if-changed=exports.rs");

    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    build_exports(&out_dir.join("libfreia_exports.a"))?;
    println!("cargo::rustc-link-search=native={}", out_dir.display());
    println!("cargo::rustc-link-lib=static=freia_exports");
    Ok(())
}

/// An rlib is an archive with an object for each module, given enough units of code generation.
/// Making one needs no C compiler for the target.
fn build_exports(archive: &Path) -> Result<(), Box<dyn Error>> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["exports.rs", "--crate-name=freia_exports", "--edition=2024"]);
    rustc.args(["--crate-type=rlib", "--target", &env::var("TARGET")?]);
    rustc.args([
        "-O",
        "-Ccodegen-units=1000",
        "-Clto=off",
        "-Cembed-bitcode=no",
    ]);
    rustc.args(sysroot(&flags).map(|folder| format!("--sysroot={folder}")));
    if !rustc.arg("-o").arg(archive).status()?.success() {
        return Err("exports.rs does not compile".into());
    }

    // Under these names, rustc would take the members for the runtime's own code and metadata.
    let mut bytes = fs::read(archive)?;
    for name in [&b".rcgu.o"[..], b".rmeta"] {
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(name) {
                bytes[at] = b'_';
            }
        }
    }
    Ok(fs::write(archive, bytes)?)
}

/// Where the user's flags say that the target's `core` is.
fn sysroot(flags: &str) -> Option<&str> {
    let (_, rest) = flags.split_once("--sysroot")?;
    rest.get(1..)?.split('\x1f').next()
}
