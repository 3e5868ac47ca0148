//! The tree that is written. Each file appears whole or not at all, and only if it differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use super::SUPPORT;
use super::settings::read_json;
use super::tree::{Entry, Kind, Tree, resolve};

const LEDGER: &str = "copied.json";
/// Where files are until they are whole.
const STAGING: &str = "build/partial";

/// FNV-1a, which unlike the standard library's hash is the same in every release.
struct Digest(u64);

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn digest(mut contents: impl Read) -> io::Result<String> {
    let mut digest = Digest(0xcbf2_9ce4_8422_2325);
    io::copy(&mut contents, &mut digest)?;
    Ok(format!("{:016x}", digest.0))
}

pub struct Destination {
    pub root: PathBuf,
    /// The tree that is read, which may be this one.
    source: PathBuf,
    /// If not, what would change is only listed.
    writes: bool,
    overwrites_edits: bool,
    /// What each file of a copy held when it was written.
    ledger: Mutex<BTreeMap<String, String>>,
    changed: Mutex<BTreeSet<PathBuf>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Destination {
    pub fn open(
        root: PathBuf,
        source: &Path,
        writes: bool,
        overwrites_edits: bool,
    ) -> Result<Self> {
        let support = root.join(SUPPORT);
        let ledger = read_json(&support.join(LEDGER)).ok();
        let ledger = ledger.and_then(|text| serde_json::from_str(&text).ok());
        if writes {
            let staging = support.join(STAGING);
            let _ = fs::remove_dir_all(&staging);
            fs::create_dir_all(&staging).with_context(|| staging.display().to_string())?;
        }
        Ok(Destination {
            root,
            source: source.to_owned(),
            writes,
            overwrites_edits,
            ledger: Mutex::new(ledger.unwrap_or_default()),
            changed: Mutex::default(),
        })
    }

    pub fn is_copy(&self) -> bool {
        self.root != self.source
    }

    /// Writes a file of our own. Tells whether that changes it.
    pub fn generate(&self, path: &Path, contents: &[u8]) -> Result<bool> {
        let differs = !fs::read(self.root.join(path)).is_ok_and(|old| old == contents);
        if differs {
            let mode = if contents.starts_with(b"#!") {
                0o755
            } else {
                0o644
            };
            self.replace(path, contents, Permissions::from_mode(mode), None)?;
        }
        Ok(differs)
    }

    /// Puts an entry of the source here, with `text` in place of its contents if that is given.
    pub fn carry(&self, entry: &Entry, text: Option<&[u8]>) -> Result<()> {
        let (path, to) = (&entry.path, self.root.join(&entry.path));
        let name = || to.display().to_string();
        match &entry.kind {
            _ if text.is_none() && !self.is_copy() => Ok(()),
            Kind::Folder if self.writes => fs::create_dir_all(&to).with_context(name),
            Kind::Folder => Ok(()),
            Kind::Link(target) if fs::read_link(&to).is_ok_and(|old| old == *target) => Ok(()),
            Kind::Link(target) => self.change(path, || {
                if to.is_symlink() {
                    fs::remove_file(&to)?;
                }
                symlink(target, &to)
            }),
            Kind::File => self.carry_file(path, text),
        }
    }

    fn carry_file(&self, path: &Path, text: Option<&[u8]>) -> Result<()> {
        let from = self.source.join(path);
        let metadata = from.metadata()?;
        let contents = || -> io::Result<Box<dyn Read>> {
            Ok(match text {
                Some(text) => Box::new(text),
                None => Box::new(File::open(&from)?),
            })
        };
        let (new, old) = (digest(contents()?)?, self.digest_of(path));
        let key = path.display().to_string();
        let written = locked(&self.ledger).get(&key).cloned();
        let is_edited = self.is_copy() && old.is_some() && old != written;
        if old.as_ref() != Some(&new) {
            let is_code = path.extension().is_some_and(|it| it == "c" || it == "h");
            if is_edited && !self.overwrites_edits {
                // Such as an object that has been built again.
                if !is_code && written == Some(new) {
                    return Ok(());
                }
                bail!(
                    "{} has been edited, and is not overwritten; convert that tree with \
                     `--in-place`, or pass `--allow-dirty`",
                    self.root.join(path).display()
                );
            }
            // A first copy keeps its time, so that `make` takes the same steps as in the source.
            let is_first_copy = old.is_none() && written.is_none() && text.is_none();
            let time = metadata.modified().ok().filter(|_| is_first_copy);
            self.replace(path, contents()?, metadata.permissions(), time)?;
        }
        locked(&self.ledger).insert(key, new);
        Ok(())
    }

    fn digest_of(&self, path: &Path) -> Option<String> {
        File::open(self.root.join(path)).and_then(digest).ok()
    }

    /// Has `make` compile a file again.
    pub fn touch(&self, path: &Path) -> Result<()> {
        let touch = || File::open(self.root.join(path))?.set_modified(SystemTime::now());
        self.change(path, touch)
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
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
            let mut partial = NamedTempFile::new_in(self.root.join(SUPPORT).join(STAGING))?;
            io::copy(&mut contents, partial.as_file_mut())?;
            let file = partial.as_file();
            file.set_permissions(permissions)?;
            time.map_or(Ok(()), |time| file.set_modified(time))?;
            // Some file systems tell of a full disk only now.
            if !self.is_copy() {
                file.sync_all()?;
            }
            partial.persist(self.root.join(path))?;
            Ok(())
        })
    }

    /// Removes the untouched copies of files that have left the tree. Returns all that changed.
    pub fn close(self, tree: &Tree) -> Result<BTreeSet<PathBuf>> {
        if self.is_copy() {
            let mut ledger = std::mem::take(&mut *locked(&self.ledger));
            let names = tree.entries.iter().map(|it| it.path.display().to_string());
            let names = BTreeSet::from_iter(names);
            let is_gone = |path: &String, _: &mut String| !names.contains(path);
            let gone = Vec::from_iter(ledger.extract_if(.., is_gone));
            for (path, written) in gone {
                let path = Path::new(&path);
                if path.is_relative() && self.digest_of(path) == Some(written) {
                    self.remove(path)?;
                }
            }
            let text = serde_json::to_string_pretty(&ledger)? + "\n";
            self.generate(&Path::new(SUPPORT).join(LEDGER), text.as_bytes())?;
        }
        Ok(std::mem::take(&mut *locked(&self.changed)))
    }
}
