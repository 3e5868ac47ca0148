//! The lines and literals of preprocessed C. A raw string may hold what looks like a directive, so
//! whatever reads directives takes its lines from here.

use std::ops::Range;

/// A string or character literal, from quote to quote.
pub struct Literal {
    pub range: Range<usize>,
    pub is_raw: bool,
}

/// Each line with its newline. One that starts a raw string runs on to the end of that string.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let last = literals(text).last().map_or(0, |literal| literal.range.end);
        let newline = text[last..].iter().position(|&byte| byte == b'\n');
        let (line, rest) = text.split_at(newline.map_or(text.len(), |at| last + at + 1));
        text = rest;
        (!line.is_empty()).then_some(line)
    })
}

/// The literals in the first line of `text`.
pub fn literals(text: &[u8]) -> impl Iterator<Item = Literal> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let is_notable = |byte: &u8| matches!(byte, b'"' | b'\'' | b'\n');
            let start = next + text[next..].iter().position(is_notable)?;
            let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
            let prefix = text[..start].rsplit(|byte| !is_in_word(byte)).next()?;
            let raw_length = match (prefix, text[start]) {
                (_, b'\n') => return None,
                // A digit separator, as in `1'000`.
                ([b'0'..=b'9', ..], b'\'') => {
                    next = start + 1;
                    continue;
                }
                (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", b'"') => raw_length(&text[start..]),
                _ => None,
            };
            next = start + raw_length.or_else(|| plain_length(&text[start..]))?;
            return Some(Literal {
                range: start..next,
                is_raw: raw_length.is_some(),
            });
        }
    })
}

fn raw_length(text: &[u8]) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;
    let mut opening = text.iter().take(LONGEST_DELIMITER + 2);
    let parenthesis = opening.position(|&byte| byte == b'(')?;
    let closing = [b")", &text[1..parenthesis], b"\""].concat();
    let end = text.windows(closing.len()).position(|it| it == closing)?;
    Some(end + closing.len())
}

/// `None` if the line ends first, as it may after an apostrophe in a directive.
fn plain_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            quote if quote == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_raw_string_joins_lines() {
        let expected = [
            "a = u8R\"x(\n#define A )\"\n)x\", R\"(\n)\";\n",
            "b = \"R\\\"(\", '\"', 1'000, BAR\"(\";\n",
            "#pragma don't\n",
            "c = \")\"",
        ];
        let text = expected.concat();
        assert_eq!(
            Vec::from_iter(lines(text.as_bytes())),
            expected.map(str::as_bytes)
        );
    }
}
