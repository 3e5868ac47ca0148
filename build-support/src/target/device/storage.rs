//! Lets the frames of a plan share temporaries.

use std::ops::Range;

use crate::graph::ImageType;
use crate::target::aipo::step::{Place, Step};
use crate::target::frames;

/// Makes the steps name temporaries in place of frames, and returns the types of those.
pub(super) fn allocate(steps: &mut Vec<Step>, frames: &[ImageType]) -> Vec<ImageType> {
    steps.retain(|step| !matches!(step, Step::Copy { to, from } if to == from));
    let mut lives: Vec<Option<Range<usize>>> = vec![None; frames.len()];
    let mut open_loops = Vec::new();
    for (now, step) in steps.iter_mut().enumerate() {
        let is_swap = matches!(step, Step::Swap(..));
        for &mut frame in numbers(step) {
            let live = lives[frame].get_or_insert(now..now);
            live.end = now + 1;
            if is_swap {
                live.start = live.start.min(open_loops.last().copied().unwrap_or(now));
            }
        }
        match step {
            Step::Enter(_) => open_loops.push(now),
            Step::Repeat(_) => {
                // What the body takes from before the loop, the next iteration needs again.
                let start = open_loops.pop().unwrap_or(now);
                let crossing = lives.iter_mut().flatten().filter(|it| it.contains(&start));
                crossing.for_each(|live| live.end = now + 1);
            }
            _ => {}
        }
    }
    let buffers = frames::share(frames, lives);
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
