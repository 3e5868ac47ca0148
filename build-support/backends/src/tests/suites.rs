//! Set cases, on the operands where operations are most easily wrong.

use super::cases::{Suite, case};
use super::graphs::pipelines;
use freia_graph::arbitrary::{self, Random};
use freia_graph::eval::ImageValue;
use freia_graph::{Graph, element};

pub fn arithmetic() -> Suite {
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
    let (mut random, mut cases) = (Random::new(10), vec![]);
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

pub fn every_element() -> Suite {
    let graphs = vec![Graph::parse(
        "%element = param 0 : i32
         %steps = param 1 : u32
         %x = input 0 : u8@0
         %y = dilate %x %element %steps : u8@0
         store 2 %y",
    )];
    let (mut random, mut cases) = (Random::new(11), vec![]);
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
pub fn with_rare_extremes(random: &mut Random, width: usize, height: usize) -> Vec<ImageValue> {
    let (mut images, _) = arbitrary::arguments(random, width, height);
    let rare = |_| match random.one_in(200) {
        true => random.pick(&[0, 40, 200, 255, 255]),
        false => 100,
    };
    images[0].pixels = (0..width * height).map(rare).collect();
    images
}

pub fn long_shapes() -> Suite {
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
    let (mut random, mut cases) = (Random::new(12), vec![]);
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

pub fn wrapping_volume() -> Suite {
    // The loop that converges, on the 16-bit parameters.
    let text = pipelines()[4].to_string().replace("u8@", "i16@");
    let text = text
        .replace("input 0", "input 1")
        .replace("input 2", "input 3");
    let graphs = vec![Graph::parse(&text.replace("store 0", "store 1"))];
    let mut random = Random::new(21);
    let (mut images, _) = arbitrary::arguments(&mut random, 1, 1);
    images.truncate(4);
    // Each step raises 2^17 pixels by 2^15. The first also lowers one pixel, so the loop goes on.
    let (width, height) = (4096, 128);
    let seeds = (0..width * height).map(|at| if at / width % 8 == 4 { 16384 } else { -16384 });
    for (number, pixels) in [(1, seeds.collect()), (3, vec![16384; width * height])] {
        (
            images[number].width,
            images[number].height,
            images[number].pixels,
        ) = (width, height, pixels);
    }
    images[1].pixels[4 * width] += 1;
    (images[0].width, images[0].height, images[0].pixels) =
        (width, height, vec![0; width * height]);
    let cases = vec![case(&mut random, 0, &graphs[0], &images, &[])];
    (graphs, cases)
}
