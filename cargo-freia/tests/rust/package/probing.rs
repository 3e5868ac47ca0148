//! A build script that sets a feature by itself, which Cargo does not tell it.

fn main() -> Result<(), freia_build::Error> {
    println!("cargo::rerun-if-env-changed=PROBED");
    if std::env::var_os("PROBED").is_some() {
        println!("cargo::rustc-cfg=feature=\"probed\"");
    }
    freia_build::Build::new().compile("vision")
}
