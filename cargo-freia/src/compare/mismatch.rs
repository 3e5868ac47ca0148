//! How two runs differ, in words, as JSON and as files to look at.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::child::Termination;
use super::frames::{self, FramePair};
use super::journal::OutputSink;
use super::recorder::Recording;
use super::text::{Ignored, LinePair, common_start};

/// `T` as written, and in the other run.
type Pair<T> = [T; 2];

pub enum Mismatch {
    Ending(Pair<Termination>),
    Output(OutputSink, Detail),
    /// One of the user's files, and whether each run removed it.
    Removal(PathBuf, Pair<bool>),
}

pub enum Detail {
    /// Whether each run wrote the file.
    Presence(Pair<bool>),
    Lines(LinePair),
    Frames(FramePair),
    Byte(usize),
}

/// Lists, where they differ: the exit status, the first frame, the first other file, each stream,
/// and the first removed file.
pub fn find(runs: Pair<&Recording>, ignored: &Ignored) -> Result<Vec<Mismatch>> {
    let mut found = Vec::new();
    if runs[0].ending != runs[1].ending {
        found.push(Mismatch::Ending(runs.map(|run| run.ending)));
    }
    let [ours, theirs] = runs
        .map(|run| HashMap::<_, _>::from_iter(run.outputs.iter().map(|(sink, file)| (sink, file))));
    let extra = runs[1]
        .outputs
        .iter()
        .filter(|it| !ours.contains_key(&it.0));
    let (mut has_frame, mut has_other_file) = (false, false);
    for (sink, _) in runs[0].outputs.iter().chain(extra) {
        let detail = match [ours.get(sink), theirs.get(sink)] {
            [Some(ours), Some(theirs)] => {
                Detail::find([&fs::read(ours)?, &fs::read(theirs)?], ignored)
            }
            files => Some(Detail::Presence(files.map(|file| file.is_some()))),
        };
        let Some(detail) = detail else { continue };
        let is_repeat = match (sink, &detail) {
            (OutputSink::File(..), Detail::Frames(_)) => &mut has_frame,
            (OutputSink::File(..), _) => &mut has_other_file,
            _ => &mut false,
        };
        if !std::mem::replace(is_repeat, true) {
            found.push(Mismatch::Output(sink.clone(), detail));
        }
    }
    if let Some(path) = runs[0]
        .removed
        .symmetric_difference(&runs[1].removed)
        .next()
    {
        let by = runs.map(|run| run.removed.contains(path));
        found.push(Mismatch::Removal(path.clone(), by));
    }
    Ok(found)
}

impl Detail {
    fn find(outputs: Pair<&[u8]>, ignored: &Ignored) -> Option<Self> {
        let is_binary = |output: &&[u8]| output.contains(&0) || frames::has_pixels(output);
        if outputs[0] == outputs[1] {
            None
        } else if outputs.iter().any(is_binary) {
            Some(FramePair::find(outputs).map_or(Self::Byte(common_start(outputs)), Self::Frames))
        } else {
            ignored.first_difference(outputs).map(Self::Lines)
        }
    }

    fn describe(&self, other: &str) -> String {
        match self {
            Self::Presence([true, _]) => format!(": not written {other}"),
            Self::Presence(_) => format!(": written only {other}"),
            Self::Lines(LinePair { number, shown }) => {
                let [a, b] = shown
                    .each_ref()
                    .map(|it| it.as_deref().unwrap_or("(the end)"));
                let written = "as written";
                let width = other.len().max(written.len());
                format!(", line {number}:\n    {written:width$} | {a}\n    {other:width$} | {b}")
            }
            Self::Frames(frames) => {
                let place = frames
                    .number
                    .map(|it| format!(", frame {it}"))
                    .unwrap_or_default();
                let [(w1, h1), (w2, h2)] = frames.images.each_ref().map(|it| it.dimensions());
                let Some(frames::WrongPixel {
                    x,
                    y,
                    values: [a, b],
                }) = frames.wrong_pixels().next()
                else {
                    return format!(
                        "{place}: the frame is {w1}x{h1} as written, and {w2}x{h2} {other}"
                    );
                };
                format!(
                    "{place}: the pixel at x {x}, y {y} is {a} as written, and {b} {other} \
                     ({} of {} differ)",
                    frames.wrong_pixels().count(),
                    w1 * h1
                )
            }
            Self::Byte(at) => format!(": the bytes differ from offset {at}"),
        }
    }
}

impl Mismatch {
    /// `other` says where the second run was, as in "on cpu".
    pub fn describe(&self, other: &str) -> String {
        match self {
            Self::Ending([a, b]) => format!("it {a} as written, and {b} {other}"),
            Self::Output(sink, detail) => format!("{sink}{}", detail.describe(other)),
            Self::Removal(path, [true, _]) => format!("{}: not removed {other}", path.display()),
            Self::Removal(path, _) => format!("{}: removed only {other}", path.display()),
        }
    }

    pub fn json(&self, other: &str) -> Value {
        let mut object = json!({ "message": self.describe(other) });
        if let Self::Output(OutputSink::File(path, _), _) | Self::Removal(path, _) = self {
            object["file"] = path.to_string_lossy().into();
        }
        match self {
            Self::Output(_, Detail::Lines(lines)) => object["line"] = lines.number.into(),
            Self::Output(_, Detail::Frames(frames)) => {
                if let Some(number) = frames.number {
                    object["frame"] = number.into();
                }
                if let Some(frames::WrongPixel { x, y, values }) = frames.wrong_pixels().next() {
                    let [expected, found] = values;
                    object["pixel"] = json!({"x": x, "y": y, "expected": expected, "found": found});
                }
            }
            _ => {}
        }
        object
    }

    /// Copies both versions into `folder`, with a picture for the first frame that differs.
    fn save(&self, runs: Pair<(&str, &Recording)>, folder: &Path) -> Result<()> {
        let Self::Output(sink, detail) = self else {
            return Ok(());
        };
        let name = match sink {
            OutputSink::Stdout => "stdout".into(),
            OutputSink::Stderr => "stderr".into(),
            OutputSink::File(path, _) => path.file_name().unwrap_or_default().to_string_lossy(),
        };
        for (label, run) in runs {
            if let Some(file) = run.file_of(sink) {
                fs::copy(file, folder.join(format!("{label}-{name}")))?;
            }
        }
        let picture = folder.join("difference.png");
        if let (Detail::Frames(frames), false) = (detail, picture.exists()) {
            frames.picture().save(picture)?;
        }
        Ok(())
    }
}

/// Saves the outputs that differ in a new folder below `out_dir`, which is named after the second run.
pub fn save(
    mismatches: &[Mismatch],
    runs: Pair<(&str, &Recording)>,
    out_dir: &Path,
) -> Result<Option<PathBuf>> {
    if !mismatches
        .iter()
        .any(|it| matches!(it, Mismatch::Output(..)))
    {
        return Ok(None);
    }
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
        anyhow::Ok(Some(folder))
    };
    save().with_context(|| format!("cannot save the differences in {}", out_dir.display()))
}
