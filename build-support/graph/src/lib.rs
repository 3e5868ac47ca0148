//! The DAG of one segment: what a helper computes, free of any source language.
//!
//! A graph has two levels. At the API level a node is a library call; [`Graph::expand`] rewrites
//! each as a few operations of the core level, which name no library.
//!
//! Values are in SSA form. A graph only grows, and a node's operands come before it, so the order
//! of ids is a topological order. A pass builds a new graph with [`Graph::rebuild`].
//!
//! This crate serves only `freia-build`, at its own version. Nothing in it is a stable interface.

#![allow(missing_docs)]

#[cfg(any(test, feature = "testing"))]
pub mod arbitrary;
mod call;
mod core;
pub mod digest;
#[cfg(any(test, feature = "testing"))]
pub mod eval;
mod expand;
#[cfg(any(test, feature = "testing"))]
pub mod filetest;
mod fold;
mod freia;
mod op;
mod operands;
#[cfg(any(test, feature = "testing"))]
mod parse;
pub mod range;
mod real;
pub mod simplify;
mod slots;
mod span;
pub mod suggest;
mod text;
mod types;
mod verify;
pub mod words;

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;

use petgraph::graph::{DiGraph, NodeIndex};

pub use self::core::*;
pub use call::{Call, Definition};
pub use expand::{Core, Expansion};
pub use freia::{Freia, Measure, Point};
pub use op::*;
pub use real::*;
pub use slots::Slot;
pub use span::Span;
pub use types::*;

pub type Id = NodeIndex;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: Vec<Id>,
    pub ty: Type,
    /// The call that an image operation came from.
    pub origin: Option<Span>,
}

/// An image parameter receives a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    pub image: usize,
    pub value: Id,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Edges run from an operand to its user.
    dag: DiGraph<Node, ()>,
    scalars: HashMap<(Op, Vec<Id>, Type), Id>,
    /// Stored images never overlap each other, but each may overlap inputs in any way: all inputs
    /// are read as if before the first store.
    pub stores: Vec<Store>,
    /// The scalars handed back to the caller.
    pub results: Vec<Id>,
    /// Whether a loop that never ends has to go on, as in Rust. C lets it end.
    pub keeps_endless_loops: bool,
}

impl Graph {
    /// Adds a node. Scalar arithmetic is folded and shared; image operations are kept as given.
    pub fn add(&mut self, op: Op, args: &[Id], ty: Type, origin: Option<Span>) -> Id {
        let node = Node {
            op,
            args: args.to_vec(),
            ty,
            origin,
        };
        if op.is_image_work() {
            return self.push(node);
        }
        if let Some(folded) = self.fold(&node) {
            return folded;
        }
        let key = (op, args.to_vec(), ty);
        if let Some(&known) = self.scalars.get(&key) {
            return known;
        }
        let id = self.push(Node {
            origin: None,
            ..node
        });
        self.scalars.insert(key, id);
        id
    }

    fn push(&mut self, node: Node) -> Id {
        let args = node.args.clone();
        let id = self.dag.add_node(node);
        for arg in args {
            self.dag.add_edge(arg, id, ());
        }
        id
    }

    #[expect(clippy::len_without_is_empty, reason = "it bounds the ids")]
    pub fn len(&self) -> usize {
        self.dag.node_count()
    }

    /// Every node, operands first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + Clone + use<> {
        (0..self.len()).map(Id::new)
    }

    /// The nodes that take `id` as an operand, once for each use.
    pub fn users(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        self.dag.neighbors(id)
    }

    /// The stored values and the results.
    pub fn roots(&self) -> impl Iterator<Item = Id> + '_ {
        self.stores
            .iter()
            .map(|store| store.value)
            .chain(self.results.iter().copied())
    }

    /// `roots` and all that they depend on, operands first.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut pending: Vec<Id> = roots.into_iter().collect();
        let mut needed = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if needed.insert(id) {
                pending.extend(&self[id].args);
            }
        }
        needed.into_iter().collect()
    }

    /// A graph of the nodes that stores and results need. `make` receives the new graph and each
    /// such node, with its operands already renumbered, and returns the node's replacement.
    pub fn rebuild(&self, mut make: impl FnMut(&mut Graph, Node) -> Id) -> Graph {
        let mut graph = Graph {
            keeps_endless_loops: self.keeps_endless_loops,
            ..Graph::default()
        };
        let mut renamed = HashMap::new();
        for id in self.needed_by(self.roots()) {
            let args = self[id].args.iter().map(|arg| renamed[arg]).collect();
            renamed.insert(id, make(&mut graph, Node { args, ..self[id] }));
        }
        let store = |store: &Store| Store {
            value: renamed[&store.value],
            ..*store
        };
        graph.stores = self.stores.iter().map(store).collect();
        graph.results = self.results.iter().map(|result| renamed[result]).collect();
        graph
    }

    /// Adds a node as it is: what [`Graph::rebuild`] does to one that a pass leaves alone.
    pub fn keep(&mut self, node: Node) -> Id {
        self.add(node.op, &node.args, node.ty, node.origin)
    }

    /// For each node, by index, the loops whose bodies hold it. The last is the innermost.
    pub fn enclosing_loops(&self) -> Vec<BTreeSet<LoopId>> {
        let mut loops: Vec<BTreeSet<LoopId>> = Vec::with_capacity(self.len());
        for id in self.ids() {
            let inherited = self[id].args.iter().flat_map(|arg| &loops[arg.index()]);
            let mut around: BTreeSet<LoopId> = inherited.copied().collect();
            match self[id].op {
                Op::Carried { of, .. } => around.insert(of),
                Op::Loop(own) => around.remove(&own),
                _ => false,
            };
            loops.push(around);
        }
        loops
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.dag[id]
    }
}
