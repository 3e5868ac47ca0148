use super::Spoc;
use crate::device::tests::exhaustive::{compare, fewest_spoc_passes};
use crate::device::tests::{check, mapping, options, random_graphs};
use crate::tests::graphs::{GRADIENT, pipelines};
use freia_graph::Graph;

#[test]
fn random_graphs_run_right() {
    let settings = [
        "",
        "spoc.depth=1",
        "spoc.depth=3",
        "call-per-operation=true",
    ];
    for (seed, settings) in (1..).zip(settings) {
        let mut graphs = random_graphs(seed, 20);
        if settings == "spoc.depth=3" {
            graphs.extend(pipelines());
        }
        check(&*Spoc::target(&options(settings)), &graphs);
    }
}

#[test]
fn two_measures_a_dilation_and_a_gradient_take_two_passes() {
    let found = mapping(&*Spoc::target(&options("")), GRADIENT);
    expect_test::expect![[r#"
        2 passes on SPoC, 624656 cycles predicted at 640x480
        pass 1: 8 of 8 stages, 1 image in and 2 out, 312328 cycles
          stage 0: poc 0: dilate 8c; measure: min of side 1, vol of side 1
          stages 1 to 7: poc 0: dilate 8c; poc 1: erode 8c
        pass 2: 3 of 8 stages, 2 images in and 2 out, 312328 cycles
          stages 0 to 1: poc 0: dilate 8c; poc 1: erode 8c
          stage 2: poc 1: erode 8c; alu: sub; mux: alu to side 1"#]]
    .assert_eq(&found.lines().join("\n"));
}

#[test]
fn a_cheap_value_is_computed_again_where_that_saves_a_pass() {
    // Keeping the shared sum would take a third side of the first pass, and so a pass of its own.
    let found = mapping(
        &*Spoc::target(&options("")),
        "%in = input 0 : i16@0
         %other = input 1 : i16@0
         %sum = add %in 7 : i16@0
         %a = dilate %sum 511 1:u32 : i16@0
         %b = erode %sum 511 1:u32 : i16@0
         %c = mul %sum %other : i16@0
         %d = log2 %c : i16@0
         store 2 %a
         store 3 %b
         store 4 %c
         store 5 %d",
    );
    assert_eq!(found.passes.len(), 2, "{:#?}", found.lines());
}

#[test]
fn loops_that_converge_fill_the_pipeline_however_they_end() {
    let with_test = |test: &str| {
        format!(
            "%marker = input 1 : i16@0
             %mask = input 3 : i16@0
             %x = carried 0 1 : i16@0
             %before = carried 0 2 : i32
             %grown = dilate %x 511 1:u32 : i16@0
             %next = inf %grown %mask : i16@0
             {test}
             %loop = loop 0 1:u1 %marker 0 %again %next %kept : loop
             %end = exit 1 %loop : i16@0
             %last = exit 2 %loop : i32
             store 1 %end
             result %last"
        )
    };
    let by_differences = "%change = sad %next %x : u32
        %kept = convert %change : i32
        %again = convert %change : u1";
    let by_a_break = "%after = vol %next : i32
        %same = == %before %after : u1
        %again = == %same 0:u1 : u1
        %kept = select %again %after %before : i32";
    let (target, texts) = (
        Spoc::target(&options("")),
        [by_differences, by_a_break].map(with_test),
    );
    for text in &texts {
        let lines = mapping(&*target, text).lines().join("\n");
        let is_full = |stages: &str| lines.contains(&format!("stages {stages}: poc 0: dilate"));
        assert!(is_full("0 to 5") || is_full("1 to 6"), "{lines}");
    }
    check(&*target, &texts.map(|text| Graph::parse(&text)));
}

#[test]
fn the_search_is_as_good_as_an_exhaustive_one() {
    for depth in [2, 8] {
        let pass = (640 * 480 + depth * 641) as u64;
        let least = |graph: &Graph| pass * fewest_spoc_passes(graph, depth);
        assert_eq!(compare(&Spoc { depth }, 10, 20, &least).worse, 0);
    }
}
