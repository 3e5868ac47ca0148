//! Full-width bands, with the halo that a list needs.

use std::mem;
use std::ops::Range;

use super::Command;
use crate::simulator::kalray::Kernel;

/// Rows above and below its own that a tile has to hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Halo {
    above: usize,
    below: usize,
}

impl Halo {
    pub(super) fn rows(self) -> usize {
        self.above + self.below
    }

    fn widen(&mut self, other: Self) {
        self.above = self.above.max(other.above);
        self.below = self.below.max(other.below);
    }

    /// Follows the list backwards from its stores and reductions. Its slots are below `slots`.
    pub(super) fn of(commands: &[Command], slots: usize) -> Self {
        let mut needed = vec![Self::default(); slots];
        let mut whole = Self::default();
        for command in commands.iter().rev() {
            let written = command.writes().map(|slot| slot as usize);
            let mut need = written.map_or_else(Self::default, |slot| mem::take(&mut needed[slot]));
            if let Command::Execute {
                kernel: Kernel::Morphology(_),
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

/// Rows of the image.
pub(super) struct Tile {
    pub(super) owned: Range<usize>,
    pub(super) held: Range<usize>,
}

impl Tile {
    /// The owned rows, counted from the first that is held.
    pub(super) fn owned_within(&self) -> Range<usize> {
        self.owned.start - self.held.start..self.owned.end - self.held.start
    }
}

/// As few rounds of one tile for each cluster as fit slots of `slot_rows`, in order from the top.
pub(super) fn tiles(
    height: usize,
    slot_rows: usize,
    halo: Halo,
    clusters: usize,
) -> Option<Vec<Tile>> {
    let most = if height <= slot_rows {
        height
    } else {
        slot_rows
            .checked_sub(halo.rows())
            .filter(|&rows| rows > 0)?
    };
    let rows = height.div_ceil(height.div_ceil(most).next_multiple_of(clusters));
    let tile = |top: usize| Tile {
        owned: top..height.min(top + rows),
        held: top.saturating_sub(halo.above)..height.min(top + rows + halo.below),
    };
    Some((0..height).step_by(rows).map(tile).collect())
}
