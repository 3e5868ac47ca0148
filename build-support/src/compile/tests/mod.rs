//! Checks which regions are found in small C programs. The command's tests run such programs, and
//! check that their results are right.

mod stores;

use std::fmt::Write;

use expect_test::{Expect, expect};

use super::findings::Findings;
use super::{BackEnd, SourceFile, compile};
use freia_backends::aipo::Aipo;
use freia_graph::simplify::Passes;
use freia_regions::frontend::c::Dialect;
use freia_regions::frontend::c::Preprocessed;

const PRELUDE: &str = "
    typedef struct { void *raw; unsigned bpp, widthWa, heightWa; } freia_data2d;
    typedef freia_data2d *image;
    image freia_common_create_data(unsigned, unsigned, unsigned);
    int freia_common_destruct_data(image), freia_aipo_not(image, image),
        freia_aipo_add_const(image, image, int), freia_aipo_global_vol(image, int *),
        freia_aipo_erode_8c(image, image, const int *), freia_cipo_dilate(image, image, int, unsigned),
        opaque(void);
";

#[track_caller]
fn check(files: &[&str], expected: Expect) {
    expected.assert_eq(&describe(files));
}

/// Lists each region's parameters, outputs, depths and first graph, then what is left alone.
fn describe(files: &[&str]) -> String {
    describe_in(&Dialect::default(), files)
}

fn findings_in(dialect: &Dialect, files: &[&str]) -> Findings {
    let texts = Vec::from_iter(files.iter().map(|file| format!("{PRELUDE}{file}")));
    let sources = Vec::from_iter(texts.iter().map(|text| SourceFile {
        preprocessed: Preprocessed {
            text: text.as_bytes(),
            dialect,
        },
        is_read_for_freia: true,
        is_read_for_opencv: false,
    }));
    let back_end = BackEnd {
        target: Box::new(Aipo),
        linking: Default::default(),
    };
    compile(&sources, &back_end, &Passes::default())
        .unwrap()
        .findings
}

fn describe_in(dialect: &Dialect, files: &[&str]) -> String {
    let findings = findings_in(dialect, files);
    let mut text = String::new();
    for region in &findings.regions {
        for version in &region.versions {
            let interface = &version.interface;
            let parameters = [&interface.images[..], &interface.scalars]
                .concat()
                .join(", ");
            let (outputs, variants) = (interface.outputs.join(", "), version.variants.len());
            writeln!(
                text,
                "{}({parameters}) -> ({outputs}) x{variants}",
                region.function
            )
            .unwrap();
            text += &version.variants[0].after.to_string();
        }
    }
    for left in &findings.left_alone {
        writeln!(text, "{}: {}", left.function, left.why.reason.describe().0).unwrap();
    }
    text
}

#[test]
fn the_truth_values_of_c23_are_constants_with_any_libclang() {
    let dialect = Dialect {
        arguments: vec!["-std=gnu2x".into()],
        ..Dialect::default()
    };
    let file = "void f(image a) { bool no = false; freia_aipo_add_const(a, a, true + no); \
                freia_aipo_not(a, a); }";
    let as_numbers = file.replace("false", "0").replace("true", "1");
    let found = describe_in(&dialect, &[file]);
    assert!(found.starts_with("f(a) -> () x2"), "{found}");
    assert_eq!(found, describe_in(&dialect, &[&as_numbers]));
}

#[test]
fn only_an_error_that_is_no_mere_warning_leaves_a_function_unread() {
    let file = |line: &str| {
        format!(
            "void log_handle(long), on_error(void (*)(int));
            int f(image a) {{ {line} freia_cipo_dilate(a, a, 8, 2); return 0; }}"
        )
    };
    let lax = [
        "log_handle(a);",
        "on_error(log_handle);",
        "undeclared(1);",
        "if (opaque()) { return; } opaque();",
    ];
    for line in lax {
        assert!(describe(&[&file(line)]).starts_with("f(a)"), "{line}");
    }
    let findings = findings_in(&Dialect::default(), &[&file("missing++;")]);
    let (code, message, _) = findings.left_alone[0].why.reason.describe();
    assert!(code == "unparsed" && message.contains("undeclared identifier 'missing'"));
}

#[test]
fn parameters_are_the_free_names_each_once() {
    let file = "void f(image a, image b, int n, int unused) {
        int twice = n + n;
        freia_aipo_add_const(a, b, twice);
        freia_cipo_dilate(a, a, 8, n);
    }";
    check(
        &[file],
        expect![[r#"
        f(a, b, n) -> () x2
        %0 = param 0 : i32
        %1 = + %0 %0 : i32
        %2 = input 1 : u8@0
        %3 = add %2 %1 : u8@0
        %4 = convert %0 : u32
        %5 = dilate %3 511 %4 : u8@0
        store 0 %5
    "#]],
    );
}

#[test]
fn outputs_are_what_is_live_afterwards_or_round_a_loop() {
    let file = "int f(image a) {
        int dead, later, carried = 0;
        while (opaque()) {
            freia_aipo_add_const(a, a, carried);
            freia_aipo_global_vol(a, &carried);
        }
        freia_aipo_global_vol(a, &dead);
        freia_aipo_not(a, a);
        freia_aipo_global_vol(a, &later);
        opaque();
        return later;
    }";
    check(
        &[file],
        expect![[r#"
        f(a, carried) -> (carried) x2
        %0 = param 0 : i32
        %1 = input 0 : u8@0
        %2 = add %1 %0 : u8@0
        %3 = vol %2 : i32
        store 0 %2
        result %3
        f(a) -> (later) x2
        %0 = input 0 : u8@0
        %1 = not %0 : u8@0
        %2 = vol %1 : i32
        store 0 %1
        result %2
    "#]],
    );
}

#[test]
fn values_are_traced_through_arms_that_agree_and_loops_that_keep_them() {
    let file = "static const int line[9] = {0, 0, 0, 1, 1, 1};
    void f(image a) {
        const int *kernel;
        int size, spare, varies = 1;
        if (opaque()) kernel = line, size = 2; else kernel = line, size = 1 + 1, varies = 2;
        while (opaque()) spare = size, size = spare;
        freia_aipo_erode_8c(a, a, kernel);
        freia_cipo_dilate(a, a, 8, size);
        freia_aipo_add_const(a, a, varies);
    }";
    check(
        &[file],
        expect![[r#"
        f(a, varies) -> () x2
        %0 = input 0 : u8@0
        %1 = erode %0 56 1:u32 : u8@0
        %2 = dilate %1 511 2:u32 : u8@0
        %3 = param 0 : i32
        %4 = add %2 %3 : u8@0
        store 0 %4
    "#]],
    );
}

#[test]
fn values_and_depths_are_traced_through_calls_and_into_other_files() {
    let user = "extern const int cross[9]; int radius(void); image deep(void); void show(image);
    static void stage(image a, const int *kernel, int size) {
        opaque();
        freia_aipo_erode_8c(a, a, kernel);
        freia_cipo_dilate(a, a, 4, size);
        show(a);
    }
    void f(void) { stage(deep(), cross, radius()); stage(deep(), cross, 3); }";
    let library = "const int cross[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};
    int radius(void) { opaque(); return 3; }
    image deep(void) { return freia_common_create_data(16, opaque(), 4); }";
    check(
        &[user, library],
        expect![[r#"
        stage(a) -> () x1
        %0 = input 0 : i16@0
        %1 = erode %0 186 1:u32 : i16@0
        %2 = dilate %1 186 3:u32 : i16@0
        store 0 %2
    "#]],
    );
}

#[test]
fn a_size_in_a_context_is_compiled_in_if_it_is_only_set_to_one_constant() {
    let file = "struct context { int size; };
    static void set(struct context *c, int size) { opaque(); c->size = size; }
    void f(image a) {
        struct context c = {0};
        set(&c, 3);
        while (opaque()) freia_cipo_dilate(a, a, 8, c.size);
    }";
    assert!(describe(&[file]).contains("dilate %0 511 3:u32"));
    for other in ["c.size = 4;", "c.size++;", "void edit(void *); edit(&c);"] {
        let edited = file.replace("while", &format!("if (opaque()) {{ {other} }} while"));
        assert!(describe(&[&edited]).starts_with("f(a, c.size)"), "{other}");
    }
}

#[test]
fn a_kernel_that_may_be_edited_is_a_parameter() {
    let file = "void edit(int *);
    void f(image a) {
        int kernel[9] = {1};
        edit(kernel);
        kernel[1] = kernel[2] = kernel[3] = kernel[4] = kernel[5] = kernel[6] = kernel[7] = kernel[8] = 0;
        freia_aipo_erode_8c(a, a, kernel);
        freia_aipo_not(a, a);
    }";
    check(
        &[file],
        expect![[r#"
        f(a, kernel[0]) -> (kernel[8], kernel[7], kernel[6], kernel[5], kernel[4], kernel[3], kernel[2], kernel[1]) x2
        %0 = param 0 : i32
        %1 = == %0 0 : u1
        %2 = == %1 0:u1 : u1
        %3 = select %2 1 0 : i32
        %4 = input 0 : u8@0
        %5 = erode %4 %3 1:u32 : u8@0
        %6 = not %5 : u8@0
        store 0 %6
    "#]],
    );
}

#[test]
fn invariant_image_work_leaves_a_loop() {
    let file = "void f(image a, image b, int n) {
        int volume;
        freia_aipo_not(a, b);
        do {
            freia_aipo_global_vol(b, &volume);
            freia_aipo_add_const(a, a, volume);
        } while (n--);
    }";
    check(
        &[file],
        expect![[r#"
        f(a, b, n) -> () x2
        %0 = input 1 : u8@0
        %1 = not %0 : u8@0
        %2 = param 0 : i32
        %3 = carried 0 1 : i32
        %4 = carried 0 2 : u8@0
        %5 = vol %0 : i32
        %6 = add %4 %5 : u8@0
        %7 = - %3 1 : i32
        %8 = == %3 0 : u1
        %9 = == %8 0:u1 : u1
        %10 = loop 0 1:u1 %2 %1 %9 %7 %6 : loop
        %11 = exit 2 %10 : u8@0
        store 0 %11
    "#]],
    );
}

#[test]
fn an_option_that_main_sets_first_keeps_no_temporary_alive() {
    let file = "static int option;
    int freia_common_tx_image(image, void *);
    static void parse(void) { option = opaque(); }
    static int next(int frame) { return frame + 1; }
    int main(void) {
        image a = freia_common_create_data(8, 4, 4), t = freia_common_create_data(8, 4, 4);
        parse();
        for (int frame = 0, frames = option; frame < frames; frame = next(frame)) {
            freia_common_tx_image(a, 0);
            freia_cipo_dilate(t, a, option, 1);
            freia_aipo_not(a, t);
        }
    }";
    let stores = |file: &str| describe(&[file]).matches("store").count();
    assert_eq!(stores(file), 1);
    assert_eq!(stores(&file.replace("frame + 1", "frame + ++option")), 2);
    // Another file may call `main`, which sets the option again.
    assert_eq!(stores(&file.replace("frame + 1", "frame + opaque()")), 2);
}

#[test]
fn a_function_that_only_a_region_calls_gets_no_helper() {
    let file = "static void twice(image a) { freia_cipo_dilate(a, a, 8, 2); }
    void f(image a) { twice(a); twice(a); }
    void g(image a) { f(a); }
    void h(image a) { freia_aipo_not(a, a); opaque(); freia_aipo_not(a, a); }";
    check(
        &[file],
        expect![[r#"
        f(a) -> () x2
        %0 = input 0 : u8@0
        %1 = dilate %0 511 4:u32 : u8@0
        store 0 %1
        h: unknown-call
        h: alone
    "#]],
    );
}

#[test]
fn the_walkthrough_shows_the_graphs_of_its_function() {
    let page = std::fs::read_to_string("../docs/internals/walkthrough.md").unwrap();
    let function = page
        .split("```c\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let more = "extern const int freia_morpho_kernel_8c[9]; int freia_aipo_threshold();";
    let findings = findings_in(&Dialect::default(), &[&format!("{more}{function}")]);
    let variant = &findings.regions[0].versions[0].variants[0];
    for graph in [&variant.before, &variant.after, &variant.after.expand()] {
        assert!(page.contains(&format!("```text\n{graph}```")), "{graph}");
    }
}
