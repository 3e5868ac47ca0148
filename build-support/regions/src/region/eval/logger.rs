//! Recognises loggers: the program's own variadic functions that do nothing but print. They cannot be
//! inlined, so a call to one is deferred whole, as a print is.

use super::scope::EntryScope;
use crate::frontend::c::print_arguments;
use crate::ir::{Callee, Expr, ExprKind, FnId, Part, StmtKind, Ty, VarId};
use crate::region::place::Symbolic;

#[derive(Default)]
pub(super) struct Logger {
    settings: Vec<VarId>,
    own_formats: Vec<Symbolic>,
    /// The positions of the parameters that it uses as formats.
    format_parameters: Vec<usize>,
}

impl Logger {
    pub fn of(scope: EntryScope, id: FnId) -> Option<Logger> {
        let function = &scope.program[id];
        let body = function.body.as_ref().ok();
        // In C++ its name might mean another function where the call is put off to.
        let body =
            body.filter(|_| function.variadic && !function.replaceable && function.cpp.is_none())?;
        let mut logger = Logger::default();
        let only_prints = scope.program.walk(body.parts()).all(|part| match part {
            Part::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Opaque { .. }),
            Part::Expr(expr) => logger.accepts(scope, id, expr),
        });
        only_prints.then_some(logger)
    }

    /// The variables outside it that it reads.
    pub fn settings(&self) -> &[VarId] {
        &self.settings
    }

    /// The formats that a call with these arguments may use.
    pub fn formats(&self, args: &[Symbolic]) -> Vec<Symbolic> {
        let given = |&at: &usize| args.get(at).cloned().unwrap_or(Symbolic::Unknown);
        let given = self.format_parameters.iter().map(given);
        self.own_formats.iter().cloned().chain(given).collect()
    }

    fn accepts(&mut self, scope: EntryScope, id: FnId, expr: &Expr) -> bool {
        let is_local = |it: &Expr| matches!(it.kind, ExprKind::Var(var) if scope.is_automatic(var));
        let is_stream = |ty: &Ty| ty.pointee().is_some_and(|it| scope.is_stream(it));
        match &expr.kind {
            &ExprKind::Var(var) if !is_local(expr) => {
                self.settings.push(var);
                // A string is not allowed, since the region might change it.
                expr.ty.int().is_some() || is_stream(&expr.ty)
            }
            ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. } => is_local(&pair[0]),
            ExprKind::AddressOf(place) => is_local(place),
            // It may not make a pointer from a number other than 0, nor a stream from any pointer.
            ExprKind::Convert(inner) if expr.ty.pointee().is_some() => {
                matches!(inner.unconverted().kind, ExprKind::Int(0))
                    || (inner.ty.pointee().is_some() && !is_stream(&expr.ty))
            }
            ExprKind::Call(Callee::Print { name, .. } | Callee::PassArguments(name), args) => {
                self.note_print(scope, id, name, args).is_some()
            }
            ExprKind::Call(..) | ExprKind::Deref(_) | ExprKind::Opaque { .. } => false,
            _ => true,
        }
    }

    /// Succeeds if a print's format and stream will be known at each call of the logger.
    fn note_print(&mut self, scope: EntryScope, id: FnId, name: &str, args: &[Expr]) -> Option<()> {
        let (format, stream) = print_arguments(name);
        // Anything else may be a null, which stands for every stream.
        if let Some(at) = stream
            && !matches!(args.get(at)?.kind, ExprKind::Load(_) | ExprKind::Choose(_))
        {
            return None;
        }
        let Some(at) = format else { return Some(()) };
        match &args.get(at)?.unconverted().kind {
            ExprKind::Text(spelling) => self.own_formats.push(Symbolic::Text(spelling.clone())),
            ExprKind::Load(place) => {
                let ExprKind::Var(var) = place.kind else {
                    return None;
                };
                let at = scope.program[id].params.iter().position(|&it| it == var);
                let is_unassigned = scope.facts.uses[var].writes.is_empty();
                self.format_parameters.push(at.filter(|_| is_unassigned)?);
            }
            _ => return None,
        }
        Some(())
    }
}
