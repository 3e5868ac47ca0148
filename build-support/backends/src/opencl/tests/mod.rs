//! Generated kernels, run against the interpreter: on PoCL, where a group is one work-item, and on
//! Oclgrind, which runs groups as a GPU does and reports races and stray accesses.
//!
//! Drivers compile slowly, so few graphs run by default. `OPENCL_GRAPHS=N` runs N random graphs on
//! each, and all of the set cases; `FREIA_TEST_SEED` picks other graphs.

mod core;

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use super::OpenCl;
use crate::cpu::Cpu;
use crate::tests::cases::{Suite, random_cases};
use crate::tests::graphs::pipelines;
use crate::tests::harness::{build_on_library, emit, execute, write_helpers};
use crate::tests::suites;
use crate::{Emitted, ImagePassing, Routine, Target};
use freia_graph::arbitrary::{self, Random};
use freia_graph::filetest::{self, Transformed};
use freia_graph::{Call, Definition, Graph, Morph, Op, Operand, Prim, Window};

/// The variable chooses another device, such as a GPU.
const POCL: &str = "env FREIA_OPENCL_DEVICE=\"${FREIA_OPENCL_DEVICE:-cpu}\"";
const OCLGRIND: &str = "oclgrind --data-races --uniform-writes --check-api";
/// A small GPU: tiles shrink, and work-items take several vectors each.
const SMALL_OCLGRIND: &str =
    "oclgrind --data-races --uniform-writes --local-mem-size 16384 --max-wgsize 8";

/// A host that fails, so that no routine can pass by falling back.
struct NoHost;

impl Target for NoHost {
    fn images(&self) -> ImagePassing {
        ImagePassing::Neutral
    }

    fn emit(&self, routines: &[Routine]) -> Emitted {
        let define =
            |routine: &Routine| format!("#define {}(image, scalar, result) false\n", routine.name);
        let code =
            String::from_iter(routines.iter().map(define)) + "#define fr_is_race_checked() false\n";
        Emitted {
            code,
            ..Emitted::default()
        }
    }
}

fn target(fuses: bool) -> OpenCl {
    OpenCl {
        host: Box::new(NoHost),
        device: String::new(),
        always: true,
        fuses,
    }
}

fn many() -> Option<usize> {
    env::var("OPENCL_GRAPHS")
        .ok()
        .map(|count| count.parse().unwrap())
}

/// Anything on the standard error fails: a warning of the runtime, or a report of Oclgrind.
fn run(device: &str, fuses: bool, (graphs, cases): Suite) {
    let folder = write_helpers(&target(fuses), &graphs);
    let script = build_on_library(folder.path(), "-Wno-unused-parameter").with_file_name("script");
    let text = format!(
        "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nPOCL_CACHE_DIR=\"$PWD\" {device} ./program \"$@\" 2>errors\n\
         status=$?\nhead -n 40 errors >&2\n[ $status = 0 ] && [ ! -s errors ]\n"
    );
    fs::write(&script, text).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    execute(&script, None, &["0"], &cases);
}

fn at_sizes(graphs: Vec<Graph>, random: &mut Random, sizes: &[(usize, usize)]) -> Suite {
    let cases = random_cases(&graphs, random, |_, random| {
        let mut up_to = |most: usize| most - random.below(most / 2 + 1);
        Vec::from_iter(sizes.iter().map(|size| (up_to(size.0), up_to(size.1))))
    });
    (graphs, cases)
}

fn random_graphs(seed: u64, count: usize, sizes: &[(usize, usize)]) -> Suite {
    let mut random = Random::new(seed);
    let graph = |at: usize| arbitrary::graph(&mut random, 14 - at % 14);
    let graphs = (0..many().unwrap_or(count)).map(graph).collect();
    at_sizes(graphs, &mut random, sizes)
}

#[test]
fn random_graphs_run_right_on_pocl() {
    run(
        POCL,
        true,
        random_graphs(
            30,
            1,
            &[(1, 1), (4, 3), (40, 9), (130, 9), (12, 60), (90, 40)],
        ),
    );
}

#[test]
fn random_graphs_have_no_race() {
    run(OCLGRIND, true, random_graphs(31, 6, &[(3, 3), (40, 6)]));
}

#[test]
fn random_graphs_run_right_with_a_kernel_for_each_operation() {
    run(OCLGRIND, false, random_graphs(32, 1, &[(20, 4)]));
}

#[test]
fn pipelines_have_no_race_across_the_tiles_of_a_small_device() {
    run(
        SMALL_OCLGRIND,
        true,
        at_sizes(pipelines(), &mut Random::new(33), &[(40, 20)]),
    );
}

#[test]
fn the_set_cases_of_single_operations_run_right() {
    let (graphs, mut cases) = suites::every_element();
    if many().is_none() {
        cases = cases.into_iter().step_by(5).collect();
    } else {
        run(POCL, true, suites::arithmetic());
        run(POCL, true, suites::long_shapes());
        run(POCL, true, suites::wrapping_volume());
    }
    run(POCL, true, (graphs, cases));
}

#[test]
fn filetests() {
    filetest::run("filetests/schedules", |test| {
        let schedule = |target: &dyn Target| {
            emit(target, std::slice::from_ref(&test.graph)).schedules[0].join("\n  ")
        };
        Transformed {
            text: format!(
                "cpu\n  {}\nopencl\n  {}",
                schedule(&Cpu::default()),
                schedule(&target(true))
            ),
            graph: None,
        }
    });
}

#[test]
fn windows_inside_a_call_are_cut_and_kept_as_any_others() {
    static GRADIENT: Definition = Definition {
        name: "gradient",
        operands: &[Operand::Image, Operand::U32],
        expand: |core, args| {
            let args = [args[0], core.number(511), args[1]];
            let extremes = [Morph::Dilate, Morph::Erode]
                .map(|it| core.result(Op::Window(Window::steps(it)), &args));
            core.map(Prim::SubSat, &extremes)
        },
    };
    let graph = |gradient: &str| {
        Graph::parse(&format!(
            "%x = input 0 : u8@0\n%n = param 4 : u32\n{gradient}
             %most = max %g : i32\n%y = sub %g %most : u8@0\nstore 2 %y"
        ))
    };
    let apart = graph(
        "%a = dilate %x 511 %n : u8@0\n%b = erode %x 511 %n : u8@0\n%g = subsat %a %b : u8@0",
    );
    let whole = graph("%g = dilate %x 511 %n : u8@0").rebuild(|graph, node| match node.args[..] {
        [image, _, steps] => graph.add(Op::Call(Call(&GRADIENT)), &[image, steps], node.ty, None),
        _ => graph.keep(node),
    });
    for target in [&Cpu::default() as &dyn Target, &target(true)] {
        let schedules = emit(target, &[apart.clone(), whole.clone()]).schedules;
        assert_eq!(schedules[0], schedules[1]);
    }
}
