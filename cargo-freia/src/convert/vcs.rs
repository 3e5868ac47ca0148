//! Makes sure that a conversion in place can be undone.

use std::process::Command;

use anyhow::{Result, bail};

use super::Convert;

const MOST_FILES_SHOWN: usize = 20;

pub fn require_committed(options: &Convert) -> Result<()> {
    if options.allow_no_vcs {
        return Ok(());
    }
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.current_dir(&options.dir).arg("--no-optional-locks");
        let output = command.args(arguments).output().ok();
        output.filter(|output| output.status.success())
    };
    let name = options.dir.display();
    let status = git(&[
        "status",
        "--porcelain",
        "--untracked-files=normal",
        "--",
        ".",
    ]);
    let Some(status) = status.filter(|_| git(&["check-ignore", "--quiet", "."]).is_none()) else {
        bail!(
            "{name} is not kept in Git, so converting it in place could not be undone; pass \
             `--allow-no-vcs` to go on"
        );
    };
    let changes = String::from_utf8_lossy(&status.stdout);
    let is_staged = |line: &str| line.as_bytes().get(1) == Some(&b' ');
    let is_allowed = |line: &str| options.allow_dirty || (options.allow_staged && is_staged(line));
    let refused = Vec::from_iter(changes.lines().filter(|line| !is_allowed(line)));
    if !refused.is_empty() {
        let flag = match refused.iter().all(|line| is_staged(line)) {
            true => "--allow-staged",
            false => "--allow-dirty",
        };
        let shown = refused[..refused.len().min(MOST_FILES_SHOWN)].join("\n");
        bail!("{name} has uncommitted changes; commit them, or pass `{flag}`:\n{shown}");
    }
    Ok(())
}
