//! How two runs differ, in words, as JSON and as files to look at.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Context, Result};
use freia::Image;
use serde_json::{Value, json};

use super::recorder::{Outlet, Recording};

/// `T` as written, and in the other run.
type Pair<T> = [T; 2];

pub enum Mismatch {
    Status(Pair<ExitStatus>),
    Output(Outlet, Detail),
}

pub enum Detail {
    /// Whether each run wrote the file.
    Presence(Pair<bool>),
    Line(usize, Pair<Option<String>>),
    Size(Pair<(u32, u32)>),
    Pixels(Pair<Image<i16>>),
    Byte(usize),
}

impl Detail {
    /// For two files that differ and are not text.
    pub fn of_binary(files: Pair<&Path>, bytes: Pair<&[u8]>) -> Self {
        match files.map(Image::<i16>::load) {
            [Ok(a), Ok(b)] if a.dimensions() != b.dimensions() => {
                Self::Size([a.dimensions(), b.dimensions()])
            }
            [Ok(a), Ok(b)] if a != b => Self::Pixels([a, b]),
            _ => {
                let pairs = bytes[0].iter().zip(bytes[1]);
                Self::Byte(pairs.take_while(|(a, b)| a == b).count())
            }
        }
    }
}

/// The first pixel that differs in reading order, its values, and how many differ.
fn first_pixel([a, b]: &Pair<Image<i16>>) -> (usize, usize, Pair<i16>, usize) {
    let pairs = a.pixels().zip(b.pixels()).enumerate();
    let mut wrong = pairs.filter(|(_, (a, b))| a != b);
    let (at, values) = wrong.next().unwrap_or_default();
    let width = a.width() as usize;
    (at % width, at / width, values.into(), 1 + wrong.count())
}

/// White where the frames differ, over a dim copy of the first.
fn difference_picture([a, b]: &Pair<Image<i16>>) -> Image<u8> {
    const DIM: i32 = 96;
    let (least, most) = (a.global_min(), a.global_max());
    Image::from_fn(a.width(), a.height(), |x, y| match a.get_pixel(x, y) {
        pixel if pixel != b.get_pixel(x, y) => u8::MAX,
        pixel => ((i32::from(pixel) - least) * DIM / (most - least).max(1)) as u8,
    })
}

impl Mismatch {
    /// `other` says where the second run was, as in "on cpu".
    pub fn describe(&self, other: &str) -> String {
        let (outlet, detail) = match self {
            Self::Status([a, b]) => return format!("it ends with {a} as written, and {b} {other}"),
            Self::Output(outlet, detail) => (outlet, detail),
        };
        match detail {
            Detail::Presence([true, _]) => format!("{outlet}: not written {other}"),
            Detail::Presence(_) => format!("{outlet}: written only {other}"),
            Detail::Line(index, lines) => {
                let [a, b] = lines
                    .each_ref()
                    .map(|it| it.as_deref().unwrap_or("(the end)"));
                let (line, width) = (index + 1, other.len().max(10));
                let written = "as written";
                format!(
                    "{outlet}, line {line}:\n    {written:width$} | {a}\n    {other:width$} | {b}"
                )
            }
            Detail::Size([(w1, h1), (w2, h2)]) => {
                format!("{outlet}: the frame is {w1}x{h1} as written, and {w2}x{h2} {other}")
            }
            Detail::Pixels(frames) => {
                let (x, y, [a, b], count) = first_pixel(frames);
                let all = frames[0].as_raw().len();
                format!(
                    "{outlet}: the pixel at x {x}, y {y} is {a} as written, and {b} {other} \
                     ({count} of {all} differ)"
                )
            }
            Detail::Byte(at) => format!("{outlet}: the bytes differ from offset {at}"),
        }
    }

    pub fn json(&self, other: &str) -> Value {
        let mut object = json!({ "message": self.describe(other) });
        if let Self::Output(outlet, detail) = self {
            if let Outlet::File(path, _) = outlet {
                object["file"] = path.to_string_lossy().into();
            }
            match detail {
                Detail::Line(index, _) => object["line"] = (index + 1).into(),
                Detail::Pixels(frames) => {
                    let (x, y, [expected, found], _) = first_pixel(frames);
                    object["pixel"] = json!({"x": x, "y": y, "expected": expected, "found": found});
                }
                _ => {}
            }
        }
        object
    }

    /// Copies both versions into `folder`, with a picture for the first frame that differs.
    fn save(&self, runs: Pair<(&str, &Recording)>, folder: &Path) -> Result<()> {
        let Self::Output(outlet, detail) = self else {
            return Ok(());
        };
        let name = match outlet {
            Outlet::Stdout => "stdout.txt".into(),
            Outlet::Stderr => "stderr.txt".into(),
            Outlet::File(path, _) => path.file_name().unwrap_or_default().to_string_lossy(),
        };
        for (label, run) in runs {
            if let Some(file) = run.file_of(outlet) {
                fs::copy(file, folder.join(format!("{label}-{name}")))?;
            }
        }
        let picture = folder.join("difference.png");
        if let (Detail::Pixels(frames), false) = (detail, picture.exists()) {
            difference_picture(frames).save(picture)?;
        }
        Ok(())
    }
}

/// Saves `mismatches` in a new folder below `out_dir`, which is named after the second run.
pub fn save(
    mismatches: &[Mismatch],
    runs: Pair<(&str, &Recording)>,
    out_dir: &Path,
) -> Result<PathBuf> {
    let save = || {
        fs::create_dir_all(out_dir)?;
        let mut number = 1;
        let folder = loop {
            let folder = out_dir.join(format!("{}-{number}", runs[1].0));
            match fs::create_dir(&folder) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                made => break made.map(|()| folder)?,
            }
        };
        for mismatch in mismatches {
            mismatch.save(runs, &folder)?;
        }
        anyhow::Ok(folder)
    };
    save().with_context(|| format!("cannot save the differences in {}", out_dir.display()))
}
