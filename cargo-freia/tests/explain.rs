//! `cargo freia explain`, as a user runs it.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use expect_test::{expect, expect_file};
use serde_json::{Value, json};
use support::package::Package;
use support::{FUSED_C, Folder, Run};

const REASONS_C: &str = include_str!("c/explain/reasons.c");
const MESSY_C: &str = include_str!("c/explain/messy.c");

/// A folder with `messy.c` under another name, and its header in `inc`.
fn messy(name: &str, source: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write(name, source);
    folder.write("inc/belt.h", include_str!("c/explain/belt.h"));
    folder
}

fn explain(folder: &Folder, arguments: &[&str]) -> Run {
    let mut command = folder.freia(&["explain", "-I", "inc", "-DNEIGHBOURS=4"]);
    Run::of(command.args(arguments))
}

fn objects(run: Run) -> Vec<Value> {
    let run = run.succeeded();
    let lines = run.stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn json_of(folder: &Folder, arguments: &[&str]) -> Vec<Value> {
    objects(explain(
        folder,
        &[arguments, &["--message-format", "json"]].concat(),
    ))
}

fn offset(span: &Value, key: &str) -> usize {
    span[key].as_u64().unwrap() as usize
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

/// A function of `count` rounds, each of which forks and joins.
fn lattice(count: usize) -> String {
    let round = |at| format!("freia_aipo_xor_const(t, out, {at}); freia_aipo_sub(out, t, out);\n");
    format!(
        "#include \"freia.h\"\nvoid f(freia_data2d *out, freia_data2d *t) {{\n{}}}\n",
        String::from_iter((1..=count).map(round))
    )
}

#[test]
fn a_messy_program_reads_the_same_under_both_compilers() {
    let folder = messy("messy.c", MESSY_C);
    for compiler in ["gcc", "clang"] {
        let run = explain(&folder, &["messy.c", "--cc", compiler, "--target", "aipo"]).succeeded();
        expect_file!["c/explain/messy.txt"].assert_eq(&run.stdout);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn carriage_returns_alone_end_lines() {
    let folder = messy("messy.c", MESSY_C.replace('\n', "\r"));
    let run = explain(&folder, &["messy.c", "--target", "aipo"]).succeeded();
    assert_eq!(run.stdout, include_str!("c/explain/messy.txt"));
}

#[test]
fn rust_is_explained_in_rust() {
    let source = "#[freia::accelerate]
        fn f<'a>(out: &mut freia::Image<i16>, all: &'a [freia::Image<i16>], n: u8, gain: f32) {
            let (_, x, y) = all[0].global_max_coord();
            let level = (gain * 2.0) as i32;
            out.copy_from(&all[0].add_const(level).xor_const(if n > 3 { x as i32 } else { y as i32 }));
        }";
    let folder = Folder::new();
    folder.write("a.rs", source);
    let run = explain(&folder, &["--html", "a.rs", "--dot"]).succeeded();
    let facts = run
        .stdout
        .lines()
        .skip_while(|line| !line.contains("= images"));
    let facts = facts.take_while(|line| !line.contains("= rules") && !line.contains("= schedule"));
    let facts = String::from_iter(facts.map(|line| format!("{}\n", line.trim())));
    expect![[r#"
        = images: all[0], out
        = scalars: gain, n
        = outputs: out
        = guards: all[0] has i16 pixels; out has i16 pixels; all[0].width() == out.width();
        all[0].height() == out.height()
    "#]]
    .assert_eq(&facts);
    let page = read(&folder, "freia-explain.html");
    assert!(page.contains("\"keyword\">fn<") && page.contains("\"keyword\">mut<"));
    assert!(page.contains("{ m1.x }"), "{page}");
}

#[test]
fn json_has_the_documented_keys() {
    let found = json_of(&messy("messy.c", MESSY_C), &["messy.c", "--target=aipo"]);
    let mut kinds = BTreeSet::new();
    let firsts = found
        .iter()
        .filter(|it| kinds.insert(it["reason"].to_string()));
    let text = String::from_iter(firsts.map(|object| format!("{object:#}\n")));
    expect_file!["c/explain/messy.json"].assert_eq(&text);
    let manual = include_str!("../../docs/explain.md");
    let keys = text
        .lines()
        .filter_map(|line| line.trim().split_once("\": "));
    for (key, _) in keys {
        assert!(manual.contains(&format!("`{}`", &key[1..])), "{key}");
    }
}

#[test]
fn byte_ranges_are_those_of_the_file_as_saved() {
    let mut saved = b"\xef\xbb\xbf/* caf\xe9 */ ".to_vec();
    saved.extend(MESSY_C.replace('\n', "\r\n").bytes());
    let folder = messy("my code/belt 1.c", &saved);
    for compiler in ["gcc", "clang"] {
        let found = json_of(&folder, &["my code/belt 1.c", "--cc", compiler]);
        let span = &found[0]["span"];
        let text = &saved[offset(span, "byte_start")..offset(span, "byte_end")];
        assert!(text.starts_with(b"int32_t most, area;\r\n") && text.ends_with(b"&area));"));
        assert_eq!(span["file_name"], "my code/belt 1.c");
        assert_eq!([&span["line_start"], &span["line_end"]], [11, 17]);
        let macros = found[0]["macros"].as_array().unwrap();
        assert!(macros.contains(&json!({"name": "NEIGHBOURS", "definition": "NEIGHBOURS 4"})));
    }
    let run = explain(&folder, &["my code/belt 1.c", "--html"]).succeeded();
    assert!(run.stdout.contains("--> my code/belt 1.c:11:2") && !run.stdout.contains('\r'));
}

const RUST_CODES: [&str; 2] = ["borrowed", "unmarked"];

#[test]
fn reasons_that_only_rust_has_are_given() {
    let source = "use freia::Image;
        #[freia::accelerate]
        fn marked(image: &mut Image<u8>) {
            let window = image.view(0, 0, 9, 7);
            std::thread::yield_now();
            image.copy_from(&window.not().log2());
        }
        #[freia::accelerate]
        fn whole(image: &Image<u8>) -> i32 { image.log2().global_vol() }
        fn only_calls(image: &Image<u8>) -> i32 { whole(image) }
        fn plain(image: &Image<u8>) -> i32 { image.not().global_vol() }";
    let folder = Folder::new();
    folder.write("reasons.rs", source);
    let found = json_of(&folder, &["reasons.rs"]);
    let causes = found.iter().flat_map(|it| [&it["cut"], &it["cause"]]);
    let codes = causes.filter_map(|cause| cause["code"].as_str());
    assert_eq!(Vec::from_iter(codes), RUST_CODES, "{found:?}");
}

#[test]
fn each_reason_points_at_its_cause() {
    let found = json_of(&messy("reasons.c", REASONS_C), &["reasons.c"]);
    let causes = found.iter().flat_map(|object| {
        let remarks = object["remarks"].as_array().into_iter().flatten();
        remarks.chain([&object["cause"], &object["cut"]])
    });
    let causes = causes.filter_map(|cause| {
        Some((
            cause["code"].as_str()?,
            offset(&cause["span"], "byte_start"),
        ))
    });
    let causes: BTreeSet<_> = causes.collect();
    let marks = REASONS_C.match_indices("/*").filter_map(|(at, _)| {
        let (code, _) = REASONS_C[at + 2..].split_once("*/")?;
        (!code.contains(' ')).then_some((code, at + code.len() + 4))
    });
    let marks: BTreeSet<_> = marks.collect();
    let missing = Vec::from_iter(marks.difference(&causes));
    assert!(missing.is_empty(), "{missing:?} are not among {causes:?}");

    let manual = include_str!("../../docs/explain.md");
    let (_, table) = manual.split_once("## Codes").unwrap();
    let rows = table
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    let codes = marks.iter().map(|&(code, _)| code).chain(RUST_CODES);
    // The tests of C++ meet these.
    let in_cpp = "no-budget overlaps template unfollowed unknown-version unsupported-function";
    // And those of the `opencv` crate these.
    let codes = codes.chain(
        in_cpp
            .split(' ')
            .chain(["other-library", "unsupported-target"]),
    );
    // And those of `imageproc` these.
    let codes = codes.chain(["other-target", "pixel-code"]);
    assert_eq!(BTreeSet::from_iter(rows), BTreeSet::from_iter(codes));
}

#[test]
fn files_are_analysed_together() {
    let folder = messy("messy.c", MESSY_C);
    folder.write(
        "show.c",
        "#include \"freia.h\"\nvoid show(freia_data2d *image) {}\n",
    );
    let left_alone = |files| json_of(&folder, files).pop().unwrap()["left_alone"].clone();
    assert_eq!(left_alone(&["messy.c"]), 2);
    assert_eq!(
        left_alone(&["messy.c", "show.c", "./show.c", "-c", "-std=c99"]),
        0
    );
}

#[test]
fn a_package_is_explained_as_its_script_builds_it() {
    let package = Package::without_c("explained");
    package.manifest("[package.metadata.freia]\ntarget = 'aipo'\ndisable = ['ranges']");
    package.build_script(".file(\"c/a b.c\").include(\"inc\").define(\"MEASURE\", \"renamed\")");
    package
        .folder
        .write("c/a b.c", format!("#include \"step.h\"\n{FUSED_C}"));
    package.folder.write("inc/step.h", "#define STEP 7\n");
    package
        .folder
        .write("c/unused.c", "#error not in the build\n");
    let mut command = package.freia(&["explain", "--message-format=json", "-p", "explained"]);
    let found = objects(Run::of(&mut command));
    assert_eq!(found[0]["span"]["file_name"], "c/a b.c");
    let summary = &found[found.len() - 1];
    assert_eq!(
        [&summary["package"], &summary["target"]],
        ["explained", "aipo"]
    );

    let mut command = package.freia(&["explain", "--target", "cpu", "--dot", "out"]);
    command.current_dir(package.folder.path("src"));
    let run = Run::of(command.args(["--manifest-path", "../Cargo.toml"])).succeeded();
    assert!(
        run.stdout
            .contains("explained: target cpu, 1 region in 1 file")
    );
    let graph = fs::read_dir(package.folder.path("src/out")).unwrap().next();
    let graph = fs::read_to_string(graph.unwrap().unwrap().path()).unwrap();
    assert!(graph.contains("add 7"), "{graph}");
}

#[test]
fn graphs_fold_scalars_and_chains() {
    let folder = messy("messy.c", MESSY_C);
    let name = "freia-explain/region-1-count_parts-8-bit.before.dot";
    explain(&folder, &["--dot", "messy.c"])
        .succeeded()
        .said(name);
    expect_file!["c/explain/messy.dot"].assert_eq(&read(&folder, name));

    let plate = support::workload_file("plate.c");
    explain(&folder, &[plate.to_str().unwrap(), "--dot=plate"]).succeeded();
    let graph = read(&folder, "plate/region-1-workload-8-bit.before.dot");
    assert!(
        graph.contains(r"erode 000/111/000\ncopy\n↑ these 2, 15 times"),
        "{graph}"
    );
}

#[test]
fn users_text_stays_text() {
    let name = "<i>&\"a\\\x1b.c";
    let folder = messy(name, MESSY_C);
    let run = explain(&folder, &["--html", "--dot", "graphs", name]).succeeded();
    assert!(!run.stdout.contains('\x1b'));
    let page = read(&folder, "freia-explain.html");
    assert!(page.contains("&lt;i&gt;&amp;&quot;a") && page.contains("&lt;b&gt;café&lt;"));
    assert!(!page.contains("<i>&") && !page.contains("<b>café"));
    let graph = read(&folder, "graphs/region-1-count_parts-8-bit.after.dot");
    assert!(graph.contains(r#"<i>&amp;\"a\\␛.c:11"#), "{graph}");
    assert_eq!(json_of(&folder, &[name])[0]["span"]["file_name"], name);
}

#[test]
fn the_page_is_whole_in_itself() {
    let folder = messy("reasons.c", REASONS_C);
    folder.write("messy.c", MESSY_C);
    explain(&folder, &["reasons.c", "messy.c", "--html", "site/"]).succeeded();
    let page = read(&folder, "site/freia-explain.html");
    assert!(page.contains(">threshold [m1 &#x2f; 2, 255] binary</text>"));
    assert!(!page.contains("<script") && !page.contains(" src="));
    let links = page.split(" href=\"").skip(1);
    let links = BTreeSet::from_iter(links.filter_map(|rest| rest.split('"').next()));
    assert!(links.len() > 50);
    for link in links {
        let id = link.strip_prefix('#').expect(link);
        assert!(page.contains(&format!(" id=\"{id}\"")), "{link}");
    }
}

#[test]
fn large_graphs_are_drawn_up_to_a_limit() {
    let folder = Folder::new();
    folder.write("large.c", lattice(200));
    explain(&folder, &["large.c", "--html=large.html"]).succeeded();
    let page = read(&folder, "large.html");
    assert!(page.contains(">xor 200</text>") && !page.contains("Too large"));

    folder.write("larger.c", lattice(255));
    explain(&folder, &["larger.c", "--html=larger.html"]).succeeded();
    assert!(read(&folder, "larger.html").contains("Too large to draw.</p><pre>%0 = input"));
}

#[test]
fn colour_follows_cargos_rules() {
    let folder = Folder::new();
    folder.write("a.c", FUSED_C);
    let is_coloured = |variable: &str, flags: &[&str]| {
        let mut command = folder.freia(&["explain", "a.c"]);
        let run = Run::of(command.env("CARGO_TERM_COLOR", variable).args(flags));
        run.succeeded().stdout.contains('\x1b')
    };
    assert!(is_coloured("always", &[]) && is_coloured("never", &["--color", "always"]));
    assert!(!is_coloured("auto", &[]) && !is_coloured("always", &["--color=never"]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("a.c", FUSED_C);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = folder.freia(&["explain", "a.c"]);
    let run = Run::of(command.stdout(Stdio::from(writer))).succeeded();
    assert_eq!(run.stderr, "");
}

#[test]
fn mistakes_name_their_cause() {
    let folder = Folder::new();
    folder.write("a.c", FUSED_C).write("notes.txt", "mine");
    folder.write("bad.c", "int f(void) { return missing; }\n");
    for (arguments, status, message) in [
        (&["bad.c"][..], 101, "bad.c:1:22: error"),
        (&["gone.c"], 101, "gone.c: No such file"),
        (
            &["a.c", "--html", "notes.txt/page"],
            101,
            "cannot write notes.txt/page",
        ),
        (&["notes.txt"], 2, "notes.txt: not a C file"),
        (&[], 2, "name the C files"),
        (&["a.c", "--html=a.c"], 2, "does not write over source"),
        (&["a.c", "--html", "notes.txt"], 2, "only over a page"),
        (&["--html", "gone.rs"], 101, "gone.rs: No such file"),
        (&["a.c", "-p", "vision"], 2, "`-p` is for a package"),
        (&["a.c", "--target", "gpu"], 2, "unknown target `gpu`"),
        (&["a.c", "--color", "red"], 2, "auto, always or never"),
        (&["a.c", "--message-format", "xml"], 2, "`human` and `json`"),
    ] {
        explain(&folder, arguments)
            .exited_with(status)
            .said(message);
    }
    assert_eq!(read(&folder, "a.c"), FUSED_C);
    let mut command = folder.freia(&["explain", "a.c"]);
    let run = Run::of(command.env("LIBCLANG_PATH", folder.path("nowhere")));
    run.exited_with(101).said("libclang-dev");
    Run::of(&mut folder.freia(&["explain"]))
        .exited_with(101)
        .said("name C files");
}
