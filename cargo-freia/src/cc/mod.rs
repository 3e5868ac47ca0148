//! `cargo freia cc` and `cargo freia c++`: stand in for the compiler.

mod compiler;
mod firmware;
mod line;
mod link;
mod link_order;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use freia_build::internal::{
    ArgumentRole, CompilationUnit, Compiler, CompilerArgument, Configuration, CppFile, FilePlan,
    PreprocessedText, Skipped, SourceLanguage, headers_prefix_map, nesting, plan_while_compiling,
};
use freia_graph::digest::digest;
use tempfile::TempDir;

use crate::export::{self, Export};
use crate::options::{self};
use crate::process::{self, exit_code, say, wait_for};
use crate::runtime;
pub use compiler::{choose as choose_compiler, choose_for as choose_compiler_for};
use line::{CompilerLine, Goal};
pub use line::{read_response_files, read_response_files_in};
pub use link::imports_freia;

/// A longer command line goes back into a response file, since the system may refuse it.
const LONGEST_LINE: usize = 100_000;

/// Flags that write files beside the object, which must then not be in a temporary folder.
const NAMED_AFTER_THE_OBJECT: &str =
    "--coverage -ftest-coverage -fprofile-* -gsplit-dwarf* -fstack-usage";

/// A profile is that of the accelerated code, and so does not fit the file as written.
const WITHOUT_PROFILE_CHECK: [&str; 2] = ["-Wno-unknown-warning-option", "-Wno-coverage-mismatch"];

/// With this word in a file, ccache preprocesses every time instead of trusting the files' contents.
const SETTINGS_HEADER: &str = "/* __TIME__ */\n";

/// One call of the command.
struct CcInvocation {
    /// Which of the two commands it is.
    language: SourceLanguage,
    compiler: Compiler,
    line: CompilerLine,
    headers: PathBuf,
    config: Configuration,
    scratch: TempDir,
}

pub fn run(words: Vec<OsString>, language: SourceLanguage) -> Result<ExitCode> {
    let mut words = line::read_response_files(&words)?;
    let named = options::take_target(&mut words, |value| value.contains('-'))?;
    let export = Export::take(&mut words)?;
    let compiler = compiler::choose_for(language, &mut words)?;
    if nesting() > 0 {
        // The driver above us does the work, and wants a plain compiler.
        return Err(process::replace_with(compiler.command().args(words)));
    }
    let config = options::configuration(named)?;
    if export.is_some() {
        Export::require_accelerator(config.target)?;
    }
    if (words.iter()).any(|word| word.as_encoded_bytes().starts_with(b"-fprofile-use")) {
        words.extend(WITHOUT_PROFILE_CHECK.map(OsString::from));
    }
    let line = CompilerLine {
        arguments: CompilerArgument::parse(words.clone()),
        dot_c: match compiler.is_for_cpp() {
            true => Some(SourceLanguage::Cpp),
            // A script around a C++ compiler may have any name.
            false => (language == SourceLanguage::C).then_some(language),
        },
    };
    // A question such as `--version` is answered even where there can be no cache.
    let headers = match line.may_preprocess() {
        true => runtime::headers_for(&config)?,
        false => PathBuf::new(),
    };
    let job = CcInvocation {
        language,
        compiler,
        line,
        headers,
        config,
        scratch: TempDir::new().context("cannot create a temporary folder")?,
    };
    let status = match job.line.goal() {
        Goal::Objects => job.compile(&words)?,
        Goal::Link => job.link(&words)?,
        Goal::Other => return job.pass_on(&words),
    };
    if status == ExitCode::SUCCESS {
        job.finish(export)?;
    }
    Ok(status)
}

impl CcInvocation {
    /// Says if a program is simulated, and exports the sources if that was asked for.
    fn finish(&self, export: Option<Export>) -> Result<()> {
        let links = self.line.goal() == Goal::Link;
        if links && export::is_simulated(&self.config) {
            say(format_args!(
                "freia: note: {}",
                export::notice(self.config.target, export.is_some())
            ));
        }
        let Some(export) = export else { return Ok(()) };
        let languages = [SourceLanguage::C, SourceLanguage::Cpp].into_iter();
        let units = Vec::from_iter(
            languages
                .flat_map(|it| self.units(it))
                .map(|(_, unit)| unit),
        );
        let whole = links && units.len() == self.line.input_count();
        let done = export.units(&units, &self.config, whole)?;
        if links {
            say(format_args!("freia: exported {done}"));
        }
        Ok(())
    }

    /// The real compiler on `words`, with our headers behind the user's own.
    fn command(&self, words: &[OsString]) -> Result<Command> {
        let mut command = self.compiler.command();
        if words.iter().map(|word| word.len()).sum::<usize>() > LONGEST_LINE {
            command.arg(line::write_response_file(words, self.scratch.path())?);
        } else {
            command.args(words);
        }
        if self.line.may_preprocess() {
            command.arg("-isystem").arg(&self.headers);
            command.args(headers_prefix_map(&self.headers, &self.line.arguments));
        }
        Ok(command)
    }

    /// A cache in front of us, such as ccache, knows a compilation by its arguments and by what `-E`
    /// prints. It cannot see settings in the environment, so the text names a file after them.
    fn pass_on(&self, words: &[OsString]) -> Result<ExitCode> {
        let mut command = self.command(words)?;
        if self.line.has("-E") && !self.line.has("-M*") && !self.line.sources().is_empty() {
            let mut settings = format!("{:?} {}", self.compiler, self.config.digest());
            settings.extend(self.config.passes.disabled());
            let name = format!("settings/{:016x}.h", digest([settings]));
            let write = |file: &Path| Ok(fs::write(file, SETTINGS_HEADER)?);
            command
                .arg("-include")
                .arg(runtime::cached(&name, "headers.lock", write)?);
        }
        wait_for(&mut command).map(exit_code)
    }

    /// The sources in `language`, each with its index among the arguments.
    fn units(
        &self,
        language: SourceLanguage,
    ) -> impl Iterator<Item = (usize, CompilationUnit<'_>)> {
        let sources = self.line.sources().into_iter();
        let sources = sources.filter(move |&(.., of)| of == language);
        sources.map(|(index, source, language)| {
            let unit = CompilationUnit {
                compiler: &self.compiler,
                flags: &self.line.arguments,
                headers: &self.headers,
                source,
                language,
                config: &self.config,
            };
            (index, unit)
        })
    }

    /// The C files that have regions or warnings. One that does not preprocess is left to the real
    /// compiler, which reports the error.
    fn c_candidates(&self, together: bool) -> Vec<(usize, CompilationUnit<'_>, FilePlan)> {
        let (places, files): (Vec<_>, Vec<_>) = (self.units(SourceLanguage::C))
            .filter_map(|(index, unit)| Some((index, (unit, unit.preprocess().ok()?))))
            .unzip();
        let batch = if together { usize::MAX } else { 1 };
        let plans = Vec::from_iter(files.chunks(batch).flat_map(FilePlan::for_all));
        let planned = places.into_iter().zip(files).zip(plans);
        let planned = planned.map(|((index, (unit, _)), plan)| (index, unit, plan));
        planned.filter(|(.., plan)| !plan.is_idle()).collect()
    }

    /// Runs `command`, which compiles `files` among others. Returns their plans, or else the exit
    /// code of its failure.
    fn compile_as_written(
        &self,
        command: &mut Command,
        files: &[CppFile],
    ) -> Result<Result<Vec<Option<FilePlan>>, ExitCode>> {
        let as_written = || match wait_for(command) {
            Ok(status) if status.success() => Ok(()),
            failure => Err(failure),
        };
        match plan_while_compiling(files, runtime::support_objects().as_deref(), as_written) {
            Ok(((), plans)) => Ok(Ok(plans)),
            Err(failure) => Ok(Err(exit_code(failure?))),
        }
    }

    /// Runs the user's own command, for its messages and side files, then replaces its objects.
    fn compile(&self, words: &[OsString]) -> Result<ExitCode> {
        let object_of = |source| {
            self.line
                .output()
                .map_or_else(|| object_name(source), PathBuf::from)
        };
        let mut places = Vec::new();
        for (index, unit) in self.units(SourceLanguage::Cpp) {
            places.push((unit, object_of(unit.source), self.folder_for(index)?));
        }
        let files = places.iter().map(|(unit, object, scratch)| CppFile {
            unit: *unit,
            object,
            scratch,
        });
        let files = Vec::from_iter(files);
        let plans = match self.compile_as_written(&mut self.command(words)?, &files)? {
            Ok(plans) => files.iter().zip(plans),
            Err(failure) => return Ok(failure),
        };
        let cpp = plans.filter_map(|(file, plan)| Some((file.unit, plan?, file.scratch)));
        // Each object may later be rebuilt without the others.
        let c = self.c_candidates(false).into_iter();
        let c = c.map(|(_, unit, plan)| (unit, plan, self.scratch.path()));
        let mut warned = false;
        for (unit, plan, scratch) in c.chain(cpp) {
            let object = object_of(unit.source);
            // With `-o /dev/null` there is no object to replace.
            if object.is_file() {
                self.accelerate(&unit, plan, &object, scratch, &mut warned);
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn folder_for(&self, index: usize) -> Result<PathBuf> {
        let folder = self.scratch.path().join(index.to_string());
        fs::create_dir(&folder).with_context(|| folder.display().to_string())?;
        Ok(folder)
    }

    /// Compiles the candidates on their own, and leaves the rest to one call of the real compiler.
    fn link(&self, words: &[OsString]) -> Result<ExitCode> {
        let mut objects = Vec::new();
        let mut warned = false;
        let c = self.c_candidates(true).into_iter();
        let c = c.map(|(index, unit, plan)| (index, unit, Some(plan)));
        let cpp = self.units(SourceLanguage::Cpp).filter(|(_, unit)| {
            let has_calls = |text: PreprocessedText| {
                text.has_opencv_calls() || text.includes_our_headers() || text.has_image_calls()
            };
            unit.shows_image_calls() || unit.preprocess().is_ok_and(has_calls)
        });
        for (index, unit, plan) in c.chain(cpp.map(|(index, unit)| (index, unit, None))) {
            let folder = self.folder_for(index)?;
            let object = match self.line.has(NAMED_AFTER_THE_OBJECT) {
                true => self.beside_program(unit.source),
                false => folder.join(object_name(unit.source)),
            };
            let mut command = unit.as_written(&object);
            command.args(self.dependency_names());
            let cpp = plan.is_none().then(|| CppFile {
                unit,
                object: &object,
                scratch: &folder,
            });
            let plan = match self.compile_as_written(&mut command, cpp.as_slice())? {
                Ok(mut plans) => plan.or(plans.pop().flatten()),
                Err(failure) => return Ok(failure),
            };
            if let Some(plan) = plan {
                self.accelerate(&unit, plan, &object, &folder, &mut warned);
            }
            let kept = folder.join(object_name(unit.source));
            if object != kept {
                let moved = fs::copy(&object, &kept).and_then(|_| fs::remove_file(&object));
                moved.with_context(|| object.display().to_string())?;
            }
            objects.push((index, kept));
        }
        let words = match objects.as_slice() {
            [] => words.to_vec(),
            objects => self.words_with(objects),
        };
        // A merged object is linked again later, and gets the runtime then.
        match self.line.has("-r -Wl,-r") || self.config.is_external() {
            true => wait_for(&mut self.command(&words)?),
            false if self.language == SourceLanguage::Cpp => self.link_cpp(&words),
            false => self.link_with_runtime(&words),
        }
        .map(exit_code)
    }

    /// `PROGRAM-SOURCE.o`, after which GCC names side files when it compiles and links at once.
    fn beside_program(&self, source: &Path) -> PathBuf {
        let mut name = OsString::from(self.line.output().unwrap_or(Path::new("a")));
        name.extend(["-".as_ref(), object_name(source).as_os_str()]);
        name.into()
    }

    /// The command line with `objects` in the places of their sources.
    fn words_with(&self, objects: &[(usize, PathBuf)]) -> Vec<OsString> {
        let mut words = Vec::new();
        // Each `-x` moves to the inputs that it holds for: compilers warn of one with none after it.
        let mut language = None;
        for (index, argument) in self.line.arguments.iter().enumerate() {
            let object = objects.iter().find(|(place, _)| *place == index);
            match (argument.role(), object, language) {
                (ArgumentRole::Language, ..) => language = argument.value(),
                (_, Some((_, object)), None) => words.push(object.into()),
                (_, Some((_, object)), _) => words.extend(["-xnone".into(), object.into()]),
                (ArgumentRole::Input, _, Some(language)) => {
                    words.extend(["-x".into(), language.into(), argument.word().into()]);
                }
                _ => words.extend(argument.words().map(OsString::from)),
            }
        }
        words
    }

    /// Flags that name a dependency file and its rule after the program, not a temporary object.
    fn dependency_names(&self) -> Vec<OsString> {
        let program = self.line.output().unwrap_or(Path::new("a.out"));
        let mut flags = Vec::new();
        if self.line.has("-MD -MMD") && !self.line.has("-MF*") {
            flags.extend(["-MF".into(), program.with_extension("d").into()]);
        }
        if self.line.has("-MD -MMD") && !self.line.has("-MT* -MQ*") {
            flags.extend(["-MQ".into(), program.into()]);
        }
        flags
    }

    /// Replaces `object` if there is anything to gain, and says what was done.
    fn accelerate(
        &self,
        unit: &CompilationUnit,
        plan: FilePlan,
        object: &Path,
        scratch: &Path,
        warned: &mut bool,
    ) {
        if let Some(warning) = &plan.warning {
            say(format_args!("freia: warning: {warning}"));
        }
        let beside_output = self.line.output().and_then(Path::parent);
        let beside_output = beside_output.filter(|folder| folder.is_dir());
        let beside_output = beside_output.unwrap_or(Path::new("."));
        let folder = match self.line.has("-save-temps*") {
            true => beside_output,
            false => scratch,
        };
        match unit.accelerate(plan, object, folder, runtime::support_objects().as_deref()) {
            Ok(report) if report.has_regions() => {
                // A link says so once for the whole program.
                let is_simulated =
                    export::is_simulated(&self.config) && self.line.goal() == Goal::Objects;
                let simulated = if is_simulated { "; simulated" } else { "" };
                say(format_args!(
                    "freia: {}: {report}{simulated}",
                    unit.source.display()
                ));
                if let Err(cause) = unit.export_programs(object, folder, beside_output) {
                    say(format_args!("freia: warning: {cause}"));
                }
            }
            Ok(_) => {}
            Err(Skipped::NoLibclang(_)) if *warned => {}
            Err(skipped) => {
                *warned |= matches!(skipped, Skipped::NoLibclang(_));
                say(format_args!("freia: warning: {skipped}"));
            }
        }
    }
}

/// The name that a compiler gives to the object of `source`.
fn object_name(source: &Path) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension("o")
}
