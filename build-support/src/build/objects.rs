//! Keeps a library's objects and archive up to date, compiling only what changed.
//!
//! Each source has a folder of its own, with its object, its generated files and a stamp.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use fnv::FnvHasher;

use super::cargo::{self, Package};
use crate::Error;
use crate::compile::RegionTotals;
use crate::driver::compiler::run;
use crate::driver::cpp::{CppFile, plan_while_compiling};
use crate::driver::language::SourceLanguage;
use crate::driver::plan::FilePlan;
use crate::driver::recipe::Recipe;
use crate::driver::sigmac_files;
use crate::driver::summary::BuildSummary;
use crate::driver::text::PreprocessedText;
use crate::driver::unit::{CompilationUnit, Skipped};
use freia_graph::digest::digest;

/// Says what a folder's object or archive was made from. It is written last.
const STAMP: &str = "stamp";

/// What all the sources of a library share.
pub(super) struct Objects<'a> {
    pub package: &'a Package,
    /// Its list of sources is filled in once they are known.
    pub recipe: Recipe,
    /// The digest of the tools for C.
    pub toolchain: u64,
    pub folder: &'a Path,
    /// The sources come from a search, not from the user's list.
    pub sources_were_found: bool,
}

/// The summary and the warnings from compiling a source, saved so that a fresh build repeats them.
struct ObjectStamp {
    report: BuildSummary,
    warnings: String,
}

impl Objects<'_> {
    /// The archive of `sources` and of the crates' helpers, unless there are none.
    pub fn archive(
        mut self,
        cc: &cc::Build,
        name: &str,
        sources: &[PathBuf],
    ) -> Result<Option<PathBuf>, Error> {
        let tools = self.fingerprint()?;
        let mut report = BuildSummary::new(self.recipe.config.target, 0, RegionTotals::default());
        let mut no_libclang = None;
        let mut objects = Vec::new();
        let texts = self.preprocess(sources)?.into_iter();
        let files = texts.map(|(source, text)| (self.recipe.unit(source), text));
        let (c, cpp): (Vec<_>, Vec<_>) =
            files.partition(|(unit, _)| unit.language == SourceLanguage::C);
        // A C++ file relies on no other, so its plan can wait until it is known to be stale.
        let plans = FilePlan::for_all(&c)
            .into_iter()
            .map(Some)
            .chain(cpp.iter().map(|_| None));
        let mut compiled = Vec::new();
        for ((unit, text), plan) in c.iter().chain(&cpp).zip(plans) {
            let source = unit.source;
            let object = self.object_path(source);
            let key = hash((
                tools,
                fs::read(source).map_err(Error::at(source))?,
                text,
                &plan,
            ));
            let outcome = match ObjectStamp::load(&object, key) {
                Some(outcome) => outcome,
                None => compile(unit, plan, &object, key, &mut no_libclang)?,
            };
            compiled.push(source.to_owned());
            cargo::warn(&outcome.warnings);
            report += &outcome.report;
            objects.push(object);
        }
        if let Some(skipped) = no_libclang {
            cargo::warn(&skipped.to_string());
            self.package.watch_for_libclang();
        }
        objects.extend(self.rust_objects(tools, &mut report)?);
        self.remove_stale(&objects)?;
        report.save(self.folder)?;
        self.recipe.sources = compiled;
        self.recipe.save(self.folder)?;
        if objects.is_empty() {
            return Ok(None);
        }

        let archive = self.folder.join(format!("lib{name}.a"));
        let contents = objects.iter().map(|object| (object, fs::read(object).ok()));
        make_unless_current(&archive, hash(Vec::from_iter(contents)), || {
            cc.try_create_archive(name, &objects)
                .map(drop)
                .map_err(Error::new)
        })?;
        Ok(Some(archive))
    }

    /// A hash of the tools and their flags. The build script's modification time covers freia-build
    /// itself.
    fn fingerprint(&self) -> Result<u64, Error> {
        let toolchains = Vec::from_iter([&self.recipe.c].into_iter().chain(&self.recipe.cpp));
        let versions = toolchains
            .iter()
            .map(|it| Ok(run(it.compiler.command().arg("--version"))?.stdout));
        let versions = versions.collect::<Result<Vec<_>, Error>>()?;
        let script = env::current_exe().and_then(|path| path.metadata()?.modified());
        Ok(hash((
            toolchains,
            versions,
            script.ok(),
            self.recipe.config.digest(),
            &self.recipe.config.passes,
        )))
    }

    /// The text of each source to compile. Cargo is told of every file that it came from.
    fn preprocess<'a>(
        &self,
        sources: &'a [PathBuf],
    ) -> Result<Vec<(&'a Path, PreprocessedText)>, Error> {
        let mut seen = BTreeSet::new();
        let mut included = BTreeSet::new();
        let mut texts = Vec::new();
        for source in sources.iter().filter(|&source| seen.insert(source)) {
            fs::metadata(source).map_err(Error::at(source))?;
            self.package.watch(source);
            let text = self.recipe.unit(source).preprocess();
            included.extend(text.iter().flat_map(PreprocessedText::included_files));
            texts.push((source.as_path(), text));
        }
        included.iter().for_each(|file| self.package.watch(file));
        if self.sources_were_found {
            // A C file that another one includes is a part of that one.
            let parts: BTreeSet<_> = included.iter().flat_map(fs::canonicalize).collect();
            texts.retain(|(source, _)| !source.canonicalize().is_ok_and(|s| parts.contains(&s)));
        }
        let texts = texts.into_iter();
        texts.map(|(source, text)| Ok((source, text?))).collect()
    }

    /// The name tells equal file names in different folders apart, in the archive too.
    pub fn object_path(&self, source: &Path) -> PathBuf {
        let stem = source.file_stem().unwrap_or_default().display();
        let stable = source.strip_prefix(&self.package.out_dir).unwrap_or(source);
        let name = format!(
            "{stem}-{:016x}",
            digest([stable.as_os_str().as_encoded_bytes()])
        );
        self.folder.join(&name).join(name + ".o")
    }

    fn remove_stale(&self, objects: &[PathBuf]) -> Result<(), Error> {
        let live: BTreeSet<_> = objects.iter().filter_map(|path| path.parent()).collect();
        for entry in fs::read_dir(self.folder).map_err(Error::at(self.folder))? {
            let path = entry.map_err(Error::at(self.folder))?.path();
            if path.is_dir() && !live.contains(path.as_path()) {
                fs::remove_dir_all(&path).map_err(Error::at(&path))?;
            }
        }
        Ok(())
    }
}

fn compile(
    unit: &CompilationUnit,
    plan: Option<FilePlan>,
    object: &Path,
    key: u64,
    no_libclang: &mut Option<Skipped>,
) -> Result<ObjectStamp, Error> {
    let folder = object.parent().unwrap_or(object);
    let stamp = folder.join(STAMP);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    fs::write(&stamp, "").map_err(Error::at(&stamp))?;
    let as_written = || run(&mut unit.as_written(object)).map(|output| output.stderr);
    let (messages, plan) = match plan {
        Some(plan) => (as_written()?, Some(plan)),
        None => {
            let file = CppFile {
                unit: *unit,
                object,
                scratch: folder,
            };
            let (messages, mut plans) = plan_while_compiling(&[file], None, as_written)?;
            (messages, plans.pop().flatten())
        }
    };
    let mut outcome = ObjectStamp {
        report: BuildSummary::new(unit.config.target, 1, RegionTotals::default()),
        warnings: String::from_utf8_lossy(&messages).into_owned(),
    };
    let mut is_cacheable = true;
    let warning = plan.as_ref().and_then(|plan| plan.warning.as_ref());
    outcome.warnings.extend(warning.map(|it| format!("{it}\n")));
    match plan.map(|plan| unit.accelerate(plan, object, folder, None)) {
        None => {}
        Some(Ok(report)) => outcome.report = report,
        Some(Err(skipped @ Skipped::NoLibclang(_))) => {
            *no_libclang = Some(skipped);
            is_cacheable = false;
        }
        Some(Err(skipped)) => outcome.warnings += &skipped.to_string(),
    }
    if !outcome.report.has_regions() {
        sigmac_files::write("", object)?;
        for file in unit
            .generated_files(object, folder)
            .iter()
            .filter(|file| file.exists())
        {
            fs::remove_file(file).map_err(Error::at(file))?;
        }
    }
    if is_cacheable {
        let contents = format!("{key}\n{}\n{}", outcome.report.encode(), outcome.warnings);
        fs::write(&stamp, contents).map_err(Error::at(&stamp))?;
    }
    Ok(outcome)
}

impl ObjectStamp {
    /// Reads the stamp, if `object` exists and was made from inputs whose hash is `key`.
    fn load(object: &Path, key: u64) -> Option<Self> {
        let stamp = fs::read_to_string(object.with_file_name(STAMP)).ok()?;
        let (report, warnings) = stamp.strip_prefix(&format!("{key}\n"))?.split_once('\n')?;
        object.exists().then_some(Self {
            report: BuildSummary::decode(report)?,
            warnings: warnings.to_owned(),
        })
    }
}

/// Calls `make`, unless `file` exists and was made from inputs whose hash is `key`.
pub(super) fn make_unless_current(
    file: &Path,
    key: u64,
    make: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let (stamp, key) = (file.with_file_name(STAMP), key.to_string());
    if file.exists() && fs::read_to_string(&stamp).is_ok_and(|old| old == key) {
        return Ok(());
    }
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    fs::write(&stamp, "").map_err(Error::at(&stamp))?;
    make()?;
    fs::write(&stamp, key).map_err(Error::at(&stamp))
}

/// Not stable across builds of the script. That is harmless, since a new script makes every stamp
/// stale.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = FnvHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}
