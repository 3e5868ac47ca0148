//! A helper never runs once something that it was made from has changed.

use std::collections::BTreeSet;

use crate::support::{Folder, MAIN_C, Run};

/// The function that must notice, the file, and a text with its replacement.
#[rustfmt::skip]
const EDITS: &[(&str, &str, &str, &str)] = &[
    ("statement",         "cases.c",         "in, 11)",            "in, 12)"),
    ("macro",             "options.h",       "LEVEL 10",           "LEVEL 20"),
    ("nested_macro",      "options.h",       "(x) + 1",            "(x) + 2"),
    ("enumerator",        "options.h",       "FIRST = 3",          "FIRST = 8"),
    ("system_enumerator", "vendor/vendor.h", "= 4",                "= 6"),
    ("type",              "options.h",       "unsigned char",      "unsigned short"),
    ("size",              "options.h",       "low, high",          "low, middle, high"),
    ("spacing",           "cases.c",         "ADD(a++ + b)",       "ADD(a + ++b)"),
    ("range",             "cases.c",         "LAST = 2",           "LAST = 4"),
    ("table",             "cases.c",         "{0, 0, 0, 1",        "{1, 0, 0, 1"),
    ("choice",            "options.h",       "USES_NOT 1",         "USES_NOT 0"),
    ("callee_in_header",  "options.h",       "image, 2",           "image, 3"),
    ("old_style_callee",  "cases.c",         "amount + 40",        "amount + 50"),
    ("new_writer",        "cases.c",         "/* nothing yet */",  "gain = 6;"),
    ("worker",            "cases.c",         "in, 9)",             "in, 19)"),
    ("later_reader",      "cases.c",         "/* not read again */", "show(\"between\", between);"),
];

/// Changes that no helper depends on.
#[rustfmt::skip]
const HARMLESS: &[(&str, &str, &str)] = &[
    ("options.h", "#define LEVEL",  "int added(freia_data2d *out, int amount);\n#define LEVEL"),
    ("cases.c",   "CASE(untouched)", "/* A comment. */\nvoid more(void) {}\nCASE( untouched )"),
];

const FLAGS: &str = "CFLAGS=-DBIAS=2\t-funsigned-char";

/// The functions that the build said it left as written.
fn warned(build: &Run) -> BTreeSet<&str> {
    let lines = build
        .stderr
        .lines()
        .filter(|it| it.contains("runs as written"));
    lines
        .map(|line| line.split('`').nth(1).unwrap_or(line))
        .collect()
}

#[test]
fn each_change_brings_back_the_statements_that_it_touches_until_they_are_refreshed() {
    let folder = Folder::with_tree("stale");
    folder
        .convert("tree --out-dir out --target aipo")
        .succeeded();
    for (file, old, new) in HARMLESS {
        folder.replace_in(&format!("out/{file}"), old, new);
    }
    // Another compiler and another level of optimisation are harmless too.
    let flags = "CC=clang CFLAGS=-O2\t-fsigned-char\t-Wno-unused";
    folder
        .make_converted(&format!("out {flags}"))
        .never_said("warning");
    let first = folder.start("out/program");
    assert_eq!(first.stat("helper_runs"), 20);
    folder.convert("out --check").succeeded();

    for (_, file, old, new) in EDITS {
        folder.replace_in(&format!("out/{file}"), old, new);
    }
    // The same tokens, of which the region now holds fewer.
    let text = String::from_utf8(folder.bytes_of("out/cases.c")).unwrap();
    let last = "    freia_aipo_xor_const(out, out, 77);\n";
    let (before, after) = text.split_once(last).unwrap();
    let after = after.replacen("*/\n}", &format!("*/\n{last}}}"), 1);
    folder.write("out/cases.c", format!("{before}{after}"));

    let mut changed = BTreeSet::from_iter(EDITS.iter().map(|edit| edit.0));
    changed.insert("moved");
    let before = folder.snapshot("out");
    let check = folder
        .convert("out --check --message-format json")
        .exited_with(1);
    assert_eq!(
        check.objects("stale").len(),
        changed.len(),
        "{}",
        check.stdout
    );
    assert!(folder.snapshot("out") == before);

    changed.extend(["flag", "character"]);
    assert_eq!(
        warned(&folder.make_converted(&format!("out {FLAGS}"))),
        changed
    );
    let stale = folder.start("out/program");
    assert_eq!(stale.stat("helper_runs"), 1);
    folder.make_through_cc(&format!("out {FLAGS}"), "none");
    let expected = folder.start("out/program").stdout;
    assert_eq!(stale.stdout, expected);
    let same = expected.lines().filter(|line| first.stdout.contains(line));
    let same = Vec::from_iter(same.filter_map(|line| line.split(' ').next()));
    assert_eq!(
        same,
        [
            "untouched",
            "moved",
            "worker",
            "before",
            "after",
            "later_reader"
        ]
    );

    let refresh = folder.convert("out --in-place --allow-no-vcs -- -DBIAS=2 -funsigned-char");
    refresh
        .succeeded()
        .printed_line("refreshed: the region at cases.c:");
    folder
        .make_converted(&format!("out {FLAGS}"))
        .never_said("warning");
    let refreshed = folder.start("out/program");
    assert_eq!(
        (refreshed.stat("helper_runs"), refreshed.stdout),
        (20, expected)
    );
    folder.convert("out --check").succeeded();
}

#[test]
fn a_copy_of_a_converted_function_does_not_borrow_its_helper() {
    let folder = super::small_tree();
    folder
        .convert("tree --out-dir out --target aipo")
        .succeeded();
    let text = String::from_utf8(folder.bytes_of("out/fused.c")).unwrap();
    let copy = text[text.rfind("int MEASURE").unwrap()..].replace("MEASURE", "copy");
    folder.write(
        "out/fused.c",
        text + &copy.replace("(out, in,", "(out, out,"),
    );
    folder.write("out/main.c", MAIN_C.replace("measure", "copy"));
    folder.make_converted("out").said("`copy` runs as written");
    folder.start("out/main").measured(1, false);
}
