//! What a build compiles and how, in the form that a build script leaves for `cargo freia explain`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::compiler::Toolchain;
use super::configuration::Configuration;
use super::crates::Crates;
use super::flags::CompilerArgument;
use super::language::SourceLanguage;
use super::unit::CompilationUnit;
use super::write_if_changed;
use crate::Error;

/// Files that are compiled together.
pub struct Recipe {
    /// For the C.
    pub c: Toolchain,
    /// For the C++, if there is any.
    pub cpp: Option<Toolchain>,
    /// The folder of the runtime's headers.
    pub headers: PathBuf,
    /// The files as the user named them.
    pub sources: Vec<PathBuf>,
    /// The Rust that is compiled with them.
    pub crates: Crates,
    /// The target and its settings.
    pub config: Configuration,
}

impl Recipe {
    /// The file beside the archive. It holds keys and values in turn, each ended by a NUL. The command
    /// that reads it may be newer than a project's `Build`, so a key keeps its meaning.
    pub const FILE_NAME: &str = "freia-recipe";

    /// Stands before the keys of the toolchain for C++.
    pub const CPP_KEYS: &str = "c++ ";

    /// Stands before those of the toolchain for the `opencv` crate.
    pub const OPENCV_KEYS: &str = "opencv ";

    /// How to compile one of the sources.
    pub fn unit<'a>(&'a self, source: &'a Path) -> CompilationUnit<'a> {
        let (language, toolchain) = match &self.cpp {
            Some(cpp) if SourceLanguage::of_source_or_header(source) == SourceLanguage::Cpp => {
                (SourceLanguage::Cpp, cpp)
            }
            _ => (SourceLanguage::C, &self.c),
        };
        CompilationUnit {
            compiler: &toolchain.compiler,
            flags: &toolchain.flags,
            headers: &self.headers,
            source,
            language,
            config: &self.config,
        }
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        let mut contents = Vec::new();
        let mut put = |key: &str, value: &OsStr| {
            contents.extend([key.as_bytes(), b"\0", value.as_encoded_bytes(), b"\0"].concat());
        };
        put("folder", env::current_dir().map_err(Error::new)?.as_ref());
        put("target", self.config.target.to_string().as_ref());
        for (key, value) in self.config.settings.changed() {
            put("setting", key.as_ref());
            put("set to", value.as_ref());
        }
        put("headers", self.headers.as_ref());
        let cpp = self.cpp.iter().map(|it| (Self::CPP_KEYS, it));
        let opencv = self.crates.opencv.iter().map(|it| (Self::OPENCV_KEYS, it));
        for (prefix, Toolchain { compiler, flags }) in cpp.chain(opencv).chain([("", &self.c)]) {
            let mut put = |key: &str, value: &OsStr| put(&format!("{prefix}{key}"), value);
            put("program", &compiler.program);
            compiler
                .leading
                .iter()
                .for_each(|word| put("leading", word));
            for (name, value) in &compiler.environment {
                put("variable", name);
                put("value", value);
            }
            let words = flags.iter().flat_map(CompilerArgument::words);
            words.for_each(|word| put("flag", word));
        }
        self.sources
            .iter()
            .for_each(|it| put("source", it.as_ref()));
        let Crates {
            roots,
            config,
            lock,
            ..
        } = &self.crates;
        lock.iter().for_each(|it| put("lock", it.as_ref()));
        roots.iter().for_each(|it| put("crate", it.as_ref()));
        config.options.iter().for_each(|it| put("cfg", it.as_ref()));
        put("runtime", config.runtime.as_ref());
        self.config
            .passes
            .disabled()
            .for_each(|it| put("disable", it.as_ref()));
        write_if_changed(&folder.join(Self::FILE_NAME), &contents)
    }
}
