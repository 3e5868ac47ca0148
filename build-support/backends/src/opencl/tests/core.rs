//! The part of the core that FREIA's operations do not expand to.

use super::{OCLGRIND, POCL, SMALL_OCLGRIND, at_sizes, many, run, target};
use crate::tests::cases::{Suite, case};
use crate::tests::harness::emit;
use freia_graph::arbitrary::{self, Random};
use freia_graph::eval::ImageValue;
use freia_graph::filetest::{self, Transformed};
use freia_graph::{Depth, Graph, Int, Op, Prim, Reduce, Store, Type};

/// Oclgrind has no exact `fma`, `sqrt` or quotient of floats, and is wrong about `x / 142` of bytes once that is a comparison.
fn suits_oclgrind(graph: &Graph) -> bool {
    graph.ids().all(|id| match graph[id].op {
        Op::Map(Prim::Fma | Prim::Sqrt) => false,
        Op::Map(Prim::Div) => !matches!(graph.image_type(id).depth, Depth::U8 | Depth::F32),
        _ => true,
    })
}

/// Stores or counts each plane that nothing reads. Drivers compile too slowly to waste a graph's operations.
fn without_dead_planes(mut graph: Graph) -> Graph {
    let loops = graph.enclosing_loops();
    let dead = Vec::from_iter(graph.ids().filter(|&id| {
        let is_work = matches!(
            graph[id].op,
            Op::Map(_) | Op::Lookup | Op::Window(_) | Op::Exit(_)
        );
        is_work
            && loops[id.index()].is_empty()
            && graph
                .users(id)
                .chain(graph.roots().filter(|&it| it == id))
                .count()
                == 0
    }));
    for value in dead {
        if graph.image_type(value).depth == Depth::Bool {
            let count = graph.add(
                Op::Reduce(Reduce::Sum),
                &[value],
                Type::Scalar(Int::I64),
                None,
            );
            graph.results.push(count);
        } else {
            // The generator's last parameter is a store's.
            let image = graph.stores[graph.stores.len() - 1].image + 1;
            graph.stores.push(Store { image, value });
        }
    }
    graph
}

fn run_random_graphs(device: &str, fuses: bool, seed: u64, count: usize, sizes: &[(usize, usize)]) {
    let mut random = Random::new(seed);
    let graphs = (0..).map(|at| arbitrary::core_graph(&mut random, [8, 8, 8, 24][at % 4]));
    let graphs = graphs.filter(|graph| device == POCL || suits_oclgrind(graph));
    let graphs = graphs
        .map(without_dead_planes)
        .take(many().unwrap_or(count));
    run(
        device,
        fuses,
        at_sizes(graphs.collect(), &mut random, sizes),
    );
}

#[test]
fn random_graphs_run_right_on_pocl() {
    run_random_graphs(POCL, true, 34, 2, &[(1, 1), (4, 3), (40, 9), (30, 70)]);
}

#[test]
fn random_graphs_have_no_race() {
    run_random_graphs(SMALL_OCLGRIND, true, 35, 8, &[(3, 3), (40, 8)]);
    run_random_graphs(OCLGRIND, false, 41, 1, &[(20, 4)]);
}

#[test]
fn filetests() {
    filetest::run("filetests/opencl", |test| Transformed {
        text: emit(&target(true), std::slice::from_ref(&test.graph)).schedules[0].join("\n"),
        graph: None,
    });
}

/// With local memory for only a few rows, so that borders and halos cross tiles.
#[test]
fn colour_pipelines_run_right_across_tiles() {
    let (graphs, mut random) = (filetest::graphs("filetests/opencl"), Random::new(36));
    if many().is_some() {
        let sizes = [(1, 1), (2, 3), (3000, 3), (100, 300)];
        run(POCL, true, at_sizes(graphs.clone(), &mut random, &sizes));
    }
    let graphs = graphs.into_iter().filter(suits_oclgrind).collect();
    let device = format!("{OCLGRIND} --local-mem-size 6000 --max-wgsize 4");
    run(
        &device,
        true,
        at_sizes(graphs, &mut random, &[(2, 2), (50, 14)]),
    );
}

fn is_in_ellipse(at: usize, columns: usize, rows: usize) -> bool {
    let distance = |at: usize, side: usize| ((2 * at + 1) as f64 / side as f64 - 1.0).powi(2);
    distance(at % columns, columns) + distance(at / columns, rows) <= 1.0
}

#[test]
fn large_ellipses_and_rectangles_are_fused_and_keep_their_shape() {
    let (mut random, mut graphs, mut cases) = (Random::new(42), vec![], vec![]);
    for (is_round, border, shape @ [columns, rows, ..]) in [
        (true, "", [25, 25, 12, 12]),
        (true, "border=reflect101", [31, 9, 14, 2]),
        (false, "border=replicate", [25, 21, 9, 20]),
    ] {
        let entry = |at| {
            if !is_round || is_in_ellipse(at, columns, rows) {
                " 1"
            } else {
                " 0"
            }
        };
        let table = String::from_iter((0..columns * rows).map(entry));
        let shape = shape.map(|it| it.to_string()).join(" ");
        let graph = Graph::parse(&format!(
            "%x = load 0 : u8@0\n%t = table{table} : [u8]\n%y = window.max {border} %x %t {shape} : u8@0\nstore 1 %y"
        ));
        assert!(
            emit(&target(true), std::slice::from_ref(&graph)).schedules[0][0].contains("stages")
        );
        // A few bright pixels show exactly which pixels reach them.
        let mut image = ImageValue::plane(Depth::U8, 50, 28, vec![0; 50 * 28]);
        for (brightness, at) in (1..).zip([0, 14 * 50 + 24, 26 * 50 + 47, 3 * 50 + 49]) {
            image.pixels[at] = brightness;
        }
        cases.push(case(
            &mut random,
            graphs.len(),
            &graph,
            &[image.clone(), image],
            &[],
        ));
        graphs.push(graph);
    }
    run(SMALL_OCLGRIND, true, (graphs, cases));
}

/// Windows whose table, size and anchor are parameters, on full, elliptic and random grids.
fn unknown_grids(windows: &[(&str, Depth, Depth)], longest: usize, rounds: usize) -> Suite {
    let (mut random, mut graphs, mut cases) = (Random::new(37), vec![], vec![]);
    for (number, &(name, from, to)) in windows.iter().enumerate() {
        let (weights, borders) = match name {
            "mean" => (Depth::I32, &[""][..]),
            "sum" => (Depth::I32, &["border=7", "border=reflect101"][..]),
            "median" => (Depth::U8, &["border=replicate"][..]),
            _ => (Depth::U8, &["", "border=reflect"][..]),
        };
        let parameters = String::from_iter((0..4).map(|at| format!("%p{at} = param {at} : i32\n")));
        let mut text =
            format!("%x = load 0 : {from}@0\n%t = load_table 1 : [{weights}]\n{parameters}");
        for (at, border) in (2..).zip(borders) {
            text += &format!(
                "%y{at} = window.{name} {border} %x %t %p0 %p1 %p2 %p3 : {to}@0\nstore {at} %y{at}\n"
            );
        }
        let graph = Graph::parse(&text);
        for round in 0..rounds {
            let [columns, rows] = [(); 2].map(|()| 1 + random.below(longest));
            let weight = |at: usize| match round % 4 {
                0 => i32::from(is_in_ellipse(at, columns, rows)),
                1 => random.pick(&[0, 2, 2, 2, 2, 2, 2, 200]),
                2 => 1,
                _ => i32::from(random.one_in(columns * rows)),
            };
            let table = ImageValue::plane(
                weights,
                columns * rows,
                1,
                (0..columns * rows).map(weight).collect(),
            );
            let (width, height) = (1 + random.below(50), 1 + random.below(6));
            let mut images = vec![random.image(from, width, height), table];
            images.extend(borders.iter().map(|_| random.image(to, width, height)));
            let scalars = [columns, rows, random.below(columns), random.below(rows)];
            cases.push(case(
                &mut random,
                number,
                &graph,
                &images,
                &scalars.map(|it| it as i64),
            ));
        }
        graphs.push(graph);
    }
    (graphs, cases)
}

#[test]
fn grids_that_are_known_only_at_run_time_run_right() {
    use Depth::*;
    let windows = [
        ("min", U8, U8),
        ("max", F32, F32),
        ("sum", U8, I32),
        ("median", I16, I16),
        ("mean", U8, U8),
    ];
    if many().is_some() {
        run(POCL, true, unknown_grids(&windows, 127, 40));
    }
    run(SMALL_OCLGRIND, true, unknown_grids(&windows[..3], 26, 4));
    run(SMALL_OCLGRIND, true, unknown_grids(&windows[3..], 5, 4));
}

#[test]
fn reductions_are_exact_at_the_ends_of_their_ranges() {
    let graph = Graph::parse(
        "%x = load 0 : i32@0
         %short = map.saturate %x : i16@0
         %ushort = map.saturate %x : u16@0
         %a = reduce.sum %x : i64
         %b = reduce.sum %short : i64
         %c = reduce.sum %ushort : i64
         %d = reduce.min_at %x : u64
         %e = reduce.max_at %x : u64
         result %a\nresult %b\nresult %c\nresult %d\nresult %e",
    );
    // It fills the largest tile, and a part of another.
    let flat = |pixel| ImageValue::plane(Depth::I32, 2048, 33, vec![pixel; 2048 * 33]);
    let cases =
        [i32::MIN, i32::MAX].map(|it| case(&mut Random::new(38), 0, &graph, &[flat(it)], &[]));
    run(POCL, true, (vec![graph], cases.into()));
}

#[test]
#[should_panic(expected = "has no exact floating point for a kernel; running on the host")]
fn a_device_without_an_exact_square_root_leaves_it_to_the_host() {
    let graph = Graph::parse(
        "%x = load 0 : u8@0\n%f = map.convert %x : f32@0\n%r = map.sqrt %f : f32@0\nstore 10 %r",
    );
    run(
        OCLGRIND,
        true,
        at_sizes(vec![graph], &mut Random::new(39), &[(1, 1)]),
    );
}
#[test]
fn two_borders_in_one_local_array_run_right_on_pocl() {
    let graph = Graph::parse(
        "%x = load 10 channel=2/3 : u8@0
         %box = table 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 : [i32]
         %sum = window.sum border=reflect101 %x %box 4 5 2 2 : i16@0
         %low = map.convert %sum : u8@0
         %y = window.sum border=replicate %low %box 1 3 0 1 : i16@0
         store 11 %y",
    );
    run(
        POCL,
        true,
        at_sizes(vec![graph], &mut Random::new(40), &[(2, 2), (40, 9)]),
    );
}
