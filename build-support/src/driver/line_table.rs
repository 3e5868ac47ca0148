//! The file and line that a byte of preprocessed text came from, by its line markers alone.

use std::path::PathBuf;

use super::text::LineMarker;

pub(crate) struct LineTable<'a> {
    /// Where each line starts.
    starts: Vec<usize>,
    /// Each marker, with the index of the line after it.
    markers: Vec<(usize, LineMarker<'a>)>,
}

impl<'a> LineTable<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (mut starts, mut markers, mut start) = (vec![], vec![], 0);
        for line in freia_regions::preprocessed::lines(text) {
            for part in line.split_inclusive(|&byte| byte == b'\n') {
                starts.push(start);
                start += part.len();
            }
            markers.extend(LineMarker::parse(line).map(|marker| (starts.len(), marker)));
        }
        LineTable { starts, markers }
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
