//! The start of the helper file of a simulated target.

use minijinja::{Environment, UndefinedBehavior, context};

/// What passes and routines call, with a machine's own `preamble`. `parameters` are those of
/// `freia_simulator.h`, or `None` on a board. It follows [`OVERLAP`](crate::OVERLAP).
pub fn device_helper(parameters: Option<Vec<(&'static str, usize)>>, preamble: &str) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let values = context! { parameters => parameters, preamble => preamble };
    let text = environment.render_str(include_str!("../c/device.c.j2"), values);
    let text = text.expect("the template is fixed, and is given all that it names");
    format!("{}\n{text}\n", crate::AIPO)
}
