//! Builds the model: C++ that makes the same image calls on the same headers. A `Result` is its value
//! there, a reference is a pointer, and every call is a statement of its own.

use std::rc::Rc;

use freia_graph::Span;

use super::guess::{BOOL, Guess, INTEGER};
use super::{Lowerer, Note};
use crate::frontend::cpp::tree::{
    Call, Declaration, Expr, ExprKind, FunctionId, Parameter, Passing, Stmt, StmtKind, Ty,
    Variable, VariableId,
};
use crate::library::opencv::bindings::declaration;
use crate::region::Refusal;

const NOTE: &str = "a note";

pub fn expr(kind: ExprKind, guess: &Guess) -> Expr {
    Expr {
        kind,
        ty: guess.ty(),
        span: Span::default(),
    }
}

pub fn number(value: f64) -> Expr {
    expr(ExprKind::Number(value), &super::guess::REAL)
}

pub fn variable(id: VariableId, guess: &Guess) -> Expr {
    expr(ExprKind::Variable(id), guess)
}

pub fn unknown(guess: &Guess) -> Expr {
    expr(ExprKind::Opaque("", Vec::new()), guess)
}

pub fn typed(it: Expr, guess: &Guess) -> Expr {
    Expr {
        ty: guess.ty(),
        ..it
    }
}

pub fn binary(operator: &'static str, left: Expr, right: Expr, guess: &Guess) -> Expr {
    expr(ExprKind::Binary(operator, Box::new([left, right])), guess)
}

pub fn not(condition: Expr) -> Expr {
    expr(ExprKind::Unary("!", Box::new(condition)), &BOOL)
}

pub fn assign(target: Expr, value: Expr) -> StmtKind {
    StmtKind::Expr(expr(
        ExprKind::Assign(None, Box::new([target, value])),
        &Guess::Unknown,
    ))
}

/// A part of a tuple, a list, or one of OpenCV's small types.
pub fn item(all: Expr, index: Expr, guess: &Guess) -> Expr {
    let cast = |inner, ty| Expr {
        kind: ExprKind::Cast(Box::new(inner)),
        ty,
        span: Span::default(),
    };
    let first = cast(cast(all, Ty::Array(Rc::new(guess.ty()), 0)), Ty::Pointer);
    expr(ExprKind::Index(Box::new([first, index])), guess)
}

pub fn address(object: Expr, is_unique: bool) -> Expr {
    // The predictor doubts a number whose address is taken.
    let ty = if is_unique || !object.ty.may_be_pixels() {
        object.ty.clone()
    } else {
        Ty::Other
    };
    let span = object.span;
    Expr {
        kind: ExprKind::AddressOf(Box::new(Expr { ty, ..object })),
        ty: Ty::Pointer,
        span,
    }
}

pub fn pointee(pointer: Expr, guess: &Guess) -> Expr {
    match pointer.kind {
        ExprKind::AddressOf(object) => typed(*object, guess),
        _ => Expr {
            span: pointer.span,
            ..expr(ExprKind::Deref(Box::new(pointer), false), guess)
        },
    }
}

/// What a value leads to, through any references.
pub fn referent(it: Expr, guess: &Guess) -> Expr {
    match guess {
        Guess::Reference(inner) => referent(pointee(it, inner), inner),
        _ => it,
    }
}

pub fn call(
    callee: Declaration,
    function: Option<FunctionId>,
    object: Option<Expr>,
    arguments: Vec<Expr>,
    guess: &Guess,
) -> Expr {
    let call = Call {
        callee: Rc::new(callee),
        function,
        object,
        arguments,
        opening: None,
    };
    expr(ExprKind::Call(Box::new(call)), guess)
}

/// A call of one of OpenCV's functions, or of a method, by its name in C++.
pub fn library_call(name: &str, object: Option<Expr>, arguments: Vec<Expr>, guess: &Guess) -> Expr {
    let parameter = |it: &Expr| Parameter {
        name: String::new(),
        ty: it.ty.clone(),
        passing: Passing::ConstReference,
    };
    let callee = declaration(name, arguments.iter().map(parameter).collect());
    call(callee, None, object, arguments, guess)
}

pub fn empty_image() -> Expr {
    library_call("cv::Mat::Mat", None, Vec::new(), &Guess::Mat)
}

/// Whether an `Option` has a value.
pub fn is_some(option: Expr, guess: &Guess) -> Expr {
    match guess.payload() {
        inner if *inner.referent() == Guess::Mat => {
            let image = referent(typed(option, &inner), &inner);
            not(library_call(
                "cv::Mat::empty",
                Some(image),
                Vec::new(),
                &BOOL,
            ))
        }
        _ => typed(option, &BOOL),
    }
}

/// The number of the [`Note`] of a block or a declaration.
pub fn note_of(stmt: &Stmt) -> Option<usize> {
    let holder = match &stmt.kind {
        StmtKind::Block(all) => all
            .first()
            .filter(|it| matches!(it.kind, StmtKind::Expr(_)))?,
        StmtKind::Declare(_) => stmt,
        _ => return None,
    };
    match &holder.expressions().first()?.kind {
        ExprKind::Opaque(NOTE, inside) => match inside[0].kind {
            ExprKind::Number(number) => Some(number as usize),
            _ => None,
        },
        _ => None,
    }
}

fn naming(note: usize) -> Expr {
    expr(ExprKind::Opaque(NOTE, vec![number(note as f64)]), &INTEGER)
}

impl Lowerer<'_> {
    pub(super) fn stmt(&self, kind: StmtKind) -> Stmt {
        Stmt {
            kind,
            span: self.span(&self.at.statement.range),
        }
    }

    pub(super) fn emit(&mut self, kind: StmtKind) {
        self.at.model.push(self.stmt(kind));
    }

    pub(super) fn new_variable(&mut self, name: &str, is_field: bool) -> VariableId {
        self.lowered.unit.variables.push(Variable {
            name: name.to_owned(),
            ty: Ty::Other,
            is_reference: false,
            is_const: false,
            is_field,
            owner: (!is_field).then_some(self.at.function),
            is_accounted_for: false,
            initial: None,
            constructed: Vec::new(),
        });
        VariableId(self.lowered.unit.variables.len() - 1)
    }

    pub(super) fn declare(&mut self, id: VariableId, value: Option<Expr>) {
        self.lowered.unit.variables[id.0].ty = value.as_ref().map_or(Ty::Other, |it| it.ty.clone());
        self.emit(StmtKind::Declare(vec![(Some(id), value)]));
    }

    /// A variable that ends with the statement.
    pub(super) fn temporary(&mut self, value: Option<Expr>) -> VariableId {
        let id = self.new_variable("", false);
        self.declare(id, value);
        id
    }

    /// Evaluates an expression now.
    pub(super) fn evaluated(&mut self, value: Expr) -> Expr {
        let (ty, span) = (value.ty.clone(), value.span);
        Expr {
            kind: ExprKind::Variable(self.temporary(Some(value))),
            ty,
            span,
        }
    }

    /// The variable that stands for all fields of a name, or for a global setting.
    fn setting(&mut self, name: &str) -> VariableId {
        let field = match self.fields.get(name) {
            Some(&known) => known,
            None => self.new_variable(name, true),
        };
        self.fields.insert(name.to_owned(), field);
        field
    }

    pub(super) fn member(&mut self, object: Expr, name: &str, guess: &Guess) -> Expr {
        let field = self.setting(name);
        expr(
            ExprKind::Member(
                Box::new(Expr {
                    ty: Ty::Other,
                    ..object
                }),
                field,
            ),
            guess,
        )
    }

    pub(super) fn new_note(&mut self) -> usize {
        self.lowered.notes.push(Note::default());
        self.lowered.notes.len() - 1
    }

    /// A block of what `fill` emits, with a new note.
    pub(super) fn noted_block<T>(&mut self, fill: impl FnOnce(&mut Self, usize) -> T) -> (Stmt, T) {
        let (note, outer) = (self.new_note(), std::mem::take(&mut self.at.model));
        self.emit(StmtKind::Expr(naming(note)));
        let result = fill(self, note);
        let all = std::mem::replace(&mut self.at.model, outer);
        (self.stmt(StmtKind::Block(all)), result)
    }

    /// Runs the waiting calls if something holds that stays the same from one test to the next.
    pub(super) fn may_flush(&mut self, condition: &str, likely: Option<bool>, why: Refusal) {
        let (cut, ()) = self.noted_block(|this, note| this.lowered.notes[note].flush = Some(why));
        let id = self.setting(condition);
        let setting = &mut self.lowered.unit.variables[id.0];
        (setting.ty, setting.initial) = (BOOL.ty(), likely.map(|it| number(it.into())));
        self.emit(StmtKind::If {
            header: Vec::new(),
            condition: variable(id, &BOOL),
            branches: vec![cut],
        });
    }

    /// Returns the note of a variable that lasts until the end of the block.
    pub(super) fn noted_variable(&mut self) -> usize {
        let note = self.new_note();
        self.temporary(Some(naming(note)));
        note
    }
}
