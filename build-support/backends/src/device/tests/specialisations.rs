//! What a routine assumes of its arguments, and what it does when they are otherwise.

use super::{check, machines, mapping, options, pick_among, sweep_factor};
use crate::Target;
use crate::spoc::Spoc;
use crate::tests::cases::case;
use crate::tests::harness::{build_on_library, emit, execute, write_helpers};
use freia_graph::Graph;
use freia_graph::arbitrary::{self, Random};

fn parse(text: &str) -> Graph {
    Graph::parse(&text.replace(';', "\n"))
}

/// The headline of each specialisation.
fn specialisations(target: &dyn Target, text: &str) -> Vec<String> {
    let lines = emit(target, &[parse(text)]).schedules.remove(0).into_iter();
    let headlines = lines.filter_map(|line| Some(line.split_once(" on SPoC")?.0.to_owned()));
    headlines.collect()
}

#[test]
fn numbers_are_exact_at_and_beyond_their_guarded_range() {
    let operations = [
        "addsat %x %k",
        "subsat %k %x",
        "div %x %k",
        "div %k %x",
        "convolve 3 1 %x 1 %k 2",
    ];
    let graphs = [(0, "u8"), (1, "i16")].map(|(image, ty)| {
        operations.map(|it| parse(&format!("%k = param 0 : i32; %x = input {image} : {ty}@0; %y = {it} : {ty}@0; store {image} %y")))
    });
    let (graphs, mut random, mut cases) = (graphs.as_flattened(), Random::new(4), vec![]);
    let edges = [0, 1, 16384, 16385, 32767, 32768, 65536, i32::MAX.into()];
    for (number, graph) in graphs.iter().enumerate() {
        for scalar in edges.into_iter().flat_map(|it: i64| [it, -it - 1]) {
            let (images, _) = arbitrary::arguments(&mut random, 9, 4);
            cases.push(case(&mut random, number, graph, &images, &[scalar]));
        }
    }
    let folder = write_helpers(&*Spoc::target(&options("")), graphs);
    execute(
        &build_on_library(folder.path(), "-O0"),
        None,
        &["0"],
        &cases,
    );
}

#[test]
fn usual_numbers_take_one_operation_on_the_device() {
    let text = "%k = param 0 : i32; %x = input 1 : i16@0; %a = addsat %x %k : i16@0; %b = div %a %k : i16@0
        %c = div %k %b : i16@0; %d = convolve 3 1 %c %k 1 %k : i16@0; store 1 %d";
    let found = mapping(&*Spoc::target(&options("")), &text.replace(';', "\n"));
    assert_eq!((found.passes.len(), found.host.len()), (1, 0));
    assert_eq!(found.passes[0].layout.summary, "4 of 8 stages");
}

#[test]
fn a_connexity_that_may_be_six_runs_on_every_machine_when_it_is_not() {
    let text = "%c = param 0 : i32; %six = == %c 6 : u1; %e = select %six 958 511 : i32
        %x = input 0 : u8@0; %y = erode %x %e 2:u32 : u8@0; store 0 %y";
    for machine in machines() {
        assert_eq!(mapping(&*machine, &text.replace(';', "\n")).host, []);
    }
}

#[test]
fn a_specialisation_is_written_only_if_it_costs_less() {
    let spoc = Spoc::target(&options(""));
    let chains = |last: &str| {
        format!(
            "%a = input 1 : i16@0; %b = input 9 : i16@8; %k = param 0 : i32; %c = input 3 : i16@0
             %x = erode %b 511 1:u32 : i16@8; %y = {last} : i16@0; store 9 %x; store 1 %y"
        )
    };
    assert_eq!(
        specialisations(&*spoc, &chains("add %a %k")),
        ["1 pass", "or, for images of unlike sizes: 2 passes"]
    );
    assert_eq!(specialisations(&*spoc, &chains("add %a %c")), ["2 passes"]);
    assert_eq!(specialisations(&*spoc, &chains("addsat %a %k")).len(), 3);
}

#[test]
fn chains_of_like_and_unlike_sizes_keep_their_results() {
    let chains = "%a = input $0 : $T; %b = input $8 : $U; %k = param 0 : i32; %e = param 2 : i32
        %x = {erode %a %e 1:u32|subsat %a %k|cast %a} : $T; %y = {dilate %b 511 2:u32|div %b %k|cast %b} : $U
        %top = max {%y|%b} : i32; %z = {add %x %top|cast %x} : $T; store {$0|$2} %z; store $4 {%x|%z|%a}; store $8 %y";
    let mut random = Random::new(5);
    for machine in machines() {
        let graphs = (0..4 * sweep_factor()).map(|_| pick_among(chains, &mut random));
        check(&*machine, &Vec::from_iter(graphs));
    }
}

#[test]
fn a_copy_takes_no_pass() {
    let spoc = Spoc::target(&options(""));
    let passes = |stores: &str| {
        let text =
            format!("%x = input 1 : i16@0; %y = not %x : i16@0; %z = cast %x : u8@0; {stores}");
        let mapping = mapping(&*spoc, &text.replace(';', "\n"));
        (
            mapping.passes.len(),
            mapping.estimate(&[], &|_| None).host.len(),
        )
    };
    assert_eq!(passes("store 3 %x; store 2 %z"), (0, 1));
    assert_eq!(passes("store 3 %y; store 5 %y; store 7 %y"), (1, 1));
    // The other side of the pipeline is free.
    assert_eq!(passes("store 3 %y; store 5 %x"), (1, 0));
}
