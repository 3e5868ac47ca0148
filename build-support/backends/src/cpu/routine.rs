//! The C function of one routine: its scalars, its loops and its calls of the driver.

use super::channels;
use super::lower::{self, LoweredPass, Reduction};
use super::schedule;
use super::speculate;
use super::tables::{PassTables, SharedKernels};
use super::views::{Views, storing_pass};
use crate::control::{self, Control};
use crate::split::{self, Pass, PassLoop, PlaneLocation, Step};
use crate::{ImagePassing, Routine, frames, scalar};
use freia_graph::range::Ranges;
use freia_graph::words::counted;
use freia_graph::{Core, Depth, Id, Morph, Op, Reduce, Type, element};

struct CpuRoutineWriter<'a> {
    graph: &'a Core,
    ranges: Ranges,
    views: Views,
    shared: &'a mut SharedKernels,
    c: Control<'a>,
    passes: usize,
}

/// Also returns how it runs.
pub(super) fn write(routine: &Routine, shared: &mut SharedKernels) -> (String, Vec<String>) {
    let graph = &routine.graph.expand();
    let program = split::split(graph);
    let buffers = frames::allocate(&program);
    let mut writer = CpuRoutineWriter {
        graph,
        ranges: Ranges::of(graph),
        views: Views::new(graph, &program, &buffers),
        shared,
        c: Control::new(graph),
        passes: 0,
    };
    writer.c.runs_loops_once = writer.shared.is_only_planned;
    writer.c.line("(void)image, (void)scalar, (void)result;");
    writer.open_views(&program.steps);
    writer.steps(&program.steps);
    let mut c = writer.c;
    c.results();
    c.line("return true;");
    if !buffers.types.is_empty() {
        let bytes = (buffers.types.iter()).map(|ty| ty.depth.bytes());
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

impl CpuRoutineWriter<'_> {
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
            // A pass may reduce what it makes of constants alone.
            self.c.line("FREIA_SPARE const fr_view *view = 0;");
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        // Nothing is stored until every pass that stores has its memory.
        let mut prepared = vec![];
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Scalar(id) => self.scalar(*id),
                Step::Pass(pass) => {
                    prepared.push((pass, self.prepare(pass)));
                    if !pass.stores() || steps.get(at + 1).and_then(storing_pass).is_none() {
                        for (pass, (number, speculative)) in prepared.drain(..) {
                            self.run(pass, number, &speculative);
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

    fn scalar(&mut self, id: Id) {
        let (Op::LoadTable(image), Type::Table(depth)) = (self.graph[id].op, self.graph[id].ty)
        else {
            return self.c.scalar(id);
        };
        let (ty, view) = (
            scalar::entry_type(depth),
            self.views.read(PlaneLocation::Parameter(image)),
        );
        self.c.line(format!(
            "FREIA_SPARE const {ty} *{} = (const void *)freia_rt_row(&view[{view}].image, 0);",
            control::variable(id)
        ));
    }

    fn frames(&self, marker: usize, mask: PlaneLocation) -> String {
        let [marker, mask] =
            [PlaneLocation::Frame(marker), mask].map(|place| self.views.read(place));
        format!("&view[{marker}].image, &view[{mask}].image")
    }

    fn reconstruct(&mut self, marker: usize, mask: PlaneLocation, element: Id, dilates: bool) {
        let (frames, element) = (self.frames(marker, mask), self.c.operand(element));
        let (four, eight) = (element::CONNEX_4, element::CONNEX_8);
        let connexity = format!("{element} == {four} ? 4 : {element} == {eight} ? 8 : 6");
        self.c.line(format!(
            "freia_rt_reconstruct({frames}, {connexity}, {dilates});"
        ));
    }

    fn repeat(&mut self, repeat: &PassLoop) {
        self.c.enter(repeat);
        self.steps(&repeat.body);
        self.c.advance(repeat);
        for swap in &repeat.swaps {
            let [current, next] =
                [swap.current, swap.next].map(|frame| self.views.read(PlaneLocation::Frame(frame)));
            self.c
                .line(format!("fr_swap(&view[{current}], &view[{next}]);"));
        }
        if let Some((found, marker, mask)) = repeat.convergence {
            let (is_time, frames) = (self.c.is_time_to_jump(repeat), self.frames(marker, mask));
            self.c.line(format!(
                "if ({is_time} && fr_volume_cannot_wrap({frames})) {{"
            ));
            self.reconstruct(marker, mask, found.element, found.morph == Morph::Dilate);
            self.c.line("}");
        }
        self.c.line("}");
    }

    /// Declares a pass's tables and its job. Returns how it runs.
    fn declare_job(&mut self, job: &str, pass: &Pass, lowered: &LoweredPass) -> String {
        let merged = channels::merged(&lowered.lanes);
        let (lanes, channels) = merged
            .as_ref()
            .map_or((&lowered.lanes, 1), |it| (&it.0, it.1));
        let mut tables = PassTables::new(lanes, self.shared);
        self.array(
            &format!("static const fr_line_spec {job}_lines"),
            &tables.lines,
        );
        self.array(&format!("static const fr_use {job}_uses"), &tables.uses);
        self.array(&format!("static const fr_op {job}_ops"), &tables.ops);
        let tables_vary = !lowered
            .tables
            .iter()
            .all(|&it| self.c.is_constant_table(it));
        self.shared.plan_depends_on_values |=
            (tables.operations.iter()).any(|it| it.is_planned_from_values(tables_vary));
        let is_pointwise = tables.is_pointwise(lanes);
        let (lines, ops) = (tables.lines.len(), tables.ops.len());
        let (totals, extent, stores) = (self.totals(pass), pass.extent.0, pass.stores());
        self.c.line(format!(
            "static const fr_pass {job}_pass = {{{job}_lines, {job}_uses, {job}_ops, {lines}, {ops}, {totals}, {extent}, {channels}, {stores}, {is_pointwise}}};"
        ));
        // C has no empty arrays.
        tables.scalars.push("0".to_owned());
        self.array(&format!("const int32_t {job}_k"), &tables.scalars);
        let pointers = lowered.tables.iter().map(|&id| control::variable(id));
        let pointers = Vec::from_iter(pointers.chain(["0".to_owned()])).join(", ");
        self.c.line(format!(
            "const void *const {job}_tables[] = {{{pointers}}};"
        ));
        self.c.line(format!("fr_job {job};"));
        self.c.or_fail(format!(
            "fr_prepare(&{job}, &{job}_pass, image, view, {job}_k, {job}_tables)"
        ));
        schedule::describe(lanes, &tables.operations)
    }

    fn totals(&self, pass: &Pass) -> usize {
        let reductions = lower::reductions(self.graph, pass);
        reductions.last().map_or(0, |last| last.end())
    }

    /// Returns the pass's number, and the names of its speculative jobs.
    fn prepare(&mut self, pass: &Pass) -> (usize, Vec<String>) {
        self.passes += 1;
        let number = self.passes;
        let general = lower::lower(self.graph, &self.ranges, pass, &self.views, &[]);
        let how = self.declare_job(&format!("job{number}"), pass, &general);
        self.c.note(format!(
            "pass {number}: {} in {how}",
            control::work(self.graph, pass)
        ));
        let mut jobs = vec![];
        for (bits, narrow) in
            speculate::lower(self.graph, &self.ranges, pass, &self.views, &general.lanes)
        {
            jobs.push(format!("job{number}_{bits}"));
            let how = self.declare_job(&jobs[jobs.len() - 1], pass, &narrow);
            self.c.note(format!(
                "  or, while pixels have at most {bits} bits, {how}"
            ));
        }
        (number, jobs)
    }

    fn run(&mut self, pass: &Pass, number: usize, speculative: &[String]) {
        let totals = format!("total{number}");
        self.c
            .line(format!("fr_total {totals}[{}];", self.totals(pass).max(1)));
        let tries = speculative
            .iter()
            .map(|job| format!("fr_try(&{job}, {totals}) || "));
        self.c.line(format!(
            "(void)({}fr_run(&job{number}, {totals}));",
            String::from_iter(tries)
        ));
        for reduction in lower::reductions(self.graph, pass) {
            self.declare_result(reduction, &totals);
        }
    }

    fn declare_result(&mut self, Reduction { id, reduce, total }: Reduction, totals: &str) {
        let total = format!("{totals}[{total}]");
        let value = match (reduce, self.graph.image_type(self.graph[id].args[0]).depth) {
            (Reduce::Histogram, _) => {
                let table = control::variable(id);
                self.c.line(format!("int32_t {table}[256];"));
                return self
                    .c
                    .line(format!("fr_read_histogram({table}, &{total});"));
            }
            (Reduce::MinAt | Reduce::MaxAt, _) => format!("{total}.place"),
            (Reduce::Min | Reduce::Max, Depth::U16) => format!("({total}.value + 32768)"),
            (Reduce::Min | Reduce::Max, Depth::F32) => format!("fr_float_of_key({total}.value)"),
            _ => format!("{total}.value"),
        };
        let ty = scalar::c_type(self.graph.int(id));
        self.c.declare(id, &format!("({ty}){value}"));
    }
}
