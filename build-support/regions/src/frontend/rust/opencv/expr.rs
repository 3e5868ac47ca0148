//! Expressions, in the order in which they are evaluated.
//!
//! An operator on plain types is the language's own, and gives a plain value. So it is enough to ask rustc
//! about the places that an expression reads, and the values of the user's functions.

use std::ops::Range;

use syn::{BinOp, Expr, Lit, UnOp};

use super::blocks::Body;
use super::guess::{BOOL, Guess, INTEGER, REAL, TypeClass, UNIT};
use super::{Lowerer, model};
use crate::frontend::cpp::tree::{self, ExprKind, Ty};
use crate::frontend::rust::items::Namespace;
use crate::frontend::rust::syntax::{field_name, range_of};

/// An expression that has been lowered.
pub struct Value {
    pub expr: tree::Expr,
    pub guess: Guess,
    pub range: Range<usize>,
    /// What is proved of its type.
    pub class: Option<TypeClass>,
    pub subject: Subject,
    /// The variable that it is, or that it borrows whole.
    pub local: Option<usize>,
    /// It is written with `&`, or with `&mut` if that is true.
    pub borrow: Option<bool>,
}

/// How to ask rustc about a value's type, or that of what it borrows.
#[derive(Clone)]
pub enum Subject {
    Place { text: String, is_item: bool },
    Temporary(Range<usize>),
    None,
}

impl Value {
    /// The name that its place starts with.
    pub fn root(&self) -> Option<&str> {
        match &self.subject {
            Subject::Place {
                text,
                is_item: false,
            } => text.trim_start_matches('(').split(')').next(),
            _ => None,
        }
    }

    pub fn new(
        expr: tree::Expr,
        guess: Guess,
        range: &Range<usize>,
        class: Option<TypeClass>,
    ) -> Value {
        let (expr, subject) = (
            model::typed(expr, &guess),
            Subject::Temporary(range.clone()),
        );
        Value {
            expr,
            guess,
            range: range.clone(),
            class,
            subject,
            local: None,
            borrow: None,
        }
    }

    pub fn plain(expr: tree::Expr, guess: Guess, range: &Range<usize>) -> Value {
        Value::new(expr, guess, range, Some(TypeClass::Plain))
    }

    pub fn unknown(range: &Range<usize>) -> Value {
        Value::new(model::unknown(&Guess::Unknown), Guess::Unknown, range, None)
    }

    pub fn unit(range: &Range<usize>) -> Value {
        Value::plain(model::number(0.0), UNIT, range)
    }

    /// What it leads to, through any references.
    pub fn referent(&self) -> tree::Expr {
        model::referent(self.expr.clone(), &self.guess)
    }

    /// The same, as a number.
    pub fn number(&self) -> tree::Expr {
        match self.guess.referent() {
            Guess::Number(_) | Guess::Enum => self.referent(),
            _ => model::typed(self.referent(), &REAL),
        }
    }
}

/// The loosest of the classes of some values.
pub fn class_of(all: &[Value]) -> Option<TypeClass> {
    all.iter()
        .try_fold(TypeClass::Plain, |loosest, it| Some(loosest.max(it.class?)))
}

pub fn list(all: impl IntoIterator<Item = tree::Expr>) -> tree::Expr {
    model::expr(ExprKind::List(all.into_iter().collect()), &Guess::Unknown)
}

fn operator(op: &BinOp) -> &'static str {
    use BinOp::*;
    match op {
        Add(_) | AddAssign(_) => "+",
        Sub(_) | SubAssign(_) => "-",
        Mul(_) | MulAssign(_) => "*",
        Div(_) | DivAssign(_) => "/",
        Rem(_) | RemAssign(_) => "%",
        BitXor(_) | BitXorAssign(_) => "^",
        BitAnd(_) | BitAndAssign(_) => "&",
        BitOr(_) | BitOrAssign(_) => "|",
        Shl(_) | ShlAssign(_) => "<<",
        Shr(_) | ShrAssign(_) => ">>",
        Eq(_) => "==",
        Lt(_) => "<",
        Le(_) => "<=",
        Ge(_) => ">=",
        Gt(_) => ">",
        _ => "!=",
    }
}

impl Lowerer<'_> {
    /// Lowers an expression whose value is moved or copied.
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let mut value = self.expr(expr);
        self.consume(&mut value);
        value
    }

    pub(super) fn consume(&mut self, value: &mut Value) {
        if value.borrow.is_none() {
            self.demand(value, TypeClass::Quiet, "the destructor of this value");
            self.moved(value);
        }
        // No type shows a coercion, which may call one.
        let may_be_coerced = value.borrow.is_some() || matches!(value.guess, Guess::Reference(_));
        if may_be_coerced && self.names.may_deref(&value.guess) {
            self.opaque(&value.range, "a `Deref` of this");
        }
    }

    pub(super) fn operand(&mut self, expr: &Expr, what: &str) -> Value {
        let mut value = self.expr(expr);
        self.demand(&mut value, TypeClass::Plain, what);
        value
    }

    /// Leaves some text as it is. Nothing waits while it runs.
    pub(super) fn unread(&mut self, range: &Range<usize>, what: &str) -> Value {
        self.mention_all(range);
        self.opaque(range, what);
        Value::unknown(range)
    }

    /// Lowers an expression that may be a place.
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let range = &range_of(expr);
        let mut value = match expr {
            _ if self.file().has_attribute_at(range.start) => {
                self.unread(range, "an expression with an attribute")
            }
            _ => self.bare(expr, range),
        };
        if value.borrow.is_none() && !matches!(value.expr.kind, ExprKind::Call(_)) {
            value.expr.span = self.span(range);
        }
        value
    }

    fn bare(&mut self, expr: &Expr, range: &Range<usize>) -> Value {
        match expr {
            Expr::Lit(it) => literal(&it.lit, range),
            Expr::Paren(it) => self.expr(&it.expr),
            Expr::Path(it) if it.qself.is_none() => self.path(&it.path, range),
            Expr::Field(it) => self.field(it, range),
            Expr::Index(it) => self.index(it, range),
            Expr::Reference(it) => {
                let (inner, is_unique) = (self.expr(&it.expr), it.mutability.is_some());
                Value {
                    expr: model::address(inner.expr, is_unique),
                    guess: inner.guess.within(Guess::Reference),
                    range: range.clone(),
                    class: inner.class.or(Some(TypeClass::Quiet)),
                    subject: inner.subject,
                    local: inner.local.filter(|_| inner.borrow.is_none()),
                    borrow: Some(is_unique),
                }
            }
            Expr::Unary(it) => self.unary(it, range),
            Expr::Binary(it) => self.binary(it, range),
            Expr::Assign(it) => self.assignment(it, range),
            Expr::Cast(it) => {
                let (inner, guess) = (
                    self.value(&it.expr),
                    self.names.guess(&it.ty, &self.at.context),
                );
                let class = if guess.is_plain() {
                    TypeClass::Plain
                } else {
                    TypeClass::Quiet
                };
                Value::new(
                    model::expr(ExprKind::Cast(Box::new(inner.number())), &guess),
                    guess,
                    range,
                    Some(class),
                )
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let all = Vec::from_iter(elems.iter().map(|it| self.value(it)));
                let guess = match (expr, all.first()) {
                    (Expr::Array(_), first) => first
                        .map_or(Guess::Unknown, |it| it.guess.clone())
                        .within(Guess::List),
                    _ => Guess::Tuple(all.iter().map(|it| it.guess.clone()).collect()),
                };
                if all.len() > 32 {
                    self.opaque(range, "an array this long");
                }
                self.aggregate(all, guess, range)
            }
            Expr::Struct(it) => self.literal_struct(it, range),
            Expr::Call(it) => self.call(it, range),
            Expr::MethodCall(it) => self.method(it, range),
            Expr::Try(it) => {
                let inner = self.value(&it.expr);
                if !self.at.statement.is_opaque() && !self.at.is_quoted {
                    self.pass_to_scope(&range_of(&it.expr), "tried", "");
                }
                Value::new(inner.expr, inner.guess.payload(), range, inner.class)
            }
            Expr::Await(it) => {
                self.expr(&it.base);
                self.opaque(range, "what runs during an `await`");
                Value::unknown(range)
            }
            Expr::Closure(it) => {
                self.unread(range, "a closure");
                if it.asyncness.is_none() {
                    self.closure(
                        range,
                        &Vec::from_iter(&it.inputs),
                        it.capture.is_some(),
                        Body::of(&it.body),
                    );
                }
                Value::unknown(range)
            }
            Expr::Async(it) => {
                self.unread(range, "an `async` block");
                self.closure(range, &[], it.capture.is_some(), Body::Block(&it.block));
                Value::unknown(range)
            }
            Expr::Range(it) => {
                it.start
                    .iter()
                    .chain(&it.end)
                    .for_each(|it| _ = self.value(it));
                Value {
                    subject: Subject::None,
                    class: Some(TypeClass::Quiet),
                    ..Value::unknown(range)
                }
            }
            Expr::Macro(it) => self.macro_call(&it.mac, range),
            _ => self.control_flow(expr, range),
        }
    }

    /// It is never wrapped, which would shorten the lives of the temporaries that it borrows.
    pub(super) fn aggregate(
        &mut self,
        all: Vec<Value>,
        guess: Guess,
        range: &Range<usize>,
    ) -> Value {
        let class = class_of(&all);
        Value {
            subject: Subject::None,
            ..Value::new(list(all.into_iter().map(|it| it.expr)), guess, range, class)
        }
    }

    fn unary(&mut self, unary: &syn::ExprUnary, range: &Range<usize>) -> Value {
        if let UnOp::Deref(_) = unary.op {
            let mut inner = self.expr(&unary.expr);
            let guess = match &inner.guess {
                Guess::Reference(it) => (**it).clone(),
                _ => {
                    self.opaque(range, "what this leads to");
                    Guess::Unknown
                }
            };
            let class = if guess.is_plain() {
                TypeClass::Plain
            } else {
                TypeClass::Known
            };
            self.demand(&mut inner, class, "what this leads to");
            // Questions about a reference are about what it leads to.
            let subject = if matches!(inner.subject, Subject::Place { .. }) {
                inner.subject
            } else {
                Subject::None
            };
            return Value {
                subject,
                ..Value::new(
                    model::pointee(inner.expr, &guess),
                    guess,
                    range,
                    inner.class,
                )
            };
        }
        let inner = self.operand(&unary.expr, "this operator");
        let guess = inner.guess.referent().clone();
        let operator = match unary.op {
            UnOp::Neg(_) => "-",
            _ if guess == BOOL || guess == Guess::Unknown => "!",
            _ => "~",
        };
        let number = inner.number();
        let expr = tree::Expr {
            ty: number.ty.clone(),
            ..model::expr(ExprKind::Unary(operator, Box::new(number)), &guess)
        };
        Value {
            expr,
            ..Value::plain(model::number(0.0), guess, range)
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary, range: &Range<usize>) -> Value {
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            return self.short_circuit(binary, range);
        }
        let (mut left, mut right) = (self.expr(&binary.left), self.expr(&binary.right));
        let operator = operator(&binary.op);
        let is_test = matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=");
        // Only a derive can have made the comparison with a variant.
        let is_variant =
            |it: &Value| it.guess == Guess::Enum && matches!(it.subject, Subject::None);
        let is_derived = matches!(operator, "==" | "!=")
            && (is_variant(&left) || is_variant(&right))
            && !self.names.defines("eq");
        for it in [&mut left, &mut right].into_iter().filter(|_| !is_derived) {
            self.demand(it, TypeClass::Plain, "an operator on this");
        }
        let guess = match (left.guess.referent(), right.guess.referent()) {
            _ if is_test => BOOL,
            (Guess::Unknown, it) | (it, _) => it.clone(),
        };
        let is_small = |it: &Value| {
            matches!(
                it.guess.referent(),
                Guess::Size | Guess::Point | Guess::Rect | Guess::Scalar | Guess::Text
            )
        };
        let expr = match is_small(&left) || is_small(&right) {
            true => model::unknown(&guess),
            false => model::binary(
                operator,
                left.number(),
                right.number(),
                if guess == Guess::Unknown {
                    &REAL
                } else {
                    &guess
                },
            ),
        };
        if !is_test && self.text(&range_of(&binary.op)).ends_with('=') {
            self.emit(model::assign(left.expr, expr));
            return Value::unit(range);
        }
        let ty = if matches!(expr.ty, Ty::Other) {
            guess.ty()
        } else {
            expr.ty.clone()
        };
        Value {
            expr: tree::Expr { ty, ..expr },
            ..Value::plain(model::number(0.0), guess, range)
        }
    }

    fn literal_struct(&mut self, it: &syn::ExprStruct, range: &Range<usize>) -> Value {
        let fields = Vec::from_iter(it.fields.iter().map(|field| {
            let value = match field.attrs.is_empty() {
                true => self.value(&field.expr),
                false => self.unread(&range_of(field), "a field with an attribute"),
            };
            (field_name(&field.member), value)
        }));
        it.rest.iter().for_each(|it| _ = self.expr(it));
        let (names, context) = (self.names, &self.at.context);
        let foreign = names
            .foreign(&it.path, Namespace::Types, context)
            .and_then(|it| Guess::of_opencv(&it.name));
        let own = names
            .own_struct(&it.path, it.path.segments.len(), context)
            .map(|at| names.of_struct(at));
        let guess = own.or(foreign).unwrap_or(Guess::Other);
        let expr = if guess.is_plain() {
            let number = |name: &&str| {
                fields
                    .iter()
                    .find(|it| it.0 == *name)
                    .map(|it| it.1.number())
            };
            list(["x", "y", "width", "height"].iter().filter_map(number))
        } else {
            let whole = model::variable(self.temporary(None), &guess);
            for (name, value) in fields {
                let field = self.member(whole.clone(), &name, &value.guess);
                self.emit(model::assign(field, value.expr));
            }
            whole
        };
        self.constructed(Value::new(expr, guess, range, None))
    }

    /// A value of a struct or a variant. Only a `Copy` type is sure to have no destructor.
    pub(super) fn constructed(&mut self, mut value: Value) -> Value {
        let class = if value.guess.is_plain() {
            TypeClass::Plain
        } else {
            TypeClass::Quiet
        };
        if self.file().has_word(&value.range, "&") {
            value.subject = Subject::None;
        }
        self.demand(&mut value, class, "the destructor of this value");
        value
    }
}

pub fn literal(literal: &Lit, range: &Range<usize>) -> Value {
    let (number, guess) = match literal {
        Lit::Int(it) => (
            it.base10_parse().ok(),
            Guess::primitive(it.suffix()).unwrap_or(INTEGER),
        ),
        Lit::Float(it) => (
            it.base10_parse().ok(),
            Guess::primitive(it.suffix()).unwrap_or(REAL),
        ),
        Lit::Bool(it) => (Some(it.value.into()), BOOL),
        _ => (None, Guess::Text),
    };
    Value::plain(
        number.map_or(model::unknown(&guess), model::number),
        guess,
        range,
    )
}
