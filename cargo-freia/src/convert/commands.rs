//! How each file is compiled. A wrong answer costs speed and a warning in the build, never a result.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::compile_commands::{CompileCommand, CompileCommands};
use super::report::ConversionReport;
use super::settings::TreeSettings;
use super::tree::{EntryKind, Tree};
use super::{Convert, make};
use crate::cc;

const DATABASES: &[&str] = &["compile_commands.json", "build/compile_commands.json"];

pub struct CommandFinder {
    listed: CompileCommands,
    /// A file that is not listed is no part of the build.
    is_complete: bool,
    pub default_compiler: Vec<String>,
    is_compiler_forced: bool,
    more_flags: Vec<String>,
    /// The files that may be included, by name.
    headers: HashMap<OsString, Vec<PathBuf>>,
}

impl CommandFinder {
    pub fn find(
        options: &Convert,
        tree: &Tree,
        settings: &mut TreeSettings,
        report: &mut ConversionReport,
    ) -> Result<CommandFinder> {
        let at_hand = DATABASES.iter().map(|name| tree.root.join(name));
        let database = options.compile_commands.clone();
        if let Some(file) = database.or(at_hand.into_iter().find(|file| file.is_file())) {
            let listed =
                CompileCommands::read(&file, tree).with_context(|| file.display().to_string())?;
            if !listed.lines.is_empty() {
                settings.commands = listed.groups();
            } else if options.compile_commands.is_some() {
                bail!("{} lists no C file of this tree", file.display());
            } else if settings.commands.is_empty() {
                let why = "not followed, because it lists no C file of this tree";
                report.warn(&tree.tidy(&file), why);
            }
        }
        let listed = match settings.commands.is_empty() && !settings.no_make {
            true => make::ask(tree, report).context("cannot learn the flags from `make -n`")?,
            false => CompileCommands::from_groups(&settings.commands),
        };

        let mut named = Vec::from_iter(settings.cc.iter().map(|cc| format!("--cc={cc}").into()));
        let command = cc::choose_compiler(&mut named)?.command();
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let mut headers = HashMap::<_, Vec<_>>::new();
        for entry in tree
            .entries
            .iter()
            .filter(|it| it.kind != EntryKind::Folder)
        {
            let name = entry.path.file_name().unwrap_or_default().to_owned();
            headers.entry(name).or_default().push(entry.path.clone());
        }
        Ok(CommandFinder {
            listed,
            is_complete: !settings.commands.is_empty(),
            default_compiler: words.map(|word| word.display().to_string()).collect(),
            is_compiler_forced: settings.cc.is_some(),
            more_flags: settings.flags.clone(),
            headers,
        })
    }

    /// One for each way in which the build compiles the file.
    pub fn lines(&self, source: &Path) -> Vec<CompileCommand> {
        let lines = self.listed.lines.get(source).into_iter().flatten();
        lines.map(|line| self.completed(line.clone())).collect()
    }

    /// The lines to try for a file that has none: that of a file nearby, and a plain one.
    pub fn guesses(&self, source: &Path) -> Vec<CompileCommand> {
        if self.is_complete {
            return Vec::new();
        }
        let all = &self.listed.lines;
        let before = all.range(..source.to_owned()).next_back();
        let around = all.range(source.to_owned()..).take(1).chain(before);
        let nearest = around.max_by_key(|(path, _)| shared_parts(path, source));
        let plain = CompileCommand {
            compiler: Vec::new(),
            flags: vec!["-O2".into()],
        };
        let guesses = nearest.map(|(_, lines)| lines[0].clone()).into_iter();
        let guesses = guesses.chain([plain]);
        guesses.map(|line| self.completed(line)).collect()
    }

    fn completed(&self, mut line: CompileCommand) -> CompileCommand {
        line.flags.extend_from_slice(&self.more_flags);
        if self.is_compiler_forced || line.compiler.is_empty() {
            line.compiler.clone_from(&self.default_compiler);
        }
        line
    }

    /// The path of the compiler, if `make` will start it on this file without the launcher.
    pub fn unlaunched_compiler(&self, source: &Path) -> Option<&String> {
        self.listed.unlaunched.get(source)
    }

    /// The folder nearest to `source` in which `#include "name"` would find a file.
    pub fn folder_of_header(&self, name: &Path, source: &Path) -> Option<PathBuf> {
        let same_name = self.headers.get(name.file_name()?)?.iter().rev();
        let nearest = same_name
            .filter(|path| path.ends_with(name))
            .max_by_key(|path| shared_parts(path, source))?;
        Some(Path::new(".").join(nearest.ancestors().nth(name.components().count())?))
    }
}

fn shared_parts(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}
