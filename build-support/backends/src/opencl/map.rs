//! Primitives and lookups, as expressions on vectors.

use super::lower::{KernelInput, LoweredKernel};
use super::values::{ClType, ValueId};
use crate::intern;
use freia_graph::range::Range;
use freia_graph::{Depth, Id, Int, Prim};

/// Dividends below this are divided as floats, as `small_quotient` does.
const SMALL_DIVIDEND: i128 = 1 << 19;

impl LoweredKernel<'_> {
    /// An image, or a scalar in every lane, wrapped to `ty`.
    fn operand(&mut self, id: Id, ty: ClType) -> ValueId {
        if self.graph[id].ty.image().is_some() {
            let pixels = self.pixels(id);
            return self.values.convert(pixels, ty);
        }
        let sign = if self.graph.int(id) == Int::BOOL {
            "-"
        } else {
            ""
        };
        let text = format!("({ty}16)({ty}){sign}{}", self.scalar(id));
        self.values.code(ty, &[], text)
    }

    pub fn lookup(&mut self, id: Id) -> ValueId {
        let (args, ty) = (&self.graph[id].args, ClType::from(self.depth(id)));
        let entries = 1 << self.depth(args[0]).int().bits;
        let frame = intern(&mut self.reads, KernelInput::Table(args[1], entries));
        let index = self.operand(args[0], ClType::Int);
        let sign = if self.depth(id) == Depth::Bool {
            "-"
        } else {
            ""
        };
        let text = format!("{sign}lookup_{ty}(f{frame}, {index})");
        self.values.code(ty, &[index], text)
    }

    pub fn map(&mut self, prim: Prim, id: Id) -> ValueId {
        let (args, ty) = (&self.graph[id].args, ClType::from(self.depth(id)));
        let from = self.graph.operand_depth(prim, args);
        let (operands, text) = match prim {
            Prim::Fill => return self.operand(args[0], ty),
            Prim::Convert => {
                let pixels = self.pixels(args[0]);
                let numbers = self.values.as_numbers(pixels, self.depth(args[0]));
                let numbers = self.values.convert(numbers, ty);
                if self.depth(id) != Depth::F32 {
                    return numbers;
                }
                (
                    vec![numbers],
                    format!("as_int16(CONVERT(float, {numbers}))"),
                )
            }
            Prim::Saturate => {
                let wide = self.operand(args[0], ClType::Int);
                (vec![wide], format!("saturate_{ty}({wide})"))
            }
            Prim::Shr => {
                let (wide, count) = (self.operand(args[0], ClType::Int), self.scalar(args[1]));
                (vec![wide], format!("CONVERT({ty}, {wide} >> {count})"))
            }
            Prim::Log2 => {
                let pixels = self.pixels(args[0]);
                (vec![pixels], format!("log2_{ty}({pixels})"))
            }
            Prim::Select => {
                let mask = self.pixels(args[0]);
                let [yes, no] = [args[1], args[2]].map(|arg| self.operand(arg, ty));
                (
                    vec![mask, yes, no],
                    format!("select_{ty}({mask}, {yes}, {no})"),
                )
            }
            _ if from == Some(Depth::F32) => self.on_floats(prim, ty, args),
            Prim::Gt | Prim::Eq | Prim::InRange => self.comparison(prim, args),
            _ => return self.arithmetic(prim, self.depth(id), [args[0], args[1]]),
        };
        self.values.code(ty, &operands, text)
    }

    /// The operands of a primitive on floats, and its text.
    fn on_floats(&mut self, prim: Prim, to: ClType, args: &[Id]) -> (Vec<ValueId>, String) {
        let operands = Vec::from_iter(args.iter().map(|&arg| self.operand(arg, ClType::Int)));
        let name = prim.name().trim_start_matches("map.");
        let list = Vec::from_iter(operands.iter().map(ValueId::to_string)).join(", ");
        let text = match prim {
            Prim::Round | Prim::Truncate => {
                format!("CONVERT({to}, {name}_float({list}, LOWEST_{to}, HIGHEST_{to}))")
            }
            _ => format!("{name}_float({list})"),
        };
        (operands, text)
    }

    /// The operands of a mask, and its text.
    fn comparison(&mut self, prim: Prim, args: &[Id]) -> (Vec<ValueId>, String) {
        let (planes, scalars): (Vec<Id>, Vec<Id>) = args
            .iter()
            .partition(|&&arg| self.graph[arg].ty.image().is_some());
        let ty = ClType::from(self.depth(planes[0]));
        let is_plane_first = planes[0] == args[0];
        let planes = Vec::from_iter(planes.into_iter().map(|plane| self.pixels(plane)));
        let scalars = Vec::from_iter(scalars.into_iter().map(|scalar| self.scalar(scalar)));
        let between =
            |low: &str, high: &str| format!("in_range_{ty}({}, {low}, {high})", planes[0]);
        let text = match (prim, &scalars[..]) {
            (Prim::Gt, []) => format!("as_uchar16(CONVERT(char, {} > {}))", planes[0], planes[1]),
            (_, []) => format!("as_uchar16(CONVERT(char, {} == {}))", planes[0], planes[1]),
            (Prim::Gt, [bound]) if is_plane_first => format!("~{}", between("INT_MIN", bound)),
            (Prim::Gt, [bound]) => format!("~{}", between(bound, "INT_MAX")),
            _ => between(&scalars[0], &scalars[scalars.len() - 1]),
        };
        (planes, text)
    }

    fn arithmetic(&mut self, prim: Prim, depth: Depth, args: [Id; 2]) -> ValueId {
        let ty = ClType::from(depth);
        let fits = args.map(|arg| self.ranges[arg].within(Range::of(depth.int())));
        let by_constant = self.ranges[args[1]]
            .constant()
            .is_some_and(|divisor| divisor > 0);
        let is_narrow = fits == [true; 2] && (prim != Prim::Div || by_constant);
        if prim.saturates() && !is_narrow {
            return self.wide_arithmetic(prim, ty, args);
        }
        let [a, b] = args.map(|arg| self.operand(arg, ty));
        let text = match prim {
            Prim::Add => format!("add_{ty}({a}, {b})"),
            Prim::Sub => format!("sub_{ty}({a}, {b})"),
            Prim::Mul => format!("mul_{ty}({a}, {b})"),
            Prim::AbsDiff => format!("absdiff_{ty}({a}, {b})"),
            Prim::AddSat => format!("add_sat({a}, {b})"),
            Prim::SubSat => format!("sub_sat({a}, {b})"),
            Prim::Div => format!("{a} / {b}"),
            Prim::Min => format!("min({a}, {b})"),
            Prim::Max => format!("max({a}, {b})"),
            Prim::And => format!("{a} & {b}"),
            Prim::Or => format!("{a} | {b}"),
            Prim::Xor => format!("{a} ^ {b}"),
            _ => unreachable!("{prim:?} does not take two integers"),
        };
        self.values.code(ty, &[a, b], text)
    }

    /// A saturating operation in 32 bits.
    fn wide_arithmetic(&mut self, prim: Prim, ty: ClType, args: [Id; 2]) -> ValueId {
        let is_large = prim == Prim::Div && self.ranges[args[0]].magnitude() >= SMALL_DIVIDEND;
        let [a, b] = args.map(|arg| match self.graph[arg].ty.scalar() {
            Some(_) if prim != Prim::Div => {
                let text = format!("bounded({})", self.scalar(arg));
                self.values.code(ClType::Int, &[], text)
            }
            _ => self.operand(arg, ClType::Int),
        });
        let exact = match prim {
            Prim::AddSat => format!("{a} + {b}"),
            Prim::SubSat => format!("{a} - {b}"),
            Prim::AbsDiff => format!("max({a}, {b}) - min({a}, {b})"),
            Prim::Min => format!("min({a}, {b})"),
            Prim::Max => format!("max({a}, {b})"),
            _ if is_large => format!("large_quotient({a}, {b})"),
            _ => format!("small_quotient({a}, {b})"),
        };
        self.values
            .code(ty, &[a, b], format!("saturate_{ty}({exact})"))
    }
}
