//! The conditions that are tested when the segment starts, and what they imply.

use std::collections::HashMap;

use freia_graph::{Arith, Graph, Id, Int, Op};

#[derive(Default)]
pub(super) struct Guards {
    conditions: Vec<Id>,
    /// The conditions, and the parts of them whose values follow.
    implied: HashMap<Id, bool>,
    /// A union-find over the scalars that the guards make equal. A constant represents its class.
    equal: HashMap<Id, Id>,
}

/// How deep into a condition implied values are looked for.
const LOOKUP_DEPTH: usize = 5;

impl Guards {
    /// In the order in which they are tested.
    pub fn conditions(&self) -> &[Id] {
        &self.conditions
    }

    /// The scalar that stands for all that are known to equal this one.
    pub fn representative(&self, mut id: Id) -> Id {
        while let Some(&next) = self.equal.get(&id) {
            id = next;
        }
        id
    }

    pub fn constant(&self, graph: &Graph, id: Id) -> Option<i128> {
        graph.as_constant(self.representative(id))
    }

    /// The value of a condition whenever the guards hold, if that is known.
    pub fn implied(&self, graph: &Graph, condition: Id) -> Option<bool> {
        self.implied_within(graph, condition, LOOKUP_DEPTH)
    }

    fn implied_within(&self, graph: &Graph, condition: Id, depth: usize) -> Option<bool> {
        let constant = self.constant(graph, condition).map(|value| value != 0);
        if let Some(known) = constant.or(self.implied.get(&condition).copied()) {
            return Some(known);
        }
        let (depth, node) = (depth.checked_sub(1)?, &graph[condition]);
        let side = |at: usize| self.implied_within(graph, node.args[at], depth);
        match (node.op, &node.args[..]) {
            _ if graph.negated(condition).is_some() => side(0).map(|value| !value),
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
            (Op::Arith(arith), &[left, right]) => {
                let (left, right) = (self.constant(graph, left)?, self.constant(graph, right)?);
                Some(arith.apply(Int::BOOL, left, right) != 0)
            }
            _ => None,
        }
    }

    pub fn add(&mut self, graph: &Graph, condition: Id) {
        self.conditions.push(condition);
        let mut pending = vec![(condition, true)];
        while let Some((condition, value)) = pending.pop() {
            if self.implied.insert(condition, value).is_some() {
                continue;
            }
            let node = &graph[condition];
            match (graph.negated(condition), node.op, &node.args[..], value) {
                (Some(inner), ..) => pending.push((inner, !value)),
                (_, Op::Arith(Arith::And), sides, true)
                | (_, Op::Arith(Arith::Or), sides, false) => {
                    pending.extend(sides.iter().map(|&side| (side, value)));
                }
                (_, Op::Arith(Arith::Eq), &[left, right], true) => {
                    let mut pair = [self.representative(left), self.representative(right)];
                    pair.sort_by_key(|&id| (graph.as_constant(id).is_none(), id));
                    if pair[0] != pair[1] && graph.as_constant(pair[1]).is_none() {
                        self.equal.insert(pair[1], pair[0]);
                    }
                }
                _ => {}
            }
        }
    }
}
