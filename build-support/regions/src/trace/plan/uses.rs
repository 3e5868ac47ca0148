//! How a function uses its local images: which may be reached in other ways, and where each is live.

use std::collections::HashMap;

use super::callees::Callees;
use super::effects::{indexed_array, tested_for_pixels};
use super::{Key, key};
use crate::frontend::cpp::tree::{
    Call, Expr, ExprKind, FunctionId, Origin, Stmt, StmtKind, Ty, Unit, VariableId,
};
use crate::library::opencv::api::{self, Meaning, without_casts};

/// A bit for each of a function's local images.
pub type Set = u64;

/// Each allows all that those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Header,
    Pixels,
    /// Another header, or a pointer, may lead to its pixels afterwards.
    Shared,
    /// Its own address may be kept.
    Escapes,
}

#[derive(Clone, Copy, Default)]
pub struct Mentions {
    /// Their pixels may be read.
    pub read: Set,
    pub shared: Set,
    pub escaped: Set,
    /// They are named more than once, in ways that may read them.
    pub repeated: Set,
}

pub struct LocalImages<'a> {
    unit: &'a Unit,
    callees: &'a Callees<'a>,
    /// By their bits.
    pub variables: Vec<VariableId>,
    /// Those that may share their buffers anywhere in the function.
    pub shared: Set,
    /// Before and after each statement.
    live: HashMap<Key, [Set; 2]>,
}

/// What is live where the ways out of a statement lead.
#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Set,
    on_continue: Set,
    on_throw: Set,
}

impl<'a> LocalImages<'a> {
    pub fn new(unit: &'a Unit, callees: &'a Callees<'a>, id: FunctionId, body: &'a Stmt) -> Self {
        let mut variables = unit[id].parameters.clone();
        body.walk(&mut |stmt| variables.extend(stmt.declared().into_iter().flatten()));
        variables.retain(|&it| {
            let it = &unit[it];
            it.owner == Some(id)
                && !it.is_reference
                && it.is_accounted_for
                && !it.name.is_empty()
                && api::holds_images(&it.ty)
        });
        variables.truncate(Set::BITS as usize);
        let mut images = LocalImages::of(unit, callees, variables);
        images.shared = images.set_of(&unit[id].parameters);
        body.walk(&mut |stmt| images.shared |= images.mentions(stmt).shared);
        images.live_before(body, 0, Exits::default());
        images
    }

    fn of(unit: &'a Unit, callees: &'a Callees<'a>, variables: Vec<VariableId>) -> Self {
        LocalImages {
            unit,
            callees,
            variables,
            shared: 0,
            live: HashMap::new(),
        }
    }

    pub fn bit(&self, variable: VariableId) -> Set {
        (self.variables.iter().position(|&it| it == variable)).map_or(0, |at| 1 << at)
    }

    pub fn set_of(&self, variables: &[VariableId]) -> Set {
        variables.iter().fold(0, |all, &it| all | self.bit(it))
    }

    pub fn live(&self, stmt: &Stmt) -> [Set; 2] {
        self.live.get(&key(stmt)).copied().unwrap_or([Set::MAX; 2])
    }

    /// In the expressions that a statement evaluates itself.
    pub fn mentions(&self, stmt: &Stmt) -> Mentions {
        let mut found = Mentions::default();
        match &stmt.kind {
            StmtKind::Expr(expr) => self.visit(expr, Use::Header, &mut found),
            StmtKind::Declare(all) => {
                for (variable, value) in all {
                    let is_value = variable.is_some_and(|it| {
                        !self.unit[it].is_reference && !api::is_proxy(&self.unit[it].ty)
                    });
                    if let Some(value) = value {
                        self.visit(
                            value,
                            if is_value { Use::Shared } else { Use::Escapes },
                            &mut found,
                        );
                        if !is_fresh(value) {
                            found.shared |= variable.map_or(0, |it| self.bit(it));
                        }
                    }
                }
            }
            _ => {
                let all = stmt.expressions().into_iter();
                all.for_each(|it| self.visit(it, Use::Escapes, &mut found));
                found.shared |= self.set_of(&Vec::from_iter(stmt.declared().into_iter().flatten()));
            }
        }
        found
    }

    pub fn mentions_in(&self, expr: &Expr) -> Mentions {
        let mut found = Mentions::default();
        self.visit(expr, Use::Escapes, &mut found);
        found
    }

    /// `used` is what becomes of the expression's value.
    fn visit(&self, expr: &Expr, used: Use, found: &mut Mentions) {
        match &expr.kind {
            ExprKind::Variable(variable) => {
                let bit = |least: Use| {
                    if used >= least {
                        self.bit(*variable)
                    } else {
                        0
                    }
                };
                found.repeated |= found.read & bit(Use::Pixels);
                found.read |= bit(Use::Pixels);
                found.shared |= bit(Use::Shared);
                found.escaped |= bit(Use::Escapes);
            }
            _ if let Some(image) = tested_for_pixels(self.unit, expr) => {
                self.visit(image, Use::Header, found)
            }
            ExprKind::Member(object, field) if api::is_image(&object.ty) => {
                let is_size = ["rows", "cols", "dims", "size", "step", "flags"]
                    .contains(&&*self.unit[*field].name);
                self.visit(
                    object,
                    if is_size { Use::Header } else { Use::Shared },
                    found,
                );
            }
            // It is a pointer to the headers of an array.
            ExprKind::Cast(inner) if expr.ty == Ty::Pointer && used > Use::Pixels => {
                self.visit(inner, Use::Escapes, found)
            }
            ExprKind::Cast(inner) => self.visit(inner, used, found),
            ExprKind::Index(parts) if let Some(array) = indexed_array(&parts[0]) => {
                self.visit(array, used, found);
                self.visit(&parts[1], Use::Escapes, found);
            }
            ExprKind::Conditional(parts) => parts.iter().for_each(|it| self.visit(it, used, found)),
            ExprKind::List(items) if api::holds_images(&expr.ty) => {
                // A reference may be bound to the one item in the braces.
                let used = used.max(Use::Shared);
                items.iter().for_each(|it| self.visit(it, used, found));
            }
            ExprKind::Call(call) => self.visit_call(expr, call, used, found),
            _ => (expr.children().into_iter()).for_each(|it| self.visit(it, Use::Escapes, found)),
        }
    }

    fn visit_call(&self, expr: &Expr, call: &Call, used: Use, found: &mut Mentions) {
        let meaning = api::meaning(call, &expr.ty);
        let (class, name) = api::name_parts(call);
        let refers =
            call.callee.returns_reference && api::holds_images(&expr.ty) || api::is_proxy(&expr.ty);
        let is_method_of_image = call.object.as_ref().is_some_and(|it| api::is_image(&it.ty));
        for (at, operand) in call.operands().enumerate() {
            let own = match meaning {
                Meaning::Listed(_) | Meaning::Evaluates => Use::Pixels,
                Meaning::Folds(_) if used <= Use::Pixels => Use::Pixels,
                Meaning::Queries => Use::Header,
                _ if name == "release" && is_method_of_image => Use::Header,
                _ if name == "create" && is_method_of_image => Use::Pixels,
                Meaning::Inert if name == "data" && used <= Use::Pixels => Use::Pixels,
                Meaning::Inert if name == "data" => Use::Escapes,
                Meaning::Inert if refers || class.starts_with("std::") && expr.ty.is_number() => {
                    Use::Header
                }
                Meaning::Inert if class == "cv::MatSize" || class == "cv::MatShape" => Use::Header,
                // OpenCV keeps headers, and never the address of one.
                Meaning::Unknown if call.callee.origin == Origin::Library => {
                    let is_function = call.object.is_none() && !call.callee.is_constructor;
                    match is_function && api::is_proxy(&operand.ty) {
                        true => Use::Pixels,
                        false if operand.ty == Ty::Pointer => Use::Escapes,
                        false => Use::Shared,
                    }
                }
                Meaning::Unknown => self.by_own_function(call, at),
                _ => Use::Shared,
            };
            let is_result = refers && (at == 0 || matches!(meaning, Meaning::Unknown));
            self.visit(operand, if is_result { own.max(used) } else { own }, found);
        }
    }

    /// What a function does with operand `at`, which is at least to read it.
    fn by_own_function(&self, call: &Call, at: usize) -> Use {
        let known = call
            .function
            .filter(|&it| self.callees.kind(it) != super::callees::CalleeKind::Opaque);
        let at = at.checked_sub(call.object.is_some().into());
        let parameter = known
            .zip(at)
            .and_then(|(id, at)| Some((id, *self.unit[id].parameters.get(at)?)));
        let Some((id, parameter)) = parameter.filter(|it| self.unit[it.1].is_accounted_for) else {
            return Use::Escapes;
        };
        if !self.unit[parameter].is_reference && api::holds_images(&self.unit[parameter].ty) {
            return Use::Shared;
        }
        let (inside, mut most) = (
            LocalImages::of(self.unit, self.callees, vec![parameter]),
            Use::Pixels,
        );
        self.callees
            .body(id)
            .expect("it is not opaque")
            .walk(&mut |stmt| {
                let found = inside.mentions(stmt);
                most = most.max(match (found.escaped, found.shared) {
                    (0, 0) => Use::Pixels,
                    (0, _) => Use::Shared,
                    _ => Use::Escapes,
                });
            });
        most
    }

    /// The variable whose pixels an expression statement replaces, and what else that reads.
    fn overwritten(&self, expr: &Expr) -> Option<(Set, Set)> {
        let call = without_casts(expr).call()?;
        let operands = Vec::from_iter(call.operands());
        let at = match api::meaning(call, &expr.ty) {
            // Given an empty image, it leaves its output alone.
            Meaning::Listed(row) if row.name == "equalizeHist" => return None,
            Meaning::Listed(row) => {
                let mask = row.signature.find('K').map(|at| operands[at]);
                let is_absent =
                    |it: &Expr| it.call().is_some_and(|it| it.callee.name == "cv::noArray");
                mask.is_none_or(|it| is_absent(without_casts(it)))
                    .then_some(())?;
                row.signature.find('O')?
            }
            Meaning::Frees if ["operator=", "release"].contains(&api::name_parts(call).1) => 0,
            _ => return None,
        };
        let mut target = without_casts(operands[at]);
        if let Some(proxy) = target
            .call()
            .filter(|it| it.callee.is_constructor && api::is_proxy(&target.ty))
        {
            target = without_casts(proxy.arguments.first()?);
        }
        let ExprKind::Variable(variable) = target.kind else {
            return None;
        };
        let others = operands
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != at);
        Some((
            self.bit(variable),
            others.fold(0, |all, (_, it)| all | self.mentions_in(it).read),
        ))
    }

    fn live_before(&mut self, stmt: &Stmt, after: Set, exits: Exits) -> Set {
        let read = self.mentions(stmt).read;
        let before = exits.on_throw
            | match &stmt.kind {
                StmtKind::Block(all) => {
                    (all.iter().rev()).fold(after, |live, it| self.live_before(it, live, exits))
                }
                StmtKind::Expr(expr) => match self.overwritten(expr) {
                    Some((target, others)) => after & !target | others | read & !target,
                    None => after | read,
                },
                StmtKind::Declare(_) => {
                    after & !self.set_of(&Vec::from_iter(stmt.declared().into_iter().flatten()))
                        | read
                }
                StmtKind::If { branches, .. } => {
                    let skipped = if branches.len() < 2 { after } else { 0 };
                    branches.iter().fold(read | skipped, |live, it| {
                        live | self.live_before(it, after, exits)
                    })
                }
                StmtKind::Loop { body, .. } | StmtKind::ForEach { body, .. } => {
                    // What one iteration reads before it writes is all that the next one does.
                    let mut head = after | read;
                    for _ in 0..2 {
                        let inner = Exits {
                            on_break: after,
                            on_continue: head,
                            ..exits
                        };
                        head |= self.live_before(body, head, inner);
                    }
                    head
                }
                StmtKind::Switch(_, all) => {
                    let inner = Exits {
                        on_break: after,
                        ..exits
                    };
                    let (mut live, mut entries) = (after, after);
                    for it in all.iter().rev() {
                        live = self.live_before(it, live, inner);
                        entries |= if matches!(it.kind, StmtKind::Case(_)) {
                            live
                        } else {
                            0
                        };
                    }
                    entries | read
                }
                StmtKind::Try(blocks) => {
                    let handlers = blocks[1..]
                        .iter()
                        .fold(0, |live, it| live | self.live_before(it, after, exits));
                    let on_throw = exits.on_throw | handlers;
                    self.live_before(&blocks[0], after, Exits { on_throw, ..exits })
                }
                StmtKind::Case(_) => after,
                StmtKind::Break => exits.on_break,
                StmtKind::Continue => exits.on_continue,
                StmtKind::Return(_) => read,
                StmtKind::Opaque(_) => after | read | exits.on_break | exits.on_continue,
            };
        let after = match stmt.kind {
            StmtKind::Return(_) => 0,
            StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Block(_) => after,
            // The statements inside are still to come when its own expressions have run.
            _ => {
                stmt.children()
                    .iter()
                    .fold(after, |all, it| all | self.live(it)[0])
                    | if stmt.is_loop() { before } else { 0 }
            }
        };
        self.live
            .insert(key(stmt), [before, after | exits.on_throw]);
        before
    }
}

/// Whether an initialiser gives a variable no buffer, or one that nothing else has.
fn is_fresh(value: &Expr) -> bool {
    let value = without_casts(value);
    value
        .call()
        .is_some_and(|call| match api::meaning(call, &value.ty) {
            Meaning::Listed(row) => row.returns_image(),
            Meaning::Evaluates => true,
            _ if !call.callee.is_constructor || call.callee.origin == Origin::Own => false,
            _ => call.arguments.iter().all(|it| {
                it.ty.is_number()
                    || api::is_value_type(&it.ty)
                    || it.ty.name() == "std::allocator"
                    || is_fresh(it)
            }),
        })
}
