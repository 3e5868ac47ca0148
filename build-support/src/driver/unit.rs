//! From one C or C++ file to one object.
//!
//! A file is always compiled as written first. That gives the user their compiler's own errors
//! and warnings, and leaves an object to keep if the file cannot be accelerated.

use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use super::compiler::{Compiler, run};
use super::configuration::Configuration;
use super::flags::{ArgumentRole, CompilerArgument, select, system_header_flags};
use super::language::SourceLanguage;
use super::plan::FilePlan;
use super::summary::BuildSummary;
use super::text::PreprocessedText;
use super::{sigmac_files, support, write_if_changed};
use crate::Error;
use crate::compile::{AcceleratedFile, RegionTotals};

/// Helpers are optimised whatever the user's profile.
const HELPER_FLAGS: &[&str] = &["-O2", "-std=gnu99"];

/// Without an operating system there may be no C library, and no libgcc for the jump tables of ARMv6-M.
const FIRMWARE_FLAGS: &[&str] = &["-ffreestanding", "-fno-jump-tables", "-ffunction-sections"];

const POSITION_FLAGS: &str = "-fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE";

/// One source file and how to compile it.
#[derive(Clone, Copy)]
pub struct CompilationUnit<'a> {
    /// The user's compiler.
    pub compiler: &'a Compiler,
    /// The user's command line. Each step takes the flags that concern it.
    pub flags: &'a [CompilerArgument],
    /// The folder of the runtime's headers.
    pub headers: &'a Path,
    /// The file as the user named it.
    pub source: &'a Path,
    /// How the compiler reads it.
    pub language: SourceLanguage,
    /// The target and its settings.
    pub config: &'a Configuration,
}

/// Why a file with image calls stays as written.
pub enum Skipped {
    /// The same for every file, and so worth one warning.
    NoLibclang(String),
    /// The file, and what went wrong with it.
    Failed(PathBuf, String),
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoLibclang(cause) => write!(
                f,
                "C is not accelerated without libclang: install it (libclang-dev on Debian and \
                 Ubuntu) or set LIBCLANG_PATH ({})",
                cause.split_whitespace().collect::<Vec<_>>().join(" ")
            ),
            Self::Failed(file, cause) => {
                write!(f, "{} is not accelerated: {cause}", file.display())
            }
        }
    }
}

/// The flag that keeps the folder of our `headers`, which is the builder's own, out of debug information.
pub fn headers_prefix_map(headers: &Path, flags: &[CompilerArgument]) -> Option<OsString> {
    let words = [
        "-fdebug-prefix-map=".as_ref(),
        headers.parent()?.as_os_str(),
        "=freia".as_ref(),
    ];
    (flags.iter().any(|it| it.is("-g*"))).then(|| OsString::from_iter(words))
}

impl CompilationUnit<'_> {
    pub(super) fn command(&self, roles: &[ArgumentRole]) -> Command {
        let mut command = self.compiler.command();
        command.args(select(
            self.flags,
            &[roles, &[ArgumentRole::Machine]].concat(),
        ));
        command.args(headers_prefix_map(self.headers, self.flags));
        command
    }

    /// A board's own headers come before ours, even from a system folder.
    fn headers_flag(&self) -> &'static str {
        match self.config.is_external() {
            true => "-idirafter",
            false => "-isystem",
        }
    }

    /// A command that reads the original file, with the user's flags in the user's order.
    pub fn on_source(&self, more_roles: &[ArgumentRole]) -> Command {
        use ArgumentRole::{Code, Instrumentation, Machine, Preprocessor};
        let roles = [&[Machine, Instrumentation, Preprocessor, Code], more_roles].concat();
        let mut command = self.compiler.command();
        command.args(select(self.flags, &roles));
        command.arg(self.headers_flag()).arg(self.headers);
        command.args(headers_prefix_map(self.headers, self.flags));
        command.args(["-x", self.language.name()]).arg(self.source);
        command
    }

    /// The command that compiles the file as written.
    pub fn as_written(&self, object: &Path) -> Command {
        let mut command = self.on_source(&[
            ArgumentRole::Dependencies,
            ArgumentRole::SideOutput,
            ArgumentRole::LinkTime,
        ]);
        command.args(["-c", "-o"]).arg(object);
        command
    }

    /// Fails with the compiler's own message if the file has an error.
    pub fn check(&self) -> Result<(), Error> {
        run(self.on_source(&[]).args(["-fsyntax-only", "-w"])).map(drop)
    }

    /// The text that the user's compiler sees.
    pub fn preprocess(&self) -> Result<PreprocessedText, Error> {
        let output = run(self.on_source(&[]).args(["-E", "-dD", "-w"]))?;
        Ok(PreprocessedText(output.stdout))
    }

    /// Replaces `object`, which holds the file as written, with the rewritten file and its
    /// helpers. The generated files go into `folder`. `object` is unchanged on an error.
    /// `cache` keeps what other files can use again.
    pub fn accelerate(
        &self,
        plan: FilePlan,
        object: &Path,
        folder: &Path,
        cache: Option<&Path>,
    ) -> Result<BuildSummary, Skipped> {
        let mut summary = RegionTotals::default();
        self.exclude_our_library(&plan.overrunning_calls, object, folder)
            .map_err(|cause| self.failed(cause))?;
        if let Some(accelerated) = plan.outcome? {
            summary = accelerated.summary;
            let as_written = fs::read(object).map_err(|cause| self.failed(cause))?;
            let replaced = match plan.object {
                Some(built) => (fs::read(&built).and_then(|bytes| fs::write(object, bytes)))
                    .and_then(|()| fs::remove_file(&built))
                    .map_err(Error::at(object)),
                None => self.replace(&accelerated, object, folder, cache),
            };
            if let Err(cause) = replaced {
                fs::write(object, as_written).map_err(|cause| self.failed(cause))?;
                return Err(self.failed(cause));
            }
        }
        Ok(BuildSummary::new(self.config.target, 1, summary))
    }

    /// Does the slow part of [`Self::accelerate`] while `object` is still being compiled as written.
    pub(super) fn build_ahead(
        &self,
        mut plan: FilePlan,
        object: &Path,
        folder: &Path,
        cache: Option<&Path>,
    ) -> FilePlan {
        if let Ok(Some(accelerated)) = &plan.outcome {
            let built = folder
                .join(object.file_name().unwrap_or_default())
                .with_extension("accelerated");
            match self.replace(accelerated, &built, folder, cache) {
                Ok(()) => plan.object = Some(built),
                Err(cause) => plan.outcome = Err(self.failed(cause)),
            }
        }
        plan
    }

    pub(super) fn failed(&self, cause: impl fmt::Display) -> Skipped {
        Skipped::Failed(self.source.into(), cause.to_string())
    }

    /// Where in `folder` the two files of helpers and the rewritten text of `object` go.
    pub(crate) fn generated_files(&self, object: &Path, folder: &Path) -> [PathBuf; 3] {
        // Their names reach the object, which a cache expects to be the same whatever it is called.
        let are_kept = self.flags.iter().any(|it| it.is("-save-temps*"));
        let namesake = if are_kept { object } else { self.source };
        let name = folder.join(namesake.file_name().unwrap_or_default());
        let rewritten = format!("rewritten.{}", self.language.preprocessed_extension());
        ["helpers.c", "opencv-helpers.c", &rewritten]
            .map(|extension| name.with_extension(extension))
    }

    /// Writes the Sigma-C programs that [`Self::accelerate`] made into `to` as well, under the
    /// source's name.
    pub fn export_programs(&self, object: &Path, folder: &Path, to: &Path) -> Result<(), Error> {
        let [helpers, ..] = self.generated_files(object, folder);
        if !helpers.exists() {
            return Ok(());
        }
        let helpers = fs::read_to_string(&helpers).map_err(Error::at(&helpers))?;
        sigmac_files::write(
            &helpers,
            &to.join(self.source.file_name().unwrap_or_default()),
        )
    }

    /// The command that compiles a file of helpers in `folder`.
    pub(crate) fn helper_command(&self, helpers: &Path, object: &Path, folder: &Path) -> Command {
        // The folder may be a temporary one, whose name must not reach the object.
        let mut prefix_map = OsString::from("-ffile-prefix-map=");
        prefix_map.extend([folder.as_os_str(), "=.".as_ref()]);
        let mut command = self.command(&[ArgumentRole::Instrumentation]);
        command.args(HELPER_FLAGS).arg(prefix_map);
        // An object may end up in a shared library. Firmware is position-independent only if its flags say so.
        if let Ok(false) = self.compiler.has_operating_system(self.flags) {
            let chosen = self.flags.iter().filter(|flag| flag.is(POSITION_FLAGS));
            command
                .args(FIRMWARE_FLAGS)
                .args(chosen.map(CompilerArgument::word));
        } else {
            command.arg("-fPIC");
        }
        if self.config.is_external() {
            command.args(select(self.flags, &[ArgumentRole::Preprocessor]));
            command.arg("-idirafter").arg(self.headers);
        } else {
            // Ours come first, whatever the other folders hold.
            command.arg("-I").arg(self.headers);
            command.args(system_header_flags(self.flags));
        }
        command
            .args(["-c", "-x", "c"])
            .arg(helpers)
            .arg("-o")
            .arg(object);
        command
    }

    fn replace(
        &self,
        accelerated: &AcceleratedFile,
        object: &Path,
        folder: &Path,
        cache: Option<&Path>,
    ) -> Result<(), Error> {
        let [helpers, opencv_helpers, rewritten] = self.generated_files(object, folder);
        let text = PreprocessedText(accelerated.rewritten.clone()).without_live_macros();
        write_if_changed(&rewritten, &text)?;
        if !accelerated.helpers.is_empty() {
            sigmac_files::write(&accelerated.helpers, &helpers.with_extension(""))?;
        }
        let files = [
            (helpers, &accelerated.helpers),
            (opencv_helpers, &accelerated.opencv_helpers),
        ];
        let parts = thread::scope(|scope| {
            let mut jobs = Vec::new();
            for (file, text) in files.iter().filter(|(_, text)| !text.is_empty()) {
                jobs.push(scope.spawn(move || {
                    let part = file.with_extension("o");
                    write_if_changed(file, text.as_bytes())?;
                    run(&mut self.helper_command(file, &part, folder)).map(|_| part)
                }));
            }
            for name in support::parts_for(&accelerated.opencv_helpers) {
                let part = rewritten.with_extension(format!("{name}.o"));
                jobs.push(
                    scope.spawn(move || self.compile_support(name, &part, cache).map(|()| part)),
                );
            }
            // Link-time optimisation is left out because its objects do not merge with plain ones.
            let mut roles = vec![ArgumentRole::Instrumentation, ArgumentRole::Code];
            roles.extend(jobs.is_empty().then_some(ArgumentRole::LinkTime));
            // Under its final name, after which coverage notes and split debug files are named.
            let mut command = self.command(&roles);
            command.args(["-w", "-c"]).arg(&rewritten);
            run(command.arg("-o").arg(object))?;
            let results = jobs.into_iter().map(|job| job.join());
            let parts =
                results.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            parts.collect::<Result<Vec<_>, Error>>()
        })?;
        if parts.is_empty() {
            return Ok(());
        }
        let first = rewritten.with_extension("o");
        fs::copy(object, &first).map_err(Error::at(object))?;
        self.merge(&[vec![first], parts].concat(), object)
    }

    /// Makes one object of `parts`, and removes them.
    fn merge(&self, parts: &[PathBuf], object: &Path) -> Result<(), Error> {
        let mut command = self.command(&[]);
        let linker = self.flags.iter().filter(|flag| flag.is("-fuse-ld=*"));
        command.args(linker.map(CompilerArgument::word));
        command.args(["-w", "-r", "-nostdlib"]).args(parts);
        run(command.arg("-o").arg(object))?;
        parts
            .iter()
            .try_for_each(|part| fs::remove_file(part).map_err(Error::at(part)))
    }
}
