//! The syntax of `fdescio`: `name { key = value; … }`, with `#` comments.

use std::collections::HashSet;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ChannelBlock<'a> {
    pub(super) name: &'a str,
    pub(super) line: usize,
    pub(super) settings: Vec<ChannelSetting<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ChannelSetting<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    line: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Mistake {
    pub(super) line: usize,
    pub(super) cause: String,
}

impl ChannelBlock<'_> {
    pub(super) fn get(&self, key: &str) -> Option<&ChannelSetting<'_>> {
        self.settings.iter().find(|setting| setting.key == key)
    }
}

impl ChannelSetting<'_> {
    pub(super) fn mistake(&self, cause: String) -> Mistake {
        Mistake {
            line: self.line,
            cause,
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<ChannelBlock<'_>>, Mistake> {
    let mut parser = Parser {
        rest: text.trim_start_matches('\u{feff}'),
        line: 1,
    };
    if text.contains('\0') {
        return Err(parser.mistake("this is not UTF-8 text; save it as UTF-8".into()));
    }
    let (mut blocks, mut names) = (Vec::new(), HashSet::new());
    while parser.skip_to_next().is_some() {
        let block = parser.block()?;
        if !names.insert(block.name) {
            return Err(Mistake {
                line: block.line,
                cause: format!("a second block `{}`", block.name),
            });
        }
        blocks.push(block);
    }
    Ok(blocks)
}

const LINE_ENDS: [char; 2] = ['\n', '\r'];

struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Parser<'a> {
    fn block(&mut self) -> Result<ChannelBlock<'a>, Mistake> {
        let line = self.line;
        let name = self.word("a block name such as `fdin0`")?;
        self.expect('{', name)?;
        let (mut settings, mut keys) = (Vec::new(), HashSet::new());
        while self.skip_to_next().ok_or_else(|| Mistake {
            line,
            cause: format!("`{name}` has no closing `}}`"),
        })? != '}'
        {
            let setting = self.setting()?;
            if !keys.insert(setting.key) {
                return Err(setting.mistake(format!("a second `{}` in `{name}`", setting.key)));
            }
            settings.push(setting);
        }
        self.advance(1);
        Ok(ChannelBlock {
            name,
            line,
            settings,
        })
    }

    fn setting(&mut self) -> Result<ChannelSetting<'a>, Mistake> {
        let line = self.line;
        let key = self.word("a key or `}`")?;
        self.expect('=', key)?;
        self.take_until(|c| !c.is_whitespace() || LINE_ENDS.contains(&c));
        let value = if self.rest.starts_with('"') {
            self.advance(1);
            let quoted = self.take_until(|c| c == '"' || LINE_ENDS.contains(&c));
            if !self.rest.starts_with('"') {
                return Err(self.mistake(format!("the value of `{key}` has no closing quote")));
            }
            self.advance(1);
            quoted
        } else {
            self.take_until(|c| ";#}".contains(c) || LINE_ENDS.contains(&c))
                .trim_end()
        };
        Ok(ChannelSetting { key, value, line })
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, Mistake> {
        match self.take_until(|c| !c.is_ascii_alphanumeric() && c != '_') {
            "" => Err(self.unexpected(wanted)),
            word => Ok(word),
        }
    }

    fn expect(&mut self, mark: char, after: &str) -> Result<(), Mistake> {
        if self.skip_to_next() != Some(mark) {
            return Err(self.unexpected(&format!("`{mark}` after `{after}`")));
        }
        self.advance(1);
        Ok(())
    }

    /// Skips white space, semicolons and comments, and shows what follows.
    fn skip_to_next(&mut self) -> Option<char> {
        loop {
            self.take_until(|c| !c.is_whitespace() && c != ';');
            if !self.rest.starts_with('#') {
                return self.rest.chars().next();
            }
            self.take_until(|c| LINE_ENDS.contains(&c));
        }
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        // No step ends between the two halves of a CRLF.
        self.line += taken.matches(LINE_ENDS).count() - taken.matches("\r\n").count();
        taken
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let found = self
            .rest
            .chars()
            .next()
            .map_or("the end of the file".into(), |c| format!("{c:?}"));
        self.mistake(format!("expected {wanted}, found {found}"))
    }

    fn mistake(&self, cause: String) -> Mistake {
        Mistake {
            line: self.line,
            cause,
        }
    }
}
