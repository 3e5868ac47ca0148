//! The private folder that takes a sandbox's writes. `/a/b` is `ROOT/a/b` in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::{kernel, unlock};

/// A layer is filled again for every run, so large files and folders are only referred to.
const LARGEST_COPY: u64 = 8 << 20;
const MOST_BYTES: u64 = 256 << 20;
const MOST_ENTRIES: usize = 10_000;

/// A file that commands find in place of the user's, or that only they have.
pub struct Replacement {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    pub modified: SystemTime,
}

/// What commands changed, keyed by the absolute paths that they would have changed without the
/// sandbox.
#[derive(Default)]
pub struct SandboxChanges {
    /// Each with the file that holds its contents.
    pub written: BTreeMap<PathBuf, PathBuf>,
    /// The user's files that are gone.
    pub removed: BTreeSet<PathBuf>,
}

/// Tells whether a file has been written since.
type Stamp = (u64, u64, i64, i64);

fn stamp(file: &Metadata) -> Stamp {
    (file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}

pub struct Layer {
    pub scratch: PathBuf,
    /// Holds `root`, and what else must go with the layer.
    pub home: PathBuf,
    pub root: PathBuf,
    /// The files and links that we have put here.
    placed: BTreeMap<PathBuf, Stamp>,
    copied_bytes: u64,
    copied_entries: usize,
}

impl Layer {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        let home = scratch.join("sandbox");
        fs::create_dir(&home)?;
        let layer = Self {
            scratch: scratch.to_owned(),
            root: home.join("root"),
            home,
            placed: BTreeMap::new(),
            copied_bytes: 0,
            copied_entries: 0,
        };
        fs::create_dir(&layer.root)?;
        Ok(layer)
    }

    pub fn temporary_folder(&self) -> &Path {
        self.scratch.parent().unwrap_or(&self.scratch)
    }

    pub fn originals(&self) -> PathBuf {
        self.home.join("originals")
    }

    pub fn path_of(&self, real: &Path) -> PathBuf {
        self.root.join(real.strip_prefix("/").unwrap_or(real))
    }

    pub fn is_full(&self) -> bool {
        self.copied_entries > MOST_ENTRIES
    }

    /// Makes `real` and the folders above it. No link is followed, since it could lead to the original.
    pub fn add_folder(&mut self, real: &Path) -> io::Result<()> {
        let ours = self.path_of(real);
        if let Some(parent) = real.parent() {
            self.add_folder(parent)?;
        }
        match ours.symlink_metadata() {
            Ok(found) if found.is_dir() => return Ok(()),
            _ => fs::create_dir(&ours)?,
        }
        let mode = real.metadata().map_or(0, |it| it.mode()) | 0o700;
        fs::set_permissions(ours, Permissions::from_mode(mode))
    }

    pub fn add_link(&mut self, real: &Path, target: &Path) -> io::Result<()> {
        symlink(target, self.path_of(real))?;
        self.note(real)
    }

    pub fn add_file(&mut self, file: &Replacement) -> io::Result<()> {
        self.add_folder(file.path.parent().unwrap_or(&file.path))?;
        let mut ours = File::create_new(self.path_of(&file.path))?;
        ours.write_all(&file.contents)?;
        if let Ok(original) = file.path.metadata() {
            ours.set_permissions(Permissions::from_mode(original.mode() & 0o777))?;
        }
        ours.set_modified(file.modified)?;
        self.note(&file.path)
    }

    fn note(&mut self, real: &Path) -> io::Result<()> {
        let ours = self.path_of(real).symlink_metadata()?;
        self.placed.insert(real.to_owned(), stamp(&ours));
        Ok(())
    }

    /// Copies the links of a folder that the layer has and, `with_files`, its small files. Returns
    /// the other entries, with their metadata.
    pub fn copy_entries(
        &mut self,
        folder: &Path,
        with_files: bool,
    ) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let entries = entries.filter_map(|it| Some((it.path(), it.metadata().ok()?)));
        let mut rest = Vec::new();
        for (path, metadata) in BTreeMap::from_iter(entries) {
            self.copied_entries += usize::from(with_files);
            let size = metadata.len();
            let fits = size <= LARGEST_COPY && self.copied_bytes + size <= MOST_BYTES;
            let is_copied = with_files && metadata.is_file() && fits && !self.is_full();
            if self.placed.contains_key(&path) {
                continue;
            } else if let Ok(target) = fs::read_link(&path) {
                self.add_link(&path, &target)?;
            } else if let Some(contents) = is_copied.then(|| fs::read(&path).ok()).flatten() {
                self.copied_bytes += size;
                self.add_file(&Replacement {
                    path,
                    contents,
                    modified: metadata.modified()?,
                })?;
            } else {
                rest.push((path, metadata));
            }
        }
        Ok(rest)
    }

    pub fn take_changes(&self, keep: &Path) -> io::Result<SandboxChanges> {
        unlock(&self.root);
        let mut changes = SandboxChanges::default();
        let mut present = BTreeSet::new();
        // An overlay marks a removal with a device, and a folder that was made anew as opaque.
        let mut hidden = Vec::from_iter(self.placed.keys().cloned());
        let mut emptied = Vec::new();
        for entry in Vec::from_iter(WalkDir::new(&self.root)) {
            let entry = entry.map_err(io::Error::other)?;
            let real = Path::new("/").join(entry.relative_path());
            let metadata = entry.path().symlink_metadata()?;
            if metadata.file_type().is_char_device() {
                emptied.push(real);
                continue;
            } else if metadata.is_dir() && kernel::is_opaque(entry.path()) {
                emptied.push(real.clone());
            } else if metadata.is_file() && self.placed.get(&real) != Some(&stamp(&metadata)) {
                let kept = keep.join(format!("final-{}", changes.written.len()));
                fs::rename(entry.path(), &kept)?;
                fs::set_permissions(&kept, Permissions::from_mode(0o600))?;
                changes.written.insert(real.clone(), kept);
            }
            present.insert(real);
        }
        let below = emptied.iter().flat_map(WalkDir::new).flatten();
        hidden.extend(below.map(|entry| entry.into_path()));
        let is_removed = |path: &PathBuf| !present.contains(path) && path.is_file();
        changes.removed = hidden.into_iter().filter(is_removed).collect();
        Ok(changes)
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.home).is_err_and(|it| it.kind() != ErrorKind::NotFound) {
            unlock(&self.home);
            let _ = fs::remove_dir_all(&self.home);
        }
    }
}
