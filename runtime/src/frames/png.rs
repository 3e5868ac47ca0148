//! PNG. Colour is read as its luma, and transparency is ignored.

use std::io::{self, BufRead, Seek, SeekFrom, Write};

use png::{BitDepth, ColorType, DecodingError, Transformations};

use super::{FrameDecoder, FrameHeader, Loss, malformed};
use crate::pixel::PixelDepth;

pub(super) const SIGNATURE: &[u8] = b"\x89PNG";

/// No deflate stream grows by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

pub(super) struct PngReader<R: BufRead + Seek> {
    png: png::Reader<R>,
    header: FrameHeader,
    is_followed: bool,
}

/// Whether another PNG follows the first, as when files are joined. The decoder would not say.
fn is_followed(input: &mut (impl BufRead + Seek)) -> io::Result<bool> {
    const CHECKSUM_BYTES: i64 = 4;
    // The signature is as long as a chunk's length and type.
    let mut head = [[0; 4]; 2];
    input.read_exact(head.as_flattened_mut())?;
    while &head[1] != b"IEND" {
        input.read_exact(head.as_flattened_mut())?;
        input.seek_relative(i64::from(u32::from_be_bytes(head[0])) + CHECKSUM_BYTES)?;
    }
    input.read_exact(&mut head[0])?;
    Ok(head[0] == SIGNATURE)
}

impl<R: BufRead + Seek> PngReader<R> {
    pub(super) fn new(mut input: R) -> io::Result<Self> {
        let is_followed = is_followed(&mut input).unwrap_or(false);
        let file_bytes = input.seek(SeekFrom::End(0))?;
        input.rewind()?;
        let mut decoder = png::Decoder::new(input);
        decoder.set_transformations(Transformations::EXPAND);
        let info = decoder.read_header_info().map_err(explain)?;
        let depth = if info.bit_depth == BitDepth::Sixteen {
            PixelDepth::I16
        } else {
            PixelDepth::U8
        };
        let header = FrameHeader::claimed(info.width, info.height, depth)?;
        let png = decoder.read_info().map_err(explain)?;
        // The decoder would panic.
        if png
            .info()
            .palette
            .as_ref()
            .is_some_and(|it| it.len() % 3 != 0)
        {
            return Err(malformed("bad PNG: the palette ends inside a colour"));
        }
        // Before gigabytes are set aside for pixels that the file cannot hold.
        if png.info().raw_bytes() as u64 / BEST_COMPRESSION > file_bytes {
            let FrameHeader { width, height, .. } = header;
            return Err(malformed(format!(
                "the file is cut short: {file_bytes} bytes cannot hold {width}x{height} pixels"
            )));
        }
        Ok(Self {
            png,
            header,
            is_followed,
        })
    }
}

impl<R: BufRead + Seek> FrameDecoder for PngReader<R> {
    fn header(&self) -> FrameHeader {
        self.header
    }

    fn raster(&mut self) -> io::Result<Vec<u8>> {
        let len = self
            .png
            .output_buffer_size()
            .ok_or(io::ErrorKind::OutOfMemory)?;
        let mut samples =
            crate::error::try_filled(0, len).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let channels = self
            .png
            .next_frame(&mut samples)
            .map_err(explain)?
            .color_type
            .samples();
        if channels == 1 {
            return Ok(samples);
        }
        let bytes = self.header.depth.bytes();
        let mut raster = self.header.empty_raster()?;
        for pixel in samples.chunks_exact(channels * bytes) {
            let channel = |index: usize| {
                pixel[index * bytes..][..bytes]
                    .iter()
                    .fold(0, |high, &low| high << 8 | u32::from(low))
            };
            let grey = if channels < 3 {
                channel(0)
            } else {
                luma(channel(0), channel(1), channel(2))
            };
            raster.extend(&grey.to_be_bytes()[size_of::<u32>() - bytes..]);
        }
        Ok(raster)
    }

    fn losses(&self) -> Vec<Loss> {
        let info = self.png.info();
        // The image that is read is an animation's first frame only if it has a frame's header.
        let included = u32::from(info.frame_control.is_some());
        let is_animated = (info.animation_control).is_some_and(|it| it.num_frames > included);
        let bits = info.bit_depth as u8;
        let scaled =
            (info.color_type == ColorType::Grayscale && bits < 8).then_some(Loss::Scaled(bits));
        let more = (is_animated || self.is_followed).then_some(Loss::MoreImages);
        scaled.into_iter().chain(more).collect()
    }
}

/// ITU-R BT.601, rounded. A grey keeps its value.
fn luma(red: u32, green: u32, blue: u32) -> u32 {
    (299 * red + 587 * green + 114 * blue + 500) / 1000
}

fn explain(error: DecodingError) -> io::Error {
    match error {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            malformed("the file is cut short")
        }
        DecodingError::IoError(cause) => cause,
        DecodingError::LimitsExceeded => malformed("a row or a chunk of the PNG is over 64 MiB"),
        other => malformed(format!("bad PNG: {other}")),
    }
}

pub(super) fn write(out: impl Write, header: FrameHeader, raster: &[u8]) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, header.width, header.height);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(match header.depth {
        PixelDepth::U8 => BitDepth::Eight,
        PixelDepth::I16 => BitDepth::Sixteen,
    });
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(raster)?;
    Ok(writer.finish()?)
}
