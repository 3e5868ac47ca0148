//! Which windows can be part of a fused kernel, what their taps read, and medians.

use super::extreme::{self, ExtremeLowering};
use super::lower::{KernelInput, LoweredKernel};
use super::sum::Filter;
use super::values::{ClType, TapOffset, TapSource, ValueId};
use crate::intern;
use crate::network::median_exchanges;
use crate::shape::{Shape, shape};
use freia_graph::range::Ranges;
use freia_graph::{Border, Combine, Depth, Graph, Grid, Id, Morph, Op, Taps, Window, element};

const MOST_DOUBLED: i128 = 256;
const MOST_REPEATED: i128 = 6;
pub(super) const MOST_TAPS: usize = 49;
/// The taps of an extreme cost less than products.
const MOST_CHORD_TAPS: usize = 100;
/// A sorting network grows faster than its taps.
const MOST_SORTED: usize = 25;

/// A stage costs about as much as this many taps.
pub(super) const STAGE_TAPS: i32 = 4;

/// A grid whose shape is known, and whose weights are read at run time.
pub(super) struct TableGrid {
    table: Id,
    /// Every entry is a tap here.
    shape: Grid,
}

/// How a window is lowered.
enum WindowPlan {
    /// An element, and how often it is repeated.
    Steps(Morph, i128, i32),
    Rectangle(Morph, Vec<Vec<TapOffset>>),
    Chords(Morph, Vec<Vec<TapOffset>>),
    TableExtreme(Morph, TableGrid),
    ElementMedian,
    Median(Vec<TapOffset>),
    Filter(Filter),
    TableSum(TableGrid),
}

impl WindowPlan {
    /// `None` if the window is too large, or too little of it is known.
    fn of(graph: &Graph, ranges: &Ranges, id: Id, window: Window) -> Option<WindowPlan> {
        let (args, combine) = (&graph[id].args, window.combine);
        match (window.taps, combine) {
            (Taps::Element, Combine::Extreme(morph)) => {
                let element = ranges[args[1]].constant()? & 0o1777;
                let most = match shape(element) {
                    Shape::Other => MOST_REPEATED,
                    _ => MOST_DOUBLED,
                };
                let steps = ranges[args[2]].constant().filter(|&it| it <= most)?;
                Some(WindowPlan::Steps(morph, element, steps as i32))
            }
            (Taps::Element, _) => Some(WindowPlan::ElementMedian),
            (Taps::Grid, _) => match (graph.constant_grid(args), combine) {
                (Some(grid), Combine::Extreme(morph)) => WindowPlan::extreme(morph, &grid),
                (Some(grid), Combine::Median) => {
                    let taps = Some(offsets(&grid)).filter(|it| it.len() <= MOST_SORTED);
                    taps.map(WindowPlan::Median)
                }
                (Some(grid), _) => {
                    let (pixels, to) =
                        (ranges.of_taps(window, args[0]), graph.image_type(id).depth);
                    Filter::new(grid, combine, pixels, to).map(WindowPlan::Filter)
                }
                (None, Combine::Extreme(morph)) => {
                    Some(WindowPlan::TableExtreme(morph, TableGrid::of(graph, args)?))
                }
                (None, Combine::Sum) => TableGrid::of(graph, args).map(WindowPlan::TableSum),
                (None, Combine::Median | Combine::Mean) => None,
            },
        }
    }

    fn extreme(morph: Morph, grid: &Grid) -> Option<WindowPlan> {
        if let Some(stages) = extreme::rectangle(grid) {
            return Some(WindowPlan::Rectangle(morph, stages));
        }
        let levels = extreme::chords(grid);
        (levels.concat().len() <= MOST_CHORD_TAPS).then_some(WindowPlan::Chords(morph, levels))
    }
}

impl TableGrid {
    fn of(graph: &Graph, args: &[Id]) -> Option<TableGrid> {
        let [width, height, x, y] = [2, 3, 4, 5].map(|at| graph.as_constant(args[at]));
        let numbers = [width?, height?, x?, y?];
        let count = Some((numbers[0] * numbers[1]) as usize).filter(|&it| it <= MOST_TAPS)?;
        Some(TableGrid {
            table: args[1],
            shape: Grid::new(vec![1; count], numbers),
        })
    }
}

/// Whether a window can be lowered. The others have kernels of their own.
pub(super) fn can_fuse(graph: &Graph, ranges: &Ranges, id: Id, window: Window) -> bool {
    WindowPlan::of(graph, ranges, id, window).is_some()
}

fn offsets(grid: &Grid) -> Vec<TapOffset> {
    Vec::from_iter(grid.taps().iter().map(|it| TapOffset::new(it.dx, it.dy)))
}

pub(super) fn entries(element: i128) -> Vec<TapOffset> {
    let is_hex = element & element::HEX != 0;
    let present = (0..9).filter(|entry| element >> entry & 1 == 1);
    let offset = |entry: i32| {
        let (dx, dy) = (entry % 3 - 1, entry / 3 - 1);
        let slanted = is_hex && dy != 0;
        (!slanted || dx >= 0).then_some(TapOffset { dx, dy, slanted })
    };
    present.filter_map(offset).collect()
}

/// Whether a window takes [numbers](super::values::KernelValues::as_numbers) that differ from its plane's lanes.
pub(super) fn converts_taps(window: Window, from: Depth) -> bool {
    match window.combine {
        Combine::Sum => from == Depth::Bool,
        _ => from == Depth::F32,
    }
}

/// A window's border, in the lanes that it takes. A tap that is skipped finds what changes nothing.
pub(super) fn border_in_lanes(window: Window, from: Depth) -> Border {
    match (window.border, window.combine) {
        (Border::Skip, Combine::Extreme(morph)) => {
            Border::Constant(ClType::from(from).identity(morph))
        }
        (Border::Skip, _) => Border::Constant(0),
        (border, Combine::Sum) => border,
        (Border::Constant(value), _) if from == Depth::Bool => Border::Constant(value * 255),
        (Border::Constant(value), _) => Border::Constant(from.sort_key(value)),
        (border, _) => border,
    }
}

impl LoweredKernel<'_> {
    /// The border of the plane that a node's taps read, if it is a window that reads its operand as it is.
    pub fn operand_border(&self, id: Id) -> Option<Border> {
        let Op::Window(window) = self.graph[id].op else {
            return None;
        };
        let from = self.depth(self.graph[id].args[0]);
        (!converts_taps(window, from)).then(|| border_in_lanes(window, from))
    }

    fn tap_source(&mut self, id: Id, window: Window) -> TapSource {
        let plane = self.graph[id].args[0];
        if let Some(border) = self.operand_border(id) {
            return self.source(plane, border);
        }
        let (from, pixels) = (self.depth(plane), self.pixels(plane));
        let numbers = self.values.as_numbers(pixels, from);
        (self.values).plane(numbers, Some(border_in_lanes(window, from)))
    }

    pub fn window(&mut self, id: Id, window: Window) -> ValueId {
        let plan = WindowPlan::of(self.graph, self.ranges, id, window);
        let (args, to) = (&self.graph[id].args, self.depth(id));
        let (source, ty) = (self.tap_source(id, window), self.depth(args[0]).into());
        let extreme = |kernel, morph| ExtremeLowering {
            kernel,
            morph,
            source,
            ty,
        };
        let value = match plan.expect("only what can fuse is lowered") {
            WindowPlan::Steps(morph, element, steps) => extreme(self, morph).steps(element, steps),
            WindowPlan::Rectangle(morph, stages) => extreme(self, morph).stages(stages, None),
            WindowPlan::Chords(morph, levels) => extreme(self, morph).chords(levels),
            WindowPlan::TableExtreme(morph, grid) => extreme(self, morph).table(&grid),
            WindowPlan::ElementMedian => {
                let taps = self.values.taps_at(source, ty, entries(element::CONNEX_8));
                let names = Vec::from_iter(taps.iter().map(ValueId::to_string)).join(", ");
                let text = format!("median_{ty}({names}, {}, x, y, w, h)", self.scalar(args[1]));
                self.values.code(ty, &taps, text)
            }
            WindowPlan::Median(offsets) => self.median(source, ty, offsets),
            WindowPlan::TableSum(grid) => return self.table_sum(&grid, (source, ty), to),
            WindowPlan::Filter(filter) => {
                let sum = self.weighted_sum(&filter, (source, ty));
                return match window.combine {
                    Combine::Mean => self.average(id, sum, filter),
                    _ => self.values.convert(sum, to.into()),
                };
            }
        };
        match to {
            // The key of a key is the pixel again.
            Depth::F32 => self.values.as_numbers(value, to),
            _ => value,
        }
    }

    /// Each entry of the grid, with its weight as an expression.
    pub fn table_taps(&mut self, grid: &TableGrid) -> Vec<(TapOffset, String)> {
        let table = KernelInput::Table(grid.table, grid.shape.weights.len());
        let frame = intern(&mut self.reads, table);
        let weights = (0..).map(|at| format!("f{frame}[{at}]"));
        offsets(&grid.shape).into_iter().zip(weights).collect()
    }

    fn median(&mut self, source: TapSource, ty: ClType, mut offsets: Vec<TapOffset>) -> ValueId {
        offsets.extend(offsets.is_empty().then(TapOffset::default));
        let mut sorted = self.values.taps_at(source, ty, offsets);
        let before = self.values.len();
        for (low, high) in median_exchanges(sorted.len()) {
            let pair @ [a, b] = [sorted[low], sorted[high]];
            [sorted[low], sorted[high]] =
                ["min", "max"].map(|name| self.values.code(ty, &pair, format!("{name}({a}, {b})")));
        }
        self.exchanges += (self.values.len() - before) / 2;
        sorted[sorted.len() / 2]
    }
}
