//! Frames in files: where a channel leads, and the formats.

#![forbid(unsafe_code)]

mod channel;
mod fdescio;
pub(crate) mod losses;
mod pattern;
mod pgm;
mod png;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::fs::File;
use std::io::ErrorKind::NotFound;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::area::Area;
use crate::error::Error;
use crate::pixel::{Pixel, PixelDepth, with_pixel};
use crate::view::{PlaneView, PlaneViewMut};
pub(crate) use channel::{Channel, Direction, FrameFormat};
use losses::{Loss, SeenHashes};

/// The most pixels in a frame that is read: 16384 × 16384.
const MAX_PIXELS: u64 = 1 << 28;

/// A status for the program, and a message for its user.
#[derive(Debug)]
pub(crate) struct FrameFailure {
    pub(crate) status: Error,
    pub(crate) message: String,
}

impl FrameFailure {
    pub(crate) fn transmit(message: String) -> Self {
        Self {
            status: Error::Transmit,
            message,
        }
    }

    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::transmit(format!("{}: {cause}", path.display()))
    }
}

fn malformed(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameHeader {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) depth: PixelDepth,
}

impl FrameHeader {
    /// What a file claims, if that is within the limits.
    fn claimed(width: u32, height: u32, depth: PixelDepth) -> io::Result<Self> {
        if (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Ok(Self {
                width,
                height,
                depth,
            });
        }
        Err(malformed(format!(
            "the header claims {width}x{height} pixels; a frame has from 1 to {MAX_PIXELS}"
        )))
    }

    /// The length of the *raster*: all samples, row by row, each with its high byte first.
    fn raster_bytes(self) -> usize {
        self.width as usize * self.height as usize * self.depth.bytes()
    }

    fn empty_raster(self) -> io::Result<Vec<u8>> {
        let mut raster = Vec::new();
        raster.try_reserve_exact(self.raster_bytes())?;
        Ok(raster)
    }

    fn check_fits(self, image: Area, name: impl Display) -> Result<(), FrameFailure> {
        let (Self { width, height, .. }, (area_width, area_height)) = (self, image.size());
        if (width as usize, height as usize) == image.size() {
            return Ok(());
        }
        let message = format!(
            "{name}: the frame is {width}x{height}, but the image's working area is {area_width}x{area_height}"
        );
        Err(FrameFailure {
            status: Error::Size,
            message,
        })
    }
}

/// A file whose header has been read.
trait FrameDecoder {
    fn header(&self) -> FrameHeader;
    fn raster(&mut self) -> io::Result<Vec<u8>>;
    /// What the file holds that reading the raster has left out or changed.
    fn losses(&self) -> Vec<Loss>;
    /// The sample that stands for white.
    fn maximum(&self) -> u32 {
        full_scale(self.header().depth)
    }
}

fn full_scale(depth: PixelDepth) -> u32 {
    (1 << depth.bits()) - 1
}

/// For each depth, the last maximum that an input had other than its full scale, or 0.
fn odd_maximum(depth: PixelDepth) -> &'static AtomicU32 {
    static MAXIMA: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];
    &MAXIMA[depth.bytes() - 1]
}

pub(crate) struct FrameFile {
    path: PathBuf,
    /// The name of the frame's sequence. Each warning is given once for a sequence.
    sequence: PathBuf,
    decoder: Box<dyn FrameDecoder>,
}

pub(crate) fn open_frame(channel: u32, index: u32) -> Result<Option<FrameFile>, FrameFailure> {
    let frame = FrameFile::of_channel(&Channel::require(Direction::Input, channel)?, index)?;
    // C opens the first frame twice: for its size, and for its pixels.
    if let Some(frame) = frame.as_ref().filter(|it| index == 0 && !it.path.is_file()) {
        Loss::Pipe.report(&frame.path, &frame.sequence);
    }
    Ok(frame)
}

fn decoder(file: File) -> io::Result<Box<dyn FrameDecoder>> {
    let mut reader = BufReader::new(file);
    Ok(if reader.fill_buf()?.starts_with(png::SIGNATURE) {
        Box::new(png::PngReader::new(reader)?)
    } else {
        Box::new(pgm::PgmReader::new(reader)?)
    })
}

impl FrameFile {
    pub(crate) fn open(path: &Path) -> Result<Self, FrameFailure> {
        let decoder = File::open(path).and_then(decoder);
        Ok(Self {
            decoder: decoder.map_err(|cause| FrameFailure::in_file(path, cause))?,
            path: path.to_owned(),
            sequence: path.to_owned(),
        })
    }

    /// Opens frame `index` of an input. There is none after the last, but a first must exist.
    pub(crate) fn of_channel(channel: &Channel, index: u32) -> Result<Option<Self>, FrameFailure> {
        if index > 0 && !channel.is_numbered() {
            return Ok(None);
        }
        let (path, sequence) = (channel.path(index), channel.path(0));
        // A link that leads nowhere is a bad frame, not the end.
        let is_missing = || (path.symlink_metadata()).is_err_and(|it| it.kind() == NotFound);
        if !is_missing() {
            return Self::open(&path).map(|frame| Some(Self { sequence, ..frame }));
        }
        // Another program may be writing the frames, and have got further meanwhile.
        let later = channel.next_number(index).filter(|_| is_missing());
        match later {
            Some(number) if index == 0 => {
                let cause = format!(
                    "No such file, but a later one exists: to start at {number}, use `start` in \
                     fdescio, or `Frames::starting_at` in Rust"
                );
                return Err(FrameFailure::in_file(&path, cause));
            }
            Some(number) => Loss::Gap(channel.numbered(number)).report(&path, &path),
            None if index == 0 => return Self::open(&path).map(Some),
            None => {}
        }
        Ok(None)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn header(&self) -> FrameHeader {
        self.decoder.header()
    }

    /// Leaves `image` alone unless the whole frame can be read.
    pub(crate) fn read_into(mut self, image: Area) -> Result<(), FrameFailure> {
        let header = self.header();
        header.check_fits(image, self.path.display())?;
        let raster = self
            .decoder
            .raster()
            .map_err(|cause| FrameFailure::in_file(&self.path, cause))?;
        with_pixel!(image.depth(), T => image.write(|image| unpack::<T>(image, &raster, header.depth)));

        let high_bits = || (raster.as_chunks().0.iter()).fold(0, |bits, &[high, _]| bits | high);
        let changed = match (header.depth, image.depth()) {
            (PixelDepth::U8, _) => None,
            (PixelDepth::I16, PixelDepth::U8) => (high_bits() != 0).then_some(Loss::Wrapped),
            (PixelDepth::I16, PixelDepth::I16) => {
                (high_bits() > 0x7f).then_some(Loss::TurnedNegative)
            }
        };
        for loss in self.decoder.losses().into_iter().chain(changed) {
            loss.report(&self.path, &self.sequence);
        }
        if self.decoder.maximum() != full_scale(header.depth) {
            odd_maximum(header.depth).store(self.decoder.maximum(), Relaxed);
        }
        Ok(())
    }
}

fn unpack<T: Pixel>(mut image: PlaneViewMut<T>, raster: &[u8], depth: PixelDepth) {
    for (y, bytes) in raster
        .chunks_exact(image.width() * depth.bytes())
        .enumerate()
    {
        let pixels = image.row(y).iter_mut();
        match depth {
            PixelDepth::U8 => pixels
                .zip(bytes)
                .for_each(|(pixel, &byte)| *pixel = T::wrap(byte.into())),
            PixelDepth::I16 => pixels
                .zip(bytes.as_chunks().0)
                .for_each(|(pixel, &pair)| *pixel = T::wrap(u16::from_be_bytes(pair).into())),
        }
    }
}

fn pack<T: Pixel>(image: PlaneView<T>, header: FrameHeader) -> io::Result<Vec<u8>> {
    let mut raster = header.empty_raster()?;
    for row in image.rows() {
        match header.depth {
            PixelDepth::U8 => raster.extend(row.iter().map(|pixel| pixel.cast::<u8>())),
            PixelDepth::I16 => raster.extend(
                row.iter()
                    .flat_map(|pixel| pixel.cast::<i16>().to_be_bytes()),
            ),
        }
    }
    Ok(raster)
}

/// How pixels change when they are stored as samples of `depth`.
fn change<T: Pixel>(image: PlaneView<T>, depth: PixelDepth) -> Option<Loss> {
    let of_row = |row: &[T]| row.iter().fold(T::ZERO, |bits, &pixel| bits | pixel);
    let bits = image.rows().fold(T::ZERO, |bits, row| bits | of_row(row));
    match (depth, bits.exact()) {
        (PixelDepth::U8, ..0 | 256..) => Some(Loss::Wrapped),
        (PixelDepth::I16, ..0) => Some(Loss::TurnedPositive),
        _ => None,
    }
}

/// Checks an output channel's description. It need have none until a frame is written.
pub(crate) fn check_output(channel: u32) -> Result<(), FrameFailure> {
    Channel::find(Direction::Output, channel).map(drop)
}

pub(crate) fn write_frame(
    channel: u32,
    index: u32,
    header: FrameHeader,
    image: Area,
) -> Result<(), FrameFailure> {
    header.check_fits(image, format_args!("output channel {channel}"))?;
    let channel = Channel::require(Direction::Output, channel)?;
    write_to(&channel, index, header, image)
}

/// Writes frame `index` of an output. `header` has the image's size.
pub(crate) fn write_to(
    channel: &Channel,
    index: u32,
    header: FrameHeader,
    image: Area,
) -> Result<(), FrameFailure> {
    static FIRST_FILES: SeenHashes = SeenHashes::new();
    let (path, first) = (channel.path(index), channel.path(0));
    let was_there = path.is_file();
    let mut losses = encode(&path, channel.format, header, image)?;
    // An output comes back to its first file if its name has no number, or if it is opened again.
    if path == first && !FIRST_FILES.insert(&path) && was_there {
        losses.push(Loss::Replaced);
    }
    losses.iter().for_each(|loss| loss.report(&path, &first));
    Ok(())
}

/// `header` has the image's size.
pub(crate) fn write_file(
    path: &Path,
    format: FrameFormat,
    header: FrameHeader,
    image: Area,
) -> Result<(), FrameFailure> {
    let losses = encode(path, format, header, image)?;
    losses.iter().for_each(|loss| loss.report(path, path));
    Ok(())
}

fn encode(
    path: &Path,
    format: FrameFormat,
    header: FrameHeader,
    image: Area,
) -> Result<Vec<Loss>, FrameFailure> {
    let write = || {
        let (raster, changed) = with_pixel!(image.depth(), T => Area::read([image], |[image]| {
            (pack::<T>(image, header), change::<T>(image, header.depth))
        }));
        let raster = raster?;
        let mut file = BufWriter::new(File::create(path)?);
        match format {
            FrameFormat::Pgm => pgm::write(&mut file, header, &raster)?,
            FrameFormat::Png => png::write(&mut file, header, &raster)?,
        }
        file.flush().map(|()| changed)
    };
    let changed = write().map_err(|cause| FrameFailure::in_file(path, cause))?;
    let (read, written) = (
        odd_maximum(header.depth).load(Relaxed),
        full_scale(header.depth),
    );
    let darker = (read != 0).then_some(Loss::OtherMaximum { read, written });
    Ok(changed.into_iter().chain(darker).collect())
}
