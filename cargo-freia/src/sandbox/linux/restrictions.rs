//! Refuses writes outside one folder. Neither Landlock nor seccomp needs any privilege.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use walkdir::WalkDir;
use walkdir::os::unix::FileTypeExt;

#[derive(Default)]
pub struct Restrictions {
    ruleset: Option<RulesetCreated>,
    filters: Arc<[BpfProgram]>,
}

/// Landlock's `rights`, if this kernel has them all.
fn handling(rights: landlock::BitFlags<AccessFs>) -> Option<Ruleset> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = ruleset.handle_access(rights).ok()?;
    Some(ruleset.set_compatibility(CompatLevel::BestEffort))
}

impl Restrictions {
    /// Beside `writable`, this leaves the kernel's settings, and the devices that are not disks.
    pub fn on_contents(writable: &Path) -> Result<Self> {
        let ruleset = handling(AccessFs::from_write(ABI::V1));
        let ruleset = ruleset.ok_or(anyhow!("the kernel does not offer it"))?;
        let devices = WalkDir::new("/dev").into_iter().flatten();
        let devices = devices.filter(|it| it.file_type().is_char_device());
        let others = ["/dev/pts", "/proc", "/sys"].map(Into::into);
        let others = devices.map(|it| it.into_path()).chain(others);
        let all = AccessFs::from_write(ABI::V3);
        let ruleset = (ruleset.handle_access(all)?.create()?)
            .add_rules(path_beneath_rules([writable], all))?
            .add_rules(path_beneath_rules(
                others,
                AccessFs::WriteFile | AccessFs::Truncate,
            ))?;
        Ok(Self {
            ruleset: Some(ruleset),
            filters: Arc::new([]),
        })
    }

    /// Landlock does not cover modes, owners, times and attributes, nor truncation before Linux 6.2.
    /// A filter cannot tell whose file a call is for, so the former calls succeed and do nothing.
    pub fn on_contents_and_metadata(writable: &Path) -> Result<Self> {
        let ruleset = Self::on_contents(writable)?.ruleset;
        let mut filters = vec![filter(always(&calls::ON_METADATA.concat()), 0)?];
        if handling(AccessFs::Truncate.into()).is_none() {
            filters.push(filter(truncations()?, libc::EACCES)?);
        }
        Ok(Self {
            ruleset,
            filters: filters.into(),
        })
    }

    pub fn offline_if(mut self, is_offline: bool) -> Result<Self> {
        if is_offline && !calls::CONNECTING.is_empty() {
            let refusal = filter(always(calls::CONNECTING), libc::EACCES)?;
            self.filters = self.filters.iter().cloned().chain([refusal]).collect();
        }
        Ok(self)
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        let ruleset = self.ruleset.as_ref().map(RulesetCreated::try_clone);
        Ok(Self {
            ruleset: ruleset.transpose()?,
            filters: self.filters.clone(),
        })
    }

    /// Allocates nothing, so it can be called between `fork` and `exec`.
    pub fn enforce(self) -> io::Result<()> {
        let enforce = |ruleset: RulesetCreated| {
            (ruleset.restrict_self()).is_ok_and(|it| it.ruleset != RulesetStatus::NotEnforced)
        };
        let holds = self.ruleset.is_none_or(enforce)
            && (self.filters.iter()).all(|it| seccompiler::apply_filter(it).is_ok());
        match holds {
            true => Ok(()),
            false => Err(io::ErrorKind::PermissionDenied.into()),
        }
    }
}

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

fn always(calls: &[i64]) -> Rules {
    calls.iter().map(|&call| (call, vec![])).collect()
}

/// Makes the calls that match return `error` without running.
fn filter(rules: Rules, error: i32) -> Result<BpfProgram> {
    let (on_match, machine) = (error.cast_unsigned(), std::env::consts::ARCH.try_into()?);
    let on_match = SeccompAction::Errno(on_match);
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, on_match, machine)?.try_into()?)
}

/// The ways to empty a file without opening it to write.
fn truncations() -> Result<Rules> {
    let mut rules = always(calls::TRUNCATING);
    let mask = SeccompCmpOp::MaskedEq((libc::O_ACCMODE | libc::O_TRUNC) as u64);
    for &(call, flags) in calls::OPENING {
        let (size, value) = (SeccompCmpArgLen::Dword, libc::O_TRUNC as u64);
        let condition = SeccompCondition::new(flags, size, mask.clone(), value)?;
        rules.insert(call, vec![SeccompRule::new(vec![condition])?]);
    }
    Ok(rules)
}

#[cfg(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    target_arch = "riscv64"
))]
mod calls {
    use libc::*;

    /// `fchmodat2`, `setxattrat` and `removexattrat`, which have the same numbers on every machine.
    const RECENT: &[i64] = &[452, 463, 466];

    pub const ON_METADATA: &[&[i64]] = &[
        &[SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat],
        &[SYS_utimensat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr],
        &[SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr],
        RECENT,
        #[cfg(target_arch = "x86_64")]
        &[SYS_chmod, SYS_chown, SYS_lchown],
        #[cfg(target_arch = "x86_64")]
        &[SYS_utime, SYS_utimes, SYS_futimesat],
    ];
    pub const CONNECTING: &[i64] = &[SYS_connect];
    pub const TRUNCATING: &[i64] = &[SYS_truncate, SYS_openat2];
    /// Each with the position of its flags.
    pub const OPENING: &[(i64, u8)] = &[
        (SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, 1),
    ];
}

/// No filter can be made for these machines, and `filter` says so.
#[cfg(not(any(
    target_arch = "x86_64",
    target_arch = "aarch64",
    target_arch = "riscv64"
)))]
mod calls {
    pub const ON_METADATA: &[&[i64]] = &[];
    pub const CONNECTING: &[i64] = &[];
    pub const TRUNCATING: &[i64] = &[];
    pub const OPENING: &[(i64, u8)] = &[];
}
