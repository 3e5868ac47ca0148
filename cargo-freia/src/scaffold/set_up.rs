//! Gives a package what it lacks of the set-up. All is worked out before anything is written.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{DependencyKind, Edition, Metadata, Package, Target};
use freia_build::internal::TargetName;
use freia_templates::skeletons;
use toml_edit::{InlineTable, Item};

use super::link::{names_crate, with_first_item};
use super::manifest::Manifest;
use super::origin::{self, CrateOrigin};
use super::text_file::{self, TextFile};
use crate::process::say;

/// A crate that a package needs.
struct Needed {
    name: &'static str,
    /// In a checkout.
    folder: &'static str,
    table: &'static str,
    kind: DependencyKind,
}

const RUNTIME: Needed = Needed {
    name: "freia",
    folder: "runtime",
    table: "dependencies",
    kind: DependencyKind::Normal,
};

const COMPILER: Needed = Needed {
    name: "freia-build",
    folder: "build-support",
    table: "build-dependencies",
    kind: DependencyKind::Build,
};

impl Needed {
    /// What the package calls the crate, if it depends on it.
    fn name_in<'a>(&self, package: &'a Package) -> Option<&'a str> {
        let mut dependencies = package.dependencies.iter();
        let found = dependencies.find(|d| d.name == self.name && d.kind == self.kind)?;
        Some(found.rename.as_deref().unwrap_or(&found.name))
    }

    /// What the package's code calls the crate, once it depends on it.
    fn identifier_in(&self, package: &Package) -> String {
        self.name_in(package).unwrap_or(self.name).replace('-', "_")
    }
}

#[derive(Default)]
struct SetupChanges {
    vendor_into: Option<PathBuf>,
    edits: Vec<(TextFile, String)>,
    build_script: Option<(PathBuf, String)>,
    /// What is left to the user.
    note: Option<String>,
}

/// Returns whether there was anything to change or to say.
pub(super) fn set_up(metadata: &Metadata, package: &Package, origin: &CrateOrigin) -> Result<bool> {
    let mut changes = SetupChanges::default();
    let manifest = Manifest::read(package.manifest_path.as_ref())?;
    changes.plan_build_script(package, &manifest);
    changes.plan_manifests(metadata.workspace_root.as_ref(), package, manifest, origin)?;
    changes.plan_linking(package)?;
    changes.apply()
}

fn folder_of(package: &Package) -> &Path {
    let manifest = package.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

/// Cargo compiles path dependencies incrementally, which only slows those that never change.
fn add_dev_profile(root: &mut Manifest) -> Result<()> {
    root.add(&["profile", "dev", "build-override"], "incremental", false)
}

impl SetupChanges {
    fn plan_manifests(
        &mut self,
        root: &Path,
        package: &Package,
        mut own: Manifest,
        origin: &CrateOrigin,
    ) -> Result<()> {
        let above = (root != folder_of(package)).then(|| Manifest::read(&root.join("Cargo.toml")));
        let mut above = above.transpose()?;

        let mut uses_origin = false;
        for needed in [RUNTIME, COMPILER] {
            if needed.name_in(package).is_some() {
                continue;
            }
            let shared = ["workspace", "dependencies", needed.name];
            let dependency = if above.as_ref().unwrap_or(&own).get(&shared).is_some() {
                InlineTable::from_iter([("workspace", true)]).into()
            } else {
                uses_origin = true;
                origin.dependency(needed.folder, root, folder_of(package))?
            };
            own.add(&[needed.table], needed.name, dependency)?;
        }
        let settings = ["package", "metadata", "freia"];
        if own.get(&settings).is_none() {
            own.add(&settings, "target", TargetName::default().to_string())?;
        }

        let top = above.as_mut().unwrap_or(&mut own);
        add_dev_profile(top)?;
        if let Some(crates) = origin.folder(root).filter(|_| uses_origin) {
            // They are a workspace of their own, and would otherwise be taken for members.
            if let Some(inside) = crates.strip_prefix(root).ok().and_then(Path::to_str)
                && top.get(&["workspace"]).is_some()
            {
                top.add_to_list(&["workspace"], "exclude", inside)?;
            }
            self.vendor_into =
                (*origin == CrateOrigin::Carried && !crates.exists()).then_some(crates);
        }
        let manifests = above.into_iter().chain([own]);
        self.edits.extend(manifests.filter_map(Manifest::into_edit));
        Ok(())
    }

    fn plan_build_script(&mut self, package: &Package, manifest: &Manifest) {
        // The suffix keeps a package called `m` or `png` from hiding the system's library.
        let script = skeletons::build_script(&format!("{}_freia", package.name.replace('-', "_")));
        let path = match package.targets.iter().find(|t| t.is_custom_build()) {
            Some(target) => target.src_path.clone().into(),
            None => folder_of(package).join("build.rs"),
        };
        let compiler = COMPILER.identifier_in(package);
        if manifest.get(&["package", "build"]).and_then(Item::as_bool) == Some(false) {
            self.note = Some(format!(
                "{} has `build = false`. Remove that, and run `cargo freia init` again.",
                package.manifest_path
            ));
        } else if path.symlink_metadata().is_err() {
            self.build_script = Some((path, script.replace("freia_build", &compiler)));
        } else if !fs::read_to_string(&path).is_ok_and(|text| names_crate(&text, &compiler)) {
            self.note = Some(format!(
                "{} exists, and is left alone. Make it do this too:\n\n{script}",
                path.display()
            ));
        }
    }

    fn plan_linking(&mut self, package: &Package) -> Result<()> {
        let name = RUNTIME.identifier_in(package);
        let is_product =
            |t: &&Target| !(t.is_custom_build() || t.is_test() || t.is_bench() || t.is_example());
        for target in package.targets.iter().filter(is_product) {
            let file = TextFile::read(&target.src_path)?;
            if !names_crate(&file.text, &name) {
                let import = match target.edition {
                    Edition::E2015 => "extern crate",
                    _ => "use",
                };
                let item = format!("{import} {name} as _; // links the FREIA library");
                let text = with_first_item(&file.text, &item);
                self.edits.push((file, text));
            }
        }
        Ok(())
    }

    fn apply(self) -> Result<bool> {
        let mut said_anything = false;
        let mut done = |verb: &str, path: &Path| {
            said_anything = true;
            say(format_args!("{verb:>12} {}", path.display()));
        };
        if let Some(folder) = &self.vendor_into {
            origin::vendor(folder)?;
            done("Vendored", folder);
        }
        for (file, text) in &self.edits {
            file.replace(text)?;
            done("Updated", &file.path);
        }
        if let Some((path, script)) = &self.build_script {
            text_file::create(path, script.as_bytes())?;
            done("Created", path);
        }
        if let Some(note) = &self.note {
            say(format_args!("warning: {note}"));
        }
        Ok(said_anything || self.note.is_some())
    }
}
