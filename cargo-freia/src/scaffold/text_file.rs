//! A user's text file, which an edit must leave as it was saved.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct TextFile {
    pub path: PathBuf,
    /// Without a byte order mark, and with lines that end in `\n`.
    pub text: String,
    has_mark: bool,
    has_crlf: bool,
}

impl TextFile {
    pub fn read(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let saved = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let text = saved.strip_prefix(BYTE_ORDER_MARK);
        Ok(Self {
            path,
            text: text.unwrap_or(&saved).replace("\r\n", "\n"),
            has_mark: text.is_some(),
            has_crlf: 2 * saved.matches("\r\n").count() > saved.matches('\n').count(),
        })
    }

    /// Puts `text` in the file's place, all at once or not at all.
    pub fn replace(&self, text: &str) -> Result<()> {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        let newline = if self.has_crlf { "\r\n" } else { "\n" };
        let replace = || {
            let real = self.path.canonicalize()?;
            let old = real.metadata()?;
            let permissions = old.permissions();
            ensure!(!permissions.readonly(), "it is read-only");
            let mut file = NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
            write!(file, "{mark}{}", text.replace('\n', newline))?;
            // As far as we may: only root can give a file away.
            let _ = fchown(&file, None, Some(old.gid()));
            let _ = fchown(&file, Some(old.uid()), None);
            file.as_file().set_permissions(permissions)?;
            file.as_file().sync_all()?;
            file.persist(&real)?;
            Ok(())
        };
        replace().with_context(|| format!("cannot change {}", self.path.display()))
    }
}

/// Writes a file of our own, and the folders above it.
pub(super) fn create(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}
