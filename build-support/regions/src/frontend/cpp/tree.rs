//! C++ functions as a tree in which every implicit call and conversion is spelt out.

use std::ops::Index;
use std::rc::Rc;

use freia_graph::{Int, Span};

use crate::region::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// The functions of one file that may lead to image calls, and those that they call.
#[derive(Default)]
pub struct Unit {
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// Where each outermost namespace of the library's headers ends, in order.
    pub library_ends: Vec<Boundary>,
}

/// A place between two declarations, outside any namespace.
#[derive(Clone)]
pub struct Boundary {
    pub offset: usize,
    /// The line marker that leads back to it, after text of ours.
    pub marker: String,
}

pub struct Function {
    /// With its namespaces and classes.
    pub name: String,
    pub span: Span,
    pub parameters: Vec<VariableId>,
    pub returns_reference: bool,
    pub binding: Binding,
    /// Nothing of ours may be put into it.
    pub is_constexpr: bool,
    /// Code that was not read may call it.
    pub is_called_elsewhere: bool,
    /// It is proved that the tree shows all its calls.
    pub has_known_callers: bool,
    /// A block.
    pub body: Result<Stmt, Refusal>,
}

/// Whether a call is sure to reach the body that was read.
#[derive(Clone, PartialEq, Eq)]
pub enum Binding {
    /// No other file has it.
    Internal,
    /// The linker may keep another file's copy, unless an attribute at this offset inlines it.
    Inline(usize),
    /// The loader may put another in the place of this symbol.
    Symbol(String),
    /// It may be overridden, or is called in ways that have no syntax.
    Unsure,
}

/// A variable, a parameter or a field.
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub is_reference: bool,
    pub is_const: bool,
    pub is_field: bool,
    /// The function of which each run has its own.
    pub owner: Option<FunctionId>,
    /// Its name stands nowhere that the tree does not show, in this file or any other.
    pub is_accounted_for: bool,
    /// For one without an owner: what it starts as.
    pub initial: Option<Expr>,
    /// For a field that is accounted for: what constructors start it as.
    pub constructed: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Void,
    Int(Int),
    /// With the number of its bytes.
    Real(usize),
    Pointer,
    Array(Rc<Ty>, usize),
    Class(Rc<Class>),
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Class {
    /// With its namespaces, and without template arguments or inline namespaces.
    pub name: String,
    /// Those template arguments that are types.
    pub arguments: Vec<Ty>,
    pub bytes: usize,
    /// It is known to have a pointer in it, so it is not pixels under another type.
    pub has_pointer: bool,
    /// It is known that no code runs when it is copied or destroyed.
    pub is_trivial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Library,
    System,
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    ConstReference,
    Reference,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Ty,
    pub passing: Passing,
}

/// The overload that a call resolves to.
#[derive(Debug)]
pub struct Declaration {
    /// As for a class. A constructor is `C::C`, and a conversion `C::operator`.
    pub name: String,
    pub origin: Origin,
    pub parameters: Vec<Parameter>,
    /// The text between its parentheses.
    pub parameter_list: Span,
    pub returns_reference: bool,
    pub is_constructor: bool,
    pub is_const_method: bool,
    /// A copy or an assignment that the compiler writes, or a constructor that does nothing.
    pub is_memberwise: bool,
    /// Only for the library's own functions.
    pub symbol: Option<String>,
}

#[derive(Clone)]
pub struct Call {
    pub callee: Rc<Declaration>,
    /// Where the callee's body was read, and is the one that the call means.
    pub function: Option<FunctionId>,
    pub object: Option<Expr>,
    pub arguments: Vec<Expr>,
    /// For a call by name: from there up to and with its opening parenthesis.
    pub opening: Option<Span>,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// Empty if nothing is written for it here, as for `this` or a default argument.
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    Number(f64),
    /// A string literal, `std::endl`, or any other constant that is not a number.
    Literal,
    /// `std::cout`, `stderr` or their like.
    StandardStream,
    This,
    Variable(VariableId),
    Member(Box<Expr>, VariableId),
    Index(Box<[Expr; 2]>),
    /// The pointer, and whether it stands before `->`.
    Deref(Box<Expr>, bool),
    AddressOf(Box<Expr>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    /// With the operator of a compound assignment. `x++` is one too.
    Assign(Option<&'static str>, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    /// To this expression's type, without a call.
    Cast(Box<Expr>),
    Call(Box<Call>),
    List(Vec<Expr>),
    /// Its body, whether it copies anything, and the variables that it names.
    Lambda(FunctionId, bool, Vec<Expr>),
    Function(Option<FunctionId>),
    Throw(Vec<Expr>),
    /// What it is, and the expressions in it.
    Opaque(&'static str, Vec<Expr>),
}

pub struct Stmt {
    pub kind: StmtKind,
    /// With its semicolon.
    pub span: Span,
}

pub enum StmtKind {
    Block(Vec<Stmt>),
    Expr(Expr),
    /// A variable that is `None` could not be read, and may have any destructor.
    Declare(Vec<(Option<VariableId>, Option<Expr>)>),
    If {
        header: Vec<Stmt>,
        condition: Expr,
        branches: Vec<Stmt>,
    },
    Loop {
        header: Vec<Stmt>,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
        tests_first: bool,
    },
    ForEach {
        variable: Option<VariableId>,
        range: Expr,
        body: Box<Stmt>,
    },
    Switch(Expr, Vec<Stmt>),
    /// A label of the switch that holds it, with its value unless it is `default`.
    Case(Option<f64>),
    Break,
    Continue,
    Return(Option<Expr>),
    /// The block, and then the block of each handler.
    Try(Vec<Stmt>),
    /// It may jump anywhere that a statement can.
    Opaque(Expr),
}

impl Index<FunctionId> for Unit {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl Index<VariableId> for Unit {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

impl Unit {
    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId)
    }
}

impl Ty {
    pub fn class(&self) -> Option<&Class> {
        match self {
            Ty::Class(class) => Some(class),
            _ => None,
        }
    }

    /// Empty unless it is a class.
    pub fn name(&self) -> &str {
        self.class().map_or("", |class| &class.name)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Ty::Int(_) | Ty::Real(_))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Ty::Int(int) => int.bits.div_ceil(8).into(),
            Ty::Real(bytes) => *bytes,
            Ty::Array(item, count) => item.bytes().saturating_mul(*count),
            Ty::Class(class) => class.bytes,
            Ty::Void | Ty::Pointer | Ty::Other => 0,
        }
    }

    pub fn is_trivial(&self) -> bool {
        match self {
            Ty::Array(item, _) => item.is_trivial(),
            Ty::Class(class) => class.is_trivial,
            _ => *self != Ty::Other,
        }
    }

    /// Whether a program could keep pixels in an object of this type.
    pub fn may_be_pixels(&self) -> bool {
        match self {
            Ty::Array(item, _) => item.may_be_pixels(),
            Ty::Class(class) => !class.has_pointer,
            _ => self.is_number(),
        }
    }
}

impl Call {
    /// The object, and then the arguments.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        self.object.iter().chain(&self.arguments)
    }
}

impl Expr {
    /// In the order of the text.
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Number(_) | Literal | StandardStream | This | Variable(_) | Function(_) => vec![],
            Member(it, _) | Deref(it, _) | AddressOf(it) | Unary(_, it) | Cast(it) => vec![it],
            Index(pair) | Binary(_, pair) | Assign(_, pair) => pair.iter().collect(),
            Conditional(parts) => parts.iter().collect(),
            Call(call) => call.operands().collect(),
            List(all) | Lambda(.., all) | Throw(all) | Opaque(_, all) => all.iter().collect(),
        }
    }

    /// Visits it and all that is in it, outside the bodies of lambdas.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.children().into_iter().for_each(|it| it.walk(visit));
    }

    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            ExprKind::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether it is `*this`.
    pub fn is_this(&self) -> bool {
        let mut pointer = match &self.kind {
            ExprKind::Deref(pointer, _) => pointer,
            _ => return false,
        };
        while let ExprKind::Cast(inner) = &pointer.kind {
            pointer = inner;
        }
        matches!(pointer.kind, ExprKind::This)
    }

    /// Whether it makes a new object, as opposed to naming one.
    pub fn is_temporary(&self) -> bool {
        match &self.kind {
            ExprKind::Call(call) => !call.callee.returns_reference,
            ExprKind::Cast(inner) => inner.is_temporary(),
            ExprKind::List(_) | ExprKind::Lambda(..) => true,
            _ => false,
        }
    }
}

impl Stmt {
    /// The expressions that it evaluates itself, with those of its header.
    pub fn expressions(&self) -> Vec<&Expr> {
        fn of_header(header: &[Stmt]) -> impl Iterator<Item = &Expr> {
            header.iter().flat_map(Stmt::expressions)
        }
        match &self.kind {
            StmtKind::Expr(it) | StmtKind::Switch(it, _) | StmtKind::Opaque(it) => vec![it],
            StmtKind::ForEach { range, .. } => vec![range],
            StmtKind::Declare(all) => all.iter().filter_map(|(_, it)| it.as_ref()).collect(),
            StmtKind::Return(value) => value.iter().collect(),
            StmtKind::If {
                header, condition, ..
            } => of_header(header).chain([condition]).collect(),
            StmtKind::Loop {
                header,
                condition,
                step,
                ..
            } => of_header(header).chain(condition).chain(step).collect(),
            _ => vec![],
        }
    }

    /// The variables that it declares itself, with those of its header.
    pub fn declared(&self) -> Vec<Option<VariableId>> {
        match &self.kind {
            StmtKind::Declare(all) => all.iter().map(|(variable, _)| *variable).collect(),
            StmtKind::If { header, .. } | StmtKind::Loop { header, .. } => {
                header.iter().flat_map(Stmt::declared).collect()
            }
            StmtKind::ForEach { variable, .. } => vec![*variable],
            _ => vec![],
        }
    }

    /// The statements in it, apart from its header.
    pub fn children(&self) -> &[Stmt] {
        match &self.kind {
            StmtKind::Block(all) | StmtKind::Switch(_, all) | StmtKind::Try(all) => all,
            StmtKind::If { branches, .. } => branches,
            StmtKind::Loop { body, .. } | StmtKind::ForEach { body, .. } => {
                std::slice::from_ref(body)
            }
            _ => &[],
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::Loop { .. } | StmtKind::ForEach { .. })
    }

    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt)) {
        visit(self);
        self.children().iter().for_each(|it| it.walk(visit));
    }

    /// Visits every expression in it, at any depth.
    pub fn walk_expressions<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.expressions().iter().for_each(|it| it.walk(visit)));
    }
}
