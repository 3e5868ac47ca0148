fn main() -> Result<(), freia_build::Error> {
    freia_build::Build::new().compile("workloads")
}
