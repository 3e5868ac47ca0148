//! Simulated accelerators, behind their host interfaces.
//!
//! Each models a machine and runs whatever is written to its interface. Each thread has machines
//! of its own. A program is checked whole before it runs, so a refused call writes nothing.

pub(crate) mod calls;
pub(crate) mod kalray;
pub(crate) mod mppa;
mod operation;
pub(crate) mod parameters;
pub(crate) mod sigmac;
pub(crate) mod spoc;
pub(crate) mod terapix;

use std::borrow::Cow;
use std::cell::RefCell;

use crate::area::{Area, Buffer};
use crate::error::Error;
use crate::ops::atomic::transfer;
use crate::process::per_thread;
use crate::stats::{DEVICE_CYCLES, DEVICE_PASSES, DEVICE_TRANSFERS};

/// Why a machine could not run a program.
struct SimulatorFault {
    status: Error,
    message: Cow<'static, str>,
}

type Result<T = ()> = std::result::Result<T, SimulatorFault>;

impl From<Error> for SimulatorFault {
    fn from(status: Error) -> Self {
        let message = match status {
            Error::NullParam => "a pointer is null",
            Error::Size => "the images are empty or differ in size",
            Error::OutOfMemory => "the simulator is out of memory",
            _ => "a parameter is not valid",
        };
        Self {
            status,
            message: message.into(),
        }
    }
}

impl SimulatorFault {
    #[cold]
    fn new(message: std::fmt::Arguments) -> Self {
        Self {
            status: Error::InvalidParam,
            message: message.to_string().into(),
        }
    }

    /// Says where in the program the fault is.
    #[cold]
    fn within(self, place: std::fmt::Arguments) -> Self {
        Self {
            message: format!("{place}: {}", self.message).into(),
            ..self
        }
    }
}

/// Returns a [`SimulatorFault`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::simulator::SimulatorFault::new(format_args!($($message)+)))
    };
}
use refuse;

/// Runs `body` on this thread's machine of one kind. Helpers get a second machine, so that they do
/// not disturb what the program has loaded itself.
#[inline(never)]
fn with_machine<M: Default + 'static>(body: impl FnOnce(&mut M) -> Result) -> Result {
    // If it were inlined, the whole simulator would be optimised again in each wrapper around it.
    #[inline(never)]
    fn run<M>(machine: &mut M, body: impl FnOnce(&mut M) -> Result) -> Result {
        body(machine)
    }
    let which = usize::from(parameters::are_set_aside());
    per_thread::with(|machines: &[RefCell<M>; 2]| run(&mut *machines[which].borrow_mut(), body))
        .unwrap_or_else(|| refuse!("the thread is ending, and its machines are gone"))
}

/// The width and height that all the images of a pass share.
fn common_size<'a>(images: impl IntoIterator<Item = &'a Area<'a>>) -> Result<(usize, usize)> {
    let mut sizes = images.into_iter().map(|image| image.size());
    let Some(size) = sizes.next() else {
        refuse!("a pass needs an image, which gives its size");
    };
    if sizes.any(|other| other != size) {
        return Err(Error::Size.into());
    }
    Ok(size)
}

/// An input as a device sees it: with 16 bits, and as it was before any output was written.
fn snapshot(image: Area) -> Result<Buffer> {
    let copy = Buffer::new(image.size())?;
    transfer(copy.area(), image)?;
    Ok(copy)
}

fn count_pass(images: usize, cycles: u64) {
    DEVICE_PASSES.add(1);
    DEVICE_TRANSFERS.add(images as u64);
    DEVICE_CYCLES.add(cycles);
}
