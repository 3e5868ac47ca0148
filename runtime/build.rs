//! Compiles the C library and its support, as `build.sh` does without Cargo. Tells the build scripts
//! of dependent packages where the C headers are, and their version.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=root={}", root.display());
    println!("cargo::metadata=include={}", root.join("include").display());
    println!("cargo::metadata=version={}", env!("CARGO_PKG_VERSION"));
    for folder in ["frames", "include", "library", "support"] {
        println!("cargo::rerun-if-changed={folder}");
    }

    // `build.sh` sets this, and has the C already.
    println!("cargo::rustc-check-cfg=cfg(freia_simulators_only)");
    let is_rust_only = env::var_os("CARGO_CFG_FREIA_SIMULATORS_ONLY").is_some();
    if is_rust_only || env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    let is_bare = env::var("CARGO_CFG_TARGET_OS")? == "none";
    let mut build = compiler(is_bare)?;
    build.files(sources(&root, is_bare)?).files(exports(&root)?);
    Ok(build.try_compile("freia_library")?)
}

/// Each is a member of the archive.
fn sources(root: &Path, is_bare: bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join("library"))? {
        files.push(entry?.path());
    }
    files.retain(|it| it.extension() == Some("inc".as_ref()) && !it.ends_with("export.inc"));
    files.sort();
    let mut others = vec!["support/freia_support", "support/freia_reconstruct"];
    if !is_bare {
        others.extend(["support/freia_opencl", "frames/freia_frames"]);
    }
    files.extend(others.iter().map(|it| root.join(it).with_extension("inc")));
    Ok(files)
}

/// Writes a source for each public name.
fn exports(root: &Path) -> Result<Vec<PathBuf>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let body = fs::read_to_string(root.join("library/export.inc"))?;
    let list = fs::read_to_string(root.join("library/exports.h"))?;
    let rows = list
        .lines()
        .filter_map(|it| it.strip_suffix(')')?.split_once('('));
    let mut files = Vec::new();
    for (kind, name) in rows {
        let file = out_dir.join(name).with_extension("c");
        fs::write(
            &file,
            format!("#define IS_{kind}\n#define NAME {name}\n{body}"),
        )?;
        files.push(file);
    }
    Ok(files)
}

fn compiler(is_bare: bool) -> Result<cc::Build> {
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
    build.flag("-xc").std("gnu99").flag("-ftree-vectorize");
    if is_bare {
        build
            .flags(["-ffreestanding", "-fbuiltin", "-fno-jump-tables"])
            .pic(false);
        build.define("FREIA_RT_RUST_HEAP", None);
    }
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
    Ok(build)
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
