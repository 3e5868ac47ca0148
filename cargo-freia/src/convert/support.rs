//! The folder that lets a converted tree build without this command.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use freia_build::internal::PLACEHOLDERS;
use freia_templates::convert as support_files;

use super::destination::digest;
use super::report::Outcome;
use super::{Run, SUPPORT, settings};
use crate::{process, runtime};

const HELPERS: &str = "helpers";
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

/// The very program that the converted tree will take fingerprints with.
pub fn checker() -> Result<PathBuf> {
    let name = format!(
        "checker-{}",
        short_digest(support_files::CHECKER.as_bytes())
    );
    runtime::cached(&name, "checker.lock", |program| {
        let source = program.with_extension("c");
        fs::write(&source, support_files::CHECKER)?;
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

pub fn write(run: &Run) -> Result<()> {
    let put = |name: &str, contents: &[u8]| {
        let path = Path::new(SUPPORT).join(name);
        run.destination.generate(&path, contents).map(drop)
    };
    let placeholders = PLACEHOLDERS.map(|(name, value)| format!("-D{name}={value}"));
    let versions = format!(
        "runtime={}\nchecker_version={}\nplaceholders='{}'\n",
        if run.target.is_external() {
            "external"
        } else {
            runtime::HASH
        },
        short_digest(support_files::CHECKER.as_bytes()),
        placeholders.join(" ")
    );
    let settings = serde_json::to_string_pretty(run.settings)? + "\n";
    let others = [
        (".gitignore", "!*\n/build/\n"),
        (".gitattributes", "* -text\n"),
        ("README.md", support_files::README),
        ("checker.inc", support_files::CHECKER),
        ("versions.sh", &versions),
        (settings::FILE_NAME, &settings),
    ];
    for (name, text) in support_files::LAUNCHING.iter().chain(&others) {
        put(name, text.as_bytes())?;
    }
    let mut sources = runtime::FILES.iter().filter(|_| !run.target.is_external());
    sources.try_for_each(|(name, contents)| put(&format!("rust/{name}"), contents))
}

/// A file that was not converted this time keeps the helpers that it has.
pub fn remove_unused_helpers(run: &Run, outcomes: &[Outcome]) -> Result<()> {
    let has_none =
        |it: &Outcome| it.error.is_none() && it.line.is_some() && it.findings.regions == 0;
    let users = outcomes.iter().filter(|outcome| !has_none(outcome));
    let used: HashSet<PathBuf> = users.map(|it| helpers_name(&it.path).into()).collect();
    let folder = run.destination.root.join(SUPPORT).join(HELPERS);
    for entry in folder.read_dir().into_iter().flatten() {
        let name = Path::new(HELPERS).join(entry?.file_name());
        if !used.contains(&name) && name.extension().is_some_and(|it| it == "inc") {
            run.destination.remove(&Path::new(SUPPORT).join(name))?;
        }
    }
    Ok(())
}
