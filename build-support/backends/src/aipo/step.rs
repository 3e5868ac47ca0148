//! The steps of a routine that works on whole images.

use freia_graph::{Extent, Id};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// What an image parameter held on entry.
    Input(usize),
    /// An image parameter that is being written.
    Output(usize),
    Temporary(usize),
}

pub enum Step {
    Scalar(Id),
    /// A scalar that is the number of pixels of an extent.
    Area(Id, Extent),
    Device(DeviceCall),
    /// An image operation or a measure, with the places of its image operands.
    Call {
        node: Id,
        out: Option<Place>,
        operands: Vec<Place>,
    },
    Copy {
        to: Place,
        from: Place,
    },
    /// Two temporaries change names.
    Swap(usize, usize),
    Enter(Id),
    Repeat(Id),
}

/// A pass of an accelerator, with its arguments in order.
pub struct DeviceCall {
    /// The number in the name of its C function.
    pub function: usize,
    pub outputs: Vec<Place>,
    pub inputs: Vec<Place>,
    pub scalars: Vec<Id>,
    pub measures: Vec<Id>,
}

impl Step {
    pub fn written(&self) -> &[Place] {
        match self {
            Step::Call { out, .. } => out.as_slice(),
            Step::Copy { to, .. } => std::slice::from_ref(to),
            Step::Device(call) => &call.outputs,
            _ => &[],
        }
    }

    pub fn read(&self) -> &[Place] {
        match self {
            Step::Call { operands, .. } => operands,
            Step::Copy { from, .. } => std::slice::from_ref(from),
            Step::Device(call) => &call.inputs,
            _ => &[],
        }
    }

    /// What it writes and reads.
    pub fn places(&mut self) -> Vec<&mut Place> {
        match self {
            Step::Call { out, operands, .. } => out.iter_mut().chain(operands).collect(),
            Step::Copy { to, from } => vec![to, from],
            Step::Device(call) => call.outputs.iter_mut().chain(&mut call.inputs).collect(),
            _ => vec![],
        }
    }

    /// The image parameters whose contents on entry are read.
    pub fn inputs(&self) -> impl Iterator<Item = usize> + '_ {
        self.read().iter().filter_map(|place| match *place {
            Place::Input(image) => Some(image),
            _ => None,
        })
    }

    /// The image parameters that are written.
    pub fn outputs(&self) -> impl Iterator<Item = usize> + '_ {
        self.written().iter().filter_map(|place| match *place {
            Place::Output(image) => Some(image),
            _ => None,
        })
    }
}
