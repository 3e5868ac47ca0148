//! Evaluates a call on images of interleaved planes, by its row in the library's table.

use std::ops::{Deref, DerefMut, RangeInclusive};

use super::images::image_like;
use super::memory::pointers;
use super::planes::{Grid, PlaneBuilder, format_of, interleaved, is_within, planes_of};
use super::{EvalResult, Evaluator, NodeCost};
use crate::ir::Ty;
use crate::library::imageproc::Releases;
use crate::library::{Format, ImageLibrary, PlaneFunction};
use crate::region::place::{GlueCall, LiveIn, Place, Symbolic};
use crate::region::{Reason, Table, TableSource, limits};
use freia_graph::{Arith, Depth, Graph, Id, Int, Op, Reduce, Type};

/// What a call gives.
pub enum Made {
    Planes(Vec<Id>),
    Value(Symbolic),
}

impl From<Id> for Made {
    fn from(plane: Id) -> Made {
        Made::Planes(vec![plane])
    }
}

/// What a row works with. Its planes are as large as the first argument.
pub struct PlaneCall<'e, 'a> {
    builder: PlaneBuilder<'e, 'a>,
    function: PlaneFunction,
    arguments: Vec<Symbolic>,
    result: Option<Format>,
    is_faster_alone: bool,
}

impl<'e, 'a> Deref for PlaneCall<'e, 'a> {
    type Target = PlaneBuilder<'e, 'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for PlaneCall<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Evaluator<'_> {
    /// Checks that work on such images may start here, and counts it.
    pub(super) fn start_plane_work(&mut self, library: &'static ImageLibrary) -> EvalResult<()> {
        if !self.path.scope.target.takes_core_nodes {
            return self.path.refuse(Reason::OtherTarget(library.name));
        }
        if self.pixel_loop.is_some() {
            return self.path.refuse(Reason::Opaque("image work at each pixel"));
        }
        if self.path.is_in_loop() {
            return self.path.refuse(Reason::LoopCarried);
        }
        self.path.require_unconditional()?;
        if self.count.stages() >= limits::STAGES {
            return self.path.refuse(Reason::TooLong);
        }
        self.count.add_call();
        self.count.add_node(NodeCost::ONE);
        self.images.use_library(&self.path, library)
    }

    /// The place of the image that a pointer leads to, and its type.
    pub(super) fn image_place(&self, pointer: &Symbolic) -> EvalResult<(Place, Ty)> {
        let wanted = Ty::ImageValue(self.images.library(), None);
        pointers::dereference(&self.path, pointer.clone(), &wanted)
    }

    /// Gives an image new pixels. One from before the segment keeps its buffer.
    pub(super) fn overwrite(&mut self, place: &Place, ty: &Ty, planes: &[Id]) -> EvalResult<()> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        let value = interleaved(&mut path.graph, planes);
        if !memory.is_as_on_entry(place) {
            return memory.write(path, place, ty, Symbolic::Image(value));
        }
        let pointer = Symbolic::Address(place.clone(), Ty::Image(self.images.library()));
        let image = self.images.resolve(path, memory, &pointer)?;
        self.images.write(path, memory, image, value);
        Ok(())
    }

    /// The value of a new image, all of whose pixels are this one.
    pub(super) fn filled_planes(&mut self, image: usize, pixel: &Symbolic) -> EvalResult<Symbolic> {
        let code = self.path.known_constant(self.images[image].depth());
        let format = code
            .map(Format::of_code)
            .filter(|_| self.path.scope.target.takes_core_nodes);
        let Format { channels, depth } =
            format.ok_or_else(|| self.path.refusal(Reason::UnsupportedType))?;
        let mut planes = Vec::new();
        for channel in pixel.leaves().into_iter().cycle().take(channels) {
            let value = match *channel {
                Symbolic::Real(bits) => bits,
                _ => self.int(channel, depth.scalar())?,
            };
            let evaluator = &mut *self;
            planes.push(PlaneBuilder { evaluator, image }.filled(value, depth));
        }
        Ok(Symbolic::Image(interleaved(&mut self.path.graph, &planes)))
    }

    /// The table that the helper gets from this source.
    pub(super) fn table_parameter(&mut self, source: TableSource, depth: Depth) -> Id {
        let table = Table { source, depth };
        let known = self.tables.iter().position(|known| *known == table);
        let op = Op::LoadTable(known.unwrap_or(self.tables.len()));
        self.tables.extend(known.is_none().then_some(table));
        self.path.graph.add(op, &[], Type::Table(depth), None)
    }

    pub(super) fn plane_call(
        &mut self,
        function: PlaneFunction,
        mut arguments: Vec<Symbolic>,
        ty: &Ty,
    ) -> EvalResult<Symbolic> {
        self.start_plane_work(function.library)?;
        let written = (function
            .is_in_place
            .then(|| self.image_place(&arguments[0])))
        .transpose()?;
        if let Some((place, ty)) = &written {
            arguments[0] = self.read(place, ty)?;
        }
        let image = arguments[0]
            .node()
            .and_then(|it| image_like(&self.path.graph, it));
        let image = image.ok_or_else(|| self.path.refusal(Reason::UnsupportedType))?;
        let result = match *ty {
            Ty::ImageValue(_, code) => code.map(Format::of_code),
            _ => None,
        };
        let mut call = PlaneCall {
            builder: PlaneBuilder {
                evaluator: self,
                image,
            },
            function,
            arguments,
            result,
            is_faster_alone: true,
        };
        let made = (function.expand)(&mut call)?;
        if call.is_faster_alone {
            self.count.note_faster_call();
        }
        match (made, written) {
            (Made::Value(value), _) => Ok(value),
            (Made::Planes(planes), Some((place, ty))) => self
                .overwrite(&place, &ty, &planes)
                .map(|()| Symbolic::Unknown),
            (Made::Planes(planes), None) => {
                let image = interleaved(&mut self.path.graph, &planes);
                match result.is_none_or(|it| it == format_of(&self.path.graph, image)) {
                    true => Ok(Symbolic::Image(image)),
                    false => self
                        .path
                        .refuse(Reason::UnsupportedCall("this type of pixel")),
                }
            }
        }
    }
}

/// The arguments.
impl PlaneCall<'_, '_> {
    /// The greatest that a grid can have.
    pub const LARGEST_RADIUS: i128 = 63;

    pub fn releases(&self) -> Releases {
        self.function.releases
    }

    pub fn argument_count(&self) -> usize {
        self.arguments.len()
    }

    pub fn result_depth(&self) -> EvalResult<Depth> {
        let depth = self.result.map(|it| it.depth);
        depth.map_or_else(|| self.unsupported("a result whose type is not stated"), Ok)
    }

    pub fn image(&mut self, at: usize) -> EvalResult<Vec<Id>> {
        match self.arguments[at] {
            Symbolic::Image(image) => Ok(planes_of(self.graph(), image)),
            _ => self.unsupported("this image"),
        }
    }

    /// The bits of a float.
    pub fn real(&self, at: usize) -> EvalResult<Id> {
        match self.arguments[at] {
            Symbolic::Real(id) => Ok(id),
            _ => self.unsupported("this number"),
        }
    }

    /// An integer as an `i32`. The statements run as written if it is outside a range.
    pub fn bounded(&mut self, at: usize, range: RangeInclusive<i128>) -> EvalResult<Id> {
        match self.arguments[at] {
            Symbolic::Int(id) => self.within(id, range),
            _ => self.unsupported("this number"),
        }
    }

    pub fn radius(&mut self, at: usize, least: i128) -> EvalResult<Id> {
        self.bounded(at, least..=Self::LARGEST_RADIUS)
    }

    /// Which of an enum's `count` variants an argument is.
    pub fn variant(&mut self, at: usize, count: usize) -> EvalResult<usize> {
        match self.arguments[at].leaves()[..] {
            [&Symbolic::Int(tag)] => self.decide(tag, count),
            _ => self.unsupported("this mode"),
        }
    }

    /// The place that a reference leads to, if the segment has not made that object.
    pub fn object_from_before(&self, at: usize) -> EvalResult<Option<Place>> {
        let Symbolic::Address(place, _) = &self.arguments[at] else {
            return self.unsupported("this argument");
        };
        Ok(self
            .evaluator
            .memory
            .is_untouched(place)
            .then(|| place.clone()))
    }

    /// The numbers in the object that a reference leads to.
    pub fn numbers_in(&mut self, at: usize) -> EvalResult<Vec<Id>> {
        self.numbers_behind(&self.arguments[at].clone())
    }

    fn numbers_behind(&mut self, pointer: &Symbolic) -> EvalResult<Vec<Id>> {
        let Symbolic::Address(place, ty) = pointer else {
            return self.unsupported("this argument");
        };
        let whole = self.evaluator.read(place, ty)?;
        let number = |leaf: &Symbolic| match *leaf {
            Symbolic::Int(id) | Symbolic::Real(id) => Ok(id),
            _ => self.unsupported("this argument"),
        };
        whole.leaves().into_iter().map(number).collect()
    }

    /// The slice that an argument is or starts with, and the type of its elements.
    pub fn slice(&self, at: usize) -> EvalResult<(Symbolic, Ty)> {
        match self.arguments[at].leaves()[0] {
            slice @ Symbolic::Address(_, Ty::Array(element, _)) => {
                Ok((slice.clone(), Ty::clone(element)))
            }
            _ => self.unsupported("these weights"),
        }
    }

    /// The elements of a slice, or its place if only the running program knows how many there are.
    pub fn elements(&mut self, slice: &Symbolic) -> EvalResult<Result<Vec<Id>, Place>> {
        let memory = &self.evaluator.memory;
        match slice {
            Symbolic::Address(_, Ty::Array(_, Some(1..))) => self.numbers_behind(slice).map(Ok),
            Symbolic::Address(place, Ty::Array(_, None)) if memory.is_untouched(place) => {
                Ok(Err(place.clone()))
            }
            _ => self.unsupported("these weights"),
        }
    }

    /// The width and the height that follow the slice in a kernel.
    pub fn sides_of_kernel(&self, at: usize) -> EvalResult<[Id; 2]> {
        match self.arguments[at].leaves()[..] {
            [_, &Symbolic::Int(width), &Symbolic::Int(height)] => Ok([width, height]),
            _ => self.unsupported("this kernel"),
        }
    }
}

/// Conditions, and what only the running program knows.
impl PlaneCall<'_, '_> {
    /// Leaves the call as written, because of this.
    pub fn unsupported<T>(&self, what: &'static str) -> EvalResult<T> {
        self.evaluator.path.refuse(Reason::UnsupportedCall(what))
    }

    /// The call is not worth a segment by itself.
    pub fn note_no_faster_alone(&mut self) {
        self.is_faster_alone = false;
    }

    /// The statements run as written unless this holds. If it depends on pixels, the helper runs
    /// first and is undone.
    pub fn require(&mut self, condition: Id) -> EvalResult<()> {
        let (flag, it) = (self.function.overflow, &mut *self.builder.evaluator);
        (it.overflow).require(&mut it.path, &mut it.memory, condition, flag)
    }

    /// The same for a condition without which the helper must not even start.
    pub fn require_on_entry(&mut self, condition: Id) -> EvalResult<()> {
        self.evaluator.path.require(condition)
    }

    /// As [`bounded`](Self::bounded), for any integer.
    pub fn within(&mut self, value: Id, range: RangeInclusive<i128>) -> EvalResult<Id> {
        let (low, high) = range.into_inner();
        let is_inside = is_within(self.graph(), value, low, high);
        if self.graph().as_constant(is_inside) == Some(0) {
            return self.unsupported("a size or an amount as large or small as this");
        }
        self.require(is_inside)?;
        let value = self.graph().convert(Int::I32, value);
        Ok(match self.graph().as_constant(is_inside) {
            Some(_) => value,
            None => self.clamped(value, low, high),
        })
    }

    /// The value of a number below `count`. If it is unknown, the segment gets a version for each.
    pub fn decide(&mut self, number: Id, count: usize) -> EvalResult<usize> {
        let choices = Vec::from_iter(0..count as i128);
        (self.evaluator.path.specialize(number, &choices)).map(|it| it as usize)
    }

    /// A number that the glue works out when the segment starts.
    pub fn ask(&mut self, question: GlueCall, ty: Int) -> EvalResult<Id> {
        let it = &mut *self.builder.evaluator;
        (it.memory.live_ins).scalar(&mut it.path, LiveIn::Glue(question), ty)
    }

    /// A table that the glue makes when the segment starts.
    pub fn ask_for_table(&mut self, question: GlueCall, depth: Depth) -> EvalResult<Id> {
        self.evaluator.path.check_askable(&question)?;
        Ok((self.evaluator).table_parameter(TableSource::Glue(question), depth))
    }
}

/// Work that several rows share.
impl PlaneCall<'_, '_> {
    pub fn each(
        &mut self,
        planes: Vec<Id>,
        mut make: impl FnMut(&mut Self, Id) -> EvalResult<Id>,
    ) -> EvalResult<Made> {
        let planes = planes.into_iter().map(|plane| make(self, plane));
        planes.collect::<EvalResult<_>>().map(Made::Planes)
    }

    /// A grid of ones. Its table has enough for any radius that is not constant.
    pub fn box_grid(&mut self, depth: Depth, radii: [Id; 2]) -> Grid {
        let sides =
            radii.map(|it| 2 * self.graph().as_constant(it).unwrap_or(Self::LARGEST_RADIUS) + 1);
        let table = self.constant_table(depth, (0..sides[0] * sides[1]).map(|_| 1));
        self.centred_grid(table, radii)
    }

    pub fn histogram(&mut self, plane: Id) -> EvalResult<Id> {
        let area = self.area();
        let counts_fit = is_within(self.graph(), area, 0, i32::MAX.into());
        self.require_on_entry(counts_fit)?;
        let (op, origin) = (Op::Reduce(Reduce::Histogram), Some(self.evaluator.path.at));
        Ok(self
            .graph()
            .add(op, &[plane], Type::Table(Depth::I32), origin))
    }

    /// A loop on scalars. `step` gets the number of the iteration, as a `u64`.
    pub fn repeat<const N: usize>(
        &mut self,
        times: i128,
        first: [Id; N],
        step: impl FnOnce(&mut Graph, Id, [Id; N]) -> [Id; N],
    ) -> [Id; N] {
        let of = self.evaluator.path.new_loop_id();
        let graph = self.graph();
        let [zero, one, times] = [0, 1, times].map(|it| graph.constant(Int::U64, it));
        let first = [&[graph.truth(true), zero], &first[..]].concat();
        let carried = |graph: &mut Graph, slot: usize| {
            graph.add(Op::Carried { of, slot }, &[], graph[first[slot]].ty, None)
        };
        let (number, values) = (
            carried(graph, 1),
            std::array::from_fn(|at| carried(graph, 2 + at)),
        );
        let next = step(graph, number, values);
        let number = graph.arith(Arith::Add, number, one);
        let goes_on = graph.arith(Arith::Lt, number, times);
        let slots = [&first[..], &[goes_on, number], &next[..]].concat();
        let looped = graph.add(Op::Loop(of), &slots, Type::Loop, None);
        std::array::from_fn(|at| {
            graph.add(Op::Exit(2 + at), &[looped], graph[first[2 + at]].ty, None)
        })
    }
}
