//! Finds the inputs that are still needed when an image that may overlap them is written.

use std::collections::BTreeMap;

use super::step::RoutineStep;

/// For each input at risk, the images that are written before its last use. If it overlaps one of
/// them, it has to be saved at the start.
pub(super) type Hazards = BTreeMap<usize, Vec<usize>>;

pub(super) fn hazards(steps: &[RoutineStep]) -> Hazards {
    let mut first_write = BTreeMap::new();
    let mut last_read = BTreeMap::new();
    let mut open_loops = Vec::new();
    for (now, step) in steps.iter().enumerate() {
        match step {
            RoutineStep::Enter(_) => open_loops.push(now),
            RoutineStep::Repeat(_) => drop(open_loops.pop()),
            _ => {}
        }
        for image in step.outputs() {
            // In a loop, a write comes before all the reads of the next iteration.
            let when = open_loops.first().copied().unwrap_or(now);
            first_write.entry(image).or_insert(when);
        }
        last_read.extend(step.inputs().map(|image| (image, now)));
    }

    let threats = |input: usize, read: usize| -> Vec<usize> {
        // One call reads all its input before it writes, so only earlier writes matter.
        let earlier = first_write.iter().filter(|&(_, &write)| write < read);
        // Stored images never overlap each other.
        let may_overlap = |&image: &usize| image == input || !first_write.contains_key(&input);
        let images = earlier.map(|(&image, _)| image);
        images.filter(may_overlap).collect()
    };
    last_read
        .into_iter()
        .map(|(input, read)| (input, threats(input, read)))
        .filter(|(_, outputs)| !outputs.is_empty())
        .collect()
}
