//! Turns the state after a segment's last statement into a helper and the code around its call.

mod depths;
mod helper;
mod liveness;
mod outputs;

use std::collections::{BTreeMap, BTreeSet};

use super::stack::Transfer;
use super::{EvalResult, Evaluator, Stop};
use crate::analysis::{ImageLiveness, StmtRange};
use crate::region::place::{Root, Symbolic};
use crate::region::{
    Assignment, Creation, FusedWork, Reason, Refusal, SegmentExit, SegmentVersion,
};
use freia_graph::{Id, Int, Op, Span, Store};
use helper::HelperParameters;
use liveness::PixelLiveness;

impl Evaluator<'_> {
    pub(in crate::region) fn finish(mut self, span: Span) -> Result<SegmentVersion, Refusal> {
        self.path.at = span;
        let work = match self
            .has_computed()
            .then(|| self.fused_work(span))
            .transpose()
        {
            Ok(work) => work,
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(Stop::Fork(_)) => return Err(Reason::TooManyPaths.at(span)),
        };
        let (live_ins, folded) = self.memory.live_ins.into_parts();
        Ok(SegmentVersion {
            guards: self.path.guards().conditions().to_vec(),
            scalars: self.path.graph,
            live_ins,
            folded,
            formats: self.images.into_formats(),
            work,
        })
    }

    fn fused_work(&mut self, span: Span) -> EvalResult<FusedWork> {
        let (path, memory, images) = (&mut self.path, &mut self.memory, &mut self.images);
        let mut exit = match self.stack.pending().keys().next() {
            None => SegmentExit::FallThrough,
            Some(Transfer::Jump(jump)) => SegmentExit::Jump(jump.clone()),
            Some(Transfer::Return) => SegmentExit::Return(self.stack.result().cloned()),
        };
        let range = StmtRange {
            function: path.scope.function,
            span,
            returns: matches!(exit, SegmentExit::Return(_)),
        };
        let returned = match &mut exit {
            SegmentExit::Return(Some(value)) => {
                images.materialize(path, memory, value)?;
                Some(&*value)
            }
            _ => None,
        };
        let mut stores = outputs::external_stores(path, memory, range);
        for value in stores.iter().map(|store| &store.value).chain(returned) {
            outputs::check_spellable(path, value)?;
        }
        let mut declared = outputs::declared_stores(path, memory, &self.stack, range)?;
        path.at = span;
        for store in stores.iter_mut().chain(&mut declared) {
            images.materialize(path, memory, &mut store.value)?;
        }

        let assignments = Vec::from_iter(stores.iter().chain(&declared));
        let results = self.results(&assignments, returned);
        let liveness = PixelLiveness {
            path: &self.path,
            memory: &self.memory,
            images: &self.images,
            effects: &self.effects,
        };
        let liveness = liveness.after(range, &assignments, returned, &results);
        let creations = self.creations(&liveness);
        let mut parameters = self.set_roots(&liveness, &results);
        self.check_spared_images()?;
        self.effects.check_endless_loops_run(&self.path.graph)?;
        let helper = helper::build(&mut self.path, &self.images, self.count, &mut parameters)?;
        let places = (parameters.images.iter()).map(|&image| self.images[image].place.clone());
        Ok(FusedWork {
            library: self.images.library(),
            creations,
            helper,
            images: places.collect(),
            tables: self.tables.clone(),
            arguments: parameters.scalars,
            watched: self.memory.aliasing.watched(&self.path.graph),
            results,
            prints: self.effects.prints().to_vec(),
            stores,
            destructions: self.effects.destructions().to_vec(),
            declared,
            exit,
        })
    }

    /// The scalars that the code after the helper needs, and that only the helper can compute.
    fn results(&mut self, assignments: &[&Assignment], returned: Option<&Symbolic>) -> Vec<Id> {
        let prints = self.effects.prints();
        let values = (assignments.iter().map(|store| &store.value))
            .chain(prints.iter().flat_map(|print| &print.args))
            .chain(returned.into_iter().flat_map(Symbolic::leaves));
        let numbers = values.filter_map(|value| match *value {
            Symbolic::Int(id) | Symbolic::Real(id) => Some(id),
            _ => None,
        });
        let predicates = (assignments.iter().map(|store| store.when))
            .chain(prints.iter().map(|print| print.when))
            .chain(self.effects.destructions().iter().map(|it| it.when));
        let mut needed = Vec::from_iter(BTreeSet::from_iter(numbers.chain(predicates)));
        needed.retain(|&id| !self.path.is_known_on_entry(id));
        needed
    }

    /// The images that the segment creates and that outlive it.
    fn creations(&mut self, liveness: &BTreeMap<usize, ImageLiveness>) -> Vec<Creation> {
        let one = self.path.graph.constant(Int::U32, 1);
        let mut creations = Vec::new();
        for (&image, &liveness) in liveness {
            let tracked = &self.images[image];
            if matches!(tracked.place.root, Root::Created(_))
                && !self.images.is_destroyed(&self.memory, image)
            {
                let shape = match liveness {
                    // One pixel is enough for an image that is only ever destroyed.
                    ImageLiveness::Dead => [tracked.depth(), one, one],
                    _ => tracked.shape,
                };
                creations.push(Creation { image, shape });
            }
        }
        creations
    }

    /// Sets the graph's stores and results, and gives the parameters that those need.
    fn set_roots(
        &mut self,
        liveness: &BTreeMap<usize, ImageLiveness>,
        results: &[Id],
    ) -> HelperParameters {
        let stored = |image: usize| {
            let pixels = self.images.written_pixels(&self.memory, image);
            pixels.filter(|_| liveness[&image] == ImageLiveness::Live)
        };
        let mut images = Vec::from_iter(liveness.keys().copied());
        images.retain(|&image| self.images[image].place.is_external() || stored(image).is_some());
        let store = |(at, &image)| stored(image).map(|value| Store { image: at, value });
        self.path.graph.stores = images.iter().enumerate().filter_map(store).collect();
        self.path.graph.results = results.to_vec();

        let graph = &self.path.graph;
        let mut scalars = graph.needed_by(graph.roots());
        scalars.retain(|&id| {
            matches!(graph[id].op, Op::Param(_)) && self.path.known_constant(id).is_none()
        });
        HelperParameters { images, scalars }
    }
}
