//! The least or greatest pixel of a column, for a group of rows at once.
//!
//! The rows of a group have all of their window in common but its ends. A long window does not
//! load that middle again: it keeps a *history*, the extreme of each group that went by.

use super::kernel::{CompiledKernel, GROUP, KernelRows, LineRead};
use super::lanes::{ColumnSpan, LaneId, LaneType, Lanes, Simd};
use super::library::DriverKernel;

/// From this many rows on, a history saves more loads than it costs.
const LONG: i32 = 13;

/// More loads than this from one history cost more than a further one, which spans `RADIX` of its
/// entries.
const MOST_TAPS: i32 = 7;
const RADIX: i32 = 4;

pub(super) struct Column {
    window: ColumnSpan,
    /// How many earlier groups come from the histories.
    pub groups: i32,
    /// For each history, the ages in groups of the entries that are read.
    pub ages: Vec<Vec<i32>>,
}

impl Column {
    pub fn new(window: ColumnSpan) -> Column {
        let length = window.up + window.down + 1;
        let groups = if length < LONG { 0 } else { length / GROUP - 1 };
        let (mut ages, mut span) = (vec![], 1);
        while groups > MOST_TAPS * span {
            ages.push((1..RADIX).map(|tap| tap * span).collect());
            span *= RADIX;
        }
        if groups > 0 {
            let starts = (0..groups).step_by(span as usize);
            ages.push(starts.map(|start| start.min(groups - span) + 1).collect());
        }
        Column {
            window,
            groups,
            ages,
        }
    }

    /// The rows above those in the histories.
    fn old_rows(&self) -> i32 {
        self.window.up + self.window.down - GROUP * self.groups
    }

    /// The old rows and the newest group.
    pub fn reads(&self, line: LaneId) -> [LineRead; 2] {
        let read = |dy, extra| LineRead {
            dy,
            extra,
            ..LineRead::of(line)
        };
        [
            read(-self.window.up, (self.old_rows() - GROUP).max(0)),
            read(self.window.down, 0),
        ]
    }

    /// Its ports are the reads and each operation's history entries; then each operation's results,
    /// and each operation's new entries.
    pub fn kernel(&self, ops: &[Simd], ty: LaneType) -> CompiledKernel {
        let (old, group) = (self.old_rows() as usize, GROUP as usize);
        let taps: usize = self.ages.iter().map(Vec::len).sum();
        let types = vec![ty; old + group + ops.len() * taps];
        let single = |count| vec![1; count];
        let sizes = [
            vec![old, group],
            single(ops.len() * taps),
            vec![group; ops.len()],
            single(ops.len() * self.ages.len()),
        ];
        let rows = DriverKernel {
            rows: KernelRows::Groups,
            port_sizes: &sizes.concat(),
        };
        rows.compile(&types, |lanes, rows| {
            let (old, rest) = rows.split_at(old);
            let (new, mut entries) = (&rest[..group], rest[group..].iter());
            let (mut results, mut kept) = (vec![], vec![]);
            for &op in ops {
                let ends = running(lanes, op, new.iter());
                let (mut newest, mut middle) = (ends[group - 1], vec![]);
                for ages in &self.ages {
                    if let Some(&earlier) = middle.last() {
                        newest = lanes.apply(op, newest, earlier);
                    }
                    kept.push(newest);
                    middle = running(lanes, op, entries.by_ref().take(ages.len()));
                }
                let upwards = [new[0]].into_iter().chain(middle.last().copied());
                let upwards: Vec<LaneId> = upwards.chain(old.iter().rev().copied()).collect();
                let starts = running(lanes, op, upwards.iter());
                // Without a history, the first new row is only needed once.
                let ends = match self.groups {
                    0 => [&new[..1], &running(lanes, op, new[1..].iter())].concat(),
                    _ => ends,
                };
                results.extend((0..group).map(|row| match starts[starts.len() - 1 - row] {
                    start if row == 0 => start,
                    start => lanes.apply(op, start, ends[row]),
                }));
            }
            [results, kept].concat()
        })
    }
}

/// The extreme of the first row, of the first two, and so on.
fn running<'a>(lanes: &mut Lanes, op: Simd, rows: impl Iterator<Item = &'a LaneId>) -> Vec<LaneId> {
    let mut extremes: Vec<LaneId> = vec![];
    for &row in rows {
        extremes.push(
            extremes
                .last()
                .map_or(row, |&so_far| lanes.apply(op, so_far, row)),
        );
    }
    extremes
}
