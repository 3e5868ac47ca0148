//! The least or greatest of some taps.
//!
//! Where the taps lie in runs along their rows, loading each would waste the bandwidth of the cache.
//! Instead each run is loaded as two vectors that overlap, and lengthened in registers by doubling. Runs
//! are folded by Horner's rule, from the longest on, so they share that work.

use super::super::lanes::{Extreme, LaneId, LaneType, Run, Simd};
use super::body::KernelWriter;
use super::names::name;

/// The shifts that make a window this much longer.
fn doublings(mut growth: i32) -> impl Iterator<Item = i32> {
    (0..).map_while(move |level| {
        let shift = growth.min(1 << level);
        growth -= shift;
        (shift > 0).then_some(shift)
    })
}

/// The runs of each length, with how much they must grow to be as long as those that follow.
fn by_length(runs: &[Run]) -> Vec<(&[Run], i32)> {
    let groups = Vec::from_iter(runs.chunk_by(|a, b| a.length == b.length));
    let next = groups.iter().skip(1).map(|it| it[0].length).chain([1]);
    let growth = |(&group, next): (&&[Run], i32)| group[0].length - next;
    let growths = Vec::from_iter(groups.iter().zip(next).map(growth));
    groups.into_iter().zip(growths).collect()
}

/// Whether doubling takes less time than a load for each tap. A load that is not aligned costs as much as two
/// or three other instructions.
fn pays(extreme: &Extreme, runs: &[Run], ty: LaneType) -> bool {
    let shifts = by_length(runs)
        .into_iter()
        .flat_map(|(_, it)| doublings(it));
    let shifts = shifts.count();
    let loads: usize = runs.iter().map(|run| 1 + usize::from(run.length > 1)).sum();
    if ty != LaneType::Bit {
        return runs[0].length > 3 && 7 * loads + 12 * shifts < 7 * extreme.taps.len() + 6;
    }
    let tap = |&(dx, _): &(i32, i32)| if dx % 8 == 0 { 2 } else { 6 };
    4 * (runs.len() + shifts + 1) < extreme.taps.iter().map(tap).sum()
}

impl KernelWriter<'_> {
    fn folded(&mut self, op: Simd, ty: LaneType, left: &str, right: &str) -> String {
        self.define(ty, format!("{}({left}, {right})", self.op(&name(op, ty))))
    }

    fn fold_pair(
        &mut self,
        op: Simd,
        ty: LaneType,
        total: Option<[String; 2]>,
        own: [String; 2],
    ) -> [String; 2] {
        match total {
            Some(total) => [0, 1].map(|at| self.folded(op, ty, &total[at], &own[at])),
            None => own,
        }
    }

    pub(super) fn extreme(&mut self, line: LaneId, extreme: &Extreme) -> Vec<String> {
        let ty = self.lanes[line].ty;
        let (op, runs) = (ty.extreme(extreme.morph), extreme.runs());
        if !self.shape.is_scalar() && extreme.fits_registers(ty) && pays(extreme, &runs, ty) {
            let parts = self.shape_parts(ty);
            let part = |part| match ty {
                LaneType::Bit => self.extreme_of_bits(line, extreme, &runs),
                _ => self.extreme_of_runs(line, extreme, &runs, part),
            };
            return parts.map(part).collect();
        }
        // Row by row, so that rows which are made at once share that.
        let fold = |writer: &mut Self, all: Vec<Vec<String>>| {
            let both = |best: Vec<String>, own: Vec<String>| {
                Vec::from_iter(
                    best.iter()
                        .zip(own)
                        .map(|(best, own)| writer.folded(op, ty, best, &own)),
                )
            };
            all.into_iter().reduce(both).expect("there is a tap")
        };
        let row = |taps: &[(i32, i32)]| {
            let taps = taps
                .iter()
                .map(|&it| self.load(line, it, extreme.pad))
                .collect();
            fold(self, taps)
        };
        let rows = extreme.taps.chunk_by(|a, b| a.1 == b.1).map(row).collect();
        fold(self, rows)
    }

    /// Each 16 bytes of the second vector are those that follow the same of the first. What is never
    /// used of it is dead code.
    fn extreme_of_runs(
        &mut self,
        line: LaneId,
        extreme: &Extreme,
        runs: &[Run],
        part: i32,
    ) -> String {
        let ty = self.lanes[line].ty;
        let (op, mut total) = (ty.extreme(extreme.morph), None::<[String; 2]>);
        let groups = by_length(runs);
        let mut shifts_left = groups.iter().flat_map(|&(_, it)| doublings(it)).count();
        for (group, growth) in groups {
            for run in group {
                let row = self.tap_row(line, (run.dx, run.dy), extreme.pad);
                let start = run.dx * ty.bytes() + part * self.shape.bytes;
                let next = start + if shifts_left > 0 { 16 } else { 0 };
                let own = [start, next].map(|bytes| self.load_at(row, ty, bytes));
                total = Some(match total {
                    Some([first, second]) if shifts_left == 0 => {
                        [self.folded(op, ty, &first, &own[0]), second]
                    }
                    total => self.fold_pair(op, ty, total, own),
                });
            }
            for shift in doublings(growth) {
                let [first, second] = total.expect("a group has a run");
                let bytes = shift * extreme.step * ty.bytes();
                shifts_left -= 1;
                let mut grown = |low: &str| {
                    let shifted =
                        self.define(ty, format!("v_local_slide({low}, {second}, {bytes})"));
                    self.folded(op, ty, low, &shifted)
                };
                let first = grown(&first);
                total = Some([
                    first,
                    if shifts_left > 0 {
                        grown(&second)
                    } else {
                        String::new()
                    },
                ]);
            }
        }
        let [first, _] = total.expect("there is a run");
        first
    }

    /// Each word of the first vector gives the low half of a word of the result, and the second the
    /// high half. They start in the byte of the leftmost tap.
    fn extreme_of_bits(&mut self, line: LaneId, extreme: &Extreme, runs: &[Run]) -> String {
        let ty = LaneType::Bit;
        let (op, base) = (ty.extreme(extreme.morph), extreme.leftmost() >> 3);
        let shifted = |writer: &mut Self, pair: &[String; 2], bits: i32| {
            pair.clone().map(|word| match bits {
                0 => word,
                1.. => writer.define(ty, format!("{}({word}, {bits})", writer.op("shr_words"))),
                _ => writer.define(ty, format!("{}({word}, {})", writer.op("shl_words"), -bits)),
            })
        };
        let (mut total, start) = (None, runs[0].dx);
        for (group, growth) in by_length(runs) {
            for alike in group.chunk_by(|a, b| a.dx == b.dx) {
                let mut column = None;
                for run in alike {
                    let row = self.tap_row(line, (run.dx, run.dy), extreme.pad);
                    let own = [base, base + 4].map(|bytes| self.load_at(row, ty, bytes));
                    column = Some(self.fold_pair(op, ty, column, own));
                }
                let own = shifted(self, &column.expect("it has a run"), alike[0].dx - start);
                total = Some(self.fold_pair(op, ty, total, own));
            }
            for shift in doublings(growth) {
                let own = shifted(
                    self,
                    total.as_ref().expect("a group has a run"),
                    shift * extreme.step,
                );
                total = Some(self.fold_pair(op, ty, total, own));
            }
        }
        let [low, high] = total.expect("there is a run");
        self.define(
            ty,
            format!(
                "{}({low}, {high}, {})",
                self.op("join_words"),
                start - 8 * base
            ),
        )
    }
}
