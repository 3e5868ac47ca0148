//! What a conversion says. The keys of the JSON are public, and documented in `docs/converting.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use freia_graph::words::counted;
use serde::Serialize;
use serde_json::{Value, json};

use super::compile_commands::CompileCommand;
use super::settings::TreeSettings;
use super::source::{FileFindings, Position, Remark};
use super::tree::{Tree, TreeEntry};
use super::{Convert, MessageFormat, SUPPORT, makefiles};
use crate::process::say;

const OUT_OF_DATE: u8 = 1;
const FAILED: u8 = 101;
const ON_FAILURE: &str = "help: for a file that does not compile, give `-I`, `-D` or `--cc`, build \
                          the headers that it lacks, or `--exclude` it";

/// What became of one entry.
#[derive(Default)]
pub struct FileOutcome {
    pub path: PathBuf,
    pub is_c: bool,
    /// How it was compiled, if it was.
    pub line: Option<CompileCommand>,
    pub defines_main: bool,
    pub findings: FileFindings,
    pub diff: Vec<u8>,
    pub warnings: Vec<String>,
    pub error: Option<String>,
    pub disk_is_full: bool,
}

impl FileOutcome {
    pub fn new(entry: &TreeEntry) -> Self {
        FileOutcome {
            path: entry.path.clone(),
            is_c: entry.is_c(),
            ..FileOutcome::default()
        }
    }
}

#[derive(Default)]
pub struct ConversionReport {
    warnings: Vec<(PathBuf, String)>,
    errors: Vec<(PathBuf, String)>,
}

#[derive(Serialize)]
struct ConversionTotals<'a> {
    target: &'a str,
    files: usize,
    converted: usize,
    regions: usize,
    operations_before: usize,
    operations_after: usize,
    left_alone: usize,
    stale: usize,
    changed: usize,
    failed: usize,
}

impl ConversionReport {
    pub fn warn(&mut self, path: &Path, message: impl Display) {
        self.warnings.push((path.into(), message.to_string()));
    }

    pub fn fail(&mut self, path: &Path, message: impl Display) {
        self.errors.push((path.into(), message.to_string()));
    }

    pub fn print(
        mut self,
        options: &Convert,
        tree: &Tree,
        settings: &TreeSettings,
        outcomes: &[FileOutcome],
        changed: &BTreeSet<PathBuf>,
    ) -> Result<ExitCode> {
        for outcome in outcomes {
            for warning in &outcome.warnings {
                self.warn(&outcome.path, warning);
            }
            if let Some(error) = &outcome.error {
                self.fail(&outcome.path, error);
            }
        }
        let sum = |of: fn(&FileFindings) -> usize| outcomes.iter().map(|it| of(&it.findings)).sum();
        let summary = ConversionTotals {
            target: &settings.target,
            files: outcomes.iter().filter(|outcome| outcome.is_c).count(),
            converted: sum(|it| it.regions.min(1)),
            regions: sum(|it| it.regions),
            operations_before: sum(|it| it.operations_before),
            operations_after: sum(|it| it.operations_after),
            left_alone: sum(|it| it.left_alone.len()),
            stale: sum(|it| it.stale.len()),
            changed: changed.len(),
            failed: self.errors.len(),
        };
        for (level, messages) in [("warning", &self.warnings), ("error", &self.errors)] {
            for (path, message) in messages {
                say(format_args!("{level}: {}: {message}", path.display()));
            }
        }
        let output = match options.message_format {
            MessageFormat::Json => self.json(outcomes, changed, &summary).into_bytes(),
            MessageFormat::Human if options.dry_run => {
                say(text(options, tree, outcomes, changed, &summary).trim_end());
                Vec::from_iter(outcomes.iter().flat_map(|it| &it.diff).copied())
            }
            MessageFormat::Human => text(options, tree, outcomes, changed, &summary).into_bytes(),
        };
        match io::stdout().write_all(&output) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(cause.into()),
            _ if summary.failed > 0 => Ok(FAILED.into()),
            _ if options.check && !changed.is_empty() => Ok(OUT_OF_DATE.into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }

    fn json(
        &self,
        outcomes: &[FileOutcome],
        changed: &BTreeSet<PathBuf>,
        summary: &ConversionTotals,
    ) -> String {
        let mut lines = String::new();
        let mut put = |reason: &str, mut object: Value| {
            object["reason"] = reason.into();
            lines += &format!("{object}\n");
        };
        for outcome in outcomes.iter().filter(|outcome| outcome.is_c) {
            let findings = &outcome.findings;
            let file = json!({
                "file_name": outcome.path.to_string_lossy(),
                "regions": findings.regions,
                "operations_before": findings.operations_before,
                "operations_after": findings.operations_after,
                "changed": changed.contains(&outcome.path),
                "diff": (!outcome.diff.is_empty()).then(|| String::from_utf8_lossy(&outcome.diff)),
            });
            put("file", file);
            for left in &findings.left_alone {
                let cause = json!({"code": left.code, "message": left.message, "help": left.help});
                let left = json!({"function": left.function, "span": left.span, "cause": cause});
                put("left-alone", left);
            }
            for span in &findings.stale {
                put("stale", json!({ "span": span }));
            }
        }
        for (reason, messages) in [("warning", &self.warnings), ("error", &self.errors)] {
            for (path, message) in messages {
                put(
                    reason,
                    json!({"file_name": path.to_string_lossy(), "message": message}),
                );
            }
        }
        put("summary", json!(summary));
        lines
    }
}

fn place(at: &Position) -> String {
    format!("{}:{}:{}", at.file_name, at.line_start, at.column_start)
}

fn text(
    options: &Convert,
    tree: &Tree,
    outcomes: &[FileOutcome],
    changed: &BTreeSet<PathBuf>,
    summary: &ConversionTotals,
) -> String {
    let mut lines = Vec::new();
    let mut causes = BTreeMap::<_, BTreeSet<&Remark>>::new();
    for left in outcomes.iter().flat_map(|it| &it.findings.left_alone) {
        causes
            .entry((&left.code, &left.help))
            .or_default()
            .insert(left);
    }
    for ((code, help), all) in causes.iter().filter(|_| !options.check) {
        lines.push(format!("left alone ({code}; {help}):"));
        let line = |it: &&Remark| {
            format!(
                "  {}: in `{}`, {}",
                place(&it.span),
                it.function,
                it.message
            )
        };
        lines.extend(all.iter().map(line));
    }
    let writes = options.writes();
    for outcome in outcomes {
        let stale = &outcome.findings.stale;
        let state = match (writes, outcome.findings.regions) {
            (false, _) => "out of date",
            (true, 0) => "removed",
            (true, _) => "refreshed",
        };
        lines.extend(
            stale
                .iter()
                .map(|at| format!("{state}: the region at {}", place(at))),
        );
    }
    if options.check {
        let (ours, theirs): (Vec<_>, Vec<_>) =
            changed.iter().partition(|it| it.starts_with(SUPPORT));
        lines.extend(
            theirs
                .iter()
                .map(|path| format!("would change: {}", path.display())),
        );
        if !ours.is_empty() {
            lines.push(format!(
                "would change: {} in {SUPPORT}",
                counted(ours.len(), "file")
            ));
        }
    }
    if summary.failed > 0 {
        lines.push(ON_FAILURE.to_owned());
    }
    lines.push(format!(
        "target {}: {} in {} of {}, {} before and {} after; {} left alone, {} failed",
        summary.target,
        counted(summary.regions, "region"),
        summary.converted,
        counted(summary.files, "C file"),
        counted(summary.operations_before, "operation"),
        summary.operations_after,
        summary.left_alone,
        summary.failed,
    ));
    lines.push(match (changed.len(), writes) {
        (0, _) => "nothing to change".to_owned(),
        (count, true) => format!(
            "{} written; build with `{}` (other builds run as written: see {SUPPORT}/README.md)",
            counted(count, "file"),
            makefiles::build_command(tree)
        ),
        (count, false) => format!("{} would change", counted(count, "file")),
    });
    lines.join("\n") + "\n"
}
