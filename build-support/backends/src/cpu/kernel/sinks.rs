//! What a kernel leaves behind: rows, and running totals.

use super::super::lanes::{Fold, LaneId, LaneOp, LaneType, Simd};
use super::PLAIN_LANES;
use super::body::KernelWriter;
use super::names::name;
use super::operands::pointer;
use super::ports::Place;

impl KernelWriter<'_> {
    /// The C type of a running total, and the operations that load it, add to it and store it.
    fn total_operations(&self, fold: Fold, ty: LaneType) -> [String; 4] {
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
            self.c_type(ty),
            self.memory("load", ty),
            self.op(&step),
            self.memory("store", ty),
        ]
    }

    /// The statements that load a running total, and those that store it. Plain C keeps one for each lane, since
    /// compilers do not recognise every reduction.
    pub(super) fn around_total(&self, fold: Fold, ty: LaneType, place: Place) -> [Vec<String>; 2] {
        let ([c_type, load, step, store], row) = (self.total_operations(fold, ty), pointer(place));
        let start = format!("{c_type} {row}_total = {load}({row});");
        let end = format!("{store}({row}, {row}_total);");
        if !self.shape.is_scalar() {
            return [vec![start], vec![end]];
        }
        let (lanes, identity) = (format!("{row}_lanes"), self.splat(ty, fold.identity(ty)));
        [
            vec![
                format!("{c_type} {lanes}[{PLAIN_LANES}];"),
                format!("P_EACH(lane) {lanes}[lane] = {identity};"),
            ],
            vec![
                start,
                format!("for (int lane = 0; lane < {PLAIN_LANES}; lane++) {{"),
                format!("{row}_total = {step}({row}_total, {lanes}[lane]);"),
                "}".into(),
                end,
            ],
        ]
    }

    /// A mask of the pixels that count, in the order that `plane` has as an operand.
    fn counted_mask(&mut self, plane: LaneId) -> Vec<String> {
        let (ty, y, step) = (self.lanes[plane].ty, self.y(), self.shape.step());
        let mask = |size: i32| format!("fr_counted(call, {y}, x, {step}, {size})");
        if let Some(widening) = self.widening(plane) {
            let mut parts = vec![self.define(ty, format!("v_load({})", mask(1)))];
            let ops = [
                format!("{}_widen_mask", widening.prefix()),
                "local_widen_i16".into(),
            ];
            for op in &ops[..ty as usize - 1] {
                let halves = parts
                    .iter()
                    .flat_map(|part| [0, 1].map(|half| format!("v_{op}({part}, {half})")));
                parts = Vec::from_iter(halves)
                    .into_iter()
                    .map(|it| self.define(ty, it))
                    .collect();
            }
            return parts;
        }
        let (size, load) = (ty.bytes(), self.memory("load", ty));
        if self.shape.is_scalar() {
            let name = format!("counted{}_{size}", self.row);
            self.before_lanes
                .insert(format!("const char *{name} = {};", mask(size)));
            return vec![format!("{load}({name} + {size} * lane)")];
        }
        let part = |part| format!("{load}({} + {})", mask(size), part * self.shape.bytes);
        self.shape_parts(ty).map(part).collect()
    }

    /// Leaves out the pixels beyond the row's end, and the rows of other bands.
    fn add_to_total(&mut self, at: LaneId, fold: Fold, place: Place) {
        let (plane, ty) = (self.lanes[at].args[0], self.lanes[at].ty);
        let (select, identity) = (self.op("select"), self.splat(ty, fold.identity(ty)));
        let masked = |writer: &mut Self| {
            let parts = writer
                .counted_mask(plane)
                .into_iter()
                .zip(writer.operand(plane));
            Vec::from_iter(
                parts.map(|(mask, pixels)| format!("{select}({mask}, {pixels}, {identity})")),
            )
        };
        let counted = if self.shape.is_scalar() {
            let masked = masked(self).concat();
            vec![self.define(ty, masked)]
        } else {
            let usual = self.operand_of(at, plane);
            self.patched(ty, usual, &format!("x > counted{}", self.row), masked)
        };
        let total = match self.shape.is_scalar() {
            true => format!("{}_lanes[lane]", pointer(place)),
            false => format!("{}_total", pointer(place)),
        };
        let step = &self.total_operations(fold, ty)[2];
        for value in counted {
            self.line(format!("{total} = {step}({total}, {value});"));
        }
    }

    fn interleave(&mut self, at: LaneId, row: Place) -> Vec<String> {
        let (ty, count) = (self.lanes[at].ty, self.lanes[at].args.len() as i32);
        let (size, store) = (ty.bytes(), self.memory("store", ty));
        let one_by_one = |writer: &Self, values: Vec<String>, bytes: i32| {
            let stores = (0..).zip(values);
            Vec::from_iter(stores.map(|(at, value)| {
                format!(
                    "{store}({}, {value});",
                    writer.address(row, size * count, at * bytes)
                )
            }))
        };
        if let Some(vectors) = self.written_samples(at) {
            return one_by_one(self, vectors, self.shape.bytes);
        }
        let channels = Vec::from_iter(self.lanes[at].args.iter().map(|&arg| self.operand(arg)));
        if self.shape.is_scalar() {
            return one_by_one(self, channels.concat(), size);
        }
        let part = |part: i32| {
            let address = self.address(row, size * count, part * self.shape.bytes * count);
            let four = channels
                .iter()
                .cycle()
                .take(4)
                .map(|channel| channel[part as usize].as_str());
            format!(
                "v_interleave({address}, {size}, {count}, {});",
                Vec::from_iter(four).join(", ")
            )
        };
        self.shape_parts(ty).map(part).collect()
    }

    /// Works out a product whose first row is at `first`, and returns the statements that store it.
    pub(super) fn produce(&mut self, at: LaneId, first: Place) -> Vec<String> {
        let (node, row) = (&self.lanes[at], (first.0, first.1 + self.row));
        let value = match node.op {
            LaneOp::Total(fold, _) => {
                self.add_to_total(at, fold, first);
                return vec![];
            }
            LaneOp::Write(_) if node.args.len() > 1 => return self.interleave(at, row),
            LaneOp::Write(_) | LaneOp::Pack => self.operand(node.args[0]),
            _ => self.operand(at),
        };
        let (name, store) = (pointer(row), self.memory("store", node.ty));
        if node.op == LaneOp::Pack && self.shape.is_scalar() {
            self.before_lanes
                .insert(format!("uint8_t {name}_mask[{PLAIN_LANES}];"));
            self.after_lanes
                .push(format!("p_pack({name}, x, {name}_mask);"));
            return vec![format!("{name}_mask[lane] = {};", value[0])];
        }
        let part = |(part, value): (i32, &String)| match node.op {
            LaneOp::Pack => format!("v_pack({name}, x, {value});"),
            _ => format!(
                "{store}({}, {value});",
                self.address(row, node.ty.bytes(), part * self.shape.bytes)
            ),
        };
        (0..).zip(&value).map(part).collect()
    }
}
