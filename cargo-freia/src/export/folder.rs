//! The folder of an export. A ledger in it lists each file that we wrote, with its digest, so that
//! nothing else is ever replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use freia_build::internal::{Configuration, EXPORT_LEDGER};
use freia_graph::digest::digest;
use freia_templates::export::{Note, NotedSource};
use serde::{Deserialize, Serialize};

use super::files::{ExportedSource, beside};
use crate::options::UsageError;
use crate::process::say;

pub const NOTE: &str = "README.md";

pub struct ExportFolder {
    /// Canonical.
    path: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    /// The digest of the target and its settings.
    configuration: String,
    /// By their names in the folder.
    sources: BTreeMap<PathBuf, LedgerEntry>,
    /// The digest of each file that we wrote.
    files: BTreeMap<PathBuf, String>,
}

#[derive(Serialize, Deserialize)]
struct LedgerEntry {
    files: Vec<PathBuf>,
    defines: Vec<String>,
    /// The digest of the original, if it lies under this name beside the folder.
    original: Option<String>,
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", digest([bytes]))
}

impl ExportFolder {
    pub fn open(path: &Path) -> Result<ExportFolder> {
        let made = fs::create_dir_all(path).and_then(|()| path.canonicalize());
        let path = made.with_context(|| format!("cannot export to {}", path.display()))?;
        Ok(ExportFolder { path })
    }

    pub fn parent(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A source's path in the folder: that under the first of `roots` that holds it, or else its
    /// file's name. So it never tells where the builder keeps things.
    pub fn name_of(&self, source: &Path, roots: &[&Path]) -> Result<PathBuf> {
        let home = Path::new(".")
            .join(source)
            .with_file_name("")
            .canonicalize();
        let file = source.file_name().unwrap_or_default();
        let real = home
            .with_context(|| source.display().to_string())?
            .join(file);
        if real.starts_with(&self.path) {
            bail!(UsageError(format!(
                "cannot export to a folder that holds the source {}: name a folder of its own",
                source.display()
            )));
        }
        let here = std::env::current_dir().unwrap_or_default();
        // A folder far above the project, such as /tmp, would put the project's own place into names.
        let is_of_project = |root: &PathBuf| {
            roots.len() == 1 || *root == here || here.starts_with(root) && holds_build_file(root)
        };
        let roots = roots.iter().filter_map(|root| root.canonicalize().ok());
        let mut names = roots
            .filter(is_of_project)
            .filter_map(|root| Some(real.strip_prefix(root).ok()?.to_owned()));
        let name = names.next().unwrap_or_else(|| file.into());
        let is_text = name
            .to_str()
            .is_some_and(|it| !it.contains(char::is_control));
        is_text
            .then_some(name)
            .ok_or_else(|| anyhow!("{source:?}: such a name cannot be exported"))
    }

    fn read(&self, name: &Path) -> Option<Vec<u8>> {
        fs::read(self.path.join(name)).ok()
    }

    fn ledger(&self) -> Result<Ledger> {
        let path = self.path.join(EXPORT_LEDGER);
        if fs::symlink_metadata(&path).is_err() {
            return Ok(Ledger::default());
        }
        let ledger = fs::read(&path).ok();
        let ledger = ledger.and_then(|it| serde_json::from_slice::<Ledger>(&it).ok());
        let is_inside = |name: &PathBuf| {
            name.components()
                .all(|it| matches!(it, Component::Normal(_)))
        };
        let ledger = ledger.filter(|it| it.files.keys().chain(it.sources.keys()).all(is_inside));
        ledger.ok_or_else(|| {
            anyhow!(
                "{} is not as an export left it: export to an empty folder",
                path.display()
            )
        })
    }

    /// Whether anything on the way to `name` is a link, which could lead out of the folder.
    fn is_linked(&self, name: &Path) -> bool {
        let mut steps = name.ancestors().filter(|it| !it.as_os_str().is_empty());
        steps.any(|step| self.path.join(step).is_symlink())
    }

    fn is_untouched(&self, name: &Path, ledger: &Ledger) -> bool {
        let now = self.read(name).map(|it| checksum(&it));
        !self.is_linked(name) && now.is_some() && now.as_ref() == ledger.files.get(name)
    }

    fn original_beside(&self, name: &Path) -> Option<String> {
        Some(checksum(&fs::read(self.parent().join(name)).ok()?))
    }

    /// Writes `sources`, and removes what is stale: with `whole`, the files of every other source.
    /// Returns how many sources the folder then has.
    pub fn update(
        &self,
        sources: Vec<ExportedSource>,
        config: &Configuration,
        whole: bool,
    ) -> Result<usize> {
        // Parallel jobs of one build export to the same folder.
        let lock = File::open(&self.path).and_then(|it| it.lock().map(|()| it));
        let _lock = lock.with_context(|| format!("cannot lock {}", self.path.display()))?;
        let mut old = self.ledger()?;
        let mut new = Ledger {
            configuration: format!("{:016x}", config.digest()),
            ..Ledger::default()
        };
        if !whole && old.configuration == new.configuration {
            new.sources = std::mem::take(&mut old.sources);
            new.sources.retain(|name, entry| {
                let is_fresh =
                    entry.original.is_none() || entry.original == self.original_beside(name);
                is_fresh && sources.iter().all(|it| it.name != *name)
            });
        }
        let kept = new.sources.values().flat_map(|entry| &entry.files);
        new.files = BTreeMap::from_iter(
            kept.filter_map(|it| Some((it.clone(), old.files.get(it)?.clone()))),
        );

        let mut contents = Vec::new();
        for source in sources.into_iter().filter(|it| !it.files.is_empty()) {
            let original = source.original.map(|it| checksum(&it));
            let entry = LedgerEntry {
                files: source.files.iter().map(|(name, _)| name.clone()).collect(),
                defines: source.defines,
                original: original
                    .filter(|it| Some(it) == self.original_beside(&source.name).as_ref()),
            };
            new.sources.insert(source.name, entry);
            contents.extend(source.files);
        }
        contents.push((NOTE.into(), note(&new, config).into()));
        for (name, bytes) in &contents {
            let path = self.path.join(name);
            if new.files.insert(name.clone(), checksum(bytes)).is_some() {
                bail!("two sources would both be exported as {}", path.display());
            }
            // A file that is as it should be may be ours, from an export that was interrupted.
            let is_right = self.read(name).as_ref() == Some(bytes);
            if self.is_linked(name) || path.exists() && !is_right && !self.is_untouched(name, &old)
            {
                bail!(
                    "{} is not as an export left it, and would be overwritten: move it, or export to another folder",
                    path.display()
                );
            }
        }
        for name in old.files.keys().filter(|it| !new.files.contains_key(*it)) {
            self.remove(name, &old)?;
        }
        contents.push((
            EXPORT_LEDGER.into(),
            (serde_json::to_string_pretty(&new)? + "\n").into(),
        ));
        for (name, bytes) in contents
            .iter()
            .filter(|(name, bytes)| self.read(name).as_ref() != Some(bytes))
        {
            let path = self.path.join(name);
            replace(&path, bytes).with_context(|| path.display().to_string())?;
        }
        Ok(new.sources.len())
    }

    fn remove(&self, name: &Path, ledger: &Ledger) -> Result<()> {
        let path = self.path.join(name);
        if self.is_untouched(name, ledger) {
            fs::remove_file(&path).with_context(|| path.display().to_string())?;
            let folders = path.ancestors().skip(1).take_while(|it| *it != self.path);
            // Only those that are now empty go.
            folders.for_each(|folder| _ = fs::remove_dir(folder));
        } else if path.exists() {
            let path = path.display();
            say(format_args!(
                "freia: warning: {path} is out of date, but was edited, so it stays"
            ));
        }
        Ok(())
    }
}

fn holds_build_file(folder: &Path) -> bool {
    let names = [
        "Makefile",
        "makefile",
        "GNUmakefile",
        "CMakeLists.txt",
        "meson.build",
    ];
    names.iter().any(|name| folder.join(name).exists())
}

/// A reader sees the old file or the new one, and never a part.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

fn note(ledger: &Ledger, config: &Configuration) -> String {
    let quoted = |path: &Path| {
        let text = path.to_string_lossy();
        // A name must not be taken for a flag.
        let text = if text.starts_with('-') {
            format!("./{text}")
        } else {
            text.into_owned()
        };
        shlex::try_quote(&text).unwrap_or_default().into_owned()
    };
    let source = |(name, entry): (&PathBuf, &LedgerEntry)| NotedSource {
        name: quoted(name),
        has_callers: entry.files.contains(name),
        is_cpp: name.extension().is_some_and(|it| it != "c"),
        home: quoted(&Path::new(".").join(name).with_file_name("")),
        object: quoted(&beside(name, "o")),
        helpers: quoted(&beside(name, "helpers.c")),
        helpers_object: quoted(&beside(name, "helpers.o")),
    };
    let mut settings = config.settings.changed();
    settings.retain(|(key, _)| key.starts_with(&format!("{}.", config.target)));
    let defines = ledger
        .sources
        .values()
        .flat_map(|it| it.defines.iter().cloned());
    Note {
        target: config.target.to_string(),
        settings: settings
            .iter()
            .map(|(key, value)| format!("{key} = {value}"))
            .collect(),
        defines: Vec::from_iter(BTreeSet::from_iter(defines)),
        sources: ledger.sources.iter().map(source).collect(),
    }
    .text()
}
