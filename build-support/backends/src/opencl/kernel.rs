//! The text of a fused kernel.

use freia_templates::{KernelSource, OpenClKernel};

use super::lower::{Lowered, is_sum};
use super::stages::{Stage, Stages};
use super::values::{Halo, Kind, Offset, Source, Value};
use crate::lines::Lines;
use freia_graph::Measure;

struct Writer<'a> {
    kernel: &'a Lowered<'a>,
    stages: &'a Stages,
    body: Lines,
}

pub(super) fn write(kernel: &Lowered, stages: &Stages) -> OpenClKernel {
    let body = Lines::default();
    let mut writer = Writer {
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

    let read = kernel.reads.iter().map(|&id| Kind::from(kernel.depth(id)));
    let written = kernel.writes.iter().map(|&value| kernel.values.kind(value));
    let sums = kernel
        .measures
        .iter()
        .filter(|&&(_, measure, _)| is_sum(measure))
        .count();
    let source = KernelSource::Fused {
        frames: read.chain(written).map(Kind::name).collect(),
        scalars: kernel.scalars.len(),
        planes: stages.arrays.iter().map(|kind| kind.name()).collect(),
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
        keys: kernel.measures.len() - sums,
    }
}

fn column(Offset { dx, slanted, .. }: Offset) -> String {
    format!("{dx}{}", if slanted { " - (y & 1)" } else { "" })
}

/// The macro that reads a vector there.
fn load(Offset { dx, slanted, .. }: Offset) -> &'static str {
    if dx == 0 && !slanted {
        "ALIGNED"
    } else {
        "LOAD"
    }
}

impl Writer<'_> {
    fn declarations(&mut self) {
        for (number, weights) in self.kernel.tables.iter().enumerate() {
            let weights = Vec::from_iter(weights.iter().map(i128::to_string)).join(", ");
            self.body
                .line(format!("__constant int weights{number}[] = {{{weights}}};"));
        }
        if !self.kernel.measures.is_empty() {
            self.body.line("__local int shared[2];");
        }
        for (slot, &(_, measure, pixels)) in self.kernel.measures.iter().enumerate() {
            let kind = self.kernel.values.kind(pixels);
            self.body.line(match measure {
                Measure::Vol | Measure::Sad => format!("uint16 m{slot} = 0;"),
                Measure::Min => format!("{kind}16 m{slot} = HIGHEST_{kind};"),
                Measure::Max => format!("{kind}16 m{slot} = LOWEST_{kind};"),
                Measure::MinAt | Measure::MaxAt => {
                    format!("int16 m{slot} = INT_MAX, at{slot} = INT_MAX;")
                }
            });
        }
    }

    fn stage(&mut self, stage: &Stage) {
        let values = &self.kernel.values;
        self.body.line(format!("EACH({}) {{", stage.halo));
        self.frame_taps(stage);
        for &value in &stage.values {
            let kind = values.kind(value);
            let text = match &values[value] {
                Value::Code(text, _) => text.clone(),
                &Value::Tap(Source::Plane(plane), offset) => {
                    let load = load(offset);
                    let (array, dx, dy) = (self.stages.array_of[&plane], column(offset), offset.dy);
                    format!("{load}(__local, {kind}, p{array} + SPOT({dx}, {dy}))")
                }
                _ => continue,
            };
            self.body.line(format!("const {kind}16 {value} = {text};"));
        }
        for &plane in &stage.planes {
            let (kind, array) = (values.kind(plane), self.stages.array_of[&plane]);
            let text = match values[plane] {
                Value::Plane(value, Some(pad)) => {
                    format!("padded_{kind}({value}, {pad}, x, y, w, h)")
                }
                Value::Plane(value, None) => value.to_string(),
                _ => unreachable!("a stage fills planes"),
            };
            self.body.line(format!(
                "ALIGNED(__local, {kind}, p{array} + SPOT(0, 0)) = {text};"
            ));
        }
        if stage.planes.is_empty() {
            self.results();
        }
        self.body.line("}");
    }

    /// One test tells whether all of a stage's taps of frames are inside the image.
    fn frame_taps(&mut self, stage: &Stage) {
        let values = &self.kernel.values;
        let (mut reach, mut inner, mut outer) = (Halo::default(), vec![], vec![]);
        for (value, source, offset) in values.taps(&stage.values) {
            let Source::Frame(frame, pad) = source else {
                continue;
            };
            let (kind, dx, dy) = (values.kind(value), column(offset), offset.dy);
            let load = load(offset);
            reach = reach.union(Halo::default().shifted(offset));
            self.body.line(format!("{kind}16 {value};"));
            inner.push(format!(
                "{value} = {load}(__global, {kind}, f{frame} + AT({dx}, {dy}));"
            ));
            outer.push(format!(
                "{value} = edge_{kind}(f{frame}, {pad}, x + {dx}, y + {dy}, w, h);"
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
            let kind = kernel.values.kind(value);
            self.body.line(format!(
                "ALIGNED(__global, {kind}, f{frame} + AT(0, 0)) = {value};"
            ));
        }
        for (slot, &(_, measure, pixels)) in kernel.measures.iter().enumerate() {
            let kind = kernel.values.kind(pixels);
            let padded = |pad: &str| format!("padded_{kind}({pixels}, {pad}, x, y, w, h)");
            let locate = |sign| {
                format!("locate(&m{slot}, &at{slot}, {sign}CONVERT(int, {pixels}), x, y, w, h);")
            };
            self.body.line(match measure {
                Measure::Vol | Measure::Sad => {
                    format!("m{slot} += as_uint16(CONVERT(int, {}));", padded("0"))
                }
                Measure::Min => format!(
                    "m{slot} = min(m{slot}, {});",
                    padded(&format!("HIGHEST_{kind}"))
                ),
                Measure::Max => format!(
                    "m{slot} = max(m{slot}, {});",
                    padded(&format!("LOWEST_{kind}"))
                ),
                Measure::MinAt => locate(""),
                Measure::MaxAt => locate("~"),
            });
        }
    }

    /// The greatest pixel is the one whose complement is least.
    fn totals(&mut self) {
        let count = self.kernel.measures.len();
        for (slot, &(_, measure, _)) in self.kernel.measures.iter().enumerate() {
            let (function, lanes) = match measure {
                Measure::Vol | Measure::Sad => ("sum", format!("m{slot}")),
                Measure::Min => ("least", format!("CONVERT(int, m{slot}), (int16)0")),
                Measure::Max => ("least", format!("~CONVERT(int, m{slot}), (int16)0")),
                Measure::MinAt | Measure::MaxAt => ("least", format!("m{slot}, at{slot}")),
            };
            self.body.line(format!(
                "put_{function}(TOTAL({slot}, {count}), {lanes}, shared);"
            ));
        }
    }
}
