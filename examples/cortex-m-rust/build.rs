fn main() -> Result<(), freia_build::Error> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../cortex-m/board.ld");
    println!("cargo::rustc-link-arg=-T{script}");
    println!("cargo::rerun-if-changed={script}");
    freia_build::Build::new().compile("vision")
}
