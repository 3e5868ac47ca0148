//! Runs a program and keeps all that it puts out, without touching the user's files.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::child::{self, Ending};
use super::input::Input;
use super::journal::{Journal, Outlet};
use super::signals;
use super::subject::Executable;
use crate::{cc, process};

const LIBRARY: &str = "libfreia-capture.so";

/// What a program's clocks show.
#[derive(Clone, Copy, PartialEq)]
pub enum Clocks {
    Real,
    /// They move only when they are read, and so alike in every run.
    Stepped,
}

/// What one run did.
pub struct Recording {
    pub ending: Ending,
    pub time: Duration,
    /// Each with the file that holds it: files in the order of writing, then the streams.
    pub outputs: Vec<(Outlet, PathBuf)>,
    /// The user's files that it would have removed.
    pub removed: BTreeSet<PathBuf>,
    pub reads_clock: bool,
    /// The runtime's own lines, which are taken out of the standard error.
    pub remarks: Vec<String>,
    stats: serde_json::Value,
    _folder: TempDir,
}

impl Recording {
    pub fn file_of(&self, outlet: &Outlet) -> Option<&Path> {
        let found = self.outputs.iter().find(|(it, _)| it == outlet);
        found.map(|(_, file)| file.as_path())
    }

    /// A counter of `FREIA_STATS`.
    pub fn stat(&self, key: &str) -> u64 {
        self.stats[key].as_u64().unwrap_or(0)
    }
}

pub struct Recorder {
    /// The program may really write here, and nowhere else.
    scratch: TempDir,
    arguments: Vec<OsString>,
    input: Input,
    /// Where stepped clocks start, in seconds.
    date: u64,
}

impl Recorder {
    pub fn new(arguments: Vec<OsString>) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            bail!("compare works only on Linux");
        }
        let scratch = fs::canonicalize(env::temp_dir())
            .and_then(|folder| TempDir::with_prefix_in("freia-compare-", folder))
            .context("cannot create a temporary folder")?;
        let source = scratch.path().join("capture.c");
        fs::write(&source, freia_templates::CAPTURE)?;
        let mut compiler = cc::choose_compiler(&mut Vec::new())?.command();
        compiler.args(["-shared", "-fPIC", "-w"]).arg(source);
        compiler.arg("-ldl").arg("-o");
        if !process::wait_for(compiler.arg(scratch.path().join(LIBRARY)))?.success() {
            bail!("cannot build the library that keeps what the program writes");
        }
        Ok(Self {
            scratch,
            arguments,
            input: Input::new().context("cannot read the standard input")?,
            date: SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
        })
    }

    pub fn new_folder(&self) -> Result<TempDir> {
        TempDir::new_in(&self.scratch).context("cannot create a temporary folder")
    }

    pub fn record(
        &mut self,
        program: &Executable,
        clocks: Clocks,
        limit: Duration,
    ) -> Result<Recording> {
        if !loads_libraries_like_us(&program.file)? {
            bail!("compare needs a program that is built for this machine and linked dynamically");
        }
        let folder = self.new_folder()?;
        let [stats, stdout, stderr] =
            ["stats", "stdout", "stderr"].map(|name| folder.path().join(name));
        let mut command = self.command(program);
        command.env("__FREIA_CAPTURE", folder.path());
        if clocks == Clocks::Stepped {
            command.env("__FREIA_DATE", self.date.to_string());
        }
        command.env("FREIA_STATS", &stats);
        command.stdin(self.input.rewound()?);
        let outcome = child::run(&mut command, [&stdout, &stderr], limit);
        // This cleans up, so it comes before any error.
        let journal = Journal::replay(folder.path())?;
        let (ending, time) = outcome?;
        signals::check()?;
        if self.input.fetch_if_wanted()? {
            return self.record(program, clocks, limit);
        }

        let remarks = take_remarks(&stderr)?;
        let mut outputs = journal.written;
        outputs.extend([(Outlet::Stdout, stdout), (Outlet::Stderr, stderr)]);
        let stats = fs::read(stats).unwrap_or_default();
        Ok(Recording {
            ending,
            time,
            outputs,
            removed: journal.removed,
            reads_clock: journal.reads_clock,
            remarks,
            stats: serde_json::from_slice(&stats).unwrap_or_default(),
            _folder: folder,
        })
    }

    fn command(&self, program: &Executable) -> Command {
        let mut command = Command::new(&program.file);
        command.arg0("program").args(&self.arguments);
        command.envs(program.package.iter().map(|it| ("CARGO_MANIFEST_DIR", it)));
        // The library is found by its folder, since a path to preload cannot hold a space.
        for (name, ours) in [
            ("LD_LIBRARY_PATH", self.scratch.path().as_os_str()),
            ("LD_PRELOAD", LIBRARY.as_ref()),
            ("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref()),
        ] {
            let theirs = env::var_os(name).filter(|list| !list.is_empty());
            let list = Vec::from_iter([ours].into_iter().chain(theirs.as_deref()));
            command.env(name, list.join(OsStr::new(":")));
        }
        // What a device's driver compiles is not the program's output.
        for name in ["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"] {
            command.env(name, self.scratch.path());
        }
        command
    }
}

/// Whether `program` is for this machine and names a loader, without which nothing is preloaded.
fn loads_libraries_like_us(program: &Path) -> Result<bool> {
    const ELF_MACHINE: std::ops::Range<usize> = 18..20;
    let start_of = |path: &Path| {
        let mut start = Vec::new();
        File::open(path)?.take(4096).read_to_end(&mut start)?;
        io::Result::Ok(start)
    };
    let (theirs, ours) = (start_of(program)?, start_of(&env::current_exe()?)?);
    let names_loader = theirs.windows(4).any(|part| part == b"/ld-");
    Ok(names_loader && theirs.get(ELF_MACHINE) == ours.get(ELF_MACHINE))
}

fn take_remarks(stderr: &Path) -> Result<Vec<String>> {
    let text = fs::read(stderr)?;
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let (ours, theirs): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with(b"freia: "));
    fs::write(stderr, theirs.concat())?;
    let remark = |line: &[u8]| String::from_utf8_lossy(line).trim_end().to_owned();
    Ok(ours.into_iter().map(remark).collect())
}
