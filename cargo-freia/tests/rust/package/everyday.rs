//! State in an `Option`, enums with fields, result structs, windows and logging. None of them may cut
//! a region, whichever way the code goes.

use freia::Connexity::Eight;
use freia::Image;
use log::debug;

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Auto,
    Fixed(i32),
    Band { low: i32, high: i32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Pass,
    Reject(i32),
}

#[derive(Debug)]
enum Model {
    Empty,
    Learning(Image<u8>, u32),
}

#[derive(Debug)]
pub struct Verdict {
    area: i32,
    grade: Grade,
    mask: Image<u8>,
    peaks: [i32; 2],
}

#[derive(Debug)]
pub struct Inspector {
    background: Option<Image<u8>>,
    fine: Option<Image<i16>>,
    level: Option<i32>,
    model: Model,
    grade: Grade,
    out: Image<u8>,
    roi: (u32, u32, u32, u32),
}

fn judged(mask: Image<u8>) -> Verdict {
    let peak = mask.global_max();
    let grade = if peak > 100 { Grade::Reject(peak) } else { Grade::Pass };
    Verdict { area: peak / 3, grade, peaks: [peak, mask.global_min()], mask }
}

#[freia::accelerate]
impl Inspector {
    fn let_else(&mut self, frame: &Image<u8>) -> i32 {
        let smooth = frame.open(Eight, 1);
        let Some(background) = &self.background else {
            self.background = Some(smooth);
            return 0;
        };
        smooth.absdiff(background).global_max()
    }

    fn running(&mut self, frame: &Image<u8>) -> i32 {
        let fine = frame.open(Eight, 1).cast::<i16>().mul_const(8);
        let background = self.fine.get_or_insert_with(|| fine.clone());
        let change = fine.absdiff(background);
        *background = background.add(&fine.sub(background).div_const(4));
        change.global_max()
    }

    fn taken(&mut self, frame: &Image<u8>) -> Image<u8> {
        let smooth = frame.close(Eight, 1);
        let change = match self.background.take() {
            Some(before) => smooth.absdiff(&before),
            None => smooth.not(),
        };
        self.background = Some(smooth);
        change.threshold(self.level.unwrap_or(9), 255, true)
    }

    fn overwritten(&mut self, frame: &Image<u8>) -> i32 {
        let smooth = frame.dilate(Eight, 1);
        if let Some(background) = self.background.as_mut() {
            background.copy_from(&smooth.not());
        }
        let old = self.level.replace(smooth.global_min());
        smooth.add_const(old.map_or(1, |it| it / 2)).global_max()
    }

    fn cleared(&mut self, frame: &Image<u8>) -> i32 {
        let smooth = frame.erode(Eight, 1);
        let peak = self.background.as_ref().map_or(0, |it| it.absdiff(&smooth).global_max());
        self.background = None;
        peak + smooth.not().global_min()
    }

    fn learning(&mut self, frame: &Image<u8>) -> i32 {
        let smooth = frame.open(Eight, 1);
        match &mut self.model {
            Model::Learning(most, count) if *count < 2 => {
                *most = most.sup(&smooth);
                *count += 1;
            }
            Model::Learning(..) => self.model = Model::Empty,
            Model::Empty => self.model = Model::Learning(smooth.not(), 0),
        }
        smooth.global_min()
    }

    fn by_mode(&mut self, frame: &Image<u8>, mode: Mode) -> Verdict {
        let change = frame.absdiff(&self.out);
        let (low, high) = match mode {
            Mode::Auto | Mode::Fixed(0) => (30, 255),
            Mode::Fixed(level) => (level, 255),
            Mode::Band { low, high } => (low, high),
        };
        let verdict = judged(change.threshold(low, high, false));
        self.grade = verdict.grade;
        self.out = verdict.mask.not();
        verdict
    }

    fn windows(&mut self, frame: &Image<u8>, other: &Image<u8>) -> i32 {
        let (x, y, width, height) = self.roi;
        let smooth = frame.view(x, y, width, height).open(Eight, 1);
        let change = smooth.absdiff(&other.view(0, 1, width + 1, height).view(1, 0, width, height));
        self.out.view_mut(x, y, width, height).copy_from(&change);
        change.global_max()
    }

    fn logged(&self, frame: &Image<u8>) -> i32 {
        let smooth = frame.open(Eight, 1);
        debug!("opened {smooth:?}");
        let peak = smooth.global_max();
        log::info!(target: "vision", "{peak}");
        tracing::trace!(peak, shape = ?smooth.dimensions(), "measured");
        smooth.threshold(peak / 2, 255, true).global_max()
    }
}

#[freia::accelerate]
fn masked(frame: &Image<u8>, mask: Option<&Image<u8>>) -> Image<u8> {
    let mut edges = frame.dilate(Eight, 1).sub(frame);
    if let Some(mask) = mask {
        edges = edges.and(mask);
    }
    edges.not()
}

#[freia::accelerate]
fn in_a_loop(frames: Vec<Image<u8>>) -> i32 {
    let mut total = 0;
    let mut before = None;
    for frame in &frames {
        let smooth = frame.open(Eight, 1);
        if let Some(old) = &before {
            total += smooth.absdiff(old).global_max();
        }
        before = Some(smooth);
    }
    total
}

#[freia::accelerate]
fn through_a_pointer(frames: &mut [Image<u8>], frame: &Image<u8>) -> i32 {
    let last = frames.last_mut().unwrap();
    let smooth = frame.open(Eight, 1);
    *last = last.sup(&smooth);
    last.not().global_max()
}

/// The stores are to variants that may not be there.
#[freia::accelerate]
fn in_variants(frame: &Image<u8>, mut mode: Mode, nested: &mut Option<Option<i32>>) -> Mode {
    let peak = frame.open(Eight, 1).global_max();
    match mode {
        Mode::Fixed(ref mut level) => *level = peak,
        Mode::Band { ref low, ref mut high } => *high = *low,
        Mode::Auto => {}
    }
    if let Some(inner) = nested {
        *inner = Some(frame.not().global_min());
    }
    mode
}

#[freia::accelerate]
fn counted(frame: &Image<u8>, count: &mut Option<i32>) -> i32 {
    let mut image = frame.not();
    while image.global_max() > image.global_min() {
        image = image.erode(Eight, 1);
        if let Some(count) = count {
            *count = count.wrapping_add(1);
        }
    }
    image.global_max()
}

#[freia::accelerate]
fn zeros(frame: &Image<u8>, zero: f32) -> (i32, i32) {
    let smooth = frame.open(Eight, 1);
    let (least, most) = ((1.0 / zero.min(-zero)) as i32, (1.0 / zero.max(-zero)) as i32);
    (smooth.add_const(least.clamp(0, 1)).global_min(), smooth.add_const(most.clamp(0, 1)).global_min())
}

#[freia::accelerate]
fn pointer_taken(frame: &Image<u8>, slot: &mut Option<&mut i32>) -> i32 {
    let smooth = frame.open(Eight, 1);
    if let Some(peak) = slot {
        **peak = smooth.global_max();
    }
    *slot = None;
    smooth.not().global_max()
}

#[freia::accelerate]
fn guarded_twice(frame: &Image<u8>, pair: (Option<i32>, Option<i32>), tries: &mut i32) -> i32 {
    let smooth = frame.open(Eight, 1);
    let level = match pair {
        (Some(_), _) | (_, Some(_)) if { *tries += 1; *tries > 5 } => 1,
        _ => 3,
    };
    smooth.add_const(level).global_max()
}

#[freia::accelerate]
fn overflows_after_break(frame: &Image<u8>, step: i32) -> i32 {
    let (mut image, mut total) = (frame.not(), 0);
    loop {
        let next = image.erode(Eight, 1);
        if next == image {
            break;
        }
        image = next;
        total += step;
    }
    total
}

#[freia::accelerate]
fn across_crates(frame: &Image<u8>) -> i32 {
    let edges = library::edges(&frame.open(Eight, 1));
    edges.dilate(Eight, 1).global_max()
}

/// Another crate's traits may be in scope here, so rustc is asked about each method.
mod among_imports {
    use freia::Image;
    #[allow(unused_imports)]
    use library::*;

    #[freia::accelerate]
    pub fn inspect_among(state: &mut super::Inspector, frame: &Image<u8>, mode: super::Mode) -> i32 {
        let smooth = frame.not();
        let before = state.background.get_or_insert_with(|| smooth.not());
        let change = smooth.absdiff(before);
        let level = if let super::Mode::Fixed(level) = mode { level } else { 7 };
        change.threshold(level, 255, true).global_max()
    }
}

pub fn inspector(frame: &Image<u8>) -> Inspector {
    let (model, grade, out) = (Model::Empty, Grade::Pass, frame.clone());
    Inspector { background: None, fine: None, level: None, model, grade, out, roi: (2, 1, 5, 4) }
}

pub fn run(frames: [&Image<u8>; 4]) {
    let mut it = inspector(frames[0]);
    let modes = [Mode::Auto, Mode::Fixed(0), Mode::Fixed(200), Mode::Band { low: 3, high: 90 }];
    for (at, frame) in frames.into_iter().enumerate() {
        let (other, mode) = (frames[3 - at], modes[at]);
        println!("{} {}", it.let_else(frame), it.running(frame));
        if at % 2 == 0 {
            println!("{} {}", it.cleared(other), it.cleared(other));
        }
        println!("{} {:?} {}", it.overwritten(frame), it.taken(other), it.learning(frame));
        let Verdict { area, grade, mask, peaks } = it.by_mode(frame, mode);
        println!("{area} {grade:?} {mask:?} {peaks:?} {}", it.windows(frame, other));
        println!("{} {:?}", it.logged(frame), masked(frame, (at > 1).then_some(other)));
        println!("{} {it:?}", among_imports::inspect_among(&mut it, frame, mode));
        let (mut nested, mut count) = ((at > 1).then_some(None), (at > 1).then_some(0));
        println!("{:?} {nested:?}", in_variants(frame, mode, &mut nested));
        println!("{} {count:?}", counted(frame, &mut count));
    }
    println!("{}", across_crates(frames[1]));
    let mut owned = Vec::from(frames.map(Image::clone));
    println!("{} {}", through_a_pointer(&mut owned, frames[0]), in_a_loop(owned));
}

/// With logging on, a window that is not inside its image, and code that cuts a region.
pub fn run_as_written(frame: &Image<u8>) {
    struct Printer;
    impl log::Log for Printer {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            println!("{:?} {} {}", record.line(), record.target(), record.args());
        }
        fn flush(&self) {}
    }
    log::set_logger(&Printer).unwrap();
    let mut it = inspector(frame);
    for level in [log::LevelFilter::Info, log::LevelFilter::Trace, log::LevelFilter::Off] {
        log::set_max_level(level);
        println!("{}", it.logged(frame));
    }
    it.roi.2 = frame.width();
    let outside = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| it.windows(frame, frame)));
    println!("{:?} {it:?}", outside.map_err(|it| it.downcast::<String>().unwrap()));
    let (mut peak, mut tries) = (0, 0);
    println!("{} {peak}", pointer_taken(frame, &mut Some(&mut peak)));
    println!("{} {tries}", guarded_twice(frame, (Some(1), Some(2)), &mut tries));
    println!("{:?}", std::panic::catch_unwind(|| overflows_after_break(frame, i32::MAX)).ok());
    // Rust lets each machine choose between two zeros.
    if cfg!(target_arch = "x86_64") {
        println!("{:?} {:?}", zeros(frame, 0.0), zeros(frame, -0.0));
    }
}
