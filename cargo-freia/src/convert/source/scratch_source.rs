//! Preprocesses edited text as though it were in the source file, without touching that file.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use freia_build::internal::{CompilationUnit, CompilerArgument, PreprocessedText};

use crate::source_map::lex::{Lexer, TokenKind};

type Placeholders = [(&'static str, &'static str); 3];

/// Macros that differ from one build to the next, and what stands for them in a fingerprint.
pub const PLACEHOLDERS: Placeholders = [
    ("__FILE__", "\"<freia-file>\""),
    ("__DATE__", "\"<freia-day>\""),
    ("__TIME__", "\"<freiaT>\""),
];

pub(super) const OTHER_PLACEHOLDERS: Placeholders = [
    ("__FILE__", "\"[A/LONGER/NAME/FOR/THE/FILE]\""),
    ("__DATE__", "\"[OTHER+DAY]\""),
    ("__TIME__", "\"[AN+HOU]\""),
];

/// How far up an `#include` may go.
const DEPTH: usize = 16;

/// Replaces each placeholder in `code` with the macro that it stands for.
pub(super) fn restore_macros(code: &str, placeholders: &Placeholders) -> String {
    let restore = |code: String, (name, value): &(&str, &str)| code.replace(value, name);
    placeholders.iter().fold(code.to_owned(), restore)
}

pub(super) struct ScratchSource<'a> {
    pub unit: &'a CompilationUnit<'a>,
    pub path: PathBuf,
    flags: Vec<CompilerArgument>,
    _folder: tempfile::TempDir,
}

impl<'a> ScratchSource<'a> {
    /// The text goes into a temporary folder. For each header that it includes from the source's
    /// own folder, a forwarding header is written beside it. `-iquote` would be simpler, but it
    /// also applies to nested includes, which may mean another file of the same name.
    pub fn new(unit: &'a CompilationUnit<'a>, text: &[u8]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let here = folder.path().join("_/".repeat(DEPTH));
        fs::create_dir_all(&here).with_context(|| here.display().to_string())?;
        let source = std::path::absolute(unit.compiler.folder.join(unit.source));
        let home = source?.with_file_name("");
        let mut needs_search_path = false;
        for three in Vec::from_iter(Lexer::new(text)).windows(3) {
            let [first, second, name] = [0, 1, 2].map(|at| three[at].spelling(text));
            let names_file = matches!(
                (&*first, &*second),
                (b"#", b"include") | (b"__has_include", b"(")
            );
            if !names_file || *name == *b"<" {
                continue;
            }
            let name = String::from_utf8_lossy(&name);
            let name = Path::new(name.trim_matches('"'));
            let ups = name.components().filter(|it| *it == Component::ParentDir);
            if three[2].kind != TokenKind::Quoted || ups.count() > DEPTH {
                needs_search_path = true;
            } else if name.is_relative() && home.join(name).is_file() {
                let path = here.join(name);
                let real = home.join(name);
                let real = real.as_os_str().as_encoded_bytes();
                let line = match real.contains(&b'"') {
                    true => [b"#include <", real, b">\n"].concat(),
                    false => [b"#include \"", real, b"\"\n"].concat(),
                };
                let written = fs::create_dir_all(path.with_file_name(""));
                written
                    .and_then(|()| fs::write(&path, line))
                    .with_context(|| path.display().to_string())?;
            }
        }
        let search_path = needs_search_path.then(|| ["-iquote".into(), home.into()]);
        let mut flags = CompilerArgument::parse(search_path.into_iter().flatten());
        flags.extend_from_slice(unit.flags);
        Ok(ScratchSource {
            unit,
            path: here.join(unit.source.file_name().unwrap_or_default()),
            flags,
            _folder: folder,
        })
    }

    /// Each of `switches` is defined as itself.
    pub fn preprocess<'s>(
        &self,
        text: &[u8],
        placeholders: &Placeholders,
        switches: impl IntoIterator<Item = &'s String>,
    ) -> Result<PreprocessedText> {
        fs::write(&self.path, text).with_context(|| self.path.display().to_string())?;
        let switches = switches.into_iter().map(|name| (&name[..], &name[..]));
        let defines = switches.chain(*placeholders);
        let defines = defines.map(|(name, value)| format!("-D{name}={value}").into());
        let unit = CompilationUnit {
            flags: &[self.flags.clone(), CompilerArgument::parse(defines)].concat(),
            source: &self.path,
            ..*self.unit
        };
        Ok(unit.preprocess()?)
    }
}
