//! Shorter and longer morphologies of one image share their common steps.

use std::collections::{BTreeMap, HashMap};

use super::substitute::substitute;
use crate::{Freia, Graph, Id, Int, Node, Op};

/// An operation, its element, and the image that it is applied to again and again.
type StepGroup = (Op, Id, Id);

/// Rewrites each morphology of a group to continue from the result of the next shorter one.
pub(super) fn share_steps(graph: &mut Graph) -> usize {
    let mut replacements = HashMap::new();
    for ((_, element, _), mut members) in groups(graph) {
        members.sort_unstable();
        for pair in members.windows(2) {
            let [(done, shorter), (wanted, longer)] = [pair[0], pair[1]];
            if graph[longer].args[0] == shorter {
                continue;
            }
            let replacement = if wanted == done {
                shorter
            } else {
                let args = vec![shorter, element, graph.constant(Int::U32, wanted - done)];
                graph.keep(Node {
                    args,
                    ..graph[longer]
                })
            };
            replacements.insert(longer, replacement);
        }
    }
    substitute(graph, &replacements)
}

/// The members of each group, with their total numbers of steps.
fn groups(graph: &Graph) -> BTreeMap<StepGroup, Vec<(i128, Id)>> {
    let mut groups = BTreeMap::<StepGroup, Vec<_>>::new();
    let mut places = HashMap::<Id, (StepGroup, i128)>::new();
    for id in graph.ids() {
        if let (op @ Op::Freia(Freia::Morph(_)), &[image, element, steps]) =
            (graph[id].op, &graph[id].args[..])
            && let Some(steps) = graph.as_constant(steps)
        {
            let (group, total) = match places.get(&image) {
                Some(&(group, done)) if (group.0, group.1) == (op, element) => {
                    (group, done + steps)
                }
                _ => ((op, element, image), steps),
            };
            places.insert(id, (group, total));
            groups.entry(group).or_default().push((total, id));
        }
    }
    groups
}
