//! A call's numbers: constants where they are predicted, and otherwise parameters of the routine.

use std::ops::RangeInclusive;

use freia_graph::{Arith, Depth, Id, Int, Op, Real, Type, encode_real};

use super::call::{Call, Declined, Expanded, supports};
use super::recording::Parameter;
use super::{CvDepth, Number, Operand};

/// Which number of which operand.
#[derive(Clone, Copy)]
pub(super) struct At(pub usize, pub usize);

impl From<usize> for At {
    fn from(k: usize) -> At {
        At(k, 0)
    }
}

impl At {
    pub fn text(self) -> String {
        format!("@->operand[{}].number[{}]", self.0, self.1)
    }
}

/// Processors disagree on numbers near the limits of `int`.
pub(super) const MODERATE: f64 = (1 << 24) as f64;

/// With a factor of up to this, the product of a 16-bit pixel fits an `int`.
pub(super) const FACTOR: f64 = (1 << 14) as f64;

const DOUBLE: Int = Int::U64;

impl Call<'_, '_> {
    pub fn number(&self, at: impl Into<At>) -> Number {
        let At(k, index) = at.into();
        match self.operand(k) {
            Operand::Numbers(all) => all.get(index).copied().unwrap_or(Number::Known(0.0)),
            _ => Number::UNKNOWN,
        }
    }

    /// The value of a number, if it is predicted. A guard then checks it.
    pub fn known(&mut self, at: impl Into<At>) -> Option<f64> {
        let at = at.into();
        let value = self.number(at).known().filter(|it| it.is_finite())?;
        self.constants.push((at.text(), value));
        Some(value)
    }

    /// A number that shapes the graph. If it is not known, each of `usual` gets a trace.
    pub fn constant(&mut self, at: impl Into<At>, usual: &[i64]) -> Expanded<i64> {
        let at = at.into();
        let (number, mut guesses) = (self.number(at), Vec::new());
        let own = number.guesses().into_iter().flatten().map(|it| it as i64);
        for it in own.chain(usual.iter().copied().filter(|_| number.known().is_none())) {
            guesses.extend((!guesses.contains(&it)).then_some(it));
        }
        supports(!guesses.is_empty(), "a mode that is known only at run time")?;
        let value = self.choose(&guesses);
        self.constants.push((at.text(), value as f64));
        Ok(value)
    }

    /// The depth of a result, which is `same` if the operand is negative.
    pub fn depth(&mut self, k: usize, same: CvDepth) -> Expanded<CvDepth> {
        let code = self.constant(k, &[-1])?;
        let depth = CvDepth::of_code(code & ((1 << self.site.channel_shift) - 1));
        let depth = if code < 0 { Some(same) } else { depth };
        depth.ok_or(Declined::Unsupported("a result of this depth"))
    }

    /// A parameter that some C works out.
    pub fn parameter(&mut self, ty: Int, text: &str, name: &str) -> Id {
        let (text, name) = (self.when_run(text), name.to_owned());
        let scalars = &mut self.recording.scalars;
        let known = scalars.iter().position(|it| it.text == text);
        let number = known.unwrap_or(scalars.len());
        scalars.extend(known.is_none().then_some(Parameter { text, name }));
        (self.recording.graph).add(Op::Param(number), &[], Type::Scalar(ty), None)
    }

    /// A table of at most `length` entries. `text` fills the array `#`, and gives it as an image.
    pub fn table(&mut self, k: usize, depth: Depth, length: &str, text: &str) -> Id {
        let array = format!("table{}", self.recording.declarations.len());
        let ty = freia_backends::scalar::entry_type(depth);
        (self.recording.declarations).push(format!("{ty} {array}[{length}]"));
        let image = self.image_parameter(k, &text.replace('#', &array));
        (self.recording.graph).add(Op::LoadTable(image), &[], Type::Table(depth), None)
    }

    pub fn constant_table(&mut self, depth: Depth, entries: &[i128]) -> Id {
        let graph = &mut self.recording.graph;
        let entries = Vec::from_iter(entries.iter().map(|&it| graph.constant(depth.scalar(), it)));
        graph.add(Op::Table, &entries, Type::Table(depth), None)
    }

    /// A `double` of at most this magnitude.
    pub fn real(&mut self, at: impl Into<At>, bound: f64) -> Expanded<Id> {
        let at = at.into();
        if let Some(value) = self.known(at) {
            supports(value.abs() <= bound, "a number as large as this")?;
            return Ok(self.double(value));
        }
        self.require(format!(
            "cv_is_within({}, -{bound:?}, {bound:?})",
            at.text()
        ));
        let name = self.name(at.0).to_owned();
        Ok(self.parameter(DOUBLE, &format!("cv_bits({})", at.text()), &name))
    }

    /// An `int`. Outside `allowed`, the call is left to OpenCV.
    pub fn integer(&mut self, at: impl Into<At>, allowed: RangeInclusive<i64>) -> Expanded<Id> {
        let at = at.into();
        if let Some(value) = self.known(at) {
            supports(
                allowed.contains(&(value as i64)),
                "a size or a count like this",
            )?;
            return Ok(self.int(value as i128));
        }
        let (low, high) = allowed.into_inner();
        self.require(format!("cv_is_within({}, {low}, {high})", at.text()));
        let name = self.name(at.0).to_owned();
        Ok(self.parameter(Int::I32, &format!("(int64_t){}", at.text()), &name))
    }

    /// Where the number for each channel is. One number serves them all, and a `Scalar` has one each.
    pub fn per_channel(&mut self, k: usize, channels: usize) -> Expanded<Vec<At>> {
        let Operand::Numbers(numbers) = self.operand(k) else {
            return Err(Declined::Unsupported(
                "an operand that is no number or `Scalar`",
            ));
        };
        let count = numbers.len();
        supports(
            count == 1 || count == 4,
            "an operand that is no number or `Scalar`",
        )?;
        self.require(format!("cv_has_numbers(@, {k}, {count})"));
        let used = if self.first_number_serves_all {
            1
        } else {
            count
        };
        Ok((0..channels).map(|channel| At(k, channel % used)).collect())
    }

    pub fn int(&mut self, value: i128) -> Id {
        self.recording.graph.constant(Int::I32, value)
    }

    pub fn double(&mut self, value: f64) -> Id {
        (self.recording.graph).constant(DOUBLE, encode_real(DOUBLE, value))
    }

    pub fn single(&mut self, value: f64) -> Id {
        (self.recording.graph).constant(Int::U32, encode_real(Int::U32, value))
    }

    pub fn arith(&mut self, arith: Arith, left: Id, right: Id) -> Id {
        self.recording.graph.arith(arith, left, right)
    }

    pub fn offset(&mut self, value: Id, by: i128) -> Id {
        let by = self.int(by);
        self.arith(Arith::Add, value, by)
    }

    pub fn on_reals(&mut self, real: Real, operands: &[Id]) -> Id {
        let ty = match real {
            Real::Lt | Real::Eq => Int::BOOL,
            Real::ToInt => Int::I32,
            Real::Resize => Int::U32,
            _ => DOUBLE,
        };
        self.recording.graph.real(real, ty, operands)
    }

    /// The nearest `float` to a `double`.
    pub fn narrowed(&mut self, double: Id) -> Id {
        self.on_reals(Real::Resize, &[double])
    }

    /// `value`, plus one where `condition` holds.
    fn raised_if(&mut self, value: Id, condition: Id) -> Id {
        let one = self.recording.graph.convert(Int::I32, condition);
        self.arith(Arith::Add, value, one)
    }

    /// From a moderate `double` to an `int`, like the next two.
    pub fn floor(&mut self, double: Id) -> Id {
        let whole = self.on_reals(Real::ToInt, &[double]);
        let back = self.on_reals(Real::FromInt, &[whole]);
        let is_above = self.on_reals(Real::Lt, &[double, back]);
        let excess = self.recording.graph.convert(Int::I32, is_above);
        self.arith(Arith::Sub, whole, excess)
    }

    pub fn ceiling(&mut self, double: Id) -> Id {
        let floor = self.floor(double);
        let back = self.on_reals(Real::FromInt, &[floor]);
        let is_below = self.on_reals(Real::Lt, &[back, double]);
        self.raised_if(floor, is_below)
    }

    /// Ties go to the even number.
    pub fn nearest(&mut self, double: Id) -> Id {
        let (floor, half, one) = (self.floor(double), self.double(0.5), self.int(1));
        let back = self.on_reals(Real::FromInt, &[floor]);
        let middle = self.on_reals(Real::Add, &[back, half]);
        let is_above = self.on_reals(Real::Lt, &[middle, double]);
        let is_tie = self.on_reals(Real::Eq, &[middle, double]);
        let parity = self.arith(Arith::And, floor, one);
        let is_odd = self.recording.graph.equals(parity, 1);
        let ties_up = self.arith(Arith::And, is_tie, is_odd);
        let goes_up = self.arith(Arith::Or, is_above, ties_up);
        self.raised_if(floor, goes_up)
    }

    pub fn clamped(&mut self, value: Id, depth: Depth) -> Id {
        let [low, high] = [depth.int().lowest(), depth.int().highest()].map(|it| self.int(it));
        let is_low = self.arith(Arith::Lt, value, low);
        let is_high = self.arith(Arith::Lt, high, value);
        let capped = self.recording.graph.select(is_high, high, value);
        self.recording.graph.select(is_low, low, capped)
    }

    /// A number as OpenCV stores it in a pixel of this depth.
    pub fn pixel(&mut self, at: impl Into<At>, depth: Depth) -> Expanded<Id> {
        let double = self.real(at, MODERATE)?;
        if depth == Depth::F32 {
            return Ok(self.narrowed(double));
        }
        let whole = self.nearest(double);
        Ok(self.clamped(whole, depth))
    }
}
