//! Which of a segment's images can be read afterwards, so that their pixels have to be stored.

use std::collections::{BTreeMap, BTreeSet};

use super::{Effect, Evaluator};
use crate::analysis::{AliasClass, ImageLiveness, StmtRange};
use crate::ir::Member;
use crate::region::Assignment;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use freia_graph::Span;
use freia_graph::{Id, Op};

impl Evaluator<'_> {
    /// The fate of each image that outlives the segment. `kept` are the assignments that it leaves,
    /// and `scalars` are all that it computes for them.
    pub(super) fn fates(
        &self,
        stretch: StmtRange,
        kept: &[&Assignment],
        returned: Option<&Symbolic>,
        scalars: &[Id],
    ) -> BTreeMap<usize, ImageLiveness> {
        let mut holders = BTreeMap::<usize, Vec<Option<AliasClass>>>::new();
        for (image, _) in self
            .images
            .list
            .iter()
            .enumerate()
            .filter(|(_, image)| image.place.is_external() && image.is_used())
        {
            holders.insert(image, vec![self.family_of(&self.images.list[image].place)]);
        }
        let held = kept
            .iter()
            .map(|store| (&store.value, Some(&store.place.root)))
            .chain(returned.map(|value| (value, None)));
        for (value, holder) in held {
            if let Symbolic::Address(
                Place {
                    root: Root::Created(image),
                    ..
                },
                _,
            ) = value
            {
                let family = if let Some(&Root::Variable(var)) = holder {
                    self.facts.family(var)
                } else {
                    None
                };
                holders.entry(*image).or_default().push(family);
            }
        }

        // The families whose old pixels this segment reads.
        let written = holders.keys().filter_map(|&image| self.final_pixels(image));
        let inputs = self
            .graph
            .needed_by(written.chain(scalars.iter().copied()))
            .into_iter()
            .filter_map(|id| match self.graph[id].op {
                Op::Input(image) => self.family_of(&self.images.list[image].place),
                _ => None,
            });
        let reread: BTreeSet<AliasClass> = inputs.collect();

        let fate = |image: usize, family: &Option<AliasClass>| match family
            .as_ref()
            .map(|family| (family, self.facts.fate(family, stretch)))
        {
            Some(_) if self.destroys(&self.images.list[image].place) => ImageLiveness::Discarded,
            // A call that fails writes nothing, so the next one would see the pixels of this run.
            Some((family, ImageLiveness::ReadAgain(looped)))
                if (!reread.contains(family) && self.guards_stay_true(looped))
                    || self.is_always_overwritten(image, family, looped) =>
            {
                ImageLiveness::Unread
            }
            Some((_, ImageLiveness::ReadAgain(_))) | None => ImageLiveness::Read,
            Some((_, fate)) => fate,
        };
        let worst = |(image, families): (usize, Vec<_>)| {
            (
                image,
                families
                    .iter()
                    .map(|family| fate(image, family))
                    .max()
                    .unwrap_or(ImageLiveness::Read),
            )
        };
        holders.into_iter().map(worst).collect()
    }

    /// What the segment has put in an image, unless it has destroyed it.
    pub(super) fn final_pixels(&self, image: usize) -> Option<Id> {
        let pixels = self.images.list[image].place.then(Projection::Pixels);
        match self.memory.cells.get(&pixels)?.value {
            Symbolic::Image(id) => Some(id),
            _ => None,
        }
    }

    fn destroys(&self, image: &Place) -> bool {
        self.effects.iter().any(|effect| match effect {
            Effect::Destroy(destruction) => {
                matches!(&destruction.image, Symbolic::Address(place, _) if place == image)
                    && self.graph.as_constant(destruction.when) == Some(1)
            }
            Effect::Print(_) => false,
        })
    }

    /// The place that the pointer to this object was read from.
    fn pointer_to(&self, place: &Place) -> Option<&Place> {
        match place.root {
            Root::Pointee { pointer, .. } => self.holder(pointer),
            _ => None,
        }
    }

    /// The place that a pointer entry is read from.
    fn holder(&self, pointer: usize) -> Option<&Place> {
        match &self.entry.entries[pointer] {
            LiveIn::Pointer(holder, _) => Some(holder),
            _ => None,
        }
    }

    fn family_of(&self, image: &Place) -> Option<AliasClass> {
        self.family_in(self.pointer_to(image)?)
    }

    fn family_in(&self, holder: &Place) -> Option<AliasClass> {
        if let Root::Variable(var) = holder.root {
            self.facts.family(var)
        } else {
            None
        }
    }

    /// Whether guards that hold once hold in every later iteration of a loop.
    fn guards_stay_true(&self, looped: Span) -> bool {
        self.are_invariant(self.guards.conditions.iter().copied(), looped)
    }

    /// Whether every later iteration of a loop writes an image before it can read it, whatever
    /// fails or turns out otherwise after that write.
    fn is_always_overwritten(&self, number: usize, family: &AliasClass, looped: Span) -> bool {
        let image = &self.images.list[number];
        let has_one_name = self.pointer_to(&image.place).is_some_and(|holder| {
            family.len() == 1 && holder.path.is_empty() && self.holds_the_same(holder, looped)
        });
        let is_input = |id| self.graph[id].op == Op::Input(number);
        let guards = &self.guards.conditions[..image.guards_of_first_write];
        has_one_name
            && !self.graph.ids().any(is_input)
            && self.are_invariant(guards.iter().copied(), looped)
    }

    fn are_invariant(&self, scalars: impl Iterator<Item = Id>, looped: Span) -> bool {
        let needed = self.graph.needed_by(scalars);
        needed.into_iter().all(|id| match self.graph[id].op {
            Op::Param(number) => self.is_invariant(&self.entry.entries[number], looped),
            _ => true,
        })
    }

    fn is_invariant(&self, entry: &LiveIn, looped: Span) -> bool {
        match entry {
            LiveIn::Int(place, _) | LiveIn::Real(place, _) | LiveIn::Pointer(place, _) => {
                self.holds_the_same(place, looped)
            }
            &LiveIn::NonNull(pointer) => self.holder(pointer).is_some_and(|holder| {
                self.holds_the_same(holder, looped) || self.holds_like_images(holder, looped)
            }),
            LiveIn::Same(..) | LiveIn::Apart(..) | LiveIn::InBounds(_) => false,
        }
    }

    fn holds_the_same(&self, place: &Place, looped: Span) -> bool {
        match (&place.root, &place.path[..]) {
            (&Root::Variable(var), _) => {
                self.facts.is_invariant(var, looped) && self.are_invariant(place.indices(), looped)
            }
            (_, [_, Projection::Member(Member::Header(_))]) => self
                .pointer_to(place)
                .is_some_and(|holder| self.holds_like_images(holder, looped)),
            _ => false,
        }
    }

    fn holds_like_images(&self, holder: &Place, looped: Span) -> bool {
        let function = self.frames[0].function;
        self.family_in(holder).is_some_and(|family| {
            self.holds_the_same(holder, looped)
                || self.facts.is_interchangeable(&family, function, looped)
        })
    }
}
