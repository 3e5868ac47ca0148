//! Checks that a graph is well formed, so that a faulty pass is caught where it ran.

use std::collections::HashSet;

use super::{Freia, Graph, Id, Int, Op, Operand, Type};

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
                self[store.value].ty.image().is_some(),
                "a stored value is not an image",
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
        let alike = images.windows(2).all(|pair| pair[0] == pair[1]);
        let well_typed = match node.op {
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
            Op::Carried { .. } => node.ty != Type::Loop,
            Op::Loop(_) => {
                let (first, next) = types.split_at(types.len() / 2);
                node.ty == Type::Loop && first == next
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
}

fn accepts(wanted: Operand, ty: Type) -> bool {
    match wanted {
        Operand::Image => ty.image().is_some(),
        Operand::ImageOrI32 => ty.image().is_some() || ty == Type::Scalar(Int::I32),
        Operand::I32 => ty == Type::Scalar(Int::I32),
        Operand::U32 => ty == Type::Scalar(Int::U32),
        Operand::Bool => ty == Type::Scalar(Int::BOOL),
        Operand::Scalar => ty.scalar().is_some(),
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
    #[should_panic(expected = "escapes its loop")]
    fn carried_values_stay_in_their_loop() {
        Graph::parse("%a = carried 0 1 : u8@0\nstore 0 %a");
    }
}
