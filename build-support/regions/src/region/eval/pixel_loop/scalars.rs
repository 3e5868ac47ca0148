//! The operations on a pixel's numbers that differ from those on other scalars.

use super::PixelLoop;
use crate::ir::{Ty, VarId};
use crate::region::eval::lift::Form;
use crate::region::eval::memory::pointers;
use crate::region::eval::{EvalResult, Evaluator, overflow};
use crate::region::place::{GlueCall, Symbolic};
use crate::region::{Reason, TableSource};
use freia_graph::{Arith, Depth, Graph, Id, Int, Op, Real, Type};

/// For each depth, the Rust that lends the first 256 elements of a slice.
const LOOKUP_TABLES: [&str; 6] = [
    "",
    "$glue::lookup_table::<::core::primitive::u8, _>($place)",
    "$glue::lookup_table::<::core::primitive::i16, _>($place)",
    "$glue::lookup_table::<::core::primitive::u16, _>($place)",
    "$glue::lookup_table::<::core::primitive::i32, _>($place)",
    "$glue::lookup_table::<::core::primitive::f32, _>($place)",
];

/// Whether `condition` shows that `left - right` is not negative.
fn shows_order(graph: &Graph, condition: Id, [left, right]: [Id; 2]) -> bool {
    let test = &graph[graph.negated(condition).unwrap_or(condition)];
    match (test.op, graph.negated(condition)) {
        (Op::Arith(Arith::Lt), None) => test.args == [right, left],
        (Op::Arith(Arith::Lt), Some(_)) => test.args == [left, right],
        (Op::Arith(Arith::And), None) => {
            (test.args.iter()).any(|&side| shows_order(graph, side, [left, right]))
        }
        _ => false,
    }
}

impl Evaluator<'_> {
    /// Arithmetic that panics on overflow.
    pub(in crate::region::eval) fn checked(
        &mut self,
        arith: Arith,
        operands: [Id; 2],
        flag: VarId,
    ) -> EvalResult<Id> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        if self.pixel_loop.is_none() {
            return self.overflow.checked(path, memory, arith, operands, flag);
        }
        let (result, exact) = overflow::wrapped(path, arith, operands);
        if path.is_known_on_entry(exact) {
            return path.require_always(exact).map(|()| result);
        }
        let (int, predicate) = (path.graph.int(result), path.predicate());
        let is_safe =
            arith == Arith::Sub && !int.signed && shows_order(&path.graph, predicate, operands);
        let wrong = match is_safe {
            true => path.graph.truth(false),
            false => path.graph.negate(exact),
        };
        let wrong = path.and_reached(wrong);
        let PixelLoop { id, overflows, .. } = *self.current_loop();
        self.current_loop().overflows = self.path.graph.arith(Arith::Or, overflows, wrong);
        let graph = &self.path.graph;
        let varies = |it: Id| matches!(graph[it].op, Op::Carried { of, .. } if of == id);
        let is_wide = matches!(arith, Arith::Add | Arith::Sub | Arith::Mul);
        if !is_wide || !graph.needed_by([result]).into_iter().any(varies) {
            return Ok(result);
        }
        // After an overflow the helper is undone, so the result may then be anything.
        let anything = self.new_variable(int);
        let assumed = self.path.graph.select(exact, result, anything);
        self.note_form(exact, Form::Fits(arith, operands));
        Ok(self.note_form(assumed, Form::Exact(arith, operands)))
    }

    /// Notes what a scalar stands for, since planes have a shorter way to compute it.
    pub(in crate::region::eval) fn note_form(&mut self, id: Id, form: Form) -> Id {
        if let Some(state) = &mut self.pixel_loop {
            state.forms.insert(id, form);
        }
        id
    }

    /// A function such as `powf`.
    pub(in crate::region::eval) fn tabulated_function(
        &mut self,
        real: Real,
        args: &[Symbolic],
    ) -> EvalResult<Symbolic> {
        let operands = args.iter().map(|it| match *it {
            Symbolic::Real(id) => self.pixel_loop.as_ref().map(|_| id),
            _ => None,
        });
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else {
            let name = Op::Real(real).describe().name.to_owned();
            return self.path.refuse(Reason::UnknownCall(Some(name)));
        };
        let ty = self.path.graph.int(operands[0]);
        Ok(Symbolic::Real(self.path.graph.real(real, ty, &operands)))
    }

    /// The element of an array at an index that is a byte of the current pixel, if that is what
    /// these are.
    pub(in crate::region::eval) fn look_up(
        &mut self,
        first: &Symbolic,
        index: &Symbolic,
    ) -> EvalResult<Option<Symbolic>> {
        let (Symbolic::Address(first, element), &Symbolic::Int(index)) = (first, index) else {
            return Ok(None);
        };
        let byte = self
            .path
            .graph
            .widened(index)
            .filter(|&it| self.path.graph.int(it) == Depth::U8.int());
        let depth = Depth::ALL[1..].iter().find(|&&it| match it {
            Depth::F32 => *element == Ty::Real(Int::U32),
            _ => *element == Ty::Int(it.int()),
        });
        let (Some(byte), Some(&depth), false) = (byte, depth, self.path.is_known_on_entry(index))
        else {
            return Ok(None);
        };
        let array = first.parent();
        let table = if self.memory.is_untouched(&array) {
            let question = GlueCall::new(LOOKUP_TABLES[depth as usize], []).about(array);
            self.path.check_askable(&question)?;
            self.table_parameter(TableSource::Glue(question), depth)
        } else {
            let whole = Ty::Array(element.clone().into(), Some(256));
            if pointers::elements_from(&mut self.path, first).is_none_or(|count| count < 256) {
                return self.path.refuse(Reason::PixelCode("indexes a short table"));
            }
            let entries = self.read(&array, &whole)?;
            let entries = entries.leaves().into_iter().map(|leaf| match *leaf {
                Symbolic::Real(id) => Ok(id),
                _ => self.int(leaf, Int::I32),
            });
            let entries = entries.collect::<EvalResult<Vec<_>>>()?;
            (self.path.graph).add(Op::Table, &entries, Type::Table(depth), None)
        };
        let graph = &mut self.path.graph;
        let entry = graph.add(
            Op::Entry,
            &[table, byte],
            Type::Scalar(depth.scalar()),
            None,
        );
        Ok(Some(match depth {
            Depth::F32 => Symbolic::Real(entry),
            _ => Symbolic::Int(graph.convert(depth.int(), entry)),
        }))
    }
}
