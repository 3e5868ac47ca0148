//! A pass as C, and as a table of its stages.

use std::sync::Arc;

use super::dag::{SpocDag, SpocNode};
use super::route::{POC0, POC1, Route, RoutedStage, Wires};
use crate::device::{DevicePass, Piece};
use crate::mapping::PassTable;
use freia_graph::{Freia, Id, Measure, Morph, Op, Point, element};

const COLUMNS: [&str; 7] = ["poc 0", "poc 1", "alu", "mux", "th 0", "th 1", "measure"];

pub(super) fn pass(piece: &Piece, dag: &SpocDag, route: &Route, depth: usize) -> DevicePass {
    let mut lines = vec![
        "pipeline p;".to_owned(),
        format!("pipe_clear(&p, {depth});"),
    ];
    let (mut nodes, mut readings) = (vec![], vec![]);
    for (at, stage) in route.stages.iter().enumerate() {
        let mut unit = |value: Option<SpocNode>, statement: &dyn Fn(Id) -> String| {
            let id = value.map(Id::new)?;
            nodes.push(id);
            Some(format!("{}\n{}", piece.comment(id), statement(id)))
        };
        for side in 0..2 {
            lines.extend(unit(stage.pocs[side], &|id| poc(piece, id, at, side)));
        }
        lines.extend(unit(stage.alu, &|id| {
            alu(piece, dag, id, at, stage.alu_side)
        }));
        if let Some(sources) = crossed(stage) {
            let [one, other] = sources.map(|it| ["FROM_POC0", "FROM_ALU", "FROM_POC1"][it]);
            lines.push(format!("pipe_route(&p, {at}, {one}, {other});"));
        }
        for side in 0..2 {
            lines.extend(unit(stage.thresholds[side], &|id| {
                threshold(piece, id, at, side)
            }));
            for &measure in &stage.measures[side] {
                readings.extend(unit(Some(measure), &|id| reading(piece, id, at, side)));
            }
        }
    }
    let images = [names("out", route.outputs), names("in", route.inputs)].concat();
    lines.push(format!("status |= pipe_run(&p, {});", images.join(", ")));
    if !readings.is_empty() {
        lines.push("if (status || (status = pipe_measure(&p)))\n    return status;".to_owned());
        lines.append(&mut readings);
    }
    let ids = |wires: Wires| {
        let mut ids = Vec::from_iter(wires.into_iter().flatten().map(Id::new));
        ids.dedup();
        ids
    };
    DevicePass {
        resident: None,
        formula: None,
        inputs: ids(route.inputs),
        outputs: ids(route.outputs),
        nodes,
        code: lines.join("\n"),
        cost: Arc::new(move |(width, height), _| {
            let (width, height) = (width as u64, height as u64);
            width * height + depth as u64 * (width + 1)
        }),
        layout: PassTable {
            summary: format!("{} of {depth} stages", route.stages.len()),
            row_name: "stage",
            columns: COLUMNS.to_vec(),
            rows: route.stages.iter().map(|stage| row(piece, stage)).collect(),
        },
    }
}

/// The parameter for each side. One image may be on both.
fn names(prefix: &str, wires: Wires) -> [String; 2] {
    let second = usize::from(wires[0].is_some() && wires[0] != wires[1]);
    [(wires[0], 0), (wires[1], second)].map(|(wire, number)| match wire {
        Some(_) => format!("{prefix}{number}"),
        None => "NULL".to_owned(),
    })
}

/// What the muxes choose, unless both sides go straight on.
fn crossed(stage: &RoutedStage) -> Option<[usize; 2]> {
    let sources = [stage.from[0].unwrap_or(POC0), stage.from[1].unwrap_or(POC1)];
    (sources != [POC0, POC1]).then_some(sources)
}

fn poc(piece: &Piece, id: Id, stage: usize, side: usize) -> String {
    const SQUARE: &str = "SPOC_POC_8_CONNEX";
    const HEXAGONAL: &str = "SPOC_POC_6_CONNEX";
    let node = &piece.graph[id];
    let (op, grid, kernel) = match node.op {
        Op::Freia(Freia::Convolve { width, height }) => {
            ("CONV", SQUARE.to_owned(), piece.square(id, width, height))
        }
        op => {
            let bits = piece.scalar(node.args[1]);
            let grid = match piece.graph.as_constant(node.args[1]) {
                Some(bits) if bits & element::HEX == 0 => SQUARE.to_owned(),
                Some(_) => HEXAGONAL.to_owned(),
                None => format!("{bits} & AIPO_HEX ? {HEXAGONAL} : {SQUARE}"),
            };
            let op = if op == Op::Freia(Freia::Morph(Morph::Erode)) {
                "ERODE"
            } else {
                "DILATE"
            };
            (op, grid, piece.kernel(node.args[1]))
        }
    };
    let kernel = format!("(const int32_t[]){{{}}}", kernel.join(", "));
    format!("pipe_poc(&p, {stage}, {side}, SPOC_POC_{op}, {grid},\n    {kernel});")
}

/// `side` is that of the first image operand.
fn alu(piece: &Piece, dag: &SpocDag, id: Id, stage: usize, side: usize) -> String {
    let node = &piece.graph[id];
    let scalar = piece.graph.scalars(id).next();
    let constant = scalar.map_or("0".to_owned(), |arg| piece.scalar(arg));
    let name = match node.op {
        Op::Freia(Freia::Point(Point::AbsDiff)) => "ABSSUB".to_owned(),
        op => op.describe().name.to_uppercase(),
    };
    let other = 1 - side;
    let op = match (node.op, dag.operands[id.index()].len()) {
        (Op::Freia(Freia::Fill), _) => "COPY_CONST".to_owned(),
        (Op::Freia(Freia::Replace), _) => format!("REPLACE_IN{other}_IN{side}_CONST"),
        (op, 2) if op.describe().commutative => format!("{name}_IN0_IN1"),
        (_, 2) => format!("{name}_IN{side}_IN{other}"),
        _ if scalar.is_none() => format!("{name}_IN{side}"),
        _ if scalar == Some(node.args[0]) => format!("{name}_CONST_IN{side}"),
        _ => format!("{name}_IN{side}_CONST"),
    };
    format!("pipe_alu(&p, {stage}, SPOC_ALU_{op}, {constant});")
}

fn threshold(piece: &Piece, id: Id, stage: usize, side: usize) -> String {
    let node = &piece.graph[id];
    let bounds = match node.op {
        Op::Freia(Freia::Threshold) => [1, 2, 3].map(|at| piece.scalar(node.args[at])).join(", "),
        _ => "0, INT16_MAX, 0".to_owned(),
    };
    format!("pipe_threshold(&p, {stage}, {side}, {bounds});")
}

fn reading(piece: &Piece, id: Id, stage: usize, side: usize) -> String {
    let found = format!("p.found.measure[{stage}][{side}]");
    let position = |end| format!("pipe_position({found}.{end}_coord_x, {found}.{end}_coord_y)");
    let value = match piece.graph[id].op {
        Op::Freia(Freia::Measure(Measure::Min)) => format!("{found}.minimum"),
        Op::Freia(Freia::Measure(Measure::Max)) => format!("{found}.maximum"),
        Op::Freia(Freia::Measure(Measure::MinAt)) => position("min"),
        Op::Freia(Freia::Measure(Measure::MaxAt)) => position("max"),
        _ => format!("{found}.volume"),
    };
    format!("*{} = {value};", piece.result(id))
}

fn row(piece: &Piece, stage: &RoutedStage) -> Vec<String> {
    let label =
        |value: Option<SpocNode>| value.map_or(String::new(), |it| piece.label(Id::new(it)));
    let moved = (0..2).filter_map(|side| {
        let source = stage.from[side].filter(|&it| it != [POC0, POC1][side])?;
        Some(format!(
            "{} to side {side}",
            ["poc 0", "alu", "poc 1"][source]
        ))
    });
    let measures = (0..2).flat_map(|side| {
        let named = move |&it: &SpocNode| format!("{} of side {side}", piece.label(Id::new(it)));
        stage.measures[side].iter().map(named)
    });
    vec![
        label(stage.pocs[0]),
        label(stage.pocs[1]),
        label(stage.alu),
        Vec::from_iter(moved).join(", "),
        label(stage.thresholds[0]),
        label(stage.thresholds[1]),
        Vec::from_iter(measures).join(", "),
    ]
}
