//! The manual's links and snippets. A snippet that holds `…` is a sketch, and is not tried.

mod commands;

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use toml_edit::DocumentMut;
use walkdir::WalkDir;

use crate::support::package::Package;
use crate::support::{Folder, Run, repository};

struct Page {
    path: PathBuf,
    /// What is outside the snippets.
    prose: String,
    snippets: Vec<Snippet>,
}

struct Snippet {
    /// `PAGE:LINE`
    place: String,
    /// What follows the opening fence.
    tags: String,
    text: String,
}

impl Page {
    fn read(path: &Path) -> Self {
        let (mut prose, mut snippets, mut open) = (String::new(), Vec::new(), None);
        for (index, line) in fs::read_to_string(path).unwrap().lines().enumerate() {
            match (line.trim_start().strip_prefix("```"), &mut open) {
                (Some(tags), None) => {
                    open = Some(Snippet {
                        place: format!("{}:{}", path.display(), index + 1),
                        tags: tags.to_owned(),
                        text: String::new(),
                    });
                }
                (Some(_), Some(_)) => snippets.extend(open.take()),
                (None, Some(snippet)) => snippet.text += &format!("{line}\n"),
                (None, None) => prose += &format!("{line}\n"),
            }
        }
        assert!(open.is_none(), "{}: an open fence", path.display());
        let path = path.to_owned();
        Self {
            path,
            prose,
            snippets,
        }
    }

    /// Whether a heading has this anchor, as GitHub makes them.
    fn has_anchor(&self, anchor: &str) -> bool {
        let headings = self.prose.lines().filter(|line| line.starts_with('#'));
        let mut titles = headings.map(|line| line.trim_start_matches('#').trim().to_lowercase());
        let is_dropped = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
        titles.any(|title| title.replace(' ', "-").replace(is_dropped, "") == anchor)
    }
}

fn pages() -> Vec<Page> {
    let docs = WalkDir::new(repository("docs")).into_iter().flatten();
    let mut paths = Vec::from_iter(docs.map(|entry| entry.into_path()));
    paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
    paths.extend(["README.md", "examples/README.md"].map(repository));
    paths.iter().map(|path| Page::read(path)).collect()
}

fn snippets(language: &str) -> Vec<Snippet> {
    let mut all = Vec::from_iter(pages().into_iter().flat_map(|page| page.snippets));
    all.retain(|it| it.tags.split(',').next() == Some(language) && !it.text.contains('…'));
    assert!(!all.is_empty());
    all
}

/// What the first group of `pattern` matches in `text`.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    Vec::from_iter(pattern.captures_iter(text).map(|it| it[1].to_owned()))
}

#[test]
fn links_lead_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in captures(r"\]\(([^):\s]+)\)", &page.prose) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            if !target.exists() || !(anchor.is_empty() || Page::read(&target).has_anchor(anchor)) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_rust_files_that_pages_name_exist() {
    let crates = ["build-support", "cargo-freia", "runtime", "templates"];
    let entries = crates.iter().flat_map(|it| WalkDir::new(repository(it)));
    let files = Vec::from_iter(entries.flatten().map(|entry| entry.into_path()));
    let mut missing = Vec::new();
    for page in pages() {
        let mut names = captures(r"`([a-z_/-]+\.rs)`", &page.prose);
        names.retain(|name| !files.iter().any(|file| file.ends_with(name)));
        missing.extend(
            names
                .iter()
                .map(|it| format!("{}: {it}", page.path.display())),
        );
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

/// Statements may use names that they do not declare, which are then taken for images. So only
/// errors of syntax and in the use of FREIA count.
#[test]
fn c_compiles() {
    let folder = Folder::new();
    for Snippet { place, text, .. } in snippets("c") {
        let messages = |declarations: &str| {
            let body = format!("int snippet(void) {{ {declarations}\n#line 1\n{text}}}");
            let is_whole =
                !captures(r"(?m)^(#include|\w[\w *]+[ *]\w+\([^;]*\)\s*\{)", &text).is_empty();
            let source = if is_whole { &text } else { &body };
            folder.write("snippet.c", format!("#include <freia.h>\n{source}"));
            let mut command = folder.freia(&["cc", "--cc", "gcc", "-fsyntax-only", "snippet.c"]);
            Run::of(command.env("LC_ALL", "C")).stderr
        };
        let free = captures(r"'(\w+)' undeclared", &messages(""));
        let free = free
            .iter()
            .filter(|it| !it.to_lowercase().starts_with("freia_"));
        let said = messages(&String::from_iter(
            free.map(|it| format!("freia_data2d *{it};")),
        ));
        let mistakes = "(?i)(error: (expected|too few|too many|'freia_)|no member|\
                        (of function|type name) 'freia_)";
        assert!(captures(mistakes, &said).is_empty(), "{place}:\n{said}");
    }
}

/// Rust goes through rustdoc, and runs if it asserts something. Settings go through a build.
#[test]
fn rust_and_settings_build() {
    let package = Package::without_c("manual");
    package
        .folder
        .write("plain.c", "int measure(void) { return 0; }");
    let mut library = String::from("use freia as _;\n");
    for (index, Snippet { place, tags, text }) in snippets("rust").iter().enumerate() {
        let mode = if text.contains("assert") {
            ""
        } else {
            ",no_run"
        };
        let page = format!("```{tags}{mode}\n{text}# use freia::*; // {place}\n```");
        library += &format!("#[doc = {page:?}]\npub mod snippet_{index} {{}}\n");
    }
    package.folder.write("src/lib.rs", library);
    let build_support = repository("build-support");
    package.manifest(&format!(
        "[dev-dependencies]\nfreia-build.path = {build_support:?}"
    ));
    Run::of(&mut package.cargo(&["test", "--doc"])).succeeded();

    package.folder.write("src/lib.rs", "");
    for Snippet { place, text, .. } in snippets("toml") {
        let document = text.parse::<DocumentMut>();
        let mut document = document.unwrap_or_else(|cause| panic!("{place}: {cause}"));
        document.retain(|table, _| table == "package");
        if document.to_string().contains("[package.metadata") {
            package.manifest(&document.to_string());
            let run = Run::of(&mut package.cargo(&["build", "--lib"]));
            let is_refused = run.stderr.contains("[package.metadata.freia");
            assert!(
                !is_refused && run.status.success(),
                "{place}: {}",
                run.stderr
            );
        }
    }
}
