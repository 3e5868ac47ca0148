//! What is compared: a package's program, or source files.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail};
use freia_build::internal::{
    ArgumentRole, CompilationUnit, CompilerArgument, SourceLanguage, TargetName,
};

use super::recorder::RunRecorder;
use super::signals;
use crate::options::{self, UsageError};
use crate::sandbox::NO_CCACHE;
use crate::{cargo, cc, runtime};

const DIFFERENCES: &str = "freia-compare";

/// What a compiler makes a program from, besides C and C++.
const INPUTS: &[&str] = &["i", "ii", "s", "S", "o", "a", "so"];

pub enum ProgramSource {
    Package(Box<cargo::CargoProgram>),
    /// The arguments of `cargo freia cc` or of `cargo freia c++`.
    Files(SourceLanguage, Vec<OsString>),
}

/// The program as built for one target.
pub struct Executable {
    pub target: TargetName,
    pub file: PathBuf,
    /// The folder of its package.
    pub package: Option<PathBuf>,
}

impl ProgramSource {
    pub fn new(words: &[OsString]) -> Result<Self> {
        let mut words = cc::read_response_files(words)?;
        if let Some(at) = cargo::find_program_arguments(&words) {
            let manifest = Path::new(&words[at]).join("Cargo.toml");
            if !manifest.is_file() || words.iter().any(is_input) {
                return Self::files(words);
            }
            words.splice(at..=at, ["--manifest-path".into(), manifest.into()]);
        }
        Ok(Self::Package(Box::new(cargo::CargoProgram::new(words)?)))
    }

    fn files(mut words: Vec<OsString>) -> Result<Self> {
        let mut flags = words.clone();
        options::take(&mut flags, "--cc")?;
        let names_cpp_compiler = !options::take(&mut flags, "--cxx")?.is_empty();
        let flags = CompilerArgument::parse(flags);
        let has = |patterns| flags.iter().any(|flag| flag.is(patterns));
        for flag in &flags {
            let word = flag.word().display();
            let makes_no_program =
                matches!(flag.role(), ArgumentRole::Stage | ArgumentRole::Output);
            if makes_no_program || flag.is("-shared -r -static -static-pie") {
                bail!(UsageError(format!(
                    "leave out `{word}`: compare links a program of its own, dynamically"
                )));
            }
            if flag.role() == ArgumentRole::Input && !has("-x*") && !is_input(&flag.word().into()) {
                bail!(UsageError(format!(
                    "{word}: not a C file or a package; the program's arguments follow `--`"
                )));
            }
        }
        if !has("-O*") {
            words.push("-O2".into());
        }
        let inputs = flags.iter().filter(|it| it.role() == ArgumentRole::Input);
        let languages =
            Vec::from_iter(inputs.filter_map(|it| SourceLanguage::of(it.word().as_ref())));
        // A C++ compiler would take a `.c` file for C++.
        let is_all_cpp = !languages.is_empty() && !languages.contains(&SourceLanguage::C);
        Ok(match names_cpp_compiler || is_all_cpp {
            true => Self::Files(SourceLanguage::Cpp, words),
            false => Self::Files(SourceLanguage::C, words),
        })
    }

    pub fn default_out_dir(&self) -> PathBuf {
        match self {
            Self::Package(program) => program.target_folder().join(DIFFERENCES),
            Self::Files(..) => DIFFERENCES.into(),
        }
    }

    /// Without a `target`, the usual one is chosen.
    pub fn build(&self, target: Option<TargetName>, recorder: &RunRecorder) -> Result<Executable> {
        signals::check()?;
        let folder = recorder.new_folder()?.keep();
        let file = folder.join("program");
        match self {
            Self::Package(program) => {
                let built = program.build(target)?;
                if let Some(target) = target.filter(|&it| it != built.target) {
                    bail!(
                        "the package is built for `{}` when `{target}` is asked for: \
                         does its build script or Cargo's configuration set FREIA_TARGET?",
                        built.target
                    );
                }
                fs::copy(&built.executable, &file)
                    .with_context(|| built.executable.display().to_string())?;
                Ok(Executable {
                    target: built.target,
                    file,
                    package: Some(built.package),
                })
            }
            Self::Files(language, words) => {
                let target = match target {
                    Some(target) => target,
                    None => TargetName::from_environment()
                        .map_err(|cause| UsageError(cause.to_string()))?
                        .unwrap_or_default(),
                };
                fill_cache(*language, words.clone(), target)?;
                let command = if *language == SourceLanguage::C {
                    "cc"
                } else {
                    "c++"
                };
                // Flags such as `-MF` and `-Wl,-Map` name files of the user's own build.
                let status = recorder.run_confined(&env::current_exe()?, |cc| {
                    cc.args([command, "--target", &target.to_string()]);
                    cc.args(words).arg("-o").arg(&file).stdout(io::stderr());
                    // Whatever an interrupted build leaves behind goes with the folder.
                    cc.env("TMPDIR", &folder).env(NO_CCACHE, "1");
                })?;
                if !status.success() {
                    bail!("the program does not build for `{target}`");
                }
                // In a sandbox without an overlay, the linker's own change of mode does nothing.
                fs::set_permissions(&file, fs::Permissions::from_mode(0o700))
                    .with_context(|| file.display().to_string())?;
                Ok(Executable {
                    target,
                    file,
                    package: None,
                })
            }
        }
    }
}

/// Fills our cache before the build, since whatever the sandboxed build writes there is discarded.
fn fill_cache(
    language: SourceLanguage,
    mut words: Vec<OsString>,
    target: TargetName,
) -> Result<()> {
    let headers = runtime::headers()?;
    // Wrong settings are skipped here, since the build will report them.
    let config = options::configuration(Some(target)).ok();
    let Some(config) = config.filter(|it| !it.is_external()) else {
        return Ok(());
    };
    let compiler = cc::choose_compiler_for(language, &mut words)?;
    let flags = CompilerArgument::parse(words);
    let uses_freia = |source: &Path| match SourceLanguage::of(source) {
        Some(_) => {
            let unit = CompilationUnit {
                compiler: &compiler,
                flags: &flags,
                headers: &headers,
                source,
                language,
                config: &config,
            };
            unit.preprocess()
                .is_ok_and(|text| text.includes_our_headers())
        }
        None => cc::imports_freia(source),
    };
    let inputs = flags.iter().filter(|it| it.role() == ArgumentRole::Input);
    let inputs = Vec::from_iter(inputs.map(|it| Path::new(it.word())));
    // A wrong guess only costs time.
    let opens_channel = |input: &&Path| {
        let bytes = std::fs::read(input).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains("freia_common_open_")
    };
    let png = inputs.iter().any(opens_channel).then_some(runtime::PNG);
    let simulators = target.is_simulated().then_some(runtime::SIMULATORS);
    if language == SourceLanguage::C || inputs.into_iter().any(uses_freia) {
        let parts = Vec::from_iter(png.into_iter().chain(simulators));
        runtime::libraries(&compiler, &flags, &config, &parts)?;
    }
    Ok(())
}

fn is_input(word: &OsString) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default();
    let name = name.to_string_lossy();
    // A shared library's version follows its extension.
    SourceLanguage::of(word.as_ref()).is_some()
        || name.split('.').skip(1).any(|part| INPUTS.contains(&part))
}
