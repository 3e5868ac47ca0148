//! `Frames` and `FrameWriter` on pipes.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::{env, fs};

use freia::{FrameWriter, Frames, Image};

const FORMATS: [&str; 7] = [
    "pgm",
    "png",
    "y4m",
    "grey:5x3",
    "grey16:5x3",
    "yuyv:5x3",
    "nv12:5x3",
];

fn frame(number: u8) -> Image<u8> {
    Image::from_fn(5, 3, |x, y| (x + 9 * y) as u8 + 10 * number)
}

fn path_of(pipe: &impl AsRawFd) -> String {
    format!("/dev/fd/{}", pipe.as_raw_fd())
}

/// The bytes of a stream of `count` frames.
fn encoded(format: &str, count: u8) -> Vec<u8> {
    let (mut reader, pipe) = io::pipe().unwrap();
    let mut writer = FrameWriter::create_as(path_of(&pipe), format).unwrap();
    (0..count).for_each(|number| writer.write(&frame(number)).unwrap());
    drop((pipe, writer));
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_frame_arrives_before_the_next_is_sent_and_nothing_after_it_is_taken() {
    for format in FORMATS {
        let (mut from, mut to) = io::pipe().unwrap();
        let mut writer = FrameWriter::create_as(path_of(&to), format).unwrap();
        let mut frames = Frames::<i16>::open_as(path_of(&from), format).unwrap();
        let mut window = Image::<i16>::new(7, 5);
        for number in 0..3 {
            writer.write(&frame(number)).unwrap();
            if number == 2 {
                to.write_all(b"rest").unwrap();
            }
            assert!(frames.read_into(&mut window.view_mut(1, 1, 5, 3)).unwrap());
            assert_eq!(window.view(1, 1, 5, 3).cast::<u8>(), frame(number));
        }
        drop((to, writer));
        assert_eq!(io::read_to_string(&mut from).unwrap(), "rest", "{format}");
        assert!(!frames.read_into(&mut window).unwrap());
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_but_between_frames_says_so() {
    for format in FORMATS {
        let (first, both) = (encoded(format, 1).len(), encoded(format, 2));
        for length in first..=both.len() {
            let (from, mut to) = io::pipe().unwrap();
            to.write_all(&both[..length]).unwrap();
            drop(to);
            let frames = Frames::<i16>::open_as(path_of(&from), format).unwrap();
            let rest = frames.skip(1).map(|it| match it {
                Ok(image) => (image.cast::<u8>() == frame(1)).to_string(),
                Err(error) => error.to_string().replace(&path_of(&from), "pipe"),
            });
            let expected = match length {
                _ if length == first => "",
                _ if length == both.len() => "true",
                _ => "pipe: the stream is cut short in the middle of frame 1",
            };
            assert_eq!(String::from_iter(rest), expected, "{format} {length}");
        }
    }
}

#[test]
fn a_writer_refuses_a_closed_pipe_and_frames_that_its_format_cannot_mix() {
    let (from, to) = io::pipe().unwrap();
    let mut writer = FrameWriter::create_as(path_of(&to), "y4m").unwrap();
    writer.write(&frame(0)).unwrap();
    let ends_with = |outcome: Result<(), freia::Error>, cause| {
        let message = outcome.unwrap_err().to_string();
        assert!(message.ends_with(cause), "{message}");
    };
    ends_with(writer.write(&Image::<u8>::new(3, 5)), "the first is 5x3");
    ends_with(writer.write(&Image::<i16>::new(5, 3)), "the first has 8");
    drop(from);
    // Another test's child may hold the pipe for a moment, between its fork and its exec.
    let failure = std::iter::repeat_with(|| writer.write(&frame(1))).find(Result::is_err);
    ends_with(failure.unwrap(), "the reader has closed the pipe");
}

#[test]
fn named_pipes_lead_from_ffmpeg_to_ffmpeg() {
    let folder = tempfile::tempdir().unwrap();
    let start = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .current_dir(&folder)
            .stdin(Stdio::null());
        command.spawn().unwrap()
    };
    assert!(start("mkfifo in out.y4m").wait().unwrap().success());
    fs::write(folder.path().join("source"), encoded("pgm", 4)).unwrap();
    let children = [
        "ffmpeg -v error -y -f pgm_pipe -i source -f image2pipe -c png in",
        "ffmpeg -v error -i out.y4m -vf vflip -f rawvideo result",
    ];
    let children = children.map(start);

    let mut writer = FrameWriter::create(folder.path().join("out.y4m")).unwrap();
    let frames = Frames::<u8>::open(folder.path().join("in")).unwrap();
    for frame in frames.starting_at(1) {
        writer.write(&frame.unwrap()).unwrap();
    }
    drop(writer);
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let flipped = |it| Vec::from_iter(frame(it).as_raw().rchunks(5).flatten().copied());
    let result = fs::read(folder.path().join("result")).unwrap();
    assert_eq!(result, [1, 2, 3].map(flipped).concat());
}

#[test]
fn the_standard_streams_keep_their_order_with_what_rust_prints() {
    if env::var_os("FREIA_IN5").is_some() {
        let mut writer = FrameWriter::create("-").unwrap();
        for frame in Frames::<u8>::channel(5).unwrap() {
            print!("<");
            writer.write(&frame.unwrap()).unwrap();
            print!(">");
        }
        return;
    }
    let (from, mut to) = io::pipe().unwrap();
    to.write_all(b"abcd").unwrap();
    drop(to);
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--nocapture", "the_standard_streams_keep"]);
    child.envs([("FREIA_IN5", "-"), ("FREIA_IN5_FORMAT", "grey:2x1")]);
    let printed = String::from_utf8(child.stdin(from).output().unwrap().stdout).unwrap();
    let expected = "<P5\n2 1\n255\nab><P5\n2 1\n255\ncd>";
    assert!(printed.contains(expected), "{printed}");
}
