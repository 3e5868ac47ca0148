//! The lanes of each pass, against the graph's interpreter.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::super::lower::{self, LoweredPass, Reduction};
use super::super::speculate;
use super::super::views::Views;
use super::lanes::LaneInterpreter;
use crate::frames;
use crate::split::{Pass, PlaneLocation, Step, split};
use freia_graph::arbitrary::{self, Random};
use freia_graph::eval::{ImageValue, Value};
use freia_graph::range::Ranges;
use freia_graph::simplify::{Passes, simplify};
use freia_graph::{Core, Depth, Graph, Id, Op, Reduce};

/// One run of a graph, with the value of every node.
struct Expected<'a> {
    graph: &'a Core,
    images: Vec<ImageValue>,
    scalars: BTreeMap<usize, i64>,
    values: BTreeMap<Id, Value>,
}

impl<'a> Expected<'a> {
    fn draw(graph: &'a Core, random: &mut Random) -> Option<Self> {
        let (width, height) = (1 + random.below(9), 1 + random.below(6));
        let (images, scalars) = arbitrary::arguments_for(graph, random, width, height);
        let values =
            (!graph.makes_nan(&images, &scalars)).then(|| graph.values(&images, &scalars))?;
        let scalars = values.iter().filter_map(|(id, value)| match value {
            Value::Scalar(value) => Some((id.index(), *value as i64)),
            _ => None,
        });
        Some(Self {
            graph,
            images,
            scalars: scalars.collect(),
            values,
        })
    }

    fn image(&self, id: Id) -> &ImageValue {
        match &self.values[&id] {
            Value::Image(image) => image,
            _ => panic!("{id:?} is no image"),
        }
    }

    fn table(&self, id: Id) -> &[i128] {
        match &self.values[&id] {
            Value::Table(entries) => entries,
            _ => panic!("{id:?} is no table"),
        }
    }

    /// False if the lanes found a pixel outside the range that they assume.
    fn check(&self, pass: &Pass, views: &Views, lowered: &LoweredPass) -> bool {
        let extent = &self.images[pass.extent.0];
        let whole = pass
            .reads
            .iter()
            .map(|&(id, place)| (views.read(place), self.image(id)));
        let interleaved = pass.nodes.iter().filter_map(|&id| match self.graph[id].op {
            Op::Load(load) => Some((
                views.read(PlaneLocation::Parameter(load.image)),
                &self.images[load.image],
            )),
            _ => None,
        });
        let interpreter = LaneInterpreter {
            width: extent.width as i32,
            height: extent.height as i32,
            views: whole.chain(interleaved).collect(),
            scalars: &self.scalars,
            tables: lowered.tables.iter().map(|&id| self.table(id)).collect(),
        };
        if interpreter.is_misspeculated(&lowered.lanes) {
            return false;
        }
        let sinks = interpreter.run(&lowered.lanes);
        for &(id, place) in &pass.writes {
            let (expected, written) = (self.image(id), sinks.written[&views.written(place)].iter());
            // A `bool` is stored as a byte.
            let int = expected.depth.max(Depth::U8).int();
            let written = Vec::from_iter(written.map(|&lane| int.convert(lane.into()) as i32));
            assert_eq!(written, expected.pixels, "{id:?}");
        }
        for Reduction { id, reduce, total } in lower::reductions(self.graph, pass) {
            let at = |offset: usize| i128::from(*sinks.totals.get(&(total + offset)).unwrap_or(&0));
            let scalar = |value| Value::Scalar(self.graph.int(id).convert(value));
            let found = match (reduce, self.graph.image_type(self.graph[id].args[0]).depth) {
                (Reduce::Histogram, _) => Value::Table((0..256).map(at).collect()),
                (Reduce::Min | Reduce::Max, Depth::U16) => scalar(at(0) + 32768),
                (Reduce::Min | Reduce::Max, depth) => scalar(depth.sort_key(at(0) as i32).into()),
                _ => scalar(at(0)),
            };
            assert_eq!(found, self.values[&id], "{id:?}");
        }
        true
    }
}

/// Checks the passes outside loops. Returns how often a speculation held, and how often not.
fn check(graph: &Graph, random: &mut Random) -> [usize; 2] {
    let graph = &graph.expand();
    let (program, ranges) = (split(graph), Ranges::of(graph));
    let views = Views::new(graph, &program, &frames::allocate(&program));
    let runs = Vec::from_iter((0..2).filter_map(|_| Expected::draw(graph, random)));
    let mut outcomes = [0; 2];
    for step in &program.steps {
        let Step::Pass(pass) = step else { continue };
        let general = lower::lower(graph, &ranges, pass, &views, &[]);
        let narrow = speculate::lower(graph, &ranges, pass, &views, &general.lanes);
        for expected in &runs {
            assert!(expected.check(pass, &views, &general));
            for (_, narrow) in &narrow {
                outcomes[usize::from(!expected.check(pass, &views, narrow))] += 1;
            }
        }
    }
    outcomes
}

/// Checks 1500 graphs. Returns how often a speculation held, and how often not.
fn check_many(seed: u64, draw: impl Fn(&mut Random, usize) -> Graph) -> (usize, usize) {
    let (mut random, mut held, mut failed) = (Random::new(seed), 0, 0);
    for number in 0..1500 {
        let graph = draw(&mut random, number);
        let outcomes = catch_unwind(AssertUnwindSafe(|| check(&graph, &mut random)));
        let outcomes = outcomes.unwrap_or_else(|_| panic!("in\n{}", *graph.expand()));
        (held, failed) = (held + outcomes[0], failed + outcomes[1]);
    }
    (held, failed)
}

#[test]
fn the_lanes_of_random_calls_mean_the_same() {
    let (held, failed) = check_many(17, |random, number| {
        let graph = arbitrary::graph(random, 2 + number % 11);
        if number % 2 == 0 {
            graph
        } else {
            simplify(&graph, &Passes::default()).0
        }
    });
    assert!(held > 20 && failed > 20, "{held} and {failed}");
}

#[test]
fn the_lanes_of_random_core_graphs_mean_the_same() {
    check_many(18, |random, number| {
        arbitrary::core_graph(random, 1 + number % 9)
    });
}
