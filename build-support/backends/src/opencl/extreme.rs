//! Erosions and dilations, as stages of a few taps.
//!
//! The planes between the stages of a line, a rectangle or a diamond have no border: they are computed
//! past the edge, as on an endless image.

use super::lower::LoweredKernel;
use super::values::{ClType, TapOffset, TapSource, ValueId};
use super::window::{STAGE_TAPS, TableGrid, entries};
use crate::shape::{Shape, Sides, corners, shape};
use freia_graph::{Border, Grid, Morph, element};

/// Each plane of chords holds the extreme of this many neighbours in the one before.
const GROWTH: i32 = 4;
const MOST_LEVELS: u32 = 2;

/// Taps that read one plane and make the next.
type Stage = Vec<TapOffset>;

/// The stages of a line from `back` steps behind to `forth` ahead, each multiplying its length.
fn line((dx, dy): (i32, i32), mut back: i32, mut forth: i32) -> Vec<Stage> {
    let length = back + forth + 1;
    let stages = |taps: i32| (0..).find(|&count| taps.pow(count) >= length).unwrap_or(0) as i32;
    let taps = (2..=9)
        .min_by_key(|&taps| stages(taps) * (taps + STAGE_TAPS))
        .unwrap_or(2);
    let (mut span, mut all) = (1, vec![]);
    while back + forth > 0 {
        let growth = ((taps - 1) * span).min(back + forth);
        let behind = (growth / 2).clamp((growth - forth).max(0), back.min(growth));
        let along = (0..growth)
            .step_by(span as usize)
            .chain([growth])
            .map(|at| at - behind);
        all.push(along.map(|at| TapOffset::new(at * dx, at * dy)).collect());
        (span, back, forth) = (span + growth, back - behind, forth - (growth - behind));
    }
    all
}

fn diamond(radius: i32) -> Vec<Stage> {
    let stages = corners(radius).map(|taps| taps.map(|(dx, dy)| TapOffset::new(dx, dy)).into());
    let cross = entries(element::CONNEX_4);
    [cross].into_iter().chain(stages.skip(1)).collect()
}

/// The stages of a grid that is all taps, unless one stage is as cheap.
pub(super) fn rectangle(grid: &Grid) -> Option<Vec<Stage>> {
    let (x, y) = grid.anchor;
    let (down, across) = (grid.height - 1 - y, grid.width - 1 - x);
    let stages = [line((0, 1), y, down), line((1, 0), x, across)].concat();
    let cost: i32 = stages.iter().map(|it| it.len() as i32 + STAGE_TAPS).sum();
    let is_cheaper = cost < grid.width * grid.height + STAGE_TAPS;
    (is_cheaper && !stages.is_empty() && !grid.weights.contains(&0)).then_some(stages)
}

/// A grid as chords, which are runs of taps in a row. Level n is a plane that holds the extreme of 4ⁿ
/// pixels from each one on, so a few taps of it cover a chord. Returns the taps of each level.
pub(super) fn chords(grid: &Grid) -> Vec<Stage> {
    let taps = grid.taps();
    let cover = |top: u32| {
        let mut levels = vec![vec![]; top as usize + 1];
        for chord in taps.chunk_by(|a, b| (a.dx + 1, a.dy) == (b.dx, b.dy)) {
            let (first, length) = (&chord[0], chord.len() as i32);
            let level = length.ilog(GROWTH).min(top);
            let span = GROWTH.pow(level);
            let starts = (0..length).step_by(span as usize);
            let tap = |start: i32| TapOffset::new(first.dx + start.min(length - span), first.dy);
            levels[level as usize].extend(starts.map(tap));
        }
        levels
    };
    let cost = |levels: &Vec<Stage>| {
        let level = |taps: &Stage| taps.len() as i32 + GROWTH + STAGE_TAPS;
        levels.iter().map(level).sum::<i32>()
    };
    let all = (0..=MOST_LEVELS).map(cover);
    all.min_by_key(cost).unwrap_or_default()
}

/// Lowers one erosion or dilation.
pub(super) struct ExtremeLowering<'k, 'a> {
    pub kernel: &'k mut LoweredKernel<'a>,
    pub morph: Morph,
    pub source: TapSource,
    pub ty: ClType,
}

impl ExtremeLowering<'_, '_> {
    fn identity(&self) -> String {
        let identity = ClType::literal(self.ty.identity(self.morph));
        format!("({}16){identity}", self.ty)
    }

    /// The extreme of some expressions, which name `operands`.
    fn fold(&mut self, operands: &[ValueId], terms: impl Iterator<Item = String>) -> ValueId {
        let name = match self.morph {
            Morph::Erode => "min",
            Morph::Dilate => "max",
        };
        let text = terms.reduce(|best, term| format!("{name}({best}, {term})"));
        let text = text.unwrap_or_else(|| self.identity());
        self.kernel.values.code(self.ty, operands, text)
    }

    fn of_values(&mut self, values: &[ValueId]) -> ValueId {
        self.fold(values, values.iter().map(ValueId::to_string))
    }

    fn taps(&mut self, offsets: Stage) -> Vec<ValueId> {
        self.kernel.values.taps_at(self.source, self.ty, offsets)
    }

    /// Makes a plane of the extreme of some taps, which later taps then read.
    fn advance(&mut self, offsets: Stage, border: Option<Border>) {
        let taps = self.taps(offsets);
        let value = self.of_values(&taps);
        self.source = self.kernel.values.plane(value, border);
    }

    pub fn stages(mut self, mut stages: Vec<Stage>, border: Option<Border>) -> ValueId {
        let last = stages.pop().unwrap_or_default();
        (stages.into_iter()).for_each(|offsets| self.advance(offsets, border));
        let taps = self.taps(last);
        self.of_values(&taps)
    }

    pub fn steps(self, element: i128, steps: i32) -> ValueId {
        let along = |direction, sides: Sides| {
            let (back, forth) = sides.reach(steps);
            line(direction, back, forth)
        };
        let skipped = Border::Constant(self.ty.identity(self.morph));
        let (stages, border) = match shape(element) {
            _ if steps == 0 || element == element::CENTRE => (vec![entries(element::CENTRE)], None),
            Shape::Rectangle { across, down } if steps > 1 => {
                ([along((0, 1), down), along((1, 0), across)].concat(), None)
            }
            Shape::Diagonal { dx, sides } => (along((dx, 1), sides), None),
            Shape::Diamond => (diamond(steps), None),
            _ => (vec![entries(element); steps as usize], Some(skipped)),
        };
        self.stages(stages, border)
    }

    pub fn chords(mut self, levels: Vec<Stage>) -> ValueId {
        let mut taps = vec![];
        for (level, offsets) in (0..).zip(levels) {
            if level > 0 {
                let neighbour = |at: i32| TapOffset::new(at * GROWTH.pow(level - 1), 0);
                self.advance((0..GROWTH).map(neighbour).collect(), None);
            }
            taps.extend(self.taps(offsets));
        }
        self.of_values(&taps)
    }

    pub fn table(mut self, grid: &TableGrid) -> ValueId {
        let (offsets, weights): (_, Vec<_>) = self.kernel.table_taps(grid).into_iter().unzip();
        let (taps, identity) = (self.taps(offsets), self.identity());
        let term = |(tap, weight)| format!("{weight} ? {tap} : {identity}");
        self.fold(&taps, taps.iter().zip(weights).map(term))
    }
}
