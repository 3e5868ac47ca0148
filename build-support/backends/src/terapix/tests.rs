//! Routines run on the simulator against the interpreter, and the schedules of known graphs.

use super::target;
use crate::device::tests::exhaustive::{best_cuts, compare};
use crate::device::tests::{check, mapping, options, random_graphs};
use crate::mapping::Mapping;
use crate::tests::graphs::GRADIENT;
use crate::tests::harness::emit;

/// The test images are at most 7×5, so these machines need several tiles for them.
#[test]
fn random_graphs_run_right_on_small_machines() {
    let machines = [
        "terapix.pes=4,terapix.memory=16,terapix.gram-width=4,terapix.gram-height=3",
        "terapix.pes=6,terapix.memory=28,terapix.full-duplex=true,terapix.cuts=compute",
        "terapix.pes=5,terapix.memory=40,terapix.dma-cycles=200,terapix.cuts=none",
    ];
    for (seed, machine) in (1..).zip(machines) {
        check(&*target(&options(machine)), &random_graphs(seed, 30));
    }
}

fn mapped(settings: &str, lines: &str) -> Mapping {
    let typed = |line: &str| match line.trim() {
        line if line.starts_with('%') && !line.contains(" : ") => format!("{line} : i16@0\n"),
        line => format!("{line}\n"),
    };
    let text: String = lines.split(['\n', ';']).map(typed).collect();
    mapping(
        &*target(&options(settings)),
        &format!("%in = input 0 : i16@0\n{text}"),
    )
}

fn summaries(settings: &str, lines: &str) -> Vec<String> {
    let passes = mapped(settings, lines).passes.into_iter();
    passes.map(|pass| pass.layout.summary).collect()
}

/// PIPS's cost, but with the final copies that it leaves out.
fn cycles_per_row(lines: &str) -> usize {
    let cycles = |summary: &String| {
        summary
            .rsplit(' ')
            .nth(3)
            .unwrap()
            .parse::<usize>()
            .unwrap()
    };
    summaries("", lines).iter().map(cycles).sum()
}

const PLATE: &str = "
    %a = erode %in 56 15:u32; %dark = dilate %a 56 15:u32
    %b = dilate %in 56 8:u32; %light = erode %b 56 8:u32
    %c = threshold %dark 1 50 1:u1; %d = threshold %light 150 255 1:u1; %mask = and %c %d
    %e = erode %mask 146 4:u32; %f = dilate %e 146 4:u32
    %g = erode %f 56 4:u32; %h = dilate %g 56 4:u32
    %i = dilate %h 511 3:u32; %out = and %i %in; store 1 %out";

#[test]
fn the_published_schedules_of_pips_are_matched() {
    assert_eq!(cycles_per_row(PLATE), 993);
    assert_eq!(cycles_per_row(GRADIENT), 310);
}

#[test]
fn margins_are_on_the_sides_that_kernels_touch() {
    let one = |lines| summaries("terapix.cuts=none", lines).concat();
    assert_eq!(
        one("%a = dilate %in 48 3:u32; %b = erode %a 18 1:u32; store 1 %b"),
        "3 imagelets of 341 rows; margins top 1, right 3; 60 cycles a row"
    );
    // A measure that is deeper than every output counts too.
    let deep =
        one("%a = not %in; %b = erode %a 144 2:u32; %c = max %b : i32; store 1 %a; result %c");
    assert!(deep.contains("margins bottom 2;"), "{deep}");
}

#[test]
fn tiles_are_as_tall_as_they_can_be() {
    let imagelets =
        |settings: &str, lines: &str| summaries(settings, lines).concat()[..1].to_owned();
    assert_eq!(imagelets("", "%a = not %in; %b = log2 %a; store 1 %b"), "2");
    assert_eq!(
        imagelets("terapix.full-duplex=true", "%a = not %in; store 1 %a"),
        "4"
    );
    // Wherever the pointwise step is, it moves the image so that the last step ends in the buffer.
    for (before, after) in [(1, 3), (1, 4), (2, 3), (2, 4)] {
        let lines = format!(
            "%a = erode %in 511 {before}:u32; %b = log2 %a; %c = erode %b 511 {after}:u32; store 1 %c"
        );
        let cycles = 15 * (before + after) + 3;
        let summary = summaries("terapix.cuts=none", &lines).concat();
        assert!(summary.starts_with("3 imagelets"), "{summary}");
        assert!(
            summary.ends_with(&format!(" {cycles} cycles a row")),
            "{summary}"
        );
    }
    // While DMA is the slower, a copy back to the buffer is free.
    assert_eq!(imagelets("", "%a = erode %in 511 1:u32; store 1 %a"), "3");
}

#[test]
fn each_strategy_cuts_as_it_says() {
    let passes = |cuts: &str, lines| mapped(&format!("terapix.cuts={cuts}"), lines).passes.len();
    let chain = "%a = erode %in 511 24:u32; store 1 %a";
    assert_eq!(passes("none", chain), 1);
    // (24 · 15 / 24 − 2) / 2 = 6 cuts, so bands 4 deep.
    assert_eq!(passes("compute", chain), 6);
    // Margins of 200 leave nothing of 128 PEs.
    assert_eq!(passes("none", "%a = erode %in 56 100:u32; store 1 %a"), 3);
    // Only the search lets one component's computation hide another's transfers.
    let apart = "%other = input 1 : i16@0; %a = erode %in 146 6:u32; %b = not %other
        store 2 %a; store 3 %b";
    assert_eq!([passes("none", apart), passes("enumerate", apart)], [2, 1]);
}

#[test]
fn a_pass_has_at_most_nine_outputs_and_the_constants_that_gram_holds() {
    let sums = |count: usize| {
        let sum = |at: usize| format!("%v{at} = add %in {at}; store {at} %v{at};");
        String::from_iter((1..=count).map(sum))
    };
    let outputs = |settings, lines: &str| {
        Vec::from_iter(
            mapped(settings, lines)
                .passes
                .iter()
                .map(|pass| pass.outputs),
        )
    };
    assert_eq!(outputs("terapix.cuts=none", &sums(11)), [9, 2]);
    let small = "terapix.gram-width=3,terapix.gram-height=3";
    let two_kernels = "%a = erode %in 511 1:u32; %b = dilate %a 186 1:u32; store 1 %b";
    assert_eq!(
        [outputs("", two_kernels), outputs(small, two_kernels)],
        [vec![1], vec![1, 1]]
    );
}

#[test]
fn what_the_machine_lacks_stays_on_the_host() {
    let hexagonal = mapped("", "%a = erode %in 958 1:u32; %b = not %a; store 1 %b");
    assert_eq!(
        hexagonal.host[0].describe(),
        "erode: Terapix has no 6-connected morphology"
    );
    assert_eq!(hexagonal.passes.len(), 1);
}

#[test]
fn the_search_never_costs_more_than_the_other_strategies() {
    let graphs = random_graphs(4, 60);
    let [none, compute, enumerate] = ["none", "compute", "enumerate"].map(|cuts| {
        let settings = options(&format!("terapix.memory=96,terapix.cuts={cuts}"));
        let mappings = emit(&*target(&settings), &graphs).mappings.into_iter();
        // Plans are compared with a guess at how often loops run.
        let straight = mappings.filter(|it| it.passes.iter().all(|pass| !pass.in_loop));
        Vec::from_iter(straight.map(|it| it.cycles()))
    });
    for other in [none, compute] {
        assert!(
            enumerate
                .iter()
                .zip(&other)
                .all(|(searched, other)| searched <= other)
        );
        assert_ne!(enumerate, other);
    }
}

#[test]
fn the_search_is_near_an_exhaustive_one() {
    let machine = super::Terapix::new(options("").terapix);
    let found = compare(&machine, 8, 12, &|graph| best_cuts(&machine, graph));
    assert!(found.ratio < 1.01, "{} of {}", found.worse, found.pieces);
}
