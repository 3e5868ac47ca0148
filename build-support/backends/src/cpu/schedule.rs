//! How a pass runs, in words for `explain`. How much memory that takes is the driver's to plan.

use super::lanes::{LaneId, LaneOp, LaneType, Lanes};
use super::tables::StageSpec;
use freia_graph::words::counted;

pub(super) fn describe(lanes: &Lanes, stages: &[StageSpec]) -> String {
    let is_bits = |&at: &LaneId| lanes[at].ty == LaneType::Bit && lanes[at].op != LaneOp::Pack;
    let on_bits = stages.iter().filter(|it| it.writes.iter().any(is_bits));
    let mut text = counted(stages.len(), "row stage");
    if let count @ 1.. = on_bits.count() {
        text += &format!(" ({count} on 1-bit masks)");
    }
    let written = stages.iter().flat_map(|stage| &stage.writes);
    match written.filter(|&&line| !lanes[line].is_sink()).count() {
        0 => text + ", no line buffers",
        count => format!("{text}, {} for each thread", counted(count, "line buffer")),
    }
}
