//! A loop seen slot by slot.

use std::collections::HashMap;

use super::{Graph, Id, Op};

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub number: usize,
    pub first: Id,
    pub next: Id,
    /// `None` if the body does not read the slot.
    pub carried: Option<Id>,
    /// `None` if nothing reads the slot after the loop.
    pub exit: Option<Id>,
}

impl Graph {
    /// The two halves of a loop node's operands.
    pub fn firsts_and_nexts(&self, id: Id) -> (&[Id], &[Id]) {
        let args = &self[id].args;
        args.split_at(args.len() / 2)
    }

    /// Each loop node, in order, with its slots.
    pub fn loop_slots(&self) -> Vec<(Id, Vec<Slot>)> {
        let mut carried = HashMap::new();
        let mut exits = HashMap::new();
        let mut loops = Vec::new();
        for id in self.ids() {
            match self[id].op {
                Op::Carried { of, slot } => drop(carried.insert((of, slot), id)),
                Op::Exit(slot) => drop(exits.insert((self[id].args[0], slot), id)),
                Op::Loop(own) => loops.push((id, own)),
                _ => {}
            }
        }
        let with_slots = |(id, own)| {
            let (firsts, nexts) = self.firsts_and_nexts(id);
            let slot = |number: usize| Slot {
                number,
                first: firsts[number],
                next: nexts[number],
                carried: carried.get(&(own, number)).copied(),
                exit: exits.get(&(id, number)).copied(),
            };
            (id, (0..firsts.len()).map(slot).collect())
        };
        loops.into_iter().map(with_slots).collect()
    }
}
