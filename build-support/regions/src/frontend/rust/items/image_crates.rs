//! Which of a package's dependencies are `image` and `imageproc`, and whether their releases have
//! been tested.

use super::{Def, Items};
use crate::frontend::rust::source::{Config, Dependency, Release};
use crate::library::imageproc::Releases;

const PACKAGES: [&str; 2] = ["image", "imageproc"];

struct ImageCrate {
    /// As a path starts with it.
    name: String,
    package: &'static str,
    is_tested: bool,
}

pub struct ImageCrates {
    crates: Vec<ImageCrate>,
    pub releases: Releases,
}

/// An item of one of those crates.
pub struct ForeignPath {
    /// As the library's table has it.
    pub path: String,
    pub package: &'static str,
    pub is_tested: bool,
    /// A path to the `image` crate that can be spelt where this one can.
    pub image_crate: String,
}

fn number(release: &Release) -> Option<u32> {
    Releases::number(&release.package, &release.version).filter(|_| release.is_published)
}

impl ImageCrates {
    pub fn new(config: &Config) -> Self {
        let has = |option: &str| config.options.contains(option);
        let mut releases = Releases {
            has_fma: has("target_feature=fma") || has("target_arch=aarch64"),
            ..Releases::default()
        };
        // A file that is explained by itself has no manifest.
        if config.dependencies.is_empty() {
            let latest = |package: &'static str| ImageCrate {
                name: package.to_owned(),
                package,
                is_tested: true,
            };
            let crates = PACKAGES.map(latest).into();
            return ImageCrates { crates, releases };
        }
        let has_twin = |it: &Dependency| {
            config
                .dependencies
                .iter()
                .any(|other| other.package == it.package && other.release != it.release)
        };
        let mut describe = |it: &Dependency| {
            let package = PACKAGES
                .into_iter()
                .find(|&package| package == it.package)?;
            let own = it
                .release
                .as_ref()
                .and_then(number)
                .filter(|_| !has_twin(it));
            let image = match package {
                "image" => own,
                _ => it
                    .uses
                    .iter()
                    .find(|it| it.package == "image")
                    .and_then(number),
            };
            if let (Some(own), Some(image)) = (own, image) {
                releases.image = image;
                releases.imageproc = if package == "image" {
                    releases.imageproc
                } else {
                    own
                };
            }
            Some(ImageCrate {
                name: it.name.clone(),
                package,
                is_tested: own.and(image).is_some(),
            })
        };
        let crates = config
            .dependencies
            .iter()
            .filter_map(&mut describe)
            .collect();
        ImageCrates { crates, releases }
    }

    /// The path of `image` through any tested dependency whose name the sources have.
    pub fn any_path(items: &Items) -> Option<String> {
        let is_named = |name: &str| {
            items
                .files
                .iter()
                .any(|it| it.text.contains(&format!("{name}::")))
        };
        let found = items
            .image_crates
            .crates
            .iter()
            .find(|it| it.is_tested && is_named(&it.name))?;
        Some(
            Def::External(vec![found.name.clone()])
                .in_image_crates(items)?
                .image_crate,
        )
    }

    /// The path of the `imageproc` crate, if the package has it.
    pub fn imageproc(&self) -> Option<String> {
        let found = self.crates.iter().find(|it| it.package == "imageproc")?;
        Some(format!("::{}", found.name))
    }
}

impl Def {
    pub fn in_image_crates(&self, items: &Items) -> Option<ForeignPath> {
        let Def::External(segments) = self else {
            return None;
        };
        let (root, rest) = segments.split_first()?;
        let found = items
            .image_crates
            .crates
            .iter()
            .find(|it| it.name == *root)?;
        // `extern crate other as image` changes what the name means in every module.
        let mut at_root = items.scopes[0].names.get(root).into_iter().flatten();
        if at_root.any(|it| matches!(&it.def, Def::External(path) if path[..] != segments[..1])) {
            return None;
        }
        let path = [found.package]
            .into_iter()
            .chain(rest.iter().map(String::as_str));
        let path = Vec::from_iter(path.filter(|&it| it != "colorops")).join("::");
        let again = path
            .strip_prefix("imageproc::")
            .filter(|it| *it == "image" || it.starts_with("image::"));
        Some(ForeignPath {
            path: again.unwrap_or(&path).to_owned(),
            package: found.package,
            is_tested: found.is_tested,
            image_crate: match found.package {
                "image" => format!("::{root}"),
                _ => format!("::{root}::image"),
            },
        })
    }
}
