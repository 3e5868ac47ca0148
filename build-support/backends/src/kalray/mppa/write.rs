//! A list as C, and as a table for `explain`.

use std::ops::Range;

use super::list::{CommandList, TileCommand};
use crate::device::{DevicePass, Piece};
use crate::kalray::kernel;
use crate::kalray::order::{LinearOrder, Traffic};
use crate::mapping::PassTable;
use freia_graph::words::counted;
use freia_graph::{Freia, Id, Op};

/// The C constant that names an operation's kernel, and the kernel's scalar arguments.
fn kernel_and_scalars(piece: &Piece, id: Id) -> (String, Vec<String>) {
    let (graph, scalars) = (&piece.graph, kernel::scalars(&piece.graph, id));
    let name = format!("MPPA_KERNEL_{}", kernel::name(graph, id).to_uppercase());
    let plain = |scalars: &[Id]| scalars.iter().map(|&it| piece.scalar(it)).collect();
    match graph[id].op {
        Op::Freia(Freia::Morph(_)) => (name, vec![kernel::mask(piece, scalars[0])]),
        Op::Freia(Freia::Threshold) => {
            let name = match graph.as_constant(scalars[2]) {
                Some(0) => name,
                Some(_) => name + "_BIN",
                None => format!("{} ? {name}_BIN : {name}", piece.scalar(scalars[2])),
            };
            (name, plain(&scalars[..2]))
        }
        _ if scalars.is_empty() => (name, vec!["0".to_owned()]),
        _ => (name, plain(&scalars)),
    }
}

pub(super) fn pass(
    piece: &Piece,
    order: &LinearOrder,
    run: Range<usize>,
    list: &CommandList,
) -> DevicePass {
    let Traffic { inputs, outputs } = order.traffic(&run);
    let number = |all: &[Id], value| all.iter().take_while(|&&it| it != value).count();
    let any_image = if inputs.is_empty() { "out0" } else { "in0" };
    let (mut before, mut commands, mut after) = (String::new(), String::new(), String::new());
    let mut rows = Vec::new();
    for &command in &list.commands {
        let (text, label, reads, writes) = match command {
            TileCommand::Get { value, slot } => {
                let image = format!("in{}", number(&inputs, value));
                (
                    format!("GET_TILE({slot}, {image}),"),
                    format!("get {image}"),
                    vec![],
                    Some(slot),
                )
            }
            TileCommand::Put { value, slot } => {
                let image = format!("out{}", number(&outputs, value));
                (
                    format!("PUT_TILE({image}, {slot}),"),
                    format!("put {image}"),
                    vec![slot],
                    None,
                )
            }
            TileCommand::Execute { place, slots } => {
                let (id, [out, first, second]) = (order.nodes[place], slots);
                let (op, (name, scalars)) = (piece.graph[id].op, kernel_and_scalars(piece, id));
                let call = if kernel::is_located(op) {
                    let result = piece.result(id);
                    before += &format!("uint32_t {result}_found[2] = {{0, 0}};\n");
                    after += &format!("*{result} = mppa_place({result}_found[1], {any_image});\n");
                    format!("REDUCE({name}, {first}, {result}_found, {result}_found + 1)")
                } else if kernel::is_measure(op) {
                    format!("REDUCE({name}, {first}, {}, NULL)", piece.result(id))
                } else {
                    format!(
                        "EXECUTE({name}, {out}, {first}, {second}, {})",
                        scalars.join(", ")
                    )
                };
                let reads = slots[1..=order.operands[place].len()].to_vec();
                let writes = (!kernel::is_measure(op)).then_some(out);
                (
                    format!("{call}, {}", piece.comment(id)),
                    piece.label(id),
                    reads,
                    writes,
                )
            }
        };
        commands += &format!("    {text}\n");
        let reads = Vec::from_iter(reads.iter().map(usize::to_string)).join(", ");
        rows.push(vec![
            label,
            reads,
            writes.map(|it| it.to_string()).unwrap_or_default(),
        ]);
    }
    let (count, slots, [above, below]) = (list.commands.len(), list.slots, list.halo);
    DevicePass {
        inputs,
        outputs,
        nodes: order.nodes[run.clone()].to_vec(),
        code: format!(
            "{before}const mppa_cc_cmd_t list = {{{{\n{commands}}}}};\n\
             const int32_t users_slots = mppa_smem_slots;\n\
             mppa_smem_slots = {slots};\nstatus |= mppa_compute({count}, &list);\n\
             mppa_smem_slots = users_slots;\n{after}"
        ),
        cost: list.cost.at_run_time(&piece.graph, order, run),
        layout: PassTable {
            summary: format!(
                "{} in {}, a halo of {above}+{below} rows",
                counted(count, "command"),
                counted(slots, "slot")
            ),
            row_name: "command",
            columns: vec!["does", "from slots", "to slot"],
            rows,
        },
        resident: None,
        formula: None,
    }
}
