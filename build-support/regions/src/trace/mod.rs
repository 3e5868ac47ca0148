//! Fuses the OpenCV calls of a C++ file by deferring them. `docs/internals/traces.md` gives the design.
//!
//! The program's own code still runs, but its image calls go to a recorder. [`plan`] says where the
//! calls that wait must be run, [`predict`] which sequences of them will occur, and [`edit`] writes the
//! plan into the text.

mod edit;
mod plan;
mod predict;
pub mod rust;
mod select;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use freia_backends::Linking;
use freia_graph::Span;
use freia_graph::digest::digest;
use freia_templates::opencv::{Recorder, TraceEntry, TraceFile};

use self::edit::Editor;
use self::plan::{Change, Plan};
pub use self::predict::Predicted;
use self::predict::Prediction;
use crate::frontend::c::{Preprocessed, Unavailable};
use crate::frontend::cpp::tree::{Binding, FunctionId, Unit};
use crate::frontend::cpp::{self};
use crate::library::opencv::api::{self, Meaning};
use crate::library::opencv::{Version, is_surely_faster};
use crate::region::{Reason, Refusal};

/// Traces that share calls.
pub struct TracedRegion {
    pub function: String,
    pub span: Span,
    /// The numbers of its traces, the likeliest first.
    pub traces: Vec<usize>,
    /// Why the calls that follow do not join it.
    pub cut: Option<Refusal>,
}

/// A call that runs in the library, or a function that could not be read.
pub struct UntracedCall {
    pub function: String,
    pub span: Span,
    pub why: Refusal,
}

/// All that is known of a file before its helpers are made.
#[derive(Default)]
pub struct Analysis {
    pub traces: Vec<Rc<Predicted>>,
    pub regions: Vec<TracedRegion>,
    pub untraced: Vec<UntracedCall>,
    changes: Option<Changes>,
}

/// Preprocessed text, with what its macros say of the compiler and of OpenCV.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a [u8],
    version: Version,
    /// A call's last argument runs first, as with GCC for x86.
    evaluates_backwards: bool,
    /// The loader may put another function in the place of one that the file defines.
    is_for_shared_library: bool,
    /// Its author has chosen the functions, so each is worth what a file is.
    has_budget_by_function: bool,
}

impl Source<'_> {
    /// `None` unless its version of OpenCV is known.
    fn new(text: &[u8]) -> Option<Source<'_>> {
        let lines = text.split(|&byte| byte == b'\n');
        let definitions = lines.filter_map(|it| str::from_utf8(it.strip_prefix(b"#define ")?).ok());
        let macros = HashMap::<_, _>::from_iter(definitions.filter_map(|it| it.split_once(' ')));
        let has = |name| macros.contains_key(name);
        Some(Source {
            text,
            version: Version::of(|name| macros.get(name)?.trim().parse().ok())?,
            evaluates_backwards: !has("__clang__") && (has("__x86_64__") || has("__i386__")),
            is_for_shared_library: has("__PIC__") && !has("__PIE__"),
            has_budget_by_function: false,
        })
    }
}

struct Changes {
    version: Version,
    sites: usize,
    edits: Vec<(Range<usize>, String)>,
    /// Where the recorder goes, and the line marker that leads back.
    recorder: (usize, String),
    /// The tests of symbols, as [`TraceFile`] takes them.
    links: Vec<[String; 2]>,
    library_links: Vec<[String; 2]>,
}

/// Functions that hold one of `skipped` stay as they are.
pub fn analyse(source: &Preprocessed, skipped: &[Span]) -> Result<Analysis, Unavailable> {
    let unit = cpp::lower(source, &api::VOCABULARY)?;
    Ok(Plan::with(&unit, source.text, skipped, |plan| {
        let known = Source::new(source.text);
        Analysis::of(&unit, plan, source.text, known, |it, traces| {
            changes(&unit, plan, it, traces)
        })
    }))
}

impl Analysis {
    /// `known` is `None` unless the version of OpenCV is. `changes` fails if the traces cannot be used.
    fn of(
        unit: &Unit,
        plan: &Plan,
        text: &[u8],
        known: Option<Source>,
        changes: impl FnOnce(Source, &[Rc<Predicted>]) -> Option<Changes>,
    ) -> Analysis {
        let mut analysis = Analysis::default();
        let (mut remarks, mut predicted) = (BTreeMap::new(), Vec::new());
        for prediction in known.into_iter().flat_map(|it| predictions(unit, plan, it)) {
            predicted.extend(prediction.traces);
            prediction
                .remarks
                .into_iter()
                .for_each(|(call, why)| _ = remarks.entry(call).or_insert(why));
        }
        let roots = BTreeSet::from_iter(predicted.iter().map(|it| it.root));
        let is_by_function = known.is_some_and(|it| it.has_budget_by_function);
        let budget = select::BUDGET * if is_by_function { roots.len() } else { 1 };
        let (traces, left_out) = select::select(predicted, budget);
        analysis.changes = known.and_then(|it| changes(it, &traces));
        if analysis.changes.is_some() {
            analysis.traces = traces;
        }
        analysis.regions = regions(unit, &analysis.traces);
        remarks.extend(left_out.into_iter().map(|it| (it, Reason::NoBudget.at(it))));
        let otherwise = if known.is_some() {
            Reason::Unfollowed("a call that no likely path reaches")
        } else {
            Reason::UnknownVersion
        };
        analysis.untraced = untraced(unit, plan, text, &analysis.traces, &remarks, &otherwise);
        analysis
    }
}

/// Starts, with nothing known, at each function that unseen code may call. Then the functions that
/// no run has reached follow, each before its callees.
fn predictions(unit: &Unit, plan: &Plan, source: Source) -> Vec<Prediction> {
    let calls = |caller: FunctionId, callee: FunctionId| {
        let mut found = false;
        if let Ok(body) = &unit[caller].body {
            body.walk_expressions(&mut |it| {
                found |= it.call().is_some_and(|it| it.function == Some(callee));
            });
        }
        found
    };
    let has_work = |(_, it): &(_, &plan::FunctionPlan)| {
        it.changes().any(|(_, it)| !matches!(it, Change::Trust(_)))
    };
    let all = plan.functions.iter().filter(has_work).map(|(&id, _)| id);
    let (mut roots, mut rest): (Vec<_>, Vec<_>) = all
        .filter(|&it| !unit[it].is_constexpr)
        .partition(|&it| unit[it].is_called_elsewhere);
    let mut predictions = Vec::new();
    loop {
        for root in roots {
            let prediction = predict::predict(unit, plan, source, root);
            rest.retain(|it| !prediction.reached.contains(it));
            predictions.push(prediction);
        }
        let is_outermost = |id: &&FunctionId| !rest.iter().any(|&it| calls(it, **id));
        match rest.iter().find(is_outermost).or(rest.first()) {
            Some(&next) => roots = vec![next],
            None => return predictions,
        }
    }
}

/// The edits of the functions that take part in a trace. `None` if there are none, or no place for the recorder.
fn changes(unit: &Unit, plan: &Plan, source: Source, traces: &[Rc<Predicted>]) -> Option<Changes> {
    let Source { text, version, .. } = source;
    let mut pending = Vec::from_iter(traces.iter().map(|it| it.root));
    let (mut edited, mut nested) = (BTreeSet::new(), BTreeSet::new());
    let mut relied_on = BTreeSet::from_iter(plan.relied_on.iter().copied());
    while let Some(id) = pending.pop() {
        for (_, change) in plan.functions[&id]
            .changes()
            .filter(|_| !edited.contains(&id))
        {
            if let Change::Nest(callee) = change {
                pending.push(callee);
                nested.insert(callee);
            }
            if let Change::Nest(callee) | Change::Trust(callee) = change {
                relied_on.insert(callee);
            }
        }
        edited.insert(id);
    }
    let mut edited = Vec::from_iter(edited);
    edited.sort_by_key(|&it| unit[it].span);
    let first = unit[*edited.first()?].span.start;
    let place = unit.library_ends.iter().rfind(|it| it.offset <= first)?;
    let declares = |name: &str| {
        text[..place.offset]
            .windows(name.len())
            .rev()
            .any(|it| it == name.as_bytes())
    };
    declares(" useOptimized(").then_some(())?;

    let mut editor = Editor::new(unit, plan, text, version);
    edited
        .iter()
        .for_each(|&id| editor.function(id, nested.contains(&id)));
    let (wrappers, symbols) = (
        std::mem::take(&mut editor.wrappers),
        std::mem::take(&mut editor.symbols),
    );
    let mut edits = editor.finish();
    for (declared, wrapper) in wrappers.into_values() {
        let after = unit
            .library_ends
            .iter()
            .find(|it| it.offset >= declared.max(place.offset))?;
        edits.push((
            after.offset..after.offset,
            inserted(&wrapper, &after.marker),
        ));
    }
    let mut links = Vec::new();
    let may_be_replaced = source.is_for_shared_library;
    for id in relied_on {
        let Binding::Symbol(symbol) = &unit[id].binding else {
            continue;
        };
        let alias = format!("freia_defined_{:016x}", digest([symbol]));
        links.push(match may_be_replaced {
            true => [
                "FREIA_LINK_SAME".to_owned(),
                format!("\"{symbol}\", \"{alias}\""),
            ],
            false => ["FREIA_LINK_UNWRAPPED".to_owned(), format!("\"{symbol}\"")],
        });
        let attributes = format!("__alias__(\"{symbol}\"), __visibility__(\"hidden\")");
        let definition = format!("\nextern \"C\" void {alias}() __attribute__(({attributes}));\n");
        edits.extend(may_be_replaced.then_some((text.len()..text.len(), definition)));
    }
    Some(Changes {
        version,
        sites: 2 * plan.sites.len(),
        edits,
        recorder: (place.offset, place.marker.clone()),
        links,
        library_links: Vec::from_iter(
            symbols
                .iter()
                .map(|it| ["CV_LINK_LIBRARY".to_owned(), format!("\"{it}\"")]),
        ),
    })
}

/// Text of ours between two declarations, as a system header of its own.
fn inserted(text: &str, marker: &str) -> String {
    format!("\n# 1 \"<freia>\" 3\n{text}{marker}")
}

fn regions(unit: &Unit, traces: &[Rc<Predicted>]) -> Vec<TracedRegion> {
    let region = |numbers: Vec<usize>| {
        let (likeliest, spans) = (
            &traces[numbers[0]],
            numbers.iter().map(|&at| traces[at].span),
        );
        TracedRegion {
            function: unit[likeliest.root].name.clone(),
            span: spans.fold(likeliest.span, |all, it| Span {
                start: all.start.min(it.start),
                end: all.end.max(it.end),
            }),
            cut: likeliest.cut.get().cloned(),
            traces: numbers,
        }
    };
    select::regions(traces).into_iter().map(region).collect()
}

fn untraced(
    unit: &Unit,
    plan: &Plan,
    text: &[u8],
    traces: &[Rc<Predicted>],
    remarks: &BTreeMap<Span, Refusal>,
    otherwise: &Reason,
) -> Vec<UntracedCall> {
    let traced = BTreeSet::from_iter(
        traces
            .iter()
            .flat_map(|it| &it.trace.steps)
            .map(|it| it.origin),
    );
    let mut all = Vec::new();
    for id in unit.function_ids() {
        let function = &unit[id];
        let mut note = |span: Span, why: Refusal| {
            let function = function.name.clone();
            all.push(UntracedCall {
                function,
                span,
                why,
            });
        };
        match &function.body {
            Ok(body) => body.walk_expressions(&mut |expr| {
                let is_listed = expr
                    .call()
                    .is_some_and(|it| matches!(api::meaning(it, &expr.ty), Meaning::Listed(_)));
                if is_listed && expr.span.end > 0 && !traced.contains(&expr.span) {
                    let refused = plan
                        .functions
                        .get(&id)
                        .and_then(|it| it.refused.iter().find(|it| it.0 == expr.span));
                    let why = refused.map(|it| &it.1).or(remarks.get(&expr.span));
                    note(
                        expr.span,
                        why.cloned()
                            .unwrap_or_else(|| otherwise.clone().at(expr.span)),
                    );
                }
            }),
            Err(why)
                if api::names_a_call(&String::from_utf8_lossy(&text[function.span.range()])) =>
            {
                note(function.span, why.clone())
            }
            Err(_) => {}
        }
    }
    all.sort_by_key(|it| it.span);
    all
}

impl Analysis {
    /// The edits of the user's text, and the file of helpers. `routines` is the target's code, in which
    /// trace n has the routine `names[n]`.
    pub fn finish(
        &self,
        routines: &str,
        names: &[String],
        linking: Linking,
    ) -> (Vec<(Range<usize>, String)>, String) {
        let Some(changes) = &self.changes else {
            return Default::default();
        };
        let mut guards = Vec::<Vec<String>>::new();
        let entry = |(it, routine): (&Rc<Predicted>, &String)| {
            let (trace, texts) = (&it.trace, |all: &[crate::library::opencv::Parameter]| {
                all.iter().map(|it| it.text.clone()).collect()
            });
            let step = |step: &crate::library::opencv::Step| {
                let known = guards.iter().position(|it| *it == step.guards);
                guards.extend(known.is_none().then(|| step.guards.clone()));
                [step.site, known.unwrap_or(guards.len() - 1)]
            };
            TraceEntry {
                steps: trace.steps.iter().map(step).collect(),
                stores: trace.stores.clone(),
                is_faster: is_surely_faster(&trace.steps),
                declarations: trace.declarations.clone(),
                images: texts(&trace.images),
                scalars: texts(&trace.scalars),
                results: trace.graph.results.len(),
                routine: routine.clone(),
                answer: trace.answer.clone().unwrap_or("FREIA_RAN".to_owned()),
            }
        };
        let traces = self.traces.iter().zip(names).map(entry).collect();
        let library_links = changes
            .library_links
            .iter()
            .filter(|_| !linking.trusts_library);
        const NAME: &str = "freia_traces_of_this_file";
        let file = TraceFile {
            name: NAME,
            routines,
            links: changes.links.iter().chain(library_links).cloned().collect(),
            guards,
            traces,
        };
        let helpers = file.render();
        let name = linking.helper_name([&helpers]);
        let recorder = Recorder {
            name: &name,
            traces: self.traces.len(),
            longest: self
                .traces
                .iter()
                .map(|it| it.trace.steps.len())
                .max()
                .unwrap_or(0),
            sites: changes.sites,
            version: [changes.version.major, changes.version.minor],
            channel_shift: changes.version.channel_shift,
        };
        let (at, marker) = &changes.recorder;
        let mut edits = vec![(*at..*at, inserted(&recorder.render(), marker))];
        edits.extend(changes.edits.iter().cloned());
        edits.sort_by_key(|(range, _)| range.start);
        (edits, helpers.replace(NAME, &name))
    }
}
