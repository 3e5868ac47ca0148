//! SPoC: a pipeline of identical stages, through which two images stream.
//!
//! Data only flows forward, so running each unit on the whole image in turn gives the same pixels
//! as streaming.

pub(crate) mod alu;
pub(crate) mod types;

use std::cell::OnceCell;
use std::rc::Rc;

use super::operation::UnitOperation;
use super::parameters::MachineParameter;
use super::{Result, common_size, count_pass, refuse, snapshot};
use crate::area::{Area, Buffer};
use crate::ops::Extreme::{Greatest, Least};
use crate::ops::PixelGrid;
use crate::ops::Unary;
use crate::ops::atomic;
use crate::ops::atomic::transfer;
use types::*;

#[derive(Default)]
pub(super) struct SpocSimulator {
    pub(super) instr: Option<Box<Instr>>,
    pub(super) param: Option<Box<Param>>,
    /// The measures of the last pass, unless that was refused.
    measures: Option<Box<Measures>>,
}

/// An image on its way through the pipeline.
struct WireImage {
    pixels: Buffer,
    measure: OnceCell<StageMeasure>,
}

/// What a wire carries: nothing, if it comes from a null input or an idle ALU.
type Wire = Option<Rc<WireImage>>;

impl WireImage {
    fn wire(pixels: Buffer) -> Wire {
        let measure = OnceCell::new();
        Some(Rc::new(Self { pixels, measure }))
    }

    fn measure(&self) -> StageMeasure {
        *self.measure.get_or_init(|| {
            let image = self.pixels.area();
            let [least, greatest] = [Least, Greatest].map(|end| atomic::extremum(end, image));
            StageMeasure {
                minimum: least.value,
                maximum: greatest.value,
                volume: atomic::volume(image) as i32,
                min_coord_x: least.x,
                min_coord_y: least.y,
                max_coord_x: greatest.x,
                max_coord_y: greatest.y,
            }
        })
    }
}

impl SpocSimulator {
    pub(super) fn measures(&self) -> Result<&Measures> {
        match &self.measures {
            Some(measures) => Ok(measures),
            None => refuse!("measures are read, and no pass has made any"),
        }
    }

    pub(super) fn pass(&mut self, outputs: [Option<Area>; 2], inputs: [Option<Area>; 2]) -> Result {
        self.measures = None;
        let (Some(instr), Some(param)) = (&self.instr, &self.param) else {
            refuse!("a pass needs both the microcode and the parameters to be written first");
        };
        let depth = MachineParameter::SpocDepth.get();
        if let Some(stage) = (depth..MAX_DEPTH).rfind(|&stage| !instr.is_idle(stage)) {
            refuse!(
                "the program takes {} stages, and the pipeline has {depth}",
                stage + 1
            );
        }
        let images = || outputs.iter().chain(&inputs).flatten();
        let size @ (width, height) = common_size(images())?;

        let mut sides = [None, None];
        for (side, input) in sides.iter_mut().zip(inputs) {
            *side = input.map(snapshot).transpose()?.and_then(WireImage::wire);
        }
        let mut measures = Box::<Measures>::default();
        for index in 0..depth {
            let stage = PipelineStage {
                instr,
                param,
                index,
                size,
            };
            sides = (stage.run(sides)).map_err(|why| why.within(format_args!("stage {index}")))?;
            for (measure, side) in measures.measure[index].iter_mut().zip(&sides) {
                *measure = side.as_deref().map(WireImage::measure).unwrap_or_default();
            }
        }
        if let Some(side) = (0..2).find(|&side| outputs[side].is_some() && sides[side].is_none()) {
            refuse!("side {side} is stored, and it comes from a null input or an idle ALU");
        }
        for (output, side) in outputs.into_iter().zip(sides) {
            if let (Some(output), Some(side)) = (output, side) {
                transfer(output, side.pixels.area())?;
            }
        }
        self.measures = Some(measures);
        let (width, height) = (width as u64, height as u64);
        count_pass(
            images().count(),
            width * height + depth as u64 * (width + 1),
        );
        Ok(())
    }
}

struct PipelineStage<'a> {
    instr: &'a Instr,
    param: &'a Param,
    index: usize,
    size: (usize, usize),
}

impl PipelineStage<'_> {
    fn run(&self, [side0, side1]: [Wire; 2]) -> Result<[Wire; 2]> {
        let pocs = [self.poc(0, side0)?, self.poc(1, side1)?];
        let alu = self.alu(&pocs)?;
        let mux1 = self.mux(1, &pocs[0], &alu)?;
        let mux2 = self.mux(2, &alu, &pocs[1])?;
        Ok([
            self.threshold(0, self.mux(0, &pocs[0], &mux2)?)?,
            self.threshold(1, self.mux(3, &mux1, &pocs[1])?)?,
        ])
    }

    fn compute(&self, operation: UnitOperation, wires: &[&Wire]) -> Result<Wire> {
        let areas = wires.iter().map(|wire| Some(wire.as_ref()?.pixels.area()));
        let Some(inputs) = areas.collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let pixels = Buffer::new(self.size)?;
        operation.apply(pixels.area(), &inputs)?;
        Ok(WireImage::wire(pixels))
    }

    fn poc(&self, side: usize, input: Wire) -> Result<Wire> {
        let PocInstr { op, grid } = self.instr.poc[self.index][side];
        let kernel = &self.param.poc[self.index][side].kernel;
        let morphology = |which| {
            let grid = match grid {
                POC_8_CONNEX => PixelGrid::Square,
                POC_6_CONNEX => PixelGrid::Hexagonal,
                _ => refuse!("poc {side} has no grid {grid}"),
            };
            Ok(UnitOperation::Morphology(which, grid, *kernel))
        };
        let operation = match op {
            POC_NOP => return Ok(input),
            POC_ERODE => morphology(Least)?,
            POC_DILATE => morphology(Greatest)?,
            POC_CONV => UnitOperation::Convolution(kernel.to_vec(), 3),
            _ => refuse!("poc {side} has no operation {op}"),
        };
        self.compute(operation, &[&input])
    }

    fn alu(&self, pocs: &[Wire; 2]) -> Result<Wire> {
        let op = self.instr.alu[self.index][0].op;
        let Some((_, alu)) = alu::ALU.get(op as usize) else {
            refuse!("the ALU has no operation {op}");
        };
        let Some((operation, sides)) = alu.operation(self.param.alu[self.index][0].constant) else {
            return Ok(None);
        };
        let wires: Vec<_> = sides.iter().map(|&side| &pocs[side]).collect();
        self.compute(operation, &wires)
    }

    fn mux(&self, mux: usize, in0: &Wire, in1: &Wire) -> Result<Wire> {
        match self.instr.mux[self.index][mux].op {
            MUX_IN0 => Ok(in0.clone()),
            MUX_IN1 => Ok(in1.clone()),
            other => refuse!("mux {mux} has no input {other}"),
        }
    }

    fn threshold(&self, side: usize, input: Wire) -> Result<Wire> {
        let binarize = match self.instr.th[self.index][side].op {
            TH_NOP => return Ok(input),
            TH_BINARIZE => true,
            TH_NO_BINARIZE => false,
            other => refuse!("threshold {side} has no operation {other}"),
        };
        let bounds = self.param.th[self.index][side];
        let (low, high) = (bounds.boundmin, bounds.boundmax);
        self.compute(
            UnitOperation::Unary(Unary::Threshold {
                low,
                high,
                binarize,
            }),
            &[&input],
        )
    }
}
