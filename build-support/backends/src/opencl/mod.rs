//! The `opencl` target: fused kernels over tiles. `docs/internals/opencl.md` gives the design.

mod channels;
mod cut;
mod extreme;
mod frames;
mod kernel;
mod lower;
mod map;
mod reduce;
mod routine;
mod stages;
mod sum;
#[cfg(test)]
mod tests;
mod values;
mod whole;
mod window;

use super::cpu::Cpu;
use super::settings::TargetSettings;
use super::{Emitted, ImagePassing, Routine, Target, converge};
use freia_graph::{Combine, Core, Graph, Int, Op, Taps, Window};

/// Without fusion, a constant count up to this is a launch for each step.
const MOST_SINGLE_STEPS: i128 = 4096;

pub struct OpenCl {
    /// Runs a routine when the device cannot.
    pub host: Box<dyn Target>,
    /// The device to use, unless the environment names one.
    pub device: String,
    /// Otherwise a routine that is timed to be faster on the host runs there.
    pub always: bool,
    /// Otherwise each operation is a kernel, as a library would have it.
    pub fuses: bool,
}

impl OpenCl {
    pub fn new(settings: &TargetSettings) -> OpenCl {
        OpenCl {
            host: Box::new(Cpu { isa: settings.isa }),
            device: settings.opencl_device.clone(),
            always: settings.opencl_always || settings.call_per_operation,
            fuses: !settings.call_per_operation,
        }
    }

    /// Takes the first step of each reconstruction apart: it alone can meet a marker that its mask
    /// does not bound, and it fuses with what makes the marker.
    fn prepare(&self, graph: &Core) -> Core {
        graph.rebuild(|graph, mut node| {
            let step = |graph: &mut Graph, morph, image, element| {
                let one = graph.constant(Int::U32, 1);
                graph.add(
                    Op::Window(Window::steps(morph)),
                    &[image, element, one],
                    node.ty,
                    node.origin,
                )
            };
            match (node.op, &node.args[..]) {
                (Op::Reconstruct(morph), &[marker, mask, element]) => {
                    let stepped = step(graph, morph, marker, element);
                    node.args[0] = graph.add(
                        converge::bound(morph),
                        &[stepped, mask],
                        node.ty,
                        node.origin,
                    );
                }
                (
                    Op::Window(Window {
                        combine: Combine::Extreme(morph),
                        taps: Taps::Element,
                        ..
                    }),
                    &[image, element, steps],
                ) if !self.fuses => {
                    if let Some(steps @ 2..=MOST_SINGLE_STEPS) = graph.as_constant(steps) {
                        return (0..steps)
                            .fold(image, |image, _| step(graph, morph, image, element));
                    }
                }
                _ => {}
            }
            graph.keep(node)
        })
    }
}

impl Target for OpenCl {
    fn images(&self) -> ImagePassing {
        ImagePassing::Neutral
    }

    fn emit(&self, routines: &[Routine]) -> Emitted {
        let on_host =
            Vec::from_iter(routines.iter().map(|routine| {
                Routine::new(format!("{}_host", routine.name), routine.graph.clone())
            }));
        let write = |(routine, host): (&Routine, &Routine)| {
            routine::write(
                &routine.name,
                &host.name,
                &self.prepare(&routine.graph.expand()),
                self.fuses,
            )
        };
        let (on_device, schedules): (Vec<_>, _) = routines.iter().zip(&on_host).map(write).unzip();
        let kernels = freia_templates::opencl_helper(&self.device, self.always, &on_device);
        let code = self.host.emit(&on_host).code + &kernels;
        Emitted {
            code,
            schedules,
            ..Emitted::default()
        }
    }
}
