//! Removes the units, transfers and passes whose results are never used.

use std::collections::HashSet;

use super::dag::SpocDag;
use super::route::{ALU, POC0, POC1, Route, RoutedStage};

pub(super) fn trim(dag: &SpocDag, mut routes: Vec<Route>) -> Vec<Route> {
    let mut read_later = HashSet::new();
    for route in routes.iter_mut().rev() {
        for output in &mut route.outputs {
            output.take_if(|value| !dag.is_goal[*value] && !read_later.contains(value));
        }
        let mut live = route.outputs.map(|output| output.is_some());
        for stage in route.stages.iter_mut().rev() {
            live = trim_stage(dag, stage, live);
        }
        for (input, live) in route.inputs.iter_mut().zip(live) {
            input.take_if(|_| !live);
        }
        read_later.extend(route.inputs.into_iter().flatten());
        route.stages.retain(|stage| stage.from != [None; 2]);
        ensure_an_image(dag, route);
    }
    routes.retain(|route| !route.achieves().is_empty());
    routes
}

/// Given the sides that are read after a stage, returns those that it reads.
fn trim_stage(dag: &SpocDag, stage: &mut RoutedStage, live: [bool; 2]) -> [bool; 2] {
    for (side, live) in live.into_iter().enumerate() {
        if !live && stage.measures[side].is_empty() {
            (stage.from[side], stage.thresholds[side]) = (None, None);
        }
    }
    stage.alu.take_if(|_| !stage.from.contains(&Some(ALU)));
    let operands = stage.alu.map_or(0, |alu| dag.operands[alu].len());
    [0, 1].map(|side| {
        let is_read = stage.from.contains(&Some([POC0, POC1][side]))
            || operands == 2
            || operands == 1 && stage.alu_side == side;
        stage.pocs[side].take_if(|_| !is_read);
        is_read
    })
}

/// A pass takes its size from an image, so one that only measures a constant image has to store it.
fn ensure_an_image(dag: &SpocDag, route: &mut Route) {
    let has_no_image = [route.inputs, route.outputs] == [[None; 2]; 2];
    if let Some(last) = route.stages.last().filter(|_| has_no_image) {
        let side = usize::from(last.measures[0].is_empty());
        route.outputs[side] = last.measures[side].first().map(|&it| dag.operands[it][0]);
    }
}
