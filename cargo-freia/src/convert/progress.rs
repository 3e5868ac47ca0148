//! What is shown while files are converted.

use std::io::{self, IsTerminal};

use freia_graph::words::counted;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::report::FileOutcome;
use crate::process::say;

/// A bar on a terminal, and elsewhere a line for each file that has regions.
pub struct Progress {
    bar: ProgressBar,
    prints_lines: bool,
}

impl Progress {
    pub fn new(sources: usize, quiet: bool) -> Self {
        let on_terminal = io::stderr().is_terminal();
        let bar = match on_terminal && !quiet {
            true => ProgressBar::no_length().with_finish(ProgressFinish::AndClear),
            false => ProgressBar::hidden(),
        };
        let style = ProgressStyle::with_template("  Converting [{bar:30}] {pos}/{len} {wide_msg}");
        bar.set_style(style.expect("the template is fixed").progress_chars("=> "));
        bar.set_length(sources as u64);
        let prints_lines = !on_terminal && !quiet;
        Progress { bar, prints_lines }
    }

    pub fn finished(&self, outcome: &FileOutcome) {
        let (name, regions) = (outcome.path.display(), outcome.findings.regions);
        self.bar.inc(outcome.is_c.into());
        self.bar.set_message(name.to_string());
        if self.prints_lines && regions > 0 {
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            say(format_args!(
                "[{done}/{all}] {name}: {}",
                counted(regions, "region")
            ));
        }
    }
}
