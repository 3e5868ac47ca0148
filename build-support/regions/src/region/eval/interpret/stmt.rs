//! Statements and jumps.

use crate::ir::{Block, Expr, Jump, Stmt, StmtKind, Ty, VarId};
use crate::region::Reason;
use crate::region::eval::memory::pointers;
use crate::region::eval::stack::Transfer;
use crate::region::eval::{EvalResult, Evaluator};
use crate::region::place::{Place, Root, Symbolic};
use freia_graph::Arith;

impl Evaluator<'_> {
    pub(super) fn block(&mut self, block: &Block) -> EvalResult<()> {
        self.run_all(&block.stmts)
    }

    pub(super) fn run_all(&mut self, stmts: &[Stmt]) -> EvalResult<()> {
        stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    pub(in crate::region::eval) fn statement(&mut self, stmt: &Stmt) -> EvalResult<()> {
        if let StmtKind::Label(name) = &stmt.kind {
            let goto = Transfer::Jump(Jump::Goto(name.clone()));
            self.stack.land(&mut self.path, &goto);
        }
        if !self.path.is_reached() {
            return Ok(());
        }
        self.path.step(stmt.span)?;
        match &stmt.kind {
            _ if stmt.directed => self.path.refuse(Reason::Directive),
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
                self.stack
                    .jump(&mut self.path, Transfer::Jump(jump.clone()));
                Ok(())
            }
            StmtKind::Return(value) => self.return_value(value.as_ref()),
            StmtKind::Opaque { what, .. } => self.path.refuse(Reason::Opaque(what)),
        }
    }

    /// The place of a new instance of a variable.
    pub(super) fn bind(&mut self, var: VarId) -> Place {
        let local = self.memory.new_local(&self.path, var);
        self.stack.bind(local);
        Place::whole(Root::Local(local))
    }

    pub(super) fn declare(&mut self, var: VarId) -> EvalResult<Place> {
        let (place, variable) = (self.bind(var), &self.path.scope.program[var]);
        for (numbers, value) in variable.init.iter().flatten() {
            let value = self.value(value)?;
            let part = pointers::part(&mut self.path, place.root.clone(), &variable.ty, numbers);
            let (part, ty) = part.ok_or_else(|| self.path.refusal(Reason::UnsupportedType))?;
            self.memory.write(&mut self.path, &part, &ty, value)?;
        }
        Ok(place)
    }

    fn return_value(&mut self, expr: Option<&Expr>) -> EvalResult<()> {
        if let Some(expr) = expr {
            let value = self.value(expr)?;
            if expr.ty != Ty::Void {
                self.stack.set_result(&mut self.path, value)?;
            }
        }
        self.stack.jump(&mut self.path, Transfer::Return);
        Ok(())
    }

    /// Runs code at whose end a `break` or a `continue` lands.
    pub(super) fn catching(
        &mut self,
        jump: Jump,
        run: impl FnOnce(&mut Self) -> EvalResult<()>,
    ) -> EvalResult<()> {
        let transfer = Transfer::Jump(jump);
        let outer = self.stack.replace_pending(&transfer, None);
        let (predicate, pending) = (self.path.predicate(), self.stack.pending().clone());
        run(self)?;
        self.stack.land(&mut self.path, &transfer);
        if *self.stack.pending() == pending {
            // Every run that went in has come out, though the predicate may not simplify to that.
            self.path.set_predicate(predicate);
        }
        self.stack.replace_pending(&transfer, outer);
        Ok(())
    }

    fn breakable(&mut self, run: impl FnOnce(&mut Self) -> EvalResult<()>) -> EvalResult<()> {
        self.catching(Jump::Break, run)
    }

    fn switch(&mut self, value: &Expr, body: &Block) -> EvalResult<()> {
        let Symbolic::Int(value) = self.value(value)? else {
            return self.path.refuse(Reason::UnsupportedType);
        };
        if body.stmts.iter().any(hides_case) {
            return self.path.refuse(Reason::Unstructured);
        }
        let mut chosen = body
            .stmts
            .iter()
            .position(|stmt| matches!(stmt.kind, StmtKind::Case(None)));
        for (at, stmt) in body.stmts.iter().enumerate() {
            let StmtKind::Case(Some((low, high))) = stmt.kind else {
                continue;
            };
            let graph = &mut self.path.graph;
            let matches = if low == high {
                graph.equals(value, low)
            } else {
                let [low, high] = [low, high].map(|bound| graph.constant(graph.int(value), bound));
                let below = graph.arith(Arith::Lt, value, low);
                let above = graph.arith(Arith::Lt, high, value);
                let outside = graph.arith(Arith::Or, below, above);
                graph.negate(outside)
            };
            if self.path.fork_on(matches)? {
                chosen = Some(at);
                break;
            }
        }
        self.run_all(&body.stmts[chosen.unwrap_or(body.stmts.len())..])
    }
}

/// Whether a case of the enclosing switch lies inside this statement.
fn hides_case(stmt: &Stmt) -> bool {
    let mut inner = stmt.blocks().into_iter().flat_map(|block| &block.stmts);
    !matches!(stmt.kind, StmtKind::Switch { .. })
        && inner.any(|stmt| matches!(stmt.kind, StmtKind::Case(_)) || hides_case(stmt))
}
