//! What a name stands for in an expression: a variable, a field of one, a constant or a variant.

use syn::Expr;

use super::infer::{I32, Type};
use super::items::{Def, Namespace, Scope};
use super::resolve::CONNEXITIES;
use super::term::{Term, range_of};
use super::types::TAG;
use super::{Lowerer, Path};
use crate::ir::ExprKind;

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
    /// A variable, a field or an item.
    pub fn named(&mut self, expr: &Expr) -> Term {
        let local =
            field_path(expr).and_then(|(name, fields)| Some((self.look_up(&name)?, name, fields)));
        let Some((var, name, fields)) = local else {
            return match expr {
                Expr::Path(it) if it.qself.is_none() => self.item(&it.path, it),
                Expr::Field(it) => {
                    let object = self.expr(&it.base);
                    self.field(object, &field_name(&it.member)).0
                }
                _ => self.blind("this path", &range_of(expr)),
            };
        };
        self.mention(var, fields.clone());
        let mut part = self.variable(var);
        // A region must not be able to change the field under another name.
        let local = &self.lowered.locals[var.0];
        let mut is_fixed = !(local.mutable || local.unset) || !self.type_of(&part).is_known();
        let passed = &fields[..fields.len().saturating_sub(1)];
        is_fixed &= !local.may_be_lazy && !self.items.lazy.has_any(passed);
        // The paths whose types are not known, and that a field is taken from.
        let mut holders = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            if !self.type_of(&part).is_known() {
                holders.push(&fields[..at]);
            }
            let is_inherited;
            (part, is_inherited) = self.field(part, field);
            is_fixed &= !is_inherited;
        }
        if part.ty != Type::Other || fields.is_empty() || !is_fixed || self.quoting > 0 {
            return part;
        }
        holders
            .into_iter()
            .for_each(|it| self.claim_plain_deref(var, it));
        let text = format!("{name}.{}", fields.join("."));
        self.unknown_part(text, expr, Path { var, fields })
    }

    /// `*` on anything but a reference or a view. A raw pointer may lead to another variable.
    pub fn unknown_pointee(&mut self, pointer: Term, node: &syn::ExprUnary) -> Term {
        let is_guess = self.inference.is_guess(&pointer.ty);
        match (&pointer.expr.kind, field_path(&node.expr)) {
            (&ExprKind::Var(var), Some((name, fields)))
                if is_guess
                    && fields.is_empty()
                    && !self.lowered.locals[var.0].may_be_lazy
                    && self.quoting == 0
                    && !self.is_unsafe =>
            {
                self.claim_plain_deref(var, &[]);
                self.unknown_part(format!("(*{name})"), node, Path { var, fields })
            }
            _ => self.opaque("`*` on this type", vec![pointer], Type::Other),
        }
    }

    fn unknown_part<N>(&mut self, text: String, node: &N, of: Path) -> Term {
        self.inference.escape(&self.variable_types[of.var.0]);
        self.lowered.program.variables[of.var.0].used_unseen = true;
        self.foreign_variable(text, node, Some(of))
    }

    /// Also tells whether one of the crate's structs has the field only through `Deref`.
    fn field(&mut self, object: Term, name: &str) -> (Term, bool) {
        let object = self.peeled(object);
        let ty = self.inference.shallow(&object.ty);
        let fields = self.fields(&ty);
        let is_it = |it: &(String, Type, usize)| {
            it.0 == name && self.items.is_within(self.context.scope, it.2)
        };
        match fields.iter().position(is_it) {
            Some(number) => (self.member(object, number, fields[number].1.clone()), false),
            None => (
                self.opaque("a field of this type", vec![object], Type::Other),
                matches!(ty, Type::Struct(_)),
            ),
        }
    }

    /// A constant or a variant. `node` keeps the guess for one that is in another crate.
    pub fn item<N>(&mut self, path: &syn::Path, node: &N) -> Term {
        let first = self.lowered.claims.len();
        let (value, may_be_hidden) = self.item_value(path, node);
        if !value.is_place() && self.type_of(&value).is_known() {
            self.claim_constant(path, &value, may_be_hidden, first);
            self.claim_no_drop(&self.type_of(&value));
        }
        value
    }

    /// Also tells whether something that was not read may hide the item.
    fn item_value<N>(&mut self, path: &syn::Path, node: &N) -> (Term, bool) {
        let (items, length) = (self.items, path.segments.len());
        let name = path.segments[length - 1].ident.to_string();
        let owner = if length > 1 {
            self.type_at(path, length - 1)
        } else {
            Type::Other
        };
        let (def, may_be_hidden) = match owner {
            Type::Other => items.resolve(path, length, Namespace::Values, &self.context),
            Type::Enum(at) if items.variant(at, &name).is_some() => {
                (items.variant(at, &name).unwrap_or(Def::Unknown), false)
            }
            _ => (self.associated(&owner, &name), false),
        };
        let is_connexity = owner == Type::Connexity
            || matches!(def.in_runtime(items).as_deref(), Some(["Connexity", _]));
        let name = if let Def::External(path) = &def {
            path.last().cloned().unwrap_or(name)
        } else {
            name
        };
        let connexity = CONNEXITIES.iter().find(|it| is_connexity && it.0 == name);
        let value = match (&def, &owner, &*name, connexity) {
            (.., Some(&(_, number))) => self.tagged(number, I32, Type::Connexity),
            (&Def::Variant(at, number), ..) if self.discriminants(at).is_some() => {
                self.tagged(number as i128, Type::Int(TAG), Type::Enum(at))
            }
            (&Def::Constant(at), ..) => self.constant(at),
            (_, Type::Int(int), "MIN", _) => self.int(int.lowest(), owner),
            (_, Type::Int(int), "MAX", _) => self.int(int.highest(), owner),
            (_, Type::Kernel, ..) => self.named_kernel(&name),
            _ if def.in_std().as_deref() == Some("None") => self.giving_up("None", vec![]),
            _ => self.foreign_constant(path, &name, node),
        };
        (value, may_be_hidden)
    }

    fn tagged(&mut self, tag: i128, tag_type: Type, ty: Type) -> Term {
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
        let is_constant =
            name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
        let is_simple = path.segments.iter().all(|it| it.arguments.is_none());
        // Under a block's own `use`, the name may mean nothing where a region starts.
        let declares = |scope: &Scope| {
            scope.is_block && (!scope.globs.is_empty() || scope.names.keys().any(|it| it != "_"))
        };
        let mut scopes = self.items.lexical_scopes(self.context.scope);
        let is_settled = self.quoting == 0 && !scopes.any(|it| declares(&self.items.scopes[it]));
        if !(is_constant && is_simple && is_settled) || self.is_unsafe {
            return self.opaque("this name", vec![], Type::Other);
        }
        let text = String::from_iter(self.file().words(&range_of(path)));
        self.claim_inert(&text);
        self.foreign_variable(text, node, None)
    }
}
