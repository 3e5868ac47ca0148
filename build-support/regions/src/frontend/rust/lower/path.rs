//! What a name stands for in an expression: a variable, a field of one, a constant or a variant.

use syn::Expr;

use super::Lowerer;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::claims::{inert_check, plain_deref_check};
use crate::frontend::rust::items::{Def, Namespace, Scope};
use crate::frontend::rust::syntax::{field_name, field_path, range_of};
use crate::frontend::rust::types::RustType;
use crate::frontend::rust::{ClaimSubject, FieldPath};
use crate::ir::{ExprKind, VarId};

impl Lowerer<'_> {
    pub fn path_or_field(&mut self, expr: &Expr) -> TypedExpr {
        if let Some((name, fields)) = field_path(expr)
            && let Some(var) = self.variables.look_up(&name)
        {
            return self.fields_of(var, &name, fields, expr);
        }
        match expr {
            Expr::Path(it) if it.qself.is_none() => self.item(&it.path, it),
            Expr::Field(it) => {
                let object = self.expr(&it.base);
                self.field(object, &field_name(&it.member)).0
            }
            _ => self.opaque_text("this path", expr),
        }
    }

    /// `name.fields`. If its type is unknown, a proxy variable may stand for it.
    fn fields_of(&mut self, var: VarId, name: &str, fields: Vec<String>, expr: &Expr) -> TypedExpr {
        let mut part = self.ir().use_variable(var, fields.clone());
        // A region must not be able to change the field behind its proxy's back.
        let local = &self.borrows[var];
        let may_be_assigned =
            (local.mutable || local.uninitialised) && self.type_of(&part).is_known();
        let passed = &fields[..fields.len().saturating_sub(1)];
        let mut allows_proxy =
            !may_be_assigned && !local.may_be_lazy && !self.items.lazy.has_any(passed);
        // Each prefix whose type is unknown may have a `Deref`.
        let mut prefixes = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            if !self.type_of(&part).is_known() {
                prefixes.push(&fields[..at]);
            }
            let is_behind_deref;
            (part, is_behind_deref) = self.field(part, field);
            allows_proxy &= !is_behind_deref;
        }
        if part.ty != RustType::Other || fields.is_empty() || !allows_proxy || self.env.is_inlined()
        {
            return part;
        }
        for prefix in prefixes {
            self.claim_plain_deref(var, prefix);
        }
        let text = format!("{name}.{}", fields.join("."));
        self.ir().proxy(text, expr, Some(FieldPath { var, fields }))
    }

    fn claim_plain_deref(&mut self, var: VarId, fields: &[String]) {
        let check = plain_deref_check(var, fields, self.borrows[var].is_reference);
        self.types().claim(ClaimSubject::Deref, check);
    }

    /// `*` on anything but a reference or a view. Under `unsafe` it stays opaque, since a raw
    /// pointer may lead to another variable.
    pub fn unknown_pointee(&mut self, pointer: TypedExpr, node: &syn::ExprUnary) -> TypedExpr {
        if let ExprKind::Var(var) = pointer.expr.kind
            && let Some((name, fields)) = field_path(&node.expr).filter(|it| it.1.is_empty())
            && self.inference.is_guess(&pointer.ty)
            && !(self.borrows[var].may_be_lazy || self.env.is_inlined() || self.env.is_unsafe())
        {
            self.claim_plain_deref(var, &[]);
            let path = FieldPath { var, fields };
            return self.ir().proxy(format!("(*{name})"), node, Some(path));
        }
        self.ir().unknown("`*` on this type", vec![pointer])
    }

    /// Also returns whether one of the crate's structs has the field only through `Deref`.
    fn field(&mut self, object: TypedExpr, name: &str) -> (TypedExpr, bool) {
        let (items, scope, mut ir) = (self.items, self.env.context().scope, self.ir());
        let object = ir.autoderef(object);
        let ty = ir.inference.shallow(&object.ty);
        let mut fields = ir.types().fields(&ty).into_iter().enumerate();
        match fields.find(|(_, it)| it.name == name && items.is_within(scope, it.visible_in)) {
            Some((number, field)) => (ir.member(object, number, field.ty), false),
            None => (
                ir.unknown("a field of this type", vec![object]),
                matches!(ty, RustType::Struct(_)),
            ),
        }
    }

    /// A constant or a variant. The type of another crate's is guessed under the key `node`.
    pub fn item<N>(&mut self, path: &syn::Path, node: &N) -> TypedExpr {
        let found = self.types().value_path(path);
        let value = match (&found.def, found.integer_limit()) {
            (&Def::Variant(at, number), _)
                if self.items.has_numbered_variants(at)
                    && self.items.enums[at].0.variants[number].fields.is_empty() =>
            {
                self.ir().variant(&RustType::Enum(at), number, vec![])
            }
            (&Def::Constant(at), _) => self.constant(at),
            (_, Some(limit)) => self.ir().int(limit, found.owner.clone()),
            (def, _) if def.in_std().as_deref() == Some("None") => {
                self.ir().diverge("None", vec![])
            }
            (def, _) => {
                // An import may have renamed it.
                let name = match def {
                    Def::External(path) => path.last().unwrap_or(&found.name),
                    _ => &found.name,
                };
                let known = self.ir().runtime_constant(&found.owner, def, name);
                known.unwrap_or_else(|| self.foreign_constant(path, name, node))
            }
        };
        let ty = self.type_of(&value);
        if !value.is_place() && ty.is_known() {
            let mut types = self.types();
            types.claim_constant(path, &found, &value.expr.kind, &ty);
            types.claim_no_drop(&ty);
        }
        value
    }

    fn constant(&mut self, at: usize) -> TypedExpr {
        let ((ty, value), context) = &self.items.constants[at];
        let lowered = self.inline(context, vec![], |this| {
            let (ty, value) = (this.types().lower_type(ty), this.expr(value));
            this.ir().coerce(value, &ty)
        });
        let lowered = lowered.filter(|_| !context.may_change);
        lowered.unwrap_or_else(|| self.ir().unknown("this constant", vec![]))
    }

    /// Takes a name in capitals for a constant, unless `unsafe` lets it be a `static mut`.
    fn foreign_constant<N>(&mut self, path: &syn::Path, name: &str, node: &N) -> TypedExpr {
        let is_constant =
            name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
        let is_simple = path.segments.iter().all(|it| it.arguments.is_none());
        // Under a block's own `use`, the name may mean nothing where a region starts.
        let imports = |scope: &Scope| {
            scope.is_block && (!scope.globs.is_empty() || scope.names.keys().any(|it| it != "_"))
        };
        let is_local =
            self.env.is_inlined() || self.env.scopes().any(|it| imports(&self.items.scopes[it]));
        let is_undeclared = || {
            self.items
                .declared(name, Namespace::Values, self.env.context().scope)
                .is_none()
        };
        if path.get_ident().is_some() && name.starts_with(char::is_lowercase) && is_undeclared() {
            self.variables.note_undeclared(name);
        }
        if !is_constant || !is_simple || is_local || self.env.is_unsafe() {
            return self.ir().unknown("this name", vec![]);
        }
        let text = String::from_iter(self.env.file().words(&range_of(path)));
        self.types().claim(ClaimSubject::Guess, inert_check(&text));
        self.ir().proxy(text, node, None)
    }
}
