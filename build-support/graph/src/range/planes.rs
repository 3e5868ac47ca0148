//! The range of each core operation that makes a plane.

use super::{Range, Ranges};
use crate::{Border, Combine, Depth, Graph, Id, Morph, Node, Op, Prim, Taps, Type, Window};

impl Prim {
    /// The range of integer arithmetic on two operands, before it is wrapped or saturated.
    pub fn exact_range(self, depth: Depth, left: Range, right: Range) -> Range {
        match self {
            Prim::Add | Prim::AddSat => left.corners(right, |a, b| a + b),
            Prim::Sub | Prim::SubSat => left.corners(right, |a, b| a - b),
            Prim::Mul => left.corners(right, |a, b| a * b),
            Prim::Div => left.quotient(right, depth.int().highest()),
            Prim::AbsDiff => {
                let signed = left.corners(right, |a, b| a - b);
                Range::new(signed.low.max(-signed.high).max(0), signed.magnitude())
            }
            Prim::Min => left.corners(right, i128::min),
            Prim::Max => left.corners(right, i128::max),
            Prim::Shr => left.corners(right, |a, b| a >> b),
            Prim::Gt => left.corners(right, |a, b| (a > b).into()),
            Prim::Eq => Range::new(0, left.intersection(right).is_some().into()),
            Prim::And => left.and(right),
            Prim::Xor if right.constant() == Some(-1) => Range::new(!left.high, !left.low),
            Prim::Or | Prim::Xor => left.bits(right),
            _ => unreachable!("{self:?} does not take two integers"),
        }
    }
}

impl Ranges {
    pub(super) fn of_plane(
        &self,
        graph: &Graph,
        node: &Node,
        depth: Depth,
        args: &[Range],
    ) -> Range {
        let full = Range::of(depth.int());
        match (node.op, args) {
            _ if depth == Depth::F32 => full,
            (Op::Map(prim), _) => match graph.operand_depth(prim, &node.args).unwrap_or(depth) {
                Depth::F32 => full,
                from => self.of_map(graph, prim, (from, depth), &node.args, args),
            },
            (Op::Lookup, &[_, entries]) => entries,
            (Op::Window(window), _) => self.of_window(graph, window, depth, &node.args),
            (Op::Reconstruct(Morph::Dilate), &[marker, mask, _]) => marker.corners(mask, i128::min),
            (Op::Reconstruct(Morph::Erode), &[marker, mask, _]) => marker.corners(mask, i128::max),
            _ => full,
        }
    }

    fn of_map(
        &self,
        graph: &Graph,
        prim: Prim,
        (from, to): (Depth, Depth),
        ids: &[Id],
        args: &[Range],
    ) -> Range {
        if let Some(constants) = Option::<Vec<_>>::from_iter(args.iter().map(|it| it.constant())) {
            return Range::exactly(prim.apply(from, to, &constants));
        }
        let exact = match (prim, args) {
            (Prim::Log2, &[value]) => value.corners(value, |a, _| prim.apply(from, to, &[a])),
            (Prim::InRange, &[value, low, high]) => {
                let may = value.intersection(Range::new(low.low, high.high)).is_some();
                let must = low.high <= value.low && value.high <= high.low;
                Range::new(must.into(), may.into())
            }
            (Prim::Select, &[condition, _, no]) => {
                let (yes, no) = (
                    self.given(graph, ids[0], ids[1]).convert(to.int()),
                    no.convert(to.int()),
                );
                match condition.constant() {
                    Some(0) => no,
                    Some(_) => yes,
                    None => yes.union(no),
                }
            }
            (_, &[left, right]) => prim.exact_range(to, left, right),
            _ => args[0],
        };
        match prim.saturates() {
            true => exact.clamp(Range::of(to.int())),
            false => exact.convert(to.int()),
        }
    }

    /// The range of a value at the pixels where a condition holds.
    fn given(&self, graph: &Graph, condition: Id, value: Id) -> Range {
        let narrowed = match (graph[condition].op, &graph[condition].args[..]) {
            (Op::Map(Prim::InRange), &[tested, low, high]) if tested == value => {
                self[value].intersection(Range::new(self[low].low, self[high].high))
            }
            _ => None,
        };
        narrowed.unwrap_or(self[value])
    }

    fn of_window(&self, graph: &Graph, window: Window, depth: Depth, args: &[Id]) -> Range {
        let (full, taps) = (Range::of(depth.int()), self.of_taps(window, args[0]));
        match window.combine {
            Combine::Median => taps,
            Combine::Extreme(_) if self.always_has_tap(graph, window, args) => taps,
            Combine::Extreme(Morph::Erode) => taps.with(full.high),
            Combine::Extreme(Morph::Dilate) => taps.with(full.low),
            Combine::Sum => {
                let sums = match (graph.constant_grid(args), self[args[1]].constant()) {
                    (Some(grid), _) => taps.weighted_sum(&grid.weights),
                    // Any of the entries may take part.
                    (None, Some(weight)) => {
                        taps.with(0)
                            .weighted_sum(&vec![weight; graph[args[1]].args.len()])
                    }
                    _ => full,
                };
                sums.convert(depth.int())
            }
            Combine::Mean if self[args[1]].low < 0 => full,
            // An average, unless the weights inside the image can sum to 0.
            Combine::Mean if self.always_has_tap(graph, window, args) => taps,
            Combine::Mean => taps.with(0),
        }
    }

    /// What the taps of a window on this plane may find.
    pub fn of_taps(&self, window: Window, plane: Id) -> Range {
        match window.border {
            Border::Constant(value) => self[plane].with(value.into()),
            _ => self[plane],
        }
    }

    /// Whether some tap of a window with these operands takes part at every pixel.
    pub fn always_has_tap(&self, graph: &Graph, window: Window, args: &[Id]) -> bool {
        if window.taps == Taps::Element {
            return self.has_centre(args[1]);
        }
        let constant = |at: usize| Some(self[args[at]].constant()? as usize);
        let own = || {
            graph[args[1]]
                .args
                .get(constant(5)? * constant(2)? + constant(4)?)
                .copied()
        };
        let Type::Table(depth) = graph[args[1]].ty else {
            unreachable!("a grid has a table");
        };
        let is_tap = |entry: Id| !self[entry].convert(depth.int()).contains(0);
        let has_any = || {
            graph
                .constant_grid(args)
                .is_some_and(|grid| !grid.taps().is_empty())
        };
        graph[args[1]].op == Op::Table && own().is_some_and(is_tap)
            || window.border != Border::Skip && has_any()
    }
}
