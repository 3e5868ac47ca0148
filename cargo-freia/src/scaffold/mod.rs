//! `cargo freia new` and `init`. A new project is Cargo's own, with a skeleton, and then set up.

mod link;
mod manifest;
mod origin;
mod set_up;
mod text_file;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use freia_templates::skeletons::{self, LibrarySkeleton};

use crate::cargo::read_metadata;
use crate::options::UsageError;
use crate::process::{self, say};
pub use link::names_crate;
use manifest::Manifest;
use origin::CrateOrigin;
use set_up::set_up;

#[derive(Args)]
pub struct New {
    /// The folder to make, which also names the package
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language of the image code
    #[arg(long, value_enum, default_value = "rust")]
    lang: SkeletonLanguage,
    /// The crate whose image functions the program calls, if not freia's own
    #[arg(long, value_parser = library_names(), conflicts_with = "lang")]
    library: Option<String>,
    /// The package's name, if not the folder's
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    source: VendorOption,
}

#[derive(Args)]
pub struct InitOptions {
    /// The package to set up, in a workspace
    #[arg(short, long)]
    package: Option<String>,
    /// The Cargo.toml to use, if not the nearest one
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    source: VendorOption,
}

#[derive(Args)]
struct VendorOption {
    /// Copy the freia crates into the project, and depend on those
    #[arg(long)]
    vendor: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SkeletonLanguage {
    C,
    Rust,
}

fn library_names() -> PossibleValuesParser {
    skeletons::LIBRARIES.iter().map(|it| it.name).into()
}

fn add_dependencies(manifest: &Path, library: &LibrarySkeleton) -> Result<()> {
    let mut manifest = Manifest::read(manifest)?;
    for (name, value) in library.dependencies {
        manifest.add(&["dependencies"], name, value.parse::<toml_edit::Value>()?)?;
    }
    (manifest.into_edit()).map_or(Ok(()), |(file, text)| file.replace(&text))
}

pub fn new(options: New) -> Result<ExitCode> {
    let folder = &options.folder;
    let folder_name = || Some(folder.file_name()?.to_string_lossy().into_owned());
    refuse_our_names(
        &options
            .name
            .clone()
            .or_else(folder_name)
            .unwrap_or_default(),
    )?;
    if folder.symlink_metadata().is_ok() {
        bail!(
            "`{}` already exists; `cargo freia init` sets up a package that is there",
            folder.display()
        );
    }
    let origin = CrateOrigin::find(options.source.vendor)?;

    let mut cargo = process::cargo();
    cargo.args(["new", "--bin"]).stdin(Stdio::null());
    cargo.args(options.name.iter().map(|name| format!("--name={name}")));
    let status = process::wait_for(cargo.arg("--").arg(folder))?;
    if !status.success() {
        return Ok(process::exit_code(status));
    }
    let mut libraries = skeletons::LIBRARIES.iter();
    let library = libraries.find(|it| options.library.as_deref() == Some(it.name));
    let skeleton = match (library, options.lang) {
        (Some(library), _) => {
            add_dependencies(&folder.join("Cargo.toml"), library)?;
            library.files
        }
        (None, SkeletonLanguage::C) => skeletons::C,
        (None, SkeletonLanguage::Rust) => skeletons::RUST,
    };
    for (path, contents) in skeleton {
        text_file::create(&folder.join(path), contents.as_bytes())?;
    }
    let (metadata, package) = select(Some(&folder.join("Cargo.toml")), None)?;
    set_up(&metadata, &package, &origin)?;
    let folder = folder.to_string_lossy();
    let folder = shlex::try_quote(&folder)?;
    say(format_args!("To run it: cd {folder} && cargo freia run"));
    Ok(ExitCode::SUCCESS)
}

pub fn init(options: InitOptions) -> Result<ExitCode> {
    let (metadata, package) = select(options.manifest_path.as_deref(), options.package.as_deref())?;
    refuse_our_names(&package.name)?;
    if !set_up(
        &metadata,
        &package,
        &CrateOrigin::find(options.source.vendor)?,
    )? {
        say(format_args!("Nothing to change in `{}`", package.name));
    }
    Ok(ExitCode::SUCCESS)
}

/// Cargo cannot tell a package from a dependency of the same name and version.
fn refuse_our_names(name: &str) -> Result<()> {
    let ours = [
        "freia",
        "freia-backends",
        "freia-build",
        "freia-graph",
        "freia-macros",
        "freia-png",
        "freia-regions",
        "freia-templates",
    ];
    if ours.contains(&name.replace('_', "-").as_str()) {
        bail!(UsageError(format!(
            "a package that depends on the freia crates cannot itself be called `{name}`"
        )));
    }
    Ok(())
}

/// The workspace of `manifest` or of the working directory, and its package called `name`, or else
/// the one that the manifest is of.
fn select(manifest: Option<&Path>, name: Option<&str>) -> Result<(Metadata, Package)> {
    let manifest = match manifest {
        Some(manifest) => manifest.to_owned(),
        None => nearest_manifest()?,
    };
    let metadata = read_metadata(MetadataCommand::new().no_deps().manifest_path(&manifest))?;
    let real = manifest.canonicalize()?;
    let wanted = |package: &&Package| match name {
        Some(name) => package.name == name,
        None => (package.manifest_path.canonicalize()).is_ok_and(|path| path == real),
    };
    if let Some(package) = metadata.packages.iter().find(wanted).cloned() {
        return Ok((metadata, package));
    }
    let cause = match name {
        Some(name) => format!("has no package `{name}`"),
        None => "is of a workspace, not of a package".to_owned(),
    };
    let choice = |package: &Package| format!("\n    cargo freia init -p {}", package.name);
    bail!(UsageError(format!(
        "{} {cause}; choose one of:{}",
        manifest.display(),
        String::from_iter(metadata.packages.iter().map(choice))
    )))
}

fn nearest_manifest() -> Result<PathBuf> {
    let here = env::current_dir()?;
    let mut manifests = here.ancestors().map(|folder| folder.join("Cargo.toml"));
    manifests.find(|manifest| manifest.exists()).with_context(|| {
        format!(
            "there is no Cargo.toml in {} or above it; run `cargo init` first, or `cargo freia new NAME`",
            here.display()
        )
    })
}
