//! Lets the frames of a plan share temporaries.

use crate::aipo::step::{ImagePlace, RoutineStep};
use crate::frames::Liveness;
use freia_graph::ImageType;

/// Replaces the frames in the steps by shared temporaries, and returns the types of those.
pub(super) fn allocate(steps: &mut Vec<RoutineStep>, frames: &[ImageType]) -> Vec<ImageType> {
    steps.retain(|step| !matches!(step, RoutineStep::Copy { to, from } if to == from));
    let mut liveness = Liveness::new(frames.len());
    for step in steps.iter_mut() {
        match step {
            RoutineStep::Enter(_) => liveness.enter(),
            RoutineStep::Swap(one, other) => liveness.swap([*one, *other]),
            RoutineStep::Repeat(_) => liveness.repeat(),
            _ => liveness.step(numbers(step).into_iter().map(|frame| *frame)),
        }
    }
    let buffers = liveness.share(frames);
    for frame in steps.iter_mut().flat_map(numbers) {
        *frame = buffers.of_frame[*frame];
    }
    buffers.types
}

fn numbers(step: &mut RoutineStep) -> Vec<&mut usize> {
    if let RoutineStep::Swap(one, other) = step {
        return vec![one, other];
    }
    let places = step.places().into_iter();
    let frames = places.filter_map(|place| match place {
        ImagePlace::Temporary(frame) => Some(frame),
        _ => None,
    });
    frames.collect()
}
