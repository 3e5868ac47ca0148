//! Making and taking apart the variants of an `Option` or of one of the crate's enums.

use super::{IrBuilder, TypedExpr};
use crate::frontend::rust::types::{BOOL, NONE, PRESENT, RustType, SOME, TAG, UNIT};
use crate::ir::{Callee, ExprKind, Intrinsic, VarId};
use freia_graph::Arith;

impl TypedExpr {
    /// Whether it is `None`, which counts as a failure until it is known to be stored.
    pub fn is_none(&self) -> bool {
        matches!(&self.expr.kind, ExprKind::Call(Callee::Unknown { name: Some(name), .. }, _) if name == "None")
    }
}

impl IrBuilder<'_, '_> {
    /// A value of the variant with this number.
    pub fn variant(&mut self, ty: &RustType, number: usize, fields: Vec<TypedExpr>) -> TypedExpr {
        let (variants, mut given) = (self.types().variants(ty), fields.into_iter());
        let mut parts = vec![self.int(number as i128, TAG)];
        for (at, variant) in variants.into_iter().enumerate() {
            for field in variant {
                parts.push(match (at == number).then(|| given.next()).flatten() {
                    Some(value) => self.coerce(value, &field.ty),
                    None => self.intrinsic(Intrinsic::Absent, vec![], field.ty),
                });
            }
        }
        self.types().claim_no_drop(ty);
        self.parts(parts, ty.clone())
    }

    pub fn some(&mut self, value: TypedExpr) -> TypedExpr {
        let ty = RustType::Optional(Box::new(value.ty.clone()));
        self.variant(&ty, PRESENT, vec![value])
    }

    /// Turns `None` and `Some(…)` into values, where an `Option` is kept and not returned.
    pub fn kept_as(&mut self, value: TypedExpr, wanted: &RustType) -> TypedExpr {
        let ty @ RustType::Optional(_) = self.inference.shallow(wanted) else {
            return value;
        };
        match self.inference.shallow(&value.ty) {
            _ if value.is_none() => self.variant(&ty, NONE, vec![]),
            RustType::Fallible(inner, SOME) => {
                let held = self.retyped(value, *inner);
                self.variant(&ty, PRESENT, vec![held])
            }
            _ => value,
        }
    }

    /// The place that the pointer in a variable leads to.
    pub fn behind(&mut self, pointer: VarId) -> TypedExpr {
        let pointer = self.variable(pointer);
        self.autoderef(pointer)
    }

    pub fn is_variant(&mut self, value: TypedExpr, number: usize) -> TypedExpr {
        let (tag, number) = (self.member(value, 0, TAG), self.int(number as i128, TAG));
        self.arith(Arith::Eq, tag, number, BOOL)
    }

    /// The place of what an `Option` holds. It must have been tested.
    pub fn payload(&mut self, option: TypedExpr) -> TypedExpr {
        match self.inference.shallow(&option.ty) {
            RustType::Optional(inner) => self.member(option, 1, *inner),
            _ => unreachable!("only an `Option` is asked for this"),
        }
    }

    /// Moves the value out of an `Option`. A region assumes that there is one.
    pub fn unwrapped(&mut self, option: TypedExpr) -> TypedExpr {
        let whole = self.spill(option);
        let option = self.variable(whole);
        let is_some = self.is_variant(option, PRESENT);
        let (nothing, fails) = (self.int(0, BOOL), self.diverge("unwrap", vec![]));
        let (nothing, option) = (
            self.node(ExprKind::Convert(Box::new(nothing.expr)), UNIT),
            self.variable(whole),
        );
        let (check, held) = (
            self.choose([is_some, nothing, fails], UNIT),
            self.payload(option),
        );
        let held = self.value(held);
        let checked = self.then(check, held);
        self.after_spills(&[whole], checked)
    }
}
