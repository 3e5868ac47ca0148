//! Code that runs at each pixel: a closure of a map, or the body of a loop over pixels.
//!
//! It is evaluated once, as any other code is, on scalars that stand for the current pixel's
//! channels. What it leaves in pixels and adds to sums is then [lifted](super::lift) to planes. Any
//! other effect could show the order of the pixels, so the code then stays as written.

use std::collections::{BTreeMap, HashMap};

use super::images::image_like;
use super::lift::{Form, Lifter};
use super::memory::pointers;
use super::planes::{PlaneBuilder, is_within, planes_of};
use super::{EvalResult, Evaluator, Stop, overflow, reals};
use crate::ir::{Expr, Loop, Ty, VarId};
use crate::library::imageproc::LIBRARY;
use crate::region::place::{GlueCall, Place, Root, Symbolic};
use crate::region::{Reason, TableSource};
use freia_graph::{Arith, Depth, Graph, Id, Int, LoopId, Op, Prim, Real, Type, decode_real};

/// An image whose current pixel the code has used.
struct VisitedImage {
    ty: Ty,
    planes: Vec<Id>,
    /// The place of each channel of that pixel, and the scalar that it held at first.
    channels: Vec<(Place, Id)>,
    pixel: Symbolic,
}

/// A `+=` on a variable from outside the loop.
struct Sum {
    place: Place,
    /// An integer, even if the variable is an `f64`.
    term: Id,
    is_real: bool,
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

const ROUNDED_SUM: Reason = Reason::PixelCode("sums floats, whose order decides how they round");

/// The integer that an `f64` is known to equal.
fn whole_number(graph: &mut Graph, real: Id) -> Option<Id> {
    match graph[real].op {
        Op::Real(Real::FromInt) => Some(graph[real].args[0]),
        Op::Const(bits) => {
            let value = decode_real(Int::U64, bits);
            (f64::from(value as i32) == value).then(|| graph.constant(Int::I32, value as i128))
        }
        _ => None,
    }
}

/// Whether `condition` shows that `left - right` is not negative.
fn shows_order(graph: &Graph, condition: Id, [left, right]: [Id; 2]) -> bool {
    let test = &graph[graph.negated(condition).unwrap_or(condition)];
    match (test.op, graph.negated(condition)) {
        (Op::Arith(Arith::Lt), None) => test.args == [right, left],
        (Op::Arith(Arith::Lt), Some(_)) => test.args == [left, right],
        (Op::Arith(Arith::And), None) => {
            (test.args.iter()).any(|&side| shows_order(graph, side, [left, right]))
        }
        _ => false,
    }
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
        let at = self.path.at;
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
        let (start, accesses) = (self.checkpoint(), self.memory.aliasing.access_count());
        let pending = self.stack.pending().clone();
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
        let places = Vec::from_iter(state.sums.iter().map(|it| &it.place));
        for (at, (sum, totals)) in state.sums.iter().zip(lifted.totals).enumerate() {
            // The terms of two sums into one variable would interleave.
            if totals.falling.is_some()
                && (places[..at].contains(&&sum.place) || places[at + 1..].contains(&&sum.place))
            {
                return self.path.refuse(Reason::PixelCode(
                    "adds several terms of either sign to one sum",
                ));
            }
            let totals = Vec::from_iter(totals.falling.into_iter().chain([totals.rising]));
            match sum.is_real {
                true => self.add_real_total(&sum.place, &totals, flag)?,
                false => self.add_total(sum, &totals, flag)?,
            }
        }
        Ok(())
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

    /// Adds the `i64` totals of the terms above and below 0. If each fits by itself, then so does
    /// every partial sum, in whatever order the terms come.
    fn add_total(&mut self, sum: &Sum, totals: &[Id], flag: VarId) -> EvalResult<()> {
        let int = self.path.graph.int(sum.term);
        let old = self.read(&sum.place, &Ty::Int(int))?;
        let old = self.int(&old, int)?;
        let (path, memory, mut new) = (&mut self.path, &mut self.memory, old);
        for &total in totals {
            let fits = is_within(&mut path.graph, total, int.lowest(), int.highest());
            self.overflow.require(path, memory, fits, flag)?;
            let total = path.graph.convert(int, total);
            (self.overflow).checked(path, memory, Arith::Add, [old, total], flag)?;
            new = path.graph.arith(Arith::Add, new, total);
        }
        memory.write(path, &sum.place, &Ty::Int(int), Symbolic::Int(new))
    }

    /// The same for an `f64` that starts at 0. It holds every partial sum exactly, up to 2⁵³.
    fn add_real_total(&mut self, place: &Place, totals: &[Id], flag: VarId) -> EvalResult<()> {
        let (ty, zero) = (Ty::Real(Int::U64), self.path.graph.constant(Int::U64, 0));
        if self.read(place, &ty)? != Symbolic::Real(zero) {
            return self.path.refuse(ROUNDED_SUM);
        }
        let (path, memory) = (&mut self.path, &mut self.memory);
        let mut whole = path.graph.constant(Int::I64, 0);
        for &total in totals {
            let is_exact = is_within(&mut path.graph, total, -(1 << 53), 1 << 53);
            self.overflow.require(path, memory, is_exact, flag)?;
            whole = path.graph.arith(Arith::Add, whole, total);
        }
        let sum = path.graph.real(Real::FromInt, Int::U64, &[whole]);
        memory.write(path, place, &ty, Symbolic::Real(sum))
    }

    /// A function such as `powf`.
    pub(super) fn tabulated_function(
        &mut self,
        real: Real,
        args: &[Symbolic],
    ) -> EvalResult<Symbolic> {
        let operands = args.iter().map(|it| match *it {
            Symbolic::Real(id) => self.pixel_loop.as_ref().map(|_| id),
            _ => None,
        });
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else {
            let name = Op::Real(real).describe().name.to_owned();
            return self.path.refuse(Reason::UnknownCall(Some(name)));
        };
        let ty = self.path.graph.int(operands[0]);
        Ok(Symbolic::Real(self.path.graph.real(real, ty, &operands)))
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

    /// `*pointer += term`, on integers or `f64`.
    pub(super) fn add_to(
        &mut self,
        pointer: &Symbolic,
        term: &Symbolic,
        flag: VarId,
    ) -> EvalResult<Symbolic> {
        let (mut term, ty) = match *term {
            Symbolic::Int(id) => (id, Ty::Int(self.path.graph.int(id))),
            Symbolic::Real(id) => (id, Ty::Real(self.path.graph.int(id))),
            _ => return self.path.refuse(Reason::UnsupportedType),
        };
        let (place, _) = pointers::dereference(&self.path, pointer.clone(), &ty)?;
        let is_outer = |it: &PixelLoop| place.is_older_than(it.first_local, usize::MAX);
        if !self.pixel_loop.as_ref().is_some_and(is_outer) {
            let new = match self.read(&place, &ty)? {
                Symbolic::Real(old) => reals::arith(&mut self.path, Arith::Add, old, term)?,
                old => {
                    let old = self.int(&old, self.path.graph.int(term))?;
                    Symbolic::Int(self.checked(Arith::Add, [old, term], flag)?)
                }
            };
            self.memory.write(&mut self.path, &place, &ty, new)?;
            return Ok(Symbolic::Unknown);
        }
        let (is_real, predicate) = (matches!(ty, Ty::Real(_)), self.path.predicate());
        if is_real {
            term = whole_number(&mut self.path.graph, term)
                .ok_or_else(|| self.path.refusal(ROUNDED_SUM))?;
        }
        let zero = self.path.graph.constant(self.path.graph.int(term), 0);
        let term = self.path.graph.select(predicate, term, zero);
        self.current_loop().sums.push(Sum {
            place,
            term,
            is_real,
        });
        Ok(Symbolic::Unknown)
    }

    /// Arithmetic that panics on overflow.
    pub(super) fn checked(
        &mut self,
        arith: Arith,
        operands: [Id; 2],
        flag: VarId,
    ) -> EvalResult<Id> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        if self.pixel_loop.is_none() {
            return self.overflow.checked(path, memory, arith, operands, flag);
        }
        let (result, exact) = overflow::wrapped(path, arith, operands);
        if path.is_known_on_entry(exact) {
            return path.require_always(exact).map(|()| result);
        }
        let (int, predicate) = (path.graph.int(result), path.predicate());
        let is_safe =
            arith == Arith::Sub && !int.signed && shows_order(&path.graph, predicate, operands);
        let wrong = match is_safe {
            true => path.graph.truth(false),
            false => path.graph.negate(exact),
        };
        let wrong = path.and_reached(wrong);
        let PixelLoop { id, overflows, .. } = *self.current_loop();
        self.current_loop().overflows = self.path.graph.arith(Arith::Or, overflows, wrong);
        let graph = &self.path.graph;
        let varies = |it: Id| matches!(graph[it].op, Op::Carried { of, .. } if of == id);
        let is_wide = matches!(arith, Arith::Add | Arith::Sub | Arith::Mul);
        if !is_wide || !graph.needed_by([result]).into_iter().any(varies) {
            return Ok(result);
        }
        // After an overflow the helper is undone, so the result may then be anything.
        let anything = self.new_variable(int);
        let assumed = self.path.graph.select(exact, result, anything);
        self.note_form(exact, Form::Fits(arith, operands));
        Ok(self.note_form(assumed, Form::Exact(arith, operands)))
    }

    /// Notes what a scalar stands for, since planes have a shorter way to compute it.
    pub(super) fn note_form(&mut self, id: Id, form: Form) -> Id {
        if let Some(state) = &mut self.pixel_loop {
            state.forms.insert(id, form);
        }
        id
    }

    /// The element of an array at an index that is a byte of the current pixel, if that is what
    /// these are.
    pub(super) fn look_up(
        &mut self,
        first: &Symbolic,
        index: &Symbolic,
    ) -> EvalResult<Option<Symbolic>> {
        let (Symbolic::Address(first, element), &Symbolic::Int(index)) = (first, index) else {
            return Ok(None);
        };
        let byte = self
            .path
            .graph
            .widened(index)
            .filter(|&it| self.path.graph.int(it) == Depth::U8.int());
        let depth = Depth::ALL[1..].iter().find(|&&it| match it {
            Depth::F32 => *element == Ty::Real(Int::U32),
            _ => *element == Ty::Int(it.int()),
        });
        let (Some(byte), Some(&depth), false) = (byte, depth, self.path.is_known_on_entry(index))
        else {
            return Ok(None);
        };
        let array = first.parent();
        let table = if self.memory.is_untouched(&array) {
            let question = GlueCall::new(LOOKUP_TABLES[depth as usize], []).about(array);
            self.path.check_askable(&question)?;
            self.table_parameter(TableSource::Glue(question), depth)
        } else {
            let whole = Ty::Array(element.clone().into(), Some(256));
            if pointers::elements_from(&mut self.path, first).is_none_or(|count| count < 256) {
                return self.path.refuse(Reason::PixelCode("indexes a short table"));
            }
            let entries = self.read(&array, &whole)?;
            let entries = entries.leaves().into_iter().map(|leaf| match *leaf {
                Symbolic::Real(id) => Ok(id),
                _ => self.int(leaf, Int::I32),
            });
            let entries = entries.collect::<EvalResult<Vec<_>>>()?;
            (self.path.graph).add(Op::Table, &entries, Type::Table(depth), None)
        };
        let graph = &mut self.path.graph;
        let entry = graph.add(
            Op::Entry,
            &[table, byte],
            Type::Scalar(depth.scalar()),
            None,
        );
        Ok(Some(match depth {
            Depth::F32 => Symbolic::Real(entry),
            _ => Symbolic::Int(graph.convert(depth.int(), entry)),
        }))
    }
}

/// For each depth, the Rust that lends the first 256 elements of a slice.
const LOOKUP_TABLES: [&str; 6] = [
    "",
    "$glue::lookup_table::<::core::primitive::u8, _>($place)",
    "$glue::lookup_table::<::core::primitive::i16, _>($place)",
    "$glue::lookup_table::<::core::primitive::u16, _>($place)",
    "$glue::lookup_table::<::core::primitive::i32, _>($place)",
    "$glue::lookup_table::<::core::primitive::f32, _>($place)",
];
