//! Spells the checks of the claims that a segment relies on.

use std::collections::BTreeSet;

use super::spelling::SegmentContext;
use crate::analysis::Facts;
use crate::frontend::rust::{
    BodySource, Claim, ClaimCheck, ClaimSubject, InsertionSite, Requirement, Snippet,
};
use crate::ir::FnId;
use crate::region::{Reason, Refusal};
use freia_graph::Span;

#[derive(Default)]
pub(super) struct SpeltChecks {
    pub guards: BTreeSet<String>,
    pub proofs: BTreeSet<String>,
}

/// The place where a segment starts.
pub(super) struct RegionStart<'a> {
    pub context: &'a SegmentContext<'a>,
    pub facts: &'a Facts<'a>,
    pub function: FnId,
    pub site: &'a InsertionSite,
    /// The body of the innermost function or closure around it.
    pub body: &'a BodySource,
}

/// Dead code from which rustc infers the type of the tag `name` to be that of these proofs.
pub fn proof_block(glue: &str, name: &str, proofs: &[&str]) -> String {
    // A balanced tree, since rustc limits how deep types nest.
    fn paired(proofs: &[&str]) -> String {
        match proofs.split_at(proofs.len() / 2) {
            ([], only) => only.concat(),
            (left, right) => format!("({}, {})", paired(left), paired(right)),
        }
    }
    format!(
        "if false {{ use {glue}::{{Otherwise as _, Tagged as _}}; \
         let __freia_end = {glue}::some_function(); __freia_end(); \
         {glue}::state({name}, {}); {glue}::never_returns(__freia_end); }}",
        paired(proofs)
    )
}

impl RegionStart<'_> {
    pub fn checks(&self) -> Result<SpeltChecks, Refusal> {
        let SegmentContext { lowered, span, .. } = *self.context;
        let mut checks = SpeltChecks::default();
        let claims_in = |span: Span| {
            let first = lowered.claims.partition_point(|it| it.point < span.start);
            (lowered.claims[first..].iter()).take_while(move |it| it.point < span.end)
        };
        for (stretch, call) in self.reached_spans() {
            for claim in claims_in(stretch) {
                let at = call.unwrap_or(Span {
                    start: claim.point,
                    end: claim.point,
                });
                let refusal = || Reason::Opaque(claim.subject.describe()).at(at);
                let found = self.check(&claim.check, true).ok_or_else(refusal)?;
                if !self.body.is_copyable && !found.proofs.is_empty() {
                    let what = "this, in a function with an `impl` or a `static`, or that may give a closure,";
                    return Err(Reason::Opaque(what).at(at));
                }
                checks.extend(found);
            }
        }
        // An earlier constant may reach the segment through a variable. That cannot happen once its
        // block has ended, so a check that cannot be spelt here is not needed.
        let earlier = Span {
            start: lowered.program[self.function].span.start,
            end: span.start,
        };
        let is_traced =
            |it: &&Claim| matches!(it.subject, ClaimSubject::Constant | ClaimSubject::Type);
        for claim in claims_in(earlier).filter(is_traced) {
            let found = self.check(&claim.check, false).unwrap_or_default();
            checks.guards.extend(found.guards);
        }
        Ok(checks)
    }

    /// The spans of the segment and of the functions that it may inline. Each function comes with
    /// the call in the segment that reaches it.
    fn reached_spans(&self) -> Vec<(Span, Option<Span>)> {
        let program = self.facts.program;
        let (mut reached_spans, mut next) = (vec![(self.context.span, None)], 0);
        let mut others = Vec::from_iter(program.function_ids().filter(|&it| program[it].inlinable));
        while let Some(&(stretch, outer)) = reached_spans.get(next) {
            others.retain(|&id| {
                let mut calls = self.facts.flow[id].callers.iter().map(|it| it.1);
                let call = calls.find(|&call| stretch.contains(call));
                reached_spans.extend(call.map(|call| (program[id].span, outer.or(Some(call)))));
                call.is_none()
            });
            next += 1;
        }
        reached_spans
    }

    fn check(&self, check: &ClaimCheck, is_used: bool) -> Option<SpeltChecks> {
        let mut checks = SpeltChecks::default();
        match check {
            ClaimCheck::Guard(code) => checks.guards.extend([self.spelt(code, is_used)?]),
            ClaimCheck::Proof(code) => checks.proofs.extend([self.spelt(code, is_used)?]),
            ClaimCheck::First(all) => return all.iter().find_map(|it| self.check(it, is_used)),
            ClaimCheck::All(all) => {
                for check in all {
                    checks.extend(self.check(check, is_used)?);
                }
            }
        }
        Some(checks)
    }

    fn spelt(&self, code: &Snippet, is_used: bool) -> Option<String> {
        let SegmentContext {
            lowered,
            source,
            span,
            ..
        } = self.context;
        match code {
            Snippet::Text(text) => Some(self.context.expand(text)),
            Snippet::Joined(parts) => parts.iter().map(|it| self.spelt(it, is_used)).collect(),
            Snippet::First(all) => all.iter().find_map(|it| self.spelt(it, is_used)),
            &Snippet::Variable(var) => {
                let named = self
                    .facts
                    .named(&lowered.program[var].name, self.function, span.start);
                (named == Some(var) && source.variables.contains(&var.0))
                    .then(|| self.context.name(var))
            }
            Snippet::Requires(need) => match *need {
                Requirement::Inside(module) => source.scopes.contains(&module),
                Requirement::Names(scope) => self.site.scopes.contains(&scope),
                Requirement::Function(function) => function == self.function,
                Requirement::Used => is_used,
                Requirement::Uncaptured(var) => {
                    let owner = lowered.locals[var.0]
                        .part_of
                        .as_ref()
                        .map_or(var, |it| it.var);
                    let mut scopes = lowered.program[owner].scopes.iter();
                    scopes.all(|it| it.start == 0 || it.start >= self.body.span.start)
                }
            }
            .then(String::new),
        }
    }
}

impl SpeltChecks {
    fn extend(&mut self, more: SpeltChecks) {
        self.guards.extend(more.guards);
        self.proofs.extend(more.proofs);
    }
}
