//! What happens to one entry of the tree.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::compile_commands::CompileCommand;
use super::report::FileOutcome;
use super::source::{Conversion, SourceSurvey};
use super::tree::TreeEntry;
use super::{ConversionRun, SUPPORT, diff, makefiles, support, worker};

/// A header that is found may include another that is not.
const HEADER_SEARCHES: usize = 8;

impl ConversionRun<'_> {
    /// A file that cannot be converted is still copied.
    pub fn entry(&self, entry: &TreeEntry) -> FileOutcome {
        let mut outcome = FileOutcome::new(entry);
        let is_excluded = |path: &PathBuf| entry.path.starts_with(path);
        let saved = || self.tree.root.join(&entry.path).metadata()?.modified();
        let first_saved = saved().ok();
        let converted = match entry.is_c() && !self.settings.exclude.iter().any(is_excluded) {
            true => self.convert(&entry.path, &mut outcome),
            false => Ok(None),
        };
        let (conversion, unconverted) = match converted {
            Ok(conversion) => (conversion, None),
            Err(cause) => (None, Some(cause)),
        };
        let written = match (conversion, makefiles::hooked(self.tree, entry)) {
            (Some(_), _) if saved().ok() != first_saved => Err(anyhow!(
                "it was saved while it was being converted, and is left as it is; convert again"
            )),
            (Some(conversion), _) => self.write(entry, conversion, &mut outcome),
            (_, Some(text)) => self.edit(entry, &text, &mut outcome),
            _ => self.destination.copy_entry(entry, None),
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

    fn convert(&self, path: &Path, outcome: &mut FileOutcome) -> Result<Option<Conversion>> {
        let source = &as_argument(path);
        let mut lines = self.commands.lines(path).into_iter();
        let candidates = lines
            .next()
            .map_or_else(|| self.commands.guesses(path), |line| vec![line]);
        let is_for_c = |line: &&CompileCommand| !line.compiler(&self.tree.root).is_for_cpp();
        let mut surveys = candidates
            .iter()
            .filter(is_for_c)
            .map(|it| self.survey(source, it));
        let Some(first) = surveys.next() else {
            if String::from_utf8_lossy(&fs::read(self.tree.root.join(path))?).contains("freia_") {
                outcome.warnings.push(match candidates.is_empty() {
                    true => "not converted, because compile_commands.json does not list it".into(),
                    false => "not converted, because it is compiled as C++".into(),
                });
            }
            return Ok(None);
        };
        let (line, survey) = first.or_else(|cause| surveys.flatten().next().ok_or(cause))?;
        (outcome.line, outcome.defines_main) = (Some(line.clone()), survey.defines_main);
        let helpers = support::helpers_name(path);
        let convert = |line: &CompileCommand| worker::convert(self, source, line, &helpers);
        let conversion = survey
            .needs_conversion
            .then(|| convert(&line))
            .transpose()?;
        let differs = |other: &CompileCommand| match &conversion {
            Some(first) => !convert(other).is_ok_and(|second| second.text == first.text),
            None => self
                .survey(source, other)
                .is_ok_and(|(_, it)| it.needs_conversion),
        };
        if let Some(other) = lines.find(differs) {
            outcome.warnings.push(format!(
                "it is compiled with two sets of flags, and converted for `{}`; with `{}` the \
                 regions that differ run as written",
                line.flags.join(" "),
                other.flags.join(" ")
            ));
        }
        let refusal = conversion
            .as_ref()
            .and_then(|it| it.findings.refusal.as_ref());
        (outcome.warnings).extend(refusal.map(|why| format!("not converted, because {why}")));
        let has_regions = conversion.as_ref().is_some_and(|it| it.helpers.is_some());
        if let (true, Some(compiler)) = (has_regions, self.commands.unlaunched_compiler(path)) {
            outcome.warnings.push(format!(
                "it will run as written, because its recipe names `{compiler}` by its path; write \
                 `$(CC)` in the recipe, or put `{SUPPORT}/cc` before that path"
            ));
        }
        Ok(conversion)
    }

    /// The line comes back with the folders of the tree that hold headers which it did not find.
    fn survey(
        &self,
        source: &Path,
        line: &CompileCommand,
    ) -> Result<(CompileCommand, SourceSurvey)> {
        let mut line = line.clone();
        let mut searches = 0..HEADER_SEARCHES;
        loop {
            let failure = match worker::survey(self, source, &line)? {
                Ok(survey) => return Ok((line, survey)),
                Err(failure) => failure,
            };
            let known = line.flags.len();
            for header in &failure.missing {
                let folder = self.commands.folder_of_header(header.as_ref(), source);
                let flag = folder.map(|folder| format!("-I{}", folder.display()));
                line.flags
                    .extend(flag.filter(|flag| !line.flags.contains(flag)));
            }
            if line.flags.len() == known || searches.next().is_none() {
                bail!(failure.message);
            }
        }
    }

    fn write(
        &self,
        entry: &TreeEntry,
        conversion: Conversion,
        outcome: &mut FileOutcome,
    ) -> Result<()> {
        let Conversion { text, helpers, .. } = &conversion;
        let file = Path::new(SUPPORT).join(support::helpers_name(&entry.path));
        let write = |helpers: &String| self.destination.generate(&file, helpers.as_bytes());
        let has_new_helpers = helpers.as_ref().map(write).transpose()? == Some(true);
        self.edit(entry, text, outcome)?;
        if has_new_helpers {
            self.destination.touch(&entry.path)?;
        }
        outcome.findings = conversion.findings;
        Ok(())
    }

    fn edit(&self, entry: &TreeEntry, text: &[u8], outcome: &mut FileOutcome) -> Result<()> {
        let old = fs::read(self.tree.root.join(&entry.path))?;
        if self.options.dry_run && old != text {
            outcome.diff = diff::unified(&entry.path, &old, text);
        }
        self.destination.copy_entry(entry, Some(text))
    }
}

/// A path that a compiler cannot take for a flag.
pub fn as_argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}
