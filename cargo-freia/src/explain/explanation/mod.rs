//! The compiler's findings, placed in the user's files and put into words and pictures.

mod c_files;
mod crates;
mod dot;
mod frame;
mod json;
mod listing;
mod mapping;
mod page;
mod scratch;
mod text;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use freia_build::internal::{
    BuildSummary, CompiledVariant, CompiledVersion, Findings, Recipe, RegionTotals, TargetName,
};
use freia_graph::Span;
use freia_graph::words::counted;
use freia_regions::region::{Reason, Refusal};

use crate::source_map::{Location, Original, Originals};
use frame::FrameCost;
use scratch::Scratch;

/// What is done to the C of some builds, and what is left alone.
#[derive(Default)]
pub struct Explanation {
    builds: Vec<ExplainedBuild>,
    /// The totals of the build that is being added.
    current: RegionTotals,
    regions: Vec<ExplainedRegion>,
    left_alone: Vec<ExplainedCall>,
    originals: Rc<Originals>,
}

struct ExplainedBuild {
    package: Option<String>,
    target: TargetName,
    files: usize,
    summary: RegionTotals,
    /// Its part of the explanation's lists.
    regions: Range<usize>,
    left_alone: Range<usize>,
    frame: Option<FrameCost>,
    scratch: Option<Scratch>,
}

struct ExplainedRegion {
    /// Counted from 1, over all builds.
    number: usize,
    function: String,
    at: Location,
    is_shortcut: bool,
    /// Each name with its definition.
    macros: Vec<(String, String)>,
    operations_before: usize,
    operations_after: usize,
    versions: Vec<CompiledVersion>,
    /// Where the graphs' operations were called.
    calls: HashMap<Span, Location>,
    cut: Option<Cause>,
    remarks: Vec<Cause>,
    scratch: Option<Scratch>,
}

struct ExplainedCall {
    function: String,
    /// Whether this is all of the function, which could not be read, and not one call.
    is_function: bool,
    at: Location,
    cause: Cause,
}

struct Cause {
    code: &'static str,
    message: String,
    help: &'static str,
    at: Location,
}

impl Explanation {
    /// Analyses the files of one build, exactly as compiling them would.
    ///
    /// # Errors
    ///
    /// If the C does not compile, or cannot be analysed at all.
    pub fn add(&mut self, package: Option<&str>, recipe: &Recipe) -> Result<()> {
        let (regions, left_alone) = (self.regions.len(), self.left_alone.len());
        self.add_c_files(recipe)?;
        let marked_files = self.add_crates(recipe)?;

        self.builds.push(ExplainedBuild {
            package: package.map(str::to_owned),
            target: recipe.config.target,
            files: recipe.sources.len() + marked_files,
            summary: std::mem::take(&mut self.current),
            regions: regions..self.regions.len(),
            left_alone: left_alone..self.left_alone.len(),
            frame: None,
            scratch: None,
        });
        Ok(())
    }

    fn record(
        &mut self,
        findings: Findings,
        locate: &dyn Fn(Span) -> Location,
        macros: &dyn Fn(Span) -> Vec<(String, String)>,
        describe: fn(&Reason) -> (&'static str, String, &'static str),
    ) {
        let cause = |refusal: &Refusal| {
            let (code, message, help) = describe(&refusal.reason);
            let at = locate(refusal.at);
            Cause {
                code,
                message,
                help,
                at,
            }
        };
        for region in findings.regions {
            self.current.add(&region);
            let variants = region.versions.iter().flat_map(|it| &it.variants);
            let graphs = variants.flat_map(|variant| [&variant.before, &variant.after]);
            let calls = graphs.flat_map(|graph| graph.ids().filter_map(|id| graph[id].origin));
            self.regions.push(ExplainedRegion {
                number: self.regions.len() + 1,
                at: locate(region.span),
                is_shortcut: region.is_shortcut,
                macros: macros(region.span),
                operations_before: region.operations_before(),
                operations_after: region.operations_after(),
                calls: calls.map(|call| (call, locate(call))).collect(),
                cut: region.cut.as_ref().map(cause),
                remarks: region.remarks.iter().map(cause).collect(),
                function: region.function,
                versions: region.versions,
                scratch: None,
            });
        }
        let left_alone = findings.left_alone.into_iter().map(|mut left| {
            // The statements around a lone call say nothing more than the call does.
            if left.why.reason == Reason::Alone {
                left.why.at = left.span;
            }
            ExplainedCall {
                at: locate(left.span),
                cause: cause(&left.why),
                is_function: matches!(
                    left.why.reason,
                    Reason::Unparsed
                        | Reason::ParseError(_)
                        | Reason::TooDeep
                        | Reason::Unmarked
                        | Reason::Worded(
                            "unknown-version"
                                | "no-headers"
                                | "unsupported-target"
                                | "other-library",
                            ..
                        )
                        | Reason::UnsupportedFunction(_)
                ),
                function: left.function,
            }
        });
        self.left_alone.extend(left_alone);
    }

    /// Merges equal remarks and counts them. A macro may hold many calls, and a header may be read
    /// many times.
    fn distinct_left_alone(&self) -> Vec<(&ExplainedCall, usize)> {
        let mut distinct: Vec<(&ExplainedCall, usize)> = Vec::new();
        let mut numbers = HashMap::new();
        for left in &self.left_alone {
            let key = (left.at.key(), left.cause.at.key(), &left.cause.message);
            let number = *numbers.entry(key).or_insert(distinct.len());
            match distinct.get_mut(number) {
                Some((_, count)) => *count += 1,
                None => distinct.push((left, 1)),
            }
        }
        distinct
    }
}

impl ExplainedBuild {
    fn headline(&self) -> String {
        let report = BuildSummary::new(self.target, self.files, self.summary);
        let package = self.package.iter().map(|name| format!("{name}: "));
        let left_alone = match self.left_alone.len() {
            0 if self.summary.regions == 0 => String::new(),
            0 => "; no call left alone".to_owned(),
            count => format!("; {} left alone", counted(count, "call")),
        };
        format!("{}{report}{left_alone}", String::from_iter(package))
    }
}

impl ExplainedRegion {
    /// The graphs of all versions, each with what tells it from the others.
    fn variants(&self) -> impl Iterator<Item = (Vec<String>, &CompiledVersion, &CompiledVariant)> {
        let versions = self.versions.iter().zip(1..);
        versions.flat_map(move |(version, number)| {
            version.variants.iter().map(move |variant| {
                let version_name = (self.versions.len() > 1).then(|| format!("version {number}"));
                let depths = (version.variants.len() > 1).then(|| depths(variant));
                (
                    version_name.into_iter().chain(depths).collect(),
                    version,
                    variant,
                )
            })
        })
    }
}

impl ExplainedCall {
    /// `count` is how many calls the remark stands for.
    fn title(&self, count: usize) -> String {
        let calls = match count {
            _ if self.is_function => "all calls".to_owned(),
            1 => "call".to_owned(),
            _ => counted(count, "call"),
        };
        format!("{calls} left alone in `{}`", self.function)
    }
}

impl Location {
    fn key(&self) -> (*const Original, usize, usize) {
        (Rc::as_ptr(&self.file), self.range.start, self.range.end)
    }

    fn path(&self) -> String {
        self.file.path.display().to_string()
    }

    fn first_line(&self) -> usize {
        self.file.line_of(self.range.start)
    }

    fn last_line(&self) -> usize {
        self.file.line_of(self.range.end)
    }
}

/// As in `8-bit`, or `8/16-bit` for two groups of images.
fn depths(variant: &CompiledVariant) -> String {
    let bits = variant.depths.iter().map(|it| it.int().bits.to_string());
    format!("{}-bit", Vec::from_iter(bits).join("/"))
}

/// A version's interface, as lists under headings. Empty lists are left out.
fn interface(version: &CompiledVersion) -> Vec<(&'static str, Vec<String>)> {
    let names = &version.interface;
    let lists = [
        ("images", names.images.clone()),
        ("scalars", names.scalars.clone()),
        ("outputs", outputs(version)),
        ("guards", names.guards.clone()),
    ];
    let lists = lists.into_iter();
    lists.filter(|(_, list)| !list.is_empty()).collect()
}

/// The images that get new pixels, then the variables that get new values.
fn outputs(version: &CompiledVersion) -> Vec<String> {
    let names = &version.interface;
    let stores = version
        .variants
        .iter()
        .take(1)
        .flat_map(|it| &it.before.stores);
    let stored = stores.map(|store| &names.images[store.image]);
    let mut outputs: Vec<String> = stored.cloned().collect();
    let variables = names.outputs.iter().filter(|name| !outputs.contains(name));
    outputs.extend(variables.cloned().collect::<Vec<_>>());
    outputs
}

fn rules(variant: &CompiledVariant) -> Vec<String> {
    let fired = variant.rewrites.iter().map(|(rule, count)| match count {
        1 => rule.to_owned(),
        _ => format!("{rule} ×{count}"),
    });
    fired.collect()
}

/// Shows the characters that would steer a terminal or break a file's syntax.
fn printable(text: &str) -> String {
    let shown = text.chars().map(|c| match c.is_control() {
        true => char::from_u32(0x2400 + u32::from(c)).filter(|_| c < ' '),
        false => Some(c),
    });
    shown
        .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}
