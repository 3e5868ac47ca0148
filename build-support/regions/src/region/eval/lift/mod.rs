//! Turns arithmetic on one pixel into the same arithmetic on planes.
//!
//! An integer of any type becomes an `i32` plane that holds its exact value, so its range must be
//! known to fit. A back end narrows that again. What planes cannot compute, such as `f64`, is looked
//! up in a table if it depends on at most two bytes.

mod integers;
mod reals;

use std::collections::{BTreeSet, HashMap};

use super::planes::{PlaneBuilder, is_within};
use crate::region::TableSource;
use freia_graph::range::Range;
use freia_graph::{Arith, Depth, Id, Int, LoopId, Op, Prim, Real, Reduce};
use integers::Integer;

/// What a scalar stands for, where its nodes spell that out at length.
#[derive(Clone, Copy)]
pub enum Form {
    /// Whether this arithmetic does not overflow.
    Fits(Arith, [Id; 2]),
    /// Its result if it does not, and otherwise anything.
    Exact(Arith, [Id; 2]),
    /// A float `as` an integer.
    Saturated(Id),
    Rounded(Id),
    Floor(Id),
    Ceiling(Id),
}

/// The `i64` sums of a term over all pixels: where it is above 0, and where it is below if it can be.
pub struct Totals {
    pub rising: Id,
    pub falling: Option<Id>,
}

pub struct Lifted {
    pub planes: Vec<Id>,
    pub totals: Vec<Totals>,
    /// The results are right only if these scalars are true.
    pub conditions: Vec<Id>,
}

/// An error says what the code does that planes cannot.
type Attempt<T> = Result<T, &'static str>;

/// A scalar as a plane, or as a scalar that can stand beside planes.
#[derive(Clone, Copy)]
enum Value {
    Truth(Id),
    Integer(Integer),
    Single(Id),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Truth,
    Integer,
    Single,
}

/// The magnitudes that a number from outside the loop is assumed to have, in the order in which they
/// are tried. Each leaves more room for arithmetic on it.
const MAGNITUDES: [i128; 4] = [i32::MAX as i128, 1 << 22, 1 << 16, 1 << 11];

const TOO_WIDE: &str = "needs `f64`, 64 bits or a function like `powf`, on over two bytes";

/// The primitive for `&`, `|` or `^`.
fn bitwise(arith: Arith) -> Prim {
    match arith {
        Arith::And => Prim::And,
        Arith::Or => Prim::Or,
        _ => Prim::Xor,
    }
}

/// A plane, with the conditions that computing it has needed.
type Conditional = (Value, BTreeSet<Id>);

pub struct Lifter<'l, 'e, 'a> {
    planes: PlaneBuilder<'e, 'a>,
    /// The loop that the variables of a pixel belong to.
    looped: LoopId,
    /// The plane of each scalar that stands for a channel.
    inputs: &'l HashMap<Id, Id>,
    forms: &'l HashMap<Id, Form>,
    magnitude: i128,
    may_tabulate: bool,
    known: HashMap<(Id, Kind, bool), Attempt<Conditional>>,
    /// The variables that each scalar depends on.
    sources: HashMap<Id, BTreeSet<Id>>,
    conditions: BTreeSet<Id>,
}

impl<'l, 'e, 'a> Lifter<'l, 'e, 'a> {
    pub fn new(
        planes: PlaneBuilder<'e, 'a>,
        looped: LoopId,
        inputs: &'l HashMap<Id, Id>,
        forms: &'l HashMap<Id, Form>,
    ) -> Self {
        Lifter {
            planes,
            looped,
            inputs,
            forms,
            magnitude: 0,
            may_tabulate: false,
            known: HashMap::new(),
            sources: HashMap::new(),
            conditions: BTreeSet::new(),
        }
    }

    /// Lifts the channels that are `wanted` and the `terms` of sums. No pixel may have `overflows`.
    pub fn run(mut self, wanted: &[(Id, Depth)], terms: &[Id], overflows: Id) -> Attempt<Lifted> {
        let roots = wanted.iter().map(|it| it.0).chain(terms.iter().copied());
        self.find_sources(roots.chain([overflows]));
        let tables = self.planes.evaluator.tables.len();
        let mut outcome = Err(TOO_WIDE);
        // A table is tried last, since it needs no bound on any number.
        let direct = MAGNITUDES.map(|it| (it, false));
        for (magnitude, may_tabulate) in direct.into_iter().chain(MAGNITUDES.map(|it| (it, true))) {
            (self.magnitude, self.may_tabulate) = (magnitude, may_tabulate);
            (self.known, self.conditions) = Default::default();
            self.planes.evaluator.tables.truncate(tables);
            outcome = self.lift_all(wanted, terms, overflows);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn lift_all(&mut self, wanted: &[(Id, Depth)], terms: &[Id], overflows: Id) -> Attempt<Lifted> {
        let planes = wanted.iter().map(|&(id, depth)| self.channel(id, depth));
        let planes = planes.collect::<Attempt<_>>()?;
        let totals = terms
            .iter()
            .map(|&it| self.totals(it))
            .collect::<Attempt<_>>()?;
        let overflows = self.truth(overflows)?;
        self.require_nowhere(overflows);
        let conditions = Vec::from_iter(self.conditions.iter().copied());
        Ok(Lifted {
            planes,
            totals,
            conditions,
        })
    }

    fn channel(&mut self, id: Id, depth: Depth) -> Attempt<Id> {
        let value = match depth {
            _ if self.inputs.contains_key(&id) => return Ok(self.inputs[&id]),
            Depth::F32 => self.single(id)?,
            _ => self.integer(id)?.id,
        };
        let plane = self.planes.filled(value, depth);
        Ok(self.planes.converted(plane, depth))
    }

    fn totals(&mut self, term: Id) -> Attempt<Totals> {
        let Integer { id, range } = self.integer(term)?;
        let plane = self.planes.filled(id, Depth::I32);
        let node = self.planes.graph()[plane].clone();
        let arms = Vec::from_iter(
            node.args
                .iter()
                .map(|&it| self.planes.graph().as_constant(it)),
        );
        let counted = match (node.op, &arms[..]) {
            (Op::Map(Prim::Select), [_, Some(1), Some(0)]) | (Op::Map(Prim::Convert), _) => {
                node.args[0]
            }
            _ => plane,
        };
        // With fewer than 2³¹ pixels, no total of `i32`s overflows.
        let area = self.planes.area();
        let is_small = is_within(self.planes.graph(), area, 0, i32::MAX.into());
        self.conditions.insert(is_small);
        let mut total = |prim: Option<Prim>| {
            let part = prim.map_or(counted, |prim| self.planes.with(prim, plane, 0));
            self.planes.reduce(Reduce::Sum, part, Int::I64)
        };
        Ok(Totals {
            rising: total((range.low < 0).then_some(Prim::Max)),
            falling: (range.low < 0).then(|| total(Some(Prim::Min))),
        })
    }

    /// Adds the condition that a truth holds at no pixel.
    fn require_nowhere(&mut self, truth: Id) {
        let count = match self.is_plane(truth) {
            true => self.planes.reduce(Reduce::Sum, truth, Int::I64),
            false => truth,
        };
        self.conditions.insert(self.planes.graph().equals(count, 0));
    }

    fn find_sources(&mut self, roots: impl Iterator<Item = Id>) {
        let graph = self.planes.graph();
        let operands = self.forms.values().flat_map(|form| match *form {
            Form::Fits(_, pair) | Form::Exact(_, pair) => pair,
            Form::Saturated(it) | Form::Rounded(it) | Form::Floor(it) | Form::Ceiling(it) => {
                [it; 2]
            }
        });
        for id in graph.needed_by(roots.chain(operands)) {
            // The last operand of an exact result is the value that does not matter.
            let is_exact = matches!(self.forms.get(&id), Some(Form::Exact(..)));
            let operands = &graph[id].args[..graph[id].args.len() - usize::from(is_exact)];
            let sources = match graph[id].op {
                Op::Carried { of, .. } if of == self.looped => [id].into(),
                _ => operands
                    .iter()
                    .flat_map(|it| &self.sources[it])
                    .copied()
                    .collect(),
            };
            self.sources.insert(id, sources);
        }
    }

    fn varies(&self, id: Id) -> bool {
        !self.sources[&id].is_empty()
    }

    /// Whether a scalar needs a function that helpers lack, such as `powf`.
    fn calls_library(&mut self, id: Id) -> bool {
        let graph = self.planes.graph();
        let calls = |it: Id| matches!(graph[it].op, Op::Real(Real::Pow | Real::Method(_)));
        graph.needed_by([id]).into_iter().any(calls)
    }

    fn is_plane(&mut self, id: Id) -> bool {
        self.planes.graph()[id].ty.image().is_some()
    }

    fn lift(&mut self, id: Id, kind: Kind) -> Attempt<Value> {
        let key = (id, kind, self.may_tabulate);
        if !self.known.contains_key(&key) {
            // What an attempt that fails has needed must not be kept.
            let outer = std::mem::take(&mut self.conditions);
            let value = self.lift_anew(id, kind);
            let needed = std::mem::replace(&mut self.conditions, outer);
            self.known.insert(key, value.map(|it| (it, needed)));
        }
        let (value, needed) = self.known[&key].clone()?;
        self.conditions.extend(needed);
        Ok(value)
    }

    fn lift_anew(&mut self, id: Id, kind: Kind) -> Attempt<Value> {
        if self.may_tabulate && self.varies(id) {
            self.may_tabulate = false;
            let direct = self.lift(id, kind);
            self.may_tabulate = true;
            if let Some(value) = direct.ok().or_else(|| self.tabulated(id, kind)) {
                return Ok(value);
            }
        }
        if matches!(self.planes.graph()[id].op, Op::Carried { .. })
            && self.varies(id)
            && !self.inputs.contains_key(&id)
        {
            return Err("computes with a pixel's position");
        }
        if !self.varies(id) && self.calls_library(id) {
            return Err(TOO_WIDE);
        }
        match kind {
            Kind::Truth => self.new_truth(id).map(Value::Truth),
            Kind::Integer => self.new_integer(id).map(Value::Integer),
            Kind::Single => self.new_single(id).map(Value::Single),
        }
    }

    /// The scalar as an entry of a table that the program fills when the segment starts.
    fn tabulated(&mut self, id: Id, kind: Kind) -> Option<Value> {
        let (inputs, int) = (
            Vec::from_iter(self.sources[&id].iter().copied()),
            self.planes.graph().int(id),
        );
        let planes = inputs.iter().map(|it| self.inputs.get(it).copied());
        let planes = planes.collect::<Option<Vec<_>>>()?;
        let bits: u8 = inputs
            .iter()
            .take(3)
            .map(|&it| self.planes.graph().int(it).bits)
            .sum();
        let depth = match kind {
            Kind::Truth => Depth::U8,
            Kind::Single => (int == Int::U32).then_some(Depth::F32)?,
            Kind::Integer => *Depth::ALL[1..].iter().find(|it| it.int().holds(int))?,
        };
        let path = &mut self.planes.evaluator.path;
        let needed = path.graph.needed_by([id]);
        let is_computable = |it: Id| match self.sources[&it].is_empty() {
            true => path.is_known_on_entry(it),
            false => path.graph[it].op != Op::Entry,
        };
        if bits > 16 || !needed.into_iter().all(is_computable) {
            return None;
        }
        let index = match planes[..] {
            [only] if bits == 8 => only,
            _ => self.index_of_two_bytes(&planes),
        };
        let source = TableSource::Scalar { value: id, inputs };
        let table = self.planes.evaluator.table_parameter(source, depth);
        let plane = self.planes.plane(depth, Op::Lookup, &[index, table]);
        Some(match kind {
            Kind::Truth => Value::Truth(self.planes.with(Prim::Gt, plane, 0)),
            Kind::Single => Value::Single(plane),
            Kind::Integer => Value::Integer(Integer {
                id: self.planes.converted(plane, Depth::I32),
                range: Range::of(int),
            }),
        })
    }

    /// The first plane is the low byte. Filling such a table pays only for a larger image.
    fn index_of_two_bytes(&mut self, planes: &[Id]) -> Id {
        let area = self.planes.area();
        let is_large = is_within(self.planes.graph(), area, 1 << 18, u64::MAX.into());
        self.conditions.insert(is_large);
        let wide = Vec::from_iter(
            planes
                .iter()
                .map(|&it| self.planes.converted(it, Depth::U16)),
        );
        let [low, high] = wide[..] else {
            return wide[0];
        };
        let high = self.planes.with(Prim::Mul, high, 256);
        self.planes.map(Prim::Or, &[low, high])
    }

    fn truth(&mut self, id: Id) -> Attempt<Id> {
        match self.lift(id, Kind::Truth)? {
            Value::Truth(id) => Ok(id),
            _ => unreachable!("a value has the kind that was asked for"),
        }
    }

    fn new_truth(&mut self, id: Id) -> Attempt<Id> {
        let (node, negated) = (
            self.planes.graph()[id].clone(),
            self.planes.graph().negated(id),
        );
        match (self.forms.get(&id), node.op, &node.args[..]) {
            _ if !self.varies(id) => Ok(id),
            (Some(&Form::Fits(arith, operands)), ..) => self.fits(arith, operands),
            (_, _, &[inner, _]) if negated.is_some() => self.truth(inner).map(|it| self.not(it)),
            (_, Op::Arith(arith @ (Arith::And | Arith::Or | Arith::Xor)), &[left, right]) => {
                let pair = [self.truth(left)?, self.truth(right)?];
                Ok(self.logic(arith, pair))
            }
            (_, Op::Arith(arith @ (Arith::Eq | Arith::Lt)), &[left, right]) => {
                self.compare(arith, [left, right])
            }
            (_, Op::Real(real @ (Real::Eq | Real::Lt)), &[left, right]) => {
                let prim = if real == Real::Eq { Prim::Eq } else { Prim::Gt };
                let pair = [self.single(right)?, self.single(left)?];
                Ok(self.map(prim, &pair, Depth::F32))
            }
            (_, Op::Select, &[test, yes, no]) => {
                let [test, yes, no] = [self.truth(test)?, self.truth(yes)?, self.truth(no)?];
                let otherwise = self.not(test);
                let sides = [[test, yes], [otherwise, no]].map(|it| self.logic(Arith::And, it));
                Ok(self.logic(Arith::Or, sides))
            }
            _ => Err(TOO_WIDE),
        }
    }

    fn not(&mut self, truth: Id) -> Id {
        let yes = self.planes.graph().truth(true);
        self.logic(Arith::Xor, [truth, yes])
    }

    fn logic(&mut self, arith: Arith, mut pair: [Id; 2]) -> Id {
        pair.sort_by_key(|&it| !self.is_plane(it));
        let [left, right] = pair;
        let prim = match (arith, self.planes.graph().as_constant(right)) {
            _ if !self.is_plane(left) => return self.planes.graph().arith(arith, left, right),
            (Arith::And, Some(1)) | (Arith::Or | Arith::Xor, Some(0)) => return left,
            (Arith::And | Arith::Or, Some(_)) => return right,
            _ => bitwise(arith),
        };
        self.planes.map(prim, &pair)
    }

    /// A primitive on operands of a depth. They may all have turned out to be scalars.
    fn map(&mut self, prim: Prim, operands: &[Id], depth: Depth) -> Id {
        let mut operands = operands.to_vec();
        if !operands.clone().into_iter().any(|it| self.is_plane(it)) {
            operands[0] = self.planes.filled(operands[0], depth);
        }
        self.planes.map(prim, &operands)
    }

    /// `test` is lifted already.
    fn select(&mut self, test: Id, [yes, no]: [Id; 2], depth: Depth) -> Id {
        if let Some(holds) = self.planes.graph().as_constant(test) {
            return if holds != 0 { yes } else { no };
        }
        let test = self.planes.filled(test, Depth::Bool);
        self.planes.select(depth, test, yes, no)
    }
}
