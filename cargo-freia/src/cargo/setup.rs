//! Whether a package is set up for acceleration, and what to tell its owner if not.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use crate::options;
use crate::process::say;
use crate::scaffold::names_crate;

const ADVICE: &str = "\
    Run `cargo freia init` to add the dependencies, the settings and a build script.\n\
    For C without a Cargo package, use `cargo freia cc` as the compiler.";

pub(super) fn nothing_accelerated() -> Error {
    anyhow!("nothing in this build uses freia-build\n{ADVICE}")
}

/// Flags of a build that `cargo metadata` must obey too.
const SHARED_FLAGS: &[&str] = &["--offline", "--locked", "--frozen"];

/// The workspace that Cargo is about to build in.
pub(super) struct CargoWorkspace {
    metadata: Metadata,
    /// The package that `-p` or the manifest in use stands for.
    selected: Option<Package>,
}

impl CargoWorkspace {
    /// Fails, with advice, if no package that Cargo could build uses freia-build.
    pub fn check(flags: &[OsString]) -> Result<Self> {
        let values = |flag| options::take(&mut flags.to_vec(), flag);
        let given = |flag: &&&str| flags.iter().any(|word| word == **flag);
        let shared = SHARED_FLAGS.iter().filter(given);
        let mut options: Vec<_> = shared.map(|flag| flag.to_string()).collect();
        for flag in ["--manifest-path", "--config"] {
            options.extend(values(flag)?.iter().map(|value| format!("{flag}={value}")));
        }
        let mut command = MetadataCommand::new();
        command.other_options(options);
        let metadata = read_metadata(command.clone().no_deps())?;
        let is_set_up = |metadata: &Metadata| metadata.packages.iter().any(uses_freia_build);
        // The accelerated package may be a dependency, but asking about those is slow.
        if !is_set_up(&metadata) && !is_set_up(&read_metadata(&command)?) {
            bail!("this package is not set up for cargo freia\n{ADVICE}");
        }

        let joined = || {
            flags
                .iter()
                .find_map(|f| Some(f.to_str()?.strip_prefix("-p")?.to_owned()))
        };
        let name = values("-p")?
            .pop()
            .or(values("--package")?.pop())
            .or_else(joined);
        let defaults = metadata.workspace_default_packages();
        let selected = match (&name, defaults.as_slice()) {
            (Some(name), _) => metadata.packages.iter().find(|p| p.name == *name),
            (None, &[only]) => Some(only),
            _ => None,
        };
        Ok(Self {
            selected: selected.cloned(),
            metadata,
        })
    }

    pub fn target_folder(&self) -> &Path {
        self.metadata.target_directory.as_ref()
    }

    /// The binary that `cargo run` picks among several.
    pub fn default_binary(&self) -> Option<&str> {
        self.selected.as_ref()?.default_run.as_deref()
    }

    /// Points out packages that would fail to link because no Rust code names the runtime.
    pub fn explain_failure(&self) {
        for package in self
            .metadata
            .packages
            .iter()
            .filter(|p| uses_freia_build(p))
        {
            let roots = package.targets.iter().filter(|t| !t.is_custom_build());
            let mut texts = roots.flat_map(|target| fs::read_to_string(&target.src_path));
            if !texts.any(|text| names_crate(&text, "freia")) {
                say(format_args!(
                    "note: if `freia_` symbols are undefined, add `use freia as _;` to the Rust \
                     code of `{}`, so that the runtime is linked",
                    package.name
                ));
            }
        }
    }
}

pub fn read_metadata(command: &MetadataCommand) -> Result<Metadata> {
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            anyhow!("{}", stderr.trim().trim_start_matches("error: "))
        }
        other => other.into(),
    })
}

fn uses_freia_build(package: &Package) -> bool {
    let mut dependencies = package.dependencies.iter();
    dependencies.any(|dependency| dependency.name == "freia-build")
}
