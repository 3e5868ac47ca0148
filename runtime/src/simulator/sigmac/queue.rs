//! A bounded queue of rows. It records the cycle at which each row arrived and each slot became
//! free.

use crate::area::{Area, Buffer};
use crate::error::{Result, try_filled};

pub(super) struct TimedQueue {
    rows: Buffer,
    /// The cycle at which each slot was last filled or emptied.
    changed: Vec<u64>,
    pushed: usize,
    popped: usize,
}

pub(super) fn row(image: Area, y: usize) -> Area {
    image.crop(0..image.size().0, y..y + 1)
}

impl TimedQueue {
    pub(super) fn new(width: usize, rows: usize) -> Result<Self> {
        Ok(Self {
            rows: Buffer::new((width, rows))?,
            changed: try_filled(0, rows)?,
            pushed: 0,
            popped: 0,
        })
    }

    fn place(&self, count: usize) -> usize {
        count % self.changed.len()
    }

    /// The cycle at which the oldest row arrived, if there is one.
    pub(super) fn has_row(&self) -> Option<u64> {
        (self.popped < self.pushed).then(|| self.changed[self.place(self.popped)])
    }

    /// The cycle at which the next slot became free, if it is free.
    pub(super) fn has_room(&self) -> Option<u64> {
        let held = self.pushed - self.popped;
        (held < self.changed.len()).then(|| self.changed[self.place(self.pushed)])
    }

    pub(super) fn oldest(&self) -> Area<'_> {
        row(self.rows.area(), self.place(self.popped))
    }

    /// Where the row goes that [`Self::push`] adds.
    pub(super) fn next(&self) -> Area<'_> {
        row(self.rows.area(), self.place(self.pushed))
    }

    pub(super) fn push(&mut self, now: u64) {
        let place = self.place(self.pushed);
        self.changed[place] = now;
        self.pushed += 1;
    }

    pub(super) fn pop(&mut self, now: u64) {
        let place = self.place(self.popped);
        self.changed[place] = now;
        self.popped += 1;
    }
}
