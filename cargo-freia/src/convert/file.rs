//! What happens to one entry of the tree.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Result;
use freia_build::internal::{Conversion, Passes, Survey, Unit};

use super::commands::Line;
use super::report::Outcome;
use super::tree::Entry;
use super::{Run, SUPPORT, diff, support, worker};

/// A header that is found may include another that is not.
const HEADER_SEARCHES: usize = 8;

impl Run<'_> {
    /// A file that cannot be converted is still copied.
    pub fn entry(&self, entry: &Entry) -> Outcome {
        let mut outcome = Outcome::new(entry);
        let converted = entry
            .is_c()
            .then(|| self.convert(&entry.path, &mut outcome));
        let (conversion, unconverted) = match converted.unwrap_or(Ok(None)) {
            Ok(conversion) => (conversion, None),
            Err(cause) => (None, Some(cause)),
        };
        let written = match conversion {
            Some(conversion) => self.write(entry, conversion, &mut outcome),
            None => self.destination.carry(entry, None),
        };
        if let Some(cause) = written.err().or(unconverted) {
            let kind = cause.downcast_ref().map(io::Error::kind);
            outcome.disk_is_full = matches!(
                kind,
                Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
            );
            outcome.error = Some(format!("{cause:#}"));
        }
        outcome
    }

    fn convert(&self, path: &Path, outcome: &mut Outcome) -> Result<Option<Conversion>> {
        let mut lines = self.commands.lines(path).into_iter();
        let Some(mut line) = lines.next() else {
            if String::from_utf8_lossy(&fs::read(self.tree.root.join(path))?).contains("freia_") {
                let why = "not converted, because compile_commands.json does not list it";
                outcome.warning = Some(why.into());
            }
            return Ok(None);
        };
        let source = &as_argument(path);
        let survey = self.survey(source, &mut line)?;
        (outcome.line, outcome.defines_main) = (Some(line.clone()), survey.defines_main);
        let helpers = support::helpers_name(path);
        let convert = |line: &Line| worker::convert(self, source, line, &helpers);
        let conversion = survey
            .needs_conversion
            .then(|| convert(&line))
            .transpose()?;
        let differs = |other: &Line| match &conversion {
            Some(first) => !convert(other).is_ok_and(|second| second.text == first.text),
            None => self
                .survey(source, &mut other.clone())
                .is_ok_and(|it| it.needs_conversion),
        };
        if let Some(other) = lines.find(differs) {
            outcome.warning = Some(format!(
                "it is compiled with two sets of flags, and converted for `{}`; with `{}` the \
                 regions that differ run as written",
                line.flags.join(" "),
                other.flags.join(" ")
            ));
        }
        Ok(conversion)
    }

    /// Adds to `line` the folders of the tree that hold headers which it does not find.
    fn survey(&self, source: &Path, line: &mut Line) -> Result<Survey> {
        let compiler = line.compiler(&self.tree.root);
        let mut searches = 0..HEADER_SEARCHES;
        loop {
            let unit = Unit {
                compiler: &compiler,
                flags: &line.arguments(),
                headers: &self.headers,
                source,
                target: self.target,
                passes: &Passes::default(),
            };
            let cause = match unit.survey() {
                Ok(survey) => return Ok(survey),
                Err(cause) => cause,
            };
            let known = line.flags.len();
            for header in unit.missing_headers() {
                let folder = self.commands.folder_of_header(&header, source);
                let flag = folder.map(|folder| format!("-I{}", folder.display()));
                line.flags
                    .extend(flag.filter(|flag| !line.flags.contains(flag)));
            }
            if line.flags.len() == known || searches.next().is_none() {
                return Err(cause.into());
            }
        }
    }

    fn write(&self, entry: &Entry, conversion: Conversion, outcome: &mut Outcome) -> Result<()> {
        let Conversion { text, helpers, .. } = &conversion;
        let file = Path::new(SUPPORT).join(support::helpers_name(&entry.path));
        let write = |helpers: &String| self.destination.generate(&file, helpers.as_bytes());
        let has_new_helpers = helpers.as_ref().map(write).transpose()? == Some(true);
        let old = fs::read(self.tree.root.join(&entry.path))?;
        if self.options.dry_run && old != *text {
            outcome.diff = diff::unified(&entry.path, &old, text);
        }
        self.destination.carry(entry, Some(text))?;
        if has_new_helpers {
            self.destination.touch(&entry.path)?;
        }
        outcome.findings = conversion.findings;
        Ok(())
    }
}

/// A path that a compiler cannot take for a flag.
pub fn as_argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
