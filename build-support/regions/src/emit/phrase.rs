//! Scalar expressions for a person to read, in the language of the program.

use crate::ir::Language;
use freia_graph::{Arith, Graph, Id, Int, Op, Real, decode_real};

#[derive(Clone, Default)]
pub struct Phrase {
    pub text: String,
    /// Whether it needs parentheses as an operand.
    pub is_compound: bool,
}

impl Phrase {
    pub fn simple(text: impl Into<String>) -> Self {
        let (text, is_compound) = (text.into(), false);
        Self { text, is_compound }
    }

    pub fn compound(text: String) -> Self {
        let is_compound = true;
        Self { text, is_compound }
    }

    pub fn enclosed(&self) -> String {
        match self.is_compound {
            true => format!("({})", self.text),
            false => self.text.clone(),
        }
    }

    pub fn cast(&self, to: Int, language: Language) -> Self {
        match language {
            Language::C => {
                let ty = freia_backends::scalar::c_type(to);
                Self::simple(format!("({ty}){}", self.enclosed()))
            }
            Language::Rust => Self::compound(format!("{} as {to}", self.enclosed())),
        }
    }

    /// A constant or an operation, given the phrases `of` earlier nodes. Conversions between
    /// integers are not shown. Any other node is empty.
    pub fn of_node(graph: &Graph, id: Id, language: Language, of: &dyn Fn(Id) -> Self) -> Self {
        let (op, args) = (graph[id].op, &graph[id].args);
        let operand = |at: usize| match (op, graph.as_constant(args[at])) {
            (Op::Real(real), Some(bits)) if real != Real::FromInt => match graph.int(args[at]) {
                single @ Int::U32 => format!("{:?}", decode_real(single, bits) as f32),
                double => format!("{:?}", decode_real(double, bits)),
            },
            _ => of(args[at]).enclosed(),
        };
        let binary = |[left, right]: [String; 2], sign: &str| {
            Self::compound(format!("{left} {sign} {right}"))
        };
        if let Some(truth) = graph.negated(id) {
            let sides = || [0, 1].map(|at| of(graph[truth].args[at]).enclosed());
            return match graph[truth].op {
                Op::Arith(Arith::Eq) => binary(sides(), "!="),
                Op::Arith(Arith::Lt) => binary(sides(), ">="),
                _ => Self::simple(format!("!{}", operand(0))),
            };
        }
        let is_truth = graph[id].ty.scalar() == Some(Int::BOOL);
        let name = op.describe().name;
        match (op, language) {
            (Op::Const(value), _) => Self::simple(value.to_string()),
            (Op::Convert, _) if is_truth => binary([operand(0), "0".into()], "!="),
            (Op::Convert | Op::Real(Real::FromInt | Real::Resize), _) => of(args[0]),
            (Op::Real(Real::ToInt), _) => of(args[0]).cast(graph.int(id), language),
            (Op::Real(Real::Sqrt), Language::C) => {
                Self::simple(format!("sqrt({})", of(args[0]).text))
            }
            (Op::Real(Real::Sqrt | Real::Method(_) | Real::Pow), _) => {
                let argument = String::from_iter((1..args.len()).map(operand));
                Self::simple(format!("{}.{name}({argument})", operand(0)))
            }
            (Op::Real(_), _) => binary([0, 1].map(operand), name.trim_start_matches('f')),
            (Op::Arith(arith), _) => {
                let sign = match arith {
                    Arith::Rem => "%",
                    Arith::And if is_truth => "&&",
                    Arith::Or if is_truth => "||",
                    _ => name,
                };
                binary([0, 1].map(operand), sign)
            }
            (Op::Select, _) => {
                let [test, yes, no] = [0, 1, 2].map(operand);
                Self::compound(match language {
                    Language::C => format!("{test} ? {yes} : {no}"),
                    Language::Rust => format!("if {test} {{ {yes} }} else {{ {no} }}"),
                })
            }
            _ => Self::default(),
        }
    }
}
