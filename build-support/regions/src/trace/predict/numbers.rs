//! Arithmetic on numbers that may be unknown, and the truth of conditions.

use super::Run;
use super::memory::{Part, Place, Value, symbol, symbol_of};
use crate::frontend::cpp::tree::{Expr, ExprKind, Ty};
use crate::library::opencv::{Number, PixelType, Property, TypeSet};

const DOUBLE: Ty = Ty::Real(8);

/// `name` tells the operation from others, for the symbol of an unknown result.
pub fn apply(name: &str, operands: &[Number], operate: impl Fn(&[f64]) -> Option<f64>) -> Number {
    let on = |value: fn(Number) -> Option<f64>| {
        operate(&Option::<Vec<_>>::from_iter(
            operands.iter().map(|&it| value(it)),
        )?)
    };
    on(Number::known).map_or_else(
        || Number::Unknown {
            symbol: symbol((
                name,
                Vec::from_iter(operands.iter().map(|&it| symbol_of(it))),
            )),
            guesses: [on(Number::guess), on(|it| it.guesses()[1])],
        },
        Number::Known,
    )
}

/// A value as that type holds it.
pub fn converted(number: Number, ty: &Ty) -> Number {
    let convert = |value: f64| match ty {
        Ty::Int(int) if int.bits == 1 => f64::from(value != 0.0),
        Ty::Int(int) => int.convert(value as i128) as f64,
        Ty::Real(4) => f64::from(value as f32),
        _ => value,
    };
    match number {
        Number::Known(value) => Number::Known(convert(value)),
        Number::Unknown { symbol, guesses } => Number::Unknown {
            symbol,
            guesses: guesses.map(|it| it.map(convert)),
        },
        Number::Of(..) => number,
    }
}

fn operate(operator: &str, ty: &Ty, a: f64, b: f64) -> Option<f64> {
    let (x, y) = (a as i64, b as i64);
    Some(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" if matches!(ty, Ty::Int(_)) => x.checked_div(y)? as f64,
        "/" => a / b,
        "%" => x.checked_rem(y)? as f64,
        "&" => (x & y) as f64,
        "|" => (x | y) as f64,
        "^" => (x ^ y) as f64,
        "<<" => x.checked_shl(y.try_into().ok()?)? as f64,
        ">>" => x.checked_shr(y.try_into().ok()?)? as f64,
        "<" => f64::from(a < b),
        ">" => f64::from(a > b),
        "<=" => f64::from(a <= b),
        ">=" => f64::from(a >= b),
        "==" => f64::from(a == b),
        "!=" => f64::from(a != b),
        _ => return None,
    })
}

pub fn arithmetic(operator: &str, ty: &Ty, left: Number, right: Number) -> Number {
    converted(
        apply(operator, &[left, right], |it| {
            operate(operator, ty, it[0], it[1])
        }),
        ty,
    )
}

/// Of doubles. A product with 0 is 0, which is what OpenCV's folding leaves in unused places.
pub fn real(operator: &str, left: Number, right: Number) -> Number {
    match (operator, left.known(), right.known()) {
        ("*", Some(0.0), None) | ("*", None, Some(0.0)) => Number::Known(0.0),
        _ => arithmetic(operator, &DOUBLE, left, right),
    }
}

pub fn negated(number: Number) -> Number {
    apply("negated", &[number], |it| Some(-it[0]))
}

/// A function of the C library, or of OpenCV's, by the last part of its name.
pub fn function(name: &str, operands: &[Number]) -> Number {
    apply(name, operands, |it| {
        match (name.trim_end_matches('f'), it) {
            ("min" | "fmin", &[a, b]) => Some(a.min(b)),
            ("max" | "fmax", &[a, b]) => Some(a.max(b)),
            ("clamp", &[it, low, high]) => Some(it.max(low).min(high)),
            ("abs" | "fabs", &[it]) => Some(it.abs()),
            ("sqrt", &[it]) => Some(it.sqrt()),
            ("floor" | "cvFloor", &[it]) => Some(it.floor()),
            ("ceil" | "cvCeil", &[it]) => Some(it.ceil()),
            ("round" | "lround", &[it]) => Some(it.round()),
            ("cvRound", &[it]) => Some(it.round_ties_even()),
            ("__builtin_expect", &[it, _]) => Some(it),
            _ => None,
        }
    })
}

impl Run<'_> {
    pub(super) fn number_at(&mut self, place: &Place) -> Number {
        match self.load(place, &DOUBLE) {
            Value::Number(number) => number,
            // A pointer to an object that is in sight is not null.
            Value::Pointer(to) if !matches!(to.root, super::memory::Root::Outside(_)) => {
                Number::Known(1.0)
            }
            _ => Number::unknown(symbol(place)),
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Option<Number> {
        let place = self.expr(expr)?;
        self.load(&place, &expr.ty);
        Some(self.number_at(&place))
    }

    /// The first numbers of a size, a point, a rectangle or a `Scalar`.
    pub(super) fn numbers_at<const N: usize>(&mut self, place: &Place) -> [Number; N] {
        std::array::from_fn(|at| self.number_at(&place.part(Part::Item(at as i64))))
    }

    fn property(&self, ty: PixelType, property: Property) -> f64 {
        match property {
            Property::Type => ty.code(self.predictor.source.version.channel_shift) as f64,
            Property::Depth => f64::from(ty.depth as u8),
            Property::Channels => ty.channels as f64,
        }
    }

    fn types_of(&self, view: u64) -> TypeSet {
        let mut types = TypeSet::ANY;
        for value in self.state.memory.0.values() {
            value.for_images(&mut |it| types = if it.view == view { it.types } else { types });
        }
        types
    }

    /// Guesses the type of an image, if a number depends on it.
    pub(super) fn resolved(&mut self, number: Number) -> Number {
        let Number::Of(view, property) = number else {
            return number;
        };
        let usual = [PixelType::GREY, PixelType::COLOUR, PixelType::bytes(4)];
        let guesses = self.types_of(view).guesses(&usual);
        if guesses.is_empty() {
            return Number::unknown(symbol_of(number));
        }
        let ty = guesses[self.guess(guesses.len())];
        self.state
            .memory
            .refine(view, |it| it.types = TypeSet::of([ty]));
        Number::Known(self.property(ty, property))
    }

    /// A test of an image's type splits the types that it may have.
    pub(super) fn compare(
        &mut self,
        operator: &str,
        left: Number,
        right: Number,
    ) -> Option<Number> {
        let (view, property, other, is_left) = match (left, right) {
            (Number::Of(view, property), Number::Known(other)) => (view, property, other, true),
            (Number::Known(other), Number::Of(view, property)) => (view, property, other, false),
            _ => {
                let [left, right] = [left, right].map(|it| self.resolved(it));
                return Some(arithmetic(operator, &DOUBLE, left, right));
            }
        };
        let holds = |ty: &PixelType| {
            let own = self.property(*ty, property);
            let (a, b) = if is_left { (own, other) } else { (other, own) };
            operate(operator, &DOUBLE, a, b) == Some(1.0)
        };
        let (yes, no): (Vec<_>, Vec<_>) = self.types_of(view).iter().partition(holds);
        let mut sides = Vec::from_iter(
            [(true, yes), (false, no)]
                .into_iter()
                .filter(|it| !it.1.is_empty()),
        );
        if sides.is_empty() {
            return Some(Number::unknown(symbol((
                operator,
                symbol_of(left),
                symbol_of(right),
            ))));
        }
        let (truth, types) = sides.swap_remove(self.guesses.choose(sides.len()));
        self.state
            .memory
            .refine(view, |it| it.types = TypeSet::of(types.iter().copied()));
        Some(Number::Known(truth.into()))
    }

    pub(super) fn truth(&mut self, number: Number) -> Option<bool> {
        let (symbol, guess) = match self.resolved(number) {
            Number::Unknown { symbol, guesses } => (symbol, guesses[0]),
            known => return Some(known.known() != Some(0.0)),
        };
        if let Some(&known) = self.state.facts.get(&symbol) {
            return Some(known);
        }
        let truth = match guess {
            Some(guess) => (guess != 0.0) == (self.guess(2) == 0),
            None => self.guesses.choose(2) == 1,
        };
        self.state.facts.insert(symbol, truth);
        Some(truth)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Option<bool> {
        match &expr.kind {
            ExprKind::Unary("!", inner) => self.condition(inner).map(|it| !it),
            ExprKind::Binary(operator @ ("&&" | "||"), pair) => match self.condition(&pair[0])? {
                first if first == (*operator == "||") => Some(first),
                _ => self.condition(&pair[1]),
            },
            _ => {
                let number = self.number(expr)?;
                self.truth(number)
            }
        }
    }
}
