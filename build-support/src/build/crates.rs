//! Finds a package's Rust crates, and the configuration that they are compiled with.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use toml_edit::{Document, Item};
use walkdir::WalkDir;

use super::cargo::Package;
use crate::Error;
use crate::driver::crates::Crates;
use crate::driver::manifests;
use freia_regions::frontend::rust::source::{Config, KNOWN_OPTIONS};

/// Each kind of crate in a manifest, with the folder in which Cargo finds more.
const KINDS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("test", "tests"),
    ("example", "examples"),
    ("bench", "benches"),
];

/// The package's crates. A script may build several libraries, and only the first takes them.
/// `script` is the file of the build script.
pub(super) fn find(package: &Package, script: &Path, exclude: &[PathBuf]) -> Result<Crates, Error> {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    if TAKEN.swap(true, Ordering::Relaxed) {
        return Ok(Crates::default());
    }
    let manifest = &package.manifest;
    let text = fs::read_to_string(manifest).map_err(Error::at(manifest))?;
    let document = Document::parse(text.as_str()).map_err(Error::at(manifest))?;
    let path_in = |table: &Item| table.get("path")?.as_str().map(PathBuf::from);
    let mut roots = vec![
        document
            .get("lib")
            .and_then(path_in)
            .unwrap_or("src/lib.rs".into()),
        "src/main.rs".into(),
    ];
    for (kind, folder) in KINDS {
        roots.extend(
            (0..)
                .map_while(|at| document.get(kind)?.get(at))
                .filter_map(path_in),
        );
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .max_depth(1)
            .sort_by_file_name()
            .into_iter();
        roots.extend(entries.flatten().map(|entry| match entry.path().is_dir() {
            true => entry.path().join("main.rs"),
            false => entry.into_path(),
        }));
    }
    let mut seen = Vec::new();
    roots.retain(|root| {
        let is_rust = root.is_file() && root.extension().is_some_and(|it| it == "rs");
        let is_new = !seen.contains(root) && !exclude.iter().any(|it| root.starts_with(it));
        seen.push(root.clone());
        is_rust && is_new
    });

    let lock = manifests::lock_file(manifest, script, &package.out_dir);
    lock.iter().for_each(|it| package.watch(it));
    let dependencies = manifests::dependencies(manifest, lock.as_deref());
    let runtime = dependencies.iter().find(|it| it.package == "freia");
    let mut config = Config {
        runtime: runtime.map_or("freia", |it| &it.name).to_owned(),
        dependencies,
        ..Config::default()
    };
    for name in KNOWN_OPTIONS.split_whitespace() {
        let Ok(values) = env::var(format!("CARGO_CFG_{}", name.to_uppercase())) else {
            continue;
        };
        config
            .options
            .extend(values.split(',').map(|value| format!("{name}={value}")));
        config
            .options
            .extend(matches!(name, "unix" | "windows").then(|| name.to_owned()));
    }
    Ok(Crates {
        roots,
        config,
        lock,
        opencv: None,
    })
}
