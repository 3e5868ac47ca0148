//! Turns the state after a segment's last statement into a helper and the code around its call.

use std::collections::{BTreeMap, BTreeSet};

use super::depths::Depths;
use super::{Effect, Evaluator, Leave, Outcome, Stop};
use crate::analysis::{Fate, Stretch};
use crate::graph::{Depth, Extent, Graph, Id, ImageType, Int, Node, Op, Store, Type};
use crate::region::place::{Place, Root, Step, Value};
use crate::region::{
    Assignment, Creation, DepthOf, Exit, Helper, Reason, Refusal, Variant, Version, Watched, Work,
};
use crate::span::Span;

/// The helper's parameters, as the evaluator's images and scalars.
struct Parameters {
    images: Vec<usize>,
    scalars: Vec<Id>,
}

impl Evaluator<'_> {
    pub(in crate::region) fn finish(mut self, span: Span) -> Result<Version, Refusal> {
        self.at = span;
        let work = self
            .has_computed()
            .then(|| self.work(span))
            .transpose()
            .map_err(|stop| match stop {
                Stop::Refused(refusal) => refusal,
                Stop::Split(_) => Refusal {
                    reason: Reason::TooManyPaths,
                    at: span,
                },
            })?;
        Ok(Version {
            scalars: self.graph,
            entries: self.entry.entries,
            guards: self.entry.guards,
            work,
        })
    }

    fn work(&mut self, span: Span) -> Outcome<Work> {
        let mut exit = match self.control().leaving.keys().next() {
            None => Exit::FallThrough,
            Some(Leave::Jump(jump)) => Exit::Jump(jump.clone()),
            Some(Leave::Return) => Exit::Return(self.control().result.clone()),
        };
        if let Exit::Return(Some(value)) = &mut exit {
            self.allocate(value)?;
        }
        let returned = if let Exit::Return(value) = &exit {
            value.as_ref()
        } else {
            None
        };
        let stretch = Stretch {
            function: self.frames[0].function,
            span,
            returns: matches!(exit, Exit::Return(_)),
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
            if let Value::Int(id) | Value::Real(id) = value {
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
                .filter(|_| fates[&image] == Fate::Read)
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
        Ok(Work {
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

    fn creations(&mut self, fates: &BTreeMap<usize, Fate>) -> Vec<Creation> {
        let one = self.graph.constant(Int::U32, 1);
        let mut creations = Vec::new();
        for (&number, &fate) in fates {
            let image = &self.images.list[number];
            let destroyed = self
                .memory
                .cells
                .get(&image.place.then(Step::Pixels))
                .is_some_and(|cell| cell.value == Value::Unknown);
            if matches!(image.place.root, Root::Created(_)) && !destroyed {
                // One pixel is enough for an image that is only ever destroyed.
                let shape = if fate == Fate::Discarded {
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
            Some((&Step::Index(index), array)) => (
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
        runs.map(|run| Watched {
            first: run[0].1.clone(),
            count: run.len(),
            written: run.iter().any(|place| place.2),
        })
        .collect()
    }

    fn helper(&mut self, parameters: &mut Parameters) -> Outcome<Helper> {
        let typed = self
            .graph
            .needed_by(self.graph.roots())
            .into_iter()
            .filter_map(|id| self.graph[id].ty.image());
        let shaped: BTreeSet<usize> = typed
            .map(|ty| ty.extent.0)
            .chain(parameters.images.iter().copied())
            .collect();
        let size = |image: usize| {
            self.images.list[image].shape[1..]
                .iter()
                .map(|&side| self.representative(side))
                .collect::<Vec<_>>()
        };
        let extent = |&image: &usize| {
            Some((
                image,
                Extent(
                    parameters
                        .images
                        .iter()
                        .position(|&other| size(other) == size(image))?,
                ),
            ))
        };
        let extents: BTreeMap<usize, Extent> = shaped
            .iter()
            .map(extent)
            .collect::<Option<_>>()
            .ok_or_else(|| self.refusal(Reason::NoSizedImage))?;

        let mut open = BTreeMap::<Id, DepthOf>::new();
        for class in shaped.iter().map(|&image| self.depth_class(image)) {
            match self.graph.as_constant(class) {
                Some(bits) if Depth::from_bits(bits).is_none() => {
                    return self.refuse(Reason::AlwaysFails);
                }
                Some(_) => {}
                None => drop(
                    open.entry(class)
                        .or_insert_with(|| self.depth_source(class, parameters)),
                ),
            }
        }
        let choices = self.depth_choices(&open.keys().copied().collect::<Vec<_>>());
        if choices.is_empty() {
            return self.refuse(Reason::AlwaysFails);
        }
        let variant = |depths: &Depths| Variant {
            depths: depths
                .iter()
                .map(|(class, &depth)| (open[class], depth))
                .collect(),
            graph: self.typed_graph(parameters, &extents, depths),
        };

        // Two images may be one only if neither is read after the other is written.
        let images: Vec<_> = parameters
            .images
            .iter()
            .map(|&image| &self.images.list[image])
            .collect();
        let clash = |one: usize, other: usize| {
            images[one].first_write.is_some_and(|write| {
                images[other].first_write.is_some() || images[other].last_read > Some(write)
            })
        };
        let external: Vec<usize> = (0..images.len())
            .filter(|&at| images[at].place.is_external())
            .collect();
        let pairs = external.iter().flat_map(|&one| {
            external
                .iter()
                .filter(move |&&other| one < other)
                .map(move |&other| (one, other))
        });
        Ok(Helper {
            written: images
                .iter()
                .map(|image| image.first_write.is_some())
                .collect(),
            apart: pairs
                .filter(|&(one, other)| clash(one, other) || clash(other, one))
                .collect(),
            variants: choices.iter().map(variant).collect(),
            operations: self.tally.operations,
            pays: self.tally.operations > 1 || self.tally.repeats,
        })
    }

    /// Where the helper reads the depth of a class. That may take one more parameter.
    fn depth_source(&self, class: Id, parameters: &mut Parameters) -> DepthOf {
        if let Some(at) = parameters
            .images
            .iter()
            .position(|&image| self.depth_class(image) == class)
        {
            return DepthOf::Image(at);
        }
        if !parameters.scalars.contains(&class) {
            parameters.scalars.push(class);
        }
        DepthOf::Argument(
            parameters
                .scalars
                .iter()
                .position(|&scalar| scalar == class)
                .expect("it was just added"),
        )
    }

    /// The helper's graph in terms of its own parameters, for one choice of depths.
    fn typed_graph(
        &self,
        parameters: &Parameters,
        extents: &BTreeMap<usize, Extent>,
        depths: &Depths,
    ) -> Graph {
        let entries: BTreeMap<Op, Id> = self
            .graph
            .ids()
            .filter(|&id| matches!(self.graph[id].op, Op::Param(_)))
            .map(|id| (self.graph[id].op, id))
            .collect();
        let value_of = |id: Id| {
            self.known_constant(id).or(depths
                .get(&self.representative(id))
                .map(|depth| depth.int().bits.into()))
        };
        self.graph.rebuild(|graph, node| {
            let ty = node.ty.image().map_or(node.ty, |ty| {
                let bits = value_of(self.images.list[ty.extent.0].shape[0]);
                Type::Image(ImageType {
                    depth: bits
                        .and_then(Depth::from_bits)
                        .expect("every class has a depth"),
                    extent: extents[&ty.extent.0],
                })
            });
            let op = match node.op {
                Op::Input(image) => Op::Input(
                    parameters
                        .images
                        .iter()
                        .position(|&other| other == image)
                        .expect("an image that is read is a parameter"),
                ),
                Op::Param(_) => match value_of(entries[&node.op]) {
                    Some(value) => Op::Const(value),
                    None => Op::Param(
                        parameters
                            .scalars
                            .iter()
                            .position(|&scalar| scalar == entries[&node.op])
                            .expect("a free scalar is a parameter"),
                    ),
                },
                op => op,
            };
            graph.keep(Node { op, ty, ..node })
        })
    }
}
