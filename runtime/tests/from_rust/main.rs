//! The library as a Rust program uses it.

mod misuse;
mod same_as_c;
mod stats;
