//! Embeds the other crates' sources, so that the installed command needs no checkout.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use fnv::FnvHasher;
use toml_edit::{Array, DocumentMut, Item, value};
use walkdir::WalkDir;

/// What a build of the library does not need, as folders and as tables of a manifest.
const UNNEEDED_FOLDERS: &[&str] = &["target", "tests", "filetests", "benches", "examples"];
const UNNEEDED_TABLES: &[&str] = &["dev-dependencies", "test", "bench", "example"];

/// Contents by path in the workspace that the command unpacks.
type Files = BTreeMap<String, Vec<u8>>;

/// A package's name, and its folder in a checkout.
type Crate = (&'static str, &'static str);

const RUNTIME: Crate = ("freia", "runtime");
const MACROS: Crate = ("freia-macros", "runtime/macros");
const PNG: Crate = ("freia-png", "runtime/png");
/// What a project needs.
const CRATES: &[Crate] = &[
    RUNTIME,
    MACROS,
    PNG,
    ("freia-build", "build-support"),
    ("freia-backends", "build-support/backends"),
    ("freia-graph", "build-support/graph"),
    ("freia-regions", "build-support/regions"),
    ("freia-templates", "templates"),
];

fn main() -> Result<()> {
    let root = PathBuf::from(env::var_os("DEP_FREIA_ROOT").context("DEP_FREIA_ROOT is not set")?);
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);

    let runtime = runtime_files(&root)?;
    let mut hasher = FnvHasher::default();
    for (name, contents) in &runtime {
        hasher.write(format!("{name} {}\n", contents.len()).as_bytes());
        hasher.write(contents);
    }
    let hash = format!("pub const HASH: &str = \"{:016x}\";\n", hasher.finish());
    let code = hash + &embed("FILES", &runtime, &out_dir)?;
    fs::write(out_dir.join("runtime.rs"), code)?;

    // What `new` and `init` vendor.
    let checkout = match CRATES.iter().all(|it| find_crate(&root, it).is_some()) {
        true => workspace_files(&root, CRATES)?,
        false => Files::new(),
    };
    let code = embed("CHECKOUT", &checkout, &out_dir)?;
    Ok(fs::write(out_dir.join("checkout.rs"), code)?)
}

/// The code of a constant that holds `files`.
fn embed(constant: &str, files: &Files, out_dir: &Path) -> Result<String> {
    let mut code = format!("pub const {constant}: &[(&str, &[u8])] = &[\n");
    for (index, (name, contents)) in files.iter().enumerate() {
        let copy = format!("{constant}-{index}.bin");
        fs::write(out_dir.join(&copy), contents)?;
        writeln!(code, "    ({name:?}, include_bytes!({copy:?})),")?;
    }
    Ok(code + "];\n")
}

/// What `cc` builds its library from.
fn runtime_files(root: &Path) -> Result<Files> {
    let mut files = workspace_files(root, &[RUNTIME, MACROS, PNG])?;
    // Cargo would need a network to resolve what installing the command has not.
    let bytes = files.get_mut("runtime/Cargo.toml").context("no manifest")?;
    let mut manifest: DocumentMut = str::from_utf8(bytes)?.parse()?;
    manifest["dependencies"]["image"] = Item::None;
    manifest["features"]["image"] = value(Array::new());
    *bytes = manifest.to_string().into();

    // Beside the crate once it is packaged, and above it in a checkout.
    let mut locks = root.ancestors().take(2).map(|at| at.join("Cargo.lock"));
    if let Some(lock) = locks.find(|lock| lock.exists()) {
        files.insert("Cargo.lock".into(), read(&lock)?);
    }
    Ok(files)
}

/// Those of `crates` that are at hand, laid out as in a checkout.
fn workspace_files(runtime: &Path, crates: &[Crate]) -> Result<Files> {
    let found = |it: &Crate| Some((*it, find_crate(runtime, it)?));
    let (crates, roots): (Vec<_>, Vec<_>) = crates.iter().filter_map(found).unzip();
    let mut files = Files::new();
    for ((_, folder), root) in crates.iter().zip(roots) {
        files.extend(crate_files(&root, folder, &crates)?);
    }
    let members = Vec::from_iter(crates.iter().map(|(_, folder)| *folder));
    let workspace = workspace_manifest(runtime, &members)?;
    files.insert("Cargo.toml".into(), workspace.into());
    Ok(files)
}

/// A crate's folder beside the runtime's: in a checkout, a registry's cache or a vendor folder.
fn find_crate(runtime: &Path, wanted @ &(package, folder): &Crate) -> Option<PathBuf> {
    if *wanted == RUNTIME {
        return Some(runtime.into());
    }
    let unpacked = format!("{package}-{}", env!("CARGO_PKG_VERSION"));
    let places = [folder, &unpacked, package].map(|name| runtime.with_file_name(name));
    places.into_iter().find(|at| at.join("Cargo.toml").exists())
}

/// Packaging takes the paths out of dependencies. This puts them back, for the crate in `folder`.
fn restore_paths(manifest: &mut DocumentMut, folder: &str, others: &[Crate]) {
    let top = "../".repeat(folder.split('/').count());
    for (package, folder) in others {
        let dependencies = manifest.get("dependencies");
        if dependencies
            .and_then(|all| all.get(package)?.get("version"))
            .is_some()
        {
            manifest["dependencies"][package]["path"] = value(format!("{top}{folder}"));
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read(path).with_context(|| path.display().to_string())
}

fn read_manifest(path: &Path) -> Result<DocumentMut> {
    Ok(String::from_utf8(read(path)?)?.parse()?)
}

/// The files of the crate at `root`, under `folder`.
fn crate_files(root: &Path, folder: &str, others: &[Crate]) -> Result<Files> {
    let mut files = Files::new();
    let walk = WalkDir::new(root).min_depth(1).into_iter();
    let needed = |entry: &walkdir::DirEntry| {
        let is = |name: &&str| entry.relative_path() == *name;
        let is_other_crate = entry.path().join("Cargo.toml").exists();
        !entry.is_hidden() && !is_other_crate && !UNNEEDED_FOLDERS.iter().any(is)
    };
    for entry in walk.filter_entry(needed) {
        let entry = entry?;
        let name = format!("{folder}/{}", entry.relative_path().display());
        if entry.file_type().is_dir() {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        } else if entry.file_name() == "Cargo.toml" {
            let mut manifest = read_manifest(entry.path())?;
            manifest.retain(|table, _| !UNNEEDED_TABLES.contains(&table));
            restore_paths(&mut manifest, name.trim_end_matches("/Cargo.toml"), others);
            files.insert(name, manifest.to_string().into());
        } else {
            files.insert(name, read(entry.path())?);
        }
    }
    Ok(files)
}

/// A workspace of `members` alone. In a checkout it keeps the values that they inherit.
fn workspace_manifest(root: &Path, members: &[&str]) -> Result<String> {
    let mut manifest: DocumentMut = "[workspace]\nresolver = '3'".parse()?;
    let above = root.with_file_name("Cargo.toml");
    if above.exists() {
        manifest = read_manifest(&above)?;
        manifest.retain(|table, _| table == "workspace");
    }
    for list in ["members", "default-members"] {
        manifest["workspace"][list] = value(Array::from_iter(members.iter().copied()));
    }
    Ok(manifest.to_string())
}
