//! The programs of `bench/workloads`, in Rust.

use freia::Connexity::Eight;
use freia::{Image, Kernel};

/// Thick edges, added to a wide dilation; the dilation is asked for twice.
#[freia::accelerate]
pub fn gradient(out: &mut Image<u8>, [frame, _, _]: &[Image<u8>; 3]) -> (i64, i64) {
    let bright = frame.dilate(Eight, 10);
    out.copy_from(&frame.gradient(Eight, 10).addsat(&bright));
    (frame.global_min().into(), frame.global_sum())
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Opening,
    Closing,
}

fn filter(source: &Image<i16>, line: Kernel, length: u32, order: Order) -> Image<i16> {
    let mut image = source.clone();
    for step in 0..2 * length {
        image = if (step < length) == (order == Order::Opening) {
            image.erode_8c(line)
        } else {
            image.dilate_8c(line)
        };
    }
    image
}

/// Number-plate candidates: dark strokes on a bright band, cleaned up as a binary mask.
#[freia::accelerate]
pub fn plate(out: &mut Image<i16>, frames: &[Image<i16>; 3]) -> (i64, i64) {
    let frame = &frames[0];
    let dark = filter(frame, Kernel::HORIZONTAL, 15, Order::Opening).threshold(1, 50, true);
    let light = filter(frame, Kernel::HORIZONTAL, 8, Order::Closing).threshold(150, 255, true);
    let mask = filter(&dark.and(&light), Kernel::VERTICAL, 4, Order::Opening);
    let mask = filter(&mask, Kernel::HORIZONTAL, 4, Order::Opening);
    out.copy_from(&mask.dilate(Eight, 3).and(frame));
    (0, 0)
}

fn moved_edges(before: &Image<u8>, after: &Image<u8>) -> Image<u8> {
    let edges = before.gradient(Eight, 1);
    edges.absdiff(&after.gradient(Eight, 1)).open(Eight, 1)
}

/// Edges that moved between the first two frames and again between the last two.
#[freia::accelerate]
pub fn motion(out: &mut Image<u8>, [first, second, third]: &[Image<u8>; 3]) -> (i64, i64) {
    let moved = moved_edges(first, second).inf(&moved_edges(second, third));
    out.copy_from(&moved.threshold(15, 255, true));
    (out.global_sum(), 0)
}

/// Contrast enhancement: each pixel snaps to the nearer of its local minimum and maximum.
#[freia::accelerate]
pub fn toggle(out: &mut Image<u8>, [frame, _, _]: &[Image<u8>; 3]) -> (i64, i64) {
    const RADIUS: u32 = 3;

    let (high, low) = (frame.dilate(Eight, RADIUS), frame.erode(Eight, RADIUS));
    let (rise, fall) = (high.sub(frame), frame.sub(&low));
    let nearer_low = rise.subsat(&fall).threshold(1, 255, true);
    let high = high.replace_const(&nearer_low, 0);
    let low = low.replace_const(&nearer_low, 255);
    out.copy_from(&high.sup(&low));
    (out.global_sum(), 0)
}

/// Adaptive smoothing: the flatter a pixel's surroundings, the more often it is blurred.
#[freia::accelerate]
pub fn deblock(out: &mut Image<i16>, [frame, _, _]: &[Image<i16>; 3]) -> (i64, i64) {
    const LEVELS: i32 = 8;

    let edges = frame.gradient(Eight, 1);
    let (least, most) = (edges.global_min(), edges.global_max());
    let gain = if most > least {
        32767 / (most - least)
    } else {
        1
    };
    let stretched = edges.sub_const(least).mul_const(gain);
    let level = stretched.div_const(128).log2().const_sub(LEVELS - 1);

    let mut blur = frame.clone();
    let mut smooth = Image::new(frame.width(), frame.height());
    for k in 0..LEVELS {
        smooth = smooth.or(&blur.replace_const(&level, k));
        blur = blur.convolution(&[[1; 3]; 3]);
    }
    out.copy_from(&smooth);
    (least.into(), most.into())
}

/// Surveillance: outline what differs from a blended background, with a threshold set per frame.
#[freia::accelerate]
pub fn watch(out: &mut Image<i16>, [first, second, frame]: &[Image<i16>; 3]) -> (i64, i64) {
    let background = first.mul_const(7).add(&second.mul_const(3)).div_const(10);
    let change = frame.absdiff(&background);
    let peak = change.global_max();
    let cut = if peak > 40 { peak * 10 / 100 } else { 128 };
    let moved = change.threshold(cut, 255, true).open(Eight, 2);
    out.copy_from(&moved.gradient(Eight, 4).not().and(frame));
    (peak.into(), 0)
}

const DIAGONAL: Kernel = Kernel::new([[0, 0, 1], [0, 1, 0], [1, 0, 0]]);

/// Small bright spots: whatever no line of 11 pixels fits into or connects to.
#[freia::accelerate]
pub fn spots(out: &mut Image<u8>, [frame, _, _]: &[Image<u8>; 3]) -> (i64, i64) {
    let mut kept = Image::new(frame.width(), frame.height());
    for line in [Kernel::HORIZONTAL, Kernel::VERTICAL, DIAGONAL] {
        let mut opened = frame.clone();
        for _ in 0..5 {
            opened = opened.erode_8c(line);
        }
        for _ in 0..5 {
            opened = opened.dilate_8c(line);
        }
        kept = kept.sup(&opened);
    }

    let mut volume = kept.global_sum();
    loop {
        kept = kept.geodesic_dilate(frame, Eight, 1);
        let grown = kept.global_sum();
        if grown == volume {
            break;
        }
        volume = grown;
    }

    out.copy_from(&frame.sub(&kept).threshold(20, 255, true));
    (volume, 0)
}

fn close_along(source: &Image<u8>, step: Kernel, length: u32) -> Image<u8> {
    let dilated = (0..length).fold(source.clone(), |image, _| image.dilate_8c(step));
    (0..length).fold(dilated, |image, _| image.erode_8c(step.mirrored()))
}

/// Zones of a furnace image, from two closings 100 pixels long.
#[freia::accelerate]
pub fn zones(out: &mut Image<u8>, [frame, _, _]: &[Image<u8>; 3]) -> (i64, i64) {
    const EAST: Kernel = Kernel::new([[0, 0, 0], [0, 1, 1], [0, 0, 0]]);
    const NORTH: Kernel = Kernel::new([[0, 1, 0], [0, 1, 0], [0, 0, 0]]);

    let closed = close_along(frame, EAST, 100).inf(&close_along(frame, NORTH, 100));
    let depth = closed.subsat(frame);
    let deep = depth.threshold(105, 255, true).inf_const(40);
    let shallow = depth.threshold(60, 104, true).inf_const(100);
    let grey = closed.threshold(100, 150, true).inf_const(170);
    out.copy_from(&deep.sup(&shallow).sup(&grey));
    (0, 0)
}
