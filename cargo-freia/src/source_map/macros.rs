//! The macros that `-dD` leaves in preprocessed text.

use std::collections::HashMap;

use super::expand::Word;
use super::lex::{Lexer, TokenKind};

/// One `#define`.
pub struct Macro<'a> {
    pub name: &'a [u8],
    /// All that follows `#define`, as the compiler spells it.
    pub definition: &'a [u8],
    /// Where it is in the preprocessed text.
    pub(super) at: usize,
    pub(super) replacement: MacroBody<'a>,
}

pub(super) struct MacroBody<'a> {
    /// `None` for a macro without parentheses.
    pub parameters: Option<Vec<&'a [u8]>>,
    pub variadic: bool,
    pub body: Vec<Word<'a>>,
}

/// Every definition that each name has had.
#[derive(Default)]
pub(super) struct Macros<'a>(HashMap<&'a [u8], Vec<(usize, Option<Macro<'a>>)>>);

impl<'a> Macros<'a> {
    /// Takes note of a line of preprocessed text, if it defines or removes a macro.
    pub fn record(&mut self, line: &'a [u8], at: usize) {
        let defined = line.strip_prefix(b"#define ");
        let Some(definition) = defined.or(line.strip_prefix(b"#undef ")) else {
            return;
        };
        let definition = definition.trim_ascii();
        let name = definition.split(|byte| b" (".contains(byte)).next();
        let name = name.unwrap_or_default();
        let meaning = defined.map(|_| Macro {
            name,
            definition,
            at,
            replacement: MacroBody::parse(&definition[name.len()..]),
        });
        self.0.entry(name).or_default().push((at, meaning));
    }

    /// What `name` means at an offset of the preprocessed text.
    pub fn find(&self, name: &[u8], at: usize) -> Option<&Macro<'a>> {
        let history = self.0.get(name)?;
        let earlier = history.partition_point(|&(changed, _)| changed < at);
        history[..earlier].last()?.1.as_ref()
    }
}

impl<'a> MacroBody<'a> {
    /// `rest` follows the macro's name.
    fn parse(rest: &'a [u8]) -> Self {
        let close = rest.iter().position(|&byte| byte == b')');
        let close = close.filter(|_| rest.starts_with(b"("));
        let (list, body) = rest.split_at(close.map_or(0, |close| close + 1));
        let name = |parameter: &'a [u8]| {
            let token = Lexer::new(parameter).find(|token| token.kind == TokenKind::Name);
            match token {
                Some(token) => Some(&parameter[token.range]),
                None => parameter.contains(&b'.').then_some(&b"__VA_ARGS__"[..]),
            }
        };
        let parameters = list.split(|&byte| byte == b',').filter_map(name);
        MacroBody {
            parameters: close.map(|_| parameters.collect()),
            variadic: list.ends_with(b"...)"),
            body: Lexer::new(body).map(|it| Word::new(&it, body)).collect(),
        }
    }
}
