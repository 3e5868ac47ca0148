//! Integers, as `i32` planes with known ranges.

use super::{Attempt, Form, Kind, Lifter, TOO_WIDE, Value, bitwise};
use crate::region::eval::planes::is_within;
use freia_graph::range::Range;
use freia_graph::{Arith, Depth, Id, Int, Op, Prim, Type};

#[derive(Clone, Copy)]
pub(super) struct Integer {
    pub id: Id,
    pub range: Range,
}

impl Lifter<'_, '_, '_> {
    pub(super) fn integer(&mut self, id: Id) -> Attempt<Integer> {
        match self.lift(id, Kind::Integer)? {
            Value::Integer(integer) => Ok(integer),
            _ => unreachable!("a value has the kind that was asked for"),
        }
    }

    pub(super) fn new_integer(&mut self, id: Id) -> Attempt<Integer> {
        let (node, int) = (self.planes.graph()[id].clone(), self.planes.graph().int(id));
        match (self.forms.get(&id), node.op, &node.args[..]) {
            _ if !self.varies(id) => self.uniform(id),
            _ if self.inputs.contains_key(&id) => Ok(self.widened(self.inputs[&id])),
            _ if int == Int::BOOL => {
                let (truth, arms) = (self.truth(id)?, [1, 0].map(|it| self.planes.int(it)));
                let (id, range) = (self.select(truth, arms, Depth::I32), Range::new(0, 1));
                Ok(Integer { id, range })
            }
            (Some(&Form::Exact(arith, operands)), ..) => {
                let Integer { id, range } = self.exact(arith, operands)?;
                let range = range.clamp(Range::of(int));
                Ok(Integer { id, range })
            }
            (Some(&Form::Saturated(real)), ..) => self.saturated(real, int),
            (_, Op::Convert, &[value]) => self.integer(value).and_then(|it| self.wrapped(it, int)),
            (_, Op::Arith(arith), &[left, right]) => {
                let exact = self.exact(arith, [left, right])?;
                self.wrapped(exact, int)
            }
            (_, Op::Select, &[test, yes, no]) => self.choice(test, [yes, no], int),
            (_, Op::Entry, _) => self.entry(&node.args).map(|it| self.widened(it)),
            _ => Err(TOO_WIDE),
        }
    }

    /// The plane of the entries of a table, given the operands of [`Op::Entry`].
    pub(super) fn entry(&mut self, operands: &[Id]) -> Attempt<Id> {
        let Type::Table(depth) = self.planes.graph()[operands[0]].ty else {
            unreachable!("the first operand is a table")
        };
        let index = self.channel(operands[1], Depth::U8)?;
        Ok(self.planes.plane(depth, Op::Lookup, &[index, operands[0]]))
    }

    pub(super) fn widened(&mut self, plane: Id) -> Integer {
        Integer {
            range: Range::of(self.planes.depth(plane).int()),
            id: self.planes.converted(plane, Depth::I32),
        }
    }

    fn constant(&mut self, value: i128) -> Integer {
        Integer {
            id: self.planes.int(value),
            range: Range::exactly(value),
        }
    }

    /// A number that is the same at every pixel. A wide one is assumed to be of a moderate size.
    fn uniform(&mut self, id: Id) -> Attempt<Integer> {
        let graph = self.planes.graph();
        if let Some(value) = graph.as_constant(id) {
            let fits = Range::of(Int::I32).contains(value);
            return fits.then(|| self.constant(value)).ok_or(TOO_WIDE);
        }
        let own = Range::of(graph.int(graph.widened(id).unwrap_or(id)));
        let narrow = graph.convert(Int::I32, id);
        if own.magnitude() <= 1 << 16 {
            return Ok(Integer {
                id: narrow,
                range: own,
            });
        }
        let range = own.clamp(Range::new(-self.magnitude, self.magnitude));
        self.conditions
            .insert(is_within(self.planes.graph(), id, range.low, range.high));
        let id = self.planes.clamped(narrow, range.low, range.high);
        Ok(Integer { id, range })
    }

    fn apply(&mut self, prim: Prim, [left, right]: [Integer; 2], range: Range) -> Attempt<Integer> {
        match range.constant() {
            _ if !range.within(Range::of(Int::I32)) => Err(TOO_WIDE),
            Some(value) => Ok(self.constant(value)),
            None => {
                let id = self.map(prim, &[left.id, right.id], Depth::I32);
                Ok(Integer { id, range })
            }
        }
    }

    fn sum(&mut self, pair: [Integer; 2]) -> Attempt<Integer> {
        self.apply(
            Prim::Add,
            pair,
            pair[0].range.corners(pair[1].range, |a, b| a + b),
        )
    }

    fn difference(&mut self, pair: [Integer; 2]) -> Attempt<Integer> {
        self.apply(
            Prim::Sub,
            pair,
            pair[0].range.corners(pair[1].range, |a, b| a - b),
        )
    }

    fn product(&mut self, pair: [Integer; 2]) -> Attempt<Integer> {
        let mut range = pair[0].range.corners(pair[1].range, |a, b| a * b);
        if pair[0].id == pair[1].id {
            range.low = range.low.max(0);
        }
        self.apply(Prim::Mul, pair, range)
    }

    /// By 0 it may be anything, since that has been found to overflow.
    fn quotient(&mut self, pair: [Integer; 2]) -> Attempt<Integer> {
        let [dividend, divisor] = pair.map(|it| it.range);
        let range = match divisor.low {
            0.. => dividend.corners(divisor.clamp(Range::new(1, i128::MAX)), |a, b| a / b),
            _ => Range::new(-dividend.magnitude(), dividend.magnitude()),
        };
        self.apply(Prim::Div, pair, range)
    }

    pub(super) fn extreme(&mut self, prim: Prim, pair: [Integer; 2]) -> Attempt<Integer> {
        let pick = if prim == Prim::Min {
            i128::min
        } else {
            i128::max
        };
        self.apply(prim, pair, pair[0].range.corners(pair[1].range, pick))
    }

    /// Two to the power of the count of a shift of this type.
    fn power(&mut self, count: Id, int: Int) -> Attempt<Integer> {
        let most = i128::from(int.bits.min(16) - 1);
        if self.varies(count) || self.calls_library(count) {
            return Err("shifts by a pixel");
        }
        let (one, graph) = (self.planes.int(1), self.planes.graph());
        if let Some(count) = graph.as_constant(count) {
            let count = count.rem_euclid(int.bits.into());
            return (count < 31)
                .then(|| self.constant(1 << count))
                .ok_or(TOO_WIDE);
        }
        let (fits, count) = (
            is_within(graph, count, 0, most),
            graph.convert(Int::I32, count),
        );
        let power = graph.arith(Arith::Shl, one, count);
        self.conditions.insert(fits);
        let (id, range) = (
            self.planes.clamped(power, 1, 1 << most),
            Range::new(1, 1 << most),
        );
        Ok(Integer { id, range })
    }

    /// The result before it is wrapped to its type.
    fn exact(&mut self, arith: Arith, [left, right]: [Id; 2]) -> Attempt<Integer> {
        let (value, int) = (self.integer(left)?, self.planes.graph().int(left));
        let pair = match arith {
            Arith::Shl | Arith::Shr => [value, self.power(right, int)?],
            _ => [value, self.integer(right)?],
        };
        let [one, other] = pair.map(|it| it.range);
        match arith {
            Arith::Add => self.sum(pair),
            Arith::Sub => self.difference(pair),
            Arith::Mul | Arith::Shl => self.product(pair),
            Arith::Div => self.quotient(pair),
            Arith::Rem => {
                let quotient = self.quotient(pair)?;
                let whole = self.map(Prim::Mul, &[quotient.id, pair[1].id], Depth::I32);
                let most = (other.magnitude() - 1).max(0);
                let range = one.with(0).clamp(Range::new(-most, most));
                self.apply(Prim::Sub, [value, Integer { id: whole, ..value }], range)
            }
            Arith::Shr => self.shifted_right(value, pair[1]),
            Arith::And | Arith::Or | Arith::Xor => {
                let beyond = ((one.magnitude().max(other.magnitude()) + 1) as u128)
                    .next_power_of_two() as i128;
                let (prim, range) = match (arith, one.low.min(other.low)) {
                    (Arith::And, 0..) => (Prim::And, Range::new(0, one.high.min(other.high))),
                    (Arith::And, _) if other.low >= 0 => (Prim::And, Range::new(0, other.high)),
                    (_, low) => {
                        let prim = bitwise(arith);
                        let range = Range::new(if low < 0 { -beyond } else { 0 }, beyond - 1);
                        (prim, range.clamp(Range::of(Int::I32)))
                    }
                };
                self.apply(prim, pair, range)
            }
            Arith::Eq | Arith::Lt => unreachable!("a comparison gives a truth"),
        }
    }

    /// Rounds down, where a quotient goes towards zero. So a negative number is raised first.
    fn shifted_right(&mut self, value: Integer, power: Integer) -> Attempt<Integer> {
        let range = value.range.corners(power.range, i128::div_euclid);
        if let Some(power) = power.range.constant() {
            let (plane, count) = (
                self.planes.filled(value.id, Depth::I32),
                self.constant(power.ilog2().into()),
            );
            return self.apply(Prim::Shr, [Integer { id: plane, ..value }, count], range);
        }
        if value.range.low >= 0 {
            return self.quotient([value, power]);
        }
        let bias =
            (value.range.low.unsigned_abs().next_power_of_two() as i128).max(power.range.high);
        let offset = self.constant(bias);
        let raised = self.sum([value, offset])?;
        let shifted = self.quotient([raised, power])?;
        let id = self.planes.graph().arith(Arith::Div, offset.id, power.id);
        self.apply(Prim::Sub, [shifted, Integer { id, ..offset }], range)
    }

    fn wrapped(&mut self, value: Integer, int: Int) -> Attempt<Integer> {
        if value.range.within(Range::of(int)) {
            return Ok(value);
        }
        if int.bits > 16 {
            return Err(TOO_WIDE);
        }
        let plane = self.planes.filled(value.id, Depth::I32);
        let Some(&depth) = Depth::ALL.iter().find(|it| it.int() == int) else {
            // No plane holds an `i8`.
            let raised = self.planes.with(Prim::Add, plane, 128);
            let low = self.planes.with(Prim::And, raised, 255);
            let (id, range) = (self.planes.with(Prim::Sub, low, 128), Range::of(int));
            return Ok(Integer { id, range });
        };
        let narrow = self.planes.converted(plane, depth);
        Ok(self.widened(narrow))
    }

    /// Finds `min`, `max`, `abs` and `abs_diff` among the choices, whose ranges are tighter.
    fn choice(&mut self, test: Id, [yes, no]: [Id; 2], int: Int) -> Attempt<Integer> {
        let graph = self.planes.graph();
        if let Some(opposite) = graph.negated(test) {
            return self.choice(opposite, [no, yes], int);
        }
        if let (Op::Arith(Arith::Lt), &[less, more]) = (graph[test].op, &graph[test].args[..]) {
            let subtracts = |id: Id, pair: [Id; 2]| match (graph[id].op, self.forms.get(&id)) {
                _ if id == pair[0] => graph.as_constant(pair[1]) == Some(0),
                (_, Some(&Form::Exact(Arith::Sub, operands))) => operands == pair,
                (op, _) => op == Op::Arith(Arith::Sub) && graph[id].args == pair,
            };
            let is_distance = subtracts(yes, [more, less]) && subtracts(no, [less, more]);
            if is_distance || [yes, no] == [less, more] || [no, yes] == [less, more] {
                let pair = [self.integer(less)?, self.integer(more)?];
                if !is_distance {
                    return self.extreme(if yes == less { Prim::Min } else { Prim::Max }, pair);
                }
                let gaps = pair[0].range.corners(pair[1].range, |a, b| a - b);
                let pair = [
                    self.extreme(Prim::Max, pair)?,
                    self.extreme(Prim::Min, pair)?,
                ];
                let mut distance = self.difference(pair)?;
                distance.range = Range::new(0, gaps.magnitude());
                return self.wrapped(distance, int);
            }
        }
        let (test, arms) = (self.truth(test)?, [self.integer(yes)?, self.integer(no)?]);
        Ok(Integer {
            id: self.select(test, arms.map(|it| it.id), Depth::I32),
            range: arms[0].range.union(arms[1].range),
        })
    }

    pub(super) fn fits(&mut self, arith: Arith, operands: [Id; 2]) -> Attempt<Id> {
        let (exact, int) = (
            self.exact(arith, operands)?,
            self.planes.graph().int(operands[0]),
        );
        if exact.range.within(Range::of(int)) {
            return Ok(self.planes.graph().truth(true));
        }
        let Range { low, high } = Range::of(int).clamp(Range::of(Int::I32));
        let [low, high] = [low, high].map(|it| self.planes.int(it));
        let plane = self.planes.filled(exact.id, Depth::I32);
        Ok(self.planes.map(Prim::InRange, &[plane, low, high]))
    }

    pub(super) fn compare(&mut self, arith: Arith, pair: [Id; 2]) -> Attempt<Id> {
        // A constant may be too wide for a plane, but then the ranges decide.
        let [left, right] = pair.map(|id| match self.planes.graph().as_constant(id) {
            Some(value) => Ok((self.planes.int(value), Range::exactly(value))),
            None => self.integer(id).map(|it| (it.id, it.range)),
        });
        let ((left, one), (right, other)) = (left?, right?);
        let known = match arith {
            Arith::Eq => one.intersection(other).is_none().then_some(false),
            _ if one.high < other.low => Some(true),
            _ => (one.low >= other.high).then_some(false),
        };
        let prim = if arith == Arith::Eq {
            Prim::Eq
        } else {
            Prim::Gt
        };
        Ok(match known {
            Some(holds) => self.planes.graph().truth(holds),
            None => self.map(prim, &[right, left], Depth::I32),
        })
    }

    pub(super) fn clamped(&mut self, value: Integer, to: Range) -> Attempt<Integer> {
        let [low, high] = [to.low, to.high].map(|it| self.constant(it));
        let raised = self.extreme(Prim::Max, [value, low])?;
        self.extreme(Prim::Min, [raised, high])
    }
}
