//! `freiaCommonIO.h`
//!
//! A `freia_dataio` holds all the state of a channel, so programs may copy one, set its
//! `frameindex`, or never close it.

use std::ptr;

use super::types::{DataIo, In, Out, Status};
use super::{image_functions, require, status};
use crate::area::Area;
use crate::environment::warn;
use crate::error::{Error, Result};
use crate::frames::{self, FrameFailure, FrameHeader};
use crate::pixel::PixelDepth;

#[unsafe(export_name = "__freia_common_open_input")]
pub(super) unsafe extern "C" fn freia_common_open_input(io: *mut DataIo, channel: u32) -> Status {
    status(|| {
        // SAFETY: the pointer is null or has room for a channel.
        let io = unsafe { open(io, channel, true) }?;
        if let Some(frame) = frames::open_frame(channel, 0).map_err(report)? {
            describe(io, frame.header());
        }
        Ok(())
    })
}

#[unsafe(export_name = "__freia_common_open_output")]
pub(super) unsafe extern "C" fn freia_common_open_output(
    io: *mut DataIo,
    channel: u32,
    width: u32,
    height: u32,
    bpp: u32,
) -> Status {
    status(|| {
        // SAFETY: the pointer is null or has room for a channel.
        let io = unsafe { open(io, channel, false) }?;
        (io.framewidth, io.frameheight, io.framebpp) = (width, height, bpp);
        frames::check_output(channel).map_err(report)
    })
}

image_functions! {
    [image: Out] (io: *mut DataIo) requires (io) {
        // SAFETY: the channel is not null, so it is open.
        freia_common_rx_image => receive(image, unsafe { &mut *io }),
    }
    [image: In] (io: *mut DataIo) requires (io) {
        // SAFETY: the channel is not null, so it is open.
        freia_common_tx_image => transmit(image, unsafe { &mut *io }),
    }
}

#[unsafe(export_name = "__freia_common_close_input")]
pub(super) extern "C" fn freia_common_close_input(io: *mut DataIo) -> Status {
    status(|| require(io))
}

#[unsafe(export_name = "__freia_common_close_output")]
pub(super) extern "C" fn freia_common_close_output(io: *mut DataIo) -> Status {
    status(|| require(io))
}

/// # Safety
/// `io` is null, or has room for a channel during `'a`.
unsafe fn open<'a>(io: *mut DataIo, vidchan: u32, isinput: bool) -> Result<&'a mut DataIo> {
    require(io)?;
    let fresh = DataIo {
        frameindex: 0,
        framewidth: 0,
        frameheight: 0,
        framebpp: 0,
        framecount: -1,
        vidchan,
        isinput,
        extend: ptr::null_mut(),
    };
    // SAFETY: as the caller promises.
    unsafe {
        io.write(fresh);
        Ok(&mut *io)
    }
}

fn describe(io: &mut DataIo, header: FrameHeader) {
    (io.framewidth, io.frameheight) = (header.width, header.height);
    io.framebpp = header.depth.bits();
}

fn receive(image: Area, io: &mut DataIo) -> Result {
    if !io.isinput {
        return Err(report(FrameFailure::transmit(format!(
            "channel {} is open for output, and cannot be read",
            io.vidchan
        ))));
    }
    // The end of the frames is how programs leave their loop, so it has no message.
    let frame = frames::open_frame(io.vidchan, io.frameindex)
        .map_err(report)?
        .ok_or(Error::Transmit)?;
    describe(io, frame.header());
    frame.read_into(image).map_err(report)?;
    io.frameindex = io.frameindex.wrapping_add(1);
    Ok(())
}

fn transmit(image: Area, io: &mut DataIo) -> Result {
    if io.isinput {
        return Err(report(FrameFailure::transmit(format!(
            "channel {} is open for input, and cannot be written",
            io.vidchan
        ))));
    }
    let depth = PixelDepth::from_bits(io.framebpp).unwrap_or(PixelDepth::U8);
    let header = FrameHeader {
        width: io.framewidth,
        height: io.frameheight,
        depth,
    };
    frames::write_frame(io.vidchan, io.frameindex, header, image).map_err(report)?;
    io.frameindex = io.frameindex.wrapping_add(1);
    Ok(())
}

/// Programs rarely look past a status being non-zero, so the cause goes to standard error.
fn report(failure: FrameFailure) -> Error {
    warn(&failure.message);
    failure.status
}
