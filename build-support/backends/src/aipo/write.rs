//! A plan as a C function, and as lines for a user to read.

use std::collections::BTreeSet;

use super::calls::{self, checked, value, variable};
use super::overlap::Hazards;
use super::plan::CallPlan;
use super::step::{DeviceCall, ImagePlace, RoutineStep};
use crate::ImagePassing;
use crate::lines::Lines;
use crate::scalar::{self, c_type};
use freia_graph::simplify::operation_count;
use freia_graph::{Extent, Graph, Id, ImageType, Op};

pub(super) fn routine(
    name: &str,
    plan: &CallPlan,
    hazards: &Hazards,
    widest: Option<usize>,
) -> String {
    let graph = &plan.graph;
    let temporaries = plan.temporaries.len() + hazards.len();
    let destroy = format!("aipo_destroy(t, {temporaries});");
    let mut body = Lines::default();

    body.line("(void)image, (void)scalar, (void)result;");
    if let Some(widest) = widest {
        let extents = graph
            .ids()
            .filter_map(|id| Some(graph[id].ty.image()?.extent.0));
        for like in BTreeSet::from_iter(extents) {
            body.line(format!("if (image[{like}]->widthWa > {widest})"));
            body.line("    return false;");
        }
    }
    for image in BTreeSet::from_iter(plan.steps.iter().flat_map(RoutineStep::inputs)) {
        body.line(format!("const freia_data2d *in{image} = image[{image}];"));
    }
    if temporaries > 0 {
        body.line(format!("freia_data2d *t[{temporaries}] = {{NULL}};"));
        body.line("bool ready = true;");
        let saves = create_temporaries(&mut body, plan, hazards);
        body.lines(["if (!ready) {", &destroy, "return false;", "}"]);
        body.lines(saves);
    }
    for step in &plan.steps {
        body.lines(statements(graph, step));
    }
    for (at, &id) in graph.results.iter().enumerate() {
        body.line(format!("result[{at}] = (int64_t){};", value(graph, id)));
    }
    let destroy = (temporaries > 0).then_some(destroy);
    body.lines(&destroy);
    body.line("return true;");
    if plan
        .steps
        .iter()
        .any(|it| !it.read().is_empty() || !it.written().is_empty())
    {
        body.text += "failed:\n";
        body.lines(destroy);
        body.line("return false;");
    }
    format!(
        "\n{}\n{{\n{}}}\n",
        ImagePassing::Native.signature(name),
        body.text
    )
}

/// Writes the routine `name`. It evaluates `run`, and restores its inputs if that is false.
pub(crate) fn recoverable(name: &str, run: &str, plan: &CallPlan) -> String {
    let outputs = BTreeSet::from_iter(plan.steps.iter().flat_map(RoutineStep::outputs));
    // A loop may read an input where it writes it, so that no step names it.
    let inputs = BTreeSet::from_iter(inputs(&plan.graph).map(|(input, _)| input));
    let mut body = Lines::default();
    if outputs.is_empty() {
        body.line(format!("return {run};"));
    } else {
        body.line("aipo_output outputs[] = {");
        for output in &outputs {
            let overlaps =
                |input| format!("freia_overlap(image[{input}], image[{output}]) != FREIA_APART");
            let test = match inputs.contains(output) || inputs.is_empty() {
                true => inputs.contains(output).to_string(),
                false => Vec::from_iter(inputs.iter().map(overlaps)).join(" || "),
            };
            body.line(format!("{{{output}, {test}, NULL}},"));
        }
        let all = format!("outputs, {}, image", outputs.len());
        body.line("};");
        body.line(format!("const bool ran = aipo_back_up({all}) && {run};"));
        body.line(format!("return aipo_finish(ran, {all});"));
    }
    let signature = ImagePassing::Native.signature(name);
    format!("\n{signature}\n{{\n{}}}\n", body.text)
}

fn device_call(graph: &Graph, call: &DeviceCall) -> Vec<String> {
    let images = call.outputs.iter().chain(&call.inputs).map(image);
    let scalars = call.scalars.iter().map(|&id| value(graph, id));
    let results = call.measures.iter().map(|&id| format!("&{}", variable(id)));
    let arguments = Vec::from_iter(images.chain(scalars).chain(results)).join(", ");
    let declare = |&id: &Id| format!("{} {};", c_type(graph.int(id)), variable(id));
    let run = checked(format!("pass{}({arguments})", call.function));
    call.measures.iter().map(declare).chain([run]).collect()
}

fn inputs(graph: &Graph) -> impl Iterator<Item = (usize, ImageType)> + '_ {
    graph.ids().filter_map(|id| match graph[id].op {
        Op::Input(image) => Some((image, graph[id].ty.image()?)),
        _ => None,
    })
}

/// Returns the lines that save inputs, which must wait until all temporaries exist.
fn create_temporaries(body: &mut Lines, plan: &CallPlan, hazards: &Hazards) -> Vec<String> {
    let create = |at: usize, ty: ImageType| {
        let (bits, like) = (ty.depth.int().bits, ty.extent.0);
        format!("ready = ready && (t[{at}] = aipo_create({bits}, image[{like}])) != NULL;")
    };
    for (at, &ty) in plan.temporaries.iter().enumerate() {
        body.line(create(at, ty));
    }
    let at_risk = inputs(&plan.graph).filter(|(input, _)| hazards.contains_key(input));
    let mut saves = Vec::new();
    for (at, (input, ty)) in (plan.temporaries.len()..).zip(at_risk) {
        let outputs = &hazards[&input];
        let overlaps = |output| format!("freia_overlap(in{input}, image[{output}]) != FREIA_APART");
        if outputs.contains(&input) {
            body.line(create(at, ty));
        } else {
            let tests: Vec<String> = outputs.iter().map(overlaps).collect();
            body.line(format!("if ({})", tests.join(" || ")));
            body.line(format!("    {}", create(at, ty)));
        }
        saves.extend([
            format!("if (t[{at}]) {{"),
            checked(format!("freia_aipo_copy(t[{at}], in{input})")),
            format!("in{input} = t[{at}];"),
            "}".to_owned(),
        ]);
    }
    saves
}

fn image(place: &ImagePlace) -> String {
    match place {
        ImagePlace::Input(image) => format!("in{image}"),
        ImagePlace::Output(image) => format!("image[{image}]"),
        ImagePlace::Temporary(temporary) => format!("t[{temporary}]"),
        ImagePlace::Pointer(pointer) => format!("slot{pointer}"),
    }
}

fn statements(graph: &Graph, step: &RoutineStep) -> Vec<String> {
    match *step {
        RoutineStep::Scalar(id) if graph.as_constant(id).is_some() => vec![],
        RoutineStep::Scalar(id) => {
            let (ty, value) = (graph.int(id), scalar::definition(graph, id, &variable));
            vec![format!("const {} {} = {value};", c_type(ty), variable(id))]
        }
        RoutineStep::Area(id, Extent(like)) => vec![format!(
            "const int64_t {} = (int64_t)image[{like}]->widthWa * image[{like}]->heightWa;",
            variable(id)
        )],
        RoutineStep::Device(ref call) => device_call(graph, call),
        RoutineStep::Call {
            node,
            out,
            ref operands,
        } => {
            let operands: Vec<String> = operands.iter().map(image).collect();
            match out {
                Some(out) => calls::image_operation(graph, node, &image(&out), &operands),
                None => calls::measure(graph, node, &operands),
            }
        }
        RoutineStep::Copy { to, from } => {
            let [to, from] = [to, from].map(|it| image(&it));
            vec![checked(format!("freia_aipo_copy({to}, {from})"))]
        }
        RoutineStep::Cast { to, from } => {
            let [to, from] = [to, from].map(|it| image(&it));
            vec![checked(format!("freia_aipo_cast({to}, {from})"))]
        }
        RoutineStep::Borrow { pointer, from, .. } => {
            vec![format!(
                "const freia_data2d *slot{pointer} = {};",
                image(&from)
            )]
        }
        RoutineStep::Advance { pointer, home } => {
            vec![format!("slot{pointer} = {};", image(&home))]
        }
        RoutineStep::Settle { pointer, home, .. } => {
            let home = image(&home);
            let copy = checked(format!("freia_aipo_copy({home}, slot{pointer})"));
            vec![
                format!("if (slot{pointer} != {home})"),
                format!("    {copy}"),
            ]
        }
        RoutineStep::Verify(at) => vec![
            format!("if (!(result[{at}] = {}))", value(graph, graph.results[at])),
            "    goto failed;".to_owned(),
        ],
        RoutineStep::Swap(a, b) => vec![format!("aipo_swap(&t[{a}], &t[{b}]);")],
        RoutineStep::Enter(id) => {
            let declare = |(slot, first, _)| {
                format!(
                    "{} {slot} = {};",
                    c_type(graph.int(first)),
                    value(graph, first)
                )
            };
            let head = format!("while ({}) {{", scalar::condition(graph, id));
            let slots = scalar::slots(graph, id).into_iter();
            slots.map(declare).chain([head]).collect()
        }
        RoutineStep::Repeat(id) => {
            let assign = |(slot, _, next)| format!("{slot} = {};", value(graph, next));
            let slots = scalar::slots(graph, id).into_iter();
            slots.map(assign).chain(["}".to_owned()]).collect()
        }
    }
}

pub(super) fn schedule(plan: &CallPlan, hazards: &Hazards) -> Vec<String> {
    let is_copy = |step: &&RoutineStep| matches!(step, RoutineStep::Copy { .. });
    let calls = operation_count(&plan.graph) + plan.steps.iter().filter(is_copy).count();
    let mut lines = vec![
        format!("library calls: {calls}"),
        format!("temporary images: {}", plan.temporaries.len()),
    ];
    lines.extend(hazards.iter().map(|(input, outputs)| {
        if outputs.contains(input) {
            return format!("image {input} is copied first: it is overwritten while still needed");
        }
        let outputs: Vec<String> = outputs.iter().map(usize::to_string).collect();
        let outputs = outputs.join(" or ");
        format!("image {input} is copied first if it overlaps image {outputs}")
    }));
    lines
}
