use expect_test::expect;

use super::mppa::Mppa;
use super::sigmac::{Sigmac, files};
use crate::device::Machine;
use crate::device::tests::exhaustive::{best_cuts, compare};
use crate::device::tests::{check, mapping, options, random_graphs};
use crate::tests::harness::emit;
use freia_graph::Graph;

fn on_mppa(settings: &str, graph: &str) -> String {
    mapping(&*Mppa::target(&options(settings)), graph)
        .lines()
        .join("\n")
}

fn on_sigmac(settings: &str, graph: &str) -> String {
    mapping(&*Sigmac::target(&options(settings)), graph)
        .lines()
        .join("\n")
}

#[test]
fn random_graphs_run_right_on_mppa() {
    for (seed, settings) in (11..).zip(["", "mppa.slots=2", "mppa.slots=254"]) {
        check(&*Mppa::target(&options(settings)), &random_graphs(seed, 25));
    }
}

#[test]
fn random_graphs_run_right_on_sigmac() {
    for (seed, settings) in (21..).zip(["", "sigmac.cores=2", "sigmac.cores=12"]) {
        check(
            &*Sigmac::target(&options(settings)),
            &random_graphs(seed, 25),
        );
    }
}

const TOGGLE: &str = "%in = input 0 : i16@0
    %high = dilate %in 511 1:u32 : i16@0
    %low = erode %in 511 1:u32 : i16@0
    %rise = sub %high %in : i16@0
    %fall = sub %in %low : i16@0
    %out = subsat %rise %fall : i16@0
    store 1 %out";

#[test]
fn mppa_works_in_place_and_cuts_when_slots_run_out() {
    expect![[r#"
        1 pass on MPPA, 66560 cycles predicted at 640x480
        pass 1: 7 commands in 3 slots, a halo of 1+1 rows, 1 image in and 1 out, 66560 cycles
          command 0: does: get in0; to slot: 0
          command 1: does: dilate 8c; from slots: 0; to slot: 1
          command 2: does: erode 8c; from slots: 0; to slot: 2
          command 3: does: sub; from slots: 1, 0; to slot: 1
          command 4: does: sub; from slots: 0, 2; to slot: 0
          command 5: does: subsat; from slots: 1, 0; to slot: 0
          command 6: does: put out0; from slots: 0"#]]
    .assert_eq(&on_mppa("", TOGGLE));
    expect![[r#"
        2 passes on MPPA, 126720 cycles predicted at 640x480
        pass 1: 4 commands in 2 slots, a halo of 1+1 rows, 1 image in and 1 out, 52480 cycles
          command 0: does: get in0; to slot: 0
          command 1: does: dilate 8c; from slots: 0; to slot: 1
          command 2: does: sub; from slots: 1, 0; to slot: 0
          command 3: does: put out0; from slots: 0
        pass 2: 6 commands in 2 slots, a halo of 1+1 rows, 2 images in and 1 out, 74240 cycles
          command 0: does: get in0; to slot: 0
          command 1: does: erode 8c; from slots: 0; to slot: 1
          command 2: does: sub; from slots: 0, 1; to slot: 0
          command 3: does: get in1; to slot: 1
          command 4: does: subsat; from slots: 1, 0; to slot: 0
          command 5: does: put out0; from slots: 0"#]]
    .assert_eq(&on_mppa("mppa.slots=2", TOGGLE));
}

/// `%wide` is live through the middle of 80 commands, so equal halves would move it too.
#[test]
fn a_long_list_is_cut_where_one_image_is_live() {
    let graph = "%in = input 0 : i16@0
        %wide = erode %in 56 20:u32 : i16@0
        %closed = dilate %wide 56 40:u32 : i16@0
        %both = sub %closed %wide : i16@0
        %out = erode %both 56 20:u32 : i16@0
        store 1 %out";
    let found = mapping(&*Mppa::target(&options("")), graph);
    let moved = found.passes.iter().map(|pass| (pass.inputs, pass.outputs));
    assert_eq!(Vec::from_iter(moved), [(1, 1), (1, 1)]);
}

#[test]
fn queues_make_up_for_unequal_delays() {
    expect![[r#"
        1 pass on Sigma-C, 2769280 cycles predicted at 640x480
        pass 1: 4 cores, 9 cycles a pixel, 1 image in and 1 out, 2769280 cycles
          agent 0: does: stream in
          agent 1: does: rep 3; reads: the one before
          agent 2: does: dilate 8c; reads: the one before
          agent 3: does: erode 8c; reads: 1
          agent 4: does: sub, sub, subsat; reads: 2, 1 through 4 rows, the one before
          agent 5: does: stream out; reads: the one before"#]]
    .assert_eq(&on_sigmac("", TOGGLE));
}

/// Alternate additions and exclusive ors, which no rule shortens, after `%v0`.
fn point_chain(start: &str, length: usize) -> String {
    let step = |at: usize| {
        let op = ["add", "xor"][at % 2];
        format!("%v{} = {op} %v{at} {} : i16@0\n", at + 1, 3 * at + 1)
    };
    format!(
        "{start}\n{}store 1 %v{length}",
        String::from_iter((0..length).map(step))
    )
}

#[test]
fn point_agents_merge_up_to_the_slowest_stage_or_to_save_a_launch() {
    let summaries = |settings, start| {
        let found = mapping(
            &*Sigmac::target(&options(settings)),
            &point_chain(start, 18),
        );
        Vec::from_iter(found.passes.into_iter().map(|pass| pass.layout.summary))
    };
    let (plain, eroded) = (
        "%v0 = input 0 : i16@0",
        "%in = input 0 : i16@0\n%v0 = erode %in 511 1:u32 : i16@0",
    );
    assert_eq!(summaries("", plain), ["18 cores, 1 cycle a pixel"]);
    assert_eq!(summaries("", eroded), ["3 cores, 9 cycles a pixel"]);
    assert_eq!(
        summaries("sigmac.cores=9", plain),
        ["9 cores, 2 cycles a pixel"]
    );
}

fn programs(settings: &str, graph: &str) -> Vec<String> {
    let code = emit(&*Sigmac::target(&options(settings)), &[Graph::parse(graph)]).code;
    files::programs(&code).map(str::to_owned).collect()
}

#[test]
fn no_program_has_more_agents_than_there_are_cores() {
    let graph = "%in = input 0 : i16@0
        %closed = dilate %in 511 200:u32 : i16@0
        %out = erode %closed 511 100:u32 : i16@0
        store 1 %out";
    let agents = |program: &String| program.matches(" = new ").count();
    assert_eq!(
        Vec::from_iter(programs("", graph).iter().map(agents)),
        [256, 68]
    );
}

#[test]
fn the_program_has_a_subgraph_for_each_launch() {
    let graph = "%in = input 0 : i16@0
        %peak = max %in : i32
        %low = erode %in 186 1:u32 : i16@0
        %rest = sub %in %low : i16@0
        %scaled = mul %rest 3 : i16@0
        %out = sub %scaled %peak : i16@0
        store 1 %out";
    let [program] = &programs("", graph)[..] else {
        panic!("two small subgraphs share a program");
    };
    // Digests may differ between versions of Rust.
    let is_digest = |word: &str| word.len() == 12 && u64::from_str_radix(word, 16).is_ok();
    let words = program.split(|it: char| !it.is_alphanumeric());
    let program = (words.filter(|word| is_digest(word)).enumerate())
        .fold(program.clone(), |text, (at, word)| {
            text.replace(word, &at.to_string())
        });
    expect_test::expect_file!["sigmac/expected.sc"].assert_eq(&program);
}

#[test]
fn the_searches_are_near_exhaustive_ones() {
    let machines: [(&dyn Machine, f64); 4] = [
        (&Mppa { slots: 4 }, 1.01),
        (&Mppa { slots: 3 }, 1.02),
        (&Sigmac { cores: 256 }, 1.001),
        (&Sigmac { cores: 5 }, 1.2),
    ];
    for (machine, most) in machines {
        let found = compare(machine, 8, 12, &|graph| best_cuts(machine, graph));
        assert!(found.ratio < most, "{} of {}", found.worse, found.pieces);
    }
}
