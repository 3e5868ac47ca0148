//! Tells the build scripts of dependent packages where the C headers are, and their version.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), env::VarError> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=root={}", root.display());
    println!("cargo::metadata=include={}", root.join("include").display());
    println!("cargo::metadata=version={}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
