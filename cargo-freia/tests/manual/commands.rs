//! The manual's shell commands.

use std::fs;

use walkdir::WalkDir;

use super::{Snippet, captures, pages, snippets};
use crate::support::{Folder, Run, repository};

const BAD_USAGE: i32 = 2;

/// Lists the options that are Cargo's own.
fn cargos_help() -> String {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    Run::of(cargo.args(["test", "--help"])).stdout
}

#[test]
fn commands_are_understood() {
    let cargos_help = cargos_help();
    for Snippet { place, text, .. } in snippets("sh") {
        Run::of(Folder::new().command("bash").args(["-nc", &text, &place])).succeeded();
        for script in captures(r"(?m)^((?:scripts|bench)/\S+)", &text) {
            assert!(repository(&script).exists(), "{place}: no {script}");
        }
        for words in text.replace("\\\n", " ").lines().flat_map(shlex::split) {
            if let Some(at) = words
                .windows(3)
                .position(|it| it[..2] == ["cargo", "freia"])
            {
                let rest = words[at + 2..].iter().map(String::as_str);
                let ours = rest.take_while(|word| !["--", "|", ">", "<", "&&"].contains(word));
                try_command(&place, &words[..at], &Vec::from_iter(ours), &cargos_help);
            }
        }
    }
}

/// Each long option must be in the help. Then the command runs among stand-ins for its C files,
/// unless it is a synopsis or reaches out of its folder. It may fail for want of a real project.
fn try_command(place: &str, before: &[String], words: &[&str], cargos_help: &str) {
    let (folder, line) = (Folder::new(), words.join(" "));
    let help = Run::of(&mut folder.freia(&[words[0], "--help"]));
    assert!(help.status.success(), "{place}: {}", help.stderr);
    for option in captures(r"(--\w[\w-]*)", &line) {
        let is_known = help.stdout.contains(&option) || cargos_help.contains(&option);
        assert!(
            is_known || ["cc", "c++"].contains(&words[0]),
            "{place}: no option {option}"
        );
    }
    if !captures(r"(\[|\.\.|[ =][/~$]| [A-Z]+( |$))", &line).is_empty() {
        return;
    }
    let sources = words.iter().filter(|word| word.ends_with(".c"));
    for (index, source) in sources.enumerate() {
        folder.write(source, if index == 0 { "int main(void) {}" } else { "" });
    }
    // `cc` reads the variables that the others read only inside a package.
    for arguments in [words, &["cc", "--version"]] {
        let mut command = folder.freia(arguments);
        command.envs(before.iter().filter_map(|word| word.split_once('=')));
        let run = Run::of(&mut command);
        let lacks_files = run.stderr.contains("No such file");
        let is_misused = run.status.code() == Some(BAD_USAGE) && !lacks_files;
        assert!(!is_misused, "{place}: {}", run.stderr);
    }
}

#[test]
fn the_variables_and_macros_that_pages_name_exist() {
    let folders = "build-support cargo-freia/src runtime templates bench/benchmark scripts \
                   cargo-freia/tests";
    let entries = folders
        .split(' ')
        .flat_map(|it| WalkDir::new(repository(it)));
    let files = entries.flatten().map(|entry| entry.into_path());
    let files = files.filter(|file| file.extension().is_none_or(|it| it != "md"));
    let code = String::from_iter(files.flat_map(fs::read_to_string));
    for page in pages() {
        let text = fs::read_to_string(&page.path).unwrap();
        // A channel's number is no part of the name.
        for name in captures(r"\b(FREIA_[A-Z_]*[A-Z])", &text) {
            assert!(code.contains(&name), "{}: no {name}", page.path.display());
        }
    }
}

#[test]
fn every_command_option_and_target_is_described() {
    let help = |words: &[&str]| Run::of(&mut Folder::new().freia(words)).succeeded().stdout;
    let texts = pages()
        .into_iter()
        .flat_map(|page| fs::read_to_string(page.path));
    let manual = String::from_iter(texts);
    let overview = fs::read_to_string(repository("docs/command-line.md")).unwrap();

    let cargos_help = cargos_help();
    let top = help(&["--help"]);
    let (commands, targets) = top.split_once("Targets:").unwrap();
    let listed = |text| captures(r"(?m)^ +([a-z+]+)  ", text);
    assert!(listed(targets).contains(&"cpu".to_owned()), "{top}");
    for target in listed(targets) {
        assert!(overview.contains(&format!("\n| `{target}`")), "{target}");
    }
    for command in listed(commands).iter().filter(|it| *it != "help") {
        assert!(overview.contains(&format!("`{command}`")), "{command}");
        for option in captures(r"(--\w[\w-]*)", &help(&[command, "--help"])) {
            let is_known = manual.contains(&option) || cargos_help.contains(&option);
            assert!(is_known, "{command} {option}");
        }
    }
}
