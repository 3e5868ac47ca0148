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

use super::{Graph, Id, Int, Op};

/// The numbers that follow an operation's name.
fn attributes(op: Op) -> Vec<usize> {
    match op {
        Op::Param(number) | Op::Input(number) | Op::Exit(number) => vec![number],
        Op::Loop(id) => vec![id.0],
        Op::Carried { of, slot } => vec![of.0, slot],
        Op::Convolve { width, height } => vec![width, height],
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

#[cfg(test)]
mod parse {
    use super::super::*;
    use super::attributes;

    fn operation(name: &str, numbers: &[usize]) -> Op {
        use {Arith as A, Measure as M, Point as P, Real as R};
        let number = |at: usize| numbers.get(at).copied().unwrap_or(0);
        let (first, second) = (number(0), number(1));
        let arith = [
            A::Add,
            A::Sub,
            A::Mul,
            A::Div,
            A::Rem,
            A::And,
            A::Or,
            A::Xor,
            A::Shl,
            A::Shr,
            A::Eq,
            A::Lt,
        ];
        let point = [
            P::Add,
            P::Sub,
            P::Mul,
            P::Div,
            P::AddSat,
            P::SubSat,
            P::AbsDiff,
            P::Inf,
            P::Sup,
            P::And,
            P::Or,
            P::Xor,
        ];
        let morph = [Morph::Erode, Morph::Dilate];
        [
            Op::Convert,
            Op::Select,
            Op::Fill,
            Op::Cast,
            Op::Not,
            Op::Log2,
            Op::Threshold,
            Op::Replace,
            Op::Median,
        ]
        .into_iter()
        .chain([
            Op::Param(first),
            Op::Input(first),
            Op::Exit(first),
            Op::Loop(LoopId(first)),
        ])
        .chain([
            Op::Carried {
                of: LoopId(first),
                slot: second,
            },
            Op::Convolve {
                width: first,
                height: second,
            },
        ])
        .chain(arith.map(Op::Arith))
        .chain(
            [
                R::Add,
                R::Sub,
                R::Mul,
                R::Div,
                R::Sqrt,
                R::Eq,
                R::Lt,
                R::FromInt,
                R::ToInt,
                R::Resize,
            ]
            .map(Op::Real),
        )
        .chain(point.map(Op::Point))
        .chain(morph.map(Op::Morph))
        .chain(morph.map(Op::Reconstruct))
        .chain([M::Min, M::Max, M::MinAt, M::MaxAt, M::Vol, M::Sad].map(Op::Measure))
        .find(|op| op.describe().name == name)
        .unwrap_or_else(|| panic!("no operation is called {name}"))
    }

    fn int(word: &str) -> Int {
        Int {
            bits: word[1..].parse().unwrap(),
            signed: word.starts_with('i'),
        }
    }

    fn ty(word: &str) -> Type {
        match word.split_once('@') {
            _ if word == "loop" => Type::Loop,
            None => Type::Scalar(int(word)),
            Some((depth, extent)) => Type::Image(ImageType {
                depth: Depth::from_bits(int(depth).bits.into()).unwrap(),
                extent: Extent(extent.parse().unwrap()),
            }),
        }
    }

    impl Graph {
        /// Reads and verifies the text form. Names may be any word after `%`.
        pub fn parse(text: &str) -> Graph {
            let mut graph = Graph::default();
            let mut names = HashMap::new();
            for line in text.lines() {
                let mut operand = |word: &str| match names.get(word) {
                    Some(&id) => id,
                    None => {
                        let (value, ty) = word.split_once(':').unwrap_or((word, "i32"));
                        graph.constant(int(ty), value.parse().expect(line))
                    }
                };
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    [] => {}
                    ["store", image, value] => {
                        let value = operand(value);
                        graph.stores.push(Store {
                            image: image.parse().unwrap(),
                            value,
                        });
                    }
                    ["result", value] => {
                        let value = operand(value);
                        graph.results.push(value);
                    }
                    [name, "=", op, ref rest @ .., ":", node_type] => {
                        let (numbers, args) = rest.split_at(attributes(operation(op, &[])).len());
                        let numbers: Vec<_> = numbers.iter().map(|n| n.parse().unwrap()).collect();
                        let args: Vec<_> = args.iter().map(|arg| operand(arg)).collect();
                        names.insert(
                            name,
                            graph.add(operation(op, &numbers), &args, ty(node_type), None),
                        );
                    }
                    _ => panic!("cannot read `{line}`"),
                }
            }
            graph.verify().unwrap();
            graph
        }
    }

    #[test]
    fn text_round_trips() {
        let text = "\
%0 = input 0 : u8@0
%1 = param 0 : u32
%2 = carried 0 1 : u8@0
%3 = erode %2 511 %1 : u8@0
%4 = convolve 3 1 %3 1 -2 1 : u8@0
%5 = vol %4 : i32
%6 = < 100 %5 : u1
%7 = loop 0 1:u1 %0 %6 %4 : loop
%8 = exit 1 %7 : u8@0
store 1 %8
result 7:u64
";
        assert_eq!(Graph::parse(text).to_string(), text);
    }
}
