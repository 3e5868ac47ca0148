//! Where a project gets the freia crates: from where this command came.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, InlineTable, Value};

use super::text_file;

include!(concat!(env!("OUT_DIR"), "/checkout.rs"));

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

#[derive(Debug, PartialEq)]
pub(super) enum CrateOrigin {
    /// The index, if it is not that of crates.io.
    Registry(Option<String>),
    Git {
        url: String,
        revision: String,
    },
    Checkout(PathBuf),
    /// Nowhere that a project can reach, so it gets the copy that this command carries.
    Carried,
}

impl CrateOrigin {
    pub fn find(vendor: bool) -> Result<Self> {
        let can_vendor = !CHECKOUT.is_empty();
        if vendor {
            let advice = "this command carries no copy of the freia crates: use `cargo vendor`";
            ensure!(can_vendor, advice);
            return Ok(Self::Carried);
        }
        let otherwise = match can_vendor {
            true => Self::Carried,
            false => Self::Registry(None),
        };
        Ok(Self::recorded()
            .or_else(Self::checkout)
            .unwrap_or(otherwise))
    }

    /// What `cargo install` noted beside the folder that it put this command in.
    fn recorded() -> Option<Self> {
        let command = env::current_exe().ok()?;
        let record = command.parent()?.with_file_name(".crates.toml");
        let record: DocumentMut = fs::read_to_string(record).ok()?.parse().ok()?;
        let start = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
        let mut packages = record.get("v1")?.as_table_like()?.iter();
        Self::parse(packages.find_map(|(id, _)| id.strip_prefix(&start)?.strip_suffix(')'))?)
    }

    /// A source as Cargo writes it, unless it is a path or a local repository that is gone.
    fn parse(source: &str) -> Option<Self> {
        match source.split_once('+')? {
            ("registry", CRATES_IO) => Some(Self::Registry(None)),
            ("registry", index) => Some(Self::Registry(Some(index.into()))),
            ("sparse", _) => Some(Self::Registry(Some(source.into()))),
            ("git", place) => {
                let (url, revision) = place.rsplit_once('#')?;
                let url = url.split('?').next()?;
                let is_gone = |path| !Path::new(path).exists();
                let lasts = !url.strip_prefix("file://").is_some_and(is_gone);
                lasts.then(|| Self::Git {
                    url: url.into(),
                    revision: revision.into(),
                })
            }
            _ => None,
        }
    }

    /// The checkout that this command was built in, unless it is gone or is Cargo's to delete.
    fn checkout() -> Option<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
        let has = |path| root.join(path).exists();
        let lasts =
            has("runtime/Cargo.toml") && has("build-support/Cargo.toml") && !has(".cargo-ok");
        lasts.then(|| Self::Checkout(root.into()))
    }

    /// The folder that holds the crates for the workspace at `root`, if they are in one.
    pub fn folder(&self, root: &Path) -> Option<PathBuf> {
        match self {
            Self::Checkout(folder) => Some(folder.clone()),
            // Not in `vendor`, which `cargo vendor` empties.
            Self::Carried => Some(root.join("vendor-freia")),
            Self::Registry(_) | Self::Git { .. } => None,
        }
    }

    /// The dependency on the crate in a checkout's folder `name`, for the package in `package`.
    pub fn dependency(&self, name: &str, root: &Path, package: &Path) -> Result<Value> {
        let table = |pairs: &[(&str, &str)]| InlineTable::from_iter(pairs.iter().copied()).into();
        Ok(match self {
            Self::Registry(None) => VERSION.into(),
            Self::Registry(Some(index)) => {
                table(&[("version", VERSION), ("registry-index", index)])
            }
            Self::Git { url, revision } => table(&[("git", url), ("rev", revision)]),
            Self::Checkout(_) | Self::Carried => {
                let mut path = self.folder(root).unwrap_or_default().join(name);
                // Within a workspace, so that the workspace can move.
                if let (Ok(down), Ok(up)) = (path.strip_prefix(root), package.strip_prefix(root)) {
                    path = PathBuf::from_iter(up.components().map(|_| "..")).join(down);
                }
                let text = path.to_str();
                table(&[(
                    "path",
                    text.with_context(|| format!("{} is not UTF-8", path.display()))?,
                )])
            }
        })
    }
}

/// Writes the crates that this command carries into `folder`, which does not exist.
pub(super) fn vendor(folder: &Path) -> Result<()> {
    let partial = folder.with_extension("partial");
    for (name, contents) in CHECKOUT {
        text_file::create(&partial.join(name), contents)?;
    }
    fs::rename(partial, folder).with_context(|| format!("cannot create {}", folder.display()))
}
