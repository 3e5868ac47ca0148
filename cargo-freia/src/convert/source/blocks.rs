//! The text that conversion inserts. Users commit it, so every later release must read it.
//!
//! ```c
//! #ifdef FREIA_FRESH_1_0123456789abcdef /* a note for people, with the name of the helpers' file */
//!     code
//! #endif /* FREIA_FRESH_1_0123456789abcdef, checksum 89abcdef */
//! #line 12 /* FREIA_FRESH_1_0123456789abcdef */
//! ```
//!
//! `1` is the version of this format. The `#line` is there only in a file that uses `__LINE__`. A
//! block that had to split a line says so after `#endif`, and is removed with the line's ending.
//! The checksum, which may be missing, shows that the code of a block was edited. A formatter
//! may break these lines anywhere between two words.

use freia_graph::digest::digest;

use crate::source_map::Original;
use crate::source_map::lex::{BYTE_ORDER_MARK, Lexer};

const FAMILY: &str = "FREIA_FRESH_";
/// Starts the name of the macro that switches on the blocks of one function.
pub(super) const SWITCH: &str = "FREIA_FRESH_1_";
const SPLITS: &str = "within";
const CHECKSUM: &str = "checksum";

/// Code to insert.
pub(super) struct InsertedBlock {
    pub at: usize,
    /// The statement whose indentation it takes.
    pub beside: usize,
    pub switch: String,
    pub note: String,
    pub lines: Vec<String>,
}

/// A block that was in a file.
#[derive(PartialEq)]
pub(super) struct FoundBlock {
    pub switch: String,
    /// Its place in the text without blocks.
    pub at: usize,
    /// See [`code`].
    pub text: Vec<u8>,
}

impl FoundBlock {
    /// Only the code before a region's statements has the switch as a statement.
    pub fn starts_region(&self) -> bool {
        String::from_utf8_lossy(&self.text).contains(&format!("{} ;", self.switch))
    }
}

/// A file taken apart.
pub(super) struct Stripped {
    pub text: Vec<u8>,
    pub blocks: Vec<FoundBlock>,
    /// Each place in `text` where bytes were removed, with how many had been by then.
    removed: Vec<(usize, usize)>,
}

impl Stripped {
    /// Where a byte of `text` is in the file.
    pub fn in_file(&self, offset: usize) -> usize {
        let earlier = self.removed.partition_point(|&(at, _)| at <= offset);
        offset + self.removed[..earlier].last().map_or(0, |&(_, all)| all)
    }
}

/// The tokens of `text`, with a space between them. A string that a formatter has split is whole.
pub(super) fn code(text: &[u8]) -> Vec<u8> {
    let mut code = Vec::new();
    for token in Lexer::new(text).map(|token| token.spelling(text)) {
        match (code.strip_suffix(b"\" "), token.strip_prefix(b"\"")) {
            (Some(start), Some(rest)) => drop(code.splice(start.len().., rest.iter().copied())),
            _ => code.extend(&*token),
        }
        code.push(b' ');
    }
    code
}

/// A checksum of the tokens in `text`, ignoring brackets, which a formatter may add or remove.
fn checksum(text: &[u8]) -> String {
    let mut code = code(text);
    code.retain(|byte| !b" {}()".contains(byte));
    format!("{:08x}", digest([code]) >> 32)
}

/// The lines of a file, where a directive goes on for as long as continuations and comments make it.
fn lines(mut file: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let is_whole = |line: &[u8]| {
            let probe = [line, b";"].concat();
            let ends = Lexer::new(&probe).any(|it| it.starts_line && it.range.start == line.len());
            ends || line.len() == file.len()
        };
        let is_directive = file.trim_ascii_start().starts_with(b"#");
        let mut end = 0;
        for line in file.split_inclusive(|&byte| byte == b'\n') {
            end += line.len();
            if !is_directive || is_whole(&file[..end]) {
                break;
            }
        }
        file.split_off(..end).filter(|line| !line.is_empty())
    })
}

fn words(line: &[u8]) -> impl Iterator<Item = &str> {
    let words = line.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    words.filter_map(|word| str::from_utf8(word).ok().filter(|it| !it.is_empty()))
}

/// The name of the directive on a line, and the switch that it mentions first.
fn our_directive(line: &[u8]) -> Option<(&str, &str)> {
    let mut words = words(line.trim_ascii_start().strip_prefix(b"#")?);
    let name = words.next()?;
    let is_switch = |word: &&str| {
        let rest = word.strip_prefix(FAMILY);
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    Some((name, words.find(is_switch)?))
}

pub(super) fn has_blocks(file: &[u8]) -> bool {
    lines(file).any(|line| our_directive(line).is_some())
}

/// Removes the blocks. An error has the offset that it is about.
pub(super) fn strip(file: &[u8]) -> Result<Stripped, (usize, &'static str)> {
    const DAMAGED: &str = "this inserted block has lost its `#ifdef` or its `#endif`; remove the \
                           rest of it, or restore it";
    const EDITED: &str = "this inserted block has been edited, and the edit would be lost; move it \
                          out of the block, or remove the block";
    let (mut text, mut blocks, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    let mut open: Option<(usize, &str)> = None;
    let mut end = 0;
    for line in lines(file) {
        let start = end;
        end += line.len();
        match (our_directive(line), open) {
            (Some((_, switch)), _) if !switch.starts_with(SWITCH) => {
                return Err((start, "a later release of cargo-freia converted this"));
            }
            (Some(("ifdef", switch)), None) => open = Some((start, switch)),
            (Some(("endif", switch)), Some((first, opened))) if switch == opened => {
                let (inside, note) = (&file[first..end], Vec::from_iter(words(line)));
                let written = note.windows(2).find(|two| two[0] == CHECKSUM);
                if written.is_some_and(|two| two[1] != checksum(&file[first..start])) {
                    return Err((first, EDITED));
                } else if note.contains(&SPLITS) {
                    rejoin(&mut text);
                }
                blocks.push(FoundBlock {
                    switch: switch.to_owned(),
                    at: text.len(),
                    text: code(inside),
                });
                removed.push((text.len(), end - text.len()));
                open = None;
            }
            (Some(("line", _)), None) => removed.push((text.len(), end - text.len())),
            (Some(("ifdef" | "endif", _)), _) => {
                return Err((open.map_or(start, |(first, _)| first), DAMAGED));
            }
            (_, Some(_)) => {}
            (_, None) => text.extend(line),
        }
    }
    match open {
        Some((first, _)) => Err((first, DAMAGED)),
        None => Ok(Stripped {
            text,
            blocks,
            removed,
        }),
    }
}

/// Removes the last line's ending, unless an edit has made that line a directive or a comment.
fn rejoin(text: &mut Vec<u8>) {
    let open = text.strip_suffix(b"\n").unwrap_or(text);
    let open = open.strip_suffix(b"\r").unwrap_or(open);
    let line = open.rsplit(|&byte| byte == b'\n').next().unwrap_or(open);
    let probe = [line, b";"].concat();
    let takes_code = Lexer::new(&probe).any(|token| token.range.start == line.len());
    if takes_code && !line.trim_ascii_start().starts_with(b"#") {
        text.truncate(open.len());
    }
}

/// Where to insert a block for the offset `at`, and whether that splits a line. A line boundary is
/// preferred, if no code lies between.
fn insertion_point(file: &Original, at: usize) -> (usize, bool) {
    let line = file.line(file.line_of(at));
    let follows_newline = |at: usize| file.bytes[..at].ends_with(b"\n");
    if file.bytes[line.start..at].trim_ascii().is_empty() && follows_newline(line.start) {
        return (line.start, false);
    }
    let next =
        (file.line_of(at) < file.line_count()).then(|| file.line(file.line_of(at) + 1).start);
    let is_clear = |&next: &usize| {
        let probe = [&file.bytes[at..next], b";"].concat();
        let first = Lexer::new(&probe).next();
        follows_newline(next) && first.is_some_and(|token| token.range.start == next - at)
    };
    next.filter(is_clear)
        .map_or((at, true), |next| (next, false))
}

/// `blocks` are in order. With `keep_lines`, what follows each keeps its line number.
pub(super) fn insert(file: &Original, blocks: &[InsertedBlock], keep_lines: bool) -> Vec<u8> {
    let mut text = Vec::new();
    let mut copied = 0;
    for block in blocks {
        let (at, splits) = insertion_point(file, block.at);
        let at = at.max(copied);
        let beside = file.line(file.line_of(block.beside));
        let ending = match file.bytes[beside.end..].starts_with(b"\r\n") {
            true => "\r\n",
            false => "\n",
        };
        let beside = &file.bytes[beside];
        let beside = beside.strip_prefix(BYTE_ORDER_MARK).unwrap_or(beside);
        let margin = beside.iter().take_while(|byte| b" \t".contains(byte));
        let margin = String::from_iter(margin.map(|&byte| char::from(byte)));

        let InsertedBlock { switch, note, .. } = block;
        let mut lines = Vec::from_iter(splits.then(String::new));
        lines.push(format!("#ifdef {switch} /* {note} */"));
        lines.extend(indented(&block.lines, &margin));
        let sum = checksum(lines.join("\n").as_bytes());
        let splits = splits.then(|| format!(", {SPLITS} a line"));
        let splits = splits.unwrap_or_default();
        lines.push(format!("#endif /* {switch}, {CHECKSUM} {sum}{splits} */"));
        lines.extend(keep_lines.then(|| format!("#line {} /* {switch} */", file.line_of(at))));
        text.extend(&file.bytes[copied..at]);
        text.extend((lines.join(ending) + ending).bytes());
        copied = at;
    }
    text.extend(&file.bytes[copied..]);
    text
}

fn indented(lines: &[String], margin: &str) -> Vec<String> {
    let step = if margin.ends_with('\t') { "\t" } else { "    " };
    let mut depth = 0_usize;
    let indent = |line: &String| {
        depth = depth.saturating_sub(line.starts_with('}').into());
        let text = format!("{margin}{}{line}", step.repeat(depth));
        depth += usize::from(line == "{" || line.ends_with(":;") && line.contains('{'));
        text
    };
    lines.iter().map(indent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_come_out_of_any_place_without_a_trace() {
        let text =
            b"\xef\xbb\xbff() { a(\"//\"); b(); /* \xe9\r\n */ c(); // d\n\te();\r\n  g(); }";
        let file = Original::new("a.c".into(), text.into());
        let edges = Lexer::new(text).flat_map(|token| [token.range.start, token.range.end]);
        let edges: Vec<_> = edges.skip(1).collect();
        for (nth, &first) in edges.iter().enumerate() {
            for (&second, keep_lines) in edges[nth..].iter().zip([false, true].repeat(50)) {
                let blocks = [first, second].map(|at| InsertedBlock {
                    at,
                    beside: at,
                    switch: format!("{SWITCH}0"),
                    note: String::new(),
                    lines: vec!["x;".into()],
                });
                let stripped = strip(&insert(&file, &blocks, keep_lines)).unwrap();
                assert_eq!(stripped.text, text, "at {first} and {second}");
                assert_eq!(stripped.blocks.len(), 2);
            }
        }
    }

    #[test]
    fn a_comment_added_before_a_block_never_swallows_code() {
        let text =
            format!("a(); // new\n#ifdef {SWITCH}0\n#endif /* {SWITCH}0, {SPLITS} */\nb();\n");
        assert_eq!(strip(text.as_bytes()).unwrap().text, b"a(); // new\nb();\n");
    }
}
