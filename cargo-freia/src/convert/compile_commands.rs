//! The compilers' command lines that a build is known to run, reduced to what conversion needs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use freia_build::internal::{ArgumentRole, Compiler, CompilerArgument};
use serde::{Deserialize, Serialize};

use super::SUPPORT;
use super::settings::read_json;
use super::tree::{Tree, TreeEntry, tidy};
use crate::cc;

const INPUTS: &[&str] = &["c", "o", "a", "so", "s", "S", "cc", "cpp", "cxx"];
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
pub struct CompileCommand {
    pub compiler: Vec<String>,
    pub flags: Vec<String>,
}

impl CompileCommand {
    pub fn compiler(&self, root: &Path) -> Compiler {
        let mut words = self.compiler.iter().map(OsString::from);
        Compiler::new(words.next().unwrap_or_default(), words.collect()).within(root.to_owned())
    }

    pub fn arguments(&self) -> Vec<CompilerArgument> {
        CompilerArgument::parse(self.flags.iter().map(OsString::from))
    }
}

/// The files that share a line, as the settings keep them.
#[derive(Serialize, Deserialize)]
pub struct CommandGroup {
    #[serde(flatten)]
    line: CompileCommand,
    files: Vec<PathBuf>,
}

/// Files are named by their paths from the root.
#[derive(Default)]
pub struct CompileCommands {
    /// The distinct lines of each file.
    pub lines: BTreeMap<PathBuf, Vec<CompileCommand>>,
    /// The files that the build gives to a compiler without the launcher, each with that compiler.
    pub unlaunched: BTreeMap<PathBuf, String>,
}

#[derive(Deserialize)]
struct DatabaseEntry {
    directory: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl CompileCommands {
    /// From a `compile_commands.json`.
    pub fn read(file: &Path, tree: &Tree) -> Result<CompileCommands> {
        let entries: Vec<DatabaseEntry> = serde_json::from_str(&read_json(file)?)?;
        let home = std::path::absolute(file)?.with_file_name("");
        let mut listed = CompileCommands::default();
        for (entry, number) in entries.into_iter().zip(1..) {
            let words = entry.arguments.or_else(|| split_command(&entry.command?));
            let words = words.with_context(|| format!("entry {number} has no readable command"))?;
            listed.add_command(&words, &home.join(entry.directory), tree);
        }
        Ok(listed)
    }

    pub fn from_groups(groups: &[CommandGroup]) -> CompileCommands {
        let mut listed = CompileCommands::default();
        for CommandGroup { line, files } in groups {
            files.iter().for_each(|file| listed.add(file.clone(), line));
        }
        listed
    }

    /// Takes note of a compiler's command that runs in `folder`. Returns its sources.
    pub fn add_command(&mut self, words: &[String], folder: &Path, tree: &Tree) -> Vec<PathBuf> {
        let is_name = |word: &&String| {
            let extension = Path::new(word).extension().unwrap_or_default();
            !word.starts_with(['-', '@']) && !INPUTS.iter().any(|it| extension == *it)
        };
        let (compiler, rest) = words.split_at(words.iter().take_while(is_name).count());
        let rest = Vec::from_iter(rest.iter().map(OsString::from));
        let mut rest = cc::read_response_files_in(folder, &rest).unwrap_or(rest);
        // What follows `--` is an input, however it is spelt.
        if let Some(at) = rest.iter().position(|word| word == "--") {
            let inputs = rest.split_off(at).into_iter().skip(1);
            rest.extend(inputs.map(|input| Path::new(".").join(input).into()));
        }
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
        let arguments = CompilerArgument::parse(rest);
        // Such as one that only lists the headers.
        if (arguments.iter()).any(|it| it.role() == ArgumentRole::Stage && !it.is("-c")) {
            return Vec::new();
        }
        let flags = portable_flags(&arguments, &tree.root, |path| folder.join(path));
        let line = CompileCommand { compiler, flags };
        let inputs = arguments
            .iter()
            .filter(|it| it.role() == ArgumentRole::Input);
        let inputs = inputs.map(|input| tree.tidy(&folder.join(input.word())));
        let sources =
            Vec::from_iter(inputs.filter(|it| tree.find(it).is_some_and(TreeEntry::is_c)));
        sources.iter().for_each(|it| self.add(it.clone(), &line));
        sources
    }

    fn add(&mut self, source: PathBuf, line: &CompileCommand) {
        let lines = self.lines.entry(source).or_default();
        if !lines.contains(line) {
            lines.push(line.clone());
        }
    }

    /// In an order that keeps each file's first line first.
    pub fn groups(&self) -> Vec<CommandGroup> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (file, lines) in &self.lines {
            for ranked in lines.iter().enumerate() {
                groups.entry(ranked).or_default().push(file.clone());
            }
        }
        let group = |((_, line), files): ((_, &CompileCommand), _)| CommandGroup {
            line: line.clone(),
            files,
        };
        groups.into_iter().map(group).collect()
    }
}

/// The words of an entry's `command`, in which the format makes only `"` and `\` special. Meson and
/// others also write a shell's `'…'`, around a word or a flag's value. Elsewhere `'` is a letter.
fn split_command(command: &str) -> Option<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut letters, mut is_quoted, mut follows_quote) = (command.chars(), false, false);
    while let Some(letter) = letters.next() {
        let starts_value =
            |word: &String| word.ends_with('=') || (word.len() == 2 && word.starts_with('-'));
        let may_quote = !is_quoted && (follows_quote || word.as_ref().is_none_or(starts_value));
        let quotation = letters.as_str().split_once('\'');
        follows_quote = "\\\"'".contains(letter);
        match (letter, quotation) {
            ('\'', Some((inside, rest))) if may_quote => {
                word.get_or_insert_default().push_str(inside);
                letters = rest.chars();
            }
            ('\\', _) => word.get_or_insert_default().push(letters.next()?),
            ('"', _) => {
                word.get_or_insert_default();
                is_quoted = !is_quoted;
            }
            _ if letter.is_ascii_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    (!is_quoted).then_some(words)
}

/// The flags that decide what a file means, with paths that hold in the root of any copy of the tree.
pub fn portable_flags(
    arguments: &[CompilerArgument],
    root: &Path,
    locate: impl Fn(&Path) -> PathBuf,
) -> Vec<String> {
    use ArgumentRole::{Code, Instrumentation, Machine, Preprocessor};
    let matters = |it: &&CompilerArgument| {
        [Code, Instrumentation, Machine, Preprocessor].contains(&it.role())
    };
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_is_split_as_the_format_and_its_writers_mean_it() {
        for (command, words) in [
            ("cc -I/o'neil/a -I/o'neil/b", "cc|-I/o'neil/a|-I/o'neil/b"),
            ("cc -I #build\t$x `y`\r\n", "cc|-I|#build|$x|`y`"),
            (
                r#"cc -DA=\"a\ b\" "-DB='c'" """#,
                r#"cc|-DA="a b"|-DB='c'|"#,
            ),
            (
                r#"cc '-DA="a b"' -I'c d' -DE='f g'"#,
                r#"cc|-DA="a b"|-Ic d|-DE=f g"#,
            ),
            (r#"cc 'it'\''s a' 'b'"'"'c d'"#, "cc|it's a|b'c d"),
        ] {
            assert_eq!(super::split_command(command).unwrap().join("|"), words);
        }
        assert_eq!(super::split_command("cc \"open"), None);
    }
}
