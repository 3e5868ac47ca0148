//! What the targets' tests share. Each compiles its routines and runs them against the interpreter.

mod calls;
pub(super) mod cases;
pub(super) mod graphs;
pub(super) mod harness;
pub(super) mod suites;
