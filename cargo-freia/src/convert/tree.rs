//! What is in the tree. Links are never followed, so no file is met twice and no loop is entered.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::ledger::Ledger;
use super::report::ConversionReport;
use super::settings::FILE_NAME;
use super::{SUPPORT, makefiles};

const HISTORIES: &[&str] = &[".git", ".hg", ".svn", ".bzr", "CVS"];
/// What CMake writes beside its cache. A copy of these would build the original.
const CMAKE_FILES: &[&str] = &[
    "CMakeCache.txt",
    "CMakeFiles",
    "Makefile",
    "build.ninja",
    "cmake_install.cmake",
];

pub struct Tree {
    pub root: PathBuf,
    /// Sorted by path.
    pub entries: Vec<TreeEntry>,
    /// The makefiles that an earlier conversion wrote, which are not among the entries.
    pub generated: Vec<PathBuf>,
}

pub struct TreeEntry {
    /// From the root.
    pub path: PathBuf,
    pub kind: EntryKind,
}

#[derive(PartialEq)]
pub enum EntryKind {
    Folder,
    File,
    /// With a target that is right in a copy of the tree: absolute if it lies outside.
    Link(PathBuf),
}

impl TreeEntry {
    pub fn is_c(&self) -> bool {
        self.kind == EntryKind::File && self.path.extension().is_some_and(|it| it == "c")
    }
}

impl Tree {
    pub fn walk(root: PathBuf, out: &Path, report: &mut ConversionReport) -> Result<Tree> {
        let support = root.join(SUPPORT);
        if support.exists()
            && !["build", FILE_NAME]
                .iter()
                .any(|it| support.join(it).exists())
        {
            bail!("{} is in the way: rename it", support.display());
        }
        let ledger = Ledger::of_generated(&root);
        let (mut entries, mut generated) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(&root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        while let Some(found) = walk.next() {
            let found = match found {
                Ok(found) => found,
                Err(cause) => {
                    let path = cause.path().and_then(|it| it.strip_prefix(&root).ok());
                    report.fail(path.unwrap_or(&root), &cause);
                    continue;
                }
            };
            let (path, file_type) = (found.relative_path().to_owned(), found.file_type());
            let is_among = |names: &[&str]| names.iter().any(|name| found.file_name() == *name);
            let is_cmakes = || found.path().with_file_name("CMakeFiles").is_dir();
            let mut is_skipped = is_among(HISTORIES)
                || (is_among(CMAKE_FILES) && is_cmakes())
                || [out, &support].contains(&found.path());
            if !is_skipped && file_type.is_dir() && found.path().join(SUPPORT).is_dir() {
                report.warn(&path, "left out, because it is a converted tree of its own");
                is_skipped = true;
            }
            let kind = if is_skipped {
                if file_type.is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            } else if file_type.is_dir() {
                EntryKind::Folder
            } else if file_type.is_symlink() {
                EntryKind::Link(link_target(&root, &path, report)?)
            } else if !file_type.is_file() {
                report.warn(&path, "left out, because it is not a regular file");
                continue;
            } else if makefiles::is_generated(&root, &path, &ledger) {
                generated.push(path);
                continue;
            } else {
                EntryKind::File
            };
            entries.push(TreeEntry { path, kind });
        }
        Ok(Tree {
            root,
            entries,
            generated,
        })
    }

    pub fn find(&self, path: &Path) -> Option<&TreeEntry> {
        let found = self
            .entries
            .binary_search_by(|it| it.path.as_path().cmp(path));
        found.ok().map(|at| &self.entries[at])
    }

    pub fn under(&self, folder: &Path) -> impl Iterator<Item = &TreeEntry> {
        let first = self
            .entries
            .partition_point(|it| it.path.as_path() < folder);
        let rest = self.entries[first..].iter();
        rest.take_while(move |entry| entry.path.starts_with(folder))
    }

    /// Makes `path` relative to the root if it leads into the tree. A relative `path` starts at the
    /// root.
    pub fn tidy(&self, path: &Path) -> PathBuf {
        tidy(&self.root, path)
    }
}

/// An absolute path without links or `..`, although its last parts need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

pub fn tidy(root: &Path, path: &Path) -> PathBuf {
    let real = resolve(&root.join(path));
    match real.strip_prefix(root) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => real,
    }
}

/// The way from a folder of the tree up to the root.
pub fn path_to_root(folder: &Path) -> PathBuf {
    folder.components().map(|_| "..").collect()
}

fn link_target(root: &Path, link: &Path, report: &mut ConversionReport) -> Result<PathBuf> {
    let written = fs::read_link(root.join(link))?;
    let folder = link.parent().unwrap_or(Path::new(""));
    let Ok(real) = root.join(link).canonicalize() else {
        report.warn(
            link,
            "this link loops or leads nowhere, and is kept as it is",
        );
        return Ok(written);
    };
    if root.join(link).starts_with(&real) {
        report.warn(link, "this link loops, and is not followed");
    } else if !real.starts_with(root) && (real.is_dir() || link.extension() == Some("c".as_ref())) {
        report.warn(
            link,
            "this link leaves the tree, so what it leads to is not converted",
        );
    }
    let mut depth = folder.components().count() as isize;
    let stays_inside = written.components().all(|part| {
        depth += if part.as_os_str() == ".." {
            -1
        } else {
            isize::from(part.as_os_str() != ".")
        };
        depth >= 0
    });
    Ok(match real.strip_prefix(root) {
        _ if written.is_relative() && stays_inside => written,
        Ok(inside) => Path::new(".").join(path_to_root(folder)).join(inside),
        Err(_) => real,
    })
}
