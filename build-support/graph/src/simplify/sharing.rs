//! Shorter and longer morphologies of one image share their common steps.

use std::collections::{BTreeMap, HashMap};

use super::substitute::substitute;
use crate::{Freia, Graph, Id, Int, Node, Op};

/// An operation, its element, and the image that it is applied to again and again.
type Family = (Op, Id, Id);

/// Makes each member of a family continue from the next shorter one.
pub(super) fn share_steps(graph: &mut Graph) -> usize {
    let mut replacements = HashMap::new();
    for ((_, element, _), mut members) in families(graph) {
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

/// The members of each family, with their total numbers of steps.
fn families(graph: &Graph) -> BTreeMap<Family, Vec<(i128, Id)>> {
    let mut families = BTreeMap::<Family, Vec<_>>::new();
    let mut places = HashMap::<Id, (Family, i128)>::new();
    for id in graph.ids() {
        if let (op @ Op::Freia(Freia::Morph(_)), &[image, element, steps]) =
            (graph[id].op, &graph[id].args[..])
            && let Some(steps) = graph.as_constant(steps)
        {
            let (family, total) = match places.get(&image) {
                Some(&(family, done)) if (family.0, family.1) == (op, element) => {
                    (family, done + steps)
                }
                _ => ((op, element, image), steps),
            };
            places.insert(id, (family, total));
            families.entry(family).or_default().push((total, id));
        }
    }
    families
}
