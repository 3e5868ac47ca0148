//! Packs a file's subgraphs into programs. All of a program's agents are on the cores at once.

use std::collections::BTreeSet;

use freia_templates::SigmacProgram;

use super::{MOST_AGENTS, files};
use crate::device::Resident;

pub(super) fn link(residents: &[Resident], cores: usize) -> String {
    // Neighbours in a file run one after the other, so they share a program where they can.
    let mut programs = Vec::<Vec<&Resident>>::new();
    for resident in residents {
        let has_room = |program: &&mut Vec<&Resident>| {
            let all = || program.iter().chain([&resident]);
            all().map(|it| it.cores).sum::<usize>() <= cores
                && all().map(|it| it.parts).sum::<usize>() <= MOST_AGENTS
        };
        match programs.last_mut().filter(has_room) {
            Some(program) => program.push(resident),
            None => programs.push(vec![resident]),
        }
    }
    let mut linked = String::new();
    for (number, subgraphs) in programs.into_iter().enumerate() {
        let each =
            |part: fn(&Resident) -> &str| subgraphs.iter().map(|it| part(it).to_owned()).collect();
        let definitions = subgraphs.iter().flat_map(|it| &it.definitions);
        let program = SigmacProgram {
            number,
            cores: subgraphs.iter().map(|it| it.cores).sum(),
            names: each(|it| &it.name),
            definitions: Vec::from_iter(BTreeSet::from_iter(definitions.cloned())),
            sources: each(|it| &it.source),
            tables: each(|it| &it.tables),
        };
        linked += &program.loader();
        linked += &files::embed(&program.source());
    }
    linked
}
