//! Whole pipelines: their results at every small size, their schedules and their machine code.

use std::fs;

use expect_test::expect;

use super::cases::{Suite, case};
use super::harness::{OPTIMISED, SANITIZED, check, compile, emit, run, write_helpers};
use super::seeded;
use crate::graph::Graph;
use crate::graph::arbitrary;

const EDGES: &str = "
    %x = input 0 : u8@0
    %high = dilate %x 511 3:u32 : u8@0
    %low = erode %x 511 3:u32 : u8@0
    %edges = sub %high %low : u8@0
    %volume = vol %edges : i32
    %place = max_at %edges : u64
    store 0 %edges
    result %volume
    result %place";

const CHANGES: &str = "
    %x = input 1 : i16@0
    %y = input 3 : i16@0
    %third = div %y 3 : i16@0
    %change = absdiff %x %third : i16@0
    %peak = max %change : i32
    %cut = / %peak 4 : i32
    %eroded = erode %change 56 2:u32 : i16@0
    %mask = threshold %eroded %cut 30000 1:u1 : i16@0
    %grown = dilate %mask 186 1:u32 : i16@0
    %kept = and %grown %x : i16@0
    store 5 %kept";

const BLURS: &str = "
    %x = input 1 : i16@0
    %once = convolve 3 3 %x 1 2 1 2 4 2 1 2 1 : i16@0
    %twice = convolve 3 3 %once 1 1 1 1 1 1 1 1 1 : i16@0
    %least = min %twice : i32
    store 3 %twice
    result %least";

const SPECKLES: &str = "
    %weight = param 6 : i32
    %x = input 0 : u8@0
    %clean = median %x 511 : u8@0
    %sharp = convolve 3 1 %clean -1 %weight -1 : u8@0
    %hex = erode %sharp 958 1:u32 : u8@0
    store 2 %hex";

/// Dilates image `marker` under the next of its depth until the volume repeats. Slot 3 is `extra`.
fn convergence(marker: usize, ty: &str, extra: &str) -> Graph {
    let mask = marker + 2;
    Graph::parse(&format!(
        "%marker = input {marker} : {ty}
         %mask = input {mask} : {ty}
         %first = vol %marker : i32
         %x = carried 0 1 : {ty}
         %before = carried 0 2 : i32
         %count = carried 0 3 : i32
         %more = + %count 1 : i32
         %grown = dilate %x 511 1:u32 : {ty}
         %next = inf %grown %mask : {ty}
         %after = vol %next : i32
         %same = == %after %before : u1
         %again = == %same 0:u1 : u1
         %loop = loop 0 1:u1 %marker %first 0 %again %next %after {extra} : loop
         %end = exit 1 %loop : {ty}
         %extra = exit 3 %loop : i32
         store {marker} %end
         result %extra"
    ))
}

pub(in crate::target) fn pipelines() -> Vec<Graph> {
    let loops = ["%before", "%more"].map(|extra| convergence(0, "u8@0", extra));
    [EDGES, CHANGES, BLURS, SPECKLES]
        .map(Graph::parse)
        .into_iter()
        .chain(loops)
        .collect()
}

#[test]
fn every_small_size_stays_inside_its_images() {
    let graphs = pipelines();
    check(&SANITIZED, &graphs, &mut seeded(20), |number, _| {
        let sizes = (1..=130).flat_map(|width| (1..=9).map(move |height| (width, height)));
        // The loops are slow to interpret, and use no stage that the others do not.
        let share = |&(width, height): &(usize, usize)| match number {
            0..4 => (width + height) % 4 == number,
            _ => width * height < 40,
        };
        sizes
            .filter(share)
            .chain([(256, 30), (20, 60)].into_iter().filter(|_| number < 4))
            .collect()
    });
}

pub(in crate::target) fn wrapping_volume() -> Suite {
    let graphs = vec![convergence(1, "i16@0", "%before")];
    let mut random = seeded(21);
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

#[test]
fn a_loop_whose_volume_wraps_stops_where_it_would_have() {
    let (graphs, cases) = wrapping_volume();
    run(&OPTIMISED, &graphs, &cases);
}

#[test]
fn schedules_state_passes_and_memory() {
    let schedules = emit(&pipelines()).schedules;
    let schedules: Vec<String> = schedules.iter().map(|lines| lines.join("\n")).collect();
    expect![[r#"
        pass 1: 5 operations in 3 row stages, line buffers of about 12 bytes a column for each thread

        pass 1: 3 operations in 1 row stage, no line buffers
        pass 2: 6 operations in 4 row stages (2 on 1-bit masks), line buffers of about 3 bytes a column for each thread

        pass 1: 3 operations in 2 row stages, line buffers of about 12 bytes a column for each thread
          or, while pixels have at most 12 bits, 2 row stages, line buffers of about 12 bytes a column for each thread

        pass 1: 3 operations in 4 row stages, line buffers of about 16 bytes a column for each thread

        pass 1: 1 operation in 1 row stage, no line buffers
        pass 2: a copy in 1 row stage, no line buffers
        loop, which jumps to its reconstruction after one iteration:
          pass 3: 3 operations in 1 row stage, no line buffers
        pass 4: a copy in 1 row stage, no line buffers
        keeps 2 whole frames between passes: 2 bytes a pixel

        pass 1: 1 operation in 1 row stage, no line buffers
        pass 2: a copy in 1 row stage, no line buffers
        loop:
          pass 3: 3 operations in 1 row stage, no line buffers
        pass 4: a copy in 1 row stage, no line buffers
        keeps 2 whole frames between passes: 2 bytes a pixel"#]].assert_eq(&schedules.join("\n\n"));
}

#[test]
fn kernels_are_vector_code_for_every_instruction_set() {
    let folder = write_helpers(&[Graph::parse(EDGES)]);
    let holds = |compiler: &str, wanted: &[(&str, &str)]| {
        let output = compile(compiler, &folder.path().join("helpers.c"), folder.path());
        let assembly = fs::read_to_string(output).unwrap();
        for (opcode, register) in wanted {
            let found = |line: &str| line.trim().starts_with(opcode) && line.contains(register);
            assert!(
                assembly.lines().any(found),
                "{compiler}: no {opcode} on {register}"
            );
        }
    };
    #[cfg(target_arch = "x86_64")]
    for compiler in ["gcc -O2 -S", "clang -O2 -S"] {
        holds(
            compiler,
            &[("pmaxub", "xmm"), ("vpmaxub", "ymm"), ("vpmaxub", "zmm")],
        );
    }
    holds("aarch64-linux-gnu-gcc -O2 -S", &[("umax", ".16b")]);
    holds(
        "clang --target=aarch64-linux-gnu -O2 -S",
        &[("umax", ".16b")],
    );
    holds(
        "gcc -std=c99 -pedantic -U__SSE2__ -U__ARM_NEON -S",
        &[("ret", "")],
    );
}

#[test]
fn a_long_chain_shares_its_kernels_and_frames() {
    let link = "%x = erode %x 511 1:u32 : u8@0
                %x = dilate %x 186 1:u32 : u8@0
                %least = min %x : i32
                %x = subsat %x %least : u8@0\n";
    let chain = |links| {
        [Graph::parse(&format!(
            "%x = input 0 : u8@0\n{}store 2 %x",
            link.repeat(links)
        ))]
    };
    let [short, long, again] = [6, 150, 150].map(|links| emit(&chain(links)));
    let kernels = |code: &str| code.matches("void fr_avx2_").count();
    assert_eq!(kernels(&long.code), kernels(&short.code));
    assert_eq!(long.schedules[0].last(), short.schedules[0].last());
    assert_eq!(long.code, again.code);
}
