//! The workloads, rewritten for speed. imageproc does the morphology, which it has only for 8 bits.
//! Pointwise steps are merged into loops over slices, which unlike its `map` functions vectorise.
//!
//! `deblock` is missing: `box_filter` rounds twice and repeats the border, so its pixels differ.

use image::GrayImage;

use crate::morphology::{Line, Morphology, line, square};

type FrameSet = [GrayImage; 3];
/// The output and the two measures.
type Outputs = (GrayImage, [u32; 2]);
type Workload = fn(&Morphology, &FrameSet) -> Outputs;

/// With the bytes of a pixel in the C version. Its values always fit in one.
pub const WORKLOADS: &[(&str, usize, Workload)] = &[
    ("gradient", 1, gradient),
    ("plate", 2, plate),
    ("motion", 1, motion),
    ("toggle", 1, toggle),
    ("watch", 2, watch),
    ("spots", 1, spots),
    ("zones", 1, zones),
];

const ACROSS: (i32, i32) = (1, 0);
const DOWN: (i32, i32) = (0, 1);
/// How many steps a reconstruction makes between two tests for its end.
const STEPS_PER_TEST: usize = 4;

fn merge(mut a: GrayImage, b: &GrayImage, f: impl Fn(u8, u8) -> u8) -> GrayImage {
    for (a, &b) in a.iter_mut().zip(b.iter()) {
        *a = f(*a, b);
    }
    a
}

fn merge3(
    mut a: GrayImage,
    b: &GrayImage,
    c: &GrayImage,
    f: impl Fn(u8, u8, u8) -> u8,
) -> GrayImage {
    for ((a, &b), &c) in a.iter_mut().zip(b.iter()).zip(c.iter()) {
        *a = f(*a, b, c);
    }
    a
}

fn when(condition: bool, value: u8) -> u8 {
    if condition { value } else { 0 }
}

fn volume(image: &GrayImage) -> u32 {
    let narrow_sum = |run: &[u8]| run.iter().map(|&pixel| u16::from(pixel)).sum::<u16>();
    image
        .chunks(256)
        .map(|run| u32::from(narrow_sum(run)))
        .sum()
}

fn gradient(m: &Morphology, [frame, ..]: &FrameSet) -> Outputs {
    let least = frame.iter().copied().fold(u8::MAX, u8::min);
    let (high, low) = (m.dilate(frame, &square(10)), m.erode(frame, &square(10)));
    let out = merge(high, &low, |high, low| (high - low).saturating_add(high));
    (out, [least.into(), volume(frame)])
}

fn plate(m: &Morphology, [frame, ..]: &FrameSet) -> Outputs {
    let dark = m.open(frame, &[line(ACROSS, 15)]);
    let light = m.erode(&m.dilate(frame, &[line(ACROSS, 8)]), &[line(ACROSS, 8)]);
    let mask = merge(dark, &light, |dark, light| {
        when((1..=50).contains(&dark) & (light >= 150), 255)
    });
    let mask = m.erode(&m.open(&mask, &[line(DOWN, 4)]), &[line(ACROSS, 4)]);
    let mask = m.dilate(&mask, &[line(DOWN, 3), line(ACROSS, 7)]);
    (merge(mask, frame, |mask, pixel| mask & pixel), [0, 0])
}

fn motion(m: &Morphology, frames: &FrameSet) -> Outputs {
    let near = square(1);
    let edges = |frame| {
        merge(
            m.dilate(frame, &near),
            &m.erode(frame, &near),
            u8::wrapping_sub,
        )
    };
    let [before, now, after] = frames.each_ref().map(edges);
    let moved = |other| m.open(&merge(other, &now, u8::abs_diff), &near);
    let out = merge(moved(before), &moved(after), |a, b| {
        when(a.min(b) >= 15, 255)
    });
    let volume = volume(&out);
    (out, [volume, 0])
}

fn toggle(m: &Morphology, [frame, ..]: &FrameSet) -> Outputs {
    let (high, low) = (m.dilate(frame, &square(3)), m.erode(frame, &square(3)));
    let nearer = |high: u8, low: u8, pixel: u8| {
        if high - pixel > pixel - low {
            low
        } else {
            high
        }
    };
    let out = merge3(high, &low, frame, nearer);
    let volume = volume(&out);
    (out, [volume, 0])
}

fn watch(m: &Morphology, [first, second, frame]: &FrameSet) -> Outputs {
    let mut change = merge3(frame.clone(), first, second, |pixel, a, b| {
        pixel.abs_diff(((7 * u16::from(a) + 3 * u16::from(b)) / 10) as u8)
    });
    let peak = change.iter().copied().fold(0, u8::max);
    let cut = if peak > 40 { peak / 10 } else { 128 };
    change
        .iter_mut()
        .for_each(|pixel| *pixel = when(*pixel >= cut, 255));
    let mask = m.open(&change, &square(2));
    let (high, low) = (m.dilate(&mask, &square(4)), m.erode(&mask, &square(4)));
    let out = merge3(high, &low, frame, |high, low, pixel| !(high - low) & pixel);
    (out, [peak.into(), 0])
}

fn spots(m: &Morphology, [frame, ..]: &FrameSet) -> Outputs {
    let [a, b, c] = [ACROSS, DOWN, (1, -1)].map(|step| m.open(frame, &[line(step, 5)]));
    let mut kept = merge3(a, &b, &c, |a, b, c| a.max(b).max(c));
    let (mut before, mut after) = (None, volume(&kept));
    while before != Some(after) {
        for _ in 0..STEPS_PER_TEST {
            kept = merge(m.dilate(&kept, &square(1)), frame, u8::min);
        }
        (before, after) = (Some(after), volume(&kept));
    }
    let out = merge(kept, frame, |kept, pixel| when(pixel - kept >= 20, 255));
    (out, [after, 0])
}

fn zones(m: &Morphology, [frame, ..]: &FrameSet) -> Outputs {
    let close_along = |step| {
        let ray = |back, forth| [Line { step, back, forth }];
        m.erode(&m.dilate(frame, &ray(0, 100)), &ray(100, 0))
    };
    let out = merge3(
        close_along(ACROSS),
        &close_along((0, -1)),
        frame,
        |a, b, pixel| {
            let closed = a.min(b);
            let rise = closed.saturating_sub(pixel);
            let by_rise = when(rise >= 105, 40) | when((60..=104).contains(&rise), 100);
            by_rise.max(when((100..=150).contains(&closed), 170))
        },
    );
    (out, [0, 0])
}
