//! The C function of one routine: its scalars, its loops and its calls of the driver.

use super::hope;
use super::lanes::{Kind, Lanes};
use super::lower;
use super::schedule;
use super::tables::{Shared, Tables};
use super::views::{Views, storing_pass};
use crate::control::{self, Control};
use crate::split::{self, Loop, Pass, Place, Step};
use crate::{ImagePassing, Routine, frames, scalar};
use freia_graph::range::Ranges;
use freia_graph::words::counted;
use freia_graph::{Graph, Id, Measure, Morph, Op, element};

struct Writer<'a> {
    graph: &'a Graph,
    ranges: Ranges,
    views: Views,
    shared: &'a mut Shared,
    c: Control<'a>,
    passes: usize,
}

/// Also returns how it runs.
pub(super) fn write(routine: &Routine, shared: &mut Shared) -> (String, Vec<String>) {
    let graph = &routine.graph;
    let program = split::split(graph);
    let buffers = frames::allocate(&program);
    let mut writer = Writer {
        graph,
        ranges: Ranges::of(graph),
        views: Views::new(graph, &program, &buffers),
        shared,
        c: Control::new(graph),
        passes: 0,
    };
    writer.c.line("(void)image, (void)scalar, (void)result;");
    writer.open_views(&program.steps);
    writer.steps(&program.steps);
    let mut c = writer.c;
    c.results();
    c.line("return true;");
    if !buffers.types.is_empty() {
        let bytes = (buffers.types.iter()).map(|ty| Kind::from(ty.depth).bits() / 8);
        c.note(format!(
            "keeps {} between passes: {} a pixel",
            counted(buffers.types.len(), "whole frame"),
            counted(bytes.sum(), "byte")
        ));
    }
    let passes = format!("{}_passes", routine.name);
    let function = format!(
        "{}\n{{\n{}}}\n\n{}\n{{\n    \
         return freia_rt_enter() && freia_rt_leave({passes}(image, scalar, result));\n}}\n",
        ImagePassing::Neutral.signature(&passes),
        c.body.text,
        ImagePassing::Neutral.signature(&routine.name),
    );
    (function, c.schedule)
}

impl Writer<'_> {
    fn array(&mut self, declaration: &str, rows: &[String]) {
        self.c.line(format!("{declaration}[] = {{"));
        (self.c.body).lines(rows.chunks(4).map(|rows| rows.join(", ") + ","));
        self.c.line("};");
    }

    fn open_views(&mut self, steps: &[Step]) {
        if let count @ 1.. = self.views.specs.len() {
            self.array("static const fr_view_spec views", &self.views.specs.clone());
            self.c.line(format!("fr_view view[{count}];"));
            self.c
                .or_fail(format!("fr_open(view, views, {count}, image)"));
        } else if steps.iter().any(|step| !matches!(step, Step::Scalar(_))) {
            // A pass may measure what it makes of constants alone.
            self.c.line("FREIA_SPARE const fr_view *view = 0;");
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        // Nothing is stored until every pass that stores has its memory.
        let mut prepared = vec![];
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Scalar(id) => self.c.scalar(*id),
                Step::Pass(pass) => {
                    prepared.push((pass, self.prepare(pass)));
                    if !pass.stores() || steps.get(at + 1).and_then(storing_pass).is_none() {
                        for (pass, (number, hopeful)) in prepared.drain(..) {
                            self.run(pass, number, hopeful);
                        }
                    }
                }
                &Step::Reconstruct { node, frame, mask } => {
                    let dilates = self.graph[node].op == Op::Reconstruct(Morph::Dilate);
                    self.reconstruct(frame, mask, self.graph[node].args[2], dilates);
                    self.c.note("reconstruction, on whole frames");
                }
                Step::Loop(repeat) => self.repeat(repeat),
            }
        }
    }

    fn frames(&self, marker: usize, mask: Place) -> String {
        let [marker, mask] = [Place::Frame(marker), mask].map(|place| self.views.read(place));
        format!("&view[{marker}].image, &view[{mask}].image")
    }

    fn reconstruct(&mut self, marker: usize, mask: Place, element: Id, dilates: bool) {
        let (frames, element) = (self.frames(marker, mask), self.c.operand(element));
        let (four, eight) = (element::CONNEX_4, element::CONNEX_8);
        let connexity = format!("{element} == {four} ? 4 : {element} == {eight} ? 8 : 6");
        self.c.line(format!(
            "freia_rt_reconstruct({frames}, {connexity}, {dilates});"
        ));
    }

    fn repeat(&mut self, repeat: &Loop) {
        self.c.enter(repeat);
        self.steps(&repeat.body);
        self.c.advance(repeat);
        for swap in &repeat.swaps {
            let [current, next] =
                [swap.current, swap.next].map(|frame| self.views.read(Place::Frame(frame)));
            self.c
                .line(format!("fr_swap(&view[{current}], &view[{next}]);"));
        }
        if let Some((found, marker, mask)) = repeat.convergence {
            let (is_time, frames) = (self.c.is_time_to_jump(repeat), self.frames(marker, mask));
            self.c
                .line(format!("if ({is_time} && fr_volume_tells({frames})) {{"));
            self.reconstruct(marker, mask, found.element, found.morph == Morph::Dilate);
            self.c.line("}");
        }
        self.c.line("}");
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
        self.c.line(format!(
            "static const fr_pass {job}_pass = {{{job}_lines, {job}_uses, {job}_ops, {lines}, {ops}, {extent}, {stores}}};"
        ));
        self.array(&format!("const int32_t {job}_k"), &tables.scalars);
        self.c.line(format!("fr_job {job};"));
        self.c.or_fail(format!(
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
        self.c
            .note(format!("pass {number}: {} in {how}", control::work(pass)));
        let Some((bits, lanes)) = hope::lower(self.graph, &self.ranges, pass, &self.views, &lanes)
        else {
            return (number, false);
        };
        let how = self.declare_job(&format!("hope{number}"), pass, &lanes);
        self.c.note(format!(
            "  or, while pixels have at most {bits} bits, {how}"
        ));
        (number, true)
    }

    fn run(&mut self, pass: &Pass, number: usize, hopeful: bool) {
        let measures = lower::measures(self.graph, pass);
        let total = format!("total{number}");
        self.c
            .line(format!("int64_t {total}[{}];", measures.len().max(1)));
        let run = format!("fr_run(&job{number}, {total});");
        if hopeful {
            self.c.line(format!(
                "if (fr_is_in_place(&hope{number}) || !fr_run(&hope{number}, {total}))"
            ));
        }
        self.c
            .line(if hopeful { format!("    {run}") } else { run });
        for (at, (id, measure)) in measures.into_iter().enumerate() {
            let value = match measure {
                Measure::MinAt | Measure::MaxAt => {
                    format!("fr_place({total}[{at}], &image[{}])", pass.extent.0)
                }
                _ => format!("({}){total}[{at}]", scalar::c_type(measure.int())),
            };
            self.c.declare(id, &value);
        }
    }
}
