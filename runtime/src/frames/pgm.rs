//! PGM, binary (`P5`) and ASCII (`P2`). Samples keep their stored values whatever the maximum.

use std::io::{self, BufRead, Read, Write};

use super::{FrameDecoder, FrameHeader, Loss, full_scale, malformed};
use crate::pixel::PixelDepth;

pub(super) struct PgmReader<R> {
    text: PgmTokens<R>,
    header: FrameHeader,
    maximum: u32,
    binary: bool,
    /// Whether more than white space follows the raster.
    goes_on: bool,
}

impl<R: BufRead> PgmReader<R> {
    pub(super) fn new(mut input: R) -> io::Result<Self> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        if input.fill_buf()?.starts_with(BOM) {
            input.consume(BOM.len());
        }
        let mut text = PgmTokens(input);
        text.skip_blanks()?;
        let binary = match [text.next()?, text.next()?] {
            [Some(b'P'), Some(b'5')] => true,
            [Some(b'P'), Some(b'2')] => false,
            [Some(b'P'), Some(b'1' | b'3' | b'4' | b'6' | b'7')] => {
                return Err(malformed(
                    "this is a PBM, PPM or PAM file; save it as PGM or PNG",
                ));
            }
            [None, _] => return Err(malformed("the file is empty")),
            _ => {
                return Err(malformed(
                    "not a PGM or PNG file: it starts with neither P2, P5 nor the PNG signature",
                ));
            }
        };
        let mut field = |what| {
            text.number(what)?
                .ok_or_else(|| malformed(format!("the file ends before {what}")))
        };
        let (width, height, maximum) = (
            field("the width")?,
            field("the height")?,
            field("the maximum")?,
        );
        let depth = match maximum {
            1..=255 => PixelDepth::U8,
            256..=65535 => PixelDepth::I16,
            _ => {
                return Err(malformed(format!(
                    "the maximum is {maximum}, not from 1 to 65535"
                )));
            }
        };
        Ok(Self {
            text,
            header: FrameHeader::claimed(width, height, depth)?,
            maximum,
            binary,
            goes_on: false,
        })
    }

    fn ascii_raster(&mut self) -> io::Result<Vec<u8>> {
        let mut raster = self.header.empty_raster()?;
        while raster.len() < self.header.raster_bytes() {
            let sample = self
                .text
                .number("a sample")?
                .ok_or_else(|| self.cut_short(raster.len()))?;
            if sample > self.maximum {
                return Err(malformed(format!(
                    "a sample is {sample}, above the maximum of {}",
                    self.maximum
                )));
            }
            raster.extend(&sample.to_be_bytes()[size_of::<u32>() - self.header.depth.bytes()..]);
        }
        self.text.skip_blanks()?;
        if self.text.peek()?.is_some_and(|byte| byte.is_ascii_digit()) {
            return Err(malformed(
                "there are more samples than the header's width and height allow",
            ));
        }
        self.goes_on = self.text.peek()?.is_some();
        Ok(raster)
    }

    fn binary_raster(&mut self) -> io::Result<Vec<u8>> {
        // Exactly one blank ends the header: what follows is pixels, whatever it looks like.
        self.text.skip_comment()?;
        let separator = self.text.next()?;
        let wanted = self.header.raster_bytes();
        let mut raster = self.header.empty_raster()?;
        self.text
            .0
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut raster)?;
        if raster.len() < wanted {
            return Err(self.cut_short(raster.len()));
        }
        // Bytes left over show that the first "pixels" were more of the header after all.
        let left_over = [self.text.next()?, self.text.next()?];
        match (separator, raster[0], left_over) {
            (Some(b'\r'), b'\n', [Some(last), None]) => {
                raster.remove(0);
                raster.push(last);
                return Ok(raster);
            }
            (
                _,
                _,
                [None, _]
                | [Some(b'P'), Some(b'5')]
                | [Some(b'\n'), None | Some(b'P')]
                | [Some(b'\r'), Some(b'\n')],
            ) => {}
            (_, first, _) if is_blank(first) || first == b'#' => {
                return Err(malformed(
                    "the file is longer than its header says, so it is unclear where the pixels start; \
                     exactly one white-space character must follow the maximum",
                ));
            }
            _ => {}
        }
        while self.text.next_if(is_blank)?.is_some() {}
        let mut rest = left_over.into_iter().chain([self.text.peek()?]).flatten();
        self.goes_on = rest.any(|byte| !is_blank(byte));
        Ok(raster)
    }

    fn cut_short(&self, bytes: usize) -> io::Error {
        let FrameHeader {
            width,
            height,
            depth,
        } = self.header;
        malformed(format!(
            "the file is cut short after {} of its {width}x{height} pixels",
            bytes / depth.bytes()
        ))
    }
}

impl<R: BufRead> FrameDecoder for PgmReader<R> {
    fn header(&self) -> FrameHeader {
        self.header
    }

    fn raster(&mut self) -> io::Result<Vec<u8>> {
        if self.binary {
            self.binary_raster()
        } else {
            self.ascii_raster()
        }
    }

    fn losses(&self) -> Vec<Loss> {
        Vec::from_iter(self.goes_on.then_some(Loss::MoreImages))
    }

    fn maximum(&self) -> u32 {
        self.maximum
    }
}

pub(super) fn write(mut out: impl Write, header: FrameHeader, raster: &[u8]) -> io::Result<()> {
    let maximum = full_scale(header.depth);
    write!(out, "P5\n{} {}\n{maximum}\n", header.width, header.height)?;
    out.write_all(raster)
}

/// C's `isspace`.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Decimal numbers among white space and comments.
struct PgmTokens<R>(R);

impl<R: BufRead> PgmTokens<R> {
    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.0.fill_buf()?.first().copied())
    }

    fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        Ok(self
            .peek()?
            .filter(|&byte| wanted(byte))
            .inspect(|_| self.0.consume(1)))
    }

    fn next(&mut self) -> io::Result<Option<u8>> {
        self.next_if(|_| true)
    }

    /// Stops before the end of the comment's line.
    fn skip_comment(&mut self) -> io::Result<()> {
        if self.peek()? == Some(b'#') {
            while self
                .next_if(|byte| byte != b'\n' && byte != b'\r')?
                .is_some()
            {}
        }
        Ok(())
    }

    fn skip_blanks(&mut self) -> io::Result<()> {
        self.skip_comment()?;
        while self.next_if(is_blank)?.is_some() {
            self.skip_comment()?;
        }
        Ok(())
    }

    /// The next number, or `None` at the end of the file.
    fn number(&mut self, what: &str) -> io::Result<Option<u32>> {
        self.skip_blanks()?;
        let mut number = None;
        while let Some(digit) = self.next_if(|byte| byte.is_ascii_digit())? {
            let longer = u64::from(number.unwrap_or(0)) * 10 + u64::from(digit - b'0');
            number = Some(
                u32::try_from(longer)
                    .map_err(|_| malformed(format!("{what} is absurdly large")))?,
            );
        }
        match self.peek()? {
            Some(byte) if !is_blank(byte) && byte != b'#' => Err(malformed(format!(
                "{what} is not a whole number: it has `{}`",
                byte.escape_ascii()
            ))),
            _ => Ok(number),
        }
    }
}
