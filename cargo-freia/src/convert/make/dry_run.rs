//! A sandbox to run `make -n` in, since that still runs `$(shell …)`, recipes that call `$(MAKE)`,
//! and those that remake included files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Result;
use freia_build::internal::NESTING_VARIABLE;
use freia_templates::convert::LAUNCHING;

use crate::convert::tree::{EntryKind, Tree, TreeEntry};
use crate::convert::{SUPPORT, makefiles};
use crate::sandbox::{Replacement, Sandbox, Scratch, Setup};

/// Larger files are not makefiles.
const LARGEST_MAKEFILE: u64 = 1 << 20;
/// With this, Make does not say where its commands run.
const HIDES_FOLDERS: &str = "--no-print-directory";

pub struct DryRunSandbox {
    /// The tree, as commands name it.
    pub root: PathBuf,
    sandbox: Sandbox,
}

impl DryRunSandbox {
    /// It has the makefiles of a converted tree, and every C file is newer than its object.
    pub fn of(tree: &Tree, scratch: &Scratch) -> Result<Self> {
        let support = LAUNCHING.iter();
        let support = support.map(|&(name, text)| (Path::new(SUPPORT).join(name), text.into()));
        let ours = support.chain(makefiles::beside_users(tree));
        let ours = ours.map(|(path, text)| Replacement {
            path: tree.root.join(path),
            contents: text.into_bytes(),
            modified: SystemTime::now(),
        });
        let theirs = tree.entries.iter().filter_map(|it| replacement(tree, it));
        let setup = Setup {
            folders: vec![tree.root.clone()],
            replacements: ours.chain(theirs).collect(),
            is_offline: true,
        };
        let sandbox = Sandbox::new(scratch, &setup)?;
        let root = sandbox.inside(&tree.root);
        Ok(DryRunSandbox { root, sandbox })
    }

    pub fn command(&self, program: &str, folder: &Path) -> io::Result<Command> {
        let mut command = self.sandbox.command(program, folder)?;
        command.env_remove("MAKEFLAGS").env_remove("MFLAGS");
        // The launcher then only starts the compiler.
        command.env(NESTING_VARIABLE, "1").env("LC_ALL", "C");
        Ok(command)
    }

    /// `text` with the paths that hold outside the sandbox.
    pub fn in_original(&self, text: &str) -> String {
        text.replace(&*self.sandbox.prefix().to_string_lossy(), "")
    }
}

/// The version of a file that `make -n` should see, if it differs. Read errors are reported later,
/// when the file is converted.
fn replacement(tree: &Tree, entry: &TreeEntry) -> Option<Replacement> {
    let path = tree.root.join(&entry.path);
    let metadata = path
        .metadata()
        .ok()
        .filter(|_| entry.kind == EntryKind::File)?;
    let (contents, modified) = if entry.is_c() {
        (fs::read(&path).ok()?, SystemTime::now())
    } else {
        let hooked = makefiles::hooked(tree, entry);
        let is_hooked = hooked.is_some();
        let is_small = metadata.len() <= LARGEST_MAKEFILE;
        let mut text = hooked.or_else(|| is_small.then(|| fs::read(&path).ok())?)?;
        let hides_folders = String::from_utf8_lossy(&text).contains(HIDES_FOLDERS);
        for at in 0..if hides_folders { text.len() } else { 0 } {
            if text[at..].starts_with(HIDES_FOLDERS.as_bytes()) {
                text[at..][..HIDES_FOLDERS.len()].fill(b' ');
            }
        }
        (is_hooked || hides_folders).then_some((text, metadata.modified().ok()?))?
    };
    Some(Replacement {
        path,
        contents,
        modified,
    })
}
