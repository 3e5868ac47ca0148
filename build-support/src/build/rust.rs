//! Builds the helpers of a package's Rust crates, and the new bodies of their functions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::cargo;
use super::objects::{Objects, hash, make_unless_current};
use crate::Error;
use crate::driver::summary::BuildSummary;
use crate::driver::{compiler, sigmac_files, write_if_changed};
use freia_regions::emit::rust::NewBody;

/// Tells the `accelerate` attribute where the new bodies are.
const BODIES_VARIABLE: &str = "__FREIA_RUST_BODIES";

impl Objects<'_> {
    /// Whether a crate may use `#[accelerate]`. A text search is much faster than parsing it.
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
    pub fn rust_objects(
        &self,
        tools: u64,
        report: &mut BuildSummary,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut objects = Vec::new();
        let mut bodies = BTreeMap::<(PathBuf, usize), Option<NewBody>>::new();
        let mut looked = BTreeMap::new();
        for root in &self.recipe.crates.roots {
            if !*looked
                .entry(root.parent())
                .or_insert_with(|| self.may_be_marked(root))
            {
                continue;
            }
            let built = self.recipe.crates.compile(
                root,
                &self.recipe.config,
                Some(self.toolchain),
                false,
                &|path| self.package.watch(path),
            );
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
            *report += &BuildSummary::new(
                self.recipe.config.target,
                compiled.marked_files(),
                compiled.summary(),
            );
            for (path, offset, body) in compiled.bodies {
                // Two crates may share a file, in which the same names mean other things.
                let key = (path.canonicalize().map_err(Error::at(&path))?, offset);
                let known = bodies.entry(key).or_insert_with(|| body.clone());
                known.take_if(|known| Some(&*known) != body.as_ref());
            }
        }
        if !self.recipe.crates.roots.is_empty() {
            let record = |((path, _), body): ((PathBuf, usize), Option<NewBody>)| {
                body.map(|it| {
                    format!(
                        "{}\0{}\0{}\0{}\0{}\0",
                        path.display(),
                        it.position,
                        it.words,
                        it.text,
                        it.unset_options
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
        let source = object.with_extension("helpers.c");
        make_unless_current(&object, hash((tools, helpers)), || {
            let folder = object.parent().unwrap_or(&object);
            write_if_changed(&source, helpers.as_bytes())?;
            sigmac_files::write(helpers, &source.with_extension(""))?;
            let mut command = self
                .recipe
                .unit(root)
                .helper_command(&source, &object, folder);
            // Rust rounds after every operation.
            compiler::run(command.args(["-ffp-contract=off", "-fno-fast-math"])).map(drop)
        })?;
        Ok(object)
    }
}
