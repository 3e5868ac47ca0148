//! A lowered crate: its IR, and what it takes to insert code into its text.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Claim, Snippet};
use crate::ir::{Program, Ty, VarId};
use crate::library::imageproc::Releases;
use freia_graph::Span;

#[derive(Default)]
pub struct LoweredCrate {
    pub program: Program,
    /// The file and the offset of each program point.
    pub positions: Vec<(usize, usize)>,
    /// The source of each function of the program.
    pub sources: Vec<FunctionSource>,
    /// What is known about the borrows of each variable.
    pub locals: Vec<LocalInfo>,
    /// The kind of each record.
    pub records: Vec<RecordKind>,
    /// The statements that a region can start or end with, by their first program point.
    pub sites: BTreeMap<usize, InsertionSite>,
    /// In the order of their program points.
    pub uses: Vec<VariableUse>,
    /// The spans of the closure bodies that were inlined at their calls.
    pub inlined: Vec<Span>,
    /// In the order of their program points.
    pub claims: Vec<Claim>,
    /// The prints that a region may make.
    pub prints: Vec<Span>,
    /// The bodies of functions and closures. Each comes before those around it.
    pub bodies: Vec<BodySource>,
    /// The `cfg` options that are taken to be unset, each with a comma after it.
    pub unset_options: String,
    pub crates: CratePaths,
}

/// How inserted code names the `image` and `imageproc` crates.
#[derive(Default)]
pub struct CratePaths {
    pub releases: Releases,
    pub imageproc: String,
    /// A path to `image` for some program points. A test may have a dependency that the rest lacks.
    pub image: Vec<(usize, String)>,
}

impl CratePaths {
    /// Those of `image` and of `imageproc`, in a function.
    pub fn paths_in(&self, function: Span) -> [String; 2] {
        let own = self
            .image
            .iter()
            .find(|it| function.range().contains(&it.0));
        let image = own.or(self.image.first()).map(|it| it.1.clone());
        [image.unwrap_or_default(), self.imageproc.clone()]
    }
}

/// Where a function is written, and whether code can be inserted into it.
#[derive(Default)]
pub struct FunctionSource {
    pub name: Span,
    pub marked: bool,
    /// No code can be inserted: it is `const`, has macros that may name its variables, or may be
    /// rewritten afterwards.
    pub uneditable: bool,
    pub file: usize,
    /// The bytes of its body, with the braces.
    pub body: Range<usize>,
    /// The modules that it is in.
    pub scopes: Vec<usize>,
    /// The path of `Ok` or `Some`, if it returns a `Result` or an `Option`.
    pub success: Option<&'static str>,
    /// The type of what it returns on success.
    pub result: Ty,
    /// The numbers of its variables.
    pub variables: Range<usize>,
}

/// What the borrow checker and type inference may make of a variable. Most of it is read from the
/// tokens alone. Where that is unclear, the answer is the one that refuses a region.
#[derive(Default)]
pub struct LocalInfo {
    /// The offset of its name, if it has one.
    pub name: Option<usize>,
    pub mutable: bool,
    /// It is declared without a value, so a region that assigns it cannot look at it first.
    pub uninitialised: bool,
    /// It is a `&mut`, or holds one.
    pub unique: bool,
    /// Its type is written as a `&`.
    pub is_reference: bool,
    /// Nothing can be borrowed exclusively from it, or through it.
    pub shared_only: bool,
    /// For the proxy of a field, the variable and the fields that it stands for.
    pub part_of: Option<FieldPath>,
    /// What it may borrow, and whether it may do so exclusively.
    pub loans: Vec<(FieldPath, bool)>,
    /// Its type is only guessed, so what looks like a number may not be `Copy`.
    pub is_guess: bool,
    /// It is a view, or is guessed to be some kind of image or reference to one.
    pub is_view: bool,
    /// It stands for a `const` or a `static`, and so may have no address.
    pub is_item: bool,
    /// Its `Deref` may have effects.
    pub may_be_lazy: bool,
    /// It is a hoisted temporary that is dropped earlier than written. rustc must prove that
    /// harmless.
    pub needs_trivial_drop: bool,
    /// A closure captures it.
    pub captured: bool,
    /// Its moves, assignments and borrows, each with its program point.
    pub events: Vec<(usize, VariableEvent)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableEvent {
    /// An image or a struct is moved out of it.
    Moved,
    /// All of it is assigned.
    Assigned,
    /// A tuple, an array or a struct in it is assigned whole, and so may have been moved before.
    Rebuilt,
    /// `&` or `&mut` is put before its name.
    Borrowed { unique: bool },
    /// It is the argument of a parameter that is known to be a `&` or a `&mut`.
    Passed { unique: bool },
}

impl LocalInfo {
    pub fn points_of(&self, event: VariableEvent) -> impl Iterator<Item = usize> {
        let events = self.events.iter().filter(move |it| it.1 == event);
        events.map(|it| it.0)
    }

    pub fn has(&self, event: VariableEvent, within: Span) -> bool {
        self.points_of(event).any(|it| within.range().contains(&it))
    }
}

/// A variable, and the fields that are taken from it in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    pub var: VarId,
    pub fields: Vec<String>,
}

/// A place where the text names a variable.
pub struct VariableUse {
    pub point: usize,
    pub path: FieldPath,
}

/// The body of a function or a closure.
pub struct BodySource {
    pub span: Span,
    /// Its bytes, without the braces if it has any.
    pub range: Range<usize>,
    pub has_braces: bool,
    /// It can be written twice, with its regions and without, as a proof needs.
    pub is_copyable: bool,
}

pub enum RecordKind {
    /// Holds the module in which each field is visible, and its path if it has no parameters.
    Struct(Vec<usize>, Option<Snippet>),
    Tuple,
    Kernel,
    Connexity,
    /// Holds the names of its variants, and its path likewise.
    Enum(Vec<String>, Option<Snippet>),
    Option,
    /// Another crate's enum, with its path.
    ForeignEnum(&'static str),
    /// Another crate's struct, whose fields are private.
    Foreign,
    /// Numbers, and the Rust that makes the value of a slice `$0` of them.
    Made(String),
}

/// The text that a statement of the IR stands for.
pub struct InsertionSite {
    pub span: Span,
    pub range: Range<usize>,
    pub kind: SiteKind,
    /// The blocks and the module whose names can be used there.
    pub scopes: Vec<usize>,
}

pub enum SiteKind {
    Statement,
    /// The last expression of a block, or an operand that is a region where it stands. The IR puts
    /// its value in `var`, unless that is `()`. `success` is the `Ok` or `Some` around it.
    Value {
        var: Option<VarId>,
        success: Option<&'static str>,
    },
    /// An expression that is hoisted into `var`, out of the statement that starts at the offset
    /// `before`.
    Hoisted {
        var: VarId,
        before: usize,
    },
}

/// The variable that is set when arithmetic on a measure would panic.
pub const OVERFLOW: VarId = VarId(0);

/// Followed by a number, this names an argument of a print that a region makes.
pub const PRINTED: &str = "__freia_printed";

/// The file and the offset of each program point.
pub struct Positions(Vec<(usize, usize)>);

impl Positions {
    /// The file and the bytes that a span stands for.
    pub fn locate(&self, span: Span) -> (usize, Range<usize>) {
        let ((file, start), (_, end)) = (self.0[span.start], self.0[span.end]);
        (file, start.min(end)..start.max(end))
    }
}

impl LoweredCrate {
    pub fn into_positions(self) -> Positions {
        Positions(self.positions)
    }

    /// The uses from a program point on.
    pub fn uses_from(&self, point: usize) -> impl Iterator<Item = &VariableUse> {
        self.uses[self.uses.partition_point(|it| it.point < point)..].iter()
    }

    pub fn uses_in(&self, span: Span) -> impl Iterator<Item = &VariableUse> {
        let later = self.uses_from(span.start);
        later.take_while(move |it| it.point < span.end)
    }

    /// The body of the innermost function or closure around a program point.
    pub fn body_around(&self, point: usize) -> Option<&BodySource> {
        self.bodies
            .iter()
            .find(|it| it.span.range().contains(&point))
    }

    pub fn last_site(&self, span: Span) -> Option<&InsertionSite> {
        let mut inside = self.sites.range(span.range()).map(|(_, site)| site);
        inside.find(|site| site.span.end == span.end)
    }
}
