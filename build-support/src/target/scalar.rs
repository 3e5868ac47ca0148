//! Scalar nodes as C expressions that have no undefined behaviour and need no header.

use crate::graph::{Arith, Graph, Id, Int, Op};

pub(crate) fn c_type(ty: Int) -> String {
    match ty {
        Int::BOOL => "int".to_owned(),
        _ => format!("{}int{}_t", if ty.signed { "" } else { "u" }, ty.bits),
    }
}

fn literal(ty: Int, value: i128) -> String {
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

/// How C refers to a scalar: a constant in place, anything else by `name`.
pub(crate) fn operand(graph: &Graph, id: Id, name: &dyn Fn(Id) -> String) -> String {
    graph
        .as_constant(id)
        .map_or_else(|| name(id), |value| literal(graph.int(id), value))
}

/// The C expression for a constant, conversion, arithmetic or selection; `None` for other nodes.
pub(crate) fn expression(graph: &Graph, id: Id, name: &dyn Fn(Id) -> String) -> Option<String> {
    let int = graph[id].ty.scalar()?;
    let ty = c_type(int);
    let arg = |at: usize| operand(graph, graph[id].args[at], name);
    Some(match graph[id].op {
        Op::Const(value) => literal(int, value),
        Op::Convert if int == Int::BOOL => format!("{} != 0", arg(0)),
        Op::Convert => format!("({ty}){}", arg(0)),
        Op::Select => format!("{} ? {} : {}", arg(0), arg(1), arg(2)),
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
