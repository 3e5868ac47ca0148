//! What `cargo freia convert` puts into a tree, so that it builds with `make` alone.

use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use crate::render::render;

/// A C99 program that prints the fingerprints of converted functions. `meanings` pairs patterns of
/// flags with the names of its `enum Concern`.
pub fn checker<'a>(meanings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let rows = meanings.map(|(pattern, concern)| format!("{{\"{pattern}\", {concern}}},"));
    let rows = Vec::from_iter(rows).join("\n    ");
    let flags = include_str!("../convert/flags.c").replace("MEANINGS", &rows);
    let tokens = include_str!("../convert/tokens.c");
    [
        tokens,
        &flags,
        "\n",
        include_str!("../convert/fingerprint.c"),
    ]
    .concat()
}

/// The files of the support folder that lead a build to the launcher `cc`, with their names.
pub const LAUNCHING: &[(&str, &str)] = &[
    ("cc", include_str!("../convert/cc.sh")),
    ("launch.cmake", include_str!("../convert/launch.cmake")),
    ("launch.mk", include_str!("../convert/launch.mk")),
    ("link-order.awk", include_str!("../convert/link-order.awk")),
    ("runtime.sh", include_str!("../convert/runtime.sh")),
    ("stand-ins.sh", include_str!("../convert/stand-ins.sh")),
];

/// What the support folder says about itself.
pub const README: &str = include_str!("../convert/README.md");

/// The `GNUmakefile` beside a user's `makefile`, from where `support` leads to the support folder.
pub fn beside_makefile(makefile: &str, support: &str) -> String {
    let template = include_str!("../convert/beside.mk.j2");
    render(template, context! { makefile, support }) + "\n"
}

/// The `GNUmakefile` of a tree that has no makefile. All of `build` is already escaped for Make.
pub fn lone_makefile(build: &impl Serialize) -> String {
    render(include_str!("../convert/alone.mk.j2"), Serde(build).into())
}
