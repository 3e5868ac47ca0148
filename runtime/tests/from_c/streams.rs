//! Channels on pipes, the standard streams, and Y4M and raw files.

use std::fs;
use std::process::Command;

use crate::frames::{NARROW, sanitized, with_files};
use crate::program::{Program, succeed};

/// Runs a shell script beside the program, and stops it if it hangs.
fn shell(program: &Program, script: &str) -> (String, String) {
    let mut command = Command::new("timeout");
    command.args(["300", "bash", "-o", "pipefail", "-ec", script]);
    succeed(command.current_dir(program.path("")))
}

/// One ffmpeg feeds a program for each case, and another reads them all, since it is slow to start.
#[test]
fn frames_go_from_ffmpeg_to_ffmpeg_in_every_format() {
    const Y4M: &str = "-strict -1 -f yuv4mpegpipe";
    const RAW: &str = "-f rawvideo";
    // What ffmpeg writes, the formats that the channels are told, and what ffmpeg reads.
    let cases = [
        ("gray", "-f image2pipe -c pgm", "", "png", "png_pipe"),
        ("gray16be", "-f image2pipe -c png", "", "pgm", "pgm_pipe"),
        ("gray", Y4M, "", "nv12", "nv12"),
        ("gray16le", Y4M, "", "grey16", "gray16le"),
        ("yuv420p", Y4M, "", "yuyv", "yuyv422"),
        ("yuv422p", Y4M, "", "grey", "gray"),
        ("yuv444p", Y4M, "", "y4m", "yuv4mpegpipe"),
        ("yuv420p16le", Y4M, "", "y4m", "yuv4mpegpipe"),
        ("gray", RAW, "grey:33x17", "pgm", "pgm_pipe"),
        ("gray16le", RAW, "gray16le:33x17", "png", "png_pipe"),
        ("yuyv422", RAW, "yuyv:34x17", "y4m", "yuv4mpegpipe"),
        ("nv12", RAW, "NV12:33x17", "nv12:33x17", "nv12"),
    ];
    let mut first = "ffmpeg -v error -y -f lavfi -i testsrc=s=34x17:r=25:d=0.12".to_owned();
    let (mut script, mut inputs, mut outputs) = (String::new(), String::new(), String::new());
    for (n, (pixels, container, input, output, read_as)) in cases.iter().enumerate() {
        // At an odd width, ffmpeg itself loses samples of these two.
        let width = 33 + u32::from(["yuyv422", "yuv420p16le"].contains(pixels));
        let (planar, samples) = match *pixels {
            "yuyv422" => ("yuv422p", ""),
            "nv12" => ("yuv420p", ""),
            deep if deep.contains("16") => (deep, "-pix_fmt gray16le"),
            other => (other, ""),
        };
        let filters = format!("-vf crop={width},format={planar}");
        first += &format!(" {filters} -pix_fmt {pixels} {container} in{n}");
        first += &format!(" {filters},extractplanes=y {samples} {RAW} sent{n}");
        script += &format!(
            "mkfifo in{n} out{n}\nFREIA_IN0=in{n} FREIA_IN0_FORMAT={input} FREIA_OUT1=out{n} \
             FREIA_OUT1_FORMAT={output} ./program &\n"
        );
        inputs += &match read_as.ends_with("pipe") {
            true => format!(" -f {read_as} -i out{n}"),
            false => format!(" {RAW} -pix_fmt {read_as} -s {width}x17 -i out{n}"),
        };
        outputs += &format!(" -map {n} -vf extractplanes=y {samples} {RAW} got{n}");
    }
    script += &format!("{first} &\nffmpeg -v error {inputs} {outputs}\nwait");

    let program = with_files(&[]);
    let (printed, complaint) = shell(&program, &script);
    assert_eq!(printed, "3 -2\n".repeat(cases.len()), "{complaint}");
    assert!(complaint.lines().all(|it| it.contains("from 32768 up")));
    for (n, case) in cases.iter().enumerate() {
        let [sent, got] = ["sent", "got"].map(|it| fs::read(program.path(&format!("{it}{n}"))));
        let (sent, got) = (sent.unwrap(), got.unwrap());
        assert!(sent.len() >= 3 * 33 * 17 && sent == got, "{case:?}");
    }
}

#[test]
fn a_file_of_frames_is_not_written_while_it_is_read() {
    let program = with_files(&[]);
    let frames = "YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRAME\nb";
    for input in ["FREIA_IN0=film.y4m", "<film.y4m FREIA_IN0=-"] {
        fs::write(program.path("film.y4m"), frames).unwrap();
        let (_, complaint) = shell(
            &program,
            &format!("{input} FREIA_OUT1=./film.y4m ./program"),
        );
        assert!(
            complaint.contains("film.y4m: the file is still being read"),
            "{complaint}"
        );
        assert_eq!(
            fs::read_to_string(program.path("film.y4m")).unwrap(),
            frames
        );
    }
}

#[test]
fn streams_start_end_and_fail_as_the_manual_says() {
    let program = with_files(&[
        ("one", b"P5 2 1 255 ab"),
        ("film", b"P5 2 1 255 ab\nP2 2 1 255 99 100\n# the end\n"),
        ("crlf", b"P5\r\n2 1\r\n255\r\nab"),
        ("odd.y4m", b"YUV4MPEG2 W2 H1 C420q\n"),
        ("big", &NARROW.repeat(20_000)),
    ]);
    let (ab, cd) = ("P5\n2 1\n255\nab", "P5\n2 1\n255\ncd");
    let both = &format!("{ab}{cd}2 -2\n");
    let only_first = &format!("{ab}1 -2\n");
    let cases: &[(&str, &str, &str)] = &[
        ("cat film | ./program", both, ""),
        ("./program < film", both, ""),
        (
            "FREIA_IN0=/dev/stdin ./program < film",
            only_first,
            "only the first image",
        ),
        ("FREIA_IN0=<(cat film) ./program", both, ""),
        (
            "cat film | FREIA_IN0=/dev/stdin FREIA_OUT1=/dev/stdout ./program",
            both,
            "",
        ),
        (
            "FREIA_OUT1=a.y4m ./program < film >&-; cat a.y4m a.y4m | ./program",
            &format!("{ab}{cd}{ab}{cd}4 -2\n"),
            "",
        ),
        (
            "mkfifo p0; cat one > p0 & FREIA_IN0=p%d ./program",
            only_first,
            "",
        ),
        (
            "printf ab > r0; printf cd > r1; FREIA_IN0=r%d FREIA_IN0_FORMAT=grey:2x1 ./program",
            both,
            "",
        ),
        (
            "echo 'fdin0 { file = -; type = grey:2x1; start = 1 }' > fdescio
             printf xxabcd | FREIA_IN0= ./program",
            both,
            "",
        ),
        ("./program < crlf", only_first, ""),
        (
            "cat crlf | ./program",
            "0 -2\n",
            "the header ends with CRLF",
        ),
        (
            "head -c 20 film | ./program",
            only_first,
            "standard input: the stream is cut short in the middle of frame 1",
        ),
        (": | ./program", "0 -2\n", "the stream ends before frame 0"),
        ("echo raw | ./program", "0 -2\n", "need a stated format"),
        ("./program < odd.y4m", "0 -2\n", "the colour space `420q`"),
        (
            "FREIA_OUT1_FORMAT=nv12:4x4 ./program < one",
            "1 -8\n",
            "standard output: the frame is 2x1, but the stated size is 4x4",
        ),
        (
            "FREIA_IN0_FORMAT=nv12:4 ./program < one",
            "0 -2\n",
            "FREIA_IN0_FORMAT: `nv12:4` needs the frames' size, as in `nv12:640x480`",
        ),
        (
            "env --default-signal=PIPE ./program < big | head -c 2 || echo $?",
            "P5141\n",
            "",
        ),
        (
            "trap '' PIPE; ./program < big | head -c 2",
            "P5",
            "standard output: the reader has closed the pipe",
        ),
    ];
    for (script, output, cause) in cases {
        let script = format!("export FREIA_IN0=- FREIA_OUT1=-\n{script}");
        let (printed, complaint) = shell(&program, &script);
        assert_eq!(printed, *output, "{script}\n{complaint}");
        let lines = usize::from(!cause.is_empty());
        let is_right = complaint.contains(cause) && complaint.lines().count() == lines;
        assert!(is_right, "{script}\n{complaint}");
    }
}

#[test]
fn streams_seek_outlast_signals_and_allocate_nothing() {
    let program = sanitized("frames/streams", &[]);
    let (printed, complaint) = shell(&program, "./program");
    let y4m = "YUV4MPEG2 W1 H1 F25:1 Ip A1:1 Cmono XCOLORRANGE=FULL";
    assert_eq!(printed, format!("<{y4m}\nFRAME\na><FRAME\nb>"));
    let causes = [
        "film: frame 9 cannot be written before frame 5",
        "film: this frame replaces one",
        "frame 0 has gone by",
        "the frame is 1x1, but the image's working area is 301x400",
    ];
    for cause in causes {
        assert!(complaint.contains(cause), "{cause}\n{complaint}");
    }
}
