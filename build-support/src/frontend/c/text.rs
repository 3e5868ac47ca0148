//! Preprocessed text, in the forms that the parser and the lowering read. All have equal offsets.

use std::ops::Range;

pub(super) struct Text<'a> {
    pub bytes: &'a [u8],
    /// Valid UTF-8 without NUL or macro definitions, which libclang would expand a second time.
    parsed: String,
    /// The same without any directive.
    code: String,
    /// Where the text of each `#pragma` that can govern a statement or a name lies.
    pragmas: Vec<Range<usize>>,
    /// Each floating-point operation is rounded to its own type, as written.
    pub has_exact_reals: bool,
    /// A program that takes square roots links the mathematics library, so a helper may use it.
    pub roots_need_libm: bool,
    /// The file's own machine is known to have no fused multiply-add.
    lacks_fma: bool,
}

/// How compilers say that they keep extra digits, or take liberties.
const INEXACT_REALS: [&str; 7] = [
    "#define __FLT_EVAL_METHOD__ 1\n",
    "#define __FLT_EVAL_METHOD__ 2\n",
    "#define __FLT_EVAL_METHOD__ -1\n",
    "#define __FAST_MATH__ ",
    "#define __FINITE_MATH_ONLY__ 1\n",
    "#define __ASSOCIATIVE_MATH__ ",
    "#define __GCC_IEC_559 0\n",
];

const X86_WITH_FMA: [&str; 3] = [
    "#define __FMA__ ",
    "#define __FMA4__ ",
    "#define __AVX512F__ ",
];

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        // Only literals hold other bytes, and those are read from `bytes`.
        let mut valid = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            valid.push_str(&chunk.valid().replace('\0', " "));
            valid.push_str(&"_".repeat(chunk.invalid().len()));
        }
        let is_macro =
            |directive: &str| directive.starts_with("define") || directive.starts_with("undef");
        let mut pragmas = Vec::new();
        let mut end = 0;
        for line in valid.split_inclusive('\n') {
            end += line.len();
            let pragma = directive(line).and_then(|text| text.strip_prefix("pragma"));
            pragmas.extend(
                pragma
                    .filter(|text| !text.contains("diagnostic"))
                    .map(|text| end - text.len()..end),
            );
        }
        Text {
            bytes,
            parsed: blank_directives(&valid, is_macro),
            code: blank_directives(&valid, |_| true),
            pragmas,
            has_exact_reals: !INEXACT_REALS.iter().any(|line| valid.contains(line)),
            roots_need_libm: !valid.contains("#define __NO_MATH_ERRNO__ "),
            lacks_fma: valid.contains("#define __x86_64__ ")
                && !X86_WITH_FMA.iter().any(|line| valid.contains(line)),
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

    pub fn for_parser(&self) -> &str {
        &self.parsed
    }

    pub fn code(&self, range: Range<usize>) -> &str {
        self.code.get(range).unwrap_or_default()
    }

    pub fn pragmas(&self, within: Range<usize>) -> impl Iterator<Item = &str> {
        let found = self
            .pragmas
            .iter()
            .filter(move |pragma| within.contains(&pragma.start));
        found.map(|pragma| &self.parsed[pragma.clone()])
    }
}

fn directive(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('#').map(str::trim_start)
}

fn blank_directives(text: &str, chosen: impl Fn(&str) -> bool) -> String {
    let mut blanked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if directive(line).is_some_and(&chosen) {
            blanked.push_str(&" ".repeat(line.len() - 1));
            blanked.push('\n');
        } else {
            blanked.push_str(line);
        }
    }
    blanked
}

/// The identifiers and keywords in some code, and words that only look like them.
pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$'))
        .filter(|word| !word.is_empty())
}
