//! Weighted sums and means, as taps.

use super::lower::LoweredKernel;
use super::values::{ClType, TapOffset, TapSource, ValueId};
use super::window::{MOST_TAPS, STAGE_TAPS, TableGrid};
use crate::intern;
use crate::shape::separate;
use freia_graph::range::Range;
use freia_graph::{Combine, Depth, Grid, Id, Int};

/// A sum with known weights and few taps.
pub(super) struct Filter {
    grid: Grid,
    /// A column and a row whose product it is, if that saves work.
    factors: Option<[Grid; 2]>,
    /// What the products are added in.
    sums: Depth,
}

impl Filter {
    /// `pixels` is what its taps may find, and `to` the depth of the result. A mean's sums must fit 32 bits.
    pub fn new(grid: Grid, combine: Combine, pixels: Range, to: Depth) -> Option<Filter> {
        let taps = |grid: &Grid| grid.taps().len();
        // Floats have to be added in raster order.
        let factors = separate(&grid).filter(|[column, row]| {
            to != Depth::F32 && taps(column) + taps(row) + (STAGE_TAPS as usize) < taps(&grid)
        });
        let count = factors
            .as_ref()
            .map_or(taps(&grid), |[column, row]| taps(column) + taps(row));
        let weights = &grid.weights;
        let most =
            weights.iter().map(|weight| weight.abs()).sum::<i128>() * pixels.magnitude().max(1);
        let is_natural = pixels.low >= 0 && weights.iter().all(|&weight| weight >= 0);
        let sums = match most {
            _ if combine == Combine::Sum && to != Depth::I32 => to,
            ..=0xffff if is_natural => Depth::U16,
            ..=0x7fff => Depth::I16,
            _ => Depth::I32,
        };
        let is_exact = combine == Combine::Sum || most <= Int::I32.highest();
        (count <= MOST_TAPS && is_exact).then_some(Filter {
            grid,
            factors,
            sums,
        })
    }
}

fn constant_taps(grid: &Grid) -> Vec<(TapOffset, String)> {
    let taps = grid.taps().into_iter();
    Vec::from_iter(taps.map(|it| {
        (
            TapOffset::new(it.dx, it.dy),
            ClType::literal(it.weight as i32),
        )
    }))
}

impl LoweredKernel<'_> {
    /// Wraps to `sums`. Each weight is an `int` expression.
    fn products(
        &mut self,
        (source, ty): (TapSource, ClType),
        taps: Vec<(TapOffset, String)>,
        sums: Depth,
    ) -> ValueId {
        let (offsets, weights): (_, Vec<_>) = taps.into_iter().unzip();
        let (lanes, kind) = (ClType::from(sums), ClType::arithmetic(sums));
        let taps = self.values.taps_at(source, ty, offsets);
        let taps = Vec::from_iter(taps.into_iter().map(|tap| self.values.convert(tap, lanes)));
        let add = |sum, (tap, weight)| format!("weigh_{kind}({sum}, {tap}, {weight})");
        let text = taps.iter().zip(weights).fold(format!("({lanes}16)0"), add);
        self.values.code(lanes, &taps, text)
    }

    pub fn table_sum(
        &mut self,
        grid: &TableGrid,
        source: (TapSource, ClType),
        to: Depth,
    ) -> ValueId {
        let taps = self.table_taps(grid);
        self.products(source, taps, to)
    }

    /// In the type of the filter's sums.
    pub fn weighted_sum(&mut self, filter: &Filter, source: (TapSource, ClType)) -> ValueId {
        let sums = filter.sums;
        let Some([column, row]) = &filter.factors else {
            return self.products(source, constant_taps(&filter.grid), sums);
        };
        let columns = self.products(source, constant_taps(column), sums);
        let columns = self.values.plane(columns, None);
        self.products((columns, sums.into()), constant_taps(row), sums)
    }

    /// Only vectors at the border divide by anything but a constant.
    pub fn average(&mut self, id: Id, sum: ValueId, filter: Filter) -> ValueId {
        let Grid {
            width,
            height,
            anchor: (left, up),
            weights,
        } = filter.grid;
        let (ty, sums) = (ClType::from(self.depth(id)), self.values.ty(sum));
        let quotient = match weights.iter().sum::<i128>() {
            0 | 1 => sum.to_string(),
            total => format!("{sum} / ({sums})({total})"),
        };
        let inner = match weights.iter().all(|&weight| weight >= 0) {
            true => format!("CONVERT({ty}, {quotient})"),
            false => format!("saturate_{ty}(CONVERT(int, {quotient}))"),
        };
        let table = intern(&mut self.means, weights);
        let reach = format!("{left}, {}, {up}, {}", width - 1 - left, height - 1 - up);
        let border =
            format!("border_average(CONVERT(int, {sum}), weights{table}, {reach}, x, y, w, h)");
        let text = format!("INNER({reach}) ? {inner} : saturate_{ty}({border})");
        self.values.code(ty, &[sum], text)
    }
}
