//! `MatExpr`: what OpenCV makes of each operator, and when the recorder evaluates the result.

use std::rc::Rc;

use super::Run;
use super::images::uniform_entries;
use super::memory::{Place, Value, symbol_of};
use super::numbers::{negated, real};
use crate::frontend::cpp::tree::{Call, Expr, Ty};
use crate::library::opencv::expression::{self, Context, Kind};
use crate::library::opencv::{Argument, EXPRESSION, Image, Number, Operand, TypeSet, api};
use crate::region::Reason;

const ZERO: Number = Number::Known(0.0);
const ONE: Number = Number::Known(1.0);

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    kind: Kind,
    flags: u8,
    /// For an initialiser, the first gives only the size and the type.
    pub images: [Option<Image>; 2],
    names: [String; 2],
    alpha: Number,
    beta: Number,
    s: [Number; 4],
}

impl Expression {
    fn new(kind: Kind, flags: u8, operands: &[&Expression]) -> Expression {
        let of = |at: usize| operands.get(at).copied();
        Expression {
            kind,
            flags,
            images: [0, 1].map(|at| of(at).and_then(|it| it.images[0].clone())),
            names: [0, 1].map(|at| of(at).map_or(String::new(), |it| it.names[0].clone())),
            alpha: ONE,
            beta: if operands.len() > 1 { ONE } else { ZERO },
            s: [ZERO; 4],
        }
    }

    fn of_image(image: Option<Image>, name: &str) -> Expression {
        Expression {
            images: [image, None],
            names: [name.to_owned(), String::new()],
            ..Expression::new(Kind::Identity, 0, &[])
        }
    }

    /// An image counts as itself times 1.
    fn linear(&self) -> Expression {
        let kind = if self.kind == Kind::Identity {
            Kind::Linear
        } else {
            self.kind
        };
        Expression {
            kind,
            ..self.clone()
        }
    }

    fn scaled(&self, scale: impl Fn(Number) -> Number) -> Expression {
        let it = self.linear();
        match it.kind {
            Kind::Linear => Expression {
                alpha: scale(it.alpha),
                beta: scale(it.beta),
                s: it.s.map(scale),
                ..it
            },
            _ => Expression {
                alpha: scale(it.alpha),
                ..it
            },
        }
    }

    fn offset(&self, by: [Number; 4]) -> Expression {
        let s = [0, 1, 2, 3].map(|at| real("+", self.s[at], by[at]));
        Expression { s, ..self.linear() }
    }

    /// As the recorder's function of that name. An unknown number is taken to be none in particular.
    fn is_folded(&self, context: Context) -> bool {
        let (is_linear, has_b) = (self.kind == Kind::Linear, self.images[1].is_some());
        let is_one_term = is_linear && (!has_b || self.beta == ZERO);
        let is_unit = self.alpha.known().is_some_and(|it| it.abs() == 1.0);
        match context {
            Context::AsImage => false,
            Context::AsTerm => is_one_term,
            Context::UnderOffset => is_linear,
            Context::UnderScale => {
                is_linear
                    || self.kind == Kind::Initialiser
                    || (self.kind, self.flags) == (Kind::Binary, b'*')
            }
            Context::UnderAbs => {
                is_unit && (is_one_term || is_linear && self.beta == negated(self.alpha))
            }
            Context::AsFactor => is_one_term && self.s == [ZERO; 4],
        }
    }
}

impl Run<'_> {
    fn expression_at(&mut self, place: &Place, operand: &Expr) -> Option<Rc<Expression>> {
        let place = if api::is_proxy(&operand.ty) {
            self.pointee(place)
        } else {
            place.clone()
        };
        match self.load(&place, &operand.ty) {
            Value::Expression(it) => Some(it),
            Value::Image(image) => Some(Rc::new(Expression::of_image(
                image,
                &self.spelling(operand),
            ))),
            _ => None,
        }
    }

    pub(super) fn fold(&mut self, expr: &Expr, call: &Call, places: &[Place]) -> Option<Place> {
        let (class, name) = api::name_parts(call);
        let (mut matrices, mut numbers, mut is_number_first) = (Vec::new(), [ZERO; 4], false);
        for (at, (operand, place)) in call.operands().zip(places).enumerate() {
            match operand.ty.name() {
                "cv::Scalar_" => numbers = self.numbers_at(place),
                "cv::Size_" => {}
                "" => numbers[0] = self.number_at(place),
                _ => matrices.push(self.expression_at(place, operand)?),
            }
            is_number_first |= at == 0 && matrices.is_empty();
        }
        let matrices = Vec::from_iter(matrices.iter().map(|it| &**it));
        let binary = |flags: u8| Expression {
            s: numbers,
            ..Expression::new(Kind::Binary, flags, &matrices)
        };
        let folded = match (name.strip_prefix("operator").unwrap_or(name), &matrices[..]) {
            ("zeros" | "ones", _) => {
                let class = if class == "cv::Mat_" {
                    return None;
                } else {
                    &Ty::Other
                };
                let (size, types, _) = self.shape(call, places, class)?;
                let shape =
                    Expression::of_image(Some(Image::new(self.fresh(expr.span), types, size)), "");
                Expression::new(
                    Kind::Initialiser,
                    if name == "ones" { b'1' } else { b'0' },
                    &[&shape],
                )
            }
            (sign @ ("+" | "-"), &[left, right]) => {
                // `image + expression` puts the expression first.
                let is_swapped = sign == "+"
                    && !api::is_expression(&call.arguments[0].ty)
                    && api::is_expression(&call.arguments[1].ty);
                let (left, right) = if is_swapped {
                    (right, left)
                } else {
                    (left, right)
                };
                Expression {
                    alpha: left.alpha,
                    beta: if sign == "-" {
                        negated(right.alpha)
                    } else {
                        right.alpha
                    },
                    s: [0, 1, 2, 3].map(|at| real(sign, left.s[at], right.s[at])),
                    ..Expression::new(Kind::Linear, 0, &[left, right])
                }
            }
            ("+", [it]) => it.offset(numbers),
            ("-", [it]) if is_number_first || places.len() == 1 => {
                let s = [0, 1, 2, 3].map(|at| real("-", numbers[at], it.s[at]));
                let beta = if it.images[1].is_some() {
                    negated(it.beta)
                } else {
                    it.beta
                };
                Expression {
                    s,
                    beta,
                    ..it.scaled(negated)
                }
            }
            ("-", [it]) => it.offset(numbers.map(negated)),
            (operator @ ("*" | "/"), [it]) => {
                let factor = if operator == "*" {
                    numbers[0]
                } else {
                    real("/", ONE, numbers[0])
                };
                let scaled = it.scaled(|it| real("*", it, factor));
                if it.kind == Kind::Identity {
                    Expression {
                        s: [ZERO; 4],
                        beta: ZERO,
                        ..scaled
                    }
                } else {
                    scaled
                }
            }
            ("mul", [left, right]) => Expression {
                alpha: real("*", real("*", numbers[0], left.alpha), right.alpha),
                s: [ZERO; 4],
                ..binary(b'*')
            },
            ("abs", [it]) if it.images[1].is_some() && it.beta != ZERO => Expression {
                kind: Kind::Binary,
                flags: b'a',
                alpha: ONE,
                beta: ONE,
                s: [ZERO; 4],
                ..(*it).clone()
            },
            ("abs", [it]) if it.kind == Kind::Linear => Expression {
                s: it.s.map(|own| real("*", negated(own), it.alpha)),
                ..binary(b'a')
            },
            ("abs", _) => binary(b'a'),
            ("min" | "max", _) => {
                binary(b"nmNM"[2 * usize::from(name == "max") + matrices.len() - 1])
            }
            (operator @ ("&" | "|" | "^" | "~"), _) => binary(operator.as_bytes()[0]),
            (operator, _) => {
                let all = if is_number_first {
                    ["==", "<", "<=", ">", ">=", "!="]
                } else {
                    ["==", ">", ">=", "<", "<=", "!="]
                };
                let relation = all.iter().position(|it| *it == operator)?;
                let alpha = if matrices.len() == 1 { numbers[0] } else { ONE };
                Expression {
                    alpha,
                    ..Expression::new(Kind::Comparison, relation as u8, &matrices)
                }
            }
        };
        Some(self.temporary(Value::Expression(Rc::new(folded))))
    }

    /// Does what the recorder's function of this name does.
    pub(super) fn evaluate(&mut self, expr: &Expr, place: &Place, context: Context) -> Option<()> {
        if !matches!(self.state.memory.get(place), Some(Value::Expression(it)) if !it.is_folded(context))
        {
            return Some(());
        }
        let result = self.temporary(Value::Image(None));
        self.assign_expression(expr, place, &result, "the result")?;
        let image = self.image_at(&result, &Ty::Other);
        self.state.memory.0.remove(&result.root);
        let identity = Expression::of_image(image, &self.spelling(expr));
        (self.state.memory).set(place, Value::Expression(Rc::new(identity)));
        Some(())
    }

    /// The image, or the `InputArray`, that an expression is converted to.
    pub(super) fn evaluated(&mut self, expr: &Expr, place: &Place) -> Place {
        let image = match self.state.memory.get(place).cloned() {
            Some(Value::Expression(it)) if it.kind == Kind::Identity => it.images[0].clone(),
            Some(Value::Expression(it)) => Some(self.result_in_library(&it, expr)),
            _ => Some(Image::unknown(self.fresh(expr.span))),
        };
        if !api::is_proxy(&expr.ty) {
            return self.temporary(Value::Image(image));
        }
        self.state.memory.set(place, Value::Image(image));
        self.temporary(Value::Pointer(place.clone()))
    }

    fn result_in_library(&mut self, it: &Expression, at: &Expr) -> Image {
        let symbol = self.fresh(at.span);
        let like = it.images[0]
            .clone()
            .unwrap_or_else(|| Image::unknown(symbol));
        let mut image = Image::new(
            symbol,
            if it.kind == Kind::Comparison {
                TypeSet::ANY
            } else {
                like.types
            },
            like.size,
        );
        if it.kind == Kind::Initialiser {
            image.entries = uniform_entries(
                like.types,
                like.size,
                if it.flags == b'1' { it.alpha } else { ZERO },
            );
        }
        image
    }

    /// `site` is the expression that the plan has numbered.
    pub(super) fn assign_expression(
        &mut self,
        site: &Expr,
        source: &Place,
        target: &Place,
        name: &str,
    ) -> Option<()> {
        let Some(Value::Expression(it)) = self.state.memory.get(source).cloned() else {
            let unknown = Image::unknown(self.fresh(site.span));
            self.state.memory.set(target, Value::Image(Some(unknown)));
            return Some(());
        };
        if it.kind == Kind::Identity {
            self.state
                .memory
                .set(target, Value::Image(it.images[0].clone()));
            return Some(());
        }
        let argument = |at: usize| {
            Argument::new(
                it.images[at]
                    .clone()
                    .map_or(Operand::Absent, Operand::Image),
                &it.names[at],
            )
        };
        let mut images = [argument(0), argument(1)];
        let first = it.images[0].as_ref()?;
        let mut is_kernel = first.entries.is_some();
        if it.kind == Kind::Initialiser {
            let is_zeros = it.flags == b'0';
            let is_frame_side = |it: Number| {
                let is_likely = is_zeros || self.state.sizes.contains(&symbol_of(it));
                it.known().map_or(is_likely, |it| it > 127.0)
            };
            is_kernel = !first.size.into_iter().any(is_frame_side) || first.types.only().is_none();
            let [depth, channels] = first
                .types
                .only()
                .map_or([0; 2], |it| [it.depth as usize, it.channels]);
            let shape = [
                first.size[1],
                first.size[0],
                Number::Known(depth as f64),
                Number::Known(channels as f64),
            ];
            images[0] = Argument::new(Operand::Numbers(shape.into()), "the size");
        }
        let mut places = Vec::new();
        let result = self.argument(target, &Ty::Other, name, &mut places);
        let numbers = [it.alpha, it.beta, it.s[0], it.s[1], it.s[2], it.s[3]];
        let arguments = expression::operands(it.kind, it.flags, images, numbers, result);
        if is_kernel {
            (self.state.remarks).insert(site.span, Reason::Alone.at(site.span));
        }
        if is_kernel || !self.record(site, &EXPRESSION, arguments, &places)? {
            let image = self.result_in_library(&it, site);
            self.state.memory.set(target, Value::Image(Some(image)));
        }
        Some(())
    }
}
