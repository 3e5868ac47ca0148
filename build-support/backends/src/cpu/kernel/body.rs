//! The loop of a kernel, as calls of the lane operations in the templates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use super::super::fuse::RowKernel;
use super::super::lanes::{LaneId, LaneOp, LaneType, Lanes, Simd};
use super::super::uniform::Uniform;
use super::names::name;
use super::operands::pointer;
use super::order::{Disorder, Orders, Widening};
use super::ports::Place;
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
        row: 0,
        is_inner: false,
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
    /// Which of the rows that are made at once.
    pub row: i32,
    /// Whether the statements are only for pixels that are away from the border.
    is_inner: bool,
    /// The variables that hold each node that is computed.
    pub values: HashMap<LaneId, Vec<String>>,
    /// What stands around the loop over pixels in plain C.
    pub before_lanes: BTreeSet<String>,
    pub after_lanes: Vec<String>,
    statements: Vec<String>,
    temporaries: usize,
    defined: HashMap<String, String>,
}

/// Puts a barrier around each vector that is loaded and used twice. GCC would load it for each use.
fn loading_once(statements: Vec<String>) -> Vec<String> {
    let mut mentions = HashMap::<&str, usize>::new();
    for word in statements
        .iter()
        .flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric()))
    {
        *mentions.entry(word).or_default() += 1;
    }
    let guarded = |statement: &String| {
        let (declaration, address) = statement.split_once(" = v_load(")?;
        let is_shared = mentions[declaration.rsplit(' ').next()?] > 2;
        is_shared.then(|| {
            format!(
                "{declaration} = v_barrier(v_load({});",
                address.trim_end_matches(';')
            )
        })
    };
    statements
        .iter()
        .map(|it| guarded(it).unwrap_or_else(|| it.clone()))
        .collect()
}

fn border_test(row: i32, columns: usize, rows: usize) -> String {
    format!("(size_t)(x - {columns}) >= inner{row}_{columns}_{rows}")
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
        self.line(format!(
            "FREIA_SPARE {} {name} = {expression};",
            self.c_type(ty)
        ));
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

    /// Between bytes and 32-bit lanes, wide vectors take fewer shuffles in one step than in two.
    fn resized_twice(&mut self, op: Simd, at: LaneId) -> Option<Vec<String>> {
        let (middle, ty) = (self.lanes[at].args[0], self.lanes[at].ty);
        (self.shape.is_wide() && self.kernel.nodes.contains(&middle)).then_some(())?;
        let (LaneOp::Simd(before), &[first]) =
            (&self.lanes[middle].op, &self.lanes[middle].args[..])
        else {
            return None;
        };
        match (before, op, self.widening(middle)) {
            (Simd::Widen, Simd::WidenUnsigned, None | Some(Widening::Zip))
                if self.disorder.of_result(at) != 1 =>
            {
                let mut bytes = self.operand(first).concat();
                if self.widening(at).is_none() && self.disorder.of_result(at) == 0 {
                    bytes = self.define(LaneType::U8, format!("v_before_quarters({bytes})"));
                }
                Some(Vec::from_iter((0..4).map(|part| {
                    self.define(ty, format!("v_local_quarter({bytes}, {part})"))
                })))
            }
            (Simd::Narrow, Simd::Narrow, None) if self.disorder.of_operands(middle) == 0 => {
                let parts = self.operand(first).join(", ");
                Some(vec![self.define(ty, format!("v_narrow_quarters({parts})"))])
            }
            _ => None,
        }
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
        if let Some(parts) = self.resized_twice(op, at) {
            return parts;
        }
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
        let (usual, test) = (self.operand(usual), border_test(self.row, columns, rows));
        if self.is_inner {
            return usual;
        }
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
            LaneOp::RowSum(ref sum) => self.row_sum(at, sum),
            LaneOp::Luma(luma) => vec![self.luma(at, luma)],
            LaneOp::NearBorder { columns, rows } => self.near_border(at, columns, rows),
            _ => return,
        };
        self.values.insert(at, names);
    }

    /// The statements for one vector, or one pixel, of each row that is made at once.
    fn iteration(&mut self) -> Vec<String> {
        let (products, constants) = (&self.ports.of_products, self.values.clone());
        for row in 0..self.ports.rows.copies() {
            (self.row, self.values) = (row, constants.clone());
            let (mut nodes, mut last) = (self.needed(products.keys().copied()), vec![]);
            nodes.extend(products.keys());
            for at in nodes {
                self.compute(at);
                let stores = products.get(&at).map(|&place| self.produce(at, place));
                // An image is stored after every load, since it may be one of the inputs.
                match self.lanes[at].op {
                    LaneOp::Write(_) => last.extend(stores.unwrap_or_default()),
                    _ => self.statements.extend(stores.unwrap_or_default()),
                }
            }
            self.statements.extend(last);
        }
        loading_once(std::mem::take(&mut self.statements))
    }

    /// An iteration in plain C. A branch would keep the compiler from vectorising, so the border has a loop of its own.
    fn loops_over_lanes(&mut self) -> Vec<String> {
        let mut tests = BTreeSet::new();
        for &at in &self.kernel.nodes {
            if let LaneOp::NearBorder { columns, rows } = self.lanes[at].op {
                tests.extend(
                    (0..self.ports.rows.copies()).map(|row| border_test(row, columns, rows)),
                );
            }
        }
        let constants = self.values.clone();
        let mut each_lane = |is_inner| {
            (self.is_inner, self.values) = (is_inner, constants.clone());
            self.defined.clear();
            let iteration = self.iteration();
            let mut lines = Vec::from_iter(std::mem::take(&mut self.before_lanes));
            lines.push("P_EACH(lane) {".into());
            lines.extend(iteration);
            lines.push("}".into());
            lines.append(&mut self.after_lanes);
            lines
        };
        let mut lines = vec![];
        if !tests.is_empty() {
            lines.push(format!("if ({}) {{", Vec::from_iter(tests).join(" || ")));
            lines.extend(each_lane(false));
            lines.extend(["continue;", "}"].map(String::from));
        }
        lines.extend(each_lane(true));
        lines
    }

    /// The number of the row that statements are being written for.
    pub fn y(&self) -> String {
        match self.ports.rows {
            KernelRows::One => "call->y".to_owned(),
            _ => format!("call->y + i + {}", self.row),
        }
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
    fn bounds(&self) -> BTreeSet<String> {
        let (step, y, row) = (self.shape.step(), self.y(), self.row);
        let bound = |&at: &LaneId| match self.lanes[at].op {
            LaneOp::NearBorder { columns, rows } => Some(format!(
                "const size_t inner{row}_{columns}_{rows} = fr_inner(call, {y}, {columns}, {rows}, {step});"
            )),
            LaneOp::Total(..) if !self.shape.is_scalar() => Some(format!(
                "const ptrdiff_t counted{row} = fr_last_counted(call, {y}, {step});"
            )),
            _ => None,
        };
        self.kernel.nodes.iter().filter_map(bound).collect()
    }

    /// The start of the loop along a row.
    fn along_row(&self) -> Vec<String> {
        let step = self.shape.step();
        if self.shape.narrowest == LaneType::Bit {
            return vec![format!("for (ptrdiff_t x = 0; x < n; x += {step}) {{")];
        }
        let start =
            format!("for (ptrdiff_t x = call->x; x < n || FR_GOES_ON(x, {step}); x += {step}");
        let (KernelRows::Block(copies), 2..) = (self.ports.rows, self.shape.bytes) else {
            return vec![format!("{start}) {{")];
        };
        let fetch = |row| format!("FR_FETCH(ahead + {row} * pitch);");
        let head = [
            format!(
                "uintptr_t pitch = call->pitch, ahead = call->ahead + i * pitch, pace = call->pace * {step} >> 6;"
            ),
            format!("{start}, ahead += pace) {{"),
        ];
        head.into_iter().chain((0..copies).map(fetch)).collect()
    }

    fn body(mut self) -> (String, usize) {
        let mut c = Lines::default();
        c.lines(self.constants());
        let total = |(&at, &place): (&LaneId, _)| match self.lanes[at].op {
            LaneOp::Total(fold, _) => {
                Some((place, self.around_total(fold, self.lanes[at].ty, place)))
            }
            _ => None,
        };
        let totals = BTreeMap::from_iter(self.ports.of_products.iter().filter_map(total));
        for (&place @ (port, row), [start, _]) in &totals {
            let name = pointer(place);
            c.line(format!("char *const {name} = FR_ROW(port[{port}], {row});"));
            c.lines(start);
        }
        let is_block = self.ports.rows != KernelRows::One;
        if is_block {
            c.line(format!(
                "for (ptrdiff_t i = 0; i < call->rows; i += {}) {{",
                self.ports.rows.group()
            ));
        }
        let is_row = |place: &Place| {
            !totals
                .keys()
                .any(|total| total.0 == place.0 && (is_block || total == place))
        };
        for place @ (port, row) in self.ports.places().into_iter().filter(is_row) {
            let i = if is_block { "i + " } else { "" };
            c.line(format!(
                "char *const {} = FR_ROW(port[{port}], {i}{row});",
                pointer(place)
            ));
        }
        for row in 0..self.ports.rows.copies() {
            self.row = row;
            c.lines(self.bounds());
        }
        c.lines(self.along_row());
        let iteration = match self.shape.is_scalar() {
            true => self.loops_over_lanes(),
            false => self.iteration(),
        };
        c.lines(&iteration);
        while c.depth > 0 {
            c.line("}");
        }
        c.lines(totals.into_values().flat_map(|[_, end]| end));
        (c.text, iteration.len())
    }
}
