//! Decides, for each statement of a function, what has to happen so that calls can wait across it.
//!
//! This is all that results depend on, besides the recorder. The predictor only picks which
//! sequences of calls get a helper.

mod callees;
mod effects;
mod liveness;
mod reservation;
mod statements;
mod uses;
mod work_images;

use std::collections::{BTreeMap, HashMap};

use freia_graph::Span;
use freia_templates::opencv::SMALLEST_BORROWED;

use self::callees::Callees;
pub use self::effects::{Change, indexed_array, tested_for_pixels};
use self::effects::{Effects, Survey};
use self::work_images::WorkImages;
use crate::frontend::cpp::tree::{Expr, FunctionId, Stmt, StmtKind, Unit, VariableId};
use crate::library::opencv::api;
use crate::region::{Reason, Refusal};

/// The address of a part of the tree, which never changes.
pub type Key = usize;

pub fn key<T>(part: &T) -> Key {
    std::ptr::from_ref(part) as usize
}

/// An image whose pixels will not be read again.
#[derive(Clone, Copy)]
pub struct Dead {
    pub variable: VariableId,
    /// Its bit among those that may have escaped.
    pub bit: u64,
    pub may_be_shared: bool,
    /// Nor will it be written or copied, so its buffer may serve again once it ends.
    pub is_finished: bool,
}

/// What happens at the end of a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableEnd {
    Nothing,
    /// Memory is freed, which a borrowed image may lie in.
    Frees,
    /// Code runs that could see pixels.
    Opaque,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reservation {
    /// What it touches, since the access may come after a call that is deferred later.
    Touched,
    /// Also all borrowed memory, which may be a temporary's.
    Borrowed,
}

/// What stands around one statement.
#[derive(Default)]
pub struct StatementPlan<'a> {
    /// The local images whose addresses it may give away.
    pub escapes: u64,
    /// These are discarded before it.
    pub dead: Vec<Dead>,
    /// Why the waiting calls are run before it.
    pub flush: Option<Refusal>,
    pub changes: Vec<(&'a Expr, Change)>,
    /// Why the waiting calls are run before the end of the variables that it declares.
    pub barrier: Option<Refusal>,
    /// Why they are run however it is left.
    pub enclosure: Option<Refusal>,
    /// Until it ends, its calls must keep clear of memory that it may still use or free.
    pub reserves: Option<Reservation>,
    /// The variable of the loop whose body it is, if that frees memory at its end.
    pub freeing_outside: Vec<VariableId>,
    /// Those of its variables that free memory at their end.
    pub freeing: Vec<VariableId>,
    /// For a block: these are discarded before its end.
    pub dead_at_end: Vec<Dead>,
    /// Members and statics that are discarded after it.
    pub dead_after: Vec<Dead>,
}

/// A call, or a `MatExpr`, that goes to the recorder.
pub struct Site {
    pub number: usize,
    /// If it measures: what is dead once it has.
    pub dead: Vec<Dead>,
    pub has_temporary: bool,
}

#[derive(Default)]
pub struct FunctionPlan<'a> {
    pub statements: HashMap<Key, StatementPlan<'a>>,
    /// Its parameters that free memory at their end.
    pub freeing: Vec<VariableId>,
    /// Why each image call that does not go to the recorder does not.
    pub refused: Vec<(Span, Refusal)>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub functions: BTreeMap<FunctionId, FunctionPlan<'a>>,
    pub sites: HashMap<Key, Site>,
    /// The outermost change of each expression that has one.
    pub changes: HashMap<Key, Change>,
    /// Images count as dead because of what these functions do, wherever they are called.
    pub relied_on: Vec<FunctionId>,
}

impl<'a> Plan<'a> {
    /// Functions that hold one of `skipped` get no plan. `run` is given the result, which borrows
    /// what is worked out on the way.
    pub fn with<T>(unit: &Unit, text: &[u8], skipped: &[Span], run: impl FnOnce(&Plan) -> T) -> T {
        let callees = Callees::new(unit, text, skipped);
        let work = WorkImages::new(unit, &callees);
        let mut plan = Plan::default();
        let mut is_called = vec![false; unit.functions.len()];
        for body in unit.function_ids().filter_map(|id| callees.body(id)) {
            body.walk_expressions(&mut |expr| {
                let callee = expr.call().and_then(|it| it.function);
                callee.into_iter().for_each(|it| is_called[it.0] = true);
            });
        }
        for id in unit.function_ids() {
            if let Some(body) = callees.body(id) {
                let function = statements::plan(
                    unit,
                    &callees,
                    &work,
                    id,
                    body,
                    is_called[id.0],
                    &mut plan.sites,
                );
                for (expr, change) in function.changes() {
                    plan.changes.entry(key(expr)).or_insert(change);
                }
                plan.functions.insert(id, function);
            }
        }
        plan.relied_on = [work.relied_on(), callees.overwriters()].concat();
        run(&plan)
    }
}

impl StatementPlan<'_> {
    /// Whether calls go on waiting in its callees.
    pub fn nests(&self) -> bool {
        (self.changes.iter()).any(|(_, it)| matches!(it, Change::Nest(_)))
    }
}

impl FunctionPlan<'_> {
    pub fn changes(&self) -> impl Iterator<Item = (&Expr, Change)> {
        self.statements
            .values()
            .flat_map(|it| it.changes.iter().copied())
    }
}

/// A variable that could not be read may do anything.
fn variable_end(unit: &Unit, variable: Option<VariableId>) -> VariableEnd {
    let Some(variable) = variable.map(|it| &unit[it]) else {
        return VariableEnd::Opaque;
    };
    match &variable.ty {
        _ if variable.owner.is_none() || variable.is_reference => VariableEnd::Nothing,
        ty if !api::ends_quietly(ty) => VariableEnd::Opaque,
        ty if api::owns_memory(ty) => VariableEnd::Frees,
        ty if ty.bytes() > SMALLEST_BORROWED => VariableEnd::Frees,
        // It holds headers.
        ty if api::is_expression(ty) => VariableEnd::Opaque,
        _ => VariableEnd::Nothing,
    }
}

/// Of the expressions that a statement evaluates itself.
fn effects_of<'a>(survey: &Survey<'a>, stmt: &'a Stmt) -> Effects<'a> {
    let mut effects = Effects::default();
    stmt.expressions()
        .into_iter()
        .for_each(|it| effects.add(survey.of(it)));
    let mut opaque = |what| effects.then_opaque(Reason::Opaque(what).at(stmt.span));
    let is_static = |it: &Option<VariableId>| it.is_some_and(|it| survey.unit[it].owner.is_none());
    match &stmt.kind {
        // The calls that step through any other range are hidden.
        StmtKind::ForEach {
            variable, range, ..
        } => {
            let item = api::item(&range.ty)
                .filter(|&it| variable.is_some_and(|own| survey.unit[own].ty == *it));
            let is_small = range.ty.is_trivial() && range.ty.bytes() <= SMALLEST_BORROWED;
            let is_plain = item.is_some_and(|it| api::is_image(it) || is_small && it.is_number());
            if !is_plain || range.is_temporary() && !is_small {
                opaque("a loop over this range");
            }
        }
        // Another thread may use it at once.
        StmtKind::Declare(_) if stmt.declared().iter().any(is_static) && effects.defers => {
            effects.then_opaque(Reason::Opaque("the initialiser of a static").at(stmt.span));
        }
        _ => {}
    }
    effects
}
