//! Compares printed text, apart from what the user says may differ.

use regex_lite::Regex;

/// A longer line is shown only around the place where it differs.
const LONGEST_LINE: usize = 160;

/// Stands for ignored text. Text has none of its own.
const GAP: &str = "\0";

/// The patterns of `--ignore`.
pub struct Ignored(pub Vec<Regex>);

/// Two lines that differ, safe to print. A text that has ended has none.
#[derive(Debug, PartialEq)]
pub struct LinePair {
    /// In the first text, from 1.
    pub number: usize,
    pub shown: [Option<String>; 2],
}

impl Ignored {
    pub fn covers_part_of(&self, line: &str) -> bool {
        self.0.iter().any(|pattern| pattern.is_match(line))
    }

    /// Each line that counts: its number, its bytes, and those bytes without the ignored text.
    fn lines<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8], Vec<u8>)> {
        let lines = (1..).zip(text.split_inclusive(|&byte| byte == b'\n'));
        lines.filter_map(|(number, line)| {
            let body = line.strip_suffix(b"\n").unwrap_or(line);
            let mut kept = Vec::new();
            for chunk in body.utf8_chunks() {
                let blank = |text: String, it: &Regex| it.replace_all(&text, GAP).into_owned();
                kept.extend(self.0.iter().fold(chunk.valid().into(), blank).bytes());
                kept.extend(chunk.invalid());
            }
            (kept != GAP.as_bytes()).then(|| (number, line, [&kept, &line[body.len()..]].concat()))
        })
    }

    pub fn first_difference(&self, texts: [&[u8]; 2]) -> Option<LinePair> {
        let [mut ours, mut theirs] = texts.map(|text| self.lines(text));
        let mut number = 0;
        loop {
            let pair = [ours.next(), theirs.next()];
            number = pair[0].as_ref().map_or(number + 1, |it| it.0);
            let alike = match &pair {
                [None, None] => return None,
                [Some(a), Some(b)] if a.2 == b.2 => continue,
                [Some(a), Some(b)] => common_start([&a.2, &b.2]),
                _ => 0,
            };
            let shown = pair.map(|line| Some(show(line?.1, alike)));
            return Some(LinePair { number, shown });
        }
    }
}

/// How many bytes the two start with alike.
pub fn common_start([a, b]: [&[u8]; 2]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// A line that is safe to print, with the byte at `difference` in it.
pub fn show(line: &[u8], difference: usize) -> String {
    let start = match difference < LONGEST_LINE {
        true => 0,
        false => difference.min(line.len()).saturating_sub(LONGEST_LINE / 2),
    };
    let part = &line[start..line.len().min(start + LONGEST_LINE)];
    let mut shown = String::from(if start > 0 { "…" } else { "" });
    for chunk in part.strip_suffix(b"\n").unwrap_or(part).utf8_chunks() {
        for c in chunk.valid().chars() {
            match c.is_control() {
                true => shown.extend(c.escape_default()),
                false => shown.push(c),
            }
        }
        shown += &chunk.invalid().escape_ascii().to_string();
    }
    if start + part.len() < line.len() {
        shown.push('…');
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ignored_text_is_excused() {
        let ignored = Ignored(Vec::from_iter(
            [r"pid \d+", "^log.*"].map(|it| Regex::new(it).unwrap()),
        ));
        let first = b"log 1\nvolume -12\n\xe9 max=7, pid 95\n";
        for (other, line) in [
            (&b"volume -12\nlog\nlog\n\xe9 max=7, pid 3\n"[..], None),
            (b"volume 12\n\xe9 max=7, pid 3\n", Some(2)),
            (b"volume  -12\n\xe9 max=7, pid 3\n", Some(2)),
            (b"volume -12\n\xe9 max=8, pid 3\n", Some(3)),
            (b"volume -12\n\xe8 max=7, pid 3\n", Some(3)),
            (b"volume -12\n\xe9 max=7, pid 3", Some(3)),
            (b"volume -12\n", Some(3)),
            (b"volume -12\n\xe9 max=7, pid 3\n\n", Some(4)),
        ] {
            let found = ignored.first_difference([first, other]);
            assert_eq!(found.map(|it| it.number), line, "{}", other.escape_ascii());
        }
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        let [a, b] = ["1", "2"].map(|end| "0 ".repeat(500) + end + "\t\n");
        let found = Ignored(vec![]).first_difference([a.as_bytes(), b.as_bytes()]);
        let shown = ["1", "2"].map(|end| Some(format!("…{}{end}\\t", "0 ".repeat(40))));
        assert_eq!(found, Some(LinePair { number: 1, shown }));
    }
}
