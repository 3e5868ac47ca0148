//! Numbers that are the same for every pixel of a pass.

use std::fmt;

use freia_graph::Int;
use freia_graph::range::Range;

/// A C expression of type `int64_t`, with its range. Constants are folded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Uniform {
    text: String,
    pub range: Range,
}

impl Uniform {
    pub fn new(text: String, range: Range) -> Uniform {
        let text = range.constant().map_or(text, |value| value.to_string());
        Uniform { text, range }
    }

    pub fn constant(&self) -> Option<i128> {
        self.range.constant()
    }

    pub fn plus(&self, term: i128) -> Uniform {
        let range = Range::new(self.range.low + term, self.range.high + term);
        Uniform::new(format!("({self} + {term})"), range)
    }

    pub fn minus(&self, other: &Uniform) -> Uniform {
        let range = self.range.corners(other.range, |a, b| a - b);
        Uniform::new(format!("({self} - {other})"), range)
    }

    pub fn negated(&self) -> Uniform {
        let range = Range::new(-self.range.high, -self.range.low);
        Uniform::new(format!("-({self})"), range)
    }

    pub fn clamp(&self, bounds: Range) -> Uniform {
        if self.range.within(bounds) {
            return self.clone();
        }
        let text = format!("fr_clamp({self}, {}, {})", bounds.low, bounds.high);
        Uniform::new(text, self.range.clamp(bounds))
    }

    /// What [`Uniform::clamp`] cuts off.
    pub fn excess(&self, bounds: Range) -> Uniform {
        let excess = |value: i128| value - value.clamp(bounds.low, bounds.high);
        let range = Range::new(excess(self.range.low), excess(self.range.high));
        Uniform::new(format!("({self} - {})", self.clamp(bounds)), range)
    }

    /// `inside` if this lies in `bounds`, otherwise `outside`.
    pub fn test(&self, bounds: Range, inside: i128, outside: i128) -> Uniform {
        let (inside, outside) = (Range::exactly(inside), Range::exactly(outside));
        let range = match self.range.intersection(bounds) {
            None => outside,
            Some(_) if self.range.within(bounds) => inside,
            Some(_) => inside.union(outside),
        };
        let (clamped, inside, outside) = (self.clamp(bounds), inside.low, outside.low);
        Uniform::new(
            format!("({self} == {clamped} ? {inside} : {outside})"),
            range,
        )
    }

    /// The result of one of the driver's functions.
    pub fn through(&self, function: &str) -> Uniform {
        Uniform::new(format!("{function}({self})"), Range::of(Int::I32))
    }

    /// As an initialiser of an `int32_t`, which keeps the low bits.
    pub fn narrowed(&self) -> String {
        match self.constant().map(|value| value as i32) {
            Some(i32::MIN) => "INT32_MIN".to_owned(),
            Some(value) => value.to_string(),
            None => format!("(int32_t){self}"),
        }
    }
}

impl From<i128> for Uniform {
    fn from(value: i128) -> Uniform {
        Uniform::new(String::new(), Range::exactly(value))
    }
}

impl fmt::Display for Uniform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
