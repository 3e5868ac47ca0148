//! The front end for C, and for the FREIA calls of C++: preprocessed text, through libclang, to the structured IR.

mod annotations;
mod call;
mod checks;
mod cpp;
mod decl;
mod dialect;
mod expr;
mod init;
mod libc;
mod operator;
mod stmt;
pub(super) mod text;
mod types;
mod unread;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use clang::diagnostic::Severity;
use clang::source::SourceLocation;
use clang::{Clang, Entity, Index, TranslationUnit, Unsaved};

use crate::ir::{FnId, Program, RecordId, Unread, VarId};
use annotations::Annotations;
use checks::StaticChecks;
pub use dialect::{Dialect, opposite};
pub use dialect::{MEANINGS, Meaning};
use freia_graph::Span;
pub use libc::{STREAM_TYPE, evaluated, print_arguments};
use text::CText;

/// One C file after the project's own preprocessor, with its line markers.
#[derive(Clone, Copy)]
pub struct Preprocessed<'a> {
    pub text: &'a [u8],
    pub dialect: &'a Dialect,
}

/// Why a file could not be analysed. It still compiles as written.
#[derive(Debug)]
pub enum Unavailable {
    NoLibclang(String),
    Unreadable(String),
}

/// Stands before the text of each file.
const PRELUDE: &str = include_str!("c23.h");

/// The `clang` crate allows one instance at a time.
pub(super) static LIBCLANG: Mutex<()> = Mutex::new(());

/// Fails with the cause, on one line, if libclang cannot be loaded.
pub fn check_libclang() -> Result<(), String> {
    let _only_instance = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);
    let on_one_line = |cause: String| Vec::from_iter(cause.split_whitespace()).join(" ");
    Clang::new().map(drop).map_err(on_one_line)
}

/// Lowers files that are linked together, so that calls can be followed from one into another.
pub fn lower(sources: &[Preprocessed]) -> Result<Program, Unavailable> {
    let _only_instance = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);
    let clang = Clang::new().map_err(Unavailable::NoLibclang)?;
    let index = Index::new(&clang, false, false);
    let parsed = sources.iter().map(|source| Parsed::new(&index, source));
    let mut files = parsed.collect::<Result<Vec<_>, _>>()?;
    let mut own_functions = BTreeSet::new();
    // What one round shows to be misread is left unread in the next. There is seldom a second.
    loop {
        let mut linker = Linker {
            has_exact_reals: files.iter().all(Parsed::has_exact_reals),
            own_functions: own_functions.clone(),
            ..Linker::default()
        };
        let mut misread = false;
        for file in &mut files {
            let conditions = CLowerer::new(&mut linker, file).lower(file.unit.get_entity());
            if let Some(compile) = &file.dialect.check {
                let found = checks::disagreements(
                    file.text.bytes,
                    &conditions,
                    compile,
                    file.dialect.is_cpp,
                );
                for offset in found.map_err(Unavailable::Unreadable)? {
                    misread |= file.errors.insert(offset);
                }
            }
        }
        for function in &linker.program.functions {
            if libc::is_known(&function.name) && !matches!(function.body, Err(Unread::Absent)) {
                misread |= own_functions.insert(function.name.clone());
            }
        }
        if !misread {
            return Ok(linker.program);
        }
    }
}

/// One file as libclang reads it.
struct Parsed<'a> {
    dialect: &'a Dialect,
    text: CText<'a>,
    annotations: Annotations,
    unit: TranslationUnit<'a>,
    /// Where libclang found errors, or the user's compiler disagrees with it.
    errors: BTreeSet<usize>,
    /// What libclang said about its own.
    messages: BTreeMap<usize, String>,
}

impl<'a> Parsed<'a> {
    fn new(index: &'a Index, source: &Preprocessed<'a>) -> Result<Self, Unavailable> {
        let text = CText::new(source.text);
        let language = if source.dialect.is_cpp { "c++" } else { "c" };
        let fixed = [
            "-x",
            language,
            "-undef",
            "-w",
            // `-w` leaves out the warnings that some versions make errors by default.
            "-Wno-everything",
            "-ferror-limit=0",
            "-fno-builtin",
        ]
        .map(String::from);
        let unit = index
            .parser("preprocessed.c")
            .arguments(&[&fixed[..], &source.dialect.arguments].concat())
            .unsaved(&[Unsaved::new(
                "preprocessed.c",
                PRELUDE.to_owned() + &text.parsed,
            )])
            .parse()
            .map_err(|error| Unavailable::Unreadable(error.to_string()))?;
        let messages: BTreeMap<_, _> = unit
            .get_diagnostics()
            .into_iter()
            .filter(|found| found.get_severity() >= Severity::Error)
            .map(|error| (offset(error.get_location()), error.get_text()))
            .rev()
            .collect();
        Ok(Parsed {
            dialect: source.dialect,
            annotations: Annotations::new(&text),
            text,
            unit,
            errors: messages.keys().copied().collect(),
            messages,
        })
    }

    fn has_exact_reals(&self) -> bool {
        let is_loose = self.dialect.has_loose_reals || self.annotations.has_loose_reals;
        self.text.has_exact_reals && !is_loose
    }
}

/// Where a location lies in its file's own text.
fn offset(at: SourceLocation) -> usize {
    (at.get_file_location().offset as usize).saturating_sub(PRELUDE.len())
}

/// What files share: names with external linkage, and structures that are declared alike.
#[derive(Default)]
struct Linker {
    program: Program,
    functions: HashMap<String, FnId>,
    variables: HashMap<String, VarId>,
    records: HashMap<String, RecordId>,
    /// It has to hold for every file, since one may run the code of another.
    has_exact_reals: bool,
    /// Functions of the C library that the program defines itself.
    own_functions: BTreeSet<String>,
}

type LowerResult<T> = Result<T, Unread>;

/// The state of lowering one file.
struct CLowerer<'a, 'tu> {
    linker: &'a mut Linker,
    text: &'a CText<'a>,
    dialect: &'a Dialect,
    annotations: &'a Annotations,
    errors: &'a BTreeSet<usize>,
    file: Span,
    checks: StaticChecks<'tu>,
    functions: HashMap<Entity<'tu>, FnId>,
    variables: HashMap<Entity<'tu>, VarId>,
    records: HashMap<Entity<'tu>, RecordId>,
    /// Code that has no IR, so that any name in it may be used in any way.
    unread: Vec<Span>,
    /// The first pragma outside a function that is not known. It may govern all that follows.
    unknown_pragma: Option<Span>,
    /// The function being lowered.
    function: Option<FnId>,
    /// Where names declared now go out of scope.
    scope_end: usize,
    depth: usize,
    cpp: cpp::CppScope<'tu>,
}

impl<'a, 'tu> CLowerer<'a, 'tu> {
    fn new(linker: &'a mut Linker, parsed: &'a Parsed<'a>) -> Self {
        let start = linker.program.files.last().map_or(0, |file| file.end);
        let file = Span {
            start,
            end: start + parsed.text.bytes.len(),
        };
        linker.program.files.push(file);
        let messages = parsed.messages.iter();
        (linker.program.parse_errors).extend(messages.map(|(at, text)| (start + at, text.clone())));
        linker.program.may_fuse_products |= parsed.text.may_fuse_products();
        CLowerer {
            linker,
            text: &parsed.text,
            dialect: parsed.dialect,
            annotations: &parsed.annotations,
            errors: &parsed.errors,
            file,
            checks: StaticChecks::default(),
            functions: HashMap::new(),
            variables: HashMap::new(),
            records: HashMap::new(),
            unread: Vec::new(),
            unknown_pragma: None,
            function: None,
            scope_end: file.end,
            depth: 0,
            cpp: Default::default(),
        }
    }

    fn span(&self, entity: Entity) -> Span {
        let offset = |at| self.file.start + offset(at);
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

    /// The span of a range of this file's own text.
    fn global(&self, range: &std::ops::Range<usize>) -> Span {
        Span {
            start: self.file.start + range.start,
            end: self.file.start + range.end,
        }
    }

    /// The code between two positions, with directives blanked and white space trimmed.
    fn code(&self, start: usize, end: usize) -> &'a str {
        self.text.code(self.local(Span { start, end })).trim()
    }

    /// Lowers something one level further in, unless that is too deep.
    fn nested<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> LowerResult<T>,
    ) -> LowerResult<T> {
        if self.depth >= crate::ir::NESTING_LIMIT {
            return Err(Unread::TooDeep(span));
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }
}
