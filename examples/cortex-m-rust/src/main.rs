//! Looks for motion in frames of 160x120 on a Cortex-M0, and then says how much memory that took.

#![no_std]
#![no_main]

mod board;

use core::fmt::{self, Write};
use core::mem;

use freia::runtime::{self, Counter};
use freia::{Connexity, View, ViewMut};

use board::Debugger;

const WIDTH: u32 = 160;
const HEIGHT: u32 = 120;
const FRAMES: u32 = 4;

/// `cargo freia explain --frame 160x120` says how many bytes are needed.
static mut SCRATCH: [u8; 8192] = [0; _];
static mut PIXELS: [[u8; (WIDTH * HEIGHT) as usize]; 3] = [[0; _]; _];

/// Marks the edges that have moved between two frames, and counts them.
#[freia::accelerate]
fn find_motion(out: &mut ViewMut<u8>, before: &View<u8>, after: &View<u8>) -> i32 {
    let edges = before.gradient(Connexity::Eight, 1);
    let change = after.gradient(Connexity::Eight, 1).absdiff(&edges);
    out.copy_from(&change.threshold(20, 255, true).close(Connexity::Eight, 1));
    out.global_vol() / 255
}

/// Stands for a camera: a bright square that moves over noise.
fn capture(frame: &mut ViewMut<u8>, time: u32, noise: &mut u32) {
    for (row, y) in frame.rows_mut().zip(0_u32..) {
        for (pixel, x) in row.iter_mut().zip(0_u32..) {
            *noise = noise.wrapping_mul(1664525).wrapping_add(1013904223);
            let is_square = x.wrapping_sub(9 * time) < 40 && y.wrapping_sub(5 * time) < 30;
            *pixel = if is_square { 180 } else { 40 } + (*noise >> 27) as u8;
        }
    }
}

#[inline(never)]
fn run() -> fmt::Result {
    let (scratch, pixels) = (&raw mut SCRATCH, &raw mut PIXELS);
    // SAFETY: this function runs once, and nothing else names the two.
    let (scratch, pixels) = unsafe { (&mut *scratch, &mut *pixels) };
    runtime::set_scratch(scratch).unwrap();
    let [mut before, mut after, mut marks] =
        (pixels.each_mut()).map(|it| ViewMut::from_raw(WIDTH, HEIGHT, &mut it[..]).unwrap());

    let mut noise = 1;
    capture(&mut before, 0, &mut noise);
    for time in 1..FRAMES {
        capture(&mut after, time, &mut noise);
        let count = find_motion(&mut marks, &before.as_view(), &after.as_view());
        let add = |sum: u32, pixel: u8| sum.wrapping_mul(31).wrapping_add(pixel.into());
        writeln!(Debugger, "moved {count}")?;
        writeln!(Debugger, "checksum {}", marks.pixels().fold(0, add))?;
        mem::swap(&mut before, &mut after);
    }
    writeln!(Debugger, "helper_runs {}", Counter::HelperRuns.read())?;
    writeln!(Debugger, "library_ops {}", Counter::LibraryOps.read())?;
    writeln!(Debugger, "heap {}", board::heap_peak())?;
    writeln!(Debugger, "scratch {}", runtime::scratch_peak())?;
    writeln!(Debugger, "stack {}", board::stack_peak())
}
