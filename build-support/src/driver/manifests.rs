//! Reads Cargo's own files: a package's manifest, its workspace's, and the lock file.
//!
//! Asking `cargo metadata` instead could wait for the build's own lock, or need the network.

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::{Document, Item};

use freia_regions::frontend::rust::source::{Dependency, Release};

/// How a lock file names crates.io, also where a mirror stands in for it.
const CRATES_IO: [&str; 2] = [
    "registry+https://github.com/rust-lang/crates.io-index",
    "sparse+https://index.crates.io/",
];

fn parse(path: &Path) -> Option<Document<String>> {
    Document::parse(fs::read_to_string(path).ok()?).ok()
}

fn text<'a>(table: &'a Item, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

fn strings<'a>(table: &'a Item, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let array = table.get(key).and_then(Item::as_array);
    array.into_iter().flatten().filter_map(|it| it.as_str())
}

fn entries<'a>(table: &'a Item, key: &str) -> impl Iterator<Item = (&'a str, &'a Item)> + use<'a> {
    let table = table.get(key).and_then(Item::as_table_like);
    table.into_iter().flat_map(|it| it.iter())
}

/// The manifest of the workspace that a package belongs to, which may be its own.
pub(crate) fn workspace_of(manifest: &Path) -> Option<PathBuf> {
    let manifest = std::path::absolute(manifest).ok()?;
    let folder = manifest.parent()?;
    if let Some(root) = text(parse(&manifest)?.get("package")?, "workspace") {
        return Some(folder.join(root).join("Cargo.toml"));
    }
    // A published package has left its workspace, though it may be unpacked inside another.
    if folder.join("Cargo.toml.orig").exists() {
        return None;
    }
    folder.ancestors().find_map(|root| {
        let path = root.join("Cargo.toml");
        let document = parse(&path)?;
        let lists = |key| {
            let workspace = document.get("workspace")?;
            Some(strings(workspace, key).any(|it| folder.starts_with(root.join(it))))
        };
        (!lists("exclude")? || lists("members")?).then_some(path)
    })
}

/// The lock file of the running build. That of the package's own workspace says nothing where
/// another workspace builds the package.
///
/// `script` is the build script's file as rustc was given it. Cargo names it from the root of the
/// workspace that it builds, if it lies below that. Otherwise the target folder may.
pub(crate) fn lock_file(manifest: &Path, script: &Path, out_dir: &Path) -> Option<PathBuf> {
    let mut above = manifest.ancestors().skip(1);
    let root = above.find(|root| script.is_relative() && root.join(script).is_file());
    let root = root.or_else(|| {
        let mut folders = out_dir.ancestors();
        folders.find(|it| it.ends_with("target"))?.parent()
    })?;
    Some(root.join("Cargo.lock")).filter(|it| it.is_file())
}

/// The crates that a package's code can name. Without `lock`, no release of them is known.
pub fn dependencies(manifest: &Path, lock: Option<&Path>) -> Vec<Dependency> {
    let Some(package) = parse(manifest) else {
        return Vec::new();
    };
    let workspace = workspace_of(manifest).and_then(|it| parse(&it));
    let shared = workspace.as_ref().and_then(|it| it.get("workspace"));
    let lock = lock.and_then(Lock::read);
    let locked = lock.as_ref().and_then(|lock| {
        let own = package.get("package")?;
        let entry = lock.only(text(own, "name")?, text(own, "version"), None)?;
        Some(lock.dependencies_of(entry))
    });

    let targets = entries(package.as_item(), "target").map(|it| it.1);
    let owners = std::iter::once(package.as_item()).chain(targets);
    let kinds = |owner| entries(owner, "dependencies").chain(entries(owner, "dev-dependencies"));
    let mut found = Vec::<Dependency>::new();
    for (key, own) in owners.flat_map(kinds) {
        let inherited = (own.get("workspace")).and_then(|_| shared?.get("dependencies")?.get(key));
        let entry = inherited.unwrap_or(own);
        let package = text(entry, "package").unwrap_or(key);
        let mut candidates = Vec::from_iter(locked.iter().flatten().copied());
        candidates.retain(|it| text(it, "name") == Some(package));
        if candidates.len() > 1 {
            let wanted = entry.as_str().or_else(|| text(entry, "version"));
            candidates.retain(|it| text(it, "version").map(series) == wanted.map(series));
        }
        let mut dependency = Dependency {
            name: key.replace('-', "_"),
            package: package.to_owned(),
            ..Dependency::default()
        };
        if let (Some(lock), [entry]) = (&lock, &candidates[..]) {
            dependency.release = lock.release(entry);
            let uses = lock.dependencies_of(entry).into_iter();
            dependency.uses = uses.filter_map(|it| lock.release(it)).collect();
        }
        match found.iter_mut().find(|it| it.name == dependency.name) {
            // It depends on the target which one the name means.
            Some(other) if *other != dependency => other.release = None,
            Some(_) => {}
            None => found.push(dependency),
        }
    }
    found
}

/// The part of a version, or of a plain requirement, that compatible versions share.
fn series(version: &str) -> Vec<&str> {
    let mut parts = Vec::from_iter(version.trim_start_matches(['^', '=', '~', ' ']).split('.'));
    parts.truncate(1 + parts.iter().take_while(|it| **it == "0").count());
    parts
}

struct Lock {
    document: Document<String>,
    /// Cargo's `paths` setting replaces packages, and leaves no trace in the lock file.
    is_overridden: bool,
}

impl Lock {
    fn read(path: &Path) -> Option<Self> {
        let folders = path.ancestors().skip(1).map(|it| it.join(".cargo"));
        let mut files = folders
            .chain(env::var_os("CARGO_HOME").map(PathBuf::from))
            .flat_map(|it| [it.join("config"), it.join("config.toml")]);
        Some(Self {
            document: parse(path)?,
            is_overridden: files.any(|it| parse(&it).is_some_and(|it| it.contains_key("paths"))),
        })
    }

    /// The package that fits, unless several do.
    fn only(&self, name: &str, version: Option<&str>, source: Option<&str>) -> Option<&Item> {
        let all = (0..).map_while(|at| self.document.get("package")?.get(at));
        let has = |it, key, wanted: Option<&str>| wanted.is_none() || text(it, key) == wanted;
        let mut fitting = all.filter(|it| {
            has(it, "name", Some(name)) && has(it, "version", version) && has(it, "source", source)
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// Each is listed as `name`, `name version` or `name version (source)`.
    fn dependencies_of(&self, package: &Item) -> Vec<&Item> {
        let find = |listed: &str| {
            let mut words = listed.split(' ').map(|it| it.trim_matches(['(', ')']));
            self.only(words.next()?, words.next(), words.next())
        };
        strings(package, "dependencies").filter_map(find).collect()
    }

    fn release(&self, package: &Item) -> Option<Release> {
        Some(Release {
            package: text(package, "name")?.to_owned(),
            version: text(package, "version")?.to_owned(),
            is_published: text(package, "source").is_some_and(|it| CRATES_IO.contains(&it))
                && package.get("checksum").is_some()
                && package.get("replace").is_none()
                && !self.is_overridden,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKSPACE: &str = r#"
        [workspace]
        members = ["app"]
        exclude = ["apart"]
        dependencies.cv = { package = "opencv", version = "0.101" }"#;
    const APP: &str = r#"
        package = { name = "app", version = "0.1.0" }
        [dependencies]
        cv.workspace = true
        imageproc = "0.25"
        new-proc = { package = "imageproc", version = "^0.26.1" }
        [target.'cfg(unix)'.dev-dependencies]
        image = "0.25""#;
    const LOCK: &str = r#"
        [[package]]
        name = "app"
        version = "0.1.0"
        dependencies = ["image", "imageproc 0.25.1", "imageproc 0.26.2", "opencv"]
        [[package]]
        name = "image"
        version = "0.25.10"
        [[package]]
        name = "imageproc"
        version = "0.25.1"
        PUBLISHED
        dependencies = ["image"]
        [[package]]
        name = "imageproc"
        version = "0.26.2"
        source = "git+https://example.org/fork#1234"
        [[package]]
        name = "opencv"
        version = "0.101.1"
        PUBLISHED"#;

    fn workspace() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        let published = format!("source = {:?}\nchecksum = \"12\"", CRATES_IO[0]);
        for (path, text) in [
            ("Cargo.toml", WORKSPACE),
            ("Cargo.lock", &LOCK.replace("PUBLISHED", &published)),
            ("app/Cargo.toml", APP),
            ("app/build.rs", ""),
            ("apart/Cargo.toml", APP),
        ] {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    fn listed(root: &Path, lock: Option<&Path>) -> Vec<String> {
        let show = |it: &Release| format!(" {}@{}:{}", it.package, it.version, it.is_published);
        let line = |it: Dependency| {
            let releases = String::from_iter(it.release.iter().chain(&it.uses).map(show));
            format!("{}={}{releases}", it.name, it.package)
        };
        let all = dependencies(&root.join("app/Cargo.toml"), lock);
        all.into_iter().map(line).collect()
    }

    #[test]
    fn each_name_gets_its_release_and_only_an_unpatched_one_is_published() {
        let root = workspace();
        let lock = root.path().join("Cargo.lock");
        let expected = [
            "cv=opencv opencv@0.101.1:true",
            "imageproc=imageproc imageproc@0.25.1:true image@0.25.10:false",
            "new_proc=imageproc imageproc@0.26.2:false",
            "image=image image@0.25.10:false",
        ];
        assert_eq!(listed(root.path(), Some(&lock)), expected);
        assert_eq!(listed(root.path(), None)[0], "cv=opencv");

        fs::create_dir(root.path().join(".cargo")).unwrap();
        fs::write(root.path().join(".cargo/config.toml"), "paths = ['fork']").unwrap();
        let overridden = listed(root.path(), Some(&lock));
        assert_eq!(overridden[0], "cv=opencv opencv@0.101.1:false");
    }

    #[test]
    fn the_lock_file_is_that_of_the_workspace_that_builds() {
        let root = workspace();
        let at = |path: &str| root.path().join(path);
        let find = |script: &Path, out: &Path| lock_file(&at("app/Cargo.toml"), script, out);
        let (lock, elsewhere) = (Some(at("Cargo.lock")), Path::new("/elsewhere/target/out"));
        assert_eq!(find("app/build.rs".as_ref(), elsewhere), lock);
        assert_eq!(find(&at("app/build.rs"), elsewhere), None);
        assert_eq!(find(&at("app/build.rs"), &at("target/debug/out")), lock);
        assert_eq!(workspace_of(&at("app/Cargo.toml")), Some(at("Cargo.toml")));
        assert_eq!(workspace_of(&at("apart/Cargo.toml")), None);
    }
}
