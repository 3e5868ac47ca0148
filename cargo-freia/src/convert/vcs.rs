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
    let status = git(&["status", "--short", "--untracked-files=normal", "--", "."]);
    let Some(status) = status.filter(|_| git(&["check-ignore", "--quiet", "."]).is_none()) else {
        bail!(
            "{name} is not kept in Git, so converting it in place could not be undone; pass \
             `--allow-no-vcs` to go on"
        );
    };
    let changes = String::from_utf8_lossy(&status.stdout);
    if !changes.is_empty() && !options.allow_dirty {
        let shown = Vec::from_iter(changes.lines().take(MOST_FILES_SHOWN)).join("\n");
        bail!("{name} has uncommitted changes; commit them, or pass `--allow-dirty`:\n{shown}");
    }
    Ok(())
}
