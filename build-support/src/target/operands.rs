//! A node's operands by their kind.

use crate::graph::{Graph, Id, ImageType};

impl Graph {
    /// The type of a node that is known to be an image.
    pub(super) fn image_type(&self, id: Id) -> ImageType {
        self[id].ty.image().expect("the node is an image")
    }

    pub(super) fn images(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let args = self[id].args.iter().copied();
        args.filter(|&arg| self[arg].ty.image().is_some())
    }

    pub(super) fn scalars(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let args = self[id].args.iter().copied();
        args.filter(|&arg| self[arg].ty.scalar().is_some())
    }
}
