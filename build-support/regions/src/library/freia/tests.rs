//! What the table makes of small programs, in both languages.

use std::collections::BTreeSet;
use std::path::Path;

use super::LIBRARY;
use crate::analysis::Facts;
use crate::frontend::c::{self, Dialect, Preprocessed};
use crate::frontend::rust::{self, source};
use crate::ir::Program;
use crate::library::{LibraryFunction, Role, c_function};
use crate::region::{DepthVariant, TargetProperties, detect};
use freia_graph::Operand::{I32, Image};
use freia_graph::{Definition, Depth, Prim, eval};

/// A row that only these tests have. It is all that the compiler is told about this call.
pub(super) const CLAMP: LibraryFunction = LibraryFunction::pointwise(&Definition {
    name: "freia_aipo_clamp",
    operands: &[Image, I32, I32],
    expand: |core, args| {
        let raised = core.map(Prim::Max, &[args[0], args[1]]);
        core.map(Prim::Min, &[raised, args[2]])
    },
})
.method("clamp");

#[test]
fn one_row_adds_a_pointwise_call_to_both_languages() {
    check_pointwise("freia_aipo_clamp", &[40, 200], |it| it[0].clamp(40, 200));
}

#[test]
fn pointwise_rows_pass_their_operands_in_order() {
    check_pointwise("freia_aipo_subsat", &[], |it| (it[0] - it[1]).max(0));
    check_pointwise("freia_aipo_const_subsat", &[99], |it| (99 - it[0]).max(0));
    let replaced = |it: &[i32]| if it[0] == 7 { it[1] } else { 0 };
    check_pointwise("freia_aipo_replace_const", &[7], replaced);
}

#[test]
fn no_two_rows_share_a_name() {
    let functions = LIBRARY.functions;
    let methods = Vec::from_iter(functions.iter().filter_map(|it| Some(it.method?.name)));
    for names in [
        Vec::from_iter(functions.iter().map(|it| it.c_name)),
        methods,
    ] {
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
    }
}

#[test]
fn graphs_do_not_multiply_with_the_images_of_unknown_depth() {
    for (images, apart, with_casts) in [(1, 2, 4), (2, 4, 4), (3, 2, 4), (4, 2, 4), (24, 2, 4)] {
        let count = |call: &str| {
            let calls = (0..images).map(|at| call.replace('#', &at.to_string()));
            depths_in_c(&String::from_iter(calls)).len()
        };
        assert_eq!(count("freia_aipo_not(a[#], a[#]);"), apart, "{images}");
        assert_eq!(
            count("freia_aipo_cast(b[#], a[#]);"),
            with_casts,
            "{images}"
        );
    }
}

#[test]
fn depths_flow_forward_through_conversions() {
    let there_and_back = "freia_aipo_cast(a[1], a[0]); freia_aipo_cast(a[2], a[1]);";
    // Images are listed as they first appear, so the middle one comes first.
    let expected = [[8, 8, 8], [8, 16, 16], [16, 8, 8], [16, 16, 16]];
    assert_eq!(depths_in_c(there_and_back), expected);
    assert_eq!(
        depths_in_c(&there_and_back.replace("cast", "copy")),
        expected
    );

    // A cast widens, and a copy may or may not narrow again.
    let widened = depths_in_c("freia_aipo_cast(a[1], a[0]); freia_aipo_copy(a[2], a[1]);");
    assert_eq!(widened.len(), 6);
    assert!(widened.contains(&vec![16, 8, 8]) && widened.contains(&vec![16, 8, 16]));

    // Two inputs, and the output of a sum that is known to have 16 bits.
    let sum = "if (b[0]->bpp != 16) exit(1);
        freia_aipo_cast(b[0], a[0]); freia_aipo_cast(b[1], a[1]);
        freia_aipo_add(b[0], b[0], b[1]); freia_aipo_cast(a[2], b[0]);";
    let expected = [[8, 8, 8], [8, 8, 16], [16, 16, 8], [16, 16, 16]];
    assert_eq!(depths_in_c(sum), expected);
}

#[test]
fn a_test_of_a_depth_narrows_only_that_image() {
    let body = "if (a[0]->bpp == 8) exit(1); freia_aipo_not(a[0], a[0]);
        freia_aipo_cast(a[2], a[1]);";
    let expected = [[16, 8, 8], [16, 8, 16], [16, 16, 8], [16, 16, 16]];
    assert_eq!(depths_in_c(body), expected);
}

/// Checks what a call computes from 8-bit pixels, in C and as a method. `numbers` are its arguments
/// after the images. `expected` takes one pixel of each input, in their order in C.
#[track_caller]
fn check_pointwise(name: &str, numbers: &[i32], expected: fn(&[i32]) -> i32) {
    let call = c_function(name).expect("it has a row");
    let inputs = call.operands().into_iter().filter(|&it| it == Role::Input);
    let inputs = inputs.count();
    let list = |images: &mut dyn Iterator<Item = String>| {
        Vec::from_iter(images.chain(numbers.iter().map(i32::to_string))).join(", ")
    };

    // The output is in place, so that the helper's images are the inputs.
    let args = list(&mut (0..inputs).map(|at| format!("a[{at}]")));
    let in_c = variants_in_c(&format!("{name}(a[0], {args});"));

    let method = call.function.method.expect("it is a method");
    let receiver = method.receiver - 1;
    let others = || (0..inputs).filter(|&at| at != receiver);
    let args = list(&mut others().map(|at| format!("a{at}")));
    let parameters = String::from_iter((0..inputs).map(|at| format!("a{at}: &Image<u8>, ")));
    let in_rust = variants_in_rust(&format!(
        "use freia::Image; fn f({parameters}) -> Image<u8> {{ a{receiver}.{}({args}) }}",
        method.name
    ));

    let pixel = |image: usize, at: i32| at * (2 * image as i32 + 1) % 256;
    let plane = |image| {
        eval::ImageValue::plane(
            Depth::U8,
            256,
            1,
            Vec::from_iter((0..256).map(|at| pixel(image, at))),
        )
    };
    let at_position = |at| expected(&Vec::from_iter((0..inputs).map(|image| pixel(image, at))));
    let expected = Vec::from_iter((0..256).map(at_position));
    // A method's images come in the order of its arguments, and then its result.
    let rust_order = Vec::from_iter([receiver].into_iter().chain(others()).chain([0]));
    for (variants, order) in [(in_c, Vec::from_iter(0..inputs)), (in_rust, rust_order)] {
        let graph = &variants[0].graph;
        for variant in &variants {
            variant.graph.verify().unwrap();
            variant.graph.expand().verify().unwrap();
        }
        let images = Vec::from_iter(order.into_iter().map(plane));
        let stored = Vec::from_iter(graph.evaluate(&images, &[]).stores.into_values());
        assert_eq!(stored.len(), 1, "{graph}");
        assert_eq!(stored[0].pixels, expected, "{graph}");
    }
}

/// The depths that each graph of a function's one helper is for, in bits.
fn depths_in_c(body: &str) -> Vec<Vec<u8>> {
    let bits = |it: &DepthVariant| it.depths.iter().map(|it| it.1.int().bits).collect();
    variants_in_c(body).iter().map(bits).collect()
}

fn variants_in_c(body: &str) -> Vec<DepthVariant> {
    let names = LIBRARY.functions.iter().map(|it| it.c_name);
    let declared = names.filter(|name| body.contains(&format!("{name}(")));
    let text = format!(
        "typedef struct {{ unsigned bpp, widthWa, heightWa; }} freia_data2d;
        void exit(int); {}
        void f(freia_data2d **a, freia_data2d **b) {{ {body} }}",
        String::from_iter(declared.map(|name| format!("int {name}();")))
    );
    let source = Preprocessed {
        text: text.as_bytes(),
        dialect: &Dialect::default(),
    };
    only_helper(&c::lower(&[source]).unwrap())
}

fn variants_in_rust(text: &str) -> Vec<DepthVariant> {
    let files = source::load(Path::new("src/lib.rs"), &mut |_| Some(text.to_owned()));
    let config = source::Config {
        runtime: LIBRARY.name.to_owned(),
        ..Default::default()
    };
    only_helper(&rust::lower(&files, &config, true).program)
}

fn only_helper(program: &Program) -> Vec<DepthVariant> {
    let target = TargetProperties {
        takes_lone_calls: true,
        ..Default::default()
    };
    let found = detect(&Facts::new(program), target);
    assert_eq!(found.refused, []);
    let versions = found.segments.into_iter().flat_map(|it| it.versions);
    let mut works = Vec::from_iter(versions.filter_map(|version| version.work));
    assert_eq!(works.len(), 1);
    works.remove(0).helper.variants
}
