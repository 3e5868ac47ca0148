//! A graph as text, one node a line. Constants stand in place, and are `i32` unless marked.
//!
//! ```text
//! %0 = input 0 : u8@0
//! %1 = erode %0 511 2:u32 : u8@0
//! %2 = vol %1 : i32
//! store 1 %1
//! result %2
//! ```

use std::collections::HashMap;
use std::fmt;

use super::{Freia, Graph, Id, Int, Op};

/// The numbers that follow an operation's name.
pub(super) fn attributes(op: Op) -> Vec<usize> {
    match op {
        Op::Param(number) | Op::Input(number) | Op::Exit(number) => vec![number],
        Op::Loop(id) => vec![id.0],
        Op::Carried { of, slot } => vec![of.0, slot],
        Op::Freia(Freia::Convolve { width, height }) => vec![width, height],
        _ => vec![],
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let named = || self.ids().filter(|&id| self.as_constant(id).is_none());
        let numbers: HashMap<Id, usize> = named().zip(0..).collect();
        let operand = |id: Id| match self.as_constant(id) {
            Some(value) if self.int(id) == Int::I32 => value.to_string(),
            Some(value) => format!("{value}:{}", self.int(id)),
            None => format!("%{}", numbers[&id]),
        };
        for id in named() {
            let node = &self[id];
            write!(f, "{} = {}", operand(id), node.op.describe().name)?;
            attributes(node.op)
                .iter()
                .try_for_each(|number| write!(f, " {number}"))?;
            node.args
                .iter()
                .try_for_each(|&arg| write!(f, " {}", operand(arg)))?;
            writeln!(f, " : {}", node.ty)?;
        }
        for store in &self.stores {
            writeln!(f, "store {} {}", store.image, operand(store.value))?;
        }
        self.results
            .iter()
            .try_for_each(|&result| writeln!(f, "result {}", operand(result)))
    }
}
