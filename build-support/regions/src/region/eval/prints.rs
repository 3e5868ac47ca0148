//! Prints, which are put off until the helper has run. So is a call to a logger: a variadic function
//! of the program's that only prints, and whose arguments cannot be followed.
//!
//! A print that is put off may store nothing, and read nothing that changes meanwhile.

use super::formats::Format;
use super::{Effect, Evaluator, Outcome, Stop};
use crate::frontend::c::{STREAM_TYPE, print_arguments};
use crate::ir::{Callee, Expr, ExprKind, FnId, Part, StmtKind, Storage, Ty, VarId};
use crate::region::place::{LiveIn, Place, Root, Symbolic};
use crate::region::{Print, Reason};
use freia_graph::Int;
use freia_graph::Span;

/// What a logger's prints depend on.
#[derive(Default)]
pub(super) struct Logger {
    /// The variables outside it that it reads.
    settings: Vec<VarId>,
    /// Its own formats.
    formats: Vec<Symbolic>,
    /// The positions of the parameters that it takes for formats.
    format_parameters: Vec<usize>,
}

impl Evaluator<'_> {
    pub(super) fn print(
        &mut self,
        function: &str,
        scopes: &[Span],
        args: Vec<Symbolic>,
    ) -> Outcome<Symbolic> {
        let (format, stream) = print_arguments(function);
        let is_stream =
            |at| matches!(args.get(at), Some(Symbolic::Address(_, ty)) if self.is_stream(ty));
        if !stream.is_none_or(is_stream) {
            return self.refuse(Reason::UntracedPointer);
        }
        let formats = Vec::from_iter(format.and_then(|at| args.get(at)).cloned());
        self.put_off(function, scopes, args, &formats, vec![])
    }

    /// `streams` are those that the call may use besides its arguments.
    fn put_off(
        &mut self,
        function: &str,
        scopes: &[Span],
        args: Vec<Symbolic>,
        formats: &[Symbolic],
        mut streams: Vec<Symbolic>,
    ) -> Outcome<Symbolic> {
        if !self.starts_within(scopes) || self.named(function).is_some() {
            return self.refuse(Reason::OutOfScope(function.to_owned()));
        }
        // A loop in the graph cannot print, so only the way without this print may be fused.
        if let Some(doubt) = self.open_doubt().filter(|_| !self.rolled.is_empty()) {
            return Err(Stop::Split(doubt));
        }
        let mut reads_in_part = false;
        for format in formats {
            let format = match format {
                Symbolic::Text(spelling) => Format::of(spelling),
                _ => None,
            };
            let unknown = || self.refusal(Reason::Opaque("a print with this format"));
            reads_in_part |= format.ok_or_else(unknown)?.reads_in_part;
        }
        for arg in &args {
            match arg {
                Symbolic::Address(place, Ty::Int(Int { bits: 8, .. })) if !reads_in_part => {
                    self.require_steady_text(place)?
                }
                Symbolic::Address(place, ty) if self.is_stream(ty) => {
                    streams.extend(self.stream_to_check(place)?.then(|| arg.clone()));
                }
                Symbolic::Int(_) | Symbolic::Real(_) | Symbolic::Null | Symbolic::Text(_) => {}
                _ => return self.refuse(Reason::UntracedPointer),
            }
        }
        if self.memory.wrote_stream {
            return self.refuse(Reason::Opaque("a print after a stream is replaced"));
        }
        if streams.is_empty() && !self.program.is_rust() {
            streams.push(Symbolic::Null);
        }
        self.memory.log(None, true);
        self.effects.push(Effect::Print(Print {
            function: function.to_owned(),
            args,
            streams,
            when: self.active,
        }));
        Ok(Symbolic::Unknown)
    }

    /// A string may run on into anything, so no store may come before it, and no image hold it.
    fn require_steady_text(&mut self, first: &Place) -> Outcome<()> {
        self.check_nameable(first)?;
        if matches!(first.root, Root::Variable(var) if self.facts.is_fixed(var)) {
            return Ok(());
        }
        if self.memory.wrote_bytes || !self.possible_aliases(first).is_empty() {
            return self.refuse(Reason::UntracedPointer);
        }
        // Its length is taken at the start, which is safe only if it is sure to be printed.
        if self.is_speculative() {
            return Err(self.doubt());
        }
        self.check_accessible(first)?;
        self.memory.texts.insert(first.clone());
        Ok(())
    }

    pub(super) fn is_stream(&self, ty: &Ty) -> bool {
        let Ty::Record(record) = ty else { return false };
        self.program[*record].spelling.as_deref() == Some(STREAM_TYPE)
    }

    fn is_standard_stream(&self, var: VarId) -> bool {
        let variable = &self.program[var];
        variable.storage == Storage::Shared && matches!(&*variable.name, "stdout" | "stderr")
    }

    /// Whether the helper has to be given a stream. It always looks at the standard ones.
    fn stream_to_check(&mut self, stream: &Place) -> Outcome<bool> {
        if let Root::Pointee { pointer, .. } = stream.root
            && let LiveIn::Pointer(holder, _) = &self.entry.entries[pointer]
            && matches!(holder.root, Root::Variable(var) if self.is_standard_stream(var))
        {
            return Ok(false);
        }
        // A stream that is not printed to may be closed, or never have been opened.
        if self.is_speculative() {
            return Err(self.doubt());
        }
        self.check_nameable(stream)?;
        // To `fflush`, a null stands for every stream.
        self.check_accessible(stream).map(|()| true)
    }

    pub(super) fn logger(&self, id: FnId) -> Option<Logger> {
        let function = &self.program[id];
        let body = function
            .body
            .as_ref()
            .ok()
            .filter(|_| function.variadic && !function.replaceable)?;
        let is_local = |var: VarId| matches!(self.program[var].storage, Storage::Automatic(_));
        let is_local_place = |kind: &ExprKind| matches!(*kind, ExprKind::Var(var) if is_local(var));
        let is_stream = |ty: &Ty| ty.pointee().is_some_and(|it| self.is_stream(it));
        let mut logger = Logger::default();
        for part in self.program.walk(body.parts()) {
            let harmless = match part {
                Part::Stmt(stmt) => !matches!(stmt.kind, StmtKind::Opaque { .. }),
                Part::Expr(expr) => match &expr.kind {
                    &ExprKind::Var(var) if !is_local(var) => {
                        logger.settings.push(var);
                        // A number or a stream, but no text, which the region might change.
                        expr.ty.int().is_some() || is_stream(&expr.ty)
                    }
                    ExprKind::Assign(pair) | ExprKind::Update { operands: pair, .. } => {
                        is_local_place(&pair[0].kind)
                    }
                    ExprKind::AddressOf(place) => is_local_place(&place.kind),
                    // It may make up no pointer, and no stream but a null one.
                    ExprKind::Convert(inner) if expr.ty.pointee().is_some() => {
                        matches!(inner.unconverted().kind, ExprKind::Int(0))
                            || (inner.ty.pointee().is_some() && !is_stream(&expr.ty))
                    }
                    ExprKind::Call(
                        Callee::Print { name, .. } | Callee::PassArguments(name),
                        args,
                    ) => self.note_print(&mut logger, id, name, args).is_some(),
                    kind => !matches!(
                        kind,
                        ExprKind::Call(..) | ExprKind::Deref(_) | ExprKind::Opaque { .. }
                    ),
                },
            };
            if !harmless {
                return None;
            }
        }
        Some(logger)
    }

    /// Succeeds if a print in a logger has a format that will be known at each call.
    fn note_print(&self, logger: &mut Logger, id: FnId, name: &str, args: &[Expr]) -> Option<()> {
        let (format, stream) = print_arguments(name);
        // A null stream stands for all of them.
        if stream.is_some_and(|at| {
            args.get(at)
                .is_none_or(|it| !matches!(it.kind, ExprKind::Load(_) | ExprKind::Choose(_)))
        }) {
            return None;
        }
        let Some(at) = format else { return Some(()) };
        match &args.get(at)?.unconverted().kind {
            ExprKind::Text(spelling) => logger.formats.push(Symbolic::Text(spelling.clone())),
            ExprKind::Load(place) => {
                let ExprKind::Var(var) = place.kind else {
                    return None;
                };
                let at = self.program[id].params.iter().position(|&it| it == var);
                let is_as_given = self.facts.uses[var].writes.is_empty();
                logger.format_parameters.push(at.filter(|_| is_as_given)?);
            }
            _ => return None,
        }
        Some(())
    }

    /// Prints run before stores, so the settings must still be as they were at the start.
    pub(super) fn log(
        &mut self,
        id: FnId,
        mut logger: Logger,
        args: Vec<Symbolic>,
    ) -> Outcome<Symbolic> {
        let function = &self.program[id];
        let mut streams = Vec::new();
        for var in logger.settings {
            let (place, ty) = (Place::whole(Root::Variable(var)), &self.program[var].ty);
            if self.memory.cells.contains_key(&place) {
                return self.refuse(Reason::UnknownCall(Some(function.name.clone())));
            }
            if ty.int().is_some() {
                self.prepare_access(&place, ty, false)?;
                self.require_unaliased(&place)?;
            } else if !self.is_standard_stream(var) {
                streams.push(self.read(&place, ty)?);
            }
        }
        let given = |&at: &usize| args.get(at).cloned().unwrap_or(Symbolic::Unknown);
        logger
            .formats
            .extend(logger.format_parameters.iter().map(given));
        self.put_off(
            &function.name,
            &function.scopes,
            args,
            &logger.formats,
            streams,
        )
    }
}
