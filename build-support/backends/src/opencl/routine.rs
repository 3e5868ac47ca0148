//! The C that runs one routine on the device: its frames, scalars, loops and launches.

use std::collections::BTreeSet;

use freia_templates::{KernelSource, OpenClKernel, OpenClRoutine};

use super::cut::{cut, stands_alone};
use super::frames::{DeviceFrames, FrameRole, FrameSize};
use super::kernel;
use super::lower::{KernelInput, lower};
use super::stages::TileStages;
use super::values::ClType;
use crate::control::{self, Control};
use crate::frames::{self, Buffers};
use crate::lines::Lines;
use crate::split::{self, Pass, PassLoop, PlaneLocation, Step};
use crate::{intern, scalar};
use freia_graph::range::Ranges;
use freia_graph::words::counted;
use freia_graph::{Combine, Core, Depth, Graph, Id, Op, Prim, Type};

pub(super) struct ClRoutineWriter<'a> {
    pub graph: &'a Core,
    pub ranges: &'a Ranges,
    pub frames: DeviceFrames,
    pub c: Control<'a>,
    buffers: Buffers,
    kernels: Vec<OpenClKernel>,
    launches: usize,
}

/// Also returns how it runs.
pub(super) fn write(
    name: &str,
    host: &str,
    graph: &Core,
    fuses: bool,
) -> (OpenClRoutine, Vec<String>) {
    let (ranges, mut program) = (&Ranges::of(graph), split::split(graph));
    cut(graph, ranges, &mut program, fuses);
    let mut writer = ClRoutineWriter {
        graph,
        ranges,
        frames: DeviceFrames::default(),
        c: Control::new(graph),
        buffers: frames::allocate(&program),
        kernels: vec![],
        launches: 0,
    };
    writer.steps(&program.steps);
    writer.c.results();
    let routine = OpenClRoutine {
        name: name.to_owned(),
        host: host.to_owned(),
        like: graph
            .ids()
            .find_map(|id| graph[id].ty.image())
            .map_or(0, |it| it.extent.0),
        body: writer.with_transfers(),
        kernels: writer.kernels,
        floats: exact_floats(graph),
    };
    (routine, writer.c.schedule)
}

/// What a device must do exactly, by its names in `freia_helper.h`. Floats that are only moved or
/// sorted are bits, and need nothing.
fn exact_floats(graph: &Graph) -> Vec<&'static str> {
    const ARITHMETIC: &str = "FREIA_RT_CL_EXACT_FLOATS";
    let is_float = |id: Id| {
        graph[id]
            .ty
            .image()
            .is_some_and(|it| it.depth == Depth::F32)
    };
    let needs = |id: Id| match graph[id].op {
        _ if !is_float(id) && !graph.images(id).any(is_float) => vec![],
        Op::Map(Prim::Fill | Prim::Select | Prim::Abs) => vec![],
        Op::Map(Prim::Fma) => vec![ARITHMETIC, "FREIA_RT_CL_EXACT_FMA"],
        Op::Map(Prim::Div | Prim::Sqrt) => vec![ARITHMETIC, "FREIA_RT_CL_EXACT_SQRT"],
        Op::Map(_) => vec![ARITHMETIC],
        Op::Window(window) if window.combine == Combine::Sum => vec![ARITHMETIC],
        _ => vec![],
    };
    Vec::from_iter(BTreeSet::from_iter(graph.ids().flat_map(needs)))
}

impl ClRoutineWriter<'_> {
    /// The whole body: frames are made and loaded first, and stored last.
    fn with_transfers(&mut self) -> String {
        let (mut all, [loads, stores]) = (Lines::default(), self.frames.transfers());
        self.c.note(match self.kernels.len() {
            0 => "runs on the host: it touches no pixel".to_owned(),
            _ => format!(
                "sends {} to the device, and fetches {}",
                counted(loads.len(), "image"),
                stores.len()
            ),
        });
        all.lines(self.frames.declarations());
        all.lines(loads);
        all.text += &self.c.body.text;
        all.lines(stores);
        all.text
    }

    pub fn buffer(&mut self, frame: usize) -> String {
        let buffer = self.buffers.of_frame[frame];
        let size = FrameSize::of_plane(self.buffers.types[buffer]);
        self.frames.get(FrameRole::Buffer(buffer), size)
    }

    /// `parameter` is the role that a parameter has here.
    pub fn place(
        &mut self,
        (id, place): (Id, PlaneLocation),
        parameter: fn(usize) -> FrameRole,
    ) -> String {
        let channels = match self.graph[id].op {
            Op::Interleave => self.graph[id].args.len(),
            _ => 1,
        };
        match place {
            PlaneLocation::Parameter(image) => {
                let size = FrameSize::of_channels(self.graph.image_type(id), channels);
                self.frames.get(parameter(image), size)
            }
            PlaneLocation::Frame(frame) => self.buffer(frame),
        }
    }

    /// The frame of something that a pass reads. A table that the host has made is sent now.
    fn input(&mut self, input: KernelInput, pass: &Pass) -> String {
        match input {
            KernelInput::Plane(id) => {
                let read = pass.reads.iter().find(|read| read.0 == id);
                self.place(*read.expect("a pass lists its reads"), FrameRole::Input)
            }
            KernelInput::Parameter(layout) => {
                let size = FrameSize::of_parameter(layout);
                self.frames.get(FrameRole::Input(layout.image), size)
            }
            KernelInput::Table(id, entries) => {
                let bytes = entries * input.depth(self.graph).bytes();
                let size = FrameSize::of_bytes(bytes);
                if let Op::LoadTable(image) = self.graph[id].op {
                    return self.frames.get(FrameRole::Input(image), size);
                }
                let frame = self.frames.get(FrameRole::Table(id), size);
                let table = control::variable(id);
                self.c
                    .or_fail(format!("fc_send(cl, {frame}, {table}, {bytes})"));
                frame
            }
        }
    }

    /// The number of a kernel that is not generated.
    pub fn fixed(&mut self, source: KernelSource, [frames, scalars, sums]: [usize; 3]) -> usize {
        let source = source.render();
        intern(
            &mut self.kernels,
            OpenClKernel {
                source,
                frames,
                scalars,
                sums,
                ..OpenClKernel::default()
            },
        )
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::Scalar(id) => self.scalar(id),
                Step::Pass(ref pass) => self.pass(pass),
                Step::Reconstruct { node, frame, mask } => {
                    let (Op::Reconstruct(morph), args) =
                        (self.graph[node].op, &self.graph[node].args)
                    else {
                        unreachable!("the step is a reconstruction");
                    };
                    self.reconstruct(frame, (args[1], mask), args[2], morph);
                    self.c.note("reconstruction, in rounds of blocks");
                }
                Step::Loop(ref repeat) => self.repeat(repeat),
            }
        }
    }

    fn scalar(&mut self, id: Id) {
        match (self.graph[id].op, self.graph[id].ty) {
            (Op::LoadTable(image), Type::Table(depth)) => self.c.line(format!(
                "FREIA_SPARE const {} *{} = (const void *)freia_rt_row(&image[{image}], 0);",
                scalar::entry_type(depth),
                control::variable(id)
            )),
            _ => self.c.scalar(id),
        }
    }

    fn pass(&mut self, pass: &Pass) {
        if let [id] = pass.nodes[..]
            && let Op::Window(window) = self.graph[id].op
            && stands_alone(self.graph, self.ranges, id)
        {
            return self.window_alone(id, window, pass);
        }
        self.fused(pass);
    }

    /// Returns the name of its totals.
    fn launch(&mut self, kernel: usize, like: usize, mut arguments: Vec<String>) -> String {
        self.launches += 1;
        let totals = match self.kernels[kernel].sums + self.kernels[kernel].keys {
            0 => "NULL".to_owned(),
            count => {
                self.c
                    .line(format!("int64_t total{}[{count}];", self.launches));
                format!("total{}", self.launches)
            }
        };
        arguments.extend(arguments.is_empty().then(|| "0".to_owned()));
        let size = format!("image[{like}].width, image[{like}].height");
        let arguments = format!("(const int32_t[]){{{}}}", arguments.join(", "));
        self.c.or_fail(format!(
            "freia_rt_cl_launch(cl, {kernel}, {size}, {arguments}, {totals})"
        ));
        totals
    }

    fn fused(&mut self, pass: &Pass) {
        let writes = Vec::from_iter(pass.writes.iter().map(|&(id, _)| id));
        let lowered = lower(self.graph, self.ranges, &pass.nodes, &writes);
        let stages = TileStages::of(&lowered);
        let number = intern(&mut self.kernels, kernel::write(&lowered, &stages));

        let mut arguments = Vec::from_iter(lowered.reads.iter().map(|&it| self.input(it, pass)));
        arguments.extend(
            pass.writes
                .iter()
                .map(|&write| self.place(write, FrameRole::Output)),
        );
        arguments.extend(
            lowered
                .scalars
                .iter()
                .map(|&id| format!("(int32_t){}", self.c.operand(id))),
        );
        let totals = self.launch(number, pass.extent.0, arguments);
        for (slot, reduction) in lowered.numbered_reductions() {
            self.c.line(reduction.result(self.graph, &totals, slot));
        }

        let work = control::work(self.graph, pass);
        let ([columns, rows], loops) = (stages.halo.size(), stages.list.len());
        self.c.note(match stages.pixel_bytes() {
            0 => format!("kernel {}: {work} in registers", number + 1),
            bytes => format!(
                "kernel {}: {work} in {loops} stages, with {} a pixel in local memory and a halo of {columns}×{rows}",
                number + 1,
                counted(bytes, "byte")
            ),
        });
    }

    fn repeat(&mut self, repeat: &PassLoop) {
        self.c.enter(repeat);
        self.steps(&repeat.body);
        self.c.advance(repeat);
        for swap in &repeat.swaps {
            let [current, next] = [swap.current, swap.next].map(|frame| self.buffer(frame));
            self.c.line(format!("fc_swap(&{current}, &{next});"));
        }
        if let Some((found, marker, mask)) = repeat.convergence {
            // The volume must not be able to wrap to the same value on the way to the mask.
            let (mask, ty) = ((found.mask, mask), self.graph.image_type(found.mask));
            let kernel = self.fixed(
                KernelSource::Distance(ClType::from(ty.depth).name()),
                [2, 0, 1],
            );
            let frames = vec![self.buffer(marker), self.place(mask, FrameRole::Input)];
            self.c
                .line(format!("if ({}) {{", self.c.is_time_to_jump(repeat)));
            let distance = self.launch(kernel, ty.extent.0, frames);
            self.c.line(format!("if ({distance}[0] <= UINT32_MAX) {{"));
            self.reconstruct(marker, mask, found.element, found.morph);
            self.c.body.lines(["}", "}"]);
        }
        self.c.line("}");
    }
}
