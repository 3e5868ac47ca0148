//! The files that `cargo freia new` and `init` write. Manifests are edited, so none is here.

/// Contents by path in the package.
pub type Skeleton = &'static [(&'static str, &'static str)];

macro_rules! skeleton {
    ($folder:literal: $($path:literal),+) => {
        &[$(($path, include_str!(concat!("../skeletons/", $folder, "/", $path)))),+]
    };
}

/// A program in C.
pub const C: Skeleton = skeleton!("c": "c/main.c", "c/pipeline.c", "c/pipeline.h", "src/main.rs");

/// A program in Rust.
pub const RUST: Skeleton = skeleton!("rust": "src/main.rs");

/// A build script that makes the static library `library`.
pub fn build_script(library: &str) -> String {
    include_str!("../skeletons/build.rs.in").replace("@LIBRARY@", library)
}
