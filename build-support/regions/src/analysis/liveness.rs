//! What the rest of a function can still see once a segment has ended: which variables, and the
//! pixels of which images.

use std::collections::BTreeSet;

use super::Facts;
use super::uses::{ModRef, PointerUse, root};
use crate::ir::{Callee, Expr, ExprKind, FnId, Storage, Ty, VarId};
use freia_graph::Span;

/// Consecutive statements of a function, and how they are left.
#[derive(Clone, Copy)]
pub struct StmtRange {
    pub function: FnId,
    pub span: Span,
    pub returns: bool,
}

/// How much of an image is live after a range of statements, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImageLiveness {
    /// It is at most tested and destroyed.
    Dead,
    /// Its size matters, but not its pixels.
    HeaderOnly,
    /// Only the range itself can read its pixels, when it runs again round this loop.
    LoopCarried(Span),
    /// Its pixels may be read.
    Live,
}

/// Local variables that hand images to one another, and to nothing else that outlives a call.
pub type AliasClass = BTreeSet<VarId>;

/// How many functions may pass a new image up to their callers.
const FACTORY_DEPTH: usize = 4;

impl Facts<'_> {
    pub(super) fn declared_within(&self, var: VarId, span: Span) -> bool {
        self.program[var]
            .scopes
            .iter()
            .all(|scope| span.start < scope.start && scope.start <= span.end)
    }

    /// The outermost loop around the range in which one of these variables outlives an iteration.
    fn carrying_loop(&self, range: StmtRange, vars: &AliasClass) -> Option<Span> {
        let flow = &self.flow[range.function];
        let older = || {
            vars.iter()
                .filter(|&&var| !self.declared_within(var, range.span))
        };
        if flow.jumps_anywhere {
            return older().next().map(|_| self.program[range.function].span);
        }
        let outlives =
            |var, body: Option<Span>| body.is_none_or(|it| !self.declared_within(var, it));
        let mut around = flow.loops.iter().filter(|it| it.repeats(range.span));
        around
            .find(|looped| older().any(|&var| outlives(var, looped.body)))
            .map(|looped| looped.whole)
    }

    pub fn is_live_after(&self, var: VarId, range: StmtRange) -> bool {
        if self.program[var].storage != Storage::Automatic(range.function) {
            return true;
        }
        // If the range declares the variable, the evaluator checks that no pointer to it escapes.
        let aliased = self.uses.is_aliased(var) && !self.declared_within(var, range.span);
        let from = self
            .carrying_loop(range, &AliasClass::from([var]))
            .map_or(range.span.end, |around| around.start);
        let read = self.program[var].used_unseen
            || self.uses[var].reads.iter().any(|read| read.start >= from);
        if self.program.language.properties().has_destructors {
            // A later assignment needs the variable to exist, and `Drop` may read a struct.
            let assigned = self.uses[var]
                .writes
                .iter()
                .any(|write| write.start >= from);
            let declared = self.declared_within(var, range.span);
            let dropped = !declared && matches!(self.program[var].ty, Ty::Record(_));
            if dropped || (declared && assigned && !range.returns) {
                return true;
            }
        }
        // A clean-up function can read variables after a `return`, through their addresses.
        aliased || (read && !range.returns)
    }

    /// The alias class of a variable, if nothing outside the class can reach its images.
    pub fn alias_class(&self, var: VarId) -> Option<AliasClass> {
        self.class_returning(var, 0)
            .filter(|_| !self.program.language.properties().images_are_values)
    }

    /// `callers` counts the `return`s through which the image reaches the function in question.
    fn class_returning(&self, first: VarId, callers: usize) -> Option<AliasClass> {
        let Storage::Automatic(function) = self.program[first].storage else {
            return None;
        };
        let (mut class, mut pending) = (AliasClass::new(), vec![first]);
        while let Some(var) = pending.pop() {
            if !class.insert(var) {
                continue;
            }
            let local = self.program[var].storage == Storage::Automatic(function)
                && !self.program[function].params.contains(&var);
            if !local || self.uses.is_aliased(var) {
                return None;
            }
            for source in &self.uses[var].sources {
                match source {
                    Some(value) if matches!(value.ty, Ty::Int(_) | Ty::Real(_)) => {}
                    Some(value) => self.fresh_or_copied(value, callers, &mut pending)?,
                    None => return None,
                }
            }
            for &(_, usage) in &self.uses[var].pointees {
                match usage {
                    PointerUse::Into(other) => pending.push(other),
                    _ if self.uses.destroys(usage) => {}
                    PointerUse::Return if callers > 0 => {}
                    _ if self.uses.mod_ref(usage) == ModRef::Anything => return None,
                    _ => {}
                }
            }
        }
        Some(class)
    }

    /// Whether a value is null, or an image that nothing else points at.
    pub(super) fn is_new_image(&self, value: &Expr) -> bool {
        let mut copied = Vec::new();
        self.fresh_or_copied(value, 0, &mut copied).is_some() && copied.is_empty()
    }

    /// Succeeds for a null, a new image, or a copy of a variable, which joins `copied`.
    fn fresh_or_copied(&self, value: &Expr, callers: usize, copied: &mut Vec<VarId>) -> Option<()> {
        match &value.unconverted().kind {
            _ if !value.ty.points_at_image() => return None,
            ExprKind::Int(0) => {}
            ExprKind::Call(callee, _) if callee.creates_image() => {}
            ExprKind::Load(place) if value.ty == place.ty => copied.push(root(place)?),
            ExprKind::Choose(three) => three[1..]
                .iter()
                .try_for_each(|side| self.fresh_or_copied(side, callers, copied))?,
            ExprKind::Call(Callee::Function(id), _)
                if callers < FACTORY_DEPTH
                    && self.program[*id].inlinable
                    && self.program[*id].body.is_ok() =>
            {
                let mut returned = Vec::new();
                self.uses.returned[id.0].iter().try_for_each(|value| {
                    self.fresh_or_copied(value, callers + 1, &mut returned)
                })?;
                returned
                    .into_iter()
                    .try_for_each(|var| self.class_returning(var, callers + 1).map(drop))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// The liveness of any image that this class points at.
    pub fn image_liveness(&self, class: &AliasClass, range: StmtRange) -> ImageLiveness {
        if range.returns {
            return ImageLiveness::Dead;
        }
        let around = self.carrying_loop(range, class);
        let from = around.map_or(range.span.end, |around| around.start);
        let later = class
            .iter()
            .flat_map(|&var| &self.uses[var].pointees)
            .filter(|(span, _)| span.start >= from);
        // A jump into the range runs the rest of it as written, on the pixels that it finds.
        let mut landings = self.flow[range.function].landings.range(range.span.range());
        let around = around.filter(|_| landings.next().is_none());
        let liveness = |&(span, usage): &(Span, PointerUse)| match usage {
            PointerUse::Inspect | PointerUse::Into(_) => ImageLiveness::Dead,
            _ if self.uses.destroys(usage) => ImageLiveness::Dead,
            PointerUse::Header | PointerUse::Write => ImageLiveness::HeaderOnly,
            _ => around
                .filter(|_| range.span.contains(span))
                .map_or(ImageLiveness::Live, ImageLiveness::LoopCarried),
        };
        later.map(liveness).max().unwrap_or(ImageLiveness::Dead)
    }
}
