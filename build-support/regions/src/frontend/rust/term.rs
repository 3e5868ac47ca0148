//! An expression of the IR with its Rust type, and the ways to build one.

use std::ops::Range;

use syn::spanned::Spanned;

use super::infer::{BOOL, Type, UNIT};
use super::{Event, Lowerer};
use crate::ir::{Block, Callee, Expr, ExprKind, Intrinsic, Member, Stmt, StmtKind, VarId};
use freia_graph::Arith;
use freia_graph::Span;

/// A place or a value.
pub(super) struct Term {
    pub expr: Expr,
    pub ty: Type,
}

pub(super) fn address_of<N>(node: &N) -> usize {
    std::ptr::from_ref(node).addr()
}

pub(super) fn range_of(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

impl Term {
    pub fn is_place(&self) -> bool {
        use ExprKind::{Deref, Member, Temporary, Var};
        matches!(
            self.expr.kind,
            Var(_) | Temporary(_) | Deref(_) | Member(..)
        )
    }

    pub fn constant(&self) -> Option<i128> {
        match self.expr.kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }
}

impl Lowerer<'_> {
    pub fn tick(&mut self, offset: usize) -> usize {
        self.lowered.positions.push((self.here.0, offset));
        self.lowered.positions.len() - 1
    }

    pub fn span(&mut self) -> Span {
        Span {
            start: self.tick(self.here.1.start),
            end: self.tick(self.here.1.end),
        }
    }

    /// Runs `lower` with this as the code at hand. Quoted code keeps the place of its use.
    pub fn at<T>(&mut self, range: Range<usize>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.here.1.clone();
        if self.quoting == 0 {
            self.here.1 = range;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        self.here.1 = outer;
        lowered
    }

    pub fn type_of(&self, term: &Term) -> Type {
        self.inference.settled(&term.ty)
    }

    pub fn term(&mut self, kind: ExprKind, ty: Type) -> Term {
        Term {
            expr: Expr {
                kind,
                ty: self.ty(&ty),
                span: self.span(),
            },
            ty,
        }
    }

    pub fn retyped(&mut self, term: Term, ty: Type) -> Term {
        Term {
            expr: Expr {
                ty: self.ty(&ty),
                ..term.expr
            },
            ty,
        }
    }

    pub fn int(&mut self, value: i128, ty: Type) -> Term {
        self.term(ExprKind::Int(value), ty)
    }

    pub fn parts(&mut self, parts: Vec<Term>, ty: Type) -> Term {
        let parts = parts
            .into_iter()
            .map(|part| self.value(part).expr)
            .collect();
        self.term(ExprKind::Parts(parts), ty)
    }

    pub fn call(&mut self, callee: Callee, args: Vec<Term>, ty: Type) -> Term {
        let args = args.into_iter().map(|arg| self.load(arg).expr).collect();
        self.term(ExprKind::Call(callee, args), ty)
    }

    pub fn intrinsic(&mut self, which: Intrinsic, args: Vec<Term>, ty: Type) -> Term {
        self.call(Callee::Intrinsic(which), args, ty)
    }

    /// What a place holds, which stays there.
    pub fn load(&mut self, term: Term) -> Term {
        match term.is_place() {
            true => self.term(ExprKind::Load(Box::new(term.expr)), term.ty),
            false => term,
        }
    }

    /// What a place holds, moved or copied out.
    pub fn value(&mut self, term: Term) -> Term {
        let ty = self.type_of(&term);
        let moves = ty.contains(&|it| {
            matches!(
                it,
                Type::Image(_) | Type::View { held: true, .. } | Type::Struct(_)
            )
        });
        if moves && !matches!(ty, Type::Ref(..)) {
            self.record_event(&term, Event::Moved);
        }
        if term.is_place() {
            self.claim_no_drop(&ty);
        }
        // What is only guessed to be an image may hold a lock, and its end can be noticed.
        if term.is_place() && self.inference.is_guess(&term.ty) && matches!(ty, Type::View { .. }) {
            let ty = term.ty.clone();
            return self.opaque("moving a value of unknown type", vec![term], ty);
        }
        self.duplicate(term)
    }

    /// What a place holds, as a clone has it.
    pub fn duplicate(&mut self, term: Term) -> Term {
        if term.is_place() && matches!(self.type_of(&term), Type::Image(_)) {
            let (ty, address) = (term.ty.clone(), self.borrow(term, false));
            return self.intrinsic(Intrinsic::Take, vec![address], ty);
        }
        self.load(term)
    }

    pub fn place(&mut self, term: Term) -> Term {
        if term.is_place() {
            return term;
        }
        let ty = term.ty.clone();
        let var = self.hidden_variable(term);
        self.term(ExprKind::Temporary(var), ty)
    }

    pub fn borrow(&mut self, term: Term, unique: bool) -> Term {
        let ty = term.ty.clone();
        match self.inference.shallow(&ty) {
            // A view is a pointer already.
            view @ Type::View { .. } => {
                let pointer = self.load(term);
                self.retyped(pointer, view.reference(unique))
            }
            _ => {
                let place = self.place(term).expr;
                self.term(ExprKind::AddressOf(Box::new(place)), ty.reference(unique))
            }
        }
    }

    /// The place behind any references.
    pub fn peeled(&mut self, mut term: Term) -> Term {
        while let Type::Ref(inner, _) = self.inference.shallow(&term.ty) {
            term = self.pointee(term, *inner);
        }
        term
    }

    pub fn pointee(&mut self, pointer: Term, ty: Type) -> Term {
        match pointer.expr.kind {
            ExprKind::AddressOf(place) => Term { expr: *place, ty },
            _ => {
                let pointer = self.load(pointer).expr;
                self.term(ExprKind::Deref(Box::new(pointer)), ty)
            }
        }
    }

    pub fn member(&mut self, object: Term, number: usize, ty: Type) -> Term {
        let record = self.record(&self.type_of(&object));
        let object = Box::new(self.place(object).expr);
        self.term(ExprKind::Member(object, Member::Field(record, number)), ty)
    }

    pub fn element(&mut self, array: Term, index: Term, ty: Type) -> Term {
        let pointer = Type::Ref(Box::new(ty.clone()), false);
        let array = self.place(array).expr;
        let first = self.term(ExprKind::Decay(Box::new(array)), pointer.clone());
        let moved = self.arith(Arith::Add, first, index, pointer);
        self.term(ExprKind::Deref(Box::new(moved.expr)), ty)
    }

    /// Arithmetic that wraps.
    pub fn arith(&mut self, arith: Arith, left: Term, right: Term, ty: Type) -> Term {
        let pair = [left, right].map(|side| self.load(side).expr);
        self.term(ExprKind::Arith(arith, Box::new(pair)), ty)
    }

    pub fn not(&mut self, truth: Term) -> Term {
        let truth = self.load(truth).expr;
        self.term(ExprKind::Not(Box::new(truth)), BOOL)
    }

    pub fn choose(&mut self, test: Term, if_true: Term, if_false: Term, ty: Type) -> Term {
        let three = [test, if_true, if_false].map(|part| self.load(part).expr);
        self.term(ExprKind::Choose(Box::new(three)), ty)
    }

    pub fn both(&mut self, one: Term, other: Term) -> Term {
        let no = self.int(0, BOOL);
        self.choose(one, other, no, BOOL)
    }

    pub fn either(&mut self, one: Term, other: Term) -> Term {
        let yes = self.int(1, BOOL);
        self.choose(one, yes, other, BOOL)
    }

    pub fn assign(&mut self, place: Term, value: Term) -> Term {
        self.claim_no_drop(&self.type_of(&place));
        let pair = Box::new([place.expr, self.value(value).expr]);
        let assignment = self.term(ExprKind::Assign(pair), place.ty).expr;
        self.term(ExprKind::Convert(Box::new(assignment)), UNIT)
    }

    /// A statement that no region starts or ends with, of the code that `lower` gives.
    pub fn synthetic(&mut self, lower: impl FnOnce(&mut Self) -> StmtKind) -> Stmt {
        let start = self.tick(self.here.1.start);
        let kind = lower(self);
        Stmt {
            kind,
            span: Span {
                start,
                end: self.tick(self.here.1.end),
            },
            directed: false,
        }
    }

    /// A block of the statements that `lower` gives, which is also the scope of their variables.
    pub fn scoped(&mut self, lower: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Block {
        let (start, names) = (self.tick(self.here.1.start), self.names.len());
        let stmts = lower(self);
        self.close_scopes(names);
        Block {
            stmts,
            span: Span {
                start,
                end: self.tick(self.here.1.end),
            },
            braced: true,
        }
    }

    /// Puts each term in a variable, and gives what `then` computes from those.
    pub fn with<const N: usize>(
        &mut self,
        terms: [Term; N],
        then: impl FnOnce(&mut Self, &dyn Fn(&mut Self, usize) -> Term) -> Term,
    ) -> Term {
        let vars = terms.map(|term| {
            let value = self.value(term);
            self.hidden_variable(value)
        });
        let mut result = then(self, &|this, number| this.variable(vars[number]));
        result = self.load(result);
        vars.into_iter()
            .rfold(result, |result, var| self.after_declaring(var, result))
    }

    pub fn after_declaring(&mut self, var: VarId, value: Term) -> Term {
        let place = self.term(ExprKind::Temporary(var), self.variable_types[var.0].clone());
        let first = self
            .term(ExprKind::AddressOf(Box::new(place.expr)), UNIT)
            .expr;
        self.term(ExprKind::Then(Box::new([first, value.expr])), value.ty)
    }
}
