//! Finds a package's Rust crates, and builds their helpers and the new bodies of their functions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use toml_edit::{Document, Item};
use walkdir::WalkDir;

use super::cargo;
use super::objects::{Objects, STAMP, hash};
use crate::Error;
use crate::driver::crates::Crates;
use crate::driver::report::Report;
use crate::driver::{programs, write_if_changed};
use crate::emit::rust::NewBody;
use crate::frontend::rust::source::{Config, KNOWN_OPTIONS};

/// Tells the `accelerate` attribute where the new bodies are.
const BODIES_VARIABLE: &str = "__FREIA_RUST_BODIES";

/// Each kind of crate in a manifest, with the folder in which Cargo finds more.
const KINDS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("test", "tests"),
    ("example", "examples"),
    ("bench", "benches"),
];

/// The package's crates. A script may build several libraries, and only the first takes them.
pub(super) fn find(manifest: &Path, exclude: &[PathBuf]) -> Result<Crates, Error> {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    if TAKEN.swap(true, Ordering::Relaxed) {
        return Ok(Crates::default());
    }
    let text = fs::read_to_string(manifest).map_err(Error::at(manifest))?;
    let document = Document::parse(text.as_str()).map_err(Error::at(manifest))?;
    let path_in = |table: &Item| table.get("path")?.as_str().map(PathBuf::from);
    let mut roots = vec![
        document
            .get("lib")
            .and_then(path_in)
            .unwrap_or("src/lib.rs".into()),
        "src/main.rs".into(),
    ];
    for (kind, folder) in KINDS {
        roots.extend(
            (0..)
                .map_while(|at| document.get(kind)?.get(at))
                .filter_map(path_in),
        );
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .max_depth(1)
            .sort_by_file_name()
            .into_iter();
        roots.extend(entries.flatten().map(|entry| match entry.path().is_dir() {
            true => entry.path().join("main.rs"),
            false => entry.into_path(),
        }));
    }
    let mut seen = Vec::new();
    roots.retain(|root| {
        let is_rust = root.is_file() && root.extension().is_some_and(|it| it == "rs");
        let is_new = !seen.contains(root) && !exclude.iter().any(|it| root.starts_with(it));
        seen.push(root.clone());
        is_rust && is_new
    });

    let mut config = Config {
        runtime: runtime_name(manifest, document.as_item()).replace('-', "_"),
        ..Config::default()
    };
    for name in KNOWN_OPTIONS.split_whitespace() {
        let Ok(values) = env::var(format!("CARGO_CFG_{}", name.to_uppercase())) else {
            continue;
        };
        config
            .options
            .extend(values.split(',').map(|value| format!("{name}={value}")));
        config
            .options
            .extend(matches!(name, "unix" | "windows").then(|| name.to_owned()));
    }
    Ok(Crates { roots, config })
}

/// What the package calls the `freia` crate. Its workspace may be the one that renames it.
fn runtime_name(path: &Path, manifest: &Item) -> String {
    fn dependencies(owner: &Item) -> impl Iterator<Item = (&str, &Item)> {
        let table = owner.get("dependencies").and_then(Item::as_table_like);
        table.into_iter().flat_map(|it| it.iter())
    }
    let is_runtime = |it: &Item| it.get("package").and_then(Item::as_str) == Some("freia");
    let inherits_runtime = |name: &str| {
        let folders = std::path::absolute(path).unwrap_or_default();
        let in_workspace = folders.ancestors().find_map(|folder| {
            let root = Document::parse(fs::read_to_string(folder.join("Cargo.toml")).ok()?).ok()?;
            let mut shared = dependencies(root.get("workspace")?);
            Some(shared.any(|it| it.0 == name && is_runtime(it.1)))
        });
        in_workspace == Some(true)
    };
    let targets = manifest.get("target").and_then(Item::as_table_like);
    let targets = targets.into_iter().flat_map(|it| it.iter()).map(|it| it.1);
    let mut all = std::iter::once(manifest)
        .chain(targets)
        .flat_map(dependencies);
    let renamed = all.find(|(name, it)| {
        is_runtime(it) || (it.get("workspace").is_some() && inherits_runtime(name))
    });
    renamed.map_or("freia", |it| it.0).to_owned()
}

impl Objects<'_> {
    /// Whether a crate may have a mark. Parsing it would take much longer than this look.
    fn may_be_marked(&self, root: &Path) -> bool {
        let Some(folder) = root.parent().filter(|it| it.file_name().is_some()) else {
            return true;
        };
        let files = Vec::from_iter(
            WalkDir::new(folder)
                .follow_links(true)
                .into_iter()
                .flatten(),
        );
        let is_rust = |path: &&Path| path.extension().is_some_and(|it| it == "rs");
        let mut sources = files.iter().map(|entry| entry.path()).filter(is_rust);
        // Cargo watches a folder with all that is in it, and a test may write there.
        match files
            .iter()
            .all(|it| it.path().is_dir() || is_rust(&it.path()))
        {
            true => self.package.watch(folder),
            false => sources.clone().for_each(|path| self.package.watch(path)),
        }
        let is_marked = |text: String| {
            ["accelerate", "#[path", "include!"]
                .iter()
                .any(|it| text.contains(it))
        };
        sources.any(|path| fs::read_to_string(path).is_ok_and(is_marked))
    }

    /// The objects of the crates' helpers. What was done is added to `report`.
    pub fn rust_objects(&self, tools: u64, report: &mut Report) -> Result<Vec<PathBuf>, Error> {
        let mut objects = Vec::new();
        let mut bodies = BTreeMap::<(PathBuf, usize), Option<NewBody>>::new();
        let mut looked = BTreeMap::new();
        for root in &self.crates.roots {
            if !*looked
                .entry(root.parent())
                .or_insert_with(|| self.may_be_marked(root))
            {
                continue;
            }
            let built = self
                .crates
                .compile(root, (self.target, &self.passes), false, &|path| {
                    self.package.watch(path)
                });
            let built = built.and_then(|compiled| {
                let Some((_, compiled)) = compiled else {
                    return Ok(None);
                };
                let object = compiled
                    .helpers
                    .as_ref()
                    .map(|text| self.helper_object(root, text, tools));
                Ok(Some((object.transpose()?, compiled)))
            });
            let warn = |cause: &Error| {
                cargo::warn(&format!("{} is not accelerated: {cause}", root.display()))
            };
            let Ok(Some((object, compiled))) = built.inspect_err(warn) else {
                continue;
            };
            objects.extend(object);
            *report += &Report::new(self.target, compiled.marked_files(), compiled.summary());
            for (path, offset, body) in compiled.bodies {
                // Two crates may share a file, in which the same names mean other things.
                let key = (path.canonicalize().map_err(Error::at(&path))?, offset);
                let known = bodies.entry(key).or_insert_with(|| body.clone());
                known.take_if(|known| Some(&*known) != body.as_ref());
            }
        }
        if !self.crates.roots.is_empty() {
            let record = |((path, _), body): ((PathBuf, usize), Option<NewBody>)| {
                body.map(|it| {
                    format!(
                        "{}\0{}\0{}\0{}\0",
                        path.display(),
                        it.position,
                        it.words,
                        it.text
                    )
                })
            };
            let file = self.folder.join("rust-bodies");
            write_if_changed(
                &file,
                String::from_iter(bodies.into_iter().filter_map(record)).as_bytes(),
            )?;
            println!("cargo::rustc-env={BODIES_VARIABLE}={}", file.display());
        }
        Ok(objects)
    }

    fn helper_object(&self, root: &Path, helpers: &str, tools: u64) -> Result<PathBuf, Error> {
        let object = self.object_path(root);
        let (source, stamp) = (
            object.with_extension("helpers.c"),
            object.with_file_name(STAMP),
        );
        let key = hash((tools, helpers)).to_string();
        if !object.exists() || !fs::read_to_string(&stamp).is_ok_and(|old| old == key) {
            let folder = object.parent().unwrap_or(&object);
            fs::create_dir_all(folder).map_err(Error::at(folder))?;
            fs::write(&stamp, "").map_err(Error::at(&stamp))?;
            write_if_changed(&source, helpers.as_bytes())?;
            programs::write(helpers, &source.with_extension(""))?;
            let mut command = self.unit(root).helper_command(&source, &object, folder);
            // Rust rounds after every operation.
            crate::driver::compiler::run(command.args(["-ffp-contract=off", "-fno-fast-math"]))?;
            fs::write(&stamp, key).map_err(Error::at(&stamp))?;
        }
        Ok(object)
    }
}
