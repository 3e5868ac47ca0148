//! Calls: the program's own functions are inlined, and those of the standard library are modelled.

use crate::ir::{Callee, Expr, FnId, Intrinsic, Ty};
use crate::library::Semantics;
use crate::region::eval::lift::Form;
use crate::region::eval::logger::Logger;
use crate::region::eval::memory::pointers;
use crate::region::eval::stack::Transfer;
use crate::region::eval::{EvalResult, Evaluator, Stop, images, library_call, reals};
use crate::region::place::{GlueCall, LiveIn, Place, Projection, Root, Symbolic};
use crate::region::{Reason, Refusal, limits};
use freia_graph::{Arith, Int, Real};

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Callee,
        args: &[Expr],
        call: &Expr,
    ) -> EvalResult<Symbolic> {
        if *callee == Callee::Indirect {
            return self.call_through_pointer(args, call);
        }
        // Before the arguments, since this is the better reason to give.
        self.check_followable(callee, args.len())?;
        let args = self.arguments(args)?;
        self.enter(callee, args, call)
    }

    fn arguments(&mut self, args: &[Expr]) -> EvalResult<Vec<Symbolic>> {
        self.operands(args.len(), |this, number| this.value(&args[number]))
    }

    fn call_through_pointer(&mut self, args: &[Expr], call: &Expr) -> EvalResult<Symbolic> {
        let mut args = self.arguments(args)?;
        let Some(Symbolic::Function(callee)) = args.pop() else {
            return self.path.refuse(Reason::UnknownCall(None));
        };
        self.check_followable(&callee, args.len())?;
        self.enter(&callee, args, call)
    }

    fn enter(&mut self, callee: &Callee, args: Vec<Symbolic>, call: &Expr) -> EvalResult<Symbolic> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        let value = match (callee, &args[..]) {
            (&Callee::Function(id), _) => match Logger::of(path.scope, id) {
                Some(logger) => {
                    self.effects.log(path, memory, id, &logger, args)?;
                    Symbolic::Unknown
                }
                None => self.inline(id, &args)?,
            },
            (&Callee::Library(call), _) => library_call::evaluate(self, call, args)?,
            (&Callee::Planes(function), _) => self.plane_call(function, args, &call.ty)?,
            (&Callee::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, &args, &call.ty)?,
            (Callee::Print { name, declared }, _) => {
                self.effects.print(path, memory, name, *declared, args)?;
                Symbolic::Unknown
            }
            (Callee::Abs, &[Symbolic::Int(value)]) => {
                let graph = &mut path.graph;
                let zero = graph.constant(graph.int(value), 0);
                let is_negative = graph.arith(Arith::Lt, value, zero);
                let opposite = graph.arith(Arith::Sub, zero, value);
                Symbolic::Int(graph.select(is_negative, opposite, value))
            }
            (Callee::Abs, &[Symbolic::Real(real)]) => {
                Symbolic::Real(reals::magnitude(&mut path.graph, real))
            }
            (Callee::Floor | Callee::Ceiling, &[Symbolic::Real(real)]) => {
                let upwards = *callee == Callee::Ceiling;
                let whole = reals::whole(&mut path.graph, real, upwards);
                let form = if upwards { Form::Ceiling } else { Form::Floor };
                Symbolic::Real(self.note_form(whole, form(real)))
            }
            (Callee::SquareRoot, &[Symbolic::Real(real)]) => {
                self.effects.repeat_failing_root(path, real);
                let ty = path.graph.int(real);
                Symbolic::Real(reals::operation(path, Real::Sqrt, ty, &[real]))
            }
            (Callee::CopyBytes | Callee::SetBytes, [to, from, bytes]) => {
                self.fill_array(callee, to, from, bytes)?
            }
            _ => {
                return self
                    .path
                    .refuse(Reason::Opaque("a call with these arguments"));
            }
        };
        self.path.at = call.span;
        if value == Symbolic::Unknown {
            Ok(value)
        } else {
            self.converted(value, &call.ty)
        }
    }

    fn check_followable(&self, callee: &Callee, arguments: usize) -> EvalResult<()> {
        match callee {
            Callee::Library(call) if matches!(call.function.semantics, Semantics::AccessPixels) => {
                self.path
                    .refuse(Reason::TouchesPixels(call.function.c_name.into()))
            }
            Callee::PassArguments(_) => self
                .path
                .refuse(Reason::Opaque("a list of variadic arguments")),
            Callee::Untested(package) => self.path.refuse(Reason::UntestedRelease(package.clone())),
            Callee::Heap(name) => self.path.refuse(Reason::UnknownCall(Some(name.clone()))),
            Callee::Unknown { name, .. } => self.path.refuse(Reason::UnknownCall(name.clone())),
            Callee::Function(id) if Logger::of(self.path.scope, *id).is_none() => {
                let function = &self.path.scope.program[*id];
                let unknown = || {
                    self.path
                        .refusal(Reason::UnknownCall(Some(function.name.clone())))
                };
                match &function.body {
                    Err(unread) => Err(Refusal::of_unread(self.path.scope.program, *unread)
                        .map_or_else(unknown, Stop::Refused)),
                    Ok(_) if !function.inlinable || function.params.len() != arguments => {
                        Err(unknown())
                    }
                    Ok(_) if self.stack.depth() >= limits::CALL_DEPTH => {
                        self.path.refuse(Reason::Recursion)
                    }
                    Ok(_) => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn inline(&mut self, id: FnId, args: &[Symbolic]) -> EvalResult<Symbolic> {
        let (scope, call, predicate) = (self.path.scope, self.path.at, self.path.predicate());
        let function = &scope.program[id];
        // It gets segments of its own anyway, and one here would know no more than those.
        let is_delegated = function.called_unseen
            && scope.language.searches_every_function
            && self.stack.depth() == 0
            && !self.count.has_calls()
            && !args.iter().any(|arg| self.is_specific(arg));
        self.stack.push(id);
        for (&param, arg) in function.params.iter().zip(args) {
            let (place, ty) = (self.bind(param), &scope.program[param].ty);
            let value = self.converted(arg.clone(), ty)?;
            self.memory.write(&mut self.path, &place, ty, value)?;
        }
        function.body.iter().try_for_each(|body| self.block(body))?;
        let (pending, result) = self.stack.pop();
        self.path.at = call;
        self.path.set_predicate(predicate);
        if is_delegated {
            self.count.delegate_calls();
        }
        if pending.keys().any(|transfer| *transfer != Transfer::Return) {
            return self.path.refuse(Reason::Unstructured);
        }
        Ok(result.unwrap_or(Symbolic::Unknown))
    }

    /// Whether more is known about an argument here than the function can know by itself.
    fn is_specific(&self, arg: &Symbolic) -> bool {
        let scope = self.path.scope;
        match arg {
            Symbolic::Int(id) => self.path.known_constant(*id).is_some(),
            // Only here may it be known that nothing else sees the images in a context.
            Symbolic::Address(place, Ty::Record(_)) if self.holds_private_images(place) => true,
            Symbolic::Address(place, _) => match place.root {
                Root::Variable(var) => scope.is_fixed(place) && scope.program[var].init.is_some(),
                _ => !place.is_external(),
            },
            _ => true,
        }
    }

    fn holds_private_images(&self, context: &Place) -> bool {
        let scope = self.path.scope;
        let locations = self.memory.live_ins.locations(scope, context);
        (scope.facts.points_to()).is_some_and(|it| it.holds_private_images(&locations))
    }

    fn intrinsic(&mut self, which: Intrinsic, args: &[Symbolic], ty: &Ty) -> EvalResult<Symbolic> {
        let (path, memory) = (&mut self.path, &mut self.memory);
        Ok(match (which, args, ty) {
            (Intrinsic::Blank, [_, _, _, pixel], Ty::ImageValue(library, _)) => {
                self.images.use_library(path, library)?;
                let image = library_call::create(self, args)?;
                if library.image.is_interleaved() {
                    return self.filled_planes(image, pixel);
                }
                let ty = images::type_like(image);
                let (pixel, path) = (self.int(pixel, Int::I32)?, &mut self.path);
                Symbolic::Image(library.image.fill(&mut path.graph, pixel, ty, path.at))
            }
            (Intrinsic::Dimensions, [image], _) => {
                let [_, width, height] = self.images.shape_of(path, image)?;
                Symbolic::Parts([width, height].map(Symbolic::Int).into())
            }
            (Intrinsic::Take, [Symbolic::Address(place, _)], Ty::ImageValue(..)) => {
                self.images.move_value(path, memory, place, ty)?
            }
            (
                Intrinsic::Length,
                [Symbolic::Address(_, Ty::Array(_, Some(length)))],
                &Ty::Int(int),
            ) => Symbolic::Int(path.graph.constant(int, *length as i128)),
            (Intrinsic::Length, ..) => return path.refuse(Reason::Opaque("the length of a slice")),
            (Intrinsic::Checked(arith, flag), &[Symbolic::Int(left), Symbolic::Int(right)], _) => {
                Symbolic::Int(self.checked(arith, [left, right], flag)?)
            }
            (Intrinsic::AddTo(flag), [place, term], _) => self.add_to(place, term, flag)?,
            (Intrinsic::Tabulated(real), ..) => self.tabulated_function(real, args)?,
            (Intrinsic::Absent, ..) => self.absent(ty),
            (Intrinsic::Ask(code), ..) => {
                let question = LiveIn::Glue(GlueCall::new(code, []));
                Symbolic::Int(memory.live_ins.test(path, question)?)
            }
            (Intrinsic::Window, [Symbolic::Address(image, ty), bounds @ ..], _) => {
                if !memory.is_untouched(&image.whole_image()) {
                    return path.refuse(Reason::Opaque(
                        "a window in an image that these statements make",
                    ));
                }
                let mut bound = |at: usize| self.int(&bounds[at], Int::U32);
                let window = image.then(Projection::Window([
                    bound(0)?,
                    bound(1)?,
                    bound(2)?,
                    bound(3)?,
                ]));
                // Reading its shape checks that it lies inside, as `view` does.
                self.path.require_unconditional()?;
                self.read(&window, ty)?;
                Symbolic::Address(window, ty.clone())
            }
            (Intrinsic::Position(axis), ..) => self.position(axis)?,
            (Intrinsic::PixelAt(holder), ..) => self.pixel_at(args, holder)?,
            (Intrinsic::Saturate, &[Symbolic::Real(real)], &Ty::Int(int)) => {
                let saturated = reals::saturated(&mut path.graph, real, int);
                Symbolic::Int(self.note_form(saturated, Form::Saturated(real)))
            }
            (Intrinsic::Round, &[Symbolic::Real(real)], _) => {
                let rounded = reals::rounded(&mut path.graph, real);
                Symbolic::Real(self.note_form(rounded, Form::Rounded(real)))
            }
            _ => return path.refuse(Reason::UnsupportedType),
        })
    }

    /// `memcpy` between arrays of one integer type, or `memset` of one to zero.
    fn fill_array(
        &mut self,
        callee: &Callee,
        to: &Symbolic,
        from: &Symbolic,
        bytes: &Symbolic,
    ) -> EvalResult<Symbolic> {
        let (Symbolic::Address(_, ty @ Ty::Int(int)), &Symbolic::Int(bytes)) = (to, bytes) else {
            return self.path.refuse(Reason::UntracedPointer);
        };
        let size = i128::from(int.bits.div_ceil(8));
        let whole = self
            .path
            .graph
            .as_constant(bytes)
            .filter(|bytes| bytes % size == 0 && bytes / size <= limits::SCALARS as i128);
        let count = whole.ok_or_else(|| self.path.refusal(Reason::UntracedPointer))? / size;
        let mut values = Vec::new();
        for number in 0..count as usize {
            values.push(match *from {
                Symbolic::Int(byte) if self.path.graph.as_constant(byte) == Some(0) => from.clone(),
                Symbolic::Address(..) if *callee == Callee::CopyBytes => {
                    let (place, held) = pointers::element(&mut self.path, from, ty, number)?;
                    self.read(&place, &held)?
                }
                _ => return self.path.refuse(Reason::UntracedPointer),
            });
        }
        for (number, value) in values.into_iter().enumerate() {
            let (place, held) = pointers::element(&mut self.path, to, ty, number)?;
            self.store(Symbolic::Address(place, held), ty, value)?;
        }
        Ok(to.clone())
    }
}
