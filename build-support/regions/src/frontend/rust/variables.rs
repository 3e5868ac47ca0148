//! Variables: their scopes and their first values.

use super::infer::{BOOL, Kind, Type};
use super::term::Term;
use super::{Local, Lowerer, Path};
use crate::ir::{Expr, ExprKind, Init, Storage, VarId, Variable};
use freia_graph::Span;

/// Spells out aggregates, so that their constant parts can be traced.
fn initialiser(value: Expr, path: Vec<usize>, init: &mut Init) {
    match value.kind {
        ExprKind::Parts(parts) => {
            for (number, part) in parts.into_iter().enumerate() {
                initialiser(part, [&path[..], &[number]].concat(), init);
            }
        }
        _ => init.push((path, value)),
    }
}

impl Lowerer<'_> {
    pub fn declare_overflow(&mut self) {
        let no = self.int(0, BOOL);
        let var = self.hidden_variable(no);
        self.lowered.program.variables[var.0].storage = Storage::Private;
    }

    pub fn new_variable(&mut self, name: String, ty: Type, value: Option<Expr>) -> VarId {
        let mut variable = Variable::new(name, self.ty(&ty), Storage::Automatic(self.function));
        variable.read_only = !self.inference.settled(&ty).is_plain();
        if let Some(value) = value {
            initialiser(value, vec![], variable.init.insert(vec![]));
        }
        let settled = self.inference.settled(&ty);
        let unique = settled.contains(&|it| matches!(it, Type::Ref(_, true)));
        let is_view = matches!(settled, Type::View { .. });
        self.lowered.program.variables.push(variable);
        self.lowered.locals.push(Local {
            unique,
            is_guess: self.inference.is_guess(&ty),
            is_view,
            may_be_lazy: self.meets_lazy,
            ..Local::default()
        });
        self.variable_types.push(ty);
        VarId(self.variable_types.len() - 1)
    }

    /// One without a name or a scope.
    pub fn hidden_variable(&mut self, value: Term) -> VarId {
        self.new_variable(String::new(), value.ty, Some(value.expr))
    }

    /// A variable for `value`. If its type is not certain, no region computes it, and those that
    /// read it check a guess, which is kept under `node`.
    pub fn named_variable<N>(&mut self, name: String, node: &N, value: Term) -> VarId {
        let mut value = self.value(value);
        let is_fallible = matches!(value.ty, Type::Fallible(..));
        if is_fallible || !self.inference.is_certain(&value.ty) {
            let is_open = matches!(self.inference.shallow(&value.ty), Type::Var(_));
            let is_guess = !is_open && (is_fallible || !self.type_of(&value).is_known());
            let ty = match is_guess {
                true => self.inference.variable(node, Kind::Guess),
                false => value.ty.clone(),
            };
            if is_guess {
                self.inference.escape(&value.ty);
            }
            if !matches!(value.expr.kind, ExprKind::Opaque { .. }) {
                let (what, inside) = ("a value of unknown type", vec![value.expr]);
                value = self.term(ExprKind::Opaque { what, inside }, ty.clone());
            }
            value = self.retyped(value, ty);
        }
        self.new_variable(name, value.ty, Some(value.expr))
    }

    /// Brings variables into scope, from the end of the statement that is about to be finished.
    pub fn open_scopes(&mut self, vars: &[VarId]) {
        let start = self.lowered.positions.len();
        for &var in vars {
            let variable = &mut self.lowered.program.variables[var.0];
            if !variable.name.is_empty() {
                variable.scopes = vec![Span { start, end: start }];
                self.names.push((variable.name.clone(), var));
            }
        }
    }

    /// Ends the scopes of all but the first `kept` names.
    pub fn close_scopes(&mut self, kept: usize) {
        let end = self.tick(self.here.1.end);
        for (_, var) in self.names.drain(kept..) {
            let scopes = &mut self.lowered.program.variables[var.0].scopes;
            scopes.iter_mut().for_each(|scope| scope.end = end);
        }
    }

    pub fn look_up(&self, name: &str) -> Option<VarId> {
        let is_it = |known: &str| known.trim_start_matches("r#") == name.trim_start_matches("r#");
        self.names.iter().rfind(|it| is_it(&it.0)).map(|it| it.1)
    }

    pub fn variable(&mut self, var: VarId) -> Term {
        self.claim_guess(var);
        self.term(ExprKind::Var(var), self.variable_types[var.0].clone())
    }

    /// A field of something whose type is not known, or a constant of another crate, taken as a
    /// variable that is spelt `text`.
    pub fn foreign_variable<N>(&mut self, text: String, node: &N, part_of: Option<Path>) -> Term {
        self.is_local = true;
        let first = self
            .lowered
            .hosts
            .last()
            .map_or(0, |host| host.variables.end);
        let known = (first..self.lowered.locals.len()).rfind(|&at| {
            self.lowered.program.variables[at].name == text
                && self.lowered.locals[at].part_of == part_of
        });
        let var = known.map(VarId).unwrap_or_else(|| {
            let ty = self.inference.variable(node, Kind::Guess);
            let var = self.new_variable(text, ty, None);
            let scope = part_of
                .as_ref()
                .and_then(|it| self.lowered.program[it.var].scopes.first());
            let start = scope.map_or(0, |scope| scope.start);
            let variable = &mut self.lowered.program.variables[var.0];
            // Later ones of the same name start later, and so hide this one.
            variable.scopes = vec![Span {
                start,
                end: usize::MAX,
            }];
            (variable.used_unseen, variable.read_only) = (true, true);
            self.lowered.locals[var.0].is_item = part_of.is_none();
            self.lowered.locals[var.0].part_of = part_of;
            var
        });
        self.variable(var)
    }
}
