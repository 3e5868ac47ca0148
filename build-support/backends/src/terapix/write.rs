//! A scheduled pass as C, in the terms of `templates/c/terapix.c`, and as a table for `explain`.

use std::sync::Arc;

use super::allocate::Imagelet;
use super::dag::{MicrocodeCall, MicrocodeDag, ValueNumber};
use super::entry::MicrocodeEntry;
use super::machine::{Margins, Terapix};
use super::schedule::PassSchedule;
use crate::device::{DevicePass, Piece};
use crate::mapping::PassTable;
use freia_graph::words::counted;
use freia_graph::{Freia, Measure, Op};

const UNUSED: &str = "TPX_NONE";

pub(super) struct TerapixWriter<'a> {
    pub machine: &'a Terapix,
    pub piece: &'a Piece<'a>,
    pub dag: &'a MicrocodeDag,
    pub schedule: &'a PassSchedule,
}

fn operand(imagelet: Imagelet) -> String {
    match imagelet {
        Imagelet::Buffer(number) => format!("TPX_IO({number})"),
        Imagelet::Temporary(number) => format!("TPX_TMP({number})"),
    }
}

fn name(imagelet: Imagelet) -> String {
    match imagelet {
        Imagelet::Buffer(number) => format!("io{number}"),
        Imagelet::Temporary(number) => format!("tmp{number}"),
    }
}

fn macrocode(
    entry: &str,
    mut operands: Vec<String>,
    block: Option<String>,
    comment: &str,
) -> String {
    operands.resize(3, UNUSED.to_owned());
    if let Some(block) = block {
        operands[2] = block;
    }
    format!(
        "    {{TERAPIX_UCODE_{entry}, {{{}}}}}, {comment}",
        operands.join(", ")
    )
}

fn sides(margins: Margins) -> String {
    let Margins {
        top,
        bottom,
        left,
        right,
    } = margins;
    let all = [
        ("top", top),
        ("bottom", bottom),
        ("left", left),
        ("right", right),
    ];
    let spoilt = all.iter().filter(|(_, depth)| *depth > 0);
    Vec::from_iter(spoilt.map(|(side, depth)| format!("{side} {depth}"))).join(", ")
}

impl TerapixWriter<'_> {
    pub fn pass(&self) -> DevicePass {
        let nodes =
            |values: &[ValueNumber]| Vec::from_iter(values.iter().map(|&it| self.dag.node(it)));
        let extrema = self.steps().filter_map(|(_, step)| step.extremum);
        let (schedule, machine) = (self.schedule.clone(), *self.machine);
        DevicePass {
            inputs: nodes(&self.schedule.inputs),
            outputs: nodes(&self.schedule.outputs),
            nodes: nodes(&self.schedule.steps)
                .into_iter()
                .chain(extrema)
                .collect(),
            code: self.code().join("\n"),
            cost: Arc::new(move |size, _| schedule.cycles(&machine, size)),
            layout: self.layout(),
            resident: None,
            formula: Some(self.formula()),
        }
    }

    /// `PassSchedule::cycles` as a C expression.
    fn formula(&self) -> String {
        let schedule = self.schedule;
        let mut images = schedule.inputs.iter().chain(&schedule.outputs);
        let ty = images.find_map(|&it| self.piece.graph[self.dag.node(it)].ty.image());
        format!(
            "({} + {} * tpx_tile_rows(image[{}], {}, {}, {}, {}))",
            schedule.presets(),
            schedule.cycles_per_row(),
            ty.expect("a pass has an image").extent.0,
            self.machine.pes,
            schedule.margins.columns(),
            schedule.rows,
            schedule.margins.rows()
        )
    }

    fn steps(&self) -> impl Iterator<Item = (ValueNumber, &MicrocodeCall)> {
        self.schedule
            .steps
            .iter()
            .map(|&it| (it, &self.dag.steps[it]))
    }

    fn place(&self, value: ValueNumber) -> Imagelet {
        self.schedule.place(self.dag, value)
    }

    fn exit(&self, output: ValueNumber) -> Imagelet {
        self.schedule.exit(self.dag, output)
    }

    /// The address of a reduction's accumulator.
    fn accumulator(&self, reduction: ValueNumber) -> usize {
        let above = self.steps().filter(|&(value, _)| value <= reduction);
        self.machine.memory - above.map(|(_, step)| step.entry.cells).sum::<usize>()
    }

    /// The corner, width and height of a step's parameters, as C arguments.
    fn block(&self, step: &MicrocodeCall) -> Option<String> {
        let (width, height) = step.entry.block?;
        let mut blocks = self.schedule.gram.iter();
        let (_, (x, y)) = blocks.find(|&&(owner, _)| self.dag.steps[owner].block == step.block)?;
        Some(format!("{x}, {y}, {width}, {height}"))
    }

    fn macrocodes(&self) -> Vec<String> {
        let mut lines = vec![];
        for (value, step) in self.steps() {
            let comment = self.piece.comment(step.node);
            let mut block = self.block(step).map(|block| format!("TPX_GRAM({block})"));
            if self.piece.graph[step.node].op == Op::Freia(Freia::Replace) {
                lines.push(macrocode(
                    "SET_CONST_RAMREG",
                    vec![],
                    block.take(),
                    &comment,
                ));
            }
            let mut operands =
                Vec::from_iter(step.operands.iter().map(|&it| operand(self.place(it))));
            operands.push(match step.entry.cells {
                0 => operand(self.place(value)),
                _ => format!("TPX_ACC({})", self.accumulator(value)),
            });
            lines.push(macrocode(step.entry.name, operands, block, &comment));
        }
        for &output in &self.schedule.copied {
            let operands = [self.place(output), self.exit(output)].map(operand).into();
            lines.push(macrocode(
                MicrocodeEntry::COPY.name,
                operands,
                None,
                "/* to its buffer */",
            ));
        }
        lines
    }

    fn declarations(&self) -> Vec<String> {
        let (schedule, macrocodes) = (self.schedule, self.macrocodes());
        let Margins {
            top,
            bottom,
            left,
            right,
        } = schedule.margins;
        let buffers = |places: Vec<Imagelet>| {
            let number = |(Imagelet::Buffer(it) | Imagelet::Temporary(it))| it.to_string();
            let numbers = Vec::from_iter(places.into_iter().map(number)).join(", ");
            if numbers.is_empty() {
                "0".to_owned()
            } else {
                numbers
            }
        };
        let (inputs, outputs) = (schedule.inputs.len(), schedule.outputs.len());
        let images = (0..outputs).map(|at| format!("out{at}"));
        let images = Vec::from_iter(images.chain((0..inputs).map(|at| format!("in{at}"))));
        let mut lines = vec![
            "static const tpx_pass pass = {".to_owned(),
            format!("    .top = {top}, .bottom = {bottom}, .left = {left}, .right = {right},"),
            format!(
                "    .pes = {}, .rows = {}, .buffers = {}, .nbsteps = {},",
                self.machine.pes,
                schedule.rows,
                schedule.buffers(),
                macrocodes.len()
            ),
            format!(
                "    .nbin = {inputs}, .in = {{{}}}, .nbout = {outputs}, .out = {{{}}}}};",
                buffers(schedule.inputs.iter().map(|&it| self.place(it)).collect()),
                buffers(schedule.outputs.iter().map(|&it| self.exit(it)).collect()),
            ),
            "static const tpx_step steps[] = {".to_owned(),
        ];
        lines.extend(macrocodes);
        lines.push("};".to_owned());
        lines.push(format!(
            "const freia_data2d *const images[18] = {{{}}};",
            images.join(", ")
        ));
        lines
    }

    fn code(&self) -> Vec<String> {
        let (piece, pes) = (self.piece, self.machine.pes);
        let (mut before, mut after) = (vec!["tpx_start()".to_owned()], vec![]);
        for (value, step) in self.steps() {
            let Op::Freia(Freia::Measure(measure)) = piece.graph[step.node].op else {
                continue;
            };
            let (address, cells) = (self.accumulator(value), step.entry.cells);
            let presets = match measure {
                Measure::Min | Measure::MinAt => vec![(1, "INT16_MAX"), (cells - 1, "0")],
                Measure::Max | Measure::MaxAt => vec![(1, "INT16_MIN"), (cells - 1, "0")],
                _ => vec![(cells, "0")],
            };
            for ((cells, first), address) in presets.into_iter().zip(address..) {
                before.extend(
                    (cells > 0).then(|| format!("tpx_preset({pes}, {address}, {cells}, {first})")),
                );
            }
            let results = match measure {
                Measure::MinAt | Measure::MaxAt => [step.extremum, Some(step.node)],
                _ => [Some(step.node), None],
            };
            let results = results.map(|id| id.map_or("NULL".to_owned(), |id| piece.result(id)));
            let (entry, results) = (step.entry.name, results.join(", "));
            after.push(format!(
                "tpx_result(&pass, images[0], TERAPIX_UCODE_{entry}, {address}, {results})"
            ));
        }
        for step in self
            .schedule
            .gram
            .iter()
            .map(|&(owner, _)| &self.dag.steps[owner])
        {
            let scalars = Vec::from_iter(piece.graph.scalars(step.node));
            let values = match piece.graph[step.node].op {
                Op::Freia(Freia::Morph(_)) => piece.kernel(scalars[0]).join(", "),
                _ => Vec::from_iter(scalars.iter().map(|&id| piece.scalar(id))).join(", "),
            };
            before.extend(
                self.block(step)
                    .map(|block| format!("tpx_gram({block}, (int16_t[]){{{values}}})")),
            );
        }
        let calls = before
            .into_iter()
            .chain(["tpx_process(&pass, steps, images)".to_owned()])
            .chain(after);
        let mut lines = self.declarations();
        lines.extend(calls.map(|call| format!("status |= {call};")));
        lines
    }

    fn layout(&self) -> PassTable {
        let schedule = self.schedule;
        let mut rows = vec![];
        let steps = Vec::from_iter(self.steps().zip(self.dag.spoilt(&schedule.steps)));
        let label = |step: &MicrocodeCall| self.piece.label(step.node);
        // A chain of equal operations is one row.
        let chains = steps.chunk_by(|((value, step), _), ((_, next), _)| {
            next.operands == [*value]
                && self.dag.users[*value].len() == 1
                && !step.is_stored
                && label(step) == label(next)
        });
        for chain in chains {
            let (((_, first), _), ((value, last), spoilt)) = (chain[0], chain[chain.len() - 1]);
            let operation = match chain.len() {
                1 => label(last),
                times => format!("{}, {times} times", label(last)),
            };
            let from = Vec::from_iter(first.operands.iter().map(|&it| name(self.place(it))));
            let to = match last.entry.cells {
                0 => name(self.place(value)),
                _ => "accumulator".to_owned(),
            };
            rows.push(vec![operation, from.join(", "), to, sides(spoilt)]);
        }
        for &output in &schedule.copied {
            let [from, to] = [self.place(output), self.exit(output)].map(name);
            rows.push(vec!["copy".to_owned(), from, to, String::new()]);
        }
        let margins = match schedule.margins {
            Margins::NONE => "no margins".to_owned(),
            margins => format!("margins {}", sides(margins)),
        };
        PassTable {
            summary: format!(
                "{} of {}; {margins}; {} cycles a row",
                counted(schedule.imagelets(), "imagelet"),
                counted(schedule.rows, "row"),
                schedule.cycles_per_row()
            ),
            row_name: "step",
            columns: vec!["operation", "from", "to", "spoilt"],
            rows,
        }
    }
}
