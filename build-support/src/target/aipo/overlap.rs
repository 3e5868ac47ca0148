//! Finds the inputs that are still needed when an image that may overlap them is written.

use std::collections::BTreeMap;

use super::plan::{Place, Step};

/// For each input at risk, the images that are written before its last use. If it overlaps one of
/// them, it has to be saved at the start.
pub(super) type Hazards = BTreeMap<usize, Vec<usize>>;

pub(super) fn hazards(steps: &[Step]) -> Hazards {
    let mut first_write = BTreeMap::new();
    let mut last_read = BTreeMap::new();
    let mut open_loops = Vec::new();
    for (now, step) in steps.iter().enumerate() {
        let (written, read) = match step {
            Step::Call { out, operands, .. } => (*out, &operands[..]),
            Step::Copy { to, from } => (Some(*to), std::slice::from_ref(from)),
            Step::Enter(_) => {
                open_loops.push(now);
                continue;
            }
            Step::Repeat(_) => {
                open_loops.pop();
                continue;
            }
            Step::Scalar(_) | Step::Swap(..) => continue,
        };
        if let Some(Place::Output(image)) = written {
            // In a loop, a write comes before all the reads of the next iteration.
            let when = open_loops.first().copied().unwrap_or(now);
            first_write.entry(image).or_insert(when);
        }
        for place in read {
            if let Place::Input(image) = *place {
                last_read.insert(image, now);
            }
        }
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
