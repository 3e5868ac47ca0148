//! What one frame costs on a simulated accelerator, over all the regions of a build.

mod report;
mod values;

use std::collections::BTreeSet;
use std::path::Path;

use freia_backends::estimate::{DeviceWork, Estimate};
use freia_backends::mapping::{FrameSize, Mapping};
use freia_build::internal::{CompiledVariant, CompiledVersion};
use freia_graph::{Span, suggest};

use super::{ExplainedBuild, ExplainedRegion, Explanation};
use crate::explain::scenario::Scenario;
use crate::options::UsageError;
use crate::source_map::Location;
use values::{KnownScalars, is_named};

pub(super) struct FrameCost {
    machine: &'static str,
    size: FrameSize,
    hertz: Option<f64>,
    work: DeviceWork,
    regions: Vec<RegionCost>,
    loops: Vec<OpenLoop>,
    host: Vec<HostWork>,
}

struct RegionCost {
    number: usize,
    runs: u64,
    /// Of one run.
    work: DeviceWork,
    /// Which of its graphs is counted, or why none is.
    note: String,
}

/// A loop whose further iterations are not in the totals.
struct OpenLoop {
    region: usize,
    at: Location,
    each: DeviceWork,
    /// How many iterations as written `each` stands for.
    factor: u64,
    /// The variables that give its count. There are none if it needs `--iterations`.
    variables: BTreeSet<String>,
}

struct HostWork {
    what: String,
    at: Option<Location>,
    /// `None` outside regions, where it is not known.
    runs: Option<u64>,
}

/// One of a region's graphs, with the scenario's values.
struct Candidate<'a> {
    tags: Vec<String>,
    mapping: &'a Mapping,
    scalars: KnownScalars<'a>,
    estimate: Estimate,
}

impl Explanation {
    /// Works out the cost of a frame for each build that has regions on a simulated target.
    pub fn estimate(&mut self, scenario: &Scenario) -> Result<(), UsageError> {
        self.check_names(scenario)?;
        let mut asked = Vec::new();
        let costs = (self.builds.iter()).map(|build| self.cost_of(build, scenario, &mut asked));
        let costs = costs.collect::<Result<Vec<_>, _>>()?;
        check_loops(scenario, &asked)?;
        for (build, cost) in self.builds.iter_mut().zip(costs) {
            build.frame = cost;
        }
        Ok(())
    }

    /// Refuses an option that has nothing to apply to, since it is probably misspelt.
    fn check_names(&self, scenario: &Scenario) -> Result<(), UsageError> {
        let is_simulated = self.builds.iter().any(|build| build.target.is_simulated());
        if let (Some(option), false) = (scenario.option_for_simulators(), is_simulated) {
            return Err(UsageError(format!(
                "`{option}` is for a simulated target: add `--target` with spoc, terapix, mppa or sigmac"
            )));
        }
        let versions = self.regions.iter().flat_map(|region| &region.versions);
        let variables = versions.flat_map(|it| it.interface.values.variables.iter().flatten());
        let variables = Vec::from_iter(variables);
        for (name, _) in &scenario.values {
            if !variables.iter().any(|variable| is_named(variable, name)) {
                let known = BTreeSet::from_iter(variables.iter().map(|it| it.name.as_str()));
                let hint = suggest::hint(name, known.iter().copied());
                let known = listed(known, "they read none");
                let refusal =
                    format!("`--set`: no region reads `{name}` at run time{hint} {known}");
                return Err(UsageError(refusal));
            }
        }
        let regions = self.regions.len();
        match (scenario.runs.iter()).find(|(region, _)| !(1..=regions).contains(region)) {
            Some((region, _)) => Err(UsageError(format!(
                "`--runs`: there is no region {region} among the {regions}"
            ))),
            None => Ok(()),
        }
    }

    fn cost_of(
        &self,
        build: &ExplainedBuild,
        scenario: &Scenario,
        asked: &mut Vec<Location>,
    ) -> Result<Option<FrameCost>, UsageError> {
        let regions = &self.regions[build.regions.clone()];
        let mut variants = regions.iter().flat_map(ExplainedRegion::variants);
        let Some(mapping) = variants.find_map(|(.., it)| it.schedule.mapping.as_ref()) else {
            return Ok(None);
        };
        let mut cost = FrameCost {
            machine: mapping.machine,
            size: scenario.frame,
            hertz: scenario.hertz,
            work: DeviceWork::default(),
            regions: vec![],
            loops: vec![],
            host: vec![],
        };
        let candidates = regions.iter().map(|region| region.candidates(scenario));
        let candidates = candidates.collect::<Result<Vec<_>, _>>()?;
        let given_runs = |region: &ExplainedRegion| {
            let given = scenario.runs.iter().rfind(|it| it.0 == region.number);
            given.map(|&(_, runs)| runs)
        };
        for (region, own) in regions.iter().zip(&candidates) {
            let spans = own.iter().flat_map(|it| &it.estimate.asked);
            asked.extend(spans.map(|&span| region.place_of(Some(span)).clone()));
            let mut others = regions.iter().zip(&candidates);
            let outer = others.find(|(other, theirs)| {
                !theirs.is_empty() && given_runs(other) != Some(0) && other.includes(region)
            });
            match (given_runs(region), outer) {
                (None, Some((outer, _))) => {
                    cost.skip(region, format!("region {} does its work", outer.number));
                }
                (runs, _) => cost.add(region, own, runs.unwrap_or(1)),
            }
        }
        for left in &self.left_alone[build.left_alone.clone()] {
            cost.host.push(HostWork {
                what: left.title(1),
                at: Some(left.at.clone()),
                runs: None,
            });
        }
        Ok(Some(cost))
    }
}

/// Refuses a count for a line that has no loop in need of one.
fn check_loops(scenario: &Scenario, asked: &[Location]) -> Result<(), UsageError> {
    for given in &scenario.iterations {
        if let Some((_, line)) = given.place
            && !asked.iter().any(|at| given.names(at.file_and_line()))
        {
            let known = BTreeSet::from_iter(asked.iter().map(Location::short));
            let known = listed(known.iter().map(String::as_str), "there are none");
            return Err(UsageError(format!(
                "`--iterations`: no loop that depends on the pixels starts its calls on line {line} of that file; {known}"
            )));
        }
    }
    Ok(())
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>, if_none: &str) -> String {
    match Vec::from_iter(names).join("`, `") {
        names if names.is_empty() => if_none.to_owned(),
        names => format!("there are `{names}`"),
    }
}

impl FrameCost {
    fn skip(&mut self, region: &ExplainedRegion, note: String) {
        self.regions.push(RegionCost {
            number: region.number,
            runs: 0,
            work: DeviceWork::default(),
            note,
        });
    }

    /// Counts the costliest of the graphs that may run.
    fn add(&mut self, region: &ExplainedRegion, candidates: &[Candidate], runs: u64) {
        let costliest = candidates
            .iter()
            .rev()
            .max_by_key(|it| it.estimate.work.cycles);
        let widest = costliest.and_then(|it| it.mapping.timeline.widest);
        let too_wide = widest.filter(|&widest| self.size.0 > widest);
        let (Some(chosen), None) = (costliest, too_wide) else {
            let why = match too_wide {
                Some(widest) => format!("{} takes images up to {widest} wide", self.machine),
                None => "with these values no version's guards hold".to_owned(),
            };
            self.host.extend((runs > 0).then(|| HostWork {
                what: format!("all of region {}: {why}", region.number),
                at: Some(region.at.clone()),
                runs: Some(runs),
            }));
            return self.skip(region, "it runs as written".to_owned());
        };
        let Estimate { work, .. } = chosen.estimate;
        let mut notes = chosen.tags.clone();
        if chosen.estimate.is_general {
            notes.push("the plan for unusual values".to_owned());
        }
        if candidates.iter().any(|it| it.estimate.work != work) {
            notes.push(format!("the costliest of {}", candidates.len()));
        }
        self.regions.push(RegionCost {
            number: region.number,
            runs,
            work,
            note: notes.join(", "),
        });
        if runs == 0 {
            return;
        }
        self.work.add(work, runs);
        for open in chosen.estimate.uncounted.values() {
            let mut each = DeviceWork::default();
            each.add(open.each, runs);
            self.loops.push(OpenLoop {
                region: region.number,
                at: region.place_of(open.origin).clone(),
                each,
                factor: open.factor,
                variables: chosen.scalars.missing(&open.parameters),
            });
        }
        for (call, times) in &chosen.estimate.host {
            self.host.push(HostWork {
                what: call.describe(),
                at: call.origin.map(|_| region.place_of(call.origin).clone()),
                runs: Some(times.saturating_mul(runs)),
            });
        }
    }
}

impl ExplainedRegion {
    fn place_of(&self, origin: Option<Span>) -> &Location {
        origin
            .and_then(|it| self.calls.get(&it))
            .unwrap_or(&self.at)
    }

    /// Whether it does the work of `other` too: it is a shortcut around it, or follows a call of its
    /// function.
    fn includes(&self, other: &ExplainedRegion) -> bool {
        let is_called = || self.calls.values().any(|call| other.at.holds(call));
        match (self.at.holds(&other.at), other.at.holds(&self.at)) {
            (true, true) => self.number < other.number && self.is_shortcut,
            (around, inside) => !inside && (around && self.is_shortcut || !around && is_called()),
        }
    }

    /// The graphs that the scenario does not rule out.
    fn candidates(&self, scenario: &Scenario) -> Result<Vec<Candidate<'_>>, UsageError> {
        let count = |origin| scenario.count_at(Some(self.place_of(origin).file_and_line()));
        let mut found = Vec::new();
        for (tags, version, variant) in self.variants() {
            let known = |sized| KnownScalars::new(&version.interface.values, scenario, sized);
            let (unsized_, scalars) = (known(false)?, known(true)?);
            if let Some(mapping) = &variant.schedule.mapping
                && !unsized_.fails_a_guard()
                && has_depths(version, variant, scenario)
            {
                found.push(Candidate {
                    estimate: mapping.estimate(&scalars.arguments(), &count),
                    tags,
                    mapping,
                    scalars,
                });
            }
        }
        // An image may be a window of a size of its own, so the frame's size only breaks ties.
        if found.iter().any(|it| !it.scalars.fails_a_guard()) {
            found.retain(|it| !it.scalars.fails_a_guard());
        }
        Ok(found)
    }
}

/// Whether `--depth` allows a variant. It says nothing of a version that has none of those depths.
fn has_depths(version: &CompiledVersion, variant: &CompiledVariant, scenario: &Scenario) -> bool {
    let Some(wanted) = &scenario.depths else {
        return true;
    };
    let fits = |variant: &CompiledVariant| {
        let mut bits = variant.depths.iter().map(|it| u32::from(it.int().bits));
        match wanted[..] {
            [only] => bits.all(|it| it == only),
            _ => bits.eq(wanted.iter().copied()),
        }
    };
    fits(variant) || !version.variants.iter().any(fits)
}

impl Location {
    fn file_and_line(&self) -> (&Path, usize) {
        (&self.file.path, self.first_line())
    }

    /// As in `main.c:12`.
    fn short(&self) -> String {
        let name = self.file.path.file_name().unwrap_or_default();
        format!("{}:{}", name.display(), self.first_line())
    }

    fn holds(&self, other: &Location) -> bool {
        let ((file, start, end), (theirs, from, to)) = (self.key(), other.key());
        file == theirs && start <= from && to <= end
    }
}
