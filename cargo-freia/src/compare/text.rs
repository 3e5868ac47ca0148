//! Compares printed text, apart from what changes with every run of the program as written.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;

/// A line as it is shown: no longer than this many characters.
const LONGEST_LINE: usize = 200;

/// By line, the words that vary. `None` among them stands for the whole line.
#[derive(Default)]
pub struct Varying(BTreeMap<usize, BTreeSet<Option<usize>>>);

pub struct Text(Vec<String>);

impl Text {
    /// `None` for binary data. Bytes that are not UTF-8 are kept apart, as escapes.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let decode = |line: &[u8]| match str::from_utf8(line) {
            Ok(line) => line.to_owned(),
            Err(_) => line.escape_ascii().to_string(),
        };
        let is_binary = bytes.contains(&0) || bytes.starts_with(b"P5") || bytes.starts_with(b"P2");
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        (!is_binary).then(|| Self(lines.map(decode).collect()))
    }

    /// Line `index`, safe to print.
    pub fn show(&self, index: usize) -> Option<String> {
        let line = self.0.get(index)?.trim_end_matches('\n');
        let escape = |c: char| match c.is_control() {
            true => c.escape_default().to_string(),
            false => c.to_string(),
        };
        Some(line.chars().take(LONGEST_LINE).map(escape).collect())
    }
}

/// Numbers and names, and each mark between them. Spaces go, since numbers are often padded.
fn words(line: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte) || *byte > 127;
    let chunks = line.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b));
    let chunks = chunks.flat_map(str::from_utf8);
    chunks.filter(|word| !word.trim().is_empty()).collect()
}

fn without(line: &str, ignored: &[Regex]) -> String {
    let line = line.trim_end_matches('\n').to_owned();
    ignored
        .iter()
        .fold(line, |line, it| it.replace_all(&line, "\0").into_owned())
}

/// The places in which two lines differ.
fn differing(first: &str, second: &str, ignored: &[Regex]) -> Option<BTreeSet<Option<usize>>> {
    if first == second {
        return None;
    }
    let ends_alike = first.ends_with('\n') == second.ends_with('\n');
    let (first, second) = (without(first, ignored), without(second, ignored));
    if first == second && ends_alike {
        return None;
    }
    let (first, second) = (words(&first), words(&second));
    let places = (0..first.len()).filter(|&at| Some(&first[at]) != second.get(at));
    Some(match first.len() == second.len() {
        true => places.map(Some).collect(),
        false => [None].into(),
    })
}

impl Varying {
    /// Notes where two runs as written differ. False if their lines cannot be paired.
    pub fn learn(&mut self, first: &Text, second: &Text, ignored: &[Regex]) -> bool {
        if first.0.len() != second.0.len() {
            return false;
        }
        for (index, (first, second)) in first.0.iter().zip(&second.0).enumerate() {
            if let Some(places) = differing(first, second, ignored) {
                self.0.entry(index).or_default().extend(places);
            }
        }
        true
    }

    /// The index of the first line that differs in more than what varies or is ignored.
    pub fn first_difference(&self, ours: &Text, theirs: &Text, ignored: &[Regex]) -> Option<usize> {
        (0..ours.0.len().max(theirs.0.len())).find(|index| {
            let (Some(first), Some(second)) = (ours.0.get(*index), theirs.0.get(*index)) else {
                return true;
            };
            differing(first, second, ignored).is_some_and(|places| {
                let excuses = |it: &BTreeSet<_>| it.contains(&None) || it.is_superset(&places);
                !self.0.get(index).is_some_and(excuses)
            })
        })
    }

    /// How many lines vary, and the first of them with `*` for what is not compared.
    pub fn describe(&self, text: &Text, ignored: &[Regex]) -> Option<(usize, String)> {
        let (&index, places) = self.0.first_key_value()?;
        let line = without(&text.0[index], ignored);
        let mut shown = line.clone();
        for (at, word) in words(&line).into_iter().enumerate().rev() {
            if places.contains(&Some(at)) || places.contains(&None) {
                let start = word.as_ptr().addr() - line.as_ptr().addr();
                shown.replace_range(start..start + word.len(), "*");
            }
        }
        Some((self.0.len(), Text(vec![shown.replace('\0', "*")]).show(0)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_varies_as_written_is_excused() {
        let text = |text: &str| Text::new(text.as_bytes()).unwrap();
        let first = text("volume -12\nmax=7,  0.95µs\n");
        let mut varying = Varying::default();
        assert!(varying.learn(&first, &text("volume -12\nmax=7, 11.20ms\n"), &[]));
        assert!(!varying.learn(&first, &text("volume -12\n"), &[]));
        assert_eq!(varying.describe(&first, &[]), Some((1, "max=7,  *".into())));
        for (other, line) in [
            ("volume -12\nmax=7, 3ns\n", None),
            ("volume 12\nmax=7, 3ns\n", Some(0)),
            ("volume  -12\nmax=7, 3ns\n", Some(0)),
            ("volume -12\nmax=8, 3ns\n", Some(1)),
            ("volume -12\n", Some(1)),
            ("volume -12\nmax=7, 3ns\n\n", Some(2)),
        ] {
            assert_eq!(varying.first_difference(&first, &text(other), &[]), line);
        }
        let ignored = [Regex::new(r"-?\d+$").unwrap()];
        let other = text("volume 5\nmax=7, 3ns\n");
        assert_eq!(varying.first_difference(&first, &other, &ignored), None);
    }
}
