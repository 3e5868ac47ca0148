//! Runs a program and keeps all that it puts out, without touching the user's files.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::subject::Executable;
use crate::{cc, process};

const LIBRARY: &str = "libfreia-capture.so";

/// Where a program put something.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Outlet {
    Stdout,
    Stderr,
    /// A path, and how often it had been written over before.
    File(PathBuf, usize),
}

impl fmt::Display for Outlet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str("the standard output"),
            Self::Stderr => f.write_str("the standard error"),
            Self::File(path, 0) => path.display().fmt(f),
            Self::File(path, earlier) => write!(f, "{} (write {})", path.display(), earlier + 1),
        }
    }
}

/// What one run did.
pub struct Recording {
    pub status: ExitStatus,
    pub time: Duration,
    /// Each with the file that holds it: files in the order of writing, then the streams.
    pub outputs: Vec<(Outlet, PathBuf)>,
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
        Ok(Self { scratch, arguments })
    }

    pub fn new_folder(&self) -> Result<TempDir> {
        TempDir::new_in(&self.scratch).context("cannot create a temporary folder")
    }

    /// With a `hurry`, the program's clocks race, and it is stopped after that long.
    pub fn record(&self, program: &Executable, hurry: Option<Duration>) -> Result<Recording> {
        if !loads_libraries_like_us(&program.file)? {
            bail!("compare needs a program that is built for this machine and linked dynamically");
        }
        let folder = self.new_folder()?;
        let [journal, stats, stdout, stderr] =
            ["journal", "stats", "stdout", "stderr"].map(|name| folder.path().join(name));
        File::create(&journal)?;
        let mut command = self.command(program);
        command.env("__FREIA_CAPTURE", folder.path());
        command.envs(hurry.map(|limit| ("__FREIA_HURRY", limit.as_secs().to_string())));
        command.env("FREIA_STATS", &stats);
        command.stdin(rewound_input().map_or(Stdio::null(), Stdio::from));
        command.stdout(File::create(&stdout)?);
        command.stderr(File::create(&stderr)?);
        let start = Instant::now();
        let status = process::wait_for(&mut command)?;
        let time = start.elapsed();

        let mut outputs = replay(&fs::read(journal)?, folder.path());
        let remarks = take_remarks(&stderr)?;
        outputs.extend([(Outlet::Stdout, stdout), (Outlet::Stderr, stderr)]);
        let stats = fs::read(stats).unwrap_or_default();
        Ok(Recording {
            status,
            time,
            outputs,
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

/// Our standard input, if it is a file that every run can read.
fn rewound_input() -> Option<File> {
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    (input.metadata().ok()?.is_file() && input.rewind().is_ok()).then_some(input)
}

/// The files that a journal of `capture.c` leaves written. Removes what the run really made.
fn replay(journal: &[u8], folder: &Path) -> Vec<(Outlet, PathBuf)> {
    let here = env::current_dir().unwrap_or_default();
    let fields = Vec::from_iter(journal.split(|&byte| byte == 0));
    let (mut outputs, mut made) = (Vec::new(), Vec::new());
    let mut writes = HashMap::new();
    for [step, path] in fields.as_chunks().0 {
        let path = Path::new(OsStr::from_bytes(path));
        let path = path.strip_prefix(&here).unwrap_or(path);
        match step.split_first() {
            Some((b'W', version)) => {
                let earlier = writes.entry(path).or_insert(0);
                let file = folder.join(OsStr::from_bytes(version));
                outputs.push((Outlet::File(path.into(), *earlier), file));
                *earlier += 1;
            }
            Some((b'R', _)) if writes.remove(path).is_some() => {
                outputs.retain(|(outlet, _)| !matches!(outlet, Outlet::File(it, _) if it == path));
            }
            Some((b'M', _)) => made.push(path),
            _ => {}
        }
    }
    for path in made.iter().rev() {
        let _ = fs::remove_dir(path).or_else(|_| fs::remove_file(path));
    }
    outputs
}

fn take_remarks(stderr: &Path) -> Result<Vec<String>> {
    let text = fs::read(stderr)?;
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let (ours, theirs): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with(b"freia: "));
    fs::write(stderr, theirs.concat())?;
    let remark = |line: &[u8]| String::from_utf8_lossy(line).trim_end().to_owned();
    Ok(ours.into_iter().map(remark).collect())
}
