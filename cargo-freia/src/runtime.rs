//! The runtime that the command carries, unpacked and built on demand in the user's cache.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use freia_build::internal::{
    ArgumentRole, Compiler, CompilerArgument, Configuration, system_header_flags,
};

use crate::process;

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// A program loses this protection if any of its objects lacks it.
const HARDENING_FLAGS: &str = "-fcf-protection*";

/// A part of the runtime that is in Rust, and so is built only for a program that needs it.
#[derive(Clone, Copy, PartialEq)]
pub struct RustPart {
    /// As `runtime/build.sh` knows it.
    name: &'static str,
    /// How the names of its functions start.
    pub prefix: &'static str,
}

pub const PNG: RustPart = RustPart {
    name: "png",
    prefix: "freia_png_",
};
pub const SIMULATORS: RustPart = RustPart {
    name: "simulators",
    prefix: "freia_simulated_",
};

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

/// The folder of the runtime crate.
fn sources() -> Result<PathBuf> {
    let unpack = |folder: &Path| {
        for (name, contents) in FILES {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, contents)?;
        }
        Ok(())
    };
    Ok(cached("sources", "headers.lock", unpack)?.join("runtime"))
}

/// The folder that keeps the support's objects, for each toolchain.
pub fn support_objects() -> Option<PathBuf> {
    Some(cache().ok()?.join(HASH).join("objects"))
}

/// The folder of the C headers. The support's sources are beside it, as in the runtime crate.
pub fn headers() -> Result<PathBuf> {
    Ok(sources()?.join("include"))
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

/// The words that link the runtime for the machine that `compiler` builds for under `flags`. The
/// first is `libfreia.a`.
pub fn libraries(
    compiler: &Compiler,
    flags: &[CompilerArgument],
    config: &Configuration,
    parts: &[RustPart],
) -> Result<Vec<OsString>> {
    let mut script = Command::new("sh");
    script.arg(sources()?.join("build.sh"));
    script.arg(cache()?.join(HASH));
    script.arg(Vec::from_iter(parts.iter().map(|it| it.name)).join(" "));

    // Before the compiler there may be a wrapper, such as ccache.
    let leading = CompilerArgument::parse(compiler.leading.clone());
    let wrapped = leading.iter().filter(|it| it.role() == ArgumentRole::Input);
    let is_needed =
        |it: &&CompilerArgument| it.role() == ArgumentRole::Machine || it.is(HARDENING_FLAGS);
    let machine = leading.iter().chain(flags).filter(is_needed);
    script.arg(&compiler.program);
    script.args(wrapped.chain(machine).flat_map(CompilerArgument::words));
    script.args(system_header_flags(&leading).chain(system_header_flags(flags)));
    script.args(config.runtime_flags());
    script.current_dir(env::current_dir()?.join(&compiler.folder));

    let output = script
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output();
    let output = output.with_context(|| process::cannot_run(&script))?;
    if !output.status.success() {
        bail!("the runtime did not build");
    }
    let lines = output.stdout.trim_ascii_end().split(|&byte| byte == b'\n');
    Ok(Vec::from_iter(lines.map(|it| OsStr::from_bytes(it).into())))
}
