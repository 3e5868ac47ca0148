//! The program as written, which every target is held to.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use regex_lite::Regex;

use super::mismatch::{Detail, Mismatch};
use super::recorder::{Outlet, Recording};
use super::text::{Text, Varying};

pub struct Reference {
    pub run: Recording,
    ignored: Vec<Regex>,
    varying: HashMap<Outlet, Varying>,
}

impl Reference {
    pub fn new(run: Recording, ignored: Vec<Regex>) -> Self {
        Self {
            run,
            ignored,
            varying: HashMap::new(),
        }
    }

    /// Notes the words in which another run as written differs.
    pub fn learn(&mut self, other: &Recording) -> Result<()> {
        let theirs = files_of(other);
        for (outlet, file) in &self.run.outputs {
            let Some(first) = Text::new(&fs::read(file)?) else {
                continue;
            };
            let second = theirs.get(outlet).map(fs::read).transpose()?;
            if let Some(second) = second.and_then(|bytes| Text::new(&bytes)) {
                let varying = self.varying.entry(outlet.clone()).or_default();
                varying.learn(&first, &second, &self.ignored);
            }
        }
        Ok(())
    }

    /// What `learn` has taken out of the comparison, for the user to check.
    pub fn notes(&self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (outlet, file) in &self.run.outputs {
            let Some(varying) = self.varying.get(outlet) else {
                continue;
            };
            let text = Text::new(&fs::read(file)?);
            if let Some((lines, first)) = text.and_then(|it| varying.describe(&it, &self.ignored)) {
                let more = match lines {
                    1 => String::new(),
                    _ => format!(", and in {} more of its lines", lines - 1),
                };
                notes.push(format!(
                    "`*` changes from run to run as written, and is not compared, in {outlet}: \
                     `{first}`{more}"
                ));
            }
        }
        Ok(notes)
    }

    /// The first frame that differs, the first other file, each stream, and the exit status.
    pub fn mismatches(&self, other: &Recording) -> Result<Vec<Mismatch>> {
        let (ours, theirs) = (files_of(&self.run), files_of(other));
        let extra = other.outputs.iter().filter(|it| !ours.contains_key(&it.0));
        let mut found = Vec::new();
        let (mut has_frame, mut has_other_file) = (false, false);
        for (outlet, _) in self.run.outputs.iter().chain(extra) {
            let detail = match [ours.get(outlet), theirs.get(outlet)] {
                [Some(ours), Some(theirs)] => self.compare(outlet, [ours, theirs])?,
                files => Some(Detail::Presence(files.map(|file| file.is_some()))),
            };
            let is_repeat = match (outlet, &detail) {
                (Outlet::File(..), Some(Detail::Pixels(_))) => &mut has_frame,
                (Outlet::File(..), Some(_)) => &mut has_other_file,
                _ => &mut false,
            };
            if !std::mem::replace(is_repeat, true) {
                found.extend(detail.map(|detail| Mismatch::Output(outlet.clone(), detail)));
            }
        }
        if self.run.status != other.status {
            found.push(Mismatch::Status([self.run.status, other.status]));
        }
        Ok(found)
    }

    fn compare(&self, outlet: &Outlet, files: [&Path; 2]) -> Result<Option<Detail>> {
        let (ours, theirs) = (fs::read(files[0])?, fs::read(files[1])?);
        if ours == theirs {
            return Ok(None);
        }
        let (Some(first), Some(second)) = (Text::new(&ours), Text::new(&theirs)) else {
            return Ok(Some(Detail::of_binary(files, [&ours, &theirs])));
        };
        let nothing = Varying::default();
        let varying = self.varying.get(outlet).unwrap_or(&nothing);
        let index = varying.first_difference(&first, &second, &self.ignored);
        Ok(index.map(|at| Detail::Line(at, [first.show(at), second.show(at)])))
    }
}

fn files_of(run: &Recording) -> HashMap<&Outlet, &Path> {
    let outputs = run.outputs.iter();
    outputs.map(|(it, file)| (it, file.as_path())).collect()
}
