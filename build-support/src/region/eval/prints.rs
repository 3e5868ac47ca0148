//! Prints, which are put off until the helper has run. So is a call to a logger: a variadic function
//! of the program's that only prints, and whose arguments cannot be followed.

use super::{Effect, Evaluator, Outcome, Stop};
use crate::graph::Int;
use crate::ir::{Callee, ExprKind, FnId, Part, StmtKind, Storage, Ty, VarId};
use crate::region::place::{Place, Root, Value};
use crate::region::{Print, Reason};
use crate::span::Span;

impl Evaluator<'_> {
    /// It may read nothing that changes before the helper has run.
    pub(super) fn print(
        &mut self,
        function: &str,
        scopes: &[Span],
        args: Vec<Value>,
    ) -> Outcome<Value> {
        if !self.starts_within(scopes) || self.named(function).is_some() {
            return self.refuse(Reason::OutOfScope(function.to_owned()));
        }
        // A loop in the graph cannot print, so only the way without this print may be fused.
        if let Some(doubt) = self.open_doubt().filter(|_| !self.rolled.is_empty()) {
            return Err(Stop::Split(doubt));
        }
        for arg in &args {
            match arg {
                Value::Address(place, Ty::Int(Int { bits: 8, .. })) if !self.memory.wrote_bytes => {
                    self.require_unaliased(place)?;
                    self.watch(place, false)?
                }
                Value::Address(place, Ty::Record(_) | Ty::Other) => self.check_nameable(place)?,
                Value::Int(_) | Value::Real(_) | Value::Null | Value::Text(_) => {}
                _ => return self.refuse(Reason::UntracedPointer),
            }
        }
        self.memory.log(None, true);
        self.effects.push(Effect::Print(Print {
            function: function.to_owned(),
            args,
            when: self.active,
        }));
        Ok(Value::Unknown)
    }

    /// If the function is a logger, the variables outside it that it reads.
    pub(super) fn logger_settings(&self, id: FnId) -> Option<Vec<VarId>> {
        let function = &self.program[id];
        let body = function
            .body
            .as_ref()
            .ok()
            .filter(|_| function.variadic && !function.replaceable)?;
        let is_local = |var: VarId| matches!(self.program[var].storage, Storage::Automatic(_));
        let is_local_place = |kind: &ExprKind| matches!(*kind, ExprKind::Var(var) if is_local(var));
        let mut settings = Vec::new();
        for part in self.program.walk(body.parts()) {
            let harmless = match part {
                Part::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Opaque { .. }),
                Part::Expr(expr) => match &expr.kind {
                    &ExprKind::Var(var) if !is_local(var) => {
                        settings.push(var);
                        // A number or a stream, but no text, which the region might change.
                        let ty = &self.program[var].ty;
                        ty.int().is_some() || matches!(ty.pointee(), Some(Ty::Record(_)))
                    }
                    ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. } => {
                        is_local_place(&pair[0].kind)
                    }
                    ExprKind::AddressOf(place) => is_local_place(&place.kind),
                    ExprKind::Call(callee, _) => {
                        matches!(callee, Callee::Print { .. } | Callee::PassArguments)
                    }
                    kind => !matches!(kind, ExprKind::Deref(_) | ExprKind::Opaque { .. }),
                },
            };
            if !harmless {
                return None;
            }
        }
        Some(settings)
    }

    /// Prints run before stores, so the settings must still be as they were at the start.
    pub(super) fn log(&mut self, id: FnId, settings: &[VarId], args: Vec<Value>) -> Outcome<Value> {
        let function = &self.program[id];
        for &var in settings {
            let place = Place::whole(Root::Variable(var));
            if self.memory.cells.contains_key(&place) {
                return self.refuse(Reason::UnknownCall(Some(function.name.clone())));
            }
            self.memory.log(Some(&place), false);
            self.require_unaliased(&place)?;
        }
        self.print(&function.name, &function.scopes, args)
    }
}
