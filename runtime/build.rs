//! Tells the build scripts of dependent packages where the C headers are.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), env::VarError> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=root={}", root.display());
    println!("cargo::metadata=include={}", root.join("include").display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
