//! What the guards require when the segment starts, and what follows from them.

use std::collections::HashMap;

use super::{Evaluator, Outcome};
use crate::region::Reason;
use freia_graph::{Arith, Id, Int, Op};

#[derive(Default)]
pub(super) struct Guards {
    pub conditions: Vec<Id>,
    /// Truth values that the guards settle.
    settled: HashMap<Id, bool>,
    /// A union-find over the scalars that the guards make equal. A constant represents its class.
    equal: HashMap<Id, Id>,
    /// For each node so far, whether it can be computed when the segment starts.
    early: Vec<bool>,
}

/// How far into a condition the settled values are looked for.
const LOOKUP_DEPTH: usize = 5;

impl Evaluator<'_> {
    /// Whether a scalar can be computed when the segment starts.
    pub(super) fn is_early(&mut self, id: Id) -> bool {
        for next in (self.guards.early.len()..=id.index()).map(Id::new) {
            let node = &self.graph[next];
            let plain = matches!(
                node.op,
                Op::Const(_) | Op::Param(_) | Op::Convert | Op::Arith(_) | Op::Real(_) | Op::Select
            );
            let early = plain && node.args.iter().all(|arg| self.guards.early[arg.index()]);
            self.guards.early.push(early);
        }
        self.guards.early[id.index()]
    }

    /// Why code cannot be followed that needs a value early which is not.
    pub(super) fn too_late(&self) -> Reason {
        if self.rolled.is_empty() {
            Reason::MeasureDecides
        } else {
            Reason::LoopCarried
        }
    }

    /// The scalar that stands for all that are known to equal this one.
    pub(super) fn representative(&self, mut id: Id) -> Id {
        while let Some(&next) = self.guards.equal.get(&id) {
            id = next;
        }
        id
    }

    pub(super) fn known_constant(&self, id: Id) -> Option<i128> {
        self.graph.as_constant(self.representative(id))
    }

    /// The value that the guards leave a truth value.
    pub(super) fn settled(&self, truth: Id) -> Option<bool> {
        self.settled_within(truth, LOOKUP_DEPTH)
    }

    fn settled_within(&self, truth: Id, depth: usize) -> Option<bool> {
        if let Some(known) = self.known_constant(truth).map(|value| value != 0).or(self
            .guards
            .settled
            .get(&truth)
            .copied())
        {
            return Some(known);
        }
        let depth = depth.checked_sub(1)?;
        let side = |at: usize| self.settled_within(self.graph[truth].args[at], depth);
        match (self.graph[truth].op, &self.graph[truth].args[..]) {
            _ if self.graph.negated(truth).is_some() => side(0).map(|value| !value),
            (Op::Arith(arith @ (Arith::And | Arith::Or)), _) => {
                let decisive = Some(arith == Arith::Or);
                let (left, right) = (side(0), side(1));
                if left == decisive || right == decisive {
                    decisive
                } else {
                    left.and(right)
                }
            }
            (Op::Arith(Arith::Eq), &[left, right])
                if self.representative(left) == self.representative(right) =>
            {
                Some(true)
            }
            (Op::Arith(arith), &[left, right]) => Some(
                arith.apply(
                    Int::BOOL,
                    self.known_constant(left)?,
                    self.known_constant(right)?,
                ) != 0,
            ),
            _ => None,
        }
    }

    /// Makes a condition a guard, for the runs that get here.
    pub(super) fn require(&mut self, condition: Id) -> Outcome<()> {
        if self.settled(condition) == Some(true) {
            return Ok(());
        }
        let skipped = self.graph.negate(self.active);
        let condition = self.graph.arith(Arith::Or, skipped, condition);
        self.require_always(condition)
    }

    pub(super) fn require_always(&mut self, condition: Id) -> Outcome<()> {
        match self.settled(condition) {
            Some(true) => Ok(()),
            Some(false) => self.refuse(Reason::AlwaysFails),
            None if !self.is_early(condition) => self.refuse(self.too_late()),
            None => {
                self.guards.conditions.push(condition);
                self.learn(condition, true);
                Ok(())
            }
        }
    }

    pub(super) fn require_equal(&mut self, left: Id, right: Id) -> Outcome<()> {
        let equal = self.graph.arith(Arith::Eq, left, right);
        self.require(equal)
    }

    fn learn(&mut self, truth: Id, value: bool) {
        let mut pending = vec![(truth, value)];
        while let Some((truth, value)) = pending.pop() {
            if self.guards.settled.insert(truth, value).is_some() {
                continue;
            }
            match (
                self.graph.negated(truth),
                self.graph[truth].op,
                &self.graph[truth].args[..],
                value,
            ) {
                (Some(inner), ..) => pending.push((inner, !value)),
                (_, Op::Arith(Arith::And), sides, true)
                | (_, Op::Arith(Arith::Or), sides, false) => {
                    pending.extend(sides.iter().map(|&side| (side, value)));
                }
                (_, Op::Arith(Arith::Eq), &[left, right], true) => {
                    let mut pair = [self.representative(left), self.representative(right)];
                    pair.sort_by_key(|&id| (self.graph.as_constant(id).is_none(), id));
                    if pair[0] != pair[1] && self.graph.as_constant(pair[1]).is_none() {
                        self.guards.equal.insert(pair[1], pair[0]);
                    }
                }
                _ => {}
            }
        }
    }
}
