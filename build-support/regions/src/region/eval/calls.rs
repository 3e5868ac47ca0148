//! Calls other than those that compute on images.

use std::collections::HashMap;

use super::{Control, Evaluator, Frame, Leave, Outcome, Stop};
use crate::ir::{Callee, Check, Expr, FnId, Header, Ty};
use crate::region::place::{Place, Root, Symbolic};
use crate::region::{Reason, Refusal, limits};
use freia_graph::{Arith, Id, Int};

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Callee,
        args: &[Expr],
        call: &Expr,
    ) -> Outcome<Symbolic> {
        if *callee == Callee::Indirect {
            return self.call_through_pointer(args, call);
        }
        // Before the arguments, since this is the better reason to give.
        self.check_followable(callee, args.len())?;
        let args = self.arguments(args)?;
        self.enter(callee, args, call)
    }

    fn arguments(&mut self, args: &[Expr]) -> Outcome<Vec<Symbolic>> {
        self.in_any_order(args.len(), |this, number| this.value(&args[number]))
    }

    fn call_through_pointer(&mut self, args: &[Expr], call: &Expr) -> Outcome<Symbolic> {
        let mut args = self.arguments(args)?;
        let Some(Symbolic::Function(callee)) = args.pop() else {
            return self.refuse(Reason::UnknownCall(None));
        };
        self.check_followable(&callee, args.len())?;
        self.enter(&callee, args, call)
    }

    fn enter(&mut self, callee: &Callee, args: Vec<Symbolic>, call: &Expr) -> Outcome<Symbolic> {
        let value = match (callee, &args[..]) {
            (&Callee::Function(id), _) => match self.logger(id) {
                Some(logger) => self.log(id, logger, args)?,
                None => self.inline(id, &args)?,
            },
            (&Callee::Image(image_call), _) if self.program.is_rust() => {
                self.call_on_values(image_call, &args)?
            }
            (&Callee::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, &args, &call.ty)?,
            (&Callee::Image(image_call), _) if args.len() == image_call.arity() => {
                self.image_call(image_call, &args)?;
                Symbolic::Int(self.graph.constant(Int::I32, 0))
            }
            (Callee::Create, [bits, width, height]) => self.create([bits, width, height])?,
            (Callee::Destroy, [image]) => Symbolic::Int(self.destroy(image)?),
            (&Callee::Check(check), _) => Symbolic::Int(self.check(check, &args)?),
            (Callee::Print { name, declared }, _) => self.print(name, &[*declared], args)?,
            (Callee::Abs, &[Symbolic::Int(value)]) => {
                let zero = self.graph.constant(self.graph.int(value), 0);
                let (negative, opposite) = (
                    self.graph.arith(Arith::Lt, value, zero),
                    self.graph.arith(Arith::Sub, zero, value),
                );
                Symbolic::Int(self.graph.select(negative, opposite, value))
            }
            (Callee::Abs, &[Symbolic::Real(real)]) => Symbolic::Real(self.magnitude(real)),
            (Callee::Floor | Callee::Ceiling, &[Symbolic::Real(real)]) => {
                Symbolic::Real(self.whole(real, *callee == Callee::Ceiling))
            }
            (Callee::SquareRoot, &[Symbolic::Real(real)]) => Symbolic::Real(self.root(real)),
            (Callee::ReadArea, [image, results @ ..]) if results.len() == 4 => {
                self.read_area(image, results)?
            }
            (Callee::CopyBytes | Callee::SetBytes, [to, from, bytes]) => {
                self.fill_array(callee, to, from, bytes)?
            }
            _ => return self.refuse(Reason::Opaque("a call with these arguments")),
        };
        self.at = call.span;
        if value == Symbolic::Unknown {
            Ok(value)
        } else {
            self.converted(value, &call.ty)
        }
    }

    fn check_followable(&self, callee: &Callee, arguments: usize) -> Outcome<()> {
        match callee {
            Callee::Touch(name) => self.refuse(Reason::TouchesPixels(name.clone())),
            Callee::PassArguments(_) => self.refuse(Reason::Opaque("a list of variadic arguments")),
            Callee::Unknown { name, .. } => self.refuse(Reason::UnknownCall(name.clone())),
            Callee::Function(id) if self.logger(*id).is_none() => {
                let function = &self.program[*id];
                let unknown = || self.refusal(Reason::UnknownCall(Some(function.name.clone())));
                match &function.body {
                    Err(unread) => {
                        Err(Refusal::of_unread(*unread).map_or_else(unknown, Stop::Refused))
                    }
                    Ok(_) if !function.inlinable || function.params.len() != arguments => {
                        Err(unknown())
                    }
                    Ok(_) if self.frames.len() > limits::CALL_DEPTH => {
                        self.refuse(Reason::Recursion)
                    }
                    Ok(_) => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn inline(&mut self, id: FnId, args: &[Symbolic]) -> Outcome<Symbolic> {
        let (function, call, active) = (&self.program[id], self.at, self.active);
        let delegates = function.called_unseen
            && !self.program.is_rust()
            && self.frames.len() == 1
            && self.tally.calls == 0
            && !args.iter().any(|arg| self.is_specific(arg));
        self.frames.push(Frame {
            function: id,
            locals: HashMap::new(),
            control: Control::default(),
        });
        for (&param, arg) in function.params.iter().zip(args) {
            let (place, ty) = (self.bind(param), &self.program[param].ty);
            let value = self.converted(arg.clone(), ty)?;
            self.write(&place, ty, value)?;
        }
        function.body.iter().try_for_each(|body| self.block(body))?;
        let control = self.frames.pop().expect("it was just pushed").control;
        (self.at, self.active) = (call, active);
        if delegates {
            self.tally.delegated = self.tally.calls;
        }
        if control.leaving.keys().any(|leave| *leave != Leave::Return) {
            return self.refuse(Reason::Unstructured);
        }
        Ok(control.result.unwrap_or(Symbolic::Unknown))
    }

    /// Whether more is known about an argument here than the function can know by itself.
    fn is_specific(&self, arg: &Symbolic) -> bool {
        match arg {
            Symbolic::Int(id) => self.known_constant(*id).is_some(),
            Symbolic::Address(
                Place {
                    root: Root::Variable(var),
                    ..
                },
                _,
            ) => self.facts.is_fixed(*var) && self.program[*var].init.is_some(),
            Symbolic::Address(place, _) => !place.is_external(),
            _ => true,
        }
    }

    fn read_area(&mut self, image: &Symbolic, results: &[Symbolic]) -> Outcome<Symbolic> {
        use Header::{AreaHeight, AreaWidth, AreaX, AreaY};
        for (field, result) in [AreaX, AreaY, AreaWidth, AreaHeight]
            .into_iter()
            .zip(results)
        {
            let value = Symbolic::Int(self.header(image, field)?);
            self.store(result.clone(), &Ty::Int(Int::U32), value)?;
        }
        Ok(Symbolic::Int(self.graph.constant(Int::I32, 0)))
    }

    fn check(&mut self, check: Check, args: &[Symbolic]) -> Outcome<Id> {
        let fields: &[Header] = match (check, args) {
            (Check::NotNull, [image]) => return self.is_non_null(image),
            (Check::SameValue, &[Symbolic::Int(left), Symbolic::Int(right)]) => {
                return Ok(self.graph.arith(Arith::Eq, left, right));
            }
            (Check::SameArea, _) => &[Header::AreaWidth, Header::AreaHeight],
            (Check::SameSize, _) => &[Header::Width, Header::Height],
            (Check::SameDepth, _) => &[Header::Bits],
            _ => return self.refuse(Reason::Opaque("a call with these arguments")),
        };
        let is_end = |arg: &Symbolic| {
            *arg == Symbolic::Null
                || matches!(*arg, Symbolic::Int(id) if self.graph.as_constant(id) == Some(0))
        };
        let Some((first, others)) = args
            .iter()
            .position(is_end)
            .and_then(|end| args[..end].split_first())
        else {
            return self.refuse(Reason::AlwaysFails);
        };
        let mut agree = self.graph.truth(true);
        for &field in fields {
            let model = self.header(first, field)?;
            for other in others {
                let value = self.header(other, field)?;
                let equal = self.graph.arith(Arith::Eq, model, value);
                agree = self.graph.arith(Arith::And, agree, equal);
            }
        }
        Ok(agree)
    }

    /// `memcpy` between arrays of one integer type, or `memset` of one to zero.
    fn fill_array(
        &mut self,
        callee: &Callee,
        to: &Symbolic,
        from: &Symbolic,
        bytes: &Symbolic,
    ) -> Outcome<Symbolic> {
        let (Symbolic::Address(_, ty @ Ty::Int(int)), &Symbolic::Int(bytes)) = (to, bytes) else {
            return self.refuse(Reason::UntracedPointer);
        };
        let size = i128::from(int.bits.div_ceil(8));
        let whole = self
            .graph
            .as_constant(bytes)
            .filter(|bytes| bytes % size == 0 && bytes / size <= limits::SCALARS as i128);
        let count = whole.ok_or_else(|| self.refusal(Reason::UntracedPointer))? / size;
        let mut values = Vec::new();
        for number in 0..count as usize {
            values.push(match *from {
                Symbolic::Int(byte) if self.graph.as_constant(byte) == Some(0) => from.clone(),
                Symbolic::Address(..) if *callee == Callee::CopyBytes => {
                    let (place, held) = self.element(from, ty, number)?;
                    self.read(&place, &held)?
                }
                _ => return self.refuse(Reason::UntracedPointer),
            });
        }
        for (number, value) in values.into_iter().enumerate() {
            let (place, held) = self.element(to, ty, number)?;
            self.store(Symbolic::Address(place, held), ty, value)?;
        }
        Ok(to.clone())
    }
}
