//! Composite operations, as their steps would run on images that overlap in any way.

use super::functions::*;
use super::model::bound;
use super::scene::{Id, Scene, check};
use super::{Function, Function2, SCENES};
use crate::c_api::types::{In, Out, Status};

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
