//! The text of a fused kernel.

use freia_templates::{KernelSource, OpenClKernel};

use super::lower::LoweredKernel;
use super::reduce::KernelReduction;
use super::stages::{TileStage, TileStages};
use super::values::{ClType, Halo, KernelValue, LANES, TapOffset, TapSource};
use crate::lines::Lines;
use freia_graph::Border;

struct ClKernelWriter<'a> {
    kernel: &'a LoweredKernel<'a>,
    stages: &'a TileStages,
    body: Lines,
}

pub(super) fn write(kernel: &LoweredKernel, stages: &TileStages) -> OpenClKernel {
    let body = Lines::default();
    let mut writer = ClKernelWriter {
        kernel,
        stages,
        body,
    };
    writer.declarations();
    for (at, stage) in stages.list.iter().enumerate() {
        if at > 0 && stage.level > stages.list[at - 1].level {
            writer.end_level(stages.list[at - 1].level);
        }
        writer.stage(stage);
    }
    let totals = kernel.reductions.iter().map(KernelReduction::totals).sum();
    for (slot, reduction) in kernel.numbered_reductions() {
        writer.body.lines(reduction.finish(slot, totals));
    }

    let read = (kernel.reads.iter()).map(|it| ClType::from(it.depth(kernel.graph)));
    let written = kernel.writes.iter().map(|it| kernel.values.ty(it[0]));
    let sums = kernel.reductions.iter().filter(|it| it.is_sum());
    let sums = sums.map(KernelReduction::totals).sum();
    let source = KernelSource::Fused {
        frames: read.chain(written).map(ClType::name).collect(),
        scalars: kernel.scalars.len(),
        planes: stages.arrays.iter().map(|ty| ty.name()).collect(),
        halo: stages.halo.0,
        body: writer.body.text,
    };
    OpenClKernel {
        source: source.render(),
        frames: kernel.reads.len() + kernel.writes.len(),
        scalars: kernel.scalars.len(),
        pixel_bytes: stages.pixel_bytes(),
        halo: stages.halo.size(),
        other_bytes: kernel
            .reductions
            .iter()
            .map(KernelReduction::local_bytes)
            .sum(),
        sums,
        keys: totals - sums,
    }
}

/// The name that both kernels and the host have for a kind of border.
pub(super) fn border_name(border: Border) -> &'static str {
    match border {
        Border::Skip | Border::Constant(_) => "FC_CONSTANT",
        Border::Replicate => "FC_REPLICATE",
        Border::Reflect => "FC_REFLECT",
        Border::Reflect101 => "FC_REFLECT_101",
    }
}

fn column(TapOffset { dx, slanted, .. }: TapOffset) -> String {
    format!("{dx}{}", if slanted { " - (y & 1)" } else { "" })
}

/// The macro that reads a vector there.
fn load(TapOffset { dx, slanted, .. }: TapOffset) -> &'static str {
    if dx == 0 && !slanted {
        "ALIGNED"
    } else {
        "LOAD"
    }
}

impl ClKernelWriter<'_> {
    fn declarations(&mut self) {
        for (number, weights) in self.kernel.means.iter().enumerate() {
            let weights = Vec::from_iter(weights.iter().map(i128::to_string)).join(", ");
            self.body
                .line(format!("__constant int weights{number}[] = {{{weights}}};"));
        }
        if !self.kernel.reductions.is_empty() {
            self.body.line("__local int shared[2];");
        }
        for (slot, reduction) in self.kernel.numbered_reductions() {
            self.body.line(reduction.declaration(slot));
        }
    }

    /// Waits for the planes of a level, and completes their borders.
    fn end_level(&mut self, level: usize) {
        let stages = self.stages.list.iter().filter(|it| it.level == level);
        let planes = Vec::from_iter(stages.flat_map(|it| &it.planes));
        let mirrored = self.stages.mirrored.iter();
        let copies = mirrored.filter(|it| planes.contains(&&it.plane)).map(|it| {
            let (ty, array) = (
                self.kernel.values.ty(it.plane),
                self.stages.array_of[&it.plane],
            );
            let (border, Halo([across, _, down, _])) = (border_name(it.border), it.halo);
            format!("MIRROR({ty}, p{array}, {border}, {across}, {down});")
        });
        let copies = Vec::from_iter(copies);
        self.body.line("WAIT;");
        self.body.lines(&copies);
        self.body.lines((!copies.is_empty()).then_some("WAIT;"));
    }

    fn stage(&mut self, stage: &TileStage) {
        let values = &self.kernel.values;
        self.body.line(format!("EACH({}) {{", stage.halo));
        self.frame_taps(stage);
        for &value in &stage.values {
            let ty = values.ty(value);
            let text = match &values[value] {
                KernelValue::Code(text, _) => text.clone(),
                &KernelValue::Tap(TapSource::Plane(plane), offset) => {
                    let load = load(offset);
                    let (array, dx, dy) = (self.stages.array_of[&plane], column(offset), offset.dy);
                    format!("{load}(__local, {ty}, p{array} + SPOT({dx}, {dy}))")
                }
                _ => continue,
            };
            self.body.line(format!("const {ty}16 {value} = {text};"));
        }
        for &plane in &stage.planes {
            let (ty, array) = (values.ty(plane), self.stages.array_of[&plane]);
            let text = match values[plane] {
                KernelValue::Plane(value, Some(Border::Constant(pad))) => {
                    format!("padded_{ty}({value}, {}, x, y, w, h)", ClType::literal(pad))
                }
                KernelValue::Plane(value, _) => value.to_string(),
                _ => unreachable!("a stage fills planes"),
            };
            self.body.line(format!(
                "ALIGNED(__local, {ty}, p{array} + SPOT(0, 0)) = {text};"
            ));
        }
        if stage.planes.is_empty() {
            self.results();
        }
        self.body.line("}");
    }

    /// One test tells whether all of a stage's taps of frames are inside the image.
    fn frame_taps(&mut self, stage: &TileStage) {
        let values = &self.kernel.values;
        let (mut reach, mut inner, mut outer) = (Halo::default(), vec![], vec![]);
        for (value, source, offset) in values.taps(&stage.values) {
            let TapSource::Frame(frame, border) = source else {
                continue;
            };
            let (ty, dx, dy) = (values.ty(value), column(offset), offset.dy);
            let load = load(offset);
            reach = reach.union(Halo::default().shifted(offset));
            self.body.line(format!("{ty}16 {value};"));
            inner.push(format!(
                "{value} = {load}(__global, {ty}, f{frame} + AT({dx}, {dy}));"
            ));
            let (function, outside) = match border {
                Border::Constant(pad) => ("edge", ClType::literal(pad)),
                _ => ("mirrored", border_name(border).to_owned()),
            };
            outer.push(format!(
                "{value} = {function}_{ty}(f{frame}, {outside}, x + {dx}, y + {dy}, w, h);"
            ));
        }
        if inner.is_empty() || stage.planes.is_empty() && reach == Halo::default() {
            return self.body.lines(inner);
        }
        self.body.line(format!("if (INNER({reach})) {{"));
        self.body.lines(inner);
        self.body.line("} else {");
        self.body.lines(outer);
        self.body.line("}");
    }

    fn results(&mut self) {
        let kernel = self.kernel;
        for (frame, vectors) in (kernel.reads.len()..).zip(&kernel.writes) {
            let (ty, channels) = (kernel.values.ty(vectors[0]), vectors.len());
            for (at, value) in vectors.iter().enumerate() {
                let place = match channels {
                    1 => "AT(0, 0)".to_owned(),
                    _ => format!("AT(0, 0) * {channels} + {}", at * LANES),
                };
                self.body.line(format!(
                    "ALIGNED(__global, {ty}, f{frame} + {place}) = {value};"
                ));
            }
        }
        for (slot, reduction) in kernel.numbered_reductions() {
            self.body.line(reduction.fold(slot));
        }
    }
}
