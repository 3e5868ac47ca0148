//! Code that runs at each pixel: a closure of a map, or the body of a loop over pixels.
//!
//! It is evaluated once, as any other code is, on scalars that stand for the current pixel's
//! channels. What it leaves in pixels and adds to sums is then [lifted](super::lift) to planes. Any
//! other effect could show the order of the pixels, so the code then stays as written.

mod scalars;
mod sums;

use std::collections::{BTreeMap, HashMap};

use super::images::image_like;
use super::lift::{Form, Lifter};
use super::memory::pointers;
use super::planes::{PlaneBuilder, planes_of};
use super::{EvalResult, Evaluator, Stop};
use crate::ir::{Expr, Loop, Ty, VarId};
use crate::library::imageproc::LIBRARY;
use crate::region::place::{Place, Root, Symbolic};
use crate::region::{Reason, TableSource};
use freia_graph::{Depth, Id, Int, LoopId, Op, Prim, Type};
use sums::Sum;

/// An image whose current pixel the code has used.
struct VisitedImage {
    ty: Ty,
    planes: Vec<Id>,
    /// The place of each channel of that pixel, and the scalar that it held at first.
    channels: Vec<(Place, Id)>,
    pixel: Symbolic,
}

pub(super) struct PixelLoop {
    id: LoopId,
    /// How many scalars stand for something that varies.
    variables: usize,
    size: [Id; 2],
    is_by_channel: bool,
    /// `x`, `y`, and the number of the current channel.
    position: [Id; 3],
    /// The locals from this number on are the code's own.
    first_local: usize,
    images: BTreeMap<Place, VisitedImage>,
    sums: Vec<Sum>,
    /// Whether arithmetic at this pixel overflows.
    overflows: Id,
    forms: HashMap<Id, Form>,
}

fn as_value(depth: Depth, id: Id) -> Symbolic {
    match depth {
        Depth::F32 => Symbolic::Real(id),
        _ => Symbolic::Int(id),
    }
}

impl Evaluator<'_> {
    fn current_loop(&mut self) -> &mut PixelLoop {
        self.pixel_loop
            .as_mut()
            .expect("this is inside a pixel loop")
    }

    /// A scalar about which nothing is known but its type.
    fn new_variable(&mut self, ty: Int) -> Id {
        let state = self.current_loop();
        let (of, slot) = (state.id, state.variables);
        state.variables += 1;
        (self.path.graph).add(Op::Carried { of, slot }, &[], Type::Scalar(ty), None)
    }

    /// `bounds` are the width, the height, how often the body runs at each pixel, and whether the
    /// loop as written goes straight through slices.
    pub(super) fn each_pixel(
        &mut self,
        looped: &Loop,
        bounds: &[Expr],
        flag: VarId,
    ) -> EvalResult<()> {
        // As written, an inner loop reads its bound again in each row.
        let (at, accesses) = (self.path.at, self.memory.aliasing.access_count());
        let mut bound = |at: usize| {
            self.value(&bounds[at])
                .and_then(|it| self.int(&it, Int::U32))
        };
        let (size, times) = ([bound(0)?, bound(1)?], bound(2)?);
        let is_over_slices = bound(3)?;
        self.path.at = at;
        self.start_plane_work(&LIBRARY)?;
        if self.path.graph.as_constant(is_over_slices) == Some(0) {
            self.count.note_faster_call();
        }
        let (start, pending) = (self.checkpoint(), self.stack.pending().clone());
        self.pixel_loop = Some(PixelLoop {
            id: self.path.new_loop_id(),
            variables: 0,
            size,
            is_by_channel: self.path.graph.as_constant(times) != Some(1),
            position: [times; 3],
            first_local: self.memory.local_count(),
            images: BTreeMap::new(),
            sums: vec![],
            overflows: self.path.graph.truth(false),
            forms: HashMap::new(),
        });
        self.path.is_at_a_pixel = true;
        let [x, y] = [(); 2].map(|()| self.new_variable(Int::U32));
        let channels = 0..self.path.graph.as_constant(times).unwrap_or(0);
        let ran = channels.into_iter().try_for_each(|channel| {
            self.current_loop().position = [x, y, self.path.graph.constant(Int::U32, channel)];
            self.iteration(looped)
        });
        self.path.is_at_a_pixel = false;
        let state = self.pixel_loop.take().expect("it was set above");
        ran.map_err(|stop| match stop {
            Stop::Refused(it) if it.reason == Reason::MeasureDecides => {
                let reason =
                    Reason::PixelCode("lets a pixel choose an element, or whether to panic");
                Stop::Refused(reason.at(it.at))
            }
            stop => stop,
        })?;

        self.path.at = at;
        if *self.stack.pending() != pending {
            return self.path.refuse(Reason::PixelCode("can end early"));
        }
        let changes = self.memory.cells.changes_since(start.memory_time);
        let is_outer = |place: &Place| place.is_older_than(state.first_local, usize::MAX);
        let is_read = |sum: &Sum| self.memory.aliasing.has_accessed(accesses, &sum.place);
        if changes.iter().any(|it| is_outer(&it.place))
            || state.sums.iter().any(is_read)
            || self.effects.snapshot() != start.effects
        {
            return self.path.refuse(Reason::PixelCode("has effects"));
        }
        self.finish_pixel_loop(state, flag)
    }

    fn finish_pixel_loop(&mut self, state: PixelLoop, flag: VarId) -> EvalResult<()> {
        let first = state.images.values().next();
        let Some(image) = first.and_then(|it| image_like(&self.path.graph, it.planes[0])) else {
            return self.path.refuse(Reason::NoSizedImage);
        };
        let (mut inputs, mut wanted) = (HashMap::new(), Vec::new());
        for visited in state.images.values() {
            for ((place, old), &plane) in visited.channels.iter().zip(&visited.planes) {
                let Some(&(Symbolic::Int(new) | Symbolic::Real(new))) =
                    self.memory.cells.get(place).map(|it| &it.value)
                else {
                    return self.path.refuse(Reason::UnsupportedType);
                };
                inputs.insert(*old, plane);
                wanted.push((new, self.path.graph.image_type(plane).depth));
            }
        }
        let terms = Vec::from_iter(state.sums.iter().map(|it| it.term));
        let builder = PlaneBuilder {
            evaluator: self,
            image,
        };
        let lifted = Lifter::new(builder, state.id, &inputs, &state.forms).run(
            &wanted,
            &terms,
            state.overflows,
        );
        let lifted = lifted.map_err(|what| self.path.refusal(Reason::PixelCode(what)))?;
        if self.outruns_rustc(&state, &lifted.planes) {
            self.count.note_faster_call();
        }
        for condition in lifted.conditions {
            (self.overflow).require(&mut self.path, &mut self.memory, condition, flag)?;
        }
        let mut planes = lifted.planes.into_iter();
        for (place, visited) in &state.images {
            let new = Vec::from_iter(planes.by_ref().take(visited.planes.len()));
            if new != visited.planes {
                self.overwrite(place, &visited.ty, &new)?;
            }
        }
        self.add_totals(&state.sums, lifted.totals, flag)
    }

    /// Whether the loop has work that rustc vectorises badly, or not at all. `planes` are its results.
    fn outruns_rustc(&self, state: &PixelLoop, planes: &[Id]) -> bool {
        let graph = &self.path.graph;
        let is_interleaved =
            !state.is_by_channel && state.images.values().any(|it| it.planes.len() > 1);
        let is_slow = |id: Id| match (graph[id].op, &graph[id].args[..]) {
            // What is older than the loop is no part of it.
            _ if id < state.position[0] => false,
            (Op::Map(Prim::Truncate), _) => true,
            (Op::Map(Prim::Div), &[_, divisor]) if graph.as_constant(divisor).is_none() => true,
            (Op::LoadTable(at), _)
                if matches!(self.tables[at].source, TableSource::Scalar { .. }) =>
            {
                true
            }
            (Op::Lookup, _) => graph.image_type(id).depth == Depth::U8,
            (Op::Map(prim), _) => is_interleaved && prim != Prim::Fill,
            _ => false,
        };
        let is_wide = |sum: &Sum| is_interleaved || sum.is_real || graph.int(sum.term).bits == 64;
        state.sums.iter().any(is_wide)
            || graph
                .needed_by(planes.iter().copied())
                .into_iter()
                .any(is_slow)
    }

    pub(super) fn position(&mut self, axis: usize) -> EvalResult<Symbolic> {
        let position = self.pixel_loop.as_ref().map(|it| it.position[axis]);
        (position.map(Symbolic::Int)).ok_or_else(|| self.path.refusal(Reason::Unstructured))
    }

    /// The address of the current pixel of an image. `holder` is a variable of the pixel's type.
    pub(super) fn pixel_at(&mut self, args: &[Symbolic], holder: VarId) -> EvalResult<Symbolic> {
        let Some(state) = &self.pixel_loop else {
            return self.path.refuse(Reason::Opaque("a single pixel"));
        };
        if args[1..] != [0, 1].map(|axis| Symbolic::Int(state.position[axis])) {
            return self
                .path
                .refuse(Reason::PixelCode("uses a pixel at another place"));
        }
        let (place, ty) = self.image_place(&args[0])?;
        if let Some(known) = state.images.get(&place) {
            return Ok(known.pixel.clone());
        }
        if !place.is_older_than(state.first_local, usize::MAX) {
            return self.path.refuse(Reason::Opaque("image work at each pixel"));
        }
        // The first use may be on one side of a branch, but the pixel is there on both.
        let (size, snapshot, always) = (
            state.size,
            self.path.snapshot(),
            self.path.graph.truth(true),
        );
        self.path.set_predicate(always);
        let visited = self.visit(&place, ty, size, holder);
        self.path.restore(snapshot);
        let visited = visited?;
        let pixel = visited.pixel.clone();
        self.current_loop().images.insert(place, visited);
        Ok(pixel)
    }

    fn visit(
        &mut self,
        place: &Place,
        ty: Ty,
        size: [Id; 2],
        holder: VarId,
    ) -> EvalResult<VisitedImage> {
        let image = self.read(place, &ty)?;
        let shape = self.images.shape_of(&mut self.path, &image)?;
        self.path.require_equal(&shape[1..], &size)?;
        let planes = planes_of(&self.path.graph, image.node().expect("it has a shape"));
        let root = Root::Local(self.memory.new_local(&self.path, holder));
        let (pixel_type, mut channels) = (&self.path.scope.program[holder].ty, Vec::new());
        for (at, &plane) in planes.iter().enumerate() {
            let depth = self.path.graph.image_type(plane).depth;
            let (int, own) = match depth {
                Depth::F32 => (Int::U32, Ty::Real(Int::U32)),
                _ => (depth.int(), Ty::Int(depth.int())),
            };
            let part = pointers::part(&mut self.path, root.clone(), pixel_type, &[0, at]);
            let (part, _) = (part.filter(|it| it.1 == own))
                .ok_or_else(|| self.path.refusal(Reason::UnsupportedType))?;
            let channel = self.new_variable(int);
            (self.memory).write(&mut self.path, &part, &own, as_value(depth, channel))?;
            channels.push((part, channel));
        }
        Ok(VisitedImage {
            ty,
            planes,
            channels,
            pixel: Symbolic::Address(Place::whole(root), pixel_type.clone()),
        })
    }
}
