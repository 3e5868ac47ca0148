//! Whether a file is C or C++.

use std::ffi::OsStr;
use std::path::Path;

use super::flags::CompilerArgument;

/// What GCC and Clang take for C++.
const CPP_EXTENSIONS: &[&str] = &[
    "cc", "cp", "cxx", "cpp", "CPP", "c++", "C", "CC", "CXX", "C++",
];

const CPP_HEADER_EXTENSIONS: &[&str] = &["hh", "H", "hp", "hpp", "HPP", "hxx", "h++", "tcc"];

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

    /// The same, where a header counts too and any other file is taken for C.
    pub fn of_source_or_header(file: &Path) -> Self {
        let is_cpp_header = file
            .extension()
            .is_some_and(|it| CPP_HEADER_EXTENSIONS.iter().any(|known| it == *known));
        Self::of(file).unwrap_or(if is_cpp_header { Self::Cpp } else { Self::C })
    }

    /// Whether a file is named as C or C++ is, or as a header.
    pub fn is_code(file: &Path) -> bool {
        let is_for_c = file.extension().is_some_and(|it| it == "c" || it == "h");
        is_for_c || Self::of_source_or_header(file) == Self::Cpp
    }

    /// By the value of `-x`.
    pub fn named(name: &OsStr) -> Option<Self> {
        [Self::C, Self::Cpp]
            .into_iter()
            .find(|it| name == it.name())
    }

    /// `flags` without a `-std` that is for the other language.
    pub fn own_flags(self, flags: &[CompilerArgument]) -> Vec<CompilerArgument> {
        let is_for_cpp = |flag: &CompilerArgument| flag.is("-std=c++* -std=gnu++*");
        let is_own = |flag: &&CompilerArgument| {
            !flag.is("-std=*") || is_for_cpp(flag) == (self == Self::Cpp)
        };
        flags.iter().filter(is_own).cloned().collect()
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
