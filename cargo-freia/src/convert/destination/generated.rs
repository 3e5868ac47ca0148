//! The files that a conversion makes up. Users edit these too, and no edit is lost.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail};

use super::Destination;
use crate::convert::SUPPORT;
use crate::convert::ledger::{digest_of_text, digest_of_text_at, locked};
use crate::convert::report::Report;

/// Where in the support folder a file goes that has to make way, but may hold the user's work.
const REPLACED: &str = "replaced";

/// How a file stands to the contents that it is to have.
#[derive(PartialEq)]
pub enum Standing {
    Current,
    /// Absent, or as an earlier conversion wrote it.
    Outdated,
    /// Edited, from the very contents that it is to have.
    Customised,
    /// Edited, from other contents.
    Conflicting,
    /// Other contents, and no record that could tell whose.
    Unknown,
}

impl Destination {
    pub fn standing(&self, path: &Path, contents: &[u8]) -> Standing {
        let new = digest_of_text(contents);
        match (
            digest_of_text_at(&self.root.join(path)),
            self.generated.get(path),
        ) {
            (Some(old), _) if old == new => Standing::Current,
            (None, _) => Standing::Outdated,
            (Some(old), Some(written)) if old == written => Standing::Outdated,
            (_, Some(written)) if written == new => Standing::Customised,
            (_, Some(_)) => Standing::Conflicting,
            (_, None) => Standing::Unknown,
        }
    }

    /// Fails if [`Self::generate`] would.
    pub fn require_no_conflict(&self, path: &Path, contents: &[u8]) -> Result<()> {
        if !self.overwrites_edits && self.standing(path, contents) == Standing::Conflicting {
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
        let changes = match self.standing(path, contents) {
            Standing::Current => false,
            // In place, the flag speaks of Git's view of the sources.
            Standing::Customised if !self.overwrites_edits || !self.is_copy() => false,
            Standing::Outdated => true,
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
    pub fn retire(&self, path: &Path) -> Result<()> {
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

    pub(super) fn tell_of_files_set_aside(&self, report: &mut Report) {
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
