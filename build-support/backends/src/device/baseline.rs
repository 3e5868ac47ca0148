//! Lets a routine choose between two plans once it knows the size of its images.
//!
//! Plans are searched for on one image size. Tiles divide other sizes differently, so the plan that
//! won there may lose to the machine's baseline plan. Both plans have the same loops, and those run
//! equally often, so they are compared loop by loop.

use std::collections::{BTreeMap, BTreeSet};

use super::DeviceTarget;
use super::plan::{DevicePlan, PieceMapper};
use super::tuning::PlannedGraph;
use super::write::DeviceFile;
use crate::aipo::step::RoutineStep;
use crate::mapping::{FRAME, FrameSize, Mapping};
use crate::{ImagePassing, Routine};
use freia_graph::Id;

/// The cost of the searched plan minus that of the baseline, for the passes directly in one loop or
/// outside all loops.
#[derive(Default)]
struct CostDifference {
    /// In cycles, on images of one size.
    cycles: i128,
    /// The same for any size, as C expressions and their coefficients.
    terms: BTreeMap<String, isize>,
}

enum PlanChoice {
    Own,
    Baseline,
    /// The searched plan where this C condition holds, and the baseline elsewhere.
    OwnIf(String),
}

type CostDifferences = BTreeMap<Option<Id>, CostDifference>;

fn differences(own: &DevicePlan, baseline: &DevicePlan, frame: FrameSize) -> CostDifferences {
    let mut differences = BTreeMap::new();
    add(&mut differences, own, 1, frame);
    add(&mut differences, baseline, -1, frame);
    differences
}

fn ever_loses(differences: &CostDifferences) -> bool {
    differences.values().any(|it| it.cycles > 0)
}

fn add(differences: &mut CostDifferences, program: &DevicePlan, sign: isize, frame: FrameSize) {
    let mut loops = vec![];
    for step in &program.steps {
        match step {
            RoutineStep::Enter(node) => loops.push(*node),
            RoutineStep::Repeat(_) => loops.truncate(loops.len() - 1),
            RoutineStep::Device(call) => {
                let (mapped, number) = &program.passes[call.function];
                let pass = &mapped.passes[*number];
                let difference = differences.entry(loops.last().copied()).or_default();
                difference.cycles += sign as i128 * i128::from((pass.cost)(frame, &[]));
                let formula = pass
                    .formula
                    .clone()
                    .expect("a machine with a baseline has formulas");
                *difference.terms.entry(formula).or_default() += sign;
            }
            _ => {}
        }
    }
}

impl CostDifference {
    /// A C condition that the difference is not positive, or `None` if it is always zero.
    fn condition(&self) -> Option<String> {
        let terms = self.terms.iter().filter(|(_, count)| **count != 0);
        let term = |(formula, count): (&String, &isize)| {
            let sign = if *count < 0 { '-' } else { '+' };
            format!("\n        {sign} {} * {formula}", count.abs())
        };
        let sum = String::from_iter(terms.map(term));
        (!sum.is_empty()).then(|| format!("0 >= 0{sum}"))
    }
}

/// Chooses the searched plan only where it costs no more than the baseline, however often each loop
/// runs.
fn choose(own: &DevicePlan, baseline: &DevicePlan) -> PlanChoice {
    let differences = differences(own, baseline, FRAME);
    let conditions =
        BTreeSet::from_iter(differences.values().filter_map(CostDifference::condition));
    if ever_loses(&differences) {
        PlanChoice::Baseline
    } else if conditions.is_empty() {
        PlanChoice::Own
    } else {
        PlanChoice::OwnIf(Vec::from_iter(conditions).join("\n        && "))
    }
}

/// Writes a routine with the cheaper plan. Returns its mapping on the reported size, and a remark
/// if other sizes may run the other plan.
pub(super) fn add_cheaper(
    file: &mut DeviceFile,
    routine: &Routine,
    own: PlannedGraph,
) -> (Mapping, Option<String>) {
    let device = file.device;
    let Some(machine) = device.machine.baseline() else {
        return (file.add(routine, own), None);
    };
    let simpler = DeviceTarget { machine, ..*device };
    let baseline = PlannedGraph {
        plan: PieceMapper::new(&simpler, &routine.sources).cheapest(&own.legal, &own.unrolled),
        legal: own.legal.clone(),
        unrolled: own.unrolled.clone(),
        speculates: own.speculates,
    };
    let condition = match choose(&own.plan, &baseline.plan) {
        PlanChoice::Own => return (file.add(routine, own), None),
        PlanChoice::Baseline => return (file.add(routine, baseline), None),
        PlanChoice::OwnIf(condition) => condition,
    };
    let is_beaten = ever_loses(&differences(&own.plan, &baseline.plan, device.frame));
    let name = &routine.name;
    let own = file.add(&routine.renamed("searched"), own);
    let baseline = file.add(&routine.renamed("estimated"), baseline);
    file.text += &format!(
        "\n/* Runs the plan that takes fewer cycles on images of this size. */\n\
         {}\n{{\n    if ({condition})\n        return {name}_searched(image, scalar, result);\n    \
         return {name}_estimated(image, scalar, result);\n}}\n",
        ImagePassing::Native.signature(name)
    );
    let (chosen, other) = match is_beaten {
        true => (baseline, own),
        false => (own, baseline),
    };
    let remark = format!("or, on a size where it costs less: {}", other.headline());
    (chosen, Some(remark))
}
