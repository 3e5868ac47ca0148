//! Writes a routine as up to three specialisations, of which the first that applies runs.
//!
//! | Specialisation | Applies if |
//! |---|---|
//! | 1 | all images have one size, so that independent chains can share a pass, and as below |
//! | 2 | numbers and elements have their usual values, and no loop has run past its end |
//! | 3 | always |
//!
//! A specialisation is written only if it costs less than the next.

use super::baseline::add_cheaper;
use super::guards;
use super::plan::PieceMapper;
use super::tuning::{PlannedGraph, plan};
use super::write::DeviceFile;
use crate::lines::Lines;
use crate::mapping::Mapping;
use crate::{ImagePassing, Routine};

struct Specialisation<'a> {
    planned: PlannedGraph<'a>,
    /// In C.
    conditions: Vec<String>,
}

/// Returns the mapping of the first specialisation, and remarks on the others.
pub(super) fn add(file: &mut DeviceFile, routine: &Routine) -> (Mapping, Vec<String>) {
    let mapper = &PieceMapper::new(file.device, &routine.sources);
    let (mut graph, mut body) = (&routine.graph, Lines::default());
    let mut usual = Specialisation {
        planned: plan(mapper, graph, true),
        conditions: vec![],
    };
    let mut others = Vec::new();
    let narrowed = guards::narrow(graph, &*file.device.machine);
    if let Some(narrowed) = &narrowed {
        let planned = plan(mapper, &narrowed.graph, true);
        if planned.cost() < usual.planned.cost() {
            let (lines, guard) = narrowed.guard_in_c();
            body.lines(lines);
            (graph, usual.planned, usual.conditions) = (&narrowed.graph, planned, vec![guard]);
        }
    }
    let is_narrowed = !usual.conditions.is_empty();
    if usual.planned.speculates || is_narrowed {
        let general = Specialisation {
            planned: plan(mapper, &routine.graph, false),
            conditions: vec![],
        };
        let when = match is_narrowed {
            true => "for an unusual number or structuring element",
            false => "if a loop ends before its image has settled",
        };
        others.push((general, when));
    }
    if let Some((merged, condition)) = guards::with_one_size(graph) {
        let planned = plan(mapper, &merged, usual.planned.speculates);
        if planned.cost() < usual.planned.cost() {
            let conditions = [usual.conditions.clone(), vec![condition]].concat();
            let merged = Specialisation {
                planned,
                conditions,
            };
            let separate = std::mem::replace(&mut usual, merged);
            others.insert(0, (separate, "for images of unlike sizes"));
        }
    }
    if others.is_empty() {
        let (mapping, remark) = add_cheaper(file, routine, usual.planned);
        return (mapping, Vec::from_iter(remark));
    }

    let mut numbers = 1..;
    let mut add = |specialisation: Specialisation| {
        let number = numbers.next().unwrap_or_default();
        let renamed = routine.renamed(&format!("specialisation{number}"));
        call(&mut body, &renamed, &specialisation);
        add_cheaper(file, &renamed, specialisation.planned)
    };
    let (mut mapping, remark) = add(usual);
    let (mut remarks, mut last) = (Vec::from_iter(remark), None);
    for (specialisation, when) in others {
        let other = last.insert(add(specialisation).0);
        remarks.push(format!("or, {when}: {}", other.headline()));
    }
    mapping.timeline.general = narrowed.filter(|_| is_narrowed).zip(last).map(Box::new);
    let signature = ImagePassing::Native.signature(&routine.name);
    file.text += &format!("\n{signature}\n{{\n{}}}\n", body.text);
    (mapping, remarks)
}

/// Writes the statements that return what a specialisation does, if it applies.
fn call(body: &mut Lines, routine: &Routine, specialisation: &Specialisation) {
    let run = |results: &str| format!("{}(image, scalar, {results})", routine.name);
    let condition = specialisation.conditions.join(" && ");
    match (condition.is_empty(), specialisation.planned.speculates) {
        (true, false) => return body.line(format!("return {};", run("result"))),
        (true, true) => body.line("{"),
        _ => body.line(format!("if ({condition}) {{")),
    }
    if specialisation.planned.speculates {
        let count = routine.graph.results.len();
        body.line(
            "/* The last result is 0 if a loop ran past its end. The inputs are then restored. */",
        );
        body.line(format!("int64_t found[] = {{[{count}] = 1}};"));
        body.line(format!("const bool ran = {};", run("found")));
        body.lines((0..count).map(|at| format!("result[{at}] = found[{at}];")));
        body.lines([&format!("if (found[{count}])"), "    return ran;"]);
    } else {
        body.line(format!("return {};", run("result")));
    }
    body.line("}");
}
