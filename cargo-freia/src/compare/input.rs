//! The standard input that every run gets.

use std::fs::File;
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;

use super::child::in_background;
use super::signals;
use crate::process::say;

/// How often we look for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct SharedStdin {
    file: File,
    start: u64,
    /// Our own input is a pipe or a terminal, and the program gets a blank line in its place. The
    /// real input may never end, or be meant for the next command of a script, so it is read only
    /// once the program has consumed that line.
    is_placeholder: bool,
}

impl SharedStdin {
    pub fn new() -> io::Result<Self> {
        let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let is_placeholder = !file.metadata()?.is_file();
        let mut start = 0;
        if is_placeholder {
            file = tempfile::tempfile()?;
            file.write_all(b"\n")?;
        } else {
            start = file.stream_position()?;
        }
        Ok(Self {
            file,
            start,
            is_placeholder,
        })
    }

    pub fn rewound(&mut self) -> io::Result<File> {
        self.file.seek(SeekFrom::Start(self.start))?;
        self.file.try_clone()
    }

    /// If the last run read the placeholder, replaces that with the real input and returns true.
    pub fn fetch_if_wanted(&mut self) -> Result<bool> {
        if !self.is_placeholder || self.file.stream_position()? == 0 {
            return Ok(false);
        }
        self.is_placeholder = false;
        self.file = tempfile::tempfile()?;
        if io::stdin().is_terminal() {
            say("warning: the program's standard input is empty; give it one with `<` or `|`");
        } else {
            say(format_args!("{:>12} the standard input", "Reading"));
            let mut file = self.file.try_clone()?;
            let copy = in_background(move || io::copy(&mut io::stdin(), &mut file));
            // A signal does not interrupt the reading thread, so poll for one here.
            while copy.recv_timeout(POLL_INTERVAL).ok().transpose()?.is_none() {
                signals::check()?;
            }
        }
        Ok(true)
    }
}
