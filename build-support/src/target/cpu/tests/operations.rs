//! Single operations, on the operands where they are most easily wrong.

use super::cases::{Suite, case};
use super::harness::{OPTIMISED, SANITIZED, check, run};
use super::seeded;
use crate::graph::arbitrary::{self, Random};
use crate::graph::eval::Image;
use crate::graph::{Graph, element};

pub(in crate::target) fn arithmetic() -> Suite {
    let names = "add sub mul div addsat subsat absdiff inf sup and or xor".split(' ');
    let graph = |name: &str| {
        let at_depth = |first: usize, ty: &str| {
            let [a, b, c] = [2, 4, 6].map(|number| first + number);
            format!(
                "%x = input {first} : {ty}
                 %y = input {a} : {ty}
                 %right = {name} %x %k : {ty}
                 %left = {name} %k %x : {ty}
                 %both = {name} %x %y : {ty}
                 store {a} %right
                 store {b} %left
                 store {c} %both\n"
            )
        };
        Graph::parse(&format!(
            "%k = param 0 : i32\n{}{}",
            at_depth(0, "u8@0"),
            at_depth(1, "i16@0")
        ))
    };
    let graphs: Vec<Graph> = names.map(graph).collect();
    let (mut random, mut cases) = (seeded(10), vec![]);
    let limits = [0, 7, 255, 32767, 65535, i64::from(i32::MAX) - 1];
    for (number, graph) in graphs.iter().enumerate() {
        for scalar in limits
            .into_iter()
            .flat_map(|k| [k - 1, k, k + 1, -k - 2, -k - 1, -k])
        {
            let (mut images, _) = arbitrary::arguments(&mut random, 64, 4);
            images[0].pixels = (0..256).collect();
            images[1].pixels[..6].copy_from_slice(&[-32768, -32767, -1, 0, 1, 32767]);
            cases.push(case(&mut random, number, graph, &images, &[scalar]));
        }
    }
    (graphs, cases)
}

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
    let (mut random, mut cases) = (seeded(15), vec![]);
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
    let (mut random, mut cases) = (seeded(16), vec![]);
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

pub(in crate::target) fn every_element() -> Suite {
    let graphs = vec![Graph::parse(
        "%element = param 0 : i32
         %steps = param 1 : u32
         %x = input 0 : u8@0
         %y = dilate %x %element %steps : u8@0
         store 2 %y",
    )];
    let (mut random, mut cases) = (seeded(11), vec![]);
    let square = 0..512;
    let hex = square
        .clone()
        .filter(|entries| entries & !element::CONNEX_6 == 0);
    for element in square.chain(hex.map(|entries| entries | element::HEX)) {
        for steps in [
            random.between(0, 9),
            i128::from(u32::MAX) - random.between(0, 11),
        ] {
            let [width, height] = [(); 2].map(|()| random.pick(&[1, 2, 2, 3, 4, 5, 7, 12]));
            let (mut images, _) = arbitrary::arguments(&mut random, width, height);
            // One bright pixel shows exactly which pixels reach it.
            images[0].pixels.fill(1);
            images[0].pixels[random.below(width * height)] = 9;
            cases.push(case(
                &mut random,
                0,
                &graphs[0],
                &images,
                &[element as i64, steps as i64],
            ));
        }
    }
    (graphs, cases)
}

/// The first image is flat but for a few pixels, so that a window's exact length shows.
fn with_rare_extremes(random: &mut Random, width: usize, height: usize) -> Vec<Image> {
    let (mut images, _) = arbitrary::arguments(random, width, height);
    let rare = |_| match random.one_in(200) {
        true => random.pick(&[0, 40, 200, 255, 255]),
        false => 100,
    };
    images[0].pixels = (0..width * height).map(rare).collect();
    images
}

#[test]
fn every_element_is_exact_for_any_count_given_at_run_time() {
    let (graphs, cases) = every_element();
    run(&SANITIZED, &graphs, &cases);
}

pub(in crate::target) fn long_shapes() -> Suite {
    let shapes = [0o777, 0o272, 0o124, 0o421, 0o420, 0o060, 0o022, 0o660];
    let graph = |(element, steps): (i32, u32)| {
        Graph::parse(&format!(
            "%x = input 0 : u8@0
             %steps = param 0 : u32
             %known = erode %x {element} {steps}:u32 : u8@0
             %unknown = dilate %x {element} %steps : u8@0
             %seeds = threshold %x 255 255 1:u1 : u8@0
             %bits = dilate %seeds {element} {steps}:u32 : u8@0
             store 2 %known
             store 4 %unknown
             store 6 %bits"
        ))
    };
    let all: Vec<(i32, u32)> = shapes
        .into_iter()
        .flat_map(|shape| [(shape, 5), (shape, 19)])
        .collect();
    let graphs: Vec<Graph> = all.iter().copied().map(graph).collect();
    let (mut random, mut cases) = (seeded(12), vec![]);
    for (number, (_, steps)) in all.into_iter().enumerate() {
        for (width, height) in [(47, 44), (7, 110), (200, 3)] {
            let images = with_rare_extremes(&mut random, width, height);
            cases.push(case(
                &mut random,
                number,
                &graphs[number],
                &images,
                &[steps.into()],
            ));
        }
    }
    (graphs, cases)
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
    let (mut random, mut cases) = (seeded(14), vec![]);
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
    check(&SANITIZED, &graphs, &mut seeded(13), |_, _| {
        vec![(3, 600); 6]
    });
}
