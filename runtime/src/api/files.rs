//! Images and sequences of frames in files.

#![forbid(unsafe_code)]

use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::path::Path;

use super::operate::succeed;
use super::{Error, Image, Pixel, depth_of};
use crate::frames::{
    Channel, Direction, FrameFailure, FrameFile, FrameFormat, FrameHeader, write_file, write_to,
};

fn reported(failure: FrameFailure) -> Error {
    Error(failure.message)
}

impl<P: Pixel> Image<P> {
    /// Reads a PGM or PNG file. Samples keep their stored values, and colour is read as its luma.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("photo.pgm");
    /// std::fs::write(&path, "P2 2 1 255  7 200\n")?;
    /// assert_eq!(freia::Image::<u8>::load(&path)?.as_raw(), [7, 200]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be read, is malformed, or has 16 bits where `P` has 8.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        FrameFile::open(path.as_ref())
            .and_then(Self::decode)
            .map_err(reported)
    }

    fn decode(frame: FrameFile) -> Result<Self, FrameFailure> {
        let FrameHeader {
            width,
            height,
            depth,
        } = frame.header();
        if depth.bytes() > size_of::<P>() {
            let cause = "it has 16 bits a pixel, which do not fit `u8`; read it as `Image<i16>`";
            return Err(FrameFailure::in_file(frame.path(), cause));
        }
        let mut image = Self::new(width, height);
        frame.read_into(succeed(image.as_c_mut().area()))?;
        Ok(image)
    }
}

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    /// Writes a PNG or PGM file, as the name's extension says, at the image's depth.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("depths.png");
    /// let image = freia::Image::<i16>::from_rows([[-1, 1000]]);
    /// image.save(&path)?;
    /// assert_eq!(freia::Image::load(&path)?, image);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the extension is neither `png` nor `pgm`, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let (format, image) = (format_of(path)?, self.as_c());
        write_file(path, format, self.header(), succeed(image.area())).map_err(reported)
    }

    fn header(&self) -> FrameHeader {
        FrameHeader {
            width: self.width(),
            height: self.height(),
            depth: depth_of::<P>(),
        }
    }
}

fn format_of(path: &Path) -> Result<FrameFormat, Error> {
    let cause = "the name must end in .png or .pgm";
    FrameFormat::of_extension(path).ok_or_else(|| reported(FrameFailure::in_file(path, cause)))
}

fn channel_of(pattern: &Path) -> Result<Channel, Error> {
    let text = pattern.to_str();
    let text =
        text.ok_or_else(|| reported(FrameFailure::in_file(pattern, "the name is not UTF-8")))?;
    Channel::from_file(text).map_err(Error)
}

/// The frames in a sequence of numbered files, each read as by [`Image::load`].
///
/// It ends before the first number that has no file, or after an error. That there is no first
/// frame is an error, and so is a frame whose size is not that of the first.
///
/// ```
/// use freia::{FrameWriter, Frames, Image};
///
/// # let folder = tempfile::tempdir()?;
/// # let pattern = folder.path().join("%04d.png");
/// let mut writer = FrameWriter::create(&pattern)?; // such as "frames/%04d.png"
/// writer.write(&Image::<u8>::from_pixel(4, 3, 10))?;
/// writer.write(&Image::<u8>::from_pixel(4, 3, 20))?;
///
/// let mut peaks = Vec::new();
/// for frame in Frames::<u8>::open(&pattern)? {
///     peaks.push(frame?.global_max());
/// }
/// assert_eq!(peaks, [10, 20]);
///
/// writer.write(&Image::<u8>::new(5, 3))?;
/// let error = Frames::<u8>::open(&pattern)?.find_map(Result::err).unwrap();
/// assert!(error.to_string().ends_with("0002.png: the frame is 5x3, but the first is 4x3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Frames<P> {
    channel: Channel,
    /// None once the sequence has ended.
    next: Option<u32>,
    /// The size of the first frame, once it is read.
    size: Option<(u32, u32)>,
    pixel: PhantomData<P>,
}

impl<P: Pixel> Frames<P> {
    /// The files whose names `pattern` gives for the numbers from 0. It has one field such as `%d`
    /// or `%04d`, and `%%` for a percent sign. Without a field it is a single frame.
    ///
    /// # Errors
    /// If the pattern is malformed.
    pub fn open(pattern: impl AsRef<Path>) -> Result<Self, Error> {
        channel_of(pattern.as_ref()).map(Self::new)
    }

    /// The input that a C program has under this number: the pattern in `FREIA_INn`, or else the
    /// block `fdinN` of the file `fdescio`.
    ///
    /// ```
    /// let error = freia::Frames::<u8>::channel(7).unwrap_err();
    /// assert!(error.to_string().contains("set FREIA_IN7 to a file"));
    /// ```
    ///
    /// # Errors
    /// If neither describes the channel, or the description is malformed.
    pub fn channel(number: u32) -> Result<Self, Error> {
        Channel::require(Direction::Input, number)
            .map(Self::new)
            .map_err(reported)
    }

    /// Makes `number` that of the first file.
    ///
    /// ```
    /// let mut frames = freia::Frames::<u8>::open("%03d.pgm")?.starting_at(1);
    /// assert!(frames.next().unwrap().unwrap_err().to_string().starts_with("001.pgm: "));
    /// # Ok::<(), freia::Error>(())
    /// ```
    #[must_use]
    pub fn starting_at(mut self, number: u32) -> Self {
        self.channel.start = number;
        Self::new(self.channel)
    }

    fn new(channel: Channel) -> Self {
        Self {
            channel,
            next: Some(0),
            size: None,
            pixel: PhantomData,
        }
    }

    fn decode(&mut self, frame: FrameFile) -> Result<Image<P>, FrameFailure> {
        let FrameHeader { width, height, .. } = frame.header();
        let (w, h) = *self.size.get_or_insert((width, height));
        if (w, h) != (width, height) {
            let cause = format!("the frame is {width}x{height}, but the first is {w}x{h}");
            return Err(FrameFailure::in_file(frame.path(), cause));
        }
        Image::decode(frame)
    }
}

impl<P: Pixel> Iterator for Frames<P> {
    type Item = Result<Image<P>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.next.take()?;
        let frame = FrameFile::of_channel(&self.channel, index).transpose()?;
        let image = frame.and_then(|it| self.decode(it)).map_err(reported);
        if image.is_ok() {
            self.next = index.checked_add(1);
        }
        Some(image)
    }
}

impl<P: Pixel> FusedIterator for Frames<P> {}

/// Writes frames to numbered files. See [`Frames`] for an example.
#[derive(Debug)]
pub struct FrameWriter {
    channel: Channel,
    next: u32,
}

impl FrameWriter {
    /// Writes to the names that `pattern` gives, as in [`Frames::open`]. Their folder must exist.
    ///
    /// # Errors
    /// If the pattern is malformed, or its extension is neither `png` nor `pgm`.
    pub fn create(pattern: impl AsRef<Path>) -> Result<Self, Error> {
        format_of(pattern.as_ref())?;
        channel_of(pattern.as_ref()).map(|channel| Self { channel, next: 0 })
    }

    /// The output that a C program has under this number: the pattern in `FREIA_OUTn`, or else the
    /// block `fdoutN` of the file `fdescio`.
    ///
    /// ```
    /// let error = freia::FrameWriter::channel(7).unwrap_err();
    /// assert!(error.to_string().contains("set FREIA_OUT7 to a file"));
    /// ```
    ///
    /// # Errors
    /// If neither describes the channel, or the description is malformed.
    pub fn channel(number: u32) -> Result<Self, Error> {
        let channel = Channel::require(Direction::Output, number).map_err(reported)?;
        Ok(Self { channel, next: 0 })
    }

    /// Writes the next frame, at the image's size and depth.
    ///
    /// # Errors
    /// If the file cannot be written. Its number is then used again.
    pub fn write<P: Pixel>(&mut self, image: &Image<P, impl AsRef<[P]>>) -> Result<(), Error> {
        let (header, image) = (image.header(), image.as_c());
        write_to(&self.channel, self.next, header, succeed(image.area())).map_err(reported)?;
        self.next = self.next.wrapping_add(1);
        Ok(())
    }
}
