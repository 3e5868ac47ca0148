//! Visiting every statement and expression.

use super::{Block, Callee, Expr, ExprKind, Program, Stmt, StmtKind, Storage, VarId};
use freia_graph::{Arith, Span};

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl<'a> Part<'a> {
    pub fn span(self) -> Span {
        match self {
            Part::Stmt(stmt) => stmt.span,
            Part::Expr(expr) => expr.span,
        }
    }

    pub fn callee(self) -> Option<&'a Callee> {
        match self {
            Part::Expr(Expr {
                kind: ExprKind::Call(callee, _),
                ..
            }) => Some(callee),
            _ => None,
        }
    }

    /// The variable that it is the name of.
    pub fn variable(self) -> Option<VarId> {
        match self {
            Part::Expr(&Expr {
                kind: ExprKind::Var(var),
                ..
            }) => Some(var),
            _ => None,
        }
    }

    /// The parts directly inside, in the order of the text.
    pub fn children(self, program: &'a Program) -> Vec<Part<'a>> {
        let exprs = |list: &'a [Expr]| list.iter().map(Part::Expr).collect::<Vec<_>>();
        let initial = |var: &VarId| {
            program[*var]
                .init
                .iter()
                .flatten()
                .map(|(_, value)| Part::Expr(value))
        };
        match self {
            Part::Stmt(stmt) => match &stmt.kind {
                StmtKind::Expr(value) | StmtKind::Return(Some(value)) => vec![Part::Expr(value)],
                StmtKind::Declare(vars) => vars.iter().flat_map(initial).collect(),
                StmtKind::Loop(looped) => {
                    let heading = [&looped.test, &looped.step]
                        .into_iter()
                        .flatten()
                        .map(Part::Expr);
                    looped
                        .init
                        .iter()
                        .map(Part::Stmt)
                        .chain(heading)
                        .chain(looped.body.parts())
                        .collect()
                }
                StmtKind::If { test: first, .. } | StmtKind::Switch { value: first, .. } => {
                    let blocks = stmt.blocks().into_iter().flat_map(Block::parts);
                    std::iter::once(Part::Expr(first)).chain(blocks).collect()
                }
                StmtKind::Block(block) => block.parts().collect(),
                StmtKind::Opaque { inside, .. } => exprs(inside),
                StmtKind::Case(_)
                | StmtKind::Label(_)
                | StmtKind::Jump(_)
                | StmtKind::Return(None) => vec![],
            },
            Part::Expr(expr) => match &expr.kind {
                ExprKind::Var(_)
                | ExprKind::Int(_)
                | ExprKind::Real(_)
                | ExprKind::Text(_)
                | ExprKind::Function(_) => {
                    vec![]
                }
                ExprKind::Temporary(var) if program[*var].storage != Storage::Private => {
                    initial(var).collect()
                }
                ExprKind::Temporary(_) => vec![],
                ExprKind::Deref(inner)
                | ExprKind::Member(inner, _)
                | ExprKind::Load(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Decay(inner)
                | ExprKind::Convert(inner)
                | ExprKind::Not(inner) => vec![Part::Expr(inner)],
                ExprKind::Arith(_, pair)
                | ExprKind::AtMost(pair)
                | ExprKind::Then(pair)
                | ExprKind::Assign(pair)
                | ExprKind::Update { operands: pair, .. } => exprs(&pair[..]),
                ExprKind::Choose(three) => exprs(&three[..]),
                ExprKind::Call(_, inside)
                | ExprKind::Parts(inside)
                | ExprKind::Opaque { inside, .. } => exprs(inside),
                ExprKind::Block(block) => block.parts().collect(),
            },
        }
    }

    /// The outermost blocks inside, also those in expressions.
    pub fn nearest_blocks(self, program: &'a Program) -> Vec<&'a Block> {
        let own = match self {
            Part::Stmt(stmt) => stmt.blocks(),
            Part::Expr(Expr {
                kind: ExprKind::Block(block),
                ..
            }) => return vec![block],
            Part::Expr(_) => vec![],
        };
        let is_in_own = |part: &Part| own.iter().any(|block| block.span.contains(part.span()));
        let others = self
            .children(program)
            .into_iter()
            .filter(|part| !is_in_own(part));
        let mut blocks: Vec<_> = others
            .flat_map(|part| part.nearest_blocks(program))
            .collect();
        blocks.extend(own);
        blocks
    }
}

impl Block {
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = Part<'_>> {
        self.stmts.iter().map(Part::Stmt)
    }

    /// Its last statement, looking into braces and `do { … } while (0)`.
    pub fn last_statement(&self) -> Option<&StmtKind> {
        let is_empty =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Declare(vars) if vars.is_empty());
        match &self.stmts.iter().rfind(|stmt| !is_empty(stmt))?.kind {
            StmtKind::Block(inner) => inner.last_statement(),
            StmtKind::Loop(looped) if !looped.tests_first => looped.body.last_statement(),
            kind => Some(kind),
        }
    }
}

impl Stmt {
    /// The blocks directly inside.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StmtKind::Block(block) | StmtKind::Switch { body: block, .. } => vec![block],
            StmtKind::If {
                then, otherwise, ..
            } => std::iter::once(then).chain(otherwise).collect(),
            StmtKind::Loop(looped) => vec![&looped.body],
            _ => vec![],
        }
    }
}

impl Expr {
    /// The expression under any conversions.
    pub fn unconverted(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(inner) => inner.unconverted(),
            _ => self,
        }
    }
}

impl Program {
    /// Whether an expression has no effect, cannot trap, and reads nothing but constants.
    pub fn is_constant_expression(&self, expr: Part) -> bool {
        let is_constant = |place: &Expr| matches!(place.kind, ExprKind::Var(var) if self[var].constant && self[var].init.is_some());
        self.walk([expr]).all(|part| match part {
            Part::Expr(expr) => match &expr.kind {
                ExprKind::Load(place) => is_constant(place),
                ExprKind::Arith(Arith::Div | Arith::Rem, pair) => {
                    matches!(
                        pair[1].unconverted().kind,
                        ExprKind::Int(1..) | ExprKind::Real(_)
                    )
                }
                ExprKind::Assign(_)
                | ExprKind::Update { .. }
                | ExprKind::Call(..)
                | ExprKind::Opaque { .. } => false,
                _ => true,
            },
            Part::Stmt(_) => false,
        })
    }

    /// `roots` and all that is inside them, outer parts first.
    pub fn walk<'a>(
        &'a self,
        roots: impl IntoIterator<Item = Part<'a>>,
    ) -> impl Iterator<Item = Part<'a>> {
        let mut pending: Vec<Part> = roots.into_iter().collect();
        pending.reverse();
        std::iter::from_fn(move || {
            let part = pending.pop()?;
            pending.extend(part.children(self).into_iter().rev());
            Some(part)
        })
    }
}
