//! Builds indented C text.

/// The statements of a function's body, indented by their braces.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    /// How many blocks are open.
    pub depth: usize,
}

impl Lines {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth + 1));
        self.depth += usize::from(line.ends_with('{'));
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.line(line));
    }
}
