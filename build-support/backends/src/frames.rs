//! Lets frames that are never live together share one buffer.

use std::ops::Range;

use super::split::{PlaneLocation, SplitGraph, Step};
use freia_graph::ImageType;

pub struct Buffers {
    pub types: Vec<ImageType>,
    /// The buffer of each of the program's frames.
    pub of_frame: Vec<usize>,
}

/// When each frame is live, in steps from the start.
pub struct Liveness {
    now: usize,
    live: Vec<Option<Range<usize>>>,
    /// When each loop around the present step started.
    loops: Vec<usize>,
}

impl Liveness {
    pub fn new(frames: usize) -> Self {
        Liveness {
            now: 0,
            live: vec![None; frames],
            loops: vec![],
        }
    }

    /// Goes on to a step that uses these frames.
    pub fn step(&mut self, frames: impl IntoIterator<Item = usize>) {
        self.now += 1;
        for frame in frames {
            self.live[frame].get_or_insert(self.now..self.now).end = self.now + 1;
        }
    }

    pub fn enter(&mut self) {
        self.now += 1;
        self.loops.push(self.now);
    }

    /// Frames that change names round a loop are live through all of it.
    pub fn swap(&mut self, frames: [usize; 2]) {
        self.step(frames);
        let start = self.loops.last().copied().unwrap_or(self.now);
        for frame in frames {
            (self.live[frame].iter_mut()).for_each(|live| live.start = live.start.min(start));
        }
    }

    /// What a loop's body takes from before it, the next iteration needs again.
    pub fn repeat(&mut self) {
        self.now += 1;
        let start = self.loops.pop().unwrap_or(self.now);
        let lives = self.live.iter_mut().flatten();
        for live in lives.filter(|live| live.contains(&start)) {
            live.end = self.now + 1;
        }
    }

    /// Buffers for frames of these types. One that is never live gets none of its own.
    pub fn share(self, frames: &[ImageType]) -> Buffers {
        let lives = self.live.into_iter().enumerate();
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

    fn visit(&mut self, steps: &[Step]) {
        let number = |place: PlaneLocation| match place {
            PlaneLocation::Frame(frame) => Some(frame),
            PlaneLocation::Parameter(_) => None,
        };
        for step in steps {
            match step {
                Step::Scalar(_) => {}
                Step::Pass(pass) => {
                    let places = pass.reads.iter().chain(&pass.writes);
                    self.step(places.filter_map(|&(_, place)| number(place)));
                }
                &Step::Reconstruct { frame, mask, .. } => {
                    self.step(number(mask).into_iter().chain([frame]));
                }
                Step::Loop(repeat) => {
                    self.enter();
                    self.visit(&repeat.body);
                    (repeat.swaps.iter()).for_each(|swap| self.swap([swap.current, swap.next]));
                    self.repeat();
                }
            }
        }
    }
}

pub fn allocate(program: &SplitGraph) -> Buffers {
    let mut liveness = Liveness::new(program.frames.len());
    liveness.visit(&program.steps);
    liveness.share(&program.frames)
}
