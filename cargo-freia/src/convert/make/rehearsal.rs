//! A temporary copy of the tree to run `make -n` in, since that still runs `$(shell …)`, recipes
//! that call `$(MAKE)`, and those that remake included files.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use freia_build::internal::NESTING_VARIABLE;
use freia_templates::convert::LAUNCHING;
use tempfile::TempDir;

use crate::convert::tree::{Kind, Tree, resolve};
use crate::convert::{SUPPORT, makefiles};

/// Larger files are data, and are empty in the copy.
const LARGEST_COPY: u64 = 4 << 20;
/// With this, Make does not say where its commands run.
const HIDES_FOLDERS: &[u8] = b"--no-print-directory";

pub struct Rehearsal {
    /// The copy, which is `top` followed by the original's own path.
    pub root: PathBuf,
    top: PathBuf,
    original: PathBuf,
    _folder: TempDir,
}

impl Rehearsal {
    /// It has the makefiles of a converted tree, and every C file is newer than its object.
    pub fn of(tree: &Tree) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let top = folder.path().canonicalize()?;
        let copy = Rehearsal {
            root: top.join(tree.root.strip_prefix("/").unwrap_or(&tree.root)),
            top,
            original: tree.root.clone(),
            _folder: folder,
        };
        fs::create_dir_all(copy.root.join(SUPPORT))?;
        for (name, text) in LAUNCHING {
            fs::write(copy.root.join(SUPPORT).join(name), text)?;
        }
        for entry in &tree.entries {
            let (from, to) = (tree.root.join(&entry.path), copy.root.join(&entry.path));
            match &entry.kind {
                Kind::Folder => fs::create_dir(to)?,
                Kind::Link(target) => std::os::unix::fs::symlink(target, to)?,
                // One that cannot be read is reported in its turn.
                Kind::File if File::open(&from).is_err() => {}
                Kind::File => copy.copy_file(&from, &to, makefiles::hooked(tree, entry))?,
            }
        }
        for (path, text) in makefiles::beside_users(tree) {
            fs::write(copy.root.join(path), text)?;
        }
        Ok(copy)
    }

    fn copy_file(&self, from: &Path, to: &Path, text: Option<Vec<u8>>) -> io::Result<()> {
        let (metadata, mut file) = (from.metadata()?, File::create(to)?);
        if metadata.len() <= LARGEST_COPY {
            let text = text.map_or_else(|| fs::read(from), Ok)?;
            let is_text = !text.contains(&0);
            file.write_all(&if is_text { self.diverted(&text) } else { text })?;
        }
        file.set_permissions(metadata.permissions())?;
        file.set_modified(match from.extension().is_some_and(|it| it == "c") {
            true => SystemTime::now(),
            false => metadata.modified()?,
        })
    }

    /// Copies a file that lies outside the tree, such as `../rules.mk`. False if that is no news.
    pub fn fetch(&self, missing: &Path) -> bool {
        let to = resolve(missing);
        let Ok(from) = to.strip_prefix(&self.top).map(|it| Path::new("/").join(it)) else {
            return false;
        };
        let copy = || {
            fs::create_dir_all(to.with_file_name(""))?;
            self.copy_file(&from, &to, None)
        };
        from.is_file() && !to.exists() && copy().is_ok()
    }

    /// A command whose environment knows only the copy.
    pub fn command(&self, program: &str, folder: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, value) in env::vars_os() {
            command.env(name, OsString::from_vec(self.diverted(&value.into_vec())));
        }
        command.current_dir(folder).env("PWD", folder);
        command.env_remove("MAKEFLAGS").env_remove("MFLAGS");
        // The launcher then only starts the compiler.
        command.env(NESTING_VARIABLE, "1").env("LC_ALL", "C");
        command
    }

    /// `text` with the paths of the original in place of the copy's.
    pub fn in_original(&self, text: &str) -> String {
        text.replace(&*self.top.to_string_lossy(), "")
    }

    /// `text` with the copy in place of each absolute path that is, or may be used to spell, the
    /// original's, and without [`HIDES_FOLDERS`].
    fn diverted(&self, text: &[u8]) -> Vec<u8> {
        let is_apart = |byte: &u8| b" \t\r\n=:;,'\"()".contains(byte);
        let names_original = |rest: &[u8]| {
            self.original.ancestors().enumerate().any(|(up, folder)| {
                let after = rest.strip_prefix(folder.as_os_str().as_encoded_bytes());
                let is_shared = ["/", "/usr", "/usr/local", "/opt"].map(Path::new);
                after.is_some_and(|after| {
                    let inside = after.strip_prefix(b"/");
                    let is_whole = inside.unwrap_or(after).first().is_none_or(is_apart);
                    (is_whole || (up == 0 && inside.is_some())) && !is_shared.contains(&folder)
                })
            })
        };
        let mut diverted = Vec::with_capacity(text.len());
        let mut bytes = text.iter().enumerate();
        while let Some((at, &byte)) = bytes.next() {
            if byte == b'-' && text[at..].starts_with(HIDES_FOLDERS) {
                bytes.nth(HIDES_FOLDERS.len() - 2);
                continue;
            }
            let starts_path = || match &text[..at] {
                [.., b'-', b'I' | b'L' | b'C' | b'o'] | [] => true,
                [.., last] => *last != b')' && (is_apart(last) || *last == b'>'),
            };
            if byte == b'/' && starts_path() && names_original(&text[at..]) {
                diverted.extend(self.top.as_os_str().as_encoded_bytes());
            }
            diverted.push(byte);
        }
        diverted
    }
}
