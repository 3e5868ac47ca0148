//! Lets the frames of a plan share temporaries.

use crate::aipo::step::{Place, Step};
use crate::frames::Liveness;
use freia_graph::ImageType;

/// Makes the steps name temporaries in place of frames, and returns the types of those.
pub(super) fn allocate(steps: &mut Vec<Step>, frames: &[ImageType]) -> Vec<ImageType> {
    steps.retain(|step| !matches!(step, Step::Copy { to, from } if to == from));
    let mut liveness = Liveness::new(frames.len());
    for step in steps.iter_mut() {
        match step {
            Step::Enter(_) => liveness.enter(),
            Step::Swap(one, other) => liveness.swap([*one, *other]),
            Step::Repeat(_) => liveness.repeat(),
            _ => liveness.step(numbers(step).into_iter().map(|frame| *frame)),
        }
    }
    let buffers = liveness.share(frames);
    for frame in steps.iter_mut().flat_map(numbers) {
        *frame = buffers.of_frame[*frame];
    }
    buffers.types
}

fn numbers(step: &mut Step) -> Vec<&mut usize> {
    if let Step::Swap(one, other) = step {
        return vec![one, other];
    }
    let places = step.places().into_iter();
    let frames = places.filter_map(|place| match place {
        Place::Temporary(frame) => Some(frame),
        _ => None,
    });
    frames.collect()
}
