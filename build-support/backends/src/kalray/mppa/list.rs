//! The commands for a run of operations, with their slots.
//!
//! An image is loaded just before its first use and stored as soon as it exists. A point operation
//! overwrites a dead operand. When no slot is free, the loaded image whose next use is furthest
//! away is evicted, and loaded again later.

use std::ops::Range;

use super::cost::{self, ListCost};
use crate::device::Piece;
use crate::kalray::CLUSTER_ROWS;
use crate::kalray::kernel;
use crate::kalray::order::LinearOrder;
use freia_graph::Id;

const MOST_COMMANDS: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum TileCommand {
    Get {
        value: Id,
        slot: usize,
    },
    Put {
        value: Id,
        slot: usize,
    },
    /// `slots` are the output and the inputs, with 0 for any that the kernel lacks.
    Execute {
        place: usize,
        slots: [usize; 3],
    },
}

pub(super) struct CommandList {
    pub commands: Vec<TileCommand>,
    pub slots: usize,
    /// The rows above and below a tile that it needs.
    pub halo: [usize; 2],
    pub transfers: usize,
    pub cost: ListCost,
}

/// What the search often asks about an operation, computed once.
struct KernelFacts {
    is_measure: bool,
    works_in_place: bool,
    reach: [usize; 2],
    cycles: u64,
}

pub(super) struct ListBuilder<'a> {
    pub order: &'a LinearOrder,
    facts: Vec<KernelFacts>,
    most_slots: usize,
}

/// What each slot holds, while a run is listed.
struct SlotAllocator<'a> {
    builder: &'a ListBuilder<'a>,
    run: Range<usize>,
    slots: Vec<Id>,
}

impl SlotAllocator<'_> {
    fn find(&self, value: Id) -> Option<usize> {
        self.slots.iter().position(|&held| held == value)
    }

    fn next_use(&self, value: Id, from: usize) -> Option<usize> {
        self.builder
            .order
            .uses(value, from..self.run.end)
            .first()
            .copied()
    }

    /// Gives `value` a slot. It never evicts one of `kept`, or a computed value that is read from
    /// position `from` on.
    fn claim(&mut self, value: Id, from: usize, kept: &[Id]) -> Option<usize> {
        let is_dead = |held: Id| !kept.contains(&held) && self.next_use(held, from).is_none();
        let free = self.slots.iter().copied().position(is_dead);
        let fresh = (self.slots.len() < self.builder.most_slots).then_some(self.slots.len());
        let slot = free.or(fresh).or_else(|| {
            let is_loaded = |held: &Id| self.builder.order.within(*held, &self.run).is_none();
            let held = self.slots.iter().copied();
            let loaded = held.filter(|held| is_loaded(held) && !kept.contains(held));
            self.find(loaded.max_by_key(|&held| self.next_use(held, from))?)
        })?;
        self.slots.resize(self.slots.len().max(slot + 1), value);
        self.slots[slot] = value;
        Some(slot)
    }
}

impl<'a> ListBuilder<'a> {
    pub fn new(piece: &Piece, order: &'a LinearOrder, most_slots: usize) -> Self {
        let facts = |&id: &Id| {
            let node = &piece.graph[id];
            KernelFacts {
                is_measure: kernel::is_measure(node.op),
                works_in_place: !kernel::reads_neighbours(node.op),
                reach: cost::reach(node, |element| piece.graph.as_constant(element)),
                cycles: kernel::cycles(node.op),
            }
        };
        let facts = order.nodes.iter().map(facts).collect();
        ListBuilder {
            order,
            facts,
            most_slots,
        }
    }

    /// `None` if it needs too many slots, commands or rows. One operation always fits, also
    /// with a short chain after it.
    pub fn list(&self, run: Range<usize>) -> Option<CommandList> {
        let mut memory = SlotAllocator {
            builder: self,
            run: run.clone(),
            slots: Vec::new(),
        };
        let mut commands = Vec::with_capacity(2 * MOST_COMMANDS);
        let outputs = self.order.traffic(&run).outputs;
        for place in run.clone() {
            let (value, facts) = (self.order.nodes[place], &self.facts[place]);
            let operands = &self.order.operands[place];
            let mut slots = [0; 3];
            for (at, &value) in operands.iter().enumerate() {
                slots[1 + at] = match memory.find(value) {
                    Some(slot) => slot,
                    None => {
                        let slot = memory.claim(value, place, operands)?;
                        commands.push(TileCommand::Get { value, slot });
                        slot
                    }
                };
            }
            if !facts.is_measure {
                let kept = if facts.works_in_place {
                    &[]
                } else {
                    &operands[..]
                };
                slots[0] = memory.claim(value, place + 1, kept)?;
            }
            commands.push(TileCommand::Execute { place, slots });
            if outputs.contains(&value) {
                commands.push(TileCommand::Put {
                    value,
                    slot: slots[0],
                });
            }
        }
        let slots = memory.slots.len();
        let halo = cost::halo(self.order, &run, |place| self.facts[place].reach);
        let fits = commands.len() <= MOST_COMMANDS && halo[0] + halo[1] < CLUSTER_ROWS / slots;
        fits.then(|| CommandList {
            cost: self.cost(&commands, slots, halo),
            transfers: commands.len() - run.len(),
            commands,
            slots,
            halo,
        })
    }

    fn cost(&self, commands: &[TileCommand], slots: usize, halo: [usize; 2]) -> ListCost {
        let mut cost = ListCost::new(slots, halo);
        for command in commands {
            match *command {
                TileCommand::Get { .. } => cost.loads += 1,
                TileCommand::Put { .. } => cost.stores += 1,
                TileCommand::Execute { place, .. } => match &self.facts[place] {
                    facts if facts.is_measure => cost.measuring += facts.cycles,
                    facts => cost.computing += facts.cycles,
                },
            }
        }
        cost
    }
}
