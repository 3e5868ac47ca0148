//! What goes into the template of the HTML page, which does all the escaping.

use std::collections::HashMap;
use std::rc::Rc;

use freia_graph::Graph;
use freia_regions::emit::Interface;
use serde_json::{Value, json};

use super::listing::{Listing, Note};
use super::{Cause, ExplainedCall, ExplainedRegion, Explanation, interface, rules};
use crate::explain::drawing::layout::{MOST_BOXES, arrange};
use crate::explain::drawing::picture::{Picture, PictureRow, RowKind};
use crate::source_map::{Location, Original};

/// Once a page has drawn this many boxes, further graphs are text.
const MOST_BOXES_A_PAGE: usize = 10 * MOST_BOXES;

/// In pixels, for the template's monospaced font of 12.
const CHARACTER_WIDTH: f64 = 7.3;
const ROW_HEIGHT: f64 = 22.;
const PADDING: f64 = 20.;

impl Explanation {
    /// One page that needs no other file.
    pub fn page(&self) -> String {
        let mut page = Page::default();
        let regions: Value = self.regions.iter().map(|it| page.region(it)).collect();
        let distinct = self.distinct_left_alone().into_iter().zip(1..);
        let remarks = distinct.map(|((left, count), number)| page.remark(left, count, number));
        let remarks: Value = remarks.collect();
        let file =
            |listing: Listing| json!({"path": listing.path(), "lines": listing.into_lines()});
        let total =
            |count: fn(&ExplainedRegion) -> usize| self.regions.iter().map(count).sum::<usize>();
        let frames = self.builds.iter().filter_map(|build| build.frame.as_ref());
        let frames = frames.map(|it| json!({"headline": it.headline(), "facts": it.facts()}));
        freia_templates::explain_page(&json!({
            "frames": Value::from_iter(frames),
            "headlines": Value::from_iter(self.builds.iter().map(|build| build.headline())),
            "before": total(|region| region.operations_before),
            "after": total(|region| region.operations_after),
            "left_alone": self.left_alone.len(),
            "regions": regions,
            "remarks": remarks,
            "files": Value::from_iter(page.listings.into_iter().map(file)),
        }))
    }
}

#[derive(Default)]
struct Page {
    listings: Vec<Listing>,
    numbers: HashMap<*const Original, usize>,
    boxes_drawn: usize,
}

impl Page {
    /// The number of the file that `at` is in, and its listing.
    fn listing(&mut self, at: &Location) -> (usize, &mut Listing) {
        let number = *self.numbers.entry(Rc::as_ptr(&at.file)).or_insert_with(|| {
            self.listings.push(Listing::new(&at.file));
            self.listings.len() - 1
        });
        (number, &mut self.listings[number])
    }

    fn link(&mut self, at: &Location) -> Value {
        let (file, listing) = self.listing(at);
        let line = at.first_line();
        listing.line(line);
        json!({"anchor": format!("f{file}-{line}"), "path": at.path(), "line": line})
    }

    fn note(&mut self, at: &Location, class: &'static str, text: &str, card: &str) {
        let listing = self.listing(at).1;
        // Only the first line is underlined, since the place may be a whole loop or function.
        let first_line = at.file.line(at.first_line());
        let end = at.range.end.min(first_line.end).max(at.range.start);
        listing.underline(at.range.start..end, class);
        let notes = &mut listing.line(at.first_line()).notes;
        if !notes.iter().any(|note| note.text == text) {
            let (text, card) = (text.to_owned(), card.to_owned());
            notes.push(Note { class, text, card });
        }
    }

    fn cause(&mut self, cause: &Cause, card: &str) -> Value {
        self.note(&cause.at, "cause", &cause.message, card);
        let Cause {
            code,
            message,
            help,
            at,
        } = cause;
        json!({"code": code, "message": message, "help": help, "at": self.link(at)})
    }

    fn remark(&mut self, left: &ExplainedCall, count: usize, number: usize) -> Value {
        let card = format!("remark-{number}");
        let (at, cause_at) = (&left.at, &left.cause.at);
        let line = cause_at.first_line();
        let text = match Rc::ptr_eq(&at.file, &cause_at.file) {
            true if line == at.first_line() => left.cause.message.clone(),
            true => format!("left alone because of line {line}"),
            false => format!("left alone because of {}:{line}", cause_at.path()),
        };
        self.note(at, "left", &text, &card);
        let cause = self.cause(&left.cause, &card);
        json!({"card": card, "title": left.title(count), "at": self.link(&left.at), "cause": cause})
    }

    fn region(&mut self, region: &ExplainedRegion) -> Value {
        let listing = self.listing(&region.at).1;
        listing
            .line(region.at.first_line())
            .starts
            .push(region.number);
        for line in region.at.first_line()..=region.at.last_line() {
            listing.line(line).region = Some(region.number);
        }
        let variants = region.variants().map(|(tags, version, variant)| {
            let stages = [
                ("As written", version.operations, &variant.before),
                ("Simplified", variant.operations, &variant.after),
            ];
            let graphs = stages.map(|(stage, operations, graph)| {
                let drawing = self.drawing(region, graph, &version.interface);
                let text = drawing.is_none().then(|| graph.to_string());
                json!({"stage": stage, "operations": operations, "drawing": drawing, "text": text})
            });
            json!({
                "name": tags.join(", "),
                "interface": interface(version),
                "rules": rules(variant),
                "schedule": variant.schedule.lines,
                "mapping": variant.schedule.mapping.as_ref().map(super::mapping::for_page),
                "graphs": graphs,
            })
        });
        let variants: Value = variants.collect();
        let card = format!("region-{}", region.number);
        json!({
            "number": region.number,
            "function": region.function,
            "at": self.link(&region.at),
            "before": region.operations_before,
            "after": region.operations_after,
            "macros": region.macros,
            "variants": variants,
            "cut": region.cut.as_ref().map(|cut| self.cause(cut, &card)),
            "remarks": Value::from_iter(region.remarks.iter().map(|it| self.cause(it, &card))),
        })
    }

    fn drawing(
        &mut self,
        region: &ExplainedRegion,
        graph: &Graph,
        names: &Interface,
    ) -> Option<Value> {
        if self.boxes_drawn > MOST_BOXES_A_PAGE {
            return None;
        }
        let picture = Picture::new(graph, names);
        let size = |rows: &Vec<PictureRow>| {
            let longest = rows.iter().map(|row| row.text.chars().count()).max();
            let width = longest.unwrap_or(0) as f64 * CHARACTER_WIDTH + PADDING;
            (width.round().max(44.), rows.len() as f64 * ROW_HEIGHT)
        };
        let sizes: Vec<_> = picture.boxes.iter().map(size).collect();
        let layout = arrange(&picture, &sizes)?;
        self.boxes_drawn += sizes.len();
        let mut cells = Vec::new();
        for ((rows, (width, _)), (x, top)) in picture.boxes.iter().zip(sizes).zip(layout.corners) {
            cells.extend(rows.iter().enumerate().map(|(number, row)| {
                json!({
                    "x": x,
                    "y": top + number as f64 * ROW_HEIGHT,
                    "width": width,
                    "height": ROW_HEIGHT,
                    "radius": if matches!(row.kind, RowKind::Input | RowKind::Output) { 11 } else { 3 },
                    "kind": row.kind,
                    "text": row.text,
                    "at": row.call.map(|call| self.link(&region.calls[&call])),
                })
            }));
        }
        Some(json!({
            "width": layout.width,
            "height": layout.height,
            "cells": cells,
            "curves": layout.curves,
        }))
    }
}
