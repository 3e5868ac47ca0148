//! The explanation for tools. Every key here is public, and documented in `docs/explain.md`.

use freia_build::internal::{CompiledVariant, CompiledVersion};
use serde_json::{Map, Value, json};

use super::{Cause, ExplainedRegion, Explanation, Scratch, outputs};
use crate::source_map::Location;

impl Explanation {
    /// One object a line.
    pub fn json(&self) -> String {
        let left_alone = self.left_alone.iter().map(|left| {
            json!({
                "reason": "left-alone",
                "function": left.function,
                "span": span(&left.at),
                "cause": cause(&left.cause),
            })
        });
        let summaries = self.builds.iter().map(|build| {
            json!({
                "reason": "summary",
                "package": build.package,
                "target": build.target.to_string(),
                "files": build.files,
                "regions": build.summary.regions,
                "operations_before": build.summary.operations_before,
                "operations_after": build.summary.operations_after,
                "left_alone": build.left_alone.len(),
                "scratch": build.scratch.map(Scratch::json),
            })
        });
        let frames = self.builds.iter();
        let frames =
            frames.filter_map(|it| Some(it.frame.as_ref()?.for_tools(it.package.as_deref())));
        let objects = self.regions.iter().map(region);
        let objects = objects.chain(left_alone).chain(frames).chain(summaries);
        objects.map(|object| format!("{object}\n")).collect()
    }
}

fn region(region: &ExplainedRegion) -> Value {
    let macros = region.macros.iter();
    let macros = macros.map(|(name, definition)| json!({"name": name, "definition": definition}));
    json!({
        "reason": "region",
        "number": region.number,
        "function": region.function,
        "span": span(&region.at),
        "macros": Value::from_iter(macros),
        "operations_before": region.operations_before,
        "operations_after": region.operations_after,
        "versions": Value::from_iter(region.versions.iter().map(version)),
        "cut": region.cut.as_ref().map(cause),
        "remarks": Value::from_iter(region.remarks.iter().map(cause)),
        "scratch": region.scratch.map(Scratch::json),
    })
}

fn version(version: &CompiledVersion) -> Value {
    json!({
        "images": version.interface.images,
        "scalars": version.interface.scalars,
        "outputs": outputs(version),
        "guards": version.interface.guards,
        "operations_before": version.operations,
        "variants": Value::from_iter(version.variants.iter().map(variant)),
    })
}

fn variant(variant: &CompiledVariant) -> Value {
    let rules = variant.rewrites.iter();
    json!({
        "depths": Value::from_iter(variant.depths.iter().map(|depth| depth.int().bits)),
        "operations_after": variant.operations,
        "rules": Map::from_iter(rules.map(|(rule, count)| (rule.to_owned(), count.into()))),
        "schedule": variant.schedule.lines,
        "mapping": variant.schedule.mapping.as_ref().map(super::mapping::for_tools),
    })
}

fn cause(cause: &Cause) -> Value {
    json!({
        "code": cause.code,
        "message": cause.message,
        "help": cause.help,
        "span": span(&cause.at),
    })
}

/// The keys are those of rustc's spans.
pub(super) fn span(at: &Location) -> Value {
    json!({
        "file_name": at.path(),
        "byte_start": at.range.start,
        "byte_end": at.range.end,
        "line_start": at.first_line(),
        "line_end": at.last_line(),
        "column_start": at.file.column_of(at.range.start),
        "column_end": at.file.column_of(at.range.end),
        "exact": at.exact,
    })
}
