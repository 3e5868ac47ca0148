//! The values that the segment has written, with a journal so that writes can be undone.

use std::collections::BTreeMap;

use crate::region::place::{Place, Root, Symbolic};
use freia_graph::Id;

#[derive(Clone)]
pub struct MemoryCell {
    pub value: Symbolic,
    /// The predicate under which it has been written.
    pub when: Id,
    /// The time of its last write.
    pub written_at: usize,
}

/// A place that holds something else than it did.
pub struct CellChange {
    pub place: Place,
    /// `None` if the segment had not written it.
    pub old: Option<Symbolic>,
    pub new: Symbolic,
}

#[derive(Default)]
pub struct Cells {
    cells: BTreeMap<Place, MemoryCell>,
    /// Each write, with what it replaced.
    journal: Vec<(Place, Option<MemoryCell>)>,
}

impl Cells {
    /// How many writes there have been.
    pub fn time(&self) -> usize {
        self.journal.len()
    }

    pub fn get(&self, place: &Place) -> Option<&MemoryCell> {
        self.cells.get(place)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Place, &MemoryCell)> {
        self.cells.iter()
    }

    /// The written parts of one object.
    pub fn within(&self, root: Root) -> impl Iterator<Item = (&Place, &MemoryCell)> {
        let from_root = self.cells.range(Place::whole(root.clone())..);
        from_root.take_while(move |(place, _)| place.root == root)
    }

    pub fn set(&mut self, place: Place, value: Symbolic, when: Id) {
        let cell = MemoryCell {
            value,
            when,
            written_at: self.time(),
        };
        let replaced = self.cells.insert(place.clone(), cell);
        self.journal.push((place, replaced));
    }

    pub fn changes_since(&self, time: usize) -> Vec<CellChange> {
        let mut earliest = BTreeMap::new();
        for (place, replaced) in &self.journal[time..] {
            earliest.entry(place).or_insert(replaced);
        }
        let change = |(place, replaced): (&Place, &Option<MemoryCell>)| CellChange {
            place: place.clone(),
            old: replaced.as_ref().map(|cell| cell.value.clone()),
            new: self.cells[place].value.clone(),
        };
        let changes = earliest.into_iter().map(change);
        (changes.filter(|change| change.old.as_ref() != Some(&change.new))).collect()
    }

    /// The predicate under which a place had been written at an earlier time.
    pub fn written_before(&self, time: usize, place: &Place) -> Option<Id> {
        let replaced = self.journal[time..].iter().find(|write| write.0 == *place);
        let cell = replaced.map_or(self.cells.get(place), |write| write.1.as_ref());
        cell.map(|cell| cell.when)
    }

    pub fn undo_to(&mut self, time: usize) {
        for (place, replaced) in self.journal.drain(time..).rev() {
            match replaced {
                Some(cell) => self.cells.insert(place, cell),
                None => self.cells.remove(&place),
            };
        }
    }
}
