//! The explanation for a terminal, in the manner of rustc's diagnostics.

use std::collections::BTreeSet;
use std::rc::Rc;

use annotate_snippets::{Annotation, AnnotationKind, Element, Group, Level, Renderer, Snippet};
use freia_graph::words::counted;

use super::frame::FrameCost;
use super::{
    Cause, ExplainedCall, ExplainedRegion, Explanation, depths, interface, printable, rules,
};
use crate::source_map::Location;

/// Lists are broken into lines of about this many characters.
const WIDTH: usize = 84;

/// Two places this many lines apart are shown in one excerpt.
const NEARBY: usize = 40;

/// A place to underline, and what to write beside it.
struct Mark<'a>(&'a Location, AnnotationKind, &'a str);

impl Explanation {
    /// The regions, the calls left alone and a line for each build.
    pub fn text(&self, colour: bool) -> String {
        let renderer = match colour {
            true => Renderer::styled(),
            false => Renderer::plain(),
        };
        let left_alone = self.distinct_left_alone().into_iter();
        let reports = self.regions.iter().map(region);
        let reports = reports.chain(left_alone.map(|(left, count)| remark(left, count)));
        let frames = self.builds.iter().filter_map(|build| build.frame.as_ref());
        let reports = reports.chain(frames.map(frame));
        let reports = reports.map(|report| renderer.render(&report) + "\n\n");
        let headlines = self.builds.iter().map(|build| {
            let scratch = build.scratch.map(|it| format!("scratch: {}\n", it.text()));
            build.headline() + "\n" + &scratch.unwrap_or_default()
        });
        reports.chain(headlines).collect()
    }
}

fn region(region: &ExplainedRegion) -> Vec<Group<'_>> {
    let title = format!(
        "{} in `{}`, {} after simplification",
        counted(region.operations_before, "operation"),
        region.function,
        region.operations_after
    );
    let level = Level::NOTE.with_name(format!("region {}", region.number));
    let place = excerpt(&[Mark(&region.at, AnnotationKind::Primary, "")]);
    let mut groups = vec![level.primary_title(title).element(place)];
    for (version, number) in region.versions.iter().zip(1..) {
        let mut facts = Vec::new();
        for (heading, list) in interface(version) {
            facts.push(match heading {
                "guards" => fact(heading.into(), &list, "; "),
                _ => fact(heading.into(), &list, ", "),
            });
        }
        let (fired, schedules): (Vec<_>, Vec<_>) = version
            .variants
            .iter()
            .map(|variant| (rules(variant), variant.schedule.lines.clone()))
            .unzip();
        for (heading, lists, separator) in [("rules", fired, ", "), ("schedule", schedules, "\n")] {
            let alike = lists.iter().all(|list| *list == lists[0]);
            let lists = lists.iter().zip(&version.variants);
            for (list, variant) in lists.take(if alike { 1 } else { usize::MAX }) {
                let heading = match alike {
                    true => heading.to_owned(),
                    false => format!("{heading}, {}", depths(variant)),
                };
                facts.extend((!list.is_empty()).then(|| fact(heading, list, separator)));
            }
        }
        let scratch = region.scratch.filter(|_| number == region.versions.len());
        let heading = match region.versions.len() {
            1 => "scratch",
            _ => "scratch, for all versions",
        };
        facts.extend(scratch.map(|it| fact(heading.into(), &[it.text()], "")));
        let group = match region.versions.len() {
            1 => groups.remove(0),
            count => {
                let level = Level::NOTE.with_name(format!("version {number} of {count}"));
                Group::with_title(level.secondary_title(counted(version.operations, "operation")))
            }
        };
        groups.push(group.elements(facts));
    }
    let cut = region.cut.iter().map(|cut| ("the region ends early", cut));
    let remarks = region.remarks.iter().map(|it| ("more could be fused", it));
    groups.extend(cut.chain(remarks).map(|(title, cause)| {
        let title = Level::NOTE.primary_title(title).id(cause.code);
        let place = excerpt(&[Mark(&cause.at, AnnotationKind::Primary, &cause.message)]);
        title.element(place).element(help(cause))
    }));
    groups.extend(host_remarks(region));
    groups
}

fn frame(cost: &FrameCost) -> Vec<Group<'_>> {
    let title = Level::NOTE
        .with_name("frame")
        .primary_title(cost.headline());
    let facts = cost.facts().into_iter();
    let facts = facts.map(|(heading, lines)| fact(heading.into(), &lines, "\n"));
    vec![Group::with_title(title).elements(facts)]
}

/// One for each call that an accelerator leaves to the host, in any variant.
fn host_remarks(region: &ExplainedRegion) -> impl Iterator<Item = Group<'_>> {
    let mappings = region
        .variants()
        .filter_map(|(.., it)| it.schedule.mapping.as_ref());
    let calls = mappings.flat_map(|mapping| &mapping.host);
    let calls = calls.filter(|call| !call.is_rare);
    let calls = calls.filter_map(|call| Some((call.origin?, &call.why)));
    let remark = |(origin, why): (_, &String)| {
        let level = Level::WARNING.with_name("remark");
        let title = level.primary_title(format!("this runs on the host: {why}"));
        let mark = Mark(region.calls.get(&origin)?, AnnotationKind::Primary, "");
        Some(title.id("on-host").element(excerpt(&[mark])))
    };
    BTreeSet::from_iter(calls).into_iter().filter_map(remark)
}

fn remark(left: &ExplainedCall, count: usize) -> Vec<Group<'_>> {
    let ExplainedCall { at, cause, .. } = left;
    let call = Mark(at, AnnotationKind::Primary, "runs in the library");
    let why = Mark(&cause.at, AnnotationKind::Context, &cause.message);
    let same_file = Rc::ptr_eq(&at.file, &cause.at.file);
    let places = if at.key() == cause.at.key() {
        vec![excerpt(&[Mark(
            at,
            AnnotationKind::Primary,
            &cause.message,
        )])]
    } else if same_file && at.first_line().abs_diff(cause.at.first_line()) <= NEARBY {
        vec![excerpt(&[call, why])]
    } else {
        vec![excerpt(&[call]), excerpt(&[why])]
    };
    let level = Level::WARNING.with_name("remark");
    let title = level.primary_title(left.title(count)).id(cause.code);
    let in_macro = (!cause.at.exact).then(|| {
        Level::NOTE.message("the cause is inside what this macro or `#include` expands to")
    });
    vec![
        title
            .elements(places)
            .elements(in_macro)
            .element(help(cause)),
    ]
}

fn help(cause: &Cause) -> Element<'_> {
    Level::HELP.message(cause.help).into()
}

fn fact(heading: String, list: &[String], separator: &str) -> Element<'static> {
    let mut text = String::new();
    let mut width = 0;
    for item in list {
        let length = item.chars().count() + separator.len();
        if width > 0 && width + length > WIDTH {
            text += separator.trim_end();
            text.push('\n');
            width = 0;
        } else if width > 0 {
            text += separator;
        }
        text += &printable(item);
        width += length;
    }
    Level::NOTE.with_name(heading).message(text).into()
}

/// The lines that hold `marks`, which are all in one file.
fn excerpt<'a>(marks: &[Mark<'a>]) -> Snippet<'a, Annotation<'a>> {
    let first = marks[0].0;
    let (mut top, mut bottom) = (first.first_line(), first.last_line());
    for Mark(at, ..) in marks {
        (top, bottom) = (top.min(at.first_line()), bottom.max(at.last_line()));
    }
    let start = first.file.line(top).start;
    let bytes = &first.file.bytes;
    // The renderer does not know that a carriage return alone ends a line.
    let byte = |at: usize| match bytes[at..] {
        [b'\r', b'\n', ..] => b'\r',
        [b'\r', ..] => b'\n',
        _ => bytes[at],
    };
    let text =
        |end: usize| String::from_utf8_lossy(&Vec::from_iter((start..end).map(byte))).into_owned();
    let annotations = marks.iter().map(|&Mark(at, kind, label)| {
        let range = text(at.range.start).len()..text(at.range.end).len();
        kind.span(range)
            .label(Some(label).filter(|it| !it.is_empty()))
    });
    let snippet = Snippet::source(text(first.file.line(bottom).end));
    let snippet = snippet.line_start(top).path(printable(&first.path()));
    snippet.annotations(annotations)
}
