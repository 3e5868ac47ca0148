//! Full-width bands, with the halo that a list needs.

use std::mem;
use std::ops::Range;

use super::MppaCommand;
use crate::simulator::kalray::KalrayKernel;

/// Rows above and below its own that a tile has to hold.
#[derive(Clone, Copy, Default)]
pub(super) struct RowHalo {
    above: usize,
    below: usize,
}

impl RowHalo {
    pub(super) fn rows(self) -> usize {
        self.above + self.below
    }

    fn widen(&mut self, other: Self) {
        self.above = self.above.max(other.above);
        self.below = self.below.max(other.below);
    }

    /// The halo that a list needs, found by going backwards from its stores and reductions.
    pub(super) fn of(commands: &[MppaCommand], slots: usize) -> Self {
        let mut needed = vec![Self::default(); slots];
        let mut whole = Self::default();
        for command in commands.iter().rev() {
            let written = command.writes().map(|slot| slot as usize);
            let mut need = written.map_or_else(Self::default, |slot| mem::take(&mut needed[slot]));
            if let MppaCommand::Execute {
                kernel: KalrayKernel::Morphology(_),
                scalars,
                ..
            } = command
            {
                need.above += usize::from(scalars[0] & 0b111_000_000 != 0);
                need.below += usize::from(scalars[0] & 0b000_000_111 != 0);
            }
            whole.widen(need);
            for &slot in command.reads() {
                needed[slot as usize].widen(need);
            }
        }
        whole
    }
}

/// A tile: the rows of the image that it stores, and those that it loads, which include the halo.
pub(super) struct RowBand {
    pub(super) owned: Range<usize>,
    pub(super) held: Range<usize>,
}

impl RowBand {
    /// The owned rows, counted from the first that is held.
    pub(super) fn owned_within(&self) -> Range<usize> {
        self.owned.start - self.held.start..self.owned.end - self.held.start
    }
}

/// Cuts the image into tiles that fit slots of `slot_rows`, from the top. Each round gives every
/// cluster one tile, and there are as few rounds as possible.
pub(super) fn tiles(
    height: usize,
    slot_rows: usize,
    halo: RowHalo,
    clusters: usize,
) -> Option<Vec<RowBand>> {
    let most = if height <= slot_rows {
        height
    } else {
        slot_rows
            .checked_sub(halo.rows())
            .filter(|&rows| rows > 0)?
    };
    let rows = height.div_ceil(height.div_ceil(most).next_multiple_of(clusters));
    let tile = |top: usize| RowBand {
        owned: top..height.min(top + rows),
        held: top.saturating_sub(halo.above)..height.min(top + rows + halo.below),
    };
    Some((0..height).step_by(rows).map(tile).collect())
}
