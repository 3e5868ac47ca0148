//! What a call of one of the program's own functions means for the calls that are waiting.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use freia_graph::Span;

use super::effects::{Change, Survey};
use super::uses::ParameterUse;
use super::{VariableEnd, variable_end};
use crate::frontend::cpp::tree::{Binding, Expr, ExprKind, FunctionId, Stmt, Ty, Unit, VariableId};
use crate::library::opencv::api;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CalleeKind {
    /// As it is written, it can touch no pixels but through its object and its arguments.
    Harmless,
    /// It can be given changes of its own, so that calls go on waiting in it.
    Planned {
        defers: bool,
    },
    Opaque,
}

pub struct Callees<'a> {
    unit: &'a Unit,
    text: &'a [u8],
    /// Functions that hold one of these stay as they are.
    skipped: &'a [Span],
    kinds: RefCell<HashMap<FunctionId, CalleeKind>>,
    /// Those whose use has been worked out.
    pub parameters: RefCell<HashMap<VariableId, ParameterUse>>,
}

impl<'a> Callees<'a> {
    pub fn new(unit: &'a Unit, text: &'a [u8], skipped: &'a [Span]) -> Self {
        Callees {
            unit,
            text,
            skipped,
            kinds: RefCell::default(),
            parameters: RefCell::default(),
        }
    }

    pub fn is_on_one_line(&self, span: Span) -> bool {
        !self.text[span.range()].contains(&b'\n')
    }

    /// The body of a function that may be changed.
    pub fn body(&self, id: FunctionId) -> Option<&'a Stmt> {
        let function = &self.unit[id];
        let is_skipped = self.skipped.iter().any(|&it| function.span.contains(it));
        function.body.as_ref().ok().filter(|_| !is_skipped)
    }

    pub fn kind(&self, id: FunctionId) -> CalleeKind {
        if let Some(&known) = self.kinds.borrow().get(&id) {
            return known;
        }
        let kind = self.classify(id);
        self.kinds.borrow_mut().insert(id, kind);
        kind
    }

    /// The functions that are known to overwrite an image that they are given.
    pub fn overwriters(&self) -> Vec<FunctionId> {
        let all = self.parameters.borrow();
        let overwritten = all.iter().filter(|it| it.1.is_overwritten);
        overwritten
            .filter_map(|it| self.unit[*it.0].owner)
            .collect()
    }

    fn is_recursive(&self, id: FunctionId) -> bool {
        let (mut pending, mut seen) = (vec![id], HashSet::new());
        while let Some(next) = pending.pop() {
            if let Ok(body) = &self.unit[next].body {
                body.walk_expressions(&mut |expr| {
                    let callee = expr.call().and_then(|it| it.function);
                    pending.extend(callee.filter(|&it| seen.insert(it)));
                });
            }
        }
        seen.contains(&id)
    }

    fn classify(&self, id: FunctionId) -> CalleeKind {
        let function = &self.unit[id];
        let body = self
            .body(id)
            .filter(|_| function.binding != Binding::Unsure);
        let Some(body) = body.filter(|_| !self.is_recursive(id)) else {
            return CalleeKind::Opaque;
        };
        let survey = Survey::new(self.unit, self);
        let (mut is_harmless, mut defers, mut returns_value) = (true, false, false);
        let mut is_opaque = false;
        body.walk(&mut |stmt| {
            let effects = super::effects_of(&survey, stmt);
            let is_covered = |&(expr, change): &(&Expr, Change)| match change {
                Change::Touch => self.is_within_operand(expr, id),
                // Its symbol is tested only where a planned function calls it.
                Change::Trust(callee) => !matches!(self.unit[callee].binding, Binding::Symbol(_)),
                _ => false,
            };
            let ends_freely = |it| variable_end(self.unit, it) == VariableEnd::Nothing;
            is_harmless &= effects.opaque.is_none()
                && effects.changes.iter().all(is_covered)
                && stmt.declared().into_iter().all(ends_freely);
            defers |= effects.defers;
            is_opaque |= effects.opaque.is_some();
            returns_value |= matches!(&stmt.kind, crate::frontend::cpp::tree::StmtKind::Return(Some(it)) if it.ty != Ty::Void);
        });
        let mut types = function.parameters.iter().map(|&it| &self.unit[it].ty);
        let takes_images = types.any(|it| api::holds_images(it) || api::is_proxy(it));
        match () {
            _ if is_harmless => CalleeKind::Harmless,
            _ if function.is_constexpr => CalleeKind::Opaque,
            _ if defers || takes_images || !returns_value => CalleeKind::Planned { defers },
            // Changes would slow down a small function of numbers.
            _ if is_opaque || self.may_be_hot(id) => CalleeKind::Opaque,
            _ => CalleeKind::Planned { defers },
        }
    }

    /// Whether a loop without image calls calls it.
    fn may_be_hot(&self, id: FunctionId) -> bool {
        let mut is_hot = false;
        for body in self.unit.functions.iter().flat_map(|it| &it.body) {
            body.walk(&mut |stmt| {
                let (mut calls_it, mut has_images) = (false, false);
                if stmt.is_loop() {
                    stmt.walk_expressions(&mut |expr| {
                        let Some(call) = expr.call() else { return };
                        calls_it |= call.function == Some(id);
                        has_images |=
                            matches!(api::meaning(call, &expr.ty), api::Meaning::Listed(_));
                    });
                }
                is_hot |= calls_it && !has_images;
            });
        }
        is_hot
    }

    /// Whether an object is part of `*this` or of a reference parameter, which the caller touches whole.
    fn is_within_operand(&self, expr: &Expr, id: FunctionId) -> bool {
        expr.ty.may_be_pixels()
            && match &expr.kind {
                ExprKind::Variable(variable) => self.unit[id].parameters.contains(variable),
                ExprKind::Deref(pointer, _) => matches!(pointer.kind, ExprKind::This),
                ExprKind::Member(object, field) => {
                    !self.unit[*field].is_reference && self.is_within_operand(object, id)
                }
                _ => false,
            }
    }
}
