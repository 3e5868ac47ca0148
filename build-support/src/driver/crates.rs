//! Runs the compiler over a package's Rust crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use super::configuration::Configuration;
use crate::Error;
use crate::compile::STACK_BYTES;
use crate::compile::rust::{CompiledCrate, compile_crate};
use freia_regions::frontend::rust::source::{self, Config};

/// The Rust of a package.
#[derive(Clone, Debug, Default)]
pub struct Crates {
    /// The file that each crate starts from.
    pub roots: Vec<PathBuf>,
    /// The `cfg` options, and the crates that it depends on.
    pub config: Config,
    /// The lock file of the build, if it is known.
    pub lock: Option<PathBuf>,
}

/// A crate's files by number, each with the length of its byte order mark.
pub type CrateFiles = Vec<(PathBuf, usize)>;

impl Crates {
    /// Files that are each taken as a crate without features.
    pub fn loose(roots: Vec<PathBuf>) -> Self {
        let config = Config {
            runtime: "freia".to_owned(),
            ..Config::default()
        };
        Self {
            roots,
            config,
            lock: None,
        }
    }

    /// Compiles the crate that starts at `root`, unless it cannot be parsed or the target leaves
    /// programs as written. `seen` is told of every file that is read.
    pub fn compile(
        &self,
        root: &Path,
        config: &Configuration,
        toolchain: Option<u64>,
        explaining: bool,
        seen: &(dyn Fn(&Path) + Sync),
    ) -> Result<Option<(CrateFiles, CompiledCrate)>, Error> {
        if config.is_external() {
            return Err(Error::new(
                "Rust images need freia's own runtime, not an external one",
            ));
        }
        // Spans mean something only on the thread that parsed them.
        let run = || {
            let back_end = config.back_end(toolchain)?;
            let mut read = |path: &Path| fs::read_to_string(path).ok().inspect(|_| seen(path));
            let files = Some(source::load(root, &mut read)).filter(|files| !files.is_empty())?;
            let compiled =
                compile_crate(&files, &self.config, &back_end, &config.passes, explaining);
            Some((
                files
                    .into_iter()
                    .map(|file| (file.path, file.skipped))
                    .collect(),
                compiled,
            ))
        };
        thread::scope(|scope| {
            let worker = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, run);
            let bug = "it met a bug in freia-build; please report it";
            worker
                .map_err(Error::at(root))?
                .join()
                .map_err(|_| Error::at(root)(bug))
        })
    }
}
