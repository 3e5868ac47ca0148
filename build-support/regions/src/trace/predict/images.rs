//! Calls that do no work on pixels: those of `Mat`'s header, of OpenCV's small types, and of containers.

use std::rc::Rc;

use super::Run;
use super::expr::item;
use super::memory::{Part, Place, Root, Value, symbol, symbol_of};
use super::numbers::{self, arithmetic, converted};
use crate::frontend::cpp::tree::{Call, Expr, Ty};
use crate::library::opencv::{
    CvDepth, Image, Number, PixelType, Property, TypeSet, api, structuring_element,
};

/// A larger image is not taken for a kernel.
const LARGEST_KERNEL: usize = 127;

const ZERO: Number = Number::Known(0.0);

/// The entries of a kernel of this type and size that has one value throughout.
pub fn uniform_entries(types: TypeSet, size: [Number; 2], value: Number) -> Option<Rc<[f64]>> {
    let [width, height] = [size[0].known()? as usize, size[1].known()? as usize];
    let value = stored(types, value.known()?)?;
    (width.max(height) <= LARGEST_KERNEL).then(|| vec![value; width * height].into())
}

/// A value as a kernel of this type holds it. One of a type that no call takes holds whole numbers.
fn stored(types: TypeSet, value: f64) -> Option<f64> {
    Some(match types.only().map(|it| (it.depth, it.channels)) {
        Some((_, 2..)) => return None,
        Some((CvDepth::F64, _)) => value,
        Some((CvDepth::F32, _)) => f64::from(value as f32),
        Some((CvDepth::U8, _)) => value.round_ties_even().clamp(0.0, 255.0),
        _ => value.round_ties_even(),
    })
}

impl Run<'_> {
    pub(super) fn image_at(&mut self, place: &Place, ty: &Ty) -> Option<Image> {
        match self.load(place, ty) {
            Value::Image(image) => image,
            _ => Some(Image::unknown(symbol(place))),
        }
    }

    pub(super) fn is_empty(&mut self, place: &Place, ty: &Ty) -> bool {
        let Some(image) = self.image_at(place, ty) else {
            return true;
        };
        let is_empty = image.may_be_empty && self.guess(2) == 1;
        self.state.memory.change_images(|it| match it {
            Some(own) if own.view == image.view && !is_empty => own.may_be_empty = false,
            Some(own) if own.view == image.view => *it = None,
            _ => {}
        });
        is_empty
    }

    pub(super) fn size(&mut self, place: &Place, ty: &Ty) -> [Number; 2] {
        let size = self.image_at(place, ty).map_or([ZERO; 2], |it| it.size);
        self.state.sizes.extend(size.map(symbol_of));
        size
    }

    pub(super) fn types_of_code(&mut self, code: Number) -> TypeSet {
        let shift = self.predictor.source.version.channel_shift;
        (self.resolved(code).known()).map_or(TypeSet::ANY, |it| {
            TypeSet::of(PixelType::of_code(it as i64, shift))
        })
    }

    /// The size and the type that a constructor, `create` or `zeros` is given, and how many arguments that takes.
    pub(super) fn shape(
        &mut self,
        call: &Call,
        arguments: &[Place],
        class: &Ty,
    ) -> Option<([Number; 2], TypeSet, usize)> {
        let (size, used) = match (call.arguments.first()?.ty.name(), arguments) {
            ("cv::Size_", _) => (self.numbers_at(&arguments[0]), 1),
            ("", [rows, columns, ..]) if call.arguments[1].ty.is_number() => {
                ([self.number_at(columns), self.number_at(rows)], 2)
            }
            _ => return None,
        };
        if class.name() == "cv::Mat_" {
            return Some((size, TypeSet::of(api::fixed_type(class)), used));
        }
        let code = self.number_at(arguments.get(used)?);
        Some((size, self.types_of_code(code), used + 1))
    }

    /// `None` if nothing is known of its result.
    pub(super) fn harmless(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Option<Place> {
        let (class, name) = api::name_parts(call);
        let (object, arguments) = places.split_at(call.object.is_some().into());
        let object = object.first().zip(call.object.as_ref().map(|it| &it.ty));
        let value = match (class, name, object) {
            ("cv::Mat" | "cv::Mat_", _, None) => self.constructed(expr, call, arguments)?,
            ("cv::Mat" | "cv::Mat_" | "cv::MatSize" | "cv::MatShape", _, Some((image, ty))) => {
                return self.method_of_image(expr, call, (image.clone(), ty), arguments);
            }
            (_, _, None) if api::is_proxy(&expr.ty) => match arguments.first() {
                Some(given) if api::is_proxy(&call.arguments[0].ty) => self.load(given, &expr.ty),
                Some(given) => {
                    self.load(given, &call.arguments[0].ty);
                    Value::Pointer(given.clone())
                }
                None => Value::Image(None),
            },
            (_, _, Some((proxy, ty))) if api::is_proxy(ty) => {
                let image = self.pointee(proxy);
                self.state
                    .memory
                    .entry(&image, |it| Value::Image(Some(Image::unknown(it))));
                return self.method_of_image(expr, call, (image, ty), arguments);
            }
            (_, "operator->" | "get" | "operator*", Some((pointer, _)))
                if !api::is_value_type(&expr.ty) || name != "operator*" =>
            {
                let pointee = Root::Outside(symbol(pointer)).into();
                if name == "operator*" {
                    return Some(pointee);
                }
                Value::Pointer(pointee)
            }
            (_, "operator=", Some((target, _))) => {
                let value = self.copied(&arguments[0], &call.arguments[0].ty, &expr.ty)?;
                self.store(target, value);
                return Some(target.clone());
            }
            (_, "operator[]" | "at" | "operator()", Some((all, _))) if arguments.len() == 1 => {
                return Some(all.part(item(self.number_at(&arguments[0]))));
            }
            ("std::vector" | "std::array", _, _) => return self.of_container(expr, call, places),
            ("std", "move", _) => return Some(places[0].clone()),
            (_, "swap", _) => {
                let [one, other] = [0, 1].map(|at| self.load(&places[at], &call.arguments[at].ty));
                self.state.memory.set(&places[0], other);
                self.state.memory.set(&places[1], one);
                return None;
            }
            ("cv", "getStructuringElement", _) => self.element(expr, arguments),
            ("cv", "morphologyDefaultBorderValue", _) => {
                Value::numbers([Number::Known(f64::MAX); 4])
            }
            (_, "operator<<" | "operator," | "operator", _) if class != "std::basic_string" => {
                return self.comma_list(expr, call, places);
            }
            _ if api::is_value_type(&expr.ty) || call.callee.is_memberwise => {
                self.small_value(expr, call, places)?
            }
            (_, _, None)
                if expr.ty.is_number() && call.arguments.iter().all(|it| it.ty.is_number()) =>
            {
                let operands = Vec::from_iter(arguments.iter().map(|it| self.number_at(it)));
                Value::Number(converted(numbers::function(name, &operands), &expr.ty))
            }
            _ => return None,
        };
        Some(self.temporary(value))
    }

    fn copied(&mut self, from: &Place, ty: &Ty, to: &Ty) -> Option<Value> {
        let is_list = ty.name() == "std::initializer_list";
        (ty == to || is_list || api::is_image(ty)).then(|| self.load(from, ty))
    }

    fn small_value(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Option<Value> {
        let (class, name) = api::name_parts(call);
        let item_type = expr
            .ty
            .class()
            .and_then(|it| it.arguments.first())
            .unwrap_or(&Ty::Other);
        let count = if ["cv::Size_", "cv::Point_"].contains(&expr.ty.name()) {
            2
        } else {
            4
        };
        let mut all = Vec::new();
        for (operand, place) in call.operands().zip(places) {
            match operand.ty.is_number() {
                true => all.push(self.number_at(place)),
                false
                    if operand.ty == expr.ty && places.len() == 1 && call.callee.is_constructor =>
                {
                    return Some(self.load(place, &expr.ty));
                }
                false if ["cv::Size_", "cv::Point_"].contains(&operand.ty.name()) => {
                    all.extend(self.numbers_at::<2>(place))
                }
                false if operand.ty.name() == "cv::Scalar_" => {
                    all.extend(self.numbers_at::<4>(place))
                }
                false => return None,
            }
        }
        let all = match (class, name) {
            ("cv::Scalar_", "all") => vec![all[0]; 4],
            ("cv", "operator+" | "operator-") if all.len() == 2 * count => Vec::from_iter(
                (0..count).map(|at| arithmetic(&name[8..], item_type, all[at], all[count + at])),
            ),
            _ if call.callee.is_constructor && api::is_value_type(&expr.ty) => all,
            _ => return None,
        };
        let padded = all
            .iter()
            .copied()
            .chain(std::iter::repeat(ZERO))
            .take(count.max(all.len()));
        Some(Value::numbers(padded.map(|it| converted(it, item_type))))
    }

    fn of_container(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Option<Place> {
        let (_, name) = api::name_parts(call);
        let container = call.object.as_ref().map_or(&expr.ty, |it| &it.ty);
        let has_images = api::holds_images(container);
        let blank = |count: f64| {
            Value::items((0..count.min(64.0) as usize).map(|_| {
                if has_images {
                    Value::Image(None)
                } else {
                    Value::known(0.0)
                }
            }))
        };
        if call.callee.is_constructor {
            let first = call
                .arguments
                .first()
                .map(|it| &it.ty)
                .filter(|it| it.name() != "std::allocator");
            let value = match first {
                None if container.name() == "std::array" => blank(4.0),
                None => blank(0.0),
                Some(ty) if ty.is_number() && call.arguments.len() < 3 => {
                    blank(self.number_at(&places[0]).known()?)
                }
                Some(ty) => self.copied(&places[0], ty, container)?,
            };
            return Some(self.temporary(value));
        }
        let (all, length_at) = (&places[0], places[0].part(Part::Length));
        let length = self.number_at(&length_at);
        let offset = |by: f64| numbers::real("+", length, Number::Known(by));
        match name {
            "size" => return Some(self.of_number(length)),
            "empty" => return Some(self.of_number(numbers::real("==", length, ZERO))),
            "data" => return Some(self.temporary(Value::Pointer(all.part(Part::Item(0))))),
            "front" => return Some(all.part(Part::Item(0))),
            "back" => return Some(all.part(item(offset(-1.0)))),
            "push_back" | "emplace_back" => {
                let value = match &call.arguments[..] {
                    [only] => self.load(&places[1], &only.ty),
                    _ => Value::unknown(api::item(container)?, self.fresh(expr.span)),
                };
                self.state.memory.set(&all.part(item(length)), value);
                self.state
                    .memory
                    .set(&length_at, Value::Number(offset(1.0)));
            }
            "clear" => self.state.memory.set(all, blank(0.0)),
            "resize"
                if length.known() == Some(0.0)
                    && let Some(count) = self.number_at(&places[1]).known() =>
            {
                self.state.memory.set(all, blank(count));
            }
            "resize" => {
                let length = self.number_at(&places[1]);
                self.state.memory.set(&length_at, Value::Number(length));
            }
            "pop_back" => self
                .state
                .memory
                .set(&length_at, Value::Number(offset(-1.0))),
            _ => {}
        }
        None
    }

    /// `image << a, b, c` is a list of the image and the numbers so far, until it becomes an image again.
    fn comma_list(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Option<Place> {
        let first = self.load(&places[0], &call.operands().next()?.ty);
        let mut all = match first {
            Value::Image(_) => vec![first],
            Value::Object(_, parts) if call.callee.name.starts_with("cv::MatComma") => {
                Vec::from_iter(
                    parts
                        .into_iter()
                        .filter(|it| it.0 != Part::Length)
                        .map(|it| it.1),
                )
            }
            _ => return None,
        };
        if let Some(next) = places.get(1) {
            all.push(Value::Number(self.number_at(next)));
            return Some(self.temporary(Value::items(all)));
        }
        let value = listed_image(all).filter(|_| api::is_image(&expr.ty))?;
        Some(self.temporary(value))
    }

    fn element(&mut self, expr: &Expr, arguments: &[Place]) -> Value {
        let size = self.numbers_at(&arguments[1]);
        let mut image = Image::new(self.fresh(expr.span), TypeSet::of([PixelType::GREY]), size);
        let [x, y] = self.numbers_at(&arguments[2]).map(Number::known);
        if let (Some(shape), Some(size), Some(x), Some(y)) = (
            self.number_at(&arguments[0]).known(),
            image.known_size().filter(|it| !it.contains(&0)),
            x,
            y,
        ) {
            image.entries =
                structuring_element(shape as i64, size, [x as i64, y as i64]).map(Rc::from);
        }
        Value::Image(Some(image))
    }

    fn constructed(&mut self, expr: &Expr, call: &Call, arguments: &[Place]) -> Option<Value> {
        let class = match &expr.ty {
            Ty::Array(item, count) => {
                return api::is_image(item)
                    .then(|| Value::items(vec![Value::Image(None); (*count).min(64)]));
            }
            class => class,
        };
        let Some(first) = call.arguments.first() else {
            return Some(Value::Image(None));
        };
        if first.ty.name() == "cv::MatCommaInitializer_" {
            let Value::Object(_, parts) = self.load(&arguments[0], &first.ty) else {
                return None;
            };
            return listed_image(Vec::from_iter(
                parts
                    .into_iter()
                    .filter(|it| it.0 != Part::Length)
                    .map(|it| it.1),
            ));
        }
        if api::is_image(&first.ty) {
            let image = self.image_at(&arguments[0], &first.ty);
            if let (Some(own), Some(ty)) = (&image, api::fixed_type(class)) {
                self.state
                    .memory
                    .refine(own.view, |it| it.types = TypeSet::of([ty]));
                return Some(self.load(&arguments[0], &first.ty));
            }
            return Some(Value::Image(match arguments.len() {
                1 => image,
                _ => image.map(|it| self.window(&it, expr, call, &arguments[1..])),
            }));
        }
        let (size, types, used) = self.shape(call, arguments, class)?;
        let mut image = Image::new(self.fresh(expr.span), types, size);
        match call.arguments.get(used).map(|it| &it.ty) {
            Some(Ty::Pointer) => image.is_foreign = true,
            Some(ty) => {
                let value = if ty.is_number() {
                    self.number_at(&arguments[used])
                } else {
                    self.numbers_at::<1>(&arguments[used])[0]
                };
                image.entries = uniform_entries(types, size, value);
            }
            None => {}
        }
        Some(Value::Image(Some(image)))
    }

    fn window(&mut self, image: &Image, expr: &Expr, call: &Call, bounds: &[Place]) -> Image {
        let is_rectangle = call
            .arguments
            .last()
            .is_some_and(|it| it.ty.name() == "cv::Rect_");
        let (view, size) = match is_rectangle {
            true => {
                let all = self.numbers_at::<4>(&bounds[bounds.len() - 1]);
                (symbol((image.view, all.map(symbol_of))), [all[2], all[3]])
            }
            false => {
                let view = self.fresh(expr.span);
                (view, Image::unknown(view).size)
            }
        };
        Image {
            view,
            size,
            entries: None,
            ..image.clone()
        }
    }

    fn method_of_image(
        &mut self,
        expr: &Expr,
        call: &Call,
        (place, ty): (Place, &Ty),
        arguments: &[Place],
    ) -> Option<Place> {
        let (class, name) = api::name_parts(call);
        let image = self.image_at(&place, ty);
        let property = |property| Some(Value::Number(Number::Of(image.as_ref()?.view, property)));
        let value = match name {
            "empty" => Value::known(self.is_empty(&place, ty).into()),
            "size" | "operator()" if expr.ty.name() == "cv::Size_" => {
                Value::numbers(self.size(&place, ty))
            }
            _ if class != "cv::Mat" && class != "cv::Mat_" && !api::is_proxy(ty) => return None,
            "getMat" => Value::Image(image.clone()),
            "type" => property(Property::Type)?,
            "depth" => property(Property::Depth)?,
            "channels" => property(Property::Channels)?,
            "release" | "operator=" => {
                let new = arguments
                    .first()
                    .and_then(|it| self.image_at(it, &call.arguments[0].ty));
                self.store(&place, Value::Image(new));
                return Some(place);
            }
            "create" => {
                let (size, types, _) = self.shape(
                    call,
                    arguments,
                    if class == "cv::Mat_" { ty } else { &Ty::Other },
                )?;
                let new = Image::new(self.fresh(expr.span), types, size);
                let kept = image.filter(|it| types.only().is_some_and(|ty| it.types.contains(ty)));
                let new = kept.map_or(new.clone(), |it| Image {
                    view: it.view,
                    buffer: it.buffer,
                    is_foreign: it.is_foreign,
                    ..new
                });
                self.state.memory.set(&place, Value::Image(Some(new)));
                return None;
            }
            "operator()" | "row" | "col" | "rowRange" | "colRange" | "reshape"
                if api::is_image(&expr.ty) =>
            {
                let mut window = self.window(&image?, expr, call, arguments);
                if name == "reshape" {
                    window.types = TypeSet::ANY;
                }
                Value::Image(Some(window))
            }
            "at" | "operator()" => {
                let image = image?;
                if self
                    .state
                    .waiting
                    .recording
                    .buffers()
                    .any(|(buffer, _)| buffer == image.buffer)
                {
                    let why = crate::region::Reason::TouchesPixels(call.callee.name.clone());
                    self.close(super::state::Cut::Obstacle(why.at(expr.span)));
                }
                self.state.memory.refine(image.view, |it| it.entries = None);
                return None;
            }
            _ => return None,
        };
        Some(self.temporary(value))
    }
}

/// An image, and then the numbers that fill it.
fn listed_image(all: Vec<Value>) -> Option<Value> {
    let [Value::Image(Some(image)), numbers @ ..] = &all[..] else {
        return None;
    };
    let entry = |it: &Value| match it {
        Value::Number(number) => stored(image.types, number.known()?),
        _ => None,
    };
    let entries = Option::<Rc<[f64]>>::from_iter(numbers.iter().map(entry));
    let entries = entries.filter(|it| {
        image
            .known_size()
            .is_some_and(|[width, height]| width * height == it.len())
    });
    Some(Value::Image(Some(Image {
        entries,
        ..image.clone()
    })))
}
