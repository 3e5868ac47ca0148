//! Traces for Rust that calls the `opencv` crate. Its front end has made the plan, so this only hands
//! that to the predictor, and writes the recorder.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use freia_backends::Linking;
use freia_graph::Span;
use freia_templates::opencv::CrateRecorder;

use super::plan::{Change, Dead, FunctionPlan, Plan, Site, StatementPlan, key};
use super::{Analysis, Changes, Source, UntracedCall, edit};
use crate::emit::rust::{NewBody, wrapped_body};
use crate::frontend::cpp::tree::{FunctionId, Stmt};
use crate::frontend::rust::opencv::{
    self, DeadLocal, Headers, LoweredCalls, MOST_DEAD, RECORDER, note_of,
};
use crate::frontend::rust::source::{Config, SourceFile};
use crate::library::opencv::bindings::{Constants, TESTED, is_tested};
use crate::region::Reason;

pub struct CrateAnalysis {
    pub analysis: Analysis,
    lowered: LoweredCalls,
    /// The functions that take part in a trace.
    edited: BTreeSet<FunctionId>,
}

/// What a crate's traces are built from.
pub struct CrateOutput {
    /// C99 that needs only `freia_helper.h`.
    pub helpers: String,
    /// C++ that needs only OpenCV's headers.
    pub recorder: String,
    /// For each function that changes: its file, where its body starts, and the new one.
    pub bodies: Vec<(usize, usize, NewBody)>,
}

/// Why the package's release of the crate is left alone, if it is.
pub fn check_release(config: &Config, name: &str) -> Result<(), Reason> {
    let dependency = config.dependencies.iter().find(|it| it.name == name);
    let (message, help) = match dependency.and_then(|it| it.release.as_ref()) {
        Some(it) if !it.is_published => (
            "the `opencv` crate is patched, or not from crates.io".to_owned(),
            "depend on its published version",
        ),
        Some(it) if !is_tested(&it.version) => (
            format!(
                "version {} of the `opencv` crate has not been tested",
                it.version
            ),
            TESTED,
        ),
        Some(_) => return Ok(()),
        None => (
            "the version of the `opencv` crate is not known".to_owned(),
            "build this package in its own workspace, or in one above it",
        ),
    };
    Err(Reason::Worded("unknown-version", message, help))
}

/// `headers` is OpenCV's, preprocessed with their macros, or else why there are none to use. For `is_taken`,
/// see [`opencv::lower`].
pub fn analyse(
    files: &[SourceFile],
    config: &Config,
    headers: Result<&[u8], Reason>,
    is_taken: &dyn Fn(usize, usize) -> bool,
) -> CrateAnalysis {
    let text = String::from_utf8_lossy(headers.as_ref().unwrap_or(&&[][..]));
    let source = headers.and_then(|it| Source::new(it).ok_or(Reason::UnknownVersion));
    let known = source.clone().map(|it| Headers {
        version: it.version,
        constants: Constants::of(&text, it.version),
    });
    let mut lowered = opencv::lower(
        files,
        config,
        known.as_ref().map_err(Reason::clone),
        is_taken,
    );
    let (text, mut edited) = (lowered.text.as_bytes(), BTreeSet::new());
    let source = source.ok().map(|it| Source {
        text,
        has_budget_by_function: true,
        ..it
    });
    let mut analysis = Analysis::of(
        &lowered.unit,
        &plan(&lowered),
        text,
        source,
        |source, traces| {
            let mut pending = Vec::from_iter(traces.iter().map(|it| it.root));
            while let Some(id) = pending.pop() {
                pending.extend(
                    lowered.changes[id.0]
                        .callees
                        .iter()
                        .filter(|_| !edited.contains(&id)),
                );
                edited.insert(id);
            }
            (!edited.is_empty()).then(|| Changes {
                version: source.version,
                sites: 2 * lowered.sites.len(),
                edits: Vec::new(),
                recorder: (0, String::new()),
                links: Vec::new(),
                library_links: Vec::new(),
            })
        },
    );
    let left_alone = std::mem::take(&mut lowered.left_alone).into_iter();
    analysis
        .untraced
        .extend(left_alone.map(|(function, span, why)| UntracedCall {
            function,
            span,
            why,
        }));
    analysis.untraced.sort_by_key(|it| it.span);
    CrateAnalysis {
        analysis,
        lowered,
        edited,
    }
}

fn dead(all: &[DeadLocal]) -> Vec<Dead> {
    let dead = |it: &DeadLocal| Dead {
        variable: it.variable,
        bit: it.bit,
        may_be_shared: it.may_be_shared,
        is_finished: it.is_finished,
    };
    all.iter().map(dead).collect()
}

fn plan(lowered: &LoweredCalls) -> Plan<'_> {
    let numbers =
        HashMap::<Span, usize>::from_iter(lowered.sites.iter().map(|it| it.span).zip(0..));
    let mut plan = Plan::default();
    for id in lowered.unit.function_ids() {
        let mut function = FunctionPlan::default();
        let mut visit = |stmt| {
            let mut own = noted(stmt, lowered);
            for expr in stmt.expressions() {
                if let Some(callee) = expr.call().and_then(|it| it.function) {
                    own.changes.push((expr, Change::Nest(callee)));
                } else if let Some(&number) = expr.call().and(numbers.get(&expr.span)) {
                    let site = &lowered.sites[number];
                    own.changes.push((expr, Change::Defer(site.call.row())));
                    plan.sites.insert(
                        key(expr),
                        Site {
                            number: 2 * number,
                            dead: dead(&site.dead),
                            has_temporary: false,
                        },
                    );
                }
            }
            function.statements.insert(key(stmt), own);
        };
        lowered.unit[id]
            .body
            .iter()
            .for_each(|it| it.walk(&mut visit));
        plan.functions.insert(id, function);
    }
    plan
}

fn noted<'a>(stmt: &Stmt, lowered: &LoweredCalls) -> StatementPlan<'a> {
    let Some(note) = note_of(stmt).map(|it| &lowered.notes[it]) else {
        return StatementPlan::default();
    };
    let barrier = |is_of_variable| {
        note.barrier
            .clone()
            .filter(|_| stmt.children().is_empty() == is_of_variable)
    };
    StatementPlan {
        dead: dead(&note.dead),
        escapes: note.escapes,
        flush: note.flush.clone(),
        barrier: barrier(true),
        enclosure: barrier(false),
        ..StatementPlan::default()
    }
}

impl CrateAnalysis {
    /// Where each of the crate's files starts among the spans.
    pub fn file_starts(&self) -> &[usize] {
        &self.lowered.file_starts
    }

    /// As [`Analysis::finish`]. `None` if there is no trace.
    pub fn finish(
        &self,
        files: &[SourceFile],
        routines: &str,
        names: &[String],
        linking: Linking,
    ) -> Option<CrateOutput> {
        let (mut edits, helpers) = self.analysis.finish(routines, names, linking);
        let (_, recorder) = edits.pop()?;
        let (mut wrappers, mut calls) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (number, site) in self
            .lowered
            .sites
            .iter()
            .enumerate()
            .filter(|it| self.edited.contains(&it.1.function))
        {
            let (call, is_method) = (site.call, site.call.binding.is_method());
            calls
                .entry((call.text(), is_method))
                .or_default()
                .push(2 * number);
            if !is_method {
                let text = edit::wrapper(
                    &call.wrapper(),
                    &call.declaration(),
                    &call.parameter_list(),
                    call.row(),
                );
                wrappers.insert(call.wrapper(), text);
            }
        }
        let recorder = CrateRecorder {
            name: RECORDER,
            recorder: &recorder,
            wrappers: wrappers.values().map(String::as_str).collect(),
            calls: calls
                .iter()
                .map(|((text, is_method), sites)| (&**text, *is_method, &sites[..]))
                .collect(),
            most_dead: MOST_DEAD,
        };
        let recorder = recorder.render();
        let name = linking.helper_name([&recorder]);

        let mut wraps = BTreeMap::<_, Vec<_>>::new();
        // A closure comes after the function around it, and is inside what that puts around it.
        for changes in self
            .edited
            .iter()
            .rev()
            .map(|it| &self.lowered.changes[it.0])
        {
            wraps
                .entry((changes.file, changes.body.start, changes.body.end))
                .or_default()
                .extend(changes.wraps.iter().cloned());
        }
        let body = |((file, start, end), wraps): (_, Vec<_>)| {
            let body = wrapped_body(
                &files[file],
                start..end,
                &wraps,
                &self.lowered.unset_options,
            );
            (
                file,
                start,
                NewBody {
                    text: body.text.replace(RECORDER, &name),
                    ..body
                },
            )
        };
        Some(CrateOutput {
            helpers,
            recorder: recorder.replace(RECORDER, &name),
            bodies: wraps.into_iter().map(body).collect(),
        })
    }
}
