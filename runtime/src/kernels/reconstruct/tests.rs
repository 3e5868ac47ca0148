//! The paths that the API's tests do not take on this processor, against the one they do.

use fastrand::Rng;

use super::{Connexity, Extreme, Job, reconstruct};
use crate::area::{Area, Buffer};
use crate::pixel::Pixel;
use crate::simd::Portable;
use crate::view::{View, ViewMut};

type Algorithm<T> = fn(Extreme, ViewMut<T>, View<T>, Connexity);

fn image<T: Pixel>(size: (usize, usize), mut pixel: impl FnMut(usize, usize) -> i64) -> Buffer {
    let buffer = Buffer::new(size, T::DEPTH).unwrap();
    buffer.area().write(|mut image: ViewMut<T>| {
        for (x, y) in (0..size.1).flat_map(|y| (0..size.0).map(move |x| (x, y))) {
            image.row(y)[x] = T::wrap(pixel(x, y));
        }
    });
    buffer
}

fn pixels<T: Pixel>(image: &Buffer) -> Vec<T> {
    Area::read([image.area()], |[image]| {
        image.rows().flatten().copied().collect()
    })
}

fn narrower<T: Pixel, const PORTABLE: bool, const QUEUED: bool>(
    which: Extreme,
    marker: ViewMut<T>,
    mask: View<T>,
    connexity: Connexity,
) {
    let mut job = Job {
        which,
        marker,
        mask,
        connexity,
    };
    let bound = match which {
        Extreme::Least => T::max,
        Extreme::Greatest => T::min,
    };
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = crate::simd::Avx2::detect().filter(|_| !PORTABLE) {
        job.spread(avx2, Some(&mut Vec::new()));
        return job.bound_by(bound);
    }
    job.spread(Portable, QUEUED.then_some(&mut Vec::new()));
    job.bound_by(bound);
}

fn algorithms<T: Pixel>() -> [Algorithm<T>; 4] {
    [
        reconstruct,
        narrower::<T, false, true>,
        narrower::<T, true, true>,
        narrower::<T, true, false>,
    ]
}

fn all_agree<T: Pixel>(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let size = (
        rng.usize(1..if seed.is_multiple_of(8) { 4300 } else { 200 }),
        rng.usize(1..20),
    );
    let which = rng.choice([Extreme::Least, Extreme::Greatest]).unwrap();
    let connexity = rng
        .choice([Connexity::Four, Connexity::Six, Connexity::Eight])
        .unwrap();
    let neutral = if which == Extreme::Least {
        T::MAX
    } else {
        T::MIN
    };
    let mask = image::<T>(size, |_, _| rng.i64(..));
    let [best, others @ ..] = algorithms::<T>().map(|algorithm| {
        let mut rng = rng.clone();
        let marker = image::<T>(size, |_, _| {
            if rng.u32(..200) == 0 {
                rng.i64(..)
            } else {
                neutral.exact()
            }
        });
        marker
            .area()
            .update(mask.area(), |marker, mask| {
                algorithm(which, marker, mask, connexity)
            })
            .unwrap();
        pixels::<T>(&marker)
    });
    assert!(others.iter().all(|other| *other == best), "seed {seed}");
}

#[test]
fn narrower_vectors_and_sweeps_without_a_queue_give_the_same_result() {
    for seed in 0..200 {
        all_agree::<u8>(seed);
        all_agree::<i16>(seed);
    }
}

#[test]
fn one_pixel_fills_a_corridor_that_winds_across_several_segments() {
    let size = (4500, 41);
    let corridor =
        |x, y: usize| y.is_multiple_of(2) || x == if y % 4 == 1 { size.0 - 1 } else { 0 };
    let mask = image::<u8>(size, |x, y| 200 * i64::from(corridor(x, y)));
    for algorithm in algorithms::<u8>() {
        let marker = image::<u8>(size, |x, y| 200 * i64::from((x, y) == (2000, 20)));
        marker
            .area()
            .update(mask.area(), |marker, mask| {
                algorithm(Extreme::Greatest, marker, mask, Connexity::Four)
            })
            .unwrap();
        assert!(pixels::<u8>(&marker) == pixels::<u8>(&mask));
    }
}
