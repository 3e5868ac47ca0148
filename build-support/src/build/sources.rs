//! Finds a package's C and C++ files, and has Cargo watch for new ones.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::cargo::Package;
use crate::Error;
use crate::driver::EXPORT_LEDGER;
use crate::driver::language::SourceLanguage;

/// Folders at the top of a package that hold build output, or programs of their own.
const TOP_FOLDERS: &[&str] = &["target", "tests", "examples", "benches"];

/// A folder with one of these in it is another package, or some tool's output.
const FOREIGN_MARKS: &[&str] = &[
    "Cargo.toml",
    "CACHEDIR.TAG",
    "CMakeCache.txt",
    "pyvenv.cfg",
    EXPORT_LEDGER,
];

/// The C and C++ files under the working directory, in a fixed order.
pub(super) fn find(package: &Package, exclude: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut sources = Vec::new();
    let mut seen = BTreeSet::new();
    let mut code_folders = BTreeSet::from([PathBuf::new()]);
    // The top folder collects lock files and programs' output.
    let mut busy_folders = code_folders.clone();
    let walk = WalkDir::new(".").min_depth(1).follow_links(true);
    let mut walk = walk.sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A dangling link or a locked folder matters only if it was to be compiled.
            Err(cause)
                if cause
                    .path()
                    .is_some_and(|path| is_source(path) && !is_hidden(path)) =>
            {
                return Err(Error::new(cause));
            }
            Err(_) => continue,
        };
        let path = entry.relative_path();
        let folders = path.ancestors().skip(1).map(Path::to_owned);
        let left_out = is_hidden(path) || exclude.iter().any(|excluded| excluded == path);
        if entry.file_type().is_dir() {
            let foreign = is_foreign(&entry, package);
            if foreign || is_hidden(path) {
                busy_folders.extend(folders);
            }
            if foreign || left_out {
                walk.skip_current_dir();
            }
        } else if !left_out
            && (SourceLanguage::is_code(path) || path.extension().is_some_and(|it| it == "rs"))
        {
            code_folders.extend(folders);
            // A link to a file that is already listed would define everything twice.
            if is_source(path) && seen.insert(path.canonicalize().map_err(Error::at(path))?) {
                sources.push(path.to_owned());
            }
        }
    }
    // Cargo watches a folder with all that is in it, so one that holds build output would rerun
    // the script for ever.
    for folder in &code_folders {
        match busy_folders.contains(folder) {
            true => package.watch_entries(folder),
            false => package.watch(&Path::new(".").join(folder)),
        }
    }
    Ok(sources)
}

fn is_foreign(folder: &DirEntry, package: &Package) -> bool {
    let path = folder.relative_path();
    let holds_our_output = |real: PathBuf| package.out_dir.starts_with(real);
    TOP_FOLDERS.iter().any(|name| path == *name)
        || folder.file_name() == "node_modules"
        || FOREIGN_MARKS.iter().any(|mark| path.join(mark).exists())
        || path.canonicalize().is_ok_and(holds_our_output)
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

fn is_source(path: &Path) -> bool {
    SourceLanguage::of(path).is_some()
}
