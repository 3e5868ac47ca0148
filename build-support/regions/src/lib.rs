//! From source text to regions: the front ends, the evaluator, and the code that calls a helper.
//!
//! This crate serves only `freia-build`, at its own version. Nothing in it is a stable interface.

#![allow(missing_docs)]

pub mod analysis;
pub mod emit;
pub mod frontend;
pub mod ir;
pub mod library;
pub mod preprocessed;
pub mod region;
pub mod trace;
