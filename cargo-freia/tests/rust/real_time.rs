//! Warms up, runs more frames, and prints what they took from the system. Then again with another
//! number of threads, and with scratch of its own.

use std::ffi::c_long;

use freia::runtime::{self, Counter};
use freia::{Connexity, Image};

unsafe extern "C" {
    safe fn count_allocations() -> c_long;
    safe fn count_threads() -> c_long;
}

#[freia::accelerate]
fn fused(out: &mut Image<u8>, frame: &Image<u8>) -> i32 {
    let edges = frame.gradient(Connexity::Eight, 2);
    let peak = edges.global_max();
    out.copy_from(
        &edges
            .threshold(peak / 2, 255, true)
            .close(Connexity::Four, 3),
    );
    out.view(8, 8, 600, 400).global_vol()
}

/// The library's calls that make no image.
fn unfused(out: &mut Image<u8>, frame: &Image<u8>) -> i32 {
    out.view_mut(0, 0, 9, 9).copy_from(&frame.view(5, 5, 9, 9));
    out.view_mut(9, 9, 9, 9).fill(3);
    out.global_max() + out.global_min() + out.global_vol()
}

fn main() {
    let frame = Image::from_fn(640, 480, |x, y| (x * y / 64) as u8);
    let mut out = Image::new(640, 480);
    let mut work = || (fused(&mut out, &frame), unfused(&mut out, &frame));
    let first = work();

    for has_scratch in [false, true] {
        if has_scratch {
            runtime::set_threads(4);
            runtime::set_scratch(vec![0; 2 << 20].leak()).unwrap();
        }
        runtime::warm_up(&mut work).unwrap();
        let (allocations, threads) = (count_allocations(), count_threads());
        let runs = Counter::HelperRuns.read();
        for _ in 0..5 {
            assert_eq!(work(), first);
        }
        let taken = count_allocations() - allocations + count_threads() - threads;
        println!("workers {threads}\ntaken {taken}");
        println!("helper_runs {}", Counter::HelperRuns.read() - runs);
    }
}
