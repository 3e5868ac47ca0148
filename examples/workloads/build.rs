//! Builds each of the eight benchmark programs, unedited, as a library.

const FOLDER: &str = "../../bench/workloads";
const NAMES: &str = "gradient plate motion toggle deblock watch spots zones";

fn main() -> Result<(), freia_build::Error> {
    for name in NAMES.split(' ') {
        let mut build = freia_build::Build::new();
        build.files([name, "harness"].map(|file| format!("{FOLDER}/{file}.c")));
        // The programs all define these, so each gets its name as a prefix.
        for symbol in ["main", "workload", "workload_bpp"] {
            build.define(symbol, format!("{name}_{symbol}").as_str());
        }
        build.compile(name)?;
    }
    Ok(())
}
