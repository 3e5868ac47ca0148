//! A fused pass as the tables that the driver reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::column::Column;
use super::fuse::{self, RowKernel, RowWork};
use super::kernel::{self, GROUP, KernelCode, LineRead, Orders};
use super::lanes::{DriverStage, Fold, LaneId, LaneNode, LaneOp, LaneType, Lanes, RowSource};
use super::library;
use super::uniform::Uniform;
use freia_graph::{Border, Combine, Morph};

/// What the routines of one file share.
#[derive(Default)]
pub(super) struct SharedKernels {
    pub kernels: Vec<KernelCode>,
    numbers: HashMap<KernelCode, usize>,
    /// The parts of the driver that are only included where they are used.
    pub library: BTreeSet<&'static str>,
    /// The routines will only be planned, and never run.
    pub is_only_planned: bool,
    /// The memory of some pass depends on values that are known only at run time.
    pub plan_depends_on_values: bool,
}

impl SharedKernels {
    fn number(&mut self, code: KernelCode) -> usize {
        *self.numbers.entry(code).or_insert_with_key(|code| {
            self.kernels.push(code.clone());
            self.kernels.len() - 1
        })
    }
}

/// One row of the table of operations.
#[derive(Default)]
pub(super) struct StageSpec {
    action: &'static str,
    codes: Vec<KernelCode>,
    scalars: Vec<Uniform>,
    /// About how many instructions it takes for a vector of bytes, unless the driver knows that.
    cost: usize,
    /// How many rows its kernel makes at once.
    group: i32,
    /// How far up a column's histories reach.
    history: i32,
    /// A vector of its kernel may start at any multiple of this. It is 0 if only whole vectors may come before.
    alignment: i32,
    pub reads: Vec<LineRead>,
    pub writes: Vec<LaneId>,
    /// For each history of a column, the ages of the entries that are read, and what stands for
    /// blocks above the image.
    pub histories: Vec<(Vec<i32>, i128)>,
}

/// The rows of each table, as C initialisers.
#[derive(Default)]
pub(super) struct PassTables {
    pub lines: Vec<String>,
    pub uses: Vec<String>,
    pub ops: Vec<String>,
    pub scalars: Vec<String>,
    pub operations: Vec<StageSpec>,
    numbers: BTreeMap<LaneId, usize>,
}

fn total_role(fold: Fold) -> &'static str {
    match fold {
        Fold::Sum | Fold::WideSum => "SUM",
        Fold::Least => "LEAST",
        Fold::Greatest => "GREATEST",
        Fold::Violation => "VIOLATION",
    }
}

/// The part of the templates that defines a lane operation, if it is not always included.
fn optional_operations(node: &LaneNode) -> Option<&'static str> {
    match node.op {
        LaneOp::Channel(_) => Some("channels"),
        LaneOp::Write(_) if node.args.len() > 1 => Some("channels"),
        LaneOp::Luma(_) => Some("luma"),
        LaneOp::Lookup(..) => Some("lookup"),
        LaneOp::Simd(op) if op.is_on_floats() => Some("floats"),
        _ => None,
    }
}

fn grid_action(combine: Combine) -> &'static str {
    match combine {
        Combine::Extreme(Morph::Erode) => "GRID_MIN",
        Combine::Extreme(Morph::Dilate) => "GRID_MAX",
        Combine::Median => "GRID_MEDIAN",
        Combine::Sum => "GRID_SUM",
        Combine::Mean => "GRID_MEAN",
    }
}

/// For a kernel that reads or writes these lines.
fn alignment(lanes: &Lanes, orders: &Orders, lines: impl Iterator<Item = LaneId>) -> i32 {
    let lines = Vec::from_iter(lines.filter(|&at| !lanes[at].is_sink()));
    if lines.iter().any(|&at| orders.of(at).is_some()) {
        return 0;
    }
    if lines.iter().any(|&at| lanes[at].ty == LaneType::Bit) {
        8
    } else {
        1
    }
}

/// Whether a kernel only copies to an image the line of a driver's stage, which nothing else reads.
fn only_stores(lanes: &Lanes, kernel: &RowKernel) -> bool {
    let [write] = Vec::from_iter(kernel.nodes.iter().copied())[..] else {
        return false;
    };
    let (LaneOp::Write(_), &[line]) = (&lanes[write].op, &lanes[write].args[..]) else {
        return false;
    };
    let reads = |&(at, is_live): &(LaneId, bool)| is_live && lanes[at].args.contains(&line);
    matches!(lanes[line].op, LaneOp::Stage(..))
        && (0..).zip(lanes.live()).filter(reads).count() == 1
}

impl StageSpec {
    /// Whether the driver chooses its stages or their rows by a scalar that varies, or by a table
    /// that may.
    pub fn is_planned_from_values(&self, tables_vary: bool) -> bool {
        let varies = |first| (self.scalars.iter().take(first)).any(|it| it.constant().is_none());
        match self.action {
            // An element and a count, or a window's size and anchor.
            "ERODE" | "DILATE" => varies(2),
            "BOX" | "GRID_DOTS" | "GRID_SUM" => varies(4),
            action => action.starts_with("GRID_") && (varies(4) || tables_vary),
        }
    }

    fn of_kernel(lanes: &Lanes, orders: &Orders, kernel: RowKernel) -> StageSpec {
        let ports = kernel::ports(lanes, orders, &kernel);
        let compiled = kernel::compile(lanes, orders, &kernel, &ports);
        StageSpec {
            action: match only_stores(lanes, &kernel) {
                true => "STORE",
                false => "KERNEL",
            },
            codes: vec![compiled.code],
            scalars: compiled.scalars,
            cost: compiled.cost,
            group: ports.rows.group(),
            history: 0,
            alignment: alignment(
                lanes,
                orders,
                ports
                    .reads
                    .iter()
                    .map(|it| it.line)
                    .chain(kernel.products.iter().copied()),
            ),
            reads: ports.reads,
            writes: kernel.products.into_iter().collect(),
            histories: vec![],
        }
    }

    fn of_columns(lanes: &Lanes, orders: &Orders, writes: Vec<LaneId>) -> StageSpec {
        let (first, column) = (&lanes[writes[0]], |&at: &LaneId| lanes[at].column());
        let (morphs, windows): (Vec<Morph>, Vec<_>) = writes.iter().filter_map(column).unzip();
        let column = Column::new(windows[0]);
        let ops: Vec<_> = morphs
            .iter()
            .map(|&morph| first.ty.extreme(morph))
            .collect();
        let histories = |&morph: &Morph| {
            let identity = first.ty.identity(morph);
            column.ages.iter().map(move |ages| (ages.clone(), identity))
        };
        let compiled = column.kernel(&ops, first.ty);
        StageSpec {
            action: "COLUMN",
            codes: vec![compiled.code],
            scalars: vec![],
            cost: compiled.cost,
            alignment: alignment(lanes, orders, writes.iter().copied()),
            group: GROUP,
            history: GROUP * column.groups,
            reads: column.reads(first.args[0]).into(),
            histories: morphs.iter().flat_map(histories).collect(),
            writes,
        }
    }

    fn of_stage(
        lanes: &Lanes,
        orders: &Orders,
        at: LaneId,
        shared: &mut SharedKernels,
    ) -> StageSpec {
        let LaneOp::Stage(stage, scalars) = &lanes[at].op else {
            unreachable!("only stages are left out of kernels");
        };
        let (action, part, pad) = match *stage {
            DriverStage::Steps(Morph::Erode) => ("ERODE", Some("morph"), Border::Replicate),
            DriverStage::Steps(Morph::Dilate) => ("DILATE", Some("morph"), Border::Replicate),
            DriverStage::ElementMedian => ("MEDIAN", Some("median"), Border::Replicate),
            DriverStage::Grid {
                combine: combine @ Combine::Extreme(_),
                border,
                ..
            } => (grid_action(combine), Some("runs"), border),
            DriverStage::Grid {
                combine: Combine::Mean,
                border,
                ..
            } => {
                shared.library.extend(["boxes", "dots"]);
                ("GRID_MEAN", Some("mean"), border)
            }
            DriverStage::Grid {
                combine, border, ..
            } => (grid_action(combine), Some("grid"), border),
            DriverStage::Box(border) => ("BOX", Some("boxes"), border),
            DriverStage::Dots(border) => ("GRID_DOTS", Some("dots"), border),
            DriverStage::Locate(..) => ("LOCATE", None, Border::Replicate),
            DriverStage::Histogram(_) => ("COUNT", Some("histogram"), Border::Replicate),
        };
        shared.library.extend(part);
        if action == "GRID_MEDIAN" && lanes[at].ty == LaneType::U8 {
            shared.library.extend(["sliding_median", "counts"]);
        }
        if let DriverStage::Grid {
            on_floats: true, ..
        } = stage
        {
            shared.library.insert("floats");
        }
        let read = |&line: &LaneId| LineRead {
            pad,
            ..LineRead::of(line)
        };
        StageSpec {
            action,
            codes: library::kernels(
                *stage,
                [lanes[at].args[0], at].map(|it| lanes[it].ty),
                orders.of(at),
                scalars,
            ),
            cost: 8,
            group: 1,
            scalars: scalars.clone(),
            reads: lanes[at].args.iter().map(read).collect(),
            writes: vec![at],
            ..StageSpec::default()
        }
    }
}

impl PassTables {
    pub fn new(lanes: &Lanes, shared: &mut SharedKernels) -> PassTables {
        let mut tables = PassTables::default();
        let live = (0..).zip(lanes.live()).filter(|&(_, live)| live);
        shared
            .library
            .extend(live.filter_map(|(at, _)| optional_operations(&lanes[at])));
        let orders = Orders::new(lanes);
        for work in fuse::fuse(lanes) {
            let mut operation = match work {
                RowWork::Kernel(kernel) => StageSpec::of_kernel(lanes, &orders, kernel),
                RowWork::Columns(group) => StageSpec::of_columns(lanes, &orders, group),
                RowWork::Stage(at) => StageSpec::of_stage(lanes, &orders, at, shared),
            };
            let kernels = operation.codes.drain(..);
            let kernels = Vec::from_iter(kernels.map(|code| shared.number(code).to_string()));
            // C99 has no empty initialiser.
            let kernels = if kernels.is_empty() {
                "0".to_owned()
            } else {
                kernels.join(", ")
            };
            let first = tables.add_scalars(&operation.scalars);
            let StageSpec {
                action,
                cost,
                group,
                history,
                alignment,
                ..
            } = operation;
            let (reads, writes) = tables.add_uses(lanes, &operation);
            tables.ops.push(format!(
                "{{FR_{action}, {reads}, {writes}, {first}, {cost}, {group}, {history}, {alignment}, {{{kernels}}}}}"
            ));
            tables.operations.push(operation);
        }
        tables
    }

    /// Whether the pass is one kernel, to which the place of a pixel does not matter.
    pub fn is_pointwise(&self, lanes: &Lanes) -> bool {
        let is_plain = |read: &LineRead| {
            let is_image = matches!(
                lanes[read.line].op,
                LaneOp::Source(
                    RowSource::View(_)
                        | RowSource::Interleaved {
                            subsampled: false,
                            ..
                        }
                )
            );
            is_image && (read.dy, read.extra, read.reach) == (0, 0, 0)
        };
        matches!(&self.operations[..], [only] if only.action == "KERNEL" && only.reads.iter().all(is_plain))
    }

    fn add_scalars(&mut self, scalars: &[Uniform]) -> usize {
        self.scalars.extend(scalars.iter().map(Uniform::narrowed));
        self.scalars.len() - scalars.len()
    }

    fn add_use(&mut self, line: usize, dy: i32, extra: i32, reach: i32, pad: Border) {
        let pad = match pad {
            Border::Replicate => "FR_REPLICATE".to_owned(),
            Border::Reflect => "FR_REFLECT".to_owned(),
            Border::Reflect101 => "FR_REFLECT_101".to_owned(),
            Border::Constant(value) => Uniform::from(i128::from(value)).narrowed(),
            Border::Skip => unreachable!("absent pixels are padded with an identity"),
        };
        self.uses
            .push(format!("{{{line}, {dy}, {extra}, {reach}, {pad}}}"));
    }

    /// Returns how many of them read, and how many write.
    fn add_uses(&mut self, lanes: &Lanes, operation: &StageSpec) -> (usize, usize) {
        let before = self.uses.len();
        for read in &operation.reads {
            let line = self.line(lanes, read.line);
            self.add_use(line, read.dy, read.extra, read.reach, read.pad);
        }
        let (first_history, bits) = (self.lines.len(), lanes[operation.writes[0]].ty.bits());
        for (line, (ages, identity)) in (first_history..).zip(&operation.histories) {
            let entries = ages.last().map_or(1, |oldest| oldest + 1);
            self.lines
                .push(format!("{{FR_HISTORY, {bits}, {entries}, {identity}}}"));
            for age in ages {
                self.add_use(line, -GROUP * age, 0, 0, Border::Replicate);
            }
        }
        let reads = self.uses.len() - before;
        for &written in &operation.writes {
            let line = self.line(lanes, written);
            self.add_use(line, 0, 0, 0, Border::Replicate);
        }
        for line in (first_history..).take(operation.histories.len()) {
            self.add_use(line, 0, 0, 0, Border::Replicate);
        }
        (reads, self.uses.len() - before - reads)
    }

    fn line(&mut self, lanes: &Lanes, at: LaneId) -> usize {
        if let Some(&number) = self.numbers.get(&at) {
            return number;
        }
        let (node, mut bits) = (&lanes[at], lanes[at].ty.bits());
        let (role, a, b) = match node.op {
            LaneOp::Source(RowSource::View(view)) => ("INPUT".to_owned(), view as i128, 0),
            LaneOp::Source(RowSource::Interleaved {
                view,
                samples,
                subsampled,
            }) => {
                bits *= samples;
                ("INPUT".to_owned(), view as i128, subsampled.into())
            }
            LaneOp::Source(RowSource::Weights(ref scalars)) => {
                ("WEIGHTS".to_owned(), self.add_scalars(scalars) as i128, 0)
            }
            LaneOp::Write(view) => {
                bits *= node.args.len();
                ("OUTPUT".to_owned(), view as i128, 0)
            }
            LaneOp::Total(fold, total) => {
                bits = fold.total_bits(node.ty);
                (total_role(fold).to_owned(), total as i128, 0)
            }
            LaneOp::Stage(DriverStage::Locate(fold, total), _) => {
                (format!("FIRST_{}", total_role(fold)), total as i128, 0)
            }
            LaneOp::Stage(DriverStage::Histogram(total), _) => {
                ("HISTOGRAM".to_owned(), total as i128, 0)
            }
            _ => ("RING".to_owned(), 0, 0),
        };
        self.lines.push(format!("{{FR_{role}, {bits}, {a}, {b}}}"));
        self.numbers.insert(at, self.lines.len() - 1);
        self.lines.len() - 1
    }
}
