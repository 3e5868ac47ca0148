//! The structured IR that front ends lower to: variables, places, branches, loops and calls.
//!
//! What a front end does not understand is opaque. An opaque node keeps the expressions inside it,
//! so that analyses still see every variable and call.

mod call;
mod language;
mod walk;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

pub use call::*;
pub use language::{Language, LanguageProperties};
pub use walk::Part;

use crate::library::{HeaderField, ImageLibrary};
use freia_graph::{Arith, Int, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FnId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub usize);

/// The files that are compiled together. Spans run on through all of their texts in turn.
#[derive(Default)]
pub struct Program {
    pub files: Vec<Span>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    /// Some of it may be compiled for a machine that multiplies and adds with one rounding.
    pub may_fuse_products: bool,
    pub language: Language,
    /// The functions that the linker knows by name.
    pub linkages: BTreeMap<FnId, Linkage>,
    /// The parser's messages, by position.
    pub parse_errors: BTreeMap<usize, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    External,
    /// The compiler may use this body, or call a function of that name in another file.
    Inline,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ty {
    Void,
    Int(Int),
    /// A `float` or a `double`, with the integer type of its bits.
    Real(Int),
    Pointer(Rc<Ty>),
    Array(Rc<Ty>, Option<usize>),
    Record(RecordId),
    /// An image's descriptor.
    Image(&'static ImageLibrary),
    /// An image as a value, with the code of its depth if the type tells.
    ImageValue(&'static ImageLibrary, Option<i128>),
    /// Volatile, a union, a function…
    #[default]
    Other,
}

pub struct Record {
    /// How code names the type, if it can.
    pub spelling: Option<String>,
    pub fields: Vec<Field>,
    /// For an enum, the fields of each variant. Field 0 is then the variant's number.
    pub variants: Vec<Range<usize>>,
    /// The stretches of text in which the fields are known.
    pub scopes: Vec<Span>,
}

pub struct Field {
    /// Empty for a member without a name.
    pub name: String,
    /// `Other` for a bit field, although an expression that reads it has an integer type.
    pub ty: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A parameter or a local of this function.
    Automatic(FnId),
    /// One copy, which only its own file can name.
    Private,
    /// One copy, which any file can name.
    Shared,
}

pub struct Variable {
    pub name: String,
    /// How C++ code refers to it, if not by `name`. A reference and `this` are pointers, which are
    /// spelt as expressions.
    pub spelling: Option<String>,
    pub ty: Ty,
    pub storage: Storage,
    /// It, or a part of it, cannot be assigned.
    pub read_only: bool,
    /// All of it is read-only.
    pub constant: bool,
    /// The stretches of text in which its name refers to it, unless another variable hides it.
    pub scopes: Vec<Span>,
    pub init: Option<Init>,
    /// Code that was not lowered may use it.
    pub used_unseen: bool,
}

/// The scalars or whole records that a variable starts with, each under its path of element and
/// field numbers.
/// Whatever is not listed starts as zero.
pub type Init = Vec<(Vec<usize>, Expr)>;

pub struct Function {
    pub name: String,
    pub span: Span,
    pub params: Vec<VarId>,
    pub body: Result<Block, Unread>,
    /// Calls may arrive from code that was not lowered, or through a pointer.
    pub called_unseen: bool,
    /// A call is sure to run this body with exactly these parameters.
    pub inlinable: bool,
    /// The linker may send calls to another body.
    pub replaceable: bool,
    pub variadic: bool,
    /// The stretches of text in which it is declared.
    pub scopes: Vec<Span>,
    /// It is declared never to return.
    pub diverges: bool,
    /// Its text names an image call, even if it has no body.
    pub names_image_call: bool,
    /// Set if it is defined in C++.
    pub cpp: Option<CppFunction>,
}

pub struct CppFunction {
    /// Its name to the linker.
    pub symbol: String,
    /// The type of its result, if a `void *` or an integer needs a cast to that.
    pub result_type: Option<String>,
}

/// Why a function has no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// It is defined elsewhere.
    Absent,
    /// The parser could not make sense of this part.
    Unparsed(Span),
    /// A pragma or an attribute that is not known may change what it means.
    Annotated(Span),
    TooDeep(Span),
    /// It is, or it holds, something that the front end does not follow.
    Unsupported(&'static str, Span),
}

/// How deep statements and expressions may nest.
pub const NESTING_LIMIT: usize = 200;

pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
    /// False for a lone statement, which has no room for another beside it.
    pub braced: bool,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    /// A directive, such as `#pragma omp`, governs it, so it has to run as written.
    pub directed: bool,
}

pub enum StmtKind {
    Expr(Expr),
    /// Variables with automatic storage come to life, with their initial values.
    Declare(Vec<VarId>),
    Block(Block),
    If {
        test: Expr,
        then: Block,
        otherwise: Option<Block>,
    },
    Loop(Box<Loop>),
    Switch {
        value: Expr,
        body: Block,
    },
    /// Marks the statement after it, for a range of values. `None` is the default.
    Case(Option<(i128, i128)>),
    /// Marks the statement after it.
    Label(String),
    Jump(Jump),
    Return(Option<Expr>),
    /// `jumps` is set if control may go from here to any label.
    Opaque {
        what: &'static str,
        inside: Vec<Expr>,
        jumps: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jump {
    Break,
    Continue,
    Goto(String),
}

pub struct Loop {
    pub init: Option<Stmt>,
    pub test: Option<Expr>,
    /// False if the body runs once before the first test.
    pub tests_first: bool,
    pub body: Block,
    pub step: Option<Expr>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

/// `Var`, `Temporary`, `Deref` and `Member` are places; the rest are values.
pub enum ExprKind {
    Var(VarId),
    /// A variable without a name, initialised here.
    Temporary(VarId),
    Deref(Box<Expr>),
    Member(Box<Expr>, Member),

    Int(i128),
    /// The bits of a floating-point constant.
    Real(i128),
    /// A pointer to literal text, spelt at the expression's span.
    Text(Rc<[u8]>),
    /// A pointer to a function.
    Function(Callee),
    Load(Box<Expr>),
    AddressOf(Box<Expr>),
    /// The address of an array's first element.
    Decay(Box<Expr>),
    Convert(Box<Expr>),
    /// With a pointer on the left, `Add` and `Sub` count elements.
    Arith(Arith, Box<[Expr; 2]>),
    /// `left <= right` on floating-point values.
    AtMost(Box<[Expr; 2]>),
    /// `!(a < b)` and the like are built from this.
    Not(Box<Expr>),
    /// `test, if_true, if_false`. Only the chosen side runs.
    Choose(Box<[Expr; 3]>),
    /// Both run, in order, and the second gives the value.
    Then(Box<[Expr; 2]>),
    /// `place, value`
    Assign(Box<[Expr; 2]>),
    /// `place, operand`, computed in the type `within`.
    Update {
        arith: Arith,
        operands: Box<[Expr; 2]>,
        within: Ty,
        gives_old: bool,
    },
    Call(Callee, Vec<Expr>),
    /// An array or a record, from its elements or fields.
    Parts(Vec<Expr>),
    /// Statements, the last of which may give the value.
    Block(Block),
    Opaque {
        what: &'static str,
        inside: Vec<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Member {
    Field(RecordId, usize),
    /// A number in an image's descriptor. The pointers to its pixels are opaque.
    Header(&'static HeaderField),
}

impl Ty {
    pub fn int(&self) -> Option<Int> {
        if let Ty::Int(int) = self {
            Some(*int)
        } else {
            None
        }
    }

    pub fn pointee(&self) -> Option<&Ty> {
        if let Ty::Pointer(pointee) = self {
            Some(pointee)
        } else {
            None
        }
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Ty::Image(_))
    }

    pub fn points_at_image(&self) -> bool {
        self.pointee().is_some_and(Ty::is_image)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(
            self,
            Ty::Int(_) | Ty::Real(_) | Ty::Pointer(_) | Ty::ImageValue(..)
        )
    }
}

impl Function {
    /// Without a body so far.
    pub fn new(name: String, span: Span) -> Function {
        Function {
            name,
            span,
            params: vec![],
            body: Err(Unread::Absent),
            called_unseen: false,
            inlinable: true,
            replaceable: false,
            variadic: false,
            scopes: vec![],
            diverges: false,
            names_image_call: false,
            cpp: None,
        }
    }
}

impl Variable {
    /// Whether it is the pointer that a reference of C++, or `this`, stands for.
    pub fn is_reference(&self) -> bool {
        self.spelling.is_some() && matches!(self.storage, Storage::Automatic(_))
    }

    pub fn new(name: String, ty: Ty, storage: Storage) -> Variable {
        Variable {
            name,
            spelling: None,
            ty,
            storage,
            read_only: false,
            constant: false,
            scopes: vec![],
            init: None,
            used_unseen: false,
        }
    }
}

impl Program {
    /// The type of element or field `number` of an aggregate, if it has one.
    pub fn part_type<'a>(&'a self, ty: &'a Ty, number: usize) -> Option<&'a Ty> {
        match ty {
            Ty::Array(element, Some(length)) if number < *length => Some(element),
            Ty::Record(record) => self[*record].fields.get(number).map(|field| &field.ty),
            _ => None,
        }
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FnId> + use<> {
        (0..self.functions.len()).map(FnId)
    }
}

macro_rules! index_by {
    ($id:ty, $item:ty, $list:ident) => {
        impl std::ops::Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    };
}

index_by!(FnId, Function, functions);
index_by!(VarId, Variable, variables);
index_by!(RecordId, Record, records);
