//! Expressions, other than operators, calls and control flow.

use syn::Expr;

use super::infer::{I32, Type, UNIT};
use super::items::{Def, Namespace};
use super::resolve::CONNEXITIES;
use super::term::{Term, address_of, range_of};
use super::types::TAG;
use super::{Lowerer, Path};
use crate::ir::{Callee, ExprKind, Jump, NESTING_LIMIT};
use crate::region::limits;

/// Ticks past which nothing more of a crate is read. Constants that use each other multiply.
const TICK_LIMIT: usize = 20_000_000;

pub(super) fn field_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.to_string(),
        syn::Member::Unnamed(number) => number.index.to_string(),
    }
}

/// The name that a chain of fields starts from, and the fields.
pub(super) fn field_path(expr: &Expr) -> Option<(String, Vec<String>)> {
    match expr {
        Expr::Path(it) if it.qself.is_none() => Some((it.path.get_ident()?.to_string(), vec![])),
        Expr::Field(it) => {
            let (name, mut fields) = field_path(&it.base)?;
            fields.push(field_name(&it.member));
            Some((name, fields))
        }
        _ => None,
    }
}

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
            if this.items.files[this.context.file].text[range.clone()].starts_with('#') {
                this.blind("an expression with an attribute", &range)
            } else if this.depth > NESTING_LIMIT || this.lowered.positions.len() > TICK_LIMIT {
                this.blind("code this deep or long", &range)
            } else {
                this.by_kind(expr)
            }
        })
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
            Expr::Loop(it) => return self.endless(&it.body),
            Expr::While(it) => return self.repeat_while(it),
            Expr::ForLoop(it) => return self.for_each(it),
            Expr::Return(it) => return self.returning(it.expr.as_deref()),
            Expr::Struct(it) => return self.structure(it),
            Expr::Block(it) if it.label.is_none() => return self.block(&it.block),
            Expr::Break(it) if it.label.is_none() && it.expr.is_none() => {
                return self.jump(Jump::Break);
            }
            Expr::Continue(it) if it.label.is_none() => return self.jump(Jump::Continue),
            Expr::Reference(it) => {
                let place = self.expr(&it.expr);
                return self.borrow(place, it.mutability.is_some());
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
                Some(length) if self.is_pure(&it.expr) => {
                    let parts = self.exprs(std::iter::repeat_n(&*it.expr, length));
                    return self.array(parts);
                }
                _ => ("this array", vec![&it.expr]),
            },
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let inside = vec![self.block(block)];
                return self.opaque("this block", inside, Type::Other);
            }
            Expr::Break(it) => ("this `break`", it.expr.iter().map(|it| &**it).collect()),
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
        let fields = self.fields(&ty);
        let is_whole = it.rest.is_none() && it.qself.is_none() && it.fields.len() == fields.len();
        let is_plain = matches!(ty, Type::Struct(_)) && !self.implements(&ty, "drop");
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

    /// A variable, a field or an item.
    fn named(&mut self, expr: &Expr) -> Term {
        let local =
            field_path(expr).and_then(|(name, fields)| Some((self.look_up(&name)?, name, fields)));
        let Some((var, name, fields)) = local else {
            return match expr {
                Expr::Path(it) if it.qself.is_none() => self.item(&it.path, it),
                Expr::Field(it) => {
                    let object = self.expr(&it.base);
                    self.field(object, &field_name(&it.member))
                }
                _ => self.blind("this path", &range_of(expr)),
            };
        };
        self.mention(var, fields.clone());
        let whole = self.variable(var);
        let is_fixed = !self.lowered.locals[var.0].mutable || !self.type_of(&whole).is_known();
        let part = fields
            .iter()
            .fold(whole, |object, field| self.field(object, field));
        let is_fixed = is_fixed && !fields.iter().any(|it| self.may_be_packed(it));
        if part.ty != Type::Other || fields.is_empty() || !is_fixed || self.quoting > 0 {
            return part;
        }
        self.inference.escape(&self.variable_types[var.0].clone());
        self.lowered.program.variables[var.0].used_unseen = true;
        let text = format!("{name}.{}", fields.join("."));
        self.foreign_variable(text, expr, Some(Path { var, fields }))
    }

    fn field(&mut self, object: Term, name: &str) -> Term {
        let object = self.peeled(object);
        let fields = self.fields(&self.inference.shallow(&object.ty));
        // A field that cannot be seen from here may be one of what the struct dereferences to.
        let is_it = |it: &(String, Type, usize)| {
            it.0 == name && self.items.is_within(self.context.scope, it.2)
        };
        match fields.iter().position(is_it) {
            Some(number) => self.member(object, number, fields[number].1.clone()),
            None => self.opaque("a field of this type", vec![object], Type::Other),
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

    /// Whether a region can write a value of its type to this place.
    pub fn is_assignable(&self, place: &Term) -> bool {
        let is_foreign = Self::owner(&place.expr)
            .is_some_and(|var| self.lowered.locals[var.0].part_of.is_some());
        place.is_place() && !is_foreign && self.type_of(place).is_known()
    }

    fn assignment(&mut self, it: &syn::ExprAssign) -> Term {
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
                self.lowered.locals[var.0]
                    .assigned
                    .push(place.expr.span.start);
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

    /// A value where one of type `wanted` is expected.
    pub fn coerced(&mut self, mut value: Term, wanted: &Type) -> Term {
        let fits = match wanted {
            Type::Ref(inner, _) if inner.is_image() => {
                value = self.image_pointer(value, inner);
                self.inference.unify(&value.ty, wanted)
            }
            Type::View { pixel, held } => {
                if *held {
                    value = self.value(value);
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

    /// A constant or a variant. `node` keeps the guess for one that is in another crate.
    pub fn item<N>(&mut self, path: &syn::Path, node: &N) -> Term {
        let (items, length) = (self.items, path.segments.len());
        let name = path.segments[length - 1].ident.to_string();
        let owner = if length > 1 {
            self.type_at(path, length - 1)
        } else {
            Type::Other
        };
        let def = match owner {
            Type::Other => items.resolve(path, length, Namespace::Values, &self.context),
            Type::Enum(at) if items.variant(at, &name).is_some() => {
                items.variant(at, &name).unwrap_or(Def::Unknown)
            }
            _ => self.associated(&owner, &name),
        };
        let is_connexity = owner == Type::Connexity
            || matches!(def.in_runtime(items).as_deref(), Some(["Connexity", _]));
        let name = if let Def::External(path) = &def {
            path.last().cloned().unwrap_or(name)
        } else {
            name
        };
        let connexity = CONNEXITIES.iter().find(|it| is_connexity && it.0 == name);
        let (tag, tag_type, ty) = match (&def, &owner, &*name, connexity) {
            (.., Some(&(_, number))) => (number, I32, Type::Connexity),
            (&Def::Variant(at, number), ..) if self.discriminants(at).is_some() => {
                (number as i128, Type::Int(TAG), Type::Enum(at))
            }
            (&Def::Constant(at), ..) => return self.constant(at),
            (_, Type::Int(int), "MIN", _) => return self.int(int.lowest(), owner),
            (_, Type::Int(int), "MAX", _) => return self.int(int.highest(), owner),
            (_, Type::Kernel, ..) => return self.named_kernel(&name),
            _ if def.in_std().as_deref() == Some("None") => return self.giving_up("None", vec![]),
            _ => return self.foreign_constant(path, &name, node),
        };
        let tag = self.int(tag, tag_type);
        self.parts(vec![tag], ty)
    }

    fn constant(&mut self, at: usize) -> Term {
        let ((ty, value), context) = &self.items.constants[at];
        let lowered = self.elsewhere(context, None, |this| {
            let (ty, value) = (this.written(ty), this.expr(value));
            Some(this.coerced(value, &ty))
        });
        let lowered = lowered.filter(|_| !context.may_change);
        lowered.unwrap_or_else(|| self.opaque("this constant", vec![], Type::Other))
    }

    /// A name in capitals is a constant, unless `unsafe` lets it be a `static mut`.
    fn foreign_constant<N>(&mut self, path: &syn::Path, name: &str, node: &N) -> Term {
        let file = &self.items.files[self.context.file];
        let is_constant =
            name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
        let is_simple = path.segments.iter().all(|it| it.arguments.is_none());
        // Under a block's own `use`, the name may mean nothing where a region starts.
        let is_settled = self.quoting == 0 && !self.items.scopes[self.context.scope].is_block;
        let is_safe = !file.words(&self.body).any(|word| word == "unsafe");
        if !(is_constant && is_simple && is_settled && is_safe) {
            return self.opaque("this name", vec![], Type::Other);
        }
        let text = String::from_iter(file.words(&range_of(path)));
        self.foreign_variable(text, node, None)
    }

    /// Takes a value of unknown type to be an image.
    pub fn guess_image(&mut self, value: &Term) {
        if self.inference.is_open_guess(&value.ty) {
            let pixel = Box::new(self.inference.pixel_of(&value.ty));
            self.inference
                .unify(&value.ty, &Type::View { pixel, held: true });
        }
    }
}
