//! Building scalars, with the constant folding that partial evaluation depends on.

use super::{Arith, Graph, Id, Int, Node, Op, Type};

impl Graph {
    pub fn constant(&mut self, ty: Int, value: i128) -> Id {
        self.add(Op::Const(ty.convert(value)), &[], Type::Scalar(ty), None)
    }

    pub fn truth(&mut self, value: bool) -> Id {
        self.constant(Int::BOOL, value.into())
    }

    pub fn as_constant(&self, id: Id) -> Option<i128> {
        if let Op::Const(value) = self[id].op {
            Some(value)
        } else {
            None
        }
    }

    /// The type of a scalar node.
    pub fn int(&self, id: Id) -> Int {
        self[id].ty.scalar().expect("the node is a scalar")
    }

    pub fn convert(&mut self, ty: Int, value: Id) -> Id {
        self.add(Op::Convert, &[value], Type::Scalar(ty), None)
    }

    /// Comparisons give a truth value; the rest have the type of `left`.
    pub fn arith(&mut self, arith: Arith, left: Id, right: Id) -> Id {
        let ty = if matches!(arith, Arith::Eq | Arith::Lt) {
            Int::BOOL
        } else {
            self.int(left)
        };
        let op = Op::Arith(arith);
        // Constants go right and the rest in id order, so that equal values share a node.
        let rank = |id: Id| (self.as_constant(id).is_some(), id);
        let swap = op.describe().commutative && rank(right) < rank(left);
        let args = if swap { [right, left] } else { [left, right] };
        self.add(op, &args, Type::Scalar(ty), None)
    }

    /// Whether `value` equals a constant of its own type.
    pub fn equals(&mut self, value: Id, constant: i128) -> Id {
        let constant = self.constant(self.int(value), constant);
        self.arith(Arith::Eq, value, constant)
    }

    pub fn negate(&mut self, truth: Id) -> Id {
        self.equals(truth, 0)
    }

    pub fn select(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        self.add(
            Op::Select,
            &[condition, if_true, if_false],
            self[if_true].ty,
            None,
        )
    }

    /// The truth value that `id` is the negation of.
    pub fn negated(&self, id: Id) -> Option<Id> {
        match (self[id].op, &self[id].args[..]) {
            (Op::Arith(Arith::Eq), &[truth, zero]) => {
                (self.int(truth) == Int::BOOL && self.as_constant(zero) == Some(0)).then_some(truth)
            }
            _ => None,
        }
    }

    /// A simpler equal of a scalar node that is about to be added.
    pub(super) fn fold(&mut self, node: &Node) -> Option<Id> {
        let ty = node.ty.scalar()?;
        match (node.op, &node.args[..]) {
            (Op::Convert, &[value]) => self.fold_conversion(ty, value),
            (Op::Arith(arith), &[left, right]) => self.fold_arith(arith, ty, left, right),
            (Op::Real(real), args) => {
                let values: Option<Vec<_>> =
                    args.iter().map(|&arg| self.as_constant(arg)).collect();
                let result = real.apply(ty, self.int(args[0]), &values?)?;
                Some(self.constant(ty, result))
            }
            (Op::Select, &[condition, if_true, if_false]) => match self.as_constant(condition) {
                Some(0) => Some(if_false),
                Some(_) => Some(if_true),
                None => self.fold_select(condition, [if_true, if_false]),
            },
            _ => None,
        }
    }

    /// Where the arms are what is compared, the one for unequal values always serves.
    fn fold_select(&self, condition: Id, [if_true, if_false]: [Id; 2]) -> Option<Id> {
        let (test, if_unequal) = match self.negated(condition) {
            Some(test) => (&self[test], if_true),
            None => (&self[condition], if_false),
        };
        let compares_arms = test.op == Op::Arith(Arith::Eq)
            && (test.args == [if_true, if_false] || test.args == [if_false, if_true]);
        (compares_arms || if_true == if_false).then_some(if_unequal)
    }

    fn fold_conversion(&mut self, ty: Int, value: Id) -> Option<Id> {
        if self.int(value) == ty {
            Some(value)
        } else if let Some(constant) = self.as_constant(value) {
            Some(self.constant(ty, constant))
        } else if let Some(narrow) = self.widened(value) {
            Some(self.convert(ty, narrow))
        } else if ty == Int::BOOL {
            let zero = self.equals(value, 0);
            Some(self.negate(zero))
        } else {
            None
        }
    }

    /// The node that `id` converts without changing its value.
    pub fn widened(&self, id: Id) -> Option<Id> {
        let &narrow = self[id].args.first()?;
        (self[id].op == Op::Convert && self.int(id).holds(self.int(narrow))).then_some(narrow)
    }

    fn fold_arith(&mut self, arith: Arith, ty: Int, left: Id, right: Id) -> Option<Id> {
        use Arith::*;
        let on_truths = self.int(left) == Int::BOOL;
        let opposed = self.negated(left) == Some(right) || self.negated(right) == Some(left);
        let constant = match (arith, self.as_constant(left), self.as_constant(right)) {
            (_, Some(left), Some(right)) => arith.apply(ty, left, right),
            (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => {
                return Some(left);
            }
            (And | Eq, _, Some(1)) if on_truths => return Some(left),
            (Eq, _, Some(0)) if self.negated(left).is_some() => return self.negated(left),
            (Eq, _, Some(value)) => {
                let narrow = self.widened(left)?;
                if self.int(narrow).convert(value) == value {
                    return Some(self.equals(narrow, value));
                }
                0
            }
            (And | Or, ..) if left == right => return Some(left),
            (Mul | And, _, Some(0)) => 0,
            (Or, _, Some(1)) if on_truths => 1,
            (Sub | Xor | Lt, ..) if left == right => 0,
            (Eq, ..) if left == right => 1,
            (And, ..) if opposed => 0,
            (Or, ..) if opposed => 1,
            _ => return None,
        };
        Some(self.constant(ty, constant))
    }
}
