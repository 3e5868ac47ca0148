//! Whether a file is C or C++.

use std::ffi::OsStr;
use std::path::Path;

/// What GCC and Clang take for C++.
const CPP_EXTENSIONS: &[&str] = &[
    "cc", "cp", "cxx", "cpp", "CPP", "c++", "C", "CC", "CXX", "C++",
];

/// The language of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceLanguage {
    /// C, which may call FREIA.
    C,
    /// C++, which may call FREIA and OpenCV.
    Cpp,
}

impl SourceLanguage {
    /// By the file's extension.
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "c" => Some(Self::C),
            extension => CPP_EXTENSIONS.contains(&extension).then_some(Self::Cpp),
        }
    }

    /// By the value of `-x`.
    pub fn named(name: &OsStr) -> Option<Self> {
        [Self::C, Self::Cpp]
            .into_iter()
            .find(|it| name == it.name())
    }

    /// The value of `-x`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
        }
    }

    /// The value of `-x` for preprocessed text.
    pub(crate) fn preprocessed_name(self) -> &'static str {
        match self {
            Self::C => "cpp-output",
            Self::Cpp => "c++-cpp-output",
        }
    }

    pub(crate) fn preprocessed_extension(self) -> &'static str {
        match self {
            Self::C => "i",
            Self::Cpp => "ii",
        }
    }
}
