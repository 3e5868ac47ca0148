//! The files that are exported for one source.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use freia_backends::kalray::sigmac::files::programs;
use freia_build::internal::{
    CompilationUnit, CompiledRegion, CompilerArgument, Configuration, Crates,
};

use crate::convert::rewrite;
use crate::process::say;

pub struct ExportedSource {
    /// Its path in the folder.
    pub name: PathBuf,
    /// The text that it was made from, if it is C or C++.
    pub original: Option<Vec<u8>>,
    /// The `-D` and `-U` flags that it was read with.
    pub defines: Vec<String>,
    /// Each by its path in the folder. There are none if it has no region.
    pub files: Vec<(PathBuf, Vec<u8>)>,
}

/// The path of a source's other file, which ends in `suffix`. Only `.c` is dropped from the name,
/// so that `main.c` and `main.rs` do not meet.
pub fn beside(source: &Path, suffix: &str) -> PathBuf {
    match source.extension().is_some_and(|it| it == "c") {
        true => source.with_extension(suffix),
        false => source.with_added_extension(suffix),
    }
}

impl ExportedSource {
    pub fn of_c(unit: &CompilationUnit, name: PathBuf) -> Result<ExportedSource> {
        let path = unit.compiler.folder.join(unit.source);
        let helpers = beside(&name, "helpers.c");
        let helpers = helpers.file_name().unwrap_or_default().to_string_lossy();
        // The name goes into comments.
        let helpers = helpers.replace(|it: char| it.is_control() || it == '?', "_");
        let rewritten = rewrite(unit, &helpers)?;
        let defines = unit.flags.iter().filter(|flag| flag.is("-D* -U*"));
        let mut source = ExportedSource {
            original: Some(fs::read(&path).with_context(|| path.display().to_string())?),
            defines: defines.map(shown).collect(),
            files: vec![],
            name,
        };
        for warning in &rewritten.warnings {
            say(format_args!("freia: warning: not exported: {warning}"));
        }
        if let Some(helpers) = &rewritten.helpers {
            source.files.push((source.name.clone(), rewritten.text));
            source.add_helpers(helpers, &rewritten.regions);
        }
        Ok(source)
    }

    /// Rust's images are those of our runtime, so a crate's callers cannot go to a board.
    pub fn of_crate(
        crates: &Crates,
        root: &Path,
        config: &Configuration,
        name: PathBuf,
    ) -> Result<ExportedSource> {
        let mut source = ExportedSource {
            name,
            original: None,
            defines: vec![],
            files: vec![],
        };
        if let Some((_, compiled)) = crates.compile(root, config, None, false, &|_| {})?
            && let Some(helpers) = &compiled.helpers
        {
            source.add_helpers(helpers, &compiled.findings.regions);
        }
        Ok(source)
    }

    fn add_helpers(&mut self, helpers: &str, regions: &[CompiledRegion]) {
        let mut add = |suffix: &str, text: String| {
            self.files.push((beside(&self.name, suffix), text.into()));
        };
        let mut graphs = programs(helpers).enumerate().peekable();
        // A helper asks the board for a program by the name of its file.
        let heading = graphs.peek().map(|_| {
            let stem = beside(&self.name, "0").with_extension("");
            freia_templates::export::sigmac_heading(&stem.to_string_lossy())
        });
        add("helpers.c", heading.unwrap_or_default() + helpers);
        add("passes.txt", listing(regions));
        graphs.for_each(|(number, program)| add(&format!("{number}.sc"), program.to_owned()));
    }
}

/// A flag, without a value that may be a path of this machine.
fn shown(flag: &CompilerArgument) -> String {
    let text = String::from_iter(flag.words().map(|word| word.to_string_lossy()));
    match text.split_once('=') {
        Some((name, value)) if value.contains('/') => format!("{name}=…"),
        _ => text,
    }
}

/// What each helper takes, and the program that each pass loads into the machine.
fn listing(regions: &[CompiledRegion]) -> String {
    let mut lines = Vec::new();
    for region in regions {
        for version in &region.versions {
            let names = &version.interface;
            lines.push(format!("Region in {}", region.function));
            lines.push(format!("  images: {}", names.images.join(", ")));
            lines.push(format!("  scalars: {}", names.scalars.join(", ")));
            lines.push(format!("  guards: {}", names.guards.join("; ")));
            for variant in &version.variants {
                let bits =
                    Vec::from_iter(variant.depths.iter().map(|it| it.int().bits.to_string()));
                lines.push(match bits.is_empty() {
                    true => "  passes:".to_owned(),
                    false => format!("  passes for {}-bit images:", bits.join("/")),
                });
                lines.extend(variant.schedule.lines.iter().map(|it| format!("    {it}")));
            }
        }
    }
    lines
        .iter()
        .map(|it| format!("{}\n", it.trim_end()))
        .collect()
}
