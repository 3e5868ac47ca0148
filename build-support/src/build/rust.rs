//! Builds the helpers of a package's Rust crates, and the new bodies of their functions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use walkdir::WalkDir;

use super::cargo;
use super::objects::{Objects, hash, make_unless_current};
use crate::Error;
use crate::driver::flags::CompilerArgument;
use crate::driver::summary::BuildSummary;
use crate::driver::{compiler, sigmac_files, write_if_changed};
use freia_regions::emit::rust::NewBody;
use freia_regions::trace::rust::CrateOutput;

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
        let (mut looked, mut groups) = (BTreeMap::new(), Vec::new());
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
                let mut objects = Vec::new();
                if let Some(text) = &compiled.helpers {
                    objects.push(self.helper_object(root, text, tools)?);
                }
                if let Some(output) = compiled.traced.as_ref().and_then(|it| it.0.output.as_ref()) {
                    objects.extend(self.opencv_objects(root, output, tools)?);
                }
                Ok(Some((objects, compiled)))
            });
            let warn = |cause: &Error| {
                cargo::warn(&format!("{} is not accelerated: {cause}", root.display()))
            };
            let Ok(Some((own, compiled))) = built.inspect_err(warn) else {
                continue;
            };
            objects.extend(own);
            *report += &BuildSummary::new(
                self.recipe.config.target,
                compiled.marked_files(),
                compiled.summary(),
            );
            let traced = compiled
                .traced
                .and_then(|it| it.0.output)
                .map(|it| it.bodies);
            let mut relying = Vec::new();
            for (path, offset, body) in compiled.bodies {
                // Two crates may share a file, in which the same names mean other things.
                let key = (path.canonicalize().map_err(Error::at(&path))?, offset);
                if traced
                    .iter()
                    .flatten()
                    .any(|it| Some(&it.2) == body.as_ref())
                {
                    relying.push(key.clone());
                }
                let known = bodies.entry(key).or_insert_with(|| body.clone());
                known.take_if(|known| Some(&*known) != body.as_ref());
            }
            groups.push(relying);
        }
        // Functions that leave calls waiting for each other change together, or not at all.
        while let Some(group) = (groups
            .iter()
            .position(|it| it.iter().any(|key| bodies[key].is_none())))
        .map(|at| groups.remove(at))
        {
            cargo::warn(
                "calls of the `opencv` crate are not accelerated, because crates share a file that has some; put it in the library alone",
            );
            bodies.extend(group.into_iter().map(|key| (key, None)));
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

    /// The helpers and the recorder of a crate's calls of the `opencv` crate, which are compiled at once.
    fn opencv_objects(
        &self,
        root: &Path,
        output: &CrateOutput,
        tools: u64,
    ) -> Result<[PathBuf; 2], Error> {
        let named = |suffix: &str| root.with_extension(format!("{suffix}.rs"));
        let toolchain = (self.recipe.crates.opencv.as_ref())
            .expect("there are traces only if there are headers");
        let object = self.object_path(&named("recorder"));
        let compile_recorder = || {
            let source = object.with_extension("cpp");
            write_if_changed(&source, output.recorder.as_bytes())?;
            let mut command = toolchain.compiler.command();
            command.args(toolchain.flags.iter().flat_map(CompilerArgument::words));
            compiler::run(command.arg("-c").arg(&source).arg("-o").arg(&object)).map(drop)
        };
        let helpers = thread::scope(|scope| {
            let recorder = scope.spawn(|| {
                make_unless_current(
                    &object,
                    hash((tools, toolchain, &output.recorder)),
                    compile_recorder,
                )
            });
            let helpers = self.helper_object(&named("opencv"), &output.helpers, tools);
            let recorder = recorder
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            recorder.and(helpers)
        })?;
        Ok([helpers, object])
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
