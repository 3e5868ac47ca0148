//! A version's interface in the user's own names.

use super::spelling::Spelling;
use crate::graph::{Arith, Graph, Id, Op};
use crate::ir::Program;
use crate::region::Version;
use crate::region::place::{Place, Root, Value};

#[derive(Default)]
pub(crate) struct Interface {
    /// The helper's image parameters, by number.
    pub images: Vec<String>,
    /// The helper's scalar parameters, by number.
    pub scalars: Vec<String>,
    /// The variables and objects that get new values.
    pub outputs: Vec<String>,
    pub guards: Vec<String>,
}

pub(crate) fn describe(program: &Program, version: &Version) -> Interface {
    let mut interface = describe_as_c(program, version);
    if program.is_rust() {
        let Interface {
            images,
            scalars,
            outputs,
            guards,
        } = &mut interface;
        outputs.retain(|name| !name.is_empty());
        let names = [images, scalars, outputs, guards].into_iter().flatten();
        names.for_each(|name| *name = in_rust(name));
    }
    interface
}

fn in_rust(text: &str) -> String {
    const WORDS: [(&str, &str); 8] = [
        ("->", "."),
        (".widthWa", ".width()"),
        (".heightWa", ".height()"),
        (".width ==", ".stride() =="),
        (".[", "["),
        (". ", " "),
        (".)", ")"),
        ("_t)", ")"),
    ];
    let text = WORDS
        .iter()
        .fold(text.to_owned(), |text, (c, rust)| text.replace(c, rust));
    let text = text.trim_start_matches('&').trim_end_matches('.');
    // The front end's own variables.
    let mut parts = text.split("__freia_value");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "the result" + part.trim_start_matches(char::is_numeric)
    })
}

fn describe_as_c(program: &Program, version: &Version) -> Interface {
    let Some(work) = &version.work else {
        return Interface::default();
    };
    let mut spelling = Spelling::new(program, version);
    spelling.inline_reads = true;
    let assignments = || work.stores.iter().chain(&work.declared);
    let mut image_name = |image: &Place| match assignments()
        .find(|store| matches!(&store.value, Value::Address(held, _) if held == image))
    {
        _ if !matches!(image.root, Root::Created(_)) => spelling.address(image),
        Some(holder) => spelling.place(&holder.place),
        None => "the result".to_owned(),
    };
    let images: Vec<String> = work.images.iter().map(&mut image_name).collect();
    let mut guards: Vec<String> = version
        .guards
        .iter()
        .map(|&guard| condition(&mut spelling, &version.scalars, guard))
        .collect();
    guards.extend(
        work.helper
            .apart
            .iter()
            .map(|&(one, other)| format!("{} and {} do not overlap", images[one], images[other])),
    );
    guards.extend(
        work.watched
            .iter()
            .map(|watched| format!("{} is no part of an image", spelling.place(&watched.first))),
    );
    Interface {
        scalars: work
            .arguments
            .iter()
            .map(|&argument| unwrapped(spelling.scalar(argument)))
            .collect(),
        outputs: assignments()
            .map(|store| spelling.place(&store.place))
            .collect(),
        images,
        guards,
    }
}

/// A guard as a person would write it.
fn condition(spelling: &mut Spelling, graph: &Graph, guard: Id) -> String {
    let negated = graph.negated(guard);
    let test = &graph[negated.unwrap_or(guard)];
    let sign = match (test.op, negated) {
        (Op::Arith(Arith::Eq), Some(_)) => "!=",
        (Op::Arith(Arith::Lt), Some(_)) => ">=",
        (Op::Arith(Arith::Or), None) => "||",
        _ => return unwrapped(spelling.scalar(guard)),
    };
    let [left, right] = [0, 1].map(|at| spelling.scalar(test.args[at]));
    format!("{left} {sign} {right}")
}

/// An operand without the parentheses around all of it.
fn unwrapped(operand: String) -> String {
    let mut depth = 0;
    let closes_first = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    let wrapped = operand.starts_with('(') && operand.find(closes_first) == Some(operand.len() - 1);
    if wrapped {
        operand[1..operand.len() - 1].to_owned()
    } else {
        operand
    }
}
