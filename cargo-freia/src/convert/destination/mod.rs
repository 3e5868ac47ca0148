//! The tree that is written. Each file appears whole or not at all, and only if it differs.

mod copies;
mod generated;

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use super::SUPPORT;
use super::ledger::{Ledger, locked};
use super::report::ConversionReport;
use super::tree::{Tree, resolve};
pub use generated::FileState;

/// Where files are until they are whole.
const STAGING: &str = "build/partial";

pub struct Destination {
    pub root: PathBuf,
    /// The tree that is read, which may be this one.
    source: PathBuf,
    /// If not, what would change is only listed.
    writes: bool,
    pub overwrites_edits: bool,
    copies: Ledger,
    generated: Ledger,
    /// The mode that each folder of a copy gets once it is filled.
    folder_modes: Vec<(PathBuf, u32)>,
    changed: Mutex<BTreeSet<PathBuf>>,
    /// How many files were moved away rather than overwritten.
    set_aside: Mutex<usize>,
}

impl Destination {
    pub fn open(root: PathBuf, tree: &Tree, writes: bool, overwrites_edits: bool) -> Result<Self> {
        let mut destination = Destination {
            copies: Ledger::of_copies(&root),
            generated: Ledger::of_generated(&root),
            root,
            source: tree.root.clone(),
            writes,
            overwrites_edits,
            folder_modes: Vec::new(),
            changed: Mutex::default(),
            set_aside: Mutex::default(),
        };
        if destination.is_copy() {
            destination.open_folders(tree)?;
        }
        let staging = destination.staging();
        if writes {
            let _ = fs::remove_dir_all(&staging);
            fs::create_dir_all(&staging).with_context(|| staging.display().to_string())?;
        }
        Ok(destination)
    }

    pub fn is_copy(&self) -> bool {
        self.root != self.source
    }

    fn staging(&self) -> PathBuf {
        self.root.join(SUPPORT).join(STAGING)
    }

    /// Has `make` compile a file again.
    pub fn touch(&self, path: &Path) -> Result<()> {
        let touch = || File::open(self.root.join(path))?.set_modified(SystemTime::now());
        self.change(path, touch)
    }

    fn remove(&self, path: &Path) -> Result<()> {
        self.change(path, || fs::remove_file(self.root.join(path)))
    }

    fn change(&self, path: &Path, act: impl FnOnce() -> io::Result<()>) -> Result<()> {
        if self.writes {
            let to = self.root.join(path);
            let folder = to.parent().unwrap_or(&self.root);
            // Through a link, this could reach the originals.
            if resolve(folder) != folder {
                bail!("cannot write {}: a link is in the way", to.display());
            }
            let outcome = fs::create_dir_all(folder).and_then(|()| act());
            outcome.with_context(|| format!("cannot write {}", to.display()))?;
        }
        locked(&self.changed).insert(path.to_owned());
        Ok(())
    }

    fn replace(
        &self,
        path: &Path,
        mut contents: impl Read,
        permissions: Permissions,
        time: Option<SystemTime>,
    ) -> Result<()> {
        self.change(path, || {
            let (mut partial, to) = (NamedTempFile::new_in(self.staging())?, self.root.join(path));
            io::copy(&mut contents, partial.as_file_mut())?;
            let file = partial.as_file();
            // As far as we may: only root can give a file away.
            if let Ok(old) = to.symlink_metadata() {
                let _ = fchown(file, None, Some(old.gid()));
                let _ = fchown(file, Some(old.uid()), None);
            }
            file.set_permissions(permissions)?;
            time.map_or(Ok(()), |time| file.set_modified(time))?;
            // Some file systems tell of a full disk only now.
            if !self.is_copy() {
                file.sync_all()?;
            }
            partial.persist(to)?;
            Ok(())
        })
    }

    /// Returns all that changed.
    pub fn close(self, tree: &Tree, report: &mut ConversionReport) -> Result<BTreeSet<PathBuf>> {
        if self.is_copy() {
            self.remove_copies_of_what_is_gone(tree)?;
            self.overwrite(&self.copies.file, self.copies.text()?.as_bytes())?;
        }
        self.overwrite(&self.generated.file, self.generated.text()?.as_bytes())?;
        self.tell_of_files_set_aside(report);
        self.close_folders()?;
        Ok(std::mem::take(&mut *locked(&self.changed)))
    }
}
