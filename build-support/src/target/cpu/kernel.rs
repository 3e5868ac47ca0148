//! A kernel as C. Its text names no line and no number, so equal loops share one function.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::fuse::Kernel;
use super::lanes::{Fold, Kind, Lane, Lanes, Pad, Prim, Ref};
use super::uniform::Uniform;

/// A row that a kernel reads: `reach` pixels beyond each end must hold `pad`.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub line: Ref,
    pub dy: i32,
    pub reach: i32,
    pub pad: Pad,
}

/// A kernel's body in the two dialects of lane operations.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Code {
    pub plain: String,
    pub vector: String,
}

/// Its row pointers are the reads, then the products.
pub(super) struct Compiled {
    pub code: Code,
    pub reads: Vec<Read>,
    pub scalars: Vec<Uniform>,
}

/// Splats that cost less to make than to pass.
fn is_literal(value: &Uniform) -> bool {
    matches!(value.constant(), Some(0 | -1))
}

/// What a kernel takes from memory, in the order of the lines.
fn reads(lanes: &Lanes, kernel: &Kernel) -> Vec<Read> {
    let mut taps = BTreeSet::new();
    for node in kernel.nodes.iter().map(|&at| &lanes[at]) {
        for &arg in &node.args {
            match node.op {
                Lane::Tap { dx, dy, pad } => taps.insert((arg, dy, dx == 0, pad, dx.abs())),
                _ if node.op != Lane::Unpack && kernel.nodes.contains(&arg) => false,
                _ => taps.insert((arg, 0, true, Pad::Edge, 0)),
            };
        }
    }
    let mut reads: Vec<Read> = vec![];
    for (line, dy, _, pad, reach) in taps {
        match find(&reads, line, reach, dy, pad) {
            Some(at) => reads[at].reach = reads[at].reach.max(reach),
            None => reads.push(Read {
                line,
                dy,
                reach,
                pad,
            }),
        }
    }
    reads
}

fn find(reads: &[Read], line: Ref, dx: i32, dy: i32, pad: Pad) -> Option<usize> {
    let serves = |read: &Read| read.pad == pad || (dx, dy) == (0, 0);
    reads
        .iter()
        .position(|read| (read.line, read.dy) == (line, dy) && serves(read))
}

pub(super) fn compile(lanes: &Lanes, kernel: &Kernel) -> Compiled {
    let reads = reads(lanes, kernel);
    let scalars = kernel.nodes.iter().filter_map(|&at| lanes.uniform(at));
    let scalars = scalars
        .filter(|value| !is_literal(value))
        .cloned()
        .collect();
    let kinds = kernel.nodes.iter().flat_map(|&at| {
        let operands = lanes[at].args.iter().copied();
        operands.chain([at]).map(|at| lanes[at].kind)
    });
    let narrowest = kinds
        .filter(|&kind| kind != Kind::Bit)
        .min()
        .unwrap_or(Kind::Bit);
    let [plain, vector] = [false, true].map(|vector| {
        Writer {
            lanes,
            kernel,
            reads: &reads,
            narrowest,
            vector,
            text: String::new(),
            depth: 1,
            temporaries: 0,
            values: HashMap::new(),
            loaded: BTreeMap::new(),
        }
        .body()
    });
    Compiled {
        code: Code { plain, vector },
        reads,
        scalars,
    }
}

struct Writer<'a> {
    lanes: &'a Lanes,
    kernel: &'a Kernel,
    reads: &'a [Read],
    /// An iteration takes one vector of these, and as many of each wider kind as hold those pixels.
    narrowest: Kind,
    vector: bool,
    text: String,
    depth: usize,
    temporaries: usize,
    /// The variables that hold each node, and each expression already loaded.
    values: HashMap<Ref, Vec<String>>,
    loaded: BTreeMap<String, String>,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line == "}");
        self.text += &format!("{:1$}{line}\n", "", 4 * self.depth);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn op(&self, name: &str) -> String {
        format!("{}_{name}", if self.vector { 'v' } else { 'p' })
    }

    fn define(&mut self, expression: &str) -> String {
        let name = format!("t{}", self.temporaries);
        self.temporaries += 1;
        self.line(&format!("{} {name} = {expression};", self.op("vector")));
        name
    }

    fn parts(&self, kind: Kind) -> usize {
        if self.vector {
            kind.bits() / self.narrowest.bits()
        } else {
            1
        }
    }

    fn vector_bytes(&self) -> &'static str {
        if self.vector { "V_BYTES" } else { "1" }
    }

    /// How far `x` moves in an iteration: pixels, or bytes in a kernel of bits.
    fn step(&self) -> String {
        match self.narrowest.bits() / 8 {
            size @ 2.. if self.vector => format!("V_BYTES / {size}"),
            _ => self.vector_bytes().to_owned(),
        }
    }

    fn memory(&self, access: &str, kind: Kind) -> String {
        match self.vector {
            true => self.op(access),
            false => self.op(&format!("{access}_{}", kind.suffix())),
        }
    }

    fn address(row: usize, kind: Kind, dx: i32, part: usize) -> String {
        let size = kind.bits().div_ceil(8) as i32;
        let mut address = if size == 1 {
            format!("r{row} + x")
        } else {
            format!("r{row} + {size} * x")
        };
        if dx != 0 {
            address += &format!(" {} {}", if dx < 0 { '-' } else { '+' }, dx.abs() * size);
        }
        if part != 0 {
            address += &format!(" + {part} * V_BYTES");
        }
        address
    }

    fn load(&mut self, line: Ref, dx: i32, dy: i32, pad: Pad) -> Vec<String> {
        let row = find(self.reads, line, dx, dy, pad).expect("every tap has its row");
        let kind = self.lanes[line].kind;
        let (dx, shift) = if kind == Kind::Bit {
            (dx >> 3, dx & 7)
        } else {
            (dx, 0)
        };
        let parts = 0..self.parts(kind);
        let load = |part| {
            let address = Self::address(row, kind, dx, part);
            let expression = match shift {
                0 => format!("{}({address})", self.memory("load", kind)),
                _ => format!("{}({address}, {shift})", self.op("load_bits")),
            };
            let name = self.loaded.get(&expression).cloned();
            let name = name.unwrap_or_else(|| self.define(&expression));
            self.loaded.insert(expression, name.clone());
            name
        };
        parts.map(load).collect()
    }

    /// Loads come as late as they can, which spares registers.
    fn operand(&mut self, at: Ref) -> Vec<String> {
        match (self.values.get(&at), &self.lanes[at].op) {
            (Some(names), _) => names.clone(),
            (_, &Lane::Tap { dx, dy, pad }) if self.kernel.nodes.contains(&at) => {
                self.load(self.lanes[at].args[0], dx, dy, pad)
            }
            _ => self.load(at, 0, 0, Pad::Edge),
        }
    }

    fn prim(&mut self, prim: Prim, at: Ref) -> Vec<String> {
        let node = &self.lanes[at];
        let args: Vec<Vec<String>> = node.args.iter().map(|&arg| self.operand(arg)).collect();
        let name = self.op(&name(prim, self.lanes[node.args[0]].kind));
        let part = |part: usize| {
            let first = |part: usize| &args[0][part];
            match prim {
                Prim::Shr(count) | Prim::ShrUnsigned(count) => format!("{}, {count}", first(part)),
                _ if args.len() == 2 => format!("{}, {}", first(part), args[1][part]),
                _ if !self.vector => first(0).clone(),
                Prim::Widen | Prim::WidenTruth => format!("{}, {}", first(part / 2), part % 2),
                _ => format!("{}, {}", first(2 * part), first(2 * part + 1)),
            }
        };
        let parts: Vec<String> = (0..self.parts(node.kind)).map(part).collect();
        parts
            .iter()
            .map(|args| self.define(&format!("{name}({args})")))
            .collect()
    }

    /// The nodes that `roots` need, in order, without those that only the border needs.
    fn needed(&self, roots: impl IntoIterator<Item = Ref>) -> BTreeSet<Ref> {
        let (mut pending, mut needed) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(at) = pending.pop() {
            let node = &self.lanes[at];
            let wanted = self.kernel.nodes.contains(&at) && !self.values.contains_key(&at);
            if wanted && needed.insert(at) && !node.loads() {
                pending.extend(&node.args[usize::from(matches!(node.op, Lane::Rim { .. }))..]);
            }
        }
        needed
    }

    fn rim(&mut self, at: Ref, columns: usize, rows: usize) -> Vec<String> {
        let (near_border, within) = (self.lanes[at].args[0], self.lanes[at].args[1]);
        let names: Vec<String> = self
            .operand(within)
            .iter()
            .map(|name| self.define(name))
            .collect();
        let outer = (self.values.clone(), self.loaded.clone());
        let step = self.step();
        self.line(&format!(
            "if (FR_RARELY(rim < {rows} || x < {columns} || x + {step} > n - {columns})) {{"
        ));
        self.needed([near_border])
            .into_iter()
            .for_each(|at| self.compute(at));
        for (name, exact) in names.iter().zip(self.operand(near_border)) {
            self.line(&format!("{name} = {exact};"));
        }
        self.line("}");
        (self.values, self.loaded) = outer;
        names
    }

    fn compute(&mut self, at: Ref) {
        let node = &self.lanes[at];
        let names = match node.op {
            Lane::Prim(prim) => self.prim(prim, at),
            Lane::Rim { columns, rows } => self.rim(at, columns, rows),
            Lane::Unpack => {
                let row = find(self.reads, node.args[0], 0, 0, Pad::Edge).expect("bits have a row");
                vec![self.define(&format!("{}(r{row}, x)", self.op("unpack")))]
            }
            _ => return,
        };
        self.values.insert(at, names);
    }

    fn produce(&mut self, at: Ref, row: usize) {
        let node = &self.lanes[at];
        let own = !node.is_sink() && node.op != Lane::Pack;
        let names = self.operand(if own { at } else { node.args[0] });
        for (part, value) in names.iter().enumerate() {
            self.line(&match node.op {
                Lane::Pack => format!("{}(r{row}, x, {value});", self.op("pack")),
                Lane::Total(fold, _) => {
                    let name = match fold {
                        Fold::Sum => format!("sum_{}", node.kind.suffix()),
                        Fold::Least => name(Prim::Min, node.kind),
                        Fold::Greatest => name(Prim::Max, node.kind),
                        Fold::Doubt => name(Prim::Or, node.kind),
                    };
                    format!("total{row} = {}(total{row}, {value});", self.op(&name))
                }
                _ => {
                    let address = Self::address(row, node.kind, 0, part);
                    format!("{}({address}, {value});", self.memory("store", node.kind))
                }
            });
        }
    }

    fn body(mut self) -> String {
        let (lanes, kernel) = (self.lanes, self.kernel);
        let products: BTreeMap<Ref, usize> = kernel
            .products
            .iter()
            .copied()
            .zip(self.reads.len()..)
            .collect();
        let rows =
            (0..self.reads.len() + products.len()).map(|row| format!("*r{row} = row[{row}]"));
        self.line(&format!("char {};", rows.collect::<Vec<_>>().join(", ")));
        let mut scalars = 0..;
        for &at in &kernel.nodes {
            if let Some(value) = lanes.uniform(at) {
                let passed = || format!("k[{}]", scalars.next().unwrap_or_default());
                let value = Some(value)
                    .filter(|value| is_literal(value))
                    .map_or_else(passed, Uniform::narrowed);
                let splat = self.op(&format!("splat_{}", lanes[at].kind.suffix()));
                let name = self.define(&format!("{splat}({value})"));
                self.values
                    .insert(at, vec![name; self.parts(lanes[at].kind)]);
            }
        }
        let total = |(&at, &row): (&Ref, &usize)| match lanes[at].op {
            Lane::Total(fold, _) => Some((row, fold.total_kind(lanes[at].kind))),
            _ => None,
        };
        let totals: Vec<(usize, Kind)> = products.iter().filter_map(total).collect();
        for &(row, kind) in &totals {
            let (vector, load) = (self.op("vector"), self.memory("load", kind));
            self.line(&format!("{vector} total{row} = {load}(r{row});"));
        }
        self.line("(void)k, (void)rim;");
        let end = if self.narrowest == Kind::Bit {
            "(n + 7) >> 3"
        } else {
            "n"
        };
        self.line(&format!(
            "for (ptrdiff_t x = 0; x < {end}; x += {}) {{",
            self.step()
        ));
        // An image is stored after every load, since it may be one of the inputs.
        let is_store = |at: Ref| matches!(lanes[at].op, Lane::Write(_));
        let mut order = self.needed(products.keys().copied());
        order.extend(products.keys());
        let (stores, rest): (Vec<Ref>, Vec<Ref>) = order.into_iter().partition(|&at| is_store(at));
        for at in rest {
            self.compute(at);
            if let Some(&row) = products.get(&at) {
                self.produce(at, row);
            }
        }
        stores
            .iter()
            .for_each(|&at| _ = self.operand(lanes[at].args[0]));
        stores.iter().for_each(|at| self.produce(*at, products[at]));
        self.line("}");
        for (row, kind) in totals {
            self.line(&format!(
                "{}(r{row}, total{row});",
                self.memory("store", kind)
            ));
        }
        self.text
    }
}

impl Fold {
    /// The lanes of the running total of such pixels.
    pub fn total_kind(self, pixels: Kind) -> Kind {
        if self == Fold::Sum { Kind::I32 } else { pixels }
    }
}

/// The name of the lane operation in the templates, for operands of this kind.
fn name(prim: Prim, kind: Kind) -> String {
    let (stem, typed) = match prim {
        Prim::And => ("and", false),
        Prim::Or => ("or", false),
        Prim::Xor => ("xor", false),
        Prim::AndNot => ("andnot", false),
        Prim::Add => ("add", true),
        Prim::Sub => ("sub", true),
        Prim::Mul => ("mul", true),
        Prim::AddSat => ("addsat", true),
        Prim::SubSat => ("subsat", true),
        Prim::Min => ("min", true),
        Prim::Max => ("max", true),
        Prim::Eq => ("eq", true),
        Prim::Gt => ("gt", true),
        Prim::MulHigh => ("mulhi", true),
        Prim::MulHighUnsigned => ("mulhi_u16", false),
        Prim::Shr(_) => ("shr", true),
        Prim::ShrUnsigned(_) => ("shr_u16", false),
        Prim::Scale => ("scale", false),
        Prim::DivSmall => ("div_small", false),
        Prim::DivLarge => ("div_large", false),
        Prim::Widen => ("widen", true),
        Prim::WidenTruth => ("widen_mask", false),
        Prim::Narrow => ("narrow", true),
        Prim::NarrowTruth => ("narrow_mask", false),
    };
    if typed {
        format!("{stem}_{}", kind.suffix())
    } else {
        stem.to_owned()
    }
}
