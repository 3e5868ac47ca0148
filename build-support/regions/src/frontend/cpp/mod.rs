//! The front end for C++ that calls an image library with classes of its own: preprocessed text,
//! through libclang, to a [tree](tree).
//!
//! Only the functions that name something of the library are read, with their callers and callees.

mod access;
mod choice;
mod declaration;
mod expr;
mod function;
mod stmt;
pub mod tree;
mod types;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::PoisonError;

use clang::diagnostic::Severity;
use clang::source::SourceLocation;
use clang::{Clang, Entity, Index, Unsaved};
use freia_graph::Span;

use self::tree::{Boundary, Declaration, FunctionId, Origin, Ty, Unit, VariableId};
use super::c::text::{CText, words};
use super::c::{LIBCLANG, Preprocessed, Unavailable};
use crate::region::Refusal;

/// What the front end has to know of a library.
pub struct Vocabulary {
    /// Whether a file is one of its headers.
    pub is_header: fn(&str) -> bool,
    /// A function that has one of these words in it is worth reading.
    pub names: fn() -> Vec<&'static str>,
    /// Whether some text surely has an image call in it.
    pub has_call: fn(&str) -> bool,
    pub holds_images: fn(&Ty) -> bool,
    /// Whether the class of this name is no more than its template arguments and some numbers.
    pub is_value_type: fn(&str) -> bool,
}

/// A header that only libclang sees.
const BUILTINS: &str = "/freia/gcc_builtins.h";

type Lowered<T> = Result<T, Refusal>;

pub fn lower(source: &Preprocessed, vocabulary: &Vocabulary) -> Result<Unit, Unavailable> {
    let _only_instance = LIBCLANG.lock().unwrap_or_else(PoisonError::into_inner);
    let clang = Clang::new().map_err(Unavailable::NoLibclang)?;
    let index = Index::new(&clang, false, false);
    let text = CText::new(source.text);
    // Most templates of the headers are never used, and so need not be parsed.
    let fixed = "-x c++ -undef -w -ferror-limit=0 -fdelayed-template-parsing -fsized-deallocation";
    let fixed = fixed.split(' ').chain(["-include", BUILTINS]);
    let fixed = Vec::from_iter(fixed.map(String::from));
    let parsed = index
        .parser("preprocessed.cpp")
        .arguments(&[&fixed[..], &source.dialect.arguments].concat())
        .unsaved(&[
            Unsaved::new("preprocessed.cpp", &text.parsed),
            Unsaved::new(BUILTINS, include_str!("gcc_builtins.h")),
        ])
        .parse()
        .map_err(|error| Unavailable::Unreadable(error.to_string()))?;
    let mut lowerer = CppLowerer {
        text: &text,
        vocabulary,
        unit: Unit::default(),
        errors: BTreeSet::new(),
        misread_names: HashSet::new(),
        functions: HashMap::new(),
        lambdas: HashMap::new(),
        unlowered: HashMap::new(),
        variables: HashMap::new(),
        declarations: HashMap::new(),
        types: HashMap::new(),
        current: FunctionId(0),
        depth: 0,
    };
    for error in parsed.get_diagnostics() {
        if error.get_severity() >= Severity::Error {
            lowerer.note_error(error.get_location());
        }
    }
    lowerer.lower_file(parsed.get_entity());
    Ok(lowerer.unit)
}

struct CppLowerer<'a, 'tu> {
    text: &'a CText<'a>,
    vocabulary: &'a Vocabulary,
    unit: Unit,
    /// Where libclang found errors in the program's own text.
    errors: BTreeSet<usize>,
    /// The words on those lines. libclang may have dropped a declaration of any of them.
    misread_names: HashSet<&'a str>,
    functions: HashMap<Entity<'tu>, FunctionId>,
    /// By where each starts.
    lambdas: HashMap<usize, FunctionId>,
    /// The definitions of functions that were named, and whose bodies are still to be read.
    unlowered: HashMap<FunctionId, Entity<'tu>>,
    variables: HashMap<Entity<'tu>, VariableId>,
    declarations: HashMap<Entity<'tu>, Rc<Declaration>>,
    /// By the declaration of each class.
    types: HashMap<Entity<'tu>, Ty>,
    /// The function being lowered.
    current: FunctionId,
    depth: usize,
}

fn offset(at: SourceLocation) -> usize {
    at.get_file_location().offset as usize
}

fn span_of(entity: Entity) -> Span {
    entity.get_range().map_or(Span::default(), |range| {
        let start = offset(range.get_start());
        let end = offset(range.get_end()).max(start);
        Span { start, end }
    })
}

impl<'a, 'tu> CppLowerer<'a, 'tu> {
    /// The text, with directives and the insides of literals blanked.
    fn code(&self, start: usize, end: usize) -> &'a str {
        self.text.unquoted.get(start..end).unwrap_or_default()
    }

    fn origin_at(&self, at: SourceLocation) -> Origin {
        match (self.vocabulary.is_header)(&at.get_presumed_location().0) {
            true => Origin::Library,
            false if at.is_in_system_header() => Origin::System,
            false => Origin::Own,
        }
    }

    /// What the compiler declares itself has no place, and counts as the system's.
    fn origin(&self, entity: Entity) -> Origin {
        (entity.get_location()).map_or(Origin::System, |at| self.origin_at(at))
    }

    fn note_error(&mut self, at: SourceLocation) {
        if self.origin_at(at) == Origin::Own {
            let (code, at) = (&self.text.unquoted, offset(at).min(self.text.parsed.len()));
            let start = code[..at].rfind('\n').unwrap_or(0);
            let line = code[start..].trim_start().lines().next();
            self.misread_names.extend(line.into_iter().flat_map(words));
            self.errors.insert(at);
        }
    }
}

fn boundary_after(entity: Entity) -> Option<Boundary> {
    let end = entity.get_range()?.get_end();
    let (file, line, _) = end.get_presumed_location();
    let file = file.replace('\\', "\\\\").replace('"', "\\\"");
    let flag = if end.is_in_system_header() { " 3" } else { "" };
    Some(Boundary {
        offset: offset(end),
        marker: format!("# {line} \"{file}\"{flag}\n"),
    })
}
