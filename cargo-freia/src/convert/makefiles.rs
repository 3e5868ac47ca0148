//! Hooks the launcher into `make`. GNU Make reads a `GNUmakefile` first, so no other is edited.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use freia_templates::convert as support_files;
use serde_json::{Value, json};

use super::destination::FileState;
use super::file::as_argument;
use super::ledger::{Ledger, digest_of_text, digest_of_text_at};
use super::report::{ConversionReport, FileOutcome};
use super::tree::{EntryKind, Tree, TreeEntry, path_to_root};
use super::{ConversionRun, SUPPORT, support};

const OURS: &str = "GNUmakefile";
/// In the order in which Make looks for them.
const NAMES: [&str; 3] = [OURS, "makefile", "Makefile"];
const HEADING: &[u8] = b"# Written by cargo freia convert";
/// Marks the makefile that we generate for a tree that had none, which lists the sources.
const LISTS: &str = "for a tree without a makefile";

fn has_heading(file: &Path) -> bool {
    file.ends_with(OURS) && fs::read(file).is_ok_and(|text| text.starts_with(HEADING))
}

/// Whether the file at `path` in the tree at `root` is a makefile of ours. One that has been edited
/// is the user's from then on.
pub fn is_generated(root: &Path, path: &Path, ledger: &Ledger) -> bool {
    let (file, folder) = (root.join(path), path.parent().unwrap_or(path));
    if !has_heading(&file) {
        return false;
    }
    let found = digest_of_text_at(&file);
    let is_beside = |name| {
        let text = support_files::beside_makefile(name, &support_from(folder));
        found == Some(digest_of_text(text.as_bytes()))
    };
    // Without a record, one that lists the sources can be judged only against a new one.
    let lists_sources =
        || fs::read(&file).is_ok_and(|it| String::from_utf8_lossy(&it).contains(LISTS));
    NAMES.into_iter().any(is_beside)
        || ledger
            .get(path)
            .map_or_else(lists_sources, |it| Some(it) == found)
}

/// The name of the makefile in each folder that has one.
pub fn of_user(tree: &Tree) -> BTreeMap<&Path, &'static str> {
    let folders = tree
        .entries
        .iter()
        .filter(|it| it.kind == EntryKind::Folder);
    let folders = folders.map(|it| it.path.as_path()).chain([Path::new("")]);
    let has = |folder: &Path, name: &str| tree.find(&folder.join(name)).is_some();
    folders
        .filter_map(|folder| Some((folder, NAMES.into_iter().find(|it| has(folder, it))?)))
        .collect()
}

fn support_from(folder: &Path) -> String {
    path_to_root(folder).join(SUPPORT).display().to_string()
}

/// The makefiles that go beside the user's, each with its text.
pub fn beside_users(tree: &Tree) -> impl Iterator<Item = (PathBuf, String)> {
    let theirs = of_user(tree).into_iter().filter(|(_, name)| *name != OURS);
    theirs.map(|(folder, name)| {
        let text = support_files::beside_makefile(name, &support_from(folder));
        (folder.join(OURS), text)
    })
}

/// The user's own `GNUmakefile` with our hook appended. Make reads that name first, so ours cannot
/// go beside it.
pub fn hooked(tree: &Tree, entry: &TreeEntry) -> Option<Vec<u8>> {
    if entry.kind != EntryKind::File || !entry.path.ends_with(OURS) {
        return None;
    }
    let mut text = fs::read(tree.root.join(&entry.path)).ok()?;
    let launch = support_from(entry.path.parent()?) + "/launch.mk";
    let is_hooked = String::from_utf8_lossy(&text).contains(&launch);
    // The path leads nowhere when a makefile of another folder includes this one.
    text.extend(
        format!("\n# Added by cargo freia convert. Keep it last.\n-include {launch}\n").bytes(),
    );
    (!is_hooked).then_some(text)
}

pub fn write(
    run: &ConversionRun,
    outcomes: &[FileOutcome],
    report: &mut ConversionReport,
) -> Result<()> {
    let (tree, destination) = (run.tree, run.destination);
    let theirs = of_user(tree);
    let mut ours = BTreeMap::from_iter(beside_users(tree));
    if !theirs.contains_key(Path::new("")) {
        ours.insert(OURS.into(), lone_makefile(run, outcomes, report));
    }
    for (path, text) in &ours {
        let state = destination.state(path, text.as_bytes());
        let is_in_doubt = [FileState::Conflicting, FileState::Unknown].contains(&state);
        if !is_in_doubt || destination.overwrites_edits {
            destination.generate(path, text.as_bytes())?;
        } else if has_heading(&destination.root.join(path)) {
            let why = "it may have been edited, so it is kept, although it is out of date; move it \
                       away and convert again to get a new one";
            report.warn(path, why);
        }
    }
    for path in tree.generated.iter().filter(|it| !ours.contains_key(*it)) {
        if has_heading(&destination.root.join(path)) {
            destination.remove_generated(path)?;
        }
    }
    for (folder, name) in theirs {
        let path = folder.join(name);
        let text = fs::read(tree.root.join(&path)).unwrap_or_default();
        let names = |path: &Path| String::from_utf8_lossy(&text).contains(&*path.to_string_lossy());
        if name == OURS && tree.root.join(&path).is_symlink() && !names("/launch.mk".as_ref()) {
            let support = support_from(folder);
            let advice =
                format!("it is a link, so end it yourself with `include {support}/launch.mk`");
            report.warn(&path, advice);
        }
        let is_alone = !NAMES[1..].iter().any(|it| tree.find(it.as_ref()).is_some());
        if is_alone && text.starts_with(HEADING) && names(LISTS.as_ref()) {
            let compiled = outcomes.iter().filter(|it| it.line.is_some());
            for unlisted in compiled.filter(|it| !names(support::unique_stem(&it.path).as_ref())) {
                let why = format!("{OURS} has been edited, so this file is not added to it");
                report.warn(&unlisted.path, why);
            }
        }
        if destination.is_copy() && tree.root.iter().count() > 2 && names(&tree.root) {
            let why = "it names the original tree by its absolute path, so `make` in the copy may \
                       build the original";
            report.warn(&path, why);
        }
    }
    Ok(())
}

/// What to type to build the converted tree.
pub fn build_command(tree: &Tree) -> String {
    let has = |name: &str| tree.find(Path::new(name)).is_some();
    match has("CMakeLists.txt") && !NAMES.into_iter().any(has) {
        true => format!("cmake -B build -C {SUPPORT}/launch.cmake"),
        false => "make".to_owned(),
    }
}

fn lone_makefile(
    run: &ConversionRun,
    outcomes: &[FileOutcome],
    report: &mut ConversionReport,
) -> String {
    let mut units = Vec::new();
    let mut compiler = None;
    for outcome in outcomes {
        let Some(line) = &outcome.line else { continue };
        let Some(source) = escaped_for_make(&outcome.path) else {
            report.warn(&outcome.path, "`make` leaves it out, because of its name");
            continue;
        };
        let mut program = outcome.path.with_extension("");
        if run.tree.root.join(&program).is_dir()
            || ["all", "clean"].map(Path::new).contains(&&*program)
        {
            program = outcome.path.with_extension("out");
        }
        compiler.get_or_insert(&line.compiler);
        units.push(json!({
            "source": source,
            "object": support::unique_stem(&outcome.path) + ".o",
            "flags": in_recipe(&line.flags),
            "program": escaped_for_make(&program).filter(|_| outcome.defines_main),
        }));
    }
    let compiler = in_recipe(compiler.unwrap_or(&run.commands.default_compiler));
    support_files::lone_makefile(&json!({ "compiler": compiler, "units": units }))
}

/// A path escaped for a rule (`name`) and for a recipe (`word`). `None` if Make has no way to spell
/// it.
fn escaped_for_make(path: &Path) -> Option<Value> {
    let is_special = |c: char| c.is_control() || "%=;\\*?[]()|~".contains(c);
    let text = path.to_str().filter(|text| !text.contains(is_special))?;
    let escape = |text: String, c: &str| text.replace(c, &format!("\\{c}"));
    let name = [" ", "#", ":"]
        .into_iter()
        .fold(text.replace('$', "$$"), escape);
    let word = in_recipe(&[as_argument(path).display().to_string()]);
    Some(json!({ "name": name, "word": word }))
}

fn in_recipe(words: &[String]) -> String {
    let words = words.iter().map(|word| word.replace(['\n', '\0'], " "));
    let words = Vec::from_iter(words);
    let line = shlex::try_join(words.iter().map(String::as_str));
    line.unwrap_or_default().replace('$', "$$")
}
