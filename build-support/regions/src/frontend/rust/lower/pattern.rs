//! The variables that patterns bind.

use syn::visit::{self, Visit};
use syn::{Pat, PatSlice, PatTuple};

use super::Lowerer;
use crate::frontend::rust::VariableEvent;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::items::{Def, Namespace};
use crate::frontend::rust::syntax::field_name;
use crate::frontend::rust::types::RustType;
use crate::ir::{StmtKind, VarId};

/// Collects the names in a pattern, each with its type if that is written.
#[derive(Default)]
struct PatternNames<'p> {
    names: Vec<(&'p syn::PatIdent, Option<&'p syn::Type>)>,
    macros: Vec<&'p syn::Macro>,
}

impl<'p> Visit<'p> for PatternNames<'p> {
    fn visit_pat_ident(&mut self, name: &'p syn::PatIdent) {
        self.names.push((name, None));
        visit::visit_pat_ident(self, name);
    }

    fn visit_pat_type(&mut self, typed: &'p syn::PatType) {
        match &*typed.pat {
            Pat::Ident(name) if name.by_ref.is_none() => self.names.push((name, Some(&typed.ty))),
            pattern => self.visit_pat(pattern),
        }
    }

    fn visit_macro(&mut self, call: &'p syn::Macro) {
        self.macros.push(call);
    }

    fn visit_expr(&mut self, _: &'p syn::Expr) {}
}

impl Lowerer<'_> {
    /// Emits a declaration of the variables that `bind` returns. They may borrow what is used from
    /// `first_use` on.
    pub fn declare(&mut self, first_use: usize, bind: impl FnOnce(&mut Self) -> Vec<VarId>) {
        let (start, vars) = (self.points.start(), bind(self));
        self.end_bindings(&vars, first_use);
        self.emit(start, StmtKind::Declare(vars));
    }

    /// The same, for a pattern that is bound to what `value` returns.
    pub fn declare_pattern(
        &mut self,
        pattern: &Pat,
        first_use: usize,
        value: impl FnOnce(&mut Self) -> TypedExpr,
    ) {
        self.declare(first_use, |this| {
            let value = value(this);
            this.bind_pattern(pattern, value)
        });
    }

    /// Works out what the variables of a pattern may borrow, among the uses from `first_use` on.
    pub fn end_bindings(&mut self, vars: &[VarId], first_use: usize) {
        let words = self.current_words();
        for &var in vars {
            self.add_loans(var, first_use);
            let is_plain = self.inference.resolved(self.variables.ty(var)).is_plain();
            self.borrows.end_binding(var, is_plain, &words);
        }
    }

    pub(super) fn item_named(&self, name: &syn::PatIdent) -> Option<Def> {
        let (name, scope) = (name.ident.to_string(), self.env.context().scope);
        self.items.declared(&name, Namespace::Values, scope)
    }

    /// Whether a name in a pattern looks like a new variable, and not like a constant or a variant.
    pub(super) fn is_binding(&self, name: &syn::PatIdent) -> bool {
        use Def::{Constant, Struct, Variant};
        let is_item = matches!(
            self.item_named(name),
            Some(Constant(_) | Struct(_) | Variant(..))
        );
        !is_item && !name.ident.to_string().starts_with(char::is_uppercase)
    }

    fn bind_name(&mut self, name: &syn::PatIdent, value: TypedExpr) -> VarId {
        let (ident, mutable) = (&name.ident, name.mutability.is_some());
        let var = self.ir().named_variable(ident.to_string(), name, value);
        self.borrows.note_name(var, ident, mutable);
        self.variables.set_constant(var, !mutable);
        var
    }

    /// The variables to declare, in order, for a pattern that is known to match.
    pub fn bind_pattern(&mut self, pattern: &Pat, mut value: TypedExpr) -> Vec<VarId> {
        let ty = self.inference.shallow(&value.ty);
        let (aggregate, is_tested) = (self.behind_reference(&ty), self.env.is_matching());
        let length = match &aggregate {
            RustType::Tuple(types) => Some(types.len()),
            RustType::Array(_, length) => *length,
            _ => None,
        };
        match (pattern, &ty) {
            (Pat::Paren(inner), _) => self.bind_pattern(&inner.pat, value),
            (Pat::Type(typed), _) => {
                let ty = self.types().lower_type(&typed.ty);
                let value = self.ir().coerce(value, &ty);
                self.bind_pattern(&typed.pat, value)
            }
            (Pat::Ident(name), _)
                if name.subpat.is_none() && !self.is_binding(name) && is_tested =>
            {
                vec![]
            }
            (Pat::Ident(name), _) if name.by_ref.is_none() && name.subpat.is_none() => {
                vec![self.bind_name(name, value)]
            }
            (Pat::Ident(name), _) if name.subpat.is_none() && is_tested && value.is_place() => {
                let pointer = self.ir().borrow(value, name.mutability.is_some());
                let var = self
                    .ir()
                    .named_variable(name.ident.to_string(), name, pointer);
                self.borrows.note_name(var, &name.ident, false);
                vec![var]
            }
            _ if is_tested && !self.binds_any(pattern) => vec![],
            (Pat::TupleStruct(_) | Pat::Struct(_), _)
                if is_tested && self.types().has_payload(&aggregate) =>
            {
                match self.variant_pattern(pattern, &aggregate) {
                    Some((_, parts)) => self.bind_parts(pattern, parts, value),
                    None => self.bind_unknown(pattern, vec![value]),
                }
            }
            (Pat::Wild(_), _) if ty.is_known() || matches!(ty, RustType::Var(_)) => {
                // `_` neither moves nor reads a place.
                if value.is_place() {
                    value = self.ir().borrow(value, false);
                }
                vec![self.ir().temporary(value)]
            }
            (Pat::Reference(inner), RustType::Ref(pointee, _)) => {
                let place = self.ir().pointee(value, *pointee.clone());
                self.bind_pattern(&inner.pat, place)
            }
            (Pat::Tuple(PatTuple { elems, .. }) | Pat::Slice(PatSlice { elems, .. }), _)
                if length == Some(elems.len())
                    && !elems.iter().any(|it| matches!(it, Pat::Rest(_))) =>
            {
                self.bind_parts(pattern, elems.iter().enumerate().collect(), value)
            }
            (Pat::TupleStruct(it), _)
                if it.elems.len() == 1
                    && self.inference.resolved(&aggregate).channels().is_some() =>
            {
                self.bind_parts(pattern, vec![(0, &it.elems[0])], value)
            }
            (Pat::Struct(it), _) if matches!(aggregate, RustType::Struct(_)) => {
                let fields = self.types().fields(&aggregate);
                let parts = it.fields.iter().map(|field| {
                    let name = field_name(&field.member);
                    let number = fields.iter().position(|it| it.name == name)?;
                    field.attrs.is_empty().then_some((number, &*field.pat))
                });
                match parts.collect() {
                    Some(parts) => self.bind_parts(pattern, parts, value),
                    None => self.bind_unknown(pattern, vec![value]),
                }
            }
            _ => self.bind_unknown(pattern, vec![value]),
        }
    }

    /// Whether a pattern may bind a name.
    pub(super) fn binds_any(&self, pattern: &Pat) -> bool {
        let mut found = PatternNames::default();
        found.visit_pat(pattern);
        !found.macros.is_empty() || found.names.iter().any(|it| self.is_binding(it.0))
    }

    /// The type behind one reference, or else the type itself.
    fn behind_reference(&self, ty: &RustType) -> RustType {
        match ty {
            RustType::Ref(inner, _) => self.inference.shallow(inner),
            _ => ty.clone(),
        }
    }

    /// Binds the elements or fields of these numbers. Those of a reference are references.
    fn bind_parts(
        &mut self,
        whole: &Pat,
        parts: Vec<(usize, &Pat)>,
        value: TypedExpr,
    ) -> Vec<VarId> {
        let own = self.inference.shallow(&value.ty);
        let ty = self.behind_reference(&own);
        let (pointer, unique) = match own {
            // Before edition 2024, `mut` and `&` inside such a pattern bind by value again.
            RustType::Ref(..)
                if ["mut", "ref", "&"]
                    .iter()
                    .any(|it| self.env.has_word(whole, it)) =>
            {
                return self.bind_unknown(whole, vec![value]);
            }
            RustType::Ref(_, unique) => (self.ir().load(value), Some(unique)),
            _ => {
                if ty.contains(&|it| it.is_image() || matches!(it, RustType::Struct(_))) {
                    self.ir().note_event(&value, VariableEvent::Moved);
                }
                (self.ir().borrow(value, false), None)
            }
        };
        let mut vars = vec![self.ir().temporary(pointer)];
        let fields = self.types().part_types(&ty);
        for (number, pattern) in parts {
            let mut ir = self.ir();
            let pointer = ir.variable(vars[0]);
            let whole = ir.pointee(pointer, ty.clone());
            let mut part = match &ty {
                RustType::Array(element, _) => {
                    let index = ir.int(number as i128, ir.env.usize());
                    ir.element(whole, index, *element.clone())
                }
                _ => ir.member(whole, number, fields[number].clone()),
            };
            if let Some(unique) = unique {
                part = ir.borrow(part, unique);
            }
            vars.extend(self.bind_pattern(pattern, part));
        }
        vars
    }

    /// Binds each name of a pattern to an opaque value, which may come from any of the `operands`.
    pub fn bind_unknown(&mut self, pattern: &Pat, operands: Vec<TypedExpr>) -> Vec<VarId> {
        let mut found = PatternNames::default();
        found.visit_pat(pattern);
        let source = self.ir().unknown("this pattern", operands);
        let mut vars = vec![self.ir().temporary(source)];
        for call in found.macros {
            vars.extend(self.shadow_names("a macro", call));
        }
        for (name, written) in found.names {
            let ty = written.map_or(RustType::Other, |ty| self.types().lower_type(ty));
            let value = self.ir().opaque("this pattern", vec![], ty);
            // A variable with a constant's name would hide that constant.
            if self.is_binding(name) || self.variables.look_up(&name.ident.to_string()).is_some() {
                vars.push(self.bind_name(name, value));
            }
        }
        vars
    }
}
