//! The user's own files, links and folders in the tree that is written.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Destination;
use crate::convert::ledger::{digest, digest_at, digest_of_link, digest_of_text_at};
use crate::convert::tree::{EntryKind, Tree, TreeEntry, resolve};

const SET_ID: u32 = 0o6000;
const READ: u32 = 0o444;
const OWNER: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;

fn mode_of(path: &Path) -> io::Result<u32> {
    Ok(path.metadata()?.mode() & 0o7777)
}

fn set_mode(path: &Path, mode: u32) -> Result<()> {
    if mode_of(path)? != mode {
        let set = fs::set_permissions(path, Permissions::from_mode(mode));
        set.with_context(|| format!("cannot set the mode of {}", path.display()))?;
    }
    Ok(())
}

/// The top comes first.
fn folders(tree: &Tree) -> impl Iterator<Item = &Path> {
    let folders = tree
        .entries
        .iter()
        .filter(|it| it.kind == EntryKind::Folder);
    std::iter::once(Path::new(".")).chain(folders.map(|it| it.path.as_path()))
}

impl Destination {
    /// Gives each folder its mode before anything is put into it, but lets its owner write for now.
    pub(super) fn open_folders(&mut self, tree: &Tree) -> Result<()> {
        for path in folders(tree) {
            let original = mode_of(&self.source.join(path))?;
            let to = PathBuf::from_iter(self.root.join(path).components());
            let record = format!("mode {original:o}");
            let mode = match (mode_of(&to), self.copies.get(path)) {
                (Ok(own), Some(earlier)) if earlier == record => own,
                // An existing folder only loses the group and other permissions that the original
                // lacks.
                (Ok(own), None) => own & (original | !GROUP_AND_OTHERS),
                _ => original,
            };
            self.copies.set(path, record);
            // A link that is in the way is reported with the files below it.
            if self.writes && resolve(&to) == to {
                fs::create_dir_all(&to).with_context(|| to.display().to_string())?;
                set_mode(&to, mode | OWNER)?;
                self.folder_modes.push((to, mode));
            }
        }
        Ok(())
    }

    pub(super) fn close_folders(&self) -> Result<()> {
        let mut deepest_first = self.folder_modes.iter().rev();
        deepest_first.try_for_each(|(folder, mode)| set_mode(folder, *mode))
    }

    /// Puts an entry of the source here, with `text` in place of its contents if that is given.
    pub fn copy_entry(&self, entry: &TreeEntry, text: Option<&[u8]>) -> Result<()> {
        let (path, to) = (&entry.path, self.root.join(&entry.path));
        match &entry.kind {
            _ if text.is_none() && !self.is_copy() => Ok(()),
            EntryKind::Folder => Ok(()),
            EntryKind::Link(target) => self.update(path, digest_of_link(target), |_| {
                self.change(path, || {
                    let link =
                        tempfile::Builder::new().make_in(self.staging(), |it| symlink(target, it));
                    Ok(link?.persist(to)?)
                })
            }),
            EntryKind::File => {
                let from = self.source.join(path);
                let metadata = from.metadata()?;
                let contents = || -> io::Result<Box<dyn Read>> {
                    Ok(match text {
                        Some(text) => Box::new(text),
                        None => Box::new(File::open(&from)?),
                    })
                };
                self.update(path, digest(contents()?)?, |is_first| {
                    // A first copy keeps its time, so that `make` takes the same steps as in the source.
                    let time = metadata.modified().ok();
                    let time = time.filter(|_| is_first && text.is_none());
                    // A copy is ours, and a program in it must not run with our rights.
                    let mode = metadata.mode() & !if self.is_copy() { SET_ID } else { 0 };
                    self.replace(path, contents()?, Permissions::from_mode(mode), time)
                })?;
                self.follow_mode(path, metadata.mode())
            }
        }
    }

    /// Removes from a copy the group and other permissions that `original` lacks, and copies its
    /// execute bits.
    fn follow_mode(&self, path: &Path, original: u32) -> Result<()> {
        let to = self.root.join(path);
        let Some(found) = (to.symlink_metadata().ok()).filter(|it| it.is_file()) else {
            return Ok(());
        };
        let own = found.mode() & 0o7777;
        let readers_may_run = (own & READ) >> 2;
        let mode = own & (original | !GROUP_AND_OTHERS) | original & readers_may_run;
        match self.is_copy() && mode != own {
            true => self.change(path, || {
                fs::set_permissions(&to, Permissions::from_mode(mode))
            }),
            false => Ok(()),
        }
    }

    /// Calls `write` if what is at `path` does not have the digest `new`, and is not the user's work.
    /// Its argument tells whether nothing was ever there.
    fn update(
        &self,
        path: &Path,
        new: String,
        write: impl FnOnce(bool) -> Result<()>,
    ) -> Result<()> {
        let to = self.root.join(path);
        let (old, written) = (digest_at(&to, digest), self.copies.get(path));
        if old.as_ref() != Some(&new) {
            let was_generated = || digest_of_text_at(&to) == self.generated.get(path);
            let is_edited = self.is_copy() && old.is_some() && old != written && !was_generated();
            if is_edited && !self.overwrites_edits {
                // A changed file that is not C may just be an object that was rebuilt.
                let is_code = path.extension().is_some_and(|it| it == "c" || it == "h");
                if !is_code && written == Some(new) {
                    return Ok(());
                }
                bail!(
                    "{} has been edited, and is not overwritten; convert that tree with \
                     `--in-place`, or pass `--allow-dirty`",
                    to.display()
                );
            }
            write(old.is_none() && written.is_none())?;
        }
        self.copies.set(path, new);
        Ok(())
    }

    /// Removes the copies whose originals have been deleted, unless they were edited.
    pub(super) fn remove_copies_of_what_is_gone(&self, tree: &Tree) -> Result<()> {
        let name = |path: &Path| PathBuf::from(path.display().to_string());
        let entries = tree.entries.iter().map(|it| it.path.as_path());
        let names = BTreeSet::from_iter(entries.chain(folders(tree)).map(name));
        for path in self.copies.paths().iter().filter(|it| !names.contains(*it)) {
            let original = self.source.join(path).symlink_metadata();
            if original.is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied) {
                continue;
            }
            let is_untouched = digest_at(&self.root.join(path), digest) == self.copies.get(path);
            if path.is_relative() && is_untouched {
                self.remove(path)?;
            }
            self.copies.forget(path);
        }
        Ok(())
    }
}
