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

/// A program in Rust that calls another crate's image functions.
#[derive(Debug)]
pub struct LibrarySkeleton {
    /// As `--library` takes it.
    pub name: &'static str,
    /// Each key of `[dependencies]`, with its value in TOML.
    pub dependencies: &'static [(&'static str, &'static str)],
    /// The program.
    pub files: Skeleton,
}

/// One for each such crate.
pub const LIBRARIES: &[LibrarySkeleton] = &[
    LibrarySkeleton {
        name: "opencv",
        dependencies: &[(
            "opencv",
            r#"{ version = "0.101", default-features = false, features = ["imgproc"] }"#,
        )],
        files: skeleton!("opencv": "src/main.rs"),
    },
    LibrarySkeleton {
        name: "imageproc",
        dependencies: &[
            (
                "image",
                r#"{ version = "0.25", default-features = false, features = ["png"] }"#,
            ),
            (
                "imageproc",
                r#"{ version = "0.27", default-features = false, features = ["rayon"] }"#,
            ),
        ],
        files: skeleton!("imageproc": "src/main.rs"),
    },
];

/// A build script that makes the static library `library`.
pub fn build_script(library: &str) -> String {
    include_str!("../skeletons/build.rs.in").replace("@LIBRARY@", library)
}
