//! The texts that go with what is exported for a board.

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use crate::render::render;

/// The note on how to build an export.
#[derive(Serialize)]
pub struct Note {
    /// The target's name.
    pub target: String,
    /// Those that are not at their defaults, as `KEY = VALUE`.
    pub settings: Vec<String>,
    /// The `-D` and `-U` flags that the sources were read with.
    pub defines: Vec<String>,
    /// Those that have regions.
    pub sources: Vec<NotedSource>,
}

/// The paths of one source's files, each quoted for a shell.
#[derive(Serialize)]
pub struct NotedSource {
    /// The source's own.
    pub name: String,
    /// Whether the rewritten source is there. A crate's is not.
    pub has_callers: bool,
    /// Whether it needs the C++ compiler.
    pub is_cpp: bool,
    /// The folder of `name`.
    pub home: String,
    /// What `name` is compiled to.
    pub object: String,
    /// The C file of its helpers.
    pub helpers: String,
    /// What that is compiled to.
    pub helpers_object: String,
}

impl Note {
    /// The note, in Markdown.
    pub fn text(&self) -> String {
        render(include_str!("../export/README.md.j2"), Serde(self).into()) + "\n"
    }
}

/// The first line of a file of helpers whose Sigma-C programs are `STEM.0.sc` and so on.
pub fn sigmac_heading(stem: &str) -> String {
    let template = "#define FREIA_SIGMAC_STEM {{ stem|literal }}";
    render(template, context! { stem }) + "\n"
}
