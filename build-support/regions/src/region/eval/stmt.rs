//! Statements and jumps.

use std::collections::BTreeMap;

use super::{Evaluator, Leave, Outcome};
use crate::ir::{Block, Expr, Jump, Stmt, StmtKind, Ty, VarId};
use crate::region::Reason;
use crate::region::place::{Place, Symbolic};
use freia_graph::{Arith, Id};

impl Evaluator<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Outcome<()> {
        block.stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) -> Outcome<()> {
        if let StmtKind::Label(name) = &stmt.kind {
            self.land(Leave::Jump(Jump::Goto(name.clone())));
        }
        if !self.is_reached() {
            return Ok(());
        }
        self.step(stmt.span)?;
        match &stmt.kind {
            _ if stmt.directed => self.refuse(Reason::Directive),
            StmtKind::Expr(expr) => self.value(expr).map(drop),
            StmtKind::Declare(vars) => vars.iter().try_for_each(|&var| self.declare(var).map(drop)),
            StmtKind::Block(block) => self.block(block),
            StmtKind::If {
                test,
                then,
                otherwise,
            } => self.branch(test, then, otherwise.as_ref()),
            StmtKind::Loop(looped) => self.breakable(|this| this.run_loop(looped, stmt.span)),
            StmtKind::Switch { value, body } => self.breakable(|this| this.switch(value, body)),
            StmtKind::Case(_) | StmtKind::Label(_) => Ok(()),
            StmtKind::Jump(jump) => {
                self.leave(Leave::Jump(jump.clone()));
                Ok(())
            }
            StmtKind::Return(value) => self.give_back(value.as_ref()),
            StmtKind::Opaque { what, .. } => self.refuse(Reason::Opaque(what)),
        }
    }

    pub(super) fn declare(&mut self, var: VarId) -> Outcome<Place> {
        let (place, variable) = (self.bind(var), &self.program[var]);
        for (path, value) in variable.init.iter().flatten() {
            let value = self.value(value)?;
            let (part, ty) = self
                .part(place.root.clone(), &variable.ty, path)
                .ok_or_else(|| self.refusal(Reason::UnsupportedType))?;
            self.write(&part, &ty, value)?;
        }
        Ok(place)
    }

    fn give_back(&mut self, value: Option<&Expr>) -> Outcome<()> {
        let given = value.map(|value| self.value(value)).transpose()?;
        if let Some(mut value) = given.filter(|_| value.is_some_and(|value| value.ty != Ty::Void)) {
            if let Some(earlier) = self.control().result.clone() {
                value = self.merge(self.active, value, earlier)?;
            }
            self.frame().control.result = Some(value);
        }
        self.leave(Leave::Return);
        Ok(())
    }

    fn leave(&mut self, how: Leave) {
        let earlier = self
            .control()
            .leaving
            .get(&how)
            .copied()
            .unwrap_or(self.active);
        let when = self.graph.arith(Arith::Or, earlier, self.active);
        self.frame().control.leaving.insert(how, when);
        self.active = self.graph.truth(false);
    }

    fn land(&mut self, how: Leave) {
        if let Some(when) = self.frame().control.leaving.remove(&how) {
            self.active = self.graph.arith(Arith::Or, self.active, when);
        }
    }

    /// Runs code at whose end a jump of this kind lands.
    pub(super) fn catching<T>(
        &mut self,
        jump: Jump,
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let how = Leave::Jump(jump);
        let outer = self.frame().control.leaving.remove(&how);
        let before: (Id, BTreeMap<Leave, Id>) = (self.active, self.control().leaving.clone());
        let value = run(self)?;
        self.land(how.clone());
        if self.control().leaving == before.1 {
            // All that went in has come out, which the predicates may not show.
            self.active = before.0;
        }
        self.frame()
            .control
            .leaving
            .extend(outer.map(|when| (how, when)));
        Ok(value)
    }

    fn breakable(&mut self, run: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        self.catching(Jump::Break, run)
    }

    fn switch(&mut self, value: &Expr, body: &Block) -> Outcome<()> {
        let Symbolic::Int(value) = self.value(value)? else {
            return self.refuse(Reason::UnsupportedType);
        };
        if body.stmts.iter().any(hides_case) {
            return self.refuse(Reason::Unstructured);
        }
        let mut chosen = body
            .stmts
            .iter()
            .position(|stmt| matches!(stmt.kind, StmtKind::Case(None)));
        for (at, stmt) in body.stmts.iter().enumerate() {
            let StmtKind::Case(Some((low, high))) = stmt.kind else {
                continue;
            };
            let matches = if low == high {
                self.graph.equals(value, low)
            } else {
                let [low, high] =
                    [low, high].map(|bound| self.graph.constant(self.graph.int(value), bound));
                let (below, above) = (
                    self.graph.arith(Arith::Lt, value, low),
                    self.graph.arith(Arith::Lt, high, value),
                );
                let outside = self.graph.arith(Arith::Or, below, above);
                self.graph.negate(outside)
            };
            if self.insist(matches)? {
                chosen = Some(at);
                break;
            }
        }
        body.stmts[chosen.unwrap_or(body.stmts.len())..]
            .iter()
            .try_for_each(|stmt| self.statement(stmt))
    }
}

/// Whether a case of the enclosing switch lies inside this statement.
fn hides_case(stmt: &Stmt) -> bool {
    let mut inner = stmt.blocks().into_iter().flat_map(|block| &block.stmts);
    !matches!(stmt.kind, StmtKind::Switch { .. })
        && inner.any(|stmt| matches!(stmt.kind, StmtKind::Case(_)) || hides_case(stmt))
}
