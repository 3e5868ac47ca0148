//! Variadic functions that only print. Their arguments cannot be followed, so a call to one is put
//! off whole, as a call to `printf` is.

use super::{Evaluator, Outcome};
use crate::ir::{Callee, ExprKind, FnId, Part, StmtKind, Storage, Ty, VarId};
use crate::region::Reason;
use crate::region::place::{Place, Root, Value};

impl Evaluator<'_> {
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
