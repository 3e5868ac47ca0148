//! The part of the core that has kernels. A routine with anything else runs on the host.

use freia_graph::{Combine, Depth, Graph, Id, Op, Reduce, Taps, Type, Window};

/// What keeps a graph off the device, in words for `explain`.
pub(super) fn missing(graph: &Graph) -> Option<String> {
    let id = graph.ids().find(|&id| !has_kernel(graph, id))?;
    Some(format!(
        "{} to {}",
        graph[id].op.describe().name,
        graph[id].ty
    ))
}

fn has_kernel(graph: &Graph, id: Id) -> bool {
    let node = &graph[id];
    let depth = |ty: Type| ty.image().map(|it| it.depth);
    let takes_mask = node.args.first().and_then(|&arg| depth(graph[arg].ty)) == Some(Depth::Bool);
    matches!(
        depth(node.ty),
        None | Some(Depth::Bool | Depth::U8 | Depth::I16)
    ) && match node.op {
        Op::Load(load) => load.is_whole(),
        Op::Interleave | Op::Lookup | Op::LoadTable(_) | Op::Reduce(Reduce::Histogram) => false,
        Op::Window(_) | Op::Reduce(_) if takes_mask => false,
        Op::Window(window) => {
            window.taps == Taps::Element || mean_size(graph, window, id).is_some()
        }
        Op::Reduce(Reduce::Sum) => graph.int(id).bits == 32,
        _ => true,
    }
}

/// The width and height of a mean, if they are known and its anchor is in the middle.
pub(super) fn mean_size(graph: &Graph, window: Window, id: Id) -> Option<[usize; 2]> {
    let args = &graph[id].args;
    if window.combine != Combine::Mean || graph[args[1]].op != Op::Table {
        return None;
    }
    let side = |at: usize| {
        let side = graph.as_constant(args[at])?;
        (side == 2 * graph.as_constant(args[at + 2])? + 1).then_some(side as usize)
    };
    Some([side(2)?, side(3)?])
}
