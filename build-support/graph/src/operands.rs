//! A node's operands by their kind.

use crate::{Graph, Id, ImageType};

impl Graph {
    /// The type of a node that is known to be an image.
    pub fn image_type(&self, id: Id) -> ImageType {
        self[id].ty.image().expect("the node is an image")
    }

    pub fn images(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let args = self[id].args.iter().copied();
        args.filter(|&arg| self[arg].ty.image().is_some())
    }

    pub fn scalars(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let args = self[id].args.iter().copied();
        args.filter(|&arg| self[arg].ty.scalar().is_some())
    }
}
