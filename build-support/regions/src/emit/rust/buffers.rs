//! Spells what passes an `ImageBuffer` to a helper. The runtime cannot name that type, so its macros
//! are given the crate's path.

use super::spelling::SegmentContext;
use crate::library::Format;
use crate::library::imageproc::PIXELS;

fn pixel_and_code(format: Format) -> String {
    let Format { channels, depth } = format;
    format!("{}, {depth}, {}", PIXELS[channels - 1], format.code())
}

impl SegmentContext<'_> {
    /// Describes the image in a loan. One whose format is a guess may also be a `DynamicImage`.
    pub fn lend_buffer(&self, loan: &str, (format, is_guess): (Format, bool)) -> String {
        let colours = match self.lowered.crates.releases.has_colour_spaces() {
            true => "in_srgb",
            false => "always",
        };
        let variant = ["as_luma8", "", "as_rgb8", "as_rgba8"][format.channels - 1];
        let variant = if is_guess { variant } else { "" };
        let pixel = pixel_and_code(format);
        self.expand(&format!(
            "$glue::lend_buffer!($image, {pixel}, {colours}, [{variant}], {loan})"
        ))
    }

    /// Fills a slot with a new image, and describes that.
    pub fn put_buffer(&self, slot: &str, format: Format, width: &str, height: &str) -> String {
        let pixel = pixel_and_code(format);
        self.expand(&format!(
            "$glue::put_buffer!($image, {pixel}, &mut {slot}, {width}, {height})"
        ))
    }
}
