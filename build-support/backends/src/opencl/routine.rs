//! The C that runs one routine on the device: its frames, scalars, loops and launches.

use freia_templates::{KernelSource, OpenClKernel, OpenClRoutine};

use super::coverage;
use super::cut::{cut, stands_alone};
use super::kernel;
use super::lower::lower;
use super::stages::TileStages;
use super::values::ClType;
use crate::control::{self, Control};
use crate::frames::{self, Buffers};
use crate::lines::Lines;
use crate::split::{self, Pass, PassLoop, PlaneLocation, Step};
use crate::{intern, scalar};
use freia_graph::range::Ranges;
use freia_graph::words::counted;
use freia_graph::{Combine, Core, Id, ImageType, Morph, Op, Reduce};

/// What a frame on the device is for.
#[derive(Clone, Copy, PartialEq)]
enum FrameRole {
    Input(usize),
    Output(usize),
    Buffer(usize),
    /// What a chain of launches alternates with.
    Spare,
    /// A byte for each block of a reconstruction. There are two, side by side.
    Blocks(usize),
    /// The weights of a mean.
    Weights(usize),
}

struct ClRoutineWriter<'a> {
    graph: &'a Core,
    ranges: &'a Ranges,
    buffers: Buffers,
    frames: Vec<(FrameRole, ImageType)>,
    kernels: Vec<OpenClKernel>,
    c: Control<'a>,
    launches: usize,
}

/// Also returns how it runs.
pub(super) fn write(
    name: &str,
    host: &str,
    graph: &Core,
    fuses: bool,
) -> (OpenClRoutine, Vec<String>) {
    let (name, host) = (name.to_owned(), host.to_owned());
    if let Some(missing) = coverage::missing(graph) {
        let (kernels, body) = Default::default();
        let note = format!("runs on the host: there is no kernel for {missing}");
        return (
            OpenClRoutine {
                name,
                host,
                kernels,
                body,
            },
            vec![note],
        );
    }
    let (ranges, mut program) = (&Ranges::of(graph), split::split(graph));
    cut(graph, ranges, &mut program, fuses);
    let mut writer = ClRoutineWriter {
        graph,
        ranges,
        buffers: frames::allocate(&program),
        frames: vec![],
        kernels: vec![],
        c: Control::new(graph),
        launches: 0,
    };
    writer.steps(&program.steps);
    writer.c.results();
    let body = writer.with_transfers();
    let kernels = writer.kernels;
    (
        OpenClRoutine {
            name,
            host,
            kernels,
            body,
        },
        writer.c.schedule,
    )
}

impl ClRoutineWriter<'_> {
    /// The whole body: frames are made and loaded first, and stored last.
    fn with_transfers(&mut self) -> String {
        let (mut all, mut loads, mut stores) = (Lines::default(), vec![], vec![]);
        all.line(format!(
            "FREIA_SPARE int32_t f[{}];",
            self.frames.len().max(1)
        ));
        for (at, &(role, ty)) in self.frames.iter().enumerate() {
            let (like, bytes) = (format!("image[{}]", ty.extent.0), ty.depth.bytes());
            let size = match role {
                FrameRole::Blocks(_) => {
                    format!("({like}.width + 15) / 16, ({like}.height + 15) / 16, 1")
                }
                FrameRole::Weights(count) => format!("{}, 1, 1", 4 * count),
                _ => format!("{like}.width, {like}.height, {bytes}"),
            };
            all.line(format!("f[{at}] = freia_rt_cl_frame(cl, {size});"));
            match role {
                FrameRole::Input(image) => {
                    loads.push(format!("freia_rt_cl_load(cl, f[{at}], &image[{image}]);"))
                }
                FrameRole::Output(image) => {
                    stores.push(format!("freia_rt_cl_store(cl, f[{at}], &image[{image}]);"))
                }
                _ => {}
            }
        }
        self.c.note(match self.kernels.len() {
            0 => "runs on the host: it touches no pixel".to_owned(),
            _ => format!(
                "sends {} to the device, and fetches {}",
                counted(loads.len(), "image"),
                stores.len()
            ),
        });
        all.lines(loads);
        all.text += &self.c.body.text;
        all.lines(stores);
        all.text
    }

    fn frame(&mut self, role: FrameRole, ty: ImageType) -> String {
        format!("f[{}]", intern(&mut self.frames, (role, ty)))
    }

    fn buffer(&mut self, frame: usize) -> String {
        let buffer = self.buffers.of_frame[frame];
        self.frame(FrameRole::Buffer(buffer), self.buffers.types[buffer])
    }

    /// `parameter` is the role that a parameter has here.
    fn place(
        &mut self,
        (id, place): (Id, PlaneLocation),
        parameter: fn(usize) -> FrameRole,
    ) -> String {
        match place {
            PlaneLocation::Parameter(image) => {
                self.frame(parameter(image), self.graph.image_type(id))
            }
            PlaneLocation::Frame(frame) => self.buffer(frame),
        }
    }

    /// The number of a kernel that is not generated.
    fn fixed(&mut self, source: KernelSource, [frames, scalars, sums]: [usize; 3]) -> usize {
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
                Step::Scalar(id) => self.c.scalar(id),
                Step::Pass(ref pass) => match pass.nodes[..] {
                    [id] if stands_alone(self.graph, self.ranges, id) => self.alone(id, pass),
                    _ => self.fused(pass),
                },
                Step::Reconstruct { node, frame, mask } => {
                    let args = &self.graph[node].args;
                    let dilates = self.graph[node].op == Op::Reconstruct(Morph::Dilate);
                    self.reconstruct(frame, (args[1], mask), args[2], dilates);
                    self.c.note("reconstruction, in rounds of blocks");
                }
                Step::Loop(ref repeat) => self.repeat(repeat),
            }
        }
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

        let reads = lowered
            .reads
            .iter()
            .filter_map(|id| pass.reads.iter().find(|read| read.0 == *id));
        let mut arguments = Vec::from_iter(reads.map(|&read| self.place(read, FrameRole::Input)));
        arguments.extend(
            pass.writes
                .iter()
                .map(|&write| self.place(write, FrameRole::Output)),
        );
        arguments.extend(lowered.scalars.iter().map(|&id| self.c.operand(id)));
        let totals = self.launch(number, pass.extent.0, arguments);
        for (at, &(id, reduce, _)) in lowered.reductions.iter().enumerate() {
            let value = match reduce {
                Reduce::Sum => {
                    format!("({}){totals}[{at}]", scalar::c_type(self.graph.int(id)))
                }
                Reduce::Min => format!("fc_key({totals}[{at}])"),
                Reduce::Max => format!("~fc_key({totals}[{at}])"),
                _ => {
                    format!("fc_place({totals}[{at}], &image[{}])", pass.extent.0)
                }
            };
            self.c.declare(id, &value);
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

    fn alone(&mut self, id: Id, pass: &Pass) {
        let (node, ty) = (&self.graph[id], self.graph.image_type(id));
        let (from, to) = (
            self.place(pass.reads[0], FrameRole::Input),
            self.place(pass.writes[0], FrameRole::Output),
        );
        let (pixel, like) = (ClType::from(ty.depth).name(), ty.extent.0);
        let Op::Window(window) = node.op else {
            unreachable!("only windows stand alone");
        };
        let (name, call) = match coverage::mean_size(self.graph, window, id) {
            Some([width, height]) => {
                let [narrow, wide] = ["int", "long"]
                    .map(|sum| self.fixed(KernelSource::Convolve(pixel, sum), [3, 2, 0]));
                let table = self.frame(FrameRole::Weights(width * height), ty);
                let weights = format!(
                    "{table}, {}, {width}, {height}",
                    control::variable(node.args[1])
                );
                let call = format!(
                    "fc_convolve(cl, {narrow}, {wide}, &image[{like}], {from}, {to}, {weights})"
                );
                ("convolve", call)
            }
            None => {
                let dilates = window.combine == Combine::Extreme(Morph::Dilate);
                let kernel = self.fixed(KernelSource::Morph(pixel, dilates), [2, 4, 0]);
                let spare = self.frame(FrameRole::Spare, ty);
                let [element, steps] = [1, 2].map(|at| self.c.operand(node.args[at]));
                let call = format!(
                    "fc_morph(cl, {kernel}, &image[{like}], {from}, &{to}, &{spare}, {element}, {steps})"
                );
                (if dilates { "dilate" } else { "erode" }, call)
            }
        };
        self.c.or_fail(call);
        self.c.note(format!(
            "{name}, on whole frames: it is large, or known only at run time"
        ));
    }

    fn reconstruct(
        &mut self,
        marker: usize,
        mask: (Id, PlaneLocation),
        element: Id,
        dilates: bool,
    ) {
        let ty = self.graph.image_type(mask.0);
        let kernel = self.fixed(
            KernelSource::Reconstruct(ClType::from(ty.depth).name(), dilates),
            [5, 3, 1],
        );
        let (marker, mask) = (self.buffer(marker), self.place(mask, FrameRole::Input));
        let [spare, moved, _] = [FrameRole::Spare, FrameRole::Blocks(0), FrameRole::Blocks(1)]
            .map(|role| self.frame(role, ty));
        let (like, element) = (ty.extent.0, self.c.operand(element));
        self.c.or_fail(format!("fc_reconstruct(cl, {kernel}, &image[{like}], &{marker}, &{spare}, {mask}, &{moved}, {element})"));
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
            self.reconstruct(marker, mask, found.element, found.morph == Morph::Dilate);
            self.c.body.lines(["}", "}"]);
        }
        self.c.line("}");
    }
}
