//! Chooses the depths that a helper is compiled for.

use std::collections::BTreeMap;

use super::Evaluator;
use freia_graph::{Depth, Id};

/// The depth of each class of images that the guards leave open, by the class's scalar.
pub(super) type Depths = BTreeMap<Id, Depth>;

/// Stages times variants, past which three open classes no longer get every combination.
const COMBINATION_BUDGET: usize = 128;

impl Evaluator<'_> {
    pub(super) fn depth_class(&self, image: usize) -> Id {
        self.representative(self.images.list[image].shape[0])
    }

    /// Every combination if there are few. Otherwise all alike, or differing across each `cast`;
    /// any other combination fails the helper's guard.
    pub(super) fn depth_choices(&mut self, open: &[Id]) -> Vec<Depths> {
        let exhaustive =
            open.len() <= 2 || (open.len() == 3 && 8 * self.tally.stages <= COMBINATION_BUDGET);
        let patterns: Vec<Vec<bool>> = if exhaustive {
            (0..1 << open.len())
                .map(|bits| (0..open.len()).map(|at| bits >> at & 1 != 0).collect())
                .collect()
        } else {
            let across = self.differing_across_casts(open);
            vec![
                vec![false; open.len()],
                vec![true; open.len()],
                across.iter().map(|deep| !deep).collect(),
                across,
            ]
        };
        let mut choices: Vec<Depths> = patterns
            .iter()
            .map(|deep| {
                open.iter()
                    .copied()
                    .zip(deep.iter().map(|&deep| Depth::FREIA[usize::from(deep)]))
                    .collect()
            })
            .collect();
        choices.sort();
        choices.dedup();
        choices.retain(|depths| {
            depths
                .iter()
                .all(|(&class, &depth)| self.may_have_depth(class, depth))
        });
        choices
    }

    fn may_have_depth(&mut self, class: Id, depth: Depth) -> bool {
        let members: Vec<Id> = self
            .images
            .list
            .iter()
            .map(|image| image.shape[0])
            .filter(|&bits| self.representative(bits) == class)
            .collect();
        members.into_iter().all(|bits| {
            let matches = self.graph.equals(bits, depth.int().bits.into());
            self.settled(matches) != Some(false)
        })
    }

    fn differing_across_casts(&self, open: &[Id]) -> Vec<bool> {
        let mut deep = BTreeMap::<Id, bool>::new();
        for &(to, from) in &self.images.casts {
            let (to, from) = (self.depth_class(to), self.depth_class(from));
            let from_deep = deep
                .get(&from)
                .copied()
                .or(deep.get(&to).map(|deep| !deep))
                .unwrap_or(false);
            deep.insert(from, from_deep);
            deep.entry(to).or_insert(!from_deep);
        }
        open.iter()
            .map(|class| deep.get(class).copied().unwrap_or(false))
            .collect()
    }
}
