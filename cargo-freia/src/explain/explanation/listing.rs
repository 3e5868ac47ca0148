//! A file's lines for the page, coloured, with regions and causes marked.

use std::ops::Range;
use std::rc::Rc;

use freia_build::internal::CALL_PREFIXES;
use serde::Serialize;

use crate::source_map::Original;
use crate::source_map::lex::{Lexer, TokenKind};

/// A longer file shows only the lines around its marks.
const WHOLE_FILE: usize = 400;
const CONTEXT: usize = 12;

const C_KEYWORDS: &str = "auto bool break case char const continue default do double else enum \
    extern false float for goto if inline int long register restrict return short signed sizeof \
    static struct switch true typedef union unsigned void volatile while";
const RUST_KEYWORDS: &str = "as async await break const continue crate dyn else enum extern false \
    fn for if impl in let loop match mod move mut pub ref return self Self static struct super trait \
    true type unsafe use where while";

/// A file, and what the page says about its lines.
pub(super) struct Listing {
    file: Rc<Original>,
    /// For each byte.
    underlines: Vec<&'static str>,
    /// From the first line on.
    lines: Vec<ListingLine>,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct ListingLine {
    number: usize,
    /// How many lines before it are not shown.
    skipped: usize,
    runs: Vec<StyledText>,
    /// The region that it lies in.
    pub region: Option<usize>,
    /// The regions that start here.
    pub starts: Vec<usize>,
    /// What to say below it.
    pub notes: Vec<Note>,
    #[serde(skip)]
    is_linked: bool,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Note {
    pub class: &'static str,
    pub text: String,
    /// The anchor of the card that says more.
    pub card: String,
}

#[derive(Clone, Serialize)]
struct StyledText {
    class: String,
    text: String,
}

impl Listing {
    pub fn new(file: &Rc<Original>) -> Listing {
        Listing {
            file: file.clone(),
            underlines: vec![""; file.bytes.len()],
            lines: vec![ListingLine::default(); file.line_of(file.bytes.len())],
        }
    }

    /// The line of this number, which will be shown.
    pub fn line(&mut self, number: usize) -> &mut ListingLine {
        let line = &mut self.lines[number - 1];
        line.is_linked = true;
        line
    }

    /// Leaves earlier underlines as they are.
    pub fn underline(&mut self, range: Range<usize>, class: &'static str) {
        let bare = self.underlines[range].iter_mut().filter(|it| it.is_empty());
        bare.for_each(|underline| *underline = class);
    }

    pub fn path(&self) -> String {
        self.file.path.display().to_string()
    }

    pub fn into_lines(mut self) -> Vec<ListingLine> {
        self.lines.truncate(self.file.line_count());
        let colours = match self.file.path.extension().is_some_and(|it| it == "rs") {
            true => colours(&as_c_tokens(&self.file.bytes), RUST_KEYWORDS),
            false => colours(&self.file.bytes, C_KEYWORDS),
        };
        let count = self.lines.len();
        let (mut shown, mut skipped) = (Vec::new(), 0);
        for number in 1..=count {
            let around =
                &self.lines[number.saturating_sub(CONTEXT + 1)..count.min(number + CONTEXT)];
            if count > WHOLE_FILE && !around.iter().any(|line| line.is_linked) {
                skipped += 1;
                continue;
            }
            let look = |at: usize| (colours[at], self.underlines[at]);
            let offsets: Vec<usize> = self.file.line(number).collect();
            let runs = offsets.chunk_by(|&one, &next| look(one) == look(next));
            let runs = runs.map(|run| StyledText {
                class: <[_; 2]>::from(look(run[0])).join(" ").trim().to_owned(),
                text: String::from_utf8_lossy(&self.file.bytes[run[0]..][..run.len()]).into(),
            });
            shown.push(ListingLine {
                number,
                skipped: std::mem::take(&mut skipped),
                runs: runs.collect(),
                ..self.lines[number - 1].clone()
            });
        }
        shown
    }
}

/// Rust without the marks that C's lexer would take for a directive or an open quote.
fn as_c_tokens(rust: &[u8]) -> Vec<u8> {
    let byte = |at: usize| match rust[at..] {
        [b'\'', _, b'\'', ..] => b'\'',
        [b'\'', b'a'..=b'z' | b'_', ..] | [b'#', ..] => b'_',
        _ => rust[at],
    };
    (0..rust.len()).map(byte).collect()
}

/// A class for each byte.
fn colours(text: &[u8], keywords: &str) -> Vec<&'static str> {
    let mut colours = vec![""; text.len()];
    let (mut end, mut after_hash) = (0, false);
    let comment = |gap: Range<usize>| {
        let is_blank = text[gap.clone()].iter().all(|it| it.is_ascii_whitespace());
        (!is_blank).then_some((gap, "comment"))
    };
    let mut marks = Vec::new();
    for token in Lexer::new(text) {
        marks.extend(comment(end..token.range.start));
        end = token.range.end;
        let word = &text[token.range.clone()];
        let is_hash = token.starts_line && word == b"#";
        let class = match token.kind {
            _ if std::mem::replace(&mut after_hash, is_hash) || is_hash => "keyword",
            TokenKind::Number | TokenKind::Quoted => "literal",
            TokenKind::Name
                if CALL_PREFIXES
                    .iter()
                    .any(|it| word.starts_with(it.as_bytes())) =>
            {
                "call"
            }
            TokenKind::Name if keywords.split(' ').any(|it| it.as_bytes() == word) => "keyword",
            _ => continue,
        };
        marks.push((token.range, class));
    }
    marks.extend(comment(end..text.len()));
    for (range, class) in marks {
        colours[range].fill(class);
    }
    colours
}
