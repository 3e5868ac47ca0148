//! What a C compiler's command line asks for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result, bail};
use freia_build::internal::{ArgumentRole, CompilerArgument, SourceLanguage};

use crate::options::UsageError;

/// More response files than this mean that one includes itself.
const MOST_RESPONSE_FILES: usize = 2000;

/// Inputs that no preprocessor reads.
const PAST_PREPROCESSING: &[&str] = &["o", "a", "so", "lo", "obj", "dylib", "s", "i", "ii"];

/// What the compiler is to make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// An object for each source.
    Objects,
    /// A program, a shared library or a merged object.
    Link,
    /// Text, the answer to a question, or a refusal.
    Other,
}

/// A command line without our own options.
pub struct CompilerLine {
    pub arguments: Vec<CompilerArgument>,
    /// How the compiler reads a `.c` file. One that is named like `g++` takes it for C++. `None` if
    /// that is not known.
    pub dot_c: Option<SourceLanguage>,
}

/// Replaces each `@FILE` with the words in that file.
pub fn read_response_files(words: &[OsString]) -> Result<Vec<OsString>> {
    read_response_files_in(Path::new(""), words)
}

/// The same, for a command that runs in `folder`.
pub fn read_response_files_in(folder: &Path, words: &[OsString]) -> Result<Vec<OsString>> {
    let mut pending: Vec<_> = words.iter().rev().cloned().collect();
    let mut expanded = Vec::new();
    let mut files_read = 0;
    while let Some(word) = pending.pop() {
        let file = word.as_bytes().strip_prefix(b"@");
        let file = file.map(|name| Path::new(OsStr::from_bytes(name)));
        // As for GCC, a name that is no file is an ordinary word.
        let Some(file) = file.filter(|file| folder.join(file).is_file()) else {
            expanded.push(word);
            continue;
        };
        let name = file.display();
        files_read += 1;
        if files_read > MOST_RESPONSE_FILES {
            bail!(UsageError(format!(
                "{name}: the response file includes itself"
            )));
        }
        let text = fs::read(folder.join(file)).with_context(|| name.to_string())?;
        let words = split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
            .ok_or_else(|| UsageError(format!("{name}: a quotation is not closed")))?;
        pending.extend(words.into_iter().rev());
    }
    Ok(expanded)
}

/// GCC's rules, which are not the shell's: there are no comments, and a backslash escapes any byte,
/// even between quotes. `None` if a quotation is not closed.
fn split(text: &[u8]) -> Option<Vec<OsString>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    let words = words.into_iter().chain(word).map(OsString::from_vec);
    quote.is_none().then(|| words.collect())
}

/// Writes `words` into a file in `folder`, and returns the one word that stands for them.
pub fn write_response_file(words: &[OsString], folder: &Path) -> Result<OsString> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for byte in word.as_encoded_bytes() {
            text.extend(b"\"\\".contains(byte).then_some(b'\\'));
            text.push(*byte);
        }
        text.extend(b"\"\n");
    }
    let file = folder.join("arguments");
    fs::write(&file, text).with_context(|| file.display().to_string())?;
    Ok(OsString::from_iter([OsStr::new("@"), file.as_os_str()]))
}

impl CompilerLine {
    /// Whether an argument matches one of `patterns`.
    pub fn has(&self, patterns: &str) -> bool {
        self.arguments.iter().any(|argument| argument.is(patterns))
    }

    fn with_role(&self, role: ArgumentRole) -> impl Iterator<Item = &CompilerArgument> {
        self.arguments.iter().filter(move |a| a.role() == role)
    }

    pub fn goal(&self) -> Goal {
        let stops_early = self
            .with_role(ArgumentRole::Stage)
            .any(|stage| !stage.is("-c"));
        let links_library = self.has("-l*") && !self.has("-c");
        let has_code = links_library
            || self
                .inputs()
                .any(|(_, path, named)| !is_header(path, named));
        if stops_early || !has_code || self.overwrites_input() {
            Goal::Other
        } else if self.has("-c") {
            Goal::Objects
        } else {
            Goal::Link
        }
    }

    pub fn output(&self) -> Option<&Path> {
        self.with_role(ArgumentRole::Output)
            .last()?
            .value()
            .map(Path::new)
    }

    /// Whether the output is also an input. The compiler refuses that, but only if it sees the
    /// whole line.
    fn overwrites_input(&self) -> bool {
        let output = self.output().and_then(|path| path.canonicalize().ok());
        let is_output = |path: &Path| path.canonicalize().ok() == output;
        output.is_some() && self.sources().iter().any(|(_, path, _)| is_output(path))
    }

    /// Whether any input may be preprocessed. If none is, Clang warns that an added `-isystem` is
    /// unused.
    pub fn may_preprocess(&self) -> bool {
        let is_source = |input: &CompilerArgument| {
            let extension = Path::new(input.word()).extension().unwrap_or_default();
            !PAST_PREPROCESSING.iter().any(|known| extension == *known)
        };
        self.has("-x*") || self.with_role(ArgumentRole::Input).any(is_source)
    }

    pub fn input_count(&self) -> usize {
        self.inputs().count()
    }

    /// Each input with its place among the arguments, and its `-x`.
    fn inputs(&self) -> impl Iterator<Item = (usize, &Path, Option<&OsStr>)> {
        let mut language = None;
        let arguments = self.arguments.iter().enumerate();
        arguments.filter_map(move |(index, argument)| {
            let (path, role) = (Path::new(argument.word()), argument.role());
            if role == ArgumentRole::Language {
                language = argument.value().filter(|name| *name != "none");
            }
            (role == ArgumentRole::Input).then_some((index, path, language))
        })
    }

    /// The C and C++ files, which can be read a second time, each with its place among the arguments.
    pub fn sources(&self) -> Vec<(usize, &Path, SourceLanguage)> {
        let sources = self.inputs().filter_map(|(index, path, named)| {
            let language = match (named, SourceLanguage::of(path)) {
                (Some(name), _) => SourceLanguage::named(name)?,
                (None, Some(SourceLanguage::C)) => self.dot_c?,
                (None, language) => language?,
            };
            path.is_file().then_some((index, path, language))
        });
        sources.collect()
    }
}

/// A header is precompiled, and never linked.
fn is_header(path: &Path, language: Option<&OsStr>) -> bool {
    match language {
        Some(name) => name.as_bytes().ends_with(b"-header"),
        None => SourceLanguage::is_code(path) && SourceLanguage::of(path).is_none(),
    }
}
