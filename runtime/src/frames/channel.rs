//! Which files a channel stands for: `FREIA_INn` or `FREIA_OUTn`, else a block of `fdescio`.

use std::env::{self, VarError};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::FrameFailure;
use super::fdescio::{self, ChannelBlock, Mistake};
use super::pattern::Pattern;

const DESCRIPTION: &str = "fdescio";
const MAX_DESCRIPTION_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Input,
    Output,
}

impl Direction {
    /// The environment variable and the block that describe a channel.
    fn names(self, number: u32) -> (String, String) {
        match self {
            Self::Input => (format!("FREIA_IN{number}"), format!("fdin{number}")),
            Self::Output => (format!("FREIA_OUT{number}"), format!("fdout{number}")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameFormat {
    Pgm,
    Png,
}

impl FrameFormat {
    pub(crate) fn of_extension(path: &Path) -> Option<Self> {
        let (_, extension) = path.as_os_str().as_encoded_bytes().split_last_chunk()?;
        match &extension.map(|byte: u8| byte.to_ascii_lowercase()) {
            b".pgm" => Some(Self::Pgm),
            b".png" => Some(Self::Png),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Channel {
    /// The format of an output. An input's format is told from its first bytes.
    pub(crate) format: FrameFormat,
    dir: PathBuf,
    file: Pattern,
    pub(crate) start: u32,
}

impl Channel {
    pub(crate) fn find(direction: Direction, number: u32) -> Result<Option<Self>, FrameFailure> {
        let (variable, block) = direction.names(number);
        let from_variable = match env::var(&variable) {
            Ok(file) if !file.is_empty() => Self::from_file(&file),
            Ok(_) | Err(VarError::NotPresent) => return Self::from_description(&block),
            Err(cause) => Err(cause.to_string()),
        };
        from_variable
            .map(Some)
            .map_err(|cause| FrameFailure::transmit(format!("{variable}: {cause}")))
    }

    pub(crate) fn require(direction: Direction, number: u32) -> Result<Self, FrameFailure> {
        Self::find(direction, number)?.ok_or_else(|| {
            let (variable, block) = direction.names(number);
            FrameFailure::transmit(format!(
                "channel {number} leads nowhere: set {variable} to a file, or put a block `{block}` in ./{DESCRIPTION}"
            ))
        })
    }

    pub(crate) fn is_numbered(&self) -> bool {
        self.file.is_numbered()
    }

    pub(crate) fn path(&self, index: u32) -> PathBuf {
        self.numbered(u64::from(self.start) + u64::from(index))
    }

    pub(super) fn numbered(&self, number: u64) -> PathBuf {
        self.dir.join(self.file.name(number))
    }

    /// The least number after that of frame `index` that has a file.
    pub(super) fn next_number(&self, index: u32) -> Option<u64> {
        let (folder, prefix) = self.file.around_field()?;
        let entries = Path::new(".")
            .join(&self.dir)
            .join(folder)
            .read_dir()
            .ok()?;
        let mut numbers = Vec::new();
        for name in entries.flatten().map(|entry| entry.file_name()) {
            let name = name.to_string_lossy();
            let rest = name.strip_prefix(prefix).unwrap_or_default().trim_start();
            // What follows the field may start with digits too.
            numbers.extend((1..).map_while(|end| rest.get(..end)?.parse::<u64>().ok()));
        }
        numbers.retain(|&number| number > u64::from(self.start) + u64::from(index));
        numbers.sort_unstable();
        (numbers.into_iter()).find(|&number| self.numbered(number).exists())
    }

    pub(crate) fn from_file(file: &str) -> Result<Self, String> {
        Ok(Self {
            format: FrameFormat::of_extension(Path::new(file)).unwrap_or(FrameFormat::Pgm),
            dir: PathBuf::new(),
            file: Pattern::parse(file)?,
            start: 0,
        })
    }

    fn from_description(name: &str) -> Result<Option<Self>, FrameFailure> {
        let text = match read_description() {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(FrameFailure::in_file(Path::new(DESCRIPTION), cause)),
        };
        fdescio::parse(&text)
            .and_then(|blocks| {
                blocks
                    .iter()
                    .find(|block| block.name == name)
                    .map(Self::from_block)
                    .transpose()
            })
            .map_err(|Mistake { line, cause }| {
                FrameFailure::transmit(format!("{DESCRIPTION}:{line}: {cause}"))
            })
    }

    /// Only the block in use is checked, so that others may describe devices that we lack.
    fn from_block(block: &ChannelBlock) -> Result<Self, Mistake> {
        let format = block
            .get("type")
            .map(|setting| parse_type(setting.value).map_err(|cause| setting.mistake(cause)))
            .transpose()?;
        let known = ["type", "dir", "file", "start"];
        if let Some(odd) = block
            .settings
            .iter()
            .find(|setting| !known.contains(&setting.key))
        {
            return Err(odd.mistake(format!(
                "unknown key `{}`; the keys are {}",
                odd.key,
                known.join(", ")
            )));
        }
        let file = block.get("file").ok_or_else(|| Mistake {
            line: block.line,
            cause: format!("`{}` has no `file`", block.name),
        })?;
        let mut channel = Self::from_file(file.value).map_err(|cause| file.mistake(cause))?;
        channel.format = format.unwrap_or(channel.format);
        channel.dir = block.get("dir").map_or("", |dir| dir.value).into();
        if let Some(start) = block.get("start") {
            channel.start = start.value.parse().map_err(|_| {
                start.mistake(format!(
                    "`start` is `{}`, not a number from 0 to {}",
                    start.value,
                    u32::MAX
                ))
            })?;
        }
        Ok(channel)
    }
}

fn parse_type(name: &str) -> Result<FrameFormat, String> {
    let live = |what| format!("type `{name}` ({what}) is not supported; use `pgm` or `png` files");
    match name.to_ascii_lowercase().as_str() {
        "pgm" => Ok(FrameFormat::Pgm),
        "png" => Ok(FrameFormat::Png),
        "v4l" => Err(live("a camera")),
        "sdl" => Err(live("a window")),
        _ => Err(format!("unknown type `{name}`; use `pgm` or `png`")),
    }
}

fn read_description() -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(DESCRIPTION)?
        .take(MAX_DESCRIPTION_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_DESCRIPTION_BYTES {
        return Err(super::malformed(format!(
            "longer than the limit of {MAX_DESCRIPTION_BYTES} bytes"
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
