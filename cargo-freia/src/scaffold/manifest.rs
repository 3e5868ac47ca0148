//! Adding to a `Cargo.toml`, while its comments, order and values stay.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::text_file::TextFile;

pub(super) struct Manifest {
    file: TextFile,
    document: DocumentMut,
    changed: bool,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let file = TextFile::read(path)?;
        let document = file.text.parse();
        Ok(Self {
            document: document.with_context(|| path.display().to_string())?,
            file,
            changed: false,
        })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), Item::get)
    }

    /// Sets `key` in the table at `keys`, unless it has a value.
    pub fn add(&mut self, keys: &[&str], key: &str, value: impl Into<Value>) -> Result<()> {
        if self.get(&[keys, &[key]].concat()).is_none() {
            self.table(keys)?.insert(key, Item::Value(value.into()));
            self.changed = true;
        }
        Ok(())
    }

    /// Puts `entry` in the array `key` of the table at `keys`, unless it is there.
    pub fn add_to_list(&mut self, keys: &[&str], key: &str, entry: &str) -> Result<()> {
        self.add(keys, key, Array::new())?;
        let list = self.table(keys)?.get_mut(key).and_then(Item::as_array_mut);
        let list = list.with_context(|| format!("`{key}` must be an array"))?;
        if !list.iter().any(|value| value.as_str() == Some(entry)) {
            list.push(entry);
            self.changed = true;
        }
        Ok(())
    }

    /// The table at `keys`. A new one goes at the end of the file, unless its parent is inline.
    fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike> {
        let is_inline = |depth| self.get(&keys[..depth]).is_some_and(Item::is_value);
        let mut last = Table::new();
        if self.get(keys).is_none() && !(1..keys.len()).any(is_inline) {
            // The comments that end the file are about the table that ends it now.
            let comments = self.document.trailing().as_str().unwrap_or_default();
            let prefix = match comments.trim_end() {
                "" => "\n".to_owned(),
                comments => format!("{comments}\n\n"),
            };
            last.decor_mut().set_prefix(prefix);
            self.document.set_trailing("");
            // Later than every table so far, as each takes up some of the text.
            last.set_position(Some(self.document.to_string().len() as isize));
        }

        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for (depth, key) in (1..).zip(keys) {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                let new = if depth == keys.len() {
                    last.clone()
                } else {
                    new
                };
                table.insert(key, Item::Table(new));
            }
            table = table
                .get_mut(key)
                .and_then(Item::as_table_like_mut)
                .with_context(|| {
                    let name = keys[..depth].join(".");
                    format!("{}: `{name}` must be a table", self.file.path.display())
                })?;
        }
        Ok(table)
    }

    /// The file and its new text, if anything was added.
    pub fn into_edit(self) -> Option<(TextFile, String)> {
        self.changed.then(|| (self.file, self.document.to_string()))
    }
}
