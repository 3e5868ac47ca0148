//! A graph as text, one node a line. Constants stand in place, and are `i32` unless marked.
//!
//! ```text
//! %0 = input 0 : u8@0
//! %1 = erode %0 511 2:u32 : u8@0
//! %2 = vol %1 : i32
//! store 1 %1
//! result %2
//! ```
//!
//! The same at the core level, on the green channel of a colour image:
//!
//! ```text
//! %0 = load 0 channel=1/3 : u8@0
//! %1 = table 1 1 1 : [u8]
//! %2 = window.min border=reflect %0 %1 3 1 1 0 : u8@0
//! %3 = reduce.sum %2 : i64
//! ```

use std::collections::HashMap;
use std::fmt;

use super::{Border, Freia, Graph, Id, Int, Load, Op};

/// The numbers that follow an operation's name.
pub(super) fn attributes(op: Op) -> Vec<usize> {
    match op {
        Op::Param(number) | Op::Input(number) | Op::LoadTable(number) | Op::Exit(number) => {
            vec![number]
        }
        Op::Load(load) => vec![load.image],
        Op::Loop(id) => vec![id.0],
        Op::Carried { of, slot } => vec![of.0, slot],
        Op::Freia(Freia::Convolve { width, height }) => vec![width, height],
        _ => vec![],
    }
}

pub(super) const BORDERS: [(Border, &str); 3] = [
    (Border::Replicate, "replicate"),
    (Border::Reflect, "reflect"),
    (Border::Reflect101, "reflect101"),
];

/// The words of the form `key=value` that follow those numbers. A default is left out.
fn options(op: Op) -> Vec<String> {
    match op {
        Op::Load(Load {
            channel,
            channels,
            subsampled,
            ..
        }) => {
            let [across, down] = subsampled.map(|it| 1 + u8::from(it));
            let channel = (channels > 1).then(|| format!("channel={channel}/{channels}"));
            let every = (across * down > 1).then(|| format!("subsampled={across}x{down}"));
            channel.into_iter().chain(every).collect()
        }
        Op::Window(window) => match window.border {
            Border::Constant(value) => vec![format!("border={value}")],
            border => {
                let named = BORDERS.iter().filter(|it| it.0 == border);
                named.map(|(_, name)| format!("border={name}")).collect()
            }
        },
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
            let numbers = attributes(node.op).into_iter().map(|it| it.to_string());
            let operands = node.args.iter().map(|&arg| operand(arg));
            for word in numbers.chain(options(node.op)).chain(operands) {
                write!(f, " {word}")?;
            }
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
