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
const GLANCE: Duration = Duration::from_millis(100);

pub struct Input {
    file: File,
    start: u64,
    /// Ours is no file. It may never end, or be meant for the next command of a script, so it is
    /// left alone until the program has shown that it wants it, by reading a blank line.
    is_stand_in: bool,
}

impl Input {
    pub fn new() -> io::Result<Self> {
        let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let is_stand_in = !file.metadata()?.is_file();
        let mut start = 0;
        if is_stand_in {
            file = tempfile::tempfile()?;
            file.write_all(b"\n")?;
        } else {
            start = file.stream_position()?;
        }
        Ok(Self {
            file,
            start,
            is_stand_in,
        })
    }

    pub fn rewound(&mut self) -> io::Result<File> {
        self.file.seek(SeekFrom::Start(self.start))?;
        self.file.try_clone()
    }

    /// If the last run read the stand-in, puts the real input in its place and says so.
    pub fn fetch_if_wanted(&mut self) -> Result<bool> {
        if !self.is_stand_in || self.file.stream_position()? == 0 {
            return Ok(false);
        }
        self.is_stand_in = false;
        self.file = tempfile::tempfile()?;
        if io::stdin().is_terminal() {
            say("warning: the program's standard input is empty; give it one with `<` or `|`");
        } else {
            say(format_args!("{:>12} the standard input", "Reading"));
            let mut file = self.file.try_clone()?;
            let copy = in_background(move || io::copy(&mut io::stdin(), &mut file));
            // Reading is not ended by a signal.
            while copy.recv_timeout(GLANCE).ok().transpose()?.is_none() {
                signals::check()?;
            }
        }
        Ok(true)
    }
}
