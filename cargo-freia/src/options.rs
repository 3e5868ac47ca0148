//! Picks our options out of another program's command line.

use std::env;
use std::ffi::OsString;
use std::fmt;
use std::io::IsTerminal;

use anyhow::{Result, bail};
use freia_build::internal::{Configuration, TargetName};

/// A mistake on the command line, which has an exit status of its own.
#[derive(Debug)]
pub struct UsageError(pub String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

/// Removes each `FLAG VALUE` and `FLAG=VALUE` that stands before any `--`, and returns the values.
pub fn take(words: &mut Vec<OsString>, flag: &str) -> Result<Vec<String>> {
    let joined = format!("{flag}=");
    let mut values = Vec::new();
    let mut rest = std::mem::take(words).into_iter();
    while let Some(word) = rest.next() {
        if word == flag {
            let Some(value) = rest.next() else {
                bail!(UsageError(format!("`{flag}` needs a value")));
            };
            values.push(value.display().to_string());
        } else if let Some(value) = word.to_str().and_then(|word| word.strip_prefix(&joined)) {
            values.push(value.to_owned());
        } else if word == "--" {
            words.push(word);
            break;
        } else {
            words.push(word);
        }
    }
    words.extend(rest);
    Ok(values)
}

/// Removes `--message-format`, and says whether it asks for JSON.
pub fn take_json(words: &mut Vec<OsString>) -> Result<bool> {
    match take(words, "--message-format")?.pop().as_deref() {
        None | Some("human") => Ok(false),
        Some("json") => Ok(true),
        Some(other) => bail!(UsageError(format!(
            "unknown message format `{other}`; the formats are `human` and `json`"
        ))),
    }
}

/// Whether to colour what goes to `stream`, by Cargo's rules.
pub fn wants_colour(words: &[OsString], stream: &impl IsTerminal) -> Result<bool> {
    let flag = take(&mut words.to_vec(), "--color")?.pop();
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    match flag.or(env::var("CARGO_TERM_COLOR").ok()).as_deref() {
        Some("always") => Ok(true),
        Some("never") => Ok(false),
        None | Some("auto") => Ok(stream.is_terminal() && !is_set("NO_COLOR")),
        Some(other) => bail!(UsageError(format!(
            "`--color` must be auto, always or never, not `{other}`"
        ))),
    }
}

/// Removes our `--target`. Those whose value `is_triple` belong to the other program, and stay.
pub fn take_target(
    words: &mut Vec<OsString>,
    is_triple: impl Fn(&str) -> bool,
) -> Result<Option<TargetName>> {
    let mut ours: Option<TargetName> = None;
    let mut theirs = Vec::new();
    for value in take(words, "--target")? {
        match (value.parse(), ours) {
            (Ok(_), Some(first)) if first.to_string() != value => {
                let conflict = format!("`--target` names both `{first}` and `{value}`");
                bail!(UsageError(conflict));
            }
            (Ok(target), _) => ours = Some(target),
            (Err(_), _) if is_triple(&value) => theirs.push(format!("--target={value}").into()),
            (Err(unknown), _) => bail!(UsageError(format!(
                "{unknown}\nA second `--target` may give a triple, such as aarch64-unknown-linux-gnu."
            ))),
        }
    }
    words.splice(..0, theirs);
    Ok(ours)
}

/// The configuration that the environment gives, with the `target` of the command line if it has one.
pub fn configuration(target: Option<TargetName>) -> Result<Configuration, UsageError> {
    let config = Configuration::default().with_environment(target);
    config.map_err(|cause| UsageError(cause.to_string()))
}
