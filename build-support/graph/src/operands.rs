//! A node's operands by their kind.

use crate::{Depth, Graph, Grid, Id, ImageType, Op, Prim, Type};

impl Graph {
    /// The type of a node that is known to be an image.
    pub fn image_type(&self, id: Id) -> ImageType {
        self[id].ty.image().expect("the node is an image")
    }

    /// The depth of the planes that a primitive works on, if it has any. A condition is not one.
    pub fn operand_depth(&self, prim: Prim, args: &[Id]) -> Option<Depth> {
        let values = &args[usize::from(prim == Prim::Select)..];
        let first = values.iter().find_map(|&arg| self[arg].ty.image());
        first.map(|image| image.depth)
    }

    /// The grid of a window with these operands, if it is all constants.
    pub fn constant_grid(&self, args: &[Id]) -> Option<Grid> {
        let (table, Type::Table(depth)) = (&self[args[1]], self[args[1]].ty) else {
            return None;
        };
        let constants =
            |ids: &[Id]| Option::<Vec<_>>::from_iter(ids.iter().map(|&id| self.as_constant(id)));
        let mut weights = constants(&table.args).filter(|_| table.op == Op::Table)?;
        weights
            .iter_mut()
            .for_each(|it| *it = depth.int().convert(*it));
        Some(Grid::new(weights, constants(&args[2..])?.try_into().ok()?))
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
