//! Preprocessed text, in the forms that the parser and the lowering read. All have equal offsets.

use std::borrow::Cow;
use std::ops::Range;

use crate::preprocessed::{lines, literals};

pub(in crate::frontend) struct CText<'a> {
    pub bytes: &'a [u8],
    /// Valid UTF-8 without NUL, raw strings, or macro definitions, which libclang would expand a
    /// second time.
    pub parsed: String,
    /// The same without any directive.
    code: String,
    /// The same with nothing between quotes.
    pub unquoted: String,
    /// Where the text after each `#pragma` lies.
    pub pragmas: Vec<Range<usize>>,
    /// Each floating-point operation is rounded to nearest in its own type, as written.
    pub has_exact_reals: bool,
    /// A program that takes square roots links the mathematics library, so a helper may use it.
    pub roots_need_libm: bool,
    /// `inline` and `extern inline` have the meanings that GCC gave them before C99.
    pub has_gnu_inline: bool,
    /// The file's own machine is known to have no fused multiply-add.
    lacks_fma: bool,
}

/// The macros that reveal excess precision, fast-math, or use of the floating-point environment.
/// Including `<fenv.h>` counts as such a use.
const INEXACT_REALS: [&str; 10] = [
    "#define __FLT_EVAL_METHOD__ 1\n",
    "#define __FLT_EVAL_METHOD__ 2\n",
    "#define __FLT_EVAL_METHOD__ -1\n",
    "#define __FAST_MATH__ ",
    "#define __FINITE_MATH_ONLY__ 1\n",
    "#define __ASSOCIATIVE_MATH__ ",
    "#define __GCC_IEC_559 0\n",
    "#define __ROUNDING_MATH__ ",
    "#define __SUPPORT_SNAN__ ",
    "#define FE_ALL_EXCEPT ",
];

const X86_WITH_FMA: [&str; 3] = [
    "#define __FMA__ ",
    "#define __FMA4__ ",
    "#define __AVX512F__ ",
];

impl<'a> CText<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (mut parsed, mut code, mut unquoted) = (String::new(), String::new(), String::new());
        let (mut pragmas, mut macros) = (Vec::new(), String::new());
        for line in lines(bytes) {
            let [line, line_unquoted] = forms(line);
            let blank = || " ".repeat(line.len() - 1) + "\n";
            let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else {
                parsed += &line;
                code += &line;
                unquoted += &line_unquoted;
                continue;
            };
            if directive.starts_with("define") || directive.starts_with("undef") {
                macros += &line;
                parsed += &blank();
            } else {
                parsed += &line;
            }
            code += &blank();
            unquoted += &blank();
            let pragma = directive.strip_prefix("pragma");
            pragmas.extend(pragma.map(|text| parsed.len() - text.len()..parsed.len()));
        }
        CText {
            bytes,
            parsed,
            code,
            unquoted,
            pragmas,
            has_exact_reals: !INEXACT_REALS.iter().any(|line| macros.contains(line)),
            roots_need_libm: !macros.contains("#define __NO_MATH_ERRNO__ "),
            has_gnu_inline: macros.contains("#define __GNUC_GNU_INLINE__ "),
            lacks_fma: macros.contains("#define __x86_64__ ")
                && !X86_WITH_FMA.iter().any(|line| macros.contains(line)),
        }
    }

    /// An attribute or a pragma such as `target("fma")` can choose another machine for a function.
    pub fn may_fuse_products(&self) -> bool {
        let names_machine = |rest: &str| {
            let rest = rest.strip_prefix("_clones").unwrap_or(rest);
            let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "_(".contains(c));
            rest.starts_with('"')
        };
        !self.lacks_fma || self.parsed.split("target").skip(1).any(names_machine)
    }

    pub fn code(&self, range: Range<usize>) -> &str {
        self.code.get(range).unwrap_or_default()
    }
}

/// A line as the parser reads it, and the same with nothing between quotes.
fn forms(line: &[u8]) -> [String; 2] {
    let (mut plain, mut unquoted) = (line.to_vec(), line.to_vec());
    for literal in literals(line) {
        let inside = literal.range.start + 1..literal.range.end - 1;
        unquoted[inside.clone()].fill(b' ');
        // Few versions of libclang read a raw string in C, so it becomes a plain one.
        if literal.is_raw {
            plain[literal.range.start - 1] = b' ';
            let special = plain[inside]
                .iter_mut()
                .filter(|it| b"\"\\\r\n".contains(it));
            special.for_each(|byte| *byte = b' ');
        }
    }
    // Invalid UTF-8 occurs only in literals, whose contents are read from `bytes`.
    [plain, unquoted].map(|form| {
        let valid = |chunk: std::str::Utf8Chunk| {
            chunk.valid().replace('\0', " ") + &"_".repeat(chunk.invalid().len())
        };
        form.utf8_chunks().map(valid).collect()
    })
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()
}

/// The identifiers and keywords in some code. Numbers, and words inside literals, come too.
pub(in crate::frontend) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_in_word(c))
        .filter(|word| !word.is_empty())
}

/// Every name that some code may use, as libclang spells it.
pub(super) fn names(code: &str) -> Vec<String> {
    words(&unescaped(code)).map(str::to_owned).collect()
}

/// GCC's preprocessor writes `é` as `\U000000e9`. Any other escape, such as the `\t` before a name
/// in assembly, becomes a space.
fn unescaped(code: &str) -> Cow<'_, str> {
    let mut pieces = code.split('\\');
    let mut text = Cow::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let length = if piece.starts_with('U') { 9 } else { 5 };
        let digits = piece
            .get(1..length)
            .filter(|_| piece.starts_with(['u', 'U']));
        let named = digits.and_then(|it| char::from_u32(u32::from_str_radix(it, 16).ok()?));
        let (character, length) = named.map_or((' ', 1), |named| (named, length));
        text.to_mut().push(character);
        text.to_mut().push_str(piece.get(length..).unwrap_or(piece));
    }
    text
}
