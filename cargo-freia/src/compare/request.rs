//! The command line of `cargo freia compare`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use freia_build::internal::TargetName;
use regex_lite::Regex;

use super::text::Ignored;
use crate::options::{self, UsageError};

const DEFAULT_RUNS: u32 = 3;

pub struct Request {
    /// Empty if the environment or the manifest is to choose.
    pub targets: Vec<TargetName>,
    pub runs: u32,
    pub timeout: Option<Duration>,
    pub ignored: Ignored,
    pub out_dir: Option<PathBuf>,
    pub json: bool,
    /// For Cargo or the C compiler.
    pub build_words: Vec<OsString>,
    /// For the program.
    pub arguments: Vec<OsString>,
}

impl Request {
    pub fn parse(mut words: Vec<OsString>) -> Result<Self> {
        let end = words.iter().position(|word| word == "--");
        let rest = words.split_off(end.unwrap_or(words.len()));
        let runs = take_count(&mut words, "--runs")?;
        let timeout = take_count(&mut words, "--timeout")?;
        let ignored = options::take(&mut words, "--ignore")?.into_iter();
        let ignored = ignored.map(|text| {
            Regex::new(&text).map_err(|cause| UsageError(format!("`--ignore {text}`: {cause}")))
        });
        Ok(Self {
            targets: take_targets(&mut words)?,
            runs: runs.unwrap_or(DEFAULT_RUNS),
            timeout: timeout.map(|seconds| Duration::from_secs(seconds.into())),
            ignored: Ignored(ignored.collect::<Result<_, _>>()?),
            out_dir: options::take(&mut words, "--out-dir")?
                .pop()
                .map(Into::into),
            json: options::take_json(&mut words)?,
            build_words: words,
            arguments: rest.into_iter().skip(1).collect(),
        })
    }
}

fn take_count(words: &mut Vec<OsString>, flag: &str) -> Result<Option<u32>> {
    let Some(text) = options::take(words, flag)?.pop() else {
        return Ok(None);
    };
    match text.parse() {
        Ok(count @ 1..) => Ok(Some(count)),
        _ => bail!(UsageError(format!(
            "`{flag}` must be a whole number from 1, not `{text}`"
        ))),
    }
}

fn take_targets(words: &mut Vec<OsString>) -> Result<Vec<TargetName>> {
    let lists = options::take(words, "--target")?;
    let mut targets: Vec<TargetName> = Vec::new();
    for name in lists.iter().flat_map(|list| list.split(',')).map(str::trim) {
        let named = match name.parse() {
            Ok(target) => vec![target],
            Err(_) if name == "all" => TargetName::all().collect(),
            Err(unknown) => bail!(UsageError(format!(
                "{unknown}\n`all` stands for all of them. Programs are compared on this machine only."
            ))),
        };
        for target in named {
            if target.accelerates() && !targets.contains(&target) {
                targets.push(target);
            }
        }
    }
    if targets.is_empty() && !lists.is_empty() {
        bail!(nothing_to_compare());
    }
    Ok(targets)
}

pub fn nothing_to_compare() -> UsageError {
    UsageError("the program as written always runs: name a target to compare with it".into())
}
