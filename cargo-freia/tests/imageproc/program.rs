//! A program that has each case twice, marked and as written, and compares the two.

use std::{env, fs};

use crate::support::package::{Package, target_folder};
use crate::support::{Run, repository};

/// How many scenes a case gets when it is run by itself.
const USUAL_SCENES: u64 = 6;

pub fn setting(name: &str, default: &str) -> String {
    env::var(format!("GENERATED_{name}")).unwrap_or_else(|_| default.to_owned())
}

/// The releases of `image` and `imageproc` to test.
pub fn releases() -> [String; 2] {
    [setting("IMAGE", "0.25.10"), setting("IMAGEPROC", "0.27.0")]
}

/// A package that depends on those, with the features that the examples have.
pub fn package(name: &str, more: &str) -> Package {
    let (package, [image, imageproc]) = (Package::without_c(name), releases());
    let lock = fs::read(repository("examples/Cargo.lock")).unwrap();
    package.folder.write("Cargo.lock", lock);
    package.manifest(&format!(
        "[dependencies.image]\nversion = '={image}'\ndefault-features = false\nfeatures = ['png']\n\
         [dependencies.imageproc]\nversion = '={imageproc}'\ndefault-features = false\nfeatures = ['rayon']\n{more}"
    ));
    package
}

pub fn fetch(package: &Package) {
    Run::of(package.cargo(&["fetch"]).env_remove("CARGO_NET_OFFLINE")).succeeded();
}

/// A public function of a file of cases.
pub struct Case {
    pub path: String,
    /// How many helpers run on a usual scene, on average, if a comment above it says so.
    pub helpers: Option<f64>,
}

fn cases(module: &str, text: &str) -> Vec<Case> {
    let lines = Vec::from_iter(text.lines());
    let case = |pair: &[&str]| {
        let name = pair[1].strip_prefix("pub fn ")?.split('(').next()?;
        let helpers = pair[0].strip_prefix("// helpers: ");
        Some(Case {
            path: format!("{module}::{name}"),
            helpers: helpers.map(|it| it.parse().unwrap()),
        })
    };
    lines.windows(2).filter_map(case).collect()
}

pub struct Program {
    pub package: Package,
    pub cases: Vec<Case>,
    name: &'static str,
}

impl Program {
    /// `modules` are marked whole.
    pub fn new(name: &'static str, modules: &[(&str, &str)]) -> Program {
        let package = package(name, "[dependencies.lookalike]\npath = 'lookalike'");
        let cases = Vec::from_iter(modules.iter().flat_map(|it| cases(it.0, it.1)));
        let entry = |Case { path, .. }: &Case| format!("({path:?}, |it| Box::new({path}(it))),\n");
        let list = String::from_iter(cases.iter().map(entry));
        for (file, mark) in [("marked", "#[freia::accelerate]"), ("plain", "")] {
            let module =
                |(name, items): &(&str, &str)| format!("{mark}\nmod {name} {{\n{items}}}\n");
            let text = String::from_iter(modules.iter().map(module));
            // Clippy has nothing against a case that returns nothing.
            let list = format!(
                "#[allow(clippy::unit_arg)]\npub const CASES: &[crate::Case] = &[\n{list}];"
            );
            package
                .folder
                .write(&format!("src/{file}.rs"), text + &list);
        }
        let others_manifest = "[package]\nname = 'lookalike'\nedition = '2024'\n\
                               [dependencies]\nimage = { version = '0.25', default-features = false }\n";
        (package.folder)
            .write("src/main.rs", include_str!("package/main.rs"))
            .write("src/scene.rs", include_str!("package/scene.rs"))
            .write("lookalike/Cargo.toml", others_manifest)
            .write("lookalike/src/lib.rs", include_str!("package/lookalike.rs"));
        fetch(&package);
        Program {
            package,
            cases,
            name,
        }
    }

    fn run(&self, case: Option<&str>) -> Run {
        let program = target_folder().join("debug").join(self.name);
        let run = Run::with_stats(self.package.folder.command(program).args(case)).succeeded();
        assert!(run.stdout == "done\n", "{}", run.stdout);
        run
    }

    /// Builds it with these flags of rustc's, and compares all cases. Only this crate has inserted
    /// code, so the others need not be built again.
    pub fn compare(&self, flags: &[&str]) {
        let mut command = self.package.cargo(&["rustc", "--bin", self.name, "--"]);
        command
            .args(flags)
            .env("FREIA_TARGET", setting("TARGETS", "cpu"));
        Run::of(&mut command).succeeded().never_said("warning");
        assert!(self.run(None).stat("helper_runs") > 0);
    }

    /// How many helpers a case runs on each usual scene, and whether its guards always hold there.
    pub fn helpers(&self, case: &Case) -> (f64, bool) {
        let run = self.run(Some(&case.path));
        let count = |key: &str| run.stats[key].as_u64().unwrap_or(0);
        let helpers = count("helper_runs") as f64 / USUAL_SCENES as f64;
        (helpers, count("guard_failures") == 0)
    }
}
