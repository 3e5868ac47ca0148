fn main() -> Result<(), freia_build::Error> {
    freia_build::Build::new()
        .bindings("c/defects.h")
        .compile("defects")
}
