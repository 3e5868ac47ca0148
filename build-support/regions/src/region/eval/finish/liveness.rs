//! Which of a segment's images can be read afterwards, so that their pixels have to be stored.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::{AliasClass, ImageLiveness, StmtRange};
use crate::ir::Member;
use crate::region::Assignment;
use crate::region::eval::effects::Effects;
use crate::region::eval::images::Images;
use crate::region::eval::memory::Memory;
use crate::region::eval::path::PathState;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use freia_graph::{Id, Op, Span};

pub(super) struct PixelLiveness<'e, 'a> {
    pub path: &'e PathState<'a>,
    pub memory: &'e Memory,
    pub images: &'e Images,
    pub effects: &'e Effects,
}

impl PixelLiveness<'_, '_> {
    /// The liveness of each image that outlives the segment, given the assignments that the segment
    /// leaves, the value that it returns, and the scalars that its helper computes.
    pub fn after(
        &self,
        range: StmtRange,
        assignments: &[&Assignment],
        returned: Option<&Symbolic>,
        results: &[Id],
    ) -> BTreeMap<usize, ImageLiveness> {
        // For each image, the variables that point at it. `None` is a pointer that is not tracked.
        let mut owners = BTreeMap::<usize, Vec<Option<AliasClass>>>::new();
        for (number, image) in self.images.iter().enumerate() {
            if image.place.is_external() && image.is_used() {
                owners.insert(number, vec![self.class_of_image(number)]);
            }
        }
        let assigned = assignments.iter().map(|it| (&it.value, Some(&it.place)));
        let returned = returned.into_iter().flat_map(Symbolic::leaves);
        for (value, owner) in assigned.chain(returned.map(|value| (value, None))) {
            if let Symbolic::Address(place, _) = value
                && let Root::Created(image) = place.root
            {
                let class = owner.and_then(|owner| self.class_of(owner));
                owners.entry(image).or_default().push(class);
            }
        }

        // The classes whose old pixels this segment reads.
        let graph = &self.path.graph;
        let written = (owners.keys()).filter_map(|&it| self.images.written_pixels(self.memory, it));
        let needed = graph.needed_by(written.chain(results.iter().copied()));
        let read = BTreeSet::from_iter(needed.into_iter().filter_map(|id| match graph[id].op {
            Op::Input(image) => self.class_of_image(image),
            _ => None,
        }));

        let guards = self.path.guards().conditions();
        let through = |image: usize, class: &Option<AliasClass>| {
            let Some(class) = class else {
                return ImageLiveness::Live;
            };
            match self.path.scope.facts.image_liveness(class, range) {
                _ if (self.effects).always_destroys(graph, &self.images[image].place) => {
                    ImageLiveness::Dead
                }
                // If a guard failed in a later iteration, a call might fail and write nothing. The
                // next call would then read the pixels of this iteration.
                ImageLiveness::LoopCarried(looped)
                    if ((!read.contains(class) && self.are_invariant(guards, looped))
                        || self.is_always_overwritten(image, class, looped))
                        && !self.path.scope.facts.may_skip_a_call(range) =>
                {
                    ImageLiveness::HeaderOnly
                }
                ImageLiveness::LoopCarried(_) => ImageLiveness::Live,
                liveness => liveness,
            }
        };
        let most_live = |(image, classes): (usize, Vec<_>)| {
            let most = classes.iter().map(|class| through(image, class)).max();
            match most.unwrap_or(ImageLiveness::Live) {
                ImageLiveness::Live if self.is_store_dead(image, range) => {
                    (image, ImageLiveness::HeaderOnly)
                }
                most => (image, most),
            }
        };
        owners.into_iter().map(most_live).collect()
    }

    /// Asks the analysis of the whole program, which also knows images that are in no local variable.
    fn is_store_dead(&self, image: usize, range: StmtRange) -> bool {
        let (scope, image) = (self.path.scope, &self.images[image]);
        image.place.is_external() && image.first_write.is_some() && {
            let locations = self.memory.live_ins.locations(scope, &image.place);
            scope.facts.is_store_dead(range, locations)
        }
    }

    fn class_of_image(&self, image: usize) -> Option<AliasClass> {
        self.class_of(self.memory.live_ins.pointer_to(&self.images[image].place)?)
    }

    fn class_of(&self, pointer: &Place) -> Option<AliasClass> {
        match pointer.root {
            Root::Variable(var) => self.path.scope.facts.alias_class(var),
            _ => None,
        }
    }

    /// Whether every later iteration of a loop writes an image before it can read it, whatever
    /// fails or turns out otherwise after that write.
    fn is_always_overwritten(&self, number: usize, class: &AliasClass, looped: Span) -> bool {
        let (image, graph) = (&self.images[number], &self.path.graph);
        let has_one_name = (self.memory.live_ins.pointer_to(&image.place)).is_some_and(|pointer| {
            class.len() == 1 && pointer.path.is_empty() && self.is_place_invariant(pointer, looped)
        });
        let guards = &self.path.guards().conditions()[..image.guards_of_first_write];
        has_one_name
            && !graph.ids().any(|id| graph[id].op == Op::Input(number))
            && self.are_invariant(guards, looped)
    }

    /// Whether some scalars are the same in every iteration of a loop around the segment.
    fn are_invariant(&self, scalars: &[Id], looped: Span) -> bool {
        let graph = &self.path.graph;
        let needed = graph.needed_by(scalars.iter().copied());
        needed.into_iter().all(|id| match graph[id].op {
            Op::Param(number) => {
                self.is_live_in_invariant(self.memory.live_ins.get(number), looped)
            }
            _ => true,
        })
    }

    fn is_live_in_invariant(&self, live_in: &LiveIn, looped: Span) -> bool {
        match live_in {
            LiveIn::Int(place, _) | LiveIn::Real(place, _) | LiveIn::Pointer(place, _) => {
                self.is_place_invariant(place, looped)
            }
            &LiveIn::NonNull(number) => self.memory.live_ins.source_of(number).is_some_and(|it| {
                self.is_place_invariant(it, looped) || self.has_invariant_shape(it, looped)
            }),
            LiveIn::Same(..) | LiveIn::Apart(..) | LiveIn::InBounds(_) | LiveIn::Glue(_) => false,
        }
    }

    fn is_place_invariant(&self, place: &Place, looped: Span) -> bool {
        match (&place.root, &place.path[..]) {
            (&Root::Variable(var), _) => {
                self.path.scope.facts.is_invariant(var, looped)
                    && self.are_invariant(&Vec::from_iter(place.indices()), looped)
            }
            (_, [_, Projection::Member(Member::Header(_))]) => (self.memory.live_ins)
                .pointer_to(place)
                .is_some_and(|pointer| self.has_invariant_shape(pointer, looped)),
            _ => false,
        }
    }

    /// Whether a pointer leads to an image of the same shape in every iteration.
    fn has_invariant_shape(&self, pointer: &Place, looped: Span) -> bool {
        let scope = self.path.scope;
        self.class_of(pointer).is_some_and(|class| {
            self.is_place_invariant(pointer, looped)
                || scope
                    .facts
                    .is_interchangeable(&class, scope.function, looped)
        })
    }
}
