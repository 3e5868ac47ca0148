//! `f32` arithmetic, with each operation rounded as Rust rounds it.

use super::integers::Integer;
use super::{Attempt, Form, Kind, Lifter, TOO_WIDE, Value};
use freia_graph::range::Range;
use freia_graph::{Arith, Depth, Id, Int, Op, Prim, Real};

const SIGN: i128 = 1 << 31;

impl Lifter<'_, '_, '_> {
    pub(super) fn single(&mut self, id: Id) -> Attempt<Id> {
        match self.lift(id, Kind::Single)? {
            Value::Single(id) => Ok(id),
            _ => unreachable!("a value has the kind that was asked for"),
        }
    }

    fn floats(&mut self, prim: Prim, operands: &[Id]) -> Id {
        self.map(prim, operands, Depth::F32)
    }

    fn with_float(&mut self, prim: Prim, value: Id, constant: f32) -> Id {
        let constant = self.planes.single(constant);
        self.floats(prim, &[value, constant])
    }

    pub(super) fn new_single(&mut self, id: Id) -> Attempt<Id> {
        let graph = self.planes.graph();
        let (node, int) = (graph[id].clone(), graph.int(id));
        let last = node.args.last().and_then(|&it| graph.as_constant(it));
        match (self.forms.get(&id), node.op, &node.args[..]) {
            _ if int != Int::U32 => Err(TOO_WIDE),
            _ if !self.varies(id) => Ok(id),
            _ if self.inputs.contains_key(&id) => Ok(self.inputs[&id]),
            (Some(&form @ (Form::Rounded(real) | Form::Floor(real) | Form::Ceiling(real))), ..) => {
                self.single(real).map(|it| self.whole(it, form))
            }
            (_, Op::Real(Real::FromInt), &[value]) => {
                let integer = self.integer(value)?.id;
                let plane = self.planes.filled(integer, Depth::I32);
                Ok(self.planes.converted(plane, Depth::F32))
            }
            (_, Op::Real(real), operands) => {
                let prim = match real {
                    Real::Add => Prim::Add,
                    Real::Sub => Prim::Sub,
                    Real::Mul => Prim::Mul,
                    Real::Sqrt => Prim::Sqrt,
                    Real::Div => Prim::Div,
                    _ => return Err(TOO_WIDE),
                };
                let operands = operands.iter().map(|&it| self.single(it));
                let operands = operands.collect::<Attempt<Vec<_>>>()?;
                Ok(self.floats(prim, &operands))
            }
            (_, Op::Arith(Arith::Xor), &[real, _]) if last == Some(SIGN) => self
                .single(real)
                .map(|it| self.with_float(Prim::Mul, it, -1.0)),
            (_, Op::Arith(Arith::And), &[real, _]) if last == Some(SIGN - 1) => {
                self.single(real).map(|it| self.floats(Prim::Abs, &[it]))
            }
            (_, Op::Select, &[test, yes, no]) => {
                let (test, arms) = (self.truth(test)?, [self.single(yes)?, self.single(no)?]);
                Ok(self.select(test, arms, Depth::F32))
            }
            (_, Op::Entry, operands) => self.entry(operands),
            _ => Err(TOO_WIDE),
        }
    }

    /// `round`, `floor` or `ceil`.
    fn whole(&mut self, real: Id, form: Form) -> Id {
        // From here on no float has a fraction, so adding this rounds to a whole number.
        const WHOLE: f32 = (1 << 23) as f32;
        let [zero, whole] = [0.0, WHOLE].map(|it| self.planes.single(it));
        let (magnitude, is_negative) = (
            self.floats(Prim::Abs, &[real]),
            self.floats(Prim::Gt, &[zero, real]),
        );
        let start = match form {
            Form::Rounded(_) => self.with_float(Prim::Add, magnitude, 0.5f32.next_down()),
            _ => magnitude,
        };
        let nearest = self.with_float(Prim::Add, start, WHOLE);
        let nearest = self.with_float(Prim::Sub, nearest, WHOLE);
        let [below, above] =
            [(Prim::Sub, [nearest, start]), (Prim::Add, [start, nearest])].map(|(prim, order)| {
                let (has_missed, next) = (
                    self.floats(Prim::Gt, &order),
                    self.with_float(prim, nearest, 1.0),
                );
                self.select(has_missed, [next, nearest], Depth::F32)
            });
        let [of_negative, of_positive] = match form {
            Form::Floor(_) => [above, below],
            Form::Ceiling(_) => [below, above],
            _ => [below; 2],
        };
        let of_negative = self.with_float(Prim::Mul, of_negative, -1.0);
        let rounded = self.select(is_negative, [of_negative, of_positive], Depth::F32);
        // A zero keeps its sign, and a NaN stays one.
        let tests = [[whole, magnitude], [magnitude, zero]].map(|it| self.floats(Prim::Gt, &it));
        let may_have_fraction = self.logic(Arith::And, tests);
        self.select(may_have_fraction, [rounded, real], Depth::F32)
    }

    /// `real as int`. Planes convert floats to at most 16 bits, so no pixel may need more.
    pub(super) fn saturated(&mut self, real: Id, int: Int) -> Attempt<Integer> {
        let depth = match (int.signed, int.bits) {
            (true, _) => Depth::I16,
            (false, 8) => Depth::U8,
            (false, _) => Depth::U16,
        };
        let (real, is_rounded) = match self.forms.get(&real) {
            Some(&Form::Rounded(inner)) if !int.signed => (inner, true),
            Some(&Form::Floor(inner)) if !int.signed => (inner, false),
            _ => (real, false),
        };
        let real = self.single(real)?;
        let mut plane = self.planes.filled(real, Depth::F32);
        if int.bits > 16 {
            let size = if int.signed {
                self.floats(Prim::Abs, &[plane])
            } else {
                plane
            };
            let is_too_large = self.with_float(Prim::Gt, size, depth.int().highest() as f32);
            self.require_nowhere(is_too_large);
        }
        if int.signed {
            // `Truncate` takes a NaN to the lowest value.
            let (is_number, zero) = (
                self.floats(Prim::Eq, &[plane, plane]),
                self.planes.single(0.0),
            );
            plane = self.select(is_number, [plane, zero], Depth::F32);
        }
        let plane = match is_rounded {
            true => self.planes.rounded_half_up(plane, depth),
            false => self.planes.narrowed(Prim::Truncate, plane, depth),
        };
        let value = self.widened(plane);
        match int.holds(depth.int()) {
            true => Ok(value),
            false => self.clamped(value, Range::of(int)),
        }
    }
}
