//! `cargo freia explain`: what is fused, and why the rest is not.

mod drawing;
mod explanation;
mod outputs;
mod scenario;

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use freia_build::internal::{
    ArgumentRole, CompilerArgument, Crates, Recipe, SourceLanguage, Toolchain,
};

use crate::options::{self, UsageError};
use crate::{cargo, cc, process, runtime};
use explanation::Explanation;
use outputs::ReportFiles;
use scenario::Scenario;

pub const HELP: &str = include_str!("help.txt");

/// Cargo's flags that choose a package, which a C compiler would misread.
const PACKAGE_FLAGS: &str = "-p --package* --manifest-path* --workspace --features* --release";

pub fn run(words: Vec<OsString>) -> Result<ExitCode> {
    let mut words = cc::read_response_files(&words)?;
    let outputs = ReportFiles::take(&mut words)?;
    let scenario = Scenario::take(&mut words)?;
    let json = options::take_json(&mut words)?;
    let colour = options::wants_colour(&words, &io::stdout())?;

    let mut explanation = Explanation::default();
    let mut add = |package: Option<&str>, mut recipe: Recipe| {
        recipe.config.settings.frame = scenario.frame;
        explanation.add(package, &recipe)?;
        match scenario.is_frame_named {
            true => explanation.add_scratch(&recipe),
            false => Ok(()),
        }
    };
    let mut default_folder = PathBuf::new();
    if cargo::has_operand(&words) {
        options::take(&mut words, "--color")?;
        add(None, loose_files(words)?)?;
    } else {
        let found = cargo::recipes(words).map_err(|cause| match cause.is::<UsageError>() {
            true => cause,
            false => anyhow!("{cause:#}\nnote: to explain without a package, name C files"),
        })?;
        for ((package, _), recipe) in found.recipes {
            add(Some(&package), recipe)?;
        }
        default_folder = found.target_folder;
    }
    explanation.estimate(&scenario)?;
    let text = match json {
        true => explanation.json(),
        false => explanation.text(colour),
    };
    process::print(&text)?;
    outputs.write(&explanation, &default_folder)?;
    Ok(ExitCode::SUCCESS)
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "rs")
}

/// `words` are a C compiler's, so a line from a Makefile can be pasted as it is.
fn loose_files(mut words: Vec<OsString>) -> Result<Recipe> {
    let cpp_compiler = cc::choose_compiler_for(SourceLanguage::Cpp, &mut words.clone())?;
    options::take(&mut words, "--cxx")?;
    let c_compiler = cc::choose_compiler(&mut words)?;
    let named = options::take_target(&mut words, |value| value.contains('-'))?;
    let config = options::configuration(named)?;
    let flags = CompilerArgument::parse(words);
    if let Some(flag) = flags.iter().find(|flag| flag.is(PACKAGE_FLAGS)) {
        bail!(UsageError(format!(
            "`{}` is for a package, which is explained as a whole: name no files with it",
            flag.word().display()
        )));
    }
    let mut sources = Vec::new();
    let mut seen = Vec::new();
    for input in flags
        .iter()
        .filter(|flag| flag.role() == ArgumentRole::Input)
    {
        let path = Path::new(input.word());
        let real = fs::canonicalize(path).with_context(|| path.display().to_string())?;
        if !real.is_file() || !outputs::is_source(path) {
            bail!(UsageError(format!(
                "{}: not a C file, nor C++ or Rust",
                path.display()
            )));
        }
        if !seen.contains(&real) {
            seen.push(real);
            sources.push(path.to_owned());
        }
    }
    if sources.is_empty() {
        bail!(UsageError(
            "name the C files that these flags are for".into()
        ));
    }
    let (roots, sources) = sources.into_iter().partition(|it: &PathBuf| is_rust(it));
    let toolchain = |compiler, language: SourceLanguage| Toolchain {
        compiler,
        flags: language.own_flags(&flags),
    };
    Ok(Recipe {
        crates: Crates::loose(roots),
        c: toolchain(c_compiler, SourceLanguage::C),
        cpp: Some(toolchain(cpp_compiler, SourceLanguage::Cpp)),
        headers: runtime::headers_for(&config)?,
        sources,
        config,
    })
}
