//! Orders a piece's operations so that few images are live at once, for machines that hold tiles.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use petgraph::unionfind::UnionFind;

use freia_graph::{Graph, Id};

/// Returns the connected components of `work`, each in the order to run it. `work` must be sorted.
pub fn low_pressure_order(graph: &Graph, work: Vec<Id>) -> Vec<Vec<Id>> {
    Vec::from_iter(components(graph, work).iter().map(|it| order(graph, it)))
}

fn components(graph: &Graph, work: Vec<Id>) -> Vec<Vec<Id>> {
    let mut sets = UnionFind::new(graph.len());
    for &id in &work {
        for operand in graph.images(id) {
            sets.union(id.index(), operand.index());
        }
    }
    let (mut numbers, mut components) = (HashMap::new(), Vec::<Vec<Id>>::new());
    for id in work {
        let number = *numbers
            .entry(sets.find(id.index()))
            .or_insert(components.len());
        components.resize(components.len().max(number + 1), vec![]);
        components[number].push(id);
    }
    components
}

/// Depth first, with the operand that needs the most tiles first, as Sethi and Ullman order
/// trees. A step that frees as many tiles as it takes, or more, runs as soon as it can.
fn order(graph: &Graph, work: &[Id]) -> Vec<Id> {
    let is_work = |id: &Id| work.binary_search(id).is_ok();
    let operands = |id: Id| BTreeSet::from_iter(graph.images(id));
    // The tiles that each step needs, and how long its longest chain is.
    let mut needs: HashMap<Id, (usize, usize)> = HashMap::new();
    let mut by_need = HashMap::new();
    for &id in work {
        let mut made = Vec::from_iter(operands(id).into_iter().filter(is_work));
        made.sort_by_key(|it| Reverse(needs[it]));
        let need = made
            .iter()
            .zip(0..)
            .map(|(it, held)| needs[it].0 + held)
            .max();
        let length = made.iter().map(|it| needs[it].1 + 1).max();
        needs.insert(id, (need.unwrap_or(1), length.unwrap_or(0)));
        by_need.insert(id, made);
    }

    let mut rank = HashMap::new();
    let is_last = |id: &&Id| !graph.users(**id).any(|user| is_work(&user));
    let mut pending = Vec::from_iter(work.iter().rev().filter(is_last).copied());
    while let Some(&id) = pending.last() {
        match by_need[&id].iter().find(|it| !rank.contains_key(*it)) {
            Some(&operand) => pending.push(operand),
            None => {
                rank.insert(id, rank.len());
                pending.pop();
            }
        }
    }

    let (mut left, mut order) = (BTreeSet::from_iter(work.iter().copied()), vec![]);
    let mut ready = BTreeSet::from_iter(work.iter().copied().filter(|id| by_need[id].is_empty()));
    loop {
        let grows = |id: Id| {
            let is_freed = |&operand: &Id| {
                graph
                    .users(operand)
                    .all(|it| it == id || !left.contains(&it))
            };
            graph[id].ty.image().is_some() && !operands(id).iter().any(is_freed)
        };
        let Some(&id) = ready
            .iter()
            .min_by_key(|&&id| (grows(id), graph[id].ty.image().is_some(), rank[&id]))
        else {
            return order;
        };
        order.push(id);
        ready.remove(&id);
        left.remove(&id);
        let is_ready =
            |user: &Id| left.contains(user) && !by_need[user].iter().any(|it| left.contains(it));
        ready.extend(graph.users(id).filter(is_ready));
    }
}
