//! Each case is preprocessed by GCC and by Clang.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Originals, SourceMap};

/// What a range mapped to: the file, its text, whether it is exact, and the macros' names.
#[derive(Debug, PartialEq)]
struct MappedFile(String, Vec<u8>, bool, String);

fn exact(text: impl AsRef<[u8]>, macros: &str) -> MappedFile {
    MappedFile("a b.c".into(), text.as_ref().into(), true, macros.into())
}

fn inexact(text: &str, macros: &str) -> MappedFile {
    MappedFile("a b.c".into(), text.into(), false, macros.into())
}

fn in_header(mapped: MappedFile) -> MappedFile {
    MappedFile("in c.h".into(), mapped.1, mapped.2, mapped.3)
}

fn find(text: &[u8], word: &str, from: usize) -> usize {
    let mut at = from;
    loop {
        let found = text[at..]
            .windows(word.len())
            .position(|it| it == word.as_bytes());
        at += found.unwrap_or_else(|| panic!("no `{word}` in the output"));
        let line = text[..at].rsplit(|&byte| byte == b'\n').next().unwrap();
        if !line.starts_with(b"#") {
            return at;
        }
        at += 1;
    }
}

fn with_maps(source: &[u8], header: &str, flags: &[&str], inspect: impl Fn(&SourceMap, &str)) {
    let folder = tempfile::TempDir::with_prefix("source map ").unwrap();
    fs::write(folder.path().join("a b.c"), source).unwrap();
    fs::write(folder.path().join("in c.h"), header).unwrap();
    for compiler in ["gcc", "clang"] {
        let mut command = Command::new(compiler);
        command.args(flags).args(["-E", "-dD", "-w", "a b.c"]);
        let output = command.current_dir(&folder).output().expect(compiler);
        assert!(output.status.success(), "{output:?}");
        let originals = Originals::default();
        let map = SourceMap::new(
            &output.stdout,
            Path::new("a b.c"),
            folder.path(),
            &originals,
        );
        inspect(&map.unwrap(), compiler);
    }
}

/// Maps the output from each `first` to the end of the next `last`.
fn check(source: impl AsRef<[u8]>, header: &str, cases: &[(&str, &str, MappedFile)]) {
    with_maps(source.as_ref(), header, &[], |map, compiler| {
        for (first, last, expected) in cases {
            let start = find(map.text, first, 0);
            let range = start..find(map.text, last, start) + last.len();
            let location = map.locate(range.clone());
            let names: Vec<_> = map.macros(range).iter().map(|used| used.name).collect();
            let mapped = MappedFile(
                location
                    .file
                    .path
                    .file_name()
                    .unwrap()
                    .display()
                    .to_string(),
                location.file.bytes[location.range].into(),
                location.exact,
                String::from_utf8(names.join(&b' ')).unwrap(),
            );
            let text = String::from_utf8_lossy(&mapped.1);
            assert_eq!(&mapped, expected, "{compiler} maps `{first}` to `{text}`");
        }
    });
}

#[test]
fn layout_and_encoding_do_not_matter() {
    let source = b"\xef\xbb\xbfone();\ttwo(\"caf\xe9\"); /* \xe9; \r\n three(); */ four(1, // x\\\r\n y\r\n 2);\r\n\
                   fi\\\r\nve(); six \\ \r\n ();\r\n";
    check(
        source,
        "",
        &[
            ("one", ";", exact("one();", "")),
            ("two", ";", exact(b"two(\"caf\xe9\");", "")),
            ("four", ";", exact("four(1, // x\\\r\n y\r\n 2);", "")),
            ("five", ";", exact("fi\\\r\nve();", "")),
            ("six", ";", exact("six \\ \r\n ();", "")),
        ],
    );
    with_maps(source, "", &[], |map, _| {
        let position = |word| {
            let start = find(map.text, word, 0);
            let location = map.locate(start..start + word.len());
            let at = location.range.start;
            (location.file.line_of(at), location.file.column_of(at))
        };
        assert_eq!(
            ["one", "two", "four"].map(position),
            [(1, 1), (1, 8), (2, 14)]
        );
    });
}

#[test]
fn invocations_map_as_wholes() {
    let source = "#define N 3\n#define TWICE (N * 2)\n#define NOTHING(x)\n\
                  #define CHECK(call) do { if (call) fail(#call, __LINE__); } while (0)\n\
                  #define BOTH left(); right();\n\
                  CHECK(one(TWICE,\n  2)); two(); CHECK(three());\n\
                  NOTHING(a\n) BOTH BOTH four(NOTHING(b) 1);\n";
    check(
        source,
        "",
        &[
            (
                "do",
                "(0)",
                exact("CHECK(one(TWICE,\n  2))", "N TWICE CHECK"),
            ),
            (
                "one",
                "one",
                inexact("CHECK(one(TWICE,\n  2))", "N TWICE CHECK"),
            ),
            ("two", ";", exact("two();", "")),
            ("two", "three", inexact("two(); CHECK(three())", "CHECK")),
            ("left", "right();", exact("BOTH", "BOTH")),
            ("right", "left", inexact("BOTH BOTH", "BOTH")),
            ("four", ";", exact("four(NOTHING(b) 1);", "NOTHING")),
        ],
    );
}

#[test]
fn macros_are_followed_through_pasting_and_rescanning() {
    let source = "#define SIZE_8 1\n#define UNUSED 2\n#define SIZE(n) SIZE_ ## n\n#define ALIAS SIZE\n\
                  #define self self + 1\n#define LOG(f, ...) say(f, ## __VA_ARGS__)\n\
                  #define OPT(f, rest...) f(0 __VA_OPT__(,) rest)\n#define OP(a, b) a ## b\n\
                  one(ALIAS(8), SIZE); two(self); three(LOG(1), LOG(1, 2, 3));\n\
                  four(OPT(f), OPT(f, 1)); five(x OP(<, <=) OP(, 1) OP(,)); _Pragma(\"omp x\") six();\n\
                  #undef SIZE_8\nseven(SIZE(8));\n";
    check(
        source,
        "",
        &[
            (
                "one",
                ";",
                exact("one(ALIAS(8), SIZE);", "SIZE_8 SIZE ALIAS"),
            ),
            ("two", ";", exact("two(self);", "self")),
            ("three", ";", exact("three(LOG(1), LOG(1, 2, 3));", "LOG")),
            ("four", ";", exact("four(OPT(f), OPT(f, 1));", "OPT")),
            ("five", ";", exact("five(x OP(<, <=) OP(, 1) OP(,));", "OP")),
            ("six", ";", exact("six();", "")),
            ("seven", ";", exact("seven(SIZE(8));", "SIZE")),
        ],
    );
}

#[test]
fn conditionals_and_line_directives_are_followed() {
    let source = "#if 0\none(1); don't\n#line 900\n#else\none(2);\n#endif\n\
                  #line 1 \"grammar.y\"\ntwo();\n#line 1\nthree();\n#ifdef NO\nfour(1);\n#endif\nfour(2);\n\
                  #define AT 70\n#line AT\nfive();\n# 5 \"x.l\"\nsix();\n";
    let calls = [
        "one(2);", "two();", "three();", "four(2);", "five();", "six();",
    ];
    check(
        source,
        "",
        &calls.map(|call| (&call[..3], ";", exact(call, ""))),
    );
}

#[test]
fn included_code_maps_to_its_own_file_or_to_the_directive() {
    let source = "#define F first\n#include \"in c.h\"\n#undef F\n#define F second\n\
                  before();\n#include \"in c.h\" // again\nafter();\n";
    let both = "before();\n#include \"in c.h\"";
    check(
        source,
        "\n  F(1);",
        &[
            ("first", ";", in_header(exact("F(1);", "F"))),
            ("second", ";", in_header(exact("F(1);", "F"))),
            ("before", "(1);", inexact(both, "F")),
            (
                "before",
                "after();",
                exact(format!("{both} // again\nafter();"), "F"),
            ),
        ],
    );
}

#[test]
fn what_cannot_be_matched_is_inexact_and_harms_nothing_else() {
    let source = "#define ID(x) x\nID(one(\n#if 0\n1\n#else\n2\n#endif\n));\ntwo();\n";
    check(source, "", &[("two", ";", exact("two();", ""))]);
    with_maps(source.as_bytes(), "", &[], |map, _| {
        let start = find(map.text, "one", 0);
        let location = map.locate(start..start + 3);
        assert_eq!((location.range.start, location.exact), (16, false));
    });
}

#[test]
fn every_token_of_the_system_headers_is_matched() {
    let headers = "stdio stdlib string math assert signal stdint pthread tgmath stdatomic";
    let include = |name| format!("#include <{name}.h>\n");
    let source: String = headers.split(' ').map(include).collect();
    let source = source + "int f(double x) { assert(isnan(x)); return pow(x, INT64_C(2)); }\n";
    let flags = ["-O2", "-D_GNU_SOURCE", "-include", "in c.h"];
    with_maps(
        source.as_bytes(),
        "int forced;\n",
        &flags,
        |map, compiler| {
            let mut matched = 0;
            for (number, inclusion) in map.inclusions.iter().enumerate() {
                for piece in map.aligned(number).iter().flat_map(|it| &it.pieces) {
                    let text = String::from_utf8_lossy(&map.text[piece.output.clone()]);
                    let lost = matches!(piece.kind, super::SpanOrigin::Unmatched);
                    let path = inclusion.path.display();
                    assert!(
                        !lost || text.contains("forced"),
                        "{compiler}: {path}: {text}"
                    );
                    matched += 1;
                }
            }
            assert!(matched > 10_000);
            let start = find(map.text, "forced", 0);
            assert_eq!(map.locate(start..start + 6).range, 4..10);
        },
    );
}

#[test]
fn the_literals_of_cpp_hide_nothing_after_them() {
    let source =
        "one(1'000); two('a');\nthree(R\"x(\" /* \n# 1 \"other\" 1\n)x\"); four();\nfive();\n";
    with_maps(
        source.as_bytes(),
        "",
        &["-std=c++14", "-xc++"],
        |map, compiler| {
            for call in ["one(1'000);", "two('a');", "four();", "five();"] {
                let start = find(map.text, call, 0);
                let location = map.locate(start..start + call.len());
                assert!(location.exact, "{compiler}: {call}");
                assert_eq!(&location.file.bytes[location.range], call.as_bytes());
            }
        },
    );
}
