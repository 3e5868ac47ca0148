//! Legal graphs, read as a 16-bit machine would, on the scalars and pixels where results turn.

use super::{I16, legalise};
use crate::spoc::Spoc;
use freia_graph::eval::{ImageValue, Value};
use freia_graph::filetest::{self, Transformed};
use freia_graph::{Depth, Freia, Graph, Op, Type};

const SCALARS: [i64; 13] = [
    0,
    1,
    2,
    255,
    256,
    510,
    32767,
    32768,
    32769,
    65534,
    65535,
    65536,
    0x7fff_ffff,
];
const PIXELS: [i32; 11] = [-32768, -32767, -256, -2, -1, 0, 1, 2, 128, 32766, 32767];

fn check(operation: &str, depth: Depth) {
    let ty = depth.int();
    // The division shows a high byte that the operation should not have left.
    let written = Graph::parse(&format!(
        "%x = input 0 : {ty}@0\n%y = input 1 : {ty}@0\n%c = param 0 : i32
         %r = {operation} : {ty}@0\n%seen = div %r 1 : {ty}@0\n%sum = vol %seen : i32
         store 0 %r\nresult %sum"
    ));
    let legal = legalise(&written, &Spoc { depth: 1 });
    if !legal.host.is_empty() {
        return assert_eq!(operation, "div %c %x");
    }
    let wide = legal.graph.rebuild(|graph, mut node| {
        if let Type::Image(ty) = &mut node.ty {
            ty.depth = Depth::I16;
        }
        graph.keep(node)
    });
    let count = PIXELS.len();
    let images = [1, count].map(|stride| ImageValue {
        depth,
        width: count * count,
        height: 1,
        channels: 1,
        pixels: (0..count * count)
            .map(|at| ty.convert(PIXELS[at / stride % count].into()) as i32)
            .collect(),
    });
    let widened = images.clone().map(|image| ImageValue {
        depth: Depth::I16,
        ..image
    });
    for scalar in SCALARS.into_iter().flat_map(|it| [it, -it - 1]) {
        let (wanted, got) = (
            written.evaluate(&images, &[scalar]),
            wide.evaluate(&widened, &[scalar]),
        );
        let case = format!("{operation} on {ty} with {scalar}");
        assert_eq!(got.results, wanted.results, "{case}");
        assert_eq!(got.stores[&0].pixels, wanted.stores[&0].pixels, "{case}");
        let values = wide.values(&widened, &[scalar]);
        let operations = wide.ids().filter(|&id| wide[id].op.is_image_work());
        for id in operations.filter(|&id| !matches!(wide[id].op, Op::Freia(Freia::Measure(_)))) {
            let is_wide = |arg| matches!(values[arg], Value::Scalar(it) if !I16.contains(it));
            assert!(!wide[id].args.iter().any(is_wide), "{case}");
        }
    }
}

#[test]
fn sixteen_bits_give_every_result_exactly() {
    let names = "add sub mul div addsat subsat absdiff inf sup and or xor".split(' ');
    let points =
        names.flat_map(|name| ["%x %y", "%x %c", "%c %x"].map(|it| format!("{name} {it}")));
    let others = [
        "fill %c",
        "not %x",
        "log2 %x",
        "replace %x %y %c",
        "threshold %x %c 70000 1:u1",
        "threshold %x -70000 %c 0:u1",
        "erode %x 2 2:u32",
        "dilate %x 32 3:u32",
        "convolve 3 1 %x -1 3 -2",
    ];
    for operation in points.chain(others.map(str::to_owned)) {
        Depth::FREIA
            .into_iter()
            .for_each(|depth| check(&operation, depth));
    }
}

/// Each expectation is the legal graph, and what stays on the host. The interpreter would wrap its
/// bytes where the machine does not, so meaning is left to the test above.
#[test]
fn filetests() {
    filetest::run("filetests/legalise", |test| {
        let legal = legalise(&test.graph, &Spoc { depth: 1 });
        let mut text = legal.graph.to_string();
        for (&id, why) in &legal.host {
            let name = legal.graph[id].op.describe().name;
            text += &format!("{name} is on the host: the machine {why}\n");
        }
        Transformed { text, graph: None }
    });
}
