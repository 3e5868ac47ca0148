//! One sweep of the rules: the graph is rebuilt, operands first, and the rules are tried on each
//! node before it is added.

use std::collections::HashMap;
use std::ops::Deref;

use super::Rewrites;
use super::rules::Rule;
use super::substitute::with_roots_of;
use crate::range::{Range, Ranges};
use crate::span::Span;
use crate::{Graph, Id, Node, Op, Type};

/// Rules are also tried on the nodes that a rule builds, to this depth. Deeper ones wait for the
/// next round.
const MAX_NESTING: usize = 8;

/// The key for value numbering. Operands that commute are sorted.
type ValueKey = (Op, Vec<Id>, Type);

/// The graph under construction, as rules see it.
pub(super) struct Rewriter<'a> {
    graph: Graph,
    /// Brought up to date before a node is offered to the rules.
    ranges: Ranges,
    rules: &'a [&'a Rule],
    rewrites: &'a mut Rewrites,
    /// Image operations by value. `None` if duplicates are to stay.
    known: Option<HashMap<ValueKey, Id>>,
    /// For each node, the uses of the old nodes that it stands for.
    uses: HashMap<Id, usize>,
    /// Where the node being rewritten came from. Whatever replaces it comes from there too.
    origin: Option<Span>,
    nesting: usize,
}

pub(super) fn sweep(
    old: &Graph,
    rules: &[&Rule],
    merges_duplicates: bool,
    rewrites: &mut Rewrites,
) -> Graph {
    let mut uses: Vec<usize> = old.ids().map(|id| old.users(id).count()).collect();
    old.roots().for_each(|root| uses[root.index()] += 1);

    let mut rewriter = Rewriter {
        graph: Graph::default(),
        ranges: Ranges::default(),
        rules,
        rewrites,
        known: merges_duplicates.then(HashMap::new),
        uses: HashMap::new(),
        origin: None,
        nesting: 0,
    };
    let mut renamed: Vec<Id> = Vec::with_capacity(old.len());
    for id in old.ids() {
        let node = &old[id];
        let args: Vec<Id> = node.args.iter().map(|arg| renamed[arg.index()]).collect();
        rewriter.origin = node.origin;
        let new = rewriter.make(node.op, &args, node.ty);
        // If a node is replaced by its own operand, as a copy is, its use of that operand no longer
        // counts.
        let handed_on = args.iter().filter(|&&arg| arg == new).count();
        let count = rewriter.uses.entry(new).or_default();
        *count = (*count + uses[id.index()]).saturating_sub(handed_on);
        renamed.push(new);
    }
    with_roots_of(old, rewriter.graph, |id| renamed[id.index()])
}

impl Rewriter<'_> {
    /// Builds a node, after applying the rules to it and looking for a duplicate.
    pub fn make(&mut self, op: Op, args: &[Id], ty: Type) -> Id {
        let node = Node {
            op,
            args: args.to_vec(),
            ty,
            origin: self.origin,
        };
        self.apply_rules(&node).unwrap_or_else(|| self.add(node))
    }

    fn apply_rules(&mut self, node: &Node) -> Option<Id> {
        // The rules speak of calls. Core operations are only shared.
        if node.args.is_empty() || node.op.is_core() || self.nesting == MAX_NESTING {
            return None;
        }
        self.ranges.extend(&self.graph);
        self.nesting += 1;
        let mut rules = self.rules.iter();
        let fired = rules.find_map(|rule| Some((rule.name, (rule.apply)(self, node)?)));
        self.nesting -= 1;
        let (name, id) = fired?;
        debug_assert!(self[id].ty == node.ty, "{name} changed a node's type");
        self.rewrites.record(name, 1);
        Some(id)
    }

    fn add(&mut self, node: Node) -> Id {
        let Some(known) = self.known.as_mut().filter(|_| node.op.is_image_work()) else {
            return self.graph.keep(node);
        };
        let mut operands = node.args.clone();
        if node.op.describe().commutative {
            operands.sort_unstable();
        }
        let before = self.graph.len();
        let entry = known.entry((node.op, operands, node.ty));
        let id = *entry.or_insert_with(|| self.graph.keep(node));
        if id.index() < before {
            self.rewrites.record("duplicate", 1);
        }
        id
    }

    /// For building scalars, which fold themselves.
    pub fn scalars(&mut self) -> &mut Graph {
        &mut self.graph
    }

    /// The range of an operand, or of anything that it depends on.
    pub fn range(&self, id: Id) -> Range {
        self.ranges[id]
    }

    /// The range of the node being rewritten.
    pub fn range_of(&self, node: &Node) -> Range {
        self.ranges.infer(&self.graph, node)
    }

    /// Whether an operand is needed by nothing else, so that a rule which bypasses it removes it.
    pub fn used_once(&self, id: Id) -> bool {
        self.uses.get(&id).is_none_or(|&uses| uses <= 1)
    }
}

impl Deref for Rewriter<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}
