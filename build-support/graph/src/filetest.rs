//! Runs tests that are files of graphs in [text form](super::text).
//!
//! A `.dag` file holds the cases of one subject. `UPDATE_EXPECT=1` rewrites their expectations.
//!
//! ```text
//! === what saturates is lost
//! # A comment.
//! %x = input 0 : u8@0
//! %a = addsat %x 200 : u8@0
//! %b = subsat %a 200 : u8@0
//! store 2 %b
//! --- differs from
//! %x = input 0 : u8@0
//! store 2 %x
//! --- expect
//! (what the transform prints)
//! ```
//!
//! The `differs from` section is optional. It holds a rewrite that looks right and is not: the
//! interpreter must find an input that shows this, and the transform must be right on that input.
//!
//! | Line in the input | Means |
//! |---|---|
//! | `set scalars LOW HIGH` | The interpreter draws scalar parameters from this range, so that loops end soon |
//! | `set keeps-endless-loops` | [`Graph::keeps_endless_loops`] |
//! | `set KEY VALUE` | Anything else is for the transform: see [`FileTest::option`] |
//!
//! Images have the types of [`arbitrary::parameter`]: even numbers are 8-bit and odd ones 16-bit.
//! From 10 on, a core graph gives them any type.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::arbitrary::{self, Random};
use crate::eval::ImageValue;
use crate::{Graph, Op, Type};

const CASE: &str = "\n=== ";
const DIFFERS_FROM: &str = "\n--- differs from\n";
const EXPECT: &str = "\n--- expect\n";

/// How many random inputs each result is checked on.
const RUNS: u64 = 20;
/// How many random inputs are searched for one that exposes a wrong rewrite.
const SEARCHES: u64 = 200;

/// One case of a file.
pub struct FileTest<'a> {
    pub graph: Graph,
    options: HashMap<&'a str, &'a str>,
    wrong_rewrite: Option<Graph>,
}

/// What a transform makes of a case.
pub struct Transformed {
    /// Compared with the `expect` section.
    pub text: String,
    /// Verified, and compared with the input by the interpreter. `None` if the result is no graph.
    pub graph: Option<Graph>,
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("a folder of tests");
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|it| it == "dag"));
    files.sort();
    assert!(!files.is_empty(), "{} has no .dag file", folder.display());
    files
}

/// The input of every case in `folder`, in order.
pub fn graphs(folder: impl AsRef<Path>) -> Vec<Graph> {
    let graphs = |file: PathBuf| {
        let text = format!("\n{}", fs::read_to_string(file).unwrap());
        Vec::from_iter(text.split(CASE).skip(1).map(|case| {
            let input = case.split(EXPECT).next().unwrap_or(case);
            FileTest::parse(input.split_once('\n').expect("a graph after the name").1).graph
        }))
    };
    files(folder.as_ref())
        .into_iter()
        .flat_map(graphs)
        .collect()
}

/// Runs `transform` on every case of every `.dag` file in `folder`, and panics if any fails.
pub fn run(folder: impl AsRef<Path>, mut transform: impl FnMut(&FileTest) -> Transformed) {
    let mut failures = String::new();
    for file in files(folder.as_ref()) {
        let old = fs::read_to_string(&file).unwrap();
        let (new, mismatches) = run_file(&old, &mut transform);
        if mismatches.is_empty() {
            continue;
        } else if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&file, new).unwrap();
        } else {
            failures += &format!("\n{}:\n{mismatches}", file.display());
        }
    }
    assert!(
        failures.is_empty(),
        "{failures}\nUPDATE_EXPECT=1 accepts these results."
    );
}

/// The file with the expectations that hold now, and a description of those that changed.
fn run_file(file: &str, mut transform: impl FnMut(&FileTest) -> Transformed) -> (String, String) {
    let file = format!("\n{file}");
    let mut cases = file.split(CASE);
    let (mut updated, mut mismatches) = (Vec::from_iter(cases.next().map(String::from)), vec![]);
    for case in cases {
        let (input, expected) = case.split_once(EXPECT).unwrap_or((case.trim_end(), ""));
        let (name, body) = input.split_once('\n').expect("a graph after the name");
        // The test's output is shown after a panic, and so names the case.
        println!("=== {name}");
        let test = FileTest::parse(body);
        let Transformed { text, graph } = transform(&test);
        if graph.is_some() || test.wrong_rewrite.is_some() {
            test.check_meaning(graph.as_ref().unwrap_or(&test.graph));
        }
        let (expected, actual) = (expected.trim_end(), text.trim_end());
        if actual != expected {
            mismatches.push(format!(
                "{CASE}{name}{EXPECT}{expected}\n--- actual\n{actual}\n"
            ));
        }
        updated.push(format!("{input}{EXPECT}{actual}\n"));
    }
    assert!(updated.len() > 1, "the file has no case");
    (updated.join(CASE).split_off(1), mismatches.concat())
}

impl<'a> FileTest<'a> {
    fn parse(text: &'a str) -> Self {
        let (input, wrong_rewrite) = match text.split_once(DIFFERS_FROM) {
            Some((input, wrong)) => (input, Some(wrong)),
            None => (text, None),
        };
        let options = input.lines().filter_map(|line| line.strip_prefix("set "));
        let options = HashMap::from_iter(options.map(|it| it.split_once(' ').unwrap_or((it, ""))));
        let parse = |text: &str| {
            let is_code = |line: &&str| !line.starts_with('#') && !line.starts_with("set ");
            let mut graph = Graph::parse(&Vec::from_iter(text.lines().filter(is_code)).join("\n"));
            graph.keeps_endless_loops = options.contains_key("keeps-endless-loops");
            for id in graph.ids() {
                if let Op::Input(number) = graph[id].op {
                    let ty = Type::Image(arbitrary::parameter(number));
                    assert_eq!(graph[id].ty, ty, "the type of input {number}");
                }
            }
            graph
        };
        FileTest {
            graph: parse(input),
            wrong_rewrite: wrong_rewrite.map(parse),
            options,
        }
    }

    /// The value on the case's line `set KEY VALUE`, which may be empty.
    pub fn option(&self, key: &str) -> Option<&'a str> {
        self.options.get(key).copied()
    }

    fn check_meaning(&self, result: &Graph) {
        result.verify().unwrap();
        let exposing = self.wrong_rewrite.as_ref().map(|wrong| {
            let seed = (0..SEARCHES).find(|&seed| !self.agrees_with(wrong, seed));
            seed.unwrap_or_else(|| panic!("no input tells the graph from\n{wrong}"))
        });
        for seed in (0..RUNS).chain(exposing) {
            let input = &self.graph;
            assert!(
                self.agrees_with(result, seed),
                "the meaning of\n{input}\nis not that of\n{result}"
            );
        }
    }

    fn agrees_with(&self, other: &Graph, seed: u64) -> bool {
        let mut random = Random::new(seed);
        let (images, mut scalars) = small_arguments(&mut random);
        if let Some(range) = self.option("scalars") {
            let (low, high) = range.split_once(' ').expect("`set scalars LOW HIGH`");
            let [low, high] = [low, high].map(|number| number.parse().unwrap());
            scalars.fill_with(|| random.between(low, high) as i64);
        }
        effect(&self.graph, &images, &scalars) == effect(other, &images, &scalars)
    }
}

/// Random arguments. The images are small, so that most pixels are at a border.
pub fn small_arguments(random: &mut Random) -> (Vec<ImageValue>, Vec<i64>) {
    let (width, height) = (1 + random.below(6), 1 + random.below(5));
    arbitrary::arguments(random, width, height)
}

/// What all the images hold after a run, and the results.
pub fn effect(
    graph: &Graph,
    images: &[ImageValue],
    scalars: &[i64],
) -> (Vec<ImageValue>, Vec<i128>) {
    let outcome = graph.evaluate(images, scalars);
    let mut images = images.to_vec();
    for (number, image) in outcome.stores {
        images[number] = image;
    }
    (images, outcome.results)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOT: &str = "%0 = input 0 : u8@0\n%1 = not %0 : u8@0\nstore 2 %1\n";

    fn to(graph: Graph) -> Transformed {
        Transformed {
            text: graph.to_string(),
            graph: Some(graph),
        }
    }

    #[test]
    fn stale_expectations_are_reported_and_replaced() {
        let file = |expected: &str| {
            format!("# Two.\n\n=== a\n{NOT}--- expect\n{expected}\n=== b\n{NOT}--- expect\n{NOT}")
        };
        let (updated, mismatches) = run_file(&file("stale\n"), |test| to(test.graph.clone()));
        assert_eq!(updated, file(NOT));
        assert!(mismatches.contains("=== a") && !mismatches.contains("=== b"));
    }

    #[test]
    #[should_panic(expected = "is not that of")]
    fn a_result_with_another_meaning_fails_whatever_is_expected() {
        let copy = NOT.replace("not", "cast");
        let file = format!("=== a\n{NOT}--- expect\n{copy}");
        run_file(&file, |_| to(Graph::parse(&copy)));
    }
}
