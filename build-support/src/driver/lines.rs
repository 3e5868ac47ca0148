//! The file and line that a byte of preprocessed text came from, by its line markers alone.

use std::path::PathBuf;

use super::text::Marker;

pub(crate) struct Lines<'a> {
    /// Where each line starts.
    starts: Vec<usize>,
    /// Each marker, with the index of the line after it.
    markers: Vec<(usize, Marker<'a>)>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (mut starts, mut markers, mut start) = (vec![], vec![], 0);
        for line in freia_regions::preprocessed::lines(text) {
            for part in line.split_inclusive(|&byte| byte == b'\n') {
                starts.push(start);
                start += part.len();
            }
            markers.extend(Marker::parse(line).map(|marker| (starts.len(), marker)));
        }
        Lines { starts, markers }
    }

    pub fn at(&self, offset: usize) -> Option<(PathBuf, usize)> {
        let index = self
            .starts
            .partition_point(|&it| it <= offset)
            .checked_sub(1)?;
        let before = self.markers.partition_point(|&(first, _)| first <= index);
        let (first, marker) = self.markers[..before].last()?;
        Some((marker.path(), marker.line + index - first))
    }
}
