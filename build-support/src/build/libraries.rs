//! The system's libraries that a package's C and C++ use, such as OpenCV.

use std::env;
use std::path::{Path, PathBuf};

use super::cargo;
use crate::Error;

#[derive(Default)]
pub(super) struct SystemLibraries {
    found: Vec<pkg_config::Library>,
    /// The standard library of C++, if there is C++ to link.
    pub cpp: Option<String>,
}

impl SystemLibraries {
    pub fn find(names: &[String]) -> Result<Self, Error> {
        let mut config = pkg_config::Config::new();
        // They are announced after the archive, since a linker drops those that nothing before them needs.
        config.cargo_metadata(false).env_metadata(true);
        config.print_system_libs(false).print_system_cflags(false);
        let found = names
            .iter()
            .map(|name| config.probe(name).map_err(Error::new));
        Ok(Self {
            found: found.collect::<Result<_, _>>()?,
            cpp: None,
        })
    }

    pub fn add_flags(&self, cc: &mut cc::Build) {
        for library in &self.found {
            // As system headers, they are spared the warnings that the package's own code asks for.
            for folder in &library.include_paths {
                cc.flag("-isystem").flag(folder);
            }
            for (name, value) in &library.defines {
                cc.define(name, value.as_deref());
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.found.iter().flat_map(|it| &it.libs).chain(&self.cpp)
    }

    /// Tells Cargo to link them. `last_archive` is one that is given at the end of each link.
    pub fn link(&self, last_archive: Option<&Path>) {
        for folder in self.found.iter().flat_map(|it| &it.link_paths) {
            println!("cargo::rustc-link-search=native={}", folder.display());
        }
        self.names()
            .for_each(|name| println!("cargo::rustc-link-lib={name}"));
        if let Some(archive) = last_archive {
            cargo::link_into_every_program(archive, self.names());
        }
    }
}

/// The folders of OpenCV's headers, found as the `opencv` crate does with its variables and `pkg-config`.
/// If it has found another version in some other way, the inserted code sees that and runs as written.
pub(super) fn opencv_headers() -> Option<Vec<PathBuf>> {
    let text = |name| cargo::variable(name)?.into_string().ok();
    let given = text("OPENCV_INCLUDE_PATHS").unwrap_or("+".to_owned());
    let mut folders = Vec::new();
    if given.starts_with('+') {
        let mut config = pkg_config::Config::new();
        config.cargo_metadata(false).env_metadata(true);
        let named = text("OPENCV_PACKAGE_NAME").or(text("OPENCV_PKGCONFIG_NAME"));
        let names = named.as_deref().unwrap_or("opencv5 opencv4 opencv");
        let found = names.split(' ').find_map(|it| config.probe(it).ok());
        folders.extend(found.into_iter().flat_map(|it| it.include_paths));
    }
    let listed = given
        .trim_start_matches('+')
        .split(',')
        .filter(|it| !it.is_empty());
    folders.extend(listed.map(PathBuf::from));
    Some(folders).filter(|it| !it.is_empty())
}

/// The C++ library that the `cc` crate would link.
pub(super) fn cpp_standard_library() -> Option<String> {
    let named = cargo::variable("CXXSTDLIB").map(|name| name.display().to_string());
    let system = env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let usual = match &*system {
        "macos" | "ios" | "freebsd" | "openbsd" => "c++",
        "android" => "c++_shared",
        _ => "stdc++",
    };
    Some(named.unwrap_or(usual.to_owned())).filter(|name| !name.is_empty())
}
