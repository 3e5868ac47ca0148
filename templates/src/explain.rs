//! The page of `cargo freia explain --html`.

use minijinja::value::{Serde, Value};
use serde::Serialize;

/// The page for `findings`, with all of their text escaped.
pub fn explain_page(findings: &impl Serialize) -> String {
    let mut environment = crate::render::strict(minijinja::Environment::new());
    let style = include_str!("../explain/style.css");
    environment.add_global("style", Value::from_safe_string(style.to_owned()));
    // The name's extension turns escaping on.
    let template = include_str!("../explain/page.html.j2");
    let page = environment.render_named_str("page.html", template, Serde(findings));
    page.expect("the template is fixed, and is given all that it names") + "\n"
}
