//! Launches on whole frames, of kernels that are not generated: reconstructions, and windows that are
//! large or known only at run time.

use freia_templates::{KernelSource, LaneOrder, TapsCombine};

use super::frames::{FrameRole, FrameSize};
use super::kernel::border_name;
use super::routine::ClRoutineWriter;
use super::values::ClType;
use super::window::{border_in_lanes, converts_taps};
use crate::control;
use crate::split::{Pass, PlaneLocation};
use freia_graph::{Border, Combine, Depth, Grid, Id, Morph, Taps, Window};

/// As in `grid.c`: a plane and two levels of chords, and the taps that make those.
const CHORD_PLANES: usize = 3;
const CHORD_TAPS: usize = 8;

fn lane_order(depth: Depth, morph: Morph) -> LaneOrder {
    LaneOrder {
        lanes: ClType::from(depth).name(),
        is_float: depth == Depth::F32,
        dilates: morph == Morph::Dilate,
    }
}

impl ClRoutineWriter<'_> {
    pub fn window_alone(&mut self, id: Id, window: Window, pass: &Pass) {
        let from = self.place(pass.reads[0], FrameRole::Input);
        let to = self.place(pass.writes[0], FrameRole::Output);
        let call = match (window.taps, window.combine) {
            (Taps::Element, Combine::Extreme(morph)) => self.element_steps(id, morph, &from, &to),
            (_, Combine::Mean) => self.mean(id, &from, &to),
            _ => self.grid_window(id, window, &from, &to),
        };
        self.c.or_fail(call);
        let name = match window.combine {
            Combine::Extreme(Morph::Erode) => "erode",
            Combine::Extreme(Morph::Dilate) => "dilate",
            Combine::Median => "median",
            Combine::Sum | Combine::Mean => "convolve",
        };
        self.c.note(format!(
            "{name}, on whole frames: it is large, or known only at run time"
        ));
    }

    fn element_steps(&mut self, id: Id, morph: Morph, from: &str, to: &str) -> String {
        let ty = self.graph.image_type(id);
        let kernel = self.fixed(KernelSource::Morph(lane_order(ty.depth, morph)), [2, 4, 0]);
        let spare = self.frames.get(FrameRole::Spare, FrameSize::of_plane(ty));
        let [element, steps] = [1, 2].map(|at| self.c.operand(self.graph[id].args[at]));
        let like = ty.extent.0;
        format!(
            "fc_morph(cl, {kernel}, &image[{like}], {from}, &{to}, &{spare}, {element}, {steps})"
        )
    }

    /// A pointer to a window's `fc_grid`, and the greatest width and height that it may have.
    fn grid(&self, id: Id) -> (String, [usize; 2]) {
        let args = &self.graph[id].args;
        let numbers = [2, 3, 4, 5].map(|at| self.c.operand(args[at])).join(", ");
        let table = control::variable(args[1]);
        let longest = |at: usize| {
            self.ranges[args[at]]
                .high
                .clamp(1, Grid::LONGEST_SIDE.into())
        };
        (
            format!("&(fc_grid){{{table}, sizeof *{table}, {numbers}}}"),
            [2, 3].map(|at| longest(at) as usize),
        )
    }

    fn mean(&mut self, id: Id, from: &str, to: &str) -> String {
        let (ty, (grid, [columns, rows])) = (self.graph.image_type(id), self.grid(id));
        let (pixel, like) = (ClType::from(ty.depth).name(), ty.extent.0);
        let [narrow, wide] =
            ["int", "long"].map(|sum| self.fixed(KernelSource::Convolve(pixel, sum), [3, 4, 0]));
        let size = FrameSize::of_bytes(size_of::<i32>() * columns * rows);
        let weights = self.frames.get(FrameRole::Taps, size);
        format!("fc_mean(cl, {narrow}, {wide}, &image[{like}], {from}, {to}, {weights}, {grid})")
    }

    fn grid_window(&mut self, id: Id, window: Window, from: &str, to: &str) -> String {
        let (ty, (grid, sides)) = (self.graph.image_type(id), self.grid(id));
        let depth = self.graph.image_type(self.graph[id].args[0]).depth;
        let lanes = ClType::from(ty.depth).name();
        let (kind, planes, combine) = match window.combine {
            Combine::Extreme(morph) => {
                let combine = TapsCombine::Extreme(lane_order(depth, morph));
                ("FC_EXTREME", CHORD_PLANES, combine)
            }
            Combine::Median => {
                let combine = TapsCombine::Median(lane_order(depth, Morph::Dilate));
                ("FC_MEDIAN", 1, combine)
            }
            _ if depth == Depth::F32 => ("FC_FLOAT_SUM", 1, TapsCombine::Sum(lanes, "float")),
            _ => ("FC_SUM", CHORD_PLANES, TapsCombine::Sum(lanes, lanes)),
        };
        let border_kernel = KernelSource::Border {
            from: ClType::from(depth).name(),
            to: lanes,
            counts: depth == Depth::Bool && converts_taps(window, depth),
        };
        let border_kernel = self.fixed(border_kernel, [2, 6, 0]);
        let taps_kernel = self.fixed(KernelSource::Taps(combine), [3, 4, 0]);
        let size = FrameSize::with_border(ty, sides, planes);
        let bordered = self.frames.get(FrameRole::Bordered, size);
        let size = FrameSize::of_bytes(size_of::<[i32; 2]>() * (CHORD_TAPS + sides[0] * sides[1]));
        let taps = self.frames.get(FrameRole::Taps, size);
        let pad = ClType::literal(match border_in_lanes(window, depth) {
            // This border is made of pixels, which only the second kernel turns into keys.
            Border::Constant(key) if converts_taps(window, depth) => depth.sort_key(key),
            Border::Constant(value) => value,
            _ => 0,
        });
        let (border, like) = (border_name(window.border), ty.extent.0);
        let fields =
            format!("{kind}, {border}, {pad}, {border_kernel}, {taps_kernel}, {bordered}, {taps}");
        format!(
            "fc_grid_window(cl, &(fc_window){{{fields}}}, &image[{like}], {from}, {to}, {grid})"
        )
    }

    pub fn reconstruct(
        &mut self,
        marker: usize,
        mask: (Id, PlaneLocation),
        element: Id,
        morph: Morph,
    ) {
        let ty = self.graph.image_type(mask.0);
        let kernel = self.fixed(
            KernelSource::Reconstruct(lane_order(ty.depth, morph)),
            [5, 3, 1],
        );
        let (marker, mask) = (self.buffer(marker), self.place(mask, FrameRole::Input));
        let spare = self.frames.get(FrameRole::Spare, FrameSize::of_plane(ty));
        let [moved, _] = [0, 1].map(|at| {
            self.frames
                .get(FrameRole::Blocks(at), FrameSize::of_blocks(ty))
        });
        let (like, element) = (ty.extent.0, self.c.operand(element));
        self.c.or_fail(format!(
            "fc_reconstruct(cl, {kernel}, &image[{like}], &{marker}, &{spare}, {mask}, &{moved}, {element})"
        ));
    }
}
