//! Any PNG as grey samples. Colour is read as its luma, and transparency is ignored.

#![forbid(unsafe_code)]

use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, Decoder, DecodingError, EncodingError, Transformations};

use crate::PngHeader;

/// No deflate stream grows by more than this factor.
const BEST_COMPRESSION: usize = 1032;

fn decoder(file: &[u8]) -> Decoder<Cursor<&[u8]>> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder
}

fn sample_bytes(depth: BitDepth) -> usize {
    if depth == BitDepth::Sixteen { 2 } else { 1 }
}

pub(crate) fn inspect(file: &[u8], most_pixels: u32) -> Result<PngHeader, String> {
    let mut decoder = decoder(file);
    let info = decoder.read_header_info().map_err(explain)?;
    let (width, height) = info.size();
    let mut header = PngHeader {
        width,
        height,
        sample_bytes: sample_bytes(info.bit_depth) as u32,
        ..PngHeader::default()
    };
    if u64::from(width) * u64::from(height) > most_pixels.into() {
        return Ok(header);
    }
    let reader = decoder.read_info().map_err(explain)?;
    let info = reader.info();
    // The decoder would panic.
    if info.palette.as_ref().is_some_and(|it| it.len() % 3 != 0) {
        return Err("bad PNG: the palette ends inside a colour".into());
    }
    // Before gigabytes are set aside for pixels that the file cannot hold.
    if info.raw_row_length().saturating_mul(height as usize) / BEST_COMPRESSION > file.len() {
        return Err(format!(
            "the file is cut short: {} bytes cannot hold {width}x{height} pixels",
            file.len()
        ));
    }
    // The image that is read is an animation's first frame only if it has a frame's header.
    let included = u32::from(info.frame_control.is_some());
    header.is_animated = (info.animation_control).is_some_and(|it| it.num_frames > included);
    if info.color_type == ColorType::Grayscale && (info.bit_depth as u32) < 8 {
        header.scaled_bits = info.bit_depth as u32;
    }
    Ok(header)
}

/// `file` has passed [`inspect`], and `raster` has the size that it gave.
pub(crate) fn decode(file: &[u8], raster: &mut [u8]) -> Result<(), String> {
    let mut reader = decoder(file).read_info().map_err(explain)?;
    let (colour, depth) = reader.output_color_type();
    let (channels, bytes) = (colour.samples(), sample_bytes(depth));
    if channels == 1 {
        return reader.next_frame(raster).map(drop).map_err(explain);
    }
    let mut samples = Vec::new();
    let length = raster.len().saturating_mul(channels);
    (samples.try_reserve_exact(length)).map_err(|_| "out of memory")?;
    samples.resize(length, 0);
    reader.next_frame(&mut samples).map_err(explain)?;
    for (pixel, sample) in (samples.chunks(channels * bytes)).zip(raster.chunks_mut(bytes)) {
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
        sample.copy_from_slice(&grey.to_be_bytes()[size_of::<u32>() - bytes..]);
    }
    Ok(())
}

/// ITU-R BT.601, rounded. A grey keeps its value.
fn luma(red: u32, green: u32, blue: u32) -> u32 {
    (299 * red + 587 * green + 114 * blue + 500) / 1000
}

fn explain(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            "the file is cut short".into()
        }
        DecodingError::LimitsExceeded => "a row or a chunk of the PNG is over 64 MiB".into(),
        other => format!("bad PNG: {other}"),
    }
}

pub(crate) fn encode(
    out: impl Write,
    header: &PngHeader,
    raster: &[u8],
) -> Result<(), EncodingError> {
    let mut encoder = png::Encoder::new(out, header.width, header.height);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(match header.sample_bytes {
        1 => BitDepth::Eight,
        _ => BitDepth::Sixteen,
    });
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(raster)?;
    writer.finish()
}
