//! Allocates imagelets, the tile-sized blocks of PE memory, to the values of a pass. The fewer it
//! takes, the taller the tiles can be.
//!
//! Inputs and outputs sit in buffers, which count twice since DMA is double-buffered. Each output
//! first takes the buffer of an input that is dead by then. The other values then fill the gaps in
//! the buffers, and temporaries, by a search that backtracks a bounded number of times.

use std::cmp::Reverse;

/// Choices that the search may undo, for each number of temporaries.
const RETRIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Imagelet {
    Buffer(usize),
    Temporary(usize),
}

/// When a value holds its imagelet, from `start` until just before `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lifetime {
    pub start: usize,
    pub end: usize,
}

impl Lifetime {
    /// The `start` of an input.
    pub const LOADED: usize = 0;
    /// The `end` of an output.
    pub const STORED: usize = usize::MAX;
}

#[derive(Clone, Debug, Default)]
pub(super) struct Allocation {
    /// The imagelet of each value.
    pub places: Vec<Imagelet>,
    pub buffers: usize,
    pub temporaries: usize,
}

impl Allocation {
    pub fn imagelets(&self) -> usize {
        2 * self.buffers + self.temporaries
    }
}

/// The most values that are alive at once. `values` are in the order of their starts.
pub(super) fn pressure(values: &[Lifetime]) -> usize {
    let mut ends = Vec::new();
    let alive = values.iter().map(|value| {
        ends.retain(|&end| end > value.start);
        ends.push(value.end);
        ends.len()
    });
    alive.max().unwrap_or(0)
}

/// `values` are in the order of their starts. With `full_duplex` a buffer is stored while the next
/// tile is loaded, so none serves both.
pub(super) fn allocate(values: &[Lifetime], full_duplex: bool) -> Allocation {
    let mut places = vec![Imagelet::Buffer(0); values.len()];
    // For each imagelet, when it is free. Buffers come first.
    let mut gaps: Vec<Lifetime> = Vec::new();
    let mut others = Vec::new();
    for (index, value) in values.iter().enumerate() {
        let mut new_buffer = |start, end| {
            gaps.push(Lifetime { start, end });
            gaps.len() - 1
        };
        places[index] = Imagelet::Buffer(match (value.start, value.end) {
            (Lifetime::LOADED, end) => new_buffer(end, Lifetime::STORED),
            (start, Lifetime::STORED) if full_duplex => new_buffer(Lifetime::LOADED, start),
            (start, Lifetime::STORED) => {
                let is_free = |gap: &Lifetime| gap.start <= start && gap.end == Lifetime::STORED;
                let free = (0..gaps.len()).filter(|&it| is_free(&gaps[it]));
                let buffer = free.max_by_key(|&it| gaps[it].start).unwrap_or(gaps.len());
                gaps.resize(gaps.len().max(buffer + 1), UNUSED);
                gaps[buffer].end = start;
                buffer
            }
            _ => {
                others.push(index);
                continue;
            }
        });
    }

    let buffers = gaps.len();
    let lifetimes = Vec::from_iter(others.iter().map(|&index| values[index]));
    gaps.resize(buffers.max(pressure(values)), UNUSED);
    let chosen = loop {
        match fit(&lifetimes, gaps.clone()) {
            Some(chosen) => break chosen,
            None => gaps.push(UNUSED),
        }
    };
    for (index, imagelet) in others.into_iter().zip(chosen) {
        places[index] = match imagelet.checked_sub(buffers) {
            Some(temporary) => Imagelet::Temporary(temporary),
            None => Imagelet::Buffer(imagelet),
        };
    }
    Allocation {
        places,
        buffers,
        temporaries: gaps.len() - buffers,
    }
}

const UNUSED: Lifetime = Lifetime {
    start: Lifetime::LOADED,
    end: Lifetime::STORED,
};

/// Finds a gap for each value, the one that closes soonest first. Free gaps that close together
/// are as good as each other, so only one of them is tried.
fn fit(values: &[Lifetime], mut gaps: Vec<Lifetime>) -> Option<Vec<usize>> {
    // For each value placed so far, its gap and that gap's earlier start, for backtracking.
    let mut chosen: Vec<(usize, usize)> = Vec::with_capacity(values.len());
    let (mut retries, mut tried) = (RETRIES, None);
    while let Some(value) = values.get(chosen.len()) {
        let fits = |gap: Lifetime| gap.start <= value.start && value.end <= gap.end;
        let free = (0..gaps.len()).filter(|&it| fits(gaps[it]) && Some(gaps[it].end) > tried);
        if let Some(gap) = free.min_by_key(|&it| (gaps[it].end, Reverse(gaps[it].start))) {
            retries = retries.checked_sub(tried.take().is_some().into())?;
            chosen.push((gap, gaps[gap].start));
            gaps[gap].start = value.end;
        } else {
            let (gap, start) = chosen.pop()?;
            gaps[gap].start = start;
            tried = Some(gaps[gap].end);
        }
    }
    Some(chosen.into_iter().map(|(gap, _)| gap).collect())
}
