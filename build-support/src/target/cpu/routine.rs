//! The C function of one routine: its scalars, its loops and its calls of the driver.

use super::lanes::{Kind, Lane, Lanes, Prim};
use super::lower;
use super::schedule;
use super::tables::{Shared, Tables};
use super::views::{Views, storing_pass};
use crate::graph::range::{Range, Ranges};
use crate::graph::{Graph, Id, Measure, Morph, Op, element};
use crate::target::lines::counted;
use crate::target::split::{self, Loop, Pass, Place, Step};
use crate::target::{Routine, frames, scalar};

/// The depths that 16-bit images often really have, tried in this order.
const LIKELY_BITS: [u32; 3] = [12, 10, 8];

/// How many sums of convolutions take 32-bit lanes.
fn wide_sums(lanes: &Lanes) -> usize {
    let live = lanes.live();
    let is_wide = |at: &usize| {
        live[*at] && lanes[*at].kind == Kind::I32 && matches!(lanes[*at].op, Lane::Prim(Prim::Add))
    };
    (0..lanes.len()).filter(is_wide).count()
}

pub(super) struct Function {
    pub code: String,
    pub schedule: Vec<String>,
}

struct Writer<'a> {
    graph: &'a Graph,
    ranges: Ranges,
    views: Views,
    shared: &'a mut Shared,
    function: Function,
    depth: usize,
    passes: usize,
}

pub(super) fn write(routine: &Routine, shared: &mut Shared) -> Function {
    let graph = &routine.graph;
    let program = split::split(graph);
    let buffers = frames::allocate(&program);
    let mut writer = Writer {
        graph,
        ranges: Ranges::of(graph),
        views: Views::new(graph, &program, &buffers),
        shared,
        function: Function {
            code: String::new(),
            schedule: vec![],
        },
        depth: 0,
        passes: 0,
    };
    let parameters = "freia_data2d *const image[], const int64_t scalar[], int64_t result[]";
    writer.line(format!("static bool {}({parameters})", routine.name));
    writer.line("{");
    writer.line("(void)image, (void)scalar, (void)result;");
    if let count @ 1.. = writer.views.specs.len() {
        writer.array(
            "static const fr_view_spec views",
            &writer.views.specs.clone(),
        );
        writer.line(format!("fr_view view[{count}];"));
        writer.or_fail(&format!("fr_open(view, views, {count}, image)"));
    } else if program
        .steps
        .iter()
        .any(|step| !matches!(step, Step::Scalar(_)))
    {
        // A pass may measure what it makes of constants alone.
        writer.line("FREIA_SPARE const fr_view *view = 0;");
    }
    writer.steps(&program.steps, None);
    for (at, &result) in graph.results.iter().enumerate() {
        writer.line(format!(
            "result[{at}] = (int64_t){};",
            writer.operand(result)
        ));
    }
    writer.line("return true;");
    writer.line("}");
    if !buffers.types.is_empty() {
        let bytes: usize = buffers
            .types
            .iter()
            .map(|ty| Kind::from(ty.depth).bits() / 8)
            .sum();
        let (frames, bytes) = (
            counted(buffers.types.len(), "whole frame"),
            counted(bytes, "byte"),
        );
        writer
            .function
            .schedule
            .push(format!("keeps {frames} between passes: {bytes} a pixel"));
    }
    writer.function
}

fn name(id: Id) -> String {
    format!("s{}", id.index())
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.function.code += &format!("{:1$}{line}\n", "", 4 * self.depth);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn array(&mut self, declaration: &str, rows: &[String]) {
        self.line(format!("{declaration}[] = {{"));
        rows.chunks(4)
            .for_each(|rows| self.line(rows.join(", ") + ","));
        self.line("};");
    }

    fn or_fail(&mut self, call: &str) {
        self.line(format!("if (!{call})"));
        self.line("    return false;");
    }

    fn note(&mut self, text: String) {
        self.function
            .schedule
            .push(format!("{:1$}{text}", "", 2 * (self.depth - 1)));
    }

    fn operand(&self, id: Id) -> String {
        scalar::operand(self.graph, id, &name)
    }

    /// Ranges may make any scalar needless.
    fn declare(&mut self, like: Id, name: &str, value: &str) {
        let ty = scalar::c_type(self.graph.int(like));
        self.line(format!("FREIA_SPARE {ty} {name} = {value};"));
    }

    fn steps(&mut self, steps: &[Step], within: Option<Id>) {
        // Nothing is stored until every pass that stores has its memory.
        let mut prepared = vec![];
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Scalar(id) => self.scalar(*id, within),
                Step::Pass(pass) => {
                    prepared.push((pass, self.prepare(pass)));
                    if !pass.stores() || steps.get(at + 1).and_then(storing_pass).is_none() {
                        prepared
                            .drain(..)
                            .for_each(|(pass, (number, hopeful))| self.run(pass, number, hopeful));
                    }
                }
                &Step::Reconstruct { node, frame, mask } => {
                    let dilates = self.graph[node].op == Op::Reconstruct(Morph::Dilate);
                    self.reconstruct(frame, mask, self.graph[node].args[2], dilates);
                    self.note("reconstruction, on whole frames".to_owned());
                }
                Step::Loop(repeat) => self.repeat(repeat),
            }
        }
    }

    fn scalar(&mut self, id: Id, within: Option<Id>) {
        let value = scalar::definition(self.graph, id, within, &name);
        self.declare(id, &name(id), &value);
    }

    fn frames(&self, marker: usize, mask: Place) -> String {
        let [marker, mask] = [Place::Frame(marker), mask].map(|place| self.views.read(place));
        format!("&view[{marker}].image, &view[{mask}].image")
    }

    fn reconstruct(&mut self, marker: usize, mask: Place, element: Id, dilates: bool) {
        let (frames, element) = (self.frames(marker, mask), self.operand(element));
        let (four, eight) = (element::CONNEX_4, element::CONNEX_8);
        let connexity = format!("{element} == {four} ? 4 : {element} == {eight} ? 8 : 6");
        self.line(format!(
            "freia_rt_reconstruct({frames}, {connexity}, {dilates});"
        ));
    }

    fn repeat(&mut self, repeat: &Loop) {
        let (own, args) = (name(repeat.node), &self.graph[repeat.node].args);
        let (first, next) = args.split_at(args.len() / 2);
        let scalars: Vec<usize> = (0..first.len())
            .filter(|&slot| self.graph[first[slot]].ty.scalar().is_some())
            .collect();
        for &slot in &scalars {
            self.declare(
                first[slot],
                &format!("{own}_{slot}"),
                &self.operand(first[slot]),
            );
        }
        if repeat.convergence.is_some() {
            self.note("loop, which jumps to its reconstruction after one iteration:".to_owned());
            self.line(format!(
                "for (bool first = true; {own}_0; first = false) {{"
            ));
        } else {
            self.note("loop:".to_owned());
            self.line(format!("while ({own}_0) {{"));
        }
        self.steps(&repeat.body, Some(repeat.node));
        for slot in scalars {
            self.line(format!("{own}_{slot} = {};", self.operand(next[slot])));
        }
        for swap in &repeat.swaps {
            let [current, next] =
                [swap.current, swap.next].map(|frame| self.views.read(Place::Frame(frame)));
            self.line(format!("fr_swap(&view[{current}], &view[{next}]);"));
        }
        if let Some((found, marker, mask)) = repeat.convergence {
            self.line(format!(
                "if (first && {own}_0 && fr_volume_tells({})) {{",
                self.frames(marker, mask)
            ));
            self.reconstruct(marker, mask, found.element, found.morph == Morph::Dilate);
            self.line("}");
        }
        self.line("}");
    }

    /// The pass for 16-bit images that hold fewer bits, if that spares it 32-bit lanes.
    fn hopeful(&self, pass: &Pass, general: &Lanes) -> Option<(u32, Lanes)> {
        if wide_sums(general) == 0 {
            return None;
        }
        let convolutions = pass
            .nodes
            .iter()
            .filter(|&&id| matches!(self.graph[id].op, Op::Convolve { .. }));
        let feeding = self.graph.needed_by(convolutions.copied());
        LIKELY_BITS.into_iter().find_map(|bits| {
            let range = Range::new(0, (1 << bits) - 1);
            let reads = pass.reads.iter().map(|&(id, _)| id);
            let doubted: Vec<Id> = reads
                .filter(|id| feeding.contains(id) && !self.ranges[*id].within(range))
                .collect();
            let assumed: Vec<_> = doubted.iter().map(|&id| (id, range)).collect();
            let ranges = Ranges::assuming(self.graph, &assumed);
            let lanes = lower::lower(self.graph, &ranges, pass, &self.views, &doubted);
            (wide_sums(&lanes) == 0).then_some((bits, lanes))
        })
    }

    /// Declares a pass's tables and its job. Returns how it runs.
    fn declare_job(&mut self, job: &str, pass: &Pass, lanes: &Lanes) -> String {
        let mut tables = Tables::new(lanes, self.shared);
        tables.scalars.push("0".to_owned());
        self.array(
            &format!("static const fr_line_spec {job}_lines"),
            &tables.lines,
        );
        self.array(&format!("static const fr_use {job}_uses"), &tables.uses);
        self.array(&format!("static const fr_op {job}_ops"), &tables.ops);
        let (lines, ops, extent, stores) = (
            tables.lines.len(),
            tables.ops.len(),
            pass.extent.0,
            pass.stores(),
        );
        self.line(format!(
            "static const fr_pass {job}_pass = {{{job}_lines, {job}_uses, {job}_ops, {lines}, {ops}, {extent}, {stores}}};"
        ));
        self.array(&format!("const int32_t {job}_k"), &tables.scalars);
        self.line(format!("fr_job {job};"));
        self.or_fail(&format!(
            "fr_prepare(&{job}, &{job}_pass, image, view, {job}_k)"
        ));
        schedule::describe(lanes, &tables.operations)
    }

    /// Returns the pass's number, and whether it has a hopeful job.
    fn prepare(&mut self, pass: &Pass) -> (usize, bool) {
        self.passes += 1;
        let number = self.passes;
        let lanes = lower::lower(self.graph, &self.ranges, pass, &self.views, &[]);
        let how = self.declare_job(&format!("job{number}"), pass, &lanes);
        let work = match pass.nodes.len() {
            0 => "a copy".to_owned(),
            count => counted(count, "operation"),
        };
        self.note(format!("pass {number}: {work} in {how}"));
        let Some((bits, lanes)) = self.hopeful(pass, &lanes) else {
            return (number, false);
        };
        let how = self.declare_job(&format!("hope{number}"), pass, &lanes);
        self.note(format!(
            "  or, while pixels have at most {bits} bits, {how}"
        ));
        (number, true)
    }

    fn run(&mut self, pass: &Pass, number: usize, hopeful: bool) {
        let measures = lower::measures(self.graph, pass);
        let total = format!("total{number}");
        self.line(format!("int64_t {total}[{}];", measures.len().max(1)));
        let run = format!("fr_run(&job{number}, {total});");
        if hopeful {
            self.line(format!(
                "if (fr_is_in_place(&hope{number}) || !fr_run(&hope{number}, {total}))"
            ));
        }
        self.line(if hopeful { format!("    {run}") } else { run });
        for (at, (id, measure)) in measures.into_iter().enumerate() {
            let value = match measure {
                Measure::MinAt | Measure::MaxAt => {
                    format!("fr_place({total}[{at}], image[{}])", pass.extent.0)
                }
                _ => format!("({}){total}[{at}]", scalar::c_type(measure.int())),
            };
            self.declare(id, &name(id), &value);
        }
    }
}
