//! Runs a program to its end or to a time limit, with its streams kept in files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result};

use super::signals::ProcessGroup;
use crate::process::{cannot_run, say};

/// How long the children of a program that has ended may go on.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Termination {
    Status(ExitStatus),
    TimeLimit(Duration),
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "ends with {status}"),
            Self::TimeLimit(limit) => {
                let seconds = limit.as_secs();
                write!(f, "is stopped by `--timeout {seconds}`")
            }
        }
    }
}

/// How the program ended, and after how long.
pub fn run(
    mut command: Command,
    [stdout, stderr]: [&Path; 2],
    limit: Duration,
) -> Result<(Termination, Duration)> {
    // Pipes, because a program that opens /dev/stdout would truncate a file.
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let start = Instant::now();
    let (group, mut child) =
        ProcessGroup::spawn(&mut command).with_context(|| cannot_run(&command))?;
    let copies = [
        keep(child.stdout.take().expect("it is piped"), stdout)?,
        keep(child.stderr.take().expect("it is piped"), stderr)?,
    ];
    let ended = in_background(move || (child.wait(), start.elapsed()));
    let outcome = match ended.recv_timeout(limit) {
        Ok((status, time)) => (Termination::Status(status?), time),
        Err(_) => {
            drop(group);
            ended.recv()?.0?;
            (Termination::TimeLimit(limit), limit)
        }
    };
    // The streams stay open for as long as a child of the program is at work.
    for copy in copies {
        let Ok(copied) = copy.recv_timeout(GRACE) else {
            say("warning: a child of the program does not end, and is stopped");
            break;
        };
        copied.context("cannot keep the program's output in TMPDIR")?;
    }
    Ok(outcome)
}

fn keep(mut stream: impl Read + Send + 'static, path: &Path) -> Result<Receiver<io::Result<u64>>> {
    let mut file = File::create(path)?;
    Ok(in_background(move || io::copy(&mut stream, &mut file)))
}

pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    receiver
}
