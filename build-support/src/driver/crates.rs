//! Runs the compiler over a package's Rust crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use super::compiler::{self, Toolchain};
use super::configuration::Configuration;
use super::flags::CompilerArgument;
use super::text::PreprocessedText;
use crate::Error;
use crate::compile::STACK_BYTES;
use crate::compile::rust::{CompiledCrate, compile_crate};
use freia_regions::frontend::rust::opencv;
use freia_regions::frontend::rust::source::{self, Config};
use freia_regions::region::Reason;
use freia_regions::trace::rust::check_release;
use freia_templates::opencv::HEADERS;

/// The Rust of a package.
#[derive(Clone, Default)]
pub struct Crates {
    /// The file that each crate starts from.
    pub roots: Vec<PathBuf>,
    /// The `cfg` options, and the crates that it depends on.
    pub config: Config,
    /// The lock file of the build, if it is known.
    pub lock: Option<PathBuf>,
    /// The C++ compiler with OpenCV's headers, if the package depends on the `opencv` crate and they were found.
    pub opencv: Option<Toolchain>,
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
            ..Self::default()
        }
    }

    /// OpenCV's headers with their macros, or else why calls of the crate `name` stay as written.
    fn opencv_headers(
        &self,
        name: &str,
        config: &Configuration,
        seen: &dyn Fn(&Path),
    ) -> Result<Vec<u8>, Reason> {
        if !config.target.takes_opencv() {
            let message = "this target does not run OpenCV's calls".to_owned();
            return Err(Reason::Worded(
                "unsupported-target",
                message,
                "build for `cpu` or `opencl`",
            ));
        }
        check_release(&self.config, name)?;
        let missing = |cause: &str| {
            let help = "set OPENCV_INCLUDE_PATHS to the folder that has `opencv2`, as for the `opencv` crate";
            Reason::Worded("unknown-version", format!("OpenCV's headers {cause}"), help)
        };
        let Toolchain { compiler, flags } = self
            .opencv
            .as_ref()
            .ok_or_else(|| missing("were not found"))?;
        let mut command = compiler.command();
        command.args(flags.iter().flat_map(CompilerArgument::words));
        command.args(HEADERS.iter().flat_map(|it| ["-include", it]));
        let output = compiler::run(command.args(["-E", "-dD", "-w", "-x", "c++", "/dev/null"]));
        let text = PreprocessedText(
            output
                .map_err(|_| missing("cannot be read by the C++ compiler"))?
                .stdout,
        );
        text.included_files()
            .into_iter()
            .filter(|it| it.ends_with("opencv2/core/version.hpp"))
            .for_each(|it| seen(&it));
        Ok(text.0)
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
        if config.is_external() && !config.settings.for_board {
            return Err(Error::new(
                "Rust images need freia's own runtime, not an external one",
            ));
        }
        // Spans mean something only on the thread that parsed them.
        let run = || {
            let back_end = config.back_end(toolchain)?;
            let mut read = |path: &Path| fs::read_to_string(path).ok().inspect(|_| seen(path));
            let files = Some(source::load(root, &mut read)).filter(|files| !files.is_empty())?;
            let mut compiled =
                compile_crate(&files, &self.config, &back_end, &config.passes, explaining);
            if let Some(name) = opencv::crate_name(&files, &self.config) {
                let headers = self.opencv_headers(name, config, seen);
                let headers = headers.as_deref().map_err(Reason::clone);
                compiled.trace_opencv(&files, &self.config, headers, (&back_end, &config.passes));
            }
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
