//! Single operations, on the operands where they are most easily wrong.

use super::toolchain::{OPTIMISED, SANITIZED, check, run};
use crate::tests::cases::case;
use crate::tests::suites::{arithmetic, every_element, long_shapes, with_rare_extremes};
use freia_graph::arbitrary::Random;
use freia_graph::{Graph, arbitrary};

#[test]
fn arithmetic_is_exact_for_any_scalar() {
    let (graphs, cases) = arithmetic();
    run(&OPTIMISED, &graphs, &cases);
}

#[test]
fn constant_images_and_narrow_lanes_keep_whole_scalars() {
    let graphs = [
        "%k = param 0 : i32
         %seven = fill 7 : i16@0
         %wide = div %k %seven : i16@0
         %bytes = fill 200 : u8@0
         %narrow = div %k %bytes : u8@0
         store 1 %wide
         store 0 %narrow",
        "%k = param 0 : i32
         %is_square = < %k 0 : u1
         %element = select %is_square 511 186 : i32
         %x = input 0 : u8@0
         %wide = cast %x : i16@0
         %low = erode %wide %element 1:u32 : i16@0
         %high = dilate %wide %element 1:u32 : i16@0
         %bright = threshold %low 10 300 1:u1 : i16@0
         %dark = threshold %high -9 100 1:u1 : i16@0
         store 3 %bright
         store 5 %dark",
    ];
    let graphs = graphs.map(Graph::parse);
    let (mut random, mut cases) = (Random::new(15), vec![]);
    for (number, graph) in graphs.iter().enumerate() {
        for scalar in [40_000, 100_000, -100_000, i32::MIN.into()] {
            let (mut images, _) = arbitrary::arguments(&mut random, 64, 4);
            images[0].pixels = (0..256).collect();
            cases.push(case(&mut random, number, graph, &images, &[scalar]));
        }
    }
    run(&SANITIZED, &graphs, &cases);
}

#[test]
fn one_wide_pixel_in_any_input_rules_out_narrow_sums() {
    let graphs = [Graph::parse(
        "%x = input 1 : i16@0
         %y = input 3 : i16@0
         %first = convolve 3 3 %x 1 2 1 2 4 2 1 2 1 : i16@0
         %second = convolve 3 3 %y 1 2 1 2 4 2 1 2 1 : i16@0
         %change = sub %first %second : i16@0
         %volume = vol %change : i32
         result %volume",
    )];
    let (mut random, mut cases) = (Random::new(16), vec![]);
    for (wide, pixel) in [(1, 30_000), (3, 30_000), (1, -9), (3, -9), (1, 4095)].repeat(4) {
        let (mut images, _) = arbitrary::arguments(&mut random, 70, 9);
        for number in [1, 3] {
            images[number].pixels.fill(4000 * i32::from(pixel > 0));
        }
        images[wide].pixels[random.below(70 * 9)] = pixel;
        cases.push(case(&mut random, 0, &graphs[0], &images, &[]));
    }
    run(&SANITIZED, &graphs, &cases);
}

#[test]
fn every_element_is_exact_for_any_count_given_at_run_time() {
    let (graphs, cases) = every_element();
    run(&SANITIZED, &graphs, &cases);
}

#[test]
fn long_shapes_are_exact_on_pixels_and_on_bits() {
    let (graphs, cases) = long_shapes();
    run(&OPTIMISED, &graphs, &cases);
}

#[test]
fn windows_longer_than_vectors_and_histories_are_exact() {
    // Columns that reach each count of histories, and rows that span several vectors of bits.
    let shapes = [
        (0o222, 6),
        (0o022, 33),
        (0o220, 70),
        (0o222, 70),
        (0o070, 70),
        (0o060, 140),
        (0o030, 65),
    ];
    let graph = |(element, steps): (i32, u32)| {
        Graph::parse(&format!(
            "%x = input 0 : u8@0
             %eroded = erode %x {element} {steps}:u32 : u8@0
             %opened = dilate %eroded {element} 3:u32 : u8@0
             %seeds = threshold %x 255 255 1:u1 : u8@0
             %bits = dilate %seeds {element} {steps}:u32 : u8@0
             %both = xor %opened %bits : u8@0
             store 0 %both"
        ))
    };
    let graphs = shapes.map(graph);
    let (mut random, mut cases) = (Random::new(14), vec![]);
    for (number, (element, _)) in shapes.into_iter().enumerate() {
        for (long, short) in [(640, 2), (331, 3), (37, 2)] {
            let (width, height) = match element & 0o202 {
                0 => (long, short),
                _ => (short, long),
            };
            let images = with_rare_extremes(&mut random, width, height);
            cases.push(case(&mut random, number, &graphs[number], &images, &[]));
        }
    }
    run(&SANITIZED, &graphs, &cases);
}

#[test]
fn tall_images_with_scattered_rows_are_copied_right() {
    let graphs = [Graph::parse(
        "%x = input 0 : u8@0
         %seven = fill 263 : u8@0
         store 2 %x
         store 4 %x
         store 6 %seven",
    )];
    check(&SANITIZED, &graphs, &mut Random::new(13), |_, _| {
        vec![(3, 600); 6]
    });
}
