//! Visits the whole program again and again, until no pointer has a new target.

use super::{
    Location, Locations, ModRefSummary, Object, PointsTo, field_of, is_followed, only, role_of,
};
use crate::analysis::uses::root;
use crate::analysis::{Facts, KnownValue};
use crate::ir::{
    Callee, Expr, ExprKind, FnId, Member, Part, Program, Returns, StmtKind, Storage, Ty, VarId,
};
use crate::library::{LibraryCall, Role, Semantics};
use freia_graph::{Arith, Int};

pub(super) fn solve(facts: &Facts) -> PointsTo {
    let mut solver = Solver {
        facts,
        program: facts.program,
        found: PointsTo::default(),
        summary: ModRefSummary::default(),
        function: FnId(0),
        changed: true,
    };
    solver.run();
    solver.found
}

struct Solver<'f, 'p> {
    facts: &'f Facts<'p>,
    program: &'p Program,
    found: PointsTo,
    /// Of the function being visited.
    summary: ModRefSummary,
    function: FnId,
    changed: bool,
}

impl Solver<'_, '_> {
    fn run(&mut self) {
        let program = self.program;
        let variables = || (0..program.variables.len()).map(VarId);
        let is_open =
            |var: &VarId| program[*var].used_unseen || program[*var].storage == Storage::Shared;
        let open = variables().filter(is_open).map(Object::Variable);
        self.found.exposed.extend(open.map(Location::whole));
        let is_entry = |id: &FnId| program[*id].called_unseen || !program[*id].inlinable;
        self.found.entries = program.function_ids().filter(is_entry).collect();
        self.found.summaries = vec![ModRefSummary::default(); program.functions.len()];
        while std::mem::take(&mut self.changed) {
            for var in variables() {
                if !matches!(program[var].storage, Storage::Automatic(_)) {
                    self.initialise(var);
                }
            }
            program.function_ids().for_each(|id| self.visit(id));
            let contents = self.found.contents.iter();
            let leaked = contents.filter(|(holder, _)| self.found.is_exposed(holder));
            let leaked = leaked.flat_map(|(_, targets)| targets).cloned().collect();
            self.escape(leaked);
        }
    }

    fn visit(&mut self, id: FnId) {
        let function = &self.program[id];
        let Ok(body) = &function.body else { return };
        (self.function, self.summary) = (id, self.found.summaries[id.0].clone());
        if self.found.entries.contains(&id) {
            for &param in &function.params {
                self.store(only(Object::Variable(param)), &only(Object::Foreign));
            }
            self.escape(self.found.load(&only(Object::Result(id))));
        }
        body.parts().for_each(|part| drop(self.part(part)));
        self.changed |= self.summary.size() != self.found.summaries[id.0].size();
        self.found.summaries[id.0] = std::mem::take(&mut self.summary);
    }

    fn expose(&mut self, locations: Locations) {
        for location in locations {
            if location.object != Object::NewImage {
                self.changed |= self.found.exposed.insert(location);
            }
        }
    }

    /// From a pointer to a field, unknown code can find the rest of its struct.
    fn escape(&mut self, targets: Locations) {
        self.expose(
            targets
                .into_iter()
                .map(|it| Location::whole(it.object))
                .collect(),
        );
    }

    fn store(&mut self, holders: Locations, targets: &Locations) {
        for holder in holders {
            for target in targets {
                let target = match target.object {
                    Object::NewImage => Location::whole(Object::Image(holder.clone().into())),
                    _ => {
                        self.found.copies.insert(holder.clone());
                        target.clone()
                    }
                };
                let held = self.found.contents.entry(holder.clone()).or_default();
                self.changed |= held.insert(target);
            }
        }
    }

    /// Stores a value of any type. Only numbers and pointers are followed.
    fn assign(&mut self, holders: Locations, value: &Expr) {
        let targets = self.value(value);
        if !value.ty.is_scalar() {
            self.expose(holders.clone());
        }
        if value.ty.int().is_some() && holders.iter().any(|it| !it.fields.is_empty()) {
            self.note_number(
                &holders,
                self.facts.expr_value(value).and_then(KnownValue::int),
            );
        }
        self.store(holders, &targets);
    }

    fn note_number(&mut self, holders: &Locations, number: Option<i128>) {
        for field in holders
            .iter()
            .filter(|it| !it.fields.is_empty() && number != Some(0))
        {
            self.found
                .numbers
                .entry(field.clone())
                .or_default()
                .insert(number);
        }
    }

    fn initialise(&mut self, var: VarId) {
        let program = self.program;
        for (path, value) in program[var].init.iter().flatten() {
            let (mut holder, mut ty) = (only(Object::Variable(var)), &program[var].ty);
            for &at in path {
                if let Ty::Record(record) = *ty {
                    holder = field_of(program, holder, record, at);
                }
                ty = program.part_type(ty, at).unwrap_or(&Ty::Other);
            }
            self.assign(holder, value);
        }
    }

    /// The targets of a pointer that is used as one to `ty`. Those of another type escape.
    fn typed(&mut self, targets: Locations, ty: &Ty) -> Locations {
        let (mut right, wrong): (Locations, Locations) =
            (targets.into_iter()).partition(|it| it.holds(self.program, ty));
        right.extend((!wrong.is_empty()).then(|| Location::whole(Object::Foreign)));
        self.escape(wrong);
        right
    }

    /// A pointer after arithmetic, which stays in its array. Past a lone field it could be at any other.
    fn moved(&mut self, targets: Locations, pointer: &Ty) -> Locations {
        let mut targets = self.typed(targets, pointer.pointee().unwrap_or(&Ty::Other));
        let is_lone = |it: &&Location| {
            !it.fields.is_empty() && !matches!(it.ty(self.program), Some(Ty::Array(..)))
        };
        let lone = Locations::from_iter(targets.iter().filter(is_lone).cloned());
        targets.extend((!lone.is_empty()).then(|| Location::whole(Object::Foreign)));
        self.escape(lone);
        targets
    }

    fn part(&mut self, part: Part) -> Locations {
        let stmt = match part {
            Part::Expr(expr) => return self.value(expr),
            Part::Stmt(stmt) => stmt,
        };
        match &stmt.kind {
            StmtKind::Expr(value) => return self.value(value),
            StmtKind::Declare(vars) => vars.iter().for_each(|&var| self.initialise(var)),
            StmtKind::Return(Some(value)) => {
                self.assign(only(Object::Result(self.function)), value)
            }
            StmtKind::Opaque { inside, .. } => drop(self.unknown(inside)),
            _ => (part.children(self.program).into_iter()).for_each(|it| drop(self.part(it))),
        }
        self.summary.calls_unknown |= stmt.directed;
        Locations::new()
    }

    /// Hands values and places to code that is not followed, and gives what that may return.
    fn unknown(&mut self, operands: &[Expr]) -> Locations {
        for operand in operands {
            let targets = self.value(operand);
            self.escape(targets);
        }
        self.summary.calls_unknown = true;
        only(Object::Foreign)
    }

    /// A place that is written, or whose address is taken.
    fn writable(&mut self, place: &Expr) -> Locations {
        let locations = self.value(place);
        if matches!(place.kind, ExprKind::Member(_, Member::Header(_))) {
            self.escape(locations.clone());
        }
        locations
    }

    fn written(&mut self, place: &Expr) -> Locations {
        let locations = self.writable(place);
        let is_local = |var: VarId| matches!(self.program[var].storage, Storage::Automatic(_));
        if !root(place).is_some_and(is_local) {
            self.summary.writes.extend(locations.iter().cloned());
        }
        self.summary.calls_unknown |= place.ty == Ty::Other;
        locations
    }

    fn read(&mut self, locations: Locations, ty: &Ty) -> Locations {
        match ty {
            Ty::Int(_) | Ty::Real(_) => Locations::new(),
            Ty::Pointer(_) => self.found.load(&locations),
            _ => {
                self.summary.calls_unknown |= *ty == Ty::Other;
                self.expose(locations);
                only(Object::Foreign)
            }
        }
    }

    /// The locations of a place, or the targets of a value.
    fn value(&mut self, expr: &Expr) -> Locations {
        let found = self.evaluate(expr);
        if !found.is_empty() {
            self.found.of_exprs.insert(expr, found.clone());
        }
        found
    }

    fn evaluate(&mut self, expr: &Expr) -> Locations {
        let program = self.program;
        match &expr.kind {
            ExprKind::Int(0) | ExprKind::Real(_) | ExprKind::Function(_) => Locations::new(),
            ExprKind::Int(_) if expr.ty.pointee().is_none() => Locations::new(),
            ExprKind::Int(_) | ExprKind::Text(_) => only(Object::Foreign),
            &ExprKind::Var(var) => {
                if program[var].storage == Storage::Private {
                    self.summary.statics.insert(var);
                }
                only(Object::Variable(var))
            }
            &ExprKind::Temporary(var) => {
                self.initialise(var);
                self.expose(only(Object::Variable(var)));
                only(Object::Variable(var))
            }
            ExprKind::Deref(pointer) => {
                let targets = self.value(pointer);
                self.typed(targets, &expr.ty)
            }
            ExprKind::Member(object, member) => match (self.value(object), *member) {
                (structs, Member::Field(record, at)) => field_of(program, structs, record, at),
                (images, Member::Header(_)) => images,
            },
            ExprKind::Load(place) => {
                let locations = self.value(place);
                self.read(locations, &expr.ty)
            }
            ExprKind::AddressOf(place) | ExprKind::Decay(place) => self.writable(place),
            ExprKind::Convert(inner) => self.converted(inner, &expr.ty),
            ExprKind::Arith(Arith::Add | Arith::Sub, pair) if expr.ty.pointee().is_some() => {
                let [targets, _] = pair.each_ref().map(|it| self.value(it));
                self.moved(targets, &expr.ty)
            }
            ExprKind::Arith(..) | ExprKind::AtMost(_) | ExprKind::Not(_) => {
                (Part::Expr(expr).children(program).into_iter()).for_each(|it| drop(self.part(it)));
                Locations::new()
            }
            ExprKind::Choose(three) => {
                let [_, one, other] = three.each_ref().map(|it| self.value(it));
                &one | &other
            }
            ExprKind::Then(pair) => {
                let [_, second] = pair.each_ref().map(|it| self.value(it));
                second
            }
            ExprKind::Block(block) => block.parts().fold(Locations::new(), |_, it| self.part(it)),
            ExprKind::Assign(pair) => {
                let holders = self.written(&pair[0]);
                self.assign(holders.clone(), &pair[1]);
                self.read(holders, &pair[0].ty)
            }
            ExprKind::Update { operands, .. } => {
                let holders = self.written(&operands[0]);
                self.value(&operands[1]);
                self.note_number(&holders, None);
                let old = self.read(holders, &operands[0].ty);
                self.moved(old, &operands[0].ty)
            }
            ExprKind::Call(callee, args) => self.call(expr, callee, args),
            ExprKind::Opaque { inside, .. } | ExprKind::Parts(inside) => self.unknown(inside),
        }
    }

    fn converted(&mut self, inner: &Expr, to: &Ty) -> Locations {
        let targets = self.value(inner);
        match (&inner.kind, to) {
            (ExprKind::Call(Callee::Heap(_), _), Ty::Pointer(pointee)) => {
                only(Object::Block(inner.span.start, Ty::clone(pointee)))
            }
            (_, Ty::Void | &Ty::Int(Int::BOOL)) | (ExprKind::Int(0), _) => Locations::new(),
            (_, Ty::Pointer(_)) if inner.ty.pointee().is_some() => targets,
            _ => {
                self.escape(targets);
                match to {
                    Ty::Int(_) | Ty::Real(_) => Locations::new(),
                    _ => only(Object::Foreign),
                }
            }
        }
    }

    fn call(&mut self, call: &Expr, callee: &Callee, args: &[Expr]) -> Locations {
        match (callee, args) {
            (&Callee::Function(id), _) if is_followed(self.program, id, args.len()) => {
                for (&param, arg) in self.program[id].params.iter().zip(args) {
                    self.assign(only(Object::Variable(param)), arg);
                    // Without a prototype, the two may differ in type.
                    if self.program[param].ty != arg.ty {
                        self.expose(only(Object::Variable(param)));
                    }
                }
                self.summary.include(&self.found.summaries[id.0]);
                let returned = self.found.load(&only(Object::Result(id)));
                let is_new = self.facts.is_new_image(call);
                if call.ty.pointee().is_some() && !is_new {
                    return returned;
                }
                // Each caller gets an image of its own, which is no longer known by its first name.
                self.escape(returned);
                match &call.ty {
                    Ty::Int(_) | Ty::Real(_) => Locations::new(),
                    _ if is_new => only(Object::NewImage),
                    _ => only(Object::Foreign),
                }
            }
            (&Callee::Function(id), _) => {
                self.changed |= self.found.entries.insert(id);
                self.summary.may_exit |= self.program[id].diverges;
                self.unknown(args)
            }
            (&Callee::Library(call), _) => {
                (args.iter().enumerate()).for_each(|(at, arg)| self.operand(call, at, arg));
                Locations::from_iter(
                    callee
                        .creates_image()
                        .then(|| Location::whole(Object::NewImage)),
                )
            }
            (Callee::SetBytes, [to, byte, _])
                if matches!(byte.unconverted().kind, ExprKind::Int(0)) =>
            {
                args[1..].iter().for_each(|it| drop(self.value(it)));
                let targets = self.value(to);
                let is_image = |it: &&Location| matches!(it.object, Object::Image(_));
                self.escape(targets.iter().filter(is_image).cloned().collect());
                let objects = targets.iter().map(|it| Location::whole(it.object.clone()));
                self.summary.writes.extend(objects);
                targets
            }
            // A print keeps no pointer, but its stream may call back.
            (Callee::Print { .. }, _) => {
                for arg in args {
                    let targets = self.value(arg);
                    self.expose(targets);
                }
                self.summary.calls_unknown = true;
                Locations::new()
            }
            (Callee::Heap(_), _) => {
                for arg in args {
                    let mut targets = self.value(arg);
                    targets.retain(|it| !matches!(it.object, Object::Block(..)));
                    self.escape(targets);
                }
                only(Object::Foreign)
            }
            _ if callee.is_arithmetic() => {
                args.iter().for_each(|it| drop(self.value(it)));
                Locations::new()
            }
            _ => {
                self.summary.may_exit |= matches!(
                    callee,
                    Callee::Unknown {
                        returns: Returns::Never,
                        ..
                    }
                );
                self.unknown(args)
            }
        }
    }

    /// An argument of a library call. No such call keeps a pointer, or changes a header.
    fn operand(&mut self, call: LibraryCall, at: usize, arg: &Expr) {
        let targets = self.value(arg);
        match (arg.ty.pointee(), role_of(call, at)) {
            (Some(image @ Ty::Image(_)), _) => {
                let images = self.typed(targets, image);
                // A header that the program has filled in may lead to any pixels.
                let is_declared = |it: &&Location| !matches!(it.object, Object::Image(_));
                self.escape(images.iter().filter(is_declared).cloned().collect());
                if !matches!(call.function.semantics, Semantics::Query(_)) {
                    self.summary.images.extend(images);
                }
            }
            (_, Some(Role::Result(int))) => {
                let written = self.typed(targets, &Ty::Int(int));
                self.note_number(&written, None);
                self.summary.writes.extend(written);
            }
            (_, Some(Role::Kernel | Role::Weights)) => {
                drop(self.typed(targets, &Ty::Int(Int::I32)))
            }
            _ => self.expose(targets),
        }
    }
}
