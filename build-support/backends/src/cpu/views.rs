//! The images that a routine hands to the driver.

use std::collections::BTreeMap;

use crate::frames::Buffers;
use crate::split::{Pass, Place, Program, Step};
use freia_graph::{Graph, Id, ImageType, Op};

/// The driver's views: the buffers of the frames, then the inputs, then the outputs.
pub(super) struct Views {
    of_frame: Vec<usize>,
    inputs: BTreeMap<usize, usize>,
    outputs: BTreeMap<usize, usize>,
    pub specs: Vec<String>,
}

impl Views {
    pub fn read(&self, place: Place) -> usize {
        match place {
            Place::Parameter(number) => self.inputs[&number],
            Place::Frame(frame) => self.of_frame[frame],
        }
    }

    pub fn written(&self, place: Place) -> usize {
        match place {
            Place::Parameter(number) => self.outputs[&number],
            Place::Frame(frame) => self.of_frame[frame],
        }
    }

    pub fn new(graph: &Graph, program: &Program, buffers: &Buffers) -> Views {
        let storing: Vec<&Pass> = program.steps.iter().filter_map(storing_pass).collect();
        let mut specs = vec![];
        let mut add = |role: &str, image: usize, ty: Option<ImageType>, passes: &[usize]| {
            let bits = ty.map_or(0, |ty| ty.depth.int().bits);
            let pass = match passes {
                [] => "FR_NO_PASS".to_owned(),
                [only] => only.to_string(),
                _ => "FR_SEVERAL_PASSES".to_owned(),
            };
            specs.push(format!("{{FR_{role}, {image}, {bits}, {pass}}}"));
            (image, specs.len() - 1)
        };
        for &ty in &buffers.types {
            add("FRAME", ty.extent.0, Some(ty), &[]);
        }
        let using = |image: usize, places: fn(&Pass) -> &[(Id, Place)]| -> Vec<usize> {
            let uses = |&at: &usize| {
                places(storing[at])
                    .iter()
                    .any(|&(_, place)| place == Place::Parameter(image))
            };
            (0..storing.len()).filter(uses).collect()
        };
        let mut inputs = BTreeMap::new();
        for id in graph.needed_by(graph.roots()) {
            if let Op::Input(image) = graph[id].op {
                inputs.extend([add(
                    "INPUT",
                    image,
                    graph[id].ty.image(),
                    &using(image, |pass| &pass.reads),
                )]);
            }
        }
        let outputs = graph.stores.iter().map(|store| {
            let passes = using(store.image, |pass| &pass.writes);
            add(
                "OUTPUT",
                store.image,
                graph[store.value].ty.image(),
                &passes,
            )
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
