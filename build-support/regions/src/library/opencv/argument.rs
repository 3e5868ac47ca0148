//! What is predicted of a call's arguments. A guard checks whatever a trace relies on.

use std::rc::Rc;

use super::TypeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Type,
    Depth,
    Channels,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Known(f64),
    /// Equal symbols stand for equal values. The first guess is what a setting starts as, and the
    /// second what another branch makes it.
    Unknown {
        symbol: u64,
        guesses: [Option<f64>; 2],
    },
    /// Of the image with this view, whose type is not known yet.
    Of(u64, Property),
}

impl Number {
    pub const UNKNOWN: Number = Number::unknown(0);

    pub const fn unknown(symbol: u64) -> Number {
        Number::Unknown {
            symbol,
            guesses: [None; 2],
        }
    }

    pub fn known(self) -> Option<f64> {
        match self {
            Number::Known(value) => Some(value),
            _ => None,
        }
    }

    pub fn guess(self) -> Option<f64> {
        self.guesses()[0]
    }

    pub fn guesses(self) -> [Option<f64>; 2] {
        match self {
            Number::Unknown { guesses, .. } => guesses,
            _ => [self.known(); 2],
        }
    }
}

/// The header of an image that may have pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Equal for headers of the very same pixels.
    pub view: u64,
    /// Equal for windows of one image.
    pub buffer: u64,
    pub types: TypeSet,
    /// Its width and its height.
    pub size: [Number; 2],
    pub may_be_empty: bool,
    /// Code that is not in sight may have a header of it.
    pub is_foreign: bool,
    /// The values of a kernel, row by row.
    pub entries: Option<Rc<[f64]>>,
}

impl Image {
    pub fn unknown(symbol: u64) -> Image {
        Image {
            view: symbol,
            buffer: symbol,
            types: TypeSet::ANY,
            size: [1, 2].map(|side| Number::unknown(symbol.wrapping_add(side))),
            may_be_empty: true,
            is_foreign: true,
            entries: None,
        }
    }

    pub fn new(symbol: u64, types: TypeSet, size: [Number; 2]) -> Image {
        Image {
            types,
            size,
            may_be_empty: false,
            is_foreign: false,
            ..Image::unknown(symbol)
        }
    }

    pub fn is_window(&self) -> bool {
        self.view != self.buffer
    }

    pub fn known_size(&self) -> Option<[usize; 2]> {
        Some([
            self.size[0].known()? as usize,
            self.size[1].known()? as usize,
        ])
    }
}

#[derive(Clone, Debug)]
pub enum Operand {
    /// An empty `Mat`, `noArray()` or a null pointer.
    Absent,
    Image(Image),
    /// One number, or those of a size, a point or a `Scalar`.
    Numbers(Vec<Number>),
    /// An array or a vector of images.
    List(Vec<Argument>),
    Other,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub operand: Operand,
    /// As the program spells it.
    pub name: String,
    /// Tells the predictor where an output goes.
    pub place: Option<usize>,
}

impl Argument {
    pub fn new(operand: Operand, name: &str) -> Argument {
        Argument {
            operand,
            name: name.to_owned(),
            place: None,
        }
    }

    pub fn number(number: Number, name: &str) -> Argument {
        Argument::new(Operand::Numbers(vec![number]), name)
    }
}
