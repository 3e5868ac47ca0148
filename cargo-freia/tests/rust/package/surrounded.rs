//! Code that must fuse whole, although traits, derives and macros around it cannot be read.

use std::sync::{Arc, Mutex};

use freia::Connexity::Eight;
use freia::*;
#[allow(unused_imports)]
use library::others::{Calibration, Pool, Unrelated};

const RADIUS: u32 = 1;
const COUNT: usize = 2;
const LINES: [Kernel; COUNT] = [Kernel::HORIZONTAL, Kernel::VERTICAL];

#[derive(Clone, Copy, PartialEq, procedural::Nothing)]
enum Mode {
    Soft,
    Sharp,
}

#[derive(procedural::Nothing)]
struct Gain {
    level: i32,
}

struct Model {
    background: Image<u8>,
    gain: Gain,
}

fn smooth<P: Pixel>(image: &Image<P>) -> Image<P> {
    image.open(Eight, RADIUS).add_const(1)
}

#[freia::accelerate]
impl Model {
    fn change(&self, frame: &Image<u8>) -> Image<u8> {
        frame.absdiff(&self.background).mul_const(self.gain.level)
    }

    fn step(&mut self, out: &mut Image<u8>, frame: &Image<u8>, mode: Mode) -> i32 {
        library::note!("step");
        let gain = Gain { level: if mode == Mode::Soft { 1 } else { 2 } };
        let mut change = smooth(&self.change(frame)).mul_const(gain.level);
        for line in LINES {
            change = change.erode_8c(line);
        }
        out.copy_from(&change.cast::<i16>().add_const(1).cast());
        self.background.copy_from(&frame.sup(&change));
        out.global_vol()
    }
}

#[freia::accelerate]
fn receivers(view: View<u8>, mut window: ViewMut<u8>, shared: &Arc<Image<u8>>, lock: &Mutex<Image<u8>>) -> i32 {
    let mut guard = lock.lock().unwrap();
    window.copy_from(&view.add(shared).not());
    guard.copy_from(&shared.sub(&view).add(&window.not()));
    guard.not().global_vol()
}

#[freia::accelerate]
fn of_unknown_types(frames: &[Image<u8>], pool: &Pool, calibration: &Calibration) -> Vec<i32> {
    let volume = |frame: &Image<u8>| frame.not().add_const(calibration.level).global_vol();
    let mut volumes = Vec::from_iter(frames.iter().map(volume));
    volumes.extend(frames.iter().map(|frame| frame.close_tophat(Eight, 1).not().global_vol()));
    let last = pool.snapshot().close_tophat(Eight, 1).not().global_vol();
    volumes.push(last);
    volumes
}

pub fn run(frame: &Image<u8>, other: &Image<u8>) {
    let (mut out, pool) = (other.clone(), Pool(Mutex::new(frame.clone())));
    let mut model = Model { background: other.clone(), gain: Gain { level: 2 } };
    println!("{:?}", [Mode::Soft, Mode::Sharp].map(|mode| model.step(&mut out, frame, mode)));
    println!("{}", receivers(frame.as_view(), out.as_view_mut(), &Arc::new(other.clone()), &pool.0));
    println!("{:?}", of_unknown_types(&[out], &pool, &Calibration { level: 3 }));
}
