//! Cargo packages that depend on this checkout, as a user's would.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use super::{FUSED_C, Folder, Run, repository};

/// Prints what the C function `measure` returns.
pub const MAIN_RS: &str = r#"
use freia as _;
unsafe extern "C" { safe fn measure() -> i32; }
fn main() { println!("{}", measure()); }
"#;

/// A package in a temporary folder. All share one target folder, so their names must differ.
pub struct Package {
    pub folder: Folder,
    name: String,
}

/// Where every package is built, so that all share their compiled dependencies.
pub fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages")
}

impl Package {
    /// A package that finds its own sources, has `c/fused.c`, and prints 2.
    pub fn new(name: &str) -> Self {
        let package = Self::without_c(name);
        package.folder.write("c/fused.c", FUSED_C);
        package
    }

    pub fn without_c(name: &str) -> Self {
        let folder = Folder::new();
        folder.write("Cargo.lock", fs::read(repository("Cargo.lock")).unwrap());
        folder.write("src/main.rs", MAIN_RS);
        // As by default, build output changes below the package's own folder.
        fs::create_dir_all(target_folder()).unwrap();
        symlink(target_folder(), folder.path("target")).unwrap();
        let name = name.to_owned();
        let package = Self { folder, name };
        package.manifest("").build_script("");
        package
    }

    /// The text of a manifest that ends in `more`.
    pub fn manifest_text(&self, more: &str) -> String {
        format!(
            "[package]\nname = {:?}\nedition = '2024'\n\
             [profile.dev]\ndebug = false\n\
             [dependencies]\nfreia.path = {:?}\n\
             [build-dependencies]\nfreia-build.path = {:?}\n{more}\n",
            self.name,
            repository("runtime"),
            repository("build-support"),
        )
    }

    pub fn manifest(&self, more: &str) -> &Self {
        self.folder.write("Cargo.toml", self.manifest_text(more));
        self
    }

    /// Writes a build script that makes `calls`, such as `.file("a.c")`, on its `Build`.
    pub fn build_script(&self, calls: &str) -> &Self {
        let body = format!("freia_build::Build::new(){calls}.compile(\"vision\")");
        let script = format!("fn main() -> Result<(), freia_build::Error> {{ {body} }}");
        self.folder.write("build.rs", script);
        self
    }

    /// Writes the crate `procedural`, of macros, in a folder of that name.
    pub fn add_procedural_macros(&self) {
        let manifest =
            "[package]\nname = 'procedural'\nedition = '2024'\n[lib]\nproc-macro = true\n";
        self.folder.write("procedural/Cargo.toml", manifest);
        let source = include_str!("../rust/package/procedural.rs");
        self.folder.write("procedural/src/lib.rs", source);
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.env("CARGO_TARGET_DIR", target_folder());
        command
    }

    /// Plain Cargo.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = self.prepared(self.folder.command(env!("CARGO")));
        command.args(arguments);
        command
    }

    pub fn freia(&self, arguments: &[&str]) -> Command {
        self.prepared(self.folder.freia(arguments))
    }

    /// `cargo run`.
    #[track_caller]
    pub fn run(&self) -> Run {
        Run::with_stats(&mut self.cargo(&["run"]))
    }

    /// Checks that a build has nothing to do.
    #[track_caller]
    pub fn assert_fresh(&self) {
        let run = Run::of(&mut self.cargo(&["build", "-v"])).succeeded();
        run.said(&format!("Fresh {}", self.name));
    }

    /// The files that `Build` has made whose names start with `prefix`.
    pub fn outputs(&self, prefix: &str) -> Vec<PathBuf> {
        let run = Run::of(&mut self.cargo(&["build", "--message-format=json"])).succeeded();
        let mut messages = run.stdout.lines().flat_map(serde_json::from_str);
        let script: serde_json::Value = messages
            .rfind(|m: &serde_json::Value| m["linked_libs"][0] == "static=vision")
            .unwrap();
        let walk = WalkDir::new(script["out_dir"].as_str().unwrap()).sort_by_file_name();
        let files = walk.into_iter().map(Result::unwrap);
        let files = files.filter(|entry| entry.file_type().is_file());
        let files = files.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        files.map(|entry| entry.into_path()).collect()
    }
}
