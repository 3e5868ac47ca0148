//! A graph reduced to what a reader needs: scalars go into labels, and chains into one box.

use std::collections::{BTreeSet, HashMap};

use freia_graph::Span;
use freia_graph::{Footprint, Graph, Id, LoopId, Op, Slot};
use freia_regions::emit::Interface;
use serde::Serialize;

use super::label::{Labels, OPERANDS, shortened};

/// A longer chain shows its ends only.
const MOST_ROWS: usize = 24;

/// The body of an unrolled loop is shown once, if it has at most this many operations.
const LONGEST_PERIOD: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    Input,
    Output,
    Pixel,
    Neighbours,
    Frame,
    Loop,
    /// Words about other rows.
    Aside,
}

#[derive(Clone, PartialEq)]
pub struct PictureRow {
    pub text: String,
    pub kind: RowKind,
    pub call: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub letter: Option<&'static str>,
    /// It carries a number, not an image.
    pub scalar: bool,
}

/// Each edge leads to a later box.
pub struct Picture {
    pub boxes: Vec<Vec<PictureRow>>,
    pub edges: Vec<Edge>,
}

impl Picture {
    pub fn new(graph: &Graph, names: &Interface) -> Picture {
        let mut builder = PictureBuilder {
            graph,
            labels: Labels::new(graph, names),
            sources: vec![BTreeSet::new(); graph.len()],
            rows: Vec::new(),
        };
        let loops: HashMap<Id, Vec<Slot>> = graph.loop_slots().into_iter().collect();
        let slots = loops.values().flatten();
        let firsts: HashMap<Id, Id> = slots
            .filter_map(|it| Some((it.carried?, it.first)))
            .collect();
        for id in in_drawing_order(graph, &firsts) {
            builder.sources[id.index()] = builder.add_node(id, &loops, firsts.get(&id).copied());
        }
        for store in &graph.stores {
            let name = builder.labels.image(store.image);
            builder.add(name, RowKind::Output, None, &[store.value]);
        }
        for &result in &graph.results {
            let text = builder.labels.scalar(result).to_owned();
            builder.add(text, RowKind::Output, None, &[result]);
        }
        fold(builder.rows)
    }
}

/// Operands first. A slot's first value counts as an operand of the node that reads the slot.
fn in_drawing_order(graph: &Graph, firsts: &HashMap<Id, Id>) -> Vec<Id> {
    let mut seen = vec![false; graph.len()];
    let mut order = Vec::with_capacity(graph.len());
    let mut pending: Vec<(Id, bool)> = graph.ids().rev().map(|id| (id, false)).collect();
    while let Some((id, is_ready)) = pending.pop() {
        if is_ready {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id.index()], true) {
            pending.push((id, true));
            let operands = graph[id].args.iter().chain(firsts.get(&id));
            pending.extend(operands.map(|&operand| (operand, false)));
        }
    }
    order
}

/// A row with the edges that lead to it, which name rows.
type Linked = (PictureRow, BTreeSet<Edge>);

struct PictureBuilder<'a> {
    graph: &'a Graph,
    labels: Labels<'a>,
    /// By node: the rows that its value comes from.
    sources: Vec<BTreeSet<usize>>,
    rows: Vec<Linked>,
}

impl PictureBuilder<'_> {
    fn add_node(
        &mut self,
        id: Id,
        loops: &HashMap<Id, Vec<Slot>>,
        first: Option<Id>,
    ) -> BTreeSet<usize> {
        let node = &self.graph[id];
        let row = match node.op {
            Op::Input(number) => self.add(self.labels.image(number), RowKind::Input, None, &[]),
            Op::Carried { of, .. } if self.labels.is_image(id) => {
                let text = format!("loop {} starts", of.0 + 1);
                self.add(text, RowKind::Loop, None, first.as_slice())
            }
            Op::Loop(own) => self.add_loop(own, &loops[&id]),
            op if op.is_image_work() => {
                let kind = match op.describe().footprint {
                    Footprint::Neighbours => RowKind::Neighbours,
                    Footprint::Frame => RowKind::Frame,
                    _ => RowKind::Pixel,
                };
                let row = self.add(self.labels.operation(id), kind, node.origin, &node.args);
                if self.labels.has_letters(id) {
                    let edges = node.args.iter().zip(OPERANDS);
                    let edges = edges.flat_map(|(&arg, letter)| self.edges(arg, Some(letter)));
                    let mut edges: BTreeSet<Edge> = edges.collect();
                    edges.extend(self.rows[row].1.iter().filter(|edge| edge.scalar));
                    self.rows[row].1 = edges;
                }
                row
            }
            _ => {
                let sources = node.args.iter().flat_map(|arg| &self.sources[arg.index()]);
                return sources.copied().collect();
            }
        };
        BTreeSet::from([row])
    }

    fn add_loop(&mut self, own: LoopId, slots: &[Slot]) -> usize {
        let condition = self.labels.scalar(slots[0].next);
        let text = shortened(format!("loop {} repeats while {condition}", own.0 + 1));
        // The first value of an image that the body reads is drawn where the loop starts.
        let is_drawn = |slot: &&Slot| slot.carried.is_some_and(|id| self.labels.is_image(id));
        let firsts = slots.iter().filter(|it| !is_drawn(it)).map(|it| it.first);
        let operands: Vec<Id> = firsts.chain(slots.iter().map(|slot| slot.next)).collect();
        self.add(text, RowKind::Loop, None, &operands)
    }

    fn edges(&self, value: Id, letter: Option<&'static str>) -> impl Iterator<Item = Edge> {
        let scalar = !self.labels.is_image(value);
        self.sources[value.index()].iter().map(move |&from| Edge {
            from,
            to: 0,
            letter,
            scalar,
        })
    }

    fn add(&mut self, text: String, kind: RowKind, call: Option<Span>, operands: &[Id]) -> usize {
        let edges = operands.iter().flat_map(|&value| self.edges(value, None));
        let edges = edges.collect();
        self.rows.push((PictureRow { text, kind, call }, edges));
        self.rows.len() - 1
    }
}

/// Puts each operation into the box of its only operand, if nothing else reads that.
fn fold(rows: Vec<Linked>) -> Picture {
    let mut readers = vec![0; rows.len()];
    for edge in rows.iter().flat_map(|(_, edges)| edges) {
        readers[edge.from] += 1;
    }
    let mut picture = Picture {
        boxes: Vec::new(),
        edges: Vec::new(),
    };
    let is_terminal = |row: &PictureRow| matches!(row.kind, RowKind::Input | RowKind::Output);
    let mut box_of: Vec<usize> = Vec::with_capacity(rows.len());
    for (row, edges) in rows {
        let only = edges
            .first()
            .filter(|it| edges.len() == 1 && readers[it.from] == 1);
        let chain = only.map(|edge| box_of[edge.from]);
        let chain = chain.filter(|&it| !is_terminal(&row) && !is_terminal(&picture.boxes[it][0]));
        let to = chain.unwrap_or(picture.boxes.len());
        if chain.is_none() {
            picture.boxes.push(Vec::new());
            picture.edges.extend(edges.into_iter().map(|edge| Edge {
                from: box_of[edge.from],
                to,
                ..edge
            }));
        }
        picture.boxes[to].push(row);
        box_of.push(to);
    }
    picture.boxes.iter_mut().for_each(abridge);
    picture
}

fn abridge(rows: &mut Vec<PictureRow>) {
    let (mut merged, mut rest) = (Vec::new(), rows.as_slice());
    while !rest.is_empty() {
        let repeats = |period: usize| {
            rest.chunks(period)
                .take_while(|it| rest.starts_with(it) && it.len() == period)
                .count()
        };
        let periods = (1..=LONGEST_PERIOD).map(|period| (period, repeats(period)));
        let (period, count) = periods
            .into_iter()
            .find(|&(_, count)| count > 1)
            .unwrap_or((1, 1));
        merged.extend_from_slice(&rest[..period]);
        match (period, merged.last_mut()) {
            _ if count == 1 => {}
            (1, Some(row)) => row.text += &format!(", {count} times"),
            _ => merged.push(aside(format!("↑ these {period}, {count} times"))),
        }
        rest = &rest[period * count..];
    }
    *rows = merged;
    if rows.len() > MOST_ROWS {
        let middle = MOST_ROWS / 2 - 1..rows.len() - MOST_ROWS / 2 + 1;
        let omitted = aside(format!("… {} more", middle.len()));
        rows.splice(middle, [omitted]);
    }
}

fn aside(text: String) -> PictureRow {
    PictureRow {
        text,
        kind: RowKind::Aside,
        call: None,
    }
}
