//! Numbers code in the order in which it is lowered.
//!
//! A span of Rust's IR is a range of these program points, not of bytes. That lets an expression be
//! lowered in front of its statement, and a constant where it is used, while spans still nest.

use std::ops::Range;

use freia_graph::Span;

/// Past this many points nothing more is lowered. Constants that use each other grow exponentially.
const POINT_LIMIT: usize = 20_000_000;

#[derive(Default)]
pub struct ProgramPoints {
    /// The file and the offset of each point.
    positions: Vec<(usize, usize)>,
    /// The file and the bytes of the current node, at which new points are placed.
    file: usize,
    range: Range<usize>,
}

impl ProgramPoints {
    pub fn enter_function(&mut self, file: usize, body: Range<usize>) {
        (self.file, self.range) = (file, body);
    }

    /// Returns the range that it replaces.
    pub fn set_range(&mut self, range: Range<usize>) -> Range<usize> {
        std::mem::replace(&mut self.range, range)
    }

    /// The file and the bytes of the current node.
    pub fn current(&self) -> (usize, Range<usize>) {
        (self.file, self.range.clone())
    }

    /// The number that the next point will get.
    pub fn next(&self) -> usize {
        self.positions.len()
    }

    pub fn is_exhausted(&self) -> bool {
        self.next() > POINT_LIMIT
    }

    /// Adds a point at an offset of the current file.
    pub fn add(&mut self, offset: usize) -> usize {
        self.positions.push((self.file, offset));
        self.positions.len() - 1
    }

    /// Adds a point at the start of the current node.
    pub fn start(&mut self) -> usize {
        self.add(self.range.start)
    }

    /// The span from `start` to a new point at the end of the current node.
    pub fn span_from(&mut self, start: usize) -> Span {
        let end = self.add(self.range.end);
        Span { start, end }
    }

    /// A span of two new points, around the current node.
    pub fn span(&mut self) -> Span {
        let start = self.start();
        self.span_from(start)
    }

    pub fn finish(self) -> Vec<(usize, usize)> {
        self.positions
    }
}
