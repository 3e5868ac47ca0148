//! Lets frames that are never live together share one buffer.

use std::ops::Range;

use super::split::{Place, Program, Step};
use crate::graph::ImageType;

pub(crate) struct Buffers {
    pub types: Vec<ImageType>,
    /// The buffer of each of the program's frames.
    pub of_frame: Vec<usize>,
}

/// When each frame is live, in steps from the start.
struct Liveness {
    now: usize,
    live: Vec<Option<Range<usize>>>,
}

impl Liveness {
    fn touch(&mut self, place: Place) {
        if let Place::Frame(frame) = place {
            self.live[frame].get_or_insert(self.now..self.now).end = self.now + 1;
        }
    }

    fn visit(&mut self, steps: &[Step]) {
        for step in steps {
            self.now += 1;
            match step {
                Step::Scalar(_) => {}
                Step::Pass(pass) => {
                    let places = pass.reads.iter().chain(&pass.writes);
                    places.for_each(|&(_, place)| self.touch(place));
                }
                Step::Reconstruct { frame, mask, .. } => {
                    self.touch(Place::Frame(*frame));
                    self.touch(*mask);
                }
                Step::Loop(repeat) => {
                    let start = self.now;
                    let swapped = || {
                        repeat
                            .swaps
                            .iter()
                            .flat_map(|swap| [swap.current, swap.next])
                    };
                    swapped().for_each(|frame| self.touch(Place::Frame(frame)));
                    self.visit(&repeat.body);
                    // What the body takes from before the loop, the next iteration needs again.
                    for live in self.live.iter_mut().flatten() {
                        if live.start <= start && start < live.end {
                            live.end = self.now + 1;
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn allocate(program: &Program) -> Buffers {
    let mut liveness = Liveness {
        now: 0,
        live: vec![None; program.frames.len()],
    };
    liveness.visit(&program.steps);
    share(&program.frames, liveness.live)
}

/// Buffers for frames that are live at these times, or never.
pub(crate) fn share(frames: &[ImageType], lives: Vec<Option<Range<usize>>>) -> Buffers {
    let lives = lives.into_iter().enumerate();
    let mut lives = Vec::from_iter(lives.filter_map(|(frame, live)| Some((frame, live?))));
    lives.sort_by_key(|(_, live)| live.start);

    let (mut types, mut free_from) = (vec![], vec![]);
    let mut of_frame = vec![0; frames.len()];
    for (frame, live) in lives {
        let ty = frames[frame];
        let free = (0..types.len()).find(|&at| types[at] == ty && free_from[at] <= live.start);
        of_frame[frame] = free.unwrap_or_else(|| {
            types.push(ty);
            free_from.push(0);
            types.len() - 1
        });
        free_from[of_frame[frame]] = live.end;
    }
    Buffers { types, of_frame }
}
