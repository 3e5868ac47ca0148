//! The loop of a kernel, as calls of the lane operations in the templates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, LaneOp, LaneType, Lanes, Simd};
use super::super::uniform::Uniform;
use super::names::name;
use super::operands::pointer;
use super::order::{Disorder, Orders, Widening};
use super::samples::planes_beside_samples;
use super::{KernelRows, Ports, VectorShape, is_literal};
use crate::lines::Lines;
use freia_graph::Depth;

/// Also returns the number of statements in the innermost loop.
pub(super) fn write(
    lanes: &Lanes,
    orders: &Orders,
    kernel: &RowKernel,
    ports: &Ports,
    shape: VectorShape,
) -> (String, usize) {
    let writer = KernelWriter {
        lanes,
        kernel,
        ports,
        shape,
        orders,
        disorder: match shape.is_wide() {
            true => Disorder::new(lanes, orders, kernel),
            false => Disorder::default(),
        },
        values: HashMap::new(),
        before_lanes: BTreeSet::new(),
        after_lanes: vec![],
        statements: vec![],
        temporaries: 0,
        defined: HashMap::new(),
    };
    writer.body()
}

pub(super) struct KernelWriter<'a> {
    pub lanes: &'a Lanes,
    pub kernel: &'a RowKernel,
    pub ports: &'a Ports,
    pub shape: VectorShape,
    orders: &'a Orders,
    pub disorder: Disorder,
    /// The variables that hold each node that is computed.
    pub values: HashMap<LaneId, Vec<String>>,
    /// What stands around the loop over pixels in plain C.
    pub before_lanes: BTreeSet<String>,
    pub after_lanes: Vec<String>,
    statements: Vec<String>,
    temporaries: usize,
    defined: HashMap<String, String>,
}

impl Widening {
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Widening::Zip => "local",
            Widening::Parity => "parity",
        }
    }
}

impl KernelWriter<'_> {
    pub fn line(&mut self, line: String) {
        self.statements.push(line);
    }

    pub fn op(&self, name: &str) -> String {
        format!("{}_{name}", self.shape.prefix())
    }

    pub fn memory(&self, access: &str, ty: LaneType) -> String {
        match self.shape.is_scalar() {
            true => self.op(&format!("{access}_{}", ty.suffix())),
            false => self.op(access),
        }
    }

    pub fn c_type(&self, ty: LaneType) -> String {
        match self.shape.is_scalar() {
            true => self.op(&ty.suffix()),
            false => self.op("vector"),
        }
    }

    pub fn splat(&self, ty: LaneType, value: impl Display) -> String {
        format!("{}_{}({value})", self.op("splat"), ty.suffix())
    }

    pub fn widening(&self, at: LaneId) -> Option<Widening> {
        self.orders.of(at).filter(|_| self.shape.is_wide())
    }

    fn declare(&mut self, ty: LaneType, expression: &str) -> String {
        let name = format!("t{}", self.temporaries);
        self.temporaries += 1;
        self.line(format!("{} {name} = {expression};", self.c_type(ty)));
        name
    }

    /// A variable for an expression, which is not evaluated again.
    pub fn define(&mut self, ty: LaneType, expression: String) -> String {
        if let Some(name) = self.defined.get(&expression) {
            return name.clone();
        }
        let name = self.declare(ty, &expression);
        self.defined.insert(expression, name.clone());
        name
    }

    /// The nodes that `roots` need and that are not computed yet, without those that only the border needs.
    fn needed(&self, roots: impl IntoIterator<Item = LaneId>) -> BTreeSet<LaneId> {
        let (mut pending, mut needed) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(at) = pending.pop() {
            let node = &self.lanes[at];
            let is_new = self.kernel.nodes.contains(&at) && !self.values.contains_key(&at);
            if is_new && needed.insert(at) && !node.loads() {
                let planes = planes_beside_samples(self.lanes, self.kernel, at)
                    .filter(|_| self.shape.is_wide());
                let args = &node.args[usize::from(matches!(node.op, LaneOp::NearBorder { .. }))..];
                pending.extend(planes.as_deref().unwrap_or(args));
            }
        }
        needed
    }

    /// A dot product of bytes, for the even pixels and for the odd ones.
    fn dot_by_parity(&mut self, at: LaneId, [first, second]: [i16; 2]) -> Vec<String> {
        let (args, ty) = (&self.lanes[at].args, LaneType::I16);
        if let Some((line, (dx, dy), pad)) = self.lanes.neighbours(args[0], args[1]) {
            // Only a tap beside the pixel is sure to be in a line with margins.
            let row = self.ports.of_tap(line, (dx + i32::from(dx == 0), dy), pad);
            let half = |half| {
                let pairs = self.load_at(row, LaneType::U8, dx + half);
                self.define(ty, format!("v_dot_pairs({pairs}, {first}, {second})"))
            };
            return [0, 1].map(half).into();
        }
        let [left, right] = [args[0], args[1]].map(|arg| self.operand(arg).concat());
        let halves = match second {
            0 => [(first, 0), (0, first)]
                .map(|(even, odd)| format!("v_dot_pairs({left}, {even}, {odd})")),
            _ => [0, 1]
                .map(|half| format!("v_parity_dot_u8({left}, {right}, {first}, {second}, {half})")),
        };
        halves.map(|it| self.define(ty, it)).into()
    }

    fn simd(&mut self, op: Simd, at: LaneId) -> Vec<String> {
        let node = &self.lanes[at];
        let from = self.lanes[node.args[0]].ty;
        let widening = self.widening(at).or(self.widening(node.args[0]));
        let widening = match widening.filter(|_| op.widens() || op.narrows()) {
            Some(widening) if from.min(node.ty) == LaneType::U8 => Some(widening),
            Some(_) => Some(Widening::Zip),
            None => (self.disorder.of_result(at) != self.disorder.of_operands(at))
                .then_some(Widening::Zip),
        };
        let name = match (op, widening) {
            (Simd::Dot(weights), Some(Widening::Parity)) => return self.dot_by_parity(at, weights),
            (Simd::Dot(_), _) | (_, None) => self.op(&name(op, from)),
            (_, Some(widening)) => self.op(&format!("{}_{}", widening.prefix(), name(op, from))),
        };
        let args = Vec::from_iter(node.args.iter().map(|&arg| self.operand_of(at, arg)));
        let is_scalar = self.shape.is_scalar();
        let part = |part: usize| {
            let from = match part {
                _ if op.widens() && !is_scalar => vec![part / 2],
                _ if op.narrows() && !is_scalar => vec![2 * part, 2 * part + 1],
                _ => vec![part],
            };
            let parts = |arg: &Vec<String>| Vec::from_iter(from.iter().map(|&at| arg[at].clone()));
            let mut words = Vec::from_iter(args.iter().flat_map(parts));
            match op {
                Simd::Shr(count) | Simd::ShrUnsigned(count) | Simd::RoundingShr(count) => {
                    words.push(count.to_string())
                }
                Simd::Dot(weights) => words.extend(weights.map(|it| it.to_string())),
                _ => {}
            }
            words.extend((op.widens() && !is_scalar).then(|| (part % 2).to_string()));
            format!("{name}({})", words.join(", "))
        };
        let parts = Vec::from_iter((0..self.shape.parts(node.ty) as usize).map(part));
        parts
            .into_iter()
            .map(|it| self.define(node.ty, it))
            .collect()
    }

    fn lookup(&mut self, at: LaneId, table: usize, entry: Depth) -> Vec<String> {
        let ty = self.lanes[at].ty;
        let name = match (ty, entry) {
            (LaneType::U8, _) => self.op("lookup_u8"),
            (_, Depth::Bool) => self.op("gather_u8"),
            _ => self.op(&format!("gather_{}", entry.int())),
        };
        let indices = self.operand_of(at, self.lanes[at].args[0]);
        let look_up = |index: &String| self.define(ty, format!("{name}(table{table}, {index})"));
        indices.iter().map(look_up).collect()
    }

    /// The value of `usual`, or where `test` holds what `correct` makes.
    pub fn patched(
        &mut self,
        ty: LaneType,
        usual: Vec<String>,
        test: &str,
        correct: impl FnOnce(&mut Self) -> Vec<String>,
    ) -> Vec<String> {
        let names = Vec::from_iter(usual.iter().map(|name| self.declare(ty, name)));
        let outer = (self.values.clone(), self.defined.clone());
        self.line(format!("if (FR_RARELY({test})) {{"));
        for (name, exact) in names.iter().zip(correct(self)) {
            self.line(format!("{name} = {exact};"));
        }
        self.line("}".into());
        (self.values, self.defined) = outer;
        names
    }

    fn near_border(&mut self, at: LaneId, columns: usize, rows: usize) -> Vec<String> {
        let (slow, usual) = (self.lanes[at].args[0], self.lanes[at].args[1]);
        let (usual, test) = (
            self.operand(usual),
            format!("(size_t)(x - {columns}) >= inner{columns}_{rows}"),
        );
        self.patched(self.lanes[at].ty, usual, &test, |writer| {
            writer
                .needed([slow])
                .into_iter()
                .for_each(|at| writer.compute(at));
            writer.operand(slow)
        })
    }

    fn compute(&mut self, at: LaneId) {
        let names = match self.lanes[at].op {
            LaneOp::Simd(op) => self.simd(op, at),
            LaneOp::Lookup(table, entry) => self.lookup(at, table, entry),
            LaneOp::Extreme(ref extreme) => self.extreme(self.lanes[at].args[0], extreme),
            LaneOp::Luma(luma) => vec![self.luma(at, luma)],
            LaneOp::NearBorder { columns, rows } => self.near_border(at, columns, rows),
            _ => return,
        };
        self.values.insert(at, names);
    }

    /// The statements for one vector, or one pixel.
    fn iteration(&mut self) -> Vec<String> {
        let products = &self.ports.of_products;
        let mut last = vec![];
        let mut nodes = self.needed(products.keys().copied());
        nodes.extend(products.keys());
        for at in nodes {
            self.compute(at);
            let stores = products.get(&at).map(|&row| self.produce(at, row));
            // An image is stored after every load, since it may be one of the inputs.
            match self.lanes[at].op {
                LaneOp::Write(_) => last.extend(stores.unwrap_or_default()),
                _ => self.statements.extend(stores.unwrap_or_default()),
            }
        }
        [std::mem::take(&mut self.statements), last].concat()
    }

    /// Declares what is the same for all rows.
    fn constants(&mut self) -> Vec<String> {
        let mut scalars = 0..;
        for &at in &self.kernel.nodes {
            let ty = self.lanes[at].ty;
            if let Some(value) = self.lanes.uniform(at) {
                let passed = || format!("call->k[{}]", scalars.next().unwrap_or_default());
                let value = Some(value).filter(|value| is_literal(value));
                let name = self.declare(
                    ty,
                    &self.splat(ty, value.map_or_else(passed, Uniform::narrowed)),
                );
                self.values
                    .insert(at, vec![name; self.shape.parts(ty) as usize]);
            } else if let LaneOp::Lookup(table, _) = self.lanes[at].op {
                let declaration = format!("const char *const table{table} = call->table[{table}];");
                self.statements.retain(|it| *it != declaration);
                self.line(declaration);
            }
        }
        let end = match self.shape.narrowest {
            LaneType::Bit => "(call->end + 7) >> 3",
            _ => "call->end",
        };
        self.line(format!("const ptrdiff_t n = {end};"));
        std::mem::take(&mut self.statements)
    }

    /// Declares the bounds that the tests in a row compare with.
    fn bounds(&self, y: &str) -> BTreeSet<String> {
        let step = self.shape.step();
        let bound = |&at: &LaneId| match self.lanes[at].op {
            LaneOp::NearBorder { columns, rows } => Some(format!(
                "const size_t inner{columns}_{rows} = {y} < {rows} || {y} >= call->height - {rows} \
                 ? 0 : fr_max(call->width - 2 * {columns} - {step} + 1, 0);"
            )),
            LaneOp::Total(..) => Some(format!("const ptrdiff_t counted = fr_counted(call, {y});")),
            _ => None,
        };
        self.kernel.nodes.iter().filter_map(bound).collect()
    }

    fn body(mut self) -> (String, usize) {
        let (mut c, step) = (Lines::default(), self.shape.step());
        c.lines(self.constants());
        let total = |(&at, &place): (&LaneId, _)| match self.lanes[at].op {
            LaneOp::Total(fold, _) => Some((place, self.total_operations(fold, self.lanes[at].ty))),
            _ => None,
        };
        let totals = BTreeMap::from_iter(self.ports.of_products.iter().filter_map(total));
        for (&place @ (port, row), [ty, load, ..]) in &totals {
            let name = pointer(place);
            c.line(format!("char *const {name} = FR_ROW(port[{port}], {row});"));
            c.line(format!("{ty} {name}_total = {load}({name});"));
        }
        let (i, y) = match self.ports.rows {
            KernelRows::One => ("", "call->y"),
            KernelRows::Block(group) => {
                c.line(format!(
                    "for (ptrdiff_t i = 0; i < call->rows; i += {group}) {{"
                ));
                ("i + ", "call->y + i")
            }
        };
        for place @ (port, row) in self
            .ports
            .places()
            .into_iter()
            .filter(|it| !totals.contains_key(it))
        {
            c.line(format!(
                "char *const {} = FR_ROW(port[{port}], {i}{row});",
                pointer(place)
            ));
        }
        c.lines(self.bounds(y));
        let start = format!("for (ptrdiff_t x = call->x; x < n; x += {step}");
        if self.shape.bytes > 1
            && self.shape.narrowest != LaneType::Bit
            && self.ports.rows == KernelRows::Block(1)
        {
            c.line(format!(
                "uintptr_t ahead = call->ahead + i * call->pitch, pace = call->pace * {step} >> 6;"
            ));
            c.lines([
                format!("{start}, ahead += pace) {{"),
                "FR_FETCH(ahead);".into(),
            ]);
        } else {
            c.line(format!("{start}) {{"));
        }
        let iteration = self.iteration();
        if self.shape.is_scalar() {
            c.lines(&self.before_lanes);
            c.line("P_EACH(lane) {");
        }
        c.lines(&iteration);
        if self.shape.is_scalar() {
            c.line("}");
            c.lines(&self.after_lanes);
        }
        while c.depth > 0 {
            c.line("}");
        }
        for (place, [.., store]) in totals {
            c.line(format!("{store}({0}, {0}_total);", pointer(place)));
        }
        (c.text, iteration.len())
    }
}
