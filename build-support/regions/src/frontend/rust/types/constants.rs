//! Resolves the paths of values, and evaluates the lengths of arrays.

use syn::{BinOp, Expr};

use super::{RustType, TypeResolver};
use crate::frontend::rust::ClaimSubject;
use crate::frontend::rust::items::{Def, Namespace};
use crate::ir::ExprKind;
use freia_graph::Arith;

/// What the path of a function, a constant or a variant means.
pub struct ValuePath {
    /// The type before the last segment, as in `Kernel::CROSS`. It is `Other` if there is none.
    pub owner: RustType,
    pub name: String,
    pub def: Def,
    /// Unread code may define another item that the path means instead.
    pub may_be_hidden: bool,
    /// The number of claims before the path was resolved.
    first_claim: usize,
}

impl ValuePath {
    /// The value of a path such as `u8::MAX`.
    pub fn integer_limit(&self) -> Option<i128> {
        match (&self.owner, &*self.name) {
            (RustType::Int(int), "MIN") => Some(int.lowest()),
            (RustType::Int(int), "MAX") => Some(int.highest()),
            _ => None,
        }
    }
}

/// The arithmetic of an operator, and whether it also assigns.
pub fn arithmetic(operator: &BinOp) -> Option<(Arith, bool)> {
    macro_rules! table {
        ($($plain:ident $assigning:ident $arith:ident,)*) => {
            match operator {
                $(BinOp::$plain(_) => Some((Arith::$arith, false)),
                BinOp::$assigning(_) => Some((Arith::$arith, true)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign Add, Sub SubAssign Sub, Mul MulAssign Mul, Div DivAssign Div,
        Rem RemAssign Rem, BitAnd BitAndAssign And, BitOr BitOrAssign Or, BitXor BitXorAssign Xor,
        Shl ShlAssign Shl, Shr ShrAssign Shr,
    }
}

/// The exact result of `+`, `-`, `*` or `/`.
pub fn fold(arith: Arith, left: i128, right: i128) -> Option<i128> {
    match arith {
        Arith::Add => left.checked_add(right),
        Arith::Sub => left.checked_sub(right),
        Arith::Mul => left.checked_mul(right),
        Arith::Div => left.checked_div(right),
        _ => None,
    }
}

impl TypeResolver<'_, '_> {
    pub fn value_path(&mut self, path: &syn::Path) -> ValuePath {
        let (length, first_claim) = (path.segments.len(), self.claims.count());
        let name = path.segments[length - 1].ident.to_string();
        let owner = match length {
            1 => RustType::Other,
            _ => self.type_at(path, length - 1),
        };
        let variant = match owner {
            RustType::Enum(at) => self.env.items().variant(at, &name),
            _ => None,
        };
        let (def, may_be_hidden) = match owner {
            RustType::Other => self.env.resolve(path, length, Namespace::Values),
            _ => (
                variant.unwrap_or_else(|| self.associated(&owner, &name)),
                false,
            ),
        };
        ValuePath {
            owner,
            name,
            def,
            may_be_hidden,
            first_claim,
        }
    }

    /// Claims that `path` has this value. The claim absorbs those made since the path was resolved,
    /// which are about the constant's type and initialiser.
    pub fn claim_constant(
        &mut self,
        path: &syn::Path,
        found: &ValuePath,
        value: &ExprKind,
        ty: &RustType,
    ) {
        let definition = self.claims.take_since(found.first_claim);
        let speller = self.speller();
        let check = speller.constant_check(path, value, ty, found.may_be_hidden, definition);
        self.claim(ClaimSubject::Constant, check);
    }

    pub fn array_length(&mut self, length: &Expr) -> Option<usize> {
        self.integer(length)?.try_into().ok()
    }

    /// Evaluates a constant expression. rustc rejects one that overflows, so only casts wrap.
    fn integer(&mut self, expr: &Expr) -> Option<i128> {
        match expr {
            _ if self.points.is_exhausted() => None,
            Expr::Paren(it) => self.integer(&it.expr),
            Expr::Lit(it) => match &it.lit {
                syn::Lit::Int(it) if !it.suffix().starts_with('f') => it.base10_parse().ok(),
                syn::Lit::Bool(it) => Some(it.value.into()),
                _ => None,
            },
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Neg(_)) => {
                self.integer(&it.expr)?.checked_neg()
            }
            Expr::Binary(it) => fold(
                arithmetic(&it.op)?.0,
                self.integer(&it.left)?,
                self.integer(&it.right)?,
            ),
            Expr::Cast(it) => match (self.integer(&it.expr)?, self.lower_type(&it.ty)) {
                (value, RustType::Int(int)) => Some(int.convert(value)),
                _ => None,
            },
            Expr::Path(it) if it.qself.is_none() => self.named_integer(&it.path),
            _ => None,
        }
    }

    fn named_integer(&mut self, path: &syn::Path) -> Option<i128> {
        let found = self.value_path(path);
        let (ty, value) = match found.def {
            Def::Constant(at) => {
                let ((ty, value), context) = &self.env.items().constants[at];
                let both = self.inline(context, None, |this| {
                    Some((this.lower_type(ty), this.integer(value)?))
                });
                both.filter(|it| matches!(it.0, RustType::Int(_)) && !context.may_change)?
            }
            _ => (found.owner.clone(), found.integer_limit()?),
        };
        self.claim_constant(path, &found, &ExprKind::Int(value), &ty);
        Some(value)
    }
}
