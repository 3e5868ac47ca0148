//! What a build compiles and how, in the form that a build script leaves for `cargo freia explain`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::crates::Crates;
use super::flags::Argument;
use super::targets::TargetName;
use super::write_if_changed;
use crate::Error;
use freia_graph::simplify::Passes;

/// It holds keys and values in turn, each ended by a NUL. The command may be newer than a project's
/// `Build`, so a key keeps its meaning.
const FILE_NAME: &str = "freia-recipe";

/// C files that are compiled together.
pub struct Recipe {
    /// The user's compiler.
    pub compiler: Compiler,
    /// The user's flags.
    pub flags: Vec<Argument>,
    /// The folder of the runtime's headers.
    pub headers: PathBuf,
    /// The files as the user named them.
    pub sources: Vec<PathBuf>,
    /// The Rust that is compiled with them.
    pub crates: Crates,
    /// What they are accelerated for.
    pub target: TargetName,
    /// The passes of the simplifier that run.
    pub passes: Passes,
}

impl Recipe {
    /// The recipe beside the archive in `folder`, if `Build` made one there.
    #[cfg(feature = "__command")]
    pub fn load(folder: &Path) -> Option<Self> {
        use std::ffi::OsString;
        use std::os::unix::ffi::OsStringExt;

        use freia_backends::options::Options;
        use freia_regions::frontend::rust::source::Config;

        let contents = std::fs::read(folder.join(FILE_NAME)).ok()?;
        let words: Vec<_> = contents.split(|&byte| byte == 0).collect();
        let all = |key: &'static str| {
            let pairs = words
                .chunks_exact(2)
                .filter(move |it| it[0] == key.as_bytes());
            pairs.map(|pair| OsString::from_vec(pair[1].to_vec()))
        };
        let package = PathBuf::from(all("folder").next()?);
        let nearby = env::current_dir().ok();
        let nearby = nearby.and_then(|here| Some(package.strip_prefix(here).ok()?.to_owned()));
        let mut options = Options::default();
        for (key, value) in all("setting").zip(all("set to")) {
            options.set(key.to_str()?, value.to_str()?).ok()?;
        }
        let target: TargetName = all("target").next()?.to_str()?.parse().ok()?;
        Some(Recipe {
            compiler: Compiler {
                program: all("program").next()?,
                leading: all("leading").collect(),
                environment: all("variable").zip(all("value")).collect(),
                folder: nearby.unwrap_or(package),
            },
            flags: Argument::parse(all("flag")),
            headers: all("headers").next()?.into(),
            sources: all("source").map(PathBuf::from).collect(),
            crates: Crates {
                roots: all("crate").map(PathBuf::from).collect(),
                config: Config {
                    options: all("cfg").flat_map(OsString::into_string).collect(),
                    runtime: all("runtime").next()?.into_string().ok()?,
                },
            },
            target: target.with(options),
            passes: Passes::without(all("disable").flat_map(OsString::into_string)).ok()?,
        })
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        let mut contents = Vec::new();
        let mut put = |key: &str, value: &OsStr| {
            contents.extend([key.as_bytes(), b"\0", value.as_encoded_bytes(), b"\0"].concat());
        };
        let Compiler {
            program,
            leading,
            environment,
            ..
        } = &self.compiler;
        put("folder", env::current_dir().map_err(Error::new)?.as_ref());
        put("target", self.target.to_string().as_ref());
        for (key, value) in self.target.options().given() {
            put("setting", key.as_ref());
            put("set to", value.as_ref());
        }
        put("headers", self.headers.as_ref());
        put("program", program);
        leading.iter().for_each(|word| put("leading", word));
        for (name, value) in environment {
            put("variable", name);
            put("value", value);
        }
        let flags = self.flags.iter().flat_map(Argument::words);
        flags.for_each(|word| put("flag", word));
        self.sources
            .iter()
            .for_each(|it| put("source", it.as_ref()));
        let Crates { roots, config } = &self.crates;
        roots.iter().for_each(|it| put("crate", it.as_ref()));
        config.options.iter().for_each(|it| put("cfg", it.as_ref()));
        put("runtime", config.runtime.as_ref());
        self.passes
            .disabled()
            .for_each(|it| put("disable", it.as_ref()));
        write_if_changed(&folder.join(FILE_NAME), &contents)
    }
}
