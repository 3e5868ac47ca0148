//! Turns the state after a segment's last statement into a helper and the code around its call.

use std::collections::{BTreeMap, BTreeSet};

use super::helper::Parameters;
use super::{Effect, Evaluator, Leave, Outcome, Stop};
use crate::analysis::{ImageLiveness, StmtRange};
use crate::region::place::{Place, Projection, Root, Symbolic};
use crate::region::{
    Assignment, Creation, FusedWork, Reason, Refusal, SegmentExit, SegmentVersion, Watched,
};
use freia_graph::Span;
use freia_graph::{Id, Int, Op, Store};

impl Evaluator<'_> {
    pub(in crate::region) fn finish(mut self, span: Span) -> Result<SegmentVersion, Refusal> {
        self.at = span;
        let work = self
            .has_computed()
            .then(|| self.work(span))
            .transpose()
            .map_err(|stop| match stop {
                Stop::Refused(refusal) => refusal,
                Stop::Split(_) => Reason::TooManyPaths.at(span),
            })?;
        Ok(SegmentVersion {
            scalars: self.graph,
            live_ins: self.entry.entries,
            guards: self.guards.conditions,
            folded: self.constants.folded,
            work,
        })
    }

    fn work(&mut self, span: Span) -> Outcome<FusedWork> {
        let mut exit = match self.control().leaving.keys().next() {
            None => SegmentExit::FallThrough,
            Some(Leave::Jump(jump)) => SegmentExit::Jump(jump.clone()),
            Some(Leave::Return) => SegmentExit::Return(self.control().result.clone()),
        };
        if let SegmentExit::Return(Some(value)) = &mut exit {
            self.allocate(value)?;
        }
        let returned = if let SegmentExit::Return(value) = &exit {
            value.as_ref()
        } else {
            None
        };
        let stretch = StmtRange {
            function: self.frames[0].function,
            span,
            returns: matches!(exit, SegmentExit::Return(_)),
        };
        let mut stores = self.external_stores(stretch);
        stores
            .iter()
            .map(|store| &store.value)
            .chain(returned)
            .try_for_each(|value| self.check_spellable(value))?;
        let mut declared = self.declared_stores(stretch)?;
        self.at = span;
        for store in stores.iter_mut().chain(&mut declared) {
            self.allocate(&mut store.value)?;
        }

        let (mut prints, mut destructions) = (Vec::new(), Vec::new());
        for effect in self.effects.iter().cloned() {
            match effect {
                Effect::Print(print) => prints.push(print),
                Effect::Destroy(destruction) => destructions.push(destruction),
            }
        }
        let kept: Vec<&Assignment> = stores.iter().chain(&declared).collect();
        let values = kept
            .iter()
            .map(|store| &store.value)
            .chain(prints.iter().flat_map(|print| &print.args))
            .chain(returned);
        let numbers = values.filter_map(|value| {
            if let Symbolic::Int(id) | Symbolic::Real(id) = value {
                Some(*id)
            } else {
                None
            }
        });
        let predicates = kept
            .iter()
            .map(|store| store.when)
            .chain(prints.iter().map(|print| print.when))
            .chain(destructions.iter().map(|gone| gone.when));
        let needed: BTreeSet<Id> = numbers.chain(predicates).collect();
        let results: Vec<Id> = needed
            .into_iter()
            .filter(|&id| !self.is_early(id))
            .collect();

        let fates = self.fates(stretch, &kept, returned, &results);
        let creations = self.creations(&fates);
        let stored = |image: usize| {
            self.final_pixels(image)
                .filter(|_| fates[&image] == ImageLiveness::Read)
        };
        let images: Vec<usize> = fates
            .keys()
            .copied()
            .filter(|&image| self.images.list[image].place.is_external() || stored(image).is_some())
            .collect();
        let image_stores = images.iter().enumerate().filter_map(|(at, &image)| {
            Some(Store {
                image: at,
                value: stored(image)?,
            })
        });
        (self.graph.stores, self.graph.results) = (image_stores.collect(), results.clone());
        self.check_open_loops_run()?;

        let free = self
            .graph
            .needed_by(self.graph.roots())
            .into_iter()
            .filter(|&id| matches!(self.graph[id].op, Op::Param(_)));
        let mut parameters = Parameters {
            images,
            scalars: free
                .filter(|&id| self.known_constant(id).is_none())
                .collect(),
        };
        let helper = self.helper(&mut parameters)?;
        let images = parameters
            .images
            .iter()
            .map(|&image| self.images.list[image].place.clone())
            .collect();
        Ok(FusedWork {
            creations,
            helper,
            images,
            arguments: parameters.scalars,
            watched: self.watched(),
            results,
            prints,
            stores,
            destructions,
            declared,
            exit,
        })
    }

    fn creations(&mut self, fates: &BTreeMap<usize, ImageLiveness>) -> Vec<Creation> {
        let one = self.graph.constant(Int::U32, 1);
        let mut creations = Vec::new();
        for (&number, &fate) in fates {
            let image = &self.images.list[number];
            if matches!(image.place.root, Root::Created(_)) && !self.is_destroyed(number) {
                // One pixel is enough for an image that is only ever destroyed.
                let shape = if fate == ImageLiveness::Discarded {
                    [image.shape[0], one, one]
                } else {
                    image.shape
                };
                creations.push(Creation {
                    image: number,
                    shape,
                });
            }
        }
        creations
    }

    /// The watched places, with neighbouring elements joined.
    fn watched(&self) -> Vec<Watched> {
        let split = |place: &Place| match place.path.split_last() {
            Some((&Projection::Index(index), array)) => (
                place.root.clone(),
                array.to_vec(),
                self.graph.as_constant(index),
            ),
            _ => (place.root.clone(), place.path.clone(), None),
        };
        let mut places: Vec<_> = self
            .memory
            .watched
            .iter()
            .map(|(place, &written)| (split(place), place, written))
            .collect();
        places.sort();
        let runs = places.chunk_by(|(one, ..), (next, ..)| {
            (&one.0, &one.1) == (&next.0, &next.1)
                && one.2.is_some_and(|index| next.2 == Some(index + 1))
        });
        let objects = runs.map(|run| Watched {
            first: run[0].1.clone(),
            count: Some(run.len()),
            written: run.iter().any(|place| place.2),
        });
        let texts = self.memory.texts.iter().map(|first| Watched {
            first: first.clone(),
            count: None,
            written: false,
        });
        objects.chain(texts).collect()
    }
}
