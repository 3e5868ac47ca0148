//! The steps of a routine that works on whole images.

use freia_graph::{Extent, Id};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImagePlace {
    /// What an image parameter held on entry.
    Input(usize),
    /// An image parameter that is being written.
    Output(usize),
    Temporary(usize),
    /// The image that a loop's slot is in when an iteration starts. See [`RoutineStep::Borrow`].
    Pointer(usize),
}

pub enum RoutineStep {
    /// Computes a scalar node.
    Scalar(Id),
    /// A scalar that is the number of pixels of an extent.
    Area(Id, Extent),
    Device(DeviceCall),
    /// An image operation or a measure, with the places of its image operands.
    Call {
        node: Id,
        out: Option<ImagePlace>,
        operands: Vec<ImagePlace>,
    },
    Copy {
        to: ImagePlace,
        from: ImagePlace,
    },
    /// A copy to the other depth.
    Cast {
        to: ImagePlace,
        from: ImagePlace,
    },
    /// Before a loop, lets its first iteration read a slot `from` where it is, and not from `home`.
    Borrow {
        pointer: usize,
        home: ImagePlace,
        from: ImagePlace,
    },
    /// At the end of an iteration, points at the slot's own image.
    Advance {
        pointer: usize,
        home: ImagePlace,
    },
    /// After the loop, copies the slot to its own image if no iteration has run.
    Settle {
        pointer: usize,
        home: ImagePlace,
        from: ImagePlace,
    },
    /// Fails unless the result of this number is true.
    Verify(usize),
    /// Swaps the pointers of two temporaries.
    Swap(usize, usize),
    /// Starts the body of a loop.
    Enter(Id),
    /// Ends it.
    Repeat(Id),
}

/// A pass of an accelerator, with its arguments in order.
pub struct DeviceCall {
    /// The number in the name of its C function.
    pub function: usize,
    pub outputs: Vec<ImagePlace>,
    pub inputs: Vec<ImagePlace>,
    pub scalars: Vec<Id>,
    pub measures: Vec<Id>,
}

impl RoutineStep {
    pub fn written(&self) -> &[ImagePlace] {
        match self {
            RoutineStep::Call { out, .. } => out.as_slice(),
            RoutineStep::Copy { to, .. }
            | RoutineStep::Cast { to, .. }
            | RoutineStep::Borrow { home: to, .. }
            | RoutineStep::Settle { home: to, .. } => std::slice::from_ref(to),
            RoutineStep::Device(call) => &call.outputs,
            _ => &[],
        }
    }

    pub fn read(&self) -> &[ImagePlace] {
        match self {
            RoutineStep::Call { operands, .. } => operands,
            RoutineStep::Copy { from, .. }
            | RoutineStep::Cast { from, .. }
            | RoutineStep::Borrow { from, .. }
            | RoutineStep::Settle { from, .. } => std::slice::from_ref(from),
            RoutineStep::Device(call) => &call.inputs,
            _ => &[],
        }
    }

    /// Every image that it writes or reads.
    pub fn places(&mut self) -> Vec<&mut ImagePlace> {
        match self {
            RoutineStep::Call { out, operands, .. } => out.iter_mut().chain(operands).collect(),
            RoutineStep::Copy { to, from } | RoutineStep::Cast { to, from } => vec![to, from],
            RoutineStep::Borrow { home, from, .. } | RoutineStep::Settle { home, from, .. } => {
                vec![home, from]
            }
            RoutineStep::Advance { home, .. } => vec![home],
            RoutineStep::Device(call) => call.outputs.iter_mut().chain(&mut call.inputs).collect(),
            _ => vec![],
        }
    }

    /// The image parameters whose contents on entry are read.
    pub fn inputs(&self) -> impl Iterator<Item = usize> + '_ {
        self.read().iter().filter_map(|place| match *place {
            ImagePlace::Input(image) => Some(image),
            _ => None,
        })
    }

    /// The image parameters that are written.
    pub fn outputs(&self) -> impl Iterator<Item = usize> + '_ {
        self.written().iter().filter_map(|place| match *place {
            ImagePlace::Output(image) => Some(image),
            _ => None,
        })
    }
}
