//! The blocks that wait for a visit.

const BITS: usize = u64::BITS as usize;

/// Serves segments as a lift serves floors: all those ahead in order, then it turns round.
/// A block waits at most once, so the memory needed is known from the start.
pub(super) struct Queue<'a> {
    /// For each segment, a bit for each waiting block.
    blocks: &'a mut [u64],
    /// A bit for each segment that has waiting blocks.
    segments: &'a mut [u64],
    position: usize,
    ascending: bool,
}

impl<'a> Queue<'a> {
    /// A queue of every block, unless `memory` cannot grow to hold it.
    pub(super) fn full(memory: &'a mut Vec<u64>, count: usize) -> Option<Self> {
        let words = count.div_ceil(BITS);
        memory.clear();
        memory.try_reserve(count + words).ok()?;
        memory.resize(count + words, u64::MAX);
        let (blocks, segments) = memory.split_at_mut(count);
        segments[words - 1] >>= words * BITS - count;
        Some(Self {
            blocks,
            segments,
            position: 0,
            ascending: true,
        })
    }

    #[inline]
    pub(super) fn push(&mut self, segment: usize, blocks: u64) {
        self.blocks[segment] |= blocks;
        self.segments[segment / BITS] |= 1 << (segment % BITS);
    }

    /// The next segment and its waiting blocks.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(usize, u64)> {
        let segment = self.next_ahead().or_else(|| {
            self.ascending = !self.ascending;
            self.next_ahead()
        })?;
        self.position = segment;
        self.segments[segment / BITS] &= !(1 << (segment % BITS));
        Some((segment, std::mem::take(&mut self.blocks[segment])))
    }

    #[inline]
    fn next_ahead(&self) -> Option<usize> {
        let (mut word, bit) = (self.position / BITS, self.position % BITS);
        let ahead = if self.ascending {
            u64::MAX << bit
        } else {
            u64::MAX >> (BITS - 1 - bit)
        };
        let mut waiting = self.segments[word] & ahead;
        while waiting == 0 {
            word = if self.ascending {
                word + 1
            } else {
                word.checked_sub(1)?
            };
            waiting = *self.segments.get(word)?;
        }
        let bit = if self.ascending {
            waiting.trailing_zeros()
        } else {
            waiting.ilog2()
        };
        Some(word * BITS + bit as usize)
    }
}
