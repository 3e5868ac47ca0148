//! The findings of a package's Rust.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result};
use freia_build::internal::{Findings, Recipe};
use freia_graph::Span;
use freia_regions::region::Reason;

use super::Explanation;
use crate::source_map::Location;

impl Explanation {
    /// Gives the number of files that have marks.
    pub(super) fn add_crates(&mut self, recipe: &Recipe) -> Result<usize> {
        let (mut marked_files, mut known) = (0, HashSet::new());
        for root in recipe
            .crates
            .roots
            .iter()
            .filter(|_| !recipe.config.is_external())
        {
            let root = recipe.c.compiler.folder.join(root);
            let Some((files, compiled)) =
                recipe
                    .crates
                    .compile(&root, &recipe.config, None, true, &|_| {})?
            else {
                continue;
            };
            marked_files += compiled.marked_files();
            let originals = files.iter().map(|(path, _)| {
                self.originals
                    .read(path)
                    .with_context(|| path.display().to_string())
            });
            let originals = originals.collect::<Result<Vec<_>, _>>()?;
            let mut add = |mut findings: Findings, find: &dyn Fn(Span) -> (usize, Range<usize>)| {
                let locate = |span: Span| {
                    let (file, range) = find(span);
                    let skipped = files[file].1;
                    Location {
                        file: originals[file].clone(),
                        range: range.start + skipped..range.end + skipped,
                        exact: true,
                    }
                };
                // Several crates may share a file.
                let mut is_new = |span| known.insert(locate(span).key());
                findings.regions.retain(|region| is_new(region.span));
                findings.left_alone.retain(|left| is_new(left.span));
                self.record(findings, &locate, &|_| vec![], Reason::describe_in_rust);
            };
            add(compiled.findings, &|span| compiled.positions.locate(span));
            if let Some((traced, findings)) = compiled.traced {
                add(findings, &|span| traced.locate(span));
            }
        }
        Ok(marked_files)
    }
}
