//! How each variable is used: what is put in it, and what is done with the pointers taken from it.
//!
//! A variable is one unit here, however many elements and fields it has.

use crate::graph::{Arith, Int};
use crate::ir::{
    Callee, Expr, ExprKind, FnId, Member, Part, Program, StmtKind, Storage, Ty, VarId,
};
use crate::span::Span;

/// What becomes of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Tested, compared or dropped.
    Inspect,
    /// A number is read from the image's descriptor.
    Header,
    /// For an image, any use of its pixels that may also write some.
    Read,
    Write,
    Destroy,
    Argument(FnId, usize),
    Into(VarId),
    Return,
    Escape,
}

/// The most that can happen to an object through some pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Nothing,
    Reads,
    Writes,
    Anything,
}

#[derive(Default)]
pub(crate) struct VariableUses<'p> {
    pub reads: Vec<Span>,
    /// Assignments, which do not include the initialiser.
    pub writes: Vec<Span>,
    /// Every scalar put in it directly. `None` is a value without an expression of its own.
    pub sources: Vec<Option<&'p Expr>>,
    /// Uses of its address, other than by a library call that is done with it on return.
    pub address: Vec<Usage>,
    /// Uses of the pointers that it holds.
    pub pointees: Vec<(Span, Usage)>,
    pointee_reach: Reach,
}

pub(crate) struct Uses<'p> {
    program: &'p Program,
    variables: Vec<VariableUses<'p>>,
    pub(super) returned: Vec<Vec<&'p Expr>>,
    /// The function being visited.
    function: FnId,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Address(Usage),
}

/// The variable that a place is, or is an element or field of.
pub(super) fn root(place: &Expr) -> Option<VarId> {
    match &place.kind {
        ExprKind::Var(var) | ExprKind::Temporary(var) => Some(*var),
        ExprKind::Member(object, _) => root(object),
        ExprKind::Deref(pointer) => array_of(pointer).and_then(root),
        _ => None,
    }
}

/// The array that a pointer is computed from by indexing alone.
fn array_of(pointer: &Expr) -> Option<&Expr> {
    match &pointer.kind {
        ExprKind::Decay(array) => Some(array),
        ExprKind::Arith(Arith::Add, pair) => array_of(&pair[0]),
        _ => None,
    }
}

impl<'p> Uses<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        let variables = program
            .variables
            .iter()
            .map(|_| VariableUses::default())
            .collect();
        let mut uses = Uses {
            program,
            variables,
            returned: vec![vec![]; program.functions.len()],
            function: FnId(0),
        };
        for (number, variable) in program.variables.iter().enumerate() {
            if !matches!(variable.storage, Storage::Automatic(_)) {
                uses.initialise(VarId(number));
            }
        }
        for id in program.function_ids() {
            uses.function = id;
            program[id]
                .body
                .iter()
                .flat_map(|body| body.parts())
                .for_each(|stmt| uses.part(stmt, Usage::Inspect));
            if program[id].called_unseen || !program[id].inlinable {
                program[id]
                    .params
                    .iter()
                    .for_each(|param| uses.variables[param.0].sources.push(None));
            }
        }
        while uses.spread_reach() {}
        uses
    }

    /// One round of the fixed point. Tells whether anything changed.
    fn spread_reach(&mut self) -> bool {
        let mut changed = false;
        for number in (0..self.variables.len()).rev() {
            let usages = self.variables[number]
                .pointees
                .iter()
                .map(|&(_, usage)| self.reach(usage));
            let reach = if self.is_aliased(VarId(number)) {
                Reach::Anything
            } else {
                usages.max().unwrap_or_default()
            };
            changed |= std::mem::replace(&mut self.variables[number].pointee_reach, reach) != reach;
        }
        changed
    }

    pub(super) fn reach(&self, usage: Usage) -> Reach {
        let through = |var: VarId| self[var].pointee_reach;
        match usage {
            Usage::Inspect | Usage::Header => Reach::Nothing,
            Usage::Read => Reach::Reads,
            Usage::Write => Reach::Writes,
            Usage::Into(var) if matches!(self.program[var].storage, Storage::Automatic(_)) => {
                through(var)
            }
            Usage::Argument(callee, at)
                if self.program[callee].inlinable && self.program[callee].body.is_ok() =>
            {
                self.program[callee]
                    .params
                    .get(at)
                    .map_or(Reach::Anything, |&param| through(param))
            }
            _ => Reach::Anything,
        }
    }

    /// Whether something other than its name may reach it.
    pub fn is_aliased(&self, var: VarId) -> bool {
        let variable = &self.program[var];
        variable.used_unseen || variable.storage == Storage::Shared || !self[var].address.is_empty()
    }

    /// Whether the code at hand may change it other than by assigning to its name.
    pub(super) fn changes_indirectly(&self, var: VarId) -> bool {
        let changes = self.program[var].used_unseen
            || self[var]
                .address
                .iter()
                .any(|&usage| self.reach(usage) >= Reach::Writes);
        changes && !self.program[var].constant
    }

    fn initialise(&mut self, var: VarId) {
        for (_, value) in self.program[var].init.iter().flatten() {
            self.variables[var.0].sources.push(Some(value));
            self.value(value, Usage::Into(var));
        }
    }

    fn part(&mut self, part: Part<'p>, usage: Usage) {
        let stmt = match part {
            Part::Expr(expr) => return self.value(expr, usage),
            Part::Stmt(stmt) => stmt,
        };
        let inner = match &stmt.kind {
            StmtKind::Declare(vars) => return vars.iter().for_each(|&var| self.initialise(var)),
            StmtKind::Return(Some(value)) => {
                self.returned[self.function.0].push(value);
                Usage::Return
            }
            StmtKind::Opaque { .. } => Usage::Escape,
            StmtKind::Expr(_) => usage,
            _ => Usage::Inspect,
        };
        part.children(self.program)
            .into_iter()
            .for_each(|child| self.part(child, inner));
    }

    fn place(&mut self, place: &'p Expr, access: Access) {
        match &place.kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => {
                if matches!(place.kind, ExprKind::Temporary(_))
                    && self.program[*var].storage != Storage::Private
                {
                    self.initialise(*var);
                }
                let uses = &mut self.variables[var.0];
                match access {
                    Access::Write => uses.writes.push(place.span),
                    Access::Read => uses.reads.push(place.span),
                    Access::Address(usage) => {
                        uses.reads.push(place.span);
                        uses.address.push(usage);
                    }
                }
            }
            ExprKind::Member(object, Member::Header(_)) => {
                let usage = if access == Access::Read {
                    Usage::Header
                } else {
                    Usage::Escape
                };
                self.place(object, Access::Address(usage));
            }
            ExprKind::Member(object, Member::Field(..)) => self.place(object, access),
            ExprKind::Deref(pointer) if place.ty == Ty::Image && access == Access::Write => {
                self.value(pointer, Usage::Escape)
            }
            ExprKind::Deref(pointer) => self.pointed(pointer, access),
            _ => self.value(place, Usage::Escape),
        }
    }

    /// An access to what `pointer` points at.
    fn pointed(&mut self, pointer: &'p Expr, access: Access) {
        match (&pointer.kind, access) {
            (ExprKind::Decay(array), _) => self.place(array, access),
            (ExprKind::Arith(Arith::Add, pair), _) => {
                self.pointed(&pair[0], access);
                self.value(&pair[1], Usage::Escape);
            }
            (_, Access::Read) => self.value(pointer, Usage::Read),
            (_, Access::Write) => self.value(pointer, Usage::Write),
            (_, Access::Address(usage)) => self.value(pointer, usage),
        }
    }

    fn assigned(&mut self, place: &'p Expr, value: Option<&'p Expr>) {
        self.place(place, Access::Write);
        if let Some(var) = root(place) {
            self.variables[var.0].sources.push(value);
        }
    }

    /// The value in `place` goes to `usage`.
    fn taken(&mut self, place: &'p Expr, usage: Usage) {
        let whole = !place.ty.is_scalar();
        self.place(
            place,
            if whole {
                Access::Address(Usage::Escape)
            } else {
                Access::Read
            },
        );
        if let (Some(var), Ty::Pointer(_)) = (root(place), &place.ty) {
            self.variables[var.0].pointees.push((place.span, usage));
        }
    }

    fn value(&mut self, expr: &'p Expr, usage: Usage) {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Text(_) | ExprKind::Function(_) => {}
            ExprKind::Var(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..) => {
                self.place(expr, Access::Address(Usage::Escape));
            }
            ExprKind::Load(place) => self.taken(place, usage),
            ExprKind::AddressOf(place) | ExprKind::Decay(place) => {
                self.place(place, Access::Address(usage))
            }
            ExprKind::Convert(inner) => {
                // Through a pointer of another type, even a read can copy out the pointers inside.
                let retyped = inner.ty.pointee() == Some(&Ty::Image) && usage != Usage::Inspect;
                let as_number = expr.ty.pointee().is_none()
                    && !matches!(expr.ty, Ty::Void | Ty::Int(Int::BOOL));
                self.value(
                    inner,
                    if retyped || as_number {
                        Usage::Escape
                    } else {
                        usage
                    },
                );
            }
            ExprKind::Not(inner) => self.value(inner, Usage::Inspect),
            ExprKind::Arith(arith, pair) => {
                let usage = if *arith == Arith::Eq {
                    Usage::Inspect
                } else if expr.ty.pointee().is_some() {
                    usage
                } else {
                    Usage::Escape
                };
                pair.iter().for_each(|operand| self.value(operand, usage));
            }
            ExprKind::AtMost(pair) => pair
                .iter()
                .for_each(|side| self.value(side, Usage::Inspect)),
            ExprKind::Choose(three) => {
                self.value(&three[0], Usage::Inspect);
                three[1..].iter().for_each(|side| self.value(side, usage));
            }
            ExprKind::Then(pair) => {
                self.value(&pair[0], Usage::Inspect);
                self.value(&pair[1], usage);
            }
            ExprKind::Assign(pair) => {
                let [place, value] = &**pair;
                self.assigned(place, Some(value));
                let passed_on = usage != Usage::Inspect;
                self.value(
                    value,
                    root(place)
                        .filter(|_| !passed_on)
                        .map_or(Usage::Escape, Usage::Into),
                );
            }
            ExprKind::Update { operands, .. } => {
                self.taken(&operands[0], usage);
                self.place_written(&operands[0]);
                self.value(&operands[1], Usage::Escape);
            }
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Block(block) => block.parts().for_each(|stmt| self.part(stmt, usage)),
            ExprKind::Opaque { inside, .. } | ExprKind::Parts(inside) => inside
                .iter()
                .for_each(|inner| self.value(inner, Usage::Escape)),
        }
    }

    /// A write of a computed value to a place whose operands have been visited.
    fn place_written(&mut self, place: &'p Expr) {
        match root(place) {
            Some(var) => {
                self.variables[var.0].writes.push(place.span);
                self.variables[var.0].sources.push(None);
            }
            None => self.place(place, Access::Write),
        }
    }

    fn call(&mut self, callee: &Callee, args: &'p [Expr]) {
        for (at, arg) in args.iter().enumerate() {
            let is_image = arg.ty.pointee() == Some(&Ty::Image);
            let usage = match callee {
                Callee::Function(id) => Usage::Argument(*id, at),
                Callee::Image(call) if is_image && at == 0 && !call.reads_first() => Usage::Write,
                Callee::Image(call) if !is_image && call.kernel_argument() != Some(at) => {
                    Usage::Write
                }
                Callee::Image(_) => Usage::Read,
                Callee::Touch(_) if is_image => Usage::Read,
                Callee::Destroy => Usage::Destroy,
                Callee::ReadArea if !is_image => Usage::Write,
                Callee::Check(_) | Callee::ReadArea => Usage::Header,
                _ => Usage::Escape,
            };
            // A library call keeps no pointer, so this is a plain access.
            match (&arg.kind, usage) {
                (ExprKind::AddressOf(place) | ExprKind::Decay(place), Usage::Read) if !is_image => {
                    self.place(place, Access::Read)
                }
                (ExprKind::AddressOf(place) | ExprKind::Decay(place), Usage::Write)
                    if !is_image =>
                {
                    self.assigned(place, None)
                }
                _ => self.value(arg, usage),
            }
        }
        if let Callee::Function(id) = callee {
            for (at, param) in self.program[*id].params.iter().enumerate() {
                self.variables[param.0].sources.push(args.get(at));
            }
        }
    }
}

impl<'p> std::ops::Index<VarId> for Uses<'p> {
    type Output = VariableUses<'p>;

    fn index(&self, var: VarId) -> &VariableUses<'p> {
        &self.variables[var.0]
    }
}
