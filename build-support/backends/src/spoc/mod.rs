//! The `spoc` target: a pipeline through which two images stream. `docs/spoc.md` gives the design.

mod dag;
mod route;
mod search;
#[cfg(test)]
mod tests;
mod thorough;
mod trim;
mod write;

use super::Target;
use super::device::{DevicePass, DeviceTarget, Machine, Piece};
use super::settings::TargetSettings;
use freia_graph::range::Range;
use freia_graph::{Freia, Op};

pub struct Spoc {
    /// The number of stages.
    pub depth: usize,
}

impl Spoc {
    pub fn target(settings: &TargetSettings) -> Box<dyn Target> {
        let depth = settings.spoc_depth;
        DeviceTarget::target(Spoc { depth }, settings)
    }
}

impl Machine for Spoc {
    fn name(&self) -> &'static str {
        "SPoC"
    }

    fn preamble(&self) -> String {
        freia_templates::SPOC.to_owned()
    }

    fn parameters(&self) -> Vec<(&'static str, usize)> {
        vec![("FREIA_SIM_SPOC_DEPTH", self.depth)]
    }

    fn refuses(&self, op: Op, _: &[Range]) -> Option<String> {
        match op {
            Op::Freia(Freia::Convolve { width, height }) if width.max(height) > 3 => {
                Some(format!("has no {width}x{height} convolution"))
            }
            _ => None,
        }
    }

    fn unrolling(&self) -> usize {
        self.depth
    }

    fn map(&self, piece: &Piece) -> Vec<DevicePass> {
        let dag = dag::SpocDag::new(piece);
        let mut routes = trim::trim(&dag, search::fewest_passes(&dag, self.depth));
        if routes.len() > search::lower_bound(&dag, self.depth)
            && let Some(fewer) = thorough::fewer_passes(&dag, self.depth, routes.len())
        {
            routes = trim::trim(&dag, fewer);
        }
        let write = |route| write::pass(piece, &dag, route, self.depth);
        routes.iter().map(write).collect()
    }
}
