//! The interpreter is the oracle: whatever is simplified must still compute the same.

mod counted;
mod rules;

use super::passes::NAMES;
use super::*;
use crate::Freia;
use crate::arbitrary::{self, Random};
use crate::filetest::{self, Transformed, effect, small_arguments};
use crate::span::Span;

/// Reads statements that are separated by `;` or line breaks. A node without a type has the type
/// `image`. The last node is stored, or is the result.
fn parse(text: &str, image: &str) -> Graph {
    let complete = |line: &str| match line.contains(" = ") && !line.contains(" : ") {
        true => format!("{line} : {image}\n"),
        false => format!("{line}\n"),
    };
    let mut lines: String = text.split([';', '\n']).map(complete).collect();
    let last = lines.trim_end().lines().last().unwrap();
    if let Some((name, definition)) = last.split_once(" = ") {
        lines += &match definition.rsplit(" : ").next().unwrap().trim() {
            "u8@0" => format!("store 4 {name}"),
            "i16@0" => format!("store 5 {name}"),
            _ => format!("result {name}"),
        };
    }
    Graph::parse(&lines)
}

fn assert_agree(written: &Graph, simple: &Graph, random: &mut Random) {
    simple.verify().unwrap();
    let same = (0..2).all(|_| {
        let (images, scalars) = small_arguments(random);
        effect(written, &images, &scalars) == effect(simple, &images, &scalars)
    });
    assert!(same, "the meaning of\n{written}\nis not that of\n{simple}");
}

fn simplified(graph: &Graph) -> Graph {
    simplify(graph, &Passes::default()).0
}

fn random_graphs(count: u64) -> impl Iterator<Item = (Graph, Random)> {
    (0..count).map(Random::new).map(|mut random| {
        let size = 2 + random.below(24);
        (arbitrary::graph(&mut random, size), random)
    })
}

/// Each expectation is the simplified graph, its count of operations, and the rules that fired.
#[test]
fn filetests() {
    filetest::run("filetests/simplify", |test| {
        let (simple, rewrites) = simplify(&test.graph, &Passes::default());
        let [before, after] = [&test.graph, &simple].map(operation_count);
        let fired = Vec::from_iter(rewrites.iter().map(|(name, n)| format!("{name} {n}")));
        Transformed {
            text: format!("{simple}{before} to {after}: {}", fired.join(", ")),
            graph: Some(simple),
        }
    });
}

#[test]
fn random_graphs_keep_their_meaning_and_settle() {
    for (written, mut random) in random_graphs(600) {
        let simple = simplified(&written);
        assert_agree(&written, &simple, &mut random);
        let (again, rewrites) = simplify(&simple, &Passes::default());
        assert_eq!(rewrites, Rewrites::default(), "on\n{simple}");
        assert_eq!(again.to_string(), simple.to_string());
    }
}

#[test]
fn no_graph_gains_operations() {
    // What repeats at run time counts once, so the count is a cost only without such repetition.
    let repeats = |graph: &Graph, id| match graph[id].op {
        Op::Freia(Freia::Morph(_)) => graph.as_constant(graph[id].args[2]).is_none(),
        op => matches!(op, Op::Loop(_)),
    };
    for (written, _) in random_graphs(600) {
        let written = written.rebuild(Graph::keep);
        if !written.ids().any(|id| repeats(&written, id)) {
            let [before, after] = [&written, &simplified(&written)].map(operation_count);
            assert!(after <= before, "{before} became {after}:\n{written}");
        }
    }
}

#[test]
fn any_passes_can_be_switched_off() {
    for (written, mut random) in random_graphs(200) {
        let off: Vec<_> = NAMES.into_iter().filter(|_| random.one_in(2)).collect();
        let passes = Passes::without(off.iter().map(|(name, _)| name)).unwrap();
        let (simple, rewrites) = simplify(&written, &passes);
        assert_agree(&written, &simple, &mut random);
        for (name, pass) in entries() {
            let fired = rewrites.0.contains_key(name);
            assert!(passes.has(pass) || !fired, "{name} fired without {off:?}");
        }
    }
}

#[test]
fn an_unknown_pass_lists_the_known_ones() {
    let message = Passes::without(["loops", "fusion"]).unwrap_err();
    assert!(message.starts_with("unknown pass `fusion`; the passes are algebra, constants,"));
}

#[test]
fn operations_remember_their_calls() {
    let mut calls = (0..).map(|start| {
        Some(Span {
            start,
            end: start + 1,
        })
    });
    let text = "%x = input 0; %a = log2 %x; %b = add %a 1; %c = add %b 2";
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

fn rule_table() -> impl Iterator<Item = &'static Rule> {
    super::rules::MAIN_RULES
        .iter()
        .chain(super::rules::LATE_RULES)
}

/// Every name that can be switched off, with its pass.
fn entries() -> impl Iterator<Item = (&'static str, SimplifyPass)> {
    let transforms = TRANSFORMS.iter().map(|it| (it.name, it.pass));
    let rules = rule_table().map(|rule| (rule.name, rule.pass));
    rules
        .chain(transforms)
        .chain([("duplicate", SimplifyPass::Duplicates)])
}
