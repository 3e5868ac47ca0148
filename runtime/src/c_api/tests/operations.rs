//! Every operation against the model, on images that overlap in any way.

use std::ptr;

use super::model::{self, Plane, bound};
use super::scene::{Id, Scene, check};
use crate::c_api::types::{In, Out, Status};
use crate::c_api::{atomic::*, composite::*, draw::*};
use crate::error::Error;

const SCENES: u64 = 300;

/// The status of a C function on a scene's images and further arguments.
macro_rules! status {
    ($scene:ident, $function:expr, [$($image:expr),+] $(, $argument:expr)*) => {
        // SAFETY: the scene's images are valid, and other pointers are to enough items or null.
        unsafe { $function($($scene.c($image)),+ $(, $argument)*) }
    };
}

macro_rules! call {
    ($($call:tt)+) => {{
        let status = status!($($call)+);
        assert_eq!(status, 0);
    }};
}

type Function<A> = unsafe extern "C" fn(Out, In, A) -> Status;
type Function2<A, B> = unsafe extern "C" fn(Out, In, A, B) -> Status;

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
    check("convolution", 3 * SCENES, |s| {
        let [out, a] = s.images();
        let [width, height] = [(); 2].map(|()| s.rng.choice([1, 3, 3, 3, 5, 7, 63]).unwrap());
        let largest = s.rng.choice([1, 14, 300, 7000, i32::MAX]).unwrap();
        let least = if s.rng.bool() { 0 } else { -largest };
        let weights: Vec<_> = (0..width * height)
            .map(|_| s.rng.i32(least..=largest))
            .collect();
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

/// Applies a step of a composite to the model, reading the images as they are now.
fn apply(s: &mut Scene, step: &str, [out, input]: [Id; 2], connexity: i32, size: u32) {
    let (current, input) = (s.get(out), s.get(input));
    let result = match step.split_once(' ').unwrap() {
        (name, "in") => input.morph(name, connexity, size),
        (name, "out") => current.morph(name, connexity, size),
        ("reconstruct", name) => current.reconstruct(name, &input, connexity),
        ("sub", "in-out") => input.combine("sub", &current),
        ("sub", "out-in") => current.combine("sub", &input),
        _ => panic!("no step {step}"),
    };
    s.set(out, result);
}

#[test]
fn sized_composites() {
    let operations: [(Function2<i32, u32>, _); _] = [
        (freia_cipo_erode, "erode in"),
        (freia_cipo_dilate, "dilate in"),
        (freia_cipo_open, "erode in, dilate out"),
        (freia_cipo_close, "dilate in, erode out"),
        (freia_cipo_inner_gradient, "erode in, sub in-out"),
        (freia_cipo_outer_gradient, "dilate in, sub out-in"),
        (freia_cipo_open_tophat, "erode in, dilate out, sub in-out"),
        (freia_cipo_close_tophat, "dilate in, erode out, sub out-in"),
        (
            freia_cipo_geodesic_reconstruct_open,
            "erode in, reconstruct dilate",
        ),
        (
            freia_cipo_geodesic_reconstruct_close,
            "dilate in, reconstruct erode",
        ),
        (
            freia_cipo_geodesic_reconstruct_open_tophat,
            "erode in, reconstruct dilate, sub in-out",
        ),
        (
            freia_cipo_geodesic_reconstruct_close_tophat,
            "dilate in, reconstruct erode, sub out-in",
        ),
    ];
    for (function, steps) in operations {
        check(steps, SCENES / 3, |s| {
            let ([out, a], connexity) = (s.images(), s.connexity());
            let size = if s.size().0 < 40 {
                s.rng.choice([0, 1, 2, 9, u32::MAX]).unwrap()
            } else {
                2
            };
            call!(s, function, [out, a], connexity, size);
            steps
                .split(", ")
                .for_each(|step| apply(s, step, [out, a], connexity, size));
        });
    }
    check("gradient", SCENES, |s| {
        let ([out, a], connexity, size) = (s.images(), s.connexity(), s.rng.u32(..4));
        call!(s, freia_cipo_gradient, [out, a], connexity, size);
        let [high, low] = ["dilate", "erode"].map(|name| s.get(a).morph(name, connexity, size));
        s.set(out, high.combine("sub", &low));
    });
}

#[test]
fn geodesic_composites() {
    type Step = unsafe extern "C" fn(Out, In, In, i32, u32) -> Status;
    type Case = (
        &'static str,
        Step,
        Function<i32>,
        Function2<i32, i32>,
        &'static str,
    );
    let operations: [Case; _] = [
        (
            "dilate",
            freia_cipo_geodesic_dilate,
            freia_cipo_geodesic_reconstruct_dilate,
            freia_cipo_regional_hminima,
            "subsat",
        ),
        (
            "erode",
            freia_cipo_geodesic_erode,
            freia_cipo_geodesic_reconstruct_erode,
            freia_cipo_regional_hmaxima,
            "addsat",
        ),
    ];
    for (name, step, reconstruct, regional, shift) in operations {
        check("a geodesic step", SCENES, |s| {
            let ([out, marker, mask], connexity, size) =
                (s.images(), s.connexity(), s.rng.u32(..3));
            call!(s, step, [out, marker, mask], connexity, size);
            s.set(out, s.get(marker).morph(name, connexity, size));
            s.set(out, s.get(out).combine(bound(name), &s.get(mask)));
        });
        check("reconstruction", SCENES, |s| {
            let ([marker, mask], connexity) = (s.images(), s.connexity());
            call!(s, reconstruct, [marker, mask], connexity);
            s.set(
                marker,
                s.get(marker).reconstruct(name, &s.get(mask), connexity),
            );
        });
        check("regional extrema", SCENES, |s| {
            let ([out, a], level, connexity) = (s.images(), s.constant(), s.connexity());
            call!(s, regional, [out, a], level, connexity);
            s.set(out, s.get(a).combine(shift, &s.get(a).constant(level)));
            s.set(out, s.get(out).reconstruct(name, &s.get(a), connexity));
        });
    }
    check("reconstruct_dual", SCENES, |s| {
        let ([out, mask], connexity) = (s.images(), s.connexity());
        call!(
            s,
            freia_cipo_geodesic_reconstruct_dual,
            [out, mask],
            connexity
        );
        let (marker, mask) = (s.get(out), s.get(mask));
        let [below, above] = ["dilate", "erode"].map(|name| {
            marker
                .combine(bound(name), &mask)
                .reconstruct(name, &mask, connexity)
        });
        s.set(out, below.combine("add", &above).combine("sub", &mask));
    });
}

fn paint(s: &mut Scene, image: Id, color: i32, covered: impl Fn(i64, i64) -> bool) {
    s.set(
        image,
        s.get(image)
            .map(|x, y, own| if covered(x, y) { color.into() } else { own }),
    );
}

#[test]
fn drawing() {
    check("lines", 3 * SCENES, |s| {
        let ([image], color) = (s.images(), s.constant());
        let [x1, y1, x2, y2] = [(); 4].map(|()| s.rng.i32(-25..40));
        call!(s, freia_common_draw_line, [image], x1, y1, x2, y2, color);
        let line = model::line([x1.into(), y1.into()], [x2.into(), y2.into()]);
        paint(s, image, color, |x, y| line.contains(&[x, y]));
    });
    check("the longest line", 10, |s| {
        let [image] = s.images();
        call!(
            s,
            freia_common_draw_line,
            [image],
            i32::MIN,
            i32::MIN,
            i32::MAX,
            i32::MAX,
            7
        );
        paint(s, image, 7, |x, y| x == y);
    });
    check("other shapes", 3 * SCENES, |s| {
        let [image] = s.images();
        let c = [(); 4].map(|()| {
            if s.rng.u32(..6) == 0 {
                s.constant()
            } else {
                s.rng.i32(-2..12)
            }
        });
        let [x1, y1, x2, y2] = c.map(i64::from);
        let in_box = |x: i64, y: i64| {
            (x - x1).signum() * (x - x2).signum() <= 0 && (y - y1).signum() * (y - y2).signum() <= 0
        };
        let square = |n: i64| i128::from(n).pow(2);
        let in_disc = |x, y| x2 >= 0 && square(x - x1) + square(y - y1) <= square(x2);
        let enclosed =
            |x, y| in_disc(x - 1, y) && in_disc(x + 1, y) && in_disc(x, y - 1) && in_disc(x, y + 1);
        call!(
            s,
            freia_common_draw_filled_rect,
            [image],
            c[0],
            c[1],
            c[2],
            c[3],
            1
        );
        paint(s, image, 1, in_box);
        call!(s, freia_common_draw_disc, [image], c[0], c[1], c[2], 2);
        paint(s, image, 2, in_disc);
        call!(
            s,
            freia_common_draw_rect,
            [image],
            c[0],
            c[1],
            c[2],
            c[3],
            3
        );
        paint(s, image, 3, |x, y| {
            in_box(x, y) && (x == x1 || x == x2 || y == y1 || y == y2)
        });
        call!(s, freia_common_draw_circle, [image], c[0], c[1], c[2], 4);
        paint(s, image, 4, |x, y| in_disc(x, y) && !enclosed(x, y));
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
