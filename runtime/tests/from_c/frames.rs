//! Channels, through a program that copies input 0 to output 1.

use std::fs;

use crate::program::{Program, succeed};

const NARROW: &[u8] = b"P5\n2 1\n255\n\n\xfe";
const WIDE: &[u8] = b"P5\n2 1\n65535\n\x03\xff\x7c\x40";

fn with_files(files: &[(&str, &[u8])]) -> Program {
    let program = Program::build("copy_frames");
    for (name, contents) in files {
        let path = program.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    program
}

/// The frame count and last status, and the messages.
fn copy(program: &Program, input: &str, output: &str) -> (String, String) {
    succeed(
        program
            .command()
            .env("FREIA_IN0", input)
            .env("FREIA_OUT1", output),
    )
}

fn quietly(frames: u32) -> (String, String) {
    (format!("{frames} -2\n"), String::new())
}

#[test]
fn frames_of_both_depths_survive_png() {
    let program = with_files(&[("in0.pgm", NARROW), ("in1.pgm", NARROW), ("wide.pgm", WIDE)]);
    for (input, frames, expected) in [("wide.pgm", 1, WIDE), ("in%d.pgm", 2, NARROW)] {
        assert_eq!(copy(&program, input, "%03d.png"), quietly(frames));
        assert!(
            fs::read(program.path("000.png"))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
        assert_eq!(copy(&program, "%03d.png", "back%d.pgm"), quietly(frames));
        assert_eq!(fs::read(program.path("back0.pgm")).unwrap(), expected);
    }
}

#[test]
fn whatever_is_left_out_or_changed_is_reported_once() {
    let program = with_files(&[
        ("film", &[NARROW, NARROW].concat()),
        ("text film", b"P2 1 1 255 1\nP2 1 1 255 2\n"),
        ("long", b"P5 1 1 255 abc"),
        ("padded", b"P5 1 1 255 a\n\n \n"),
        ("commented", b"P2 1 1 255 1 # the end\n"),
        ("deep0", b"P2 2 1 65535 100 32768"),
        ("deep1", b"P2 2 1 65535 100 40000"),
        ("wide", WIDE),
        ("dark", b"P2 1 1 65535 255"),
        ("ten", b"P2 1 1 1023 1023"),
        ("four", b"P2 1 1 15 15"),
        ("in0", NARROW),
        ("in1", NARROW),
        ("in2", NARROW),
        ("gap 00.5", NARROW),
        ("gap 70.5", NARROW),
        ("gap 9x", NARROW),
        ("take0/a", NARROW),
        ("take1/b", NARROW),
        ("take2/a", NARROW),
    ]);
    std::os::unix::fs::symlink("nowhere", program.path("wide1")).unwrap();
    fs::write(program.path("wide0"), WIDE).unwrap();
    copy(&program, "in0", "one.png");
    let png = fs::read(program.path("one.png")).unwrap();
    fs::write(program.path("two.png"), png.repeat(2)).unwrap();
    let cases: &[(&str, &str, &str, u32, &[&str])] = &[
        ("film", "", "o%d", 1, &["film: only the first image"]),
        ("text film", "", "o%d", 1, &["film: only the first image"]),
        ("two.png", "", "o%d", 1, &["two.png: only the first image"]),
        ("long", "", "o%d", 1, &["long: only the first image"]),
        ("padded", "", "o%d", 1, &[]),
        ("commented", "", "o%d", 1, &[]),
        (
            "deep%d",
            "",
            "o%d",
            2,
            &["deep0: samples from 32768", "o0: negative"],
        ),
        ("wide", "8", "o%d", 1, &["wide: values outside 0-255"]),
        ("dark", "8", "o%d", 1, &[]),
        ("ten", "", "o%d", 1, &["65535, but an input's was 1023"]),
        ("four", "", "o.png", 1, &["255, but an input's was 15"]),
        ("in%d", "", "all", 3, &["all: this frame replaces"]),
        ("in0", "", "all", 1, &[]),
        ("in%d", "", "/dev/null", 3, &[]),
        ("gap %d0.5", "", "o%d", 1, &["gap 70.5 and any after it"]),
        ("take%d/a", "", "o%d", 1, &["take2/a and any after it"]),
        ("wide%d", "", "o%d", 1, &["wide1: No such file"]),
    ];
    for &(input, bpp, output, frames, messages) in cases {
        let mut command = program.command();
        command.args([bpp].into_iter().filter(|bpp| !bpp.is_empty()));
        let (printed, complaint) =
            succeed(command.env("FREIA_IN0", input).env("FREIA_OUT1", output));
        assert_eq!(printed, format!("{frames} -2\n"), "{input}");
        assert_eq!(
            complaint.lines().count(),
            messages.len(),
            "{input}: {complaint}"
        );
        for (line, message) in complaint.lines().zip(messages) {
            assert!(line.contains(message), "{input}: {line}");
        }
    }
    copy(&program, "deep1", "copy");
    let copied = fs::read(program.path("copy")).unwrap();
    assert_eq!(copied, b"P5\n2 1\n65535\n\0\x64\x9c\x40");
}

#[test]
fn a_pipe_is_not_read_without_a_warning() {
    let program = with_files(&[]);
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, NARROW).unwrap();
    drop(writer);
    let (_, complaint) = succeed(
        program
            .command()
            .stdin(reader)
            .env("FREIA_IN0", "/dev/stdin"),
    );
    assert!(complaint.contains("frames may be lost"), "{complaint}");
}

#[test]
fn depths_convert_as_in_a_cast() {
    let program = with_files(&[("narrow", NARROW), ("wide", WIDE)]);
    for (input, bpp, expected) in [
        ("narrow", "16", NARROW),
        ("wide", "8", b"P5\n2 1\n65535\n\0\xff\0\x40"),
    ] {
        succeed(
            program
                .command()
                .arg(bpp)
                .env("FREIA_IN0", input)
                .env("FREIA_OUT1", "out"),
        );
        assert_eq!(fs::read(program.path("out")).unwrap(), expected);
    }
}

#[test]
fn fdescio_describes_channels_unless_a_variable_does() {
    let description =
        b"\xef\xbb\xbf# cam\xe9ra\r\nfdin0\r\n{\r\n type = pgm;\r\n dir=100% mine ;\r\n\
        file = f%08d.pgm; start = 7;}\r\nfdout1 { type = png; file = out%d; start = 1; }\r\n\
        fdin1 { type = v4l; device = /dev/video0; }";
    let program = with_files(&[
        ("fdescio", description),
        ("100% mine/f00000007.pgm", NARROW),
        ("100% mine/f00000008.pgm", NARROW),
    ]);
    assert_eq!(succeed(&mut program.command()), quietly(2));
    assert_eq!(copy(&program, "out2", "back.pgm"), quietly(1));
    assert_eq!(fs::read(program.path("back.pgm")).unwrap(), NARROW);
}

#[test]
fn a_bad_description_is_reported_with_its_line() {
    let program = with_files(&[("a.pgm", NARROW)]);
    for (description, message) in [
        (
            "",
            "set FREIA_IN0 to a file, or put a block `fdin0` in ./fdescio",
        ),
        (
            "fdin0 {\n type = v4l; device = x; }",
            "fdescio:2: type `v4l` (a camera) is not supported",
        ),
        (
            "fdin0 { file = a.pgm; }\nfdout1 { type = sdl; }",
            "fdescio:2: type `sdl` (a window)",
        ),
        (
            "fdin0 {\n\n flie = a.pgm; }",
            "fdescio:3: unknown key `flie`",
        ),
        (
            "fdin0 { file = a.pgm; start = -1; }",
            "fdescio:1: `start` is `-1`",
        ),
        (
            "fdin0 { file = %s; }",
            "fdescio:1: `%s` has a `%` that starts no number field",
        ),
        (
            "fdin0 { file a.pgm; }",
            "fdescio:1: expected `=` after `file`",
        ),
        (
            "\nfdin0 { file = a.pgm;\n",
            "fdescio:2: `fdin0` has no closing `}`",
        ),
        ("fdin0 {}\nfdin0 {}", "fdescio:2: a second block `fdin0`"),
    ] {
        fs::write(program.path("fdescio"), description).unwrap();
        let (printed, complaint) = succeed(&mut program.command());
        assert!(
            printed == "0 -2\n" && complaint.contains(message),
            "{printed}{complaint}"
        );
    }
}

#[test]
fn a_bad_frame_is_reported_with_its_file() {
    let program = with_files(&[
        ("cut0", NARROW),
        ("cut1", b"P5 2 1 255 a"),
        ("late1", NARROW),
        ("size0", NARROW),
        ("size1", b"P5 1 2 255 ab"),
    ]);
    for (input, output, outcome, message) in [
        ("cut%d", "out", "1 -2\n", "cut1: the file is cut short"),
        (
            "size%d",
            "out",
            "1 -8\n",
            "size1: the frame is 1x2, but the image's working area is 2x1",
        ),
        ("late%d", "out", "0 -2\n", "to start at 1, use `start`"),
        ("absent%d", "out", "0 -2\n", "absent0: No such file"),
        ("cut0", "nowhere/out", "1 -2\n", "nowhere/out: No such file"),
    ] {
        let (printed, complaint) = copy(&program, input, output);
        assert!(
            printed == outcome && complaint.contains(message),
            "{printed}{complaint}"
        );
    }
}
