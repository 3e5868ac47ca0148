//! What can be told about a file without libclang.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use freia_build::internal::{CALL_PREFIXES, CompilationUnit, PreprocessedText, run_compiler};

use super::{blocks, place, read, strip};
use crate::source_map::Original;

/// What a file holds.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct SourceSurvey {
    /// It may have image calls, or has been converted.
    pub needs_conversion: bool,
    /// It is a program.
    pub defines_main: bool,
}

/// Fails with the compiler's own message if the file has an error.
pub fn survey(unit: &CompilationUnit) -> Result<SourceSurvey> {
    let file = read(unit)?;
    let is_converted = blocks::has_blocks(&file);
    let code = String::from_utf8_lossy(&file).into_owned();
    // The compiler's message about half a block would not say what to do.
    if is_converted {
        strip(unit, &Original::new(unit.source.into(), file))?;
    }
    // Most files need only this one call of the compiler, which also lists their headers.
    let rule = tempfile::NamedTempFile::new()?;
    let mut check = unit.on_source(&[]);
    run_compiler(
        check
            .args(["-fsyntax-only", "-w", "-MD", "-MF"])
            .arg(rule.path()),
    )?;
    let rule = fs::read(rule.path()).with_context(|| rule.path().display().to_string())?;
    let is_ours = |name: &PathBuf| {
        name.file_name()
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"freia"))
    };

    let names_call = is_converted || CALL_PREFIXES.iter().any(|it| code.contains(it));
    let may_hide_call =
        !names_call && (code.contains("freia_") || included(&rule).iter().any(is_ours));
    let text = (may_hide_call || code.contains("main"))
        .then(|| unit.preprocess())
        .transpose()?;
    Ok(SourceSurvey {
        needs_conversion: names_call
            || text.as_ref().is_some_and(PreprocessedText::has_image_calls),
        defines_main: text.as_ref().is_some_and(defines_main),
    })
}

/// The names, as they are written, of the included files that may be missing.
pub fn missing_headers(unit: &CompilationUnit) -> Vec<PathBuf> {
    let rule = run_compiler(unit.on_source(&[]).args(["-M", "-MG", "-w"]));
    let names = rule.map_or(vec![], |output| included(&output.stdout));
    let exists = |name: &PathBuf| unit.compiler.folder.join(name).exists();
    let (found, missing): (Vec<_>, Vec<_>) = names.into_iter().partition(exists);
    // One that is named from the compiler's folder looks as though it had been found.
    if missing.is_empty() { found } else { missing }
}

/// The files that follow the object and the source in a rule for Make.
fn included(rule: &[u8]) -> Vec<PathBuf> {
    let rule = String::from_utf8_lossy(rule).replace("\\\n", " ");
    let rule = rule.replace("\\ ", "\0");
    let names = rule.split_whitespace().skip(2);
    names.map(|name| name.replace('\0', " ").into()).collect()
}

fn defines_main(text: &PreprocessedText) -> bool {
    let mut depth = 0;
    let outermost = place::code_of(&text.0).filter(|token| {
        let was_outside = depth == 0;
        depth += i32::from(b"({".contains(&token[0])) - i32::from(b")}".contains(&token[0]));
        was_outside
    });
    let outermost = Vec::from_iter(outermost);
    outermost
        .windows(3)
        .any(|three| *three[0] == *b"main" && *three[1] == *b"(" && !b";,_".contains(&three[2][0]))
}
