//! What Cargo tells a build script, and what the script tells Cargo.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

const HEADERS_VARIABLE: &str = "DEP_FREIA_INCLUDE";
const VERSION_VARIABLE: &str = "DEP_FREIA_VERSION";

/// The package whose build script is running. Its folder is the working directory.
pub(super) struct Package {
    pub manifest: PathBuf,
    pub out_dir: PathBuf,
    /// The folder of the runtime's headers. It does not exist if the package has no `freia`.
    pub headers: PathBuf,
}

impl Package {
    pub fn from_environment() -> Result<Self, Error> {
        let from_cargo = |name| {
            let missing = || Error::new(format!("{name} is not set: run this from a build script"));
            env::var_os(name).map(PathBuf::from).ok_or_else(missing)
        };
        let manifest = from_cargo("CARGO_MANIFEST_PATH")?;
        let out_dir = from_cargo("OUT_DIR")?;
        let headers = env::var_os(HEADERS_VARIABLE);
        Ok(Self {
            manifest,
            headers: headers.map_or_else(|| out_dir.join("no-headers"), PathBuf::from),
            out_dir,
        })
    }

    pub fn require_runtime(&self) -> Result<(), Error> {
        let found = env::var_os(HEADERS_VARIABLE).map(drop);
        found
            .ok_or("add `freia` to [dependencies]: it holds the C headers and the library")
            .map_err(Error::at(&self.manifest))
    }

    /// Whether the runtime is the one that our helpers are written for. Cargo may update either
    /// crate alone, since neither depends on the other.
    pub fn runtime_matches(&self) -> bool {
        let ours = env!("CARGO_PKG_VERSION");
        let Some(theirs) = env::var(VERSION_VARIABLE).ok().filter(|it| it != ours) else {
            return true;
        };
        warn(&format!(
            "nothing is accelerated, because freia is version {theirs} and freia-build {ours}; \
             run `cargo update freia freia-build`"
        ));
        false
    }

    /// Makes the folder for everything that belongs to one library.
    pub fn folder_for(&self, library: &str) -> Result<PathBuf, Error> {
        let allowed = |c: char| c.is_alphanumeric() || "_-".contains(c);
        if library.is_empty() || !library.chars().all(allowed) {
            return Err(Error::new(format!(
                "`{library}` cannot name a library: use letters, digits, `_` and `-`"
            )));
        }
        let folder = self.out_dir.join("freia").join(library);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        Ok(folder)
    }

    /// Reruns the script when a file changes, or anything in a folder does.
    pub fn watch(&self, path: &Path) {
        // A file that the script generates is newer than the script's start, so watching it would
        // rerun the script in every build.
        if !path.starts_with(&self.out_dir) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }

    /// Reruns the script when a name is added to a folder of the package, or removed from it.
    ///
    /// Cargo scans everything below a watched folder, `target` too. Padding the path with slashes
    /// to Linux's limit makes every path below it too long, so Cargo sees only the folder's own
    /// time.
    pub fn watch_entries(&self, folder: &Path) {
        const LONGEST_PATH: usize = 4095;
        if cfg!(target_os = "linux") {
            let mut path = Path::new(".").join(folder).into_os_string();
            let whole = self.manifest.with_file_name("").join(&path);
            path.push("/".repeat(LONGEST_PATH.saturating_sub(whole.as_os_str().len())));
            self.watch(path.as_ref());
        }
    }

    /// Reruns the script once libclang may have been installed.
    pub fn watch_for_libclang(&self) {
        // Installing a library rewrites the loader's cache. Where there is none, Cargo takes the
        // missing file for a change, and each build looks again.
        let place = env::var_os("LIBCLANG_PATH").unwrap_or_else(|| "/etc/ld.so.cache".into());
        self.watch(Path::new(&place));
        watch_variable("LIBCLANG_PATH");
    }
}

pub(super) fn watch_variable(name: &str) {
    println!("cargo::rerun-if-env-changed={name}");
}

/// Reads one of the user's variables, and reruns the script when it changes.
pub(super) fn variable(name: &str) -> Option<OsString> {
    watch_variable(name);
    env::var_os(name)
}

pub(super) fn warn(message: &str) {
    for line in message.lines() {
        println!("cargo::warning={line}");
    }
}

/// Cargo gives an archive only to a package's library, so a binary or a test that never names the
/// library would miss it. Where the library is named, the linker takes nothing from this copy.
pub(super) fn link_into_every_program<'a>(
    archive: &Path,
    needed: impl Iterator<Item = &'a String>,
) {
    println!("cargo::rustc-link-arg={}", archive.display());
    let is = |name, value| env::var_os(name).is_some_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // The archive comes last, and GNU ld does not look back at earlier libraries.
        for library in needed.map(String::as_str).chain(["m", "gcc", "c"]) {
            println!("cargo::rustc-link-arg=-l{library}");
        }
    }
}
