//! `[package.metadata.freia]` and `[workspace.metadata.freia]`.

use std::fs;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use toml_edit::{Document, Item, Key, TableLike, Value};

use super::cargo::Package;
use crate::Error;
use crate::driver::configuration::Configuration;
use crate::driver::manifests::workspace_of;
use freia_backends::settings::{SettingField, TargetSettings};
use freia_graph::simplify::Passes;
use freia_graph::suggest;

/// What a build takes from the package's manifest.
#[derive(Default)]
pub(super) struct ManifestSettings {
    pub config: Configuration,
    /// Files and folders that the search for sources leaves out, relative to the package.
    pub exclude: Vec<PathBuf>,
    pub has_library: bool,
}

impl ManifestSettings {
    /// Reads the workspace's table, and then the package's, whose keys override it.
    pub fn read(package: &Package) -> Result<Self, Error> {
        let mut settings = Self::default();
        let workspace = workspace_of(&package.manifest);
        let workspace = workspace.iter().map(|it| (it, "workspace"));
        for (manifest, owner) in workspace.chain([(&package.manifest, "package")]) {
            package.watch(manifest);
            settings.read_table(manifest, owner)?;
        }
        Ok(settings)
    }

    fn read_table(&mut self, manifest: &Path, owner: &str) -> Result<(), Error> {
        let text = fs::read_to_string(manifest).map_err(Error::at(manifest))?;
        let document = Document::parse(text.as_str()).map_err(Error::at(manifest))?;
        let located = |span: Option<Range<usize>>, cause: String| {
            let before = text.bytes().take(span.map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            Error::new(format!("{}:{line}: {cause}", manifest.display()))
        };
        self.has_library = document.contains_key("lib") || Path::new("src/lib.rs").exists();
        let name = format!("[{owner}.metadata.freia]");
        let mut path = [owner, "metadata", "freia"].into_iter();
        let Some(item) = path.try_fold(document.as_item(), Item::get) else {
            if let Some((key, span)) = misspelt_table(&document, owner) {
                let cause = format!("[{owner}.metadata.{key}] is not read; settings go in {name}");
                super::cargo::warn(&located(span, cause).to_string());
            }
            return Ok(());
        };
        let table = item
            .as_table_like()
            .ok_or_else(|| located(item.span(), format!("{name} must be a table")))?;
        for (key, span, value) in entries(table) {
            self.set(&key, value)
                .map_err(|cause| located(span, format!("`{key}` in {name}: {cause}")))?;
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &Item) -> Result<(), Error> {
        match key {
            "target" => {
                let name = value.as_str();
                let name = name.ok_or_else(|| expected("a string", value.type_name()))?;
                self.config.target = name.parse()?;
            }
            "disable" => {
                let names = value.as_array();
                let names =
                    names.ok_or_else(|| expected("an array of passes", value.type_name()))?;
                let names: Vec<_> = names.iter().map(pass_name).collect::<Result<_, _>>()?;
                self.config.passes = Passes::without(names).map_err(Error::new)?;
            }
            "exclude" => {
                let paths = value.as_array();
                let paths =
                    paths.ok_or_else(|| expected("an array of paths", value.type_name()))?;
                self.exclude = paths.iter().map(package_path).collect::<Result<_, _>>()?;
            }
            _ => self.set_target_setting(key, value)?,
        }
        Ok(())
    }

    fn set_target_setting(&mut self, key: &str, value: &Item) -> Result<(), Error> {
        let Some(setting) = self.config.settings.field(key) else {
            let keys = Vec::from_iter(
                ["target", "disable", "exclude"]
                    .into_iter()
                    .chain(TargetSettings::keys()),
            );
            let (hint, keys) = (suggest::hint(key, keys.clone()), keys.join("`, `"));
            return Err(Error::new(format!(
                "unknown key{hint} the keys are `{keys}`"
            )));
        };
        let text = match setting {
            SettingField::Number(..) => value.as_integer().map(|number| number.to_string()),
            SettingField::Flag(_) => value.as_bool().map(|flag| flag.to_string()),
            _ => value.as_str().map(str::to_owned),
        };
        let text = text.ok_or_else(|| expected(&setting.expected(), value.type_name()))?;
        setting.parse(&text).map_err(Error::new)
    }
}

/// Each key with its place and its value. Those in a target's own table are named as `table.key`.
fn entries(table: &dyn TableLike) -> Vec<(String, Option<Range<usize>>, &Item)> {
    let mut found = Vec::new();
    for (key, value) in table.iter() {
        match value
            .as_table_like()
            .filter(|group| !group.is_empty() || is_group(key))
        {
            Some(group) => {
                let named = |(inner, span, value)| (format!("{key}.{inner}"), span, value);
                found.extend(entries(group).into_iter().map(named));
            }
            None => found.push((key.into(), table.key(key).and_then(Key::span), value)),
        }
    }
    found
}

fn is_group(key: &str) -> bool {
    TargetSettings::keys()
        .iter()
        .any(|known| known.split_once('.').is_some_and(|(group, _)| group == key))
}

/// A table that seems meant for us. It is no error, since it may be another tool's.
fn misspelt_table(
    document: &Document<&str>,
    owner: &str,
) -> Option<(String, Option<Range<usize>>)> {
    const NAME: &str = "freia";
    let is_like_ours =
        |key: &str| key.to_lowercase().contains(NAME) || suggest::nearest(key, [NAME]).is_some();
    let tables = document.get(owner)?.get("metadata")?.as_table_like()?;
    let (key, _) = tables.iter().find(|(key, _)| is_like_ours(key))?;
    Some((key.to_owned(), tables.key(key).and_then(Key::span)))
}

fn expected(wanted: &str, found: &str) -> Error {
    Error::new(format!("expected {wanted}, found {found}"))
}

fn pass_name(value: &Value) -> Result<&str, Error> {
    let name = value.as_str();
    name.ok_or_else(|| expected("a pass's name in quotes", value.type_name()))
}

/// Normalises a path to match those that `sources::find` meets. It need not exist: packaging may
/// have left it out.
fn package_path(value: &Value) -> Result<PathBuf, Error> {
    let path = value.as_str();
    let path = path.ok_or_else(|| expected("a path in quotes", value.type_name()))?;
    let parts = Path::new(path).components();
    let parts = parts.filter(|part| *part != Component::CurDir);
    if path.contains('*')
        || !parts
            .clone()
            .all(|part| matches!(part, Component::Normal(_)))
    {
        let found = format!("`{path}`");
        return Err(expected(
            "a file or folder in the package, without wildcards",
            &found,
        ));
    }
    Ok(parts.collect())
}
