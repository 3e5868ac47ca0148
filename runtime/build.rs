//! Compiles the C in `support/` and the archive of the C API's public names. Tells the build scripts of
//! dependent packages where the C headers are, and their version.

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

    if env::var_os("DOCS_RS").is_none() {
        build_support(&root.join("support"))?;
    }
    Ok(())
}

fn build_support(folder: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=support");
    println!("cargo::rerun-if-changed=include");

    let is_cross = env::var("HOST")? != env::var("TARGET")?;
    for (name, value) in env::vars_os() {
        let is_flags = |kind: &str| name.to_string_lossy().contains(kind);
        if ["CFLAGS", "CPPFLAGS", "ARFLAGS"].into_iter().any(is_flags) {
            let kept = match is_cross && !is_flags("ARFLAGS") {
                true => machine_flags(&value.to_string_lossy()),
                false => String::new(),
            };
            // SAFETY: this process has one thread.
            unsafe { env::set_var(name, kept) };
        }
    }

    let mut build = cc::Build::new();
    let parts = ["support", "reconstruct", "opencl"];
    build.files(parts.map(|name| folder.join(format!("freia_{name}.inc"))));
    println!("cargo::rerun-if-changed=frames");
    build.file(folder.with_file_name("frames/freia_frames.inc"));
    build.flag("-xc").std("gnu99");
    build.opt_level(2).debug(false).warnings(false);
    build.inherit_rustflags(false);
    build.emit_rerun_if_env_changed(is_cross);
    // If the C compiler is `cargo freia cc`, this makes it call the real one and no more.
    build.env("__FREIA_NESTING", "1");
    // Rust's 32-bit x86 targets have SSE2, which C compilers do not assume.
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86" && features.contains("sse2") {
        build.flag("-msse2");
    }
    Ok(build.try_compile("freia_support")?)
}

/// A user's flags are meant for their own code, and one such as `-std=c89`, `-O0` or `-fsanitize`
/// would spoil the support. A cross build needs those that describe the machine and find its tools.
fn machine_flags(flags: &str) -> String {
    const WITH_VALUE: [&str; 6] = [
        "-target",
        "--target",
        "--sysroot",
        "-isysroot",
        "-isystem",
        "-B",
    ];
    const OTHERS: [&str; 4] = ["-m", "--gcc-toolchain", "-fshort-enums", "-nostdinc"];
    let (mut words, mut kept) = (flags.split_ascii_whitespace(), vec![]);
    while let Some(word) = words.next() {
        if WITH_VALUE.contains(&word) || ["-arch", "-mllvm"].contains(&word) {
            kept.extend([word].into_iter().chain(words.next()));
        } else if WITH_VALUE
            .iter()
            .chain(&OTHERS)
            .any(|it| word.starts_with(it))
        {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// An rlib is an archive with an object for each module, given enough units of code generation.
/// So one run of rustc makes all the members.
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
