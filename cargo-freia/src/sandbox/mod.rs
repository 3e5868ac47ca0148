//! Runs commands so that the kernel keeps them from changing the user's files.
//!
//! What they write lands in a [`Layer`], a private folder that is laid out like the root folder.
//! Where the system allows a mount namespace, the layer is overlaid on all files. Elsewhere commands
//! work in the layer's copy of one folder, and Landlock refuses what they write outside it.

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod kernel;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod kernel;
mod layer;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use kernel::Confinement;
pub use kernel::hold_namespace;
use layer::Layer;
pub use layer::{Replacement, SandboxChanges};

/// The hidden subcommand that calls [`hold_namespace`].
pub const HOLDER: &str = "__hold-namespace";

/// The variable to set for a confined compiler: ccache fails where it cannot write to its cache.
pub const NO_CCACHE: &str = "CCACHE_DISABLE";

/// A temporary folder that commands in a sandbox can really write to. It has room for one sandbox
/// at a time, so that every run sees the same paths.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = fs::canonicalize(env::temp_dir())
            .and_then(|folder| TempDir::with_prefix_in("freia-", folder));
        folder.map(Self).context("cannot create a folder in TMPDIR")
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

/// How a sandbox starts.
#[derive(Default)]
pub struct Setup {
    /// The folders that commands are expected to write to, without links in their paths.
    pub folders: Vec<PathBuf>,
    pub replacements: Vec<Replacement>,
    /// Commands reach no server, such as Docker's or SSH's, that could change files for them.
    pub is_offline: bool,
}

pub struct Sandbox {
    confinement: Confinement,
    layer: Layer,
}

impl Sandbox {
    /// Fails, with the reasons, if the system can enforce nothing.
    pub fn new(scratch: &Scratch, setup: &Setup) -> Result<Self> {
        let with = |confine: fn(&mut Layer, &Setup) -> Result<Confinement>| {
            let mut layer = Layer::new(scratch.path())?;
            let confinement = confine(&mut layer, setup)?;
            anyhow::Ok(Self { confinement, layer })
        };
        with(Confinement::overlay).or_else(|first| match with(Confinement::copy) {
            Err(second) => bail!(
                "this system cannot keep a program from changing your files: it gives no overlay \
                 in a mount namespace ({first:#}), and no Landlock ({second:#})"
            ),
            sandbox => sandbox,
        })
    }

    /// Whether commands can write anywhere, rather than only in a copy of the setup's folders.
    pub fn is_overlay(&self) -> bool {
        self.confinement.is_overlay()
    }

    /// What commands must put before an absolute path to reach the layer.
    pub fn prefix(&self) -> &OsStr {
        match self.is_overlay() {
            true => OsStr::new(""),
            false => self.layer.root.as_os_str(),
        }
    }

    /// The path by which commands reach the layer's version of the absolute `path`.
    pub fn inside(&self, path: &Path) -> PathBuf {
        match self.is_overlay() {
            true => path.to_owned(),
            false => self.layer.path_of(path),
        }
    }

    /// The reverse of [`Self::inside`].
    pub fn outside(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path.strip_prefix(&self.layer.root).unwrap_or(path))
    }

    /// Where commands can read the user's files as they are, if the layer is overlaid on them.
    pub fn originals(&self) -> Option<PathBuf> {
        self.is_overlay().then(|| self.layer.originals())
    }

    /// A confined command that runs in `folder`, which is a path from [`Self::inside`].
    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> io::Result<Command> {
        let mut command = Command::new(program);
        command.env("PWD", folder);
        if !self.is_overlay() {
            command.env("TMPDIR", self.inside(self.layer.temporary_folder()));
        }
        self.confinement.apply(&mut command, folder)?;
        Ok(command)
    }

    /// What the commands have done. The files that they wrote are moved into `keep`.
    pub fn finish(self, keep: &Path) -> io::Result<SandboxChanges> {
        drop(self.confinement);
        self.layer.take_changes(keep)
    }
}

/// Lets us list and empty `folder` and those below it, whatever modes a command has given them.
fn unlock(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|it| it.is_dir()) {
            unlock(&entry.path());
        }
    }
}
