//! Checks that a graph is well formed, so that a faulty pass is caught where it ran.

use std::collections::HashSet;

use super::{Depth, Freia, Graph, Grid, Id, ImageType, Int, Op, Operand, Prim, Taps, Type, Window};

impl Graph {
    pub fn verify(&self) -> Result<(), String> {
        for id in self.ids() {
            let (node, name) = (id.index(), self[id].op.describe().name);
            self.verify_node(id)
                .map_err(|fault| format!("node {node} ({name}): {fault}"))?;
        }
        let mut stored = HashSet::new();
        for store in &self.stores {
            check(stored.insert(store.image), "an image is stored twice")?;
            check(
                self[store.value]
                    .ty
                    .image()
                    .is_some_and(|it| it.depth != Depth::Bool),
                "a stored value is not an image of numbers",
            )?;
        }
        check(
            self.results
                .iter()
                .all(|&id| self[id].ty.scalar().is_some()),
            "a result is not a scalar",
        )?;
        let loops = self.enclosing_loops();
        check(
            self.roots().all(|id| loops[id.index()].is_empty()),
            "a value escapes its loop",
        )?;
        Ok(())
    }

    fn verify_node(&self, id: Id) -> Result<(), &'static str> {
        let node = &self[id];
        let table = node.op.describe();
        let types: Vec<Type> = node.args.iter().map(|&arg| self[arg].ty).collect();
        check(types.len() >= table.operands.len(), "too few operands")?;
        for (at, &ty) in types.iter().enumerate() {
            let wanted = table
                .operands
                .get(at)
                .copied()
                .or(table.rest)
                .ok_or("too many operands")?;
            check(accepts(wanted, ty), "an operand has the wrong type")?;
        }
        let images: Vec<_> = types.iter().filter_map(|ty| ty.image()).collect();
        let is_interleaved = |arg: &Id| self[*arg].op == Op::Interleave;
        check(
            !node.args.iter().any(is_interleaved),
            "only a store may take interleaved planes",
        )?;
        let result = node.ty.image();
        let one_extent = images.is_empty()
            || images
                .iter()
                .chain(&result)
                .all(|it| it.extent == images[0].extent);
        let is_stored_depth = result.is_some_and(|it| it.depth != Depth::Bool);
        let alike = images.windows(2).all(|pair| pair[0] == pair[1]);
        let well_typed = match node.op {
            Op::Freia(_)
                if !images
                    .iter()
                    .chain(&result)
                    .all(|it| Depth::FREIA.contains(&it.depth)) =>
            {
                false
            }
            Op::Const(value) => node
                .ty
                .scalar()
                .is_some_and(|ty| ty.convert(value) == value),
            Op::Param(_) | Op::Convert | Op::Arith(_) | Op::Real(_) => node.ty.scalar().is_some(),
            Op::Select => types[1..] == [node.ty, node.ty],
            Op::Input(_) | Op::Freia(Freia::Fill) => node.ty.image().is_some(),
            Op::Freia(Freia::Cast) => node
                .ty
                .image()
                .is_some_and(|ty| ty.extent == images[0].extent),
            Op::Freia(Freia::Measure(measure)) => alike && node.ty == Type::Scalar(measure.int()),
            Op::Load(load) => {
                let [across, _] = load.subsampled;
                is_stored_depth
                    && load.channel < load.channels
                    && load.channels <= 4
                    && (!across || load.channels % 2 == 0)
            }
            Op::Interleave => {
                is_stored_depth && alike && result == Some(images[0]) && images.len() <= 4
            }
            Op::Map(prim) => {
                one_extent && result.is_some_and(|it| self.is_map(prim, &node.args, it))
            }
            Op::Lookup => {
                let (index, table) = (images[0].depth, node.args[1]);
                matches!(index, Depth::U8 | Depth::U16)
                    && one_extent
                    && result.map(|it| Type::Table(it.depth)) == Some(types[1])
                    && self.has_entries(table, 1 << index.int().bits)
            }
            Op::Window(window) => {
                one_extent && result.is_some_and(|it| self.is_window(window, &node.args, it.depth))
            }
            Op::Reduce(reduce) => reduce.gives(images[0].depth, node.ty),
            Op::Table => match node.ty {
                Type::Table(depth) => types.iter().all(|&ty| ty == Type::Scalar(depth.scalar())),
                _ => false,
            },
            Op::LoadTable(_) => matches!(node.ty, Type::Table(depth) if depth != Depth::Bool),
            Op::Entry => {
                matches!(types[0], Type::Table(depth) if node.ty == Type::Scalar(depth.scalar()))
                    && types[1] == Type::Scalar(Depth::U8.int())
                    && self.has_entries(node.args[0], 256)
            }
            Op::Reconstruct(_) if !matches!(images[0].depth, Depth::U8 | Depth::I16) => false,
            Op::Carried { .. } => matches!(node.ty, Type::Scalar(_) | Type::Image(_)),
            Op::Loop(_) => {
                let (first, next) = types.split_at(types.len() / 2);
                let is_slot = |ty: &Type| matches!(ty, Type::Scalar(_) | Type::Image(_));
                node.ty == Type::Loop && first == next && first.iter().all(is_slot)
            }
            Op::Exit(slot) => {
                let slots = &self[node.args[0]].args;
                types[0] == Type::Loop && slot < slots.len() / 2 && self[slots[slot]].ty == node.ty
            }
            Op::Freia(Freia::Convolve { width, height }) if types.len() != 1 + width * height => {
                false
            }
            _ => alike && images.first().copied() == node.ty.image() && !images.is_empty(),
        };
        check(well_typed, "its type does not follow from its operands")
    }

    fn is_map(&self, prim: Prim, args: &[Id], result: ImageType) -> bool {
        let planes = self.operand_depth(prim, args);
        let from = planes.unwrap_or(result.depth);
        let depth = |at: usize| self[args[at]].ty.image().map(|it| it.depth);
        let is_value =
            |at: usize| depth(at) == Some(from) || self[args[at]].ty == Type::Scalar(from.scalar());
        prim.is_defined(from, result.depth)
            && (usize::from(prim == Prim::Select)..args.len()).all(is_value)
            && match prim {
                Prim::Fill => planes.is_none(),
                Prim::Select => depth(0) == Some(Depth::Bool),
                Prim::Shr => planes.is_some() && matches!(self.as_constant(args[1]), Some(0..32)),
                Prim::InRange => [0, 1, 2].map(depth) == [Some(from), None, None],
                _ => planes.is_some(),
            }
    }

    fn is_window(&self, window: Window, args: &[Id], to: Depth) -> bool {
        let from = self.image_type(args[0]).depth;
        window.is_defined(from, to)
            && (window.taps == Taps::Element
                || self[args[1]].ty == Type::Table(window.weights(from))
                    && self.may_be_valid_grid(args))
    }

    /// Each number that is known only at run time counts as the most harmless that it could be.
    fn may_be_valid_grid(&self, args: &[Id]) -> bool {
        let [x, y] = [4, 5].map(|at| self.as_constant(args[at]).unwrap_or(0));
        let [width, height] =
            [(2, x), (3, y)].map(|(at, anchor)| self.as_constant(args[at]).unwrap_or(anchor + 1));
        Grid::has_valid_shape([width, height, x, y])
            && self.has_entries(args[1], (width * height) as usize)
    }

    /// Only a guard can tell the length of a parameter.
    fn has_entries(&self, table: Id, count: usize) -> bool {
        match self[table].op {
            Op::Table => self[table].args.len() >= count,
            Op::Reduce(_) => 256 >= count,
            _ => true,
        }
    }
}

fn accepts(wanted: Operand, ty: Type) -> bool {
    match wanted {
        Operand::Image => ty.image().is_some(),
        Operand::ImageOrI32 => ty.image().is_some() || ty == Type::Scalar(Int::I32),
        Operand::I32 => ty == Type::Scalar(Int::I32),
        Operand::U32 => ty == Type::Scalar(Int::U32),
        Operand::Bool => ty == Type::Scalar(Int::BOOL),
        Operand::Scalar => ty.scalar().is_some(),
        Operand::Table => matches!(ty, Type::Table(_)),
        Operand::Any => true,
    }
}

fn check(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

#[cfg(test)]
mod tests {
    use super::Graph;

    #[test]
    #[should_panic(expected = "does not follow from its operands")]
    fn depths_may_not_mix() {
        Graph::parse("%a = input 0 : u8@0\n%b = input 1 : i16@0\n%c = add %a %b : u8@0");
    }

    #[test]
    fn what_no_target_would_run_is_refused() {
        let operands = "%x = load 0 : u8@0\n%f = load 1 : f32@0\n%t = table 1 1 1 : [u8]\n";
        Graph::parse(operands);
        for line in [
            "%y = load 2 channel=3/3 : u8@0",
            "%y = load 2 channel=0/3 subsampled=2x1 : u8@0",
            "%y = map.add %x %f : u8@0",
            "%y = map.add %f 1 : f32@0",
            "%y = map.add_sat %f %f : f32@0",
            "%y = map.add %x %x : u8@8",
            "%y = map.select %x %x %x : u8@0",
            "%y = map.shr %x 32 : u8@0",
            "%y = map.round %f : i32@0",
            "%y = lookup %x %t : u8@0",
            "%y = window.min %x %t 2 2 0 0 : u8@0",
            "%y = window.min %x %t 3 1 3 0 : u8@0",
            "%y = window.min border=256 %x %t 3 1 1 0 : u8@0",
            "%y = window.sum border=reflect %x %t 3 1 1 0 : i16@0",
            "%y = inf %f %f : f32@0",
            "%y = loop 0 0:u1 %t 0:u1 %t : loop",
            "%k = param 0 : i32\n%u = table 1 %k 1 : [u8]\n%y = window.min %x %u 4 1 0 0 : u8@0",
            "%k = load_table 2 : [u8]\n%y = window.min %x %k 200 1 0 0 : u8@0",
            "%y = reduce.sum %f : i64",
            "%y = reduce.histogram %f : [i32]",
            "%y = interleave %x %x : u8@0\n%z = map.add %y 1 : u8@0",
            "%y = map.gt %x 1 : bool@0\nstore 2 %y",
        ] {
            assert!(
                Graph::parse_unverified(&format!("{operands}{line}"))
                    .verify()
                    .is_err(),
                "{line}"
            );
        }
    }

    #[test]
    #[should_panic(expected = "escapes its loop")]
    fn carried_values_stay_in_their_loop() {
        Graph::parse("%a = carried 0 1 : u8@0\nstore 0 %a");
    }
}
