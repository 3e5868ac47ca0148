//! Rewrites a file's callers for good, with no launcher to switch them on.

use std::collections::BTreeSet;

use anyhow::Result;
use freia_build::internal::{CompilationUnit, CompiledRegion};

use super::{blocks, convert_with};
use crate::source_map::lex::BYTE_ORDER_MARK;

pub struct Rewritten {
    pub text: Vec<u8>,
    /// A C file, unless there is no region.
    pub helpers: Option<String>,
    pub regions: Vec<CompiledRegion>,
    /// What a build would fuse, and cannot be written into the file's own text.
    pub warnings: Vec<String>,
}

/// `helpers` is the name by which the file is to refer to its helpers.
pub fn rewrite(unit: &CompilationUnit, helpers: &str) -> Result<Rewritten> {
    let converted = convert_with(unit, None, helpers)?;
    let blocks = blocks::strip(&converted.text).map_or_else(|_| vec![], |it| it.blocks);
    let switches = BTreeSet::from_iter(blocks.iter().map(|block| &block.switch));
    let defines = String::from_iter(switches.iter().map(|it| format!("#define {it}\n")));
    let heading =
        format!("/* Exported by cargo-freia. These switch its blocks on. */\n{defines}#line 1\n");
    let text = converted.text.strip_prefix(BYTE_ORDER_MARK);
    let findings = converted.findings;
    let obstacles = findings
        .left_alone
        .iter()
        .filter(|it| it.is_obstacle)
        .map(|it| {
            let (file, line) = (&it.span.file_name, it.span.line_start);
            format!(
                "the region at {file}:{line}, since {}; {}",
                it.message, it.help
            )
        });
    Ok(Rewritten {
        text: [heading.as_bytes(), text.unwrap_or(&converted.text)].concat(),
        helpers: converted.helpers,
        regions: converted.regions,
        warnings: obstacles.chain(findings.refusal.clone()).collect(),
    })
}
