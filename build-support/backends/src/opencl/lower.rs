//! Some operations of a graph as the values of one kernel.

use std::collections::BTreeMap;

use super::values::{ClType, KernelValue, KernelValues, TapOffset, TapSource, ValueId};
use crate::{intern, scalar};
use freia_graph::range::{Range, Ranges};
use freia_graph::{Depth, Graph, Id, Int, Op, Prim, Reduce};

/// Dividends below this are divided as floats, as `small_quotient` does.
const SMALL_DIVIDEND: i128 = 1 << 19;

pub(super) struct LoweredKernel<'a> {
    pub graph: &'a Graph,
    pub ranges: &'a Ranges,
    pub values: KernelValues,
    /// The images that it reads, which are its first frames.
    pub reads: Vec<Id>,
    /// The values of its other frames.
    pub writes: Vec<ValueId>,
    pub scalars: Vec<Id>,
    /// Each with the pixels that it reduces. Sums come first.
    pub reductions: Vec<(Id, Reduce, ValueId)>,
    /// The weights of its means.
    pub tables: Vec<Vec<i128>>,
    made: BTreeMap<Id, ValueId>,
    /// A plane that holds a node, so that later stages need not compute it again.
    kept: BTreeMap<Id, TapSource>,
}

/// A kernel that computes `nodes` from frames, and writes `writes`.
pub(super) fn lower<'a>(
    graph: &'a Graph,
    ranges: &'a Ranges,
    nodes: &[Id],
    writes: &[Id],
) -> LoweredKernel<'a> {
    let mut kernel = LoweredKernel {
        graph,
        ranges,
        values: KernelValues::default(),
        reads: vec![],
        writes: vec![],
        scalars: vec![],
        reductions: vec![],
        tables: vec![],
        made: BTreeMap::new(),
        kept: BTreeMap::new(),
    };
    for (at, &id) in nodes.iter().enumerate() {
        if let Op::Reduce(reduce) = graph[id].op {
            let pixels = kernel.pixels(graph[id].args[0]);
            kernel.reductions.push((id, reduce, pixels));
            continue;
        }
        let value = match graph[id].op {
            Op::Map(prim) => kernel.map(prim, id),
            _ => kernel.window(id),
        };
        kernel.made.insert(id, value);
        let mut readers = nodes[at..]
            .iter()
            .filter(|&&user| graph[user].args.first() == Some(&id));
        if let Some(pad) = readers.find_map(|&user| kernel.pad(user)) {
            let plane = kernel.source(id, pad);
            kernel.kept.insert(id, plane);
        }
    }
    kernel
        .reductions
        .sort_by_key(|&(_, reduce, _)| reduce != Reduce::Sum);
    kernel.writes = writes.iter().map(|&id| kernel.pixels(id)).collect();
    kernel
}

impl LoweredKernel<'_> {
    pub fn depth(&self, id: Id) -> Depth {
        self.graph.image_type(id).depth
    }

    /// An image for taps to read, with `pad` around it.
    pub fn source(&mut self, id: Id, pad: i128) -> TapSource {
        match self.made.get(&id) {
            Some(&value) => self.values.plane(value, Some(pad)),
            None => TapSource::Frame(intern(&mut self.reads, id), pad),
        }
    }

    pub fn pixels(&mut self, id: Id) -> ValueId {
        let source = match (self.kept.get(&id), self.made.get(&id)) {
            (Some(&plane), _) => plane,
            (None, Some(&value)) => return value,
            (None, None) => self.source(id, 0),
        };
        self.values.add(
            KernelValue::Tap(source, TapOffset::default()),
            self.depth(id).into(),
        )
    }

    /// As an `int` expression.
    pub fn scalar(&mut self, id: Id) -> String {
        match self.ranges[id].constant() {
            Some(value) => scalar::literal(Int::I32, value),
            None => format!("k{}", intern(&mut self.scalars, id)),
        }
    }

    /// An image, or a scalar in every lane, wrapped to `ty`.
    fn operand(&mut self, id: Id, ty: ClType) -> ValueId {
        if self.graph[id].ty.image().is_some() {
            let pixels = self.pixels(id);
            return self.values.convert(pixels, ty);
        }
        let sign = if self.graph.int(id) == Int::BOOL {
            "-"
        } else {
            ""
        };
        let text = format!("({ty}16)({ty}){sign}{}", self.scalar(id));
        self.values.code(ty, &[], text)
    }

    fn map(&mut self, prim: Prim, id: Id) -> ValueId {
        let (args, ty) = (&self.graph[id].args, ClType::from(self.depth(id)));
        let from = self.graph.operand_depth(prim, args);
        let (operands, text) = match prim {
            Prim::Convert if from == Some(Depth::Bool) => {
                let mask = self.operand(args[0], ty);
                (vec![mask], format!("{mask} & ({ty})1"))
            }
            Prim::Fill | Prim::Convert => return self.operand(args[0], ty),
            Prim::Saturate => {
                let wide = self.operand(args[0], ClType::Int);
                (vec![wide], format!("saturate_{ty}({wide})"))
            }
            Prim::Shr => {
                let (wide, count) = (self.operand(args[0], ClType::Int), self.scalar(args[1]));
                (vec![wide], format!("CONVERT({ty}, {wide} >> {count})"))
            }
            Prim::Log2 => {
                let pixels = self.pixels(args[0]);
                (vec![pixels], format!("log2_{ty}({pixels})"))
            }
            Prim::Select => {
                let mask = self.pixels(args[0]);
                let [yes, no] = [args[1], args[2]].map(|arg| self.operand(arg, ty));
                (
                    vec![mask, yes, no],
                    format!("select_{ty}({mask}, {yes}, {no})"),
                )
            }
            Prim::Gt | Prim::Eq | Prim::InRange => self.comparison(prim, args),
            _ => return self.arithmetic(prim, self.depth(id), [args[0], args[1]]),
        };
        self.values.code(ty, &operands, text)
    }

    /// The operands of a mask, and its text.
    fn comparison(&mut self, prim: Prim, args: &[Id]) -> (Vec<ValueId>, String) {
        let (planes, scalars): (Vec<Id>, Vec<Id>) = args
            .iter()
            .partition(|&&arg| self.graph[arg].ty.image().is_some());
        let ty = ClType::from(self.depth(planes[0]));
        let is_plane_first = planes[0] == args[0];
        let planes = Vec::from_iter(planes.into_iter().map(|plane| self.pixels(plane)));
        let scalars = Vec::from_iter(scalars.into_iter().map(|scalar| self.scalar(scalar)));
        let between =
            |low: &str, high: &str| format!("in_range_{ty}({}, {low}, {high})", planes[0]);
        let text = match (prim, &scalars[..]) {
            (Prim::Gt, []) => format!("as_uchar16(CONVERT(char, {} > {}))", planes[0], planes[1]),
            (_, []) => format!("as_uchar16(CONVERT(char, {} == {}))", planes[0], planes[1]),
            (Prim::Gt, [bound]) if is_plane_first => format!("~{}", between("INT_MIN", bound)),
            (Prim::Gt, [bound]) => format!("~{}", between(bound, "INT_MAX")),
            _ => between(&scalars[0], &scalars[scalars.len() - 1]),
        };
        (planes, text)
    }

    fn arithmetic(&mut self, prim: Prim, depth: Depth, args: [Id; 2]) -> ValueId {
        let ty = ClType::from(depth);
        let fits = args.map(|arg| self.ranges[arg].within(Range::of(depth.int())));
        let by_constant = self.ranges[args[1]]
            .constant()
            .is_some_and(|divisor| divisor > 0);
        let is_narrow = fits == [true; 2] && (prim != Prim::Div || by_constant);
        if prim.saturates() && !is_narrow {
            return self.wide_arithmetic(prim, ty, args);
        }
        let [a, b] = args.map(|arg| self.operand(arg, ty));
        let text = match prim {
            Prim::Add => format!("add_{ty}({a}, {b})"),
            Prim::Sub => format!("sub_{ty}({a}, {b})"),
            Prim::Mul => format!("mul_{ty}({a}, {b})"),
            Prim::AbsDiff => format!("absdiff_{ty}({a}, {b})"),
            Prim::AddSat => format!("add_sat({a}, {b})"),
            Prim::SubSat => format!("sub_sat({a}, {b})"),
            Prim::Div => format!("{a} / {b}"),
            Prim::Min => format!("min({a}, {b})"),
            Prim::Max => format!("max({a}, {b})"),
            Prim::And => format!("{a} & {b}"),
            Prim::Or => format!("{a} | {b}"),
            Prim::Xor => format!("{a} ^ {b}"),
            _ => unreachable!("{prim:?} takes floats, which have no kernels"),
        };
        self.values.code(ty, &[a, b], text)
    }

    /// A saturating operation in 32 bits.
    fn wide_arithmetic(&mut self, prim: Prim, ty: ClType, args: [Id; 2]) -> ValueId {
        let is_large = prim == Prim::Div && self.ranges[args[0]].magnitude() >= SMALL_DIVIDEND;
        let [a, b] = args.map(|arg| match self.graph[arg].ty.scalar() {
            Some(_) if prim != Prim::Div => {
                let text = format!("bounded({})", self.scalar(arg));
                self.values.code(ClType::Int, &[], text)
            }
            _ => self.operand(arg, ClType::Int),
        });
        let exact = match prim {
            Prim::AddSat => format!("{a} + {b}"),
            Prim::SubSat => format!("{a} - {b}"),
            Prim::AbsDiff => format!("max({a}, {b}) - min({a}, {b})"),
            Prim::Min => format!("min({a}, {b})"),
            Prim::Max => format!("max({a}, {b})"),
            _ if is_large => format!("large_quotient({a}, {b})"),
            _ => format!("small_quotient({a}, {b})"),
        };
        self.values
            .code(ty, &[a, b], format!("saturate_{ty}({exact})"))
    }
}
