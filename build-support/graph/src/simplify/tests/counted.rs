//! Counted loops in all the ways that C spells them, with counters near the ends of their types.

use super::*;
use crate::Freia;
use crate::{Arith, Id, Int, LoopId, Morph, Store, Type};

const TYPES: [(u8, bool); 6] = [
    (8, false),
    (8, true),
    (16, false),
    (32, true),
    (32, false),
    (64, false),
];
const MOST_TRIPS: usize = 300;

struct LoopForm {
    counter: Int,
    compared_as: Int,
    stride: i128,
    /// As in `while (n--)`: the test sees the value before the step.
    tests_old_value: bool,
    /// Otherwise it is a `do` loop.
    tests_first: bool,
    /// `<`, `>`, `>=`, `<=` or `!=`.
    relation: usize,
}

impl LoopForm {
    fn random(random: &mut Random) -> LoopForm {
        let [counter, other] = [(); 2].map(|()| random.pick(&TYPES));
        let [counter, other] = [counter, other].map(|(bits, signed)| Int { bits, signed });
        let relation = random.below(5);
        let towards = [1, -1, -1, 1, random.pick(&[1, -1])][relation];
        LoopForm {
            counter,
            compared_as: random.pick(&[counter, counter, Int::I32, other]),
            stride: random.pick(&[towards, towards, towards, towards, -towards, 2]),
            tests_old_value: random.one_in(3),
            tests_first: !random.one_in(4),
            relation,
        }
    }

    fn step(&self, graph: &mut Graph, value: Id) -> Id {
        let promoted = if self.counter.bits < 32 {
            Int::I32
        } else {
            self.counter
        };
        let (value, size) = (
            graph.convert(promoted, value),
            graph.constant(promoted, self.stride.abs()),
        );
        let moved = graph.arith(
            if self.stride < 0 {
                Arith::Sub
            } else {
                Arith::Add
            },
            value,
            size,
        );
        graph.convert(self.counter, moved)
    }

    fn test(&self, graph: &mut Graph, value: Id, bound: Id) -> Id {
        let value = graph.convert(self.compared_as, value);
        let test = match self.relation {
            0 | 2 => graph.arith(Arith::Lt, value, bound),
            1 | 3 => graph.arith(Arith::Lt, bound, value),
            _ => graph.arith(Arith::Eq, value, bound),
        };
        if self.relation < 2 {
            test
        } else {
            graph.negate(test)
        }
    }

    /// The go flag and the counter after a test or an iteration.
    fn advance(&self, graph: &mut Graph, value: Id, bound: Id) -> [Id; 2] {
        let next = self.step(graph, value);
        let tested = if self.tests_old_value { value } else { next };
        [self.test(graph, tested, bound), next]
    }

    fn enter(&self, graph: &mut Graph, start: Id, bound: Id) -> [Id; 2] {
        match (self.tests_first, self.tests_old_value) {
            (false, _) => [graph.truth(true), start],
            (true, false) => [self.test(graph, start, bound), start],
            (true, true) => self.advance(graph, start, bound),
        }
    }

    /// Runs the loop by constant folding.
    fn ends_soon(&self, start: i128, bound: i128) -> bool {
        let graph = &mut Graph::default();
        let (start, bound) = (
            graph.constant(self.counter, start),
            graph.constant(self.compared_as, bound),
        );
        let mut state = self.enter(graph, start, bound);
        (0..MOST_TRIPS).any(|_| {
            let has_ended = graph.as_constant(state[0]) == Some(0);
            state = self.advance(graph, state[1], bound);
            has_ended
        })
    }

    /// Dilates image 0 and tallies the trips. `None` leaves a value to a parameter.
    fn graph(&self, start: Option<i128>, bound: Option<i128>) -> Graph {
        let mut g = Graph::default();
        let mut scalar = |number: usize, ty: Int, value: Option<i128>| match value {
            Some(value) => g.constant(ty, value),
            None => g.add(Op::Param(number), &[], Type::Scalar(ty), None),
        };
        let (start, bound) = (
            scalar(0, self.counter, start),
            scalar(1, self.compared_as, bound),
        );
        let input = g.add(
            Op::Input(0),
            &[],
            Type::Image(arbitrary::parameter(0)),
            None,
        );
        let [go, start] = self.enter(&mut g, start, bound);
        let first = [go, start, g.constant(Int::U32, 0), input];
        let (of, types) = (LoopId(0), first.map(|id| g[id].ty));
        let [counter, tally, image] =
            [1, 2, 3].map(|slot| g.add(Op::Carried { of, slot }, &[], types[slot], None));
        let (east, one) = (g.constant(Int::I32, 32), g.constant(Int::U32, 1));
        let [go, counter] = self.advance(&mut g, counter, bound);
        let image = g.add(
            Op::Freia(Freia::Morph(Morph::Dilate)),
            &[image, east, one],
            types[3],
            None,
        );
        let next = [go, counter, g.arith(Arith::Add, tally, one), image];
        let all = g.add(Op::Loop(of), &[first, next].concat(), Type::Loop, None);
        let [counter, tally, value] =
            [1, 2, 3].map(|slot| g.add(Op::Exit(slot), &[all], types[slot], None));
        g.results = vec![counter, tally];
        g.stores.push(Store { image: 0, value });
        g
    }
}

fn has_loop(graph: &Graph) -> bool {
    graph.ids().any(|id| graph[id].ty == Type::Loop)
}

#[test]
fn formulas_count_the_trips_exactly() {
    let mut closed = 0;
    for mut random in (0..1500).map(Random::new) {
        let form = LoopForm::random(&mut random);
        let near = random.pick(&[0, form.counter.lowest(), form.counter.highest()]);
        let [start, bound] = [(); 2].map(|()| near + random.between(-5, 5));
        if !form.ends_soon(start, bound) {
            continue;
        }
        let [known_start, known_bound] = [start, bound].map(|it| random.one_in(3).then_some(it));
        let written = form.graph(known_start, known_bound);
        let (simple, rewrites) = simplify(&written, &Passes::default());
        closed += usize::from(rewrites.0.contains_key("counted-loop"));
        let (images, _) = arbitrary::arguments(&mut random, 12, 1);
        let [before, after] =
            [&written, &simple].map(|it| effect(it, &images, &[start as i64, bound as i64]));
        assert!(
            before == after,
            "from {start} to {bound},\n{written}\nis not\n{simple}"
        );
    }
    assert!(closed > 300, "only {closed} loops were closed");
}

#[test]
fn the_usual_spellings_leave_no_loop() {
    // `i < n`, `i <= n`, `i != n`, `i = n; i > 0`, `n--` and `n-- > 0`.
    let usual = [
        (0, 1, false, Some(0), None),
        (0, 1, false, None, None),
        (3, 1, false, Some(1), None),
        (4, 1, false, Some(0), None),
        (1, -1, false, None, Some(0)),
        (4, -1, true, None, Some(0)),
        (1, -1, true, None, Some(0)),
    ];
    for (relation, stride, tests_old_value, start, bound) in usual {
        for (counter, compared_as) in [
            (Int::I32, Int::I32),
            (Int::U32, Int::U32),
            (Int::I32, Int::U32),
        ] {
            let form = LoopForm {
                counter,
                compared_as,
                stride,
                tests_old_value,
                tests_first: true,
                relation,
            };
            let simple = simplified(&form.graph(start, bound));
            assert!(!has_loop(&simple), "{simple}");
        }
    }
}
