//! OpenCV: a row for each call, and what is known of its other functions and its types.
//!
//! A row's `expand` says what the call means in core operations, and under which guards. The guards are
//! C, on the operands that the recorder describes. `templates/c/opencv/` has the functions that they call.

pub mod api;
mod argument;
mod arithmetic;
pub mod bindings;
mod call;
mod channels;
mod colour;
mod conversion;
pub mod expression;
mod filters;
mod gain;
mod measures;
mod morphology;
mod numbers;
mod pixel_type;
mod planes;
mod recording;
mod smoothing;
mod table;
mod thresholds;

pub use argument::{Argument, Image, Number, Operand, Property};
pub use call::{CallSite, Declined, Written};
pub use gain::{Gain, is_surely_faster};
pub use morphology::structuring_element;
pub use pixel_type::{CvDepth, PixelType, TypeSet};
pub use recording::{Parameter, Recording, Step, Trace};
pub use table::{EXPRESSION, Form, Part, Row, row};

/// A version of OpenCV's headers whose arithmetic and folding of expressions are known.
#[derive(Clone, Copy)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    /// Where a type's code has its number of channels.
    pub channel_shift: u32,
}

impl Version {
    /// From the values of macros. `None` for one that is not known.
    pub fn of(value: impl Fn(&str) -> Option<u32>) -> Option<Version> {
        let version = Version {
            major: value("CV_VERSION_MAJOR")?,
            minor: value("CV_VERSION_MINOR")?,
            channel_shift: value("CV_CN_SHIFT")?,
        };
        matches!((version.major, version.minor), (4, 6..=13) | (5, 0..=1)).then_some(version)
    }
}
