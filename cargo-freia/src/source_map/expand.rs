//! Expands a macro invocation again, to learn where it ends in both texts and what it relied on.
//!
//! The result is only compared with the compiler's, never compiled.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::vec;

use super::lex::{Lexer, Token, TokenKind};
use super::macros::{Macro, MacroBody, Macros};

/// Invocations inside arguments are followed by recursion, to this depth.
const NESTING_LIMIT: usize = 200;

/// Macros that have no definition, and become one token.
const BUILT_IN: &str = "__LINE__ __FILE__ __COUNTER__ __DATE__ __TIME__ __TIMESTAMP__ \
    __BASE_FILE__ __FILE_NAME__ __INCLUDE_LEVEL__";

#[derive(Clone)]
pub(super) struct Word<'a> {
    kind: TokenKind,
    /// `None` for what only the compiler can spell, such as `__LINE__`.
    spelling: Option<Cow<'a, [u8]>>,
    /// It was met inside its own expansion, and is never expanded.
    painted: bool,
}

impl<'a> Word<'a> {
    const UNKNOWN: Self = Word {
        kind: TokenKind::Quoted,
        spelling: None,
        painted: false,
    };

    pub fn new(token: &Token, text: &'a [u8]) -> Self {
        Word {
            kind: token.kind,
            spelling: Some(token.spelling(text)),
            painted: false,
        }
    }

    fn is(&self, text: &[u8]) -> bool {
        self.spelling.as_deref() == Some(text)
    }

    /// Whether a compiler may write this as `output`. It recodes what is not ASCII.
    pub fn matches(&self, output: &[u8]) -> bool {
        let spelling = self.spelling.as_deref();
        spelling.is_none_or(|own| own == output || !own.is_ascii() || own.contains(&b'\\'))
    }

    fn pasted(self, right: Self) -> Vec<Self> {
        let Some((left, right)) = self.spelling.zip(right.spelling) else {
            return vec![Word::UNKNOWN];
        };
        let text = [left, right].concat();
        let word = |token: Token| Word {
            kind: token.kind,
            spelling: Some(text[token.range].to_vec().into()),
            painted: false,
        };
        Lexer::new(&text).map(word).collect()
    }
}

/// What one token of a file turns into, with the arguments that follow it.
pub(super) struct MacroExpansion<'m, 'a> {
    pub words: Vec<Word<'a>>,
    /// How many tokens of the file it took.
    pub taken: usize,
    /// In the order of their definitions.
    pub macros: Vec<&'m Macro<'a>>,
}

/// Expands the first of `tokens` with the macros that hold at offset `at` of the preprocessed text.
pub(super) fn expand<'m, 'a>(
    tokens: &[Token],
    text: &'a [u8],
    macros: &'m Macros<'a>,
    at: usize,
) -> MacroExpansion<'m, 'a> {
    let mut rest = tokens.iter().map(|token| Word::new(token, text));
    let mut input = ExpanderInput::new(&mut rest);
    let mut expander = Expander {
        macros,
        at,
        used: BTreeMap::new(),
        active: Vec::new(),
        depth: 0,
    };
    let mut words = Vec::new();
    while expander.step(&mut input, &mut words) && !input.is_between_invocations() {}
    MacroExpansion {
        words,
        taken: input.taken,
        macros: expander.used.into_values().collect(),
    }
}

/// Words to read: those of unfinished replacements, innermost first, and then the rest.
struct ExpanderInput<'i, 'a> {
    replacements: Vec<vec::IntoIter<Word<'a>>>,
    rest: std::iter::Peekable<&'i mut dyn Iterator<Item = Word<'a>>>,
    taken: usize,
}

impl<'i, 'a> ExpanderInput<'i, 'a> {
    fn new(rest: &'i mut dyn Iterator<Item = Word<'a>>) -> Self {
        ExpanderInput {
            replacements: Vec::new(),
            rest: rest.peekable(),
            taken: 0,
        }
    }

    fn is_between_invocations(&self) -> bool {
        self.replacements.iter().rev().all(|words| words.len() == 0)
    }

    fn opens_arguments(&mut self) -> bool {
        let mut pending = self.replacements.iter().rev();
        let next = pending.find_map(|words| words.as_slice().first());
        next.or(self.rest.peek()).is_some_and(|word| word.is(b"("))
    }
}

struct Expander<'m, 'a> {
    macros: &'m Macros<'a>,
    at: usize,
    used: BTreeMap<usize, &'m Macro<'a>>,
    /// The macro of each replacement that is being read.
    active: Vec<&'a [u8]>,
    depth: usize,
}

impl<'a> Expander<'_, 'a> {
    fn next(&mut self, input: &mut ExpanderInput<'_, 'a>) -> Option<Word<'a>> {
        let mut word = loop {
            let Some(words) = input.replacements.last_mut() else {
                let word = input.rest.next()?;
                input.taken += 1;
                break word;
            };
            if let Some(word) = words.next() {
                break word;
            }
            input.replacements.pop();
            self.active.pop();
        };
        word.painted |= self.active.iter().any(|name| word.is(name));
        Some(word)
    }

    /// Writes out one word, or replaces one invocation. False at the end.
    fn step(&mut self, input: &mut ExpanderInput<'_, 'a>, output: &mut Vec<Word<'a>>) -> bool {
        let Some(word) = self.next(input) else {
            return false;
        };
        let name = word.spelling.as_deref();
        let Some(name) = name.filter(|_| word.kind == TokenKind::Name && !word.painted) else {
            output.push(word);
            return true;
        };
        let found = self.macros.find(name, self.at);
        match found.map(|found| (found, &found.replacement)) {
            Some((found, replacement))
                if replacement.parameters.is_none() || input.opens_arguments() =>
            {
                self.used.insert(found.at, found);
                let arguments = match &replacement.parameters {
                    Some(names) if replacement.variadic => self.arguments(input, names.len()),
                    Some(_) => self.arguments(input, usize::MAX),
                    None => Vec::new(),
                };
                let words = self.substitute(replacement, &replacement.body, &arguments);
                input.replacements.push(words.into_iter());
                self.active.push(found.name);
            }
            // It becomes a directive, which has no tokens.
            None if name == b"_Pragma" && input.opens_arguments() => drop(self.arguments(input, 1)),
            None if name.starts_with(b"__")
                && BUILT_IN.split(' ').any(|b| b.as_bytes() == name) =>
            {
                output.push(Word::UNKNOWN);
            }
            _ => output.push(word),
        }
        true
    }

    /// Reads from `(` to `)`. The last of `most` arguments takes any further commas.
    fn arguments(&mut self, input: &mut ExpanderInput<'_, 'a>, most: usize) -> Vec<Vec<Word<'a>>> {
        self.next(input);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        while let Some(word) = self.next(input) {
            depth += i32::from(word.is(b"(")) - i32::from(word.is(b")"));
            if depth < 0 {
                break;
            } else if depth == 0 && word.is(b",") && arguments.len() + 1 < most {
                arguments.push(std::mem::take(&mut current));
            } else {
                current.push(word);
            }
        }
        arguments.push(current);
        arguments
    }

    fn expanded(&mut self, argument: &[Word<'a>]) -> Vec<Word<'a>> {
        if self.depth == NESTING_LIMIT {
            return argument.to_vec();
        }
        self.depth += 1;
        let mut words = argument.iter().cloned();
        let (mut input, mut output) = (ExpanderInput::new(&mut words), Vec::new());
        while self.step(&mut input, &mut output) {}
        self.depth -= 1;
        output
    }

    /// `body`, which is all or a part of the replacement's, with the arguments put in.
    fn substitute(
        &mut self,
        replacement: &MacroBody<'a>,
        body: &[Word<'a>],
        arguments: &[Vec<Word<'a>>],
    ) -> Vec<Word<'a>> {
        let parameters = replacement.parameters.as_deref().unwrap_or_default();
        let variable = replacement.variadic.then(|| parameters.len() - 1);
        let argument = |number: usize| arguments.get(number).map_or(&[][..], Vec::as_slice);
        let mut expanded = vec![None; parameters.len()];
        let mut output: Vec<Word> = Vec::new();
        // Where the left operand of a `##` starts in the output, and whether one has been passed.
        let (mut left, mut pastes) = (0, false);
        let mut rest = body;
        while let [word, after @ ..] = rest {
            rest = after;
            let number = parameters.iter().position(|name| word.is(name));
            let mut words = match (number, variable) {
                _ if word.is(b"##") => {
                    pastes = true;
                    continue;
                }
                _ if word.is(b"#") && replacement.parameters.is_some() => {
                    rest = rest.get(1..).unwrap_or_default();
                    vec![Word::UNKNOWN]
                }
                (None, Some(variable)) if word.is(b"__VA_OPT__") => {
                    let inside;
                    (inside, rest) = split_parenthesised(rest);
                    match self.expanded(argument(variable)).is_empty() {
                        true => Vec::new(),
                        false => self.substitute(replacement, inside, arguments),
                    }
                }
                (None, _) => vec![word.clone()],
                (Some(number), _) if pastes || rest.first().is_some_and(|it| it.is(b"##")) => {
                    argument(number).to_vec()
                }
                (Some(number), _) => expanded[number]
                    .get_or_insert_with(|| self.expanded(argument(number)))
                    .clone(),
            };
            let after_comma = output[left..].last().is_some_and(|last| last.is(b","));
            if !std::mem::take(&mut pastes) {
                left = output.len();
            } else if after_comma && number.is_some() && number == variable {
                // GNU's `, ## __VA_ARGS__`.
                output.pop_if(|_| {
                    arguments.len() < parameters.len() || arguments.concat().is_empty()
                });
            } else if let Some(last) = output.len().checked_sub(1).filter(|&last| last >= left)
                && !words.is_empty()
            {
                let pasted = output.remove(last).pasted(words.remove(0));
                output.extend(pasted);
            }
            output.append(&mut words);
        }
        output
    }
}

/// What is inside the parentheses that `words` start with, and what follows them.
fn split_parenthesised<'w, 'a>(words: &'w [Word<'a>]) -> (&'w [Word<'a>], &'w [Word<'a>]) {
    let mut depth = 0;
    let close = words.iter().position(|word| {
        depth += i32::from(word.is(b"(")) - i32::from(word.is(b")"));
        depth == 0
    });
    match close {
        Some(close @ 1..) => (&words[1..close], &words[close + 1..]),
        _ => (&[], words),
    }
}
