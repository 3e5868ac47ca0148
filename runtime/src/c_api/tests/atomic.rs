//! Atomic operations, on images that overlap in any way.

use std::ptr;

use super::functions::*;
use super::model::Plane;
use super::scene::check;
use super::{Function, SCENES};
use crate::c_api::types::{In, Out, Status};
use crate::error::Error;

#[test]
fn arithmetic() {
    let operations: [(_, Function<In>, Function<i32>); _] = [
        ("add", freia_aipo_add, freia_aipo_add_const),
        ("sub", freia_aipo_sub, freia_aipo_sub_const),
        ("mul", freia_aipo_mul, freia_aipo_mul_const),
        ("div", freia_aipo_div, freia_aipo_div_const),
        ("addsat", freia_aipo_addsat, freia_aipo_addsat_const),
        ("subsat", freia_aipo_subsat, freia_aipo_subsat_const),
        ("absdiff", freia_aipo_absdiff, freia_aipo_absdiff_const),
        ("inf", freia_aipo_inf, freia_aipo_inf_const),
        ("sup", freia_aipo_sup, freia_aipo_sup_const),
        ("and", freia_aipo_and, freia_aipo_and_const),
        ("or", freia_aipo_or, freia_aipo_or_const),
        ("xor", freia_aipo_xor, freia_aipo_xor_const),
    ];
    for (name, of_images, with_constant) in operations {
        check(name, SCENES, |s| {
            let [out, a, b] = s.images();
            call!(s, of_images, [out, a, b]);
            s.set(out, s.get(a).combine(name, &s.get(b)));
        });
        check_with_constant(name, with_constant, |a, k| a.combine(name, &a.constant(k)));
    }
}

fn check_with_constant(name: &str, function: Function<i32>, model: impl Fn(&Plane, i32) -> Plane) {
    check(&format!("{name} with a constant"), SCENES, |s| {
        let ([out, a], constant) = (s.images(), s.constant());
        call!(s, function, [out, a], constant);
        s.set(out, model(&s.get(a), constant));
    });
}

#[test]
fn constant_first() {
    let operations: [(_, Function<i32>); _] = [
        ("sub", freia_aipo_const_sub),
        ("subsat", freia_aipo_const_subsat),
        ("div", freia_aipo_const_div),
    ];
    for (name, function) in operations {
        check_with_constant(name, function, |a, k| a.constant(k).combine(name, a));
    }
}

#[test]
fn one_input() {
    type Case = (
        &'static str,
        unsafe extern "C" fn(Out, In) -> Status,
        fn(i64) -> i64,
    );
    let operations: [Case; _] = [
        ("not", freia_aipo_not, |a| !a),
        ("log2", freia_aipo_log2, |a| {
            a.checked_ilog2().unwrap_or(0).into()
        }),
        ("copy", freia_aipo_copy, |a| a),
        ("cast", freia_aipo_cast, |a| a),
    ];
    for (name, function, formula) in operations {
        check(name, SCENES, |s| {
            let [out, mut a] = s.images();
            if matches!(name, "copy" | "cast") && s.rng.bool() {
                a = s.image_of_other_depth();
            }
            call!(s, function, [out, a]);
            s.set(out, s.get(a).map(|_, _, a| formula(a)));
        });
    }
}

#[test]
fn selections() {
    check("threshold", 3 * SCENES, |s| {
        let ([out, a], low, high, binarize) =
            (s.images(), s.constant(), s.constant(), s.rng.bool());
        call!(s, freia_aipo_threshold, [out, a], low, high, binarize);
        let (a, kept) = (s.get(a), i64::from(low)..=high.into());
        let inside = |pixel| if binarize { a.range.1 } else { pixel };
        s.set(
            out,
            a.map(|_, _, pixel| {
                if kept.contains(&pixel) {
                    inside(pixel)
                } else {
                    0
                }
            }),
        );
    });
    check("replace_const", 3 * SCENES, |s| {
        let ([out, mask, a], key) = (s.images(), s.constant());
        call!(s, freia_aipo_replace_const, [out, mask, a], key);
        let mask = s.get(mask);
        s.set(
            out,
            s.get(a).map(|x, y, a| {
                if mask.at(x, y) == Some(key.into()) {
                    a
                } else {
                    0
                }
            }),
        );
    });
    check("set_constant", SCENES, |s| {
        let ([out], constant) = (s.images(), s.constant());
        call!(s, freia_aipo_set_constant, [out], constant);
        s.set(out, s.get(out).constant(constant));
    });
}

#[test]
fn ranks() {
    let operations: [(_, _, Function<*const i32>); _] = [
        ("erode", false, freia_aipo_erode_8c),
        ("dilate", false, freia_aipo_dilate_8c),
        ("median", false, freia_aipo_median_8c),
        ("erode", true, freia_aipo_erode_6c),
        ("dilate", true, freia_aipo_dilate_6c),
    ];
    for (name, hexagonal, function) in operations {
        check(name, 2 * SCENES, |s| {
            let ([out, a], density) = (s.images(), s.rng.u32(..=8));
            let kernel = [(); 9].map(|()| {
                if s.rng.u32(..8) < density {
                    s.constant() | 1
                } else {
                    0
                }
            });
            call!(s, function, [out, a], kernel.as_ptr());
            s.set(out, s.get(a).rank(name, &kernel, hexagonal));
        });
    }
}

#[test]
fn convolution() {
    check("convolution", 4 * SCENES, |s| {
        let [out, a] = s.images();
        let [width, height] = [(); 2].map(|()| s.rng.choice([1, 3, 3, 3, 5, 7, 63]).unwrap());
        let largest = s.rng.choice([1, 14, 300, 7000, i32::MAX]).unwrap();
        let least = if s.rng.bool() { 0 } else { -largest };
        let mut weights: Vec<_> = (0..width * height)
            .map(|_| s.rng.i32(least..=largest))
            .collect();
        // A box, but for a few entries. It is applied by its corners.
        if s.rng.bool() {
            let (level, count) = (weights[0], weights.len());
            let others = Vec::from_iter((0..s.rng.usize(..3)).map(|_| s.rng.usize(..count)));
            for at in (0..count).filter(|at| !others.contains(at)) {
                weights[at] = level;
            }
        }
        call!(
            s,
            freia_aipo_convolution,
            [out, a],
            weights.as_ptr(),
            width,
            height
        );
        s.set(out, s.get(a).convolve(&weights, width.into()));
    });
}

#[test]
fn measures() {
    check("measures", SCENES, |s| {
        let [a, b] = s.images();
        let plane = s.get(a);
        let first = |value: Option<&i64>| {
            let index = plane
                .pixels
                .iter()
                .position(|pixel| Some(pixel) == value)
                .unwrap() as i64;
            (
                *value.unwrap() as i32,
                (index % plane.width) as u32,
                (index / plane.width) as u32,
            )
        };
        let (least, greatest) = (
            first(plane.pixels.iter().min()),
            first(plane.pixels.iter().max()),
        );
        let (mut value, mut x, mut y, mut sad) = (0, 0, 0, 0);
        call!(
            s,
            freia_aipo_global_min_coord,
            [a],
            &mut value,
            &mut x,
            &mut y
        );
        assert_eq!((value, x, y), least);
        call!(
            s,
            freia_aipo_global_max_coord,
            [a],
            &mut value,
            &mut x,
            &mut y
        );
        assert_eq!((value, x, y), greatest);
        call!(s, freia_aipo_global_min, [a], &mut value);
        assert_eq!(value, least.0);
        call!(s, freia_aipo_global_max, [a], &mut value);
        assert_eq!(value, greatest.0);
        call!(s, freia_aipo_global_vol, [a], &mut value);
        assert_eq!(value, plane.pixels.iter().sum::<i64>() as i32);
        call!(s, freia_aipo_global_sad, [a, b], &mut sad);
        assert_eq!(sad, plane.sad(&s.get(b), 0, 0));
    });
    check("fast_correlation", SCENES, |s| {
        let ([a], (width, height), span) = (s.images(), s.size(), 2 * s.rng.u32(..3));
        let out = s.image_of_size((span + 1, span + 1));
        let reference = s.image_of_size((width + span, height + span));
        call!(
            s,
            freia_aipo_fast_correlation,
            [out, a, reference],
            span / 2
        );
        let (a, reference) = (s.get(a), s.get(reference));
        s.set(
            out,
            s.get(out)
                .map(|x, y, _| (a.sad(&reference, x, y) / (width * height)).into()),
        );
    });
}

#[test]
fn a_failed_call_reports_its_first_fault_and_writes_nothing() {
    check("failed calls", 20, |s| {
        let ([out, a], (width, height)) = (s.images(), s.size());
        let (wider, deeper) = (
            s.image_of_size((width + 1, height)),
            s.image_of_other_depth(),
        );
        let weights = [1; 65].as_ptr();
        let outcomes = [
            (
                status!(s, freia_aipo_add, [out, wider], ptr::null()),
                Error::NullParam,
            ),
            (
                status!(s, freia_aipo_erode_8c, [out, wider], ptr::null()),
                Error::NullParam,
            ),
            (
                status!(s, freia_aipo_global_sad, [a, wider], ptr::null_mut()),
                Error::NullParam,
            ),
            (status!(s, freia_aipo_add, [out, a, wider]), Error::Size),
            (status!(s, freia_aipo_not, [out, deeper]), Error::Size),
            (status!(s, freia_aipo_cast, [out, wider]), Error::Size),
            (
                status!(s, freia_aipo_convolution, [out, wider], weights, 2, 1),
                Error::Size,
            ),
            (
                status!(s, freia_aipo_fast_correlation, [out, a, a], 1 << 31),
                Error::Size,
            ),
            (
                status!(s, freia_cipo_geodesic_dilate, [out, a, deeper], 5, 1),
                Error::Size,
            ),
            (
                status!(s, freia_aipo_convolution, [out, a], weights, 2, 1),
                Error::InvalidParam,
            ),
            (
                status!(s, freia_aipo_convolution, [out, a], weights, 1, 65),
                Error::InvalidParam,
            ),
            (
                status!(s, freia_cipo_regional_hminima, [out, a], 9, 5),
                Error::InvalidParam,
            ),
        ];
        assert_eq!(
            outcomes.map(|(status, _)| status),
            outcomes.map(|(_, error)| error as Status)
        );
    });
}
