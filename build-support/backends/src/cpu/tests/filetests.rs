//! The cases in `filetests/cpu`: the lanes that each is lowered to, and its results.

use super::super::channels::merged;
use super::super::lanes::{DriverStage, LaneOp, LaneType, Lanes};
use super::super::lower::lower;
use super::super::views::Views;
use super::mixed_sizes;
use super::toolchain::{ARM, PLAIN, SANITIZED, check};
use crate::frames;
use crate::split::{Step, split};
use freia_graph::arbitrary::Random;
use freia_graph::filetest::{self, Transformed};
use freia_graph::range::Ranges;

const FOLDER: &str = "filetests/cpu";

/// The live nodes, one to a line. Splats stand in place.
fn listing(lanes: &Lanes) -> String {
    let live = lanes.live();
    let listed =
        Vec::from_iter((0..lanes.len()).filter(|&at| live[at] && lanes.uniform(at).is_none()));
    let operand = |at: &usize| match listed.binary_search(at) {
        Ok(number) => format!("%{number}"),
        Err(_) => lanes.uniform(*at).unwrap().to_string(),
    };
    let line = |at: &usize| {
        let node = &lanes[*at];
        let name = match &node.op {
            LaneOp::Simd(op) => format!("{op:?}"),
            LaneOp::Source(source) => format!("{source:?}"),
            LaneOp::Channel(load) => format!("Channel({}/{})", load.channel, load.channels),
            LaneOp::Tap { dx, dy, pad } => format!("Tap({dx}, {dy}, {pad:?})"),
            LaneOp::RowSum(it) => format!(
                "RowSum({}, {}, {:?}, {:?})",
                it.dx, it.dy, it.weights, it.pad
            ),
            LaneOp::Extreme(it) => {
                let runs = it
                    .runs()
                    .into_iter()
                    .map(|run| format!("{}+{}@{}", run.dx, run.length, run.dy));
                format!(
                    "{:?}({}, {:?})",
                    it.morph,
                    Vec::from_iter(runs).join(" "),
                    it.pad
                )
            }
            LaneOp::Stage(
                DriverStage::Grid {
                    combine, border, ..
                },
                _,
            ) => format!("Grid({combine:?}, {border:?})"),
            LaneOp::Stage(stage, _) => format!("{stage:?}"),
            op => format!("{op:?}"),
        };
        let words = Vec::from_iter([name].into_iter().chain(node.args.iter().map(operand)));
        let ty = if node.ty == LaneType::Bit {
            "bit".to_owned()
        } else {
            node.ty.suffix()
        };
        format!("  {} = {} : {ty}\n", operand(at), words.join(" "))
    };
    listed.iter().map(line).collect()
}

#[test]
fn filetests() {
    filetest::run(FOLDER, |test| {
        let graph = &test.graph.expand();
        let (program, ranges) = (split(graph), Ranges::of(graph));
        let views = Views::new(graph, &program, &frames::allocate(&program));
        let passes = program.steps.iter().filter_map(|step| match step {
            Step::Pass(pass) => Some(lower(graph, &ranges, pass, &views, &[])),
            _ => None,
        });
        Transformed {
            text: passes
                .map(|pass| match merged(&pass.lanes) {
                    Some((lanes, channels)) => {
                        format!("pass on {channels} channels alike\n{}", listing(&lanes))
                    }
                    None => format!("pass\n{}", listing(&pass.lanes)),
                })
                .collect(),
            graph: None,
        }
    });
}

#[test]
fn the_filetests_run_right_on_every_instruction_set() {
    for toolchain in [SANITIZED, ARM, PLAIN] {
        check(
            &toolchain,
            &filetest::graphs(FOLDER),
            &mut Random::new(19),
            mixed_sizes,
        );
    }
}
