//! Fuses and vectorises FREIA image calls from a build script.

mod compile;
mod graph;
mod simplify;
mod span;
mod target;
