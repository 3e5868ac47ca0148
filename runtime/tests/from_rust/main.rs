//! The library as a Rust program uses it.

mod files;
mod misuse;
mod same_as_c;
mod stats;
mod streams;
