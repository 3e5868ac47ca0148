//! The C front end: preprocessed text, through libclang, to the structured IR.

mod call;
mod decl;
mod expr;
mod init;
mod libc;
mod operator;
mod stmt;
mod text;
mod types;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use clang::diagnostic::Severity;
use clang::{Clang, Entity, Index, Unsaved};

use crate::compile::{Preprocessed, Unavailable};
use crate::ir::{FnId, Program, RecordId, Unread, VarId};
use crate::span::Span;
use text::Text;

/// The `clang` crate allows one instance at a time.
static LIBCLANG: Mutex<()> = Mutex::new(());

/// Fails with the cause, on one line, if libclang cannot be loaded.
#[cfg(feature = "bindgen")]
pub(crate) fn check_libclang() -> Result<(), String> {
    let _only_instance = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);
    let on_one_line = |cause: String| Vec::from_iter(cause.split_whitespace()).join(" ");
    Clang::new().map(drop).map_err(on_one_line)
}

/// Lowers files that are linked together, so that calls can be followed from one into another.
pub(crate) fn lower(sources: &[Preprocessed]) -> Result<Program, Unavailable> {
    let _only_instance = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);
    let clang = Clang::new().map_err(Unavailable::NoLibclang)?;
    let index = Index::new(&clang, false, false);
    let mut linker = Linker::default();
    for source in sources {
        let text = Text::new(source.text);
        let fixed =
            ["-x", "c", "-undef", "-w", "-ferror-limit=0", "-fno-builtin"].map(String::from);
        let unit = index
            .parser("preprocessed.c")
            .arguments(&[&fixed, source.dialect].concat())
            .unsaved(&[Unsaved::new("preprocessed.c", text.for_parser())])
            .parse()
            .map_err(|error| Unavailable::Unreadable(error.to_string()))?;
        let errors = unit
            .get_diagnostics()
            .into_iter()
            .filter(|found| found.get_severity() >= Severity::Error);
        let errors = errors
            .map(|error| error.get_location().get_file_location().offset as usize)
            .collect();

        let start = linker.program.files.last().map_or(0, |file| file.end);
        let file = Span {
            start,
            end: start + source.text.len(),
        };
        linker.program.files.push(file);
        linker.program.may_fuse_products |= text.may_fuse_products();
        let mut lowering = Lowering::new(&mut linker, &text, file, errors);
        lowering.file(unit.get_entity());
    }
    Ok(linker.program)
}

/// What files share: names with external linkage, and structures that are declared alike.
#[derive(Default)]
struct Linker {
    program: Program,
    functions: HashMap<String, FnId>,
    variables: HashMap<String, VarId>,
    records: HashMap<String, RecordId>,
}

type Lowered<T> = Result<T, Unread>;

/// The state of lowering one file.
struct Lowering<'a, 'tu> {
    linker: &'a mut Linker,
    text: &'a Text<'a>,
    file: Span,
    /// Where libclang found errors, in this file's own offsets.
    errors: BTreeSet<usize>,
    functions: HashMap<Entity<'tu>, FnId>,
    variables: HashMap<Entity<'tu>, VarId>,
    records: HashMap<Entity<'tu>, RecordId>,
    /// Code that has no IR, so that any name in it may be used in any way.
    unseen: Vec<Span>,
    /// The function being lowered.
    function: Option<FnId>,
    /// Where names declared now go out of scope.
    scope_end: usize,
    depth: usize,
}

impl<'a, 'tu> Lowering<'a, 'tu> {
    fn new(
        linker: &'a mut Linker,
        text: &'a Text<'a>,
        file: Span,
        errors: BTreeSet<usize>,
    ) -> Self {
        Lowering {
            linker,
            text,
            file,
            errors,
            functions: HashMap::new(),
            variables: HashMap::new(),
            records: HashMap::new(),
            unseen: Vec::new(),
            function: None,
            scope_end: file.end,
            depth: 0,
        }
    }

    fn span(&self, entity: Entity) -> Span {
        let offset = |at: clang::source::SourceLocation| {
            self.file.start + at.get_file_location().offset as usize
        };
        let Some(range) = entity.get_range() else {
            return Span {
                start: self.file.start,
                end: self.file.start,
            };
        };
        let start = offset(range.get_start());
        Span {
            start,
            end: offset(range.get_end()).max(start),
        }
    }

    /// Where a span lies in this file's own text.
    fn local(&self, span: Span) -> std::ops::Range<usize> {
        span.start - self.file.start..span.end.max(span.start) - self.file.start
    }

    /// The code between two positions, with directives blanked and white space trimmed.
    fn code(&self, start: usize, end: usize) -> &'a str {
        self.text.code(self.local(Span { start, end })).trim()
    }

    /// Lowers something one level further in, unless that is too deep.
    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth >= crate::ir::NESTING_LIMIT {
            return Err(Unread::TooDeep(span));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }
}
