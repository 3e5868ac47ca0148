//! Runs a program and keeps all that it puts out, without touching the user's files.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::child::{self, Termination};
use super::input::SharedStdin;
use super::journal::{Journal, OutputSink};
use super::signals;
use super::subject::Executable;
use crate::sandbox::{Sandbox, Scratch, Setup};
use crate::{cc, process};

const LIBRARY: &str = "libfreia-capture.so";
const ALLOW_NAMESPACES: &str = "allow user namespaces on Linux 5.13 or later, with a TMPDIR that \
                                is not on an overlay itself";

/// What a program's clocks show.
#[derive(Clone, Copy, PartialEq)]
pub enum Clocks {
    Real,
    /// They move only when they are read, and so alike in every run.
    Stepped,
}

/// What one run did.
pub struct Recording {
    pub ending: Termination,
    pub time: Duration,
    /// Each with the file that holds it: files in the order of writing, then the streams.
    pub outputs: Vec<(OutputSink, PathBuf)>,
    /// The user's files that it would have removed.
    pub removed: BTreeSet<PathBuf>,
    /// The pipes and devices that it wrote to.
    pub uncompared: BTreeSet<PathBuf>,
    pub reads_clock: bool,
    /// The runtime's own lines, which are taken out of the standard error.
    pub remarks: Vec<String>,
    stats: serde_json::Value,
    _folder: TempDir,
}

impl Recording {
    pub fn file_of(&self, sink: &OutputSink) -> Option<&Path> {
        let found = self.outputs.iter().find(|(it, _)| it == sink);
        found.map(|(_, file)| file.as_path())
    }

    /// A counter of `FREIA_STATS`.
    pub fn stat(&self, key: &str) -> u64 {
        self.stats[key].as_u64().unwrap_or(0)
    }
}

pub struct RunRecorder {
    scratch: Scratch,
    here: PathBuf,
    setup: Setup,
    arguments: Vec<OsString>,
    input: SharedStdin,
    /// Where stepped clocks start, in seconds.
    date: u64,
}

impl RunRecorder {
    pub fn new(arguments: Vec<OsString>) -> Result<Self> {
        let scratch = Scratch::new()?;
        let here = env::current_dir().context("cannot find the working directory")?;
        let setup = Setup {
            folders: vec![here.clone()],
            ..Setup::default()
        };
        match Sandbox::new(&scratch, &setup) {
            Err(cause) => bail!("{cause:#}\nhelp: nothing was run; {ALLOW_NAMESPACES}"),
            Ok(sandbox) if sandbox.is_overlay() => {}
            Ok(_) => process::say(
                "note: there is no overlay on this system, so the program runs in a copy of the \
                 working directory",
            ),
        }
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
            here,
            setup,
            arguments,
            input: SharedStdin::new().context("cannot read the standard input")?,
            date: SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
        })
    }

    pub fn new_folder(&self) -> Result<TempDir> {
        TempDir::new_in(self.scratch.path()).context("cannot create a temporary folder")
    }

    /// Runs a command in the working directory, where only what it writes into a folder from
    /// [`Self::new_folder`] lasts.
    pub fn run_confined(
        &self,
        program: &Path,
        prepare: impl FnOnce(&mut Command),
    ) -> Result<ExitStatus> {
        let sandbox = Sandbox::new(&self.scratch, &self.setup)?;
        let mut command = sandbox.command(program, &sandbox.inside(&self.here))?;
        prepare(&mut command);
        process::wait_for(&mut command)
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
        let sandbox = Sandbox::new(&self.scratch, &self.setup)?;
        let mut command = self.command(program, &sandbox)?;
        File::create(folder.path().join("start"))?;
        command.env("__FREIA_CAPTURE", folder.path());
        if clocks == Clocks::Stepped {
            command.env("__FREIA_DATE", self.date.to_string());
        }
        command.env("FREIA_STATS", &stats);
        command.stdin(self.input.rewound()?);
        let (ending, time) = child::run(command, [&stdout, &stderr], limit)?;
        signals::check()?;
        let is_overlay = sandbox.is_overlay();
        let journal = Journal::replay(folder.path(), sandbox, &self.here)
            .context("cannot keep the program's output in TMPDIR")?;
        if self.input.fetch_if_wanted()? || self.allow_refused(&journal.refused, is_overlay)? {
            return self.record(program, clocks, limit);
        }

        let remarks = take_remarks(&stderr)?;
        let mut outputs = journal.written;
        outputs.extend([(OutputSink::Stdout, stdout), (OutputSink::Stderr, stderr)]);
        let stats = fs::read(stats).unwrap_or_default();
        Ok(Recording {
            ending,
            time,
            outputs,
            removed: journal.removed,
            uncompared: journal.uncompared,
            reads_clock: journal.reads_clock,
            remarks,
            stats: serde_json::from_slice(&stats).unwrap_or_default(),
            _folder: folder,
        })
    }

    /// Adds the folders of the `refused` paths to the next sandbox, and returns whether to run
    /// again. An overlay must be told in advance about folders that another user or group owns.
    fn allow_refused(&mut self, refused: &[PathBuf], is_overlay: bool) -> Result<bool> {
        let Some(first) = refused.first() else {
            return Ok(false);
        };
        let known = self.setup.folders.len();
        for folder in refused.iter().filter_map(|path| path.parent()) {
            if !self.setup.folders.iter().any(|it| it == folder) {
                self.setup.folders.push(folder.to_owned());
            }
        }
        if !is_overlay || self.setup.folders.len() == known {
            bail!(
                "the program changes {} in a way that the sandbox cannot follow on this system\n\
                 help: have it write below the working directory, by relative paths, or \
                 {ALLOW_NAMESPACES}",
                first.display()
            );
        }
        Ok(true)
    }

    fn command(&self, program: &Executable, sandbox: &Sandbox) -> io::Result<Command> {
        let mut command = sandbox.command(&program.file, &sandbox.inside(&self.here))?;
        command.envs(sandbox.originals().map(|it| ("__FREIA_ORIGINALS", it)));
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
        Ok(command)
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
