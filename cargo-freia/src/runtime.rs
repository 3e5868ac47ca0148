//! The runtime that the command carries, unpacked and built on demand in the user's cache.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use freia_build::internal::{
    ArgumentRole, Compiler, CompilerArgument, Configuration, NESTING_VARIABLE,
};

use crate::process;

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

const HEADERS: &str = "runtime/include/";
const SUPPORT: &str = "runtime/support/";
const LIBRARY: &str = "libfreia.a";

/// What Rust's standard library needs beside the C library.
pub const SYSTEM_LIBRARIES: &[&str] = &["-lpthread", "-ldl", "-lm"];

/// Link-time optimisation leaves one small object, which links quickly and exports little.
const PROFILE: &[&str] = &[
    "profile.release.opt-level=3",
    "profile.release.lto=true",
    "profile.release.debug=false",
    "profile.release.panic='unwind'",
];

/// Settings of the user's own build, which must not shape a library that all builds share. The `cc`
/// crate also reads them with a prefix or a triple, as in `HOST_CC` and `CFLAGS_aarch64_unknown_linux_gnu`.
const FOREIGN_VARIABLES: &[&str] = &["AR", "CC", "CFLAGS", "CPPFLAGS", "MAKEFLAGS", "MFLAGS"];

/// The flags that find a machine's tools and headers. Others, such as `-mcpu`, might make code that
/// not every processor of its triple runs.
const TOOLCHAIN_FLAGS: &str = "-target --target=* --sysroot* -isysroot* -B* --gcc-toolchain=*";

fn cache() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let folder = variable("FREIA_CACHE_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(&variable("XDG_CACHE_HOME")?).join("cargo-freia")))
        .or_else(|| Some(env::home_dir()?.join(".cache/cargo-freia")))
        .context("there is no home folder to keep the runtime in: set FREIA_CACHE_DIR")?;
    Ok(std::path::absolute(folder)?)
}

/// The path `name` in this runtime's part of the cache. If it is missing, `make` creates it under
/// another name, while other processes wait for the same `lock`.
pub fn cached(name: &str, lock: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache()?;
    let path = cache.join(HASH).join(name);
    if path.exists() {
        return Ok(path);
    }
    let fill = || {
        fs::create_dir_all(path.parent().unwrap_or(&cache))?;
        let lock = File::create(cache.join(lock))?;
        lock.lock()?;
        if !path.exists() {
            let partial = path.with_extension("partial");
            make(&partial)?;
            fs::rename(partial, &path)?;
        }
        anyhow::Ok(())
    };
    fill().map_err(|cause| {
        let is_io = cause.is::<std::io::Error>();
        let advice = if is_io {
            " (FREIA_CACHE_DIR chooses another folder)"
        } else {
            ""
        };
        cause.context(format!("cannot create {}{advice}", path.display()))
    })?;
    Ok(path)
}

/// Writes the embedded files whose names start with `prefix` into `folder`.
fn unpack(prefix: &str, folder: &Path) -> Result<()> {
    for (name, contents) in FILES {
        if let Some(name) = name.strip_prefix(prefix) {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, contents)?;
        }
    }
    Ok(())
}

/// The folder that keeps the support's objects, for each toolchain.
pub fn support_objects() -> Option<PathBuf> {
    Some(cache().ok()?.join(HASH).join("objects"))
}

/// The folder of the C headers. The support's sources are beside it, as in the runtime crate.
pub fn headers() -> Result<PathBuf> {
    cached("support", "headers.lock", |folder| unpack(SUPPORT, folder))?;
    cached("include", "headers.lock", |folder| unpack(HEADERS, folder))
}

/// Where `target` finds our headers. With a board's own library it must not find them at all.
pub fn headers_for(config: &Configuration) -> Result<PathBuf> {
    let folder = headers()?;
    Ok(if config.is_external() {
        folder.join("none")
    } else {
        folder
    })
}

/// The static library for the machine that `compiler` builds for under `flags`.
pub fn library(compiler: &Compiler, flags: &[CompilerArgument]) -> Result<PathBuf> {
    let triple = rust_triple(&compiler.machine(flags)?);
    cached(&format!("{triple}/{LIBRARY}"), "build.lock", |library| {
        process::say(format_args!(
            "freia: building the runtime for {triple}, once"
        ));
        let built = build(&triple, compiler, flags)?;
        // Rust's bitcode fails an older `clang -flto`.
        if !copy_without_bitcode(compiler, &built, library) {
            fs::copy(built, library)?;
        }
        Ok(())
    })
}

/// False if the toolchain has no `objcopy` for this machine.
fn copy_without_bitcode(compiler: &Compiler, from: &Path, to: &Path) -> bool {
    let answer = compiler.command().arg("-print-prog-name=objcopy").output();
    answer.is_ok_and(|answer| {
        let mut objcopy = Command::new(String::from_utf8_lossy(&answer.stdout).trim());
        objcopy.args(["-R", ".llvmbc", "-R", ".llvmcmd"]);
        succeeds(objcopy.args([from, to]))
    })
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// Writes a script that runs `compiler` as the user does, so that relative paths and spaces keep
/// their meaning. The `cc` crate takes it in a cross build, and otherwise the compiler that Rust
/// links with.
fn write_cross_compiler(
    script: &Path,
    compiler: &Compiler,
    flags: &[CompilerArgument],
) -> Result<()> {
    let leading = CompilerArgument::parse(compiler.leading.clone());
    let wrapped = leading.iter().filter(|it| it.role() == ArgumentRole::Input);
    let toolchain = leading
        .iter()
        .chain(flags)
        .filter(|it| it.is(TOOLCHAIN_FLAGS));
    let words = wrapped.chain(toolchain).flat_map(CompilerArgument::words);
    let words = [&*compiler.program].into_iter().chain(words);
    let command = shlex::bytes::try_join(words.map(OsStr::as_encoded_bytes))?;
    let folder = env::current_dir()?.join(&compiler.folder);
    let folder = shlex::bytes::try_quote(folder.as_os_str().as_encoded_bytes())?;
    let text = [
        b"#!/bin/sh\ncd ",
        &*folder,
        b" && exec ",
        &command,
        b" \"$@\"\n",
    ];
    fs::write(script, text.concat())?;
    #[cfg(unix)]
    fs::set_permissions(script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// All versions build in one folder, so that they share their compiled dependencies.
fn build(triple: &str, compiler: &Compiler, flags: &[CompilerArgument]) -> Result<PathBuf> {
    let folder = cache()?.join("build");
    let (sources, target) = (folder.join("sources"), folder.join("target"));
    if sources.exists() {
        fs::remove_dir_all(&sources)?;
    }
    unpack("", &sources)?;
    let cargo = |subcommand: &str| {
        let mut command = process::cargo();
        command.current_dir(&sources).stdin(Stdio::null());
        command.args([subcommand, "--package", "freia", "--target", triple]);
        command.env("CARGO_ENCODED_RUSTFLAGS", "");
        // Where `cc` on the path is this command, linking a build script must not come back here.
        command.env(NESTING_VARIABLE, "1");
        for (name, _) in env::vars_os() {
            let words = name.to_string_lossy().into_owned();
            if words
                .split('_')
                .any(|word| FOREIGN_VARIABLES.contains(&word))
            {
                command.env_remove(name);
            }
        }
        command
    };

    // `cargo tree` downloads what a build needs and no more. `cargo install` ignores the lock
    // file, so without a network the versions at hand may be other than the locked ones.
    if !succeeds(cargo("tree").arg("--offline")) && !succeeds(&mut cargo("tree")) {
        let _ = fs::remove_file(sources.join("Cargo.lock"));
    }

    let mut command = cargo("rustc");
    let script = folder.join("cross-compiler");
    write_cross_compiler(&script, compiler, flags)?;
    command.env("TARGET_CC", script);
    command.args(["--offline", "--release", "--lib", "--crate-type=staticlib"]);
    command.args(PROFILE.iter().flat_map(|setting| ["--config", setting]));
    let output = command.arg("--target-dir").arg(&target).output();
    let output = output.with_context(|| process::cannot_run(&command))?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        bail!("the runtime did not build:\n{}", messages.trim_end());
    }
    Ok(target.join(triple).join("release").join(LIBRARY))
}

/// Rust's name for the machine that a C compiler calls `machine`.
fn rust_triple(machine: &str) -> String {
    let (architecture, system) = machine.split_once('-').unwrap_or((machine, ""));
    let abi = system.rsplit('-').next().unwrap_or_default();
    let architecture = match architecture {
        "arm64" => "aarch64",
        "amd64" => "x86_64",
        "i386" | "i486" => "i686",
        "riscv64" => "riscv64gc",
        "armv7l" | "armv7a" | "armv7hl" => "armv7",
        "arm" if abi.ends_with("hf") => "armv7",
        other => other,
    };
    let system = match abi {
        _ if system.starts_with("apple") => "apple-darwin".to_owned(),
        _ if abi.starts_with("freebsd") => "unknown-freebsd".to_owned(),
        "linux" => "unknown-linux-gnu".to_owned(),
        _ if system.contains("linux") => format!("unknown-linux-{abi}"),
        _ => system.to_owned(),
    };
    format!("{architecture}-{system}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn c_compilers_triples_become_rusts() {
        for (machine, triple) in [
            ("x86_64-linux-gnu", "x86_64-unknown-linux-gnu"),
            ("x86_64-redhat-linux", "x86_64-unknown-linux-gnu"),
            ("aarch64-alpine-linux-musl", "aarch64-unknown-linux-musl"),
            ("arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"),
            ("riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu"),
            ("arm64-apple-darwin23.1.0", "aarch64-apple-darwin"),
        ] {
            assert_eq!(super::rust_triple(machine), triple);
        }
    }
}
