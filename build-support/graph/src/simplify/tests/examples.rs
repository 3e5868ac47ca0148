//! What becomes of typical programs.

use expect_test::{Expect, expect};

use super::*;
use crate::span::Span;

fn check(text: &str, expected: Expect) {
    let written = parse(text, "u8@0");
    let (simple, rewrites) = simplify(&written, &Passes::default());
    let [before, after] = [&written, &simple].map(operation_count);
    let fired: Vec<_> = rewrites
        .iter()
        .map(|(name, n)| format!("{name} {n}"))
        .collect();
    let fired = fired.join(", ");
    expected.assert_eq(&format!("{simple}{before} to {after}: {fired}\n"));
}

#[test]
fn a_dilation_and_a_gradient_share_their_steps() {
    check(
        "%in = input 0; %least = min %in : i32; %volume = vol %in : i32
         %bright = dilate %in 511 10:u32
         %high = dilate %in 511 10:u32; %low = erode %in 511 10:u32; %edges = sub %high %low
         store 1 %bright; store 2 %edges; result %least; result %volume",
        expect![[r#"
            %0 = input 0 : u8@0
            %1 = min %0 : i32
            %2 = vol %0 : i32
            %3 = dilate %0 511 10:u32 : u8@0
            %4 = erode %0 511 10:u32 : u8@0
            %5 = sub %3 %4 : u8@0
            store 1 %3
            store 2 %5
            result %1
            result %2
            33 to 23: duplicate 1
        "#]],
    );
}

#[test]
fn steps_through_copies_merge_and_longer_ones_continue_from_them() {
    check(
        "%in = input 0; %long = erode %in 56 5:u32
         %a = erode %in 56 1:u32; %b = cast %a; %c = erode %b 56 1:u32; %d = cast %c
         %e = erode %d 56 1:u32; %f = sub %e %long",
        expect![[r#"
            %0 = input 0 : u8@0
            %1 = erode %0 56 3:u32 : u8@0
            %2 = erode %1 56 2:u32 : u8@0
            %3 = sub %1 %2 : u8@0
            store 4 %3
            11 to 6: copy 2, merged-steps 2, shared-steps 1
        "#]],
    );
}

#[test]
fn a_larger_opening_absorbs_a_smaller() {
    check(
        "%in = input 0; %a = erode %in 958 2:u32; %b = dilate %a 958 2:u32
         %c = erode %b 958 3:u32; %d = dilate %c 958 3:u32; %e = inf %d %in",
        expect![[r#"
            %0 = input 0 : u8@0
            %1 = erode %0 958 3:u32 : u8@0
            %2 = dilate %1 958 3:u32 : u8@0
            store 4 %2
            11 to 6: merged-steps 1, ordered-operands 1, repeated-filter 1
        "#]],
    );
}

#[test]
fn an_accumulator_starts_with_its_first_term() {
    check(
        "%x = input 0; %y = input 2; %zero = fill 0; %a = sup %zero %x; %b = sup %a %y
         %wide = cast %b : i16@0; %c = addsat %wide 300 : i16@0; %d = subsat %c 44 : i16@0
         %e = threshold %d 1 1000 0:u1 : i16@0",
        expect![[r#"
            %0 = input 0 : u8@0
            %1 = input 2 : u8@0
            %2 = sup %0 %1 : u8@0
            %3 = cast %2 : i16@0
            %4 = add %3 256 : i16@0
            store 5 %4
            7 to 3: flat-operand 1, merged-constants 1, needless-threshold 1, no-saturation 2, ordered-operands 1
        "#]],
    );
}

#[test]
fn a_counted_loop_becomes_one_morphology() {
    check(
        "%in = input 0; %n = param 0 : i32; %enter = < 0 %n : u1
         %i = carried 0 1 : i32; %a = carried 0 2; %kept = carried 0 3; %unused = carried 0 4
         %b = erode %a 511 1:u32; %c = add %unused %b; %j = + %i 1 : i32; %go = < %j %n : u1
         %l = loop 0 %enter 0 %in %in %in %go %j %b %kept %c : loop
         %eroded = exit 2 %l; %same = exit 3 %l; %d = sub %same %eroded",
        expect![[r#"
            %0 = input 0 : u8@0
            %1 = param 0 : i32
            %2 = < 0 %1 : u1
            %3 = convert %1 : u32
            %4 = select %2 %3 0:u32 : u32
            %5 = erode %0 511 %4 : u8@0
            %6 = sub %0 %5 : u8@0
            store 4 %6
            3 to 2: counted-loop 1, dead-slot 2, invariant-slot 2
        "#]],
    );
}

#[test]
fn a_counter_that_may_never_pass_its_bound_keeps_a_loop_of_rusts() {
    for (test, is_counted) in [
        ("%go = < %j %n : u1", true),
        ("%past = < %n %j : u1; %go = == %past 0:u1 : u1", false),
    ] {
        let text = format!(
            "%in = input 0; %n = param 0 : u8; %i = carried 0 1 : u8; %a = carried 0 2
             %b = erode %a 511 1:u32; %j = + %i 1:u8 : u8; {test}
             %l = loop 0 1:u1 0:u8 %in %go %j %b : loop; %eroded = exit 2 %l; store 2 %eroded"
        );
        let mut graph = parse(&text, "u8@0");
        graph.keeps_endless_loops = true;
        let (_, rewrites) = simplify(&graph, &Passes::default());
        assert_eq!(rewrites.0.contains_key("counted-loop"), is_counted);
    }
}

#[test]
fn a_measure_and_its_position_are_one_call() {
    let text = "%x = input 0; %a = min %x : i32; %b = min_at %x : u64; %c = max %x : i32
                store 0 %x; store 2 %x; result %a; result %b; result %c";
    check(
        text,
        expect![[r#"
        %0 = input 0 : u8@0
        %1 = min %0 : i32
        %2 = min_at %0 : u64
        %3 = max %0 : i32
        store 2 %0
        result %1
        result %2
        result %3
        4 to 3: unchanged-image 1
    "#]],
    );
}

#[test]
fn operations_remember_their_calls() {
    let mut calls = (0..).map(|start| {
        Some(Span {
            start,
            end: start + 1,
        })
    });
    let text = "%x = input 0; %a = not %x; %b = add %a 1; %c = add %b 2";
    let written = parse(text, "u8@0").rebuild(|graph, mut node| {
        node.origin = node.op.is_image_work().then(|| calls.next()?).flatten();
        graph.keep(node)
    });
    let simple = simplified(&written);
    let starts = simple.ids().filter_map(|id| Some(simple[id].origin?.start));
    assert_eq!(starts.collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let link = "%x = erode %x 511 1:u32; %x = cast %x; %x = add %x 1; %x = sub %x 1;";
    let written = parse(&format!("%x = input 0; {}", link.repeat(1250)), "u8@0");
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    let simple = thread.spawn(move || simplified(&written)).unwrap();
    assert_eq!(image_work(&simple.join().unwrap()), 1);
}
