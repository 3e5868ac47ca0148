//! The code before and after a segment's statements, or why there can be none.

use std::ops::Range;

use super::body::BodyTokens;
use super::borrows::conflict;
use super::claims::{RegionStart, proof_block};
use super::prints::check_prints;
use super::spelling::SegmentContext;
use super::version::VersionWriter;
use crate::analysis::{Facts, StmtRange};
use crate::frontend::rust::source::SourceFile;
use crate::frontend::rust::{InsertionSite, LoweredCrate, SiteKind, VariableEvent};
use crate::ir::VarId;
use crate::region::{Reason, Refusal, Segment};
use freia_graph::Span;

/// How a version's helper is called.
#[derive(Clone, Default)]
pub struct HelperCall {
    pub name: String,
    /// Whether it hands its images to the library, which needs a table of their rows.
    pub needs_rows: bool,
    /// For each result, whether the simplifier found it to be always 0.
    pub zero_results: Vec<bool>,
}

pub struct Wrapping {
    pub span: Span,
    /// The bytes that the two texts go around.
    pub range: Range<usize>,
    pub before: String,
    pub after: String,
    /// The name of the tag whose type its proofs decide, if it has any.
    pub proof: Option<String>,
}

/// `calls` has the helper of each version that has one. `runtime` names the `freia` crate.
pub fn wrapping(
    (lowered, facts, files): (&LoweredCrate, &Facts, &[SourceFile]),
    runtime: &str,
    segment: &Segment,
    calls: &[HelperCall],
) -> Result<Wrapping, Refusal> {
    let span = segment.span;
    let refusal = |reason, point| Refusal {
        reason,
        at: Span {
            start: point,
            end: point,
        },
    };
    let no_room = |point| refusal(Reason::Opaque("this part of a larger statement"), point);
    let first = lowered
        .sites
        .get(&span.start)
        .ok_or_else(|| no_room(span.start))?;
    let last = lowered.last_site(span).ok_or_else(|| no_room(span.end))?;
    let position = |site: &InsertionSite, own| match site.kind {
        SiteKind::Hoisted { before, .. } => before,
        _ => own,
    };
    let range = position(first, first.range.start)..position(last, last.range.end);
    let source = &lowered.sources[segment.function.0];
    let context = SegmentContext {
        lowered,
        function: segment.function,
        source,
        span,
        tokens: BodyTokens::new(&files[source.file], source),
        range: first.range.start.min(range.start)..last.range.end,
        glue: format!("::{runtime}::__glue"),
    };
    let outputs = match last.kind {
        SiteKind::Value { var, .. } => Vec::from_iter(var),
        _ => outputs(lowered, facts, segment)?,
    };

    let start = RegionStart {
        context: &context,
        facts,
        function: segment.function,
        site: first,
        body: lowered
            .body_around(span.start)
            .ok_or_else(|| no_room(span.start))?,
    };
    let checks = start.checks()?;

    let (mut slots, mut attempts, mut arms) = (Vec::new(), String::new(), Vec::new());
    for (number, version) in segment.versions.iter().enumerate() {
        let has_blocks = files[source.file].text[context.range.clone()].contains('{');
        let is_one_statement = first.span == last.span && !has_blocks;
        if let Some(var) = conflict(lowered, segment, version, is_one_statement) {
            return Err(Refusal {
                reason: Reason::Borrowed(lowered.program[var].name.clone()),
                at: span,
            });
        }
        (version.work.iter()).try_for_each(|work| check_prints(&context, work))?;
        let mut writer = VersionWriter::new(&context, version, &mut slots);
        let call = calls.get(number).cloned().unwrap_or_default();
        let arm = writer
            .version(&call, &outputs, last)
            .map_err(|reason| Refusal { reason, at: span })?;
        let outcome = if arm.is_some() { arms.len() + 1 } else { 0 };
        attempts += &format!(
            "'__freia_version: {{ {} break '__freia_versions {outcome}; }}",
            writer.speller.lines.join(" ")
        );
        arms.extend(arm);
    }

    let glue = &context.glue;
    let [opening, handing_on, closing] = handover(&context, &outputs, last);
    let slot = |slot| format!("let mut {slot} = {glue}::OutputSlot::empty();");
    let slots = String::from_iter(slots.iter().map(slot));
    let arm = |(at, arm): (usize, &String)| match at + 1 {
        outcome if outcome < arms.len() => {
            format!("else if __freia_outcome == {outcome} {{ {arm} }}")
        }
        _ => format!("else {{ {arm} }}"),
    };
    let arms = String::from_iter(arms.iter().enumerate().map(arm));
    if !checks.guards.is_empty() {
        let guards = Vec::from_iter(checks.guards).join(" && ");
        attempts = format!("if {guards} {{ {attempts} }}");
    }
    let proofs = Vec::from_iter(checks.proofs.iter().map(String::as_str));
    let proof = (!proofs.is_empty()).then(|| {
        format!(
            "__freia_proof{}_{}",
            span.start,
            u8::from(segment.is_shortcut)
        )
    });
    // The proofs come after the statements, since those may be what tells rustc the types of their
    // variables.
    let proofs = String::from_iter(
        proof
            .iter()
            .map(|name| format!("else {}", proof_block(glue, name, &proofs))),
    );
    // The regions inside a shortcut count for themselves.
    let count = if segment.is_shortcut {
        String::new()
    } else {
        format!("{glue}::count_guard_failure();")
    };
    let outcome = format!("'__freia_versions: {{ use {glue}::Lend as _; {attempts} {count} 0 }}");
    Ok(Wrapping {
        span,
        range,
        before: format!(
            "{opening} {{ {slots} let __freia_outcome = {outcome}; if __freia_outcome == 0 {{"
        ),
        after: format!("{handing_on} }} {proofs} {arms} }} {closing}"),
        proof,
    })
}

/// What passes the outputs on: the text before the region's block, the text after the user's
/// statements, and the text after the block.
fn handover(context: &SegmentContext, outputs: &[VarId], last: &InsertionSite) -> [String; 3] {
    let SegmentContext {
        lowered, tokens, ..
    } = context;
    match last.kind {
        SiteKind::Value {
            var: Some(_),
            success: None,
        } => {
            let (opening, closing) =
                tokens.identity_call_at(tokens.file.token_at(context.range.start));
            return [opening, String::new(), closing.to_owned()];
        }
        SiteKind::Value { .. } => return ["(", "", ")"].map(str::to_owned),
        _ if outputs.is_empty() => return Default::default(),
        _ => {}
    }
    let (mut patterns, mut values, mut touched) = (String::new(), String::new(), String::new());
    for &var in outputs {
        let local = &lowered.locals[var.0];
        let own = local
            .name
            .and_then(|at| tokens.copy(tokens.file.token_at(at)));
        let name = own.unwrap_or_else(|| lowered.program[var].name.clone());
        if local.mutable {
            patterns += "mut ";
            // Either of the two bindings may never be changed, which would bring an `unused_mut`
            // warning.
            touched += &format!("let _ = &mut {name};");
        }
        patterns += &format!("{name},");
        values += &format!("{name},");
    }
    [
        format!("let ({patterns}) ="),
        format!("{touched} ({values})"),
        format!("; {touched}"),
    ]
}

/// The live-out variables among those that the statements declare.
fn outputs(
    lowered: &LoweredCrate,
    facts: &Facts,
    segment: &Segment,
) -> Result<Vec<VarId>, Refusal> {
    let span = segment.span;
    let stretch = StmtRange {
        function: segment.function,
        span,
        returns: false,
    };
    let mut outputs = Vec::new();
    for var in lowered.sources[segment.function.0]
        .variables
        .clone()
        .map(VarId)
    {
        let (variable, local) = (&lowered.program[var], &lowered.locals[var.0]);
        let outlives =
            |it: &&Span| span.start < it.start && it.start <= span.end && span.end < it.end;
        let Some(scope) = variable
            .scopes
            .iter()
            .find(outlives)
            .filter(|_| local.part_of.is_none())
        else {
            continue;
        };
        if !facts.is_live_after(var, stretch) {
            continue;
        }
        if variable.read_only || local.uninitialised || may_be_moved(lowered, var, span) {
            let at = Span {
                start: scope.start - 1,
                end: scope.start,
            };
            return Err(Refusal {
                reason: Reason::OutlivesRegion(variable.name.clone()),
                at,
            });
        }
        outputs.push(var);
    }
    Ok(outputs)
}

/// Whether the statements may move a variable's value out of it.
fn may_be_moved(lowered: &LoweredCrate, var: VarId, span: Span) -> bool {
    let local = &lowered.locals[var.0];
    let last = |event| {
        local
            .points_of(event)
            .filter(|&point| point < span.end)
            .max()
    };
    // If later code reads it before any assignment, it cannot have been moved.
    let mut later = lowered.uses_from(span.end).filter(|it| it.path.var == var);
    let assigned = local
        .points_of(VariableEvent::Assigned)
        .find(|&point| point > span.end);
    let is_read =
        assigned.is_none_or(|assigned| later.nth(1).is_some_and(|it| it.point < assigned));
    let is_movable = local.is_guess || last(VariableEvent::Moved).is_some();
    last(VariableEvent::Moved) > last(VariableEvent::Assigned) || (is_movable && !is_read)
}
