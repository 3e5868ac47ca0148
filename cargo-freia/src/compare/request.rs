//! The command line of `cargo freia compare`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use freia_build::internal::TargetName;
use regex_lite::Regex;

use crate::options::{self, UsageError};

const DEFAULT_RUNS: u32 = 3;

pub struct Request {
    /// Empty if the environment or the manifest is to choose.
    pub targets: Vec<TargetName>,
    pub runs: u32,
    pub ignored: Vec<Regex>,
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
        let runs =
            match options::take(&mut words, "--runs")?.pop() {
                None => DEFAULT_RUNS,
                Some(text) => text.parse().ok().filter(|&runs| runs > 0).ok_or_else(|| {
                    UsageError(format!("`--runs` must be 1 or more, not `{text}`"))
                })?,
            };
        let ignored = options::take(&mut words, "--ignore")?.into_iter();
        let ignored = ignored.map(|text| {
            Regex::new(&text).map_err(|cause| UsageError(format!("`--ignore {text}`: {cause}")))
        });
        Ok(Self {
            targets: take_targets(&mut words)?,
            runs,
            ignored: ignored.collect::<Result<_, _>>()?,
            out_dir: options::take(&mut words, "--out-dir")?
                .pop()
                .map(Into::into),
            json: options::take_json(&mut words)?,
            build_words: words,
            arguments: rest.into_iter().skip(1).collect(),
        })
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
            let is_new = !targets
                .iter()
                .any(|it| it.to_string() == target.to_string());
            targets.extend((is_new && target.accelerates()).then_some(target));
        }
    }
    if targets.is_empty() && !lists.is_empty() {
        bail!(UsageError(
            "the program as written always runs: name a target to compare with it".into()
        ));
    }
    Ok(targets)
}
