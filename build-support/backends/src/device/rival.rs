//! Lets a routine choose between two plans once it knows the size of its images.
//!
//! Plans are searched for on one size. Tiles divide other sizes differently, so the plan that won
//! there may lose here. The two have the same loops, which run equally often.

use std::collections::{BTreeMap, BTreeSet};

use super::Device;
use super::legalise::Legal;
use super::plan::{Program, cheapest};
use super::write::File;
use crate::aipo::step::Step;
use crate::mapping::Mapping;
use crate::{ImagePassing, Routine};
use freia_graph::Id;

/// The passes directly in one loop, or outside all, of one plan less those of the other.
#[derive(Default)]
struct Difference {
    /// On a `mapping::FRAME`.
    cycles: i128,
    /// How many times each C expression counts.
    terms: BTreeMap<String, isize>,
}

enum Choice {
    Own,
    Rival,
    /// The own plan if this holds in C.
    OwnIf(String),
}

fn add(differences: &mut BTreeMap<Option<Id>, Difference>, program: &Program, sign: isize) {
    let mut loops = vec![];
    for step in &program.steps {
        match step {
            Step::Enter(node) => loops.push(*node),
            Step::Repeat(_) => loops.truncate(loops.len() - 1),
            Step::Device(call) => {
                let (mapped, number) = &program.passes[call.function];
                let pass = &mapped.passes[*number];
                let difference = differences.entry(loops.last().copied()).or_default();
                difference.cycles += sign as i128 * i128::from(pass.cycles);
                let formula = pass
                    .formula
                    .clone()
                    .expect("a machine with a rival has formulas");
                *difference.terms.entry(formula).or_default() += sign;
            }
            _ => {}
        }
    }
}

impl Difference {
    /// That it is not positive, unless it is always zero.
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

/// The own plan runs only where it costs no more than the rival, however often each loop runs.
fn choose(own: &Program, rival: &Program) -> Choice {
    let mut differences = BTreeMap::new();
    add(&mut differences, own, 1);
    add(&mut differences, rival, -1);
    let conditions = BTreeSet::from_iter(differences.values().filter_map(Difference::condition));
    if differences.values().any(|it| it.cycles > 0) {
        Choice::Rival
    } else if conditions.is_empty() {
        Choice::Own
    } else {
        Choice::OwnIf(Vec::from_iter(conditions).join("\n        && "))
    }
}

/// Writes a routine. Returns its mapping on a `mapping::FRAME`, and a line about any other.
pub(super) fn add_cheaper(
    file: &mut File,
    device: &Device,
    routine: &Routine,
    legal: Legal,
) -> (Mapping, Option<String>) {
    let own = cheapest(&legal, device, &routine.sources);
    let Some(machine) = device.machine.rival() else {
        return (file.add(routine, legal, own), None);
    };
    let rival = cheapest(&legal, &Device { machine, ..*device }, &routine.sources);
    let condition = match choose(&own, &rival) {
        Choice::Own => return (file.add(routine, legal, own), None),
        Choice::Rival => return (file.add(routine, legal, rival), None),
        Choice::OwnIf(condition) => condition,
    };
    let name = &routine.name;
    let mut add = |suffix: &str, program| {
        let renamed = Routine {
            name: format!("{name}_{suffix}"),
            graph: routine.graph.clone(),
            sources: routine.sources.clone(),
        };
        file.add(&renamed, legal.clone(), program)
    };
    let (own, rival) = (add("searched", own), add("estimated", rival));
    file.text += &format!(
        "\n/* Runs the plan that takes fewer cycles on images of this size. */\n\
         {}\n{{\n    if ({condition})\n        return {name}_searched(image, scalar, result);\n    \
         return {name}_estimated(image, scalar, result);\n}}\n",
        ImagePassing::Freia.signature(name)
    );
    let remark = format!("or, on a size where it costs less: {}", rival.headline());
    (own, Some(remark))
}
