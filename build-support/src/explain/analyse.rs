//! Takes a build's files through the compiler again, for the findings alone.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Error;
use crate::driver::compiler::Compiler;
use crate::driver::crates::Crates;
use crate::driver::flags::Argument;
use crate::driver::plan::{compile_together, worth_reading};
use crate::driver::recipe::{FILE_NAME, Recipe};
use crate::driver::targets::TargetName;
use crate::driver::text::Text;
use crate::driver::unit::Unit;
use crate::findings::Findings;
use crate::frontend::rust::source::Config;
use crate::simplify::Passes;
use crate::target::options::Options;

impl Recipe {
    /// The recipe beside the archive in `folder`, if `Build` made one there.
    pub fn load(folder: &Path) -> Option<Self> {
        let contents = fs::read(folder.join(FILE_NAME)).ok()?;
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

    /// Hands the findings to `read`, unless there is nothing to analyse.
    pub(super) fn analyse(
        &self,
        read: impl FnOnce(&[&(Unit, Text)], Findings) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let units = self.sources.iter().map(|source| Unit {
            compiler: &self.compiler,
            flags: &self.flags,
            headers: &self.headers,
            source,
            target: self.target,
            passes: &self.passes,
        });
        let files = units.map(|unit| {
            let text = unit.check().and_then(|()| unit.preprocess())?;
            Ok((unit, text))
        });
        let files = files.collect::<Result<Vec<_>, Error>>()?;
        let chosen: Vec<_> = worth_reading(&files).iter().map(|&at| &files[at]).collect();
        match compile_together(&chosen).map_err(Error::new)? {
            Some(compiled) => read(&chosen, compiled.findings),
            None => Ok(()),
        }
    }
}
