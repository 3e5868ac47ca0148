//! How a routine runs on an accelerator, in a form that suits any machine.

use crate::estimate::Timeline;
use freia_graph::Span;
use freia_graph::words::counted;

/// A width and a height.
pub type FrameSize = (usize, usize);

/// The size that plans are chosen for, and reported for by default.
pub const FRAME: FrameSize = (640, 480);

/// One pass as a table. A row is a step in time or a stage in space, and a cell may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassTable {
    /// One line, such as `5 of 8 stages`.
    pub summary: String,
    /// What a row is, such as `stage`. Rows are numbered from 0.
    pub row_name: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MappedPass {
    pub layout: PassTable,
    pub inputs: usize,
    pub outputs: usize,
    /// For one run on the mapping's frame.
    pub cycles: u64,
    pub in_loop: bool,
}

#[derive(Clone)]
pub struct Mapping {
    pub machine: &'static str,
    pub frame: FrameSize,
    pub timeline: Timeline,
    pub passes: Vec<MappedPass>,
    pub host: Vec<HostCall>,
}

/// An operation that the library does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostCall {
    /// With its source line.
    pub name: String,
    pub origin: Option<Span>,
    pub why: String,
    /// It only checks the end of a reconstruction, and most images need no such check.
    pub is_rare: bool,
}

impl HostCall {
    pub fn describe(&self) -> String {
        format!("{}: {}", self.name, self.why)
    }
}

/// Each run of equal items, named as `pass 3` or `passes 3 to 5` when they count from `first`.
fn runs<'a, T: PartialEq>(items: &'a [T], noun: &str, first: usize) -> Vec<(String, &'a T)> {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    let mut next = first;
    let named = |run: &'a [T]| {
        let start = next;
        next += run.len();
        match run.len() {
            1 => (format!("{noun} {start}"), &run[0]),
            _ => (format!("{noun}{plural} {start} to {}", next - 1), &run[0]),
        }
    };
    items.chunk_by(T::eq).map(named).collect()
}

impl PassTable {
    /// The rows, with equal neighbours as one.
    pub fn named_rows(&self) -> Vec<(String, &Vec<String>)> {
        runs(&self.rows, self.row_name, 0)
    }
}

impl MappedPass {
    pub fn describe(&self) -> String {
        format!(
            "{}, {} in and {} out, {} cycles{}",
            self.layout.summary,
            counted(self.inputs, "image"),
            self.outputs,
            self.cycles,
            if self.in_loop { ", in a loop" } else { "" }
        )
    }
}

impl Mapping {
    /// With each pass of a loop counted once.
    pub fn cycles(&self) -> u64 {
        self.passes.iter().map(|pass| pass.cycles).sum()
    }

    /// The passes, with equal neighbours as one.
    pub fn named_passes(&self) -> Vec<(String, &MappedPass)> {
        runs(&self.passes, "pass", 1)
    }

    pub fn headline(&self) -> String {
        let (count, (width, height)) = (self.passes.len(), self.frame);
        let has_loop = self.passes.iter().any(|pass| pass.in_loop);
        format!(
            "{count} pass{} on {}, {} cycles predicted at {width}x{height}{}",
            if count == 1 { "" } else { "es" },
            self.machine,
            self.cycles(),
            if has_loop { " if loops run once" } else { "" }
        )
    }

    /// For a user to read.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.headline()];
        for (name, pass) in self.named_passes() {
            lines.push(format!("{name}: {}", pass.describe()));
            for (name, row) in pass.layout.named_rows() {
                let cells = pass.layout.columns.iter().zip(row);
                let cells = cells.filter(|(_, cell)| !cell.is_empty());
                let cells = Vec::from_iter(cells.map(|(column, cell)| format!("{column}: {cell}")));
                lines.push(format!("  {name}: {}", cells.join("; ")));
            }
        }
        lines.extend(
            self.host
                .iter()
                .map(|it| format!("on the host, {}", it.describe())),
        );
        lines
    }
}
