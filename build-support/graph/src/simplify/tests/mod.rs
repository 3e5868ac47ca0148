//! The interpreter is the oracle: whatever is simplified must still compute the same.

mod counted;
mod examples;
mod rules;
mod traps;

use super::passes::NAMES;
use super::*;
use crate::Freia;
use crate::arbitrary::{self, Random};
use crate::eval::Image;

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

/// What all the images hold after a run, and the results.
fn effect(graph: &Graph, images: &[Image], scalars: &[i64]) -> (Vec<Image>, Vec<i128>) {
    let outcome = graph.evaluate(images, scalars);
    let mut images = images.to_vec();
    for (number, image) in outcome.stores {
        images[number] = image;
    }
    (images, outcome.results)
}

/// Small images, so that most pixels are at a border.
fn agree(a: &Graph, b: &Graph, random: &mut Random) -> bool {
    let (width, height) = (1 + random.below(6), 1 + random.below(5));
    let (images, scalars) = arbitrary::arguments(random, width, height);
    effect(a, &images, &scalars) == effect(b, &images, &scalars)
}

fn assert_agree(written: &Graph, simple: &Graph, random: &mut Random) {
    simple.verify().unwrap();
    let same = (0..2).all(|_| agree(written, simple, random));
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

fn book() -> impl Iterator<Item = &'static Rule> {
    super::rules::ALWAYS
        .iter()
        .chain(super::rules::ONCE_SETTLED)
}

/// Every name that can be switched off, with its pass.
fn entries() -> impl Iterator<Item = (&'static str, Pass)> {
    let transforms = TRANSFORMS.iter().map(|it| (it.name, it.pass));
    let rules = book().map(|rule| (rule.name, rule.pass));
    rules
        .chain(transforms)
        .chain([("duplicate", Pass::Duplicates)])
}
