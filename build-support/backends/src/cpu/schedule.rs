//! How a pass runs, in words for `explain`.

use std::collections::HashMap;

use super::kernel::{BLOCK, Read};
use super::lanes::{Kind, Lane, Lanes, Ref, Stage};
use super::tables::Operation;
use freia_graph::element;
use freia_graph::words::counted;

/// How many rows above and below one of the driver's stages reads, if that is known.
fn stage_reach(lanes: &Lanes, at: Ref) -> Option<(i64, i64)> {
    let Lane::Stage(stage, scalars) = &lanes[at].op else {
        return Some((0, 0));
    };
    let scalar = |at: usize| scalars[at].constant().map(|value| value as i64);
    Some(match stage {
        Stage::Morph(_) => {
            let (element, steps) = (scalar(0).unwrap_or(element::CONNEX_8 as i64), scalar(1)?);
            let reach = |row: i64| if element & row == 0 { 0 } else { steps };
            (reach(0o007), reach(0o700))
        }
        Stage::Median => (1, 1),
        Stage::Convolve => (scalar(1)? / 2, scalar(1)? / 2),
        Stage::Locate(..) => (0, 0),
    })
}

/// The bits of line buffer for each column of the image, by the driver's rule that every operation
/// runs as late as it can. The flag says that counts known only at run time add to it.
fn buffered_bits(lanes: &Lanes, operations: &[Operation]) -> (i64, bool) {
    let reach = |operation: &Operation| stage_reach(lanes, operation.writes[0]);
    let ahead = |operation: &Operation, read: &Read| {
        i64::from((read.dy + read.rows - BLOCK).max(0)) + reach(operation).unwrap_or((0, 0)).1
    };
    let mut written: HashMap<Ref, i64> = HashMap::new();
    for operation in operations {
        let ready = |read: &Read| written.get(&read.line).unwrap_or(&0) + ahead(operation, read);
        let lag = operation.reads.iter().map(ready).max().unwrap_or(0);
        written.extend(operation.writes.iter().map(|&line| (line, lag)));
    }
    let (mut due, mut oldest) = (HashMap::<Ref, i64>::new(), HashMap::<Ref, i64>::new());
    let mut bits = 0;
    for operation in operations.iter().rev() {
        let lags = operation
            .writes
            .iter()
            .map(|line| *due.get(line).unwrap_or(&written[line]));
        let lag = lags.min().unwrap_or(0);
        let (up, down) = reach(operation).unwrap_or((0, 0));
        for line in operation
            .writes
            .iter()
            .filter(|&&line| !lanes[line].is_sink())
        {
            let waiting = oldest.get(line).map_or(0, |oldest| oldest - lag);
            bits += (waiting + up + down + i64::from(BLOCK)) * lanes[*line].kind.bits() as i64;
        }
        for oldest in operation
            .histories
            .iter()
            .filter_map(|(ages, _)| ages.last())
        {
            bits += i64::from(oldest + 1) * lanes[operation.writes[0]].kind.bits() as i64;
        }
        for read in &operation.reads {
            let (first, last) = (
                lag - ahead(operation, read),
                lag - down - i64::from(read.dy),
            );
            due.entry(read.line)
                .and_modify(|due| *due = first.min(*due))
                .or_insert(first);
            oldest
                .entry(read.line)
                .and_modify(|oldest| *oldest = last.max(*oldest))
                .or_insert(last);
        }
    }
    (
        bits,
        operations
            .iter()
            .any(|operation| reach(operation).is_none()),
    )
}

pub(super) fn describe(lanes: &Lanes, operations: &[Operation]) -> String {
    let is_bits = |&at: &Ref| lanes[at].kind == Kind::Bit && lanes[at].op != Lane::Pack;
    let on_bits = operations
        .iter()
        .filter(|operation| operation.writes.iter().any(is_bits));
    let mut text = counted(operations.len(), "row stage");
    if let count @ 1.. = on_bits.count() {
        text += &format!(" ({count} on 1-bit masks)");
    }
    text + &match buffered_bits(lanes, operations) {
        (0, false) => ", no line buffers".to_owned(),
        (bits, grows) => {
            let more = if grows {
                ", and more for each step counted at run time"
            } else {
                ""
            };
            format!(
                ", line buffers of about {} a column for each thread{more}",
                counted((bits as usize).div_ceil(8), "byte")
            )
        }
    }
}
