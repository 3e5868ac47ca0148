//! Dispatches on the kind of an expression, and lowers the kinds that have no file of their own.

use std::ops::Range;

use syn::{BinOp, Expr, UnOp};

use super::Lowerer;
use crate::frontend::rust::VariableEvent;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::Def;
use crate::frontend::rust::state::Hint;
use crate::frontend::rust::syntax::{field_name, field_path, range_of};
use crate::frontend::rust::types::{RustType, TAG, UNIT};
use crate::ir::ExprKind;
use crate::region::limits;

impl Lowerer<'_> {
    /// An operand. It may have been hoisted, and an image call may be a region where it stands.
    pub fn expr(&mut self, expr: &Expr) -> TypedExpr {
        match self.variables.hoisted(expr) {
            Some(var) => self.ir().use_variable(var, vec![]),
            None if self.hints.has(expr, Hint::ImageCall) => self.in_place(expr),
            None => self.whole_expr(expr),
        }
    }

    pub fn exprs<'e>(&mut self, list: impl IntoIterator<Item = &'e Expr>) -> Vec<TypedExpr> {
        list.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that is all of its statement.
    pub fn whole_expr(&mut self, expr: &Expr) -> TypedExpr {
        let range = range_of(expr);
        match self.env.file().has_attribute_at(range.start) {
            true => self.at(range, |this| {
                this.opaque_text("an expression with an attribute", expr)
            }),
            false => self.expr_ignoring_attributes(expr, range),
        }
    }

    pub fn expr_ignoring_attributes(&mut self, expr: &Expr, range: Range<usize>) -> TypedExpr {
        self.at(range, |this| {
            if this.env.is_too_deep() || this.points.is_exhausted() {
                return this.opaque_text("code this deep or long", expr);
            }
            let value = this.by_kind(expr);
            this.note_if_trivial_drop(expr, &value.ty);
            value
        })
    }

    fn by_kind(&mut self, expr: &Expr) -> TypedExpr {
        match expr {
            Expr::Paren(it) => self.expr(&it.expr),
            Expr::Lit(it) => self.ir().literal(&it.lit, false),
            Expr::Path(_) | Expr::Field(_) => self.path_or_field(expr),
            Expr::Index(it) => self.index(it),
            Expr::Unary(it) => self.unary(it),
            Expr::Binary(it) => self.binary(it),
            Expr::Cast(it) => self.cast(it),
            Expr::Assign(it) => self.assignment(it),
            Expr::Call(it) => self.function_call(it, expr),
            Expr::MethodCall(it) => self.method_call(it, expr),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Closure(it) => self.closure(it),
            Expr::If(it) => self.if_expr(it),
            Expr::Match(it) => self.match_expr(it),
            Expr::Loop(it) => self.loop_expr(it),
            Expr::While(it) => self.breakable(&it.label, |this| this.while_expr(it)),
            Expr::ForLoop(it) => self.breakable(&it.label, |this| this.for_expr(it)),
            Expr::Return(it) => (self.closure_return(it.expr.as_deref()))
                .unwrap_or_else(|| self.return_expr(it.expr.as_deref())),
            Expr::Break(it) => self.break_expr(it),
            Expr::Continue(it) => self.continue_expr(it),
            Expr::Struct(it) => self.struct_expr(it),
            Expr::Reference(it) => {
                let (place, unique) = (self.expr(&it.expr), it.mutability.is_some());
                if let ExprKind::Var(_) = place.expr.kind {
                    self.ir()
                        .note_event(&place, VariableEvent::Borrowed { unique });
                }
                self.ir().borrow(place, unique)
            }
            Expr::Try(it) => {
                let result = self.expr(&it.expr);
                self.ir().unwrap(result)
            }
            Expr::Tuple(it) if it.elems.is_empty() => self.unit(),
            Expr::Tuple(it) => {
                let parts = self.exprs(&it.elems);
                let ty = RustType::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
                self.aggregate(parts, ty, true)
            }
            Expr::Array(it) => self.array(&it.elems),
            Expr::Repeat(it) => match self.types().array_length(&it.len) {
                Some(length @ 1..=limits::SCALARS) if self.is_pure(&it.expr) => {
                    self.without_sites(|this| this.array(std::iter::repeat_n(&*it.expr, length)))
                }
                _ => self.opaque_around("this array", [&*it.expr]),
            },
            Expr::Block(it) if it.label.is_none() => self.block(&it.block),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let inside = vec![self.breakable(&None, |this| this.block(block))];
                self.ir().unknown("this block", inside)
            }
            Expr::Await(it) => self.opaque_around("`await`", [&*it.base]),
            Expr::Range(it) => {
                self.opaque_around("a range", it.start.iter().chain(&it.end).map(|it| &**it))
            }
            _ => self.opaque_text("this expression", expr),
        }
    }

    fn unary(&mut self, it: &syn::ExprUnary) -> TypedExpr {
        if let (UnOp::Neg(_), Expr::Lit(literal)) = (&it.op, &*it.expr) {
            return self.ir().literal(&literal.lit, true);
        }
        let operand = self.expr(&it.expr);
        match (&it.op, self.inference.shallow(&operand.ty)) {
            (UnOp::Deref(_), RustType::Ref(inner, _)) => self.ir().pointee(operand, *inner),
            (UnOp::Deref(_), RustType::View { .. }) => self.ir().borrow(operand, false),
            (UnOp::Deref(_), _) => self.unknown_pointee(operand, it),
            _ => self.ir().unary(&it.op, operand),
        }
    }

    fn binary(&mut self, it: &syn::ExprBinary) -> TypedExpr {
        let [left, right] = [&it.left, &it.right].map(|side| match it.op {
            BinOp::And(_) | BinOp::Or(_) => self.condition(side),
            _ => self.expr(side),
        });
        match it.op {
            BinOp::And(_) => self.ir().and(left, right),
            BinOp::Or(_) => self.ir().or(left, right),
            _ => self.ir().binary(&it.op, left, right),
        }
    }

    fn cast(&mut self, it: &syn::ExprCast) -> TypedExpr {
        let (mut value, ty) = (self.expr(&it.expr), self.types().lower_type(&it.ty));
        match (self.type_of(&value), &ty) {
            // A literal without a suffix takes the type that it is cast to.
            (RustType::Int(_), RustType::Int(_)) | (RustType::Real(_), RustType::Real(_))
                if matches!(*it.expr, Expr::Lit(_)) =>
            {
                self.inference.unify(&value.ty, &ty);
            }
            (RustType::Enum(at), _) if self.items.is_simple_enum(at) => {
                value = self.ir().member(value, 0, TAG)
            }
            _ => {}
        }
        self.ir().convert(value, ty)
    }

    fn aggregate(&mut self, parts: Vec<TypedExpr>, ty: RustType, agree: bool) -> TypedExpr {
        let cannot_be_stored =
            |it: &RustType| matches!(it, RustType::Fallible(..) | RustType::Never);
        match agree && !ty.contains(&cannot_be_stored) {
            true => self.ir().parts(parts, ty),
            false => self.ir().unknown("a value of this type", parts),
        }
    }

    fn array<'e>(&mut self, elements: impl IntoIterator<Item = &'e Expr>) -> TypedExpr {
        let parts = self.exprs(elements);
        let element = parts.first().map_or(RustType::Other, |it| it.ty.clone());
        let mut agree = true;
        for part in &parts {
            agree &= self.inference.unify(&part.ty, &element);
        }
        let ty = RustType::Array(Box::new(element), Some(parts.len()));
        self.aggregate(parts, ty, agree)
    }

    fn struct_expr(&mut self, it: &syn::ExprStruct) -> TypedExpr {
        let (mut ty, found) = (
            self.types().type_at(&it.path, it.path.segments.len()),
            self.types().value_path(&it.path),
        );
        let (mut fields, mut variant) = (self.types().claimed_fields(&ty), None);
        if let (Def::Variant(at, number), false) = (found.def, found.may_be_hidden)
            && let Some(own) = self
                .types()
                .variants(&RustType::Enum(at))
                .into_iter()
                .nth(number)
        {
            (ty, fields, variant) = (RustType::Enum(at), own, Some(number));
        }
        let is_whole = it.rest.is_none() && it.qself.is_none() && it.fields.len() == fields.len();
        let is_plain = (matches!(ty, RustType::Struct(_)) || variant.is_some())
            && !self.types().implements(&ty, "drop");
        self.types().claim_no_drop(&ty);
        let (mut given, mut in_order) = (Vec::new(), true);
        for field in &it.fields {
            let (name, value) = (field_name(&field.member), self.expr(&field.expr));
            let number = fields.iter().position(|it| it.name == name);
            let value = match number.filter(|_| field.attrs.is_empty()) {
                Some(number) => self.ir().coerce(value, &fields[number].ty),
                None => self.ir().unknown("this field", vec![value]),
            };
            in_order &= number == Some(given.len());
            given.push((number, value));
        }
        let may_sort = in_order || it.fields.iter().all(|field| self.is_pure(&field.expr));
        given.sort_by_key(|field| field.0);
        let mut parts = Vec::from_iter(given.into_iter().map(|field| field.1));
        parts.extend(self.exprs(it.rest.as_deref()));
        match (is_whole && is_plain && may_sort, variant) {
            (true, Some(number)) => self.ir().variant(&ty, number, parts),
            (true, None) => self.ir().parts(parts, ty),
            _ => self.ir().opaque("this struct", parts, ty),
        }
    }

    fn index(&mut self, it: &syn::ExprIndex) -> TypedExpr {
        let array = self.expr(&it.expr);
        let mut array = self.ir().autoderef(array);
        if let (Expr::Tuple(pair), true) = (&*it.index, self.type_of(&array).is_buffer())
            && let [x, y] = Vec::from_iter(&pair.elems)[..]
        {
            let position = [x, y].map(|it| self.expr(it));
            return self.ir().pixel_at(array, position);
        }
        if let RustType::Pixel(_) = self.type_of(&array) {
            array = self.ir().channels_of(array);
        }
        let index = self.expr(&it.index);
        match self.inference.shallow(&array.ty) {
            RustType::Array(element, _) if self.inference.unify(&index.ty, &self.env.usize()) => {
                self.ir().element(array, index, *element)
            }
            _ => self.ir().unknown("indexing this type", vec![array, index]),
        }
    }

    fn assignment(&mut self, it: &syn::ExprAssign) -> TypedExpr {
        let (first_use, value) = (self.borrows.use_count(), self.expr(&it.right));
        let value = self.ir().value(value);
        let (targets, types) = match (&*it.left, self.inference.shallow(&value.ty)) {
            (Expr::Tuple(it), RustType::Tuple(types)) if types.len() == it.elems.len() => {
                (&it.elems, types)
            }
            _ => return self.assign_to(&it.left, value, first_use),
        };
        let (tuple, mut all) = (self.ir().temporary(value), self.unit());
        for (number, (target, ty)) in targets.iter().zip(types).enumerate() {
            let whole = self.ir().variable(tuple);
            let part = self.ir().member(whole, number, ty);
            let next = self.assign_to(target, part, first_use);
            all = self.ir().then(all, next);
        }
        self.ir().after_spills(&[tuple], all)
    }

    fn assign_to(&mut self, target: &Expr, value: TypedExpr, first_use: usize) -> TypedExpr {
        let place = match target {
            // Lowered as an expression, a pattern would read the variables that it writes.
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) => {
                self.opaque_text("this pattern", target)
            }
            _ => self.expr(target),
        };
        if let RustType::Image(_) = self.type_of(&value) {
            self.inference.upgrade(&place.ty);
            if let Expr::Unary(pointee) = target
                && let Some((name, _)) = field_path(&pointee.expr).filter(|it| it.1.is_empty())
                && let Some(var) = self.variables.look_up(&name)
            {
                self.inference.upgrade_pointer(self.variables.ty(var));
            }
        }
        let value = self.ir().kept_as(value, &place.ty);
        if let Some(var) = place.owner() {
            self.add_loans(var, first_use);
            if let ExprKind::Var(_) = place.expr.kind {
                self.ir().note_event(&place, VariableEvent::Assigned);
            }
            if !place.expr.ty.is_scalar() {
                self.ir().note_event(&place, VariableEvent::Rebuilt);
            }
        }
        let is_storable = !matches!(value.ty, RustType::Fallible(..))
            && !matches!(self.type_of(&place), RustType::View { .. });
        if self.inference.unify(&place.ty, &value.ty)
            && self.ir().is_assignable(&place)
            && is_storable
        {
            return self.ir().assign(place, value);
        }
        self.ir()
            .opaque("an assignment of this type", vec![place, value], UNIT)
    }
}
