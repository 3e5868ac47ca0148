//! Embeds the runtime's sources, so that the installed command needs no checkout.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, value};
use walkdir::WalkDir;

/// What a build of the library does not need, as folders and as tables of a manifest.
const UNNEEDED_FOLDERS: &[&str] = &["target", "tests", "benches", "examples"];
const UNNEEDED_TABLES: &[&str] = &["dev-dependencies", "test", "bench", "example"];

/// Contents by path in the workspace that the command unpacks.
type Files = BTreeMap<String, Vec<u8>>;

fn main() -> Result<()> {
    let root = PathBuf::from(env::var_os("DEP_FREIA_ROOT").context("DEP_FREIA_ROOT is not set")?);
    let mut files = crate_files(&root)?;
    files.insert("Cargo.toml".into(), workspace_manifest(&root)?.into());
    // Beside the crate once it is packaged, and above it in a checkout.
    let mut locks = root.ancestors().take(2).map(|at| at.join("Cargo.lock"));
    if let Some(lock) = locks.find(|lock| lock.exists()) {
        files.insert("Cargo.lock".into(), read(&lock)?);
    }

    let out_dir = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let mut code = format!("const HASH: &str = \"{:016x}\";\n", hasher.finish());
    code += "const FILES: &[(&str, &[u8])] = &[\n";
    for (index, (name, contents)) in files.iter().enumerate() {
        fs::write(out_dir.join(format!("{index}.bin")), contents)?;
        writeln!(code, "    ({name:?}, include_bytes!(\"{index}.bin\")),")?;
    }
    Ok(fs::write(out_dir.join("runtime.rs"), code + "];\n")?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read(path).with_context(|| path.display().to_string())
}

fn read_manifest(path: &Path) -> Result<DocumentMut> {
    Ok(String::from_utf8(read(path)?)?.parse()?)
}

fn crate_files(root: &Path) -> Result<Files> {
    let mut files = Files::new();
    let walk = WalkDir::new(root).min_depth(1).into_iter();
    let needed = |entry: &walkdir::DirEntry| {
        let is = |name: &&str| entry.relative_path() == *name;
        !entry.is_hidden() && !UNNEEDED_FOLDERS.iter().any(is)
    };
    for entry in walk.filter_entry(needed) {
        let entry = entry?;
        let name = format!("runtime/{}", entry.relative_path().display());
        if entry.file_type().is_dir() {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        } else if entry.file_name() == "Cargo.toml" {
            let mut manifest = read_manifest(entry.path())?;
            manifest.retain(|table, _| !UNNEEDED_TABLES.contains(&table));
            files.insert(name, manifest.to_string().into());
        } else {
            files.insert(name, read(entry.path())?);
        }
    }
    Ok(files)
}

/// A workspace of the runtime alone. In a checkout it keeps the values that the runtime inherits.
fn workspace_manifest(root: &Path) -> Result<String> {
    let mut manifest: DocumentMut = "[workspace]\nresolver = '3'".parse()?;
    let above = root.with_file_name("Cargo.toml");
    if above.exists() {
        manifest = read_manifest(&above)?;
        manifest.retain(|table, _| table == "workspace");
    }
    for list in ["members", "default-members"] {
        manifest["workspace"][list] = value(Array::from_iter(["runtime"]));
    }
    Ok(manifest.to_string())
}
