//! The two ways in which Linux confines a command.

mod copy;
mod mounts;
mod namespace;
mod restrictions;

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

use super::{Layer, Setup};
use namespace::MountNamespace;
pub use namespace::hold_namespace;
use restrictions::Restrictions;

pub struct Confinement {
    namespace: Option<Arc<MountNamespace>>,
    restrictions: Restrictions,
}

impl Confinement {
    /// Commands see all files where they are, and may change them, in the layer only.
    pub fn overlay(layer: &mut Layer, setup: &Setup) -> Result<Self> {
        let namespace = MountNamespace::new(|| mounts::plan(layer, setup))?;
        // A file that is already open, as the standard input, could be opened again to write.
        let restrictions = Restrictions::on_contents(&layer.scratch).unwrap_or_default();
        Ok(Self {
            namespace: Some(Arc::new(namespace)),
            restrictions: restrictions.offline_if(setup.is_offline)?,
        })
    }

    /// Commands work in copies of the setup's folders, and can only read the rest.
    pub fn copy(layer: &mut Layer, setup: &Setup) -> Result<Self> {
        let restrictions = Restrictions::on_contents_and_metadata(&layer.scratch)?;
        copy::fill(layer, setup)?;
        Ok(Self {
            namespace: None,
            restrictions: restrictions.offline_if(setup.is_offline)?,
        })
    }

    pub fn is_overlay(&self) -> bool {
        self.namespace.is_some()
    }

    /// `command` can then be started once.
    pub fn apply(&self, command: &mut Command, folder: &Path) -> io::Result<()> {
        let namespace = self.namespace.clone();
        let mut restrictions = Some(self.restrictions.try_clone()?);
        let folder = CString::new(folder.as_os_str().as_bytes())?;
        let confine = move || {
            if let Some(namespace) = &namespace {
                namespace.enter()?;
            }
            rustix::process::chdir(folder.as_c_str())?;
            let restrictions = restrictions.take().ok_or(io::ErrorKind::Unsupported)?;
            restrictions.enforce()
        };
        // SAFETY: the closure only makes system calls, on values that were prepared before the fork.
        unsafe { command.pre_exec(confine) };
        Ok(())
    }
}

/// Whether a folder of an overlay's layer hides the original's entries.
pub fn is_opaque(folder: &Path) -> bool {
    let mut value = [0_u8];
    rustix::fs::lgetxattr(folder, "user.overlay.opaque", &mut value[..]).is_ok() && value == *b"y"
}
