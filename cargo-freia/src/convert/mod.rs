//! `cargo freia convert`: turns a tree of C into one that builds accelerated with `make` alone.

mod commands;
mod compile_commands;
mod destination;
mod diff;
mod file;
mod ledger;
mod make;
mod makefiles;
mod progress;
mod report;
mod settings;
mod source;
mod support;
mod tree;
mod vcs;
pub mod worker;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args, ValueEnum};
use freia_build::internal::Configuration;

use crate::options::UsageError;
use crate::process::say;
use crate::sandbox::{Sandbox, Scratch, Setup};
use commands::CommandFinder;
use destination::Destination;
use progress::Progress;
use report::{ConversionReport, FileOutcome};
use settings::TreeSettings;
pub use source::rewrite;
use tree::{Tree, TreeEntry, resolve};

/// The folder at the top of a converted tree that holds all but the sources and the makefiles.
const SUPPORT: &str = "freia-support";

#[derive(Args)]
#[command(group(ArgGroup::new("action").required(true).multiple(true)))]
pub struct Convert {
    /// The top of the tree
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write a converted copy of the whole tree here
    #[arg(long, value_name = "OUT", group = "action")]
    out_dir: Option<PathBuf>,
    /// Convert the tree itself
    #[arg(long, group = "action", conflicts_with = "out_dir")]
    in_place: bool,
    /// Write nothing, and show the changes to the sources as a diff
    #[arg(long, group = "action")]
    dry_run: bool,
    /// Write nothing, and fail if converting would change anything
    #[arg(long, group = "action")]
    check: bool,
    /// What to accelerate for [default: that of the last conversion, or cpu]
    #[arg(long)]
    target: Option<String>,
    /// The C compiler [default: the build's own]
    #[arg(long, value_name = "COMPILER")]
    cc: Option<String>,
    /// Follow this list of commands [default: the one in DIR or DIR/build, if any]
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// Do not learn the flags by running `make -n` in a sandbox
    #[arg(long)]
    no_make: bool,
    /// Only copy this file or folder, such as code for another system
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// Overwrite work that is not committed, or edits that were made in OUT
    #[arg(long)]
    allow_dirty: bool,
    /// Convert in place even if there are staged changes
    #[arg(long)]
    allow_staged: bool,
    /// Convert in place even outside a Git repository
    #[arg(long)]
    allow_no_vcs: bool,
    /// How many files to convert at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Other flags for the C compiler, after the build's own
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MessageFormat {
    Human,
    Json,
}

/// What all the files of a conversion share.
struct ConversionRun<'a> {
    options: &'a Convert,
    tree: &'a Tree,
    settings: &'a TreeSettings,
    commands: &'a CommandFinder,
    destination: &'a Destination,
    /// Holds the compiler, if nothing may be written.
    sandbox: Option<&'a Sandbox>,
    config: Configuration,
    headers: PathBuf,
    checker: PathBuf,
}

pub fn run(options: &Convert) -> Result<ExitCode> {
    let (root, out) = options.folders()?;
    let writes = options.writes();
    let mut settings = TreeSettings::new(options, &root, &out)?;
    if writes && options.in_place {
        vcs::require_committed(options)?;
    }
    let mut report = ConversionReport::default();
    let tree = Tree::walk(root, &out, &mut report)?;
    if !tree.entries.iter().any(TreeEntry::is_c) {
        bail!("{}: there is no C file in it", options.dir.display());
    }
    let scratch = Scratch::new()?;
    let sandbox = (!writes).then(|| for_compilers(&scratch, &tree)).flatten();
    let commands = CommandFinder::find(options, &tree, &mut settings, &mut report)?;
    let (config, checker) = (settings.configuration()?, support::checker()?);
    if let Some(warning) = config.ignored_runtime() {
        say(format_args!("warning: {warning}"));
    }
    let headers = crate::runtime::headers_for(&config)?;
    let destination = Destination::open(out, &tree, writes, options.allow_dirty)?;
    let run = ConversionRun {
        options,
        tree: &tree,
        settings: &settings,
        commands: &commands,
        destination: &destination,
        sandbox: sandbox.as_ref(),
        config,
        headers,
        checker,
    };
    // The sources go last, so that whenever this stops, those that are converted can be built.
    support::write(&run)?;
    let outcomes = run.all_entries();
    if let Some(full) = outcomes.iter().find(|outcome| outcome.disk_is_full) {
        let cause = full.error.as_deref().unwrap_or_default();
        bail!("{cause}\nNo file is half written. Make room, and convert again.");
    }
    makefiles::write(&run, &outcomes, &mut report)?;
    support::remove_unused_helpers(&run, &outcomes)?;
    let changed = destination.close(&tree, &mut report)?;
    report.print(options, &tree, &settings, &outcomes, &changed)
}

/// Some flags have a compiler write files of its own, and a script that stands for it may do anything.
fn for_compilers(scratch: &Scratch, tree: &Tree) -> Option<Sandbox> {
    let setup = Setup {
        folders: vec![tree.root.clone()],
        ..Setup::default()
    };
    let warn = |cause: &anyhow::Error| {
        say(format_args!(
            "warning: the C compiler runs unconfined, because {cause:#}"
        ));
    };
    Sandbox::new(scratch, &setup).inspect_err(warn).ok()
}

impl Convert {
    fn writes(&self) -> bool {
        !self.dry_run && !self.check
    }

    /// The tree and where it goes, without links in their paths.
    fn folders(&self) -> Result<(PathBuf, PathBuf)> {
        let name = self.dir.display();
        let root = self.dir.canonicalize().with_context(|| name.to_string())?;
        if !root.is_dir() {
            bail!(UsageError(format!("{name}: not a folder")));
        }
        let Some(given) = &self.out_dir else {
            return Ok((root.clone(), root));
        };
        let out = resolve(&std::path::absolute(given)?);
        let given = given.display();
        if out == root {
            bail!(UsageError(format!(
                "{given} is the tree itself: use `--in-place` for that"
            )));
        } else if root.starts_with(&out) {
            bail!(UsageError(format!(
                "{given} holds {name}: choose a folder beside it or inside it"
            )));
        }
        let is_free = out
            .read_dir()
            .map_or(!out.exists(), |mut all| all.next().is_none());
        if !is_free && !out.join(SUPPORT).is_dir() {
            bail!(UsageError(format!(
                "{given} is neither empty nor a converted tree: choose another folder"
            )));
        }
        Ok((root, out))
    }
}

impl ConversionRun<'_> {
    /// What became of each C file, and of any other that failed or was edited, in the order of the tree.
    fn all_entries(&self) -> Vec<FileOutcome> {
        let entries = &self.tree.entries;
        let sources = entries.iter().filter(|entry| entry.is_c()).count();
        let progress = Progress::new(sources, self.options.quiet);
        let next = AtomicUsize::new(0);
        let work = || {
            let mut outcomes = Vec::new();
            while let Some(entry) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
                let outcome = self.entry(entry);
                if outcome.disk_is_full {
                    next.store(entries.len(), Ordering::Relaxed);
                }
                progress.finished(&outcome);
                if entry.is_c() || outcome.error.is_some() || !outcome.diff.is_empty() {
                    outcomes.push(outcome);
                }
            }
            outcomes
        };
        let jobs = self.options.jobs.or(thread::available_parallelism().ok());
        let jobs = jobs.map_or(1, NonZero::get).min(sources);
        let mut outcomes: Vec<FileOutcome> = thread::scope(|scope| {
            let threads = Vec::from_iter((0..jobs).map(|_| scope.spawn(work)));
            let join = |thread: thread::ScopedJoinHandle<_>| {
                let outcome = thread.join();
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().flat_map(join).collect()
        });
        outcomes.sort_by(|one, other| one.path.cmp(&other.path));
        outcomes
    }
}
