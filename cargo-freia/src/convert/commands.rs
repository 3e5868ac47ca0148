//! How each file is compiled. A wrong answer costs speed and a warning in the build, never a result.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use freia_build::internal::{Argument, Compiler, Role};
use serde::{Deserialize, Serialize};

use super::report::Report;
use super::settings::{Group, Settings, read_json};
use super::tree::{Entry, Kind, Tree, tidy};
use super::{Convert, SUPPORT, make};
use crate::cc;

const DATABASES: &[&str] = &["compile_commands.json", "build/compile_commands.json"];
const PATH_FLAGS: &[&str] = &[
    "-I",
    "-iquote",
    "-isystem",
    "-idirafter",
    "-include",
    "-imacros",
];

/// A compiler and its flags, to be run in the root of the tree.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Line {
    pub compiler: Vec<String>,
    pub flags: Vec<String>,
}

impl Line {
    pub fn compiler(&self, root: &Path) -> Compiler {
        let mut words = self.compiler.iter().map(OsString::from);
        Compiler::new(words.next().unwrap_or_default(), words.collect()).within(root.to_owned())
    }

    pub fn arguments(&self) -> Vec<Argument> {
        Argument::parse(self.flags.iter().map(OsString::from))
    }
}

/// The distinct lines of each file, by its path from the root.
#[derive(Default)]
pub struct Listed(BTreeMap<PathBuf, Vec<Line>>);

pub struct Commands {
    listed: Listed,
    /// A file that is not listed is no part of the build.
    is_complete: bool,
    pub default_compiler: Vec<String>,
    is_compiler_forced: bool,
    more_flags: Vec<String>,
    /// The files that may be included, by name.
    headers: HashMap<OsString, Vec<PathBuf>>,
}

#[derive(Deserialize)]
struct DatabaseEntry {
    directory: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Commands {
    pub fn find(
        options: &Convert,
        tree: &Tree,
        settings: &mut Settings,
        report: &mut Report,
    ) -> Result<Commands> {
        let at_hand = DATABASES.iter().map(|name| tree.root.join(name));
        let database = options.compile_commands.clone();
        if let Some(file) = database.or(at_hand.into_iter().find(|file| file.is_file())) {
            let listed = Listed::read(&file, tree).with_context(|| file.display().to_string())?;
            if !listed.0.is_empty() {
                settings.commands = listed.groups();
            } else if options.compile_commands.is_some() {
                bail!("{} lists no C file of this tree", file.display());
            } else if settings.commands.is_empty() {
                let why = "not followed, because it lists no C file of this tree";
                report.warn(&tree.tidy(&file), why);
            }
        }
        let mut listed = Listed::default();
        for Group { line, files } in &settings.commands {
            files.iter().for_each(|file| listed.add(file.clone(), line));
        }
        if settings.commands.is_empty() && !settings.no_make {
            listed = make::ask(tree, report).context("cannot learn the flags from `make -n`")?;
        }

        let mut named = Vec::from_iter(settings.cc.iter().map(|cc| format!("--cc={cc}").into()));
        let command = cc::choose_compiler(&mut named)?.command();
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let mut headers = HashMap::<_, Vec<_>>::new();
        for entry in tree.entries.iter().filter(|it| it.kind != Kind::Folder) {
            let name = entry.path.file_name().unwrap_or_default().to_owned();
            headers.entry(name).or_default().push(entry.path.clone());
        }
        Ok(Commands {
            listed,
            is_complete: !settings.commands.is_empty(),
            default_compiler: words.map(|word| word.display().to_string()).collect(),
            is_compiler_forced: settings.cc.is_some(),
            more_flags: settings.flags.clone(),
            headers,
        })
    }

    /// One for each way in which the build compiles the file.
    pub fn lines(&self, source: &Path) -> Vec<Line> {
        let plain = (!self.is_complete).then(|| Line {
            compiler: self.default_compiler.clone(),
            flags: vec!["-O2".into()],
        });
        let mut lines = self
            .listed
            .0
            .get(source)
            .cloned()
            .unwrap_or(Vec::from_iter(plain));
        for line in &mut lines {
            line.flags.extend_from_slice(&self.more_flags);
            if self.is_compiler_forced || line.compiler.is_empty() {
                line.compiler.clone_from(&self.default_compiler);
            }
        }
        lines
    }

    /// The folder nearest to `source` in which `#include "name"` would find a file.
    pub fn folder_of_header(&self, name: &Path, source: &Path) -> Option<PathBuf> {
        let namesakes = self.headers.get(name.file_name()?)?.iter().rev();
        let shared = |path: &&PathBuf| path.iter().zip(source).take_while(|(a, b)| a == b).count();
        let nearest = namesakes
            .filter(|path| path.ends_with(name))
            .max_by_key(shared)?;
        Some(Path::new(".").join(nearest.ancestors().nth(name.components().count())?))
    }
}

impl Listed {
    fn read(file: &Path, tree: &Tree) -> Result<Listed> {
        let entries: Vec<DatabaseEntry> = serde_json::from_str(&read_json(file)?)?;
        let home = std::path::absolute(file)?.with_file_name("");
        let mut listed = Listed::default();
        for (entry, number) in entries.into_iter().zip(1..) {
            let words = entry.arguments.or_else(|| shlex::split(&entry.command?));
            let words = words.with_context(|| format!("entry {number} has no readable command"))?;
            listed.add_command(&words, &home.join(entry.directory), tree);
        }
        Ok(listed)
    }

    /// Takes note of a compiler's command that runs in `folder`.
    pub fn add_command(&mut self, words: &[String], folder: &Path, tree: &Tree) {
        let is_name = |word: &&String| !word.starts_with(['-', '@']) && !word.ends_with(".c");
        let is_name = |word: &&String| is_name(word) && !word.ends_with(".o");
        let (compiler, rest) = words.split_at(words.iter().take_while(is_name).count());
        let located = |word: &String| match word.strip_prefix('@') {
            Some(file) => OsString::from_iter([OsStr::new("@"), folder.join(file).as_os_str()]),
            None => word.into(),
        };
        let rest = Vec::from_iter(rest.iter().map(located));
        let mut rest = cc::read_response_files(&rest).unwrap_or(rest);
        let mut compiler = compiler.to_vec();
        // The launcher of a converted tree, or `cargo freia cc`, stands before the real compiler.
        let launcher = compiler
            .iter()
            .position(|word| word.ends_with(&format!("{SUPPORT}/cc")));
        compiler.drain(..launcher.map_or(0, |at| at + 1));
        if compiler
            .iter()
            .any(|word| word == "freia" || word.ends_with("cargo-freia"))
        {
            let _ = crate::options::take_target(&mut rest, |value| value.contains('-'));
            let real = crate::options::take(&mut rest, "--cc").ok();
            let real = real.and_then(|mut all| shlex::split(&all.pop()?));
            compiler = real.unwrap_or_default();
        }
        if let Some(program) = compiler.first_mut().filter(|word| word.contains('/')) {
            *program = folder.join(&program).display().to_string();
        }
        let arguments = Argument::parse(rest);
        let flags = portable_flags(&arguments, &tree.root, |path| folder.join(path));
        let line = Line { compiler, flags };
        for input in arguments.iter().filter(|it| it.role() == Role::Input) {
            let source = tree.tidy(&folder.join(input.word()));
            if tree.find(&source).is_some_and(Entry::is_c) {
                self.add(source, &line);
            }
        }
    }

    fn add(&mut self, source: PathBuf, line: &Line) {
        let lines = self.0.entry(source).or_default();
        if !lines.contains(line) {
            lines.push(line.clone());
        }
    }

    /// In an order that keeps each file's first line first.
    fn groups(&self) -> Vec<Group> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (file, lines) in &self.0 {
            for ranked in lines.iter().enumerate() {
                groups.entry(ranked).or_default().push(file.clone());
            }
        }
        let group = |((_, line), files): ((_, &Line), _)| Group {
            line: line.clone(),
            files,
        };
        groups.into_iter().map(group).collect()
    }
}

/// The flags that decide what a file means, with paths that hold in the root of any copy of the tree.
pub fn portable_flags(
    arguments: &[Argument],
    root: &Path,
    locate: impl Fn(&Path) -> PathBuf,
) -> Vec<String> {
    use Role::{Code, Instrumentation, Machine, Preprocessor};
    let matters =
        |it: &&Argument| [Code, Instrumentation, Machine, Preprocessor].contains(&it.role());
    let mut flags = Vec::new();
    for argument in arguments.iter().filter(matters) {
        let words = Vec::from_iter(argument.words().map(|word| word.display().to_string()));
        let joined = words.concat();
        let path = PATH_FLAGS
            .iter()
            .find_map(|&flag| Some((flag, joined.strip_prefix(flag)?)));
        // A file to include may be one that the compiler searches for.
        let path = path.map(|(flag, path)| (flag, tidy(root, &locate(Path::new(path)))));
        match path.filter(|(_, path)| root.join(path).exists()) {
            Some((flag, path)) => flags.extend([flag.to_owned(), path.display().to_string()]),
            None => flags.extend(words),
        }
    }
    flags
}
