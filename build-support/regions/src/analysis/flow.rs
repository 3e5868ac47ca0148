//! Where control can go: calls, loops and jumps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{Callee, ExprKind, FnId, Jump, Part, Program, Returns, StmtKind};
use freia_graph::Span;

pub struct Flow {
    functions: Vec<FunctionFlow>,
    /// The calls that compute on images or lead to such calls, in the order of the text.
    image_work: BTreeSet<usize>,
}

#[derive(Default)]
pub struct FunctionFlow {
    /// It computes on images, itself or through its callees.
    pub does_image_work: bool,
    pub callers: Vec<(FnId, Span)>,
    /// Outer loops come first.
    pub loops: Vec<LoopSpans>,
    pub labels: BTreeMap<String, Span>,
    /// Where labels and cases start.
    pub landings: BTreeSet<usize>,
    /// The labels that control can come back to.
    pub loop_heads: BTreeSet<String>,
    /// Control can go backwards other than round one of `loops`.
    pub jumps_anywhere: bool,
}

pub struct LoopSpans {
    pub whole: Span,
    /// `None` for a loop that a `goto` closes, which has no scope of its own.
    pub body: Option<Span>,
}

impl LoopSpans {
    /// Whether it may run some of these statements again.
    pub fn repeats(&self, span: Span) -> bool {
        (self.body).map_or(overlap(self.whole, span), |body| body.contains(span))
    }
}

fn overlap(one: Span, other: Span) -> bool {
    one.start < other.end && other.start < one.end
}

impl FunctionFlow {
    /// Adds the loop from a label to a jump back to it. It takes in the loops that it cuts across,
    /// since control can go round both.
    fn add_goto_loop(&mut self, mut whole: Span) {
        let crosses = |one: Span, other: Span| {
            overlap(one, other) && !one.contains(other) && !other.contains(one)
        };
        while let Some(other) = self.loops.iter().find(|it| crosses(it.whole, whole)) {
            whole.start = whole.start.min(other.whole.start);
            whole.end = whole.end.max(other.whole.end);
        }
        self.loops.push(LoopSpans { whole, body: None });
        let outer_first = |it: &LoopSpans| (it.whole.start, Reverse(it.whole.end), it.body);
        self.loops.sort_by_key(outer_first);
    }
}

/// Whether this is an image call, or a call through a pointer that may lead to one.
fn may_compute_on_images(part: Part) -> bool {
    let Part::Expr(expr) = part else { return false };
    match &expr.kind {
        ExprKind::Call(Callee::Indirect, args) => args.iter().any(|arg| arg.ty.points_at_image()),
        ExprKind::Call(callee, _) => callee.computes_on_images(),
        _ => false,
    }
}

impl Flow {
    pub(super) fn new(program: &Program) -> Flow {
        let mut functions: Vec<FunctionFlow> = program
            .function_ids()
            .map(|_| FunctionFlow::default())
            .collect();
        let mut image_work = BTreeSet::new();
        let mut workers = Vec::new();
        for id in program.function_ids() {
            let mut jumps_anywhere = false;
            for part in program.walk(program[id].body.iter().flat_map(|body| body.parts())) {
                match part.callee() {
                    Some(Callee::Function(callee)) => {
                        functions[callee.0].callers.push((id, part.span()))
                    }
                    Some(_) if may_compute_on_images(part) => {
                        image_work.insert(part.span().start);
                        workers.push(id);
                    }
                    Some(Callee::Unknown {
                        returns: Returns::Repeatedly,
                        ..
                    }) => jumps_anywhere = true,
                    _ => {}
                }
                let (Part::Stmt(stmt), own) = (part, &mut functions[id.0]) else {
                    continue;
                };
                if matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Case(_)) {
                    own.landings.insert(stmt.span.start);
                }
                match &stmt.kind {
                    StmtKind::Loop(looped) => own.loops.push(LoopSpans {
                        whole: stmt.span,
                        body: Some(looped.body.span),
                    }),
                    StmtKind::Label(name) => {
                        own.labels.insert(name.clone(), stmt.span);
                    }
                    StmtKind::Jump(Jump::Goto(name)) if own.labels.contains_key(name) => {
                        own.loop_heads.insert(name.clone());
                        own.add_goto_loop(own.labels[name].to(stmt.span));
                    }
                    StmtKind::Opaque { jumps, .. } => jumps_anywhere |= jumps,
                    _ => {}
                }
            }
            let own = &mut functions[id.0];
            if jumps_anywhere {
                own.loop_heads = own.labels.keys().cloned().collect();
            }
            own.jumps_anywhere = jumps_anywhere;
        }
        while let Some(id) = workers.pop() {
            if !std::mem::replace(&mut functions[id.0].does_image_work, true) {
                workers.extend(functions[id.0].callers.iter().map(|call| call.0));
                image_work.extend(functions[id.0].callers.iter().map(|call| call.1.start));
            }
        }
        Flow {
            functions,
            image_work,
        }
    }

    /// Whether running this text can compute on images.
    pub fn has_image_work(&self, span: Span) -> bool {
        self.image_work.range(span.range()).next().is_some()
    }

    /// The functions that do image work, each after its callers unless they are recursive.
    pub fn callers_first(&self) -> Vec<FnId> {
        let mut order = Vec::new();
        let mut seen = BTreeSet::new();
        let workers = (0..self.functions.len())
            .rev()
            .map(FnId)
            .filter(|&id| self[id].does_image_work);
        let mut pending: Vec<(FnId, bool)> = workers.map(|id| (id, false)).collect();
        while let Some((id, callers_done)) = pending.pop() {
            if callers_done {
                order.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                pending.extend(self[id].callers.iter().map(|call| (call.0, false)));
            }
        }
        order
    }
}

impl std::ops::Index<FnId> for Flow {
    type Output = FunctionFlow;

    fn index(&self, id: FnId) -> &FunctionFlow {
        &self.functions[id.0]
    }
}
