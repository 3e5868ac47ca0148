//! The `cargo freia` command.

fn main() {}
