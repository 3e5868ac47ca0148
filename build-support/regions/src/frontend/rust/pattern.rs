//! Patterns: the variables that they bind, and the values that they match.

use syn::visit::{self, Visit};
use syn::{Pat, PatSlice, PatTuple};

use super::infer::{BOOL, Type};
use super::items::{Def, Namespace};
use super::path::field_name;
use super::term::{Term, range_of};
use super::{Event, Lowerer};
use crate::ir::VarId;

/// Collects the names in a pattern, and the types that are given to them.
#[derive(Default)]
struct Names<'p> {
    names: Vec<(&'p syn::PatIdent, Option<&'p syn::Type>)>,
    macros: Vec<&'p syn::Macro>,
}

impl<'p> Visit<'p> for Names<'p> {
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
    fn item_named(&self, name: &syn::PatIdent) -> Option<Def> {
        let name = name.ident.to_string();
        self.items
            .declared(&name, Namespace::Values, self.context.scope)
    }

    /// Whether a name in a pattern looks like a new variable, and not like a constant or a variant.
    fn is_binding(&self, name: &syn::PatIdent) -> bool {
        let item = self.item_named(name);
        !name.ident.to_string().starts_with(char::is_uppercase)
            && !matches!(
                item,
                Some(Def::Constant(_) | Def::Struct(_) | Def::Variant(..))
            )
    }

    fn bind_name(&mut self, name: &syn::PatIdent, value: Term) -> VarId {
        let var = self.named_variable(name.ident.to_string(), name, value);
        let local = &mut self.lowered.locals[var.0];
        (local.name, local.mutable) =
            (Some(range_of(&name.ident).start), name.mutability.is_some());
        self.lowered.program.variables[var.0].constant = !local.mutable;
        var
    }

    /// The variables to declare, in order, for a pattern that always matches.
    pub fn bind_pattern(&mut self, pattern: &Pat, value: Term) -> Vec<VarId> {
        let ty = self.inference.shallow(&value.ty);
        // The number of parts that a tuple or an array has.
        let count = match self.inner_type(&ty) {
            Type::Tuple(types) => Some(types.len()),
            Type::Array(_, length) => length,
            _ => None,
        };
        match (pattern, &ty) {
            (Pat::Paren(inner), _) => self.bind_pattern(&inner.pat, value),
            (Pat::Ident(name), _) if name.by_ref.is_none() && name.subpat.is_none() => {
                vec![self.bind_name(name, value)]
            }
            (Pat::Wild(_), _) if ty.is_known() || matches!(ty, Type::Var(_)) => {
                // It neither moves nor reads a place.
                let value = if value.is_place() {
                    self.borrow(value, false)
                } else {
                    value
                };
                vec![self.hidden_variable(value)]
            }
            (Pat::Reference(inner), Type::Ref(pointee, _)) => {
                let place = self.pointee(value, *pointee.clone());
                self.bind_pattern(&inner.pat, place)
            }
            (Pat::Tuple(PatTuple { elems, .. }) | Pat::Slice(PatSlice { elems, .. }), _)
                if count == Some(elems.len())
                    && !elems.iter().any(|it| matches!(it, Pat::Rest(_))) =>
            {
                self.bind_parts(pattern, elems.iter().enumerate().collect(), value)
            }
            (Pat::Struct(it), _) if matches!(self.inner_type(&ty), Type::Struct(_)) => {
                let fields = self.fields(&self.inner_type(&ty));
                let number = |field: &syn::FieldPat| {
                    let name = field_name(&field.member);
                    fields
                        .iter()
                        .position(|it| it.0 == name)
                        .filter(|_| field.attrs.is_empty())
                };
                match it
                    .fields
                    .iter()
                    .map(|field| Some((number(field)?, &*field.pat)))
                    .collect()
                {
                    Some(parts) => self.bind_parts(pattern, parts, value),
                    None => self.bind_unknown(pattern, vec![value]),
                }
            }
            _ => self.bind_unknown(pattern, vec![value]),
        }
    }

    /// As `bind_pattern`, for a parameter of a closure, which may have a type.
    pub fn bind_typed(&mut self, pattern: &Pat, value: Term) -> Vec<VarId> {
        let Pat::Type(typed) = pattern else {
            return self.bind_pattern(pattern, value);
        };
        let ty = self.written(&typed.ty);
        let value = self.coerced(value, &ty);
        self.bind_pattern(&typed.pat, value)
    }

    /// The type behind one reference, or else the type itself.
    fn inner_type(&self, ty: &Type) -> Type {
        match ty {
            Type::Ref(inner, _) => self.inference.shallow(inner),
            _ => ty.clone(),
        }
    }

    /// Binds the elements or fields of these numbers. Those of a reference are references.
    fn bind_parts(&mut self, whole: &Pat, parts: Vec<(usize, &Pat)>, value: Term) -> Vec<VarId> {
        let own = self.inference.shallow(&value.ty);
        let ty = self.inner_type(&own);
        let unique = match own {
            Type::Ref(_, unique) => Some(unique),
            _ => None,
        };
        // Before edition 2024, `mut` and `&` inside such a pattern bind by value again.
        let resets = |word| matches!(word, "mut" | "&");
        if unique.is_some() && self.file().words(&range_of(whole)).any(resets) {
            return self.bind_unknown(whole, vec![value]);
        }
        if unique.is_none() && ty.contains(&|it| it.is_image() || matches!(it, Type::Struct(_))) {
            self.record_event(&value, Event::Moved);
        }
        let pointer = match unique {
            Some(_) => self.load(value),
            None => self.borrow(value, false),
        };
        let mut vars = vec![self.hidden_variable(pointer)];
        let fields = self.fields(&ty);
        for (number, pattern) in parts {
            let pointer = self.variable(vars[0]);
            let whole = self.pointee(pointer, ty.clone());
            let mut part = match &ty {
                Type::Array(element, _) => {
                    let index = self.int(number as i128, Type::Int(self.size_type()));
                    self.element(whole, index, *element.clone())
                }
                _ => self.member(whole, number, fields[number].1.clone()),
            };
            if let Some(unique) = unique {
                part = self.borrow(part, unique);
            }
            vars.extend(self.bind_pattern(pattern, part));
        }
        vars
    }

    /// Variables whose values no region knows. They come from `inside`.
    pub fn bind_unknown(&mut self, pattern: &Pat, inside: Vec<Term>) -> Vec<VarId> {
        let mut names = Names::default();
        names.visit_pat(pattern);
        let source = self.opaque("this pattern", inside, Type::Other);
        let mut vars = vec![self.hidden_variable(source)];
        for call in names.macros {
            vars.extend(self.redeclared("a macro", &range_of(call)));
        }
        for (name, written) in names.names {
            let ty = written.map_or(Type::Other, |ty| self.written(ty));
            let value = self.opaque("this pattern", vec![], ty);
            // A constant's name would hide that constant.
            if self.is_binding(name) || self.look_up(&name.ident.to_string()).is_some() {
                vars.push(self.bind_name(name, value));
            }
        }
        vars
    }

    /// Whether a number or a variant matches a pattern that binds nothing.
    pub fn matches(&mut self, pattern: &Pat, subject: VarId) -> Option<Term> {
        let value = self.variable(subject);
        let constant = match pattern {
            Pat::Wild(_) => return Some(self.int(1, BOOL)),
            Pat::Paren(inner) => return self.matches(&inner.pat, subject),
            Pat::Or(cases) => {
                let tests: Option<Vec<_>> = cases
                    .cases
                    .iter()
                    .map(|it| self.matches(it, subject))
                    .collect();
                return tests?
                    .into_iter()
                    .reduce(|one, other| self.either(one, other));
            }
            Pat::Range(range) => {
                let mut test = self.int(1, BOOL);
                let is_open = matches!(range.limits, syn::RangeLimits::HalfOpen(_));
                for (bound, sign) in [
                    (&range.start, ">="),
                    (&range.end, if is_open { "<" } else { "<=" }),
                ] {
                    let Some(bound) = bound else { continue };
                    let (value, bound) = (self.variable(subject), self.expr(bound));
                    let within = self.compare(sign, value, bound).ok()?;
                    test = self.both(test, within);
                }
                return Some(test);
            }
            Pat::Tuple(list) => {
                let Type::Tuple(types) = self.inference.shallow(&value.ty) else {
                    return None;
                };
                let mut test = self.int(1, BOOL);
                for (number, pattern) in list.elems.iter().enumerate() {
                    let whole = self.variable(subject);
                    let part = self.member(whole, number, types.get(number)?.clone());
                    let part = self.load(part);
                    let var = self.hidden_variable(part);
                    let matches = self.matches(pattern, var)?;
                    let matches = self.after_declaring(var, matches);
                    test = self.both(test, matches);
                }
                return Some(test);
            }
            Pat::Lit(literal) => self.literal(&literal.lit, false),
            Pat::Path(path) if path.qself.is_none() => self.item(&path.path, path),
            Pat::Ident(name) if name.subpat.is_none() && !self.is_binding(name) => {
                self.item_named(name)?;
                self.item(&name.ident.clone().into(), name)
            }
            _ => return None,
        };
        self.compare("matches", value, constant).ok()
    }

    /// Whether all that the pattern of a `match` arm does is to name the whole value. Another
    /// crate's constant may look the same, so the arm must make no sense otherwise.
    pub fn binds_whole(&self, pattern: &Pat, guard: Option<&syn::Expr>, is_last: bool) -> bool {
        let Pat::Ident(it) = pattern else {
            return false;
        };
        let name = it.ident.to_string();
        let is_meant = guard.map_or(is_last, |guard| {
            name.starts_with('_') || self.file().has_word(&range_of(guard), &name)
        });
        is_meant && it.subpat.is_none() && it.by_ref.is_none() && self.is_binding(it)
    }
}
