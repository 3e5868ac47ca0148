//! From the API level of a graph to its core level.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use crate::{Depth, Graph, Id, ImageType, Int, Load, Node, Op, Prim, Span, Store, Type};

/// A graph that has only core operations, scalars and loops.
#[derive(Default)]
pub struct Core {
    graph: Graph,
    intermediate: BTreeSet<Id>,
    /// What each node of the graph that was expanded has become.
    expanded: BTreeMap<Id, Id>,
}

impl Deref for Core {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl Core {
    /// Whether a node is a primitive on the way to a call's result. Such nodes are not counted as
    /// operations, and a back end keeps them with that result.
    pub fn is_intermediate(&self, id: Id) -> bool {
        self.intermediate.contains(&id)
    }

    /// As [`Graph::rebuild`]. The replacement of an intermediate node is intermediate too, and no
    /// other new node is.
    pub fn rebuild(&self, mut make: impl FnMut(&mut Graph, Node) -> Id) -> Core {
        let (mut old, mut intermediate) =
            (self.needed_by(self.roots()).into_iter(), BTreeSet::new());
        let graph = self.graph.rebuild(|graph, node| {
            let made = make(graph, node);
            if old.next().is_some_and(|id| self.is_intermediate(id)) {
                intermediate.insert(made);
            }
            made
        });
        Core {
            graph,
            intermediate,
            expanded: BTreeMap::new(),
        }
    }

    /// Each node that was expanded, and its value here.
    pub fn correspondence(&self) -> impl Iterator<Item = (Id, Id)> + '_ {
        self.expanded.iter().map(|(&api, &core)| (api, core))
    }
}

impl Graph {
    /// What the stores and results need, at the core level.
    pub fn expand(&self) -> Core {
        let mut core = self.expand_nodes(self.needed_by(self.roots()));
        let store = |store: &Store| Store {
            value: core.expanded[&store.value],
            ..*store
        };
        core.graph.stores = self.stores.iter().map(store).collect();
        core.graph.results = self.results.iter().map(|id| core.expanded[id]).collect();
        core.graph.keeps_endless_loops = self.keeps_endless_loops;
        core
    }

    /// What one node needs, at the core level. It has no stores and no results.
    pub fn expand_up_to(&self, id: Id) -> Core {
        self.expand_nodes(self.needed_by([id]))
    }

    fn expand_nodes(&self, ids: Vec<Id>) -> Core {
        let mut core = Core::default();
        for id in ids {
            let args = self[id].args.iter().map(|arg| core.expanded[arg]).collect();
            let graph = &mut core.graph;
            let before = graph.len();
            let value = graph.add_expanded(Node { args, ..self[id] });
            let steps = (before..graph.len()).map(Id::new);
            core.intermediate.extend(
                steps.filter(|&step| step != value && matches!(graph[step].op, Op::Map(_))),
            );
            core.expanded.insert(id, value);
        }
        core
    }

    /// Adds the core nodes that a node of either level means, and returns its value.
    pub(crate) fn add_expanded(&mut self, node: Node) -> Id {
        let mut expansion = Expansion {
            graph: self,
            ty: node.ty,
            origin: node.origin,
        };
        match node.op {
            Op::Input(image) => expansion.result(Op::Load(Load::whole(image)), &[]),
            Op::Freia(freia) => freia.expand(&mut expansion, &node.args),
            Op::Call(call) => (call.0.expand)(&mut expansion, &node.args),
            _ => self.keep(node),
        }
    }
}

/// Builds the core nodes of one call.
pub struct Expansion<'a> {
    /// For scalar arithmetic, and to see which operands are constants.
    pub graph: &'a mut Graph,
    /// The type of the call's result.
    ty: Type,
    origin: Option<Span>,
}

impl Expansion<'_> {
    /// The depth of the call's result, which is a plane.
    pub fn depth(&self) -> Depth {
        self.ty.image().expect("the call makes an image").depth
    }

    /// An `i32` constant.
    pub fn number(&mut self, value: i128) -> Id {
        self.graph.constant(Int::I32, value)
    }

    /// A node that has the type of the call's result.
    pub fn result(&mut self, op: Op, args: &[Id]) -> Id {
        self.graph.add(op, args, self.ty, self.origin)
    }

    /// A plane of this depth, as large as the planes among `args`, or else as the call's result.
    pub fn plane(&mut self, depth: Depth, op: Op, args: &[Id]) -> Id {
        let types = args.iter().map(|&arg| self.graph[arg].ty);
        let like = types.chain([self.ty]).find_map(Type::image);
        let like = like.expect("the call has an image");
        let ty = Type::Image(ImageType { depth, ..like });
        self.graph.add(op, args, ty, self.origin)
    }

    /// A primitive whose depth follows from its operands: `bool` for a comparison, else that of its
    /// planes, else that of the call's result. A conversion needs [`Expansion::plane`].
    pub fn map(&mut self, prim: Prim, args: &[Id]) -> Id {
        let depth = match prim {
            Prim::Gt | Prim::Eq | Prim::InRange => Depth::Bool,
            _ => (self.graph.operand_depth(prim, args)).unwrap_or_else(|| self.depth()),
        };
        self.plane(depth, Op::Map(prim), args)
    }

    pub fn table(&mut self, depth: Depth, entries: &[Id]) -> Id {
        self.graph.add(Op::Table, entries, Type::Table(depth), None)
    }
}

#[test]
fn filetests() {
    crate::filetest::run("filetests/expand", |test| {
        let core = test.graph.expand();
        assert!(core.ids().all(|id| !core[id].op.is_api()));
        crate::filetest::Transformed {
            text: core.to_string(),
            graph: Some(Graph::clone(&core)),
        }
    });
}
