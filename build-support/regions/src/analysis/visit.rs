//! Visits the whole program once, and records each use of a variable.

use super::uses::{PointerUse, Uses, root};
use crate::ir::{Callee, Expr, ExprKind, Member, Part, StmtKind, Storage, Ty, VarId};
use crate::library::{LibraryCall, Role, Semantics};
use freia_graph::{Arith, Int};

#[derive(Clone, Copy, PartialEq)]
enum AccessKind {
    Read,
    Write,
    Address(PointerUse),
}

impl<'p> Uses<'p> {
    pub(super) fn collect(&mut self) {
        let program = self.program;
        for (number, variable) in program.variables.iter().enumerate() {
            if !matches!(variable.storage, Storage::Automatic(_)) {
                self.initialise(VarId(number));
            }
        }
        for id in program.function_ids() {
            self.function = id;
            program[id]
                .body
                .iter()
                .flat_map(|body| body.parts())
                .for_each(|stmt| self.part(stmt, PointerUse::Inspect));
            if program[id].called_unseen || !program[id].inlinable {
                program[id]
                    .params
                    .iter()
                    .for_each(|param| self.variables[param.0].sources.push(None));
            }
        }
    }

    fn initialise(&mut self, var: VarId) {
        for (_, value) in self.program[var].init.iter().flatten() {
            self.variables[var.0].sources.push(Some(value));
            self.value(value, PointerUse::Into(var));
        }
    }

    fn part(&mut self, part: Part<'p>, usage: PointerUse) {
        let stmt = match part {
            Part::Expr(expr) => return self.value(expr, usage),
            Part::Stmt(stmt) => stmt,
        };
        let inner = match &stmt.kind {
            StmtKind::Declare(vars) => return vars.iter().for_each(|&var| self.initialise(var)),
            StmtKind::Return(Some(value)) => {
                self.returned[self.function.0].push(value);
                PointerUse::Return
            }
            StmtKind::Opaque { .. } => PointerUse::Escape,
            StmtKind::Expr(_) => usage,
            _ => PointerUse::Inspect,
        };
        part.children(self.program)
            .into_iter()
            .for_each(|child| self.part(child, inner));
    }

    fn place(&mut self, place: &'p Expr, access: AccessKind) {
        match &place.kind {
            ExprKind::Var(var) | ExprKind::Temporary(var) => {
                if matches!(place.kind, ExprKind::Temporary(_))
                    && self.program[*var].storage != Storage::Private
                {
                    self.initialise(*var);
                }
                let uses = &mut self.variables[var.0];
                match access {
                    AccessKind::Write => uses.writes.push(place.span),
                    AccessKind::Read => uses.reads.push(place.span),
                    AccessKind::Address(usage) => {
                        uses.reads.push(place.span);
                        uses.address.push(usage);
                    }
                }
            }
            ExprKind::Member(object, Member::Header(_)) => {
                let usage = if access == AccessKind::Read {
                    PointerUse::Header
                } else {
                    PointerUse::Escape
                };
                self.place(object, AccessKind::Address(usage));
            }
            ExprKind::Member(object, Member::Field(..)) => self.place(object, access),
            ExprKind::Deref(pointer) if place.ty.is_image() && access == AccessKind::Write => {
                self.value(pointer, PointerUse::Escape)
            }
            ExprKind::Deref(pointer) => self.pointed(pointer, access),
            _ => self.value(place, PointerUse::Escape),
        }
    }

    /// An access to what `pointer` points at.
    fn pointed(&mut self, pointer: &'p Expr, access: AccessKind) {
        match (&pointer.kind, access) {
            (ExprKind::Decay(array), _) => self.place(array, access),
            (ExprKind::Arith(Arith::Add, pair), _) => {
                self.pointed(&pair[0], access);
                self.value(&pair[1], PointerUse::Escape);
            }
            (_, AccessKind::Read) => self.value(pointer, PointerUse::Read),
            (_, AccessKind::Write) => self.value(pointer, PointerUse::Write),
            (_, AccessKind::Address(usage)) => self.value(pointer, usage),
        }
    }

    fn assigned(&mut self, place: &'p Expr, value: Option<&'p Expr>) {
        self.place(place, AccessKind::Write);
        if let Some(var) = root(place) {
            self.variables[var.0].sources.push(value);
        }
    }

    /// The value in `place` goes to `usage`.
    fn taken(&mut self, place: &'p Expr, usage: PointerUse) {
        let whole = !place.ty.is_scalar();
        self.place(
            place,
            if whole {
                AccessKind::Address(PointerUse::Escape)
            } else {
                AccessKind::Read
            },
        );
        if let (Some(var), Ty::Pointer(_)) = (root(place), &place.ty) {
            self.variables[var.0].pointees.push((place.span, usage));
        }
    }

    fn value(&mut self, expr: &'p Expr, usage: PointerUse) {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Text(_) | ExprKind::Function(_) => {}
            ExprKind::Var(_)
            | ExprKind::Temporary(_)
            | ExprKind::Deref(_)
            | ExprKind::Member(..) => {
                self.place(expr, AccessKind::Address(PointerUse::Escape));
            }
            ExprKind::Load(place) => self.taken(place, usage),
            ExprKind::AddressOf(place) | ExprKind::Decay(place) => {
                self.place(place, AccessKind::Address(usage))
            }
            ExprKind::Convert(inner) => {
                // Through a pointer of another type, even a read can copy out the pointers inside.
                let retyped = inner.ty.points_at_image() && usage != PointerUse::Inspect;
                let as_number = expr.ty.pointee().is_none()
                    && !matches!(expr.ty, Ty::Void | Ty::Int(Int::BOOL));
                self.value(
                    inner,
                    if retyped || as_number {
                        PointerUse::Escape
                    } else {
                        usage
                    },
                );
            }
            ExprKind::Not(inner) => self.value(inner, PointerUse::Inspect),
            ExprKind::Arith(arith, pair) => {
                let usage = if *arith == Arith::Eq {
                    PointerUse::Inspect
                } else if expr.ty.pointee().is_some() {
                    usage
                } else {
                    PointerUse::Escape
                };
                pair.iter().for_each(|operand| self.value(operand, usage));
            }
            ExprKind::AtMost(pair) => pair
                .iter()
                .for_each(|side| self.value(side, PointerUse::Inspect)),
            ExprKind::Choose(three) => {
                self.value(&three[0], PointerUse::Inspect);
                three[1..].iter().for_each(|side| self.value(side, usage));
            }
            ExprKind::Then(pair) => {
                self.value(&pair[0], PointerUse::Inspect);
                self.value(&pair[1], usage);
            }
            ExprKind::Assign(pair) => {
                let [place, value] = &**pair;
                self.assigned(place, Some(value));
                let passed_on = usage != PointerUse::Inspect;
                self.value(
                    value,
                    root(place)
                        .filter(|_| !passed_on)
                        .map_or(PointerUse::Escape, PointerUse::Into),
                );
            }
            ExprKind::Update { operands, .. } => {
                self.taken(&operands[0], usage);
                self.place_written(&operands[0]);
                self.value(&operands[1], PointerUse::Escape);
            }
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Block(block) => block.parts().for_each(|stmt| self.part(stmt, usage)),
            ExprKind::Opaque { inside, .. } | ExprKind::Parts(inside) => inside
                .iter()
                .for_each(|inner| self.value(inner, PointerUse::Escape)),
        }
    }

    /// A write of a computed value to a place whose operands have been visited.
    fn place_written(&mut self, place: &'p Expr) {
        match root(place) {
            Some(var) => {
                self.variables[var.0].writes.push(place.span);
                self.variables[var.0].sources.push(None);
            }
            None => self.place(place, AccessKind::Write),
        }
    }

    fn call(&mut self, callee: &Callee, args: &'p [Expr]) {
        for (at, arg) in args.iter().enumerate() {
            let is_image = arg.ty.points_at_image();
            let usage = match callee {
                Callee::Function(id) => PointerUse::Argument(*id, at),
                Callee::Library(call) => use_by_library(*call, at, is_image),
                _ => PointerUse::Escape,
            };
            // A library call keeps no pointer, so this is a plain access.
            match (&arg.kind, usage) {
                (ExprKind::AddressOf(place) | ExprKind::Decay(place), PointerUse::Read)
                    if !is_image =>
                {
                    self.place(place, AccessKind::Read)
                }
                (ExprKind::AddressOf(place) | ExprKind::Decay(place), PointerUse::Write)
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

/// What a library function does with a pointer that is its argument number `at`.
fn use_by_library(call: LibraryCall, at: usize, is_image: bool) -> PointerUse {
    let role = call.passed().get(at).map(|&at| call.operands()[at]);
    match (call.function.semantics, role) {
        (Semantics::Destroy, _) => PointerUse::Destroy,
        (Semantics::AccessPixels, _) if is_image => PointerUse::Read,
        (Semantics::AccessPixels | Semantics::Create, _) => PointerUse::Escape,
        (_, Some(Role::Result(_))) if !is_image => PointerUse::Write,
        (Semantics::Query(_), _) => PointerUse::Header,
        (_, Some(Role::Output)) => PointerUse::Write,
        (_, Some(Role::Kernel | Role::Weights)) => PointerUse::Read,
        _ if is_image => PointerUse::Read,
        _ => PointerUse::Write,
    }
}
