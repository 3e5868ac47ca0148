//! Reads the [text form](super::text) of a graph, in which tests are written.

use super::text::{BORDERS, attributes};
use super::*;

#[rustfmt::skip]
fn operation(name: &str, numbers: &[usize]) -> Op {
    use {Arith as A, Measure as M, Point as P, Real as R};
    let [first, second] = [0, 1].map(|at| numbers.get(at).copied().unwrap_or(0));
    let arith = [A::Add, A::Sub, A::Mul, A::Div, A::Rem, A::And, A::Or, A::Xor, A::Shl, A::Shr, A::Eq, A::Lt];
    let real = [R::Add, R::Sub, R::Mul, R::Div, R::Sqrt, R::Eq, R::Lt, R::FromInt, R::ToInt, R::Resize];
    let point = [P::Add, P::Sub, P::Mul, P::Div, P::AddSat, P::SubSat, P::AbsDiff, P::Inf, P::Sup, P::And, P::Or, P::Xor];
    let morph = [Morph::Erode, Morph::Dilate];
    let others = [
        Op::Convert, Op::Select, Op::Interleave, Op::Lookup, Op::Table, Op::Entry,
        Op::Param(first), Op::Input(first), Op::Load(Load::whole(first)), Op::LoadTable(first),
        Op::Exit(first), Op::Loop(LoopId(first)), Op::Carried { of: LoopId(first), slot: second },
    ];
    let freia = [
        Freia::Fill, Freia::Cast, Freia::Not, Freia::Log2, Freia::Threshold, Freia::Replace, Freia::Median,
        Freia::Convolve { width: first, height: second },
    ];
    let combines = morph.map(Combine::Extreme).into_iter().chain([Combine::Median, Combine::Sum, Combine::Mean]);
    let windows = |combine| [Taps::Grid, Taps::Element].map(|taps| Window { combine, taps, border: Border::Skip });
    others.into_iter()
        .chain(freia.map(Op::Freia))
        .chain(Prim::all().map(Op::Map))
        .chain(combines.flat_map(windows).map(Op::Window))
        .chain(Reduce::ALL.map(Op::Reduce))
        .chain(arith.map(Op::Arith))
        .chain(real.map(Op::Real))
        .chain(point.map(Freia::Point).map(Op::Freia))
        .chain(morph.map(Freia::Morph).map(Op::Freia))
        .chain(morph.map(Op::Reconstruct))
        .chain([M::Min, M::Max, M::MinAt, M::MaxAt, M::Vol, M::Sad].map(Freia::Measure).map(Op::Freia))
        .find(|op| op.describe().name == name)
        .unwrap_or_else(|| panic!("no operation is called {name}"))
}

fn set_option(op: &mut Op, word: &str) {
    match (op, word.split_once('=')) {
        (Op::Load(load), Some(("channel", value))) => {
            let (channel, channels) = value.split_once('/').expect(word);
            [load.channel, load.channels] = [channel, channels].map(|it| it.parse().expect(word));
        }
        (Op::Load(load), Some(("subsampled", value))) => {
            load.subsampled = [value.starts_with('2'), value.ends_with('2')];
        }
        (Op::Window(window), Some(("border", value))) => {
            let named = BORDERS.iter().find(|it| it.1 == value);
            window.border =
                named.map_or_else(|| Border::Constant(value.parse().expect(word)), |it| it.0);
        }
        _ => panic!("cannot read `{word}`"),
    }
}

fn depth(word: &str) -> Depth {
    let named = Depth::ALL.into_iter().find(|it| it.to_string() == word);
    named.unwrap_or_else(|| panic!("no depth is called {word}"))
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
        None if word.starts_with('[') => Type::Table(depth(word.trim_matches(['[', ']']))),
        None => Type::Scalar(int(word)),
        Some((pixel, extent)) => Type::Image(ImageType {
            depth: depth(pixel),
            extent: Extent(extent.parse().unwrap()),
        }),
    }
}

impl Graph {
    /// Reads and verifies the text form. Names may be any word after `%`, and `0.5:f32` stands
    /// for the bits of that number.
    pub fn parse(text: &str) -> Graph {
        let graph = Graph::parse_unverified(text);
        graph.verify().unwrap();
        graph
    }

    pub(crate) fn parse_unverified(text: &str) -> Graph {
        let mut graph = Graph::default();
        let mut names = HashMap::new();
        for line in text.lines() {
            let mut operand = |word: &str| match names.get(word) {
                Some(&id) => id,
                None => {
                    let (value, ty) = word.split_once(':').unwrap_or((word, "i32"));
                    match ty {
                        "f32" => graph
                            .constant(Int::U32, value.parse::<f32>().expect(line).to_bits().into()),
                        _ => graph.constant(int(ty), value.parse().expect(line)),
                    }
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
                    let (options, args): (Vec<&str>, _) =
                        args.iter().partition(|it| it.contains('='));
                    let mut op = operation(op, &numbers);
                    options.iter().for_each(|word| set_option(&mut op, word));
                    let args: Vec<_> = args.iter().map(|arg| operand(arg)).collect();
                    names.insert(name, graph.add(op, &args, ty(node_type), None));
                }
                _ => panic!("cannot read `{line}`"),
            }
        }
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

#[test]
fn random_core_graphs_round_trip() {
    let mut random = arbitrary::Random::new(0);
    for _ in 0..200 {
        let text = arbitrary::core_graph(&mut random, 12).to_string();
        assert_eq!(Graph::parse(&text).to_string(), text);
    }
}
