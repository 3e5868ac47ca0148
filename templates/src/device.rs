//! The start of the helper file of a simulated target.

use minijinja::context;

use crate::render::render;

/// What passes and routines call, with a machine's own `preamble`. `parameters` are those of
/// `freia_simulator.h`, or `None` on a board. It follows [`FREIA_IMAGE`](crate::FREIA_IMAGE).
pub fn device_helper(parameters: Option<Vec<(&'static str, usize)>>, preamble: &str) -> String {
    let text = render(
        include_str!("../c/device.c.j2"),
        context! { parameters, preamble },
    );
    format!("{}\n{text}\n", crate::AIPO)
}
