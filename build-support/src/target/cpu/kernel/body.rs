//! The loop of a kernel, as calls of the lane operations in the templates.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::super::fuse::Kernel;
use super::super::lanes::{Fold, Kind, Lane, Lanes, Pad, Prim, Ref, Rim};
use super::super::uniform::Uniform;
use super::{Read, find, is_literal, name};

/// From this many taps on, shuffling two loads beats a load for each.
const CROWD: usize = 4;

pub(super) fn write(
    lanes: &Lanes,
    kernel: &Kernel,
    reads: &[Read],
    narrowest: Kind,
    vector: bool,
) -> String {
    let writer = Writer {
        lanes,
        kernel,
        reads,
        narrowest,
        vector,
        text: String::new(),
        depth: 1,
        temporaries: 0,
        values: HashMap::new(),
        loaded: BTreeMap::new(),
    };
    writer.body()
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

    /// The first of a crowd of taps within 16 bytes that this one belongs to.
    fn window(&self, line: Ref, dx: i32, dy: i32) -> Option<i32> {
        let kind = self.lanes[line].kind;
        let offsets = self
            .kernel
            .nodes
            .iter()
            .filter_map(|&at| match self.lanes[at].op {
                Lane::Tap { dx, dy: row, .. } if (self.lanes[at].args[0], row) == (line, dy) => {
                    Some(dx)
                }
                _ => None,
            });
        let (offsets, span): (BTreeSet<i32>, _) = (offsets.collect(), 128 / kind.bits() as i32);
        let mut start = *offsets.first()?;
        while start + span <= dx {
            start = *offsets.range(start + span..).next()?;
        }
        let crowded = offsets.range(start..=start + span).count() >= CROWD;
        (self.vector && kind != Kind::Bit && dx != 0 && crowded).then_some(start)
    }

    fn load(&mut self, line: Ref, dx: i32, dy: i32, pad: Pad) -> Vec<String> {
        let row = find(self.reads, line, dx, dy, pad).expect("every tap has its row");
        let kind = self.lanes[line].kind;
        let (dx, shift) = if kind == Kind::Bit {
            (dx >> 3, dx & 7)
        } else {
            (dx, 0)
        };
        let start = self.window(line, dx, dy).unwrap_or(dx);
        let parts = 0..self.parts(kind);
        let load = |part| {
            let address = Self::address(row, kind, start, part);
            let expression = match shift {
                0 if start != dx => format!(
                    "v_load_near({address}, {})",
                    (dx - start) * kind.bits() as i32 / 8
                ),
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
                pending.extend(&node.args[usize::from(matches!(node.op, Lane::Rim(_)))..]);
            }
        }
        needed
    }

    fn rim(&mut self, at: Ref, rim: Rim) -> Vec<String> {
        let (near_border, within) = (self.lanes[at].args[0], self.lanes[at].args[1]);
        let names: Vec<String> = self
            .operand(within)
            .iter()
            .map(|name| self.define(name))
            .collect();
        let outer = (self.values.clone(), self.loaded.clone());
        let test = match rim {
            Rim::Border { columns, rows } => {
                format!("(size_t)(x - {columns}) >= inner{columns}_{rows}")
            }
            Rim::Uncounted => "x > counted".to_owned(),
        };
        self.line(&format!("if (FR_RARELY({test})) {{"));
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
            Lane::Rim(rim) => self.rim(at, rim),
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

    fn open_loop(&mut self) {
        let (step, on_bits) = (self.step(), self.narrowest == Kind::Bit);
        let end = if on_bits {
            "(call->width + 7) >> 3"
        } else {
            "call->width"
        };
        self.line(&format!("const ptrdiff_t n = {end};"));
        let rims = self
            .kernel
            .nodes
            .iter()
            .filter_map(|&at| match self.lanes[at].op {
                Lane::Rim(Rim::Border { columns, rows }) => Some((columns, rows)),
                _ => None,
            });
        for (columns, rows) in rims.collect::<BTreeSet<_>>() {
            let count = format!("fr_max(n - 2 * {columns} - {step} + 1, 0)");
            self.line(&format!(
                "const size_t inner{columns}_{rows} = call->rim < {rows} ? 0 : {count};"
            ));
        }
        if self
            .kernel
            .nodes
            .iter()
            .any(|&at| self.lanes[at].op == Lane::Rim(Rim::Uncounted))
        {
            self.line(&format!(
                "const ptrdiff_t counted = call->counted - {step};"
            ));
        }
        if self.vector && !on_bits {
            self.line(&format!(
                "uintptr_t ahead = (uintptr_t)call->ahead, pace = call->pace * ({step}) >> 6;"
            ));
            self.line(&format!(
                "for (ptrdiff_t x = 0; x < n; x += {step}, ahead += pace) {{"
            ));
            self.line("FR_FETCH(ahead);");
        } else {
            self.line(&format!("for (ptrdiff_t x = 0; x < n; x += {step}) {{"));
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
                let passed = || format!("call->k[{}]", scalars.next().unwrap_or_default());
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
        self.open_loop();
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
