//! The loop of a kernel, as calls of the lane operations in the templates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use super::super::fuse::Kernel;
use super::super::lanes::{Fold, Kind, Lane, Lanes, Prim, Ref, Rim};
use super::super::uniform::Uniform;
use super::timing::{Shape, Timing};
use super::{BLOCK, Pointers, Rows, is_literal, name};
use crate::lines::Lines;

pub(super) fn write(lanes: &Lanes, kernel: &Kernel, pointers: &Pointers, shape: Shape) -> String {
    let steady = needed(lanes, kernel, kernel.products.iter().copied(), |_| false);
    let timing = Timing::new(lanes, kernel, shape, |at| steady.contains(&at));
    let writer = Writer {
        lanes,
        kernel,
        pointers,
        shape,
        timing: &timing,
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
    kernel: &Kernel,
    roots: impl IntoIterator<Item = Ref>,
    is_known: impl Fn(Ref) -> bool,
) -> BTreeSet<Ref> {
    let (mut pending, mut needed) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(at) = pending.pop() {
        let node = &lanes[at];
        if kernel.nodes.contains(&at) && !is_known(at) && needed.insert(at) && !node.loads() {
            pending.extend(&node.args[usize::from(matches!(node.op, Lane::Rim(_)))..]);
        }
    }
    needed
}

pub(super) struct Writer<'a> {
    pub lanes: &'a Lanes,
    pub kernel: &'a Kernel,
    pub pointers: &'a Pointers,
    pub shape: Shape,
    pub timing: &'a Timing,
    /// Whether `x` is known to be in the row here.
    pub started: bool,
    /// How far ahead each node was computed, and the variables that hold it.
    pub values: HashMap<Ref, (i32, Vec<String>)>,
    body: Lines,
    temporaries: usize,
    defined: HashMap<String, String>,
}

impl Writer<'_> {
    pub fn line(&mut self, line: &str) {
        self.body.line(line);
    }

    pub fn op(&self, name: &str) -> String {
        format!("{}_{name}", if self.shape.is_plain() { 'p' } else { 'v' })
    }

    pub fn memory(&self, access: &str, kind: Kind) -> String {
        match self.shape.is_plain() {
            true => self.op(&format!("{access}_{}", kind.suffix())),
            false => self.op(access),
        }
    }

    pub fn splat(&self, kind: Kind, value: impl Display) -> String {
        format!("{}_{}({value})", self.op("splat"), kind.suffix())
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

    fn prim(&mut self, prim: Prim, at: Ref, ahead: i32) -> Vec<String> {
        let node = &self.lanes[at];
        let args = node.args.iter().map(|&arg| self.operand(arg, ahead));
        let args: Vec<Vec<String>> = args.collect();
        let name = self.op(&name(prim, self.lanes[node.args[0]].kind));
        let part = |part: usize| {
            let first = |part: usize| &args[0][part];
            match prim {
                Prim::Shr(count) | Prim::ShrUnsigned(count) => format!("{}, {count}", first(part)),
                _ if args.len() == 2 => format!("{}, {}", first(part), args[1][part]),
                _ if self.shape.is_plain() || prim == Prim::Log2 => first(part).clone(),
                Prim::Widen | Prim::WidenTruth => format!("{}, {}", first(part / 2), part % 2),
                _ => format!("{}, {}", first(2 * part), first(2 * part + 1)),
            }
        };
        let parts: Vec<String> = (0..self.shape.parts(node.kind) as usize)
            .map(part)
            .collect();
        parts
            .iter()
            .map(|args| self.define(&format!("{name}({args})")))
            .collect()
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

    fn rim(&mut self, at: Ref, rim: Rim, ahead: i32) -> Vec<String> {
        let (near_border, usual) = (self.lanes[at].args[0], self.lanes[at].args[1]);
        let (usual, x) = (self.operand(usual, ahead), self.position(ahead));
        let test = match rim {
            Rim::Border { columns, rows } => {
                format!("(size_t)({x} - {columns}) >= inner{columns}_{rows}")
            }
            Rim::Uncounted => format!("{x} > counted"),
        };
        self.patched(usual, &test, |writer| {
            let is_known = |at| writer.values.contains_key(&at);
            for at in needed(writer.lanes, writer.kernel, [near_border], is_known) {
                writer.compute(at, ahead);
            }
            writer.operand(near_border, ahead)
        })
    }

    fn within(&mut self, at: Ref, pad: i128, ahead: i32) -> Vec<String> {
        let (kind, x) = (self.lanes[at].kind, self.position(ahead));
        let (pixels, pad) = (
            self.operand(self.lanes[at].args[0], ahead),
            self.splat(kind, pad),
        );
        self.patched(
            pixels.clone(),
            &format!("(size_t)({x}) >= whole"),
            |writer| {
                if writer.shape.is_plain() && kind != Kind::Bit {
                    return vec![pad];
                }
                let bits = format!("(size_t)({x}) == whole ? rest * {} : 0", kind.bits());
                let ones = writer.declare("const uint8_t *", &format!("fr_ones({bits})"));
                let (load, select) = (writer.memory("load", kind), writer.op("select"));
                let offsets = (0..).step_by(writer.shape.bytes as usize);
                let part = |(pixels, offset)| {
                    format!("{select}({load}({ones} + {offset}), {pixels}, {pad})")
                };
                pixels.iter().zip(offsets).map(part).collect()
            },
        )
    }

    fn compute(&mut self, at: Ref, ahead: i32) {
        let node = &self.lanes[at];
        let names = match node.op {
            Lane::Prim(prim) => self.prim(prim, at, ahead),
            Lane::Rim(rim) => self.rim(at, rim, ahead),
            Lane::Within(pad) => self.within(at, pad, ahead),
            // A copy, since the past that it may be part of moves on.
            Lane::Slide { dx, .. } => {
                let slid = self.slide(node.args[0], dx, ahead);
                slid.iter().map(|name| self.define(name)).collect()
            }
            _ => return,
        };
        self.values.insert(at, (ahead, names));
    }

    fn produce(&mut self, at: Ref, row: i32) {
        let node = &self.lanes[at];
        let own = !node.is_sink() && node.op != Lane::Pack;
        let names = self.operand(if own { at } else { node.args[0] }, 0);
        for (part, value) in (0..).zip(names) {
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
                    let address = self.address(row, node.kind, "x", 0, part);
                    format!("{}({address}, {value});", self.memory("store", node.kind))
                }
            });
        }
    }

    /// Declares the bounds that the loop's tests compare with.
    fn declare_bounds(&mut self) {
        let (step, pixels) = (self.shape.step(), self.shape.pixels());
        let end = match self.shape.narrowest {
            Kind::Bit => "(width + 7) >> 3",
            _ => "width",
        };
        self.line(&format!("const ptrdiff_t n = {end};"));
        let bound = |&at: &Ref| match self.lanes[at].op {
            Lane::Rim(Rim::Border { columns, rows }) => Some(format!(
                "const size_t inner{columns}_{rows} = \
                 y < {rows} || y >= call->height - {rows} ? 0 : fr_max(n - 2 * {columns} - {step} + 1, 0);"
            )),
            Lane::Rim(Rim::Uncounted) => Some(format!(
                "const ptrdiff_t counted = fr_counted(call, y) - {step};"
            )),
            Lane::Within(_) => Some(format!(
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
        if self.shape.is_plain() || self.pointers.count == Rows::One {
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
                let kind = self.lanes[at].kind;
                let name = self.define(&self.splat(kind, value));
                let parts = vec![name; self.shape.parts(kind) as usize];
                self.values.insert(at, (0, parts));
            }
        }
    }

    /// Computes `nodes`, and makes the products.
    fn finish_iteration(&mut self, nodes: BTreeSet<Ref>) {
        let (lanes, products) = (self.lanes, &self.pointers.of_products);
        let order = nodes.into_iter().chain(products.keys().copied());
        // An image is stored after every load, since it may be one of the inputs.
        let (stores, rest): (BTreeSet<Ref>, _) =
            order.partition(|&at| matches!(lanes[at].op, Lane::Write(_)));
        for at in rest {
            if !self.values.contains_key(&at) {
                self.compute(at, 0);
            }
            if let Some(&row) = products.get(&at) {
                self.produce(at, row);
            }
        }
        for &at in &stores {
            self.operand(lanes[at].args[0], 0);
        }
        stores.iter().for_each(|at| self.produce(*at, products[at]));
    }

    fn body(mut self, steady: BTreeSet<Ref>) -> String {
        let (lanes, kernel, timing) = (self.lanes, self.kernel, self.timing);
        let pointers = self.pointers;
        self.line("const ptrdiff_t width = call->width;");
        self.declare_splats();
        let total = |(&at, &row): (&Ref, &i32)| match lanes[at].op {
            Lane::Total(fold, _) => Some((row, fold.total_kind(lanes[at].kind))),
            _ => None,
        };
        let totals: BTreeMap<i32, Kind> = pointers.of_products.iter().filter_map(total).collect();
        for (row, &kind) in &totals {
            let (vector, load) = (self.op("vector"), self.memory("load", kind));
            self.line(&format!("char *r{row} = row[{row}];"));
            self.line(&format!("{vector} total{row} = {load}(r{row});"));
        }
        if pointers.count == Rows::Block {
            self.line("for (ptrdiff_t y = call->y; y < call->end; y++, row++) {");
        }
        let rows = pointers
            .of_taps
            .values()
            .chain(pointers.of_products.values());
        for row in BTreeSet::from_iter(rows.filter(|row| !totals.contains_key(row))) {
            self.line(&format!("char *r{row} = row[{row}];"));
        }
        self.declare_pasts();
        self.declare_bounds();
        self.open_loop();
        if self.started {
            self.finish_iteration(steady);
        } else {
            // What has a past runs from the first iteration on, and so does all that it needs.
            let leads = |at: &Ref| timing.ahead.get(at) > Some(&0) || timing.pasts.contains_key(at);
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
        self.age_pasts();
        while self.body.depth > 0 {
            self.line("}");
        }
        for (row, kind) in totals {
            self.line(&format!(
                "{}(r{row}, total{row});",
                self.memory("store", kind)
            ));
        }
        self.body.text
    }
}
