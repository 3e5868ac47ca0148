//! Has the user's compiler check the constants and types that libclang worked out.
//!
//! The two may disagree over a flag, an attribute or a newer standard. So a copy of the file is
//! compiled in which each such expression `e` has become
//!
//! ```c
//! __builtin_choose_expr(sizeof(struct { int freia_check_7 : (e) == 40 ? 1 : -1; }), e, 0)
//! ```
//!
//! If the check holds, this is a constant or an lvalue just as `e` was. If not, the compiler reports
//! an error that names the check. In C++ it has become `((void)sizeof(freia_check_<7, (e) == 40>), e)`.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use clang::{Entity, EntityKind};

use super::CLowerer;
use super::dialect::SyntaxCheck;
use crate::ir::{Callee, Expr, ExprKind, Ty};
use freia_graph::Int;
use freia_graph::Span;

const NAME: &str = "freia_check_";

/// Complete only where its condition holds.
const CPP_TEMPLATE: &str = "template <int, bool> struct freia_check_;\n\
    template <int number> struct freia_check_<number, true> {};\n";

/// The lowering takes `int` to have 32 bits.
const LAST_CHECK: &str = "\ntypedef char freia_int_has_32_bits[sizeof(int) == 4 ? 1 : -1];\n";

#[derive(Default)]
pub(super) struct StaticChecks<'tu> {
    /// Conditions on the expressions at these offsets in the file.
    pub conditions: Vec<(Range<usize>, String)>,
    /// The checks already made in the current declaration: each condition, with the entity it is about.
    pub done: HashSet<(String, Option<Entity<'tu>>)>,
}

impl<'tu> CLowerer<'_, 'tu> {
    /// Records what the compiler has to agree on for `lowered` to be right.
    pub(super) fn check(&mut self, entity: Entity<'tu>, lowered: &Expr) {
        use EntityKind::*;
        let (span, code) = (
            lowered.span,
            self.code(lowered.span.start, lowered.span.end),
        );
        let named = entity.get_reference();
        let condition = match (entity.get_kind(), &lowered.kind) {
            (CharacterLiteral | UnaryExpr | DeclRefExpr, &ExprKind::Int(value))
                if self.dialect.is_cpp =>
            {
                Some(self.equals(code, value))
            }
            (DeclRefExpr | MemberRefExpr, _) if self.dialect.is_cpp => {
                (lowered.ty.int()).map(|int| format!("sizeof({code}) == {}", int.bits.div_ceil(8)))
            }
            _ if self.dialect.is_cpp => None,
            (IntegerLiteral, _) if code.parse::<i32>().is_ok() => None,
            (
                IntegerLiteral | CharacterLiteral | UnaryExpr | DeclRefExpr,
                &ExprKind::Int(value),
            ) => {
                let promoted = lowered.ty.int().filter(|int| int.bits >= 32);
                let ty = Ty::Int(promoted.unwrap_or(Int::I32));
                has_type(&format!("+({code})"), &ty)
                    .map(|it| it + " && " + &self.equals(code, value))
            }
            (MemberRefExpr, _) if named.is_some_and(|field| field.is_bit_field()) => None,
            // Compilers know the types of some functions that are called without a declaration.
            (CallExpr, ExprKind::Call(Callee::Function(_), _))
                if named.is_some_and(|it| it.get_definition().is_some()) =>
            {
                has_type(code, &lowered.ty)
            }
            (FloatingLiteral | DeclRefExpr | MemberRefExpr | CStyleCastExpr, _)
            | (ArraySubscriptExpr | UnaryOperator, ExprKind::Deref(_)) => {
                has_type(code, &lowered.ty)
            }
            _ => None,
        };
        // Checks are not repeated. Two constants are the same check if their text is, and two other
        // expressions if their type is.
        let subject = match lowered.kind {
            ExprKind::Int(_) => code.to_owned(),
            _ => format!("{:?}", entity.get_type()),
        };
        if let Some(condition) = condition
            && self.can_repeat(span)
            && self.checks.done.insert((subject, named))
        {
            self.checks.conditions.push((self.local(span), condition));
        }
    }

    /// The value of a constant expression, which the compiler has to agree on.
    pub(super) fn checked_constant(&mut self, entity: Entity<'tu>) -> Option<i128> {
        let span = self.span(entity);
        let value = self.constant(entity).filter(|_| self.can_repeat(span))?;
        let condition = self.equals(self.code(span.start, span.end), value);
        self.checks.conditions.push((self.local(span), condition));
        Some(value)
    }

    /// Whether an expression can be repeated in a check. One with braces might define a name twice.
    pub(super) fn can_repeat(&self, span: Span) -> bool {
        let unquoted = self.text.unquoted.get(self.local(span));
        unquoted.is_some_and(|code| !code.is_empty() && !code.contains('{'))
    }

    fn equals(&self, code: &str, value: i128) -> String {
        match self.dialect.is_cpp {
            true => format!("(unsigned long long)({code}) == {}ull", value as u64),
            false => format!("({code}) + 0ull == {}ull", value as u64),
        }
    }
}

fn has_type(code: &str, ty: &Ty) -> Option<String> {
    let cast = format!("(__typeof__({code}))");
    Some(match *ty {
        Ty::Int(Int::BOOL) => format!("{cast}2 == 1"),
        Ty::Int(Int { bits, signed }) => format!(
            "sizeof({code}) == {} && ({cast}-2 < 0) == {} && {cast}3 / 2 == 1",
            bits / 8,
            u8::from(signed)
        ),
        Ty::Real(Int { bits, .. }) => format!("sizeof({code}) == {}", bits / 8),
        _ => return None,
    })
}

/// Where in `text` the compiler disagrees. Fails with its messages if they name no check.
pub(super) fn disagreements(
    text: &[u8],
    conditions: &[(Range<usize>, String)],
    compile: &SyntaxCheck,
    is_cpp: bool,
) -> Result<BTreeSet<usize>, String> {
    let mut insertions = Vec::new();
    for (number, (range, condition)) in conditions.iter().enumerate() {
        let condition = condition.replace('\n', " ");
        let (opening, closing) = match is_cpp {
            true => (
                format!(" ((void)sizeof(::{NAME}<{number}, ({condition})>), "),
                ") ",
            ),
            false => {
                let field = format!("int {NAME}{number} : {condition} ? 1 : -1;");
                (
                    format!(" __builtin_choose_expr(sizeof(struct {{ {field} }}), "),
                    ", 0) ",
                )
            }
        };
        // If two checks start at one offset, the outer one is inserted first.
        insertions.push(((range.start, usize::MAX - range.len()), opening));
        insertions.push(((range.end, 0), closing.to_owned()));
    }
    insertions.sort();
    let (mut checked, mut copied) = (Vec::new(), 0);
    checked.extend(CPP_TEMPLATE.bytes().filter(|_| is_cpp));
    for ((at, _), inserted) in insertions {
        checked.extend(text[copied..at].iter().chain(inserted.as_bytes()));
        copied = at;
    }
    checked.extend(text[copied..].iter().chain(LAST_CHECK.as_bytes()));

    let Err(messages) = compile(checked) else {
        return Ok(BTreeSet::new());
    };
    let failed = messages.split(NAME).skip(1).filter_map(|rest| {
        let number = rest
            .trim_start_matches('<')
            .split(|c: char| !c.is_ascii_digit())
            .next()?;
        Some(conditions.get(number.parse::<usize>().ok()?)?.0.start)
    });
    Some(BTreeSet::from_iter(failed))
        .filter(|failed| !failed.is_empty())
        .ok_or_else(|| format!("the C compiler does not read it as libclang does: {messages}"))
}
