//! `--dot` and `--html`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use freia_build::internal::SourceLanguage;

use super::Explanation;
use crate::options::UsageError;
use crate::process::say;

const DEFAULT_FOLDER: &str = "freia-explain";
const DEFAULT_PAGE: &str = "freia-explain.html";

/// Each is `None` without its flag, and an empty path for the default place.
pub struct ReportFiles {
    dot: Option<PathBuf>,
    html: Option<PathBuf>,
}

pub fn is_source(path: &Path) -> bool {
    SourceLanguage::is_code(path) || path.extension().is_some_and(|it| it == "rs")
}

/// Removes `flag`. The next word is its value unless that is a flag or a source file.
fn take(words: &mut Vec<OsString>, flag: &str) -> Result<Option<PathBuf>> {
    let joined = format!("{flag}=");
    let is_flag =
        |it: &OsString| it == flag || it.as_encoded_bytes().starts_with(joined.as_bytes());
    let is_value =
        |it: &OsString| !it.as_encoded_bytes().starts_with(b"-") && !is_source(it.as_ref());
    let mut value = None;
    while let Some(at) = words.iter().position(is_flag) {
        let word = words.remove(at).into_vec();
        let path = PathBuf::from(match word.get(joined.len()..) {
            Some(value) => OsString::from_vec(value.to_vec()),
            None if words.get(at).is_some_and(is_value) => words.remove(at),
            None => OsString::new(),
        });
        if is_source(&path) {
            let path = path.display();
            bail!(UsageError(format!(
                "{path}: `{flag}` does not write over source code"
            )));
        }
        value = Some(path);
    }
    Ok(value)
}

impl ReportFiles {
    pub fn take(words: &mut Vec<OsString>) -> Result<Self> {
        Ok(ReportFiles {
            dot: take(words, "--dot")?,
            html: take(words, "--html")?,
        })
    }

    pub fn write(self, explanation: &Explanation, default_folder: &Path) -> Result<()> {
        let or_default = |path: PathBuf, name: &str| match path.as_os_str().is_empty() {
            true => default_folder.join(name),
            false => path,
        };
        if let Some(folder) = self.dot {
            let folder = or_default(folder, DEFAULT_FOLDER);
            let files = explanation.dot_files();
            if files.is_empty() {
                say("warning: there is no region, and so no graph to write");
            }
            for (name, text) in files {
                write(&folder.join(name), &text)?;
            }
        }
        if let Some(page) = self.html {
            let mut page = or_default(page, DEFAULT_PAGE);
            if page.is_dir() || page.as_os_str().as_encoded_bytes().ends_with(b"/") {
                page.push(DEFAULT_PAGE);
            }
            // The word after `--html` may have been meant as an input.
            if page.is_file() && !is_page(&page) {
                bail!(UsageError(format!(
                    "{}: `--html` writes only over a page",
                    page.display()
                )));
            }
            write(&page, &explanation.page())?;
        }
        Ok(())
    }
}

fn is_page(path: &Path) -> bool {
    let starts_like_one = |text: Vec<u8>| {
        let text = text.trim_ascii().to_ascii_lowercase();
        text.is_empty() || text.starts_with(b"<!doctype html")
    };
    path.extension().is_some_and(|it| it == "html") || fs::read(path).is_ok_and(starts_like_one)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    say(format_args!("{:>12} {}", "Wrote", path.display()));
    Ok(())
}
