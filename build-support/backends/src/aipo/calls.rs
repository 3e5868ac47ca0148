//! Each operation as the FREIA calls that compute it.

use crate::scalar;
use freia_graph::{Freia, Graph, Id, Measure, Morph, Op, element};

/// The C variable of a scalar node.
pub(super) fn variable(id: Id) -> String {
    format!("v{}", id.index())
}

/// A scalar node as a C operand.
pub(super) fn value(graph: &Graph, id: Id) -> String {
    scalar::operand(graph, id, &variable)
}

/// A statement that makes a call, and leaves the routine if that fails.
pub(super) fn checked(call: String) -> String {
    format!("AIPO_CHECK({call});")
}

/// The statements that compute an image into `out`, from image operands of these names.
pub(super) fn image_operation(graph: &Graph, id: Id, out: &str, images: &[String]) -> Vec<String> {
    let node = &graph[id];
    let scalars = Vec::from_iter(graph.scalars(id).map(|arg| value(graph, arg)));
    let call = |function: &str, last: &[String]| {
        let operands = [&[out.to_owned()], images, last].concat().join(", ");
        checked(format!("{function}({operands})"))
    };
    let plain = |name: &str| call(&format!("freia_aipo_{name}"), &scalars);
    let name = node.op.describe().name;
    let constant = |at: usize| graph.as_constant(node.args[at]);

    vec![match node.op {
        Op::Freia(Freia::Fill) => plain("set_constant"),
        Op::Freia(Freia::Cast) if graph[node.args[0]].ty == node.ty => plain("copy"),
        Op::Freia(Freia::Replace) => plain("replace_const"),
        Op::Freia(Freia::Point(_)) if scalars.is_empty() => plain(name),
        Op::Freia(Freia::Point(_))
            if graph[node.args[0]].ty == node.ty || node.op.describe().commutative =>
        {
            plain(&format!("{name}_const"))
        }
        Op::Freia(Freia::Point(_)) => plain(&format!("const_{name}")),
        Op::Freia(Freia::Morph(_)) => match (constant(1), constant(2)) {
            (Some(element), Some(steps @ 1..)) => {
                return fixed_steps(name, element, steps, out, &images[0]);
            }
            _ => call(&format!("aipo_{name}"), &scalars),
        },
        Op::Freia(Freia::Median) => match constant(1) {
            Some(element) => call("freia_aipo_median_8c", &[kernel(element)]),
            None => call("aipo_median", &scalars),
        },
        Op::Freia(Freia::Convolve { width, height }) => call(
            "freia_aipo_convolution",
            &[
                array(scalars.clone()),
                width.to_string(),
                height.to_string(),
            ],
        ),
        Op::Reconstruct(morph) => {
            let function = match morph {
                Morph::Erode => "freia_cipo_geodesic_reconstruct_erode",
                Morph::Dilate => "freia_cipo_geodesic_reconstruct_dilate",
            };
            let known = constant(2).and_then(connexity).map(|it| it.to_string());
            let connexity = known.unwrap_or_else(|| format!("aipo_connexity({})", scalars[0]));
            call(function, &[connexity])
        }
        Op::Call(_) => {
            let (mut images, mut scalars) = (images.iter(), scalars.iter());
            let operand = |&arg: &Id| match graph[arg].ty.image() {
                Some(_) => images.next(),
                None => scalars.next(),
            };
            let operands = node.args.iter().filter_map(operand).map(String::as_str);
            checked(format!(
                "{name}({out}, {})",
                Vec::from_iter(operands).join(", ")
            ))
        }
        _ => plain(name),
    }]
}

fn fixed_steps(name: &str, element: i128, steps: i128, out: &str, source: &str) -> Vec<String> {
    let grid = if element & element::HEX == 0 { 8 } else { 6 };
    let kernel = kernel(element);
    let step = |source: &str| {
        checked(format!(
            "freia_aipo_{name}_{grid}c({out}, {source}, {kernel})"
        ))
    };
    let mut lines = vec![step(source)];
    match steps {
        1 => {}
        2 => lines.push(step(out)),
        _ => lines.extend([
            format!("for (uint32_t step = 1; step < {steps}u; step++)"),
            format!("    {}", step(out)),
        ]),
    }
    lines
}

fn connexity(element: i128) -> Option<u8> {
    match element {
        element::CONNEX_4 => Some(4),
        element::CONNEX_6 => Some(6),
        element::CONNEX_8 => Some(8),
        _ => None,
    }
}

fn kernel(element: i128) -> String {
    match connexity(element) {
        Some(connexity) => format!("freia_morpho_kernel_{connexity}c"),
        None => array((0..9).map(|bit| (element >> bit & 1).to_string()).collect()),
    }
}

fn array(entries: Vec<String>) -> String {
    format!("(const int32_t[]){{{}}}", entries.join(", "))
}

/// The measures that one `_coord` call computes together, in order and including `id`. It is empty
/// unless one of them is a position.
fn served_together(graph: &Graph, id: Id) -> Vec<Id> {
    let pair = match graph[id].op {
        Op::Freia(Freia::Measure(Measure::Min | Measure::MinAt)) => [Measure::Min, Measure::MinAt],
        Op::Freia(Freia::Measure(Measure::Max | Measure::MaxAt)) => [Measure::Max, Measure::MaxAt],
        _ => return Vec::new(),
    };
    let pair = pair.map(Freia::Measure).map(Op::Freia);
    let users = graph.users(graph[id].args[0]);
    let mut served: Vec<Id> = users.filter(|&it| pair.contains(&graph[it].op)).collect();
    served.sort_unstable();
    if !served.iter().any(|&it| graph[it].op == pair[1]) {
        served.clear();
    }
    served
}

/// The statements that define a measure's variable.
pub(super) fn measure(graph: &Graph, id: Id, images: &[String]) -> Vec<String> {
    let (images, own) = (images.join(", "), variable(id));
    let name = graph[id].op.describe().name.trim_end_matches("_at");
    let ty = scalar::c_type(graph.int(id));
    let Some(&first) = served_together(graph, id).first() else {
        return vec![
            format!("{ty} {own};"),
            checked(format!("freia_aipo_global_{name}({images}, &{own})")),
        ];
    };
    let [found, x, y] = [name, "x", "y"].map(|part| format!("{part}{}", first.index()));
    let mut lines = Vec::new();
    if id == first {
        lines.extend([
            format!("int32_t {found};"),
            format!("uint32_t {x}, {y};"),
            checked(format!(
                "freia_aipo_global_{name}_coord({images}, &{found}, &{x}, &{y})"
            )),
        ]);
    }
    lines.push(match graph[id].op {
        Op::Freia(Freia::Measure(Measure::Min | Measure::Max)) => {
            format!("const {ty} {own} = {found};")
        }
        _ => format!("const {ty} {own} = (uint64_t){y} << 32 | {x};"),
    });
    lines
}
