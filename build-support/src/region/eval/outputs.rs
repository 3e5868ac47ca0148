//! What a segment has to leave behind: the variables that are live, and the images that can be read.

use std::collections::{BTreeMap, BTreeSet};

use super::{Effect, Evaluator, Outcome};
use crate::analysis::{Family, Fate, Stretch};
use crate::graph::{Id, Op};
use crate::ir::{Member, Ty, VarId};
use crate::region::place::{Entry, Place, Root, Step, Value};
use crate::region::{Assignment, Reason, limits};
use crate::span::Span;

impl Evaluator<'_> {
    /// The live objects from before the segment, in the order of their last writes.
    pub(super) fn external_stores(&mut self, stretch: Stretch) -> Vec<Assignment> {
        let live = |place: &Place| match place.root {
            _ if place.path.last() == Some(&Step::Pixels) => false,
            Root::Variable(var) => self.facts.is_live_after(var, stretch),
            _ => place.is_external(),
        };
        let mut cells: Vec<_> = self
            .memory
            .cells
            .iter()
            .filter(|(place, _)| live(place))
            .collect();
        cells.sort_by_key(|(_, cell)| cell.order);
        cells
            .into_iter()
            .map(|(place, cell)| Assignment {
                place: place.clone(),
                value: cell.value.clone(),
                when: cell.when,
            })
            .collect()
    }

    /// The live variables that the segment declares.
    pub(super) fn declared_stores(&mut self, stretch: Stretch) -> Outcome<Vec<Assignment>> {
        let in_scope = |var: VarId| {
            self.program[var]
                .scopes
                .iter()
                .any(|scope| scope.end > stretch.span.end)
        };
        let locals = self.frames[0]
            .locals
            .iter()
            .map(|(&var, &local)| (var, local));
        let live: BTreeMap<VarId, usize> = locals
            .filter(|&(var, _)| in_scope(var) && self.facts.is_live_after(var, stretch))
            .collect();
        let (mut stores, when) = (Vec::new(), self.graph.truth(true));
        for (var, local) in live {
            let variable = &self.program[var];
            self.at = Span {
                start: variable.scopes[0].start - 1,
                end: variable.scopes[0].start,
            };
            let outlives = self.refusal(Reason::OutlivesRegion(variable.name.clone()));
            let mut parts = Vec::new();
            if variable.init.is_some() {
                let Some(paths) = self
                    .scalar_paths(&variable.ty)
                    .filter(|_| !variable.read_only)
                else {
                    return Err(outlives);
                };
                for path in paths {
                    let (place, ty) = self
                        .part(Root::Local(local), &variable.ty, &path)
                        .expect("the path is the type's own");
                    parts.push((self.current(&place, &ty)?, place.path));
                }
            } else {
                let cells = self
                    .memory
                    .cells
                    .range(Place::whole(Root::Local(local))..Place::whole(Root::Local(local + 1)));
                parts.extend(cells.map(|(place, cell)| (cell.value.clone(), place.path.clone())));
            }
            if parts.len() > limits::SCALARS
                || parts
                    .iter()
                    .any(|(value, _)| self.check_spellable(value).is_err())
            {
                return Err(outlives);
            }
            stores.extend(parts.into_iter().map(|(value, path)| Assignment {
                place: Place {
                    root: Root::Variable(var),
                    path,
                },
                value,
                when,
            }));
        }
        Ok(stores)
    }

    /// The paths of all scalars in a type, if they are all that it holds and not too many.
    fn scalar_paths(&self, ty: &Ty) -> Option<Vec<Vec<usize>>> {
        if ty.is_scalar() {
            return Some(vec![vec![]]);
        }
        let mut paths = Vec::new();
        for (number, part) in (0..)
            .map_while(|number| self.program.part_type(ty, number))
            .enumerate()
        {
            paths.extend(
                self.scalar_paths(part)?
                    .into_iter()
                    .map(|path| [vec![number], path].concat()),
            );
            if paths.len() > limits::SCALARS {
                return None;
            }
        }
        (!paths.is_empty()).then_some(paths)
    }

    /// Checks that inserted code can produce a value.
    pub(super) fn check_spellable(&mut self, value: &Value) -> Outcome<()> {
        match value {
            Value::Address(
                Place {
                    root: Root::Created(_),
                    path,
                },
                _,
            ) if path.is_empty() => Ok(()),
            Value::Address(
                Place {
                    root: Root::Local(local),
                    ..
                },
                _,
            ) => {
                let variable = &self.program[self.memory.locals[*local].var];
                self.at = variable.scopes.first().map_or(self.at, |scope| Span {
                    start: scope.start - 1,
                    end: scope.start,
                });
                self.refuse(Reason::OutlivesRegion(variable.name.clone()))
            }
            Value::Address(place, _) => self.check_nameable(place),
            Value::Real(id) if !matches!(self.graph[*id].op, Op::Param(_)) => {
                self.check_rounded(*id)
            }
            Value::Parts(_) | Value::Function(_) => self.refuse(Reason::UnsupportedType),
            Value::Unknown => self.refuse(Reason::LoopCarried),
            _ => Ok(()),
        }
    }

    /// The fate of each image that outlives the segment. `kept` are the assignments that it leaves,
    /// and `scalars` are all that it computes for them.
    pub(super) fn fates(
        &self,
        stretch: Stretch,
        kept: &[&Assignment],
        returned: Option<&Value>,
        scalars: &[Id],
    ) -> BTreeMap<usize, Fate> {
        let mut holders = BTreeMap::<usize, Vec<Option<Family>>>::new();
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
            if let Value::Address(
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
        let reread: BTreeSet<Family> = inputs.collect();

        let fate = |image: usize, family: &Option<Family>| match family
            .as_ref()
            .map(|family| (family, self.facts.fate(family, stretch)))
        {
            Some(_) if self.destroys(&self.images.list[image].place) => Fate::Discarded,
            // A call that fails writes nothing, so the next one would see the pixels of this run.
            Some((family, Fate::ReadAgain(looped)))
                if !reread.contains(family) && self.guards_stay_true(looped) =>
            {
                Fate::Unread
            }
            Some((_, Fate::ReadAgain(_))) | None => Fate::Read,
            Some((_, fate)) => fate,
        };
        let worst = |(image, families): (usize, Vec<_>)| {
            (
                image,
                families
                    .iter()
                    .map(|family| fate(image, family))
                    .max()
                    .unwrap_or(Fate::Read),
            )
        };
        holders.into_iter().map(worst).collect()
    }

    /// What the segment has put in an image, unless it has destroyed it.
    pub(super) fn final_pixels(&self, image: usize) -> Option<Id> {
        match self
            .memory
            .cells
            .get(&self.images.list[image].place.then(Step::Pixels))?
            .value
        {
            Value::Image(id) => Some(id),
            _ => None,
        }
    }

    fn destroys(&self, image: &Place) -> bool {
        self.effects.iter().any(|effect| match effect {
            Effect::Destroy(destruction) => {
                matches!(&destruction.image, Value::Address(place, _) if place == image)
                    && self.graph.as_constant(destruction.when) == Some(1)
            }
            Effect::Print(_) => false,
        })
    }

    /// The place that the pointer to this object was read from.
    fn pointer_to(&self, place: &Place) -> Option<&Place> {
        let Root::Entry { pointer, .. } = place.root else {
            return None;
        };
        if let Entry::Pointer(holder, _) = &self.entry.entries[pointer] {
            Some(holder)
        } else {
            None
        }
    }

    fn family_of(&self, image: &Place) -> Option<Family> {
        self.family_in(self.pointer_to(image)?)
    }

    fn family_in(&self, holder: &Place) -> Option<Family> {
        if let Root::Variable(var) = holder.root {
            self.facts.family(var)
        } else {
            None
        }
    }

    /// Whether guards that hold once hold in every later iteration of a loop.
    fn guards_stay_true(&self, looped: Span) -> bool {
        self.are_invariant(self.entry.guards.iter().copied(), looped)
    }

    fn are_invariant(&self, scalars: impl Iterator<Item = Id>, looped: Span) -> bool {
        self.graph.needed_by(scalars).into_iter().all(|id| {
            let Op::Param(number) = self.graph[id].op else { return true };
            match &self.entry.entries[number] {
                Entry::Int(place, _) | Entry::Real(place, _) | Entry::Pointer(place, _) => self.holds_the_same(place, looped),
                Entry::NonNull(pointer) => matches!(&self.entry.entries[*pointer], Entry::Pointer(holder, _) if self.holds_the_same(holder, looped) || self.holds_like_images(holder, looped)),
                Entry::Same(..) | Entry::Apart(..) | Entry::InBounds(_) => false,
            }
        })
    }

    fn holds_the_same(&self, place: &Place, looped: Span) -> bool {
        match (&place.root, &place.path[..]) {
            (&Root::Variable(var), _) => {
                self.facts.is_invariant(var, looped) && self.are_invariant(place.indices(), looped)
            }
            (_, [_, Step::Member(Member::Header(_))]) => self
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
