//! Sums over pixels, which are the same in any order.

use super::PixelLoop;
use crate::ir::{Ty, VarId};
use crate::region::Reason;
use crate::region::eval::lift::Totals;
use crate::region::eval::memory::pointers;
use crate::region::eval::planes::is_within;
use crate::region::eval::{EvalResult, Evaluator, reals};
use crate::region::place::{Place, Symbolic};
use freia_graph::{Arith, Graph, Id, Int, Op, Real, decode_real};

const ROUNDED_SUM: Reason = Reason::PixelCode("sums floats, whose order decides how they round");

/// A `+=` on a variable from outside the loop.
pub(super) struct Sum {
    pub place: Place,
    /// An integer, even if the variable is an `f64`.
    pub term: Id,
    pub is_real: bool,
}

/// The integer that an `f64` is known to equal.
fn whole_number(graph: &mut Graph, real: Id) -> Option<Id> {
    match graph[real].op {
        Op::Real(Real::FromInt) => Some(graph[real].args[0]),
        Op::Const(bits) => {
            let value = decode_real(Int::U64, bits);
            (f64::from(value as i32) == value).then(|| graph.constant(Int::I32, value as i128))
        }
        _ => None,
    }
}

impl Evaluator<'_> {
    /// `*pointer += term`, on integers or `f64`.
    pub(in crate::region::eval) fn add_to(
        &mut self,
        pointer: &Symbolic,
        term: &Symbolic,
        flag: VarId,
    ) -> EvalResult<Symbolic> {
        let (mut term, ty) = match *term {
            Symbolic::Int(id) => (id, Ty::Int(self.path.graph.int(id))),
            Symbolic::Real(id) => (id, Ty::Real(self.path.graph.int(id))),
            _ => return self.path.refuse(Reason::UnsupportedType),
        };
        let (place, _) = pointers::dereference(&self.path, pointer.clone(), &ty)?;
        let is_outer = |it: &PixelLoop| place.is_older_than(it.first_local, usize::MAX);
        if !self.pixel_loop.as_ref().is_some_and(is_outer) {
            let new = match self.read(&place, &ty)? {
                Symbolic::Real(old) => reals::arith(&mut self.path, Arith::Add, old, term)?,
                old => {
                    let old = self.int(&old, self.path.graph.int(term))?;
                    Symbolic::Int(self.checked(Arith::Add, [old, term], flag)?)
                }
            };
            self.memory.write(&mut self.path, &place, &ty, new)?;
            return Ok(Symbolic::Unknown);
        }
        let (is_real, predicate) = (matches!(ty, Ty::Real(_)), self.path.predicate());
        if is_real {
            term = whole_number(&mut self.path.graph, term)
                .ok_or_else(|| self.path.refusal(ROUNDED_SUM))?;
        }
        let zero = self.path.graph.constant(self.path.graph.int(term), 0);
        let term = self.path.graph.select(predicate, term, zero);
        self.current_loop().sums.push(Sum {
            place,
            term,
            is_real,
        });
        Ok(Symbolic::Unknown)
    }

    /// Adds to each variable the totals of its terms.
    pub(super) fn add_totals(
        &mut self,
        sums: &[Sum],
        totals: Vec<Totals>,
        flag: VarId,
    ) -> EvalResult<()> {
        let places = Vec::from_iter(sums.iter().map(|it| &it.place));
        for (at, (sum, totals)) in sums.iter().zip(totals).enumerate() {
            // The terms of two sums into one variable would interleave.
            if totals.falling.is_some()
                && (places[..at].contains(&&sum.place) || places[at + 1..].contains(&&sum.place))
            {
                return self.path.refuse(Reason::PixelCode(
                    "adds several terms of either sign to one sum",
                ));
            }
            let totals = Vec::from_iter(totals.falling.into_iter().chain([totals.rising]));
            match sum.is_real {
                true => self.add_real_total(&sum.place, &totals, flag)?,
                false => self.add_total(sum, &totals, flag)?,
            }
        }
        Ok(())
    }

    /// Adds the `i64` totals of the terms above and below 0. If each fits by itself, then so does
    /// every partial sum, in whatever order the terms come.
    fn add_total(&mut self, sum: &Sum, totals: &[Id], flag: VarId) -> EvalResult<()> {
        let int = self.path.graph.int(sum.term);
        let old = self.read(&sum.place, &Ty::Int(int))?;
        let old = self.int(&old, int)?;
        let (path, memory, mut new) = (&mut self.path, &mut self.memory, old);
        for &total in totals {
            let fits = is_within(&mut path.graph, total, int.lowest(), int.highest());
            self.overflow.require(path, memory, fits, flag)?;
            let total = path.graph.convert(int, total);
            (self.overflow).checked(path, memory, Arith::Add, [old, total], flag)?;
            new = path.graph.arith(Arith::Add, new, total);
        }
        memory.write(path, &sum.place, &Ty::Int(int), Symbolic::Int(new))
    }

    /// The same for an `f64` that starts at 0. It holds every partial sum exactly, up to 2⁵³.
    fn add_real_total(&mut self, place: &Place, totals: &[Id], flag: VarId) -> EvalResult<()> {
        let (ty, zero) = (Ty::Real(Int::U64), self.path.graph.constant(Int::U64, 0));
        if self.read(place, &ty)? != Symbolic::Real(zero) {
            return self.path.refuse(ROUNDED_SUM);
        }
        let (path, memory) = (&mut self.path, &mut self.memory);
        let mut whole = path.graph.constant(Int::I64, 0);
        for &total in totals {
            let is_exact = is_within(&mut path.graph, total, -(1 << 53), 1 << 53);
            self.overflow.require(path, memory, is_exact, flag)?;
            whole = path.graph.arith(Arith::Add, whole, total);
        }
        let sum = path.graph.real(Real::FromInt, Int::U64, &[whole]);
        memory.write(path, place, &ty, Symbolic::Real(sum))
    }
}
