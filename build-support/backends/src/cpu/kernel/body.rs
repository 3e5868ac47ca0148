//! The loop of a kernel, as calls of the lane operations in the templates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use super::super::fuse::RowKernel;
use super::super::lanes::{Fold, LaneId, LaneOp, LaneType, Lanes, Simd, SlowPath};
use super::super::uniform::Uniform;
use super::order::Disorder;
use super::timing::{Timing, VectorShape};
use super::{BLOCK, KernelRows, Pointers, is_literal, name};
use crate::lines::Lines;
use freia_graph::Depth;

pub(super) fn write(
    lanes: &Lanes,
    kernel: &RowKernel,
    pointers: &Pointers,
    shape: VectorShape,
) -> String {
    let steady = needed(lanes, kernel, kernel.products.iter().copied(), |_| false);
    let timing = Timing::new(lanes, kernel, shape, |at| steady.contains(&at));
    let writer = KernelWriter {
        lanes,
        kernel,
        pointers,
        shape,
        timing: &timing,
        disorder: Disorder::new(lanes, kernel, shape),
        started: timing.lead() == 0,
        values: HashMap::new(),
        body: Lines::default(),
        temporaries: 0,
        defined: HashMap::new(),
    };
    writer.body(steady)
}

/// The nodes that `roots` need, without those that only the border needs.
fn needed(
    lanes: &Lanes,
    kernel: &RowKernel,
    roots: impl IntoIterator<Item = LaneId>,
    is_known: impl Fn(LaneId) -> bool,
) -> BTreeSet<LaneId> {
    let (mut pending, mut needed) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(at) = pending.pop() {
        let node = &lanes[at];
        if kernel.nodes.contains(&at) && !is_known(at) && needed.insert(at) && !node.loads() {
            pending.extend(&node.args[usize::from(matches!(node.op, LaneOp::SlowPath(_)))..]);
        }
    }
    needed
}

pub(super) struct KernelWriter<'a> {
    pub lanes: &'a Lanes,
    pub kernel: &'a RowKernel,
    pub pointers: &'a Pointers,
    pub shape: VectorShape,
    pub timing: &'a Timing,
    pub disorder: Disorder,
    /// Whether `x` is known to be in the row here.
    pub started: bool,
    /// How far ahead each node was computed, and the variables that hold it.
    pub values: HashMap<LaneId, (i32, Vec<String>)>,
    body: Lines,
    temporaries: usize,
    defined: HashMap<String, String>,
}

impl KernelWriter<'_> {
    pub fn line(&mut self, line: &str) {
        self.body.line(line);
    }

    pub fn op(&self, name: &str) -> String {
        format!("{}_{name}", if self.shape.is_plain() { 'p' } else { 'v' })
    }

    pub fn memory(&self, access: &str, ty: LaneType) -> String {
        match self.shape.is_plain() {
            true => self.op(&format!("{access}_{}", ty.suffix())),
            false => self.op(access),
        }
    }

    pub fn splat(&self, ty: LaneType, value: impl Display) -> String {
        format!("{}_{}({value})", self.op("splat"), ty.suffix())
    }

    fn declare(&mut self, ty: &str, expression: &str) -> String {
        let name = format!("t{}", self.temporaries);
        self.temporaries += 1;
        self.line(&format!("{ty} {name} = {expression};"));
        name
    }

    pub fn define(&mut self, expression: &str) -> String {
        self.declare(&self.op("vector"), expression)
    }

    /// A variable for an expression, which is not evaluated again.
    pub fn once(&mut self, ty: &str, expression: String) -> String {
        if let Some(name) = self.defined.get(&expression) {
            return name.clone();
        }
        let name = self.declare(ty, &expression);
        self.defined.insert(expression, name.clone());
        name
    }

    /// Writes statements that run only if `test` holds.
    fn when(&mut self, test: &str, statements: impl FnOnce(&mut Self)) {
        let outer = (self.values.clone(), self.defined.clone());
        self.line(&format!("if ({test}) {{"));
        statements(self);
        self.line("}");
        (self.values, self.defined) = outer;
    }

    fn simd(&mut self, op: Simd, at: LaneId, ahead: i32) -> Vec<String> {
        let node = &self.lanes[at];
        let args = node.args.iter().map(|&arg| self.operand_of(at, arg, ahead));
        let args: Vec<Vec<String>> = args.collect();
        let is_local = self.disorder.of_result(at) != self.disorder.of_operands(at);
        let name = name(op, self.lanes[node.args[0]].ty);
        let name = match op {
            Simd::Dot(_) => self.op(&name),
            _ if is_local => self.op(&format!("local_{name}")),
            _ => self.op(&name),
        };
        let is_plain = self.shape.is_plain();
        let part = |part: usize| {
            let from = match part {
                _ if op.widens() && !is_plain => vec![part / 2],
                _ if op.narrows() && !is_plain => vec![2 * part, 2 * part + 1],
                _ => vec![part],
            };
            let parts = |arg: &Vec<String>| Vec::from_iter(from.iter().map(|&at| arg[at].clone()));
            let mut words = Vec::from_iter(args.iter().flat_map(parts));
            match op {
                Simd::Shr(count) | Simd::ShrUnsigned(count) => words.push(count.to_string()),
                Simd::Dot(weights) => words.extend(weights.map(|it| it.to_string())),
                _ => {}
            }
            words.extend((op.widens() && !is_plain).then(|| (part % 2).to_string()));
            words.join(", ")
        };
        let parts: Vec<String> = (0..self.shape.parts(node.ty) as usize).map(part).collect();
        parts
            .iter()
            .map(|args| self.define(&format!("{name}({args})")))
            .collect()
    }

    fn lookup(&mut self, at: LaneId, table: usize, entry: Depth, ahead: i32) -> Vec<String> {
        let name = match (self.lanes[at].ty, entry) {
            (LaneType::U8, _) => self.op("lookup_u8"),
            (_, Depth::Bool) => self.op("gather_u8"),
            _ => self.op(&format!("gather_{}", entry.int())),
        };
        let indices = self.operand_of(at, self.lanes[at].args[0], ahead);
        let look_up = |index: &String| self.define(&format!("{name}(table{table}, {index})"));
        indices.iter().map(look_up).collect()
    }

    /// The value of `usual`, or where `test` holds what `correct` makes of it.
    fn patched(
        &mut self,
        usual: Vec<String>,
        test: &str,
        correct: impl FnOnce(&mut Self) -> Vec<String>,
    ) -> Vec<String> {
        let names: Vec<String> = usual.iter().map(|name| self.define(name)).collect();
        self.when(&format!("FR_RARELY({test})"), |writer| {
            for (name, exact) in names.iter().zip(correct(writer)) {
                writer.line(&format!("{name} = {exact};"));
            }
        });
        names
    }

    fn slow_path(&mut self, at: LaneId, slow_path: SlowPath, ahead: i32) -> Vec<String> {
        let (near_border, usual) = (self.lanes[at].args[0], self.lanes[at].args[1]);
        let (usual, x) = (self.operand(usual, ahead), self.position(ahead));
        let test = match slow_path {
            SlowPath::Border { columns, rows } => {
                format!("(size_t)({x} - {columns}) >= inner{columns}_{rows}")
            }
            SlowPath::Uncounted => format!("{x} > counted"),
        };
        self.patched(usual, &test, |writer| {
            let is_known = |at| writer.values.contains_key(&at);
            for at in needed(writer.lanes, writer.kernel, [near_border], is_known) {
                writer.compute(at, ahead);
            }
            writer.operand(near_border, ahead)
        })
    }

    fn within(&mut self, at: LaneId, pad: i128, ahead: i32) -> Vec<String> {
        let (ty, x) = (self.lanes[at].ty, self.position(ahead));
        let (pixels, pad) = (
            self.operand(self.lanes[at].args[0], ahead),
            self.splat(ty, pad),
        );
        self.patched(
            pixels.clone(),
            &format!("(size_t)({x}) >= whole"),
            |writer| {
                if writer.shape.is_plain() && ty != LaneType::Bit {
                    return vec![pad];
                }
                let bits = format!("(size_t)({x}) == whole ? rest * {} : 0", ty.bits());
                let ones = writer.declare("const uint8_t *", &format!("fr_ones({bits})"));
                let (load, select) = (writer.memory("load", ty), writer.op("select"));
                let offsets = (0..).step_by(writer.shape.bytes as usize);
                let part = |(pixels, offset)| {
                    format!("{select}({load}({ones} + {offset}), {pixels}, {pad})")
                };
                pixels.iter().zip(offsets).map(part).collect()
            },
        )
    }

    fn compute(&mut self, at: LaneId, ahead: i32) {
        let node = &self.lanes[at];
        let names = match node.op {
            LaneOp::Simd(op) => self.simd(op, at, ahead),
            LaneOp::Lookup(table, entry) => self.lookup(at, table, entry, ahead),
            LaneOp::SlowPath(slow_path) => self.slow_path(at, slow_path, ahead),
            LaneOp::Within(pad) => self.within(at, pad, ahead),
            // A copy, since the delay line that it may be part of moves on.
            LaneOp::Slide { dx, .. } => {
                let slid = self.slide(node.args[0], dx, ahead);
                slid.iter().map(|name| self.define(name)).collect()
            }
            _ => return,
        };
        self.values.insert(at, (ahead, names));
    }

    /// The C type of a running total, and the operations that load it, add to it and store it.
    fn total(&self, fold: Fold, ty: LaneType) -> [String; 4] {
        let (step, ty) = match fold {
            Fold::WideSum => {
                let step = format!("wide_sum_{}", ty.suffix());
                return ["wide", "load_wide", &step, "store_wide"].map(|name| self.op(name));
            }
            Fold::Sum => (format!("sum_{}", ty.suffix()), LaneType::I32),
            Fold::Least => (name(Simd::Min, ty), ty),
            Fold::Greatest => (name(Simd::Max, ty), ty),
            Fold::Violation => (name(Simd::Or, ty), ty),
        };
        [
            self.op("vector"),
            self.memory("load", ty),
            self.op(&step),
            self.memory("store", ty),
        ]
    }

    fn interleave(&mut self, at: LaneId, row: i32) {
        let (node, size) = (&self.lanes[at], self.lanes[at].ty.bits() / 8);
        let channels = Vec::from_iter(node.args.iter().map(|&arg| self.operand(arg, 0)));
        for part in 0..self.shape.parts(node.ty) {
            let address = self.interleaved_address(row, node.ty, channels.len(), "x", part);
            let values = channels
                .iter()
                .map(|channel| channel[part as usize].as_str());
            if self.shape.is_plain() {
                for (offset, value) in (0..).step_by(size).zip(values) {
                    self.line(&format!(
                        "{}({address} + {offset}, {value});",
                        self.memory("store", node.ty)
                    ));
                }
            } else {
                let four = Vec::from_iter(values.cycle().take(4)).join(", ");
                self.line(&format!(
                    "v_interleave({address}, {size}, {}, {four});",
                    channels.len()
                ));
            }
        }
    }

    fn produce(&mut self, at: LaneId, row: i32) {
        let node = &self.lanes[at];
        if node.is_sink() && node.args.len() > 1 {
            return self.interleave(at, row);
        }
        let own = !node.is_sink() && node.op != LaneOp::Pack;
        let names = self.operand(if own { at } else { node.args[0] }, 0);
        for (part, value) in (0..).zip(names) {
            self.line(&match node.op {
                LaneOp::Pack => format!("{}(r{row}, x, {value});", self.op("pack")),
                LaneOp::Total(fold, _) => {
                    format!(
                        "total{row} = {}(total{row}, {value});",
                        self.total(fold, node.ty)[2]
                    )
                }
                _ => {
                    let address = self.address(row, node.ty, "x", 0, part);
                    format!("{}({address}, {value});", self.memory("store", node.ty))
                }
            });
        }
    }

    /// Declares the bounds that the loop's tests compare with.
    fn declare_bounds(&mut self) {
        let (step, pixels) = (self.shape.step(), self.shape.pixels());
        let end = match self.shape.narrowest {
            LaneType::Bit => "(width + 7) >> 3",
            _ => "width",
        };
        self.line(&format!("const ptrdiff_t n = {end};"));
        let bound = |&at: &LaneId| match self.lanes[at].op {
            LaneOp::SlowPath(SlowPath::Border { columns, rows }) => Some(format!(
                "const size_t inner{columns}_{rows} = \
                 y < {rows} || y >= call->height - {rows} ? 0 : fr_max(n - 2 * {columns} - {step} + 1, 0);"
            )),
            LaneOp::SlowPath(SlowPath::Uncounted) => Some(format!(
                "const ptrdiff_t counted = fr_counted(call, y) - {step};"
            )),
            LaneOp::Within(_) => Some(format!(
                "FREIA_SPARE const size_t whole = (size_t)width / {pixels} * {step}, \
                 rest = (size_t)width % {pixels};"
            )),
            _ => None,
        };
        let bounds: BTreeSet<String> = self.kernel.nodes.iter().filter_map(bound).collect();
        bounds.iter().for_each(|bound| self.line(bound));
        if !self.started {
            self.line(&format!(
                "FREIA_SPARE const ptrdiff_t last = (n - 1) & -{step};"
            ));
        }
    }

    fn open_loop(&mut self) {
        let step = self.shape.step();
        let start = format!(
            "for (ptrdiff_t x = {}; x < n; x += {step}",
            -self.timing.lead() * step
        );
        if self.shape.is_plain() || self.pointers.count == KernelRows::One {
            return self.line(&format!("{start}) {{"));
        }
        self.line(&format!(
            "uintptr_t ahead = call->ahead[y & {}], pace = call->pace * {} >> 6;",
            BLOCK - 1,
            self.shape.pixels()
        ));
        self.line(&format!("{start}, ahead += pace) {{"));
        self.line("FR_FETCH(ahead);");
    }

    fn declare_splats(&mut self) {
        let mut scalars = 0..;
        for &at in &self.kernel.nodes {
            if let Some(value) = self.lanes.uniform(at) {
                let passed = || format!("call->k[{}]", scalars.next().unwrap_or_default());
                let value = Some(value)
                    .filter(|value| is_literal(value))
                    .map_or_else(passed, Uniform::narrowed);
                let ty = self.lanes[at].ty;
                let name = self.define(&self.splat(ty, value));
                let parts = vec![name; self.shape.parts(ty) as usize];
                self.values.insert(at, (0, parts));
            }
        }
    }

    /// Computes `nodes`, and makes the products.
    fn finish_iteration(&mut self, nodes: BTreeSet<LaneId>) {
        let (lanes, products) = (self.lanes, &self.pointers.of_products);
        let order = nodes.into_iter().chain(products.keys().copied());
        // An image is stored after every load, since it may be one of the inputs.
        let (stores, rest): (BTreeSet<LaneId>, _) =
            order.partition(|&at| matches!(lanes[at].op, LaneOp::Write(_)));
        for at in rest {
            if !self.values.contains_key(&at) {
                self.compute(at, 0);
            }
            if let Some(&row) = products.get(&at) {
                self.produce(at, row);
            }
        }
        for &arg in stores.iter().flat_map(|&at| &lanes[at].args) {
            self.operand(arg, 0);
        }
        stores.iter().for_each(|at| self.produce(*at, products[at]));
    }

    fn body(mut self, steady: BTreeSet<LaneId>) -> String {
        let (lanes, kernel, timing) = (self.lanes, self.kernel, self.timing);
        let pointers = self.pointers;
        self.line("const ptrdiff_t width = call->width;");
        self.declare_splats();
        let table = |&at: &LaneId| match lanes[at].op {
            LaneOp::Lookup(table, _) => Some(table),
            _ => None,
        };
        for table in BTreeSet::from_iter(kernel.nodes.iter().filter_map(table)) {
            self.line(&format!(
                "const char *const table{table} = call->table[{table}];"
            ));
        }
        let total = |(&at, &row): (&LaneId, &i32)| match lanes[at].op {
            LaneOp::Total(fold, _) => Some((row, self.total(fold, lanes[at].ty))),
            _ => None,
        };
        let totals = BTreeMap::from_iter(pointers.of_products.iter().filter_map(total));
        for (row, [ty, load, ..]) in &totals {
            self.line(&format!("char *r{row} = row[{row}];"));
            self.line(&format!("{ty} total{row} = {load}(r{row});"));
        }
        if pointers.count == KernelRows::Block {
            self.line("for (ptrdiff_t y = call->y; y < call->end; y++, row++) {");
        }
        let rows = pointers
            .of_taps
            .values()
            .chain(pointers.of_products.values());
        for row in BTreeSet::from_iter(rows.filter(|row| !totals.contains_key(row))) {
            self.line(&format!("char *r{row} = row[{row}];"));
        }
        self.declare_delay_lines();
        self.declare_bounds();
        self.open_loop();
        if self.started {
            self.finish_iteration(steady);
        } else {
            // What has a delay line runs from the first iteration on, and so does all that it needs.
            let leads = |at: &LaneId| {
                timing.ahead.get(at) > Some(&0) || timing.delay_lines.contains_key(at)
            };
            let early = needed(lanes, kernel, steady.iter().copied().filter(leads), |_| {
                false
            });
            for at in early {
                self.compute(at, timing.ahead.get(&at).copied().unwrap_or(0));
            }
            self.when("!FR_RARELY(x < 0)", |writer| {
                writer.started = true;
                writer.finish_iteration(steady);
            });
        }
        self.age_delay_lines();
        while self.body.depth > 0 {
            self.line("}");
        }
        for (row, [.., store]) in totals {
            self.line(&format!("{store}(r{row}, total{row});"));
        }
        self.body.text
    }
}
