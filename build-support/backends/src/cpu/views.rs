//! The images that a routine hands to the driver.

use std::collections::BTreeMap;

use crate::frames::Buffers;
use crate::split::{Pass, PlaneLocation, SplitGraph, Step};
use freia_graph::{Graph, Id, Load, Op};

/// For an input that must be copied if any output overlaps it.
const ANY_PASS: &str = "FR_SEVERAL_PASSES";

/// The driver's views: the buffers of the frames, then the inputs, then the outputs.
pub(super) struct Views {
    of_frame: Vec<usize>,
    inputs: BTreeMap<usize, usize>,
    outputs: BTreeMap<usize, usize>,
    pub specs: Vec<String>,
}

impl Views {
    pub fn read(&self, place: PlaneLocation) -> usize {
        match place {
            PlaneLocation::Parameter(number) => self.inputs[&number],
            PlaneLocation::Frame(frame) => self.of_frame[frame],
        }
    }

    pub fn written(&self, place: PlaneLocation) -> usize {
        match place {
            PlaneLocation::Parameter(number) => self.outputs[&number],
            PlaneLocation::Frame(frame) => self.of_frame[frame],
        }
    }

    pub fn new(graph: &Graph, program: &SplitGraph, buffers: &Buffers) -> Views {
        let storing: Vec<&Pass> = program.steps.iter().filter_map(storing_pass).collect();
        let mut specs = vec![];
        let mut add = |role: &str, image: usize, bytes: usize, pass: &str| {
            specs.push(format!("{{FR_{role}, {image}, {bytes}, {pass}}}"));
            (image, specs.len() - 1)
        };
        for ty in &buffers.types {
            add("FRAME", ty.extent.0, ty.depth.bytes(), "FR_NO_PASS");
        }
        let user = |uses: &dyn Fn(&Pass) -> bool| match Vec::from_iter(
            (0..storing.len()).filter(|&at| uses(storing[at])),
        )[..]
        {
            [] => "FR_NO_PASS".to_owned(),
            [only] => only.to_string(),
            _ => ANY_PASS.to_owned(),
        };
        let mut loads = BTreeMap::<usize, Vec<Id>>::new();
        for id in graph.needed_by(graph.roots()) {
            if let Op::Load(Load { image, .. }) | Op::LoadTable(image) = graph[id].op {
                loads.entry(image).or_default().push(id);
            }
        }
        let input = |(image, loads): (usize, Vec<Id>)| {
            // A table, or a shared sample, is read again after a pixel is stored in its place.
            let is_once =
                |id: &Id| matches!(graph[*id].op, Op::Load(it) if it.subsampled == [false; 2]);
            let reads = |pass: &Pass| {
                let mut all = pass.reads.iter().map(|(id, _)| id).chain(&pass.nodes);
                all.any(|id| loads.contains(id))
            };
            match loads.iter().all(is_once) {
                true => add("INPUT", image, 0, &user(&reads)),
                false => add("INPUT", image, 0, ANY_PASS),
            }
        };
        let inputs = loads.into_iter().map(input).collect();
        let outputs = graph.stores.iter().map(|store| {
            let place = PlaneLocation::Parameter(store.image);
            let writes = |pass: &Pass| pass.writes.iter().any(|write| write.1 == place);
            add("OUTPUT", store.image, 0, &user(&writes))
        });
        Views {
            of_frame: buffers.of_frame.clone(),
            inputs,
            outputs: outputs.collect(),
            specs,
        }
    }
}

pub(super) fn storing_pass(step: &Step) -> Option<&Pass> {
    match step {
        Step::Pass(pass) if pass.stores() => Some(pass),
        _ => None,
    }
}
