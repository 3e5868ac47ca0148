//! The calls that go to the recorder.

use std::rc::Rc;

use super::Run;
use super::expr::advanced;
use super::memory::{Part, Place, Root, Value};
use super::state::{Cut, reason};
use crate::frontend::cpp::tree::{Call, Expr, Ty};
use crate::library::opencv::{
    self, Argument, CallSite, Declined, Image, Number, Operand, Row, TypeSet, api,
};
use crate::region::Reason;
use crate::trace::plan::key;

/// The recorder has room for the longest trace of a file.
const MOST_STEPS: usize = 64;

/// What a proxy, or a pointer to the first item of an array, was made from.
fn underlying(expr: &Expr) -> &Expr {
    let inner = api::without_casts(expr);
    match inner
        .call()
        .filter(|it| it.callee.is_constructor && api::is_proxy(&inner.ty))
    {
        Some(proxy) if proxy.arguments.len() == 1 => underlying(&proxy.arguments[0]),
        _ => inner,
    }
}

impl Run<'_> {
    pub(super) fn spelling(&self, expr: &Expr) -> String {
        let text =
            String::from_utf8_lossy(&self.predictor.source.text[underlying(expr).span.range()]);
        let lines = text.lines().filter(|it| !it.starts_with('#'));
        Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
    }

    /// Describes the object at `place`. An image's place joins `places`, so that a call can write it.
    pub(super) fn argument(
        &mut self,
        place: &Place,
        ty: &Ty,
        name: &str,
        places: &mut Vec<Place>,
    ) -> Argument {
        let operand = match (self.load(place, ty), ty.name()) {
            (Value::Image(image), _) => {
                places.push(place.clone());
                let operand = image.map_or(Operand::Absent, Operand::Image);
                return Argument {
                    place: Some(places.len() - 1),
                    ..Argument::new(operand, name)
                };
            }
            (Value::Expression(it), _) => {
                it.images[0].clone().map_or(Operand::Absent, Operand::Image)
            }
            (Value::Number(Number::Known(0.0)), _) if *ty == Ty::Pointer => Operand::Absent,
            (Value::Number(number), _) if ty.is_number() => {
                Operand::Numbers(vec![self.resolved(number)])
            }
            (_, "cv::Size_" | "cv::Point_") => Operand::Numbers(self.numbers_at::<2>(place).into()),
            (_, "cv::Scalar_") => Operand::Numbers(self.numbers_at::<4>(place).into()),
            _ => Operand::Other,
        };
        Argument::new(operand, name)
    }

    /// The first images of an array or a vector.
    fn list(
        &mut self,
        first: Place,
        count: usize,
        name: &str,
        places: &mut Vec<Place>,
    ) -> Argument {
        let items = (0..count).map(|at| {
            let place = advanced(first.clone(), Number::Known(at as f64));
            self.state
                .memory
                .entry(&place, |it| Value::Image(Some(Image::unknown(it))));
            self.argument(&place, &Ty::Other, &format!("{name}[{at}]"), places)
        });
        Argument::new(Operand::List(items.collect()), name)
    }

    fn operand(
        &mut self,
        row: &Row,
        operand: &Expr,
        place: &Place,
        places: &mut Vec<Place>,
    ) -> Argument {
        let (name, given) = (self.spelling(operand), underlying(operand));
        let is_for_lists = ["split", "merge"].contains(&row.name);
        let mut place = place.clone();
        if operand.ty == Ty::Pointer && is_for_lists {
            let first = self.pointee(&place);
            return self.list(first, 4, &name, places);
        }
        if api::is_proxy(&operand.ty) && !matches!(self.load(&place, &operand.ty), Value::Image(_))
        {
            place = self.pointee(&place);
            if api::is_proxy(&given.ty) {
                // An `InputArray` of which nothing is known is most likely a `Mat`.
                self.state
                    .memory
                    .entry(&place, |it| Value::Image(Some(Image::unknown(it))));
            }
        }
        if !is_for_lists || api::is_image(&given.ty) || !api::holds_images(&given.ty) {
            // A null pointer may be spelt `0`.
            let is_pointer = operand.ty == Ty::Pointer;
            let ty = if is_pointer { &operand.ty } else { &given.ty };
            return self.argument(&place, ty, &name, places);
        }
        let length = self.number_at(&place.part(Part::Length)).known();
        let count = if row.name == "split" {
            4
        } else {
            length.unwrap_or(3.0) as usize
        };
        for at in (length.map_or(count, |it| it as usize)..count)
            .filter(|_| given.ty.name() == "std::vector")
        {
            self.state
                .memory
                .set(&place.part(Part::Item(at as i64)), Value::Image(None));
        }
        self.list(place.part(Part::Item(0)), count.min(5), &name, places)
    }

    pub(super) fn listed(
        &mut self,
        expr: &Expr,
        call: &Call,
        row: &'static Row,
        operands: &[Place],
    ) -> Option<Place> {
        if row.signature == "OE" {
            let target = call.object.as_ref()?;
            let name = self.spelling(target);
            self.load(&operands[0], &target.ty);
            self.assign_expression(expr, &operands[1], &operands[0], &name)?;
            return Some(operands[0].clone());
        }
        let mut places = Vec::new();
        let described = call
            .operands()
            .zip(operands)
            .map(|(it, place)| self.operand(row, it, place, &mut places));
        let mut arguments = Vec::from_iter(described);
        let result = match row.returns_image() {
            true => self.temporary(Value::Image(None)),
            false if api::is_image(&expr.ty) => operands[0].clone(),
            false => self.unknown(&expr.ty, expr.span),
        };
        if row.returns_image() {
            arguments.push(self.argument(&result, &Ty::Other, &self.spelling(expr), &mut places));
        }
        let first = arguments.iter().find_map(|it| match &it.operand {
            Operand::Image(image) => Some(image.clone()),
            _ => None,
        });
        let letters = row.signature.bytes().chain([b'O']).zip(&arguments);
        let outputs = Vec::from_iter(
            letters
                .filter(|(letter, _)| *letter == b'O')
                .filter_map(|(_, it)| it.place),
        );
        let is_on_kernel = first
            .as_ref()
            .is_some_and(|it| it.entries.is_some() && it.known_size() < Some([16, 0]));
        if is_on_kernel {
            (self.state.remarks).insert(expr.span, Reason::Alone.at(expr.span));
        }
        let types = row.result_types(&call.callee, &arguments);
        if is_on_kernel || !self.record(expr, row, arguments, &places)? {
            self.ran_in_library(expr, types, first, outputs.iter().map(|&at| &places[at]));
        }
        if row.name == "split" && underlying(&call.arguments[1]).ty.name() == "std::vector" {
            self.fit_length(&operands[0], &operands[1], &call.arguments[0]);
        }
        Some(result)
    }

    /// After `split`, a vector has as many images as the source has channels.
    fn fit_length(&mut self, source: &Place, planes: &Place, operand: &Expr) {
        let source = if api::is_proxy(&operand.ty) {
            self.pointee(source)
        } else {
            source.clone()
        };
        let ty = self
            .image_at(&source, &Ty::Other)
            .and_then(|it| it.types.only());
        let planes = self.pointee(planes);
        let Value::Object(symbol, parts) = self
            .state
            .memory
            .entry(&planes, |it| Value::unknown(&Ty::Other, it))
        else {
            return;
        };
        parts.retain(|part, it| matches!(part, Part::Item(_)) && *it != Value::Image(None));
        let length = ty.map_or(Number::unknown(*symbol), |it| {
            Number::Known(it.channels as f64)
        });
        parts.insert(Part::Length, Value::Number(length));
    }

    fn ran_in_library<'p>(
        &mut self,
        expr: &Expr,
        types: TypeSet,
        first: Option<Image>,
        outputs: impl Iterator<Item = &'p Place>,
    ) {
        first
            .iter()
            .for_each(|it| self.state.memory.refine(it.view, |it| it.entries = None));
        for place in outputs {
            let mut image = Image::unknown(self.fresh(expr.span));
            image.types = types;
            image.size = first.as_ref().map_or(image.size, |it| it.size);
            image.may_be_empty = false;
            image.is_foreign = self
                .image_at(place, &Ty::Other)
                .is_some_and(|it| it.is_foreign);
            self.state.memory.set(place, Value::Image(Some(image)));
        }
    }

    /// Returns whether a call joins the waiting ones, or starts anew. `expr` is what the plan has numbered.
    pub(super) fn record(
        &mut self,
        expr: &Expr,
        row: &Row,
        arguments: Vec<Argument>,
        places: &[Place],
    ) -> Option<bool> {
        let Some(site) = self.predictor.plan.sites.get(&key(expr)) else {
            return Some(false);
        };
        self.state.note_call();
        if self.state.waiting.recording.steps.len() >= MOST_STEPS {
            self.close(Cut::Pause);
        }
        let mut guessed = Vec::new();
        for mut part in row.parts(arguments) {
            for (view, ty) in &guessed {
                for argument in &mut part.arguments {
                    if let Operand::Image(image) = &mut argument.operand
                        && image.view == *view
                    {
                        image.types = TypeSet::of([*ty]);
                    }
                }
            }
            let mut outcome = self.add(expr, site.number, row, &part, places);
            if outcome == Err(Declined::Overlaps) {
                self.close(Cut::Obstacle(reason(Declined::Overlaps).at(expr.span)));
                self.state.note_call();
                outcome = self.add(expr, site.number, row, &part, places);
            }
            match outcome {
                Ok(types) => guessed = types,
                Err(Declined::Throws) => return None,
                Err(declined) => {
                    let why = reason(declined).at(expr.span);
                    self.close(Cut::Obstacle(why.clone()));
                    self.state.note_call();
                    self.state.remarks.insert(expr.span, why);
                    self.state.penalty += 1;
                    return Some(false);
                }
            }
            if self.state.waiting.recording.is_measured() {
                let temporary = places
                    .first()
                    .filter(|it| site.has_temporary && matches!(it.root, Root::Temporary(..)));
                self.state.discard(&site.dead, self.unit, self.frame);
                self.state
                    .discard_places(&Vec::from_iter(temporary.map(|it| (it.clone(), true))));
                self.close(if row.is_measure { Cut::End } else { Cut::Pause });
            }
        }
        Some(true)
    }

    /// Returns the types that it guessed.
    fn add(
        &mut self,
        expr: &Expr,
        number: usize,
        row: &Row,
        part: &opencv::Part,
        places: &[Place],
    ) -> Result<Vec<(u64, opencv::PixelType)>, Declined> {
        let mut waiting = (*self.state.waiting).clone();
        let (symbol, channel_shift) = (
            self.fresh(expr.span),
            self.predictor.source.version.channel_shift,
        );
        let mut site = CallSite {
            number: number + part.site,
            origin: expr.span,
            symbol,
            channel_shift,
            choose: &mut |count| self.guess(count),
        };
        let written = waiting.recording.add(row, part, &mut site)?;
        let statement = self.frame.statement;
        waiting.span = match waiting.recording.steps.len() {
            1 => statement,
            _ => freia_graph::Span {
                start: waiting.span.start.min(statement.start),
                end: waiting.span.end.max(statement.end),
            },
        };
        for &(view, ty) in &written.guessed {
            self.state.memory.refine(view, |it| {
                (it.types, it.may_be_empty) = (TypeSet::of([ty]), false)
            });
        }
        for (place, image) in written.outputs {
            if self.state.memory.holders(image.buffer) == 0 {
                waiting.new.insert(image.buffer);
            }
            waiting
                .foreign
                .extend(image.is_foreign.then_some(image.buffer));
            waiting.discarded.remove(&image.buffer);
            self.state
                .memory
                .refine(image.view, |it| *it = image.clone());
            self.state
                .memory
                .set(&places[place], Value::Image(Some(image)));
        }
        self.state.waiting = Rc::new(waiting);
        Ok(written.guessed)
    }
}
