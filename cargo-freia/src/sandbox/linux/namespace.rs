//! A mount namespace that commands can enter.
//!
//! Only a process with one thread can make a user namespace, so a child does, and holds it until we
//! have opened it. It answers with a line when it has the namespace, and again when it has mounted.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use rustix::process::{chroot, getegid, geteuid};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space, unshare_unsafe};

use super::mounts::MountPlan;
use crate::sandbox::HOLDER;

const DONE: &str = "done";
/// The first answer, if the right to mount came only with a user namespace.
const AS_NEW_USER: &str = "user";

pub struct MountNamespace {
    user: Option<File>,
    mounts: File,
    root: CString,
}

impl MountNamespace {
    pub fn new(plan: impl FnOnce() -> Result<MountPlan>) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = command.arg(HOLDER).spawn()?;
        let namespace = Self::held_by(&mut holder, plan);
        holder.wait()?;
        namespace
    }

    fn held_by(holder: &mut Child, plan: impl FnOnce() -> Result<MountPlan>) -> Result<Self> {
        let process = PathBuf::from(format!("/proc/{}", holder.id()));
        let mut requests = holder.stdin.take().expect("it is piped");
        let mut answers = BufReader::new(holder.stdout.take().expect("it is piped")).lines();
        let mut answer = || answers.next().context("no answer")?.context("no answer");
        let user = match answer()?.as_str() {
            DONE => None,
            AS_NEW_USER => {
                keep_identities(&process).context("cannot map the user")?;
                Some(File::open(process.join("ns/user"))?)
            }
            cause => bail!("{cause}"),
        };
        let plan = plan()?;
        writeln!(requests, "{}", serde_json::to_string(&plan)?)?;
        match answer()?.as_str() {
            DONE => Ok(Self {
                user,
                mounts: File::open(process.join("ns/mnt"))?,
                root: CString::new(plan.root.into_vec())?,
            }),
            cause => bail!("{cause}"),
        }
    }

    /// Allocates nothing, so it can be called between `fork` and `exec`.
    pub fn enter(&self) -> io::Result<()> {
        if let Some(user) = &self.user {
            move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?;
        }
        move_into_link_name_space(self.mounts.as_fd(), Some(LinkNameSpaceType::Mount))?;
        Ok(chroot(self.root.as_c_str())?)
    }
}

/// Root can keep every user and group as it is. Anyone else can keep only their own.
fn keep_identities(process: &Path) -> io::Result<()> {
    fs::write(process.join("setgroups"), "deny")?;
    for (map, own) in [
        ("uid_map", geteuid().as_raw()),
        ("gid_map", getegid().as_raw()),
    ] {
        let ours = fs::read_to_string(Path::new("/proc/self").join(map))?;
        let ranges = Vec::from_iter(ours.split_whitespace());
        let same = |[first, _, count]: &[&str; 3]| format!("{first} {first} {count}\n");
        let all = String::from_iter(ranges.as_chunks().0.iter().map(same));
        fs::write(process.join(map), all)
            .or_else(|_| fs::write(process.join(map), format!("{own} {own} 1")))?;
    }
    Ok(())
}

/// The child's side.
pub fn hold_namespace() -> Result<ExitCode> {
    // SAFETY: the table of descriptors stays shared, which is all that the call asks.
    let unshare = |more| unsafe { unshare_unsafe(UnshareFlags::NEWNS | more) };
    let answer = |line: &str| writeln!(io::stdout(), "{line}");
    let hold = || {
        if unshare(UnshareFlags::empty()).is_ok() {
            answer(DONE)?;
        } else {
            unshare(UnshareFlags::NEWUSER).context("unshare")?;
            answer(AS_NEW_USER)?;
        }
        let mut requests = io::stdin().lines();
        let plan: MountPlan = serde_json::from_str(&requests.next().context("no plan")??)?;
        plan.carry_out()?;
        answer(DONE)?;
        requests.next();
        anyhow::Ok(())
    };
    if let Err(cause) = hold() {
        let _ = answer(&format!("{cause:#}"));
    }
    Ok(ExitCode::SUCCESS)
}
