//! The lanes of each pass, against the graph's interpreter.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::super::lanes::Lanes;
use super::super::views::Views;
use super::super::{hope, lower};
use super::lanes::Machine;
use crate::frames;
use crate::split::{Pass, Step, split};
use freia_graph::arbitrary::{self, Random};
use freia_graph::eval::{Image, Value};
use freia_graph::range::Ranges;
use freia_graph::simplify::{Passes, simplify};
use freia_graph::{Graph, Id};

/// What the interpreter made of a graph.
struct Expected<'a> {
    graph: &'a Graph,
    images: Vec<Image>,
    values: BTreeMap<Id, Value>,
    scalars: BTreeMap<usize, i64>,
}

impl<'a> Expected<'a> {
    fn draw(graph: &'a Graph, random: &mut Random) -> Self {
        let (width, height) = (1 + random.below(11), 1 + random.below(7));
        let (images, scalars) = arbitrary::arguments(random, width, height);
        let values = graph.values(&images, &scalars);
        let scalars = values.iter().filter_map(|(id, value)| match *value {
            Value::Scalar(scalar) => Some((id.index(), scalar as i64)),
            _ => None,
        });
        Self {
            graph,
            images,
            scalars: scalars.collect(),
            values,
        }
    }

    fn image(&self, id: Id) -> &Image {
        match &self.values[&id] {
            Value::Image(image) => image,
            _ => panic!("{id:?} is no image"),
        }
    }

    /// False if the lanes found what they assume to be wrong.
    fn check(&self, pass: &Pass, views: &Views, lanes: &Lanes) -> bool {
        let extent = &self.images[pass.extent.0];
        let reads = pass.reads.iter();
        let machine = Machine {
            width: extent.width as i32,
            height: extent.height as i32,
            views: reads
                .map(|&(id, place)| (views.read(place), self.image(id)))
                .collect(),
            scalars: &self.scalars,
        };
        if machine.is_refuted(lanes) {
            return false;
        }
        let sinks = machine.run(lanes);
        for &(id, place) in &pass.writes {
            assert_eq!(
                sinks.written[&views.written(place)],
                self.image(id).pixels,
                "{id:?}"
            );
        }
        for (at, (id, measure)) in lower::measures(self.graph, pass).into_iter().enumerate() {
            let total = measure.int().convert(sinks.totals[&at].into());
            assert_eq!(Value::Scalar(total), self.values[&id], "{id:?}");
        }
        true
    }
}

/// Checks the passes outside loops. Returns how often a hopeful one held, and how often not.
fn check(graph: &Graph, random: &mut Random) -> [usize; 2] {
    let (program, ranges) = (split(graph), Ranges::of(graph));
    let views = Views::new(graph, &program, &frames::allocate(&program));
    let runs = [(); 2].map(|()| Expected::draw(graph, random));
    let mut hopes = [0; 2];
    for step in &program.steps {
        let Step::Pass(pass) = step else { continue };
        let general = lower::lower(graph, &ranges, pass, &views, &[]);
        let hopeful = hope::lower(graph, &ranges, pass, &views, &general);
        for expected in &runs {
            assert!(expected.check(pass, &views, &general));
            if let Some((_, lanes)) = &hopeful {
                hopes[usize::from(!expected.check(pass, &views, lanes))] += 1;
            }
        }
    }
    hopes
}

#[test]
fn the_lanes_of_random_graphs_mean_the_same() {
    let (mut random, mut held, mut refuted) = (Random::new(17), 0, 0);
    for number in 0..1500 {
        let mut graph = arbitrary::graph(&mut random, 2 + number % 11);
        if number % 2 == 1 {
            graph = simplify(&graph, &Passes::default()).0;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&graph, &mut random)));
        let hopes = outcome.unwrap_or_else(|_| panic!("in\n{graph}"));
        (held, refuted) = (held + hopes[0], refuted + hopes[1]);
    }
    assert!(held > 20 && refuted > 20, "{held} and {refuted}");
}
