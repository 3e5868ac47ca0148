//! Unrolled loops, in every form that is recognised and in some that must not be.

use super::{check, machines, mapping, options, pick_among, sweep_factor};
use crate::mapping::Mapping;
use crate::spoc::Spoc;
use freia_graph::Graph;
use freia_graph::arbitrary::Random;

/// Pixels of 0 and 1 often give a first step that keeps the volume without having settled. The element
/// 32 lacks its centre. `$0` and `$2` are images of the type `$T`.
const CONVERGING: &str = "
    %p = param 0 : i32; %any = param 2 : i32; %c = < %p 99 : u1
    %centred = | %any 16 : i32; %chosen = select %c {511|186|958|32} 48 : i32
    %a = input $0 : $T; %b = input $2 : $T; %bits = + 0 {1|1|-1} : i32
    %marker = {and %a %bits|and %a %bits|threshold %a 0 3 1:u1} : $T; %mask = {and %b %bits|threshold %b 1 200 1:u1} : $T
    %start = vol %marker : i32; %enters = < 3 %start : u1
    %x = carried 0 1 : $T; %before = carried 0 2 : i32; %n = carried 0 3 : i32; %n1 = + %n 1 : i32
    %e = + {511|56|%centred|%chosen|%chosen} 0 : i32; %steps = + {1|1|2}:u32 0:u32 : u32
    %up = dilate %x %e %steps : $T; %down = erode %x %e %steps : $T
    %next = {inf %up %mask|sup %down %mask|inf %up %mask|sup %mask %down|cast %up} : $T; %after = vol %next : i32; %change = sad %next %x : u32
    %same = == {%before %after|%before %after|%change 0:u32} : u1; %differs = == %same 0:u1 : u1
    %within = < %n1 {2|3|6|%after} : u1; %again = {& %differs 1:u1|& %differs 1:u1|select %differs %within 0:u1} : u1
    %loop = loop 0 {1:u1|1:u1|%enters} %marker {%start|%start|0} 0 %a %again %next %after %n1 %x : loop
    %end = exit 1 %loop : $T; %last = exit 2 %loop : i32; %count = exit 3 %loop : i32; %previous = exit 4 %loop : $T
    %out = {cast %end|cast %end|not %end|add %end %previous} : $T
    store {$0|$2|$4} %out; result %last; result {0|%count}";

const COUNTED: &str = "
    %p = param 0 : i32; %e = param 2 : i32; %w = param 6 : i32; %any = param 1 : i32; %trips = & %any 15 : i32
    %a = input $0 : $T; %b = input $2 : $T; %enters = < 0 %trips : u1
    %n = carried 0 1 : i32; %x = carried 0 2 : $T; %y = carried 0 3 : $T
    %n1 = + %n 1 : i32; %again = < %n1 %trips : u1
    %one = {erode %x 511 1:u32|dilate %x %e 2:u32|convolve 3 1 %x 1 2 %w|addsat %x %n|div %x %p|not %x} : $T
    %two = {inf %one %b|or %b %one|sup %one %p|and %one 250|mul %one 3|dilate %one 48 1:u32|add %one %b|inf %one %y} : $T
    %y1 = {subsat %y 3|erode %y 18 1:u32|xor %y %n} : $T
    %loop = loop 0 {%enters|%enters|1:u1} 0 %a {%a|%b} %again %n1 %two {%y1|%y|%x} : loop
    %count = exit 1 %loop : i32; %end = exit 2 %loop : $T; %other = exit 3 %loop : $T
    store {$0|$2|$4} %end; {result %count|store $6 %other}";

#[test]
fn unrolled_loops_keep_their_results() {
    let mut random = Random::new(3);
    for machine in machines() {
        let graph = |number: usize| pick_among([CONVERGING, COUNTED][number % 2], &mut random);
        let graphs: Vec<Graph> = (0..10 * sweep_factor()).map(graph).collect();
        check(&*machine, &graphs);
    }
}

fn on_spoc(text: &str) -> Mapping {
    mapping(&*Spoc::target(&options("")), &text.replace(';', "\n"))
}

/// The passes in the code, and those that run on a small image if loops have so many iterations.
fn passes(text: &str, iterations: u64) -> (usize, u64) {
    let mut mapping = on_spoc(text);
    mapping.frame = (64, 48);
    let mut scalars = [Some(iterations.into()); 8];
    // This one is a structuring element. One without its centre would take the general plan.
    scalars[2] = Some(511);
    let estimate = mapping.estimate(&scalars, &|_| Some(iterations));
    (mapping.passes.len(), estimate.work.passes)
}

#[test]
fn the_pass_before_a_loop_takes_the_steps_that_it_has_room_for() {
    let rebuilt = "%in = input 1 : i16@0; %small = erode %in 511 3:u32 : i16@0
        %out = dilate_to %small %in 511 : i16@0; store 3 %out";
    assert_eq!([5, 6, 13].map(|steps| passes(rebuilt, steps).1), [1, 2, 2]);
    let by_hand = "%marker = input 1 : i16@0; %mask = input 3 : i16@0; %e = param 2 : i32; %v = vol %marker : i32
        %x = carried 0 1 : i16@0; %before = carried 0 2 : i32; %n = carried 0 3 : i32; %n1 = + %n 1 : i32
        %grown = dilate %x %e 1:u32 : i16@0; %next = inf %grown %mask : i16@0; %after = vol %next : i32
        %same = == %before %after : u1; %again = == %same 0:u1 : u1
        %loop = loop 0 1:u1 %marker %v 0 %again %next %after %n1 : loop
        %end = exit 1 %loop : i16@0; %count = exit 3 %loop : i32; store 1 %end; result %count";
    // The first stage measures the marker.
    assert_eq!([7, 8, 55].map(|steps| passes(by_hand, steps).1), [1, 2, 7]);
}

#[test]
fn a_counted_loop_starts_from_its_inputs_and_takes_several_iterations_a_pass() {
    let with_bound = |bound: &str| {
        format!(
            "%in = input 1 : i16@0; %mask = input 3 : i16@0; %trips = param 0 : i32; %enters = < 0 %trips : u1
             %n = carried 0 1 : i32; %x = carried 0 2 : i16@0; %n1 = + %n 1 : i32; %again = < %n1 %trips : u1
             %grown = dilate %x 511 1:u32 : i16@0; %next = {bound} %grown %mask : i16@0
             %loop = loop 0 %enters 0 %in %again %n1 %next : loop; %end = exit 2 %loop : i16@0; store 5 %end"
        )
    };
    assert_eq!(passes(&with_bound("inf"), 20), (1, 3));
    // A sum with an image cannot be switched off.
    assert_eq!(passes(&with_bound("add"), 20), (1, 20));
    let sized =
        "%in = input 1 : i16@0; %n = param 4 : u32; %out = erode %in 511 %n : i16@0; store 3 %out";
    assert_eq!(
        [0, 8, 9].map(|steps| passes(sized, steps)),
        [(1, 0), (1, 1), (1, 2)]
    );
}

#[test]
fn a_loop_with_a_limit_fills_the_pipeline_and_needs_no_pass_before_it() {
    let limited = "%marker = input 1 : i16@0; %mask = input 3 : i16@0
        %x = carried 0 1 : i16@0; %before = carried 0 2 : i32; %n = carried 0 3 : i32; %n1 = + %n 1 : i32
        %grown = dilate %x 511 1:u32 : i16@0; %next = inf %grown %mask : i16@0; %after = vol %next : i32
        %same = == %before %after : u1; %within = < %n1 100 : u1; %again = select %same 0:u1 %within : u1
        %loop = loop 0 1:u1 %marker 0 0 %again %next %after %n1 : loop; %end = exit 1 %loop : i16@0; store 1 %end";
    assert_eq!(passes(limited, 20), (1, 3));
}

#[test]
fn the_volume_of_binary_images_cannot_wrap() {
    let measures = |binarize: u8| {
        let text = format!(
            "%in = input 1 : i16@0; %mask = threshold %in 9 32767 {binarize}:u1 : i16@0
             %small = erode %mask 511 3:u32 : i16@0; %out = dilate_to %small %mask 511 : i16@0; store 3 %out"
        );
        on_spoc(&text).lines().concat().contains("max of side")
    };
    assert_eq!([0, 1].map(measures), [true, false]);
}
