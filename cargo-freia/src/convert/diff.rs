//! A unified diff of bytes in any encoding, which `patch` and `git apply` take.

use std::ops::Range;
use std::path::Path;

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

const CONTEXT_LINES: usize = 3;

pub fn unified(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(|&b| b == b'\n')));
    let changes = capture_diff_slices(Algorithm::Myers, &old, &new);
    let name = path.as_os_str().as_encoded_bytes();
    let mut text = [b"--- a/", name, b"\t\n+++ b/", name, b"\t\n"].concat();
    for hunk in group_diff_ops(changes, CONTEXT_LINES) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let lines = |range: Range<usize>| format!("{},{}", range.start + 1, range.len());
        let before = lines(first.old_range().start..last.old_range().end);
        let after = lines(first.new_range().start..last.new_range().end);
        text.extend(format!("@@ -{before} +{after} @@\n").bytes());
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            text.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            text.extend(change.value());
            if !text.ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    text
}
