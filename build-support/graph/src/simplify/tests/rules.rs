//! A property test for each rule, on random instances of the shape that it looks for. The shapes
//! are wider than the rules, so they also try the cases that a rule has to leave alone.

use super::*;
use crate::element::HEX;

/// Images of assorted ranges, and scalars known only at run time.
const OPERANDS: &str = "
    %p = param 0 : i32; %e = param 2 : i32; %n = param 4 : u32; %c = < %p 99 : u1
    %grid = select %c 511 {186|958|16|48} : i32
    %i = input $0; %x = {xor %i 5|xor %i 5|and %i $k|sup %i $k|inf %i $k|threshold %i $k $k $b}
    %j = input $2; %y = {xor %j 9|xor %j 9|and %j $k|sup %j $k|inf %j $k|fill $k};";

/// `{a|b}` is either. `$k`, `$e`, `$n`, `$b`, `$p` and `$f` are any constant, element, count, truth
/// value, pointwise operation and morphology. Capitals keep one value throughout, with `$M` the
/// mirror of `$E`, `$G` the dual of `$F`, `$T` the images' type and `$O` that of the other depth.
#[rustfmt::skip]
const SHAPES: &[(&str, &str)] = &[
    ("copy", "%a = cast %x : {$T|$O}"),
    ("cast-round-trip", "%a = cast %x : $O; %b = cast %a"),
    ("constant-image", "%a = fill $k; %b = {not %a|log2 %a|$p %a $k|$p $k %a|threshold %a $k $k $b|cast %a : $O}"),
    ("flat-neighbourhood", "%a = fill {$k|%p}; %b = {$f %a $e $n|$f %a %grid %n|$f %a %e $n|median %a 257}"),
    ("flat-neighbourhood", "%a = fill {$k|%p}; %b = convolve 3 1 %a {1|$k} {2|0|$k} {0|-1|$k}"),
    ("flat-measure", "%a = fill {$k|0|%p}; %b = {min %a : i32|max %a : i32|vol %a : i32|max_at %a : u64|sad %a %x : u32}"),
    ("flat-operand", "%a = fill {$k|%p}; %b = $p {%a %x|%x %a|%a %a|%a $k}"),
    ("neutral-constant", "%a = $p %x {0|1|-1|255|256|257|65536|32767|-32768|$k}"),
    ("absorbing-constant", "%a = $p %x {0|-1|255|256|65536|32767|-32768|$k}"),
    ("same-operands", "%a = {$p %x %x|$p %x %x|sad %x %x : u32|$p %x %y}"),
    ("double-not", "%a = not %x; %b = not %a"),
    ("absorption", "%a = {inf|sup|and|or} {%x %y|%x $K|%y %x}; %b = {inf|sup|and|or} {%a %x|%y %a|%a $K}"),
    ("cancellation", "%a = {add|sub|xor|addsat} {%x %y|%x $K|$K %x}; %b = {add|sub|xor|subsat} {%a %x|%a %y|%x %a|%y %a|%a $K|$K %a}"),
    ("merged-constants", "%a = {$P|$P|add|subsat} %x $k; %b = {$P|$P|sub|addsat} %a $k"),
    ("merged-scalars", "%q = param 1 : i32; %a = {$P|$P|add|sub} %x {%p|$k}; %b = {$P|$P|sub|add} %a {%q|%p|$k}"),
    ("like-terms", "%a = {add %x $k|sub $k %x|mul %x 2|mul %x -1|mul %x $k|not %x|add %x %x|sub %x %y}; %b = {add|sub|mul} {%a %x|%x %a|%a %a|$k %a|%a -1}"),
    ("negative-constant", "%q = - 0 %p : i32; %a = {add|sub|addsat|subsat} {%x -5|%x $k|%x %q|-5 %x}"),
    ("merged-thresholds", "%a = threshold %x {$k|0} $k $b; %b = threshold %a {$k|0} {$k|32767} $b"),
    ("trivial-element", "%a = {$f %x $Z $n|$f %x $Z %n|$f %x $e 0:u32|median %x 0|median %x 16|median %x 8}"),
    ("merged-steps", "%a = $F %x $E $n; %b = {$F|$F|$G} %a {$E|$E|$e} {$n|$n|%n}"),
    ("repeated-filter", "%a = $F %x $E {$N|$n}; %b = $G %a {$M|$M|$E} $N; %d = $F %b {$E|$E|$M} {$N|$n}"),
    ("repeated-filter", "%a = $F %x %grid %n; %b = $G %a %grid {%n|%n|$n}; %d = $F %b %grid %n"),
    ("settled-reconstruction", "%a = {$f_to %x %y 511|inf %x %y|sup %x %y|$f %y $e $n}; %b = $f_to %a %y {511|511|958}"),
    ("decided-value", "%a = {$p %x %y|$p %x $k|threshold %x $k $k $b|replace %x %y $k|$f %x $e $n}"),
    ("decided-value", "%a = max %x : i32; %b = < %a $k : u1"),
    ("needless-threshold", "%a = threshold %x {0|1|2|-32768|$k|%p} {255|32767|$k} $b"),
    ("needless-replace", "%a = fill $K; %b = replace {%a|%y} %x {$K|$k}"),
    ("ordered-operands", "%a = {inf|sup|absdiff|subsat} {%x %y|%x $k|$k %x}"),
    ("ordered-operands", "%a = {$f %x $e $n|$p %x %y|$p %x $k|$f_to %y %x 186}; %b = {inf|sup|absdiff|subsat} {%a %x|%x %a}"),
    ("ordered-operands", "%a = $F %x $E $N; %b = $G %a {$M|$E} {$N|$N|$n}; %d = {inf|sup|absdiff|subsat} {%b %x|%x %b|%a %b}"),
    ("needless-mask", "%a = and %x {127|255|511|383|-1|$k}"),
    ("self-division", "%a = div %x %x"),
    ("no-saturation", "%a = {addsat|subsat} {%x %y|%x $k|$k %x}"),
    ("constant-right", "%a = $p {$k|%p} %x"),
    ("wrapped-constant", "%a = {$p %x|fill} {$k|300|-70000|65536}"),
    ("complement", "%a = {xor|sub} {%x -1|%x 255|-1 %x|255 %x|65535 %x}"),
    ("threshold-bounds", "%a = threshold %x {$k|-1|-40000|%p} {$k|256|40000} $b"),
    ("trimmed-kernel", "%a = convolve 3 3 %x 0 {0|0|$k} 0 {0|-1} {0|3|$k|%p} {0|0|%p} {0|0|0|2} 0 0"),
    ("duality", "%a = not %x; %b = not %y; %d = {$f %a $e $n|$f %a %e %n|$p %a %b|$p %a %y}; %g = not %d"),
    ("composed-elements", "%a = $F %x $L $N; %b = $F %a $L {$N|$N|$n}"),
    ("united-elements", "%a = $F %x $e {1:u32|$n}; %b = {$F %x|$F %x|$f %y} $e {1:u32|$n}; %d = {inf|sup} {%a %b|%x %a|%a %y}"),
    ("factored-morphology", "%a = $F %x $E $N; %b = $F %y {$E|$E|$e} {$N|$N|$n}; %d = {inf|sup} %a %b"),
    ("measure-at-source", "%a = {$f %x $e $n|$f %x %grid %n|cast %x : $O}; %b = {min %a : i32|max %a : i32|vol %a : i32|min_at %a : u64}"),
    ("sum-of-differences", "%a = absdiff %x {%y|$k}; %b = vol %a : i32"),
    ("duplicate", "%a = $P %x %y; %b = $P {%x %y|%y %x}; %d = xor %a %b"),
    ("shared-steps", "%a = $F %x $E $n; %b = $F {%a|%x} $E $n; %d = $F %x {$E|$e} $n; %g = add %a %b; %h = sub %g %d"),
    ("unchanged-image", "store $0 {%i|%j}; store $2 {%i|%j}"),
    ("zero-trip-loop", "$LOOP"),
    ("single-trip-loop", "$LOOP"),
    ("invariant-slot", "$LOOP"),
    ("invariant-exit", "$LOOP"),
    ("duplicate-slot", "$LOOP"),
    ("dead-slot", "$LOOP"),
    ("duplicate-loop", "
        %u = carried 0 1 : $T; %u1 = $F %u $E 1:u32; %a = vol %u : i32; %b = vol %u1 : i32; %go = < %a %b : u1
        %v = carried 1 1 : $T; %v1 = $F %v {$E|$E|$e} 1:u32; %d = vol %v : i32; %g = vol %v1 : i32; %on = < {%d %g|%d %g|%g %d} : u1
        %l = loop 0 1:u1 %x %go %u1 : loop; %m = loop 1 {1:u1|1:u1|%c} {%x|%x|%y} %on %v1 : loop
        %r = exit 1 %l; %s = exit 1 %m; %t = add %r %s"),
    ("counted-loop", "$LOOP"),
    ("checked-volume", "
        %k = carried 0 1 : i32; %u = carried 0 2 : $T; %over = carried 0 3 : u1; %k1 = + %k 1 : i32
        %step = $F %u {511|186|$e} 1:u32; %u1 = {inf|sup} %step {%y|%y|%u}; %sum = reduce.sum {%u|%u1|%step} : i64
        %narrow = convert %sum : {i32|i32|u8}; %wide = convert %narrow : i64; %fits = == %sum %wide : u1
        %wrong = == %fits 0:u1 : u1; %over1 = | %over {%wrong|%wrong|%c} : u1; %exact = == %over1 0:u1 : u1
        %again = < %k1 3 : u1; %go = & %again %exact : u1
        %l = loop 0 {1:u1|%c} 0 %x {0:u1|%c} %go %k1 %u1 %over1 : loop
        %flag = exit 3 %l : u1; result %flag; %a = exit 2 %l"),
];

const LOOP: &str = "
    %k = carried 0 1 : i32; %u = carried 0 2 : $T; %v = carried 0 3 : $T
    %k1 = + %k 1 : i32; %trips = & %p 3 : i32; %enter = < 0 %trips : u1; %again = < %k1 %trips : u1
    %u1 = {$f %u $e 1:u32|$f %u $e 2:u32|$p %u %v}; %v1 = $p %v {%u|%y}
    %l = loop 0 {0:u1|1:u1|1:u1|%enter|%enter} 0 %x {%x|%y} {0:u1|%again|%again} %k1 {%u1|%u1|%v} {%v1|%u1|%v|%y|%u} : loop
    %count = exit 1 %l : i32; %a = exit 2 %l; %b = exit 3 %l
    result {%count|0}; %d = sub %a {%b|%y}";

fn mirror(element: i128) -> i128 {
    let bit = |from: u8, to: u8| (element >> from & 1) << to;
    let pairs: &[_] = match element & HEX {
        0 => &[(0, 8), (1, 7), (2, 6), (3, 5), (4, 4)],
        _ => &[(1, 8), (2, 7), (3, 5), (4, 4), (9, 9)],
    };
    let swapped = pairs.iter().map(|&(a, b)| bit(a, b) | bit(b, a));
    swapped.fold(0, |all, bits| all | bits)
}

fn instance(shape: &str, random: &mut Random) -> Graph {
    const POINTS: [&str; 12] = [
        "add", "sub", "mul", "div", "addsat", "subsat", "absdiff", "inf", "sup", "and", "or", "xor",
    ];
    const MORPHS: [&str; 2] = ["erode", "dilate"];
    const TYPES: [&str; 2] = ["u8@0", "i16@0"];
    /// Lines and half lines, with and without a centre.
    const LINES: [i128; 12] = [56, 146, 48, 24, 18, 144, 40, 32, 8, 17, 272, 80];

    let mut text = format!("{OPERANDS}{shape}").replace("$LOOP", LOOP);
    while let (Some(open), Some(close)) = (text.find('{'), text.find('}')) {
        let choices: Vec<&str> = text[open + 1..close].split('|').collect();
        let choice = random.pick(&choices).to_owned();
        text.replace_range(open..=close, &choice);
    }
    let (depth, morph, point) = (random.below(2), random.below(2), random.pick(&POINTS));
    let (constant, element, steps) = (random.constant(), random.element(), random.steps());
    while let Some(at) = text.find('$') {
        let value = match text.as_bytes()[at + 1] {
            b'0' => depth.to_string(),
            b'2' => (depth + 2).to_string(),
            b'T' => TYPES[depth].into(),
            b'O' => TYPES[1 - depth].into(),
            b'k' => random.constant().to_string(),
            b'K' => constant.to_string(),
            b'e' => random.element().to_string(),
            b'E' => element.to_string(),
            b'M' => mirror(element).to_string(),
            b'L' => random.pick(&LINES).to_string(),
            b'Z' => random.pick(&[0, 16, HEX, HEX | 16]).to_string(),
            b'n' => format!("{}:u32", random.steps()),
            b'N' => format!("{steps}:u32"),
            b'b' => format!("{}:u1", random.below(2)),
            b'p' => random.pick(&POINTS).into(),
            b'P' => point.into(),
            b'f' => random.pick(&MORPHS).into(),
            b'F' => MORPHS[morph].into(),
            b'G' => MORPHS[1 - morph].into(),
            other => panic!("`${}` means nothing", other as char),
        };
        text.replace_range(at..at + 2, &value);
    }
    parse(&text, TYPES[depth]).rebuild(Graph::keep)
}

/// Applies one entry and nothing else, and says whether it fired.
fn apply_alone(name: &str, graph: &mut Graph) -> bool {
    if let Some(transform) = TRANSFORMS.iter().find(|it| it.name == name) {
        return (transform.apply)(graph) > 0;
    }
    let rule: Vec<&Rule> = rule_table().filter(|rule| rule.name == name).collect();
    let mut rewrites = Rewrites::default();
    *graph = rewriter::sweep(graph, &rule, name == "duplicate", &mut rewrites);
    rewrites.0.contains_key(name)
}

#[test]
fn every_rule_has_a_shape() {
    for (name, _) in entries() {
        assert!(SHAPES.iter().any(|shape| shape.0 == name), "{name}");
    }
}

#[test]
fn each_rule_fires_and_keeps_the_meaning() {
    for (seed, (name, shape)) in (0..).zip(SHAPES) {
        let mut random = Random::new(seed);
        let mut fired = 0;
        for round in 0..200 {
            let written = instance(shape, &mut random);
            let mut alone = written.clone();
            if apply_alone(name, &mut alone) {
                fired += 1;
                assert_agree(&written, &alone, &mut random);
            }
            if round % 4 == 0 {
                assert_agree(&written, &simplified(&written), &mut random);
            }
        }
        assert!(fired >= 5, "{name} fired only {fired} times on {shape}");
    }
}
