//! Interprocedural constant propagation, for kernels, sizes and depths.
//!
//! A variable has a known value if everything that can be put in it agrees: in every arm of a branch,
//! round every loop, and at every call of its function, in any file of the program.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::Facts;
use crate::ir::{Callee, Expr, ExprKind, FnId, Member, Storage, Ty, VarId};
use crate::library::{ImageLibrary, ShapePart};
use freia_graph::{Arith, Depth};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KnownValue {
    Int(i128),
    Null,
    Function(Callee),
    /// The address of an element of an array that never changes.
    Element(VarId, Vec<usize>),
    /// Null, or an image that was created with this depth.
    Image(Depth),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum TracedItem {
    Variable(VarId),
    Result(FnId),
    /// Has a known value if every initial value of this variable has one.
    Table(VarId),
}

#[derive(Default)]
pub(super) struct TraceCache {
    known_values: RefCell<HashMap<TracedItem, Option<KnownValue>>>,
    depth: std::cell::Cell<usize>,
}

/// How deep the search for one value may recurse.
const DEPTH_LIMIT: usize = 32;

impl KnownValue {
    pub(super) fn int(self) -> Option<i128> {
        if let KnownValue::Int(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn meet(self, other: KnownValue) -> Option<KnownValue> {
        match (self, other) {
            (KnownValue::Null, image @ KnownValue::Image(_))
            | (image @ KnownValue::Image(_), KnownValue::Null) => Some(image),
            (one, other) => (one == other).then_some(one),
        }
    }
}

impl Facts<'_> {
    /// What the scalar at `path` in a variable holds whenever it is read.
    pub fn known_value(&self, var: VarId, path: &[usize]) -> Option<KnownValue> {
        let variable = &self.program[var];
        if variable.storage == Storage::Shared && !variable.constant {
            return None;
        }
        match self.initial(var, path) {
            Some(known) => Some(known),
            None if path.is_empty() => self.traced(TracedItem::Variable(var)),
            None => self.depth_of_images(var).map(KnownValue::Image),
        }
    }

    /// The initial value of a scalar that no code at hand changes. Other files still may.
    pub fn initial(&self, var: VarId, path: &[usize]) -> Option<KnownValue> {
        let init = self.program[var]
            .init
            .as_ref()
            .filter(|_| self.is_unchanged(var))?;
        let ty = path.iter().try_fold(&self.program[var].ty, |ty, &number| {
            self.program.part_type(ty, number)
        })?;
        // Paths are in order, but an opaque initialiser covers the whole variable.
        match init
            .binary_search_by(|(given, _)| given[..].cmp(&path[..given.len().min(path.len())]))
        {
            Ok(at) => self.deeper(|| self.expr_value(&init[at].1)),
            Err(_) if ty.pointee().is_some() => Some(KnownValue::Null),
            Err(_) => ty.int().map(|_| KnownValue::Int(0)),
        }
    }

    /// The depth of all the images in an array of them.
    pub fn depth_of_images(&self, var: VarId) -> Option<Depth> {
        match self.traced(TracedItem::Variable(var))? {
            KnownValue::Image(depth) => Some(depth),
            _ => None,
        }
    }

    /// Whether a variable keeps its initial value, whatever other files do.
    pub fn is_fixed(&self, var: VarId) -> bool {
        let variable = &self.program[var];
        variable.constant || (variable.storage != Storage::Shared && self.is_unchanged(var))
    }

    fn is_unchanged(&self, var: VarId) -> bool {
        self.uses[var].writes.is_empty() && !self.uses.changes_indirectly(var)
    }

    fn deeper(&self, trace: impl FnOnce() -> Option<KnownValue>) -> Option<KnownValue> {
        let depth = self.traced.depth.get();
        self.traced.depth.set(depth + 1);
        let known = if depth < DEPTH_LIMIT { trace() } else { None };
        self.traced.depth.set(depth);
        known
    }

    fn traced(&self, item: TracedItem) -> Option<KnownValue> {
        self.cached(item, || self.agreement(item))
    }

    fn cached(
        &self,
        item: TracedItem,
        trace: impl FnOnce() -> Option<KnownValue>,
    ) -> Option<KnownValue> {
        if let Some(known) = self.traced.known_values.borrow().get(&item) {
            return known.clone();
        }
        // A value that is computed from itself is not known.
        self.traced.known_values.borrow_mut().insert(item, None);
        let known = self.deeper(trace);
        self.traced
            .known_values
            .borrow_mut()
            .insert(item, known.clone());
        known
    }

    /// Follows plain copies, which may form cycles, and requires all their sources to agree.
    fn agreement(&self, first: TracedItem) -> Option<KnownValue> {
        let (mut seen, mut items) = (BTreeSet::from([first]), vec![first]);
        let mut agreed: Option<KnownValue> = None;
        while let Some(item) = items.pop() {
            let (ty, mut values, implicit) = self.sources(item)?;
            let mut known_values = Vec::from_iter(implicit);
            while let Some(value) = values.pop() {
                if ty.is_some_and(|ty| *ty != value.ty) {
                    return None;
                }
                match (&value.kind, self.copied_item(value)) {
                    (ExprKind::Choose(three), _) => values.extend(&three[1..]),
                    (_, Some(copied)) => items.extend(seen.insert(copied).then_some(copied)),
                    (_, None) => known_values.push(self.expr_value(value)?),
                }
            }
            for known in known_values {
                agreed = Some(agreed.map_or(Some(known.clone()), |earlier| earlier.meet(known))?);
            }
        }
        agreed
    }

    /// An item's type, the expressions put in it, and what it may hold before any of those.
    fn sources(&self, item: TracedItem) -> Option<(Option<&Ty>, Vec<&Expr>, Option<KnownValue>)> {
        let var = match item {
            TracedItem::Variable(var) | TracedItem::Table(var) => var,
            TracedItem::Result(id) => {
                let function = &self.program[id];
                let has_all_returns = self.program.language.properties().returns_are_lowered;
                return (function.inlinable && function.body.is_ok() && has_all_returns)
                    .then(|| (None, self.uses.returned[id.0].clone(), None));
            }
        };
        let variable = &self.program[var];
        if self.uses.changes_indirectly(var)
            || (variable.storage == Storage::Shared
                && !(variable.constant && variable.init.is_some()))
        {
            return None;
        }
        let mut ty = &variable.ty;
        while let Ty::Array(element, _) = ty {
            ty = element;
        }
        let partly_given = variable.init.is_some() && !variable.ty.is_scalar();
        let zeroed =
            partly_given || (variable.init.is_none() && variable.storage == Storage::Private);
        let zero = if ty.pointee().is_some() {
            KnownValue::Null
        } else {
            KnownValue::Int(0)
        };
        let values = self.uses[var]
            .sources
            .iter()
            .copied()
            .collect::<Option<_>>()?;
        (ty.int().is_some() || ty.pointee().is_some()).then_some((
            Some(ty),
            values,
            zeroed.then_some(zero),
        ))
    }

    fn copied_item(&self, value: &Expr) -> Option<TracedItem> {
        match &value.kind {
            ExprKind::Call(Callee::Function(id), _) => Some(TracedItem::Result(*id)),
            ExprKind::Load(place)
                if matches!(place.kind, ExprKind::Var(_)) || value.ty.points_at_image() =>
            {
                super::uses::root(place).map(TracedItem::Variable)
            }
            _ => None,
        }
    }

    pub(super) fn expr_value(&self, expr: &Expr) -> Option<KnownValue> {
        if let Some(item) = self.copied_item(expr) {
            return self.traced(item);
        }
        let int = |inner: &Expr| self.expr_value(inner)?.int();
        let number = match &expr.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Function(callee) => return Some(KnownValue::Function(callee.clone())),
            ExprKind::Convert(inner) if expr.ty.pointee().is_some() => {
                return matches!(
                    self.expr_value(inner)?,
                    KnownValue::Int(0) | KnownValue::Null
                )
                .then_some(KnownValue::Null);
            }
            ExprKind::Convert(inner) => int(inner)?,
            ExprKind::Not(inner) => (int(inner)? == 0).into(),
            ExprKind::Choose(three) => {
                return self.expr_value(&three[if int(&three[0])? != 0 { 1 } else { 2 }]);
            }
            ExprKind::Arith(arith, pair) => match (self.expr_value(&pair[0])?, int(&pair[1])?) {
                (KnownValue::Int(left), right) => arith.apply(expr.ty.int()?, left, right),
                (KnownValue::Element(var, mut path), offset) if *arith == Arith::Add => {
                    *path.last_mut()? += usize::try_from(offset)
                        .ok()
                        .filter(|&offset| offset < 1 << 30)?;
                    return Some(KnownValue::Element(var, path));
                }
                _ => return None,
            },
            ExprKind::Decay(array) => {
                let (var, path) = self.fixed_place(array)?;
                return Some(KnownValue::Element(var, [path, vec![0]].concat()));
            }
            ExprKind::Load(place) => {
                return self
                    .fixed_place(place)
                    .and_then(|(var, path)| self.initial(var, &path));
            }
            ExprKind::Call(callee @ Callee::Library(call), args) if callee.creates_image() => {
                return self
                    .created_depth(call.library, args.first()?)
                    .map(KnownValue::Image);
            }
            _ => return None,
        };
        Some(KnownValue::Int(expr.ty.int()?.convert(number)))
    }

    /// The depth that an image is created with. This alone is a guess, which a guard must check:
    /// the program can rewrite a descriptor.
    fn created_depth(&self, library: &ImageLibrary, code: &Expr) -> Option<Depth> {
        if let ExprKind::Load(place) = &code.unconverted().kind
            && let ExprKind::Member(object, Member::Header(field)) = &place.kind
            && field.initial == Some(ShapePart::Depth)
            && let ExprKind::Deref(pointer) = &object.kind
            && let Some(KnownValue::Image(depth)) = self.expr_value(pointer)
        {
            return Some(depth);
        }
        library.image.depth(self.expr_value(code)?.int()?)
    }

    /// A place that is always the same part of a variable that never changes.
    fn fixed_place(&self, place: &Expr) -> Option<(VarId, Vec<usize>)> {
        match &place.kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => {
                let variable = &self.program[*var];
                let init = variable
                    .init
                    .as_ref()
                    .filter(|_| variable.constant || variable.storage != Storage::Shared)?;
                let known = || {
                    init.iter()
                        .all(|(_, value)| self.expr_value(value).is_some())
                        .then_some(KnownValue::Null)
                };
                self.is_unchanged(*var)
                    .then(|| self.cached(TracedItem::Table(*var), known))?
                    .map(|_| (*var, vec![]))
            }
            ExprKind::Member(object, Member::Field(_, number)) => {
                let (var, path) = self.fixed_place(object)?;
                Some((var, [path, vec![*number]].concat()))
            }
            ExprKind::Deref(pointer) => match self.expr_value(pointer)? {
                KnownValue::Element(var, path) => Some((var, path)),
                _ => None,
            },
            _ => None,
        }
    }
}
