//! The folder that lets a converted tree build without this command.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use freia_regions::frontend::c::{MEANINGS, Meaning};
use freia_templates::convert as support_files;
use walkdir::WalkDir;

use super::ledger::digest;
use super::report::FileOutcome;
use super::source::PLACEHOLDERS;
use super::{ConversionRun, SUPPORT, settings};
use crate::{process, runtime};

const HELPERS: &str = "helpers";
const RUNTIME: &str = "rust";
const LONGEST_STEM: usize = 60;

fn short_digest(bytes: &[u8]) -> String {
    digest(bytes).unwrap_or_default().split_off(6)
}

/// The file of a source's helpers, from the folder. It is safe in a comment and in the shell, and
/// does not end in `.c`, so that a makefile that searches for sources passes it by.
pub fn helpers_name(source: &Path) -> String {
    format!("{HELPERS}/{}.inc", unique_stem(source))
}

/// A plain name that tells files of equal names apart.
pub fn unique_stem(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let stem = String::from_iter(stem.chars().take(LONGEST_STEM).map(plain));
    format!(
        "{stem}-{}",
        short_digest(source.as_os_str().as_encoded_bytes())
    )
}

/// The C source of the program that takes fingerprints. It holds the front end's own table of flags,
/// so that a build under other flags knows which of them matter.
fn checker_source() -> String {
    let row = |&(meaning, patterns): &(Meaning, &'static str)| {
        let concern = match meaning {
            // The program tests at run time whether `printf` is the C library's.
            Meaning::Unchanged | Meaning::HiddenCLibrary => "NEVER",
            Meaning::LooseReals => "REALS",
            Meaning::Types | Meaning::NoBuiltins | Meaning::Coverage | Meaning::Unknown => "ALWAYS",
        };
        patterns.split_whitespace().map(move |it| (it, concern))
    };
    support_files::checker(MEANINGS.iter().flat_map(row))
}

/// Compiles the same fingerprint program that the converted tree will use, and returns its path.
pub fn checker() -> Result<PathBuf> {
    let text = checker_source();
    let name = format!("checker-{}", short_digest(text.as_bytes()));
    runtime::cached(&name, "checker.lock", |program| {
        let source = program.with_extension("c");
        fs::write(&source, text)?;
        let mut command = Command::new(env::var_os("CC_FOR_BUILD").unwrap_or("cc".into()));
        command.arg("-O1").arg(&source).arg("-o").arg(program);
        let output = command
            .output()
            .with_context(|| process::cannot_run(&command))?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim_end());
        }
        Ok(())
    })
}

pub fn write(run: &ConversionRun) -> Result<()> {
    let checker = checker_source();
    let placeholders = PLACEHOLDERS.map(|(name, value)| format!("-D{name}={value}"));
    let versions = format!(
        "runtime={}\nchecker_version={}\nplaceholders='{}'\n",
        if run.config.is_external() {
            "external"
        } else {
            runtime::HASH
        },
        short_digest(checker.as_bytes()),
        placeholders.join(" ")
    );
    let settings = serde_json::to_string_pretty(run.settings)? + "\n";
    let others = [
        (".gitignore", "!*\n/build/\n/replaced/\n"),
        (
            ".clang-format",
            "DisableFormat: true\nSortIncludes: false\n",
        ),
        (".gitattributes", "* -text\n"),
        ("README.md", support_files::README),
        ("checker.inc", &checker),
        ("versions.sh", &versions),
    ];
    let (destination, folder) = (run.destination, Path::new(SUPPORT));
    let texts = support_files::LAUNCHING.iter().chain(&others);
    let mut files = BTreeMap::from_iter(texts.map(|(name, it)| (folder.join(name), it.as_bytes())));
    let sources = runtime::FILES.iter().filter(|_| !run.config.is_external());
    files.extend(sources.map(|&(name, contents)| (folder.join(RUNTIME).join(name), contents)));
    // These files work only together, so none is written unless all can be.
    (files.iter())
        .try_for_each(|(path, contents)| destination.require_no_conflict(path, contents))?;
    for (path, contents) in &files {
        destination.generate(path, contents)?;
    }
    // A module or a header of another release could be taken for one of these.
    let in_tree = WalkDir::new(destination.root.join(SUPPORT).join(RUNTIME));
    for entry in Vec::from_iter(in_tree.into_iter().flatten()) {
        let path = folder.join(RUNTIME).join(entry.relative_path());
        let is_source = path
            .extension()
            .is_some_and(|it| it == "rs" || it == "h" || it == "c" || it == "inc");
        let is_built = entry.relative_path().starts_with("target");
        if is_source && !is_built && !run.config.is_external() && !files.contains_key(&path) {
            destination.remove_generated(&path)?;
        }
    }
    destination.overwrite(&folder.join(settings::FILE_NAME), settings.as_bytes())
}

/// A file that was not converted this time keeps the helpers that it has.
pub fn remove_unused_helpers(run: &ConversionRun, outcomes: &[FileOutcome]) -> Result<()> {
    let has_none =
        |it: &FileOutcome| it.error.is_none() && it.line.is_some() && it.findings.regions == 0;
    let users = outcomes.iter().filter(|outcome| !has_none(outcome));
    let used: HashSet<PathBuf> = users.map(|it| helpers_name(&it.path).into()).collect();
    let folder = run.destination.root.join(SUPPORT).join(HELPERS);
    for entry in folder.read_dir().into_iter().flatten() {
        let name = Path::new(HELPERS).join(entry?.file_name());
        if !used.contains(&name) && name.extension().is_some_and(|it| it == "inc") {
            run.destination
                .remove_generated(&Path::new(SUPPORT).join(name))?;
        }
    }
    Ok(())
}
