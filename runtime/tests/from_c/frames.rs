//! Channels, through a program that copies input 0 to output 1.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::program::{PACKAGE, Program, STRICT, compiler, succeed};

pub const NARROW: &[u8] = b"P5\n2 1\n255\n\n\xfe";
const WIDE: &[u8] = b"P5\n2 1\n65535\n\x03\xff\x7c\x40";

fn sanitizing_compiler() -> Command {
    let mut command = compiler("c");
    command.args(["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
    command.arg("-std=gnu99").args(STRICT);
    command
}

/// A program whose channels run under ASan and UBSan, in place of those in the library.
pub fn sanitized(name: &str, flags: &[&str]) -> Program {
    static CHANNELS: LazyLock<PathBuf> = LazyLock::new(|| {
        let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sanitized-frames.o");
        let source = format!("{PACKAGE}/frames/freia_frames.inc");
        succeed((sanitizing_compiler().args(["-c", &source, "-o"])).arg(&object));
        object
    });
    let mut command = sanitizing_compiler();
    command.args(flags).args(["-x", "none"]).arg(&*CHANNELS);
    Program::build_with(command.args(["-x", "c"]), name)
}

pub fn with_files(files: &[(&str, &[u8])]) -> Program {
    let program = sanitized("copy_frames", &[]);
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
    for (name, depth, frames) in [("dim.png", 4, 1), ("moving.png", 8, 2)] {
        let mut encoder = png::Encoder::new(fs::File::create(program.path(name)).unwrap(), 1, 1);
        encoder.set_depth(png::BitDepth::from_u8(depth).unwrap());
        encoder.set_animated(frames, 0).unwrap();
        let mut writer = encoder.write_header().unwrap();
        (0..frames).for_each(|_| writer.write_image_data(&[7]).unwrap());
    }
    let cases: &[(&str, &str, &str, u32, &[&str])] = &[
        ("film", "", "o%d", 1, &["film: only the first image"]),
        ("text film", "", "o%d", 1, &["film: only the first image"]),
        ("two.png", "", "o%d", 1, &["two.png: only the first image"]),
        ("moving.png", "", "o%d", 1, &["png: only the first image"]),
        ("dim.png", "", "o%d", 1, &["its 4-bit samples are scaled"]),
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
fn damaged_files_are_refused_or_give_whole_frames() {
    let program = sanitized("frames/damaged", &[]);
    // Messages quote the damaged bytes, which need not be UTF-8.
    let output = program.command().output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let others = Vec::from_iter(messages.lines().filter(|it| !it.starts_with("freia: ")));
    assert!(output.status.success(), "{}", others.join("\n"));
}

#[test]
fn without_the_png_crate_only_png_is_refused() {
    let stand_in = format!("{PACKAGE}/frames/no_png.inc");
    let sources = [&stand_in, &format!("{PACKAGE}/frames/freia_frames.inc")];
    let mut command = compiler("c");
    command
        .args(sources)
        .arg(format!("{PACKAGE}/support/freia_support.inc"));
    let program = Program::build_without_library(&mut command, "frames/without_png");
    fs::write(program.path("in.png"), b"\x89PNG\r\n\x1a\n").unwrap();
    let (_, complaint) = succeed(&mut program.command());
    let lines = Vec::from_iter(complaint.lines());
    assert_eq!(lines.len(), 2, "{complaint}");
    for (line, name) in lines.into_iter().zip(["out.png", "in.png"]) {
        let start = format!("freia: {name}: this program has no PNG support");
        assert!(line.starts_with(&start) && line.ends_with("PGM or Y4M"));
    }
    assert!(!program.path("out.png").exists());
}

#[test]
fn the_manual_wraps_a_camera_buffer() {
    let manual = include_str!("../frames.md");
    let block = manual.split("```").find(|it| it.contains("videodev2.h"));
    let folder = tempfile::tempdir().unwrap();
    let code = block.unwrap().strip_prefix("c\n").unwrap();
    fs::write(folder.path().join("manual.h"), code).unwrap();
    let mut command = compiler("c");
    command.args(STRICT).arg("-I").arg(folder.path());
    succeed(&mut Program::build_with(&mut command, "frames/camera").command());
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
        ("# one\rfdin0 {\r\nfile = a\nstart 3", "fdescio:4: expected"),
        ("fdin0 { a = 1; a = 2 }", "a second `a` in `fdin0`"),
        (
            "fdin0 {\u{a0}file = \u{2003}b\u{a0}; }",
            "freia: b: No such",
        ),
        ("fdin0 { file = \"a }", "`file` has no closing quote"),
        (
            "fdin0 { type = nv12; }",
            "fdescio:1: `nv12` needs the frames' size",
        ),
        ("fdin0 { type = png:2x2; }", "which only raw formats take"),
        ("fdin0 { type = grey:0x9; }", "a frame has from 1 to"),
        ("fdin0 { type = gif; }", "fdescio:1: unknown type `gif`"),
        ("f\0d\0", "fdescio:1: this is not UTF-8"),
        (&" ".repeat((1 << 20) + 1), "longer than the limit"),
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
