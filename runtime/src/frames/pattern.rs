//! File names with a number field such as `%08d`. They are users' text, and never reach `printf`.

/// No file system has longer names.
const MAX_WIDTH: usize = 255;

#[derive(Debug)]
pub(super) struct Pattern {
    before: String,
    field: Option<NumberField>,
    after: String,
}

#[derive(Clone, Copy, Debug)]
struct NumberField {
    width: usize,
    zero_padded: bool,
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut pattern = Self {
            before: String::new(),
            field: None,
            after: String::new(),
        };
        let mut rest = text;
        while let Some((literal, tail)) = rest.split_once('%') {
            pattern.push(literal);
            if let Some(tail) = tail.strip_prefix('%') {
                pattern.push("%");
                rest = tail;
                continue;
            }
            let (field, tail) = NumberField::parse(tail).ok_or_else(|| {
                format!("`{text}` has a `%` that starts no number field such as %d or %08d; write %% for a percent sign")
            })?;
            if pattern.field.replace(field).is_some() {
                return Err(format!("`{text}` has more than one number field"));
            }
            rest = tail;
        }
        pattern.push(rest);
        Ok(pattern)
    }

    fn push(&mut self, literal: &str) {
        let side = if self.is_numbered() {
            &mut self.after
        } else {
            &mut self.before
        };
        side.push_str(literal);
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.field.is_some()
    }

    /// The folder whose entries hold the number, and what they start with.
    pub(super) fn around_field(&self) -> Option<(&str, &str)> {
        let start = self.before.rfind(std::path::is_separator);
        (self.field).map(|_| self.before.split_at(start.map_or(0, |at| at + 1)))
    }

    pub(super) fn name(&self, number: u64) -> String {
        let Self { before, after, .. } = self;
        match self.field {
            None => before.clone(),
            Some(NumberField {
                width,
                zero_padded: true,
            }) => format!("{before}{number:0width$}{after}"),
            Some(NumberField {
                width,
                zero_padded: false,
            }) => format!("{before}{number:width$}{after}"),
        }
    }
}

impl NumberField {
    /// Reads what follows a `%`, and returns the text after it too.
    fn parse(text: &str) -> Option<(Self, &str)> {
        let (spec, rest) = text.split_once(['d', 'i', 'u'])?;
        let digits = spec.strip_prefix('.').unwrap_or(spec).trim_end_matches('l');
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let width = if digits.is_empty() {
            0
        } else {
            digits.parse().ok()?
        };
        let zero_padded = spec.starts_with(['0', '.']);
        (width <= MAX_WIDTH).then_some((Self { width, zero_padded }, rest))
    }
}
