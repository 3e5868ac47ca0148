use expect_test::expect;

use super::*;

#[test]
fn a_dilation_asked_for_twice_is_computed_once() {
    let graph = Graph::parse(
        "%in = input 0 : u8@0
         %copy = cast %in : u8@0
         %a = dilate %copy 511 1:u32 : u8@0
         %b = dilate %a 511 9:u32 : u8@0
         %c = dilate %in 511 12:u32 : u8@0
         %d = sub %c %b : u8@0
         store 1 %d",
    );
    let (simple, _) = simplify(&graph, &Passes::default());
    expect![[r#"
        %0 = input 0 : u8@0
        %1 = dilate %0 511 10:u32 : u8@0
        %2 = dilate %1 511 2:u32 : u8@0
        %3 = sub %2 %1 : u8@0
        store 1 %3
    "#]]
    .assert_eq(&simple.to_string());
}
