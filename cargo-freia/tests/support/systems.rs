//! Stands in for systems that give a process less than this one does.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

const CAP_SYS_ADMIN: libc::c_ulong = 21;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    AsItIs,
    /// Mounting takes a user namespace, as for an ordinary user.
    Unprivileged,
    /// A namespace can be made, but nothing mounted in it, as on Ubuntu 24.04.
    WithoutMounts,
    /// Nor is there Landlock.
    WithoutAnything,
}

impl System {
    pub const CONFINING: [Self; 3] = [Self::AsItIs, Self::Unprivileged, Self::WithoutMounts];

    pub fn under(self, command: &mut Command) -> &mut Command {
        let refused = match self {
            Self::AsItIs => return command,
            Self::Unprivileged => vec![],
            Self::WithoutMounts => vec![libc::SYS_mount],
            Self::WithoutAnything => vec![libc::SYS_unshare, libc::SYS_landlock_create_ruleset],
        };
        let filter = SeccompFilter::new(
            refused.into_iter().map(|call| (call, vec![])).collect(),
            SeccompAction::Allow,
            SeccompAction::Errno(libc::EPERM.cast_unsigned()),
            std::env::consts::ARCH.try_into().unwrap(),
        );
        let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
        // SAFETY: the closure only makes system calls.
        unsafe {
            command.pre_exec(move || {
                // This fails for an ordinary user, who does not have the capability.
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYS_ADMIN);
                seccompiler::apply_filter(&filter).map_err(|_| io::ErrorKind::Other.into())
            })
        }
    }
}
