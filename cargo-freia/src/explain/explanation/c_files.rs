//! The findings of a build's C and C++, which goes through the compiler again for them.

use anyhow::Result;
use freia_build::internal::{
    CompilationUnit, Findings, PreprocessedText, Recipe, compile_together, worth_reading,
};
use freia_graph::Span;
use freia_regions::region::Reason;

use super::Explanation;
use crate::source_map::SourceMap;

impl Explanation {
    pub(super) fn add_c_files(&mut self, recipe: &Recipe) -> Result<()> {
        let mut files = Vec::new();
        for source in &recipe.sources {
            let unit = recipe.unit(source);
            unit.check()?;
            let text = unit.preprocess()?;
            if let Some(warning) = unit.warning_of_target(&text) {
                crate::process::say(format_args!("warning: {warning}"));
            }
            files.push((unit, text));
        }
        let chosen: Vec<_> = worth_reading(&files).iter().map(|&at| &files[at]).collect();
        match compile_together(&chosen)? {
            Some(compiled) => self.place(&chosen, compiled.findings),
            None => Ok(()),
        }
    }

    /// Records the findings, with their spans mapped from preprocessed text to the user's files.
    fn place(
        &mut self,
        sources: &[&(CompilationUnit, PreprocessedText)],
        findings: Findings,
    ) -> Result<()> {
        let originals = self.originals.clone();
        let maps = sources.iter().map(|(unit, text)| {
            SourceMap::new(&text.0, unit.source, &unit.compiler.folder, &originals)
        });
        let maps = maps.collect::<Result<Vec<_>, _>>()?;
        let files = findings.files.clone();
        let local = |span: Span| {
            let before = (0..files.len()).filter(|&at| files[at].start <= span.start);
            let file = before.max_by_key(|&at| files[at].start).unwrap_or(0);
            let start = files[file].start;
            (&maps[file], span.start - start..span.end - start)
        };
        let locate = |span: Span| {
            let (map, range) = local(span);
            map.locate(range)
        };
        let macros = |span: Span| {
            let (map, range) = local(span);
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            let macros = map.macros(range).into_iter();
            macros
                .map(|it| (text(it.name), text(it.definition)))
                .collect()
        };
        self.record(findings, &locate, &macros, Reason::describe);
        Ok(())
    }
}
