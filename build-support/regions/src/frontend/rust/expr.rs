//! Sorts expressions by their kinds, and lowers those that build or index an aggregate.

use syn::Expr;

use super::infer::{Type, UNIT};
use super::path::field_name;
use super::term::{Term, address_of, range_of};
use super::{Event, Lowerer};
use crate::ir::{Callee, ExprKind, NESTING_LIMIT};
use crate::region::limits;

/// Ticks past which nothing more of a crate is read. Constants that use each other multiply.
const TICK_LIMIT: usize = 20_000_000;

impl Lowerer<'_> {
    /// A call may be a region where it stands.
    pub fn expr(&mut self, expr: &Expr) -> Term {
        match self.hoisted.get(&address_of(expr)) {
            Some(&var) => {
                self.mention(var, vec![]);
                self.variable(var)
            }
            None if self.is_image_call(expr) => self.in_place(expr),
            None => self.whole_expr(expr),
        }
    }

    /// An expression that is all of its statement.
    pub fn whole_expr(&mut self, expr: &Expr) -> Term {
        let range = range_of(expr);
        self.at(range.clone(), |this| {
            if this.has_attribute(range.start) && this.excused != Some(range.start) {
                this.blind("an expression with an attribute", &range)
            } else if this.depth > NESTING_LIMIT || this.lowered.positions.len() > TICK_LIMIT {
                this.blind("code this deep or long", &range)
            } else {
                let term = this.by_kind(expr);
                this.note_if_quiet(expr, &term.ty);
                term
            }
        })
    }

    pub fn has_attribute(&self, start: usize) -> bool {
        self.file().text[start..].starts_with('#')
    }

    pub fn exprs<'e>(&mut self, list: impl IntoIterator<Item = &'e Expr>) -> Vec<Term> {
        list.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn by_kind(&mut self, expr: &Expr) -> Term {
        let (what, inside): (_, Vec<&Expr>) = match expr {
            Expr::Paren(it) => return self.expr(&it.expr),
            Expr::Lit(it) => return self.literal(&it.lit, false),
            Expr::Path(_) | Expr::Field(_) => return self.named(expr),
            Expr::Index(it) => return self.index(it),
            Expr::Unary(it) => return self.unary(it),
            Expr::Binary(it) => return self.binary(it),
            Expr::Cast(it) => return self.cast(it),
            Expr::Assign(it) => return self.assignment(it),
            Expr::Call(it) => return self.function_call(it, expr),
            Expr::MethodCall(it) => return self.method_call(it, expr),
            Expr::Macro(it) => return self.invocation(&it.mac),
            Expr::Closure(it) => return self.closure(it),
            Expr::If(it) => return self.conditional(it),
            Expr::Match(it) => return self.matching(it),
            Expr::Loop(it) => return self.endless(it),
            Expr::While(it) => return self.breakable(&it.label, |this| this.repeat_while(it)),
            Expr::ForLoop(it) => return self.breakable(&it.label, |this| this.for_each(it)),
            Expr::Return(it) => return self.returning(it.expr.as_deref()),
            Expr::Struct(it) => return self.structure(it),
            Expr::Block(it) if it.label.is_none() => return self.block(&it.block),
            Expr::Break(it) => return self.breaking(it),
            Expr::Continue(it) => return self.continuing(it),
            Expr::Reference(it) => {
                let (place, unique) = (self.expr(&it.expr), it.mutability.is_some());
                if let ExprKind::Var(_) = place.expr.kind {
                    self.record_event(&place, Event::Borrowed { unique });
                }
                return self.borrow(place, unique);
            }
            Expr::Try(it) => {
                let result = self.expr(&it.expr);
                return self.succeeded(result);
            }
            Expr::Tuple(it) if it.elems.is_empty() => return self.valued(|_, _| (UNIT, None)),
            Expr::Tuple(it) => {
                let parts = self.exprs(&it.elems);
                let ty = Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
                return self.aggregate(parts, ty, true);
            }
            Expr::Array(it) => {
                let parts = self.exprs(&it.elems);
                return self.array(parts);
            }
            Expr::Repeat(it) => match self.length(&it.len).filter(|&it| it <= limits::SCALARS) {
                Some(length @ 1..) if self.is_pure(&it.expr) => {
                    let copies = std::iter::repeat_n(&*it.expr, length);
                    let parts = self.without_sites(|this| this.exprs(copies));
                    return self.array(parts);
                }
                _ => ("this array", vec![&it.expr]),
            },
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let inside = vec![self.breakable(&None, |this| this.block(block))];
                return self.opaque("this block", inside, Type::Other);
            }
            Expr::Await(it) => ("`await`", vec![&it.base]),
            Expr::Range(it) => (
                "a range",
                it.start.iter().chain(&it.end).map(|it| &**it).collect(),
            ),
            _ => return self.blind("this expression", &range_of(expr)),
        };
        let inside = self.exprs(inside);
        self.opaque(what, inside, Type::Other)
    }

    /// What a `Result` or an `Option` holds.
    pub fn succeeded(&mut self, result: Term) -> Term {
        match self.inference.shallow(&result.ty) {
            Type::Fallible(inner, _) => self.retyped(result, *inner),
            _ => self.opaque("`?` on this", vec![result], Type::Other),
        }
    }

    pub fn length(&mut self, length: &Expr) -> Option<usize> {
        let length = self.expr(length);
        self.inference
            .unify(&length.ty, &Type::Int(self.size_type()));
        length.constant()?.try_into().ok()
    }

    fn aggregate(&mut self, parts: Vec<Term>, ty: Type, agree: bool) -> Term {
        let is_special = |it: &Type| matches!(it, Type::Fallible(..) | Type::Never);
        match agree && !ty.contains(&is_special) {
            true => self.parts(parts, ty),
            false => self.opaque("a value of this type", parts, Type::Other),
        }
    }

    fn array(&mut self, parts: Vec<Term>) -> Term {
        let element = parts.first().map_or(Type::Other, |first| first.ty.clone());
        let agree = parts
            .iter()
            .fold(true, |all, it| self.inference.unify(&it.ty, &element) & all);
        let ty = Type::Array(Box::new(element), Some(parts.len()));
        self.aggregate(parts, ty, agree)
    }

    fn structure(&mut self, it: &syn::ExprStruct) -> Term {
        let ty = self.type_at(&it.path, it.path.segments.len());
        let fields = self.declared_fields(&ty);
        let is_whole = it.rest.is_none() && it.qself.is_none() && it.fields.len() == fields.len();
        let is_plain = matches!(ty, Type::Struct(_)) && !self.implements(&ty, "drop");
        self.claim_no_drop(&ty);
        let (mut given, mut in_order) = (Vec::new(), true);
        for field in &it.fields {
            let number = fields
                .iter()
                .position(|it| it.0 == field_name(&field.member));
            let value = self.expr(&field.expr);
            let value = match number.filter(|_| field.attrs.is_empty()) {
                Some(number) => self.coerced(value, &fields[number].1),
                None => self.opaque("this field", vec![value], Type::Other),
            };
            in_order &= number == Some(given.len());
            given.push((number, value));
        }
        let may_sort = in_order || it.fields.iter().all(|field| self.is_pure(&field.expr));
        given.sort_by_key(|field| field.0);
        let mut parts: Vec<Term> = given.into_iter().map(|field| field.1).collect();
        parts.extend(it.rest.iter().map(|rest| self.expr(rest)));
        match is_whole && is_plain && may_sort {
            true => self.parts(parts, ty),
            false => self.opaque("this struct", parts, ty),
        }
    }

    fn index(&mut self, it: &syn::ExprIndex) -> Term {
        let (array, index) = (self.expr(&it.expr), self.expr(&it.index));
        let array = self.peeled(array);
        match self.inference.shallow(&array.ty) {
            Type::Array(element, _)
                if self
                    .inference
                    .unify(&index.ty, &Type::Int(self.size_type())) =>
            {
                self.element(array, index, *element)
            }
            _ => self.opaque("indexing this type", vec![array, index], Type::Other),
        }
    }

    /// Notes that a value, if it is a variable, has to be a reference.
    pub fn note_passed(&mut self, value: &Term, unique: bool) {
        if let ExprKind::Var(_) = value.expr.kind {
            self.record_event(value, Event::Passed { unique });
        }
    }

    /// A value where one of type `wanted` is expected.
    pub fn coerced(&mut self, mut value: Term, wanted: &Type) -> Term {
        let fits = match wanted {
            Type::Ref(inner, unique) if inner.is_image() => {
                self.note_passed(&value, *unique);
                value = self.image_pointer(value, inner);
                self.inference.unify(&value.ty, wanted)
            }
            Type::View { pixel, held } => {
                if *held {
                    self.record_event(&value, Event::Moved);
                }
                value = self.image_pointer(value, &Type::Image(pixel.clone()));
                value.ty != Type::Other
            }
            Type::Ref(inner, unique)
                if matches!(self.inference.shallow(&value.ty), Type::Ref(..)) =>
            {
                let place = self.peeled(value);
                let fits = match (self.inference.shallow(&place.ty), &**inner) {
                    (Type::Array(element, _), Type::Array(wanted, None)) => {
                        self.inference.unify(&element, wanted)
                    }
                    (own, _) => self.inference.unify(&own, inner),
                };
                value = self.borrow(place, *unique);
                fits
            }
            _ => {
                value = self.value(value);
                !matches!(value.ty, Type::Fallible(..)) && self.inference.unify(&value.ty, wanted)
            }
        };
        match fits {
            true => self.retyped(value, wanted.clone()),
            // It says why it is not followed.
            false
                if matches!(
                    value.expr.kind,
                    ExprKind::Opaque { .. } | ExprKind::Call(Callee::Unknown { .. }, _)
                ) =>
            {
                self.retyped(value, wanted.clone())
            }
            false => self.opaque("a value of this type", vec![value], wanted.clone()),
        }
    }
}
