//! The text of a fused kernel.

use freia_templates::{KernelSource, OpenClKernel};

use super::lower::LoweredKernel;
use super::stages::{TileStage, TileStages};
use super::values::{ClType, Halo, KernelValue, TapOffset, TapSource};
use crate::lines::Lines;
use freia_graph::Reduce;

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
            writer.body.line("WAIT;");
        }
        writer.stage(stage);
    }
    writer.totals();

    let read = kernel
        .reads
        .iter()
        .map(|&id| ClType::from(kernel.depth(id)));
    let written = kernel.writes.iter().map(|&value| kernel.values.ty(value));
    let sums = kernel
        .reductions
        .iter()
        .filter(|&&(_, reduce, _)| reduce == Reduce::Sum)
        .count();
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
        sums,
        keys: kernel.reductions.len() - sums,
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
        for (number, weights) in self.kernel.tables.iter().enumerate() {
            let weights = Vec::from_iter(weights.iter().map(i128::to_string)).join(", ");
            self.body
                .line(format!("__constant int weights{number}[] = {{{weights}}};"));
        }
        if !self.kernel.reductions.is_empty() {
            self.body.line("__local int shared[2];");
        }
        for (slot, &(_, reduce, pixels)) in self.kernel.reductions.iter().enumerate() {
            let ty = self.kernel.values.ty(pixels);
            self.body.line(match reduce {
                Reduce::Sum => format!("uint16 m{slot} = 0;"),
                Reduce::Min => format!("{ty}16 m{slot} = HIGHEST_{ty};"),
                Reduce::Max => format!("{ty}16 m{slot} = LOWEST_{ty};"),
                _ => {
                    format!("int16 m{slot} = INT_MAX, at{slot} = INT_MAX;")
                }
            });
        }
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
                KernelValue::Plane(value, Some(pad)) => {
                    format!("padded_{ty}({value}, {pad}, x, y, w, h)")
                }
                KernelValue::Plane(value, None) => value.to_string(),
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
            let TapSource::Frame(frame, pad) = source else {
                continue;
            };
            let (ty, dx, dy) = (values.ty(value), column(offset), offset.dy);
            let load = load(offset);
            reach = reach.union(Halo::default().shifted(offset));
            self.body.line(format!("{ty}16 {value};"));
            inner.push(format!(
                "{value} = {load}(__global, {ty}, f{frame} + AT({dx}, {dy}));"
            ));
            outer.push(format!(
                "{value} = edge_{ty}(f{frame}, {pad}, x + {dx}, y + {dy}, w, h);"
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
        for (frame, &value) in (kernel.reads.len()..).zip(&kernel.writes) {
            let ty = kernel.values.ty(value);
            self.body.line(format!(
                "ALIGNED(__global, {ty}, f{frame} + AT(0, 0)) = {value};"
            ));
        }
        for (slot, &(_, reduce, pixels)) in kernel.reductions.iter().enumerate() {
            let ty = kernel.values.ty(pixels);
            let padded = |pad: &str| format!("padded_{ty}({pixels}, {pad}, x, y, w, h)");
            let locate = |sign| {
                format!("locate(&m{slot}, &at{slot}, {sign}CONVERT(int, {pixels}), x, y, w, h);")
            };
            self.body.line(match reduce {
                Reduce::Sum => {
                    format!("m{slot} += as_uint16(CONVERT(int, {}));", padded("0"))
                }
                Reduce::Min => format!(
                    "m{slot} = min(m{slot}, {});",
                    padded(&format!("HIGHEST_{ty}"))
                ),
                Reduce::Max => format!(
                    "m{slot} = max(m{slot}, {});",
                    padded(&format!("LOWEST_{ty}"))
                ),
                Reduce::MinAt => locate(""),
                _ => locate("~"),
            });
        }
    }

    /// The greatest pixel is the one whose complement is least.
    fn totals(&mut self) {
        let count = self.kernel.reductions.len();
        for (slot, &(_, reduce, _)) in self.kernel.reductions.iter().enumerate() {
            let (function, lanes) = match reduce {
                Reduce::Sum => ("sum", format!("m{slot}")),
                Reduce::Min => ("least", format!("CONVERT(int, m{slot}), (int16)0")),
                Reduce::Max => ("least", format!("~CONVERT(int, m{slot}), (int16)0")),
                _ => ("least", format!("m{slot}, at{slot}")),
            };
            self.body.line(format!(
                "put_{function}(TOTAL({slot}, {count}), {lanes}, shared);"
            ));
        }
    }
}
