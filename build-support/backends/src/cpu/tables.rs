//! A fused pass as the tables that the driver reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::column::Column;
use super::fuse::{self, Kernel, Work};
use super::kernel::{self, BLOCK, Code, Read, Rows};
use super::lanes::{Fold, Lane, Lanes, Pad, Ref, Source, Stage};
use super::library;
use super::uniform::Uniform;
use freia_graph::Morph;

/// What the routines of one file share.
#[derive(Default)]
pub(super) struct Shared {
    pub kernels: Vec<Code>,
    numbers: HashMap<Code, usize>,
    /// The parts of the driver that are only included where they are used.
    pub library: BTreeSet<&'static str>,
}

impl Shared {
    fn number(&mut self, code: Code) -> usize {
        *self.numbers.entry(code).or_insert_with_key(|code| {
            self.kernels.push(code.clone());
            self.kernels.len() - 1
        })
    }
}

/// One row of the table of operations.
#[derive(Default)]
pub(super) struct Operation {
    action: &'static str,
    codes: Vec<Code>,
    scalars: Vec<Uniform>,
    /// How far a kernel reaches sideways, or a column's histories upwards.
    extent: i32,
    pub reads: Vec<Read>,
    pub writes: Vec<Ref>,
    /// For each history of a column, the ages of the entries that are read, and what stands for
    /// blocks above the image.
    pub histories: Vec<(Vec<i32>, i128)>,
}

/// The rows of each table, as C initialisers.
#[derive(Default)]
pub(super) struct Tables {
    pub lines: Vec<String>,
    pub uses: Vec<String>,
    pub ops: Vec<String>,
    pub scalars: Vec<String>,
    pub operations: Vec<Operation>,
    numbers: BTreeMap<Ref, usize>,
}

fn total_role(fold: Fold) -> &'static str {
    match fold {
        Fold::Sum => "SUM",
        Fold::Least => "LEAST",
        Fold::Greatest => "GREATEST",
        Fold::Doubt => "DOUBT",
    }
}

impl Operation {
    fn of_kernel(lanes: &Lanes, kernel: Kernel) -> Operation {
        let compiled = kernel::compile(lanes, &kernel, Rows::Block);
        Operation {
            action: "KERNEL",
            codes: vec![compiled.code],
            scalars: compiled.scalars,
            extent: compiled.halo,
            reads: compiled.reads,
            writes: kernel.products.into_iter().collect(),
            histories: vec![],
        }
    }

    fn of_columns(lanes: &Lanes, writes: Vec<Ref>) -> Operation {
        let (first, column) = (&lanes[writes[0]], |&at: &Ref| lanes[at].column());
        let (morphs, windows): (Vec<Morph>, Vec<_>) = writes.iter().filter_map(column).unzip();
        let column = Column::new(windows[0]);
        let prims: Vec<_> = morphs
            .iter()
            .map(|&morph| first.kind.extreme(morph))
            .collect();
        let histories = |&morph: &Morph| {
            let identity = first.kind.identity(morph);
            column.ages.iter().map(move |ages| (ages.clone(), identity))
        };
        Operation {
            action: "COLUMN",
            codes: vec![column.kernel(&prims, first.kind)],
            scalars: vec![],
            extent: BLOCK * column.blocks,
            reads: column.reads(first.args[0]).into(),
            histories: morphs.iter().flat_map(histories).collect(),
            writes,
        }
    }

    fn of_stage(lanes: &Lanes, at: Ref, shared: &mut Shared) -> Operation {
        let Lane::Stage(stage, scalars) = &lanes[at].op else {
            unreachable!("only stages are left out of kernels");
        };
        let (action, part) = match stage {
            Stage::Morph(Morph::Erode) => ("ERODE", Some("morph")),
            Stage::Morph(Morph::Dilate) => ("DILATE", Some("morph")),
            Stage::Median => ("MEDIAN", Some("median")),
            Stage::Convolve => ("CONVOLVE", Some("convolve")),
            Stage::Locate(..) => ("LOCATE", None),
        };
        shared.library.extend(part);
        let read = |&line: &Ref| Read {
            line,
            dy: 0,
            rows: BLOCK,
            reach: 0,
            pad: Pad::Edge,
        };
        Operation {
            action,
            codes: library::kernels(*stage, lanes[at].kind, scalars),
            scalars: scalars.clone(),
            reads: lanes[at].args.iter().map(read).collect(),
            writes: vec![at],
            ..Operation::default()
        }
    }
}

impl Tables {
    pub fn new(lanes: &Lanes, shared: &mut Shared) -> Tables {
        let mut tables = Tables::default();
        for work in fuse::fuse(lanes) {
            let mut operation = match work {
                Work::Kernel(kernel) => Operation::of_kernel(lanes, kernel),
                Work::Columns(group) => Operation::of_columns(lanes, group),
                Work::Stage(at) => Operation::of_stage(lanes, at, shared),
            };
            let kernels = operation.codes.drain(..);
            let kernels = Vec::from_iter(kernels.map(|code| shared.number(code).to_string()));
            let (first, kernels) = (tables.add_scalars(&operation.scalars), kernels.join(", "));
            let (action, extent) = (operation.action, operation.extent);
            let (reads, writes) = tables.add_uses(lanes, &operation);
            tables.ops.push(format!(
                "{{FR_{action}, {reads}, {writes}, {first}, {extent}, {{{kernels}}}}}"
            ));
            tables.operations.push(operation);
        }
        tables
    }

    fn add_scalars(&mut self, scalars: &[Uniform]) -> usize {
        self.scalars.extend(scalars.iter().map(Uniform::narrowed));
        self.scalars.len() - scalars.len()
    }

    fn add_use(&mut self, line: usize, dy: i32, rows: i32, reach: i32, pad: Pad) {
        let pad = match pad {
            Pad::Edge => "FR_EDGE".to_owned(),
            Pad::Value(value) => value.to_string(),
        };
        self.uses
            .push(format!("{{{line}, {dy}, {rows}, {reach}, {pad}}}"));
    }

    /// Returns how many of them read, and how many write.
    fn add_uses(&mut self, lanes: &Lanes, operation: &Operation) -> (usize, usize) {
        let before = self.uses.len();
        for read in &operation.reads {
            let line = self.line(lanes, read.line);
            self.add_use(line, read.dy, read.rows, read.reach, read.pad);
        }
        let (first_history, bits) = (self.lines.len(), lanes[operation.writes[0]].kind.bits());
        for (line, (ages, identity)) in (first_history..).zip(&operation.histories) {
            let entries = ages.last().map_or(1, |oldest| oldest + 1);
            self.lines
                .push(format!("{{FR_HISTORY, {bits}, {entries}, {identity}}}"));
            for age in ages {
                self.add_use(line, -BLOCK * age, 1, 0, Pad::Edge);
            }
        }
        let reads = self.uses.len() - before;
        for &written in &operation.writes {
            let line = self.line(lanes, written);
            self.add_use(line, 0, BLOCK, 0, Pad::Edge);
        }
        for line in (first_history..).take(operation.histories.len()) {
            self.add_use(line, 0, 1, 0, Pad::Edge);
        }
        (reads, self.uses.len() - before - reads)
    }

    fn line(&mut self, lanes: &Lanes, at: Ref) -> usize {
        if let Some(&number) = self.numbers.get(&at) {
            return number;
        }
        let mut kind = lanes[at].kind;
        let (role, a, b) = match &lanes[at].op {
            &Lane::Source(Source::View(view)) => ("INPUT".to_owned(), view as i128, 0),
            &Lane::Source(Source::Valid { inside, outside }) => {
                ("VALID".to_owned(), inside, outside)
            }
            Lane::Source(Source::Weights(scalars)) => {
                ("WEIGHTS".to_owned(), self.add_scalars(scalars) as i128, 0)
            }
            &Lane::Write(view) => ("OUTPUT".to_owned(), view as i128, 0),
            &Lane::Total(fold, total) => {
                kind = fold.total_kind(kind);
                (total_role(fold).to_owned(), total as i128, 0)
            }
            &Lane::Stage(Stage::Locate(fold, total), _) => {
                (format!("FIRST_{}", total_role(fold)), total as i128, 0)
            }
            _ => ("RING".to_owned(), 0, 0),
        };
        self.lines
            .push(format!("{{FR_{role}, {}, {a}, {b}}}", kind.bits()));
        self.numbers.insert(at, self.lines.len() - 1);
        self.lines.len() - 1
    }
}
