//! The files that a conversion generates. Users edit these too, and no edit is lost.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail};

use super::Destination;
use crate::convert::SUPPORT;
use crate::convert::ledger::{digest_of_text, digest_of_text_at, locked};
use crate::convert::report::ConversionReport;

/// Where in the support folder a file goes that has to make way, but may hold the user's work.
const REPLACED: &str = "replaced";

/// How a generated file on disk relates to its new contents.
#[derive(PartialEq)]
pub enum FileState {
    Current,
    /// Absent, or as an earlier conversion wrote it.
    Outdated,
    /// Edited by the user, while what we generate has not changed.
    Customised,
    /// Edited by the user, and what we generate has changed too.
    Conflicting,
    /// It differs, and the ledger has no record to tell who wrote it.
    Unknown,
}

impl Destination {
    pub fn state(&self, path: &Path, contents: &[u8]) -> FileState {
        let new = digest_of_text(contents);
        match (
            digest_of_text_at(&self.root.join(path)),
            self.generated.get(path),
        ) {
            (Some(old), _) if old == new => FileState::Current,
            (None, _) => FileState::Outdated,
            (Some(old), Some(written)) if old == written => FileState::Outdated,
            (_, Some(written)) if written == new => FileState::Customised,
            (_, Some(_)) => FileState::Conflicting,
            (_, None) => FileState::Unknown,
        }
    }

    /// Fails if [`Self::generate`] would.
    pub fn require_no_conflict(&self, path: &Path, contents: &[u8]) -> Result<()> {
        if !self.overwrites_edits && self.state(path, contents) == FileState::Conflicting {
            bail!(
                "{} has been edited, and has to change; pass `--allow-dirty` to move it to \
                 {SUPPORT}/{REPLACED} and write a new one",
                self.root.join(path).display()
            );
        }
        Ok(())
    }

    /// Writes a file of our own. Tells whether that changes it.
    pub fn generate(&self, path: &Path, contents: &[u8]) -> Result<bool> {
        self.require_no_conflict(path, contents)?;
        let changes = match self.state(path, contents) {
            FileState::Current => false,
            // For `--in-place`, `--allow-dirty` is about Git's status, and does not permit losing
            // an edit.
            FileState::Customised if !self.overwrites_edits || !self.is_copy() => false,
            FileState::Outdated => true,
            _ => self.set_aside(path).map(|()| true)?,
        };
        if changes {
            self.overwrite(path, contents)?;
        }
        self.generated.set(path, digest_of_text(contents));
        Ok(changes)
    }

    /// Writes a file whose old contents have been read, and are carried on in the new.
    pub fn overwrite(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let to = self.root.join(path);
        if digest_of_text_at(&to) == Some(digest_of_text(contents)) {
            return Ok(());
        }
        let is_script = contents.starts_with(b"#!");
        let usual = Permissions::from_mode(if is_script { 0o755 } else { 0o644 });
        let permissions = to.metadata().map_or(usual, |old| old.permissions());
        self.replace(path, contents, permissions, None)
    }

    /// Takes away a file of our own that is no longer needed.
    pub fn remove_generated(&self, path: &Path) -> Result<()> {
        match digest_of_text_at(&self.root.join(path)) {
            None => {}
            found if found == self.generated.get(path) => self.remove(path)?,
            _ => self.set_aside(path)?,
        }
        self.generated.forget(path);
        Ok(())
    }

    fn set_aside(&self, path: &Path) -> Result<()> {
        let inside = path.strip_prefix(SUPPORT).unwrap_or(path);
        let name = self.root.join(SUPPORT).join(REPLACED).join(inside);
        let mut names = (1_u32..).map(|number| name.with_added_extension(format!("{number}.old")));
        let free = names.find(|name| name.symlink_metadata().is_err());
        let to = free.unwrap_or_default();
        *locked(&self.set_aside) += 1;
        self.change(path, || {
            fs::create_dir_all(to.with_file_name(""))?;
            fs::rename(self.root.join(path), to)
        })
    }

    pub(super) fn tell_of_files_set_aside(&self, report: &mut ConversionReport) {
        let count = *locked(&self.set_aside);
        if self.writes && count > 0 {
            let files = freia_graph::words::counted(count, "file");
            report.warn(
                &Path::new(SUPPORT).join(REPLACED),
                format!(
                    "it holds {files} that had to make way, in case you had edited any; carry \
                     your edits over, and delete it"
                ),
            );
        }
    }
}
