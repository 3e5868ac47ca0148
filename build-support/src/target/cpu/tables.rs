//! A fused pass as the tables that the driver reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::fuse::{self, Work};
use super::kernel::{self, Code, Read};
use super::lanes::{Fold, Lane, Lanes, Pad, Ref, Routine, Source, Window};
use super::library;
use super::uniform::Uniform;
use crate::graph::Morph;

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
pub(super) struct Operation {
    pub reads: Vec<Read>,
    pub writes: Vec<Ref>,
    /// How many rows of each it writes at a time.
    pub batch: i32,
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

/// The action, kernels, scalars and rows of stages that run together.
fn stages(
    lanes: &Lanes,
    writes: Vec<Ref>,
    shared: &mut Shared,
) -> (&'static str, Vec<Code>, Vec<Uniform>, Operation) {
    let stage = |&at: &Ref| match &lanes[at].op {
        Lane::Stage(routine, scalars) => (*routine, scalars.clone()),
        _ => unreachable!("only stages are left out of kernels"),
    };
    let (first, (routine, scalars)) = (&lanes[writes[0]], stage(&writes[0]));
    let (action, part) = match routine {
        Routine::Column(..) => ("KERNEL", None),
        Routine::Morph(Morph::Erode) => ("ERODE", Some("morph")),
        Routine::Morph(Morph::Dilate) => ("DILATE", Some("morph")),
        Routine::Median => ("MEDIAN", Some("median")),
        Routine::Convolve => ("CONVOLVE", Some("convolve")),
        Routine::Locate(..) => ("LOCATE", None),
    };
    shared.library.extend(part);
    let (rows, batch) = match routine {
        Routine::Column(_, window) => (-window.up..window.down + Window::BATCH, Window::BATCH),
        _ => (0..1, 1),
    };
    let read = |&line: &Ref| {
        rows.clone().map(move |dy| Read {
            line,
            dy,
            reach: 0,
            pad: Pad::Edge,
        })
    };
    let reads = first.args.iter().flat_map(read).collect();
    let routines: Vec<Routine> = writes.iter().map(|at| stage(at).0).collect();
    let codes = library::kernels(&routines, first.kind, &scalars);
    (
        action,
        codes,
        scalars,
        Operation {
            reads,
            writes,
            batch,
        },
    )
}

impl Tables {
    pub fn new(lanes: &Lanes, shared: &mut Shared) -> Tables {
        let mut tables = Tables::default();
        for work in fuse::fuse(lanes) {
            let mut halo = 0;
            let (action, codes, scalars, operation) = match work {
                Work::Kernel(kernel) => {
                    let compiled = kernel::compile(lanes, &kernel);
                    halo = compiled.halo;
                    let (reads, writes) = (compiled.reads, kernel.products.into_iter().collect());
                    (
                        "KERNEL",
                        vec![compiled.code],
                        compiled.scalars,
                        Operation {
                            reads,
                            writes,
                            batch: 1,
                        },
                    )
                }
                Work::Stages(group) => stages(lanes, group, shared),
            };
            let kernels: Vec<String> = codes
                .into_iter()
                .map(|code| shared.number(code).to_string())
                .collect();
            let (reads, writes) = (
                operation.reads.len(),
                operation.writes.len() * operation.batch as usize,
            );
            let (first, kernels) = (tables.add_scalars(&scalars), kernels.join(", "));
            tables.ops.push(format!(
                "{{FR_{action}, {reads}, {writes}, {first}, {halo}, {{{kernels}}}}}"
            ));
            tables.add_uses(lanes, &operation);
            tables.operations.push(operation);
        }
        tables
    }

    fn add_scalars(&mut self, scalars: &[Uniform]) -> usize {
        self.scalars.extend(scalars.iter().map(Uniform::narrowed));
        self.scalars.len() - scalars.len()
    }

    fn add_uses(&mut self, lanes: &Lanes, operation: &Operation) {
        for read in &operation.reads {
            let pad = match read.pad {
                Pad::Edge => "FR_EDGE".to_owned(),
                Pad::Value(value) => value.to_string(),
            };
            let line = self.line(lanes, read.line);
            self.uses
                .push(format!("{{{line}, {}, {}, {pad}}}", read.dy, read.reach));
        }
        for &written in &operation.writes {
            let line = self.line(lanes, written);
            self.uses
                .extend((0..operation.batch).map(|dy| format!("{{{line}, {dy}, 0, FR_EDGE}}")));
        }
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
            &Lane::Stage(Routine::Locate(fold, total), _) => {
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
