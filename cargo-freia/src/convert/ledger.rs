//! What a conversion has written, so that the next can tell it from the user's edits.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::SUPPORT;
use super::settings::read_json;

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

/// Leaves out carriage returns, which a checkout may have added.
pub fn digest_of_text(text: &[u8]) -> String {
    let text = Vec::from_iter(text.iter().copied().filter(|&byte| byte != b'\r'));
    digest(&text[..]).unwrap_or_default()
}

pub fn digest_of_link(target: &Path) -> String {
    format!("link to {}", target.display())
}

/// `None` only if there is nothing at `path`. What cannot be read equals no other digest.
pub fn digest_at(path: &Path, of_file: fn(File) -> io::Result<String>) -> Option<String> {
    match (fs::read_link(path), File::open(path).and_then(of_file)) {
        (Ok(target), _) => Some(digest_of_link(&target)),
        (_, Err(cause)) if cause.kind() == ErrorKind::NotFound => None,
        (_, digest) => Some(digest.unwrap_or_else(|_| "unreadable".into())),
    }
}

pub fn digest_of_text_at(path: &Path) -> Option<String> {
    digest_at(path, |mut file| {
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        Ok(digest_of_text(&text))
    })
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A digest for each path in a tree. Users commit it, so every later release must read it.
pub struct Ledger {
    /// From the top of the tree.
    pub file: PathBuf,
    records: Mutex<BTreeMap<String, String>>,
}

impl Ledger {
    /// The ledger of the files and links that were copied from another tree, and of its folders'
    /// modes.
    pub fn of_copies(tree: &Path) -> Self {
        Self::read(tree, "copied.json")
    }

    /// The ledger of the files that a conversion generated.
    pub fn of_generated(tree: &Path) -> Self {
        Self::read(tree, "generated.json")
    }

    /// Without records nothing counts as ours, so a damaged ledger loses no work.
    fn read(tree: &Path, name: &str) -> Self {
        let file = Path::new(SUPPORT).join(name);
        let text = read_json(&tree.join(&file)).unwrap_or_default();
        let records = Mutex::new(serde_json::from_str(&text).unwrap_or_default());
        Self { file, records }
    }

    pub fn get(&self, path: &Path) -> Option<String> {
        locked(&self.records).get(&*path.to_string_lossy()).cloned()
    }

    pub fn set(&self, path: &Path, digest: String) {
        locked(&self.records).insert(path.to_string_lossy().into(), digest);
    }

    pub fn forget(&self, path: &Path) {
        locked(&self.records).remove(&*path.to_string_lossy());
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        locked(&self.records).keys().map(PathBuf::from).collect()
    }

    pub fn text(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(&*locked(&self.records))? + "\n")
    }
}
