//! Assignments, and the functions of `std::mem` that stand for some.

use syn::Expr;

use super::infer::{Type, UNIT};
use super::term::{Term, range_of};
use super::{Event, Lowerer};
use crate::ir::ExprKind;

impl Lowerer<'_> {
    /// Whether a region can write a value of its type to this place.
    pub fn is_assignable(&self, place: &Term) -> bool {
        let is_foreign = Self::owner(&place.expr)
            .is_some_and(|var| self.lowered.locals[var.0].part_of.is_some());
        place.is_place() && !is_foreign && self.type_of(place).is_known()
    }

    pub fn assignment(&mut self, it: &syn::ExprAssign) -> Term {
        let first_mention = self.lowered.mentions.len();
        let value = self.expr(&it.right);
        let value = self.value(value);
        if let Expr::Tuple(places) = &*it.left
            && matches!(self.type_of(&value), Type::Tuple(parts) if parts.len() == places.elems.len())
        {
            let fields = self.fields(&self.inference.shallow(&value.ty));
            return self.with([value], |this, get| {
                let mut all = this.valued(|_, _| (UNIT, None));
                for (number, place) in places.elems.iter().enumerate() {
                    let whole = get(this, 0);
                    let part = this.member(whole, number, fields[number].1.clone());
                    let next = this.assigned(place, part, first_mention).expr;
                    all = this.term(ExprKind::Then(Box::new([all.expr, next])), UNIT);
                }
                all
            });
        }
        self.assigned(&it.left, value, first_mention)
    }

    fn assigned(&mut self, target: &Expr, value: Term, first_mention: usize) -> Term {
        let place = match target {
            // Each variable in it is written, not read.
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) => {
                self.blind("this pattern", &range_of(target))
            }
            _ => self.expr(target),
        };
        if let Type::Image(_) = self.type_of(&value) {
            self.inference.upgrade(&place.ty);
        }
        if let Some(var) = Self::owner(&place.expr) {
            self.lend(var, first_mention);
            if let ExprKind::Var(_) = place.expr.kind {
                self.record_event(&place, Event::Assigned);
            }
            if !place.expr.ty.is_scalar() {
                self.record_event(&place, Event::Rebuilt);
            }
        }
        let is_special = matches!(value.ty, Type::Fallible(..))
            || matches!(self.type_of(&place), Type::View { .. });
        match self.inference.unify(&place.ty, &value.ty)
            && self.is_assignable(&place)
            && !is_special
        {
            true => self.assign(place, value),
            false => self.opaque("an assignment of this type", vec![place, value], UNIT),
        }
    }

    /// `swap`, or else `replace`.
    pub fn exchange(&mut self, swaps: bool, mut arguments: Vec<Term>) -> Term {
        let Type::Ref(ty, _) = self.inference.shallow(&arguments[0].ty) else {
            return self.unknown_call("swap".to_owned(), arguments);
        };
        let second = if swaps {
            ty.clone().reference(true)
        } else {
            *ty.clone()
        };
        if !self.inference.unify(&arguments[1].ty, &second)
            || !self.inference.settled(&ty).is_plain()
        {
            return self.unknown_call("swap".to_owned(), arguments);
        }
        self.with([arguments.remove(0), arguments.remove(0)], |this, get| {
            let place = |this: &mut Self, number| {
                let operand = get(this, number);
                if number == 0 || swaps {
                    this.pointee(operand, *ty.clone())
                } else {
                    operand
                }
            };
            let old = place(this, 0);
            this.with([old], |this, get_old| {
                let (first, new) = (place(this, 0), place(this, 1));
                let (moved, old) = (this.assign(first, new).expr, get_old(this, 0));
                let last = match swaps {
                    true => {
                        let second = place(this, 1);
                        this.assign(second, old)
                    }
                    false => this.load(old),
                };
                this.term(ExprKind::Then(Box::new([moved, last.expr])), last.ty)
            })
        })
    }
}
