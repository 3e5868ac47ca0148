//! Scalar nodes as C expressions that have no undefined behaviour and need no header.

use freia_graph::{Arith, Depth, Graph, Id, Int, LoopId, Op, Real};

pub fn c_type(ty: Int) -> String {
    match ty {
        Int::BOOL => "int".to_owned(),
        _ => format!("{}int{}_t", if ty.signed { "" } else { "u" }, ty.bits),
    }
}

/// The type of a table's entries. An `f32` is held as its bits.
pub fn entry_type(depth: Depth) -> String {
    c_type(depth.max(Depth::U8).int())
}

pub fn literal(ty: Int, value: i128) -> String {
    let suffix = match (ty.signed, ty.bits) {
        (false, 32) => "u",
        (false, 64) => "ull",
        (true, 64) => "ll",
        _ => "",
    };
    match value {
        0.. => format!("{value}{suffix}"),
        _ if value == ty.lowest() => format!("({}{suffix} - 1)", value + 1),
        _ => format!("({value}{suffix})"),
    }
}

/// The floating-point type whose bits `ty` carries.
pub fn real_type(ty: Int) -> &'static str {
    if ty.bits == 32 { "float" } else { "double" }
}

fn reinterpret(value: &str, from: &str, to: &str) -> String {
    format!("(union {{ {from} from; {to} to; }}){{{value}}}.to")
}

pub fn real_from_bits(ty: Int, bits: &str) -> String {
    reinterpret(bits, &c_type(ty), real_type(ty))
}

pub fn bits_of_real(ty: Int, real: &str) -> String {
    reinterpret(real, real_type(ty), &c_type(ty))
}

/// How C refers to a scalar: a constant in place, anything else by `name`.
pub fn operand(graph: &Graph, id: Id, name: &dyn Fn(Id) -> String) -> String {
    graph
        .as_constant(id)
        .map_or_else(|| name(id), |value| literal(graph.int(id), value))
}

/// The C expression for a constant, conversion, arithmetic or selection; `None` for other nodes.
pub fn expression(graph: &Graph, id: Id, name: &dyn Fn(Id) -> String) -> Option<String> {
    let int = graph[id].ty.scalar()?;
    let ty = c_type(int);
    let arg = |at: usize| operand(graph, graph[id].args[at], name);
    Some(match graph[id].op {
        Op::Const(value) => literal(int, value),
        Op::Convert if int == Int::BOOL => format!("{} != 0", arg(0)),
        Op::Convert => format!("({ty}){}", arg(0)),
        Op::Select => format!("{} ? {} : {}", arg(0), arg(1), arg(2)),
        Op::Real(op) => {
            let real = |at: usize| real_from_bits(graph.int(graph[id].args[at]), &arg(at));
            let combined = || {
                format!(
                    "{} {} {}",
                    real(0),
                    &graph[id].op.describe().name[1..],
                    real(1)
                )
            };
            match op {
                Real::Add | Real::Sub | Real::Mul | Real::Div => bits_of_real(int, &combined()),
                Real::Sqrt => {
                    let suffix = if int.bits == 32 { "f" } else { "" };
                    bits_of_real(int, &format!("__builtin_sqrt{suffix}({})", real(0)))
                }
                Real::Eq | Real::Lt => combined(),
                Real::FromInt => bits_of_real(int, &format!("({}){}", real_type(int), arg(0))),
                Real::Resize => bits_of_real(int, &format!("({}){}", real_type(int), real(0))),
                Real::ToInt => format!("({ty}){}", real(0)),
                Real::Pow | Real::Method(_) => return None,
            }
        }
        Op::Arith(arith) => {
            let (left, right, sign) = (arg(0), arg(1), graph[id].op.describe().name);
            let unsigned = if int.bits == 64 {
                "uint64_t"
            } else {
                "uint32_t"
            };
            let divisor = graph.as_constant(graph[id].args[1]);
            let count = format!("({right} & {})", int.bits - 1);
            match arith {
                Arith::Add | Arith::Sub | Arith::Mul => {
                    format!("({ty})(({unsigned}){left} {sign} ({unsigned}){right})")
                }
                Arith::Shl => format!("({ty})(({unsigned}){left} << {count})"),
                Arith::Shr => format!("{left} >> {count}"),
                Arith::Div | Arith::Rem => {
                    let (sign, by_minus_one) = match arith {
                        Arith::Div => ("/", format!("({ty})(0 - ({unsigned}){left})")),
                        _ => ("%", "0".to_owned()),
                    };
                    let plain = format!("{left} {sign} {right}");
                    match divisor {
                        Some(0) => "0".to_owned(),
                        Some(-1) => by_minus_one,
                        Some(_) => plain,
                        None if int.signed => {
                            format!("!{right} ? 0 : {right} == -1 ? {by_minus_one} : {plain}")
                        }
                        None => format!("!{right} ? 0 : {plain}"),
                    }
                }
                Arith::And | Arith::Or | Arith::Xor | Arith::Eq | Arith::Lt => {
                    format!("{left} {sign} {right}")
                }
            }
        }
        _ => return None,
    })
}

fn slot_variable(of: LoopId, slot: usize) -> String {
    format!("loop{}_{slot}", of.0)
}

fn loop_id(graph: &Graph, id: Id) -> LoopId {
    match graph[id].op {
        Op::Loop(own) => own,
        _ => unreachable!("the node is a loop"),
    }
}

/// The variable that says whether a loop goes on.
pub fn condition(graph: &Graph, repeat: Id) -> String {
    slot_variable(loop_id(graph, repeat), 0)
}

/// The variable of each scalar slot of a loop, with its first and its next value.
pub fn slots(graph: &Graph, repeat: Id) -> Vec<(String, Id, Id)> {
    let (of, (firsts, nexts)) = (loop_id(graph, repeat), graph.firsts_and_nexts(repeat));
    let scalars = (0..firsts.len()).filter(|&slot| graph[firsts[slot]].ty.scalar().is_some());
    Vec::from_iter(scalars.map(|slot| (slot_variable(of, slot), firsts[slot], nexts[slot])))
}

/// The C expression for any scalar but a measure, in a routine that declares its loops' [`slots`].
pub fn definition(graph: &Graph, id: Id, name: &dyn Fn(Id) -> String) -> String {
    match graph[id].op {
        Op::Param(number) if graph.int(id) == Int::BOOL => format!("scalar[{number}] != 0"),
        Op::Param(number) => format!("({})scalar[{number}]", c_type(graph.int(id))),
        Op::Entry => {
            let [table, index] = [0, 1].map(|at| operand(graph, graph[id].args[at], name));
            format!("({}){table}[{index}]", c_type(graph.int(id)))
        }
        Op::Carried { of, slot } => slot_variable(of, slot),
        Op::Exit(slot) => slot_variable(loop_id(graph, graph[id].args[0]), slot),
        _ => expression(graph, id, name).expect("the node is scalar arithmetic"),
    }
}
