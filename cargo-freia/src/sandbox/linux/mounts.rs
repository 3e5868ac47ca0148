//! The mounts that make a layer look like the root folder.
//!
//! An overlay does not reach into the mounts below it, and an ordinary user may not make one over a
//! folder that has any. So such a folder is rebuilt in the layer, with a mount for each entry.

use std::collections::BTreeSet;
use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileTypeExt as _;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use serde::{Deserialize, Serialize};
use walkdir::os::unix::FileTypeExt as _;

use crate::sandbox::{Layer, Replacement, Setup};

const ATTRIBUTE_READ_ONLY: u64 = 1;
const ATTRIBUTE_NO_DEVICES: u64 = 4;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum MountKind {
    /// If that is refused, as for some file systems, the folder is read-only unless it is `needed`.
    Overlay { needed: bool },
    /// Files cannot be written, but devices, pipes and sockets still work.
    ReadOnly,
    /// Read-only, and devices cannot be opened.
    Closed,
    /// The kernel's own folders.
    Unchanged,
}

/// Paths are `OsString`s, which JSON can hold in any encoding.
#[derive(Serialize, Deserialize)]
pub struct MountPlan {
    pub root: OsString,
    home: OsString,
    scratch: OsString,
    originals: OsString,
    mounts: Vec<(OsString, MountKind)>,
}

pub fn plan(layer: &mut Layer, setup: &Setup) -> Result<MountPlan> {
    // An ordinary user's overlay cannot take another user's folder into the layer by itself.
    let usual = [env::home_dir(), Some("/var/tmp".into())].into_iter();
    let usual = usual.filter_map(|it| it?.canonicalize().ok());
    let needed = [&setup.folders[..], std::slice::from_ref(&layer.scratch)].concat();
    for folder in usual.chain(needed.iter().cloned()) {
        layer.add_folder(&folder)?;
    }
    for file in &setup.replacements {
        layer.add_file(file)?;
    }
    let points = mount_points()?;
    let mut mounts = Vec::new();
    let mut pending = vec![PathBuf::from("/")];
    while let Some(folder) = pending.pop() {
        for (path, metadata) in layer.copy_entries(&folder, true)? {
            if metadata.is_dir() {
                layer.add_folder(&path)?;
            } else {
                layer.add_file(&Replacement {
                    path: path.clone(),
                    contents: Vec::new(),
                    modified: SystemTime::UNIX_EPOCH,
                })?;
            }
            let has_mounts = points.iter().any(|it| it.starts_with(&path) && *it != path);
            let needed = needed.iter().any(|it| it.starts_with(&path));
            let kind = match path.to_str() {
                Some("/proc" | "/sys") => MountKind::Unchanged,
                Some("/dev") => MountKind::ReadOnly,
                _ if path == layer.scratch => continue,
                _ if !metadata.is_dir() => MountKind::ReadOnly,
                _ if has_mounts && (needed || path.read_dir().is_ok()) => {
                    pending.push(path);
                    continue;
                }
                _ if has_mounts || (!needed && is_read_only(&path)) => MountKind::ReadOnly,
                _ => MountKind::Overlay { needed },
            };
            mounts.push((path, kind));
        }
    }
    if let Ok(shared_memory) = Path::new("/dev/shm").canonicalize()
        && shared_memory.starts_with("/dev")
    {
        layer.add_folder(&shared_memory)?;
        let needed = needed.iter().any(|it| it.starts_with(&shared_memory));
        mounts.push((shared_memory, MountKind::Overlay { needed }));
    }
    mounts.extend(sockets().into_iter().map(|it| (it, MountKind::ReadOnly)));
    mounts.extend(disks().map(|it| (it, MountKind::Closed)));
    Ok(MountPlan {
        root: layer.root.clone().into(),
        home: layer.home.clone().into(),
        scratch: layer.scratch.clone().into(),
        originals: layer.originals().into(),
        mounts: Vec::from_iter(mounts.into_iter().map(|(path, kind)| (path.into(), kind))),
    })
}

fn is_read_only(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).map_or(true, |it| it.f_flag.contains(StatVfsMountFlags::RDONLY))
}

fn mount_points() -> Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mounts").context("/proc/self/mounts")?;
    let lines = table.split(|&byte| byte == b'\n');
    let fields = lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(1));
    // A backslash starts a byte in three octal digits.
    let unescape = |field: &[u8]| {
        let mut parts = field.split(|&byte| byte == b'\\');
        let mut path = parts.next().unwrap_or_default().to_vec();
        for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
            path.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
            path.extend(rest);
        }
        PathBuf::from(OsString::from_vec(path))
    };
    Ok(fields.map(unescape).collect())
}

/// The sockets that servers listen on, which cannot be reached through an overlay.
fn sockets() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path_in = |line: &[u8]| {
        let start = line.iter().position(|&byte| byte == b'/')?;
        let path = fs::canonicalize(OsStr::from_bytes(&line[start..])).ok()?;
        (path.metadata().ok()?.file_type().is_socket()).then_some(path)
    };
    let lines = table.split(|&byte| byte == b'\n');
    lines.filter_map(path_in).collect()
}

/// The block devices, through which a command could still change files.
fn disks() -> impl Iterator<Item = PathBuf> {
    let devices = walkdir::WalkDir::new("/dev").into_iter().flatten();
    let disks = devices.filter(|it| it.file_type().is_block_device());
    disks.map(|it| it.into_path())
}

impl MountPlan {
    /// To be called in a new mount namespace.
    pub fn carry_out(&self) -> Result<()> {
        let (root, home) = (Path::new(&self.root), Path::new(&self.home));
        let in_root = |path: &Path| root.join(path.strip_prefix("/").unwrap_or(path));
        // Otherwise these mounts would show outside.
        let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
        mount::mount_change("/", private).context("cannot make the mounts private")?;
        let originals = Path::new(&self.originals);
        fs::create_dir(originals)?;
        bind(Path::new("/"), originals, MountKind::Closed).context("cannot mount /")?;
        // An overlay's layer is named by its descriptor, since the mounts that follow may cover it.
        let layer = open_folder(root)?;
        for (number, (path, kind)) in self.mounts.iter().enumerate() {
            let (path, target) = (Path::new(path), in_root(Path::new(path)));
            let mounted = match *kind {
                MountKind::Overlay { needed } => {
                    let upper = format!("/proc/self/fd/{}", layer.as_raw_fd());
                    let upper = Path::new(&upper).join(path.strip_prefix("/")?);
                    match overlay(path, &upper, &home.join(number.to_string()), &target) {
                        Err(_) if !needed => bind(path, &target, MountKind::ReadOnly),
                        mounted => mounted,
                    }
                }
                kind => bind(path, &target, kind),
            };
            mounted.with_context(|| format!("cannot mount {}", path.display()))?;
        }
        let scratch = Path::new(&self.scratch);
        mount::mount_bind(scratch, in_root(scratch))?;
        Ok(mount::mount_bind_recursive(originals, in_root(originals))?)
    }
}

fn open_folder(path: &Path) -> io::Result<File> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

fn overlay(lower: &Path, upper: &Path, work: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir(work)?;
    // Descriptors, because a comma or a colon in a path would be taken for a separator.
    let folders = [open_folder(lower)?, open_folder(upper)?, open_folder(work)?];
    let [lower, upper, work] = (folders.each_ref()).map(|it| it.as_raw_fd());
    let options = CString::new(format!(
        "lowerdir=/proc/self/fd/{lower},upperdir=/proc/self/fd/{upper},\
         workdir=/proc/self/fd/{work},userxattr,volatile"
    ))?;
    let flags = MountFlags::empty();
    Ok(mount::mount(
        "overlay", target, "overlay", flags, &*options,
    )?)
}

fn bind(source: &Path, target: &Path, kind: MountKind) -> io::Result<()> {
    match mount::mount_bind_recursive(source, target) {
        // It has gone since the plan was made, or is out of our reach.
        Err(_) if !source.exists() || !target.exists() => return Ok(()),
        bound => bound?,
    }
    // The kernel's `mount_attr`, whose first field is what to set.
    let attributes: [u64; 4] = match kind {
        MountKind::Unchanged => return Ok(()),
        MountKind::Closed => [ATTRIBUTE_READ_ONLY | ATTRIBUTE_NO_DEVICES, 0, 0, 0],
        _ => [ATTRIBUTE_READ_ONLY, 0, 0, 0],
    };
    let target = CString::new(target.as_os_str().as_bytes())?;
    // SAFETY: the path ends in a NUL, and the size is that of the attributes.
    let status = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            target.as_ptr(),
            libc::AT_RECURSIVE,
            attributes.as_ptr(),
            size_of_val(&attributes),
        )
    };
    match status {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
