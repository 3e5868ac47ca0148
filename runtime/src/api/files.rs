//! Images and sequences of frames in files and streams.

#![forbid(unsafe_code)]

use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::path::Path;

use super::{Error, Image, Pixel};
use crate::frames::{Channel, ChannelPlace, Direction, FrameHeader};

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
        let path = path.as_ref();
        let first = Frames::new(ChannelPlace::File(path))?.next();
        first.unwrap_or_else(|| Err(Error(format!("{}: the file is empty", path.display()))))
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
        check_extension(path, &["png", "pgm"], "the name must end in .png or .pgm")?;
        FrameWriter::new(ChannelPlace::File(path))?.write(self)
    }
}

fn check_extension(path: &Path, extensions: &[&str], cause: &str) -> Result<(), Error> {
    let name = path.to_string_lossy().to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((_, extension)) if extensions.contains(&extension) => Ok(()),
        _ => Err(Error(format!("{}: {cause}", path.display()))),
    }
}

/// The frames in a sequence of numbered files, each read as by [`Image::load`], or in a stream: a
/// pipe, the standard input, or a Y4M or raw file.
///
/// It ends before the first number that has no file, at the end of the stream, or after an error.
/// That there is no first frame is an error. So is a stream that ends in mid-frame, and a frame
/// whose size is not that of the first.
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
    /// or `%04d`, and `%%` for a percent sign. Without a field it is a single frame, or a stream of
    /// PGM, PNG or Y4M. `-` is the standard input, which the program must not read itself.
    ///
    /// # Errors
    /// If the pattern is malformed.
    pub fn open(pattern: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(ChannelPlace::Pattern(pattern.as_ref(), None))
    }

    /// The same for raw frames, whose `format` is `grey`, `grey16`, `yuyv` or `nv12`, with a size.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("camera.yuv");
    /// std::fs::write(&path, [10, 128, 20, 128])?;
    /// let mut frames = freia::Frames::<u8>::open_as(&path, "yuyv:2x1")?;
    /// assert_eq!(frames.next().unwrap()?.as_raw(), [10, 20]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the pattern or the format is malformed.
    pub fn open_as(pattern: impl AsRef<Path>, format: &str) -> Result<Self, Error> {
        Self::new(ChannelPlace::Pattern(pattern.as_ref(), Some(format)))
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
        Self::new(ChannelPlace::Number(number))
    }

    /// Makes `number` that of the first file, or of the first frame that is read from a stream.
    ///
    /// ```
    /// let mut frames = freia::Frames::<u8>::open("%03d.pgm")?.starting_at(1);
    /// assert!(frames.next().unwrap().unwrap_err().to_string().starts_with("001.pgm: "));
    /// # Ok::<(), freia::Error>(())
    /// ```
    #[must_use]
    pub fn starting_at(mut self, number: u32) -> Self {
        self.channel.set_start(number);
        (self.next, self.size) = (Some(0), None);
        self
    }

    /// Reads the next frame into `image`, and returns false after the last. Unlike the iterator, it
    /// allocates nothing after the first frame of a PGM, Y4M or raw stream.
    ///
    /// ```no_run
    /// let mut frames = freia::Frames::<u8>::open_as("-", "nv12:640x480")?;
    /// let mut frame = freia::Image::new(640, 480);
    /// while frames.read_into(&mut frame)? {
    ///     println!("{}", frame.global_max());
    /// }
    /// # Ok::<(), freia::Error>(())
    /// ```
    ///
    /// # Errors
    /// Where the iterator gives one, and if the frame's size is not the image's. The image then
    /// stays as it was.
    pub fn read_into<S>(&mut self, image: &mut Image<P, S>) -> Result<bool, Error>
    where
        S: AsRef<[P]> + AsMut<[P]>,
    {
        let outcome = self.advance(|channel, _| channel.read(image.as_view_mut()));
        outcome.map(|frame| frame.is_some()).map_err(Error)
    }

    fn new(place: ChannelPlace) -> Result<Self, Error> {
        Ok(Self {
            channel: Channel::new(Direction::Input, place).map_err(Error)?,
            next: Some(0),
            size: None,
            pixel: PhantomData,
        })
    }

    /// Opens the next frame, and gives its size to `read`.
    fn advance<T>(
        &mut self,
        read: impl FnOnce(&mut Channel, (u32, u32)) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let Some(index) = self.next.take() else {
            return Ok(None);
        };
        let Some(FrameHeader { size, pixel_bytes }) = self.channel.open_frame(index)? else {
            return Ok(None);
        };
        let ((width, height), (w, h)) = (size, *self.size.get_or_insert(size));
        if (w, h) != size {
            let cause = format!("the frame is {width}x{height}, but the first is {w}x{h}");
            return Err(self.channel.blame(cause));
        }
        if pixel_bytes > size_of::<P>() {
            let cause = "it has 16 bits a pixel, which do not fit `u8`; read it as `Image<i16>`";
            return Err(self.channel.blame(cause));
        }
        let frame = read(&mut self.channel, size)?;
        self.next = index.checked_add(1);
        Ok(Some(frame))
    }
}

impl<P: Pixel> Iterator for Frames<P> {
    type Item = Result<Image<P>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = self.advance(|channel, (width, height)| {
            let mut image = Image::new(width, height);
            channel.read(image.as_view_mut()).map(|()| image)
        });
        outcome.map_err(Error).transpose()
    }
}

impl<P: Pixel> FusedIterator for Frames<P> {}

/// Writes frames to numbered files, or to a stream. See [`Frames`] for an example.
#[derive(Debug)]
pub struct FrameWriter {
    channel: Channel,
    next: u32,
}

impl FrameWriter {
    /// Writes to the names that `pattern` gives, as in [`Frames::open`]. Their folder must exist.
    /// `-` is the standard output. It gets PGM, as does a pipe whose extension names no format.
    ///
    /// # Errors
    /// If the pattern is malformed, or a file's extension is not `png`, `pgm` or `y4m`.
    pub fn create(pattern: impl AsRef<Path>) -> Result<Self, Error> {
        let pattern = pattern.as_ref();
        let writer = Self::new(ChannelPlace::Pattern(pattern, None))?;
        if !writer.channel.is_stream() {
            let cause = "the name must end in .png or .pgm, or in .y4m for a video";
            check_extension(pattern, &["png", "pgm", "y4m"], cause)?;
        }
        Ok(writer)
    }

    /// The same under any name, in the `format` `pgm`, `png`, `y4m`, `grey`, `grey16`, `yuyv` or
    /// `nv12`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("film.yuv");
    /// let mut writer = freia::FrameWriter::create_as(&path, "nv12")?;
    /// writer.write(&freia::Image::<u8>::from_rows([[1, 2], [3, 4]]))?;
    /// assert_eq!(std::fs::read(&path)?, [1, 2, 3, 4, 128, 128]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the pattern or the format is malformed.
    pub fn create_as(pattern: impl AsRef<Path>, format: &str) -> Result<Self, Error> {
        Self::new(ChannelPlace::Pattern(pattern.as_ref(), Some(format)))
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
        Self::new(ChannelPlace::Number(number))
    }

    fn new(place: ChannelPlace) -> Result<Self, Error> {
        let channel = Channel::new(Direction::Output, place).map_err(Error)?;
        Ok(Self { channel, next: 0 })
    }

    /// Writes the next frame, at the image's size and depth. A raw format has its own depth.
    ///
    /// # Errors
    /// If the file cannot be written. Its number is then used again. In a Y4M or raw stream, also
    /// if the size or depth is not that of the first frame.
    pub fn write<P: Pixel>(&mut self, image: &Image<P, impl AsRef<[P]>>) -> Result<(), Error> {
        self.channel.write(self.next, image).map_err(Error)?;
        self.next = self.next.wrapping_add(1);
        Ok(())
    }
}
