//! What the statements do besides computing values: prints and destructions, which are deferred until
//! the helper has run, and loops that may never end.
//!
//! A deferred print may store nothing, and read nothing that changes meanwhile.

use super::formats::PrintFormat;
use super::logger::Logger;
use super::memory::Memory;
use super::path::PathState;
use super::{EvalResult, Stop};
use crate::frontend::c::print_arguments;
use crate::ir::{FnId, Ty};
use crate::region::place::{Place, Root, Symbolic};
use crate::region::{Destruction, Print, Reason};
use freia_graph::{Arith, Graph, Id, Int, Span};

#[derive(Default)]
pub(super) struct Effects {
    prints: Vec<Print>,
    destructions: Vec<Destruction>,
    /// The loops of the graph that have to run even if nothing uses their results.
    endless_loops: Vec<(Id, Span)>,
}

/// The lengths of the lists in [`Effects`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct EffectsSnapshot([usize; 3]);

/// A call that prints.
struct PrintCall<'c> {
    function: &'c str,
    /// Where the function is declared.
    scopes: &'c [Span],
    args: Vec<Symbolic>,
    formats: Vec<Symbolic>,
    /// The streams that it may use besides its arguments.
    streams: Vec<Symbolic>,
}

impl Effects {
    pub fn snapshot(&self) -> EffectsSnapshot {
        let loops = self.endless_loops.len();
        EffectsSnapshot([self.prints.len(), self.destructions.len(), loops])
    }

    pub fn restore(&mut self, EffectsSnapshot([prints, destructions, loops]): EffectsSnapshot) {
        self.prints.truncate(prints);
        self.destructions.truncate(destructions);
        self.endless_loops.truncate(loops);
    }

    pub fn has_deferred_since(&self, EffectsSnapshot(lengths): EffectsSnapshot) -> bool {
        [self.prints.len(), self.destructions.len()] != lengths[..2]
    }

    pub fn prints(&self) -> &[Print] {
        &self.prints
    }

    pub fn destructions(&self) -> &[Destruction] {
        &self.destructions
    }

    /// Destroys an image that exists before the segment.
    pub fn destroy(&mut self, path: &PathState, image: Symbolic) {
        let when = path.predicate();
        self.destructions.push(Destruction { image, when });
    }

    pub fn always_destroys(&self, graph: &Graph, image: &Place) -> bool {
        self.destructions.iter().any(|destruction| {
            matches!(&destruction.image, Symbolic::Address(place, _) if place == image)
                && graph.as_constant(destruction.when) == Some(1)
        })
    }

    pub fn note_endless_loop(&mut self, node: Id, span: Span) {
        self.endless_loops.push((node, span));
    }

    /// Checks that the graph's stores and results need each loop that may not be dropped.
    pub fn check_endless_loops_run(&self, graph: &Graph) -> EvalResult<()> {
        let needed = graph.needed_by(graph.roots());
        let dropped = (self.endless_loops.iter()).find(|(node, _)| !needed.contains(node));
        dropped.map_or(Ok(()), |&(_, span)| {
            let reason = Reason::Opaque("a loop that may never end, and whose work is not used,");
            Err(Stop::Refused(reason.at(span)))
        })
    }

    /// Takes a square root again after the helper, if it is of a negative number and so sets `errno`.
    pub fn repeat_failing_root(&mut self, path: &mut PathState, real: Id) {
        let ty = path.graph.int(real);
        let minus_zero = path.graph.constant(ty, 1 << (ty.bits - 1));
        let is_negative = path.graph.arith(Arith::Lt, minus_zero, real);
        let when = path.and_reached(is_negative);
        if path.graph.as_constant(when) != Some(0) && path.scope.language.math_sets_errno {
            let suffix = if ty.bits == 32 { "f" } else { "" };
            self.prints.push(Print {
                function: format!("(void)__builtin_sqrt{suffix}"),
                args: vec![Symbolic::Real(real)],
                streams: vec![],
                when,
            });
        }
    }

    /// A call to one of the standard library's prints.
    pub fn print(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        function: &str,
        declared: Span,
        args: Vec<Symbolic>,
    ) -> EvalResult<()> {
        let (format, stream) = print_arguments(function);
        let is_stream =
            |at| matches!(args.get(at), Some(Symbolic::Address(_, ty)) if path.scope.is_stream(ty));
        if !stream.is_none_or(is_stream) {
            return path.refuse(Reason::UntracedPointer);
        }
        let call = PrintCall {
            function,
            scopes: &[declared],
            formats: Vec::from_iter(format.and_then(|at| args.get(at)).cloned()),
            args,
            streams: vec![],
        };
        self.defer(path, memory, call)
    }

    /// A call to a logger. Prints run before stores, so its settings must be as they were on entry.
    pub fn log(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        id: FnId,
        logger: &Logger,
        args: Vec<Symbolic>,
    ) -> EvalResult<()> {
        let program = path.scope.program;
        let mut streams = Vec::new();
        for &var in logger.settings() {
            let (place, ty) = (Place::whole(Root::Variable(var)), &program[var].ty);
            if !memory.is_as_on_entry(&place) {
                return path.refuse(Reason::UnknownCall(Some(program[id].name.clone())));
            }
            if ty.int().is_some() {
                memory.prepare_read(path, &place, ty)?;
            } else if !path.scope.is_standard_stream(var) {
                streams.push(memory.read(path, &place, ty)?);
            }
        }
        let call = PrintCall {
            function: &program[id].name,
            scopes: &program[id].scopes,
            formats: logger.formats(&args),
            args,
            streams,
        };
        self.defer(path, memory, call)
    }

    fn defer(
        &mut self,
        path: &mut PathState,
        memory: &mut Memory,
        call: PrintCall,
    ) -> EvalResult<()> {
        let (scope, function, mut streams) = (path.scope, call.function.to_owned(), call.streams);
        if !scope.is_within(call.scopes) || scope.named(&function).is_some() {
            return path.refuse(Reason::OutOfScope(function));
        }
        // A loop in the graph cannot print, so only the path without this print may be fused.
        if let Some(fork) = path.controlling_fork().filter(|_| path.is_in_loop()) {
            return Err(Stop::Fork(fork));
        }
        let mut reads_in_part = false;
        for format in &call.formats {
            let format = match format {
                Symbolic::Text(spelling) => PrintFormat::of(spelling),
                _ => None,
            };
            let unknown = || path.refusal(Reason::Opaque("a print with this format"));
            reads_in_part |= format.ok_or_else(unknown)?.reads_in_part;
        }
        for arg in &call.args {
            match arg {
                Symbolic::Address(place, Ty::Int(Int { bits: 8, .. })) if !reads_in_part => {
                    require_unchanged_string(path, memory, place)?
                }
                Symbolic::Address(place, ty) if scope.is_stream(ty) => {
                    streams.extend(needs_check(path, memory, place)?.then(|| arg.clone()));
                }
                Symbolic::Int(_) | Symbolic::Real(_) | Symbolic::Null | Symbolic::Text(_) => {}
                _ => return path.refuse(Reason::UntracedPointer),
            }
        }
        if memory.aliasing.may_have_replaced_stream() {
            return path.refuse(Reason::Opaque("a print after a stream is replaced"));
        }
        if streams.is_empty() && scope.language.prints_to_c_streams {
            streams.push(Symbolic::Null);
        }
        memory.aliasing.log(None, true);
        self.prints.push(Print {
            function,
            args: call.args,
            streams,
            when: path.predicate(),
        });
        Ok(())
    }
}

/// Requires that neither a store so far nor the helper changes a string.
fn require_unchanged_string(
    path: &mut PathState,
    memory: &mut Memory,
    first: &Place,
) -> EvalResult<()> {
    path.check_nameable(first)?;
    if path.scope.is_fixed(first) {
        return Ok(());
    }
    if memory.aliasing.may_have_changed_string(path, first) {
        return path.refuse(Reason::UntracedPointer);
    }
    // Its length is taken on entry, which is safe only if it is sure to be printed.
    if path.is_speculative() {
        return Err(path.cannot_speculate());
    }
    memory.live_ins.check_accessible(path, first)?;
    memory.aliasing.watch_string(first);
    Ok(())
}

/// Whether the helper has to be given a stream to check. It always checks the standard ones.
fn needs_check(path: &mut PathState, memory: &mut Memory, stream: &Place) -> EvalResult<bool> {
    if let Some(source) = memory.live_ins.pointer_to(stream)
        && matches!(source.root, Root::Variable(var) if path.scope.is_standard_stream(var))
    {
        return Ok(false);
    }
    // A stream that is not printed to may be closed, or never have been opened.
    if path.is_speculative() {
        return Err(path.cannot_speculate());
    }
    path.check_nameable(stream)?;
    // This also rules out a null, which to `fflush` stands for every stream.
    memory.live_ins.check_accessible(path, stream)?;
    Ok(true)
}
