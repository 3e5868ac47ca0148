//! The tests of whether a value matches a pattern.

use syn::Pat;

use super::Lowerer;
use crate::frontend::rust::ClaimSubject;
use crate::frontend::rust::builder::TypedExpr;
use crate::frontend::rust::claims::binding_check;
use crate::frontend::rust::items::Def;
use crate::frontend::rust::syntax::field_name;
use crate::frontend::rust::types::{BOOL, RustType};
use crate::ir::VarId;
use freia_graph::Int;

impl Lowerer<'_> {
    /// The test of whether `var`, or what it points at, matches a pattern. `None` if that cannot be
    /// expressed. Only with `may_bind` can the pattern have names.
    pub fn pattern_test(&mut self, pattern: &Pat, var: VarId, may_bind: bool) -> Option<TypedExpr> {
        let value = self.ir().behind(var);
        let (ty, resolved) = (self.inference.shallow(&value.ty), self.type_of(&value));
        let has_payload = !matches!(ty, RustType::Tuple(_)) && self.types().has_payload(&resolved);
        let constant = match pattern {
            Pat::Wild(_) => return Some(self.ir().int(1, BOOL)),
            Pat::Paren(inner) => return self.pattern_test(&inner.pat, var, may_bind),
            Pat::Or(it) => {
                let tests = it.cases.iter().map(|it| self.pattern_test(it, var, false));
                let tests = tests.collect::<Option<Vec<_>>>()?.into_iter();
                return tests.reduce(|left, right| self.ir().or(left, right));
            }
            Pat::Range(range) => {
                let mut test = self.ir().int(1, BOOL);
                let below = match range.limits {
                    syn::RangeLimits::HalfOpen(_) => "<",
                    syn::RangeLimits::Closed(_) => "<=",
                };
                for (bound, sign) in [(&range.start, ">="), (&range.end, below)] {
                    let Some(bound) = bound else { continue };
                    let (value, bound) = (self.ir().variable(var), self.expr(bound));
                    let within = self.ir().try_compare(sign, value, bound).ok()?;
                    test = self.ir().and(test, within);
                }
                return Some(test);
            }
            Pat::Reference(inner) => return self.pattern_test(&inner.pat, var, may_bind),
            Pat::Tuple(list) => {
                let is_whole =
                    matches!(&ty, RustType::Tuple(types) if types.len() == list.elems.len());
                let (always, parts) = (
                    self.ir().int(1, BOOL),
                    list.elems.iter().enumerate().collect(),
                );
                return is_whole.then(|| self.parts_match(always, parts, var, may_bind))?;
            }
            Pat::Ident(name) if name.subpat.is_none() && self.is_binding(name) => {
                return may_bind.then(|| self.binding_test(name, &resolved))?;
            }
            Pat::Path(_) | Pat::Ident(_) | Pat::TupleStruct(_) | Pat::Struct(_) if has_payload => {
                let (number, parts) = self.variant_pattern(pattern, &ty)?;
                let is_it = self.ir().is_variant(value, number);
                return self.parts_match(is_it, parts, var, may_bind);
            }
            Pat::Lit(literal) => self.ir().literal(&literal.lit, false),
            Pat::Path(path) if path.qself.is_none() => self.item(&path.path, path),
            Pat::Ident(name) if name.subpat.is_none() && !self.is_binding(name) => {
                self.item_named(name)?;
                self.item(&name.ident.clone().into(), name)
            }
            _ => return None,
        };
        self.ir().try_compare("matches", value, constant).ok()
    }

    /// Adds to `test` that the fields of these numbers match.
    fn parts_match(
        &mut self,
        mut test: TypedExpr,
        parts: Vec<(usize, &Pat)>,
        var: VarId,
        may_bind: bool,
    ) -> Option<TypedExpr> {
        for (number, pattern) in parts {
            let whole = self.ir().behind(var);
            let ty = self.inference.shallow(&whole.ty);
            let ty = self.types().part_types(&ty).into_iter().nth(number)?;
            let part = self.ir().member(whole, number, ty);
            let pointer = self.ir().borrow(part, false);
            let pointer = self.ir().temporary(pointer);
            let matches = self.pattern_test(pattern, pointer, may_bind)?;
            // A field that is only bound need not be reached.
            if matches.constant() != Some(1) {
                let matches = self.ir().after_spills(&[pointer], matches);
                test = self.ir().and(test, matches);
            }
        }
        Some(test)
    }

    /// True, unless the name may be a constant that was not read. No image can be one.
    fn binding_test(&mut self, name: &syn::PatIdent, ty: &RustType) -> Option<TypedExpr> {
        let unread = self
            .env
            .scopes()
            .find(|&it| self.items.scopes[it].has_unread_names);
        match (self.item_named(name), unread, ty) {
            (Some(Def::External(_) | Def::Unknown), ..) if !ty.is_image() => return None,
            (_, Some(scope), &RustType::Int(int)) if int != Int::BOOL => {
                let check = binding_check(&name.ident.to_string(), scope);
                self.types().claim(ClaimSubject::Constant, check);
            }
            (_, Some(_), _) if !ty.is_image() => return None,
            _ => {}
        }
        Some(self.ir().int(1, BOOL))
    }

    /// The variant that a pattern names, and the pattern of each field under its number in the record.
    pub fn variant_pattern<'p>(
        &mut self,
        pattern: &'p Pat,
        ty: &RustType,
    ) -> Option<(usize, Vec<(usize, &'p Pat)>)> {
        let lone: syn::Path;
        let (path, named): (&syn::Path, Vec<(String, &Pat)>) = match pattern {
            Pat::Ident(it) => {
                lone = it.ident.clone().into();
                (&lone, vec![])
            }
            Pat::Path(it) if it.qself.is_none() => (&it.path, vec![]),
            Pat::TupleStruct(it) if it.qself.is_none() => {
                let mut listed = Vec::from_iter(&it.elems);
                listed.pop_if(|it| matches!(it, Pat::Rest(_)));
                (
                    &it.path,
                    listed
                        .into_iter()
                        .enumerate()
                        .map(|(at, it)| (at.to_string(), it))
                        .collect(),
                )
            }
            Pat::Struct(it)
                if it.qself.is_none() && it.fields.iter().all(|it| it.attrs.is_empty()) =>
            {
                (
                    &it.path,
                    it.fields
                        .iter()
                        .map(|it| (field_name(&it.member), &*it.pat))
                        .collect(),
                )
            }
            _ => return None,
        };
        let number = self.types().variant_named(path, ty)?;
        let (first, fields) = (
            self.types().first_field(ty, number),
            self.types().variants(ty).swap_remove(number),
        );
        let numbered = |(name, pattern)| {
            Some((
                first + fields.iter().position(|it| it.name == name)?,
                pattern,
            ))
        };
        Some((
            number,
            named.into_iter().map(numbered).collect::<Option<_>>()?,
        ))
    }

    /// Whether the pattern of a `match` arm only names the whole value. Another crate's constant may
    /// look the same, so the arm must be the last, or have a guard that shows the name to be new.
    pub fn binds_whole(&self, pattern: &Pat, guard: Option<&syn::Expr>, is_last: bool) -> bool {
        let Pat::Ident(it) = pattern else {
            return false;
        };
        let name = it.ident.to_string();
        let shows_it = |guard| name.starts_with('_') || self.env.has_word(guard, &name);
        guard.map_or(is_last, shows_it)
            && it.subpat.is_none()
            && it.by_ref.is_none()
            && self.is_binding(it)
    }
}
