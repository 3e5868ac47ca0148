//! Hooks the launcher into `make`. GNU Make reads a `GNUmakefile` first, so no makefile is edited.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use freia_templates::convert as support_files;
use serde_json::{Value, json};

use super::file::as_argument;
use super::report::{Outcome, Report};
use super::tree::{Kind, Tree, way_up};
use super::{Run, SUPPORT, support};

const OURS: &str = "GNUmakefile";
/// In the order in which Make looks for them.
const NAMES: [&str; 3] = [OURS, "makefile", "Makefile"];
const HEADING: &[u8] = b"# Written by cargo freia convert";

pub fn is_generated(file: &Path) -> bool {
    file.ends_with(OURS) && fs::read(file).is_ok_and(|text| text.starts_with(HEADING))
}

/// The name of the makefile in each folder that has one. CMake's name another tree's files.
pub fn of_user(tree: &Tree) -> BTreeMap<&Path, &'static str> {
    let folders = tree.entries.iter().filter(|it| it.kind == Kind::Folder);
    let folders = folders.map(|it| it.path.as_path()).chain([Path::new("")]);
    let has = |folder: &Path, name: &str| tree.find(&folder.join(name)).is_some();
    let folders = folders.filter(|folder| !has(folder, "CMakeFiles"));
    folders
        .filter_map(|folder| Some((folder, NAMES.into_iter().find(|it| has(folder, it))?)))
        .collect()
}

pub fn write(run: &Run, outcomes: &[Outcome], report: &mut Report) -> Result<()> {
    let put = |folder: &Path, text: String| {
        let path = folder.join(OURS);
        let old = run.destination.root.join(&path);
        if old.exists() && !is_generated(&old) {
            return Ok(false);
        }
        run.destination.generate(&path, text.as_bytes())
    };
    let theirs = of_user(run.tree);
    for (&folder, &name) in &theirs {
        let support = way_up(folder).join(SUPPORT).display().to_string();
        let path = folder.join(name);
        let text = fs::read(run.tree.root.join(&path)).unwrap_or_default();
        if name != OURS {
            put(folder, support_files::beside_makefile(name, &support))?;
        } else if !String::from_utf8_lossy(&text).contains("/launch.mk") {
            let advice = format!(
                "to build with the helpers, end it with the lines `FREIA_SUPPORT := {support}` and \
                 `include $(FREIA_SUPPORT)/launch.mk`"
            );
            report.warn(&path, advice);
        }
    }
    let root = Path::new("");
    if !theirs.contains_key(root) && run.tree.find(Path::new(OURS)).is_none() {
        put(root, lone_makefile(run, outcomes, report))?;
    }
    for path in &run.tree.generated {
        let folder = path.parent().unwrap_or(root);
        let is_spare = folder != root && !theirs.contains_key(folder);
        if is_spare && is_generated(&run.destination.root.join(path)) {
            run.destination.remove(path)?;
        }
    }
    Ok(())
}

fn lone_makefile(run: &Run, outcomes: &[Outcome], report: &mut Report) -> String {
    let mut units = Vec::new();
    let mut compiler = None;
    for outcome in outcomes {
        let Some(line) = &outcome.line else { continue };
        let Some(source) = spelt(&outcome.path) else {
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
            "program": spelt(&program).filter(|_| outcome.defines_main),
        }));
    }
    let compiler = in_recipe(compiler.unwrap_or(&run.commands.default_compiler));
    support_files::lone_makefile(&json!({ "compiler": compiler, "units": units }))
}

/// A path as a rule's `name` and as a recipe's `word`, if Make can be told it at all.
fn spelt(path: &Path) -> Option<Value> {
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
