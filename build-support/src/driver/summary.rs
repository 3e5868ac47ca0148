//! What a build did, in the form that a build script leaves for `cargo freia`.

use std::fmt;
use std::fs;
use std::ops::AddAssign;
use std::path::Path;

use super::targets::TargetName;
use super::write_if_changed;
use crate::Error;
use crate::compile::RegionTotals;
use freia_graph::words::counted;

/// The command may be newer than a project's `Build`, so the format only ever gains words at its end.
const FILE_NAME: &str = "freia-report";

/// The totals of a build: its target, files, regions and operations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildSummary {
    target: String,
    files: usize,
    summary: RegionTotals,
}

impl BuildSummary {
    /// `files` counts the C files, and the Rust files that have marks.
    pub fn new(target: impl fmt::Display, files: usize, summary: RegionTotals) -> Self {
        Self {
            target: target.to_string(),
            files,
            summary,
        }
    }

    /// What the files were built for.
    pub fn target(&self) -> Option<TargetName> {
        self.target.parse().ok()
    }

    /// Whether any code was replaced.
    pub fn has_regions(&self) -> bool {
        self.summary.regions > 0
    }

    /// The report beside the archive in `folder`, if `Build` made one there.
    pub fn load(folder: &Path) -> Option<Self> {
        Self::decode(&fs::read_to_string(folder.join(FILE_NAME)).ok()?)
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        write_if_changed(&folder.join(FILE_NAME), self.encode().as_bytes())
    }

    pub(crate) fn encode(&self) -> String {
        let RegionTotals {
            regions,
            operations_before,
            operations_after,
        } = self.summary;
        let Self { target, files, .. } = self;
        format!("{target} {files} {regions} {operations_before} {operations_after}")
    }

    pub(crate) fn decode(line: &str) -> Option<Self> {
        let mut words = line.split(' ');
        let target = words.next()?;
        let mut number = || words.next()?.parse().ok();
        let files = number()?;
        let summary = RegionTotals {
            regions: number()?,
            operations_before: number()?,
            operations_after: number()?,
        };
        Some(Self::new(target, files, summary))
    }
}

impl AddAssign<&BuildSummary> for BuildSummary {
    fn add_assign(&mut self, other: &BuildSummary) {
        self.files += other.files;
        self.summary.regions += other.summary.regions;
        self.summary.operations_before += other.summary.operations_before;
        self.summary.operations_after += other.summary.operations_after;
    }
}

impl fmt::Display for BuildSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let regions = counted(self.summary.regions, "region");
        let files = counted(self.files, "file");
        write!(f, "target {}, {regions} in {files}, ", self.target)?;
        if !self.has_regions() {
            return f.write_str("all as written");
        }
        let before = counted(self.summary.operations_before, "operation");
        write!(
            f,
            "{before} before and {} after",
            self.summary.operations_after
        )
    }
}
